import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayests as bt
from bayests.data.table import as_table, select_rows

INDEXES = {
    "integer": pd.RangeIndex(43),
    "every fifth year": pd.Index(np.arange(1800, 2015, 5)),
    "quarterly periods": pd.period_range("2000Q2", periods=43, freq="Q"),
    "daily periods": pd.period_range("2000-01-01", periods=43, freq="D"),
    "durations": pd.timedelta_range(0, periods=43, freq="10s"),
    "mid-month": pd.date_range("2000-01", periods=43, freq="MS") + pd.Timedelta(days=14),
    "hours across a clock change": pd.date_range(
        "2021-03-26 09:00", periods=43, freq="h", tz="Europe/Berlin"
    ),
    "days across a clock change": pd.date_range(
        "2021-02-15", periods=43, freq="D", tz="Europe/Berlin"
    ),
    **{
        freq: pd.date_range("2001-01-01", periods=43, freq=freq)
        for freq in ("MS", "ME", "BME", "QS-MAR", "QE", "YS", "YE", "2D", "W", "28D", "B", "15min")
    },
}


def series(index):
    return pd.Series(np.random.default_rng(0).normal(size=len(index)), pd.Index(list(index)))


@pytest.mark.parametrize("kind", INDEXES)
def test_forecasts_have_the_next_labels(kind):
    index = INDEXES[kind]
    forecast = bt.AR(1).fit(series(index[:40]), draws=5).forecast(3)
    assert list(forecast.summary().index) == list(index[40:])


@pytest.mark.filterwarnings("error")
def test_a_frequency_that_only_pandas_knows_is_continued():
    fridays = pd.date_range("2020", periods=33, freq="WOM-1FRI")
    assert list(as_table(series(fridays[:30])).calendar.future(3)) == list(fridays[30:])


@pytest.mark.parametrize("dtype", ["timestamp[s][pyarrow]", "date32[pyarrow]"])
def test_arrow_dates_are_dates(dtype):
    months = INDEXES["MS"]
    frame = pd.DataFrame({"date": months[:40], "y": range(40)}).astype({"date": dtype})
    assert list(as_table(frame).calendar.future(3)) == list(months[40:])


def test_irregular_periods_are_refused():
    with pytest.raises(bt.DataError, match="2001Q4 is followed by 2003Q3"):
        as_table(series(INDEXES["quarterly periods"][[0, 2, 4, 6, 13, 15]]))


def test_the_odd_date_among_months_is_the_one_named():
    months = INDEXES["MS"].insert(20, pd.Timestamp("2002-08-20"))
    with pytest.raises(bt.DataError, match="2002-08-20"):
        as_table(series(months))


@pytest.mark.parametrize("kind", sorted(INDEXES.keys() - {"B"}))
def test_an_absent_row_is_a_gap(kind):
    index = INDEXES[kind]
    table = as_table(series(index[:40].delete(17)))
    assert list(table.index) == list(index[:40])
    assert np.flatnonzero(np.isnan(table.values)).tolist() == [17]
    assert list(table.calendar.future(3)) == list(index[40:])


@given(order=st.permutations(range(43)))
def test_the_order_of_rows_does_not_matter(order):
    clean = series(INDEXES["MS"])
    shuffled = as_table(clean.iloc[order]).to_frame()
    pd.testing.assert_frame_equal(shuffled, as_table(clean).to_frame())


@pytest.mark.parametrize("holidays", ["absent", "blank", "blank with weekends"])
def test_trading_days_are_consecutive(holidays):
    days = pd.bdate_range("2024-01-02", "2024-03-28")
    traded = series(days.delete([9, 34, 35]))
    full = {"absent": traded.index, "blank": days}.get(holidays, pd.date_range(days[0], days[-1]))
    table = as_table(traded.reindex(full))
    np.testing.assert_array_equal(table.values[:, 0], traded)
    assert list(table.calendar.future(3)) == list(pd.bdate_range("2024-03-29", periods=3))
    np.testing.assert_array_equal(table.calendar.phase(np.arange(60), 5), traded.index.day_of_week)
    assert table.head(9).calendar.future(1)[0] == days[9]


def test_a_month_without_trading_is_a_gap():
    days = pd.bdate_range("2024-01-02", periods=100)
    assert np.isnan(as_table(series(days.delete(range(30, 50)))).values).sum() == 20


def test_a_repeated_date_is_named():
    with pytest.raises(bt.DataError, match=r"2001-03-01.*many series"):
        as_table(series(INDEXES["MS"].insert(3, pd.Timestamp("2001-03-01"))))


@pytest.mark.parametrize("longest", [4, 10, 60])
def test_irregular_dates_are_refused(longest):
    days = np.cumsum(np.random.default_rng(1).integers(1, longest, 80))
    with pytest.raises(bt.DataError, match="not regularly spaced"):
        as_table(series(pd.Timestamp("2020") + pd.to_timedelta(days, "D")))


@pytest.mark.parametrize(
    ("dates", "code"),
    [
        (pd.period_range("2015Q1", periods=30, freq="Q"), "%Y%q"),
        (pd.date_range("2015", periods=30, freq="MS"), "%Y%m"),
        (pd.date_range("2015", periods=80, freq="W-MON"), "%G%V"),
        (pd.date_range("2015", periods=80, freq="D"), "%Y%m%d"),
        (pd.date_range("2015", periods=30, freq="MS"), "%Y%m%d"),
    ],
)
def test_dates_written_as_numbers_are_refused_with_a_remedy_that_works(dates, code):
    index = dates.strftime(code).astype(int)
    with pytest.raises(bt.DataError, match="written as numbers") as error:
        as_table(pd.Series(1.0, index))
    remedy = str(error.value).partition("as with ")[2].rstrip(".")
    assert list(eval(remedy, {"pandas": pd, "index": index})) == list(dates)


@pytest.mark.parametrize("labels", [range(200_001, 200_041), range(200_001, 200_301)])
def test_a_large_counter_with_a_gap_is_a_counter(labels):
    assert list(as_table(pd.Series(1.0, np.delete(labels, 5))).index) == list(labels)


def test_a_mistyped_year_is_refused():
    with pytest.raises(bt.DataError, match="jumps from 2001-03-02 to 2201-01-01"):
        as_table(series([*pd.date_range("2001", periods=61), pd.Timestamp("2201")]))


@pytest.mark.parametrize("periods", [False, True])
@pytest.mark.parametrize(
    ("labels", "rows"),
    [
        ("2001", [4, 5, 6, 7]),
        (2001, [4, 5, 6, 7]),
        ("2001Q2", [5]),
        (slice("2000Q4", "2001Q1"), [3, 4]),
        ([pd.Timestamp("2000-04-01"), pd.Period("2002Q1")], [1, 8]),
    ],
)
def test_selecting_rows(labels, rows, periods):
    index = pd.date_range("2000", periods=12, freq="QS")
    chosen = select_rows(index.to_period() if periods else index, labels, "exclude")
    assert np.flatnonzero(chosen).tolist() == rows


def test_selecting_no_row_is_an_error():
    with pytest.raises(bt.DataError, match="'1990', which matches no row"):
        select_rows(INDEXES["MS"], "1990", "exclude")


@pytest.mark.parametrize("freq", ["YS", "QS"])
def test_nanosecond_dates_may_span_three_centuries(freq):
    dates = pd.date_range("1700", "2020", freq=freq, unit="s").as_unit("ns")
    fit = bt.AutoAR().fit(series(dates[:-1]), draws=5, seed=0)
    assert list(fit.forecast(1).index) == [dates[-1]]


@pytest.mark.parametrize("start", ["2021-11-01", "2021-03-07 23:00"])
@pytest.mark.parametrize(("freq", "period"), [("3h", 8), ("12h", 2), ("24h", 7)])
def test_a_clock_change_does_not_move_a_step_into_another_season(start, freq, period):
    index = pd.date_range(start, periods=60, freq=freq, tz="America/New_York")
    phases = as_table(series(index)).calendar.phase(np.arange(80), period)
    first = index[0].day_of_week if period == 7 else index[0].hour * period // 24
    np.testing.assert_array_equal(phases, (first + np.arange(80)) % period)


def test_a_mask_selects_by_label_or_is_refused():
    index = pd.date_range("2000", periods=12, freq="QS")
    mask = pd.Series(index.year == 2001, index)
    for each in (mask, mask[3:], mask.to_period(), mask.to_numpy().astype(int), list(mask)):
        assert np.flatnonzero(select_rows(index, each, "exclude")).tolist() == [4, 5, 6, 7]
    for each, message in [
        (mask.reset_index(drop=True), "row for 0"),
        (mask.tz_localize("UTC"), "time zone"),
        (mask.to_numpy()[1:], "shape"),
        (pd.DataFrame({"a": mask, "b": mask}), "2 columns"),
        (slice("2000", "2001", 2), "matches no row"),
    ]:
        with pytest.raises(bt.DataError, match=message):
            select_rows(index, each, "exclude")
    with pytest.raises(bt.DataError, match="matches no row"):
        select_rows(pd.RangeIndex(12), np.nonzero(mask), "exclude")
