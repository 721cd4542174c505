import numpy as np
import pandas as pd
import pytest
import scoringrules

import bayests as bt
from bayests.workflow.comparing.backtest import Backtest

QUICK = {"draws": 50, "chains": 2, "seed": 1}
MACRO = bt.datasets.macro()[["realgdp", "unemp"]][-70:]
NILE = bt.datasets.nile()
FORECAST = ["lower", "median", "upper"]


@pytest.fixture(scope="module")
def result():
    models = {"var": bt.VAR(2), "ar": bt.AR(2, transform={"realgdp": "logdiff"})}
    return bt.backtest(models, MACRO, 3, "2006Q1", **QUICK)


def test_each_forecast_is_labelled_with_its_dates_and_outcome(result):
    each = result.forecasts.reset_index()
    assert each["origin"].min() == pd.Timestamp("2005-10-01")
    assert len(each) == 6 * (15 + 14 + 13) * 2
    months = [(each[name].dt.year * 12 + each[name].dt.month) for name in ("time", "origin")]
    assert (months[0] - months[1] == 3 * each["horizon"]).all()
    outcomes = MACRO.stack().loc[list(zip(each["time"], each["series"], strict=True))]
    np.testing.assert_array_equal(each["actual"], outcomes)


def test_scores_by_hand(result):
    own, naive = (
        result.forecasts.xs((name, 2, "unemp"), level=["model", "horizon", "series"])
        for name in ("var", "naive")
    )
    expected = {
        "relative_crps": own["crps"].mean() / naive["crps"].mean(),
        "crps": own["crps"].mean(),
        "log_score": own["log_score"].mean(),
        "rmse": np.sqrt(np.mean((own["median"] - own["actual"]) ** 2)),
        "coverage": np.mean((own["lower"] <= own["actual"]) & (own["actual"] <= own["upper"])),
    }
    assert result.scores.loc["var", "unemp", 2].to_dict() == pytest.approx(expected)
    assert result.table["relative_crps"].is_monotonic_increasing
    assert result.table.loc["naive", "relative_crps"] == pytest.approx(1)
    sd = (naive["upper"] - naive["median"]) / 1.6448536
    exact = scoringrules.crps_normal(
        *(x.to_numpy() for x in (naive["actual"], naive["median"], sd))
    )
    np.testing.assert_allclose(naive["crps"], exact, rtol=0.005)


def test_the_standard_error_is_newey_and_wests():
    found = bt.backtest({"m": bt.AR(1)}, NILE, 2, 70, **QUICK)
    crps = found.forecasts["crps"].unstack("model")
    relative = crps.div(crps["naive"].groupby("horizon").transform("mean"), axis=0)
    behind = relative["drift"] - relative[found.table.index[0]]
    d = (behind - behind.mean()).groupby("origin").sum().to_numpy()
    variance = d @ d + 2 * (2 / 3 * d[1:] @ d[:-1] + 1 / 3 * d[2:] @ d[:-2])
    b = 3 / len(d)
    variance *= ((1.96 + 2.9694 * b + 0.4160 * b**2 - 0.5324 * b**3) / 1.96) ** 2
    assert found.table.loc["drift", "se"] == pytest.approx(np.sqrt(variance) / len(behind))


def test_the_standard_error_is_the_spread_over_repeats():
    """Two equally good forecasters of a random walk, whose losses differ by its change."""
    rng, origins, steps = np.random.default_rng(0), 50, 8
    levels = [["naive", "other"], range(origins), range(1, steps + 1), ["y"]]
    index = pd.MultiIndex.from_product(levels, names=["model", "origin", "horizon", "series"])
    blank = pd.DataFrame(0.0, index, ["actual", "lower", "median", "upper", "log_score"])
    tables = []
    for walk in rng.standard_normal((150, origins + steps)).cumsum(axis=1):
        windows = np.lib.stride_tricks.sliding_window_view(walk, steps + 1)
        change = (windows[:, 1:] - windows[:, :1]).ravel()
        losses = blank.assign(crps=100 + np.concatenate([0 * change, change]))
        tables.append(Backtest(losses, 0.9, None, steps).table)
    spread = np.std([table.loc["other", "relative_crps"] for table in tables])
    assert np.mean([table["se"].max() for table in tables]) == pytest.approx(spread, rel=0.18)


def test_changing_the_future_changes_no_forecast():
    changed = MACRO.copy()
    changed.iloc[66:] *= -3
    models = {"var": bt.VAR(2), "auto var": bt.AutoVAR(), "auto ar": bt.AutoAR()}
    one, other = (
        bt.backtest(models, data, 2, 66, every=2, **QUICK).forecasts[FORECAST]
        for data in (MACRO, changed)
    )
    first = one.index.get_level_values("origin") == MACRO.index[65]
    pd.testing.assert_frame_equal(one[first], other[first], check_exact=True)
    assert (one["upper"] != other["upper"])[~first].all()


def test_a_window_is_a_fit_to_those_rows_alone():
    changed = MACRO.copy()
    changed.iloc[:39] *= 2
    model = bt.VAR(1, trend="ct", seasonal=True)
    one, other = (
        bt.backtest({"m": model}, data, 1, 69, window=30, seed=1).forecasts
        for data in (MACRO, changed)
    )
    pd.testing.assert_frame_equal(one, other, check_exact=True)
    paths = model.fit(MACRO[39:69], seed=1).forecast(1, seed=1).paths[:, 0]
    below = (paths[..., None] < one.xs("m")[FORECAST].to_numpy()).mean(axis=0)
    levels = np.array([0.05, 0.5, 0.95])
    assert np.all(np.abs(below - levels) < 4 * np.sqrt(2 * levels * (1 - levels) / 4000))


def test_regressors_and_weekdays_line_up_across_holidays():
    days = pd.bdate_range("2023-09-04", periods=100).delete([30, 80, 85])
    rng = np.random.default_rng(0)
    exog = pd.DataFrame({"x": rng.normal(size=97), "event": np.arange(97) >= 95}, days)
    y = (10 * exog["x"] + 20 * (days.day_of_week == 4) + rng.normal(0, 0.1, 97)).rename("y")
    found = bt.backtest({"m": bt.AR(0, seasonal=True)}, y, 4, 76, exog=exog, every=3, **QUICK)
    own = found.forecasts.xs("m")
    assert len(own) == 6 * 4 + 3
    assert (own["median"] - own["actual"]).abs().max() < 0.5


def test_gaps_and_excluded_dates_are_crossed_but_not_scored():
    y = NILE.copy()
    y.iloc[95] = np.nan
    found = bt.backtest({"m": bt.AR(2)}, y, 2, 1965, exclude="1968", **QUICK).forecasts
    assert sorted(found["time"].dt.year.unique()) == [1965, 1967, 1969, 1970]
    assert pd.Timestamp("1966") in found.index.unique("origin")
    assert np.isfinite(found.drop(columns="time")).all(axis=None)


def test_nuts_and_the_closed_form_agree():
    exact, nuts = (
        bt.backtest({"m": bt.AR(2)}, NILE, 2, 98, method=method, seed=1).forecasts.xs("m")
        for method in ("exact", "nuts")
    )
    sd = (exact["upper"] - exact["lower"]).to_numpy() / 3.3
    assert np.all((exact["median"] - nuts["median"]).abs() < 4 * 1.25 * sd * np.sqrt(2 / 4000))
    assert (exact["median"] != nuts["median"]).all()


def test_plots_and_text(result):
    lines = result.plot().axes[1].lines
    np.testing.assert_allclose(
        lines[0].get_ydata(), result.summary("horizon")["relative_crps"]["var"]
    )
    data = result.plot_forecasts("ar", 2, "unemp").axes[0].lines[1]
    np.testing.assert_array_equal(data.get_ydata(), MACRO["unemp"][-14:])
    assert "Origins: 15," in repr(result)


def test_a_terminal_gets_a_progress_bar(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    for shown in (True, False):
        bt.backtest({"m": bt.AR(1)}, NILE, 1, 99, progressbar=shown, **QUICK)
        assert ("Backtesting" in capsys.readouterr().err) == shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": {"naive": bt.AR()}}, "name of a baseline"),
        ({"steps": 0}, "steps must be at least 1"),
        ({"steps": 20}, "Only 10 rows follow"),
        ({"start": 0}, "nothing to fit"),
        ({"window": 2}, "Model 'm', fitted up to 1960"),
        ({"prob": 90}, "prob must be"),
        ({"exclude": slice("1961", None)}, "No forecast has an outcome"),
        (
            {
                "data": pd.Series(np.arange(3000.0), pd.date_range("1999", periods=3000)),
                "start": 2000,
            },
            "a year or a number of rows",
        ),
    ],
)
def test_bad_input_is_named(options, message):
    arguments = {"models": {"m": bt.AR(3)}, "data": NILE, "steps": 1, "start": 90} | options
    with pytest.raises((bt.DataError, bt.ModelError), match=message):
        bt.backtest(**arguments)


def test_a_date_that_the_regressors_lack_too_costs_only_the_forecasts_across_it():
    y, x = (MACRO[name].drop(MACRO.index[65]) for name in ("unemp", "realgdp"))
    scored = bt.backtest({"ar": bt.AR(1)}, y, 2, 63, exog=x, **QUICK).forecasts.xs("ar")
    pairs = zip(scored.index.get_level_values("origin"), scored["time"], strict=True)
    rows = [tuple(map(MACRO.index.get_loc, pair)) for pair in pairs]
    assert rows == [(62, 63), (62, 64), (63, 64), (66, 67), (66, 68), (67, 68), (67, 69), (68, 69)]
    assert len(bt.compare({"ar": bt.AR(1)}, y, x, start=63, **QUICK).pointwise) == 5


def test_a_regressor_that_adds_nothing_at_an_origin_is_left_out():
    def forecasts(**columns):
        exog = pd.DataFrame(columns, NILE.index) if columns else None
        test = bt.backtest({"ar": bt.AR(2)}, NILE, 1, 99, exog=exog, window=20, **QUICK)
        return test.forecasts.xs("ar")[FORECAST].to_numpy()

    rows = np.arange(100)
    # The first event is one of the window's first lags, and the second is one row old.
    np.testing.assert_array_equal(forecasts(pulse=rows == 80), forecasts())
    step = rows >= 98
    np.testing.assert_array_equal(forecasts(step=step, pulse=rows == 98), forecasts(step=step))


@pytest.mark.parametrize("model", [bt.AR(1), bt.AutoAR()])
def test_a_window_without_values_is_refused(model):
    y = NILE.astype(float)
    y.iloc[70:90] = np.nan
    with pytest.raises(bt.DataError, match=r"holds no values.*longer window"):
        bt.backtest({"ar": model}, y, 1, 90, window=15, method="exact", **QUICK)
