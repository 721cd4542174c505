"""Which rows are data, and which of the rows above them names the columns."""

from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from bayests.data.reading.axis import role_of
from bayests.data.reading.dates import read_dates
from bayests.data.reading.grid import (
    TOP,
    Cells,
    Grid,
    Mask,
    Positions,
    matches,
    position_name,
    tidy,
)
from bayests.data.reading.labels import Axis
from bayests.data.reading.numbers import MISSING, NUMERIC
from bayests.data.reading.request import Request, some
from bayests.errors import DataError

_SUMMARY = r"(grand )?(totals?|sum|summe|gesamt|insgesamt|mean|average|avg)\b.*|.* (total|average)"
_METADATA = r".*\b(units?|einheit|source|quelle|notes?|stand|update[ds]?|transform|factors)\b.*"


@dataclass(frozen=True)
class Header:
    """A name for each column, and all the cells above the data, which also serve to pick one."""

    names: list[str]
    cells: Cells

    def find(self, option: str, name: str) -> int:
        """The one column that `name` stands for."""
        above = np.vstack([np.array(self.names, dtype=object), self.cells])
        folded = np.frompyfunc(lambda cell: tidy(cell).casefold(), 1, 1)(above)
        key = tidy(name).casefold()
        places = np.array([[position_name(i) for i in range(len(self.names))]])
        for hits in (above[:1] == name, folded[:1] == key, folded == key, places == key):
            found = np.flatnonzero(hits.any(axis=0))
            if len(found) == 1:
                return int(found[0])
            if len(found):
                raise DataError(
                    f"{option}={name!r} fits several: {some(self.names[i] for i in found)}. Give "
                    f"a full name, or a position such as {option}={position_name(found[0])!r}."
                )
        near = get_close_matches(name, self.names)
        raise DataError(
            f"{option}={name!r} is not in the file. Choose from {some([*near, *self.names], 12)}."
        )


def dated_rows(grid: Grid, axis: Axis, dated: Mask, request: Request) -> Positions:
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
    rest = rest[~matches(grid.cells[rest], _SUMMARY).any(axis=1)]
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
    grid: Grid, between: Positions, first: int, series: Positions, axis: Axis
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


def undated_rows(grid: Grid, request: Request) -> Positions:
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
    totals = matches(grid.cells[max(first, last - TOP) : last + 1], _SUMMARY).any(axis=1)
    rows = np.arange(first, last + 1 - (len(totals) > 1 and totals[-1] and totals.sum() == 1))
    if not rows.size:
        raise DataError("The file has a header but no rows of data. Check the file.")
    _note_skipped(grid, rows, request)
    return rows


def _note_skipped(grid: Grid, rows: Positions, request: Request) -> None:
    later = np.setdiff1d(np.arange(rows[0], len(grid.cells)), rows, assume_unique=True)
    if later.size:
        firsts = (next(filter(None, row), "") for row in grid.cells[later[:3]])
        request.notes.append(
            f"Skipped {len(later):,} row(s) that are not data, from {grid.place(later[0])}: "
            f"{some(firsts)}."
        )


def find_header(grid: Grid, rows: Positions, times: list[int], request: Request) -> Header:
    """Choose the row of names among the titles, codes and units above the data."""
    above, body = grid.take(slice(max(0, rows[0] - TOP), rows[0])), grid.take(rows)
    body.require_aligned()
    if grid.separator == " ":  # Only a line with a word for each column can name them.
        above = above.take(above.widths == body.widths.min())
    used = (body.sample() != "").any(axis=0)
    used[times] = False
    best = _best_row(above, used, times)
    names, delimited = [""] * len(used), grid.separator not in ("", " ")
    if best is None:
        if delimited and (body.cells[:, body.widths.min() :] != "").any():
            body.refuse_width(int(np.argmax(body.widths != body.widths[0])))
        request.notes.append("There is no header, so columns are named by position.")
    else:
        if delimited and (extra := body.cells[:, above.widths[best] :] != "").any():
            body.refuse_width(int(np.argmax(extra.any(axis=1))))
        names = _names(above, best)
        if 0 in times and best < len(above.cells) - 1 and not role_of(names[0]):
            names[0] = ""  # A key such as "Title", which does not name the times.
        if delimited and (short := body.widths <= np.flatnonzero(used).max(initial=0)).any():
            request.notes.append(
                f"{short.sum():,} row(s) end early, from {body.place(np.argmax(short))}. "
                "Their last columns are missing."
            )
    if grid.unit != "column" and (skipped := rows[0] - (best is not None)):
        request.notes.append(f"Skipped {skipped:,} row(s) of titles or metadata above the data.")
    return Header([name or position_name(i) for i, name in enumerate(names)], above.cells)


def _best_row(above: Grid, used: Mask, times: list[int]) -> int | None:
    cells = above.cells[:, used]
    words = ~matches(cells, f"{NUMERIC}|") & ~read_dates(cells).found
    keys = above.cells[:, times[0]] if times else np.full(len(cells), "", dtype=object)
    labelled = ~matches(keys, f"{_METADATA}|") & ~matches(cells, r"[(\[].*|%|").all(axis=1)
    blocks = np.cumsum(np.diff(above.lines, prepend=0) > 1)

    def merit(row: int) -> tuple[int, ...]:
        last = row == len(cells) - 1
        timed = bool(role_of(keys[row])) and (cells[row] != "").mean() > 0.5
        return (
            timed,
            len(set(cells[row, words[row]])),
            last and not timed and (labelled[row] or not times),
            blocks[row],
            -row,
        )

    return max(map(int, np.flatnonzero((cells != "").any(axis=1))), key=merit, default=None)


def _names(above: Grid, best: int) -> list[str]:
    """That row's names. The rows around it fill its blanks and tell its repeats apart."""
    names = [tidy(cell) for cell in above.cells[best]]
    blocks = np.cumsum(np.diff(above.lines, prepend=0) > 1)
    near = [row for row in np.flatnonzero(blocks == blocks[best]) if row != best]
    for row in sorted(near, key=lambda row: abs(row - best)):
        counts, group, filled = Counter(names), "", []
        for name, cell in zip(names, above.cells[row], strict=True):
            group = tidy(cell) or group  # A merged cell is written over its first column only.
            filled.append(
                f"{name} {group}".strip() if name and counts[name] > 1 else name or tidy(cell)
            )
        if len(set(filled) - {""}) > len(set(names) - {""}):
            names = filled
    return names
