"""From a path to grids of text, by the format that the file's first bytes show."""

import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from bayests.data.reading.grid import Grid, require_size
from bayests.data.reading.request import Request, failing
from bayests.data.reading.text import read_text
from bayests.data.reading.workbooks import Sheet, open_xls, open_xlsx
from bayests.errors import DataError

#: Bytes in a file, and in what it unpacks to.
MOST_BYTES = 500_000_000


def open_sheets(path: Path, request: Request) -> dict[str, Sheet]:
    """The tables in a file by sheet name. A file without sheets has one, with no name."""
    with failing(f"{str(path)!r} cannot be read"):
        if not path.is_file():
            raise DataError(f"There is no file {str(path)!r}. Give the path of a local file.")
        _require_bytes(path.stat().st_size)
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
            _require_bytes(len(data))
        if data.startswith(b"PK\x03\x04"):
            _require_workbook(data)
            return open_xlsx(data, request)
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            return open_xls(data, request)
        grid = _parquet(data) if data.startswith(b"PAR1") else read_text(data, request)
    return {"": lambda _: grid}


def _require_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise DataError(
            f"The file holds more than {MOST_BYTES / 1e6:g} MB once unpacked, which is the limit. "
            "Save the part you need as a new file."
        )


def _require_workbook(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile stops at the declared sizes, so they cannot understate what is unpacked.
        _require_bytes(sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError(
                "The file is an archive, not an .xlsx workbook. Unpack it, or save it as CSV."
            )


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
