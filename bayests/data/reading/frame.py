"""From a grid to the frame: the times, the series, and their order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayests.data.reading.axis import find_axis
from bayests.data.reading.body import Body, dated_body, require_no_dates, undated_body
from bayests.data.reading.folding import unfold
from bayests.data.reading.grid import Grid, matches
from bayests.data.reading.numbers import NUMERIC
from bayests.data.reading.request import Request, either
from bayests.data.reading.series import read_series
from bayests.errors import DataError


def to_frame(grid: Grid, request: Request) -> pd.DataFrame:
    """The series in a grid, oldest row first; in long form if the request has an id column."""
    if not len(grid.cells):
        raise DataError("The file is empty. Export it again.")
    unfolded = unfold(grid, request)
    if unfolded is not grid:
        columns = () if request.id_column else request.columns  # They have picked the rows.
        grid, request = unfolded, replace(request, date_column=("date",), columns=columns)
    axis = find_axis(grid, request)
    body = undated_body(grid, request) if axis is None else dated_body(grid, axis, request)
    ids = [body.header.find("id_column", name) for name in request.id_column]
    keys = _keys(body.grid, ids)
    if not request.date_column and not isinstance(body.index, pd.DatetimeIndex):
        require_no_dates(body, ids)
    if axis is None and ids:
        body = replace(body, index=pd.Index(pd.Series(keys).groupby(keys).cumcount()))
    _require_distinct(body, keys, request)
    frame, index = read_series(body, ids, request), body.index
    if ids:
        order = np.lexsort((index.argsort().argsort(), pd.factorize(keys)[0]))
        long = pd.DataFrame({"unique_id": keys, "ds": index, "y": frame.iloc[:, 0].to_numpy()})
        return long.iloc[order].reset_index(drop=True)
    if not index.is_monotonic_increasing:
        request.notes.append("Rows were sorted, oldest first.")
    return frame.sort_index()


def _keys(grid: Grid, ids: list[int]) -> np.ndarray:
    """The series that each row belongs to."""
    if not ids:
        return np.zeros(len(grid.cells), dtype=int)
    if (blank := (grid.cells[:, ids] == "").all(axis=1)).any():
        raise DataError(f"The id on {grid.place(np.argmax(blank))} is blank. Fill it in.")
    keys: np.ndarray = grid.cells[:, ids[0]]
    for i in ids[1:]:
        keys = keys + "/" + grid.cells[:, i]
    return keys


def _require_distinct(body: Body, keys: np.ndarray, request: Request) -> None:
    """Refuse a repeated time, naming the columns that would tell its rows apart."""
    grid, names, index = body.grid, body.header.names, body.index
    repeated = pd.DataFrame({"key": keys, "time": index}).duplicated()
    if not repeated.any():
        return
    row = int(np.argmax(repeated))
    same = np.flatnonzero((index == index[row]) & (keys == keys[row]))
    cells = grid.cells[same]
    kinds = np.array([len(set(column)) for column in cells.T])
    kinds[body.times] = 0
    # An id comes back on other dates, which a value seldom does.
    recurs = [len(set(column)) <= len(column) / 2 for column in grid.cells[:100_000].T]
    varying = (kinds > 1) & (~matches(cells, f"{NUMERIC}|").all(axis=0) | recurs)
    varying &= (cells != "").all(axis=0)
    alone = [names[i] for i in np.flatnonzero(varying & (kinds == len(same)))]
    together = [*request.id_column, *(names[i] for i in np.flatnonzero(varying))]
    option = either("id_column", alone if alone and not request.id_column else [together])
    remedy = (
        f"If the file holds many series, set {option if varying.any() else 'id_column=NAME'}; if "
        "not, add up or remove the repeats, or list the time's parts from the year down in "
        "date_column=NAMES."
    )
    local = isinstance(index, pd.DatetimeIndex) and index.tz is None
    if local and 1 <= index[row].hour <= 3 and not varying.any():
        remedy = f"If the clocks went back then, give the times UTC offsets. {remedy}"
    raise DataError(
        f"The time {body.labels[row]} is on both {grid.place(same[0])} and {grid.place(row)}. "
        f"{remedy}"
    )
