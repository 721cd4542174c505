"""Times to an index, settling the frequency, the order of day and month, centuries and offsets."""

import re
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayests.data.reading.dates import (
    DAILY,
    DAY_FIRST,
    MONTHLY,
    NO_OFFSET,
    QUARTERLY,
    Dates,
    Integers,
)
from bayests.data.reading.grid import Cells, in_order
from bayests.data.reading.request import FREQUENCIES, Request, either, some
from bayests.errors import DataError, counted
from bayests.maths.arrays import Array, Mask

type Stamps = NDArray[np.datetime64]

_DAYS_APART = dict(zip(FREQUENCIES, (365, 182, 91, 30, 7, 1), strict=True))


def one_frequency(dates: Dates, request: Request) -> Mask:
    """The rows of one frequency, where years, quarters and months share a column."""
    kinds, counts = np.unique(dates.frequency, return_counts=True)
    names = [FREQUENCIES[kind] for kind in kinds]
    if request.frequency in names:
        wanted: Mask = dates.frequency == FREQUENCIES.index(str(request.frequency))
        if not wanted.all():
            request.notes.append(f"Skipped {counted((~wanted).sum(), 'row')} of other frequencies.")
        return wanted
    if len(kinds) > 1 or (request.frequency and kinds[0] != DAILY):
        examples = [dates.cells[np.argmax(dates.frequency == kind)] for kind in kinds]
        held = ", ".join(
            f"{count:,} {name} like {example!r}"
            for count, name, example in zip(counts, names, examples, strict=True)
        )
        raise DataError(f"The file's rows are {held}. Set {either('frequency', names)}.")
    return dates.found


def date_index(dates: Dates, zone: tzinfo | None, request: Request) -> pd.DatetimeIndex:
    """The index of cells that all hold a date, checked against any frequency asked for."""
    index = _settled(dates, zone, request).rename("date")
    _refuse_fiscal_years(dates)
    if request.frequency and dates.frequency[0] == DAILY and index.nunique() > 1:
        apart = np.median(np.diff(np.unique(index.values))) / np.timedelta64(1, "D")
        if abs(apart / _DAYS_APART[request.frequency] - 1) > 0.1:
            raise DataError(
                f"frequency={request.frequency!r} picks among a file's rows and does not resample, "
                f"but the step of these, in days, is {apart:g}. Leave it out."
            )
    return index


def count_index(counts: Array, request: Request) -> pd.Index:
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


def _settled(dates: Dates, zone: tzinfo | None, request: Request) -> pd.DatetimeIndex:
    """Settle what only the whole column can tell."""
    _, _, year, month, day, doubts, clock, offset = dates
    if (short := year < 100).any():
        _refuse_yearless(dates)
        year = np.where(short, _full_years(year % 100), year)
        request.notes.append(f"Two-digit years were read as {year.min()} to {year.max()}.")
    stamps = _stamps(year, month, day, clock)
    if (open_order := doubts == DAY_FIRST).any():
        written, swapped = stamps, _stamps(year, day, month, clock)
        stamps = _choose_order(
            dates.cells, written, np.where(open_order, swapped, written), request
        )
        # Excel makes dates, in its own order, of just the cells that it can, and leaves the rest.
        if (open_order == (np.maximum(month, day) > 12)).all():
            stamps = _smoother(stamps, np.where(open_order, stamps, swapped), request)
        if short.all() and request.dayfirst is None:
            _refuse_year_first(dates, stamps)
    if np.isnat(stamps).any():
        raise DataError(
            f"{dates.cells[np.isnat(stamps)][0]!r} is not a date when read like the others. "
            f"Correct it, or set {either('dayfirst', (True, False))}."
        )
    if zone and NO_OFFSET not in offset:
        return pd.DatetimeIndex(stamps - offset.astype("m8[m]"), tz="UTC").tz_convert(zone)
    return _with_offsets(stamps, clock, offset, request)


def _stamps(year: Integers, month: Integers, day: Integers, clock: Integers) -> Stamps:
    """Dates from their parts, with NaT where there is no such day."""
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months + (day - 1).astype("m8[D]")
    valid = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(valid, days + clock.astype("m8[us]"), np.datetime64("NaT", "us"))


def _full_years(years: Integers) -> Integers:
    """The shortest run of years with these last two digits, ending before 2050."""
    seen = np.unique(years)
    last = seen[np.argmax(np.diff(seen, append=seen[0] + 100))]
    full: Integers = last + (2000 if last < 50 else 1900) - (last - years) % 100
    return full


def _choose_order(cells: Cells, month_first: Stamps, day_first: Stamps, request: Request) -> Stamps:
    """The one reading in which all dates exist or, failing that, are evenly spaced."""
    dayfirst = request.dayfirst
    if dayfirst is None:
        lead = np.isnat(month_first).sum() - np.isnat(day_first).sum()
        if not np.isnat(month_first).any() and not lead and (month_first != day_first).any():
            by_month, by_day = _fill(month_first), _fill(day_first)
            if max(by_month, by_day) < max(0.6, 2 * min(by_month, by_day)):
                row = np.argmax(month_first != day_first)
                raise DataError(
                    f"The date {cells[row]!r} could be {pd.Timestamp(day_first[row]):%d %B} or "
                    f"{pd.Timestamp(month_first[row]):%d %B}, and the other dates do not settle "
                    "it. Set dayfirst=True for the first or dayfirst=False for the second."
                )
            lead = by_day - by_month
        dayfirst = bool(lead > 0)
    request.notes.append(f"Dates are written {'day' if dayfirst else 'month'} first.")
    return day_first if dayfirst else month_first


def _smoother(stamps: Stamps, swapped: Stamps, request: Request) -> Stamps:
    """`swapped`, if its rows move through time by far smaller steps."""
    as_read, as_swapped = (
        np.abs(np.diff(each.astype("M8[D]"))).sum() for each in (stamps, swapped)
    )
    if not 2 * as_swapped < as_read:
        return stamps
    request.notes.append("A spreadsheet had swapped day and month up to the 12th. That was undone.")
    return swapped


def _refuse_fiscal_years(dates: Dates) -> None:
    """Where January follows December under one year, sorting would put it eleven months early."""
    if (step := {MONTHLY: 1, QUARTERLY: 3}.get(dates.frequency[0])) is None:
        return
    months = 12 * dates.year + dates.month
    rows = np.flatnonzero(np.diff(months))
    for way in (1, -1):
        steps = way * np.diff(months)[rows]
        back = rows[steps == step - 12]
        # A second series also starts the year again, but repeats months and skips no year.
        fiscal = back.size and (step + 12 in steps or len(set(months)) == len(months))
        if fiscal and (steps % 12 == step).mean() > 0.9:
            raise DataError(
                f"{dates.cells[back[0]]!r} is followed by {dates.cells[back[0] + 1]!r}, so the "
                "years seem to be fiscal ones. Give each row its calendar year, or set "
                "date_column='none' to take the rows in the file's order."
            )


def _refuse_yearless(dates: Dates) -> None:
    """Jan-01, Jan-02 pass for months of years, but run as days or weeks of no year would."""
    if (dates.frequency != MONTHLY).any() or not np.isin(dates.year, range(1, 32)).all():
        return
    # Unwrapped, the days run on from December into January.
    as_days = np.unwrap(pd.unique(31 * dates.month + dates.year), period=12 * 31)
    if len(as_days) < 2 or not in_order(as_days):
        return
    as_months = pd.unique(12 * dates.year + dates.month)
    if np.median(np.abs(np.diff(as_days))) < 28 or not in_order(as_months):
        cell = dates.cells[0]
        form = re.sub(r"\w+(\W+)\d\d", r"%b\1%y", cell)
        raise DataError(
            f"Dates such as {cell!r} run like days with no year. If they are days, add the year, "
            "or set date_column='none' to number the rows. If they are months of two-digit years, "
            f"set date_format={form!r}."
        )


def _refuse_year_first(dates: Dates, stamps: Stamps) -> None:
    """Dates such as 20-01-31 are valid day first too, but then lie years apart."""
    year_first = _stamps(_full_years(dates.month), dates.day, dates.year, dates.clock)
    valid = not np.isnat(year_first).any() and not np.isnat(stamps).any()
    if valid and np.ptp(year_first) < np.ptp(stamps) and _fill(year_first) >= _fill(stamps):
        raise DataError(
            f"Dates such as {dates.cells[0]!r} may begin with the year. Set "
            "date_format='%y-%m-%d', with the file's own separators, or dayfirst=True."
        )


def _fill(stamps: Stamps) -> float:
    """The share of an even grid, in time or in months, that the dates take up."""
    stamps = np.unique(stamps)
    shares = [0.0]
    for ticks in (stamps, stamps.astype("M8[M]")):
        steps = np.diff(ticks).astype(np.int64)
        if steps.all():
            shares.append(len(steps) * np.gcd.reduce(steps) / steps.sum() if len(steps) else 1)
    return max(shares)


def _with_offsets(
    stamps: Stamps, clock: Integers, offset: Integers, request: Request
) -> pd.DatetimeIndex:
    offsets = np.unique(offset)
    if NO_OFFSET in offsets:
        if len(offsets) > 1:
            raise DataError("Only some times have a UTC offset. Give it to all of them or to none.")
        return pd.DatetimeIndex(stamps)
    if len(offsets) == 1:
        return pd.DatetimeIndex(stamps, tz=timezone(timedelta(minutes=int(offsets[0]))))
    # Daily rows at local midnight would be 23 or 25 hours apart in UTC.
    if np.ptp(clock) == 0:
        request.notes.append("All rows have the same local time, so UTC offsets were dropped.")
        return pd.DatetimeIndex(stamps)
    request.notes.append("The UTC offset changes, so times were converted to UTC.")
    return pd.DatetimeIndex(stamps - offset.astype("m8[m]"), tz="UTC")
