"""A user's file as a dated DataFrame.

The steps, in order:

1. `formats`, with `text` and `workbooks`, turns the file into a `grid` of text.
2. `folding` makes time run down the grid.
3. `axis` finds the time by `roles` and `dates`, and `labels` writes it out for each row.
4. `body` takes the `rows` of data, their `header` and their `index`.
5. `series` reads the `numbers`, less any `codes` for missing ones, and `frame` orders them.
"""

from collections.abc import Sequence
from os import PathLike

import pandas as pd

from bayests.data.paths import expanded
from bayests.data.reading.formats import open_sheets
from bayests.data.reading.frame import to_frame
from bayests.data.reading.grid import TOP, Grid, matches
from bayests.data.reading.numbers import NUMERIC
from bayests.data.reading.request import Request, as_texts, either
from bayests.data.reading.workbooks import Sheet
from bayests.errors import DataError

__all__ = ["read"]


def read(
    path: str | PathLike[str],
    columns: str | Sequence[str] | None = None,
    *,
    id_column: str | Sequence[str] | None = None,
    date_column: str | Sequence[str] | None = None,
    dayfirst: bool | None = None,
    date_format: str | None = None,
    frequency: str | None = None,
    decimal: str | None = None,
    missing: str | float | Sequence[str | float] | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read the time series in a local CSV, text, Excel or Parquet file.

    Most files need no options. Where a file can be read in two ways, the error names the option
    that settles it.

    Parameters
    ----------
    path
        The file. Its format is told from its content; it may be gzipped.
    columns
        The series to keep, by name, by another header cell such as a code, or as ``"column 3"``.
        Where dates run across the header, these pick rows. Default: every series.
    id_column
        The column, or columns, that name the series in a file of many.
    date_column
        The column of times; or its parts, in the order year, month, day, hour; or ``"none"`` to
        number the rows in the file's order.
    dayfirst
        Whether 01/02/2020 is the first of February.
    date_format
        A `strptime` format, for dates in a form that is not recognised.
    frequency
        The rows to keep where frequencies are stacked: ``"annual"``, ``"semiannual"``,
        ``"quarterly"``, ``"monthly"``, ``"weekly"`` or ``"daily"``. Nothing is resampled.
    decimal
        The decimal mark, ``"."`` or ``","``.
    missing
        More marks or numbers that stand for a missing value. With ``"none"`` among them, codes
        such as -99.99 are kept as values.
    sheet
        The name of a workbook's sheet.
    separator
        The character between fields; ``" "`` for any run of spaces.
    encoding
        The encoding of text that is not UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    pandas.DataFrame
        Array, ``(time, series)``, oldest row first, with NaN where a value is missing. Periods
        are dated by their first day; a file without dates gets an integer index. With
        `id_column`, the columns are ``unique_id, ds, y``. ``attrs["notes"]`` lists what was
        found, skipped and taken as missing.

    Raises
    ------
    DataError
        If the file is unreadable, ambiguous or too large.
    """
    if not isinstance(path, str | PathLike):
        raise DataError(f"path must be the path of a local file, not a {type(path).__name__}.")
    request = Request(
        columns=as_texts(columns),
        id_column=as_texts(id_column),
        date_column=as_texts(date_column),
        dayfirst=dayfirst,
        date_format=date_format,
        frequency=frequency,
        decimal=decimal,
        missing=as_texts(missing),
        sheet=None if sheet is None else str(sheet),
        separator="\t" if separator in ("\\t", "tab") else separator,
        encoding=encoding,
    )
    sheets = open_sheets(expanded(path), request)
    name = _choose_sheet(sheets, request)
    frame = to_frame(sheets[name](None), request)
    if len(sheets) > 1:
        request.notes.insert(0, f"Read the sheet {name!r}.")
    frame.attrs["notes"] = request.notes
    return frame


def _choose_sheet(sheets: dict[str, Sheet], request: Request) -> str:
    """The sheet asked for, or the only one that could hold the series."""
    if request.sheet is not None:
        if request.sheet not in sheets:
            remedy = "Leave it out" if "" in sheets else f"Set {either('sheet', sheets)}"
            raise DataError(f"The file has no sheet {request.sheet!r}. {remedy}.")
        return request.sheet
    names = list(sheets)
    if len(names) > 1:
        tops = {name: sheets[name](TOP) for name in names}
        names = [name for name in names if _holds_numbers(tops[name])] or names
        names = [
            name for name in names if all(tops[name].column(c) is not None for c in request.columns)
        ] or names
    if len(names) != 1:
        raise DataError(f"The workbook has {len(names)} sheets. Set {either('sheet', names)}.")
    return names[0]


def _holds_numbers(grid: Grid) -> bool:
    """Whether a sheet is more than a cover or a page of notes."""
    return bool(matches(grid.cells, NUMERIC).sum() > max(1, len(grid.cells) / 4))
