"""From a path to grids of text: delimited text, Excel workbooks and Parquet."""

import csv
import gzip
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes

from bayests.data.reading.grid import TOP, Grid, require_size
from bayests.data.reading.request import Request
from bayests.errors import DataError

#: Bytes in a file, and in what it unpacks to.
MOST_BYTES = 500_000_000
_EXCEL_ROWS = 1_048_576

# "#N/A", "#DIV/0!" and "#1" are cells, not comments.
_COMMENT = re.compile(r"\s*(#(?!N/?A\b|NV\b|[A-Z/0]+[!?]|\d)|```|sep=.$)")
_END = "\ue000"

#: Gives a sheet's first rows, or all of them for None.
type Sheet = Callable[[int | None], Grid]


def open_sheets(path: Path, request: Request) -> dict[str, Sheet]:
    """The tables in a file by sheet name. The format is told by content, not by extension."""
    with _failing(f"{str(path)!r} cannot be read"):
        if not path.is_file():
            raise DataError(f"There is no file {str(path)!r}. Give the path of a local file.")
        _require_bytes(path.stat().st_size)
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
            _require_bytes(len(data))
        if data.startswith(b"PK\x03\x04"):
            return _xlsx(data, request)
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            return _xls(data, request)
        grid = _parquet(data) if data.startswith(b"PAR1") else _text(data, request)
    return {"": lambda _: grid}


@contextmanager
def _failing(what: str) -> Iterator[None]:
    """The libraries raise errors of every class on a damaged file, and warn about styles."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except DataError:
        raise
    except Exception as error:
        raise DataError(f"{what}: {str(error).rstrip('.')}. Check it, or save it again.") from error


def _require_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise DataError(
            f"The file holds more than {MOST_BYTES / 1e6:g} MB once unpacked, which is the limit. "
            "Save the part you need as a new file."
        )


def _text(data: bytes, request: Request) -> Grid:
    # Among all code pages, the few accents in a table of numbers are too little to go on.
    # Nearly any bytes are valid Windows-1252, so it comes last.
    encodings = [request.encoding] if request.encoding else ["utf_8", "utf_16", "cp1252"]
    valid = from_bytes(data, cp_isolation=encodings, threshold=10, enable_fallback=False)
    decoded = max(valid, key=lambda match: match.encoding != "cp1252", default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise DataError(
            f"The file is not Excel, Parquet, or text in {' or '.join(encodings)}. If it is text, "
            "name its encoding, such as encoding='shift_jis' or encoding='utf-16-le'."
        )
    if decoded.encoding == "cp1252" and not request.encoding:
        request.notes.append("Decoded as Windows-1252. If names look wrong, set encoding=NAME.")
    if re.match(r"\s*(<[!?a-z]|[\[{]\s*[\[{\"])", text, re.IGNORECASE) and not re.match(
        r"<\w+>[,;\t]", text
    ):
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
    split = partial(csv.reader, delimiter=separator, skipinitialspace=True)

    # Comments just above the first numbers are the header, if they have as many fields.
    first = next((i for i, line in enumerate(lines) if line.strip()), 0)
    if comments and re.match(r'[\s"+-]*\d', lines[first]):
        width = len(next(split([lines[first]])))
        for i in reversed(range(first)):
            if header := comments.get(i, "").lstrip("#` ").strip():
                if header.startswith("sep=") or len(next(split([header]))) != width:
                    break
                lines[i] = header
                del comments[i]
    # R and pandas print no name above the row labels.
    elif separator == " " and re.match(r'"?[^\W\d]', "".join(lines[first : first + 1])):
        counts = [len(row) for row in split(lines[first : first + 3])]
        if counts[1:] == [counts[0] + 1] * 2:
            lines[first] = f'"" {lines[first]}'
    if comments:
        request.notes.append(f"Skipped {len(comments):,} comment line(s).")

    # An unclosed quote swallows the rest of the file, and with it this last line.
    reader = split([*lines, _END])
    grid = Grid.from_rows(((reader.line_num, row) for row in reader), separator)
    if grid.cells[-1, 0] != _END:
        line = grid.lines[-2] + 1 if len(grid.lines) > 1 else 1
        raise DataError(f"A quotation mark opened near line {line} is never closed. Close it.")
    return grid.take(slice(-1))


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


def _xlsx(data: bytes, request: Request) -> dict[str, Sheet]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile stops at the declared sizes, so they cannot understate what is unpacked.
        _require_bytes(sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError(
                "The file is an archive, not an .xlsx workbook. Unpack it, or save it as CSV."
            )
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)

    def rows(sheet: Any) -> Iterator[Sequence[object]]:
        sheet.reset_dimensions()  # The stated size is often wrong, and would cut rows off.
        yield from sheet.iter_rows(values_only=True)

    return {
        sheet.title: partial(_sheet, partial(rows, sheet))
        for sheet in book.worksheets
        if sheet.sheet_state == "visible" or sheet.title == request.sheet
    }


def _xls(data: bytes, request: Request) -> dict[str, Sheet]:
    import xlrd  # type: ignore[import-untyped]

    book = xlrd.open_workbook(file_contents=data, ragged_rows=True, logfile=io.StringIO())

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            stamp = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return stamp.time() if cell.value < 1 else stamp
        return "#N/A" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def rows(sheet: Any) -> Iterator[Sequence[object]]:
        return ([value(cell) for cell in row] for row in sheet.get_rows())

    return {
        sheet.name: partial(_sheet, partial(rows, sheet))
        for sheet in book.sheets()
        if not sheet.visibility or sheet.name == request.sheet
    }


def _sheet(rows: Callable[[], Iterable[Sequence[object]]], most: int | None) -> Grid:
    with _failing("The workbook cannot be read"):
        kept, width = [], 1
        for number, row in enumerate(islice(rows(), most), 1):
            if number > _EXCEL_ROWS:
                raise ValueError(f"a sheet has more than {_EXCEL_ROWS:,} rows")
            if row.count(None) < len(row):
                kept.append((number, row))
                width = max(width, len(row))
                require_size(len(kept), width)
        return Grid.from_rows((number, [_written(cell) for cell in row]) for number, row in kept)


def _written(cell: object) -> str:
    """A typed cell as text that can be read back in one way only."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 is not 1234.
    # The cut keeps one long shared string from being copied into a million cells.
    return "" if cell is None else str(cell)[:300]


def _parquet(data: bytes) -> Grid:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(io.BytesIO(data))
    about = file.metadata
    require_size(about.num_rows, about.num_columns)
    _require_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    frame = file.read().to_pandas()
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None:
        names = ["" if name is None else name for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    rows, width = len(frame) + 1, frame.shape[1]
    cells, zone = np.empty((rows, width), dtype=object), None
    for i, (name, column) in enumerate(frame.items()):
        cells[0, i] = " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.start_time
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            zone = zone or column.dtype.tz
        values = pa.array(column)
        if pa.types.is_nested(values.type):
            values = pa.nulls(len(values))
        cells[1:, i] = values.cast(pa.large_string()).fill_null("")
    return Grid(cells, np.arange(rows), np.full(rows, width), zone=zone)
