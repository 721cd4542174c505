import numpy as np
import pytest
from scipy import stats

from bayests.maths import whiteness

SCORES = np.random.default_rng(0).standard_normal((300, 2000))


def test_lagged_products_skip_gaps():
    values, rows = np.array([[1.0, 2], [2, -1], [3, 1], [-1, 4]]), np.array([5, 6, 8, 9])
    full, lags = whiteness.spaced(values, rows), np.array([1])
    assert whiteness.lagged_products(full, lags)[0, 0] == pytest.approx((2 - 3) / 13**0.5)
    assert whiteness.lagged_products(full, lags, cross=True)[0, 1, 0] == pytest.approx(
        11 / 145**0.5
    )


@pytest.mark.parametrize(
    "test",
    [
        lambda z: whiteness.portmanteau(whiteness.lagged_products(z, np.arange(1, 11))),
        lambda z: whiteness.portmanteau(whiteness.smooth_components(stats.norm.cdf(z))),
        lambda z: whiteness.shift(whiteness.size_ranks(z)),
        whiteness.largest,
        whiteness.kurtosis,
    ],
)
def test_each_test_has_its_size(test):
    assert np.mean(test(SCORES).p < 0.05) == pytest.approx(
        0.05, abs=4 * (0.05 * 0.95 / 2000) ** 0.5
    )


def test_a_shift_is_placed():
    assert whiteness.shift(np.repeat([3.0, -1.0], [10, 30])[:, None]).value == [10]
