"""The share of a posterior's draws whose paths grow without bound."""

from bayests.engines.draws import Draws
from bayests.maths.dynamics import eigenvalues, is_stationary, shrink_roots, spectral_radius

#: Exact unit roots, which smoothers have by design, are not explosive.
PAST_UNIT_ROOTS = 1.000001
#: Roughly the arithmetic spent on one share.
_BUDGET = 1e8


def share_beyond(draws: Draws, radius: float, least: int) -> float:
    """The share with a root beyond `radius`. A large system's draws are thinned toward `least`."""
    design = draws.design
    cost = design.order**2 if design.n == 1 else (design.n * design.order) ** 3
    few = draws.thinned(max(least, int(_BUDGET / max(cost, 1))))
    return float(1 - is_stationary(shrink_roots(few.coefs, radius)).mean())


def radius_at_mean(draws: Draws) -> float:
    """The largest root's modulus at the mean coefficients, which their scatter does not inflate."""
    return float(spectral_radius(eigenvalues(draws.coefs.mean(axis=0, keepdims=True)))[0])
