"""Which rows are data, among the titles, totals and notes."""

import numpy as np

from bayests.data.reading.grid import TOP, Grid, matches
from bayests.data.reading.labels import Axis
from bayests.data.reading.numbers import MISSING, NUMERIC, SUMMARY
from bayests.data.reading.request import Request, some
from bayests.data.reading.roles import role_of
from bayests.errors import DataError, counted
from bayests.maths.arrays import Indices, Mask


def dated_rows(grid: Grid, axis: Axis, dated: Mask, request: Request) -> Indices:
    """The rows of data. A row with numbers whose time cannot be read is an error, not a gap."""
    others = np.delete(np.arange(grid.cells.shape[1]), axis.columns)
    rows = np.flatnonzero(dated)
    if not rows.size:
        raise DataError(
            f"No dates can be read in {some(axis.labels[axis.labels != ''][:4])}. Set "
            "date_column=NAME, or give their form, such as date_format='%d/%m/%Y'."
        )
    # Dates that stand apart above the first numbers are part of the title.
    first = int(np.argmax(matches(grid.cells[rows[:TOP]][:, others], NUMERIC).any(axis=1)))
    while first and rows[first - 1] == rows[first] - 1:
        first -= 1
    rows = rows[first:]
    spread = rows[:: 1 + len(rows) // TOP]
    series = others[matches(grid.cells[spread][:, others], NUMERIC).any(axis=0)]
    rest = np.flatnonzero(~dated)
    _require_one_table(grid, rest[(rest > rows[0]) & (rest < rows[-1])], rows[0], series, axis)
    rest = rest[matches(grid.cells[rest][:, series], NUMERIC).any(axis=1)]
    rest = rest[~matches(grid.cells[rest], SUMMARY).any(axis=1)]
    inside = (rest > rows[0]) & (rest < rows[-1])
    # At either end, only a row that touches the data and has digits for a time is a bad date.
    touching = (rest == rows[0] - 1) | (rest == rows[-1] + 1)
    bad = rest[inside | touching & matches(axis.labels[rest], r".*\d.*\d.*")]
    if bad.size:
        raise DataError(
            f"The time on {grid.place(bad[0])}, {axis.labels[bad[0]]!r}, cannot be read, though "
            "the row has numbers. Correct or delete it, or give the form of all the dates, such as "
            "date_format='%d/%m/%Y'."
        )
    _note_skipped(grid, rows, request)
    return rows


def _require_one_table(
    grid: Grid, between: Indices, first: int, series: Indices, axis: Axis
) -> None:
    """A new header among the data begins another table, whose rows are of other series."""
    headers = {tuple(row) for row in grid.cells[:first][:, series]}
    words = ~matches(grid.cells[between][:, series], f"{NUMERIC}|{MISSING}").any(axis=1)
    for row in between[words] if series.size else ():
        key = grid.cells[row, axis.columns[0]]
        if (not key or role_of(key)) and tuple(grid.cells[row, series]) not in headers:
            raise DataError(
                f"Another table, of {some(grid.cells[row, series])}, begins on {grid.place(row)}. "
                "Save each table as a file of its own."
            )


def undated_rows(grid: Grid, request: Request) -> Indices:
    """The rows of data in a table with no time: from its first numbers to its last."""
    numbers = matches(grid.cells, NUMERIC)
    counts = numbers.sum(axis=0)
    series = counts > counts.max() / 2
    filled = numbers[:, series].any(axis=1)
    clean = (numbers[:, series] | matches(grid.cells[:, series], MISSING)).all(axis=1)
    if not filled.any():
        raise DataError(
            f"The file has no rows of numbers. It begins with {some(grid.cells[0])}. Export it "
            "again or, if its fields are divided in an unusual way, set separator=CHARACTER."
        )
    first, last = int(np.argmax(filled & clean)), int(np.flatnonzero(filled)[-1])
    while first > 1 and (filled | clean)[first - 1]:
        first -= 1
    while last + 1 < len(clean) and clean[last + 1]:
        last += 1
    # pandas heads unnamed columns with 0, 1, 2; a Parquet file's names are its row 0.
    if not grid.lines[0] or list(grid.cells[0]) == [str(i) for i in range(max(2, len(series)))]:
        first = max(first, 1)
    totals = matches(grid.cells[max(first, last - TOP) : last + 1], SUMMARY).any(axis=1)
    if len(totals) > 1 and totals[-1] and totals.sum() == 1:
        last -= 1
    rows = np.arange(first, last + 1)
    if not rows.size:
        raise DataError("The file has a header but no rows of data. Check the file.")
    _note_skipped(grid, rows, request)
    return rows


def _note_skipped(grid: Grid, rows: Indices, request: Request) -> None:
    later = np.setdiff1d(np.arange(rows[0], len(grid.cells)), rows, assume_unique=True)
    if later.size:
        firsts = (next(filter(None, row), "") for row in grid.cells[later[:3]])
        request.notes.append(
            f"Skipped {counted(len(later), 'row')} without data, from {grid.place(later[0])}: "
            f"{some(firsts)}."
        )
