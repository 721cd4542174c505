"""The sheets of Excel workbooks, as grids of text.

`pandas.read_excel` would fill the whole rectangle out to a stray cell before its size is known.
"""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from bayests.data.reading.grid import Grid, require_size
from bayests.data.reading.request import Request, failing

_EXCEL_ROWS = 1_048_576

#: Gives a sheet's first rows, or all of them for None.
type Sheet = Callable[[int | None], Grid]


def open_xlsx(data: bytes, request: Request) -> dict[str, Sheet]:
    """The visible sheets, and any hidden one that is asked for."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)

    def rows(sheet: Any) -> Iterator[Sequence[object]]:
        sheet.reset_dimensions()  # The stated size is often wrong, and would cut rows off.
        yield from sheet.iter_rows(values_only=True)

    return {
        sheet.title: partial(_sheet, partial(rows, sheet))
        for sheet in book.worksheets
        if sheet.sheet_state == "visible" or sheet.title == request.sheet
    }


def open_xls(data: bytes, request: Request) -> dict[str, Sheet]:
    """The same for the binary format of Excel 97."""
    import xlrd  # type: ignore[import-untyped]

    book = xlrd.open_workbook(file_contents=data, ragged_rows=True, logfile=io.StringIO())

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            stamp = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return stamp.time() if cell.value < 1 else stamp
        return "#N/A" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def rows(sheet: Any) -> Iterator[Sequence[object]]:
        return ([value(cell) for cell in row] for row in sheet.get_rows())

    return {
        sheet.name: partial(_sheet, partial(rows, sheet))
        for sheet in book.sheets()
        if not sheet.visibility or sheet.name == request.sheet
    }


def _sheet(rows: Callable[[], Iterable[Sequence[object]]], most: int | None) -> Grid:
    with failing("The workbook cannot be read"):
        kept, width = [], 1
        for number, row in enumerate(islice(rows(), most), 1):
            if number > _EXCEL_ROWS:
                raise ValueError(f"a sheet has more than {_EXCEL_ROWS:,} rows")
            if row.count(None) < len(row):
                kept.append((number, row))
                width = max(width, len(row))
                require_size(len(kept), width)
        return Grid.from_rows((number, [_written(cell) for cell in row]) for number, row in kept)


def _written(cell: object) -> str:
    """A typed cell as text that can be read back in one way only."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 is not 1234.
    # The cut keeps one long shared string from being copied into a million cells.
    return "" if cell is None else str(cell)[:300]
