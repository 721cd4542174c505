from math import nan

import pytest
from numpy.testing import assert_array_equal

from bayests import DataError


def table(values, separator=";"):
    rows = (f'{2001 + i}{separator}"{value}"\n' for i, value in enumerate(values.split("|")))
    return f"year{separator}x\n" + "".join(rows)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("1,5|1,234|-2", [1.5, 1.234, -2]),
        ("1.234,5|1.234|12", [1234.5, 1234, 12]),
        ("1,234.5|1,234|12,34,567", [1234.5, 1234, 1234567]),
        ("1.234.567|2.000", [1234567, 2000]),
        ("0.125|1.250", [0.125, 1.25]),
        ("1\u00a0234,5|1 000|1'500", [1234.5, 1000, 1500]),
        ("$1,200.50|-$3|($4.5)|5 €|US$6", [1200.5, -3, -4.5, 5, 6]),
        ("+0,5 %|\u22121,5%|2,5-", [0.5, -1.5, -2.5]),
        ("1e3|1,5E-02|\uff11\uff12", [1000, 0.015, 12]),
        (" $1.50 | $-   |- €|-", [1.5, 0, 0, nan]),
        ("1.5K|2M", [1500, 2e6]),
        ("1.5 p|: c|2.5(P)|3*", [1.5, nan, 2.5, 3]),
        ("1|.|..|N/A|#N/A|#DIV/0!|…|-|NaN||null|***|(NA)", [1, *[nan] * 12]),
        ("315.7|-99.99|316.2", [315.7, nan, 316.2]),
        ("-35.5|-99.99|61.2|-999", [-35.5, nan, 61.2, nan]),
        ("3.1|999.9|-2.2|1e20", [3.1, nan, -2.2, nan]),
        ("0.5|-9.99|-9.99|0.7", [0.5, nan, nan, 0.7]),
        ("2.1|-9.9|1.4", [2.1, -9.9, 1.4]),
        ("98.2|99.9|99.9|97", [98.2, 99.9, 99.9, 97]),
        ("-99|-80|120", [-99, -80, 120]),
    ],
)
def test_forms_of_number(read_text, written, expected):
    assert_array_equal(read_text(table(written)).x, expected)


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_an_open_decimal_mark_is_asked_for(read_text, mark, other):
    text = table(f"1{mark}234|5{mark}678")
    with pytest.raises(DataError, match=r"decimal='\.' or decimal=','"):
        read_text(text)
    assert list(read_text(text, decimal=mark).x) == [1.234, 5.678]
    assert list(read_text(text, decimal=other).x) == [1234, 5678]


def test_the_rest_of_the_file_settles_the_decimal_mark(read_text):
    assert list(read_text("year;x;y\n2001;1.234;0,5\n2002;5.678;1,5\n", "x").x) == [1234, 5678]
    assert list(read_text(table("1.234|5.678", ",")).x) == [1.234, 5.678]


@pytest.mark.parametrize("bad", ["about 3", "inf", "1e999", "<0.5", "1.2.3", "2,5", "3 bn", "(4"])
def test_text_among_numbers_is_refused_by_column_and_date(read_text, bad):
    with pytest.raises(DataError, match=r"in 'x' at 2002 \(line 3\)"):
        read_text(table(f"1.5|{bad}|2.5"))


def test_missing_adds_marks_and_can_keep_codes(read_text):
    assert_array_equal(read_text(table("1|n.b.|0.0"), missing=["n.b.", 0]).x, [1, nan, nan])
    assert list(read_text(table("1|-999"), missing="none").x) == [1, -999]
    assert "'-999' as missing in 'x'" in read_text(table("1|-999")).attrs["notes"][-1]


def test_minus_one_is_a_code_only_beside_another(read_text):
    text = "year,sd,days,change\n2001,-99.9,-1,-1\n2002,0.5,28,-1\n2003,0.7,30,2\n"
    assert_array_equal(read_text(text), [[nan, nan, -1], [0.5, 28, -1], [0.7, 30, 2]])


@pytest.mark.parametrize("rows", ["2001\t987\n2002\t1.012\n", "30.01.2020\t1.234\n"])
def test_signs_of_a_thousands_point_make_a_tabbed_file_ask(read_text, rows):
    with pytest.raises(DataError, match="decimal="):
        read_text(f"date\tx\n{rows}")
