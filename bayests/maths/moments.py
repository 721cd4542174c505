"""The mean, autocovariances and spectrum of a stationary process, for `coefs` (..., p, n, n).

Every function here assumes stationarity: select the draws with `is_stationary` first.
Source: Hamilton (1994), Time Series Analysis, sections 10.1 to 10.4.
"""

import math

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.dynamics import Complex, companion, in_companion_blocks, predictors
from bayests.maths.recursion import propagate


def long_run_mean(coefs: Array, intercept: Array) -> Array:
    """The mean `(I - sum(coefs))^-1 intercept`, for `intercept` (..., n)."""
    gap = np.eye(coefs.shape[-1]) - coefs.sum(axis=-3)
    return np.asarray(np.linalg.solve(gap, intercept[..., None])[..., 0], dtype=float)


def autocovariance(coefs: Array, cov: Array, lags: int) -> Array:
    """`result[..., k, i, j] = Cov(y_i[t + k], y_j[t])` for k = 0..lags; `cov` is (..., n, n).

    The first p solve the Lyapunov equation; the rest follow the process's own recursion.
    """
    *lead, p, n, _ = coefs.shape
    size = math.prod(lead)
    flat, noise = coefs.reshape(size, p, n, n), cov.reshape(size, n, n)
    if p == 0:
        first = noise[:, None]
    else:
        solve = _yule_walker if n == 1 else _lyapunov
        first = np.empty((size, p, n, n))

        def fill(part: slice) -> None:
            first[part] = solve(flat[part], noise[part])

        in_companion_blocks(fill, size, p * n)
    rest = propagate(flat, first[:, :p], np.empty((0, n, n)), max(0, lags + 1 - first.shape[1]))
    return np.concatenate([first, rest], axis=1)[:, : lags + 1].reshape(*lead, lags + 1, n, n)


def _yule_walker(coefs: Array, cov: Array) -> Array:
    """Solve for one series order by order. As one linear system, it fails on clustered roots."""
    size, p = coefs.shape[:2]
    acf, unexplained = np.ones((p + 1, size)), np.ones(size)
    for lag, weights in enumerate(reversed(list(predictors(coefs[:, :, 0, 0]))), 1):
        acf[lag] = (weights * acf[lag - 1 :: -1]).sum(axis=0)
        unexplained *= (1 - weights[-1]) * (1 + weights[-1])
    return np.asarray((acf[:p] / unexplained).T[:, :, None, None] * cov[:, None])


def _lyapunov(coefs: Array, cov: Array) -> Array:
    """Solve `V = F V F' + Q` by doubling: each pass doubles the terms of `sum F^k Q F'^k`."""
    size, p, n, _ = coefs.shape
    power = companion(coefs)
    total = np.zeros_like(power)
    total[:, :n, :n] = cov
    for _ in range(64):
        total += power @ total @ power.mT
        power = power @ power
        # What is left is of the order of the square of this.
        if np.abs(power).max() < 1e-20:
            break
    top = (total[:, :n] + total[:, :, :n].mT) / 2
    return top.reshape(size, n, p, n).swapaxes(1, 2)


def correlations(gamma: Array) -> Array:
    """Autocovariances (..., lags + 1, n, n) as correlations; NaN for a series with no variance."""
    sd = np.sqrt(gamma[..., :1, :, :].diagonal(axis1=-2, axis2=-1))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(gamma / sd[..., :, None] / sd[..., None, :])


def own(matrices: Array) -> Array:
    """Each series' entry for itself: the diagonals (..., n) of `matrices` (..., n, n)."""
    return matrices.diagonal(axis1=-2, axis2=-1).copy()


def partial_autocorrelation(acf: Array) -> Array:
    """Each series' PACF (lags + 1, n) from its ACF (lags + 1, n); lag 0 is 1."""
    from statsmodels.tsa.stattools import levinson_durbin

    if len(acf) == 1:
        return acf
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.column_stack([levinson_durbin(r, len(r) - 1, isacov=True)[2] for r in acf.T])


def two_sided(gamma: Array) -> Array:
    """Extend (lags + 1, n, n) to the lags -lags..lags: lag -k is the transpose of lag k."""
    return np.concatenate([gamma[:0:-1].mT, gamma])


def stretch_covariance(gamma: Array) -> Array:
    """The covariance (k n, k n) of k consecutive rows, oldest first, from `gamma` (k, n, n)."""
    k, n, _ = gamma.shape
    times = np.arange(k)
    blocks: Array = two_sided(gamma)[times[:, None] - times + k - 1]
    return blocks.swapaxes(1, 2).reshape(k * n, k * n)


def spectrum(coefs: Array, cov: Array, frequencies: Array) -> Complex:
    """The spectral density (..., f, n, n) at `frequencies` (f,) in cycles per step.

    It is `H cov H*` with `H = (I - sum_l coefs[l] exp(-2 pi i f l))^-1`, and its integral from
    -1/2 to 1/2 is the stationary covariance.
    """
    p, n = coefs.shape[-3:-1]
    waves = np.exp(-2j * np.pi * np.outer(frequencies, np.arange(1, p + 1)))
    transfer = np.linalg.inv(np.eye(n) - np.einsum("fl,...lij->...fij", waves, coefs))
    return np.asarray(transfer @ cov[..., None, :, :] @ transfer.conj().mT)
