"""The forms in which dates, periods and times of day are written.

pandas and dateutil know few of the forms that statistical offices use, tell no frequency, and
settle 01/02/2020 cell by cell without a word.
"""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayests.data.reading.grid import Cells, matches
from bayests.data.reading.request import FREQUENCIES
from bayests.errors import DataError
from bayests.maths.arrays import Indices, Mask

type Integers = NDArray[np.int64]
#: The frequency, year, month, day and doubts of `Dates`, for one cell.
type _Day = tuple[int, int, int, int, int]

ANNUAL, SEMIANNUAL, QUARTERLY, MONTHLY, WEEKLY, DAILY = range(len(FREQUENCIES))
_NO_DATE = (-1, 0, 0, 0, 0)
NO_OFFSET = 10**6
# Other readings, which only the whole column can rule out: of 1/2/2020, 2010-11 and 2020:3.
DAY_FIRST, _SPLIT_YEAR, _QUARTER = 1, 2, 4

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
# Climate indices name a month by the three around it.
_MONTHS |= {"djfmamjjasondj"[i : i + 3]: i + 1 for i in range(12)}
_PART = re.compile(
    r"(?:m|monat)(?P<m>\d\d?)|(?:[qtk]|qtr|quart|quarter|trimestre) ?0?(?P<q>[1-4])"
    r"|(?P<q2>[1-4])(?:\.|st|nd|rd|th|er|e)? ?(?:[qt]|qtr|quarter|quartal|kwartaal|trimestre)"
    r"|(?P<roman>i{1,3}|iv)|[hs]0?(?P<h>[12])|(?P<a>a01|q05|s03|annual)"
)
# The groups: year, month, day, ISO week, a part of the year in words, the next year of a split
# year, the separator, and `a` and `b` for a day and a month in either order.
_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<y>\d{4})(?P<s>[-/. ])(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)",
        r"(?P<y>\d{4})(?:(?P<m>\d\d)(?P<d>\d\d)?|\.0)?",
        r"(?P<a>\d\d?)(?P<s>[-/.]) ?(?P<b>\d\d?)(?P=s) ?(?P<y>\d{4}|\d\d)",
        r"(?P<y>\d{4})[-/:_ ](?P<m>\d\d?)",
        r"(?:fy ?)?(?P<y>\d{4})[-/\u2013](?P<next>\d\d|\d{4})",
        r"(?P<m>\d\d?)[-/ ](?P<y>\d{4})",
        r"(?P<m>0\d|1[0-2])\.(?P<y>(?:19|20)\d\d)",
        r"(?P<y>\d{4})[- ]?w(?P<w>\d\d?)",
        r"(?P<y>\d{4}) ?[年년] ?(?:(?P<m>\d\d?)[月월] ?(?:(?P<d>\d\d?)[日일])?)?",
        r"(?P<y>\d{4})m(?P<m>\d\d)d(?P<d>\d\d)",
        r"(?:[xyf]|yr|fy ?)(?P<y>\d{4})",
        r"(?P<d>\d\d?)(?:st|nd|rd|th)?[-/. ]*(?P<p>[a-z]{3,})[-/., ]*(?P<y>\d{4}|\d\d)",
        r"(?P<p>[a-z]{3,})[-/. ]+(?P<d>\d\d?)(?:st|nd|rd|th)?[-/, ]+(?P<y>\d{4}|\d\d)",
        r"(?P<y>\d{4})[-/ ](?P<p>[a-z]{3,})[-/ ](?P<d>\d\d?)",
        r"(?P<y>\d{4})[-/:._ ]*(?P<p>\w.*)",
        r"(?P<p>.+?)[-/:., ]*(?P<y>\d{4})",
        r"(?P<p>[a-z]{3,}\.?|q[1-4])[-' ]+(?P<y>\d\d)",
        r"(?P<p>[1-4]q)(?P<y>\d\d)",
    )
]
# A weekday before the date, a footnote mark after it, the "de" of "1 de enero de 2020", and the
# end of a span of days.
_TRIMMINGS = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |^'|(?: ?[(\[][\w .]+[)\]]| ?\*+|(?<=\d) ?[pre])$"
    r"| de(?= )|(?<=^\d{4}-\d\d-\d\d)(?:/| - )\d{4}-\d\d-\d\d$"
)
_DAY_AND_CLOCK = r"(?s)^(?P<day>.*?)(?:[T ](?P<clock>\d\d?:\d\d.*))?$"
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4}
_CLOCK = re.compile(
    r"([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)? ?"
    rf"({'|'.join(_ZONES)})?(?:([+-])([01]\d):?([0-5]\d)?)?(?: - .*| uhr)?"
)


def fold(text: str) -> str:
    """Lower case, without accents."""
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.lower().split())


@lru_cache(maxsize=1024)
def part_of_year(text: str) -> tuple[int, int] | None:
    """The frequency and first month of "Feb", "Q2", "M07" and the like."""
    text = fold(text).rstrip(".")
    if text in _MONTHS:
        return MONTHLY, _MONTHS[text]
    if not (found := _PART.fullmatch(text)):
        return None
    if found["a"] or found["m"] == "13":  # The BLS's codes for a year's average.
        return ANNUAL, 1
    if found["m"]:
        return (MONTHLY, int(found["m"])) if 1 <= int(found["m"]) <= 12 else None
    if found["h"]:
        return SEMIANNUAL, 6 * int(found["h"]) - 5
    quarter = found["q"] or found["q2"] or ("i", "ii", "iii", "iv").index(text) + 1
    return QUARTERLY, 3 * int(quarter) - 2


def _day(text: str) -> _Day:
    """The reading of `text` in the first form that gives a real date."""
    if not 4 <= len(text) <= 40:
        return _NO_DATE
    text = _TRIMMINGS.sub("", fold(text).rstrip(","))
    for form in _FORMS:
        if (found := form.fullmatch(text)) and (day := _day_from(found.groupdict(), text)):
            return day
    return _NO_DATE


def _day_from(parts: dict[str, str], text: str) -> _Day | None:
    """The date that a form's groups spell, if there is one."""
    year, day = int(parts["y"]), int(parts.get("d") or 1)
    if len(parts["y"]) == 4 and not 1000 <= year <= (2300 if text.isdigit() else 9999):
        return None
    if "a" in parts:
        first, second = int(parts["a"]), int(parts["b"])
        valid = 1 <= min(first, second) <= 12 and max(first, second) <= 31
        return (DAILY, year, first, second, DAY_FIRST) if valid else None
    if "next" in parts and int(parts["next"]) not in (year + 1, (year + 1) % 100):
        return None
    frequency, month = (MONTHLY, int(parts["m"])) if parts.get("m") else (ANNUAL, 1)
    if "p" in parts:
        if not (part := part_of_year(parts["p"])):
            return None
        frequency, month = part
    try:
        if "w" in parts:
            monday = date.fromisocalendar(year, int(parts["w"]), 1)
            return WEEKLY, monday.year, monday.month, monday.day, 0
        date(year or 2000, month, day)
    except ValueError:
        return None
    if parts.get("d"):
        return DAILY, year, month, day, 0
    written = parts.get("m") if text[4:5] in "-/:_ " else None
    split, quarter = written == f"{(year + 1) % 100:02}", written in ("1", "2", "3", "4")
    return frequency, year, month, day, split * _SPLIT_YEAR + quarter * _QUARTER


def _clock(text: str) -> tuple[int, int]:
    """Microseconds since midnight (-1 if this is no time of day), and minutes east of UTC."""
    if not (found := _CLOCK.fullmatch(text.lower() or "0:00")):
        return -1, NO_OFFSET
    hour, minute, second, half, zone, sign, hours, minutes = found.groups()
    hour = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    offset = 60 * _ZONES[zone] if zone else NO_OFFSET
    if sign:
        offset = int(f"{sign}1") * (60 * int(hours) + int(minutes or 0))
    return round((3600 * hour + 60 * int(minute) + float(second or 0)) * 1e6), offset


class Dates(NamedTuple):
    """Cells read as dates, as far as each cell alone allows. All parts have the cells' shape."""

    cells: Cells
    #: A position in `FREQUENCIES`, or -1 where there is no date.
    frequency: Integers
    year: Integers
    month: Integers
    day: Integers
    #: Flags for the other readings that the cell allows.
    doubts: Integers
    #: As `_clock` gives them.
    clock: Integers
    offset: Integers

    @property
    def found(self) -> Mask:
        """The cells that hold a date."""
        return (self.frequency >= 0) & (self.clock >= 0)

    def take(self, rows: Mask | Indices) -> "Dates":
        """Only these cells."""
        return Dates._make(part[rows] for part in self)


def read_dates(cells: Cells, date_format: str | None = None) -> Dates:
    """Read cells of any shape. Each distinct day and time of day is parsed once."""
    texts = _restate(cells.ravel(), date_format) if date_format else cells.ravel()
    halves = pc.extract_regex(pa.array(texts, pa.large_string()), _DAY_AND_CLOCK).flatten()
    days, clocks = (half.dictionary_encode() for half in halves)
    by_day = np.array([*map(_day, days.dictionary.tolist())], dtype=np.int64).reshape(-1, 5)
    by_clock = np.array([*map(_clock, clocks.dictionary.tolist())], dtype=np.int64).reshape(-1, 2)
    _settle_months(by_day)
    parts = [*by_day[days.indices.to_numpy()].T, *by_clock[clocks.indices.to_numpy()].T]
    return Dates(cells, *(part.reshape(cells.shape) for part in parts))


def _settle_months(days: Integers) -> None:
    """Reread months in place as split years, or as quarters, if over several years all could be."""
    frequency, year, month, _, doubts = days.T
    if len(set(year[frequency >= 0])) < 2:
        return
    monthly = frequency == MONTHLY
    if (doubts[monthly] == _SPLIT_YEAR).all():
        frequency[monthly], month[monthly] = ANNUAL, 1
    elif (doubts[monthly] == _QUARTER).all():
        frequency[monthly], month[monthly] = QUARTERLY, 3 * month[monthly] - 2


def _short_months(text: str) -> str:
    """With each month's name as the English abbreviation, the only one that `%b` takes."""

    def short(word: re.Match[str]) -> str:
        month = _MONTHS.get(fold(word[0]))
        return _MONTH_NAMES[month - 1][:3] if month else word[0]

    return re.sub(r"[^\W\d_]{3,}", short, text)


def _restate(cells: Cells, date_format: str) -> Cells:
    """Dates in the user's format, as ISO text."""
    texts, form = list(cells), date_format.replace("%B", "%b")
    if "%b" in form:
        texts, form = [*map(_short_months, texts)], _short_months(form)
    try:
        stamps = pd.to_datetime(texts, format=form, errors="coerce", utc="%z" in form)
    except (ValueError, re.error) as error:
        raise DataError(f"date_format={date_format!r} cannot be used: {error}.") from error
    return np.where(stamps.isna() | matches(cells, "now|today"), "", stamps.astype(str))
