"""Tables whose time runs across the header, turned so that it runs down."""

from dataclasses import replace

import numpy as np

from bayests import limits
from bayests.data.reading.dates import MONTHLY, QUARTERLY, part_of_year, read_dates
from bayests.data.reading.grid import (
    TOP,
    Cells,
    Finder,
    Grid,
    carried_on,
    in_order,
    matches,
    position_name,
    tidy,
)
from bayests.data.reading.numbers import MISSING, NUMERIC, SUMMARY
from bayests.data.reading.request import Request, UnknownNameError, either, some
from bayests.errors import DataError
from bayests.maths.arrays import Indices, Mask

_YEAR = r"(1\d|20)\d\d"
_SEASONS = ("DJF", "MAM", "JJA", "SON")
_NUMBERED = ("1 2 3 4 5 6 7 8 9 10 11 12", "I II III IV V VI VII VIII IX X XI XII")


def unfold(grid: Grid, request: Request) -> Grid:
    """The grid with one time on each row."""
    if request.undated:
        return grid
    top = grid.cells[:TOP]
    # The header is no lower than the first few rows that are full of numbers.
    counts = matches(top, NUMERIC).sum(axis=1)
    full = np.flatnonzero(counts >= max(1, counts.max() / 2))[:3]
    for row in range(min(len(top) - 1, max(full, default=0) + 1)):
        header = _with_years(top[row], top[row - 1]) if row else top[row]
        if (parts := _parts_across(header, top[row + 1 :], request)) is not None:
            return _unfold_years(grid.take(slice(row + 1, None)), header, parts, request)
        if (top[row + 1] != _with_years(top[row + 1], top[row])).any():
            continue
        if not request.date_column and len(dated := _dates_across(header, top[row + 1 :], request)):
            grid = _turn(grid.take(slice(row + 1, None)), header, dated, request)
            # Years across and months down is one series too.
            names, body = grid.cells[0], grid.take(grid.lines > 0)
            numbered = names[1].isdigit() and not matches(header, "month|monat|mois|mes").any()
            if not numbered and (parts := _parts_across(names, body.cells[:TOP], request)):
                return _unfold_years(body, names, parts, request)
            return grid
    return _unfold_unnamed(grid, request)


def _with_years(row: Cells, above: Cells) -> Cells:
    """A row of months or quarters, joined to the years that span them on the row above."""
    years = matches(above, _YEAR)
    if not years.any():
        return row
    parts = np.array([part_of_year(cell) is not None for cell in row])
    if parts.sum() < 2 or not years[np.argmax(parts)]:
        return row
    spanning = carried_on(above, years)
    return np.where(parts, spanning + " " + row, np.where(row != "", row, above))


def _parts_across(header: Cells, below: Cells, request: Request) -> dict[int, str] | None:
    """The columns of all 12 months or all 4 quarters, with years to their left."""
    if request.frequency == "annual" or set(request.columns) & set(header) or header[0].isdigit():
        return None
    parts = [None if cell.upper() in _SEASONS else part_of_year(cell) for cell in header]
    if " ".join(header[1:13]) in _NUMBERED:
        parts = [None, *((MONTHLY, month) for month in range(1, 13))]
    for frequency, name, step in ((MONTHLY, "monthly", 1), (QUARTERLY, "quarterly", 3)):
        found = {i: part[1] for i, part in enumerate(parts) if part and part[0] == frequency}
        whole_year = sorted(found.values()) == list(range(1, 13, step))
        if not whole_year or request.frequency not in (None, name):
            continue
        if _year_column(below[:, : min(found)]) is None:
            continue
        if list(found.values()) != sorted(found.values()):
            raise DataError(
                f"The header runs {some(header[list(found)], 3)}, so a row may span two calendar "
                "years. Put one date on each row, or set frequency='annual' to read them as series."
            )
        letter = name[0].upper()
        return {i: f"{letter}{number}" for number, i in enumerate(found, 1)}
    return None


def _year_column(cells: Cells) -> int | None:
    years = matches(cells, rf"{_YEAR}\W*").sum(axis=0)
    dated = years > matches(cells, r".*\d.*").sum(axis=0) / 2
    return int(np.flatnonzero(dated)[-1]) if dated.any() else None


def _unfold_unnamed(grid: Grid, request: Request) -> Grid:
    """A year and 12 numbers on each row, with no header, as climate indices are published."""
    rows = np.flatnonzero(grid.widths == 13)
    if request.frequency == "annual" or not rows.size or grid.widths.max() > 13 > len(rows):
        return grid
    if len(rows) < len(grid.cells) / 3 or not matches(grid.cells[rows[:2], 0], _YEAR).all():
        return grid
    if len(set(grid.cells[rows[:2], 0])) < len(rows[:2]):
        return grid
    if request.frequency != "monthly":
        raise DataError(
            "Each row has a year and 12 numbers, with no header. Set frequency='monthly' if they "
            "are the months of one series, or frequency='annual' if they are 12 series."
        )
    body = grid.take(slice(rows[0], None))
    body = body.take(matches(body.cells[:, 0], _YEAR))
    return _unfold_years(body, np.full(13, "", object), {i: f"M{i}" for i in range(1, 13)}, request)


def _unfold_years(body: Grid, header: Cells, parts: dict[int, str], request: Request) -> Grid:
    columns = list(parts)
    year = _year_column(body.cells[:TOP, : columns[0]]) or 0
    dated = matches(body.cells[:, year], rf"{_YEAR}\W*")
    repeated = (body.cells[:, columns] == header[columns]).all(axis=1)
    numbers = matches(body.cells[:, columns], NUMERIC).mean(axis=1) > 0.5
    body = body.take(dated | (numbers & ~repeated))
    body.take(slice(-1)).require_aligned()
    if body.separator == " " and body.widths[-1] < body.widths.max():
        # The last year is unfinished. Marks that ran together shift what follows them.
        numbers = matches(body.cells[-1, columns], NUMERIC)
        body.cells[-1, np.array(columns)[~np.logical_and.accumulate(numbers)]] = ""
    request.notes.append("The table is years by months or quarters, and was read as one series.")
    if skipped := [name for i, name in enumerate(header) if name and i > year and i not in parts]:
        request.notes.append(f"Skipped the columns {some(skipped)}.")
    years = np.array([cell.rstrip("* ") for cell in body.cells[:, year]], dtype=object)
    times = years[:, None] + np.array(list(parts.values()), dtype=object)
    labels = [i for i in range(columns[0]) if i != year]
    return _melt(body, header[labels], body.cells[:, labels], times, body.cells[:, columns])


def _melt(body: Grid, names: Cells, labels: Cells, times: Cells, values: Cells) -> Grid:
    """A row for each value: its row's labels, its time and itself."""
    count = values.shape[1]
    times = np.broadcast_to(times, values.shape)
    rows = np.column_stack([labels.repeat(count, axis=0), times.ravel(), values.ravel()])
    cells = np.vstack([np.array([*names, "date", "value"], dtype=object), rows])
    return body.with_cells(cells, np.append(0, body.lines.repeat(count)))


def _dates_across(header: Cells, below: Cells, request: Request) -> Indices:
    """The columns that a row gives dates to: none, unless that row is a header of dates."""
    dates = read_dates(header, request.date_format)
    dated, none = np.flatnonzero(dates.found), np.arange(0)
    if len(set(header[dated])) < 2 or len(dated) <= (header[dated[0] :] != "").sum() / 2:
        return none
    bare, under = matches(header[dated], NUMERIC), read_dates(below[:4, dated], request.date_format)
    # A written date under a date makes this a row of data, whose values may pass for years.
    if not bare.all() and (under.found[0] & ~matches(under.cells[0], NUMERIC)).any():
        return none
    if bare.all() or (bare.mean() >= 0.5 and under.found[0].all()):
        # Four-digit values also pass for years: these must run in order, and head the table.
        years = dates.year[dated] + dates.month[dated] / 12
        if not in_order(years) or np.median(np.abs(np.diff(years))) > 10:
            return none
        if matches(header[: dated[0]], NUMERIC).any() or (not dated[0] and len(below) > 1):
            return none
        # Nor may the same years run on down a column.
        if len(below) > 3 and (np.abs(under.year - years) < 5).all(axis=0).any():
            return none
    # "Series start" above a table that has its dates down the side is not its header.
    left = np.append(header[: dated[0]], below[-3:, : dated[0]])
    side = read_dates(left[~matches(left, NUMERIC)], request.date_format).found.sum()
    years_down = _year_column(below[:, :1]) is not None and dated[0] > 0
    return none if side >= min(2, len(below)) or years_down else dated


def _turn(body: Grid, header: Cells, dated: Indices, request: Request) -> Grid:
    """Make each row a column, headed by its name and then by each of its labels."""
    values = body.cells[:, dated]
    data = matches(values, NUMERIC) | (matches(values, MISSING) & (values != ""))
    if not (rows := np.flatnonzero(data.any(axis=1))).size:
        raise DataError("The header has dates, but no row has numbers. Check the file.")
    body = body.take(slice(rows[0], rows[-1] + 1))
    body.require_aligned()
    beyond = matches(body.cells[:, np.flatnonzero(header != "")[-1] + 1 :], NUMERIC).any(axis=1)
    if body.separator and beyond.any():
        body.refuse_width(int(np.argmax(beyond)))
    _account_for_undated(body, header, dated, request)
    titles, labels = _unpacked(header[: dated[0]], body.cells[:, : dated[0]])
    values = body.cells[:, dated]
    request.notes.append("Dates run across the header.")
    if request.id_column:
        picked = _picked(labels, request.columns)
        return _melt(body.take(picked), titles, labels[picked], header[dated], values[picked])
    names = _row_names(labels, body)
    if len(names) > limits.SERIES and not request.columns:
        unique = [i for i, title in enumerate(titles) if len(set(labels[:, i])) == len(labels)]
        raise DataError(
            f"Dates run across the header, and each of the {len(names):,} rows is a series: "
            f"{some(names, 4)}. Pick rows by any of their labels, such as columns={names[0]!r}, or "
            f"read them all with {either('id_column', titles[unique] if unique else ['NAME'])}."
        )
    side = np.array(["date", *[""] * len(titles), *header[dated]], dtype=object)
    cells = np.column_stack([side, np.vstack([np.array(names, dtype=object), labels.T, values.T])])
    lines = np.append(np.zeros(1 + len(titles), dtype=np.intp), dated + 1)
    return replace(body.with_cells(cells, lines), unit="column")


def _account_for_undated(body: Grid, header: Cells, dated: Indices, request: Request) -> None:
    """Note other columns of numbers. Among the dates, one headed by digits is a mistyped date."""
    others = np.setdiff1d(np.arange(dated[0], len(header)), dated)
    others = others[matches(body.cells[:, others], NUMERIC).any(axis=0) & (header[others] != "")]
    mistyped = matches(header[others], r".*\d.*\d.*") & ~matches(header[others], SUMMARY)
    # A column for each date, such as "2020 rank", is no slip.
    if mistyped.sum() < len(dated) / 4:
        for i in others[mistyped & (others < dated[-1])]:
            raise DataError(
                f"The time above {position_name(i)}, {header[i]!r}, cannot be read, though the "
                "column has numbers. Correct or delete it."
            )
    if others.size:
        request.notes.append(f"Skipped the columns {some(header[others])}.")


def _unpacked(titles: Cells, labels: Cells) -> tuple[Cells, Cells]:
    """A column for each label, where Eurostat packs them into one under "unit,geo"."""
    commas = {label.count(",") for label in (*titles[:1], *labels[:, :1].ravel())}
    if len(titles) == len(commas) == 1 and commas != {0}:
        titles = np.array(titles[0].partition("\\")[0].split(","), dtype=object)
        labels = np.array([label.split(",") for label in labels[:, 0]], dtype=object)
    return titles, labels


def _picked(labels: Cells, names: tuple[str, ...]) -> Mask:
    """The rows that have one of `names` among their labels; all, if there are no names."""
    picked, find = np.full(len(labels), not names), Finder(labels.T)
    for name in names:
        if not (rows := find(name)):
            raise UnknownNameError(f"No row is labelled {name!r}. Change columns=NAMES.", name)
        picked[rows] = True
    return picked


def _row_names(labels: Cells, body: Grid) -> list[str]:
    """The first column of words that tells the rows apart, or all that vary."""
    words = labels[:, ~matches(labels, f"{NUMERIC}|").all(axis=0)]
    words = words if words.size else labels
    kinds = np.array([len(set(column)) for column in words.T], dtype=int)
    unique = np.flatnonzero((kinds == len(words)) & (words != "").all(axis=0))
    used = words[:, unique[:1] if unique.size else kinds > 1]
    return [tidy(" ".join(row)) or body.place(i) for i, row in enumerate(used)]
