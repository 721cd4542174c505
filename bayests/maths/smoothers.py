"""Exponential smoothers written as autoregressions.

A smoother is an ARMA model, `numerator(B) y[t] = denominator(B) e[t]` in the lag operator `B`, and
so an AR of infinite order whose coefficients die away geometrically. Polynomials here have their
constant term first.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.recursion import recurse


class Filter(NamedTuple):
    """The ratio of lag polynomials that turns a series into its shocks."""

    numerator: Array
    denominator: Array


def level_filter(alpha: float, beta: float = 0, damping: float = 0) -> Filter:
    """Damped-trend smoothing: a shock moves the level by `alpha` and the slope by `beta`."""
    return Filter(
        np.convolve([1.0, -1.0], [1.0, -damping]),
        np.array([1, alpha + damping * (beta - 1) - 1, damping * (1 - alpha)]),
    )


def reverting_filter(persistence: float, memory: float = 0) -> Filter:
    """A return to the mean: the ARMA(1, 1) `(1 - persistence B) y = (1 - memory B) e`."""
    return Filter(np.array([1.0, -persistence]), np.array([1.0, -memory]))


def season_filter(period: int, gamma: float, persistence: float) -> Filter:
    """A seasonal pattern that takes up about `gamma` of a shock and keeps `persistence` a cycle.

    The filter is `S(persistence) / S(persistence - gamma)`, where `S(r)` is the sum of
    `r^(j / period) B^j` over one cycle. It acts at the seasonal frequencies and, unlike a seasonal
    difference, adds no second unit root to the trend.
    """
    fractions = np.arange(period) / period
    return Filter(persistence**fractions, (persistence - gamma) ** fractions)


def ar_coefficients(chains: Sequence[Sequence[Filter]], lags: int) -> Array:
    """The coefficients (chains, lags) of the ARs that apply each chain's filters in turn.

    Only the inverse of the denominator is cut short, so unit roots in the numerator stay exact.
    """
    numerators = [reduce(np.convolve, [stage.numerator for stage in chain]) for chain in chains]
    denominators = [reduce(np.convolve, [stage.denominator for stage in chain]) for chain in chains]
    order = max(map(len, denominators)) - 1
    feedback = np.zeros((len(chains), order, 1, 1))
    for row, denominator in zip(feedback, denominators, strict=True):
        row[: len(denominator) - 1, 0, 0] = -denominator[1:]
    inverses = recurse(feedback, np.empty((0, 1)), np.eye(lags + 1, 1))[..., 0]
    return -np.array(
        [
            np.convolve(numerator, inverse[: lags + 2 - len(numerator)])[1:]
            for numerator, inverse in zip(numerators, inverses, strict=True)
        ]
    )
