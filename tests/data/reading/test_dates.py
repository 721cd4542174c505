from itertools import accumulate

import pandas as pd
import pytest

from bayests import DataError

MONTHS = ["1999-11", "1999-12", "2000-01"]
QUARTERS = ["1999-07", "1999-10", "2000-01"]
DAYS = ["1999-12-30", "1999-12-31", "2000-01-01"]
YEARS = ["1998", "1999", "2000"]
HOURS = ["1999-12-31 12:00", "1999-12-31 13:00", "2000-01-01 00:00"]


def table(times, header="when"):
    times = times.split("|") if isinstance(times, str) else times
    return f"{header};x\n" + "".join(f"{time};{7 * i % 5}.5\n" for i, time in enumerate(times))


@pytest.mark.parametrize(
    ("header", "written", "expected"),
    [
        ("when", "1998|1999|2000", YEARS),
        ("when", "1998|1999 (r)|2000p", YEARS),
        ("year", "1998.0|1999.0|2000.0", YEARS),
        ("when", "1998/99|1999/00|2000/01", YEARS),
        ("when", "2009-10|2010-11|2011-12", ["2009", "2010", "2011"]),
        ("when", "1999Q3|1999Q4|2000Q1", QUARTERS),
        ("when", "Q3 1999|Q4 1999|Q1 2000", QUARTERS),
        ("when", "3Q99|4Q99|1Q00", QUARTERS),
        ("when", "1999-T3|1999-T4|2000-T1", QUARTERS),
        ("when", "1999 III|1999 IV|2000 I", QUARTERS),
        ("when", "3. Quartal 1999|4. Quartal 1999|1. Quartal 2000", QUARTERS),
        ("when", "1999:3|1999:4|2000:1", QUARTERS),
        ("date", "19993|19994|20001", QUARTERS),
        ("time", "1999.5|1999.75|2000", QUARTERS),
        ("date", "1999.3|1999.4|2000.1", QUARTERS),
        ("when", "1999-S1|1999-S2|2000-S1", ["1999-01", "1999-07", "2000-01"]),
        ("when", "1999M11|1999M12|2000M01", MONTHS),
        ("when", "1999m11|1999m12|2000m1", MONTHS),
        ("when", "1999 NOV|1999 DEC|2000 JAN", MONTHS),
        ("when", "Nov-99|Dec-99|Jan-00", MONTHS),
        ("when", "novembre 1999|déc. 1999|janv. 2000", MONTHS),
        ("when", "11/1999|12/1999|01/2000", MONTHS),
        ("when", "11.1999|12.1999|01.2000", MONTHS),
        ("when", "199911|199912|200001", MONTHS),
        ("when", "1999年11月|1999年12月|2000年1月", MONTHS),
        ("time", "1999.833|1999.917|2000", MONTHS),
        ("date", "1999.09|1999.1|1999.11", ["1999-09", "1999-10", "1999-11"]),
        ("when", "1999-W51|1999-W52|2000-W01", ["1999-12-20", "1999-12-27", "2000-01-03"]),
        ("when", "30 Dec 1999|31 Dec 1999|01 Jan 2000", DAYS),
        ("when", "Dec 30, 1999|Friday, December 31st, 1999|Jan 1, 2000", DAYS),
        ("when", "30 de diciembre de 1999|31 de dezembro de 1999|1 de enero de 2000", DAYS),
        ("when", "30dec1999|31dec1999|01jan2000", DAYS),
        ("when", "30.12.1999|31.12.1999|01.01.2000", DAYS),
        ("when", "12/30/99|12/31/99|1/1/00", DAYS),
        ("when", "19991230|19991231|20000101", DAYS),
        ("date", "36524|36525|36526", DAYS),
        ("timestamp", "946512000|946598400|946684800", DAYS),
        ("timestamp", "946512000000|946598400000|946684800000", DAYS),
        ("time", "1999123112|1999123113|2000010100", HOURS),
        ("when", "12/31/1999 12:00 PM|12/31/1999 1:00 PM|1/1/2000 12:00 AM", HOURS),
        ("when", "1999-12-31T12:00|1999-12-31T13:00:00.000|1999-12-31T24:00", HOURS),
        ("Date;Time", "31/12/1999;12:00|31/12/1999;13:00|01/01/2000;00:00", HOURS),
        ("year;month;day;hour", "1999;12;31;12|1999;12;31;13|2000;1;1;0", HOURS),
        ("YY;MM;DD;hh;mm", "1999;12;31;12;0|1999;12;31;13;0|2000;1;1;0;0", HOURS),
        ("day;month;year", "30;12;1999|31;12;1999|1;1;2000", DAYS),
        ("YEAR;DOY", "1999;364|1999;365|2000;1", DAYS),
        ("year;quarter", "1999.0;3.0|1999.0;4.0|2000.0;1.0", QUARTERS),
        ("Year;Period", "1999;M11|1999;M12|2000;M01", MONTHS),
        (";", "1999;November|;Dezember|2000;Januar", MONTHS),
        ("released;when", "2024-05-01;1998|2024-05-01;1999|2024-05-01;2000", YEARS),
    ],
)
def test_forms_of_date(read_text, header, written, expected):
    frame = read_text(table(written, header))
    assert list(frame.index) == [pd.Timestamp(time) for time in expected]
    assert frame.to_dict("list") == {"x": [0.5, 2.5, 4.5]}


@pytest.mark.parametrize("form", ["{0.month}/{0.day}/{0.year}", "{0.day}/{0.month}/{0.year}"])
@pytest.mark.parametrize("frequency", ["MS", "QS"])
@pytest.mark.parametrize("absent", [[], [4]])
def test_the_evenly_spaced_order_of_day_and_month_is_taken(read_text, form, frequency, absent):
    dates = pd.date_range("2020-01-01", periods=13, freq=frequency).delete(absent)
    assert list(read_text(table(map(form.format, dates))).index) == list(dates)


def test_an_open_order_of_day_and_month_is_asked_for(read_text):
    text = table("01/02/2020|01/03/2020|01/04/2020")
    with pytest.raises(DataError, match=r"01/02/2020.*dayfirst=True.*dayfirst=False"):
        read_text(text)
    assert list(read_text(text, dayfirst=True).index.month) == [2, 3, 4]
    assert list(read_text(text, dayfirst=False).index.day) == [2, 3, 4]


def test_two_digit_years_run_on_unbroken(read_text):
    years = range(1947, 2026)
    assert list(read_text(table(f"1/1/{y % 100:02}" for y in years)).index.year) == list(years)


def test_a_year_first_date_of_two_digits_is_not_taken_for_day_first(read_text):
    dates = pd.date_range("2020-01-01", periods=25)
    text = table(dates.strftime("%y-%m-%d"))
    with pytest.raises(DataError, match="date_format='%y-%m-%d'"):
        read_text(text)
    assert list(read_text(text, date_format="%y-%m-%d").index) == list(dates)


@pytest.mark.parametrize("frequency", ["MS", "2MS", "QS"])
@pytest.mark.parametrize("span", [("2027-11", "2031-02"), ("2019-01", "2019-12")])
def test_months_of_years_that_pass_for_days_stay_months(read_text, span, frequency):
    months = pd.date_range(*span, freq=frequency)
    written = list(months.strftime("%b-%y"))
    for cells in (written, written[::-1], sorted(written)):
        assert list(read_text(table(cells)).index) == list(months)


@pytest.mark.parametrize(
    ("name", "month", "form"),
    [("Jan ", 1, "%b %y"), ("March-", 3, "%b-%y"), ("Sept-", 9, "%b-%y"), ("déc. ", 12, "%b. %y")],
)
def test_one_months_days_or_years_are_settled_by_the_options_named(read_text, name, month, form):
    text = table(f"{name}{number:02}" for number in range(1, 21))
    with pytest.raises(DataError, match=f"no year.*date_column='none'.*date_format='{form}'"):
        read_text(text)
    years = [pd.Timestamp(year, month, 1) for year in range(2001, 2021)]
    assert list(read_text(text, date_format=form).index) == years
    assert list(read_text(text, date_column="none").index) == list(range(20))


def test_months_as_french_excel_saves_them(read_text):
    frame = read_text("Mois;x\ndéc.-19;1,5\njanv.-20;2,5\nfévr.-20;2\nmars-20;4\n")
    assert list(frame.index) == list(pd.date_range("2019-12", "2020-03", freq="MS"))


def test_a_format_takes_full_month_names_in_other_languages(read_text):
    frame = read_text(table(["2020 Februar (3)", "2020 März (4)"]), date_format="%Y %B (%d)")
    assert list(frame.index.strftime("%F")) == ["2020-02-03", "2020-03-04"]


@pytest.mark.parametrize("header", ["", "Monat", "Week ending"])
@pytest.mark.parametrize("frequency", ["B", "W", "MS", "-1QE"])
def test_excel_day_numbers_are_told_by_their_steps(read_text, header, frequency):
    dates = pd.date_range("2020-01-01", periods=8, freq=frequency)
    frame = read_text(table((dates - pd.Timestamp("1899-12-30")).days, header))
    assert (list(frame.index), list(frame)) == (sorted(dates), ["x"])


@pytest.mark.parametrize("steps", [[50] * 7, [30, 29, 31, 31, 28, 30, 29]])
def test_values_that_look_like_excel_days_stay_values(read_text, steps):
    assert list(read_text(table(accumulate(steps, initial=43831), "sales"))) == ["sales", "x"]


def test_offsets(read_text):
    hours = pd.date_range("2021-10-31", periods=6, freq="h", tz="Europe/Berlin")
    assert list(read_text(table(hours)).index) == list(hours)
    assert list(read_text(table(hours[:2])).index.hour) == [0, 1]
    days = pd.date_range("2021-10-29", periods=6, tz="Europe/Berlin")
    assert list(read_text(table(days)).index) == list(days.tz_localize(None))


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("2020-01-30|2020-02-30|2020-03-30|2020-04-30", "line 3, '2020-02-30'"),
        ("2020-13|2020-02|2020-03|2020-04", "line 2, '2020-13'"),
        ("2020-01|2020-02|2020-03|2020-14", "line 5, '2020-14'"),
        ("2020-01||2020-03|2020-04", "line 3"),
        ("13/01/2020|01/14/2020|01/15/2020", "'13/01/2020' is not a date"),
        ("2020-01-01 00:00Z|2020-01-01 01:00", "offset"),
        ("Jan-30|Jan-31|Feb-01|Feb-02", "'Jan-30' run like days with no year"),
        ("Feb 02|Feb 01|Jan 31|Jan 30", "days with no year"),
        ("Dec 30|Dec 31|Jan 01|Jan 02", "days with no year"),
        ("Jan 05|Jan 12|Jan 19|Jan 26|Feb 02", "days with no year"),
        ("Jan 31|Feb 28|Mar 31|Apr 30", "days with no year"),
        ("2021-10-31 01:00|2021-10-31 02:00|2021-10-31 02:00", "clocks went back"),
        ("3-01|2-01|1-01", "date_format=.*date_column='none'"),
        ("2019|2020|2020 Q1|2020 Q2", "frequency='annual' or frequency='quarterly'"),
    ],
)
def test_bad_dates_are_refused(read_text, written, message):
    with pytest.raises(DataError, match=message):
        read_text(table(written))


def test_frequency_picks_rows_and_does_not_resample(read_text):
    text = table("2019|2020|2020 Q1|2020 Q2")
    assert list(read_text(text, frequency="quarterly").x) == [4.5, 1.5]
    assert len(read_text(table("2020-01-01|2020-02-01"), frequency="monthly")) == 2
    with pytest.raises(DataError, match="does not resample"):
        read_text(table("2020-01-01|2020-01-02"), frequency="monthly")


def test_rival_date_columns_are_asked_for(read_text):
    text = table("2020-01-01;2020-01-05|2020-01-02;2020-01-06", "ordered;shipped")
    with pytest.raises(DataError, match="date_column='ordered' or date_column='shipped'"):
        read_text(text)
    assert list(read_text(text, date_column="shipped").index.day) == [5, 6]


@pytest.mark.parametrize(
    ("header", "written", "expected"),
    [
        ("t", "5|6|7", [5, 6, 7]),
        ("", "1|2|3", [1, 2, 3]),
        ("time", "0.0|0.1|0.3", [0, 1, 3]),
        ("time", "20000|20001|20002|20003|20004", list(range(20000, 20005))),
    ],
)
def test_counters(read_text, header, written, expected):
    frame = read_text(table(written, header))
    assert (list(frame.index), list(frame)) == (expected, ["x"])


@pytest.mark.parametrize("written", ["1500|1600|1700", "2010|1985|2044", "1999|1999|1999"])
def test_values_that_look_like_years_stay_values(read_text, written):
    frame = read_text(table(written, "sales"))
    assert (list(frame.index), list(frame)) == ([0, 1, 2], ["sales", "x"])


def test_parts_with_unknown_names_are_listed(read_text):
    text = table("30;12;1999|31;12;1999|1;1;2000", "dag;mån;årtal")
    frame = read_text(text, date_column=["årtal", "mån", "dag"])
    assert (list(frame.index), list(frame)) == ([pd.Timestamp(day) for day in DAYS], ["x"])
