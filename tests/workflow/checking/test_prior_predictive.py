import numpy as np
import pytest
from scipy import stats

import bayests as bt
from bayests import priors

NILE = bt.datasets.nile()


def test_stationarity_roots_and_paths_under_a_normal_prior():
    prior = priors.Normal(0.5, 0.5, sigma=2, intercept_mean=3, intercept_sd=1)
    result = bt.AR(1, prior).prior_predictive(NILE, draws=4000, seed=0)
    expected = stats.norm.cdf(1) - stats.norm.cdf(-3)
    assert result.prob_stationary == pytest.approx(expected, abs=4 * 0.006)
    coefs, intercept = (
        result.parameters[name].to_numpy().ravel() for name in ("coefs", "intercept")
    )
    np.testing.assert_allclose(result.roots.real.ravel(), coefs)
    paths = result.draws.to_numpy()[0]
    assert (paths[:, 0] == NILE.iloc[0]).all()
    shocks = paths[:, 1:9] - intercept[:, None] - coefs[:, None] * paths[:, :8]
    assert stats.kstest(shocks.ravel(), stats.norm(0, 2).cdf).pvalue > 0.001
    assert result.summary().loc["coefs[1]", "eti90_ub"] == pytest.approx(
        0.5 + 1.645 * 0.5, abs=0.07
    )
    assert "stationarity" in repr(result)


@pytest.mark.parametrize(
    "model", [bt.AutoAR(), bt.AR(0), bt.AR([1, 3], transform="logdiff"), bt.VAR(2, trend="ct")]
)
def test_paths_are_finite_and_plot(model):
    data = bt.datasets.macro()[["realgdp", "unemp"]].iloc[:40].copy()
    data.iloc[[1, 20], 0] = np.nan
    result = model.prior_predictive(data["realgdp"] if model.univariate else data, draws=50, seed=0)
    assert np.isfinite(result.paths).all()
    assert result.draws.sizes["time"] == 40
    assert len(result.plot().axes) == 2 + result.paths.shape[2]
    assert "draws from the prior" in repr(result)


def test_an_improper_prior_is_refused():
    for prior in (priors.Flat(), priors.Independent(priors.Dist("Flat"))):
        with pytest.raises(bt.ModelError, match="improper"):
            bt.AR(1, prior).prior_predictive(NILE)


def test_the_prior_is_plotted_against_the_posterior():
    fit = bt.AR(1, priors.Normal(-0.5, 0.1, sigma=150, intercept_sd=2000)).fit(NILE, seed=0)
    coefs, sigma = fit.plot_prior_posterior(seed=0).axes
    peaks = [line.get_xdata()[line.get_ydata().argmax()] for line in coefs.lines]
    assert peaks == pytest.approx([-0.5, fit.exact.mean["coefs"].item()], abs=0.05)
    assert sigma.lines[0].get_xdata()[0] == 150
    with pytest.raises(bt.ModelError, match="summary"):
        fit.plot_prior_posterior(["rho"])


def test_stationary_paths_start_from_the_stationary_law():
    result = bt.AR(1, priors.Stationary()).prior_predictive(NILE[:10], draws=300, seed=0)
    assert result.prob_stationary == 1
    coefs, sigma, mean = (
        result.parameters[name].to_numpy().ravel() for name in ("coefs", "sigma", "long_run_mean")
    )
    for row in (0, -1):
        scores = (result.paths[:, row, 0] - mean) * np.sqrt(1 - coefs**2) / sigma
        assert stats.kstest(scores, "norm").pvalue > 0.001


def test_excluded_dates_keep_their_values_and_set_no_scale():
    wild = NILE.astype(float)
    wild.iloc[-1] = 1e9
    result = bt.AR(1).prior_predictive(wild, draws=50, seed=0, exclude=wild.index[-1])
    assert (result.paths[:, -1] == 1e9).all()
    without = bt.AR(1).prior_predictive(NILE[:-1], draws=50, seed=0)
    np.testing.assert_allclose(result.parameters["sigma"], without.parameters["sigma"])


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize(
    "model",
    [
        bt.AR(2, priors.NormalInverseGamma(0, 10, shape=0.001, scale=0.001)),
        bt.AR(2, priors.Horseshoe(slab_df=0.001)),
        bt.AR(2, priors.Stationary(0.01)),
    ],
)
def test_a_prior_too_vague_for_floating_point_is_refused(model):
    with pytest.raises(bt.ModelError, match="so vague"):
        model.prior_predictive(NILE, draws=50, seed=0)
