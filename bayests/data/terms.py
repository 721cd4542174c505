"""The regressors that are known in advance: intercept, trend and seasons."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayests import limits
from bayests.data.calendar import Calendar
from bayests.errors import ModelError, require_count, require_number
from bayests.maths.arrays import Array, Indices

type SeasonalSpec = bool | int | Mapping[float, int] | None


def check_seasonal(spec: SeasonalSpec) -> None:
    """Raise a `ModelError` unless `spec` is a period, a flag, or harmonics by period."""
    if isinstance(spec, Mapping):
        for period, harmonics in spec.items():
            require_number("A seasonal period", period, above=1)
            require_count(f"Harmonics of {period}", harmonics, most=int(min(period // 2, 1000)))
    elif not (spec is None or isinstance(spec, bool)):
        require_count("seasonal", spec, least=2, most=limits.REGRESSORS)


@dataclass(frozen=True, eq=False)
class Terms:
    """Deterministic regressors as a function of the row, past or future.

    Beside an intercept, seasonal effects sum to zero, so the last season has no column and the
    intercept is the average season's.
    """

    calendar: Calendar
    trend: str
    seasonal: SeasonalSpec

    @property
    def has_intercept(self) -> bool:
        """Whether the first column is the intercept."""
        return self.trend != "n"

    @cached_property
    def period(self) -> int:
        """The number of seasons with an effect of their own, or 0."""
        if self.seasonal is True:
            if self.calendar.period is None:
                raise ModelError(
                    "seasonal=True needs dates with a season (hours, days, weeks, months or "
                    "quarters), and this index has none. Give the period, as in seasonal=12."
                )
            return self.calendar.period
        return 0 if isinstance(self.seasonal, Mapping) else int(self.seasonal or 0)

    @cached_property
    def _waves(self) -> list[tuple[str, float, int]]:
        harmonics = self.seasonal if isinstance(self.seasonal, Mapping) else {}
        waves: dict[tuple[str, float], tuple[str, float, int]] = {}
        for period, count in harmonics.items():
            for k in range(1, count + 1):
                # Periods can share a frequency, and the sine of period 2 is zero at every row.
                for kind in ("cos",) if 2 * k == period else ("cos", "sin"):
                    waves.setdefault((kind, round(k / period, 12)), (kind, period, k))
        return list(waves.values())

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each column."""
        return (
            *{"n": (), "c": ("intercept",), "ct": ("intercept", "trend")}[self.trend],
            *(f"season {s + 1}" for s in range(self.period - self.has_intercept)),
            *(f"{kind} {k} of {period:g}" for kind, period, k in self._waves),
        )

    def at(self, rows: Indices) -> Array:
        """The columns at `rows`, which count from 0 at the data's first row."""
        terms = np.zeros((len(self.names), len(rows)))
        used = len(self.trend) if self.has_intercept else 0
        if self.has_intercept:
            terms[0] = 1
        if self.trend == "ct":
            terms[1] = rows + 1
        if self.period:
            phase = self.calendar.phase(rows, self.period)
            seasons = terms[used : used + self.period - self.has_intercept]
            seasons[:] = phase == np.arange(len(seasons))[:, None]
            seasons[:, phase == len(seasons)] = -1
        for column, (kind, period, k) in enumerate(self._waves, len(terms) - len(self._waves)):
            terms[column] = (np.cos if kind == "cos" else np.sin)(2 * np.pi * k / period * rows)
        return terms.T
