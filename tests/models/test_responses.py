from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.api import VAR as LeastSquares

import bayests as bt
from bayests.models.decomposition import decompose
from bayests.models.responses import fevd, irf

PROCESS = bt.Process([[0.5, 0.2, 0], [0, 0.4, 0.1], [0.3, 0, 0.6]], np.eye(3) + 0.5, 5)
DATA = pd.DataFrame(
    PROCESS.simulate(80, seed=0), pd.period_range("2000Q1", periods=80, freq="Q"), ["a", "b", "c"]
)
SMALL = {"draws": 10, "chains": 2, "seed": 0}


@pytest.fixture(scope="module")
def fit():
    return bt.VAR(2).fit(DATA, **SMALL)


def test_least_squares_parameters_give_statsmodels_results(fit):
    peer = LeastSquares(DATA.to_numpy()).fit(2)
    draws = replace(fit.draws, weights=peer.params[None], cov=peer.sigma_u[None], chains=1)
    point, responses = replace(fit, draws=draws), peer.irf(8)
    assert_allclose(irf(point, 8).draws[0, 0], responses.orth_irfs, atol=1e-12)
    assert_allclose(irf(point, 8, "unit").draws[0, 0], responses.irfs, atol=1e-12)
    assert_allclose(irf(point, 8, cumulative=True).draws[0, 0], responses.orth_cum_effects)
    shares = fevd(point, 8).draws[0, 0].transpose("series", "horizon", "shock")
    assert_allclose(shares, peer.fevd(8).decomp, atol=1e-12)


def test_the_order_is_matched_by_name(fit):
    order = ["c", "a", "b"]
    first = irf(fit, 0, order=order).draws.sel(horizon=0, series=order, shock=order)
    cov = fit.idata["posterior"]["cov"].sel(series=order, series_bis=order)
    assert_allclose(first, np.linalg.cholesky(cov))
    assert_allclose(fevd(fit, 1, order).draws.sel(series="c", shock="c"), 1)


def test_lags_that_are_left_out_stay_out():
    fit = bt.AR([3]).fit(DATA["a"], **SMALL)
    draws, coef = irf(fit, 6, "unit").draws, fit.idata["posterior"]["coefs"].sel(lag=3)
    assert draws.dims == ("chain", "draw", "horizon")
    assert_allclose(draws.sel(horizon=[1, 2, 4, 5]), 0)
    assert_allclose(draws.sel(horizon=6), coef**2)


def test_student_t_shocks_are_one_standard_deviation(fit):
    heavy, wild = (
        replace(fit, draws=replace(fit.draws, extras={"nu": np.full(20, nu)})) for nu in (4.0, 1.5)
    )
    assert_allclose(irf(heavy, 3).draws, 2**0.5 * irf(fit, 3).draws)
    assert_allclose(irf(heavy, 3, "unit").draws, irf(fit, 3, "unit").draws)
    assert "no variance" in repr(irf(wild, 3))


def test_a_contribution_is_shocks_convolved_with_responses(fit):
    order = ["b", "c", "a"]
    responses = irf(fit, 77, order=order).draws[1, 3].to_numpy()
    rows = fit.design.matrix()
    shocks = np.linalg.solve(responses[0], (rows[:, 7:] - rows[:, :7] @ fit.draws.weights[13]).T)
    expected = np.einsum("hij,jh->ij", responses, shocks[:, ::-1])
    assert_allclose(decompose(fit, order).draws[1, 3].sel(time=DATA.index[-1]), expected)


@pytest.mark.parametrize("lags", [0, [1, 4]])
@pytest.mark.parametrize("gaps", [False, True])
def test_the_parts_add_up_to_the_data(lags, gaps):
    data, exog = DATA.copy(), pd.DataFrame({"x": np.sin(np.arange(80.0))}, DATA.index)
    if gaps:
        data.iloc[:2, 0] = data.iloc[30, 1] = data.iloc[-1, 2] = np.nan
    model = bt.VAR(lags, trend="ct", seasonal=True, transform={"a": "logdiff", "b": "diff"})
    fit = model.fit(data, exog, method="exact", exclude="2010", **SMALL)
    result = decompose(fit, draws=7, seed=0)
    scaled = data.assign(a=np.log(data.a).diff(), b=data.b.diff()).loc[result.index].to_numpy()
    total, seen = (
        (result.baseline + result.draws.sum("shock", skipna=False))[0].to_numpy(),
        np.isfinite(scaled),
    )
    assert result.index[-1] == DATA.index[-1]
    assert_allclose(total[:, seen], np.tile(scaled[seen], (7, 1)), atol=1e-9)
    assert (total[:, ~seen].std(axis=0) > 1e-3).all()
    assert "a in differences of logs, b in differences" in repr(result)
    assert "7 of the 20 draws" in repr(result)


def test_summaries_and_plots_show_the_draws(fit):
    result = irf(fit, 4)
    median = result.draws.sel(series="c", shock="a").median(["chain", "draw"])
    assert_allclose(result.summary()["median"].xs(("c", "a"), level=[1, 2]), median)
    assert_allclose(result.plot(series="c", shocks="a").axes[0].lines[-1].get_ydata(), median)
    assert "Cholesky order: a, b, c" in repr(fevd(fit, 4))
    history = decompose(fit)
    mean = (DATA["b"][2:] - history.baseline.sel(series="b").mean(["chain", "draw"])).to_numpy()
    assert_allclose(history.plot(series="b").axes[0].lines[-1].get_ydata(), mean)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: irf(fit, 4, "orthogonal"), "Choose one of"),
        (lambda fit: irf(fit, 4, cumulative="no"), "True or False"),
        (lambda fit: irf(fit, 10**9), "limit"),
        (lambda fit: fevd(fit, 0), "at least 1"),
        (lambda fit: fevd(fit, 4, order="abc"), "order must list"),
        (lambda fit: decompose(fit, ["a", "a", "b"]), "order must list"),
        (lambda fit: irf(fit, 4).plot(shocks="d"), "Choose one of"),
    ],
)
def test_bad_requests_are_refused(fit, call, message):
    with pytest.raises(bt.ModelError, match=message):
        call(fit)


@pytest.mark.parametrize(
    "earlier",
    [
        {"steps": 8},
        {"steps": 5, "cumulative": True},
        {"steps": 4},
        {"steps": 8, "order": ["c", "a", "b"]},
        {"steps": 8, "kind": "generalised"},
    ],
)
def test_shares_do_not_depend_on_earlier_results(fit, earlier):
    expected = replace(fit).fevd(6).values
    responses = fit.irf(**earlier)
    responses.values[:] = 7
    shares = fit.fevd(6)
    assert_allclose(shares.draws, expected.reshape(shares.draws.shape))
    assert (responses.values == 7).all()
    shares.values[:] = 7
    assert_allclose(fit.fevd(6).values, expected)


def test_shares_are_not_taken_from_another_fit(fit):
    other = bt.VAR(1).fit(DATA, **SMALL)
    expected = other.fevd(6).values
    fit.irf(6)
    assert_allclose(other.fevd(6).values, expected)


def test_cumulative_is_true_or_false(fit):
    for source in (fit, PROCESS):
        with pytest.raises(bt.ModelError, match="True or False"):
            source.irf(2, cumulative="no")


def test_explosive_draws_do_not_swamp_the_decompositions_plot():
    data = bt.Process(0.9 * np.eye(12), 1).simulate(120, seed=0)
    history = bt.VAR(2).fit(data, draws=100, seed=0).decompose()
    drawn = np.array([ax.lines[-1].get_ydata() for ax in history.plot().axes]).T
    true = data[2:] - data[1] * 0.9 ** np.arange(1, 119)[:, None]
    assert np.std(drawn - true) < np.std(true) / 2
    assert np.std(history.parts.mean(axis=0).sum(axis=2) - true) > np.std(true)
    assert "run away" in str(history)
