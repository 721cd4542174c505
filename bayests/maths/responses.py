"""How shocks travel: impulse responses, variance shares, and the part of a path due to each.

Sources: Lütkepohl (2005), New Introduction to Multiple Time Series Analysis, section 2.3;
Pesaran and Shin (1998), Economics Letters 58, for generalised responses.
"""

from itertools import pairwise

import numpy as np

from bayests.errors import ModelError
from bayests.maths.arrays import Array, Indices
from bayests.maths.moments import own
from bayests.maths.recursion import propagate
from bayests.maths.threads import in_blocks

KINDS = ("unit", "cholesky", "generalised")
_CACHE_CELLS = 40_000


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


def responses(coefs: Array, impacts: Array, steps: int) -> Array:
    """The responses (..., steps + 1, series, shock) to `impacts` (..., n, n) at horizon 0."""
    n = coefs.shape[-1]
    return propagate(coefs, np.empty((0, n, n)), impacts[..., None, :, :], steps + 1)


def accumulate(values: Array) -> Array:
    """Overwrite `values` (..., horizons, n, n) with their sums up to each horizon."""
    # `np.cumsum` is several times slower on an outer axis.
    for before, now in pairwise(np.moveaxis(values, -3, 0)):
        now += before
    return values


def to_variance_shares(values: Array) -> Array:
    """Overwrite responses (..., horizons, series, shock) to orthogonal shocks with their shares.

    The forecast error h steps ahead has variance `sum over k < h and shocks j of
    response[k, i, j] ** 2`. Row `h - 1` of the result is each shock's share of it.
    """
    horizons, n, _ = values.shape[-3:]
    flat = values.reshape(-1, horizons, n, n, copy=False)

    def share(part: slice) -> None:
        variance = np.zeros((part.stop - part.start, n, n))
        for now in flat[part].swapaxes(0, 1):
            variance += np.square(now)
            # On rows this short, a product and a repeat are far faster than a sum and a broadcast.
            totals = variance.reshape(-1, n) @ np.ones(n)
            np.divide(variance, totals.repeat(n).reshape(now.shape), out=now)

    in_blocks(share, len(flat), max(1, _CACHE_CELLS // n**2))
    return values


def contributions(coefs: Array, impacts: Array, residuals: Array) -> Array:
    """The part (..., rows, series, shock) of a path that each shock's history accounts for.

    `residuals` (..., rows, n) are `impacts @ shocks`. The parts add up to the path less the one
    that no shock would have given.
    """
    n = coefs.shape[-1]
    shocks = residuals @ np.linalg.inv(impacts).mT
    return propagate(coefs, np.empty((0, n, n)), impacts[..., None, :, :] * shocks[..., None, :])
