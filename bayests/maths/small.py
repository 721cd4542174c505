"""Algebra on small matrices inside numba loops, where calls to LAPACK cost more than the sums."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, register_jitable, type_callable

from bayests.maths.arrays import Array


def compact() -> None:
    """Ask LLVM not to unroll the caller's loops. Short ones run no slower, and compile sooner."""


type_callable(compact)(lambda context: lambda: types.none)


@lower_builtin(compact)  # type: ignore[untyped-decorator]
def _mark_compact(context: Any, builder: Any, *_: Any) -> Any:
    builder.function.attributes.add("optsize")
    return context.get_dummy_value()


@register_jitable(fastmath={"contract"})  # type: ignore[untyped-decorator]
def dot(left: Array, right: Array) -> Array:
    """`left @ right`, four rows at a time, so that no sum waits for the one before it."""
    compact()
    last, product = len(left) - 1, np.empty((len(left), right.shape[1]))
    for i in range(0, len(left), 4):
        p, q, r = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        for j in range(right.shape[1]):
            a = b = c = d = 0.0
            for inner in range(len(right)):
                a += left[i, inner] * right[inner, j]
                b += left[p, inner] * right[inner, j]
                c += left[q, inner] * right[inner, j]
                d += left[r, inner] * right[inner, j]
            product[i, j], product[p, j], product[q, j], product[r, j] = a, b, c, d
    return product


def transposed_dot(left: Array, right: Array) -> Array:
    """`left.T @ right`."""
    product: Array = dot(left.T, right)
    return product


@register_jitable  # type: ignore[untyped-decorator]
def invert(matrix: Array, root: bool) -> tuple[Array, float]:
    """The inverse of `matrix`, or of its lower Cholesky factor, and that inverse's log determinant.

    With no pivoting, the matrix must be triangular or have a positive definite symmetric part.
    """
    n = len(matrix)
    work, inverse, log_det = matrix.copy(), np.eye(n), 0.0
    for i in range(n):
        pivot = np.sqrt(work[i, i]) if root else work[i, i]
        log_det -= np.log(pivot)
        for c in range(n):
            work[i, c] /= pivot
            inverse[i, c] /= pivot
        for j in range(i + 1 if root else 0, n):
            multiple = (j != i) * work[j, i] / work[i, i]
            for c in range(n):
                work[j, c] -= multiple * work[i, c]
                inverse[j, c] -= multiple * inverse[i, c]
    return inverse, log_det


@register_jitable  # type: ignore[untyped-decorator]
def plus(left: Array, scale: float, right: Array) -> Array:
    total = np.empty(left.shape)
    for i in range(left.shape[0]):
        for j in range(left.shape[1]):
            total[i, j] = left[i, j] + scale * right[i, j]
    return total


@register_jitable  # type: ignore[untyped-decorator]
def regress(rows: Array, z: Array, prior: Array) -> tuple[Array, float]:
    """Map `z` (m,) to the posterior of the regression of the last column of `rows` on the rest.

    `prior` holds the prior precisions. Returns (m + 2, m) the inverse of the precision's Cholesky
    factor, the mean and the draw; and the log Jacobian.
    """
    m, gram = len(z), dot(rows.T, rows)
    precision, record = np.empty((m, m)), np.zeros((m + 2, m))
    for i in range(m):
        for j in range(m):
            precision[i, j] = gram[i, j] + (i == j) * prior[i]
    root, log_det = invert(precision, True)
    for i in range(m):
        standard = 0.0
        for j in range(m):
            standard += root[i, j] * gram[j, m]
        for j in range(m):
            record[i, j] = root[i, j]
            record[m, j] += root[i, j] * standard
            record[m + 1, j] += root[i, j] * (standard + z[i])
    return record, log_det


@register_jitable  # type: ignore[untyped-decorator]
def regress_adjoint(
    rows: Array, z: Array, record: Array, of_draw: Array, weight: float, of_rows: Array
) -> Array:
    """The gradient (m, 1) of `z`. That of `rows` is added to `of_rows`."""
    m = len(z)
    root, half = record[:m], np.zeros((m, m))
    of_z: Array = dot(root, of_draw)
    for i in range(m):
        for j in range(i + 1):
            half[i, j] = z[i] * of_z[j, 0] if j < i else (z[i] * of_z[i, 0] + weight) / 2
    solved, of_gram = dot(root.T, of_z), dot(root.T, dot(half, root))
    for row in range(len(rows)):
        for i in range(m):
            of_rows[row, m] += rows[row, i] * solved[i, 0]
            of_rows[row, i] += rows[row, m] * solved[i, 0]
            for j in range(m):
                slope = of_gram[i, j] + solved[i, 0] * record[m, j]
                of_rows[row, i] -= slope * rows[row, j]
                of_rows[row, j] -= slope * rows[row, i]
    return of_z
