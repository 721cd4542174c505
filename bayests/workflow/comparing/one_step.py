"""The exact density of the next row under a closed-form posterior."""

from dataclasses import replace

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.conjugate import Conjugate, log_wishart_constant
from bayests.maths.known_noise import KnownNoise
from bayests.maths.posterior import Law
from bayests.maths.tightness import LearnedTightness, Shrinkage

#: The nodes end where the tightness's log density is 30 below its peak. They serve the next row too
#: if it lifts their ends by less than this.
_MOST_LIFT = 8


def log_predictive(law: Law, row: Array) -> float | None:
    """The log density of one row (1, k + n) of `[X Y]`, or None if `law` has no formula for it."""
    if isinstance(law, Conjugate | KnownNoise):
        return law.absorb(row, 1).log_normaliser - law.log_normaliser
    if not isinstance(law, LearnedTightness):
        return None
    nodes, mass = law.nodes
    logs = _given_tightness(law.family, nodes, row[0])
    density = float(logs.max() + np.log(mass @ np.exp(logs - logs.max())))
    if max(logs[0], logs[-1]) - density < _MOST_LIFT:
        return density
    return replace(law, family=law.family.absorb(row, 1)).log_evidence - law.log_evidence


def _given_tightness(family: Shrinkage, tightness: Array, row: Array) -> Array:
    """The Student-t log density of `row` at each tightness. It needs no new decomposition."""
    base, (origin, basis) = family.base, family.frame
    x, y = row[: base.k], row[base.k :]
    values, residuals, _ = family.spectrum
    free, shrunk = np.split(x @ basis, [family.free])
    variance = 1 / (values**2 + tightness[:, None] ** -2.0)
    inflation = 1 + free @ free + variance @ shrunk**2
    error = y - x @ origin - (variance * values * shrunk) @ residuals
    scale = family.scale(tightness)
    distance = np.vecdot(error, np.linalg.solve(scale, error[..., None])[..., 0]) / inflation
    constant = log_wishart_constant(base.dof + 1, base.n) - log_wishart_constant(base.dof, base.n)
    spread = base.n * np.log(inflation) + np.linalg.slogdet(scale).logabsdet
    return np.asarray(constant - (spread + (base.dof + 1) * np.log1p(distance)) / 2)
