import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.tsa.vector_ar.var_model import VARProcess

from bayests.maths import moments, responses
from bayests.maths.dynamics import companion, eigenvalues, is_stationary, spectral_radius


def with_radius(rng, radius, p, n):
    """Random coefficients whose largest root has the modulus `radius` (...)."""
    coefs = rng.normal(size=(*radius.shape, p, n, n))
    ratio = radius / spectral_radius(eigenvalues(coefs))
    return coefs * (ratio[..., None] ** np.arange(1, p + 1))[..., None, None]


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 4))
def test_stationarity_is_decided_near_the_circle_in_any_units(seed, p, n):
    rng = np.random.default_rng(seed)
    radius = 1 + rng.choice([-1, 1], (3, 10)) * 10 ** rng.uniform(-8, -0.1, (3, 10))
    units = 10 ** rng.uniform(-5, 5, n)
    coefs = with_radius(rng, radius, p, n) * units[:, None] / units
    assert_array_equal(is_stationary(coefs), radius < 1)


@pytest.mark.parametrize("n", [1, 2])
@pytest.mark.parametrize(
    ("roots", "expected"),
    [
        ([1, -0.7], False),
        ([-1], False),
        ([1j, -1j], False),
        ([1, 1, 0.5], False),
        ([1, 1, 1], False),
        ([1.001, 1.002], False),
        ([1.005, 1.015], False),
        ([0.999] * 3, True),
        ([0, 0], True),
    ],
)
def test_unit_and_repeated_roots(roots, expected, n):
    coefs = np.zeros((len(roots), n, n))
    coefs[:, 0, 0] = -np.poly(roots)[1:].real
    assert is_stationary(coefs) == expected


def test_no_lags_and_no_draws():
    coefs = np.zeros((2, 3, 0, 4, 4))
    assert companion(coefs).shape == (2, 3, 0, 0)
    assert eigenvalues(coefs).shape == (2, 3, 0)
    assert_array_equal(is_stationary(coefs), np.ones((2, 3), bool), strict=True)
    assert is_stationary(np.zeros((0, 2, 3, 3))).shape == (0,)


@pytest.mark.parametrize(("p", "n"), [(1, 1), (4, 1), (1, 2), (3, 3), (2, 7)])
def test_batches_match_statsmodels_draw_by_draw(p, n):
    rng = np.random.default_rng(p + n)
    coefs = with_radius(rng, rng.uniform(0.3, 0.999, (2, 500)), p, n)
    root, intercept = rng.normal(size=(2, 500, n, n + 2)), rng.normal(size=(2, 500, n))
    cov = root @ root.mT
    gamma, mean = moments.autocovariance(coefs, cov, 8), moments.long_run_mean(coefs, intercept)
    impacts = responses.impact(cov, "cholesky", np.arange(n))
    irf = responses.responses(coefs, impacts, 8)
    fevd = responses.to_variance_shares(irf.copy())
    for draw in [(0, 0), (0, 499), (1, 250), (1, 499)]:
        peer = VARProcess(coefs[draw], intercept[draw][:, None], cov[draw])
        assert_allclose(gamma[draw], peer.acf(8), rtol=1e-8, atol=1e-10)
        assert_allclose(mean[draw], peer.mean().ravel())
        assert_allclose(irf[draw], peer.orth_ma_rep(8), atol=1e-12)
        explained = np.cumsum(peer.orth_ma_rep(8) ** 2, axis=0)
        assert_allclose(fevd[draw], explained / moments.own(peer.mse(9))[..., None], atol=1e-12)
