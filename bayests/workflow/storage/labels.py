"""Time labels as plain numbers with a description, and the calendar that they continue."""

import datetime
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayests.data.calendar import Calendar, regularise
from bayests.errors import DataError
from bayests.maths.arrays import Indices


def encode(index: pd.Index) -> tuple[NDArray[Any], dict[str, Any]]:
    """The labels as numbers, and JSON-able facts from which `decode` restores them exactly."""
    name = index.name if isinstance(index.name, str | int | None) else str(index.name)
    about: dict[str, Any] = {"name": name}
    if isinstance(index, pd.PeriodIndex):
        return np.asarray(index.asi8), about | {"kind": "periods", "freq": index.freqstr}
    if isinstance(index, pd.DatetimeIndex):
        about |= {"kind": "dates", "unit": index.unit, "freq": index.freqstr, "zone": _zone(index)}
        return np.asarray(index.asi8), about
    if isinstance(index, pd.TimedeltaIndex):
        about |= {"kind": "durations", "unit": index.unit, "freq": index.freqstr}
        return np.asarray(index.asi8), about
    return index.to_numpy(), about | {"kind": "numbers"}


def decode(numbers: NDArray[Any], about: Mapping[str, Any]) -> pd.Index:
    """The inverse of `encode`."""
    index: pd.Index
    match about["kind"]:
        case "periods":
            index = pd.PeriodIndex.from_ordinals(numbers, freq=about["freq"])
        case "dates":
            index = pd.DatetimeIndex(numbers.astype(f"M8[{about['unit']}]"))
            if about["zone"] is not None:
                index = index.tz_localize("UTC").tz_convert(about["zone"])
        case "durations":
            index = pd.TimedeltaIndex(numbers.astype(f"m8[{about['unit']}]"))
        case _:
            index = pd.Index(numbers)
    return with_freq(index, about.get("freq")).rename(about["name"])


def with_freq(index: pd.Index, freq: Any) -> pd.Index:
    """`index` with the frequency `freq` if its dates keep to that, and otherwise as it is."""
    if freq is not None and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        with suppress(ValueError):
            return type(index)(index, freq=freq)
    return index


def _zone(index: pd.DatetimeIndex) -> str | None:
    """A name by which pandas finds the time zone, whichever library made it."""
    if index.tz is None:
        return None
    name = str(index.tz)
    if (offset := index.tz.utcoffset(None)) is not None:
        name = str(datetime.timezone(offset))
    elif file := re.search(r"zoneinfo/(.+)'\)$", name):
        name = file[1]
    try:
        index[:0].tz_convert(name)
    except (KeyError, ValueError):
        raise DataError(
            f"The time zone {name} has no name that can be saved. Fit the data in a named zone, "
            'as in data.tz_convert("Europe/Paris").'
        ) from None
    return name


def grid_of(calendar: Calendar) -> pd.Index:
    """The label of every grid position up to the calendar's end, and of up to 1,000 after it."""
    first = calendar.label(np.arange(1))
    for ahead in (1000, 100, 10, 1):
        with suppress(OverflowError, ValueError):
            grid = calendar.label(np.arange(calendar.end + 1 + ahead))
            # Dates that overflow their unit come back in a coarser one.
            if grid.dtype == first.dtype:
                return with_freq(grid, getattr(calendar.index, "freq", None))
    return calendar.label(np.arange(calendar.end + 1))


def calendar_on(grid: pd.Index, index: pd.Index, end: int, period: int | None) -> Calendar:
    """The calendar that gave `grid`, whatever this release would make of `index` alone."""
    return Calendar(index, partial(_label, grid), end, period)


def _label(grid: pd.Index, positions: Indices) -> pd.Index:
    if positions.max(initial=0) < len(grid):
        return grid[positions]
    return regularise(grid, np.ones(len(grid), dtype=bool))[0].label(positions)
