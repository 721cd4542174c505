"""The loops of a gradient, on `stacked = [-B W; W]`, each followed by its adjoint.

`W` is the upper triangle in the last `n` rows. An adjoint takes its loop's inputs, then its
outputs, then their gradients. A few loops compile far sooner than the many array operations that
they replace, and allocate less.
"""

import math

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.small import compact, dot, invert

_ROOT_HALF = math.sqrt(0.5)
#: How many factors share one logarithm. Their product overflows only 1e18 sds from the mean.
_BATCH = 8


def squares(matrix: Array) -> float:
    """The sum of the entries' squares."""
    total = 0.0
    for each in matrix.flat:
        total += each * each
    return total


def squares_adjoint(matrix: Array, _: float, weight: float) -> Array:
    slope = np.empty(matrix.shape)
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            slope[i, j] = 2 * weight * matrix[i, j]
    return slope


def log_diagonal(stacked: Array, powers: Array) -> float:
    """`sum powers[j] log W[j, j]`."""
    n, total = len(powers), 0.0
    for j in range(n):
        total += powers[j] * math.log(stacked[j - n, j])
    return total


def log_diagonal_adjoint(stacked: Array, powers: Array, _: float, weight: float) -> Array:
    n, slope = len(powers), np.zeros(stacked.shape)
    for j in range(n):
        slope[j - n, j] = weight * powers[j] / stacked[j - n, j]
    return slope


def departure(stacked: Array, centre: Array, precision: Array) -> tuple[float, Array]:
    """`sum precision[i] |(centre - B)[i] W|²` over the last rows of `B`, and half its slopes."""
    compact()
    (count, n), k = centre.shape, len(stacked) - centre.shape[1]
    gaps, total = np.zeros((count, n)), 0.0
    for i in range(count):
        for source in range(n):
            if centre[i, source]:
                for j in range(n):
                    gaps[i, j] += centre[i, source] * stacked[k + source, j]
        for j in range(n):
            gap = gaps[i, j] + stacked[k - count + i, j]
            gaps[i, j] = precision[i] * gap
            total += gaps[i, j] * gap
    return total, gaps


def departure_adjoint(
    stacked: Array, centre: Array, precision: Array, _: float, gaps: Array, weight: float
) -> Array:
    compact()
    (count, n), k = centre.shape, len(stacked) - centre.shape[1]
    slope = np.zeros(stacked.shape)
    for i in range(count):
        for j in range(n):
            slope[k - count + i, j] = 2 * weight * gaps[i, j]
        for source in range(n):
            if centre[i, source]:
                for j in range(n):
                    slope[k + source, j] += centre[i, source] * slope[k - count + i, j]
    return slope


def tails(shocks: Array, nu: float) -> tuple[float, Array]:
    """`sum log(1 + |shocks[t]|² / nu)` over the rows, and each of those factors."""
    factors, total, pending = np.empty(len(shocks)), 0.0, 1.0
    for t in range(len(shocks)):
        square = 0.0
        for j in range(shocks.shape[1]):
            square += shocks[t, j] ** 2
        factors[t] = 1 + square / nu
        pending *= factors[t]
        if t % _BATCH == 0:
            total, pending = total + math.log(pending), 1.0
    return total + math.log(pending), factors


def tails_adjoint(
    shocks: Array, nu: float, _: float, factors: Array, weight: float
) -> tuple[Array, float]:
    slope, of_nu = np.empty(shocks.shape), 0.0
    for t in range(len(shocks)):
        share = 1 / factors[t]
        of_nu += share - 1
        for j in range(shocks.shape[1]):
            slope[t, j] = 2 * weight / nu * share * shocks[t, j]
    return slope, weight / nu * of_nu


def inverse(triangle: Array) -> Array:
    """The inverse of a triangular matrix."""
    result: Array = invert(triangle, False)[0]
    return result


def inverse_adjoint(triangle: Array, result: Array, of_result: Array) -> Array:
    slope: Array = dot(result.T, dot(of_result, result.T))
    for i in range(slope.size):
        slope.flat[i] *= -1
    return slope


def uncentre(weights: Array, offsets: Array) -> Array:
    """`[-B; I]`, from the `weights` of a regression on columns less their `offsets` (k + n,).

    Only the first row, the intercept, differs between the two.
    """
    compact()
    k, n = weights.shape
    matrix = np.zeros((k + n, n))
    for i in range(k):
        for j in range(n):
            matrix[i, j] -= weights[i, j]
            matrix[0, j] += offsets[i] * weights[i, j]
    for j in range(n):
        matrix[k + j, j] = 1.0
        matrix[0, j] -= offsets[k + j]
    return matrix


def uncentre_adjoint(weights: Array, offsets: Array, _: Array, of_matrix: Array) -> Array:
    compact()
    slope = np.empty(weights.shape)
    for i in range(weights.shape[0]):
        for j in range(weights.shape[1]):
            slope[i, j] = offsets[i] * of_matrix[0, j] - of_matrix[i, j]
    return slope


def bartlett(z: Array, mode: Array, height: float) -> tuple[Array, float]:
    """A (height, n) matrix of normals above a triangle like Bartlett's factor of a Wishart.

    The diagonal takes the first `n` coordinates, around `mode`, through a softplus. That has a χ
    variable's Gaussian right tail, where an exponential would make trajectories diverge. Also
    returns the log Jacobian.
    """
    compact()
    n, k = len(mode), int(height) - len(mode)
    matrix, log_jacobian, place = np.zeros((k + n, n)), 0.0, n
    for i in range(k + n):
        for j in range(max(0, i - k + 1), n):
            matrix[i, j] = z[place]
            place += 1
    for j in range(n):
        raw = mode[j] + z[j] * _ROOT_HALF
        matrix[k + j, j] = max(raw, 0.0) + math.log1p(math.exp(-abs(raw)))
        log_jacobian += raw - matrix[k + j, j]
    return matrix, log_jacobian


def bartlett_adjoint(
    z: Array, mode: Array, height: float, matrix: Array, _: float, of_matrix: Array, weight: float
) -> Array:
    compact()
    n, k = len(mode), int(height) - len(mode)
    slope, place = np.zeros(z.shape), n
    for i in range(k + n):
        for j in range(max(0, i - k + 1), n):
            slope[place] = of_matrix[i, j]
            place += 1
    for j in range(n):
        rest = math.exp(-matrix[k + j, j])
        slope[j] = _ROOT_HALF * (of_matrix[k + j, j] * (1 - rest) + weight * rest)
    return slope


def follow(
    standard: Array, tightness: float, strength: Array, pull: Array
) -> tuple[Array, float, Array]:
    """Give the shrunk rows, the last above the triangle, their mean and sd at this tightness.

    Row `i` has the precision `strength[i] + 1 / tightness²`, and the mean `pull[i] @ triangle`
    over that. Returns the matrix, the log Jacobian and the means' numerators.
    """
    compact()
    (count, n), k = pull.shape, len(standard) - pull.shape[1]
    moved, pulled, log_jacobian = standard.copy(), dot(pull, standard[k:]), 0.0
    for i in range(count):
        sd, row = 1 / math.sqrt(strength[i] + 1 / (tightness * tightness)), k - count + i
        log_jacobian += n * math.log(sd)
        for j in range(n):
            moved[row, j] = (pulled[i, j] * sd + standard[row, j]) * sd
    return moved, log_jacobian, pulled


def follow_adjoint(
    standard: Array,
    tightness: float,
    strength: Array,
    pull: Array,
    moved: Array,
    _: float,
    pulled: Array,
    of_moved: Array,
    weight: float,
) -> tuple[Array, float]:
    compact()
    (count, n), k = pull.shape, len(standard) - pull.shape[1]
    slope, of_pulled, of_tightness = of_moved.copy(), np.zeros(pull.shape), 0.0
    for i in range(count):
        sd, row = 1 / math.sqrt(strength[i] + 1 / (tightness * tightness)), k - count + i
        of_log_sd = n * weight
        for j in range(n):
            slope[row, j] *= sd
            of_pulled[i, j] = slope[row, j] * sd
            of_log_sd += of_moved[row, j] * moved[row, j] + of_pulled[i, j] * pulled[i, j]
        of_tightness += of_log_sd * sd * sd
    of_triangle = dot(pull.T, of_pulled)
    for i in range(n):
        for j in range(n):
            slope[k + i, j] += of_triangle[i, j]
    return slope, of_tightness / (tightness * tightness * tightness)
