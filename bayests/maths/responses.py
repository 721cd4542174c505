"""How shocks travel: impulse responses, variance shares, and the part of a path due to each.

Sources: Lütkepohl (2005), New Introduction to Multiple Time Series Analysis, section 2.3;
Pesaran and Shin (1998), Economics Letters 58, for generalised responses.
"""

import math
from collections.abc import Callable

import numpy as np

from bayests.errors import ModelError
from bayests.maths.arrays import Array, Indices
from bayests.maths.moments import own
from bayests.maths.recursion import propagate
from bayests.maths.threads import in_blocks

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


def _by_block(coefs: Array, impacts: Array, steps: int, finish: Callable[[Array], None]) -> Array:
    """The responses at horizons 0..steps, with `finish` applied to each block in the cache."""
    *lead, p, n, _ = coefs.shape
    size = math.prod(lead)
    flat, impacts = coefs.reshape(size, p, n, n), impacts.reshape(size, n, n)
    result, inputs = np.empty((size, steps + 1, n, n)), np.zeros((steps, n, n))

    def respond(part: slice) -> None:
        pulse = np.zeros((part.stop - part.start, p, n, n))
        pulse[:, -1:] = impacts[part, None]
        result[part, 0], result[part, 1:] = impacts[part], propagate(flat[part], pulse, inputs)
        finish(result[part])

    in_blocks(respond, size, max(1, _CACHE_CELLS // (n * n * min(steps + p + 1, 32))))
    return result.reshape(*lead, steps + 1, n, n)


def responses(coefs: Array, impacts: Array, steps: int, cumulative: bool = False) -> Array:
    """The responses (..., steps + 1, series, shock) to `impacts` (..., n, n) at horizon 0."""
    return _by_block(coefs, impacts, steps, _accumulate if cumulative else lambda _: None)


def variance_shares(coefs: Array, impacts: Array, steps: int) -> Array:
    """Each orthogonal shock's share (..., steps, series, shock) of the forecast error variance.

    The error h steps ahead has variance `sum over k < h and shocks j of response[k, i, j] ** 2`.
    """
    n = coefs.shape[-1]

    def share(block: Array) -> None:
        _accumulate(np.square(block, out=block))
        # A product with ones spreads each total over its row far faster than a sum and a broadcast.
        block /= (block.reshape(-1, n) @ np.ones((n, n))).reshape(block.shape)

    return _by_block(coefs, impacts, steps - 1, share)


def _accumulate(block: Array) -> None:
    """Sum over the horizons in place; `np.cumsum` is several times slower on an outer axis."""
    for horizon in range(1, block.shape[1]):
        block[:, horizon] += block[:, horizon - 1]


def contributions(coefs: Array, impacts: Array, residuals: Array) -> Array:
    """The part (..., rows, series, shock) of a path that each shock's history accounts for.

    `residuals` (..., rows, n) are `impacts @ shocks`. The parts add up to the path less the one
    that no shock would have given.
    """
    p, n = coefs.shape[-3:-1]
    shocks = residuals @ np.linalg.inv(impacts).mT
    return propagate(coefs, np.zeros((p, n, n)), impacts[..., None, :, :] * shocks[..., None, :])
