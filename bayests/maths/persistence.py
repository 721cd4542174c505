"""Coordinates for the two parts of a stationary VAR that are hard to sample near a unit root.

They are the first partial autocorrelation and the long-run mean. Each function is followed by
its adjoint, which takes the inputs, the outputs and the outputs' gradients. All are written for
numba, with loops for the matrix algebra: calls to LAPACK would cost more than the sums.
"""

import numpy as np
from numba.extending import register_jitable

from bayests.maths.arrays import Array


@register_jitable  # type: ignore[untyped-decorator]
def _dot(left: Array, right: Array) -> Array:
    product = np.zeros((left.shape[0], right.shape[1]))
    for i in range(left.shape[0]):
        for j in range(right.shape[1]):
            for inner in range(left.shape[1]):
                product[i, j] += left[i, inner] * right[inner, j]
    return product


@register_jitable  # type: ignore[untyped-decorator]
def _invert(matrix: Array, root: bool) -> tuple[Array, float]:
    """The inverse of `matrix`, or of its lower Cholesky factor, and that inverse's log determinant.

    There is no pivoting, so the matrix must be triangular or have a positive definite symmetric part.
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


def first_lag(
    free: Array, lead: Array, whitener: Array, chart: Array, power: Array, first: Array
) -> tuple[Array, Array, Array]:
    """The lattice's errors at orders 0 and 1, from a Cayley transform.

    With `S` the covariance of the errors at order 1, every stationary VAR(1) has the coefficients
    `I - 2 N inv(G + N)`, `N = S / 4 + K`, for one skew-symmetric `K` and one positive definite
    `G = inv(T T')`. Near a unit root this is linear in `K` and in `T T'`, as the likelihood wants.

    Parameters
    ----------
    free : (n, n) the coordinates of `T` on and below the diagonal, and of `K` above it.
    lead : (n, n) what the later stages multiply the forward errors by.
    whitener : (n, n) `W`, for the shocks.
    chart : (4, n, n) the basis of `T`; that of `K`; and the centre and scale of `free`.
    power : of the determinant of `I - P P'` in the density of the unconstrained `P`, doubled.
    first : (n, width) gives the width of the errors.

    Returns
    -------
    errors : (3, n, width) those at order 0, and the forward and backward ones at order 1.
    density : (1,) the log prior density of `free`.
    record
    """
    n = len(free)
    raw, lower, upper, density = np.empty((n, n)), np.zeros((n, n)), np.zeros((n, n)), 0.0
    for i in range(n):
        for j in range(n):
            raw[i, j] = value = chart[2, i, j] + chart[3, i, j] * free[i, j]
            if i < j:
                upper[i, j], upper[j, i] = value, -value
            elif i > j:
                lower[i, j] = value
            else:
                lower[i, i] = max(value, 0.0) + np.log1p(np.exp(-abs(value)))
                density += (power[0] - 1 - i) * np.log(lower[i, i]) + value - lower[i, i]
    root, skew = _dot(chart[0], lower), _dot(_dot(chart[1], upper), chart[1].T)
    unlead = _invert(lead, False)[0]
    white = _dot(unlead, whitener.T)
    spread, log_spread = _invert(white, False)
    pencil = _dot(spread, spread.T) / 4 + skew
    inverse, log_inverse = _invert(np.eye(n) + _dot(root.T, _dot(pencil, root)), False)
    level = _dot(inverse, root.T)
    gain = _dot(root, level)
    pulled, turned = _dot(spread.T, gain), _dot(white, _dot(skew, gain))
    density += power[0] * log_inverse + (power[0] + 1 - n) * log_spread

    errors, record = np.zeros((3, n, first.shape[1])), np.empty((11, n, n))
    kept = (raw, lower, root, skew, unlead, white, spread, pencil, inverse, level, gain)
    for i in range(n):
        for j in range(n):
            errors[0, i, j], errors[1, i, j] = level[i, j], white[i, j]
            errors[1, i, n + j] = pulled[i, j] / 2 + 2 * turned[i, j] - white[i, j]
            errors[2, i, j] = pulled[i, j] / 2 - white[i, j]
            errors[2, i, n + j] = white[i, j] - 2 * turned[i, j]
            for place in range(len(kept)):
                record[place, i, j] = kept[place][i, j]
    return errors, np.full(1, density), record


def first_lag_adjoint(
    free: Array,
    lead: Array,
    whitener: Array,
    chart: Array,
    power: Array,
    first: Array,
    errors: Array,
    density: Array,
    record: Array,
    of_errors: Array,
    of_density: Array,
) -> tuple[Array, Array, Array]:
    """The gradients of `free`, `lead` and `whitener`."""
    n, weight = len(free), of_density[0]
    raw, lower, root, skew, unlead, white, spread, pencil, inverse, level, gain = record
    of_pulled, of_turned, of_white = np.empty((n, n)), np.empty((n, n)), np.empty((n, n))
    for i in range(n):
        for j in range(n):
            past, now, before = of_errors[1, i, n + j], of_errors[2, i, j], of_errors[2, i, n + j]
            of_pulled[i, j], of_turned[i, j] = (past + now) / 2, 2 * (past - before)
            of_white[i, j] = of_errors[1, i, j] - past - now + before
    of_product = _dot(white.T, of_turned)
    of_gain = _dot(spread, of_pulled) - _dot(skew, of_product)
    of_level = of_errors[0, :, :n] + _dot(root.T, of_gain)
    carried = _dot(root, _dot(inverse.T, -_dot(of_level, level.T) - power[0] * weight * np.eye(n)))
    of_pencil = _dot(carried, root.T)
    of_root = _dot(of_gain, level.T) + _dot(of_level.T, inverse) + _dot(pencil.T, carried)
    of_root = of_root - _dot(
        _dot(pencil, root), _dot(_dot(level, of_level.T) + power[0] * weight * np.eye(n), inverse)
    )
    of_spread = _dot(gain, of_pulled.T) + _dot(of_pencil + of_pencil.T, spread) / 4
    of_white = (
        of_white
        + _dot(of_turned, _dot(skew, gain).T)
        - _dot(spread.T, _dot(of_spread, spread.T))
        - (power[0] + 1 - n) * weight * spread.T
    )
    of_free = _dot(chart[0].T, of_root)
    of_upper = _dot(_dot(chart[1].T, _dot(of_product, gain.T) + of_pencil), chart[1])
    for i in range(n):
        rise = np.exp(raw[i, i] - lower[i, i])
        of_free[i, i] = rise * (of_free[i, i] + weight * (power[0] - 1 - i) / lower[i, i])
        of_free[i, i] += weight * (1 - rise)
        for j in range(i + 1, n):
            of_free[i, j] = of_upper[i, j] - of_upper[j, i]
    of_whitener = _dot(of_white.T, unlead)
    return of_free * chart[3], -_dot(of_whitener.T, white.T), of_whitener


def long_run(
    errors: Array, z: Array, windows: Array, loads: Array, prior: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Whiten the long-run mean given all else, under which its posterior is Gaussian.

    Parameters
    ----------
    errors : (p + 1, n, width) the lattice's forward errors.
    z : (n,), or (0,) where the mean is fixed at 0.
    windows : (p + 1, width) the first rows, and then the other rows' means, less the prior mean.
    loads : (p + 1,) the root of the number of rows that each window stands for. It scales them too.
    prior : (2, n) the mean's prior mean and precision.

    Returns
    -------
    stacked : (k + n, n) as in `priors.base.Piece`.
    density : (1,) the prior, the Jacobian, and the first rows' exponent.
    mean, and two records.
    """
    (orders, n, width), m = errors.shape, len(z)
    rows = np.zeros((orders * n, m + 1))
    for row in range(orders * n):
        order, i = divmod(row, n)
        for column in range(width):
            rows[row, m] += errors[order, i, column] * windows[order, column]
            if m:
                rows[row, column % n] += errors[order, i, column] * loads[order]
    gram = _dot(rows.T, rows)
    precision = gram[:m, :m].copy()
    for i in range(m):
        precision[i, i] += prior[1, i]
    root, density = _invert(precision, True)

    # The last two rows hold the conditional mean and the draw, both less the prior mean.
    record, mean = np.zeros((m + 2, m)), np.empty(m)
    for i in range(m):
        standard = 0.0
        for j in range(m):
            standard += root[i, j] * gram[j, m]
        for j in range(m):
            record[i, j] = root[i, j]
            record[m, j] += root[i, j] * standard
            record[m + 1, j] += root[i, j] * (standard + z[i])
    for i in range(m):
        mean[i] = prior[0, i] + record[m + 1, i]
        density -= prior[1, i] * record[m + 1, i] ** 2 / 2
    for row in range(len(rows) - n):
        shock = rows[row, m]
        for j in range(m):
            shock -= rows[row, j] * record[m + 1, j]
        density -= shock**2 / 2

    fixed = min(m, 1)
    stacked = np.zeros((fixed + width, n))
    for i in range(n):
        for column in range(width):
            stacked[fixed + (column - n) % width, i] = errors[-1, i, column]
            if m:
                stacked[0, i] -= errors[-1, i, column] * mean[column % n]
    return stacked, np.full(1, density), mean, rows, record


def long_run_adjoint(
    errors: Array,
    z: Array,
    windows: Array,
    loads: Array,
    prior: Array,
    stacked: Array,
    density: Array,
    mean: Array,
    rows: Array,
    record: Array,
    of_stacked: Array,
    of_density: Array,
) -> tuple[Array, Array]:
    """The gradients of `errors` and `z`."""
    (orders, n, width), m, weight = errors.shape, len(z), of_density[0]
    of_errors, of_rows, of_mean = np.zeros(errors.shape), np.zeros(rows.shape), np.zeros((m, 1))
    for i in range(n):
        for column in range(width):
            of_errors[-1, i, column] = of_stacked[min(m, 1) + (column - n) % width, i]
            if m:
                of_errors[-1, i, column] -= of_stacked[0, i] * mean[column % n]
                of_mean[column % n, 0] -= of_stacked[0, i] * errors[-1, i, column]
    for row in range(len(rows) - n):
        shock = rows[row, m]
        for j in range(m):
            shock -= rows[row, j] * record[m + 1, j]
        of_rows[row, m] = -weight * shock
        for j in range(m):
            of_rows[row, j] = weight * shock * record[m + 1, j]
            of_mean[j, 0] += weight * shock * rows[row, j]
    for j in range(m):
        of_mean[j, 0] -= weight * prior[1, j] * record[m + 1, j]

    root = record[:m]
    of_z, half = _dot(root, of_mean), np.zeros((m, m))
    for i in range(m):
        for j in range(i + 1):
            half[i, j] = z[i] * of_z[j, 0] if j < i else (z[i] * of_z[i, 0] + weight) / 2
    solved, of_gram = _dot(root.T, of_z), _dot(root.T, _dot(half, root))
    for row in range(len(rows)):
        for i in range(m):
            of_rows[row, m] += rows[row, i] * solved[i, 0]
            of_rows[row, i] += rows[row, m] * solved[i, 0]
            for j in range(m):
                slope = of_gram[i, j] + solved[i, 0] * record[m, j]
                of_rows[row, i] -= slope * rows[row, j]
                of_rows[row, j] -= slope * rows[row, i]
        order, i = divmod(row, n)
        for column in range(width):
            of_errors[order, i, column] += of_rows[row, m] * windows[order, column]
            if m:
                of_errors[order, i, column] += of_rows[row, column % n] * loads[order]
    return of_errors, of_z.reshape(m)
