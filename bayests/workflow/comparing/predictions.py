"""A model's forecast from one origin, reduced to what scoring needs."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp, ndtri

from bayests.data.design import Design
from bayests.data.unknowns import Unknowns
from bayests.engines import paths
from bayests.engines.draws import Draws
from bayests.maths.arrays import Array
from bayests.maths.recursion import propagate

#: The predictive values that each parameter draw gives.
REPEATS = 4
#: The least shock precision that is proposed: shocks of a thousand times the usual size.
_LEAST_PRECISION = 1e-6


class Prediction(NamedTuple):
    """Quantiles (steps, n, levels), and the log density (steps, n) of what came to pass."""

    quantiles: Array
    log_density: Array


def predict(
    draws: Draws, ahead: Array, actual: Array, levels: Array, rng: np.random.Generator
) -> Prediction:
    """The marginal predictive laws of `actual` (steps, n), in the data's own units.

    Given a draw, each future level is Gaussian, so no path is simulated. Averaging those densities
    stays accurate in the tails, where a kernel estimate is not. `ahead` is as in `paths.forecast`.
    A forecast that needs a missing regressor is NaN.
    """
    design, size, steps = draws.design, len(draws), len(actual)
    mean, added = _moments(draws, ahead, rng)
    variance = plain = added.cumsum(axis=1)
    log_weights = np.full((1, 1, 1), -np.log(size))
    if draws.nu is not None:
        half = draws.nu[:, None] / 2
        precision = rng.gamma(half, 1 / half, (size, steps))
        widened, log_weights = _with_outliers(precision, half, rng)
        plain, variance = _accumulated(added, precision), _accumulated(added, widened)

    # Each draw gets one value from each of `REPEATS` equally likely bands of the normal law.
    within = rng.permuted(np.tile((np.arange(size) + 0.5) / size, (REPEATS, 1)), axis=1)
    normal = ndtri((np.arange(REPEATS)[:, None] + within) / REPEATS)
    centre, sd = (np.moveaxis(each, 0, -1)[:, :, None].copy() for each in (mean, np.sqrt(plain)))
    values = (centre + sd * normal).reshape(steps, design.n, -1)
    values.sort()
    quantiles = design.transform.to_units(values[..., (levels * normal.size).astype(int)].mT).mT

    level, log_slope = _as_levels(design, actual)
    densities = log_normal(level, mean, variance) + log_weights
    return Prediction(quantiles, logsumexp(densities, axis=0) - log_slope)


def log_normal(value: Array, mean: Array, variance: Array) -> Array:
    """The normal log density. That of scoringrules underflows to -inf at 39 sds."""
    with np.errstate(over="ignore"):
        return -((value - mean) ** 2 / variance + np.log(2 * np.pi * variance)) / 2


def _moments(draws: Draws, ahead: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """(size, steps, n) each draw's mean level, and the variance that a shock of each age adds."""
    design, n = draws.design, draws.design.n
    # One recursion carries the mean path in its last column, and the responses in the others.
    history = np.zeros((len(draws), design.depth, n, n + 1))
    history[..., n] = recent = design.levels[len(design.levels) - design.depth :]
    gaps = np.isnan(recent)
    if gaps.any() and not np.isnan(design.fixed_at(Unknowns(design).blank_rows)).any():
        history[..., n][:, gaps] = paths.impute(draws, rng)[1][:, -gaps.sum() :]
    inputs = np.zeros((len(draws), len(ahead), n, n + 1))
    inputs[:, 0, :, :n], inputs[..., n] = draws.root, draws.drift(ahead)
    moved = propagate(design.transform.level_coefs(draws.coefs), history, inputs)
    return moved[..., n].copy(), np.einsum("dhij,dhij->dhi", moved[..., :n], moved[..., :n])


def _accumulated(added: Array, precision: Array) -> Array:
    """The variance at each step, when each step's shock has this `precision` (size, steps)."""
    steps = range(added.shape[1])
    return np.stack([np.vecmat(1 / precision[:, h::-1], added[:, : h + 1]) for h in steps], axis=1)


def _with_outliers(precision: Array, half: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Redraw some of the Gamma(half, half) precisions that make shocks Student-t.

    An outlier's density comes from rare, tiny precisions. So some are drawn log-uniformly, and the
    log weights (size, steps, 1) correct for that.
    """
    share, span = 1 / (precision.shape[1] + 2), -np.log(_LEAST_PRECISION)
    wild = _LEAST_PRECISION ** rng.random(precision.shape)
    precision = np.where(rng.random(precision.shape) < share, wild, precision)
    target = half * (np.log(half * precision) - precision) - gammaln(half)
    uniform = np.where(
        (precision >= _LEAST_PRECISION) & (precision <= 1), np.log(share / span), -np.inf
    )
    log_weights = (target - np.logaddexp(target + np.log1p(-share), uniform)).cumsum(axis=1)
    return precision, (log_weights - logsumexp(log_weights, axis=0))[..., None]


def _as_levels(design: Design, actual: Array) -> tuple[Array, Array]:
    """`actual` as levels, and the log of its slope in them: infinite where it has no level."""
    transform, table = design.transform, design.table
    impossible = (transform.logged & (actual <= 0)) | (transform.rooted & (actual < 0))
    values = np.where(impossible, 1.0, actual)
    # A zero under a root counts as it does in `Design.log_jacobian`.
    least = np.where(table.values > 0, table.values, np.inf).min(axis=0)
    slope = transform.stretch(values, np.where(np.isfinite(least), least, 1) / 4)
    level = transform.to_levels(values, table.names, table.index)
    return level, np.where(impossible, np.inf, np.log(slope))
