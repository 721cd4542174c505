import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.tsa.api import VAR, AutoReg

import bayests as bt
from bayests.priors import (
    Dist,
    Flat,
    Independent,
    Minnesota,
    Normal,
    NormalInverseGamma,
    NormalInverseWishart,
)
from tests.simulation import ar, var

LEVELS = 100 * np.log(bt.datasets.macro()[["realgdp", "cpi", "realcons"]])


def test_flat_is_least_squares_for_a_var_in_levels():
    exog = bt.datasets.macro()[["unemp"]]
    ours = bt.VAR(3, Flat(), trend="ct").fit(LEVELS, exog).exact.mean
    theirs = VAR(LEVELS, exog).fit(3, trend="ct")
    np.testing.assert_allclose(ours["coefs"], theirs.coefs, atol=1e-8)
    np.testing.assert_allclose(ours["intercept"], theirs.params.loc["const"], atol=1e-8)
    np.testing.assert_allclose(ours["beta"].T, theirs.params.loc[["trend", "unemp"]], atol=1e-8)


@pytest.mark.parametrize("trend", ["n", "c", "ct"])
def test_flat_matches_autoreg_with_lag_lists_and_seasons(trend):
    y = bt.datasets.co2()["1965":]
    fit = bt.AR([1, 2, 12], Flat(), trend, seasonal=True).fit(y, seed=0)
    theirs = AutoReg(y, [1, 2, 12], trend, seasonal=True).fit()
    np.testing.assert_allclose(fit.exact.mean["coefs"], theirs.params.iloc[-3:], atol=1e-8)
    summary = fit.forecast(14, seed=0).summary()
    assert np.all(np.abs(summary["mean"] - theirs.forecast(14)) < 4.5 * summary["sd"] / 4000**0.5)


def log_evidence(y, x, mean, variances, psi, dof):
    """The matrix-t density of `y`, one equation at a time, given the earlier equations."""
    rows, n = y.shape
    shape, errors, total = np.eye(rows) + x * variances @ x.T, y - x @ mean, 0
    for i in range(n):
        df = dof - n + 1 + i
        total += stats.multivariate_t(shape=shape * psi[i] / df, df=df).logpdf(errors[:, i])
        shape = shape + np.outer(errors[:, i], errors[:, i]) / psi[i]
    return total


@pytest.mark.parametrize("dummies", [False, True])
def test_minnesota_evidence_is_a_matrix_t_density(dummies):
    data, psi = var(2, 30).to_numpy(), np.array([0.7, 1.3])
    x, y = np.column_stack([np.ones(28), data[1:-1], data[:-2]]), data[2:]
    variances = np.array([50, *(0.09 / psi), *(0.09 / psi / 2**3)])
    numbers = (np.eye(5, 2, -1), variances, psi, 4)
    expected, extra = log_evidence(y, x, *numbers), {}
    if dummies:
        rest, extra = data[:2].mean(axis=0), {"sum_of_coefficients": 2, "single_unit_root": 0.5}
        dummy_y = np.vstack([np.diag(rest) / 2, rest / 0.5])
        dummy_x = np.column_stack([[0, 0, 1 / 0.5], dummy_y, dummy_y])
        expected = log_evidence(np.vstack([dummy_y, y]), np.vstack([dummy_x, x]), *numbers)
        expected -= log_evidence(dummy_y, dummy_x, *numbers)
    prior = Minnesota(0.3, 1, decay=1.5, scale=psi, intercept_variance=50, **extra)
    assert bt.VAR(2, prior).fit(data).log_evidence == pytest.approx(expected)


def test_evidence_is_in_the_datas_units():
    y = np.exp(ar([0.5], 25))
    logs = np.log(y.to_numpy())[:, None]
    x = np.column_stack([np.ones(24), logs[:-1]])
    prior = NormalInverseGamma(0.2, 3, shape=2, scale=1.5, intercept_sd=7)
    expected = log_evidence(logs[1:], x, np.full((2, 1), 0.2), [49, 9], [3], 4) - logs[1:].sum()
    assert bt.AR(1, prior, transform="log").fit(y).log_evidence == pytest.approx(expected)


@pytest.mark.parametrize("transform", ["sqrt", "log", "logdiff"])
def test_the_jacobian_makes_a_density_of_the_next_value(transform):
    y = (20 + ar([0.5], 30)).to_numpy()
    model = bt.AR(1, NormalInverseGamma(0, 5, shape=3, scale=0.01), transform=transform)
    grid, before = np.linspace(12, 30, 61), model.fit(y, draws=1).log_evidence
    after = [model.problem(np.append(y, value)).posterior.log_evidence for value in grid]
    assert np.trapezoid(np.exp(np.array(after) - before), grid) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("prior", [Minnesota(), NormalInverseWishart(), Flat()])
def test_default_priors_do_not_depend_on_units_or_origin(prior):
    data, scale, shift = var(2, 60), np.array([1e6, 1e-4]), np.array([1e7, 0])
    model = bt.VAR(2, prior, trend="ct", seasonal=True)
    plain, moved = (model.fit(d, seed=0).forecast(8, seed=0) for d in (data, data * scale + shift))
    np.testing.assert_allclose((moved.paths - shift) / scale, plain.paths, atol=1e-6)


@pytest.mark.parametrize("trend", ["n", "c"])
def test_a_matrix_of_means_is_series_by_source(trend):
    matrix = [[0.5, 0.3], [0.0, 0.1]]
    fit = bt.VAR(1, NormalInverseWishart(matrix, 1e-9), trend).fit(var(2, 30))
    np.testing.assert_allclose(fit.exact.mean["coefs"][0], matrix, atol=1e-9)


def test_settings_by_series_are_matched_by_name():
    data = var(2, 40)
    named = Minnesota(own_lag={"b": 1, "a": 0}, scale=pd.Series({"b": 2.0, "a": 0.5}))
    listed = Minnesota(own_lag=[0, 1], scale=[0.5, 2])
    assert bt.VAR(1, named).fit(data).log_evidence == bt.VAR(1, listed).fit(data).log_evidence


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Minnesota(tightness=-1), "tightness must be above 0"),
        (lambda: Minnesota(own_lag="walk"), "own_lag"),
        (lambda: Minnesota(scale=[1, 2, 3]), r"shape \(2,\)"),
        (lambda: Minnesota(scale={"a": 1, "z": 1}), "the series are"),
        (lambda: Normal(0, 0, 1), "sd must be above 0"),
        (lambda: Normal(0, 1, [[1, 2], [2, 1]]), "positive definite"),
        (lambda: NormalInverseGamma(), "NormalInverseWishart"),
        (lambda: NormalInverseWishart(dof=0.5), "dof must be above 1"),
        (lambda: NormalInverseWishart(sd=[[1, 2], [3, 4]]), "same sd in every equation"),
        (lambda: Independent(coefs="Normal"), "must be a Dist"),
        (lambda: Independent(sigma=Dist("Normal", mu=0, sigma=1)), "negative"),
        (lambda: Independent(Dist("Gauss")), "not a continuous PyMC family"),
        (lambda: Independent(Dist("Normal", sd=1)), "wrong parameters"),
        (lambda: Independent(sigma=Dist("Gamma", alpha=-1, beta=1)), "wrong parameters"),
    ],
)
def test_wrong_settings_are_explained(make, message):
    with pytest.raises(bt.ModelError, match=message):
        bt.VAR(1, make()).problem(var(2, 30))
