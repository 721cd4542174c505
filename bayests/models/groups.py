"""A fit's draws as ArviZ groups, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bayests.engines.convergence import diagnose
from bayests.engines.draws import Draws
from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.models.problem import Problem
from bayests.models.schema import SAMPLE_DIMS, Schema, coordinates

#: The unknowns beside `B` and `cov` that a posterior may hold.
EXTRAS = ("tightness", "global_scale", "slab_variance", "long_run_mean", "nu", "missing")


def build_idata(schema: Schema, draws: Draws, stats: Mapping[str, NDArray[Any]]) -> xr.DataTree:
    """The groups of a fit. `observed_data` holds the fitted rows, in the data's own units."""
    posterior = schema.posterior(draws)
    posterior.attrs = {"sample_dims": list(SAMPLE_DIMS), "inference_library": "bayests"}
    groups = {"posterior": posterior, "observed_data": observed(schema)}
    if stats:
        variables = {name: (SAMPLE_DIMS, values) for name, values in stats.items()}
        labels = {dim: range(posterior.sizes[dim]) for dim in SAMPLE_DIMS}
        groups["sample_stats"] = xr.Dataset(variables, coordinates(**labels))
    tree = xr.DataTree()
    # Assigning the children skips the copy that the constructor makes of each.
    tree.children = {name: xr.DataTree(group) for name, group in groups.items()}
    return tree


def observed(schema: Schema) -> xr.Dataset:
    """The data `y` at the rows of the likelihood."""
    table, rows = schema.design.table, schema.rows
    coords = {"time": table.index[rows].rename("time")}
    variable, labels = schema.series_variable(table.values[rows], ("time", "series"), coords)
    return xr.Dataset({"y": variable}, labels)


def read_idata(problem: Problem, idata: xr.DataTree) -> tuple[Draws, dict[str, Array], list[str]]:
    """The draws, the sampler's statistics and any findings of poor convergence in `idata`."""
    if not isinstance(idata, xr.DataTree) or "posterior" not in idata.children:
        raise ModelError("idata needs a posterior group, as pm.sample returns it.")
    posterior = idata["posterior"].to_dataset()
    if not set(SAMPLE_DIMS) <= set(posterior.dims):
        raise ModelError(
            "The posterior needs the dims chain and draw. Keep both when you select, as with "
            "idata.sel(chain=[0])."
        )
    posterior = posterior.sortby("gap") if "gap" in posterior else posterior
    draws = problem.schema.draws(posterior, EXTRAS)
    if problem.student_t and draws.nu is None:
        raise ModelError("The posterior needs 'nu', because the model has Student-t shocks.")
    if not (np.isfinite(draws.weights).all() and np.isfinite(draws.cov).all()):
        raise ModelError("The posterior holds NaN, as after an interrupted run. Sample again.")
    stats = {}
    if "sample_stats" in idata.children:
        found = idata["sample_stats"].to_dataset()
        # The posterior may have been thinned alone.
        thinned = [dim for dim in SAMPLE_DIMS if found.sizes.get(dim, 0) > posterior.sizes[dim]]
        for name, values in found.sel({dim: posterior[dim] for dim in thinned}).data_vars.items():
            if values.dims == SAMPLE_DIMS and values.dtype.kind in "biuf":
                stats[str(name)] = values.to_numpy()
    return draws, stats, diagnose(draws, stats)
