"""How shocks travel: impulse responses, variance shares, and the part of a path due to each.

Sources: Lütkepohl (2005), New Introduction to Multiple Time Series Analysis, section 2.3;
Pesaran and Shin (1998), Economics Letters 58, for generalised responses.
"""

import math
from collections.abc import Iterator

import numpy as np

from bayests.errors import ModelError
from bayests.maths.arrays import Array, Indices
from bayests.maths.moments import own
from bayests.maths.recursion import propagate

KINDS = ("unit", "cholesky", "generalised")
_CACHE_CELLS = 200_000


def impact(cov: Array, kind: str, order: Indices) -> Array:
    """What each shock does at once: `result[..., i, j]` is the effect of shock j on series i.

    "unit" moves one series by 1. "cholesky" is the factor `P P' = cov` that is triangular when
    the series stand in `order`. "generalised" moves one innovation by its standard deviation, and
    the others by their regressions on it.
    """
    if kind == "unit":
        return np.broadcast_to(np.eye(cov.shape[-1]), cov.shape)
    if kind == "generalised":
        sd = np.sqrt(own(cov))[..., None, :]
        return np.asarray(cov / np.where(sd > 0, sd, 1.0))
    try:
        factor = np.linalg.cholesky(cov[..., order[:, None], order])
    except np.linalg.LinAlgError:
        raise ModelError(
            "The innovations' covariance is singular, so they do not split into one Cholesky "
            'shock per series. Use kind="unit" or kind="generalised".'
        ) from None
    back = np.argsort(order)
    return np.ascontiguousarray(factor[..., back[:, None], back], dtype=float)


def _blocks(coefs: Array, impacts: Array, steps: int) -> Iterator[tuple[slice, Array, Array]]:
    """The responses at horizon 0 and at 1..steps, for a cache-sized block of draws at a time."""
    *lead, p, n, _ = coefs.shape
    size = math.prod(lead)
    flat, impacts = coefs.reshape(size, p, n, n), impacts.reshape(size, n, n)
    block = max(1, _CACHE_CELLS // (n * n * min(steps + p + 1, 32)))
    history, inputs = np.zeros((min(block, size), p, n, n)), np.zeros((steps, n, n))
    for start in range(0, size, block):
        part = slice(start, start + block)
        pulse = history[: len(flat[part])]
        pulse[:, -1:] = impacts[part, None]
        yield part, impacts[part], propagate(flat[part], pulse, inputs)


def responses(coefs: Array, impacts: Array, steps: int, cumulative: bool = False) -> Array:
    """The responses (..., steps + 1, series, shock) to `impacts` (..., n, n) at horizon 0."""
    *lead, _, n, _ = coefs.shape
    result = np.empty((math.prod(lead), steps + 1, n, n))
    for part, first, later in _blocks(coefs, impacts, steps):
        result[part, 0], result[part, 1:] = first, later
        if cumulative:
            _accumulate(result[part].swapaxes(0, 1))
    return result.reshape(*lead, steps + 1, n, n)


def variance_shares(coefs: Array, impacts: Array, steps: int) -> Array:
    """Each orthogonal shock's share (..., steps, series, shock) of the forecast error variance.

    The error h steps ahead has variance `sum over k < h and shocks j of response[k, i, j] ** 2`.
    """
    *lead, _, n, _ = coefs.shape
    result = np.empty((math.prod(lead), steps, n, n))
    for part, first, later in _blocks(coefs, impacts, steps - 1):
        variances = np.empty((steps, *first.shape))
        np.square(first, out=variances[0])
        np.square(later.swapaxes(0, 1), out=variances[1:])
        _accumulate(variances)
        # A product with ones spreads each total over its row far faster than a sum and a broadcast.
        variances /= (variances.reshape(-1, n) @ np.ones((n, n))).reshape(variances.shape)
        result[part] = variances.swapaxes(0, 1)
    return result.reshape(*lead, steps, n, n)


def _accumulate(block: Array) -> None:
    """Sum along the first axis in place; `np.cumsum` is several times slower on an outer axis."""
    for horizon in range(1, len(block)):
        block[horizon] += block[horizon - 1]


def contributions(coefs: Array, impacts: Array, residuals: Array) -> Array:
    """The part (..., rows, series, shock) of a path that each shock's history accounts for.

    `residuals` (..., rows, n) are `impacts @ shocks`. The parts add up to the path less the one
    that no shock would have given.
    """
    p, n = coefs.shape[-3:-1]
    shocks = residuals @ np.linalg.inv(impacts).mT
    return propagate(coefs, np.zeros((p, n, n)), impacts[..., None, :, :] * shocks[..., None, :])
