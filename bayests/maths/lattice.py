"""The normalized lattice filter, which turns partial correlations into a stationary VAR.

It holds `n` forward and `n` backward prediction errors of unit variance, each as weights on
`[y[t], y[t-1], ...]`. A stage delays the backward errors by one step, and then removes the
correlation `tanh(angle)` from each pair by a hyperbolic rotation. For one series this is the
Durbin-Levinson recursion. The loops are written for numba.
"""

import numpy as np

from bayests.maths.arrays import Array


def lattice(angles: Array, start: Array) -> tuple[Array, Array]:
    """The forward errors (stages + 1, n, width) before and after each stage, and a record.

    `angles` (stages, n, n) pairs forward errors with backward ones. `start` (2, n, width) holds
    the forward and the backward errors. Weights that are delayed past `width` are dropped.
    """
    stages, (_, n, width) = len(angles), start.shape
    errors, record = np.empty((stages + 1, n, width)), np.empty((stages, n, n, 2, width))
    state = start.copy()
    for stage in range(stages + 1):
        for i in range(n):
            for column in range(width - 1, -1, -1):
                errors[stage, i, column] = state[0, i, column]
                state[1, i, column] = state[1, i, column - n] if column >= n else 0.0
        for i in range(n if stage < stages else 0):
            for j in range(n):
                growth = np.exp(angles[stage, i, j])
                cosh, sinh = (growth + 1 / growth) / 2, (growth - 1 / growth) / 2
                for column in range(width):
                    ahead, back = state[0, i, column], state[1, j, column]
                    state[0, i, column] = record[stage, i, j, 0, column] = (
                        cosh * ahead - sinh * back
                    )
                    state[1, j, column] = record[stage, i, j, 1, column] = (
                        cosh * back - sinh * ahead
                    )
    return errors, record


def lattice_adjoint(
    angles: Array, start: Array, errors: Array, record: Array, slope: Array
) -> tuple[Array, Array]:
    """The gradients of `angles` and `start`, given the gradient `slope` of `errors`."""
    stages, (_, n, width) = len(angles), start.shape
    turns, state = np.zeros(angles.shape), np.zeros(start.shape)
    for stage in range(stages, -1, -1):
        for i in range(n - 1 if stage < stages else -1, -1, -1):
            for j in range(n - 1, -1, -1):
                growth = np.exp(angles[stage, i, j])
                cosh, sinh = (growth + 1 / growth) / 2, (growth - 1 / growth) / 2
                for column in range(width):
                    ahead, back = state[0, i, column], state[1, j, column]
                    turns[stage, i, j] -= (
                        ahead * record[stage, i, j, 1, column]
                        + back * record[stage, i, j, 0, column]
                    )
                    state[0, i, column] = cosh * ahead - sinh * back
                    state[1, j, column] = cosh * back - sinh * ahead
        for i in range(n):
            for column in range(width):
                state[0, i, column] += slope[stage, i, column]
                state[1, i, column] = state[1, i, column + n] if column + n < width else 0.0
    return turns, state


def sample_angles(factor: Array, n: int) -> Array:
    """(stages, n, n) the angles of the sample partial correlations.

    `factor` is the QR factor of `[y[t-1], y[t-2], ..., y[t]]`.
    """
    angles = np.empty((len(factor) // n - 1, n, n))
    for stage in range(len(angles)):
        # The factor's later rows are what is left of each column, given the lags before it.
        rest = factor[stage * n :]
        basis, scale = np.linalg.qr(rest[:, -n:])
        ahead = (basis * np.sign(np.diagonal(scale))).T
        back = np.eye(n, len(rest)) * np.sign(np.diagonal(rest, stage * n))[:n, None]
        for i, j in np.ndindex(n, n):
            angle = angles[stage, i, j] = np.arctanh(ahead[i] @ back[j])
            cosh, sinh = np.cosh(angle), np.sinh(angle)
            ahead[i], back[j] = cosh * ahead[i] - sinh * back[j], cosh * back[j] - sinh * ahead[i]
    return angles


def step_down(coefs: Array, softness: Array, fold: Array) -> tuple[Array, Array, Array]:
    """Map any AR coefficients (p,) one to one onto the angles of a stationary AR.

    This is the Durbin-Levinson recursion backwards, except that each partial autocorrelation is
    bent into (-1, 1) within about `softness` (p,) of either end. Coefficients well inside the
    stationary region are therefore left as they are. The edge where they sum to 1 is flat,
    and just past it the recursion has a pole. So they are first moved back from it along `fold`
    (p,), whose sum is the softness of that edge. With an empty `softness`, `coefs` are the angles.

    Returns the angles followed by the log Jacobian (p + 1,), the coefficients at each order, and
    the derivatives of each angle and of its log derivative by the partial autocorrelation.
    """
    p = len(coefs)
    result, orders, slopes = np.zeros(p + 1), np.empty((p, p)), np.empty((p, 2))
    if not len(softness):
        for i in range(p):
            result[i] = coefs[i]
        return result, orders, slopes
    gap = (1 - coefs.sum()) / fold.sum()
    push = np.logaddexp(0.0, -gap)
    result[p] = -push
    for i in range(p):
        orders[p - 1, i] = coefs[i] - push * fold[i]
    for s in range(p - 1, -1, -1):
        odds, rate, bend = 1.0, 0.0, 0.0
        for sign in (1.0, -1.0):
            room = (1 + sign * orders[s, s]) / softness[s]
            soft, rise = room, 1.0
            if room < 36 and (s > 0 or sign > 0):
                soft, rise = np.log1p(np.exp(room)), 1 / (1 + np.exp(-room))
            odds *= soft if sign > 0 else 1 / soft
            rate += rise / soft
            bend += sign * rise / soft * (1 - rise - rise / soft)
        slopes[s, 0], slopes[s, 1] = rate / (2 * softness[s]), bend / (rate * softness[s])
        result[s], r = np.log(odds) / 2, (odds - 1) / (odds + 1)
        gain = (odds + 2 + 1 / odds) / 4
        result[p] += np.log(slopes[s, 0]) + s * np.log(gain) / 2 + s % 2 * result[s]
        # The first coefficient takes up the bend, so that the sum stays below 1.
        orders[s, 0] += orders[s, s] - r
        for i in range(s):
            orders[s - 1, i] = gain * (orders[s, i] + r * orders[s, s - 1 - i])
    return result, orders, slopes


def step_down_adjoint(
    coefs: Array,
    softness: Array,
    fold: Array,
    result: Array,
    orders: Array,
    slopes: Array,
    slope: Array,
) -> Array:
    """The gradient of `coefs`, given the gradient `slope` of `result`."""
    p = len(coefs)
    if not len(softness):
        return slope[:p].copy()
    lower, upper = np.zeros(p), np.zeros(p)
    for s in range(p):
        r, gain = np.tanh(result[s]), np.cosh(result[s]) ** 2
        turn = slope[s] + slope[p] * (s * r + s % 2)
        for i in range(s):
            mirror = orders[s, s - 1 - i]
            turn += lower[i] * (2 * r * gain * (orders[s, i] + r * mirror) + mirror)
            upper[i] = gain * (lower[i] + r * lower[s - 1 - i])
        taken = upper[0] if s else 0.0
        upper[s] = taken + (turn - taken / gain) * slopes[s, 0] + slope[p] * slopes[s, 1]
        lower, upper = upper, lower
    of_push = -slope[p]
    for i in range(p):
        of_push -= lower[i] * fold[i]
    of_sum = of_push / (1 + np.exp((1 - coefs.sum()) / fold.sum())) / fold.sum()
    for i in range(p):
        lower[i] += of_sum
    return lower
