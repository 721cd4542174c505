"""The one recursion behind simulation, forecasts, impulse responses and replicates.

    y[t] = coefs[0] y[t-1] + ... + coefs[p-1] y[t-p] + inputs[t]

`coefs[..., l, i, j]` is the effect of series `j` at lag `l + 1` on series `i`.
"""

import math

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.threads import in_blocks

#: Explosive paths saturate here, so that they keep their rank and their squares stay finite.
CEILING = 1e150
_CACHE_CELLS = 100_000


def propagate(coefs: Array, history: Array, inputs: Array) -> Array:
    """Run the recursion for `m` paths that share each set of coefficients.

    Parameters
    ----------
    coefs : (..., p, n, n)
    history : (..., p, n, m)
        The values before the first step, oldest first.
    inputs : (..., steps, n, m)
        Everything added at each step: intercept, regressors and shocks.

    Returns
    -------
    (..., steps, n, m), with the leading axes broadcast.
    """
    p, (steps, n, m) = coefs.shape[-3], inputs.shape[-3:]
    lead = np.broadcast_shapes(coefs.shape[:-3], history.shape[:-3], inputs.shape[:-3])
    size = math.prod(lead)
    path = np.empty((*lead, p + steps, n, m))
    path[..., :p, :, :] = history
    path[..., p:, :, :] = inputs
    flat = path.reshape(size, p + steps, n, m)
    weights = np.broadcast_to(coefs, (*lead, p, n, n)).reshape(size, p, n, n)[:, ::-1]
    # Blocks of draws small enough to stay in the processor's cache from step to step.
    block = max(1, _CACHE_CELLS // max(1, p * n * (n + m)))
    in_blocks(lambda part: _advance(weights[part], flat[part]), size if p else 0, block)
    result = path[..., p:, :, :]
    return np.clip(result, -CEILING, CEILING, out=result)


def recurse(coefs: Array, history: Array, inputs: Array) -> Array:
    """`propagate` for one path each: `history` is (..., p, n) and `inputs` (..., steps, n)."""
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
    return recurse(coefs[:, :steps], np.zeros((steps, n)), inputs + known)


def _advance(weights: Array, path: Array) -> None:
    """Complete `path` (draws, p + steps, n, m) in place; `weights` has the oldest lag first."""
    size, p, n, _ = weights.shape
    wide = np.ascontiguousarray(weights.transpose(0, 2, 1, 3)).reshape(size, n, p * n)
    scalar = n == path.shape[-1] == 1
    for t in range(path.shape[1] - p):
        window = path[:, t : t + p].reshape(size, p * n, -1)
        # einsum avoids a BLAS call for each draw, which dominates for one series.
        path[:, t + p] += np.einsum("dik,dkm->dim", wide, window) if scalar else wide @ window
        if t % 16 == 15:
            recent = path[:, t + 1 : t + p + 1]
            np.clip(recent, -CEILING, CEILING, out=recent)
