"""Each way to give a prior's numbers puts them on the coefficient that it names."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayests as bt
from bayests.priors import Dist, Independent, Minnesota, Normal
from tests.simulation import ar, var

pytestmark = pytest.mark.filterwarnings("error::bayests.FitWarning")
DATA = var(2, 30)
EXOG = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), DATA.index, ["u", "v"])
COEFS = xr.DataArray(
    np.arange(8).reshape(2, 2, 2) / 10,
    {"lag": [1, 3], "series": ["a", "b"], "source": ["a", "b"]},
)


def pinned(mean=0, **means):
    """The posterior means of a VAR whose every axis has length 2, under a certain prior."""
    prior = Normal(mean, 1e-9, 1, intercept_sd=1e-9, beta_sd=1e-9, **means)
    return bt.VAR([1, 3], prior).fit(DATA, EXOG, draws=1).exact.mean


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (COEFS.to_numpy(), COEFS),
        (COEFS[::-1, ::-1, ::-1].transpose("source", "lag", "series"), COEFS),
        (COEFS[0, ::-1].to_pandas(), [COEFS[0]] * 2),
        ({3: 0.2, 1: np.eye(2)}, [np.eye(2), np.full((2, 2), 0.2)]),
        (pd.Series({3: 0.2, 1: 0.5}), np.multiply.outer([0.5, 0.2], np.ones((2, 2)))),
    ],
)
def test_lag_coefficients(given, wanted):
    np.testing.assert_allclose(pinned(given)["coefs"], wanted, atol=1e-9)


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"b": 2, "a": 1}, [[1, 1], [2, 2]]),
        ({"v": 2, "u": 1}, [[1, 2], [1, 2]]),
        (pd.DataFrame([[4, 3], [2, 1]], ["b", "a"], ["v", "u"]), [[1, 2], [3, 4]]),
    ],
)
def test_regressors(given, wanted):
    np.testing.assert_allclose(pinned(beta_mean=given)["beta"], wanted, atol=1e-9)


def test_whole_numbers_are_labels_too():
    prior = Normal(pd.Series({2: 0.2, 1: 0.5}), 1e-9, 1)
    fit = bt.AR(2, prior).fit(ar([0.5], 30), draws=1)
    np.testing.assert_allclose(fit.exact.mean["coefs"], [0.5, 0.2], atol=1e-9)
    fit = bt.VAR(1, Minnesota(1e-9, pd.Series({7: 1, 5: 0}))).fit(DATA.set_axis([5, 7], axis=1))
    np.testing.assert_allclose(fit.exact.mean["coefs"][0], np.diag([0, 1]), atol=1e-9)


def test_numbers_that_may_be_meant_otherwise_are_not_taken_silently():
    with pytest.warns(bt.FitWarning, match="each source series"):
        pinned([0.5, 0.2])
    with pytest.warns(bt.FitWarning, match="intercept_mean"):
        bt.VAR(0, Normal([1, 2], 1, 1)).fit(DATA, draws=1)
    with pytest.raises(bt.ModelError, match=r"the lags are \[1, 3\]"):
        pinned({1: 0.5, 2: 0.2})


def test_a_familys_parameters_pair_up_by_label():
    lower = COEFS[0].to_pandas()
    prior = Independent(Dist("Uniform", lower=lower, upper=lower.iloc[::-1, ::-1] + 0.01))
    with bt.VAR(1, prior).to_pymc(DATA) as model:
        drawn = model["coefs"].eval(mode="FAST_COMPILE")
    np.testing.assert_allclose(drawn[0], lower + 0.005, atol=0.005)


def test_the_plain_model_moves_in_the_datas_units():
    """A unit step, such as the jitter of `pm.sample`, costs the same in any units."""
    costs = []
    for units in ([1, 1], [1e3, 1e-3]):
        model = bt.VAR(1, Independent()).to_pymc(DATA * units)
        value = model.rvs_to_values[model["coefs"]]
        density = model.logp(model["coefs"])
        at = (density.eval({value: np.full((1, 2, 2), z)}, mode="FAST_COMPILE") for z in (0.0, 1.0))
        costs.append(np.subtract(*at))
    assert costs[0] == pytest.approx(costs[1])


def test_the_plain_model_keeps_a_small_series_digits_after_a_large_one():
    densities = []
    for unit in (1, 1e12):
        model = bt.VAR(0, Independent(), "n").to_pymc(DATA * [unit, 1])
        point = dict(zip(model.value_vars, ([np.log(unit), 0.1], [0.3]), strict=True))
        densities.append(model.logp().eval(point, mode="FAST_COMPILE") + len(DATA) * np.log(unit))
    assert densities[0] == pytest.approx(densities[1])
