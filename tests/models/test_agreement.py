from dataclasses import replace

import numpy as np
import pytest

import bayests as bt
from bayests.engines import nuts
from bayests.priors import Minnesota, NormalInverseGamma
from tests.simulation import ar, var

Y = ar([0.6], 20)
MODEL = bt.AR(1, NormalInverseGamma(0, 0.5, shape=3, scale=2))
NUTS = {"method": "nuts", "progressbar": False}


def test_a_right_sampler_passes_98_times_in_100():
    fits = (MODEL.fit(Y, seed=seed, **NUTS) for seed in range(100))
    assert sum(fit.compare_exact().passed for fit in fits) >= 98


def test_the_verdict_allows_for_many_parameters():
    few = MODEL.fit(Y, seed=0).compare_exact()
    many = bt.VAR(12, Minnesota(0.3)).fit(var(3, 200), seed=0).compare_exact()
    assert many.passed
    assert many.limit > few.limit
    assert len(many.table) == 3 * 37 + 3 + 9


def test_a_slightly_wrong_prior_fails():
    wrong = bt.AR(1, NormalInverseGamma(0, 0.6, shape=3, scale=2)).fit(Y, seed=0, **NUTS)
    agreement = replace(wrong, problem=MODEL.problem(Y)).compare_exact()
    assert not agreement.passed
    assert "FAILED" in repr(agreement)


def test_a_forgotten_jacobian_fails():
    fit = MODEL.fit(Y, seed=0, **NUTS)
    target = nuts.Target.of(fit.problem.prior, fit.design, False, False)
    # Sampling log sigma without its Jacobian changes the power of sigma by one.
    wrong = replace(target, numbers=target.numbers | {"powers": target.numbers["powers"] + 1})
    draws = nuts.sample(wrong, 1000, 4, None, None, np.random.default_rng(0), False)[0]
    assert not replace(fit, draws=draws).compare_exact().passed


def test_the_plot_draws_densities_that_integrate_to_one():
    axes = MODEL.fit(Y, seed=0).compare_exact().plot().axes
    assert [ax.get_title() for ax in axes] == ["intercept", "coefs[1]", "sigma"]
    for ax in axes:
        x, density = ax.lines[0].get_data()
        assert np.trapezoid(density, x) == pytest.approx(0.999, abs=1e-3)
