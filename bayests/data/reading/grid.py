"""A file's cells as text, before anything is known of their meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayests import limits
from bayests.data.reading.request import some
from bayests.errors import DataError
from bayests.maths.arrays import Indices, Mask

type Cells = NDArray[np.object_]

#: Rows times columns. Each cell is held as a Python string, of some 60 bytes.
MOST_CELLS = 50_000_000
#: Titles, notes and headers are looked for in this many rows at the top.
TOP = 200


@dataclass(frozen=True)
class Grid:
    """The rows of a file that are not blank."""

    #: ``(row, column)`` stripped strings, padded with "".
    cells: Cells
    #: Each row's line in the file, and the number of fields that it had.
    lines: Indices
    widths: Indices
    #: " " for runs of spaces; "" for a workbook or a Parquet file.
    separator: str = ""
    #: What `lines` count.
    unit: str = "row"
    #: A named time zone, which text with offsets cannot carry.
    zone: Any = None

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[int, Sequence[str]]], separator: str = "") -> Self:
        """Gather numbered rows of any lengths, stopping as soon as they pass the limits."""
        flat: list[str] = []
        lines, widths, width = [], [], 1
        for line, row in rows:
            flat += row
            lines.append(line)
            widths.append(len(row))
            if len(row) > width or not len(lines) % 1000:
                width = max(width, len(row))
                require_size(len(lines), width)
        cells = np.full((len(lines), width), "", dtype=object)
        counts = np.array(widths, dtype=np.intp)
        cells[np.arange(width) < counts[:, None]] = np.fromiter(map(str.strip, flat), object)
        grid = cls(
            cells, np.array(lines, dtype=np.intp), counts, separator, "line" if separator else "row"
        )
        return grid.take((cells != "").any(axis=1))

    def with_cells(self, cells: Cells, lines: Indices) -> Self:
        """A grid of other rows from the same file, none of them short."""
        return replace(self, cells=cells, lines=lines, widths=np.full(len(cells), cells.shape[1]))

    def take(self, rows: Any) -> Self:
        """The same grid with only these rows."""
        return replace(
            self, cells=self.cells[rows], lines=self.lines[rows], widths=self.widths[rows]
        )

    @property
    def blocks(self) -> Indices:
        """For each row, a number that it shares with the rows that no blank line parts from it."""
        return np.cumsum(np.diff(self.lines, prepend=0) > 1)

    def place(self, row: int | np.intp) -> str:
        """Where the user finds a row."""
        return f"{self.unit} {self.lines[row]}"

    def require_aligned(self) -> None:
        """Between runs of spaces, a blank or a stray word would shift the rest of its row."""
        if self.separator != " " or not len(self.widths):
            return
        usual = np.bincount(self.widths).argmax()
        # A word after the last number, such as "Provisional", shifts nothing.
        odd = (self.widths < usual) | matches(self.cells[:, usual:], r".*\d.*|[-.*]+").any(axis=1)
        if odd.any():
            self.refuse_width(int(np.argmax(odd)))

    def refuse_width(self, row: int) -> NoReturn:
        """Raise a `DataError` for a row whose fields do not fit the columns."""
        raise DataError(
            f"The fields on {self.place(row)} ({self.widths[row]} in all), "
            f"{some(self.cells[row], 5)}, do not fit the table's columns. Mark missing values and "
            "quote those that hold the separator, or set separator=CHARACTER."
        )

    def sample(self) -> Cells:
        """Rows from all through the table, in order: enough to tell what a column holds."""
        spread = np.linspace(0, len(self.cells) - 1, 60).astype(int)
        # Neighbours show the step between rows, and keep a panel's period from aliasing.
        return self.take(np.union1d(spread, np.maximum(spread - 1, 0))).cells

    def column(self, name: str) -> int | None:
        """The column with `name` near its top, in any letter case, or the one at "column 3"."""
        top = self.cells[:TOP]
        if found := np.nonzero(top == name)[1].tolist() or Finder(top)(name):
            return int(found[0])
        return {position_name(i): i for i in range(top.shape[1])}.get(name.casefold())


def position_name(column: int | np.intp) -> str:
    """The name of a column that has no other."""
    return f"column {column + 1}"


def tidy(name: str) -> str:
    """A name on one line, with single spaces."""
    return " ".join(name.split())


class Finder:
    """Finds columns by the cells that head them, in a time that does not grow with their number."""

    def __init__(self, cells: Cells) -> None:
        self._exact: dict[str, list[int]] = {}
        self._alike: dict[str, list[int]] = {}
        for (_, column), cell in np.ndenumerate(cells):
            self._exact.setdefault(cell, []).append(column)
            self._alike.setdefault(tidy(cell).casefold(), []).append(column)

    def __call__(self, name: str) -> list[int]:
        """The columns with `name`, topmost first; else those with it but for case and spacing."""
        found = self._exact.get(name) or self._alike.get(tidy(name).casefold(), [])
        return list(dict.fromkeys(found))


def carried_on(cells: Cells, written: Mask) -> Cells:
    """For each of a run of cells, the last `written` one: what a merged cell would have shown."""
    return cells[np.maximum.accumulate(np.where(written, np.arange(len(cells)), 0))]


def in_order(values: NDArray[Any]) -> bool:
    """Whether values run one way, as times do whether the oldest or the newest is first."""
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def matches(cells: Cells, pattern: str) -> Mask:
    """Which cells are wholly `pattern`, in any letter case. RE2 takes linear time on any text."""
    texts = pa.array(cells.ravel(), pa.large_string())
    found = pc.match_substring_regex(texts, f"(?is)^(?:{pattern})$")
    return np.asarray(found, dtype=bool).reshape(cells.shape)


def require_size(rows: int, columns: int) -> None:
    """Raise a `DataError` if a table is too large to read."""
    if rows > limits.ROWS or rows * columns > MOST_CELLS:
        raise DataError(
            f"The table has at least {rows:,} rows and {columns:,} columns, past the limit of "
            f"{limits.ROWS:,} rows or {MOST_CELLS:,} cells. Save the part you need as a new file."
        )
