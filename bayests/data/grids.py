"""The kinds of regular time grid: counters, months, fixed durations and working days."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayests.maths.arrays import Indices

_DAY = pd.Timedelta(days=1)
_ONE_DAY = np.timedelta64(1, "D")


class Grid(NamedTuple):
    """The position of each row, the labels at any positions, and the steps in a season."""

    positions: Indices
    label: Callable[[Indices], pd.Index]
    period: int | None = None


def find(index: pd.Index) -> Grid | None:
    """The grid that an increasing index lies on, or None if it is irregular."""
    if isinstance(index, pd.DatetimeIndex):
        return _dates(index)
    if isinstance(index, pd.RangeIndex):
        return Grid(np.arange(len(index)), partial(_stepped, index[0], index.step))
    if isinstance(index, pd.PeriodIndex):
        spaced = _spacing(np.asarray(index.asi8), alone=index[0].freq.n)
        if spaced is None:
            return None
        label = partial(_periods, index[0], int(spaced[1]))
        return Grid(spaced[0], label, _season_of_periods(index.freqstr, int(spaced[1])))
    values = index.to_numpy()
    if values.dtype.kind == "f" and np.any(values != np.round(values)):
        return _fractional(values.astype(float))
    spaced = _spacing(values.astype(np.int64))
    if spaced is None:
        return None
    kind = values.dtype if values.dtype.kind in "mf" else np.dtype(np.int64)
    return Grid(spaced[0], partial(_stepped, values[0].astype(kind), spaced[1].astype(kind)))


@lru_cache(maxsize=64)
def _season_of_periods(freq: str, step: int) -> int | None:
    # The season is read from recent periods, since pandas 2 has no timestamp before 1677.
    recent = _periods(pd.Period("2001-01-01", freq), step, np.arange(3))
    dated = _dates(pd.PeriodIndex(recent).to_timestamp())
    return dated.period if dated else None


def _is_regular(jumps: Indices) -> bool:
    """Whether rows are consecutive often enough for the exceptions to be gaps."""
    skips = np.count_nonzero(jumps != 1)
    return bool(np.all(jumps > 0) and skips <= max(1, 0.4 * len(jumps)))


def _spacing(ticks: Any, alone: int = 1) -> tuple[Indices, np.int64] | None:
    """The positions of whole numbers on the grid of their smallest step, and that step."""
    differences = np.diff(ticks)
    step = np.int64(differences.min() if len(differences) else alone)
    if step <= 0:
        return None
    if np.all(differences == step):
        return np.arange(len(ticks)), step
    if np.any(differences % step) or not _is_regular(differences // step):
        return None
    return (ticks - ticks[0]) // step, step


def _fractional(values: Any) -> Grid | None:
    """Decimal years and the like, which are rounded and so only nearly regular."""
    differences = np.diff(values) if len(values) > 1 else np.ones(1)
    jumps = np.rint(differences / np.median(differences)).astype(np.intp)
    if not _is_regular(jumps):
        return None
    positions = np.concatenate([[0], np.cumsum(jumps)])[: len(values)]
    step = differences.sum() / jumps.sum()
    if np.abs(values[0] + step * positions - values).max() > 0.1 * step:
        return None
    return Grid(positions, partial(_stepped, values[0], step))


def wall_clock(index: pd.Index) -> Any:
    """Dates, or the starts of periods, as NumPy's dates on the wall clock.

    Each operation on an index costs pandas as much as dozens on a short array.
    """
    if isinstance(index, pd.PeriodIndex):
        return index.asfreq("us", "START").asi8.view("M8[us]")
    assert isinstance(index, pd.DatetimeIndex)
    return (index if index.tz is None else index.tz_localize(None)).values


def _dates(index: pd.DatetimeIndex) -> Grid | None:
    if len(index) == 1 or isinstance(index.freq, pd.offsets.BusinessHour):
        return _by_offset(index, index.freq)
    wall = wall_clock(index)
    first_step = (wall[1] - wall[0]) / _ONE_DAY
    monthly = first_step >= 25
    # Whole days follow the wall clock across a clock change; hours follow elapsed time.
    on_wall = first_step >= 1
    return (
        (_monthly(index, exact=True) if monthly else None)
        or _fixed(index, on_wall)
        or _fixed(index, not on_wall)
        or _by_offset(index, index.freq or pd.DatetimeIndex(index, freq="infer").freq)
        or (_monthly(index, exact=False) if monthly else _nearly_weekly(index))
    )


def _fixed(index: pd.DatetimeIndex, on_wall: bool) -> Grid | None:
    clock = index.tz_localize(None) if on_wall else index
    spaced = _spacing(clock.asi8)
    if spaced is None:
        return None
    step = pd.Timedelta(int(spaced[1]), unit=index.unit).as_unit(index.unit)
    period = {_DAY: 7, 7 * _DAY: 52}.get(step)
    if step < _DAY and not _DAY % step:
        period = _DAY // step
    return Grid(spaced[0], partial(_timed, clock[0], step, index.tz), period)


def _nearly_weekly(index: pd.DatetimeIndex) -> Grid | None:
    """Weekly rows of which a few moved by a day or two for a holiday."""
    wall = index.tz_localize(None)
    usual = np.asarray(wall.day_of_week == np.bincount(wall.day_of_week).argmax())
    weeks = np.asarray((wall - wall[usual][0]) / (7 * _DAY))
    nearest = np.rint(weeks).astype(np.intp)
    if usual.mean() < 0.8 or np.abs(weeks - nearest).max() > 0.3:
        return None
    first = wall[usual][0] + int(nearest[0]) * 7 * _DAY
    grid = Grid(nearest - nearest[0], partial(_timed, first, 7 * _DAY, index.tz), 52)
    return grid if _is_regular(np.diff(nearest)) else None


def _monthly(index: pd.DatetimeIndex, exact: bool) -> Grid | None:
    """Months, quarters and years; unless `exact`, dated within a few days of one rule."""
    wall = wall_clock(index)
    months, days = wall.astype("M8[M]"), wall.astype("M8[D]")
    spaced = _spacing(months.astype(np.int64))
    if spaced is None:
        return None
    positions, step = spaced
    usual_day = int(np.median((days - months).astype(np.int64))) + 1
    misses = {}
    for rule in [(usual_day, False), (31, False), (1, True), (31, True)]:
        misses[rule] = np.abs(_day_of(months, *rule) - days).astype(np.int64)
        if not misses[rule].any():
            break
    best = min(misses, key=lambda rule: misses[rule].sum())
    if misses[best].max() > (0 if exact else 4):
        return None
    label = partial(_months, months[0], int(step), best, wall[-1] - days[-1], index.tz)
    return Grid(positions, label, 12 // int(step) if step in (1, 2, 3, 4, 6) else None)


def _day_of(months: Any, day: int, working: bool) -> Any:
    """That day of each month, or its last; if `working`, the nearest weekday in the month."""
    days = np.minimum(
        months.astype("M8[D]") + np.timedelta64(day - 1, "D"),
        (months + np.timedelta64(1, "M")).astype("M8[D]") - _ONE_DAY,
    )
    return np.busday_offset(days, 0, "forward" if day == 1 else "backward") if working else days


def _by_offset(index: pd.DatetimeIndex, offset: Any) -> Grid | None:
    if offset is None:
        return None
    return Grid(np.arange(len(index)), partial(_offsets, index[0], offset))


def trading_days(index: pd.DatetimeIndex) -> Grid | None:
    """The grid of daily rows that skip the same days of every week, or None."""
    # In nanoseconds, a span of three centuries overflows.
    if len(index) < 3 or not 1 <= np.ptp(index.to_numpy("M8[s]")) / _ONE_DAY / len(index) < 5:
        return None
    wall = wall_clock(index)
    days = wall.astype("M8[D]")
    if np.any(wall - days != wall[0] - days[0]):
        return None
    week = np.minimum(np.bincount(index.day_of_week, minlength=7), 1)
    if len(index) < 4 * week.sum():
        # Too short to show a pattern of its own.
        week = np.array([1, 1, 1, 1, 1, 0, 0])
    if not 3 <= week.sum() < 7 or not np.is_busday(days, weekmask=week).all():
        return None
    positions = np.busday_count(days[0], days, weekmask=week)
    if not _is_regular(np.diff(positions)) or np.diff(days).min() > _ONE_DAY:
        return None
    label = partial(_working_days, days[0], week, wall[0] - days[0], index.tz)
    return Grid(positions, label, int(week.sum()))


def phase(labels: pd.Index, season: pd.Index, centred: bool) -> Indices:
    """The place of each label in the natural season, given the labels of one whole `season`.

    If `centred`, times of day are moved to the middle of their slots, from where a clock change
    cannot carry them into the next.
    """
    stamps, whole, period = wall_clock(labels), wall_clock(season), len(season)
    step = (whole[-1] - whole[0]) / _ONE_DAY / (period - 1)
    if step > 25:
        return np.asarray(stamps.astype("M8[M]").astype(np.intp) % 12 * period // 12)
    if step > 6:
        weeks = (stamps - stamps.astype("M8[Y]")) // (7 * _ONE_DAY)
        return np.asarray(np.minimum(weeks, 51), dtype=np.intp)
    width = (_DAY if step > 0.9 else _DAY / period).to_timedelta64()
    if centred and width > np.timedelta64(2, "h"):
        shift = (width // 2 - (whole[0] - whole[0].astype("M8[D]")) % width).astype("m8[s]")
        stamps, whole = stamps + shift, whole + shift
    if step > 0.9:
        weekdays, among = (pd.DatetimeIndex(each).day_of_week for each in (stamps, whole))
        return np.searchsorted(np.unique(among), weekdays)
    times = stamps - stamps.astype("M8[D]")
    return np.asarray(times // width, dtype=np.intp)


def _stepped(first: Any, step: Any, positions: Indices) -> pd.Index:
    labels: pd.Index = pd.Index(first + step * positions)
    return labels


def _periods(first: pd.Period, step: int, positions: Indices) -> pd.Index:
    return pd.PeriodIndex.from_ordinals(first.ordinal + step * positions, freq=first.freq)


def as_periods(label: Callable[[Indices], pd.Index], freq: str, positions: Indices) -> pd.Index:
    """The labels of a grid of dates, as periods."""
    return pd.DatetimeIndex(label(positions)).to_period(freq)


def _in_zone(stamps: Any, zone: Any) -> pd.Index:
    index = pd.DatetimeIndex(stamps)
    if len(index) and index[-1].year > 9999:
        raise OverflowError("year past 9999")
    if zone is None or index.tz is not None:
        return index
    return index.tz_localize(zone, ambiguous=np.ones(len(index), bool), nonexistent="shift_forward")


def _timed(first: pd.Timestamp, step: pd.Timedelta, zone: Any, positions: Indices) -> pd.Index:
    return _in_zone(first + pd.TimedeltaIndex([step]).repeat(len(positions)) * positions, zone)


def _at_time(days: Any, time: np.timedelta64, zone: Any) -> pd.Index:
    # Nanosecond dates end in 2262, and NumPy wraps around there without an error.
    late = len(days) and days[-1] > np.datetime64("2262-01-01")
    return _in_zone(days + (time.astype("m8[us]") if late else time), zone)


def _months(
    first: Any, step: int, rule: tuple[int, bool], time: Any, zone: Any, positions: Indices
) -> pd.Index:
    return _at_time(_day_of(first + (step * positions).astype("m8[M]"), *rule), time, zone)


def _working_days(first: Any, week: Any, time: Any, zone: Any, positions: Indices) -> pd.Index:
    return _at_time(np.busday_offset(first, positions, weekmask=week), time, zone)


def _offsets(first: pd.Timestamp, offset: Any, positions: Indices) -> pd.Index:
    return pd.date_range(first, periods=int(positions.max(initial=0)) + 1, freq=offset)[positions]
