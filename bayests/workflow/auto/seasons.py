"""The seasonal periods of a series, and the terms and lags that they call for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayests.data.grids import wall_clock
from bayests.data.table import Table
from bayests.data.terms import SeasonalSpec

MOST_PERIODS = 3
_YEAR = 365.25
_HARMONICS = 12
#: A moving pattern looks back this many cycles, if they fit into `_REACH` rows.
_CYCLES, _REACH = 6, 700
#: The slowest smoother keeps a twentieth of its weight beyond this many lags.
_MEMORY = 60
#: Roughly the arithmetic spent on factoring the design, which is rows times lags squared.
_BUDGET = 2e10


class Layout(NamedTuple):
    """The terms for fixed patterns, the periods whose pattern may move, and the lags they need."""

    seasonal: SeasonalSpec
    cycles: tuple[int, ...]
    lags: int


def natural_periods(table: Table) -> list[float]:
    """The calendar's own period, and the week and year above it that the data spans twice."""
    period, index = table.period, table.index
    if len(index) < 2:
        return []
    if not isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return [period] if period else []
    # In nanoseconds, a span of three centuries overflows.
    first, last = wall_clock(index)[[0, -1]].astype("M8[us]")
    step = float((last - first) / np.timedelta64(1, "D")) / (len(index) - 1)
    if period is None:
        # Fortnights, half months and the like still have the year.
        if 2 * step > _YEAR or step * len(index) < 2 * _YEAR - step:
            return []
        return [24 if 15 < step < 15.5 else _YEAR / step]
    days, longer = period * step, []
    if period == 52 and round(days / period) == 7:
        return [_YEAR / 7]
    if period == 7 and round(days) == 7:
        longer = [_YEAR]
    elif abs(days - 1) < 0.05:
        longer = [7 * period, _YEAR * period]
    return [period, *(each for each in longer if 2 * each <= len(index))]


def lay_out(periods: Sequence[float], rows: int) -> Layout:
    """The layout for `rows` rows. A period counts only if some season is seen twice."""
    periods = sorted(period for period in set(periods) if period < rows)
    seasonal: SeasonalSpec = {p: min(int(p // 2), _HARMONICS) for p in periods} or None
    if len(periods) == 1 and periods[0] in range(2 * _HARMONICS + 1):
        seasonal = int(periods[0])
    most = int(np.sqrt(_BUDGET / rows))
    # A lag can follow a season only if the period is nearly whole, as 52.18 is and 4.35 is not.
    whole = {round(period) for period in periods if abs(round(period) / period - 1) < 0.005}
    cycles = tuple(sorted(cycle for cycle in whole if 2 * cycle <= min(_REACH, most))[:2])
    longest = max(cycles, default=1)
    lags = longest * min(_CYCLES, rows // longest, _REACH // longest) + longest // 2 + 1
    lags = max(lags, sum(cycles) + 1, min(rows + 2, _MEMORY))
    return Layout(seasonal, cycles, min(most, lags))
