"""A time for each row, as text: from a column of numbers, or from several columns of parts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayests.data.reading.dates import DAILY, part_of_year, read_dates
from bayests.data.reading.grid import TOP, Cells, Grid, carried_on, matches
from bayests.data.reading.numbers import MISSING, NUMERIC, read_numbers
from bayests.data.reading.request import Request
from bayests.maths.arrays import Array

_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?"


@dataclass(frozen=True)
class Axis:
    """The columns that tell the time, the main one first, and their text for each row."""

    columns: list[int]
    labels: Cells
    #: Each row's number, where the time is a count and not a date.
    counts: Array | None = None


def from_numbers(grid: Grid, main: int, request: Request) -> Axis:
    """Times written as numbers: fractions of years, Excel's days, Unix time, or a plain count."""
    cells = grid.cells[:, main]
    numbers = read_numbers(cells, request)
    known, times = numbers.values[numbers.found], None
    if not known.size:
        return Axis([main], cells)
    low, high, days = known.min(), known.max(), _excel_days(known)
    named_date = matches(cells[:TOP], "[dt]s|.*(dat[eu]|fecha|stamp|month|quarter|period).*").any()
    if 1000 <= low <= high <= 2300:
        times, kind = year_fractions(known), "years with fractions"
    elif 19_000 < low < high < 21_000 and np.isin(known % 10, (1, 2, 3, 4)).all():
        times, kind = [f"{time // 10:.0f}Q{time % 10:.0f}" for time in known], "quarters"
    elif 190_000 < low < high < 210_000 and 13 < (known % 100).max() <= 53 and (known % 100).all():
        times, kind = [f"{time // 100:.0f}W{time % 100:.0f}" for time in known], "weeks"
    elif days is not None and (named_date or _step(days) not in (None, "D")):  # "D" may be a count.
        times, kind = list(days.astype(str)), "Excel day numbers"
    elif low >= 1e8 and high < 4e18:
        text = np.char.ljust(known.astype(np.int64).astype(str), 14, "0")
        stamps, kind = pd.to_datetime(text, format="%Y%m%d%H%M%S", errors="coerce"), "packed times"
        if stamps.isna().any():
            scale = 1000.0 ** np.ceil(np.log10(high / 4e9) / 3)
            stamps, kind = pd.to_datetime(np.round(known / scale * 1e6), unit="us"), "Unix times"
        times = list(stamps.astype(str))
    if times is None:
        return Axis([main], cells, numbers.values)
    request.notes.append(f"Times such as {cells[numbers.found][0]} were read as {kind}.")
    labels = cells.copy()
    labels[numbers.found] = times
    return Axis([main], labels)


def steps_like_excel_days(values: Array) -> bool:
    """Whether numbers, taken as Excel's days, go by days, weeks, months, quarters or years."""
    days = _excel_days(values)
    return days is not None and _step(days) is not None


def _excel_days(values: Array) -> pd.DatetimeIndex | None:
    if not 10_000 <= values.min() <= values.max() <= 80_000:
        return None
    return pd.to_datetime(np.round(values * 86400), unit="s", origin="1899-12-30")


def _step(days: pd.DatetimeIndex) -> str | None:
    """The one unit of the calendar from each day to the next. Steps of 50 days are no such unit."""
    step = pd.DatetimeIndex(days.unique(), freq="infer").freq
    if step is None or abs(step.n) != 1 or days.nunique() < 5 or not days.is_normalized:
        return None
    return step.rule_code


def year_fractions(values: Array) -> list[str] | None:
    """Months or quarters from 1990.01 to 1990.12, 1990.1 to 1990.4, or true fractions."""
    years, parts = np.divmod(values, 1)
    for scale, count, letter in ((10, 4, "Q"), (100, 12, "M")):
        if len(seen := set(np.round(parts * scale, 4))) > 2 and seen <= set(range(1, count + 1)):
            return [f"{y:.0f}{letter}{p * scale:.0f}" for y, p in zip(years, parts, strict=True)]
    steps = np.diff(np.unique(values))
    for count, letter in ((2, "H"), (4, "Q"), (12, "M")):
        if steps.size and abs(np.median(steps) * count - 1) < 0.1:
            # The margin takes 0.08, a rounded twelfth, into February.
            years, parts = np.divmod(np.floor(values * count + 0.1), count)
            return [f"{y:.0f}{letter}{p + 1:.0f}" for y, p in zip(years, parts, strict=True)]
    return None


def with_parts(axis: Axis, grid: Grid, sample: Cells, roles: dict[int, str]) -> Axis:
    """Join a column of years to its months, quarters or weeks, and to its days."""
    main = axis.columns[0]
    if not (found := _part_column(grid, main, sample, roles)):
        return axis
    part, prefix = found
    years, parts = _whole(axis.labels), _whole(grid.cells[:, part])
    # Offices print the year on its first row only.
    years = np.where(parts != "", carried_on(years, years != ""), years)
    if prefix == "doy":
        days = pd.to_datetime(years + " " + parts, format="%Y %j", errors="coerce")
        return Axis([main, part], np.where(days.isna(), years + " day " + parts, days.astype(str)))
    day = next((i for i in roles if roles[i] == "day" and _holds(sample[:, i], r"\d\d?")), None)
    if day is None and not roles and prefix == "M" and _repeats(years + parts):
        day = part + 1 if part + 1 < sample.shape[1] else None
    if day is not None and _holds(sample[:, day], r"[0-3]?\d(\.0)?"):
        return Axis([main, part, day], years + "-" + parts + "-" + _whole(grid.cells[:, day]))
    prefixes = np.where(matches(parts, r"\d+"), f" {prefix}", " ").astype(object)
    return Axis([main, part], np.where(parts != "", years + prefixes + parts, years))


def _part_column(
    grid: Grid, main: int, sample: Cells, roles: dict[int, str]
) -> tuple[int, str] | None:
    """The column that divides the years, and the letter that its numbers need."""
    for role, prefix in (("month", "M"), ("quarter", "Q"), ("week", "W"), ("doy", "doy")):
        for i in roles:
            if roles[i] == role and i != main and _holds(sample[:, i], r"\d{1,3}(\.0)?"):
                return i, prefix
    for i in map(int, np.flatnonzero((~matches(sample, f"{NUMERIC}|{MISSING}")).any(axis=0))):
        parts = [part_of_year(cell) for cell in grid.cells[:TOP, i] if cell]
        if sum(map(bool, parts)) > len(parts) / 2 and len(set(parts) - {None}) > 1:
            return i, ""
    beside = [i for i in roles if roles[i] == "period"] if roles else [main + 1]
    for i in beside:
        if main != i < sample.shape[1] and _holds(sample[:, i], r"0?[1-9]|1[0-2]"):
            top = grid.cells[: 20 * TOP]
            top = top[matches(top[:, main], r"\d{4}") & matches(top[:, i], r"\d\d?")]
            seen = set(top[:, i].astype(int))
            quarters = seen == {1, 2, 3, 4} and len(set(top[:, main])) > 1
            if _repeats(top[:, main]) and (quarters or max(seen) > 4):
                return i, "Q" if quarters else "M"
    return None


def with_clock(axis: Axis, grid: Grid, sample: Cells, roles: dict[int, str]) -> Axis:
    """Join days that repeat to a column of times, or of hours and minutes."""
    dates = read_dates(axis.labels[:TOP])
    daily = dates.found & (dates.frequency == DAILY) & (dates.clock == 0)
    if not _repeats(dates.cells[daily]):
        return axis
    days = np.frompyfunc(lambda label: label.removesuffix(" 00:00:00"), 1, 1)
    if clocks := np.flatnonzero(matches(sample, _CLOCK).mean(axis=0) > 0.5).tolist():
        return Axis([*axis.columns, clocks[0]], days(axis.labels) + " " + grid.cells[:, clocks[0]])
    for i in roles:
        if roles[i] == "hour" and _holds(sample[:, i], r"[0-2]?\d(\.0)?"):
            labels = days(axis.labels) + " " + _whole(grid.cells[:, i])
            # "mm" after the hour is the minute.
            if roles.get(i + 1) in ("minute", "month") and i + 1 not in axis.columns:
                minutes = np.char.zfill(_whole(grid.cells[:, i + 1]).astype("U8"), 2)
                return Axis([*axis.columns, i, i + 1], labels + ":" + minutes.astype(object))
            return Axis([*axis.columns, i], labels + ":00")
    return axis


def _whole(cells: Cells) -> Cells:
    """3 for 3.0, as whole numbers are saved from a column of floats."""
    return np.array([cell.removesuffix(".0") for cell in cells], dtype=object)


def _holds(cells: Cells, pattern: str) -> bool:
    return bool(matches(cells, pattern).sum() > len(cells) / 2)


def _repeats(cells: Cells) -> bool:
    """Whether a row near the top has the same time as the row before it."""
    top = cells[:TOP]
    return bool(((top[1:] == top[:-1]) & (top[1:] != "")).any())
