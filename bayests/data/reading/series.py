"""Which columns are series, and their values."""

from collections import Counter

import numpy as np
import pandas as pd

from bayests.data.reading.body import Body
from bayests.data.reading.codes import blank_codes
from bayests.data.reading.dates import read_dates
from bayests.data.reading.grid import in_order, matches, position_name
from bayests.data.reading.numbers import PLAIN, choose_decimal, read_numbers
from bayests.data.reading.request import Request, either, some
from bayests.data.reading.roles import role_of
from bayests.errors import DataError, counted
from bayests.maths.arrays import Array, Mask

#: What long tables call their one column of values.
_VALUE_NAMES = ("obs_value", "observation value", "value", "y", "wert", "valeur")
_CODE_NAMES = r"(.*[ _])?(id|code|no|stn|station|lat|latitude|lon|longitude|elevation)"


def read_series(body: Body, ids: list[int], request: Request) -> pd.DataFrame:
    """The series that are asked for, or else all beside the times and the `ids`."""
    grid, header, taken = body.grid, body.header, [*body.times, *ids]
    chosen = [header.find("columns", name) for name in request.columns]
    cells = grid.cells.copy()
    cells[:, [i for i in taken if i not in chosen]] = ""  # Dates are slow to rule out as numbers.
    numbers = read_numbers(cells, request)
    found = numbers.found
    numeric = found.sum(axis=0) > (~found & ~numbers.absent).sum(axis=0)
    if chosen:
        names = [
            header.names[i] if name.casefold() == header.names[i].casefold() else name
            for name, i in zip(request.columns, chosen, strict=True)
        ]
    else:
        chosen = _default_columns(body, numbers.values, np.flatnonzero(numeric).tolist(), request)
        names = [header.names[i] for i in chosen]
        _account_for_rest(body, taken, chosen, request)
    _require_usable_names(names, chosen, request)
    if body.times and not (request.columns and request.date_column):
        _require_own_dates(body, numeric, chosen)

    # Those who write 31.01.2020 may write 1.234 for a thousand, as those who use semicolons do.
    dotted = grid.separator != "," and matches(grid.cells[:1], r"\d+\.\d+\.\d{4}.*").any()
    values = choose_decimal(numbers, numeric, chosen, ";" if dotted else grid.separator, request)
    cells, absent = grid.cells[:, chosen], numbers.absent[:, chosen]
    for row, i in np.argwhere(np.isnan(values) & ~absent)[:1]:
        remedy = f"set missing={cells[row, i]!r} if it marks a missing value"
        if found[row, chosen[i]]:
            remedy = f"set {either('decimal', '.,')}"
        raise DataError(
            f"{cells[row, i]!r} in {names[i]!r} at {body.labels[row]} ({grid.place(row)}) is not a "
            f"number like the others. Correct it, {remedy}, or pick other columns=NAMES."
        )
    if absent.any():
        marks = (mark or "(blank)" for mark in pd.unique(cells[absent]))
        request.notes.append(f"Missing: {counted(absent.sum(), 'value')}, marked {some(marks)}.")
    dressed = cells[~absent & (~matches(cells, PLAIN) | (values != numbers.point[:, chosen]))]
    if dressed.size:
        request.notes.append(
            f"Read {dressed[0]!r} as {values[cells == dressed[0]][0]:.12g}, and others likewise."
        )
    blank_codes(values, names, request)
    return pd.DataFrame(values, index=body.index, columns=names)


def _account_for_rest(body: Body, taken: list[int], chosen: list[int], request: Request) -> None:
    """Note the columns that were passed over, or refuse the file if all were."""
    cells = body.grid.cells
    if not chosen:
        examples = filter(None, np.delete(cells[:2], taken, axis=1).ravel())
        raise DataError(
            "No column holds a series of numbers. Beside the times there is "
            f"{some(examples) or 'nothing'}. Check the file, or set missing=MARK or "
            "separator=CHARACTER."
        )
    used, known = (cells != "").any(axis=0), {*taken, *chosen}
    skipped = [
        name
        for i, name in enumerate(body.header.names)
        if i not in known and (used[i] or name != position_name(i))
    ]
    if skipped:
        request.notes.append(f"Skipped columns that are not series: {some(skipped)}.")


def _require_own_dates(body: Body, numeric: Mask, chosen: list[int]) -> None:
    """Of tables side by side, each has its own dates, and the rows of one are not another's."""
    cells, above, main = body.grid.cells, body.header.cells, body.times[0]
    sample, names = body.grid.sample(), body.header.names
    roles = np.array([role_of(name) for name in names])
    after_blank = np.append(False, (sample[:, :-1] == "").all(axis=0))
    headed_alike = ((above == above[:, [main]]) & (above != "")).any(axis=0)
    written = ~numeric & (after_blank | headed_alike | (roles == "date"))
    starts = [main]
    for i in np.flatnonzero(written | (headed_alike & (roles == "year"))).tolist():
        apart = numeric[min(i, main) + 1 : max(i, main)].any()
        if apart and read_dates(sample[:, i]).found.sum() > (sample[:, i] != "").sum() / 2:
            starts.append(i)
    for i in chosen:
        own = max((start for start in starts if start < i), default=main)
        if own != main and ((cells[:, own] != cells[:, main]) & (cells[:, i] != "")).any():
            raise DataError(
                f"{names[i]!r} follows other dates than {position_name(main)}, as if tables stood "
                f"side by side. Name a table's dates and its series, as in date_column="
                f"{position_name(own)!r} with columns={names[i]!r}."
            )


def _require_usable_names(names: list[str], chosen: list[int], request: Request) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise DataError(
            f"{count} columns are named {name!r}. Rename them, or pick by position, such as "
            f"columns={position_name(chosen[names.index(name)])!r}."
        )
    if request.id_column and len(chosen) > 1:
        raise DataError(f"Many series share one column of values. Set {either('columns', names)}.")


def _default_columns(body: Body, values: Array, columns: list[int], request: Request) -> list[int]:
    """The columns of numbers, less those that restate the time, count rows or hold codes."""
    header, index = body.header, body.index
    names = [name.casefold() for name in header.names]
    kept = [i for i in columns if not _tells_time(values[:, i], header.names[i], i, index)]
    main = next((i for name in _VALUE_NAMES for i in kept if names[i] == name), None)
    if main is not None and (names[main] in _VALUE_NAMES[:2] or request.id_column):
        return [main]
    # A constant beside the values, or one named like a code, is a unit, a scale or a station.
    codes = matches(np.array(names, dtype=object), _CODE_NAMES) | (main is not None)
    codes &= (values == values[0]).all(axis=0) & (len(index) > 1)
    return [i for i in kept if i == main or not codes[i]] or columns


def _tells_time(values: Array, name: str, column: int, index: pd.Index) -> bool:
    role = role_of(name)
    unnamed = column == 0 and name == position_name(0)
    if role == "counter" or unnamed or name.casefold() == "id":
        return bool(len(values) > 2 and (np.abs(np.diff(values)) == 1).all())
    if not isinstance(index, pd.DatetimeIndex):
        return False
    if len(values) > 2 and abs(values[0] - index[0].year) < 1.01:
        years = np.asarray(index.year + (index.day_of_year - 1) / 365.25)
        if np.ptp(values) > 0 and (np.abs(values - years) < 0.13).all():
            return True
    if role in ("year", "quarter", "month", "day", "hour", "minute"):
        return bool((values == getattr(index, role)).all())
    if role not in ("date", "week", "doy"):
        return False
    # A measurement may be called "time" or "data", but it is neither whole nor in order.
    in_time = values[index.argsort()]
    in_time = in_time[~np.isnan(in_time)]
    return in_order(in_time) or not (in_time % 1).any()
