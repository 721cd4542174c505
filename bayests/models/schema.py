"""The names and dimensions of the posterior. Every label on a parameter comes from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import xarray as xr

from bayests.data.design import Design
from bayests.data.unknowns import Unknowns
from bayests.engines.draws import Draws
from bayests.errors import ModelError
from bayests.maths.arrays import Array, Indices
from bayests.priors.settings import parts

#: One series, several, or None for all.
type Names = str | Sequence[str] | None

_DIMS = {
    "intercept": ("series",),
    "coefs": ("lag", "series", "source"),
    "beta": ("series", "regressor"),
    "sigma": ("series",),
    "cov": ("series", "series_bis"),
    "missing": ("gap",),
    "long_run_mean": ("series",),
}
_PARAMETER_SERIES_DIMS = ("series", "source", "series_bis")
_SERIES_DIMS = (*_PARAMETER_SERIES_DIMS, "shock")
SAMPLE_DIMS = ("chain", "draw")


@dataclass(frozen=True, eq=False)
class Schema:
    """Moves between the engines' arrays and labelled variables. An AR has no series dims.

    `rows` are those of the likelihood, which ArviZ's groups of data cover.
    """

    design: Design
    univariate: bool
    rows: Indices

    @property
    def coords(self) -> dict[str, Any]:
        """The labels of the parameters' dimensions."""
        design = self.design
        beta = design.fixed_names[design.terms.has_intercept :]
        series = {dim: list(design.table.names) for dim in _PARAMETER_SERIES_DIMS}
        return {"lag": list(design.lags), "regressor": list(beta), **series}

    def dims(self, name: str) -> tuple[str, ...]:
        """The dimensions of a variable. Other unknowns than those named here are scalars."""
        return self.kept(_DIMS.get(name, ()))

    def kept(self, dims: tuple[str, ...]) -> tuple[str, ...]:
        """`dims` without the series dimensions, for an AR."""
        return tuple(dim for dim in dims if not (self.univariate and dim in _SERIES_DIMS))

    def shaped(self, part: str, rows: Any) -> Any:
        """Rows (..., rows, n) of `B`, as NumPy or PyTensor, in the shape of the variable `part`."""
        n = self.design.n
        if part == "intercept":
            return rows[..., 0, 0] if self.univariate else rows[..., 0, :]
        if self.univariate:
            return rows[..., 0]
        if part == "coefs":
            rows = rows.reshape((*tuple(rows.shape)[:-2], len(self.design.lags), n, n))
        return rows.mT

    def as_rows(self, part: str, value: Any, lead: tuple[int, ...] = ()) -> Any:
        """The inverse of `shaped`, for a value with the leading axes `lead`."""
        if part != "intercept" and not self.univariate:
            value = value.mT
        return value.reshape((*lead, -1, self.design.n))

    def variables(self, weights: Any, sigma: Any, cov: Any) -> dict[str, Any]:
        """The variables by name, from `B` (..., k, n), `sigma` (..., n) and `cov` (..., n, n)."""
        spans = parts(self.design)
        named = {
            part: self.shaped(part, weights[..., spans[part], :])
            for part in ("intercept", "coefs", "beta")
            if part in spans
        }
        return named | (
            {"sigma": sigma[..., 0]} if self.univariate else {"sigma": sigma, "cov": cov}
        )

    def dataset(self, arrays: Mapping[str, Array], lead: tuple[str, ...] = ()) -> xr.Dataset:
        """Label `weights`, `sigma`, `cov` and any extras, all with the leading dims `lead`."""
        extras = dict(arrays)
        named = self.variables(*(extras.pop(name) for name in ("weights", "sigma", "cov"))) | extras
        if self.univariate:
            named |= {
                name: v[..., 0] for name, v in extras.items() if "series" in _DIMS.get(name, ())
            }
        variables = {name: ((*lead, *self.dims(name)), values) for name, values in named.items()}
        used = {dim for dims, _ in variables.values() for dim in dims}
        labels = {dim: tuple(each) for dim, each in self.coords.items() if dim in used}
        counted = dict(zip(lead, map(range, named["sigma"].shape), strict=False))
        return xr.Dataset(variables, coordinates(**labels, **counted))

    def posterior(self, draws: Draws) -> xr.Dataset:
        """The draws as an ArviZ group. Sampled gaps are reported in levels."""
        sigma = np.sqrt(np.diagonal(draws.cov, axis1=1, axis2=2))
        arrays = {"weights": draws.weights, "sigma": sigma, "cov": draws.cov, **draws.extras}
        chained = {name: by_chain(values, draws.chains) for name, values in arrays.items()}
        return self.dataset(chained, SAMPLE_DIMS)

    def draws(self, posterior: xr.Dataset, extras: tuple[str, ...]) -> Draws:
        """The inverse of `posterior`. `extras` names the further unknowns to take if present."""
        design, n = self.design, self.design.n
        size = posterior.sizes["chain"] * posterior.sizes["draw"]

        def flat(name: str) -> Array:
            dims = self.dims(name)
            if name not in posterior or set(posterior[name].dims) != {*SAMPLE_DIMS, *dims}:
                raise ModelError(
                    f"The posterior needs {name!r} with dims {(*SAMPLE_DIMS, *dims)}. Sample the "
                    "model from to_pymc on the same data, and keep its variables."
                )
            wanted = {dim: labels for dim, labels in self.coords.items() if dim in dims}
            for dim, labels in wanted.items():
                if set(found := posterior[dim].to_numpy().tolist()) != set(labels):
                    raise ModelError(
                        f"The posterior's {dim} is {found}, but this model's is {labels}."
                    )
            values = posterior[name].sel(wanted).transpose(*SAMPLE_DIMS, *dims).to_numpy()
            return np.asarray(values.reshape(size, *values.shape[2:]), dtype=float)

        weights = np.empty((size, design.k, n))
        for part, span in parts(design).items():
            weights[:, span] = self.as_rows(part, flat(part), (size,))
        cov = flat("sigma").reshape(size, 1, 1) ** 2 if self.univariate else flat("cov")
        found = {name: flat(name) for name in extras if name in posterior}
        found |= {
            name: v.reshape(size, n) for name, v in found.items() if "series" in _DIMS.get(name, ())
        }
        if "missing" in found and found["missing"].shape[1] != Unknowns(design).mask.sum():
            raise ModelError(
                "The posterior's gaps are not this data's. Pass the data it was fitted to."
            )
        return Draws(design, weights, cov, found, posterior.sizes["chain"])

    def series_array(
        self,
        values: Array,
        dims: tuple[str, ...],
        coords: Mapping[str, Any],
        name: str | None = None,
    ) -> xr.DataArray:
        """Label `values`, whose `dims` may include series dims; an AR's are dropped."""
        (kept, squeezed), labels = self.series_variable(values, dims, coords)
        return xr.DataArray(squeezed, labels, kept, name)

    def series_variable(
        self, values: Array, dims: tuple[str, ...], coords: Mapping[str, Any]
    ) -> tuple[tuple[tuple[str, ...], Array], dict[str, Any]]:
        """The (dims, values) and the coordinates of `series_array`, as a Dataset takes them."""
        kept = self.kept(dims)
        dropped = tuple(axis for axis, dim in enumerate(dims) if dim not in kept)
        counted = {dim: np.arange(size) for dim, size in zip(dims, values.shape, strict=True)}
        labels = counted | self.coords | {"shock": list(self.design.table.names)} | dict(coords)
        return (kept, values.squeeze(dropped)), {dim: labels[dim] for dim in kept}


@lru_cache(maxsize=32)
def coordinates(**labels: Sequence[Any]) -> xr.Coordinates:
    """Indexes for hashable `labels`. Building them is much of the cost of a small fit's groups."""
    return xr.Coordinates({dim: np.array(each) for dim, each in labels.items()})


def by_chain(values: Array, chains: int) -> Array:
    """Split the draw axis of `values` into (chain, draw)."""
    return values.reshape(chains, len(values) // chains, *values.shape[1:])
