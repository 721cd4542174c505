import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from bayests import Gaussian, ModelError


def random_law(seed, k=5, rank=7):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(k, rank))
    return Gaussian(rng.normal(size=k), root @ root.T)


@pytest.mark.parametrize("rank", [7, 3])
def test_logpdf_matches_scipy_on_and_off_the_support(rank):
    law = random_law(0, rank=rank)
    points = np.vstack([law.sample(4, seed=1), np.ones(5)])
    expected = stats.multivariate_normal(law.mean, law.cov, allow_singular=True).logpdf(points)
    assert_allclose(law.logpdf(points), expected)
    assert np.isinf(expected[-1]) == (rank < 5)


def test_one_variable_takes_plain_numbers():
    assert_allclose(Gaussian(1, 4).logpdf([0, 1, 5]), stats.norm(1, 2).logpdf([0, 1, 5]))


@given(st.integers(0, 10**6), st.permutations(range(5)), st.integers(1, 4))
def test_conditioning_matches_the_precision_form_and_the_product_rule(seed, order, count):
    law, known, free = random_law(seed), order[:count], sorted(order[count:])
    x = law.sample(seed=seed)
    rest, precision = law.condition(known, x[known]), np.linalg.inv(law.cov)
    cov = np.linalg.inv(precision[np.ix_(free, free)])
    shift = cov @ precision[np.ix_(free, known)] @ (x - law.mean)[known]
    assert_allclose(rest.cov, cov, atol=1e-9)
    assert_allclose(rest.mean, law.mean[free] - shift, atol=1e-9)
    assert_allclose(law.marginal(known).logpdf(x[known]) + rest.logpdf(x[free]), law.logpdf(x))


def test_units_do_not_matter():
    law, units = random_law(2), np.array([1e9, 1e-9, 1, 1e5, 1e-4])
    scaled, x = Gaussian(law.mean * units, law.cov * np.outer(units, units)), np.ones(5)
    rest = scaled.condition([0, 1], units[:2])
    assert_allclose(rest.mean / units[2:], law.condition([0, 1], x[:2]).mean)
    assert_allclose(scaled.logpdf(units) + np.log(units).sum(), law.logpdf(x))


def test_a_sum_ties_its_parts():
    law = Gaussian([0, 0], [1, 3]).affine([[1, 0], [0, 1], [1, 1]], [0, 0, 10])
    assert_allclose(law.cov, [[1, 0, 1], [0, 3, 3], [1, 3, 4]])
    assert_allclose(law.condition(2, 14).mean, [1, 3])
    fixed = law.condition([0, 2], [1, 14])
    assert_allclose(fixed.mean, 3)
    assert fixed.sd == 0
    assert fixed.logpdf(3.1) == -np.inf
    assert law.affine([1, 1, -1]).sd == 0
    assert law.condition([0, 1, 2], [1, 3, 14]).mean.shape == (0,)
    with pytest.raises(ModelError, match="impossible"):
        law.condition([0, 1, 2], [1, 3, 15])


def test_samples_have_the_stated_moments():
    law, size = random_law(3, rank=3), 20_000
    draws = law.sample(size, seed=0)
    assert (abs(draws.mean(axis=0) - law.mean) < 4 * law.sd / size**0.5).all()
    error = np.sqrt((np.outer(law.sd, law.sd) ** 2 + law.cov**2) / size)
    assert (abs(np.cov(draws.T) - law.cov) < 4 * error).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Gaussian([0, 0], [[1, 2], [2, 1]]), "semi-definite"),
        (lambda: Gaussian([0, 0], [[0, 1e-9], [1e-9, 1]]), "semi-definite"),
        (lambda: Gaussian([0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: Gaussian([0, 0], [1, -1]), "negative variance"),
        (lambda: Gaussian([0, 0], np.eye(3)), "shape"),
        (lambda: Gaussian([0, np.nan], 1), r"position \[1\]"),
        (lambda: Gaussian(["a"], 1), "real numbers"),
        (lambda: Gaussian([0, 0], 1).marginal([2]), "between 0 and 1"),
        (lambda: Gaussian([0, 0], 1).marginal([0, -2]), "twice"),
        (lambda: Gaussian([0, 0], 1).marginal([True, False]), "whole numbers"),
        (lambda: Gaussian([0, 0], 1).condition([0], [1, 2]), "one per index"),
        (lambda: Gaussian([0, 0], 1).affine(np.eye(3)), "2 columns"),
        (lambda: Gaussian([0, 0], 1).logpdf([1, 2, 3]), "length 2"),
        (lambda: Gaussian([0, 0], 1).sample(10**10), "limit"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ModelError, match=message):
        call()


def test_a_small_variance_does_not_print_as_zero():
    assert "4.e-10" in repr(Gaussian([0, 0], [1, 4e-10]))
