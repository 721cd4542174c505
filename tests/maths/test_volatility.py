from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import gamma

from bayests.maths import volatility
from bayests.maths.conjugate import Conjugate
from bayests.maths.volatility import common_volatility, held_out_distances, smooth


def distances(sds, n, seed=0):
    return np.random.default_rng(seed).chisquare(n, len(sds)) * np.square(sds)


def test_smoothing_equals_a_sum_over_every_path():
    rng = np.random.default_rng(0)
    first, moves = rng.dirichlet(np.ones(3), (2, 1)), rng.dirichlet(np.ones(3), (2, 3))
    likelihoods, steps = rng.random((4, 2, 3)), np.arange(4)
    expected = np.zeros(likelihoods.shape)
    for chain, dof, path in product(range(2), range(2), product(range(3), repeat=4)):
        prior = first[chain, 0, path[0]] * moves[chain, path[:-1], path[1:]].prod()
        expected[steps, dof, path] += prior * likelihoods[steps, dof, path].prod()
    np.testing.assert_allclose(smooth(first, moves, likelihoods), expected / expected[0].sum())


def test_a_shocks_density_and_weight_equal_integrals_over_its_outlier():
    shock, level, outliers = np.array([0.3, -6.0, 1.1]), 1.7, np.geomspace(1e-3, 1e9, 4000)
    normal = stats.norm(0, np.sqrt(level * outliers)).pdf(shock[:, None]).prod(axis=0)
    dofs = volatility._DOFS[:, None]
    prior = 0.99 * stats.invgamma(dofs / 2, scale=dofs / 2).pdf(outliers)
    joint = normal * outliers * (prior + 0.01 * stats.invgamma(0.5, scale=4.5).pdf(outliers))
    logs, weights = volatility._densities(np.array(shock @ shock), np.array(level), 3)
    density = np.trapezoid(joint, np.log(outliers))
    np.testing.assert_allclose(np.exp(logs) * gamma(1.5) / np.pi**1.5, density, rtol=1e-6)
    np.testing.assert_allclose(weights, joint @ (1 / outliers) / joint.sum(axis=1), rtol=1e-6)


def test_held_out_distances_equal_refitting_without_each_row():
    rows = np.random.default_rng(0).normal(size=(9, 5))
    prior = Conjugate.from_moments(np.zeros((3, 2)), np.eye(3), np.eye(2), 4)
    for row, found in enumerate(held_out_distances(prior.absorb(rows, 9), rows)):
        law = prior.absorb(np.delete(rows, row, axis=0), 8)
        error = rows[row, 3:] - rows[row, :3] @ law.mean
        assert found == pytest.approx(error @ np.linalg.solve(law.scale, error))


@pytest.mark.parametrize("n", [1, 5, 100])
def test_an_outlier_is_its_own_and_a_lasting_change_is_the_futures(n):
    sds = np.repeat([1.0, 3.0], [200, 100])
    clean = common_volatility(distances(sds, n), n)
    sds[100] = 1000
    found = common_volatility(distances(sds, n), n)
    assert found[100] > 10
    np.testing.assert_allclose(np.delete(found, 100), np.delete(clean, 100), rtol=0.15)
    # One series tells its recent sd only to about 15%, so judge the mean of several samples.
    mean = np.mean([common_volatility(distances(sds, n, seed), n) for seed in range(6)], axis=0)
    assert np.median(mean[:200]) == pytest.approx(1 / 3, rel=0.25)
    assert np.median(mean[210:]) == pytest.approx(1, rel=0.25)


def test_a_recent_burst_does_not_set_the_future():
    sds = np.repeat([1.0, 5.0, 1.0], [200, 8, 2])
    assert np.median(common_volatility(distances(sds, 5), 5)[:200]) == pytest.approx(1, rel=0.25)


def test_long_data_is_followed_in_blocks_and_through_gaps():
    sizes = distances(np.repeat([4.0, 1.0], 6000), 3)
    sizes[3000:3010] = np.nan
    found = common_volatility(sizes, 3)
    np.testing.assert_allclose([found[3005], found[:6000].mean()], 4, rtol=0.15)
    assert found[6000:].mean() == pytest.approx(1, rel=0.1)


@given(st.lists(st.floats(-60, 60) | st.just(np.nan), min_size=1, max_size=40), st.integers(1, 200))
def test_any_distances_give_a_finite_volatility_free_of_their_scale(logs, n):
    found = common_volatility(np.exp(logs), n)
    assert np.all(np.isfinite(found) & (found > 0))
    np.testing.assert_allclose(common_volatility(1024 * np.exp(logs), n), found)
