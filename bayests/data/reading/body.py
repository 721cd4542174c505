"""The rows of data in a grid, with a time for each and a name for each column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayests.data.reading.dates import read_dates
from bayests.data.reading.grid import Cells, Grid, matches
from bayests.data.reading.header import Header, find_header
from bayests.data.reading.index import count_index, date_index, one_frequency
from bayests.data.reading.labels import Axis
from bayests.data.reading.numbers import NUMERIC
from bayests.data.reading.request import Request, some
from bayests.data.reading.roles import role_of
from bayests.data.reading.rows import dated_rows, undated_rows
from bayests.errors import DataError


@dataclass(frozen=True)
class Body:
    """A table's data, in the file's order and still as text."""

    grid: Grid
    header: Header
    index: pd.Index
    #: The columns that tell the time, and each row's time as a message gives it.
    times: list[int]
    labels: Cells


def dated_body(grid: Grid, axis: Axis, request: Request) -> Body:
    """The rows that have a time on `axis`."""
    if axis.counts is None:
        dates = read_dates(axis.labels, request.date_format)
        rows = dated_rows(grid, axis, dates.found, request)
        header = find_header(grid, rows, axis.columns, request)
        rows = rows[one_frequency(dates.take(rows), request)]
        index: pd.Index = date_index(dates.take(rows), grid.zone, request)
    else:
        rows = dated_rows(grid, axis, ~np.isnan(axis.counts), request)
        header = find_header(grid, rows, axis.columns, request)
        index = count_index(axis.counts[rows], request)
    first, last = (str(end).removesuffix(" 00:00:00") for end in (index.min(), index.max()))
    names = some(header.names[i] for i in axis.columns)
    request.notes.insert(0, f"Time is in {names}: {len(index):,} rows from {first} to {last}.")
    return Body(grid.take(rows), header, index, axis.columns, axis.labels[rows])


def undated_body(grid: Grid, request: Request) -> Body:
    """The rows of a table with no time, numbered from 0."""
    rows = undated_rows(grid, request)
    header, lines = find_header(grid, rows, [], request), grid.lines[rows]
    index: pd.Index = pd.RangeIndex(len(rows))
    if grid.cells.shape[1] == 1 and (np.diff(lines) == 1).any():
        index = pd.Index(lines - lines[0])  # In a lone column, a blank line is a gap.
    request.notes.insert(0, "There is no time column: rows are numbered in the file's order.")
    return Body(grid.take(rows), header, index, [], index.to_numpy(object))


def require_no_dates(body: Body, ids: list[int]) -> None:
    """Dates in an unknown form must not be passed over: the rows might be newest first."""
    sample, names = body.grid.sample(), body.header.names
    text = (~matches(sample, f"{NUMERIC}|")).mean(axis=0) > 0.5
    datelike = matches(sample, r".*(\d[-/.:]\w|\w[-/.:]\d|(19|20)\d\d).*").mean(axis=0) > 0.5
    datelike &= (sample != sample[0]).any(axis=0)
    for i in np.flatnonzero(text):
        if i not in ids and (datelike[i] or role_of(names[i])):
            raise DataError(
                f"The dates in {names[i]!r}, such as {some(sample[:2, i])}, cannot be read. "
                "Give their form, such as date_format='%d/%m/%Y', or set date_column='none' to "
                "take the rows in the file's order."
            )
