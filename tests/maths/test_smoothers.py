import numpy as np
import pytest
from statsmodels.tsa.arima_process import arma2ar

from bayests.maths.smoothers import ar_coefficients, level_filter, reverting_filter, season_filter


@pytest.mark.parametrize(("alpha", "beta", "damping"), [(0.3, 0, 0), (1.3, 0, 0), (0.5, 0.15, 0.9)])
def test_the_ar_forecasts_as_the_smoothing_recursion_does(alpha, beta, damping):
    y = np.random.default_rng(0).normal(size=400).cumsum()
    level = slope = 0.0
    for value in y:
        error = value - level - damping * slope
        level, slope = level + damping * slope + alpha * error, damping * slope + beta * error
    (coefs,) = ar_coefficients([[level_filter(alpha, beta, damping)]], 150)
    assert coefs @ y[:-151:-1] == pytest.approx(level + damping * slope, abs=1e-8)


def test_a_full_seasonal_update_on_a_random_walk_is_the_seasonal_difference():
    (coefs,) = ar_coefficients([[level_filter(1), season_filter(4, 1, 1)]], 9)
    np.testing.assert_allclose(coefs, np.eye(9)[3], atol=1e-15)


def test_a_chain_matches_statsmodels_up_to_the_cut():
    season = season_filter(4, 0.3, 0.8)
    (coefs,) = ar_coefficients([[reverting_filter(0.9, 0.6), season]], 30)
    ar, ma = np.convolve([1, -0.9], season.numerator), np.convolve([1, -0.6], season.denominator)
    np.testing.assert_allclose(coefs[:26], -arma2ar(ar, ma, 27)[1:], atol=1e-12)


def test_unit_roots_survive_an_early_cut():
    (coefs,) = ar_coefficients([[level_filter(0.05, 0.01, 0.9), season_filter(4, 0.3, 1)]], 7)
    roots = np.array([1, -1, 1j])
    np.testing.assert_allclose(roots[:, None] ** np.arange(1, 8) @ coefs, 1, atol=1e-13)
