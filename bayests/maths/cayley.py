"""Coordinates for a stationary VAR's first lag that stay well behaved near unit roots.

Each function is followed by its adjoint, which takes the inputs, the outputs and the outputs'
gradients. All are written for numba.
"""

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.small import dot, invert, plus, regress, regress_adjoint


def halves(z: Array, guide: Array, vague: Array, power: Array) -> tuple[Array, ...]:
    """The triangular `T` and the skew-symmetric `K` of `first_lag`, where `S` is near the identity.

    The data see `K` only through `K T T'`, so its posterior is wide where `T` is small. It is
    therefore whitened given `T`, as if `(A + D K) X B - C` were standard normal, with
    `X = inv(inv(T T') + I / 4)`.

    Parameters
    ----------
    z : (n n,) the coordinates of `T` by rows, and then of `K`.
    guide : (6, n, n) the centre of `T`'s coordinates; the scale of its entries; `A`, `D`, `B`, `C`.
    vague : the precisions of a vague prior on the entries of `K` above the diagonal.
    power : as in `first_lag`.

    Returns `T` and `K` (2, n, n), their share (1,) of the log density, and three records.
    """
    n, m = guide.shape[1], len(vague)
    both, kept, density = np.zeros((2, n, n)), np.zeros((2, n, n)), 0.0
    for i in range(n):
        for j in range(i + 1):
            raw = value = guide[0, i, j] + z[i * (i + 1) // 2 + j]
            if i == j:
                value = np.logaddexp(0.0, raw)
                density += (power[0] - 1 - i) * np.log(value) + raw - value
                kept[1, i, i] = np.exp(raw - value)
            both[0, i, j] = guide[1, i, j] * value
    inverse = invert(plus(np.eye(n), 0.25, dot(both[0], both[0].T)), False)[0]
    reach = plus(guide[4], -1.0, dot(inverse, guide[4]))
    rows = np.zeros((n * n, m + 1))
    for a in range(n):
        for b in range(n):
            kept[0, a, b], rows[a * n + b, m] = inverse[a, b], guide[5, a, b]
            for i in range(n):
                rows[a * n + b, m] -= 4 * guide[2, a, i] * reach[i, b]
                for j in range(i):
                    turn = guide[3, a, j] * reach[i, b] - guide[3, a, i] * reach[j, b]
                    rows[a * n + b, i * (i - 1) // 2 + j] = 4 * turn
    record, log_det = regress(rows, z[len(z) - m :], vague)
    for i in range(n):
        for j in range(i):
            both[1, j, i] = record[m + 1, i * (i - 1) // 2 + j]
            both[1, i, j] = -both[1, j, i]
    return both, np.full(1, density + log_det), kept, rows, record


def halves_adjoint(
    z: Array,
    guide: Array,
    vague: Array,
    power: Array,
    both: Array,
    density: Array,
    kept: Array,
    rows: Array,
    record: Array,
    of_both: Array,
    of_density: Array,
) -> Array:
    """The gradient of `z`."""
    n, m, weight = guide.shape[1], len(vague), of_density[0]
    of_z, of_draw = np.empty(len(z)), np.empty((m, 1))
    of_rows, of_reach = np.zeros(rows.shape), np.zeros((n, n))
    for i in range(n):
        for j in range(i):
            of_draw[i * (i - 1) // 2 + j, 0] = of_both[1, j, i] - of_both[1, i, j]
    of_skew = regress_adjoint(rows, z[len(z) - m :], record, of_draw, weight, of_rows)
    for i in range(m):
        of_z[len(z) - m + i] = of_skew[i, 0]
    for a in range(n):
        for b in range(n):
            for i in range(n):
                of_reach[i, b] -= guide[2, a, i] * of_rows[a * n + b, m]
                for j in range(i):
                    of_reach[i, b] += guide[3, a, j] * of_rows[a * n + b, i * (i - 1) // 2 + j]
                    of_reach[j, b] -= guide[3, a, i] * of_rows[a * n + b, i * (i - 1) // 2 + j]
    of_square = dot(dot(kept[0], dot(of_reach, guide[4].T)), kept[0])
    of_root = dot(plus(of_square, 1.0, of_square.T), both[0])
    for i in range(n):
        for j in range(i + 1):
            slope = guide[1, i, j] * (of_both[0, i, j] + of_root[i, j])
            if i == j:
                slope += weight * (power[0] - 1 - i) * guide[1, i, i] / both[0, i, i]
                slope = weight + kept[1, i, i] * (slope - weight)
            of_z[i * (i + 1) // 2 + j] = slope
    return of_z


def first_lag(
    both: Array, lead: Array, whitener: Array, bases: Array, power: Array, first: Array
) -> tuple[Array, Array, Array]:
    """The lattice's errors at orders 0 and 1, from a Cayley transform.

    With `S` the covariance of the errors at order 1, every stationary VAR(1) has the coefficients
    `I - 2 N inv(G + N)`, `N = S / 4 + K`, for one skew-symmetric `K` and one positive definite
    `G = inv(T T')`. Near a unit root this is linear in `K` and in `T T'`, as the likelihood wants.

    Parameters
    ----------
    both : (2, n, n) `T` and `K`, in the bases `bases` (2, n, n).
    lead : (n, n) what the later stages multiply the forward errors by.
    whitener : (n, n) `W`, for the shocks.
    power : of the determinant of `I - P P'` in the density of the unconstrained `P`, doubled.
    first : (n, width) gives the width of the errors.

    Returns
    -------
    errors : (3, n, width) those at order 0, and the forward and backward ones at order 1.
    density : (1,) the log prior density of `T` and `K`, less the powers of `T`'s diagonal.
    record
    """
    n = len(lead)
    root, skew = dot(bases[0], both[0]), dot(dot(bases[1], both[1]), bases[1].T)
    unlead = invert(lead, False)[0]
    white = dot(unlead, whitener.T)
    spread, log_spread = invert(white, False)
    pencil = plus(skew, 0.25, dot(spread, spread.T))
    inverse, log_inverse = invert(plus(np.eye(n), 1.0, dot(root.T, dot(pencil, root))), False)
    level = dot(inverse, root.T)
    gain = dot(root, level)
    pulled, turned = dot(spread.T, gain), dot(white, dot(skew, gain))
    density = power[0] * log_inverse + (power[0] + 1 - n) * log_spread

    errors, record = np.zeros((3, n, first.shape[1])), np.empty((9, n, n))
    kept = (root, skew, unlead, white, spread, pencil, inverse, level, gain)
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
    both: Array,
    lead: Array,
    whitener: Array,
    bases: Array,
    power: Array,
    first: Array,
    errors: Array,
    density: Array,
    record: Array,
    of_errors: Array,
    of_density: Array,
) -> tuple[Array, Array, Array]:
    """The gradients of `both`, `lead` and `whitener`."""
    n, weight = len(lead), of_density[0]
    root, skew, unlead, white, spread, pencil, inverse, level, gain = record
    of_pulled, of_turned, of_white = np.empty((n, n)), np.empty((n, n)), np.empty((n, n))
    of_level, of_both = np.empty((n, n)), np.empty((2, n, n))
    for i in range(n):
        for j in range(n):
            past, now, before = of_errors[1, i, n + j], of_errors[2, i, j], of_errors[2, i, n + j]
            of_pulled[i, j], of_turned[i, j] = (past + now) / 2, 2 * (past - before)
            of_white[i, j] = of_errors[1, i, j] - past - now + before
            of_white[i, j] -= (power[0] + 1 - n) * weight * spread[j, i]
            of_level[i, j] = of_errors[0, i, j]
    of_product = dot(white.T, of_turned)
    of_gain = plus(dot(spread, of_pulled), -1.0, dot(skew, of_product))
    of_level = plus(of_level, 1.0, dot(root.T, of_gain))
    # `falls` and `pencil_falls` are gradients with their signs changed.
    falls = dot(inverse.T, plus(dot(of_level, level.T), power[0] * weight, np.eye(n)))
    pencil_falls = dot(dot(root, falls), root.T)
    of_root = plus(dot(of_gain, level.T), 1.0, dot(of_level.T, inverse))
    of_root = plus(of_root, -1.0, dot(pencil.T, dot(root, falls)))
    of_root = dot(bases[0].T, plus(of_root, -1.0, dot(dot(pencil, root), falls.T)))
    of_skew = dot(dot(bases[1].T, plus(dot(of_product, gain.T), -1.0, pencil_falls)), bases[1])
    for i in range(n):
        for j in range(n):
            of_both[0, i, j], of_both[1, i, j] = of_root[i, j], of_skew[i, j]
    symmetric = plus(pencil_falls, 1.0, pencil_falls.T)
    of_spread = plus(dot(gain, of_pulled.T), -0.25, dot(symmetric, spread))
    of_white = plus(of_white, 1.0, dot(of_turned, dot(skew, gain).T))
    of_white = plus(of_white, -1.0, dot(spread.T, dot(of_spread, spread.T)))
    of_whitener = dot(of_white.T, unlead)
    return of_both, plus(np.zeros((n, n)), -1.0, dot(white, of_whitener).T), of_whitener
