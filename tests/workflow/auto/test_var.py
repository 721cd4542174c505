import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayests as bt
from bayests.maths.recursion import recurse
from bayests.models.problem import Sampling
from bayests.workflow.auto import var as auto_var

STABLE = np.array([[[0.6, 0.2, 0.0], [0.0, 0.3, 0.3], [0.1, 0.0, 0.0]]])


def simulate(rows=240, coefs=STABLE, sds=1.0, drift=0.0, seed=0):
    shocks = np.random.default_rng(seed).normal(size=(rows, 3)) * np.reshape(sds, (-1, 1))
    values = recurse(coefs, np.zeros((len(coefs), 3)), shocks + drift)
    return pd.DataFrame(values, pd.date_range("1960", periods=rows, freq="QS"), list("abc"))


def chosen(data, **options):
    return bt.AutoVAR(**options).problem(data).model


def sigma(data, model=None):
    return (model or bt.AutoVAR()).fit(data, draws=10).exact.mean["sigma"].to_numpy()


@pytest.fixture(scope="module")
def mixed():
    data = bt.datasets.macro()
    return (100 * np.log(data[["realgdp", "cpi"]])).assign(
        unemp=data["unemp"], growth=100 * np.log(data["realinv"]).diff()
    )[1:]


def test_plain_data_gets_a_plain_model():
    model = chosen(simulate(400))
    assert (type(model), model.lags, model.seasonal, model.volatility) == (bt.VAR, 1, None, None)


def test_a_distant_lag_is_found():
    coefs = np.zeros((6, 3, 3))
    coefs[0], coefs[5] = 0.3 * np.eye(3), -0.5 * np.eye(3)
    assert chosen(simulate(coefs=coefs)).lags == 6
    assert chosen(simulate(coefs=coefs), lags=2).lags == 2


def test_unit_roots_get_the_sum_of_coefficients_prior_and_growth_rates_do_not():
    coefs = np.array([1.5 * np.eye(3), -0.5 * np.eye(3)])
    levels = simulate(coefs=coefs, drift=0.2)
    assert chosen(levels).prior.sum_of_coefficients is not None
    assert chosen(simulate(coefs=0.2 * np.eye(3)[None]) + 579).prior.sum_of_coefficients is None


def test_the_dummies_hyperprior_is_a_gamma_with_mode_1_and_sd_1():
    law = stats.gamma(2.618034, scale=0.618034)
    assert (law.std(), law.mean() - 0.618034) == pytest.approx((1, 1), rel=1e-6)
    grid = np.array([value for value in auto_var._LOOSENESS if value])
    mass = law.pdf(grid) * grid
    found = np.exp([auto_var._LOOSENESS[value] for value in (None, *grid)])
    np.testing.assert_allclose(found, [0.5, *mass / mass.sum() / 2], rtol=1e-5)


def test_no_neighbouring_setting_is_more_probable(mixed):
    model = chosen(mixed, lags=4)

    def score(**changes):
        prior = bt.priors.Minnesota(**vars(model.prior) | changes)
        evidence = bt.VAR(4, prior, volatility=model.volatility).problem(mixed).posterior
        dummies = (prior.sum_of_coefficients, prior.single_unit_root)
        return evidence.log_evidence + sum(auto_var._LOOSENESS[each] for each in dummies)

    others = [
        score(**{name: value})
        for name in ("sum_of_coefficients", "single_unit_root")
        for value in auto_var._LOOSENESS
    ]
    assert score() == max(others)


def test_units_origin_and_column_order_do_not_matter(mixed):
    scale, shift = np.array([1e6, 1e-4, -3, 1]), np.array([1e7, 0, 5, -1e4])
    first, second = (
        bt.AutoVAR().problem(d) for d in (mixed, (mixed * scale + shift).iloc[:, ::-1])
    )
    assert (first.model.lags, first.model.prior) == (second.model.lags, second.model.prior)
    np.testing.assert_allclose(first.model.volatility, second.model.volatility, rtol=1e-6)
    jacobian = len(first.design.rows) * np.log(np.abs(scale)).sum()
    assert first.posterior.log_evidence == pytest.approx(second.posterior.log_evidence + jacobian)


@pytest.mark.parametrize(("row", "size"), [(200, 15), (200, 1e4), (2, 500)])
def test_a_wrong_value_barely_moves_the_fit(row, size):
    clean = simulate(coefs=np.eye(3)[None])
    spoilt = clean.copy()
    spoilt.iloc[row, 0] += size
    np.testing.assert_allclose(sigma(spoilt), sigma(clean), rtol=0.15)
    assert sigma(spoilt, bt.VAR(1))[0] > 1.5 * sigma(clean)[0]


def test_a_pandemic_does_not_widen_the_bands_two_years_on():
    sds = np.ones(240)
    sds[229:233] = [4, 25, 18, 3]
    assert np.all(sigma(simulate(sds=sds)) < 1.25)
    assert np.all(sigma(simulate(sds=sds), bt.VAR(1)) > 1.25)


@pytest.mark.parametrize("after", [0.3, 3.0])
def test_a_lasting_change_sets_the_future_shocks(after):
    data = simulate(sds=np.repeat([1, after], [160, 80]))
    np.testing.assert_allclose(sigma(data), after, rtol=0.25)


def test_the_rare_moves_of_a_policy_rate_are_not_outliers():
    rng = np.random.default_rng(1)
    moves = rng.choice([-0.25, 0, 0.25], 240, p=[0.07, 0.86, 0.07])
    data = simulate().assign(a=moves.cumsum())
    assert sigma(data)[0] == pytest.approx(moves.std(), rel=0.15)
    assert chosen(data[["a"]]).volatility is None


def test_a_smooth_season_in_short_data_gets_one_wave():
    data = simulate(72) + 3 * np.sin(np.arange(72) * np.pi / 6)[:, None]
    assert chosen(data.set_axis(pd.period_range("2000", periods=72, freq="M"))).seasonal == {12: 1}


def test_seasonal_effects_are_added_where_wanted():
    data = simulate(drift=np.tile([[2.0], [0], [-3], [1]], (60, 1)))
    assert chosen(data).seasonal == 4
    assert chosen(data.to_numpy(), seasonal=4).seasonal == 4
    assert chosen(data, seasonal=None).seasonal is None


def test_regressors_gaps_a_ragged_edge_and_excluded_dates():
    x = pd.DataFrame({"x": np.random.default_rng(1).normal(size=242)}, simulate(242).index)
    data = simulate(drift=x.to_numpy()[:240] * [2, 0, 0])
    data.iloc[[50, 120], 0] = data.iloc[:3, 1] = data.iloc[-1, 2] = np.nan
    fit = bt.AutoVAR().fit(data, x, exclude="1980", draws=50, seed=0)
    assert fit.method == "exact"
    beta, error = fit.exact.mean["beta"][:, 0], fit.exact.sd["beta"][:, 0]
    assert np.all(np.abs(beta - [2, 0, 0]) < 4 * error)
    assert np.all(error < 0.1)


def test_many_gaps_still_give_the_order_and_are_sampled():
    data = simulate(coefs=np.array([0.2 * np.eye(3), 0.6 * np.eye(3)]))
    problem = bt.AutoVAR().problem(data.mask(np.random.default_rng(1).random(data.shape) < 0.04))
    assert (problem.model.lags, problem.method(Sampling())) == (2, "nuts")


@pytest.mark.parametrize(("rows", "n"), [(3, 2), (6, 3), (12, 20), (40, 1)])
def test_short_and_wide_data_give_finite_forecasts(rows, n):
    data = np.random.default_rng(0).normal(size=(rows, n)).cumsum(axis=0)
    paths = bt.AutoVAR().fit(data, draws=50, seed=0).forecast(2, seed=0).paths
    assert np.abs(np.median(paths[:, 0], axis=0) - data[-1]).max() < 5


def test_the_choice_prints_and_refits_to_the_same_posterior():
    data = bt.datasets.macro()[["realgdp", "cpi", "tbilrate"]]
    fit = bt.AutoVAR(transform={"realgdp": "log", "cpi": "logdiff"}).fit(data, draws=10)
    for words in (f"VAR({fit.model.lags})", "changing volatility", "realgdp in logs", "Minnesota("):
        assert words in str(fit.model)
    assert fit.model.fit(data, draws=10).log_evidence == fit.log_evidence


def test_bad_input_is_refused():
    for options in ({"lags": 0}, {"lags": 2.5}, {"seasonal": 1}, {"transform": "auto"}):
        with pytest.raises(bt.ModelError, match=next(iter(options))):
            bt.AutoVAR(**options)
    with pytest.raises(bt.DataError, match="'d' is constant"):
        chosen(simulate().assign(d=1.0))
    with pytest.raises(bt.DataError, match="needs at least 9"):
        chosen(simulate(5), lags=8)
    with pytest.raises(bt.ModelError, match="past the limit"):
        chosen(simulate(), lags=2000)
