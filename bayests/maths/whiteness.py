"""Tests of whether the columns of `scores` (rows, n) are independent standard normals.

Each test looks for one fault and is built to ignore the others, so that it can name the cause.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import chdtrc, kolmogorov, ndtr

from bayests.maths.arrays import Array, Indices


class Outcome(NamedTuple):
    """For each series, a p-value and a statistic that each test describes."""

    p: Array
    value: Array


def spaced(values: Array, rows: Indices) -> Array:
    """`values` (..., len(rows), n) at their `rows`, with zeros between, which add to no product."""
    full = np.zeros((*values.shape[:-2], rows[-1] - rows[0] + 1, values.shape[-1]))
    full[..., rows - rows[0], :] = values
    return full


def lagged_products(values: Array, lags: Indices, cross: bool = False) -> Array:
    """`sum(a[t] b[t-lag]) / sqrt(sum(a[t]² b[t-lag]²))` for `values` (..., rows, n).

    Without autocorrelation each is near a standard normal, even under heavy tails or changing
    variance. The result is (lags, ..., n) for `b = a`, or (lags, n, n) by `[a, b]` if `cross`.
    """

    def sums(each: Array) -> Array:
        pairs = [(each[..., lag:, :], each[..., :-lag, :]) for lag in lags]
        return np.stack(
            [a.T @ b if cross else np.einsum("...ti,...ti->...i", a, b) for a, b in pairs]
        )

    return np.asarray(sums(values) / np.sqrt(sums(values**2) + 1e-300))


def portmanteau(products: Array, fitted: Array | float = 0) -> Outcome:
    """The sum of squares of `products` (lags, n), less `fitted` degrees of freedom."""
    total = np.sum(products**2, axis=0)
    return Outcome(chdtrc(np.maximum(len(products) - fitted, 1), total), total)


def largest(scores: Array) -> Outcome:
    """The largest absolute value of each column, with Bonferroni's bound on its p-value."""
    size = np.abs(scores).max(axis=0)
    return Outcome(np.minimum(2 * len(scores) * ndtr(-size), 1), size)


def kurtosis(scores: Array) -> Outcome:
    """Anscombe and Glynn's test against heavy tails. The value is 3 for a normal law."""
    from scipy import stats

    p = stats.kurtosistest(scores, alternative="greater").pvalue
    return Outcome(np.asarray(p), np.asarray(stats.kurtosis(scores, fisher=False)))


def size_ranks(scores: Array) -> Array:
    """The ranks of the absolute values, with mean 0 and variance 1 when there are no ties."""
    from scipy.stats import rankdata

    rows = len(scores)
    return np.asarray(
        (rankdata(np.abs(scores), axis=0) - (rows + 1) / 2) / np.sqrt((rows**2 - 1) / 12)
    )


def shift(standard: Array) -> Outcome:
    """The CUSUM test for a change in the mean. The value is the first row after the change."""
    bridge = np.abs(np.cumsum(standard, axis=0)[:-1]) / np.sqrt(len(standard))
    return Outcome(kolmogorov(bridge.max(axis=0)), bridge.argmax(axis=0) + 1.0)


def smooth_components(pit: Array) -> Array:
    """(4, n) Neyman's measures of the location, spread, skew and tails of `pit` (rows, n).

    They are independent standard normals if `pit` is uniform. `portmanteau` tests them together.
    """
    sums = [legvander(2 * each - 1, 4)[:, 1:].sum(axis=0) for each in pit.T]
    return np.asarray(np.array(sums) * np.sqrt((2 * np.arange(1, 5) + 1) / len(pit))).T
