"""Invented numbers, laid out as offices and programs lay out theirs."""

from math import nan

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal

from bayests import DataError

ROWS = "2020-01,1.5,10\n2020-02,2.5,30\n2020-03,3.5,20\n"
MONTHS = pd.date_range("2020", periods=12, freq="MS").strftime("%b")
YEAR_ROWS = [[2019, *range(1, 13)], [2020, *range(13, 24), "***"]]


def joined(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        f"date,a,b\n{ROWS}".replace("\n", "\r"),
        f"date,a,b\n{ROWS}".replace(",", " | "),
        f"date,a,b\n{ROWS}".replace(",", "\t"),
        f"date,a,b\n{ROWS}".replace("\n", ",\n\n"),
        f"Prices; monthly, 2020\n\nExported,2024-05-01\nRows,3\ndate,a,b\n{ROWS}Source: us, 2024\n",
        f"2024-05-01\n,a,b\n{ROWS}Total,7.5,60\n",
        f"date,a,b\nfactors,0,1\ntransform,5,2\n{ROWS}",
        f",a,b\n,($/t),($/kg)\n{ROWS}",
        f",Prices,\n,a,b\n{ROWS}",
        f"Title,a,b\nCode,X1,X2\nRelease date,21-04-2026,21-04-2026\nNotes,,\n{ROWS}",
        f"Description,Long a,Long b\nUnit,%,%\nTime Period,a,b\n{ROWS}",
        f",a,b\nSeries Start,2020-01,2019-01\nSeries End,2020-03,2020-03\n{ROWS}",
        f"Price,a,b\nTicker,X,X\nDate,,\n{ROWS}",
        f'# a "note, "here\n# date,a,b\n{ROWS}',
        f"```\nsep=,\ndate,a,b\n{ROWS}```\n",
        "# A note\n# year month a b\n 2020  1  1.5  10\n 2020  2  2.5  30\n 2020  3  3.5  20\n",
        'year month a b\n"1" 2020 1 1.5 10\n"2" 2020 2 2.5 30\n"3" 2020 3 3.5 20\n',
        "b,flag,a,date\n20,p,3.5,2020-03\n10,,1.5,2020-01\n30,,2.5,2020-02\n",
        ",date,year,a,b\n0,2020-01,2020,1.5,10\n1,2020-02,2020,2.5,30\n2,2020-03,2020,3.5,20\n",
        "Tabelle: 1-2\nIndex: Land, Monate;;;\n;;a;b\n;;2020=100;in (%)\n2020;Januar;1,5;+10\n"
        "2020;Februar;2,5;+30\n2020;März;3,5;+20\n______\n© Amt, 2024\nStand: 01.02.2024 / 10:00\n",
        "freq,geo\\TIME_PERIOD\t2020-01 \t2020-02 \t2020-03 \nM,a\t1.5 \t2.5 e\t3.5 p\n"
        "M,b\t10 \t30 \t20 \n",
        "Updated,2024-05-01\n\nName,Code,2020M01,2020M02,2020M03\na,A,1.5,2.5,3.5\nb,B,10,30,20\n"
        "\nSource: us\n",
        "code;kind;Zeit;part;a;b\n61;Jahr;2020;MONAT01;1,5;10\n61;Jahr;2020;MONAT02;2,5;30\n"
        "61;Jahr;2020;MONAT03;3,5;20\n",
        "SEAS YR a b\nDJF 2020 1.5 10\nJFM 2020 2.5 30\nFMA 2020 3.5 20 Provisional\n",
        "#YY MM a b\n#yr mo m/s hPa\n2020 1 1.5 10\n2020 2 2.5 30\n2020 3 3.5 20\n",
        "year,month,released,a,b\n2020,1,2021-01-05,1.5,10\n2020,2,2021-02-04,2.5,30\n"
        "2020,3,2021-03-08,3.5,20\n",
        "DATE,TIME PERIOD,a,b\n2020-01-31,2020Jan,1.5,10\n2020-02-29,2020Feb,2.5,30\n"
        "2020-03-31,2020Mar,3.5,20\n",
        ",2020,,\n,Jan,Feb,Mar\na,1.5,2.5,3.5\nb,10,30,20\n",
    ],
)
def test_layouts_of_one_table(read_text, text):
    frame = read_text(text)
    assert frame.to_dict("list") == {"a": [1.5, 2.5, 3.5], "b": [10, 30, 20]}
    assert list(frame.index) == list(pd.date_range("2020-01", periods=3, freq="MS"))
    assert set(frame.dtypes.astype(str)) == {"float64"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ROWS, {"column 2": [1.5, 2.5, 3.5], "column 3": [10, 30, 20]}),
        ("1999 12 1999.958 5\n2000 1 2000.042 3\n2000 2 2000.125 4\n", {"column 4": [5, 3, 4]}),
        ("3\n1\n2\n", {"column 1": [3, 1, 2]}),
        ("x\n3\n1\nNA\n2\n", {"x": [3, 1, nan, 2]}),
        ("x,y\n3,NA\n1,5\n2,6\n", {"x": [3, 1, 2], "y": [nan, 5, 6]}),
        ("0,1\n3,5\n1,6\n", {"0": [3, 1], "1": [5, 6]}),
        ("date,1,10\n2020-01,5,6\n2020-02,7,8\n", {"1": [5, 7], "10": [6, 8]}),
        ("year,M1,M2,M3\n2020,5,6,7\n2021,8,9,1\n", {"M1": [5, 8], "M2": [6, 9], "M3": [7, 1]}),
        ("date,min,hour\n2020-01-01,5,6\n2020-01-02,7,8\n", {"min": [5, 7], "hour": [6, 8]}),
        (
            "P,Close,Close,Open\nTicker,A,B,A\nDate,,,\n2020,5,6,1\n2021,7,8,2\n",
            {"Close A": [5, 7], "Close B": [6, 8], "Open": [1, 2]},
        ),
        (
            "date,x,time,unix\n2020,5,1.5,1577836800\n2021,7,0.5,1609459200\n2022,6,2.5,1640995200\n",
            {"x": [5, 7, 6], "time": [1.5, 0.5, 2.5]},
        ),
        ("TIME_PERIOD,OBS_VALUE,DECIMALS\n2020,5,1\n2021,7,2\n", {"OBS_VALUE": [5, 7]}),
        ("date,x\n2020-01,\n2020-02,5\n2020-04,.\n", {"x": [nan, 5, nan]}),
    ],
)
def test_which_columns_are_series(read_text, text, expected):
    assert_equal(read_text(text).to_dict("list"), expected)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Title\n" + joined([["Year", *MONTHS, "J-D"], *([*row, 9] for row in YEAR_ROWS)]), {}),
        (joined([["Year", *MONTHS], YEAR_ROWS[0], ["Year", *MONTHS], YEAR_ROWS[1]], "  "), {}),
        (joined(zip(["Month", *MONTHS], *YEAR_ROWS, strict=True)), {}),
        (joined([["Year", *range(1, 13)], *YEAR_ROWS[::-1]]), {}),
        (joined([[2019, 2020], *YEAR_ROWS, [-99.9], ["An index"]], " "), {"frequency": "monthly"}),
    ],
)
def test_months_across_the_header(read_text, text, options):
    frame = read_text(text, **options)
    assert_array_equal(frame["value"], [*range(1, 24), nan])
    assert list(frame.index) == list(pd.date_range("2019", periods=24, freq="MS"))


def test_marks_that_run_together_do_not_shift_an_unfinished_year(read_text):
    rows = [["Year", *MONTHS, "Year"], [*YEAR_ROWS[0], 2019], [2020, 13, "*" * 50, 2020]]
    assert list(read_text(joined(rows, " "))["value"].dropna()) == list(range(1, 14))


def test_rows_are_picked_by_any_label_where_years_run_across(read_text):
    text = "Name,Code,2019 [YR2019],2020 [YR2020]\n" + "".join(
        f"Land {i},L{i},{i},..\n" for i in range(201)
    )
    with pytest.raises(DataError, match=r"201 rows.*columns='Land 0'.*id_column='Code'"):
        read_text(text)
    picked = read_text(text, ["L7", "Land 3"])
    assert_equal(picked.to_dict("list"), {"L7": [7, nan], "Land 3": [3, nan]})
    long = read_text(text, ["L7", "L8"], id_column="Code")
    assert list(long.unique_id) == ["L7", "L7", "L8", "L8"]
    assert_array_equal(long.y, [7, nan, 8, nan])
    assert read_text(text, ["l7", "LAND 8"], id_column="code").equals(long)


def test_a_blank_line_in_a_lone_column_is_a_gap(read_text):
    assert read_text("x\n3\n\n1\n2\n").x.to_dict() == {0: 3, 2: 1, 3: 2}


def test_many_series(read_text):
    text = "shop,item,day,n\n007,a,2020-01-02,1\n8,a,2020-01-02,2\n"
    text += "007,a,2020-01-01,3\n8,a,2020-01-03,4\n"
    with pytest.raises(
        DataError, match=r"2020-01-02.*line 2.*line 3.*many series.*id_column='shop'"
    ):
        read_text(text)
    long = read_text(text, id_column="shop")
    assert list(long) == ["unique_id", "ds", "y"]
    assert list(long.unique_id) == ["007", "007", "8", "8"]
    assert (list(long.ds.dt.day), list(long.y)) == ([1, 2, 2, 3], [3, 1, 2, 4])
    assert read_text(text, id_column=["shop", "item"]).unique_id[0] == "007/a"
    assert list(read_text("id,y\na,5\nb,7\na,6\n", id_column="id").ds) == [0, 1, 0]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        ("date,a\n", {}, "no rows of numbers"),
        ("date,a\n2020-01,1,234.5\n2020-02,987.5\n", {}, "line 2.*do not fit"),
        ("x\n1,5\n2,7\n3,1\n", {}, "separator="),
        ("year a b\n2019 1 2\n2020   4\n2021 5 6\n", {}, "line 3.*do not fit"),
        ('date,a,note\n2020-01,1,"x\n2020-02,2,y\n', {}, "line 2 is never closed"),
        ("date,a\n2020,1\n2021,2\n\ndate,b\n2022,100\n", {}, "Another table, of 'b'.*line 5"),
        (",when,a\n0,1996MM02,1\n1,1996MM01,5\n2,1995MM12,2\n", {}, "dates in 'when'"),
        ("x\n1\nabc\n2\n3\n", {}, "'abc' in 'x'"),
        (f"date,a,a\n{ROWS}", {}, "2 columns are named 'a'"),
        (f"date,gdp,b\n{ROWS}", {"columns": "gpd"}, "Choose from 'gdp'"),
        (f"date,a,b\n{ROWS}", {"date_column": "day"}, "date_column='day' is not in"),
        (f"date,a,b\n{ROWS}", {"frequency": "M"}, "frequency='monthly'"),
        (f"date,a,b\n{ROWS}", {"sheet": "x"}, "no sheet 'x'"),
        (
            "id,year,a,b\nx,2020,1,2\nx,2021,3,4\n",
            {"id_column": "id"},
            "columns='a' or columns='b'",
        ),
        (joined(YEAR_ROWS), {}, "frequency='monthly'.*frequency='annual'"),
        (joined([["Year", *MONTHS[6:], *MONTHS[:6]], *YEAR_ROWS]), {}, "two calendar years"),
        ("<!DOCTYPE html>\n<p>404</p>\n", {}, "HTML"),
    ],
)
def test_refusals(read_text, text, options, message):
    with pytest.raises(DataError, match=message):
        read_text(text, **options)


def test_notes_say_what_was_done(read_text):
    frame = read_text("Title\ndate,a,flag\n2020-02,.,x1\n2020-01,1,x1\nSource: us\n")
    assert frame.attrs["notes"] == [
        "Time is in 'date': 2 rows from 2020-01-01 to 2020-02-01.",
        "Skipped 1 row without data, from line 5: 'Source: us'.",
        "Skipped 1 row of titles or metadata above the data.",
        "Skipped columns that are not series: 'flag'.",
        "Missing: 1 value, marked '.'.",
        "Rows were sorted, oldest first.",
    ]


WORDS = "date year month day hour t id value Jan Q1 M13 Total . # -999 1,5 1.234 1e308 1e-320 inf"
TIMES = "2020 2021 2020-01 2020Q2 2020-01-31 1/2/2020 31.12.99 2020-01-01T01:00Z 10:30 2020.5"
CELLS = st.one_of(
    st.sampled_from([*WORDS.split(), *TIMES.split(), "", '"']),
    st.integers(-2, 13).map(str),
    st.text(max_size=4),
)
OPTIONS = st.sampled_from(
    [{}, {}, {"id_column": "column 1"}, {"date_column": "column 1"}, {"columns": "column 2"}]
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(CELLS, max_size=4), max_size=6), st.sampled_from(",;\t "), OPTIONS)
def test_any_table_gives_a_frame_or_a_data_error(read_text, rows, separator, options):
    try:
        frame = read_text(joined(rows, separator), **options)
    except DataError:
        return
    if "id_column" in options:
        assert not frame.duplicated(["unique_id", "ds"]).any()
        frame = frame[["y"]]
    assert frame.size
    assert frame.index.is_monotonic_increasing
    assert frame.index.is_unique
    assert set(frame.dtypes.astype(str)) == {"float64"}
    assert not frame.abs().eq(float("inf")).any(axis=None)


def test_a_row_whose_label_begins_with_a_hash_is_data(read_text):
    wide = (
        "#a,1,2,3\nitem,2020,2021,2022\nsales,1,2,3\n# of orders,4,5,6\n# 2 rows,7,8,9\n# end, 1\n"
    )
    assert read_text(wide).to_dict("list") == {"sales": [1, 2, 3], "# of orders": [4, 5, 6]}
    long = read_text("sku,date,y\nA,2020-01,1\n#B,2020-01,2\n# sku,date,y\n", id_column="sku")
    assert list(long.unique_id) == ["A", "#B"]


@pytest.mark.parametrize(
    ("name", "day", "point"),
    [("date", "2024-01-0", ""), ("sold on", "2024-01-0", ".0"), ("date", "4529", "")],
)
def test_order_numbers_are_not_taken_for_years(read_text, name, day, point):
    rows = [[f"{1500 + i}{point}", f"{day}{2 + i // 4}", "abcd"[i % 4], i] for i in range(20)]
    text, options = joined([["order", name, "shop", "y"], *rows]), {}
    if name != "date":
        with pytest.raises(DataError, match="date_column='sold on'"):
            read_text(text, id_column="shop")
        options = {"date_column": name}
    long = read_text(text, id_column="shop", **options)
    assert list(long.ds) == 4 * list(
        pd.date_range("2024-01-01" if day == "4529" else "2024-01-02", periods=5)
    )


def test_subtotals_of_a_pivot_table_are_skipped(read_text):
    text = "Years,Date,x\n2020,Nov,1\n,Dec,2\n2020 Total,,3\n2021,Jan,4\n,Feb,5\n2021 Total,,9\n"
    frame = read_text(text + "Grand Total,,12\n")
    assert list(frame.x) == [1, 2, 4, 5]
    assert list(frame.index) == list(pd.date_range("2020-11", periods=4, freq="MS"))


def test_no_column_under_a_header_of_dates_is_lost_in_silence(read_text):
    header = ["item", *(f"{month} 2020" for month in MONTHS[:11]), "Dec 2020 (est.)", "Change"]
    text = joined([header, ["a", *range(13)]])
    frame = read_text(text)
    assert list(frame.a) == list(range(12))
    assert "Skipped the columns 'Change'." in frame.attrs["notes"]
    with pytest.raises(DataError, match="column 9, 'Agu 2020', cannot be read"):
        read_text(text.replace("Aug", "Agu"))


@pytest.mark.parametrize(
    ("header", "form", "gap"),
    [
        ("Week of,a,Week of,b", "{}-01-01", ""),
        ("p,a,,q,b", "{}-01", ","),
        ("Year,a,Year,b", "{}", ""),
    ],
)
def test_tables_side_by_side_keep_their_own_dates(read_text, header, form, gap):
    def text(start):
        right = [f"{gap}{form.format(start + i)},{i}" for i in range(3)] + [f"{gap},"] * 5
        return joined([[header], *([form.format(2001 + i), 9 - i, right[i]] for i in range(8))])

    second = f"column {3 + len(gap)}"
    first = {"date_column": "column 1"} if "Year" in header else {}
    with pytest.raises(DataError, match=f"date_column='{second}' with columns='b'"):
        read_text(text(2004), **first)
    b = read_text(text(2004), "b", date_column=second).b
    assert dict(zip(b.index.year, b, strict=True)) == {2004: 0, 2005: 1, 2006: 2}
    assert len(read_text(text(2004), "a", **first)) == 8
    assert list(read_text(text(2001)).b.dropna().index.year) == [2001, 2002, 2003]


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("years", [[2020], [2020, 2021]])
@pytest.mark.parametrize("parts", [[*MONTHS[3:], *MONTHS[:3]], ["Q3", "Q4", "Q1", "Q2"]])
def test_months_under_fiscal_years_are_not_sorted_as_calendar_ones(read_text, parts, years, way):
    rows = [[year, part, 1] for year in years for part in parts][::way]
    with pytest.raises(DataError, match="fiscal"):
        read_text(joined([["FY", "part", "x"], *rows]))


def test_a_second_series_that_starts_the_year_again_is_not_fiscal(read_text):
    rows = [[shop, 2020, month, 1] for shop in "ab" for month in MONTHS]
    assert len(read_text(joined([["shop", "year", "month", "y"], *rows]), id_column="shop")) == 24


@pytest.mark.parametrize("way", [1, -1])
def test_packed_years_and_weeks(read_text, way):
    mondays = pd.date_range("2020-10-05", periods=30, freq="7D")
    frame = read_text(joined([["YearWeek", "x"], *([f"{day:%G%V}", 1] for day in mondays[::way])]))
    assert list(frame.index) == list(mondays)


def test_a_span_of_days_is_dated_by_its_first(read_text):
    weeks = pd.period_range("2020", periods=5, freq="W")
    frame = read_text(pd.Series(1, weeks, name="x").to_csv())
    assert list(frame.index) == list(weeks.start_time)


@pytest.mark.parametrize("header", ["2020-01,2020-02,2020-03", "2020,2021,2022p"])
def test_values_that_pass_for_years_under_a_header_of_dates(read_text, header):
    frame = read_text(f"item,{header}\na,2156,1748,2052\n")
    assert (frame.index[0].year, frame.to_dict("list")) == (2020, {"a": [2156, 1748, 2052]})


def test_a_value_near_its_year_makes_no_header_of_dates(read_text):
    values = [1995, 2100, 1800, 2400, 2500]
    rows = [["DE", 1990 + i, value] for i, value in enumerate(values)]
    assert read_text(joined([["land", "year", "x"], *rows])).to_dict("list") == {"x": values}
