import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayests as bt
from bayests.priors import Flat, Normal, NormalInverseGamma
from tests.simulation import ar, simulate, var

TINY = 1e-12


def pinned(coefs, sigma=TINY, intercept=0):
    """A prior that leaves no doubt about the parameters."""
    return Normal(coefs, TINY**2, sigma, intercept_mean=intercept, intercept_sd=TINY**2)


def means(model, data, steps, **keywords):
    return model.fit(data, draws=5).forecast(steps, **keywords).paths.mean(axis=0)


def test_ar2_by_hand():
    model = bt.AR(2, pinned([0.5, 0.3]), trend="n")
    np.testing.assert_allclose(means(model, [3, 0, 5, 1, 2], 3)[:, 0], [1.3, 1.25, 1.015])


def test_var3_matches_companion_powers():
    coefs, data = np.random.default_rng(0).normal(0, 0.3, (3, 2, 2)), var(2, 30)
    companion = np.vstack([np.hstack(coefs), np.eye(4, 6)])
    state = data.to_numpy()[:-4:-1].ravel()
    wanted = [(np.linalg.matrix_power(companion, h) @ state)[:2] for h in range(1, 25)]
    np.testing.assert_allclose(means(bt.VAR(3, pinned(coefs)), data, 24), wanted, atol=1e-9)


def test_a_long_lag_reads_the_right_row():
    y = ar([0.5], 40)
    np.testing.assert_allclose(means(bt.AR([12], pinned([1])), y, 3)[:, 0], y[-12:-9], atol=1e-9)


def test_step_one_starts_from_the_last_value():
    y = ar([0.95], 300)
    y.iloc[-1] = y.mean() + 5 * y.std()
    assert bt.AR(1).fit(y, seed=0).forecast(1, seed=0).paths.mean() > 0.85 * y.iloc[-1]


def test_coefs_are_labelled_by_effect_and_source():
    coefs = np.zeros((2, 2, 2))
    coefs[1, 1, 0] = 0.8
    data = pd.DataFrame(simulate(coefs, np.eye(2), 5000, seed=0), columns=["x", "y"])
    mean = bt.VAR(2).fit(data).exact.mean["coefs"]
    assert mean.sel(lag=2, series="y", source="x") == pytest.approx(0.8, abs=0.05)
    assert (abs(mean) > 0.06).sum() == 1
    swapped = bt.VAR(2).fit(data[["y", "x"]]).exact.mean["coefs"]
    np.testing.assert_allclose(swapped.reindex_like(mean), mean, atol=1e-10)


@pytest.mark.parametrize("trend", ["n", "c"])
@pytest.mark.parametrize("lags", [0, 1])
def test_shapes(lags, trend):
    y = ar([0.5], 30)
    one = bt.AR(lags, trend=trend).fit(y, draws=10, chains=2).forecast(1)
    assert one.draws.sizes == {"chain": 2, "draw": 10, "time": 1}
    column = bt.VAR(lags, trend=trend).fit(y.to_frame(), draws=10, chains=2)
    assert column.forecast(1).draws.sizes == {**one.draws.sizes, "series": 1}
    assert column.idata.posterior["cov"].shape == (2, 10, 1, 1)


def test_growth_is_cumulated_path_by_path():
    y = [90, 97, 95, 100.0]
    fixed = bt.AR(0, pinned(0, intercept=0.01), transform="logdiff")
    np.testing.assert_allclose(means(fixed, y, 2)[:, 0], [101.005, 102.020], atol=1e-3)
    paths = bt.AR(0, pinned(0, 0.1), transform="logdiff").fit(y).forecast(9, seed=0).paths
    assert stats.kstest(np.log(paths[:, -1, 0] / 100), stats.norm(0, 0.3).cdf).pvalue > 1e-3


def test_mixed_transforms_equal_transforming_by_hand():
    data, prior = var(2, 50) + 30, pinned([[[0.5, 0.01], [2, 0.4]]], intercept=[-0.3, 18])
    ours = means(bt.VAR(1, prior, transform={"a": "logdiff"}), data, 5)
    manual = means(bt.VAR(1, prior), data.assign(a=np.log(data.a).diff()).iloc[1:], 5)
    manual[:, 0] = data.a.iloc[-1] * np.exp(np.cumsum(manual[:, 0]))
    np.testing.assert_allclose(ours, manual)


@pytest.mark.parametrize("rows", [20, 500])
def test_step_one_is_the_exact_student_t(rows):
    y = ar([0.7], rows)
    fit = bt.AR(1, NormalInverseGamma(0, 2, 2, 1)).fit(y, draws=25_000, seed=1)
    law = fit.exact.law.predictive([1, y.iloc[-1]])
    exact = stats.t(law.df, law.loc[0], np.sqrt(law.shape[0, 0]))
    levels = np.array([0.01, 0.05, 0.5, 0.95, 0.99])
    # The same seed twice must not tie the shocks to the coefficients.
    reached = exact.cdf(fit.forecast(1, seed=1).quantiles(levels).iloc[0])
    assert np.all(np.abs(reached - levels) < 4 * np.sqrt(levels * (1 - levels) / 100_000))


@pytest.mark.parametrize("rows", [20, 500])
def test_bands_cover_as_stated(rows):
    hits, runs = 0, 300
    for seed in range(runs):
        y = simulate(np.full((1, 1, 1), 0.6), np.eye(1), rows + 1, seed)
        paths = bt.AR(1, Flat()).fit(y[:-1], draws=250, seed=seed).forecast(1, seed=seed).paths
        hits += 0.05 < np.mean(paths < y[-1]) < 0.95
    assert abs(hits / runs - 0.9) < 3 * np.sqrt(0.09 / runs)


def test_summaries_are_arvizs_whatever_its_settings():
    fit = bt.AR(1).fit(ar([0.5], 50), seed=0)
    forecast = fit.forecast(3, seed=0)
    options = {"kind": "stats", "ci_prob": 0.9, "ci_kind": "eti", "round_to": "none"}
    theirs = az.summary(forecast.idata, group="predictions", **options)
    with az.rc_context({"stats.ci_prob": 0.5, "stats.ci_kind": "hdi"}):
        np.testing.assert_allclose(forecast.summary()[theirs.columns], theirs)
        pd.testing.assert_frame_equal(fit.summary(), pd.DataFrame(az.summary(fit.idata, **options)))
    np.testing.assert_allclose(
        forecast.quantiles([0, 0.123, 1]).T,
        np.quantile(forecast.paths[..., 0], [0, 0.123, 1], axis=0),
    )
    assert "90% equal-tailed" in repr(forecast)
    assert "predictions" not in fit.idata


@pytest.mark.parametrize("transform", [None, "log"])
def test_explosive_draws_are_kept_and_reported(transform):
    fit = bt.AR(1, transform=transform).fit(np.exp(ar([0.99], 40, seed=3)), seed=0)
    forecast = fit.forecast(100, seed=0)
    assert len(forecast.paths) == 4000
    assert np.isfinite(forecast.quantiles([0.001, 0.999])).all(axis=None)
    assert np.isfinite(fit.forecast(3000).paths).all()
    share = np.mean(np.abs(fit.idata.posterior["coefs"]) > 1).item()
    assert forecast.explosive_share == pytest.approx(share) != 0
    assert f"{forecast.explosive_share:.1%} of the draws are explosive" in repr(forecast)


def test_exog_is_matched_by_label():
    data = var(3, 44)
    y, x = data.a + 3 * data.b, data[["b", "c"]]
    fit = bt.AR(1).fit(y[:40], x[:40].iloc[::-1], seed=0)
    assert fit.exact.mean["beta"].sel(regressor="b") == pytest.approx(3.4, abs=0.6)
    paths = fit.forecast(4, x[40:], seed=0).paths
    np.testing.assert_array_equal(fit.forecast(4, x.iloc[::-1, ::-1], seed=0).paths, paths)
    np.testing.assert_array_equal(bt.AR(1).fit(y[:40], x, seed=0).forecast(4, seed=0).paths, paths)
    for wrong, message in [
        (None, "needs the regressor 'b' at 1990-01-01"),
        (x[["b"]], "needs the regressor 'c'"),
        (x[:43], "at 1990-10-01"),
        (x.assign(d=1), "unknown column 'd'"),
        (np.ones((3, 2)), r"needs \(4, 2\)"),
    ]:
        with pytest.raises(bt.DataError, match=message):
            fit.forecast(4, wrong)
    with pytest.raises(bt.DataError, match="'b' has no value at 1981-04-01"):
        bt.AR(1).fit(y, x.drop(x.index[5]))


def test_a_scenario_in_levels_is_a_brownian_bridge():
    fit = bt.AR(0, pinned(0, 0.1), transform="logdiff").fit([90, 95, 100.0])
    paths = fit.forecast(6, given=pd.Series({6: 150.0}), seed=0).paths[..., 0]
    np.testing.assert_allclose(paths[:, 3], 150)
    half_way, after = np.log(paths[:, 1] / 100), np.log(paths[:, 5] / 150)
    assert stats.kstest(half_way, stats.norm(np.log(1.5) / 2, 0.1).cdf).pvalue > 1e-3
    assert stats.kstest(after, stats.norm(0, 0.1 * 2**0.5).cdf).pvalue > 1e-3


def test_an_uncertain_condition_is_a_noisy_reading():
    fit = bt.AR(0, pinned(0, 1)).fit([1, 2, 3.0])
    paths = fit.forecast(1, given=pd.Series({3: 2.0}), given_sd=1, seed=0).paths
    assert stats.kstest(paths.ravel(), stats.norm(1, 0.5**0.5).cdf).pvalue > 1e-3


@pytest.mark.parametrize(("transform", "level"), [("log", np.log), ("sqrt", np.sqrt)])
def test_the_sd_of_a_condition_is_in_the_datas_units(transform, level):
    vague = bt.AR(0, pinned(0, 100, level(400)), transform=transform).fit([390, 410, 400.0])
    paths = vague.forecast(1, given=pd.Series({3: 400.0}), given_sd=2, seed=0).paths
    assert stats.kstest(paths.ravel(), stats.norm(400, 2).cdf).pvalue > 1e-3


def test_given_is_matched_by_label():
    data = var(3, 44)
    fit, given = bt.VAR(1).fit(data[:40], draws=50), data.iloc[[42, 40], [2, 0]]
    forecast = fit.forecast(4, given=given)
    held = forecast.draws.sel(time=given.index, series=["c", "a"])
    np.testing.assert_allclose(held, np.broadcast_to(given, held.shape))
    assert len(forecast.plot().axes) == 3
    for wrong, message in [(given.assign(z=1), "unknown column 'z'"), (data[39:], "1989-10-01")]:
        with pytest.raises(bt.DataError, match=message):
            fit.forecast(4, given=wrong)


def test_a_list_in_given_sd_needs_a_value_for_each_step():
    data = var(3, 44)
    fit, given = bt.VAR(1).fit(data[:40], draws=50), data.iloc[[40, 42], [0]]
    forecast = fit.forecast(4, given=given, given_sd={"a": [0, 0, 1, 0]})
    assert (forecast.paths[:, [0, 2], 0].std(axis=0) > 1e-6).tolist() == [False, True]
    with pytest.raises(bt.DataError, match="given_sd for 'a' has length 2, but the forecast has 4"):
        fit.forecast(4, given=given, given_sd={"a": [0, 1]})


def test_given_sd_is_matched_by_date():
    data = var(3, 44)
    fit, given = bt.VAR(1).fit(data[:40], draws=50), data.iloc[[40, 42], [0]]
    for sd in ({"1990Q3": 1}, pd.Series({pd.Period("1990Q3"): 1})):
        paths = fit.forecast(4, given=given, given_sd={"a": sd}).paths
        assert (paths[:, [0, 2], 0].std(axis=0) > 1e-6).tolist() == [False, True]
    with pytest.raises(bt.DataError, match="not among the steps"):
        fit.forecast(4, given=given, given_sd={"a": pd.Series([1, 1, 1, 1])})


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize(("dates", "periods"), [("QS", "Q"), ("QE", "Q"), ("ME", "M"), ("D", "D")])
def test_periods_match_dates_of_the_same_frequency(dates, periods, zone):
    data = var(3, 44).set_axis(pd.date_range("2000", periods=44, freq=dates, tz=zone))
    spans = data.tz_localize(None).to_period(periods)
    fits = [bt.VAR(1).fit(data[:40][["a", "b"]], x[["c"]], draws=5, seed=0) for x in (data, spans)]
    expected = fits[0].forecast(4, given=data.iloc[[41, 43], [0]], seed=0)
    found = fits[1].forecast(4, given=spans.iloc[[41, 43], [0]], seed=0)
    np.testing.assert_array_equal(found.paths, expected.paths)
    assert fits[1].update(spans[40:][["a", "b"]]).data.index.equals(data.index)
    with pytest.raises(bt.DataError, match="not among the steps"):
        fits[1].forecast(2, given=spans.iloc[[41, 43], [0]])


@pytest.mark.parametrize("label", [pd.Period("1990", "Y"), pd.Period("1990-01", "M")])
def test_periods_of_another_frequency_are_refused(label):
    fit = bt.VAR(1).fit(var(3, 40), draws=5)
    with pytest.raises(bt.DataError, match="not among the steps"):
        fit.forecast(4, given=pd.DataFrame({"a": {label: 1.0}}))


@pytest.mark.parametrize(
    ("entry", "path"),
    [
        (9, [9, 9, 9]),
        ([None, 9], [np.nan, 9, np.nan]),
        (np.arange(3), [0, 1, 2]),
        ({"1990Q3": 9}, [np.nan, np.nan, 9]),
        (pd.Series({pd.Timestamp("1990-04-01"): 9}), [np.nan, 9, np.nan]),
    ],
)
def test_the_future_can_be_a_dict_by_series(entry, path):
    data = var(3, 40)
    fit = bt.VAR(1).fit(data[["a", "b"]], data[["c"]], draws=5)
    expected = fit.forecast(3, np.ones(3), np.column_stack([[np.nan] * 3, path]), seed=0)
    found = fit.forecast(3, exog={"c": 1}, given={"b": entry}, seed=0)
    np.testing.assert_array_equal(found.paths, expected.paths)


def test_a_dict_of_data_is_told_how_to_become_a_frame():
    with pytest.raises(bt.DataError, match=r"is a dict\. Pass pandas\.DataFrame"):
        bt.AR(1).fit({"y": [1, 2, 3]})
