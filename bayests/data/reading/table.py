"""From a grid to the frame: the times, the series, and their order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayests.data.reading.axis import find_axis, role_of
from bayests.data.reading.dates import DAILY, Dates, read_dates
from bayests.data.reading.folding import unfold
from bayests.data.reading.grid import Grid, Mask, matches
from bayests.data.reading.labels import Axis
from bayests.data.reading.layout import Header, dated_rows, find_header, undated_rows
from bayests.data.reading.numbers import NUMERIC, Floats
from bayests.data.reading.request import FREQUENCIES, Request, either, some
from bayests.data.reading.series import read_series
from bayests.data.reading.stamps import to_index
from bayests.errors import DataError

_DAYS_APART = dict(zip(FREQUENCIES, (365, 182, 91, 30, 7, 1), strict=True))


def to_frame(grid: Grid, request: Request) -> pd.DataFrame:
    """The series in a grid, oldest row first; in long form if the request has an id column."""
    if not len(grid.cells):
        raise DataError("The file is empty. Export it again.")
    unfolded = unfold(grid, request)
    if unfolded is not grid:
        columns = () if request.id_column else request.columns  # They have picked the rows.
        grid, request = unfolded, replace(request, date_column=("date",), columns=columns)
    axis = find_axis(grid, request)
    index: pd.Index
    if axis is None:
        rows = undated_rows(grid, request)
        header = find_header(grid, rows, [], request)
        index = pd.RangeIndex(len(rows))
        lines = grid.lines[rows]
        if grid.cells.shape[1] == 1 and (np.diff(lines) == 1).any():
            index = pd.Index(lines - lines[0])  # In a lone column, a blank line is a gap.
        request.notes.insert(0, "There is no time column: rows are numbered in the file's order.")
        times, labels = [], np.asarray(index)
    else:
        dates = read_dates(axis.labels, request.date_format) if axis.counts is None else None
        dated = dates.found if dates else ~np.isnan(np.asarray(axis.counts))
        rows = dated_rows(grid, axis, dated, request)
        header = find_header(grid, rows, axis.columns, request)
        if dates:
            rows = rows[_one_frequency(dates.take(rows), request)]
            index = _date_index(dates.take(rows), grid, request)
        else:
            index = _count_index(np.asarray(axis.counts)[rows], request)
        request.notes.insert(0, _describe(axis, header, index))
        times, labels = axis.columns, axis.labels[rows]

    body = grid.take(rows)
    ids = [header.find("id_column", name) for name in request.id_column]
    keys = _keys(body, ids)
    if not request.date_column and not isinstance(index, pd.DatetimeIndex):
        _require_no_dates(body, header, ids)
    if axis is None and ids:
        index = pd.Index(pd.Series(keys).groupby(keys).cumcount())
    _require_distinct(body, header, index, keys, times, labels, request)
    frame = read_series(body, header, index, [*times, *ids], labels, request)
    if ids:
        order = np.lexsort((index.argsort().argsort(), pd.factorize(keys)[0]))
        long = pd.DataFrame({"unique_id": keys, "ds": index, "y": frame.iloc[:, 0].to_numpy()})
        return long.iloc[order].reset_index(drop=True)
    if not index.is_monotonic_increasing:
        request.notes.append("Rows were sorted, oldest first.")
    return frame.sort_index()


def _describe(axis: Axis, header: Header, index: pd.Index) -> str:
    first, last = (str(end).removesuffix(" 00:00:00") for end in (index.min(), index.max()))
    names = some(header.names[i] for i in axis.columns)
    return f"Time is in {names}: {len(index):,} rows from {first} to {last}."


def _require_no_dates(body: Grid, header: Header, ids: list[int]) -> None:
    """Dates in an unknown form must not be passed over: the rows might be newest first."""
    sample = body.sample()
    text = (~matches(sample, f"{NUMERIC}|")).mean(axis=0) > 0.5
    datelike = matches(sample, r".*(\d[-/.:]\w|\w[-/.:]\d|(19|20)\d\d).*").mean(axis=0) > 0.5
    datelike &= (sample != sample[0]).any(axis=0)
    for i in np.flatnonzero(text):
        if i not in ids and (datelike[i] or role_of(header.names[i])):
            raise DataError(
                f"The dates in {header.names[i]!r}, such as {some(sample[:2, i])}, cannot be read. "
                "Give their form, such as date_format='%d/%m/%Y', or set date_column='none' to "
                "take the rows in the file's order."
            )


def _one_frequency(dates: Dates, request: Request) -> Mask:
    """The rows of one frequency, where years, quarters and months share a column."""
    kinds, counts = np.unique(dates.frequencies, return_counts=True)
    names = [FREQUENCIES[kind] for kind in kinds]
    if request.frequency in names:
        wanted: Mask = dates.frequencies == FREQUENCIES.index(str(request.frequency))
        if not wanted.all():
            request.notes.append(f"Skipped {(~wanted).sum():,} row(s) of other frequencies.")
        return wanted
    if len(kinds) > 1 or (request.frequency and kinds[0] != DAILY):
        examples = [dates.cells[np.argmax(dates.frequencies == kind)] for kind in kinds]
        held = ", ".join(
            f"{count:,} {name} like {example!r}"
            for count, name, example in zip(counts, names, examples, strict=True)
        )
        raise DataError(f"The file's rows are {held}. Set {either('frequency', names)}.")
    return dates.found


def _date_index(dates: Dates, grid: Grid, request: Request) -> pd.DatetimeIndex:
    index = to_index(dates, grid.zone, request).rename("date")
    if request.frequency and dates.frequencies[0] == DAILY and index.nunique() > 1:
        apart = np.median(np.diff(np.unique(index.values))) / np.timedelta64(1, "D")
        if abs(apart / _DAYS_APART[request.frequency] - 1) > 0.1:
            raise DataError(
                f"frequency={request.frequency!r} picks among a file's rows and does not resample, "
                f"but these are {apart:g} day(s) apart. Leave it out."
            )
    return index


def _count_index(counts: Floats, request: Request) -> pd.Index:
    """Whole numbers as they are; times such as 0.0, 0.1, 0.3 as steps 0, 1, 3."""
    if np.abs(counts).max() < 2**53 and (counts % 1 == 0).all():
        return pd.Index(counts.astype(np.int64))
    times, places = np.unique(counts, return_inverse=True)
    gaps = np.diff(np.clip(times, -1e18, 1e18))
    step = np.sort(gaps)[len(gaps) // 3] if gaps.size else 1
    if not gaps.sum() < 1e15 * step or (np.abs(gaps / step - np.round(gaps / step)) > 0.2).any():
        raise DataError(
            f"The times {some(times[:4])} are not evenly spaced. Set date_column=NAME, or "
            "date_column='none' to take the rows in the file's order."
        )
    request.notes.append(f"Times are counted in steps of {step:g} from {times[0]:g}.")
    return pd.Index(np.append(0, np.round(gaps / step)).cumsum().astype(np.int64)[places])


def _keys(body: Grid, ids: list[int]) -> np.ndarray:
    """The series that each row belongs to."""
    if not ids:
        return np.zeros(len(body.cells), dtype=int)
    if (blank := (body.cells[:, ids] == "").all(axis=1)).any():
        raise DataError(f"The id on {body.place(np.argmax(blank))} is blank. Fill it in.")
    keys: np.ndarray = body.cells[:, ids[0]]
    for i in ids[1:]:
        keys = keys + "/" + body.cells[:, i]
    return keys


def _require_distinct(
    body: Grid,
    header: Header,
    index: pd.Index,
    keys: np.ndarray,
    times: list[int],
    labels: np.ndarray,
    request: Request,
) -> None:
    repeated = pd.DataFrame({"key": keys, "time": index}).duplicated()
    if not repeated.any():
        return
    row = int(np.argmax(repeated))
    same = np.flatnonzero((index == index[row]) & (keys == keys[row]))
    cells = body.cells[same]
    kinds = np.array([len(set(column)) for column in cells.T])
    kinds[times] = 0
    # An id comes back on other dates, which a value seldom does.
    recurs = [len(set(column)) <= len(column) / 2 for column in body.cells[:100_000].T]
    varying = (kinds > 1) & (~matches(cells, f"{NUMERIC}|").all(axis=0) | recurs)
    varying &= (cells != "").all(axis=0)
    alone = [header.names[i] for i in np.flatnonzero(varying & (kinds == len(same)))]
    together = [*request.id_column, *(header.names[i] for i in np.flatnonzero(varying))]
    option = either("id_column", alone if alone and not request.id_column else [together])
    raise DataError(
        f"The time {labels[row]} is on both {body.place(same[0])} and {body.place(row)}. If the "
        f"file holds many series, set {option if varying.any() else 'id_column=NAME'}; if not, "
        "remove the repeat, or list the time's parts from the year down in date_column=NAMES."
    )
