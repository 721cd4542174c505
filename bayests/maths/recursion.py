"""The one recursion behind simulation, forecasts, impulse responses and replicates.

    y[t] = coefs[0] y[t-1] + ... + coefs[p-1] y[t-p] + inputs[t]

`coefs[..., l, i, j]` is the effect of series `j` at lag `l + 1` on series `i`.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.threads import in_blocks

#: Explosive paths saturate here, so that they keep their rank and their squares stay finite.
CEILING = 1e150
_CACHE_CELLS = 200_000
#: Up to this many products for each lag, a BLAS call for each draw costs more than its arithmetic.
_FEW_PRODUCTS = 9
#: Paths are held within the ceiling every so many steps, too few for them to overflow between.
_SAFE_STEPS = 16


def propagate(coefs: Array, history: Array, inputs: Array, steps: int | None = None) -> Array:
    """Run the recursion for `m` paths that share each set of coefficients.

    Parameters
    ----------
    coefs : (..., p, n, n)
    history : (..., at most p, n, m)
        The values before the first step, oldest first. Any before those are zero.
    inputs : (..., at most steps, n, m)
        Everything added at each step: intercept, regressors and shocks. Later steps get nothing.
    steps : by default, one for each row of `inputs`

    Returns
    -------
    (..., steps, n, m), with the leading axes broadcast.
    """
    p, (rows, n, m) = coefs.shape[-3], inputs.shape[-3:]
    steps = rows if steps is None else steps
    lead = np.broadcast_shapes(coefs.shape[:-3], history.shape[:-3], inputs.shape[:-3])
    size = math.prod(lead)
    coefs, history, inputs = (
        np.broadcast_to(each, lead + each.shape[-3:]).reshape(size, *each.shape[-3:])
        for each in (coefs, history, inputs)
    )
    result = np.empty((size, steps, n, m))

    def run(part: slice) -> None:
        result[part] = _advance(coefs[part], history[part], inputs[part], steps)
        _saturate(result[part])

    # Blocks of draws small enough to stay in the processor's cache from step to step.
    cells = n * (p * n + (p + min(steps, 32)) * m)
    blocks = max(1, round(size * cells / _CACHE_CELLS))
    in_blocks(run, size, max(1, -(-size // blocks)))
    return result.reshape(*lead, steps, n, m)


def recurse(coefs: Array, history: Array, inputs: Array) -> Array:
    """`propagate` for one path each: `history` and `inputs` are (..., rows, n)."""
    return propagate(coefs, history[..., None], inputs[..., None])[..., 0]


def recurse_from(coefs: Array, history: Array, inputs: Array) -> Array:
    """`recurse` for draws (size, p, n, n) that share one `history` (p, n).

    With far more lags than steps, most lags only ever see the history, which is one matrix product.
    """
    (size, p, n, _), steps = coefs.shape, inputs.shape[1]
    if not 0 < 2 * steps < p:
        return recurse(coefs, history, inputs)
    padded = np.vstack([history, np.zeros((steps, n))])
    seen = padded[np.arange(steps) + np.arange(p - 1, -1, -1)[:, None]].mT.reshape(p * n, steps)
    known = (coefs.swapaxes(1, 2).reshape(size * n, p * n) @ seen).reshape(size, n, steps).mT
    known += inputs
    return recurse(coefs[:, :steps], np.empty((0, n)), known)


def _advance(coefs: Array, history: Array, inputs: Array, steps: int) -> Array:
    """`propagate` for one block of draws along the first axis."""
    (size, p, n, _), (forced, _, m) = coefs.shape, inputs.shape[1:]
    wide, length = coefs.swapaxes(1, 2).reshape(size, n, p * n), steps + history.shape[1]
    if n * n * m <= min(_FEW_PRODUCTS, size // 2):
        # With the draws adjacent in memory, einsum runs along them.
        wide, stack = np.asfortranarray(wide), np.zeros((size, length * n, m), order="F")
        product: Callable[..., Array] = partial(np.einsum, "dik,dkm->dim")
    else:
        # BLAS takes columns four at a time, and three left over cost more than a fourth.
        stack, product = np.zeros((size, length * n, m + (m > 4 and m % 4 == 3))), np.matmul
    # The newest row is on top, so that the rows below each step are its lags in order.
    path = stack.reshape(size, length, n, stack.shape[-1])[:, ::-1, :, :m]
    future = path[:, history.shape[1] :]
    path[:, : history.shape[1]], future[:, :forced] = history, inputs
    # With no history, the first step has no lags to add.
    for t in range(0 if history.shape[1] else 1, steps if p else 0):
        top = (steps - t) * n
        now, lags = stack[:, top - n : top], stack[:, top : top + p * n]
        if t % _SAFE_STEPS == _SAFE_STEPS - 1:
            _saturate(lags)
        if t < forced:
            now += product(wide[..., : lags.shape[1]], lags)
        else:
            product(wide[..., : lags.shape[1]], lags, out=now)
    return future


def _saturate(values: Array) -> None:
    values.clip(-CEILING, CEILING, out=values)
