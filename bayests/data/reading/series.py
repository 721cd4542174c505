"""Which columns are series, and their values."""

from collections import Counter

import numpy as np
import pandas as pd

from bayests.data.reading.axis import role_of
from bayests.data.reading.grid import Cells, Grid, matches, position_name
from bayests.data.reading.layout import Header
from bayests.data.reading.numbers import (
    PLAIN,
    Floats,
    Numbers,
    blank_codes,
    choose_decimal,
    read_numbers,
)
from bayests.data.reading.request import Request, either, some
from bayests.errors import DataError

#: What long tables call their one column of values.
_VALUE_NAMES = ("obs_value", "observation value", "value", "y", "wert", "valeur")
_CODE_NAMES = r"(.*[ _])?(id|code|no|stn|station|lat|latitude|lon|longitude|elevation)"


def read_series(
    body: Grid, header: Header, index: pd.Index, taken: list[int], labels: Cells, request: Request
) -> pd.DataFrame:
    """The series, from all but the `taken` columns. `labels` name the rows in messages."""
    chosen = [header.find("columns", name) for name in request.columns]
    cells = body.cells.copy()
    cells[:, [i for i in taken if i not in chosen]] = ""  # Dates are slow to rule out as numbers.
    numbers = read_numbers(cells, request)
    found = numbers.found
    series = found.sum(axis=0) > (~found & ~numbers.absent).sum(axis=0)
    if chosen:
        names = [
            header.names[i] if name.casefold() == header.names[i].casefold() else name
            for name, i in zip(request.columns, chosen, strict=True)
        ]
    else:
        chosen = _default_columns(numbers, list(np.flatnonzero(series)), header, index, request)
        names = [header.names[i] for i in chosen]
        used = (body.cells != "").any(axis=0)
        skipped = [
            name
            for i, name in enumerate(header.names)
            if i not in {*taken, *chosen} and (used[i] or name != position_name(i))
        ]
        if not chosen:
            examples = [*np.delete(body.cells[:2], taken, axis=1).ravel()]
            raise DataError(
                f"No column holds a series of numbers. Beside the times there is "
                f"{some(filter(None, examples)) or 'nothing'}. Check the file, or set "
                "missing=MARK or separator=CHARACTER."
            )
        if skipped:
            request.notes.append(f"Skipped columns that are not series: {some(skipped)}.")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise DataError(
            f"{count} columns are named {name!r}. Rename them, or pick by position, such as "
            f"columns={position_name(chosen[names.index(name)])!r}."
        )
    if request.id_column and len(chosen) > 1:
        raise DataError(f"Many series share one column of values. Set {either('columns', names)}.")

    # Those who write 31.01.2020 may write 1.234 for a thousand, as those who use semicolons do.
    dotted = body.separator != "," and matches(body.cells[:1], r"\d+\.\d+\.\d{4}.*").any()
    values = choose_decimal(numbers, series, chosen, ";" if dotted else body.separator, request)
    cells, absent = body.cells[:, chosen], numbers.absent[:, chosen]
    for row, i in np.argwhere(np.isnan(values) & ~absent)[:1]:
        remedy = f"set missing={cells[row, i]!r} if it marks a missing value"
        if found[row, chosen[i]]:
            remedy = f"set {either('decimal', '.,')}"
        raise DataError(
            f"{cells[row, i]!r} in {names[i]!r} at {labels[row]} ({body.place(row)}) is not a "
            f"number like the others. Correct it, {remedy}, or pick other columns=NAMES."
        )
    if absent.any():
        marks = (mark or "(blank)" for mark in pd.unique(cells[absent]))
        request.notes.append(f"{absent.sum():,} value(s) are missing, marked {some(marks)}.")
    dressed = cells[~absent & (~matches(cells, PLAIN) | (values != numbers.point[:, chosen]))]
    if dressed.size:
        request.notes.append(
            f"Read {dressed[0]!r} as {values[cells == dressed[0]][0]:.12g}, and others likewise."
        )
    blank_codes(values, names, request)
    return pd.DataFrame(values, index=index, columns=names)


def _default_columns(
    numbers: Numbers, columns: list[int], header: Header, index: pd.Index, request: Request
) -> list[int]:
    """The columns of numbers, less those that restate the time, count rows or hold codes."""
    values = np.where(np.isnan(numbers.point), numbers.comma, numbers.point)
    names = [name.casefold() for name in header.names]
    kept = [i for i in columns if not _tells_time(values[:, i], header.names[i], i, index)]
    main = next((i for name in _VALUE_NAMES for i in kept if names[i] == name), None)
    if main is not None and (names[main] in _VALUE_NAMES[:2] or request.id_column):
        return [main]
    # A constant beside the values, or one named like a code, is a unit, a scale or a station.
    codes = matches(np.array(names, dtype=object), _CODE_NAMES) | (main is not None)
    codes &= (values == values[0]).all(axis=0) & (len(index) > 1)
    return [i for i in kept if i == main or not codes[i]] or columns


def _tells_time(values: Floats, name: str, column: int, index: pd.Index) -> bool:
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
    return role in ("date", "week", "doy")
