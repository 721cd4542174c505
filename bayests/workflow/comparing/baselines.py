"""The Gaussian rules of thumb that a forecaster should beat."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import ndtri

from bayests.maths.arrays import Array, Mask
from bayests.workflow.comparing.predictions import Prediction, log_normal

NAIVE, DRIFT, SEASONAL, MEAN = BASELINES = ("naive", "drift", "seasonal naive", "historical mean")

#: From the past (rows, n), its excluded rows and the steps, a mean and a variance (steps, n).
type Rule = Callable[[Array, Mask, int], tuple[Array, Array]]


def rules(period: int | None, rows: int) -> dict[str, Rule]:
    """The baselines that suit a season of `period` rows, if the shortest past has `rows` rows."""
    found: dict[str, Rule] = {NAIVE: _walk, DRIFT: partial(_walk, drifts=True)}
    if period and 2 < 2 * period < rows:
        found[SEASONAL] = partial(_walk, lag=period)
    return found | {MEAN: _mean}


def baseline(rule: Rule, past: Array, excluded: Mask, actual: Array, levels: Array) -> Prediction:
    """What `rule` predicts of `actual` (steps, n)."""
    mean, variance = rule(past, excluded, len(actual))
    # A past that never moved would give no density at all.
    sd = np.maximum(np.sqrt(variance), 1e-12 * np.abs(mean) + 1e-50)
    quantiles = mean[..., None] + sd[..., None] * ndtri(levels)
    return Prediction(quantiles, log_normal(actual, mean, sd**2))


def _walk(
    past: Array, excluded: Mask, steps: int, lag: int = 1, drifts: bool = False
) -> tuple[Array, Array]:
    """A random walk from the latest value that was seen a multiple of `lag` rows back."""
    cycles = np.pad(past, ((-len(past) % lag, 0), (0, 0)), constant_values=np.nan)
    cycles = cycles.reshape(-1, lag, past.shape[1])[::-1]
    age = np.isnan(cycles).argmin(axis=0)
    turns, season = np.divmod(np.arange(steps), lag)
    latest = np.take_along_axis(cycles, age[None], axis=0)[0][season]
    distance = 1 + turns[:, None] + age[season]
    mean, variance, count = _moments((past[lag:] - past[:-lag])[~excluded[lag:]])
    if drifts:
        return latest + distance * mean, variance * distance * (1 + distance / count)
    return latest, (variance + mean**2) * distance


def _mean(past: Array, excluded: Mask, steps: int) -> tuple[Array, Array]:
    mean, variance, count = _moments(past[~excluded])
    return np.tile(mean, (steps, 1)), np.tile(variance * (1 + 1 / count), (steps, 1))


def _moments(values: Array) -> tuple[Array, Array, Array]:
    """The mean, variance and number of each column's values; NaN where it has none."""
    count = np.count_nonzero(~np.isnan(values), axis=0)
    count = np.where(count, count, np.nan)
    mean = np.nansum(values, axis=0) / count
    return mean, np.nansum((values - mean) ** 2, axis=0) / count, count
