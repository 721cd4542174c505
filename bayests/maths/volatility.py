"""A volatility common to all series, which tells one-off outliers from lasting change.

    e[t] ~ N(0, level[t] * outlier[t] * cov)

`log level` is a stationary AR(1). `outlier` is independent from row to row, and makes `e[t]`
Student-t given the level, or on rare rows Cauchy. On a grid of levels this is a hidden Markov
model, so one pass each way replaces simulation.
"""

from functools import cache

import numpy as np
from scipy.special import betaln, gammaincinv, ndtri, softmax, stdtrit

from bayests.maths.arrays import Array, Indices
from bayests.maths.conjugate import Conjugate, invert_upper

#: The grid of log levels, around the typical row's.
_LEVELS = np.linspace(-6, 6, 49)
#: The settings that are averaged over: the persistence and the long-run sd of the log level, and
#: the degrees of freedom of the outliers. They include a constant level and no outliers.
_CHAINS = np.array([(0.9, 0.02), (0.9, 0.5), (0.9, 1.0), (0.97, 0.7), (0.97, 1.5)])
_DOFS = np.array([4.0, 8.0, 20.0, 200.0])
#: The share of rows that are wild: Cauchy, at this multiple of the usual scale. Without them, one
#: typing error would call for heavy tails at every row.
_WILD, _WILD_SCALE = 0.01, 3.0
#: One future level serves every horizon, so it must not follow a burst that will soon be over. It
#: is the median of the past levels, with weights that halve every so many rows.
_HALF_LIFE = 20
#: Longer data moves its level only between this many blocks of rows, which bounds the time.
_BLOCKS = 1000


def held_out_distances(law: Conjugate, rows: Array) -> Array:
    """`e' inv(scale) e` for each of `rows` of `[X Y]`, under `law` with that row taken out again.

    In-sample errors would hide the worst outliers, which drag the fit towards themselves.
    """
    squares = (rows @ invert_upper(law.factor)) ** 2
    kept, misfit = 1 - squares[:, : law.k].sum(axis=1), squares[:, law.k :].sum(axis=1)
    return np.asarray(misfit / np.maximum(kept * (kept - misfit), 1e-12))


def common_volatility(distances: Array, n: int) -> Array:
    """Each row's shock sd (rows,), relative to a future shock's.

    A row's variance is the inverse of its expected precision, as in an EM step. A future shock is
    the Gaussian whose 80% interval is that of the Student-t at the future level.

    Parameters
    ----------
    distances : (rows,) `e' inv(cov) e` up to a factor, or NaN where a row was not seen.
    n : the number of series.
    """
    rows, seen = np.arange(len(distances)), np.flatnonzero(distances > 0)
    if not len(seen):
        return np.ones(len(rows))
    sizes = distances[seen] * 2 * gammaincinv(n / 2, 0.5) / np.median(distances[seen])
    blocks = rows * min(_BLOCKS, len(rows)) // len(rows)
    law = smooth(*_chains(), _likelihoods(sizes, n, blocks[seen], blocks[-1] + 1))
    by_level, by_dof = law.sum(axis=1), law[0].sum(axis=1)
    variance = 1 / (by_level @ np.exp(-_LEVELS))[blocks]
    variance[seen] /= _densities(sizes, variance[seen], n)[1] @ by_dof
    recency = 0.5 ** ((seen[-1] - seen) / _HALF_LIFE)
    past = (by_level @ _LEVELS)[blocks[seen]]
    future = np.quantile(past, 0.5, weights=recency, method="inverted_cdf")
    tails = by_dof @ stdtrit(_DOFS, 0.9) / ndtri(0.9)
    return np.asarray(np.sqrt(variance / np.exp(future)) / tails)


def smooth(first: Array, moves: Array, likelihoods: Array) -> Array:
    """The forward-backward algorithm, for a level that follows one of several Markov chains.

    Parameters
    ----------
    first : (chains, 1, levels) the law of the first level under each chain.
    moves : (chains, levels, levels) the probability of each next level.
    likelihoods : (steps, dofs, levels), where the middle axis is an unknown that never changes.

    Returns
    -------
    (steps, dofs, levels) each step's posterior, with all chains and dofs equally likely at first.
    """
    joint = np.empty((len(likelihoods), len(moves), *likelihoods.shape[1:]))
    state = first
    for now, likelihood in zip(joint, likelihoods, strict=True):
        np.multiply(state, likelihood, out=now)
        now /= now.sum()
        state = now @ moves
    later, back = np.ones(state.shape), np.ascontiguousarray(moves.mT)
    for now, likelihood in zip(joint[::-1], likelihoods[::-1], strict=True):
        now *= later
        # Scaled to the settings still in play, so that none of those can underflow.
        later *= now.any(axis=-1, keepdims=True) / now.sum()
        later = np.minimum((later * likelihood) @ back, 1e200)
    law = joint.sum(axis=1)
    return np.asarray(law / law.sum(axis=(1, 2), keepdims=True))


@cache
def _chains() -> tuple[Array, Array]:
    rho, spread = _CHAINS.T[..., None, None]
    first = softmax(-((_LEVELS / spread) ** 2) / 2, axis=-1)
    moves = softmax(-(((_LEVELS - rho * _LEVELS[:, None]) / spread) ** 2) / (2 - 2 * rho**2), -1)
    # A small chance of any move lets the level follow a sudden break.
    return first + 1e-7, moves + 1e-7


def _densities(sizes: Array, levels: Array, n: int) -> tuple[Array, Array]:
    """The log density and the expected `1 / outlier` of shocks, each (..., dofs)."""
    ratios = (sizes / levels)[..., None]
    logs, precisions = [], []
    for share, dof, spread in ((1 - _WILD, _DOFS, _DOFS), (_WILD, 1.0, _WILD_SCALE**2)):
        constant = np.log(share) - n / 2 * np.log(spread) - betaln(dof / 2, n / 2)
        logs.append(constant - (dof + n) / 2 * np.log1p(ratios / spread))
        precisions.append((dof + n) / (spread + ratios))
    total = np.logaddexp(*logs)
    precision = sum(np.exp(log - total) * each for log, each in zip(logs, precisions, strict=True))
    return total - n / 2 * np.log(levels)[..., None], np.asarray(precision)


def _likelihoods(sizes: Array, n: int, blocks: Indices, count: int) -> Array:
    """(count, dofs, levels) the likelihood of each block, up to a factor of its own."""
    logs = np.zeros((count, len(_DOFS), len(_LEVELS)))
    for start in range(0, len(sizes), 5000):
        part = slice(start, start + 5000)
        np.add.at(logs, blocks[part], _densities(sizes[part, None], np.exp(_LEVELS), n)[0].mT)
    return np.exp(np.maximum(logs - logs.max(axis=(1, 2), keepdims=True), -200))
