"""The horseshoe in the sampler's coordinates: first the scales, then the coefficients given them.

Each function is followed by its adjoint, which takes the inputs, the outputs and the outputs'
gradients. The loops are written for numba: at these sizes they are faster than calls to LAPACK.
"""

import numpy as np

from bayests.maths.arrays import Array


def precisions(
    z: Array, table: Array, unshrunk: Array, settings: Array
) -> tuple[Array, Array, Array]:
    """The coefficients' prior precisions (n, k), the log density of `z` (1,), and a record.

    A large coefficient's density is Gaussian in the inverse of its scale. In the log of that scale
    it would be a wall, at which trajectories diverge. So the inverse scales of the slab and of the
    clearly large coefficients are softplus functions of `z`, and the others are exponentials.

    Parameters
    ----------
    z : the coordinates of the global scale, the slab, and each local scale.
    table : (3, n, shrunk) the scale of each clearly large coefficient, or else 0; the precision
        that a scale of 1 gives; and the precision that the typical slab gives.
    unshrunk : (n, k - shrunk) the precisions of the first coefficients.
    settings : the log of the global scale's prior median, and the slab's degrees of freedom.
    """
    (_, n, shrunk), first, df = table.shape, unshrunk.shape[1], settings[1]
    precision, record = np.empty((n, first + shrunk)), np.empty((n, shrunk, 4))
    log_global, raw = settings[0] + z[0], np.sqrt(df) + z[1]
    chi = np.logaddexp(0.0, raw)
    density = -np.log(np.cosh(z[0])) + (df - 1) * np.log(chi) - chi**2 / 2 + raw - chi
    for i in range(n):
        for a in range(first):
            precision[i, a] = unshrunk[i, a]
        for a in range(shrunk):
            free = z[2 + i * shrunk + a]
            # `rate` is the derivative of log `inverse` by `free`, and `bend` that of log `rate`.
            inverse, rate, bend = np.exp(free - log_global), 1.0, 0.0
            if table[0, i, a] > 0:
                soft = np.logaddexp(0.0, free)
                inverse, rate = soft / table[0, i, a], np.exp(free - soft) / soft
                bend = 1 - rate * soft - rate
            own, local = inverse**2 * table[1, i, a], inverse * np.exp(log_global)
            precision[i, first + a] = own + chi**2 / df * table[2, i, a]
            # The log of a half-Cauchy variable, or of its inverse, has the density 1 / cosh.
            density += np.log(rate * np.sqrt(precision[i, first + a]) / (local + 1 / local))
            record[i, a, 0], record[i, a, 1] = own, 2 / (1 + local**2) - 1
            record[i, a, 2], record[i, a, 3] = rate, bend
    return precision, np.full(1, density), record


def precisions_adjoint(
    z: Array,
    table: Array,
    unshrunk: Array,
    settings: Array,
    precision: Array,
    density: Array,
    record: Array,
    of_precision: Array,
    of_density: Array,
) -> Array:
    """The gradient of `z`."""
    (_, n, shrunk), first, df = table.shape, unshrunk.shape[1], settings[1]
    of_z, weight, raw = np.zeros(len(z)), of_density[0], np.sqrt(df) + z[1]
    chi = np.logaddexp(0.0, raw)
    of_z[0], of_chi = -weight * np.tanh(z[0]), weight * ((df - 1) / chi - chi)
    for i in range(n):
        for a in range(shrunk):
            own, cauchy, rate, bend = record[i, a]
            twice = 2 * of_precision[i, first + a] + weight / precision[i, first + a]
            of_z[2 + i * shrunk + a] = (twice * own + weight * cauchy) * rate + weight * bend
            of_z[0] += weight * cauchy if table[0, i, a] > 0 else -twice * own
            of_chi += twice * chi / df * table[2, i, a]
    of_z[1] = weight + np.exp(raw - chi) * (of_chi - weight)
    return of_z


def ridge(
    precision: Array, z: Array, gram: Array, cross: Array, coupling: Array
) -> tuple[Array, Array, Array, Array]:
    """Map standard normals `z` (n k,) to coefficients (n, k), under priors around 0.

    Equation `i`, given those before it, has the Gaussian posterior with the precision
    `coupling[i, i] gram + diag(precision[i])`, and with precision times mean
    `cross[i] - gram @ sum(coupling[i, j] b[j] for j < i)`.

    Also returns the log Jacobian plus the prior's exponent (1,), the inverses (n, k, k) of the
    precisions' lower Cholesky factors, and the means (n, k).
    """
    n, k = cross.shape
    result, roots, means, density = np.zeros((n, k)), np.zeros((n, k, k)), np.zeros((n, k)), 0.0
    lower, target = np.empty((k, k)), np.empty(k)
    for i in range(n):
        for a in range(k):
            target[a] = cross[i, a]
        for j in range(i):
            for a in range(k):
                for b in range(k):
                    target[b] -= coupling[i, j] * result[j, a] * gram[a, b]
        for a in range(k):
            for b in range(a + 1):
                rest = coupling[i, i] * gram[a, b]
                for c in range(b):
                    rest -= lower[a, c] * lower[b, c]
                if b < a:
                    lower[a, b] = rest * roots[i, b, b]
                    for c in range(b + 1):
                        roots[i, a, c] -= lower[a, b] * roots[i, b, c]
                else:
                    # Rounding can take a collinear column's remainder below zero.
                    roots[i, a, a] = 1 / np.sqrt(max(rest, 0.0) + precision[i, a])
            scale = roots[i, a, a]
            density += np.log(scale)
            standard = scale * target[a]
            for c in range(a):
                roots[i, a, c] *= scale
                standard += roots[i, a, c] * target[c]
            for c in range(a + 1):
                means[i, c] += roots[i, a, c] * standard
                result[i, c] += roots[i, a, c] * (standard + z[i * k + a])
        for a in range(k):
            density -= precision[i, a] * result[i, a] ** 2 / 2
    return result, np.full(1, density), roots, means


def ridge_adjoint(
    precision: Array,
    z: Array,
    gram: Array,
    cross: Array,
    coupling: Array,
    result: Array,
    density: Array,
    roots: Array,
    means: Array,
    of_result: Array,
    of_density: Array,
) -> tuple[Array, Array]:
    """The gradients of `precision` and `z`."""
    (n, k), weight = cross.shape, of_density[0]
    of_precision, of_z, slope = np.empty((n, k)), np.zeros(n * k), np.empty((n, k))
    for i in range(n):
        for a in range(k):
            slope[i, a] = of_result[i, a] - weight * precision[i, a] * result[i, a]
            of_precision[i, a] = -weight * result[i, a] ** 2 / 2
    for i in range(n - 1, -1, -1):
        solved = np.zeros(k)
        for a in range(k):
            for c in range(a + 1):
                of_z[i * k + a] += roots[i, a, c] * slope[i, c]
            for c in range(a + 1):
                step = roots[i, a, c] * of_z[i * k + a]
                of_precision[i, c] -= roots[i, a, c] * (
                    z[i * k + a] * (solved[c] + step / 2) + roots[i, a, c] * weight / 2
                )
                solved[c] += step
        for a in range(k):
            of_precision[i, a] -= solved[a] * means[i, a]
            for j in range(i):
                for b in range(k):
                    slope[j, b] -= coupling[i, j] * solved[a] * gram[a, b]
    return of_precision, of_z
