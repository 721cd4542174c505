"""Coordinates for a stationary VAR's mean, whose sd grows without bound near a unit root.

Each function is followed by its adjoint, which takes the inputs, the outputs and the outputs'
gradients. All are written for numba.
"""

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.small import regress, regress_adjoint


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
    (record, density), mean = regress(rows, z, prior[1]), np.empty(m)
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
    (_, n, width), m, weight = errors.shape, len(z), of_density[0]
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

    of_z = regress_adjoint(rows, z, record, of_mean, weight, of_rows)
    for row in range(len(rows)):
        order, i = divmod(row, n)
        for column in range(width):
            of_errors[order, i, column] += of_rows[row, m] * windows[order, column]
            if m:
                of_errors[order, i, column] += of_rows[row, column % n] * loads[order]
    return of_errors, of_z.ravel()
