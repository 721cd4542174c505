"""Tests of conflict between prior and data. Each sees what the others cannot.

A prior that overrules the data leaves errors that the regressors still explain. A prior that the
data overrules leaves the posterior far out in the prior's tail.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import chdtrc

from bayests.engines.draws import Draws
from bayests.maths.arrays import Array
from bayests.maths.quantiles import quantiles
from bayests.maths.whiteness import Outcome
from bayests.models.schema import Schema
from bayests.models.summaries import flatten, parameter_names

#: Rows times a first lag's distance from 1 seldom exceeds this under a unit root or a trend.
_DICKEY_FULLER = 30
#: The least share of the noise that is granted to a score. A smaller one is Monte Carlo error.
_LEAST_VARIANCE = 0.2


class Surprise(NamedTuple):
    """The entry of a variable that lies farthest out in its prior, with both medians."""

    p: float
    name: str
    prior: float
    posterior: float


def pull(draws: Draws) -> Outcome:
    """The score test of each equation's posterior mean against least squares.

    The value is the share of the squared errors that least squares would remove.
    """
    design = draws.design
    rotated = design.factor @ np.vstack([-draws.weights.mean(axis=0), np.eye(design.n)])
    share = np.sum(rotated[: design.k] ** 2, axis=0) / (np.sum(rotated**2, axis=0) + 1e-300)
    # Least squares overfits by about one more degree of freedom for each unit root, and a trend.
    return Outcome(chdtrc(design.k + design.n + 2, len(design.rows) * share), share)


def held_own_lags(draws: Draws) -> tuple[float, Array]:
    """One score test of all the series' own first lags, and how far each would move if freed.

    A VAR's many small coefficients can teach a shared tightness to hold the few large ones too.
    Series near a unit root count for nothing, since least squares is biased there.
    """
    design = draws.design
    rows = design.factor[design.fixed :]
    # Each series' own lags, the first last: (n, rows, lags).
    lagged = rows[:, design.fixed : design.k].reshape(len(rows), -1, design.n)[:, ::-1]
    lagged, now = lagged.transpose(2, 0, 1), rows[:, design.k :].T
    basis, triangle = np.linalg.qr(lagged)
    along, first = basis[..., -1] @ rows, lagged[..., -1]
    scores = along[:, design.k :].diagonal() - np.einsum(
        "nk,dkn->dn", along[:, : design.k], draws.weights
    )
    # As in Hausman's test, what the posterior has taken up is missing from the score's variance.
    noise = draws.cov.mean(axis=0).diagonal()
    variance = np.maximum(noise - scores.var(axis=0), _LEAST_VARIANCE * noise)
    falls, squares = np.sum(first * (first - now), axis=1), np.sum(first**2, axis=1)
    reverting = len(design.rows) * falls > _DICKEY_FULLER * squares
    score = scores.mean(axis=0) * reverting
    p = chdtrc(reverting.sum(), np.sum(score**2 / variance)) if reverting.any() else 1.0
    return float(p), score / (triangle[:, -1, -1] + 1e-300)


def surprises(schema: Schema, prior: Draws, posterior: Draws) -> list[Surprise]:
    """For each variable, the chance that a prior draw is as far out as a posterior draw.

    Distance is that of the farthest entry from the prior's median, in the prior's own spread.
    Where the prior made the data, the two kinds of draw have one law.
    """
    groups, found = (schema.posterior(prior), schema.posterior(posterior)), []
    for name in ("intercept", "coefs", "beta", "sigma"):
        if name not in groups[0]:
            continue
        parts: list[xr.Dataset] = [group[[name]] for group in groups]
        before, after = (np.concatenate(flatten(part)) for part in parts)
        low, middle, high = quantiles(before, np.array([0.05, 0.5, 0.95])).T
        spread = np.where(high - low > 1e-12 * np.abs(middle), high - low, np.inf)
        usual, seen = (np.abs(each - middle) / spread for each in (before, after))
        nearer = np.searchsorted(np.sort(usual.max(axis=1)), seen.max(axis=1)).mean()
        worst = int(seen.mean(axis=0).argmax())
        label, median = parameter_names(parts[0])[worst], float(np.median(after[:, worst]))
        found.append(Surprise(1 - nearer / (len(before) + 1), label, middle[worst], median))
    return found
