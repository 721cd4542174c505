"""The components of the `Smoothers` prior: each a choice on every axis, with its prior weight.

The values and weights were chosen on the odd-numbered series of M3 and Tourism, then rounded.
Standard deviations are in units of the shocks' sd.
"""

from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.smoothers import ar_coefficients, level_filter, reverting_filter, season_filter


@dataclass(frozen=True, eq=False)
class Axis:
    """One choice. Each option has a label, a relative prior weight and a value."""

    name: str
    options: dict[str, tuple[float, Any]]

    @property
    def weights(self) -> Array:
        """The prior probability of each option."""
        weights = np.array([weight for weight, _ in self.options.values()])
        return np.asarray(weights / weights.sum())

    @property
    def values(self) -> list[Any]:
        """The value of each option."""
        return [value for _, value in self.options.values()]

    def at(self, period: float) -> "Axis":
        """This axis for one seasonal period."""
        return replace(self, name=f"{self.name} ({period:.5g})")


#: The prior probability of each family.
KIND = Axis("kind", {"smoother": (19, None), "mean-reverting": (1, None)})

#: The share of a shock that stays in the level. One is a random walk.
SMOOTHING = Axis(
    "level smoothing",
    {
        f"{alpha:g}": (weight, alpha)
        for alpha, weight in {0.05: 2, 0.15: 4, 0.3: 2, 0.5: 2, 0.75: 4, 1: 2, 1.3: 1}.items()
    },
)
#: The slope's share of a level change, and its damping.
TREND = Axis(
    "local trend",
    {
        "none": (7, (0, 0)),
        "slow": (1, (0.1, 0.95)),
        "medium": (1, (0.3, 0.9)),
        "fast": (1, (0.5, 0.7)),
    },
)
#: The sd of a smoother's intercept.
DRIFT = Axis("drift", {"none": (1, 0), "weak": (2, 0.15), "strong": (4, 1), "free": (3, 100)})
#: In logs a drift compounds, and rapid growth seldom lasts.
LOG_DRIFT = Axis("drift", {"none": (8, 0), "weak": (30, 0.15), "strong": (1, 1), "free": (1, 100)})
#: The number of lagged changes that may correct a smoother, and the first one's sd.
CORRECTION = Axis("lagged changes", {"0": (9, (0, 0)), "2": (1, (2, 0.2))})

#: The sd of the intercept about the sample mean's. A wider one would let these ARs explode.
MEAN = Axis("mean", {"near the sample's": (1, 0.08)})
#: The ARMA(1, 1) on which a mean-reverting component is centred.
REVERSION = Axis(
    "reversion", {"at once": (1, (0, 0)), "fast": (1, (0.7, 0)), "slow": (1, (0.9, 0.6))}
)
#: The number of lags that may move from there, and the first one's sd.
ORDER = Axis(
    "free lags",
    {
        "0": (1, (0, 0)),
        "1": (1, (1, 0.5)),
        "2": (1, (2, 1)),
        "4": (1, (4, 1)),
        "12 tight": (1, (12, 0.3)),
        "12 loose": (1, (12, 1)),
    },
)

#: The sd of each harmonic of the fixed seasonal pattern.
PATTERN = Axis(
    "fixed pattern", {"none": (1, 0), "weak": (1, 0.12), "medium": (1, 0.6), "strong": (1, 20)}
)
#: The share of a shock that enters the moving pattern, and the share of that kept each cycle.
MOVEMENT = Axis(
    "moving pattern",
    {
        "none": (2, None),
        "slow fading": (1, (0.15, 0.7)),
        "fading": (1, (0.3, 0.8)),
        "lasting": (1, (0.3, 1)),
        "fast lasting": (1, (0.6, 1)),
    },
)


class Family(NamedTuple):
    """The components of one kind, apart from the data's origin and units.

    Attributes
    ----------
    axes : the choices, in the order in which `log_prior` (J, C) runs over them when flattened.
    centres : (C, lags) the prior means of the lag coefficients.
    directions : (d, lags) the ways in which they may move from there.
    spreads : (J, 1 + d + harmonics) the sds of the intercept, those moves and the fixed patterns.
    """

    axes: list[Axis]
    log_prior: Array
    centres: Array
    directions: Array
    spreads: Array


@lru_cache(maxsize=64)
def families(
    lags: int, cycles: tuple[int, ...], patterns: tuple[tuple[float, int], ...], logs: bool
) -> tuple[Family, Family]:
    """The smoothers and the mean-reverting ARs.

    `cycles` are the periods whose pattern may move, and `patterns` pairs each period that may have
    a fixed pattern with its number of regressors.
    """
    fixed = [PATTERN.at(period) for period, _ in patterns]
    moving = [MOVEMENT.at(cycle) for cycle in cycles]

    def family(share: float, axes: list[Axis], centres: Array, directions: Array) -> Family:
        intercept, order = axes[:2]
        rank = np.arange(1, len(directions) + 1)
        choices = product(
            [[sd] for sd in intercept.values],
            [sd / rank * (rank <= count) for count, sd in order.values],
            *([np.full(size, sd) for sd in PATTERN.values] for _, size in patterns),
        )
        spreads = np.array([np.concatenate(parts) for parts in choices])
        axes = [*axes[:2], *fixed, *axes[2:], *moving]
        prior = share * reduce(np.multiply.outer, [axis.weights for axis in axes])
        return Family(axes, np.log(prior).reshape(len(spreads), -1), centres, directions, spreads)

    smoothers, reverting = prior_means(lags, cycles)
    # Lagged changes leave the sum of the coefficients, and so the unit root, as it is.
    changes = -np.diff(np.eye(min(3, lags), lags), axis=0)
    drift = LOG_DRIFT if logs else DRIFT
    return (
        family(KIND.weights[0], [drift, CORRECTION, SMOOTHING, TREND], smoothers, changes),
        family(KIND.weights[1], [MEAN, ORDER, REVERSION], reverting, np.eye(min(12, lags), lags)),
    )


@lru_cache(maxsize=32)
def prior_means(lags: int, cycles: tuple[int, ...]) -> tuple[Array, Array]:
    """The lag coefficients (C, lags) on which each family is centred.

    Rows run over `SMOOTHING` and `TREND`, or `REVERSION`, then over each cycle's `MOVEMENT`.
    """
    seasons = [
        [season_filter(cycle, *move) for cycle, move in zip(cycles, moves, strict=True) if move]
        for moves in product(MOVEMENT.values, repeat=len(cycles))
    ]
    smoothers = [
        level_filter(alpha, share * min(alpha, 1), damping)
        for alpha, (share, damping) in product(SMOOTHING.values, TREND.values)
    ]
    reverting = [reverting_filter(*arma) for arma in REVERSION.values]
    chains = [[first, *rest] for first, rest in product(smoothers + reverting, seasons)]
    coefs, split = ar_coefficients(chains, lags), len(smoothers) * len(seasons)
    return coefs[:split], coefs[split:]
