"""Cells to floats: decimal marks, thousands, signs, units, flags and missing marks."""

import re
import unicodedata
from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from bayests.data.reading.grid import Cells, matches
from bayests.data.reading.request import Request, either
from bayests.errors import DataError
from bayests.maths.arrays import Array, Mask

PLAIN = r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"
#: Enough to tell a row of data from a row of words.
NUMERIC = r"[-+\x{2212}(\p{Sc} ]*[.,]?\p{Nd}[\p{Nd}.,'\pZ]*(e[+-]?\d+)?[-%)*#\p{Sc} ]*( [a-z]+)?"
MISSING = (
    r"|[-.\x{2026}\x{2013}\x{2014}*?/_x]+|:( ?[a-z@]+)?|[#(]?n[./]? ?[adv]\.?\)?|-?nan|nat|null"
    r"|none|missing|no data|<na>|\\n|#[a-z/0]+[!?]|\([a-z-]\)|\[[a-z]\]"
)
#: The label of a row or column that sums up others.
SUMMARY = r"(grand )?(totals?|sum|summe|gesamt|insgesamt|mean|average|avg)\b.*|.* (total|average)"
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY)"
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-])? ?{_CURRENCY}? ?(?P<inner>[+(-])?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ '](?=\d))*)(?P<power>[eE][+-]?\d{1,3})?(?P<scale>[KMB])?"
    rf"(?P<minus>-)? ?(?:%|{_CURRENCY})?(?P<close>\))?"
    # Eurostat's status letters, footnote stars, and the like of "(P)" and "[r]".
    r"(?: (?!bn)[bcdefnprsuz]{1,3}|[*#]+| ?\([A-Za-z]\)| ?\[\w+\])?"
)
_ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY} *-|- *{_CURRENCY}")
# Groups of two allow for the Indian 12,34,567.
_POINT = re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d)*([, ']\d{3})+)(\.\d*)?")
_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?")
_SCALES = {None: 1.0, "K": 1e3, "M": 1e6, "B": 1e9}
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019", "--'", "\u200b\u200e\u200f\u00b9\u00b2\u00b3")


@dataclass(frozen=True)
class Numbers:
    """A block of cells read with each decimal mark: NaN where that mark gives no number."""

    cells: Cells
    point: Array
    comma: Array
    absent: Mask

    @property
    def values(self) -> Array:
        """Each cell's value, with a decimal point where both marks give one."""
        return np.where(np.isnan(self.point), self.comma, self.point)

    @property
    def found(self) -> Mask:
        """The cells that hold a number."""
        return ~(np.isnan(self.point) & np.isnan(self.comma))


def read_numbers(cells: Cells, request: Request) -> Numbers:
    """Read every cell both ways. Only distinct cells that are not plain numbers go to Python."""
    point = np.full(cells.shape, nan)
    plain = matches(cells, PLAIN)
    point[plain] = cells[plain].astype(float)
    comma = np.where(matches(cells, r"[^.]*"), point, nan)
    grouped = matches(cells, r"[+-]?[1-9]\d{0,2}\.\d{3}")
    comma[grouped] = np.round(point[grouped] * 1000)

    absent = np.zeros(cells.shape, dtype=bool)
    codes, others = pd.factorize(cells[~plain])
    absent[~plain] = matches(others, MISSING)[codes]
    readings = np.array([_undress(text) for text in others]).reshape(-1, 2)
    point[~plain], comma[~plain] = readings[codes].T
    for mark in request.missing:
        absent |= cells == mark
        if not np.isnan(value := _undress(mark)[0]):
            absent |= np.where(np.isnan(point), comma, point) == value
    absent |= cells == ""
    point[absent | np.isinf(point)] = comma[absent | np.isinf(comma)] = nan
    return Numbers(cells, point, comma, absent)


def _undress(text: str) -> tuple[float, float]:
    """The value of, say, "($1,200.50)" with a decimal point and with a decimal comma."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
    if _ACCOUNTING_ZERO.fullmatch(text):
        return 0.0, 0.0
    if len(text) > 60 or not (parts := _DRESSED.fullmatch(text.removeprefix("'"))):
        return nan, nan
    opened, sign, inner, digits, power, scale, minus, closed = parts.groups()
    signs = [mark for mark in (opened, sign, inner, minus) if mark]
    if len(signs) > 1 or ("(" in signs) != bool(closed):
        return nan, nan
    factor = _SCALES[scale] * (-1 if signs and signs != ["+"] else 1)
    bare = digits.replace(" ", "").replace("'", "") + (power or "")
    point = float(bare.replace(",", "")) if _POINT.fullmatch(digits) else nan
    comma = float(bare.replace(".", "").replace(",", ".")) if _COMMA.fullmatch(digits) else nan
    return factor * point, factor * comma


def choose_decimal(
    numbers: Numbers, series: Mask, chosen: list[int], separator: str, request: Request
) -> Array:
    """The `chosen` columns' values. A cell such as 1.234 follows its column, else all `series`."""
    no_point, no_comma = np.isnan(numbers.point), np.isnan(numbers.comma)
    votes = (no_point & ~no_comma).sum(axis=0) - (no_comma & ~no_point).sum(axis=0)
    leanings = set(np.sign(votes[series])) - {0}
    doubtful = ~no_point & ~no_comma & (numbers.point != numbers.comma)
    commas = []
    for i in chosen:
        if request.decimal:
            commas.append(request.decimal == ",")
        elif votes[i] or not doubtful[:, i].any():
            commas.append(votes[i] > 0)
        elif len(leanings) == 1:
            commas.append(leanings == {1})
        else:
            _require_point(numbers.cells[:, i], numbers.cells[doubtful[:, i], i][0], separator)
            commas.append(False)
    return np.where(commas, numbers.comma[:, chosen], numbers.point[:, chosen])


def _require_point(cells: Cells, example: str, separator: str) -> None:
    """With nothing else to go on, trust the point only where the file's style calls for it."""
    hundreds = separator != "" and matches(cells, r"-?\d{3}").any()  # 987 beside 1.012
    if separator != "," and ("," in example or separator == ";" or hundreds):
        raise DataError(
            f"The mark in {example!r} could be a decimal mark or a thousands separator, and no "
            f"other number settles it. Set {either('decimal', '.,')}."
        )
