"""Draw the unknown values of a Gaussian autoregression, given the known ones.

Gaps, ragged edges and scenarios are all this one operation. The shocks are linear in the unknown
values, and each shock involves only `p + 1` rows, so the unknowns have a banded precision matrix
and the cost is linear in their number (Chan, Poon and Zhu 2023, arXiv 2302.03172).
"""

import numba
import numpy as np

from bayests.maths.arrays import Array, Indices, Mask
from bayests.maths.conjugate import invert_lower
from bayests.maths.threads import in_blocks

_BLOCK = 250


def draw_unknowns(
    coefs: Array,
    root: Array,
    loadings: Array,
    regressors: Array,
    values: Array,
    unknown: Mask,
    row_precision: Array,
    own_precision: Array,
    noise: Array,
) -> Array:
    """Draw `values[unknown]` for each set of parameters.

    The process is `y[t] = sum_l coefs[l] y[t-1-l] + regressors[t] @ loadings + e[t]`, where
    `e[t]` has covariance `root @ root.T / row_precision[t]`.

    Parameters
    ----------
    coefs : (draws, p, n, n)
    root : (draws, n, n) lower triangular.
    loadings : (draws, f, n)
    regressors : (rows, f)
    values : (rows, n), with a finite guess at each unknown.
    unknown : (rows, n)
    row_precision : (rows,), 0 for a row without an equation. The first `p` rows have none.
    own_precision : (unknowns,) the precision of a direct, noisy reading of each unknown, whose
        value is the guess; 0 where there is none.
    noise : (draws, unknowns) standard normal. Zeros give the conditional mean.

    Returns
    -------
    (draws, unknowns), in the order of `values[unknown]`.
    """
    p = coefs.shape[1]
    times, series = np.nonzero(unknown)
    rows = p + np.flatnonzero(row_precision[p:] > 0)
    spans = np.column_stack([np.searchsorted(times, rows - p), np.searchsorted(times, rows + 1)])
    touched = spans[:, 1] > spans[:, 0]
    first = np.searchsorted(times, times - p)
    shared = (regressors, values, row_precision, own_precision)
    indices = (times, series, first, rows[touched], spans[touched])
    shift = np.array(noise, order="C")

    def solve(block: slice) -> None:
        arrays = (coefs[block], invert_lower(root[block]), loadings[block], *shared, *indices)
        # Writable, C-ordered arrays give one compiled signature, whatever the caller's layout.
        _solve(*(np.require(each, requirements=["C", "W"]) for each in arrays), shift[block])

    in_blocks(solve, len(coefs), _BLOCK)
    return values[unknown] + shift


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")  # type: ignore[untyped-decorator]
def _solve(
    coefs: Array,
    whitener: Array,
    loadings: Array,
    regressors: Array,
    values: Array,
    row_precision: Array,
    own_precision: Array,
    times: Indices,
    series: Indices,
    first: Indices,
    rows: Indices,
    spans: Indices,
    shift: Array,
) -> None:
    """Replace the noise in `shift` by each unknown's distance from its guess.

    Entry (a, b) of the precision, and then of its Cholesky factor, is `band[a, b - first[a]]`.
    """
    draws, p, n, _ = coefs.shape
    count, reach = len(times), (p + 1) * n
    width = 1
    for a in range(count):
        width = max(width, a - first[a] + 1)
    band, pull = np.empty((count, width)), np.empty(count)
    # effect[i, (p - l) n + j] is the effect of series j at lag l on the standardized shock i.
    effect, gram, shock = np.empty((n, reach)), np.empty((reach, reach)), np.empty(n)
    flat, slots = values.reshape(-1), times * n + series
    for d in range(draws):
        effect[:] = 0.0
        gram[:] = 0.0
        for i in range(n):
            for m in range(i + 1):
                effect[i, p * n + m] = whitener[d, i, m]
                for lag in range(p):
                    for j in range(n):
                        effect[i, (p - 1 - lag) * n + j] -= whitener[d, i, m] * coefs[d, lag, m, j]
            for a in range(reach):
                _add(gram[a, : a + 1], effect[i, a], effect[i])

        band[:] = 0.0
        pull[:] = 0.0
        for r in range(len(rows)):
            t, low, high = rows[r], spans[r, 0], spans[r, 1]
            origin, weight = (t - p) * n, row_precision[t]
            for i in range(n):
                shock[i] = _dot(effect[i], flat[origin:])
                for f in range(regressors.shape[1]):
                    shock[i] -= regressors[t, f] * _dot(whitener[d, i], loadings[d, f])
            for a in range(low, high):
                slot = slots[a] - origin
                for i in range(n):
                    pull[a] -= weight * effect[i, slot] * shock[i]
                entries, others = band[a, low - first[a] :], slots[low : a + 1]
                for b in range(len(others)):
                    entries[b] += weight * gram[slot, np.uintp(others[b] - origin)]

        for a in range(count):
            row, start = band[a], first[a]
            for b in range(a - start):
                above = band[start + b, start - first[start + b] :]
                row[b] = (row[b] - _dot(row[:b], above)) / above[b]
            last = a - start
            diagonal = row[last] + own_precision[a]
            # Rounding can exhaust the pivot of an explosive draw, whose variance is then vast.
            row[last] = np.sqrt(max(diagonal - _dot(row[:last], row), 1e-15 * diagonal))
            pull[a] = (pull[a] - _dot(row[:last], pull[start:])) / row[last]
        _add(shift[d], 1.0, pull)
        for a in range(count - 1, -1, -1):
            shift[d, a] /= band[a, a - first[a]]
            _add(shift[d, first[a] : a], -shift[d, a], band[a])


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _dot(short: Array, long: Array) -> float:
    total = 0.0
    for i in range(len(short)):
        total += short[i] * long[i]
    return total


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _add(target: Array, factor: float, source: Array) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]
