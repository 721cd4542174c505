"""Which column, or columns, tell the time."""

import numpy as np

from bayests.data.reading.dates import ANNUAL, DAILY, Dates, part_of_year, read_dates
from bayests.data.reading.grid import TOP, Cells, Grid, matches, position_name
from bayests.data.reading.labels import (
    Axis,
    from_numbers,
    steps_like_excel_days,
    with_clock,
    with_parts,
    year_fractions,
)
from bayests.data.reading.numbers import NUMERIC, SUMMARY, read_numbers
from bayests.data.reading.request import Request, UnknownNameError, either, some
from bayests.data.reading.roles import ROLES, role_of
from bayests.errors import DataError
from bayests.maths.arrays import Array, Mask

_CALENDAR = ("date", "day", "week", "month", "quarter", "period", "year")
_BARE = r"\d+(\.0)?"


def find_axis(grid: Grid, request: Request) -> Axis | None:
    """The time axis, or None if the rows are just in sequence."""
    if request.undated:
        return None
    sample, roles = grid.sample(), _roles(grid)
    sample[matches(sample, SUMMARY)] = ""  # "2020 Total" is neither a time nor a number.
    named = [_locate(grid, name) for name in request.date_column]
    if len(named) > 1:
        roles = _roles_in_order(named, sample, request)
    main = named[0] if named else _main_column(grid, sample, roles, request)
    if main is None:
        return None
    axis = Axis([main], grid.cells[:, main])
    if request.date_format:
        return axis
    numeric = matches(sample[:, main], NUMERIC)
    dates = read_dates(sample[:, main])
    mostly_numbers = numeric.sum() > (dates.found & ~numeric).sum()
    if mostly_numbers and (numeric & ~dates.found).sum() > 0.1 * numeric.sum():
        return from_numbers(grid, main, request)
    if (dates.frequency[dates.found] == ANNUAL).all():
        axis = with_parts(axis, grid, sample[dates.found], roles)
    return with_clock(axis, grid, sample[dates.found], roles)


def _locate(grid: Grid, name: str) -> int:
    if (column := grid.column(name)) is None:
        raise UnknownNameError(
            f"date_column={name!r} is not in the file, which begins with {some(grid.cells[0])}. "
            "Give a name, or a position such as date_column='column 1'.",
            name,
        )
    return column


def _roles(grid: Grid) -> dict[int, str]:
    """Roles by column, from the row that looks most like a header."""
    top = grid.cells[:TOP]
    words = ~matches(top, r"[^a-z]*\d.*") & (top != "")
    named = {name: role for name in set(top[words]) if (role := role_of(name))}
    # A word that fills a column is data.
    words[1:] &= top[1:] != top[:-1]
    words[:-1] &= top[1:] != top[:-1]
    roles: dict[int, str] = {}
    for row in top[(words & np.isin(top, list(named))).any(axis=1)][:5]:
        if not (read_dates(row).found & ~matches(row, _BARE)).any():  # Not "Date: 2024-05-01".
            roles = {i: named[name] for i, name in enumerate(row) if name in named}
        if len(roles) > 1:
            break
    return roles


def _roles_in_order(columns: list[int], sample: Cells, request: Request) -> dict[int, str]:
    """Roles for the parts of a time that the user listed, largest first."""
    order = ["year", "month", "day", "hour", "minute"]
    if request.frequency in ("quarterly", "weekly"):
        order[1] = request.frequency.removesuffix("ly")
    if (read_dates(sample[:, columns[0]]).frequency == DAILY).any():
        order = ["date", "hour", "minute"]
    return dict(zip(columns, order, strict=False))


def _main_column(grid: Grid, sample: Cells, roles: dict[int, str], request: Request) -> int | None:
    """The column of dates that varies most; among equals, the one named as the time."""
    dated = _date_columns(grid, sample, roles, request)
    spread = {i: len(set(sample[rows, i])) for i, rows in dated.items()}
    # Order numbers pass for years, and vary more than the dates beside them.
    doubtful = {
        i for i in dated.keys() - roles if matches(sample[dated[i], i], r"\d{4}(\.0)?").all()
    }
    sure = [spread[i] for i in spread.keys() - doubtful if spread[i] > 1]
    rivals = [i for i in spread if spread[i] >= 0.8 * max(sure or spread.values())]
    if not rivals and request.date_format:
        raise DataError(f"No column has dates like date_format={request.date_format!r}. Change it.")
    if doubtful.issuperset(rivals) and not request.date_format:
        counter = _counter(grid, roles, request)
        if not rivals or (
            counter is not None and matches(grid.cells[:TOP, counter], "dat(e|um)").any()
        ):
            return counter

    def side_by_side(columns: list[int]) -> Dates:
        rows = np.all([dated[i] for i in columns], axis=0)
        return read_dates(sample[rows][:, columns], request.date_format)

    # Beside a column of years, dates in other years are those of releases or events.
    for year in (i for i in dated if roles.get(i) == "year" and i not in rivals):
        if spread[rivals[0]] == 1 or np.ptp(side_by_side([year, rivals[0]]).year, axis=1).any():
            rivals = [year, *(i for i in rivals if spread[i] > 1)]
    for role in _CALENDAR:
        rivals = [i for i in rivals if roles.get(i) == role] or rivals
    dates = side_by_side(rivals)
    frequencies = dates.frequency.max(axis=0, initial=0)
    # A month beside its last day is one time written twice.
    compared = [dates.year]
    if len(set(frequencies)) < len(rivals):
        compared += [dates.month, dates.day, dates.doubts, dates.clock, dates.offset]
    if np.ptp(compared, axis=2).any():
        names = list(grid.cells[0, rivals])
        if [grid.column(name) for name in names] != rivals or any(dated[i][0] for i in rivals):
            names = [position_name(i) for i in rivals]
        raise DataError(f"Several columns hold dates. Set {either('date_column', names)}.")
    return rivals[np.argmin(frequencies)]


def _date_columns(
    grid: Grid, sample: Cells, roles: dict[int, str], request: Request
) -> dict[int, Mask]:
    """The columns that hold dates, each with the rows of the sample on which it does."""
    digits, numeric = matches(sample, r".*\d.*"), matches(sample, NUMERIC)
    # Of cells that pass for numbers, only a few shapes are worth parsing as dates.
    shapes = rf"{_BARE}|(\d+\.){{2}}\d+|\d\d\.\d{{4}}|\d{{4}}( \w+|\*+)"
    dated = digits & (~numeric | matches(sample, shapes) | bool(request.date_format))
    dated[dated] = read_dates(sample[dated], request.date_format).found
    # Titles and notes aside, a time column is dated on most rows that have a number elsewhere.
    rows = numeric.sum(axis=1, keepdims=True) > numeric
    counts = dated.sum(axis=0)
    written = counts > (rows & digits & ~dated).sum(axis=0)
    ids = {grid.column(name) for name in request.id_column}
    found = {}
    for i in map(int, np.flatnonzero(written)):
        if i in ids or (counts[i] == 1 < len(sample) / 4 and i not in roles):
            continue
        plain = request.date_format or (dated[:, i] & ~numeric[:, i]).sum() > counts[i] / 2
        if (
            plain
            or roles.get(i) in _CALENDAR
            or (counts[i] > 0.9 * numeric[:, i].sum() and _steps_in_time(grid, i))
        ):
            found[i] = dated[:, i]
    return found


def _steps_in_time(grid: Grid, column: int) -> bool:
    """Whether unnamed numbers that pass for dates, such as 1990 or 202401, move as dates do."""
    cells = grid.cells[: 2 * TOP, column]
    dates = read_dates(cells)
    dates = dates.take(dates.found)
    if len(dates.cells) < 2 or grid.cells.shape[1] < 2:
        return False
    years = dates.year
    steps = np.diff(years)
    gradual = bool((np.abs(steps) <= 1).mean() >= 0.75)
    if (dates.frequency != ANNUAL).any():
        return gradual
    if not steps.any():  # One year only: a date if there is no header, or months stand beside it.
        beside = grid.sample()[:, column + 1 : column + 2].ravel()
        return cells[0].isdigit() or any(map(part_of_year, beside))
    if (matches(grid.sample()[:, :column], NUMERIC).mean(axis=0) > 0.5).any():
        # After other numbers, only an unbroken run is more likely years than values.
        return gradual and bool(years.min() >= 1700 and (len(steps) > 5 or abs(steps.mean()) == 1))
    ordered = ((steps > 0).all() or (steps < 0).all()) and np.median(np.abs(steps)) <= 10
    return gradual or bool(ordered and 1700 <= years.min() <= years.max() <= 2100)


def _counter(grid: Grid, roles: dict[int, str], request: Request) -> int | None:
    """A column of other numbers that is named like a time, or that runs like one."""
    if grid.cells.shape[1] < 2:
        return None
    values = read_numbers(grid.cells[:TOP], request).point
    large = np.flatnonzero((values > 1e9).any(axis=0))
    for i in map(int, [*sorted(roles, key=lambda i: ROLES.index(roles[i])), *large, 0]):
        column = values[~np.isnan(values[:, i]), i]
        if len(column) < (2 if i in roles else 3) or np.abs(column).max() > 4e18:
            continue
        leads = i == 0 and grid.widths[0] > 1
        if _runs_like_time(column, roles.get(i), large=i in large, leads=leads):
            return i
    return None


def _runs_like_time(values: Array, role: str | None, large: bool, leads: bool) -> bool:
    """The less a column's name tells, the more evenly its numbers must step."""
    steps, whole = np.diff(values), (values % 1 == 0).all()
    if role in (*_CALENDAR, "doy", "hour"):
        return bool(whole or abs(np.sign(steps).mean()) > 0.5)
    if role == "counter":
        return bool(whole and (np.abs(steps) == 1).mean() > 0.7)
    if large:  # Unix times, or 2020010112.
        even = len(steps) > 1 and (steps == np.median(steps)).mean() > 0.7
        return bool(whole and even and steps.all())
    if values[0] in (0, 1):
        return bool(leads and (steps == 1).all())
    if leads and steps_like_excel_days(values):
        return True
    return bool(1700 < values[0] < 2100 and (steps > 0).all() and year_fractions(values))
