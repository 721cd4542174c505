"""A problem as a plain PyMC model, with an observed variable for every row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayests.data.design import Design
from bayests.data.unknowns import Unknowns
from bayests.engines.nuts.likelihood import declare_missing, declare_nu, fill
from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.models.problem import Problem
from bayests.models.schema import SAMPLE_DIMS, Schema
from bayests.priors.base import Tensor
from bayests.priors.preconditioner import InUnits


@dataclass
class _Layout:
    """`priors.base.Layout` for a schema."""

    schema: Schema
    design: Design
    univariate: bool

    def block(
        self,
        name: str,
        family: str,
        parameters: Mapping[str, Any],
        part: str,
        unit: Array | None = None,
    ) -> Tensor:
        shaped = {key: self.schema.shaped(part, value) for key, value in parameters.items()}
        if unit is not None:
            shaped["default_transform"] = InUnits(self.schema.shaped(part, unit))
        variable = getattr(pm, family)(name, **shaped, dims=self.schema.dims(part) or None)
        return self.schema.as_rows(part, variable)


def build_model(problem: Problem) -> pm.Model:
    """See `Specification.to_pymc`."""
    design, schema = problem.design, problem.schema
    time = design.table.index[design.rows]
    coords = schema.coords | {
        "column": list(design.column_names[: design.k]),
        "equation": list(design.table.names),
        # nutpie cannot take periods or time zones as coordinates.
        "time": _plain_dates(time),
    }
    with pm.Model(coords=coords, model=None) as model:
        weights, root = problem.prior.declare(_Layout(schema, design, schema.univariate))
        cov = root @ root.T
        for name, value in schema.variables(weights, pt.sqrt(pt.diagonal(cov)), cov).items():
            if name not in model.named_vars:
                pm.Deterministic(name, value, dims=schema.dims(name) or None)
        nu = pm.Deterministic("nu", 2 + declare_nu()) if problem.student_t else None

        def law(regressors: Tensor, rows: Any) -> tuple[Any, dict[str, Tensor]]:
            """The family of the series at `rows`, and its parameters."""
            mean, scale = regressors @ weights, root
            if design.volatility is not None:
                scale = root * design.volatility[rows, None, None]
            tails = {} if nu is None else {"nu": nu}
            if schema.univariate:
                family = pm.Normal if nu is None else pm.StudentT
                return family, {"mu": mean[:, 0], "sigma": scale[..., 0, 0], **tails}
            return pm.MvNormal if nu is None else pm.MvStudentT, {
                "mu": mean,
                "chol": scale,
                **tails,
            }

        def series(matrix: Tensor) -> Tensor:
            return matrix[:, design.k] if schema.univariate else matrix[:, design.k :]

        matrix = design.matrix()
        regressors = pm.Data("regressors", matrix[:, : design.k], dims=("time", "column"))
        family, parameters = law(regressors, design.rows)
        family("y", **parameters, observed=series(matrix), dims=schema.kept(("time", "series")))

        if problem.samples_gaps:
            unknowns = Unknowns(design)
            guess = unknowns.guess[unknowns.mask]
            model.add_coord("gap", np.arange(len(guess)))
            missing = declare_missing(guess, unknowns.own_precision, initval=guess, dims="gap")
            broken = fill(missing, *unknowns.linear_form(design.broken_rows))
            family, parameters = law(broken[:, : design.k], design.broken_rows)
            pm.Potential("y_near_gaps", pm.logp(family.dist(**parameters), series(broken)).sum())
    return model


def added_variables(problem: Problem, idata: xr.DataTree) -> dict[str, xr.DataArray]:
    """The variables of a posterior that `build_model` does not declare.

    Another model's coefficients would pass for such variables, so its draws are refused.
    """
    model = build_model(problem)
    ours, columns = model.named_vars, list(model.coords["column"])
    inputs = idata.children.get("constant_data", xr.DataTree())
    if set(theirs := list(inputs.indexes.get("column", columns))) != set(columns):
        raise ModelError(
            f"These draws are of a model with the regressors {theirs}, but this model's are "
            f"{columns}. Use the model and the exog that to_pymc was given."
        )
    if "missing" in idata["posterior"] and "time" in inputs.indexes:
        rows = inputs.indexes["time"].equals(pd.Index(model.coords["time"]))
        if not rows or theirs != columns:
            raise ModelError(
                "The posterior's gaps are not this data's. Pass the data it was fitted to, with "
                "its columns in the same order."
            )
    return {
        str(name): variable.drop_vars(SAMPLE_DIMS, errors="ignore").transpose(*SAMPLE_DIMS, ...)
        for name, variable in idata["posterior"].to_dataset().data_vars.items()
        if name not in ours and not str(name).endswith("__")
    }


def _plain_dates(index: pd.Index) -> pd.Index:
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex) and index.tz is not None:
        return index.tz_convert(None)
    return index
