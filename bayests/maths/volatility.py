"""A volatility common to all series, which tells one-off outliers from lasting change.

    e[t] ~ N(0, level[t] * outlier[t] * cov)

`log level` is a stationary AR(1) and `outlier` is an independent inverse Gamma, which makes `e[t]`
Student-t given the level. This is the common stochastic volatility with t errors of Chan (2020).
On a grid of levels it is a hidden Markov model, so one pass each way replaces simulation.
"""

from functools import cache

import numpy as np
from scipy.special import betaln, softmax

from bayests.maths.arrays import Array

#: The grid of log levels, around the typical row's.
_LEVELS = np.linspace(-5, 5, 51)
#: The settings that are averaged over: the level's persistence, the long-run sd of its log, and the
#: degrees of freedom of the outliers.
_PERSISTENCE = (0.9, 0.97)
_SPREAD = (0.05, 0.4, 0.8, 1.4)
_DOF = np.array([4.0, 8.0, 20.0, 200.0])
#: The level of a future shock is the average over this many steps.
_AHEAD = 8
#: Longer data moves its level only between this many blocks of rows, which bounds the time.
_BLOCKS = 600


@cache
def _chains() -> tuple[Array, Array]:
    """Each AR(1)'s first law (chains, 1, levels) and transitions (chains, levels, levels)."""
    rho, spread = (each.reshape(-1, 1, 1) for each in np.meshgrid(_PERSISTENCE, _SPREAD))
    moves = (_LEVELS - rho * _LEVELS[:, None]) ** 2 / (spread**2 * (1 - rho**2))
    first, moves = (softmax(-each / 2, axis=-1) for each in ((_LEVELS / spread) ** 2, moves))
    return first, moves + 1e-30


def common_volatility(distances: Array, n: int) -> Array:
    """Each row's shock sd relative to a future shock's.

    Parameters
    ----------
    distances : (rows,) `e' inv(cov) e` up to a factor, or NaN where a row was not seen.
    n : the number of series.
    """
    seen = np.flatnonzero(distances > 0)
    if not len(seen):
        return np.ones(len(distances))
    sizes = distances[seen] * (n - 2 / 3 + 0.1 / n) / np.median(distances[seen])
    blocks = np.arange(len(distances)) * min(_BLOCKS, len(distances)) // len(distances)
    law, ahead = _smooth(_likelihoods(sizes, n, blocks[seen], blocks[-1] + 1))
    level = 1 / (law.sum(axis=1) @ np.exp(-_LEVELS))[blocks]
    share = law[0].sum(axis=1)
    weights = np.ones(len(distances))
    weights[seen] = ((_DOF + n) / (_DOF + (sizes / level[seen])[:, None])) @ share
    future = (ahead @ np.exp(_LEVELS / 2)) ** 2
    return np.sqrt(level / weights / future)


def _likelihoods(sizes: Array, n: int, blocks: Array, count: int) -> Array:
    """(count, dofs, levels) each block's likelihood, up to a factor for the block."""
    dof, logs = _DOF[:, None], np.zeros((count, len(_DOF), len(_LEVELS)))
    for start in range(0, len(sizes), 5000):
        part = slice(start, start + 5000)
        spread = dof * np.exp(_LEVELS)
        each = -(dof + n) / 2 * np.log1p(sizes[part, None, None] / spread)
        np.add.at(logs, blocks[part], each - n / 2 * np.log(spread) - betaln(dof / 2, n / 2))
    return np.exp(np.maximum(logs - logs.max(axis=(1, 2), keepdims=True), -300))


def _smooth(likelihoods: Array) -> tuple[Array, Array]:
    first, moves = _chains()
    filtered = np.empty((len(likelihoods), len(moves), *likelihoods.shape[1:]))
    state = first
    for now, likelihood in zip(filtered, likelihoods, strict=True):
        np.multiply(state, likelihood, out=now)
        now /= now.sum()
        state = now @ moves
    ahead = np.zeros(len(_LEVELS))
    for _ in range(_AHEAD):
        ahead += state.sum(axis=(0, 1)) / _AHEAD
        state = state @ moves
    later, back = np.ones(state.shape), np.ascontiguousarray(moves.mT)
    for now, likelihood in zip(filtered[::-1], likelihoods[::-1], strict=True):
        now *= later
        later = (later * likelihood) @ back
        later /= later.max()
    law = filtered.sum(axis=1)
    return law / law.sum(axis=(1, 2), keepdims=True), ahead
