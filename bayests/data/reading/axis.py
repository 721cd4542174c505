"""Which column, or columns, tell the time."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayests.data.reading.dates import ANNUAL, DAILY, fold, part_of_year, read_dates
from bayests.data.reading.grid import TOP, Cells, Grid, Mask, matches, position_name
from bayests.data.reading.numbers import MISSING, NUMERIC, Floats, read_numbers
from bayests.data.reading.request import Request, either, some
from bayests.errors import DataError

_NAMES = {
    "date": "date dates datum fecha data ds datetime timestamp time timeperiod refdate refperiod "
    "observationdate obsdate sasdate zeit tijd perioden yearmonth yyyymm yyyymmdd decimaldate "
    "epoch unix unixtime opentime 日付 日期",
    "year": "year years yr yyyy yy jahr annee ano anno jaar ar 年",
    "month": "month mon mo mm mn monat mois mes mese maand 月",
    "quarter": "quarter qtr quartal trimestre",
    "period": "period periode periodo",
    "week": "week wk woche semaine",
    "day": "day dy dd tag jour dia 日",
    "doy": "doy dayofyear",
    "hour": "hour hr hh stunde heure hora",
    "minute": "minute min",
    "counter": "t step index obs observation row rownames unnamed",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_BARE = r"\d+(\.0)?"
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?"


@dataclass(frozen=True)
class Axis:
    """The columns that tell the time, the main one first, and their text for each row."""

    columns: list[int]
    labels: Cells
    #: Each row's number, where the time is a count and not a date.
    counts: Floats | None = None


def role_of(name: str) -> str | None:
    """What a column of this name tells of the time, if anything."""
    return _ROLES.get(re.sub(r"[(\[].*|: 0$|[\s_./#<>-]", "", fold(name[:60])))


def find_axis(grid: Grid, request: Request) -> Axis | None:
    """The time axis, or None if the rows are just in sequence."""
    if request.date_column == "none":
        return None
    sample, roles = grid.sample(), _roles(grid)
    if request.date_column is None:
        main = _main_column(grid, sample, roles, request)
    elif (main := grid.column(request.date_column)) is None:
        raise DataError(
            f"date_column={request.date_column!r} is not in the file, which begins with "
            f"{some(grid.cells[0])}. Give a name, or a position such as date_column='column 1'."
        )
    if main is None:
        return None
    axis = Axis([main], grid.cells[:, main])
    if request.date_format:
        return axis
    numeric = matches(sample[:, main], NUMERIC)
    dates = read_dates(sample[:, main])
    if (numeric & ~dates.found).sum() > 0.1 * numeric.sum() >= 0.1 * (dates.found & ~numeric).sum():
        return _from_numbers(grid, main, request)
    if (dates.frequencies[dates.found] == ANNUAL).all():
        axis = _with_parts(axis, grid, sample[dates.found], roles)
    return _with_clock(axis, grid, sample[dates.found], roles)


def _roles(grid: Grid) -> dict[int, str]:
    """Roles by column, from the lowest row that names any: "Date: 2024-05-01" above does not."""
    top = grid.cells[:TOP]
    words = ~matches(top, r"[^a-z]*\d.*") & (top != "")
    named = {name: role_of(name) for name in set(top[words])}
    roles: dict[int, str] = {}
    for row in top[np.isin(top, [name for name in named if named[name]]).any(axis=1)][:5]:
        if not (read_dates(row).found & ~matches(row, _BARE)).any():
            roles = {i: role for i, name in enumerate(row) if (role := named.get(name))}
        if len(roles) > 1:
            break
    return roles


def _main_column(grid: Grid, sample: Cells, roles: dict[int, str], request: Request) -> int | None:
    digits = matches(sample, r".*\d.*")
    numeric = matches(sample, NUMERIC)
    bare = matches(sample, _BARE)
    dated = digits & (bare | ~numeric | matches(sample, r"(\d+\.){2}\d+|\d\d\.\d{4}|\d{4} \w+"))
    if request.date_format:
        dated = digits.copy()
    dated[dated] = read_dates(sample[dated], request.date_format).found
    ids = {grid.column(name) for name in request.id_column}
    # Titles and notes aside, a time column is dated on most rows that have a number elsewhere.
    rows = numeric.sum(axis=1, keepdims=True) > numeric
    written = dated.sum(axis=0) > (rows & digits & ~dated).sum(axis=0)
    spread = {}
    for i in map(int, np.flatnonzero(written)):
        if i in ids:
            continue
        if (
            (dated & ~numeric)[:, i].any()
            or request.date_format
            or _steps_in_time(
                grid, i, roles.get(i), dated[:, i].sum() / max(1, numeric[:, i].sum())
            )
        ):
            spread[i] = len(set(sample[dated[:, i], i]))
    # A release date does not vary, and a date among the titles is alone in its column.
    rivals = [i for i in spread if spread[i] >= 0.8 * max(spread.values())]
    rivals = [i for i in rivals if spread[i] > 1 or i in roles or dated[:, i].mean() > 0.3]
    if years := [i for i in spread if roles.get(i) == "year"]:
        rivals = rivals if max(spread.values()) > 1 else years
    for role in ("date", "day", "week", "month", "quarter", "period", "year"):
        if named := [i for i in rivals if roles.get(i) == role]:
            rivals = named
    if rivals:
        fields = read_dates(sample[dated[:, rivals].all(axis=1)][:, rivals]).fields[..., 1:]
        if (fields != fields[:, :1]).any():
            first = np.argmax(read_dates(grid.cells[:TOP, rivals[0]]).found)
            names = [grid.cells[0, i] if first == 1 else "" for i in rivals]
            names = [name or position_name(i) for name, i in zip(names, rivals, strict=True)]
            raise DataError(f"Several columns hold dates. Set {either('date_column', names)}.")
        return rivals[0]
    if request.date_format:
        raise DataError(f"No column has dates like date_format={request.date_format!r}. Change it.")
    return _counter(grid, sample, roles, request)


def _steps_in_time(grid: Grid, column: int, role: str | None, share: float) -> bool:
    """Whether numbers that pass for dates, such as 1990 or 202401, are dates and not values."""
    if role in ("date", "year", "month", "quarter", "period", "day", "week"):
        return True
    cells = grid.cells[: 2 * TOP, column]
    dates = read_dates(cells)
    dates = dates.take(dates.found)
    if share < 0.9 or len(dates.cells) < 2 or grid.cells.shape[1] < 2:
        return False
    years = dates.fields[:, 1]
    steps = np.abs(np.diff(years))
    if (dates.frequencies != ANNUAL).any():
        return bool((steps <= 1).mean() >= 0.75)
    if column == 0 and len(set(steps)) == 1 and steps[0] in (2, 4, 5, 10):
        return bool(years.min() >= 1700)
    if column and grid.cells[0, column] and not cells[0].isdigit() and not _leftmost(grid, column):
        return False
    return bool((steps <= 1).mean() >= 0.75 and (steps.any() or years.min() >= 1900))


def _leftmost(grid: Grid, column: int) -> bool:
    """Whether no numbers stand to the left of a column."""
    return bool((matches(grid.sample()[:, :column], NUMERIC).mean(axis=0) < 0.5).all())


def _counter(grid: Grid, sample: Cells, roles: dict[int, str], request: Request) -> int | None:
    """A column of numbers named like a time, or a first column that counts up evenly."""
    if sample.shape[1] < 2:
        return None
    values = read_numbers(grid.cells[:TOP], request).point
    for i in dict.fromkeys([*sorted(roles, key=lambda i: list(_NAMES).index(roles[i])), 0]):
        column = values[~np.isnan(values[:, i]), i]
        if not column.size or roles.get(i) == "minute":
            continue
        steps, whole = np.diff(column), (column % 1 == 0).all()
        counts = len(steps) > 1 and (steps == 1).all()
        if roles.get(i, "counter") != "counter":
            if whole or (steps > 0).mean() > 0.75 or (steps < 0).mean() > 0.75 if steps.size else 1:
                return i
        elif i in roles:
            if counts or (steps.size and whole and (np.abs(steps) == 1).mean() > 0.7):
                return i
        elif counts and column[0] in (0, 1):
            return i
        elif len(steps) > 2 and 1700 < column[0] < 2100 and _year_fractions(column) is not None:
            return i
    return None


def _from_numbers(grid: Grid, main: int, request: Request) -> Axis:
    """Times written as numbers: fractions of years, Excel's days, Unix time, or a plain count."""
    cells = grid.cells[:, main]
    numbers = read_numbers(cells, request)
    values = np.where(np.isnan(numbers.point), numbers.comma, numbers.point)
    known, times = values[numbers.found], None
    if not known.size:
        return Axis([main], cells)
    low, high = known.min(), known.max()
    named_date = matches(cells[:TOP], ".*(dat[eu]|fecha|month|quarter|period).*").any()
    if 1000 <= low <= high <= 2300:
        times, kind = _year_fractions(known), "years with fractions"
    elif 10_000 <= low <= high <= 80_000 and named_date:
        stamps = pd.to_datetime(np.round(known * 86400), unit="s", origin="1899-12-30")
        times, kind = np.asarray(stamps.astype(str)), "Excel day numbers"
    elif low >= 1e8 and high < 4e18:
        text = np.char.ljust(known.astype(np.int64).astype(str), 14, "0")
        stamps, kind = pd.to_datetime(text, format="%Y%m%d%H%M%S", errors="coerce"), "packed times"
        if stamps.isna().any():
            scale = 1000.0 ** np.ceil(np.log10(high / 4e9) / 3)
            stamps, kind = pd.to_datetime(np.round(known / scale * 1e6), unit="us"), "Unix times"
        times = np.asarray(stamps.astype(str))
    if times is None:
        return Axis([main], cells, values)
    request.notes.append(f"Times such as {cells[numbers.found][0]} were read as {kind}.")
    labels = cells.copy()
    labels[numbers.found] = times
    return Axis([main], labels)


def _year_fractions(values: Floats) -> list[str] | None:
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


def _with_parts(axis: Axis, grid: Grid, sample: Cells, roles: dict[int, str]) -> Axis:
    """Join a column of years to its months, quarters or weeks, and to its days."""
    main = axis.columns[0]
    if not (found := _part_column(grid, main, sample, roles)):
        return axis
    part, prefix = found
    years, parts = _whole(axis.labels), _whole(grid.cells[:, part])
    # Offices print the year on its first row only.
    written = np.maximum.accumulate(np.where(years != "", np.arange(len(years)), 0))
    years = np.where(parts != "", years[written], years)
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


def _with_clock(axis: Axis, grid: Grid, sample: Cells, roles: dict[int, str]) -> Axis:
    """Join days that repeat to a column of times, or of hours and minutes."""
    dates = read_dates(axis.labels[:TOP])
    daily = dates.found & (dates.frequencies == DAILY) & (dates.fields[:, 5] == 0)
    if not _repeats(dates.cells[daily]):
        return axis
    days = np.frompyfunc(lambda label: label.removesuffix(" 00:00:00"), 1, 1)
    for i in map(int, np.flatnonzero(matches(sample, _CLOCK).mean(axis=0) > 0.5)):
        return Axis([*axis.columns, i], days(axis.labels) + " " + grid.cells[:, i])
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
    same: Mask = (cells[1:TOP] == cells[: TOP - 1][: len(cells) - 1]) & (cells[1:TOP] != "")
    return bool(same.any())
