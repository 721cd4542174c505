"""Forecasts that average over models, and weights for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from bayests.data.table import Future
from bayests.maths.arrays import Array
from bayests.maths.randomness import Seed, generator
from bayests.models.fit import Fit
from bayests.models.forecast import Forecast
from bayests.workflow.comparing.contest import Regressors, about, by_model


def stacking_weights(scores: Array) -> Array:
    """The weights of the mixture with the best log score, from `scores` (rows, models).

    This is the optimal pool of Geweke and Amisano (2011).
    """
    from scipy.optimize import LinearConstraint, minimize

    count, best = scores.shape[1], scores.max(axis=1, keepdims=True)
    possible = np.isfinite(best[:, 0])
    density = np.exp(scores[possible] - best[possible])

    def loss(weights: Array) -> tuple[float, Array]:
        pooled = density @ weights
        return -np.log(pooled).sum() / len(scores), -(1 / pooled) @ density / len(scores)

    found = minimize(
        loss,
        np.full(count, 1 / count),
        jac=True,
        method="SLSQP",
        bounds=[(1e-9, 1)] * count,
        constraints=LinearConstraint(np.ones(count), 1, 1),
        options={"ftol": 1e-12, "maxiter": 500},
    )
    weights = np.where(found.x > 1e-6, found.x, 0)
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True, repr=False, eq=False)
class AveragedForecast(Forecast):
    """A `Forecast` in which each path comes from one of several models.

    Attributes
    ----------
    fit : the model with the most paths. It lends the data and the labels.
    parts : each model's share of the paths, as a forecast of its own.
    """

    parts: Mapping[str, Forecast] = field(default_factory=dict)

    @property
    def weights(self) -> dict[str, float]:
        """Each model's share of the paths."""
        return {name: len(part.paths) / len(self.paths) for name, part in self.parts.items()}

    @cached_property
    def idata(self) -> xr.DataTree:
        """The paths as `y` in `predictions`. No one posterior lies behind them."""
        return xr.DataTree.from_dict({"predictions": self.draws.to_dataset()})

    def _explosive(self, radius: float) -> float:
        shares = self.weights
        return sum(shares[name] * part._explosive(radius) for name, part in self.parts.items())

    @property
    def notes(self) -> list[str]:
        """The models' shares, and then what any forecast notes."""
        shares = ", ".join(f"{name} ({weight:.1%})" for name, weight in self.weights.items())
        return [f"Averaged over {shares}.", *super().notes]


def average(
    fits: Mapping[str, Fit],
    weights: Array,
    steps: int,
    exog: Regressors,
    given: Future | None,
    given_sd: Any,
    seed: Seed,
) -> AveragedForecast:
    """Mix the paths of `fits`, which have equally many draws, in the proportions `weights`."""
    rng, size = generator(seed, "average"), len(next(iter(fits.values())).draws)
    counts = np.diff(np.round(np.cumsum(weights) * size).astype(int), prepend=0)
    counted, futures, parts = dict(zip(fits, counts, strict=True)), future_exog(fits, exog), {}
    for name in sorted(fits, key=lambda name: -counted[name])[: np.count_nonzero(counts)]:
        share = replace(fits[name], draws=fits[name].draws.thinned(counted[name]))
        with about(f"Model {name!r}"):
            parts[name] = share.forecast(steps, futures[name], given, rng, given_sd=given_sd)
    name, lead = next(iter(parts.items()))
    paths = rng.permutation(np.concatenate([part.paths for part in parts.values()]))
    return AveragedForecast(fits[name], paths, lead.index, lead.given, parts)


def future_exog(fits: Mapping[str, Fit], exog: Regressors) -> dict[str, Any]:
    """Each fit's future regressors. Where only some fits have regressors, the rest get none."""
    regressors = {name for fit in fits.values() for name in fit.design.exog_names} - set(fits)
    by_regressor = isinstance(exog, Mapping) and regressors.intersection(exog)
    given: dict[str, Any] = dict.fromkeys(fits, exog) if by_regressor else by_model(exog, fits)
    users = [name for name, fit in fits.items() if fit.design.exog is not None] or list(fits)
    return {name: given.get(name) if name in users else None for name in fits}
