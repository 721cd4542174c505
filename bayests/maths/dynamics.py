"""The roots of y[t] = coefs[0] y[t-1] + ... + coefs[p-1] y[t-p] + ..., and what they decide.

Throughout, `coefs` is (..., p, n, n) with any leading draw axes, and p may be 0.
Source: Lütkepohl (2005), New Introduction to Multiple Time Series Analysis, section 2.1.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from bayests.maths.arrays import Array, Indices, Mask
from bayests.maths.threads import in_blocks

type Complex = np.typing.NDArray[np.complex128]

#: A root this near the unit circle is on it: 0.3 + 0.7 is not quite 1 in floating point.
UNIT_TOLERANCE = 1e-10
_CACHE_CELLS = 60_000
_SQUARINGS = 18
#: Series in levels often have several real roots just above 1, and one of these may part them.
_PROBES = (1.0, 1.01, 1.02, 1.04)


def companion(coefs: Array) -> Array:
    """The matrix (..., n p, n p) that advances the state (y[t], ..., y[t-p+1]) by one step."""
    *lead, p, n, _ = coefs.shape
    matrix = np.zeros((*lead, p * n, p * n))
    if p:
        matrix[..., :n, :] = coefs.swapaxes(-3, -2).reshape(*lead, n, p * n)
        below = np.arange(n, p * n)
        matrix[..., below, below - n] = 1
    return matrix


def in_companion_blocks(work: Callable[[slice], None], size: int, width: int) -> None:
    """Call `work` on runs of `size` draws whose companion matrices, this wide, fit the cache."""
    in_blocks(work, size, max(1, _CACHE_CELLS // max(1, width) ** 2))


def shrink_roots(coefs: Array, radius: float) -> Array:
    """The coefficients whose roots are those of `coefs` divided by `radius`."""
    return coefs / radius ** np.arange(1, coefs.shape[-3] + 1)[:, None, None]


def eigenvalues(coefs: Array) -> Complex:
    """The companion matrix's eigenvalues (..., n p), largest modulus first."""
    *lead, p, n, _ = coefs.shape
    flat = coefs.reshape(math.prod(lead), p, n, n)
    roots = np.empty((len(flat), p * n), dtype=complex)

    def find(part: slice) -> None:
        roots[part] = np.linalg.eigvals(companion(flat[part]))

    in_companion_blocks(find, len(flat), p * n)
    roots = roots.reshape(*lead, p * n)
    return np.take_along_axis(roots, root_order(roots), axis=-1)


def root_order(roots: Complex) -> np.typing.NDArray[np.intp]:
    """The order by falling modulus, with the upper member of a conjugate pair first."""
    return np.lexsort((-roots.imag, -roots.real, -np.abs(roots)), axis=-1)


def spectral_radius(roots: Complex) -> Array:
    """The largest modulus (...) among `roots` (..., k); 0 if there are none."""
    return np.asarray(np.abs(roots).max(axis=-1, initial=0.0))


def is_stationary(coefs: Array) -> Mask:
    """Whether every eigenvalue lies inside the unit circle, for each draw (...)."""
    *lead, p, n, _ = coefs.shape
    flat = coefs.reshape(math.prod(lead), p, n, n)
    if n > 1 and p:
        return _by_powers(flat).reshape(lead)
    return _step_down(shrink_roots(flat, 1 - UNIT_TOLERANCE)[:, :, 0, 0]).reshape(lead)


def predictors(coefs: Array) -> Iterator[Array]:
    """The weights (k, draws) that best predict one series from its last k = p, ..., 1 values.

    This is Durbin and Levinson's recursion, run backwards on `coefs` (draws, p). The last weight of
    each is the partial autocorrelation at lag k.
    """
    rest = np.ascontiguousarray(coefs.T)
    while len(rest):
        yield rest
        last, rest = rest[-1], rest[:-1]
        rest = (rest + last * rest[::-1]) / ((1 - last) * (1 + last))


@np.errstate(all="ignore")
def _step_down(coefs: Array) -> Mask:
    """Whether every partial autocorrelation of `coefs` (draws, p) is within ±1."""
    inside = np.ones(len(coefs), dtype=bool)
    for weights in predictors(coefs):
        inside &= np.abs(weights[-1]) < 1
    return inside


def _by_powers(coefs: Array) -> Mask:
    """Decide (draws, p, n, n) from powers of the companion matrix, a block of draws at a time."""
    inside = np.zeros(len(coefs), dtype=bool)
    candidates = _without_real_explosion(coefs)

    def decide(part: slice) -> None:
        chosen = candidates[part]
        inside[chosen] = _square(companion(shrink_roots(coefs[chosen], 1 - UNIT_TOLERANCE)))

    in_companion_blocks(decide, len(candidates), math.prod(coefs.shape[1:3]))
    return inside


@np.errstate(all="ignore")
def _without_real_explosion(coefs: Array) -> Indices:
    """The draws that a few determinants do not already prove explosive.

    `det(I - sum_l coefs[l] / r ** l)` is the product of `1 - root / r` over the roots, and so
    negative only with a real root above `r`.
    """
    size, p, n, _ = coefs.shape
    radii = np.array(_PROBES)[:, None] - UNIT_TOLERANCE
    sums = radii ** -np.arange(1.0, p + 1) @ coefs.reshape(size, p, n * n)
    candidates = np.arange(size)
    for total in sums.swapaxes(0, 1):
        signs, _ = np.linalg.slogdet(np.eye(n) - total[candidates].reshape(-1, n, n))
        candidates = candidates[signs > 0]
    return candidates


@np.errstate(all="ignore")
def _square(matrix: Array) -> Mask:
    """Square (draws, k, k) until a norm below 1 proves stability or a trace above k refutes it."""
    size, k, _ = matrix.shape
    inside, decided = np.zeros(size, dtype=bool), np.zeros(size, dtype=bool)
    active, power = np.arange(size), matrix
    for squaring in range(_SQUARINGS):
        power = power @ power
        if squaring < 3:
            continue
        diagonal, flat = power.diagonal(axis1=1, axis2=2), power.reshape(len(active), -1)
        stable = np.vecdot(flat, flat) < 0.5
        done = stable | (np.abs(diagonal.sum(axis=1)) > 2 * k)
        inside[active], decided[active] = stable, done
        # Large entries that cancel in the trace mean clustered roots, whose powers lose digits.
        going = ~done & (np.abs(diagonal).max(axis=1) < 10 * k + 1000)
        if not going.all():
            active, power = active[going], power[going]
        if not len(active):
            break
    if not decided.all():
        inside[~decided] = np.abs(np.linalg.eigvals(matrix[~decided])).max(axis=-1) < 1
    return inside
