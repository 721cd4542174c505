import gzip
import io
import zipfile
from datetime import date, time
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import bayests as bt
from bayests import DataError, limits
from bayests.data.reading import formats, grid

TEXT = "date\tZürich € – prix\n2020-01\t1.5\n2020-02\t…\n2020-03\t2.5\n"  # noqa: RUF001
ROWS = [["date", "x"], [date(2020, 1, 2), 1.234], [date(2020, 1, 3), 987]]


def workbook(hidden=(), **sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_usual_encodings(read_text, encoding):
    frame = read_text(TEXT.encode(encoding))
    assert frame.dropna().to_dict("list") == {TEXT.split("\n")[0][5:]: [1.5, 2.5]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["£m", "½", "ÄÖÜ", "é€£¥©®°±"])
@pytest.mark.parametrize("top", ["", "# encoding: cp1252\n"])
def test_the_bytes_alone_tell_the_encoding(read_text, encoding, name, top):
    assert list(read_text(f"{top}{name};date\n182;2020-01\n".encode(encoding))) == [name]


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16-le", "GBK", "utf-8-sig"])
def test_other_encodings_by_name(read_text, encoding):
    assert list(read_text("date,温度\n2020,1\n".encode(encoding), encoding=encoding)) == ["温度"]


def test_gzip(read_text):
    assert len(read_text(gzip.compress(TEXT.encode()))) == 3


def test_the_one_visible_sheet_with_numbers_is_read(read_text):
    frame = read_text(workbook(["old"], old=ROWS, cover=[["Made in", 2024]], data=ROWS))
    assert frame.x.to_dict() == {pd.Timestamp("2020-01-02"): 1.234, pd.Timestamp("2020-01-03"): 987}
    assert frame.attrs["notes"][0] == "Read the sheet 'data'."


def test_several_sheets_are_asked_for(read_text):
    hours = [["day", "at", "z"], *([date(2020, 1, 2), time(hour), 5] for hour in (6, 7))]
    book = workbook(a=ROWS, b=hours)
    with pytest.raises(DataError, match="sheet='a' or sheet='b'"):
        read_text(book)
    assert list(read_text(book, sheet="b").index.hour) == [6, 7]
    assert list(read_text(book, "z")) == ["z"]


def test_old_excel():
    # Written by xlwt: ROWS under a title, with date cells.
    frame = bt.read(Path(__file__).with_name("dated.xls"))
    assert frame.x.to_dict() == {pd.Timestamp("2020-01-02"): 1.234, pd.Timestamp("2020-01-03"): 987}


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2021-10-31 01:00", periods=3, freq="h", tz="Europe/Berlin"),
        pd.date_range("2021-10-30", periods=3, tz="Europe/Berlin"),
        pd.period_range("2020Q1", periods=3, freq="Q"),
        pd.Index([1990, 1991, 1992]),
        pd.RangeIndex(3),
    ],
)
def test_parquet_with_an_index(read_text, index):
    written = pd.DataFrame({"x": [0.1 + 0.2, 1e-300, None], "y": [1.234, 987, 5]}, index=index)
    frame = read_text(written.to_parquet())
    assert frame.reset_index(drop=True).equals(written.reset_index(drop=True))
    if isinstance(index, pd.PeriodIndex):
        index = index.start_time
    elif index[0] == 1990:
        index = pd.date_range("1990", periods=3, freq="YS")
    assert list(map(str, frame.index)) == list(map(str, index))


@pytest.mark.parametrize(
    "content", [b"PK\x03\x04..", b"PAR1..", b"\xd0\xcf\x11\xe0..", b"\x1f\x8b..", b"\x89PNG\0\x81"]
)
def test_damaged_files(read_text, content):
    with pytest.raises(DataError, match=r"cannot be read|not Excel"):
        read_text(content)


def test_only_local_files(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv", "s3://bucket/data.csv", io.StringIO()):
        with pytest.raises(DataError, match="local file"):
            bt.read(path)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "data.csv").write_text(TEXT, "utf-8")
    assert len(bt.read("~/data.csv")) == 3
    monkeypatch.chdir(tmp_path)
    assert len(bt.read(Path("data.csv").rename("~old.csv"))) == 3


def test_files_that_unpack_past_the_limit(read_text, monkeypatch):
    monkeypatch.setattr(formats, "MOST_BYTES", 100_000)
    book = io.BytesIO(workbook(data=ROWS))
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/large.xml", " " * 100_000)
    for content in (book.getvalue(), gzip.compress(b"1\n" * 60_000)):
        assert len(content) < 10_000
        with pytest.raises(DataError, match="once unpacked"):
            read_text(content)


def test_tables_past_the_limits(read_text, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 10)
    monkeypatch.setattr(grid, "MOST_CELLS", 100)
    long, wide = "1\n" * 11, "1\n" * 5 + "," * 30
    for content in (
        long,
        wide + "1\n1,1\n" * 2,
        workbook(a=[[1]] * 11),
        pd.DataFrame({"x": range(11)}).to_parquet(),
    ):
        with pytest.raises(DataError, match="past the limit of 10 rows or 100 cells"):
            read_text(content, separator=",")


def test_a_parquet_column_named_by_a_number_is_not_data(read_text):
    assert read_text(pd.DataFrame({"7": [1.5, 0.5]}).to_parquet()).to_dict("list") == {
        "7": [1.5, 0.5]
    }


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize("swapped", [True, False])
def test_days_and_months_that_excel_swapped_are_put_back(read_text, form, swapped):
    days = pd.date_range("2023", "2023-12-31")

    def cell(day):
        typed = date(2023, day.day, day.month) if swapped and day.day <= 12 else day.date()
        return typed if day.day <= 12 else day.strftime(form)

    frame = read_text(workbook(a=[["date", "x"], *([cell(day), i] for i, day in enumerate(days))]))
    assert frame.x.to_dict() == {day: i for i, day in enumerate(days)}
