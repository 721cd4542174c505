from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tsa.vector_ar.var_model import VARProcess

import bayests as bt
from bayests.models.dynamics import dynamics


def test_one_lag_by_hand():
    y = bt.Process([0.97], 1).simulate(30, seed=0)
    fit = bt.AR(1, prior=bt.priors.Flat()).fit(y, seed=0)
    result, (a, b) = dynamics(fit, lags=3), fit.draws.weights[:, :, 0].T
    line = stats.linregress(y[:-1], y[1:])
    exact = np.diff(stats.t(27, line.slope, line.stderr).cdf([-1, 1]))[0]
    assert abs(result.prob_stationary - exact) < 4 * np.sqrt(exact * (1 - exact) / 4000)
    assert 0 < result.prob_stationary < 1
    kept = np.where(abs(b) < 1, b, np.nan)
    assert_allclose(result.draws["persistence"], abs(b))
    assert_allclose(result.draws["long_run_mean"], a / (1 - kept))
    assert_allclose(abs(kept) ** result.draws["half_life"], kept * 0 + 0.5)
    assert_allclose(result.acf.sel(lag=3), kept**3)
    shares = result.summary()["share"]
    assert_allclose(shares[["long_run_mean", "cycle_period"]], [result.prob_stationary, 0])


def test_the_sunspot_cycle():
    fit = bt.AR(2).fit(bt.datasets.sunspots(), draws=50, seed=0)
    result, (b1, b2) = dynamics(fit), fit.draws.weights[:, 1:, 0].T
    assert_allclose(result.draws["cycle_period"], 2 * np.pi / np.arccos(b1 / (2 * np.sqrt(-b2))))
    assert 10 < result.summary().loc["cycle_period", "median"] < 12
    median = result.acf.median("draw")
    assert_allclose(result.plot().axes[3].lines[-1].get_ydata(), median)


def test_a_thinned_var_with_a_lag_list_matches_statsmodels():
    data = bt.Process([[0.5, 0.3], [-0.3, 0.5]], 1, [1, 2]).simulate(100, seed=0)
    fit = bt.VAR([1, 3]).fit(data, draws=50, seed=0)
    result, draws = dynamics(fit, lags=5, draws=10), fit.draws
    peer = VARProcess(draws.coefs[20], draws.intercept[20][:, None], draws.cov[20])
    assert_allclose(result.acf[1], peer.acorr(5).diagonal(axis1=1, axis2=2))
    assert_allclose(result.draws["long_run_mean"][1], peer.mean().ravel())
    assert "from 80 of the 200 draws" in repr(result)
    assert "rests on 10 evenly spaced draws" in repr(result)


@pytest.mark.parametrize("trend", ["n", "c", "ct"])
def test_the_long_run_is_where_a_noise_free_path_goes(trend):
    x = pd.DataFrame({"x": 3 + np.random.default_rng(0).normal(size=120)})
    y = bt.Process([0.5], 1, 4).simulate(120, seed=1) + x["x"].to_numpy() + np.arange(120) % 4
    fit = bt.AR(1, trend=trend, seasonal=4).fit(y, x, draws=1, chains=1, seed=0)
    terms, weights, path = fit.design.terms.at(np.arange(400)), fit.draws.weights[0, :, 0], [0]
    for row in terms:
        path.append(np.r_[row, x["x"][1:].mean(), path[-1]] @ weights)
    found = dynamics(fit).draws
    if trend == "ct":
        assert_allclose(found["long_run_slope"], (path[-1] - path[-5]) / 4)
    else:
        assert_allclose(found["long_run_mean"], np.mean(path[-4:]))


@pytest.mark.parametrize("n", [1, 2])
def test_no_lags_and_no_stationary_draw(n):
    data = np.random.default_rng(0).normal(size=(40, n))
    white = dynamics(bt.VAR(0).fit(data, draws=5, seed=0))
    assert white.prob_stationary == 1
    assert white.summary().loc["persistence", "median"] == 0
    assert not white.acf.sel(lag=1).any()
    fit = bt.VAR(1, trend="n").fit(data, draws=5, seed=0)
    growing = replace(fit.draws, weights=fit.draws.weights + 3 * np.eye(n))
    explosive = dynamics(replace(fit, draws=growing))
    assert "stationarity: 0.0%" in repr(explosive)
    assert explosive.acf.isnull().all()
    assert not any("ACF" in ax.get_title() for ax in explosive.plot().axes)


def test_the_cycle_of_equal_seasonal_roots_is_the_season():
    fit = bt.AR([12]).fit(bt.datasets.co2(), draws=25, seed=0)
    found = fit.dynamics().draws
    assert_allclose(found["cycle_period"], 12)
    assert_allclose(found["cycle_modulus"], fit.draws.weights[:, 1, 0] ** (1 / 12))


def test_the_plot_shows_the_chosen_series():
    data = bt.Process(np.eye(3) / 2, 1).simulate(100, seed=0)
    figure = bt.VAR(1).fit(data, draws=10, seed=0).dynamics().plot(series="y2")
    titles = [ax.get_title() for ax in figure.axes if "ACF" in ax.get_title()]
    assert titles == ["Implied ACF of y2"]


@pytest.mark.parametrize(("coefs", "lags"), [([0], 12), ([0.9], 5), ([1.4, -0.7], 2)])
def test_only_a_real_cycle_is_printed_without_a_caution(coefs, lags):
    fit = bt.AR(lags).fit(bt.Process(coefs, 1).simulate(200, seed=0), draws=50, seed=0)
    assert ("do not agree on one cycle" in str(fit.dynamics())) == (len(coefs) == 1)


def test_a_large_stationary_system_is_told_why_it_seems_explosive():
    data = bt.Process(0.95 * np.eye(12), 1).simulate(200, seed=0)
    fit = bt.VAR(1).fit(data, draws=50, seed=0)
    radius = np.abs(np.linalg.eigvals(fit.draws.coefs.mean(axis=0)[0])).max()
    assert fit.dynamics().prob_stationary < 0.5
    assert f"At the mean coefficients, persistence is {radius:.3f}" in str(fit.dynamics())
