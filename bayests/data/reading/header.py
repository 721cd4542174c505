"""Which of the rows above the data names the columns."""

from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from bayests.data.reading.dates import read_dates
from bayests.data.reading.grid import (
    TOP,
    Cells,
    Finder,
    Grid,
    carried_on,
    matches,
    position_name,
    tidy,
)
from bayests.data.reading.numbers import NUMERIC
from bayests.data.reading.request import Request, UnknownNameError, some
from bayests.data.reading.roles import role_of
from bayests.errors import DataError, counted
from bayests.maths.arrays import Indices, Mask

_METADATA = r".*\b(units?|einheit|source|quelle|notes?|stand|update[ds]?|transform|factors)\b.*"


@dataclass(frozen=True)
class Header:
    """A name for each column, and all the cells above the data, which also serve to pick one."""

    names: list[str]
    cells: Cells

    @cached_property
    def _finders(self) -> list[Finder]:
        places = [position_name(i) for i in range(len(self.names))]
        return [Finder(np.array(rows, object)) for rows in ([self.names], self.cells, [places])]

    def find(self, option: str, name: str) -> int:
        """The one column that `name` stands for."""
        for finder in self._finders:
            if len(found := finder(name)) == 1:
                return found[0]
            if found:
                raise DataError(
                    f"{option}={name!r} fits several: {some(self.names[i] for i in found)}. Give "
                    f"a full name, or a position such as {option}={position_name(found[0])!r}."
                )
        near = get_close_matches(name, self.names)
        raise UnknownNameError(
            f"{option}={name!r} is not in the file. Choose from {some([*near, *self.names], 12)}.",
            name,
        )


def find_header(grid: Grid, rows: Indices, times: list[int], request: Request) -> Header:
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
                f"The last columns are missing in {counted(short.sum(), 'short row')}, from "
                f"{body.place(np.argmax(short))}."
            )
    if grid.unit != "column" and (skipped := rows[0] - (best is not None)):
        request.notes.append(
            f"Skipped {counted(skipped, 'row')} of titles or metadata above the data."
        )
    return Header([name or position_name(i) for i, name in enumerate(names)], above.cells)


def _best_row(above: Grid, used: Mask, times: list[int]) -> int | None:
    """The row that names the time, else the one with the most distinct words over the series."""
    cells = above.cells[:, used]
    words = ~matches(cells, f"{NUMERIC}|") & ~read_dates(cells).found
    keys = above.cells[:, times[0]] if times else np.full(len(cells), "", dtype=object)
    labelled = ~matches(keys, f"{_METADATA}|") & ~matches(cells, r"[(\[].*|%|").all(axis=1)

    def merit(row: int) -> tuple[int, ...]:
        last = row == len(cells) - 1
        timed = bool(role_of(keys[row])) and (cells[row] != "").mean() > 0.5
        return (
            timed,
            len(set(cells[row, words[row]])),
            last and not timed and (labelled[row] or not times),
            above.blocks[row],
            -row,
        )

    return max(map(int, np.flatnonzero((cells != "").any(axis=1))), key=merit, default=None)


def _names(above: Grid, best: int) -> list[str]:
    """That row's names. The rows around it fill its blanks and tell its repeats apart."""
    names = [tidy(cell) for cell in above.cells[best]]
    near = [row for row in np.flatnonzero(above.blocks == above.blocks[best]) if row != best]
    for row in sorted(near, key=lambda row: abs(row - best)):
        counts, cells = Counter(names), above.cells[row]
        filled = [
            tidy(f"{name} {group}" if name and counts[name] > 1 else name or cell)
            for name, cell, group in zip(names, cells, carried_on(cells, cells != ""), strict=True)
        ]
        if len(set(filled) - {""}) > len(set(names) - {""}):
            names = filled
    return names
