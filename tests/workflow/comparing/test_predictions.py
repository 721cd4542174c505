import numpy as np
import pytest
from scipy import integrate, stats

import bayests as bt
from bayests.data.transforms import WORDS
from bayests.engines.draws import Draws
from bayests.workflow.comparing.baselines import baseline, rules
from bayests.workflow.comparing.predictions import predict

LEVELS = np.array([0.05, 0.5, 0.95])
MACRO = bt.datasets.macro()[["realgdp", "unemp"]][-60:]


def known(coefficient, size, **extras):
    """Draws of an AR(1) with unit shocks and no doubt, whose last value is 2."""
    design = bt.AR(1, trend="n").problem([0.0, 3.0, 1.0, 2.0]).design
    extras = {name: np.full(size, value) for name, value in extras.items()}
    return Draws(design, np.full((size, 1, 1), coefficient), np.ones((size, 1, 1)), extras)


def predicted(draws, actual):
    actual = np.array(actual, dtype=float).reshape(-1, draws.design.n)
    ahead = draws.design.fixed_ahead(len(actual))
    return predict(draws, ahead, actual, LEVELS, np.random.default_rng(1))


def test_known_parameters_give_the_gaussian_law_far_into_the_tails():
    law = stats.norm([1, 0.5, 0.25], np.sqrt([1, 1.25, 1.3125]))
    found = predicted(known(0.5, 1000), [1, 12, -20])
    np.testing.assert_allclose(found.log_density[:, 0], law.logpdf([1, 12, -20]))
    np.testing.assert_allclose(law.cdf(found.quantiles[:, 0].T).T, [LEVELS] * 3, atol=1 / 4000)


@pytest.mark.parametrize("value", [1.5, 40.0])
def test_student_t_densities_hold_at_outliers(value):
    shock = stats.t(4)
    grid = np.linspace(-300, 300, 12001)
    second = integrate.trapezoid(shock.pdf(grid) * shock.pdf(value - 0.5 - 0.5 * grid), grid)
    found = predicted(known(0.5, 40_000, nu=4.0), [value, value])
    # About 1,500 of the draws bear on the outlier, so its density's relative error is near 3%.
    expected = [shock.logpdf(value - 1), np.log(second)]
    np.testing.assert_allclose(found.log_density[:, 0], expected, atol=0.12)
    error = np.sqrt(LEVELS * (1 - LEVELS) / 40_000)
    assert np.all(np.abs(shock.cdf(found.quantiles[0, 0] - 1) - LEVELS) < 4 * error)


@pytest.mark.parametrize("transform", [None, *WORDS])
def test_the_first_step_has_the_closed_forms_density(transform):
    model, y = bt.AR(2, transform=transform), MACRO["unemp"][:50]
    exact = bt.compare({"m": model}, y, start=49).pointwise.iloc[0, 0]
    found = predicted(model.fit(y[:49], seed=1).draws, y[49:])
    assert found.log_density[0, 0] == pytest.approx(exact, abs=0.02)


def test_quantiles_are_those_of_simulated_paths_at_a_ragged_edge():
    data = MACRO.copy()
    data.iloc[-2:, 0] = data.iloc[-1, 1] = np.nan
    fit = bt.VAR(2, trend="ct", transform={"realgdp": "logdiff"}).fit(data, seed=1)
    quantiles = predicted(fit.draws, np.ones((5, 2))).quantiles
    below = (fit.forecast(5, seed=2).paths[..., None] < quantiles).mean(axis=0)
    assert np.all(np.abs(below - LEVELS) < 4 * np.sqrt(2 * LEVELS * (1 - LEVELS) / 4000))


def test_explosive_draws_stay_finite():
    found = predicted(known(30.0, 10), np.zeros(300))
    assert np.isfinite(found.quantiles).all()
    assert np.isfinite(found.log_density).all()


def test_baselines_by_hand():
    past = np.array([[1.0], [3], [2], [6], [np.nan]])
    # Changes are 2, -1, 4; changes over two rows are 1, 3; the last value is two rows old.
    expected = {
        "naive": ([6, 6, 6], 7 * np.array([2, 3, 4])),
        "drift": (6 + np.array([2, 3, 4]) * 5 / 3, 38 / 9 * np.array([10 / 3, 6, 28 / 3])),
        "seasonal naive": ([6, 2, 6], 5 * np.array([1, 2, 2])),
        "historical mean": ([3, 3, 3], np.full(3, 3.5 * 1.25)),
    }
    found = rules(2, 5)
    assert list(found) == list(expected)
    for name, (mean, variance) in expected.items():
        law = stats.norm(mean, np.sqrt(variance))
        own = baseline(found[name], past, np.zeros(5, bool), np.full((3, 1), 200.0), LEVELS)
        np.testing.assert_allclose(own.quantiles[:, 0], law.ppf(LEVELS[:, None]).T)
        np.testing.assert_allclose(own.log_density[:, 0], law.logpdf(200))
