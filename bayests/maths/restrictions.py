"""Bayes factors for setting groups of regression coefficients to zero, in closed form.

Both models give the noise one prior, and the restricted model's coefficients have the full prior
given the noise and the restriction. The evidence ratio is then the posterior mean, over the noise,
of the posterior density at zero over the prior density at zero (Savage and Dickey; see Verdinelli
and Wasserman 1995, Journal of the American Statistical Association 90).

The ratio of the two marginal densities would condition the noise on the restriction too. That
shrinks the restricted model's noise, and favours the full model whatever the data say.
"""

import math
from typing import NamedTuple

import numpy as np

from bayests.maths.arrays import Array, Indices
from bayests.maths.conjugate import Conjugate
from bayests.maths.known_noise import KnownNoise
from bayests.maths.tightness import BOUNDS, LearnedTightness, Shrinkage


class _Zero(NamedTuple):
    """Where zero lies in a conjugate law of each group of coefficients.

    Attributes
    ----------
    distance : (g, n) its squared distance from the mean, per unit of the equation's variance.
    log_volume : (g,) half the log determinant of the group's row covariance.
    scale : (n,) the diagonal of the inverse Wishart's scale.
    """

    distance: Array
    log_volume: Array
    scale: Array


def log_bayes_factors[L: (Conjugate, KnownNoise)](prior: L, posterior: L, groups: Indices) -> Array:
    """Log Bayes factors (g, n) of the full model against `B[groups[g], i] = 0`."""
    if isinstance(posterior, KnownNoise):
        return _log_density_at_zero(prior, groups) - _log_density_at_zero(posterior, groups)
    before, after = (
        _Zero(*_whiten(law.mean[groups], law.row_root[groups]), law.scale.diagonal())
        for law in (prior, posterior)
    )
    return _log_ratio(before, after, posterior.dof)


def log_bayes_factors_learned(law: LearnedTightness, groups: Indices) -> Array:
    """The same with the tightness integrated out, under one hyperprior for both models.

    Conditioning the tightness on the restriction too would pin it at its lower bound. The
    restricted model may favour any tightness, so the grid spans the whole range.
    """
    low, high = np.log(BOUNDS)
    step = min(0.1, float(law.tightness.sd / law.tightness.mean))
    edges = np.linspace(low, high, min(2_000, math.ceil((high - low) / step)) + 1)
    logs = (edges[1:] + edges[:-1]) / 2
    full = law.log_joint(logs)
    restricted = np.full((len(groups), law.prior.base.n), -np.inf)
    for tightness, joint in zip(np.exp(logs), full, strict=True):
        before, after = (
            _shrunk_at_zero(part, tightness, groups) for part in (law.prior, law.family)
        )
        ratio = _log_ratio(before, after, law.family.base.dof)
        restricted = np.logaddexp(restricted, joint - ratio)
    return np.asarray(np.logaddexp.reduce(full) - restricted)


def _log_density_at_zero(law: KnownNoise, groups: Indices) -> Array:
    roots = law.root.reshape(*law.shape, -1)[groups].swapaxes(1, 2)
    distance, log_volume = _whiten(law.mean[groups].mT[..., None], roots)
    return np.asarray(-(distance[..., 0] + groups.shape[1] * np.log(2 * np.pi)) / 2 - log_volume)


def _shrunk_at_zero(family: Shrinkage, tightness: float, groups: Indices) -> _Zero:
    (origin, basis), at = family.frame, np.asarray(tightness)
    mean, sd = family.coordinates(at)
    rows = basis[groups]
    return _Zero(*_whiten(origin[groups] + rows @ mean, rows * sd), family.scale(at).diagonal())


def _log_ratio(before: _Zero, after: _Zero, dof: float) -> Array:
    """(g, n) the log evidence of the full model over the restricted, for the posterior's `dof`."""
    # Rows only add to the scale. Rounding can say otherwise, where zero is far out in the prior.
    growth = np.maximum(after.distance - before.distance, before.scale - after.scale)
    fit = (dof - len(after.scale) + 1) / 2 * np.log1p(growth / after.scale)
    return np.asarray(fit + (after.log_volume - before.log_volume)[:, None])


def _whiten(points: Array, root: Array) -> tuple[Array, Array]:
    """Squared lengths of the columns of `points` under `root @ root.T`, and half its log det."""
    lower = np.linalg.qr(root.mT, mode="r").mT
    log_volume = np.log(np.abs(lower.diagonal(axis1=-2, axis2=-1))).sum(axis=-1)
    return (np.linalg.solve(lower, points) ** 2).sum(axis=-2), log_volume
