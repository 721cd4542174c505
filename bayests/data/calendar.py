"""Find the regular grid that a time index lies on, with its gaps, seasons and future."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from bayests import limits
from bayests.data import grids
from bayests.errors import DataError, ModelError
from bayests.maths.arrays import Indices, Mask


@dataclass(frozen=True)
class Calendar:
    """Consecutive time steps.

    Attributes
    ----------
    index : the label of every step, gaps included.
    label : the labels at positions on the grid.
    end : the grid position of the last step. Holidays put it past `len(index) - 1`.
    period : the steps in the natural season (a year, a week or a day), if there is one.
    centred : as in `grids.phase`. Only fits that were saved in format 1 lack it.
    """

    index: pd.Index
    label: Callable[[Indices], pd.Index]
    end: int
    period: int | None = None
    centred: bool = True

    def future(self, steps: int) -> pd.Index:
        """The labels of the next `steps` steps."""
        try:
            labels = self.label(self.end + np.arange(1, steps + 1))
        except (OverflowError, ValueError) as error:
            raise ModelError(
                f"{steps:,} steps run past the last date that pandas can hold. Use fewer steps."
            ) from error
        return labels.rename(self.index.name)

    def head(self, rows: int) -> "Calendar":
        """The calendar of the first `rows` steps, whose future follows the grid."""
        end = rows - 1
        if self.end != len(self.index) - 1:
            end = int(self._grid.get_indexer(self.index[end : end + 1])[0])
        return replace(self, index=self.index[:rows], end=end)

    def phase(self, rows: Indices, period: int) -> Indices:
        """The place of each row in a season of `period` steps; rows may lie in the future."""
        if period != self.period or not isinstance(self.index, pd.DatetimeIndex | pd.PeriodIndex):
            return rows % period
        # Read from the labels, so that holidays and clock changes do not shift the season.
        ahead = int(rows.max(initial=0)) + 1 - len(self.index)
        if ahead <= 0:
            return self._phases[rows]
        return np.concatenate([self._phases, self._phase_of(self.future(ahead))])[rows]

    @cached_property
    def _grid(self) -> pd.Index:
        return self.label(np.arange(self.end + 1))

    @cached_property
    def _phases(self) -> Indices:
        return self._phase_of(self.index)

    @cached_property
    def _phase_of(self) -> Callable[[pd.Index], Indices]:
        assert self.period is not None
        return partial(grids.phase, season=self.label(np.arange(self.period)), centred=self.centred)


def show(label: object) -> str:
    """A time label as a person would write it."""
    if isinstance(label, pd.Timestamp) and label == label.normalize():
        return str(label.date())
    return str(label)


def as_time_index(index: pd.Index) -> pd.Index:
    """`index` as dates, periods, durations or numbers."""
    if isinstance(index, pd.MultiIndex):
        raise DataError(
            "The data has a MultiIndex. Index it by time alone: unstack the other level for a "
            "VAR, or use forecast_many for many separate series."
        )
    if not _is_time(index):
        index = pd.Index(index.tolist(), name=index.name)
    if not _is_time(index):
        try:
            index = pd.DatetimeIndex(pd.to_datetime(index, format="ISO8601"), name=index.name)
        except (ValueError, TypeError) as error:
            raise DataError(
                f"The index holds text, such as {index[0]!r}, that is not an ISO date. Convert it "
                "with pandas.to_datetime or pandas.PeriodIndex, or load the file with bayests.read."
            ) from error
    if index.hasnans or (index.dtype.kind == "f" and np.isinf(index.to_numpy(float)).any()):
        row = int(np.argmax(index.isna() | index.isin([np.inf, -np.inf])))
        raise DataError(f"Row {row + 1} has no date. Give it one or remove the row.")
    return index


def _is_time(index: pd.Index) -> bool:
    # Arrow's dates have the dtype's kind, but not the methods, of pandas' own.
    dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex)
    return dated or index.dtype.kind in "iuf"


def regularise(index: pd.Index, observed: Mask) -> tuple[Calendar, Indices]:
    """Place an increasing index on its grid.

    Parameters
    ----------
    observed : which rows hold a value. On trading days, the other rows are holidays.

    Returns
    -------
    The calendar, and the step of each row (-1 for a holiday, which is no step).
    """
    if isinstance(index, pd.PeriodIndex) and index.freqstr in ("D", "B"):
        calendar, steps = regularise(index.to_timestamp(), observed)
        as_periods = partial(grids.as_periods, calendar.label, index.freqstr)
        days = pd.DatetimeIndex(calendar.index).to_period(index.freqstr)
        return replace(calendar, index=days, label=as_periods), steps
    if isinstance(index, pd.DatetimeIndex):
        traded = grids.trading_days(index if observed.all() else index[observed])
        if traded:
            return _without_holidays(index, observed, traded)
    grid = grids.find(index)
    if grid is None or grid.positions[-1] >= len(index):
        _refuse_coded_dates(index)
    if grid is None:
        raise _irregular(index)
    rows = int(grid.positions[-1]) + 1
    if rows > len(index):
        _check_span(index, grid.positions)
        labels = grid.label(np.arange(rows)).to_series(index=pd.RangeIndex(rows))
        labels.iloc[grid.positions] = index
        index = pd.Index(labels, name=index.name)
    return Calendar(index, grid.label, rows - 1, grid.period), grid.positions


#: The longest run of working days that a market is taken to close for. Longer runs are gaps.
_LONGEST_HOLIDAY = 6


def _without_holidays(
    index: pd.DatetimeIndex, observed: Mask, grid: grids.Grid
) -> tuple[Calendar, Indices]:
    _check_span(index[observed], grid.positions)
    days = grid.label(np.arange(grid.positions[-1] + 1 + (index[-1] - index[observed][-1]).days))
    days = days[days <= index[-1]]
    is_step = np.ones(len(days), dtype=bool)
    absent = np.diff(grid.positions) - 1
    is_step[: grid.positions[-1]] = np.repeat(absent > _LONGEST_HOLIDAY, absent + 1)
    is_step[grid.positions] = True
    steps = days[is_step].rename(index.name)
    return Calendar(steps, grid.label, len(days) - 1, grid.period), steps.get_indexer(index)


def _check_span(index: pd.Index, positions: Indices) -> None:
    if positions[-1] >= min(10 * len(index) + 100, limits.ROWS):
        at = int(np.argmax(np.diff(positions)))
        raise DataError(
            f"Nearly all time steps are absent: the data jumps from {show(index[at])} to "
            f"{show(index[at + 1])}. Correct these dates, or keep the rows on one side."
        )


#: What may follow the year in a date that is written as a number, and the way to real dates.
_CODES = {
    r"[1-4]": "pandas.PeriodIndex([f'{n // 10}Q{n % 10}' for n in index], freq='Q')",
    r"0[1-9]|1[0-2]": "pandas.to_datetime(index.astype(str), format='%Y%m')",
    r"0[1-9]|[1-4]\d|5[0-3]": "pandas.to_datetime(index.astype(str) + '1', format='%G%V%u')",
    r"(0[1-9]|1[0-2])[0-3]\d": "pandas.to_datetime(index.astype(str), format='%Y%m%d')",
}


def _refuse_coded_dates(index: pd.Index) -> None:
    """As a counter, 202412 and 202501 would have 88 absent steps between them."""
    if index.dtype.kind not in "iu" or not 18_000 < index[0] < index[-1] < 22_000_000:
        return
    # Numbers that never pass into another year, or month of days, may just as well count.
    unit = 10 if index[0] < 100_000 else 100
    if index[0] // unit == index[-1] // unit:
        return
    for rest, conversion in _CODES.items():
        if all(re.fullmatch(rf"(1[89]|2[01])\d\d({rest})", str(label)) for label in index):
            raise DataError(
                f"The times, {index[0]} to {index[-1]}, look like dates written as numbers. "
                f"Convert them, as with {conversion}."
            )


def _irregular(index: pd.Index) -> DataError:
    if len(index) == 1:
        return DataError(f"One date, {show(index[0])}, shows no frequency. Pass more rows.")
    ticks = pd.Index(index.asi8) if isinstance(index, pd.PeriodIndex) else index
    steps = pd.Series(ticks[1:] - ticks[:-1])
    # Months differ in length, so the first step unlike the commonest may be a sound one.
    at = int(np.argmax(abs(steps - steps.mode().iloc[0])))
    return DataError(
        f"The dates are not regularly spaced: {show(index[at])} is followed by "
        f"{show(index[at + 1])}, unlike most rows. Resample to one frequency, with zeros where an "
        "absent date means that nothing happened. Or use data.reset_index(drop=True) to treat the "
        "rows as consecutive steps."
    )
