"""Delimited text, and tables set out with spaces, as a grid."""

import csv
import io
import re
from collections import Counter
from functools import partial
from math import inf

from charset_normalizer import from_bytes

from bayests.data.reading.grid import TOP, Grid, require_size
from bayests.data.reading.request import Request
from bayests.errors import DataError, counted

# "#N/A", "#DIV/0!" and "#1" are cells, not comments.
_COMMENT = re.compile(r"\s*(#(?!N/?A\b|NV\b|[A-Z/0]+[!?]|\d)|```|sep=.$)")
# A header such as "<TICKER>,<DATE>" is no tag.
_MARKUP = re.compile(r"(?!<\w+>[,;\t])\s*(<[!?a-z]|[\[{]\s*[\[{\"])", re.IGNORECASE)
_END = "\ue000"

_split = partial(csv.reader, skipinitialspace=True)


def read_text(data: bytes, request: Request) -> Grid:
    """The fields of each line that is neither blank nor a comment."""
    text = _decode(data, request)
    if _MARKUP.match(text):
        raise DataError("The file is HTML, XML or JSON, not a table. Download it as CSV or Excel.")
    require_size(max(text.count("\n"), text.count("\r")), 1)
    lines = io.StringIO(text.lstrip("\ufeff").rstrip("\x1a"), newline=None).readlines()
    comments = {
        i: line for i, line in enumerate(lines) if not line[0].isdigit() and _COMMENT.match(line)
    }
    for i in comments:
        lines[i] = ""
    separator = request.separator or _separator(lines)
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    else:
        require_size(len(lines), 1 + text.count(separator) // max(1, len(lines)))

    first = next((i for i, line in enumerate(lines) if line.strip()), 0)
    for find in (_commented_headers, _labelled_with_hash):
        for i, line in find(comments, lines, first, separator).items():
            lines[i] = line
            del comments[i]
    if separator == " " and _lacks_first_name(lines[first : first + 3]):
        lines[first] = f'"" {lines[first]}'
    if comments:
        request.notes.append(f"Skipped {counted(len(comments), 'comment line')}.")
    return _to_grid(lines, separator)


def _decode(data: bytes, request: Request) -> str:
    named = (request.encoding or "").lower().removesuffix("-sig")
    encodings = [named] if named else ["utf_8", "utf_16", "cp1252"]
    # A table of numbers has too few letters to be judged as prose. With the smallest sample and
    # no bound on its oddity, validity alone decides: a byte-order mark, UTF-8, then the rest.
    decoded = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=inf,
        cp_isolation=encodings,
        preemptive_behaviour=False,
        enable_fallback=False,
    ).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise DataError(
            f"The file is not Excel, Parquet, or text in {' or '.join(encodings)}. If it is text, "
            "name its encoding, such as encoding='shift_jis' or encoding='utf-16-le'."
        )
    if decoded.encoding == "cp1252" and not named:
        request.notes.append("Decoded as Windows-1252. If names look wrong, set encoding=NAME.")
    return text


def _separator(lines: list[str]) -> str:
    """Sniff the dialect on the commonest kind of line, as titles and notes would mislead."""
    shapes: Counter[str] = Counter()
    for line in lines[:: 1 + len(lines) // TOP]:
        if digits := sum(map(str.isdigit, start := line[:1000].strip(" "))):
            # Lines of data count for more than prose, by their share of digits.
            marks = re.sub(r'"[^"]*"?|[^\t;|,"]+', "", start)
            shapes[marks[:50]] += 100 * digits // len(start)
    typical = max(shapes, key=lambda shape: (shapes[shape], len(shape)), default="")
    if not typical:
        return " "
    sniffer = csv.Sniffer()
    # A comma beside any of the others is a decimal mark or part of a label.
    sniffer.preferred = ["\t", ";", "|", ","]
    return sniffer.sniff(typical, "".join(sniffer.preferred)).delimiter


def _commented_headers(
    comments: dict[int, str], lines: list[str], first: int, separator: str
) -> dict[int, str]:
    """Comments just above the first numbers are the header, if they have as many fields."""
    if not comments or not re.match(r'[\s"+-]*\d', lines[first]):
        return {}
    headers, width = {}, _width(lines[first], separator)
    for i in reversed(range(first)):
        if header := comments.get(i, "").lstrip("#` ").strip():
            if header.startswith("sep=") or _width(header, separator) != width:
                break
            headers[i] = header
    return headers


def _labelled_with_hash(
    comments: dict[int, str], lines: list[str], first: int, separator: str
) -> dict[int, str]:
    """Rows such as "# of orders,5,8" or "#B2,2020-01,5" are data, if as wide as other rows."""
    if separator == " " or not comments:
        return {}
    widths = {_width(line, separator) for line in lines[first : first + TOP] if line.strip()}
    row = re.compile(rf'\s*#\s*[^\W\d].*{re.escape(separator)}[\s"$+-]*\d')
    return {
        i: line
        for i, line in comments.items()
        if i > first and row.match(line) and _width(line, separator) in widths
    }


def _lacks_first_name(top: list[str]) -> bool:
    """Whether these lines are as R and pandas print them, with no name above the row labels."""
    if len(top) < 3 or not re.match(r'"?[^\W\d]', top[0]):
        return False
    return _width(top[0], " ") + 1 == _width(top[1], " ") == _width(top[2], " ")


def _width(line: str, separator: str) -> int:
    return len(next(_split([line], delimiter=separator)))


def _to_grid(lines: list[str], separator: str) -> Grid:
    # An unclosed quote swallows the rest of the file, and with it this last line.
    reader = _split([*lines, _END], delimiter=separator)
    grid = Grid.from_rows(((reader.line_num, row) for row in reader), separator)
    if grid.cells[-1, 0] != _END:
        line = grid.lines[-2] + 1 if len(grid.lines) > 1 else 1
        raise DataError(f"A quotation mark opened near line {line} is never closed. Close it.")
    return grid.take(slice(-1))
