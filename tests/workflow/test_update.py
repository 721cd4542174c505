from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bayests as bt

FEW = {"draws": 10, "chains": 3}
QUARTERS = pd.period_range("2000Q1", periods=60, freq="Q")


def walk(index=QUARTERS, names=("a", "b")):
    steps = np.random.default_rng(0).normal(size=(len(index), len(names)))
    return pd.DataFrame(50 + steps.cumsum(axis=0), index, names)


def assert_refit(updated, model, data, **options):
    refit = model.fit(data, seed=1, **FEW, **options)
    assert (updated.sampling, updated.problem.requested) == (refit.sampling, model)
    pd.testing.assert_frame_equal(updated.data, refit.data, check_freq=False)
    ours, theirs = (fit.forecast(3, seed=2) for fit in (updated, refit))
    assert_allclose(ours.paths, theirs.paths, rtol=1e-10)
    assert ours.index.equals(theirs.index)


@pytest.fixture(scope="module")
def fit():
    return bt.VAR(2).fit(walk()[:50], **FEW)


@settings(max_examples=10)
@given(st.integers(30, 59), st.integers(0, 30))
def test_any_split_and_overlap_equals_a_refit(cut, overlap):
    model, data = bt.VAR(2, trend="ct", seasonal=True, transform="log"), walk()
    old = model.fit(data[:cut], exclude="2003", **FEW)
    new = data[cut - overlap :].iloc[::-1, ::-1]
    assert_refit(old.update(new, seed=1), model, data, exclude="2003")
    assert len(old.data) == cut


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(5, 125, 2),
        pd.date_range("2020", periods=60, freq="SMS"),
        pd.bdate_range("2021-01-04", periods=61).delete(20),
        pd.date_range("2021-10-28 20:00", periods=60, freq="h", tz="Europe/Paris"),
    ],
)
def test_unlabelled_rows_continue_the_calendar_of_a_loaded_fit(index, tmp_path):
    data = walk(index, ["y"])["y"]
    bt.AR().fit(data.iloc[:50], **FEW).save(tmp_path / "fit.nc")
    updated = bt.load(tmp_path / "fit.nc").update(list(data.iloc[50:59]))
    assert_refit(updated.update(data.iloc[59], seed=1), bt.AR(), data)


@pytest.mark.parametrize(
    "row", [walk().iloc[50], walk().to_numpy()[50], walk()[50:51].to_timestamp()]
)
def test_one_row_in_any_form(fit, row):
    assert_refit(fit.update(row, seed=1), bt.VAR(2), walk()[:51])


def test_an_automatic_model_chooses_again():
    data = walk()["a"]
    assert_refit(bt.AutoAR().fit(data[:40], **FEW).update(data[40:], seed=1), bt.AutoAR(), data)


def test_overlapping_rows_fill_a_ragged_edge():
    ragged = walk()
    ragged.iloc[-2:, 0] = np.nan
    assert_refit(bt.VAR().fit(ragged, **FEW).update(walk()["a"][-4:], seed=1), bt.VAR(), walk())


def test_skipped_dates_are_gaps(fit):
    assert_refit(fit.update(walk()[51:], seed=1), bt.VAR(2), walk().drop(QUARTERS[50]))


def test_new_rows_have_the_volatility_of_the_future():
    model = bt.VAR(volatility=[2] * 50)
    updated = model.fit(walk()[:50], **FEW).update(walk()[50:], seed=1)
    assert_refit(updated, replace(model, volatility=[2] * 50 + [1] * 10), walk())


def test_assumed_regressors_give_way_to_real_ones_but_past_ones_stand():
    exog = pd.DataFrame(
        {"x": np.sin(np.arange(63))}, pd.period_range("2000Q1", periods=63, freq="Q")
    )
    assumed = exog.copy()
    assumed[50:60] = 0
    fit, new = bt.VAR().fit(walk()[:50], assumed, **FEW), walk()[50:]
    assert_refit(fit.update(new, seed=1), bt.VAR(), walk(), exog=assumed)
    for real in (exog[45:], exog["x"].to_numpy()[50:60]):
        assert_refit(fit.update(new, real, seed=1), bt.VAR(), walk(), exog=exog)
    newest_first = fit.update(new[::-1], exog.to_numpy()[50:60][::-1], seed=1)
    assert_refit(newest_first, bt.VAR(), walk(), exog=exog)
    with pytest.raises(bt.DataError, match="exog revises 'x' at 2012Q2"):
        fit.update(new, exog[49:] + 1)
    with pytest.raises(bt.DataError, match="needs the regressor 'x' at 2012Q3"):
        bt.VAR().fit(walk()[:50], exog[:50], **FEW).update(new)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (walk()[49:] + 1e-6, "revises 'a' at 2012Q2"),
        (walk()[50:].rename(columns={"b": "c"}), "unknown column 'c'"),
        (walk()[50:].reset_index(drop=True), "labelled by numbers, but the data by periods"),
        (walk(pd.period_range("2012-07", periods=3, freq="M")), "periods of frequency M"),
        (walk(QUARTERS[:1] - 1), "1999Q4, before the data starts"),
        (np.ones((2, 3)), r"shape \(2, 3\)"),
        (walk()[:0], "empty"),
    ],
)
def test_unusable_rows_are_refused(fit, rows, message):
    with pytest.raises(bt.DataError, match=message):
        fit.update(rows)


def test_dates_off_the_calendar_are_told_the_next_step():
    fit = bt.VAR().fit(walk()[:50].to_timestamp(), **FEW)
    ends = walk()[50:].set_axis(QUARTERS[50:].end_time.normalize())
    with pytest.raises(bt.DataError, match="next step is 2012-07-01"):
        fit.update(ends)


def test_regressors_cannot_join_later(fit):
    with pytest.raises(bt.ModelError, match="without exog"):
        fit.update(walk()[50:], exog=np.arange(10))
