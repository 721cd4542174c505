import os
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats

import bayests as bt
from bayests.workflow import many

MODEL = bt.AR(1, bt.priors.Minnesota(tightness=0.5))


def series(name, dates, seed=0):
    values = np.random.default_rng(seed).normal(size=len(dates)).cumsum()
    return pd.DataFrame({"unique_id": name, "ds": dates, "y": values})


def months(start="2000", rows=30):
    return pd.date_range(start, periods=rows, freq="MS")


def run(frame, model=MODEL, steps=2, **options):
    options = {"seed": 0, "draws": 40, "progressbar": False} | options
    return bt.forecast_many(frame, model, steps, **options)


@pytest.fixture(scope="module")
def panel():
    parts = [series(f"s{i:02}", months(f"{2000 + i % 3}", 20 + i), i) for i in range(24)]
    return pd.concat(parts, ignore_index=True)


def test_the_first_step_is_the_exact_student_t():
    frame, levels, draws = series("a", months()), np.array([0.05, 0.5, 0.975]), 20_000
    result = run(frame, quantiles=levels, draws=draws)
    assert list(result) == ["unique_id", "ds", "mean", "q0.05", "q0.5", "q0.975"]
    step = MODEL.problem(frame["y"]).posterior.law.predictive([1, frame["y"].iloc[-1]])
    law = stats.t(step.df, step.loc[0], np.sqrt(step.shape[0, 0]))
    errors = (law.cdf(result.iloc[0, 3:].to_numpy(float)) - levels) * np.sqrt(draws)
    assert np.all(np.abs(errors) < 4 * np.sqrt(levels * (1 - levels)))
    assert abs(result["mean"][0] - law.mean()) < 4 * law.std() / np.sqrt(draws)


def test_quantiles_are_numpys(monkeypatch):
    drawn, levels = np.random.default_rng(0).normal(size=(40, 2, 1)), [0, 0.13, 0.5, 1]
    monkeypatch.setattr(many.paths, "forecast", lambda *_: drawn)
    found = run(series("a", months()), quantiles=levels).iloc[:, 3:]
    np.testing.assert_allclose(found, np.quantile(drawn[..., 0], levels, axis=0).T)


@pytest.mark.parametrize(
    "dates",
    [
        pd.RangeIndex(5, 69, 2),
        pd.date_range("2000", periods=32, freq="ME"),
        pd.period_range("2000", periods=32, freq="Q"),
        pd.bdate_range("2024-01-04", periods=32),
        pd.date_range("2024-03-29 20:00", periods=32, freq="h", tz="Europe/Paris"),
    ],
)
def test_each_series_continues_its_own_dates(dates):
    result = run(pd.concat([series(2, dates[:30]), series(1, dates[3:28].delete(7))]))
    assert result["unique_id"].tolist() == [1, 1, 2, 2]
    assert result["ds"].tolist() == dates[28:].tolist()
    assert result["ds"].dtype == dates.dtype


def test_other_names_text_dates_categories_and_an_index(panel):
    names = {"unique_id": "shop", "ds": "month", "y": "sales"}
    other = panel.astype({"unique_id": "category", "ds": str, "y": "Float64"}).rename(columns=names)
    found = run(other.set_index("shop"), id_col="shop", time_col="month", target_col="sales")
    expected = run(panel).rename(columns=names)
    assert_frame_equal(found, expected, check_dtype=False, check_categorical=False)


@settings(max_examples=5)
@given(st.integers(0, 1000), st.integers(1, 23))
def test_row_order_and_company_do_not_matter(panel, shuffle, cut):
    shuffled = panel.sample(frac=1, random_state=shuffle)
    early = shuffled["unique_id"] < f"s{cut:02}"
    pieces = pd.concat([run(shuffled[early]), run(shuffled[~early])], ignore_index=True)
    assert_frame_equal(pieces, run(panel), check_exact=True)


def test_each_seed_and_id_has_its_own_stream():
    twins = pd.concat([series("a", months()), series("b", months())])
    before = twins.copy()
    means = np.concatenate([run(twins, seed=seed)["mean"] for seed in (0, 1, None, None)])
    assert len(set(means)) == len(means)
    assert_frame_equal(twins, before)


def test_a_failure_is_reported_with_its_cause_and_stops_no_other(tmp_path):
    good = series("good", months())
    bad = {
        "is inf at 2000-04-01": good.assign(y=good["y"].mask(good.index == 3, np.inf)),
        "holds 'n/a' at 2000-04-01": good.astype({"y": object}).replace(good["y"][3], "n/a"),
        "is constant": good.assign(y=1.0),
        "holds no values": good.assign(y=np.nan),
        "more than one row for 2000-01-01": pd.concat([good, good[:1]]),
        "has no date": good.assign(ds=good["ds"].mask(good.index == 3)),
        "not regularly spaced": good.assign(ds=good["ds"] + pd.to_timedelta(good.index**2, "h")),
        "no frequency": good[:1],
    }
    frame = pd.concat([good, *(each.assign(unique_id=cause) for cause, each in bad.items())])
    with pytest.warns(bt.FitWarning, match="8 of 9 series could not be forecast"):
        result = run(frame)
    assert_frame_equal(result, run(good))
    assert {record["unique_id"] for record in result.attrs["failures"]} == set(bad)
    for record in result.attrs["failures"]:
        assert record["unique_id"] in record["cause"]
    pd.concat([result, result]).to_parquet(tmp_path / "result.parquet")
    assert pd.read_parquet(tmp_path / "result.parquet").attrs == result.attrs


def test_an_unexpected_error_in_every_series_leaves_an_empty_table(panel, monkeypatch):
    monkeypatch.setattr(many.paths, "forecast", lambda *_: 1 / 0)
    with pytest.warns(bt.FitWarning, match="24 of 24 .* ZeroDivisionError"):
        assert run(panel).shape == (0, 12)


def test_doubts_are_passed_on():
    with pytest.warns(bt.FitWarning, match="1 of 1 series call for caution"):
        result = run(series("a", months(rows=8)), bt.AR(5))
    assert len(result) == 2
    assert "prior dominates" in result.attrs["cautions"][0]["cause"]


@pytest.mark.parametrize("model", [bt.AR(1, seasonal=True), bt.AutoAR(), bt.AutoVAR()])
@pytest.mark.parametrize("dates", [np.arange(60), months(rows=60)])
def test_period_sets_the_season(model, dates):
    pattern = np.array([0.0, 9, 2, -7, 4, -1])
    noise = np.random.default_rng(0).normal(0, 0.1, 60)
    frame = series("a", dates).assign(y=np.tile(pattern, 10) + noise)
    np.testing.assert_allclose(run(frame, model, 6, period=6)["q0.5"], pattern, atol=0.5)


def test_progress_is_shown_on_a_terminal_unless_switched_off(panel, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    run(panel)
    assert capsys.readouterr() == ("", "")
    run(panel, progressbar=True)
    assert "24/24" in capsys.readouterr().err


def test_bad_requests_are_refused_before_any_fit(panel):
    for frame, words in [
        (panel.drop(columns="ds"), "no column 'ds'"),
        (panel[:0], "empty"),
        (panel.to_numpy(), "must be a DataFrame"),
        (panel.assign(unique_id=panel["unique_id"].mask(panel.index == 4)), "Row 5 has no"),
    ]:
        with pytest.raises(bt.DataError, match=words):
            run(frame)
    for options in [
        {"model": bt.AutoAR},
        {"steps": 0},
        {"quantiles": [50]},
        {"period": 0},
        {"n_jobs": 0},
        {"seed": -1},
        {"method": "fast"},
        {"time_col": "y"},
        {"draws": 10**9},
    ]:
        with pytest.raises(bt.ModelError):
            run(panel, **options)


def test_two_processes_give_the_same_numbers(panel):
    with joblib.parallel_config("loky", idle_worker_timeout=1):
        assert_frame_equal(run(panel, n_jobs=2), run(panel), check_exact=True)


def test_a_dask_cluster_gives_the_same_numbers_though_a_worker_dies(tmp_path):
    from distributed import Client, LocalCluster

    # Long enough that Dask would scatter the values, were they passed as an argument of their own.
    frame = pd.concat([series(i, months(rows=200 + i), i) for i in range(32)])
    here, marker = os.getpid(), str(tmp_path / "died")

    @dataclass(frozen=True, repr=False)
    class Fatal(bt.AR):
        def choose(self, table, exog, exclude):
            if len(table.values) == 216 and os.getpid() != here and not Path(marker).exists():
                Path(marker).write_text(str(os.getpid()))
                os._exit(1)
            return MODEL

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, local_directory=tmp_path, **options) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        workers = client.run(os.getpid).values()
        result = run(frame, Fatal())
    assert int(Path(marker).read_text()) in workers
    assert_frame_equal(result, run(frame), check_exact=True)


def test_sales_whose_zeros_have_no_rows_call_for_caution():
    sales = np.random.default_rng(0).poisson(1.5, 200)
    whole = pd.DataFrame({"unique_id": "whole", "ds": range(200), "y": sales})
    sold = whole[sales > 0].assign(unique_id="sold")
    frame = pd.concat([whole, sold, sold.assign(unique_id="changes", y=sold["y"] - 2)])
    with pytest.warns(bt.FitWarning, match="1 of 3 series call for caution"):
        result = bt.forecast_many(frame, bt.AR(1), 1, method="exact")
    (caution,) = result.attrs["cautions"]
    assert caution["unique_id"] == "sold"
    assert caution["cause"].startswith(f"{(np.trim_zeros(sales) == 0).sum()} of its")


@pytest.mark.parametrize(("name", "message"), [(["shop", "item"], "Join"), ("mean", "Rename")])
def test_an_id_column_that_cannot_serve_is_refused(name, message):
    frame = pd.DataFrame({"shop": 1, "item": 2, "mean": 3, "ds": range(9), "y": range(9)})
    with pytest.raises(bt.ModelError, match=message):
        bt.forecast_many(frame, bt.AR(1), 1, id_col=name)
