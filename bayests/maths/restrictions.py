"""Bayes factors for setting groups of regression coefficients to zero, in closed form.

If the restricted model's prior is the full prior given the restriction, the evidence ratio is the
prior density at zero over the posterior density at zero (Savage and Dickey; see Verdinelli and
Wasserman 1995, Journal of the American Statistical Association 90).
"""

import math

import numpy as np

from bayests.maths.arrays import Array, Indices
from bayests.maths.conjugate import Conjugate
from bayests.maths.known_noise import KnownNoise
from bayests.maths.tightness import BOUNDS, LearnedTightness, Shrinkage


def log_bayes_factors[L: (Conjugate, KnownNoise)](prior: L, posterior: L, groups: Indices) -> Array:
    """Log Bayes factors (g, n) of the full model against `B[groups[g], i] = 0`."""
    return _log_density_at_zero(prior, groups) - _log_density_at_zero(posterior, groups)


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
        restricted = np.logaddexp(restricted, joint + after - before)
    return np.asarray(np.logaddexp.reduce(full) - restricted)


def _log_density_at_zero(law: Conjugate | KnownNoise, groups: Indices) -> Array:
    if isinstance(law, Conjugate):
        return _student(law.mean[groups], law.row_root[groups], law.scale, law.dof)
    roots = law.root.reshape(*law.shape, -1)[groups].swapaxes(1, 2)
    distance, log_volume = _whiten(law.mean[groups].mT[..., None], roots)
    return np.asarray(-(distance[..., 0] + groups.shape[1] * np.log(2 * np.pi)) / 2 - log_volume)


def _shrunk_at_zero(family: Shrinkage, tightness: float, groups: Indices) -> Array:
    (origin, basis), at = family.frame, np.asarray(tightness)
    mean, sd = family.coordinates(at)
    rows = basis[groups]
    return _student(origin[groups] + rows @ mean, rows * sd, family.scale(at), family.base.dof)


def _student(mean: Array, root: Array, scale: Array, dof: float) -> Array:
    """Each column's multivariate t density at zero, for `mean` (g, m, n) and `root` (g, m, k)."""
    m, free, spread = mean.shape[1], dof - len(scale) + 1, scale.diagonal()
    distance, log_volume = _whiten(mean, root)
    constant = math.lgamma((free + m) / 2) - math.lgamma(free / 2) - m / 2 * np.log(np.pi * spread)
    return np.asarray(constant - log_volume[:, None] - (free + m) / 2 * np.log1p(distance / spread))


def _whiten(points: Array, root: Array) -> tuple[Array, Array]:
    """Squared lengths of the columns of `points` under `root @ root.T`, and half its log det."""
    lower = np.linalg.qr(root.mT, mode="r").mT
    log_volume = np.log(np.abs(lower.diagonal(axis1=-2, axis2=-1))).sum(axis=-1)
    return (np.linalg.solve(lower, points) ** 2).sum(axis=-2), log_volume
