from dataclasses import replace

import numpy as np
import pytest

import bayests as bt
from bayests import priors
from bayests.models.problem import Problem

MACRO = bt.datasets.macro()[["realgdp", "tbilrate"]].iloc[:30]
NILE = bt.datasets.nile()[:30]
MODEL = bt.AR(1, priors.NormalInverseGamma(0, 0.4, 3, 2))


@pytest.mark.parametrize(
    ("model", "method", "simulations"),
    [
        (MODEL, "exact", 100),
        (bt.AR(2, transform="diff", trend="ct", volatility=np.linspace(3, 1, 30)), "exact", 100),
        (bt.VAR(1, transform={"realgdp": "logdiff"}), "exact", 100),
        (bt.VAR(1, priors.Normal(0, 0.4, sigma=1)), "exact", 100),
        (bt.AR(2), "nuts", 50),
    ],
)
def test_right_posteriors_pass(model, method, simulations):
    result = bt.calibrate(model, NILE if model.univariate else MACRO, None, simulations, method, 0)
    assert result.passed, result
    assert len(result.ranks) == simulations
    assert result.ranks.nunique().min() == simulations


def narrow(problem, draws, rng):
    mean = draws.weights.mean(axis=0)
    return replace(draws, weights=mean + 0.6 * (draws.weights - mean))


def high(problem, draws, rng):
    return replace(draws, weights=draws.weights + 0.7 * draws.weights.std(axis=0))


def blind(problem, draws, rng):
    weights, cov, _ = problem.prior.law.draw(len(draws), rng)
    return replace(draws, weights=weights, cov=cov)


@pytest.mark.parametrize(
    ("spoil", "quantity", "fault"),
    [
        (narrow, "coefs[1]", "too narrow"),
        (high, "coefs[1]", "too high"),
        (blind, "log_likelihood", "too low"),
    ],
)
def test_a_wrong_posterior_is_caught_and_described(monkeypatch, spoil, quantity, fault):
    sample = Problem.sample

    def spoilt(problem, sampling, rng):
        draws, *rest = sample(problem, sampling, rng)
        return spoil(problem, draws, rng), *rest

    monkeypatch.setattr(Problem, "sample", spoilt)
    result = bt.calibrate(MODEL, NILE, simulations=120, seed=0)
    assert not result.passed
    assert result.table.loc[quantity, "posterior"] == fault
    assert repr(result).startswith("Not calibrated")


def test_fitting_under_another_prior_fails_and_plots():
    wrong = priors.NormalInverseGamma(0.5, 0.1, 3, 2)
    result = bt.calibrate(MODEL, NILE, simulations=50, seed=0, fit_prior=wrong)
    assert not result.passed
    assert ": " in result.plot().axes[0].get_title()


def test_refusals():
    with pytest.raises(bt.ModelError, match="improper"):
        bt.calibrate(bt.AR(1, priors.Flat()), NILE)
    with pytest.raises(bt.ModelError, match="at least 50"):
        bt.calibrate(MODEL, NILE, simulations=5)
    with pytest.raises(bt.ModelError, match="explosive"):
        bt.calibrate(bt.AR(1, priors.Normal(5, 0.1, sigma=1)), NILE, simulations=50)
