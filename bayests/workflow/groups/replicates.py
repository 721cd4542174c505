"""Data sets that the draws would generate at the rows of their design."""

import numpy as np

from bayests import limits
from bayests.engines.draws import Draws
from bayests.maths.arrays import Array
from bayests.maths.moments import autocovariance, long_run_mean, stretch_covariance
from bayests.maths.recursion import recurse
from bayests.priors.base import Bound
from bayests.workflow.groups.likelihood import errors
from bayests.workflow.groups.prior_draws import within_floats


def require_room(what: str, draws: Draws) -> None:
    """Refuse an array with a number for each draw and each cell of the data, if it is too large."""
    cells = len(draws) * draws.design.levels.size
    limits.require_room(f"{what} for {len(draws):,} draws", cells, "Use fewer draws.")


def one_step(draws: Draws, rng: np.random.Generator) -> Array:
    """(size, rows, n) levels at the design's complete rows, each given the data before it."""
    design, rows = draws.design, draws.design.rows
    require_room("Replicates", draws)
    # Swapping the shock that was seen for a fresh one is right under differences too.
    change = (draws.shocks(len(rows), rng) - errors(draws, rows)) * design.scale_at(rows)[:, None]
    return np.asarray(design.levels[rows + design.pad] + change)


def whole_paths(prior: Bound, draws: Draws, rng: np.random.Generator) -> Array:
    """(size, table rows, n) levels, each path feeding on its own past.

    Rows without an equation are not modelled, and keep the data's value on the model's scale:
    excluded rows, those with no value of a regressor, and the first, unless the prior models them.
    """
    design, order = draws.design, draws.design.order
    require_room("Paths", draws)
    pad, first, known = design.pad, design.start + design.pad, design.bridged
    values = np.repeat(np.nan_to_num(known.values)[None], len(draws), axis=0)
    if prior.models_first_rows and order:
        first -= order
        values[:, first : first + order] = _stationary_rows(draws, rng)
    edges = np.flatnonzero(np.diff(design.active, prepend=False, append=False))
    for begin, end in edges.reshape(-1, 2):
        rows = np.arange(begin, end)
        inputs = draws.shocks(len(rows), rng) * design.scale_at(rows)[:, None]
        inputs += draws.drift(design.fixed_at(rows))
        history = values[:, pad + begin - order : pad + begin]
        values[:, pad + begin : pad + end] = recurse(draws.coefs, history, inputs)
    for series in np.flatnonzero(design.transform.differenced):
        changes = values[:, first:, series]
        changes[:] = known.levels[first - 1, series] + changes.cumsum(axis=1)
    values[:, :first] = known.levels[:first]
    return values[:, pad:]


@within_floats()
def _stationary_rows(draws: Draws, rng: np.random.Generator) -> Array:
    """(size, order, n) consecutive rows from each draw's stationary law."""
    order, n = draws.design.order, draws.design.n
    cov = np.array([*map(stretch_covariance, autocovariance(draws.coefs, draws.cov, order - 1))])
    # Correlations, because the series' units may differ by more than an eigenvalue's digits.
    sd = np.sqrt(np.diagonal(cov, axis1=1, axis2=2))
    variances, axes = np.linalg.eigh(cov / sd[:, None] / sd[..., None])
    noise = np.sqrt(np.maximum(variances, 0)) * rng.standard_normal(sd.shape)
    rows = (sd * np.vecdot(axes, noise[:, None])).reshape(-1, order, n)
    return np.asarray(rows + long_run_mean(draws.coefs, draws.intercept)[:, None])
