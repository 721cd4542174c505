from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import bayests as bt
from bayests.priors import catalogue
from bayests.priors.mixture import Smoothers

Y = np.random.default_rng(0).normal(size=60).cumsum()


def test_prior_weights_sum_to_one_and_smoothers_keep_their_unit_root():
    smoothers, reverting = catalogue.families(20, (4, 6), ((4, 3), (6, 5)), False)
    assert np.exp(smoothers.log_prior).sum() == pytest.approx(0.95)
    assert np.exp(reverting.log_prior).sum() == pytest.approx(0.05)
    np.testing.assert_allclose(smoothers.centres.sum(axis=1), 1)
    np.testing.assert_allclose(smoothers.directions.sum(axis=1), 0)


def test_recorded_weights_are_those_of_the_draws():
    fit = bt.AutoAR().fit(Y, draws=5000, seed=0)
    weights, coefs = fit.model.prior.weights, fit.draws.coefs[..., 0, 0]
    smoother = np.abs(coefs.sum(axis=1) - 1) < 1e-9
    for drawn, recorded in [
        (smoother, weights["kind"]["smoother"]),
        (smoother & (np.abs(fit.draws.intercept[:, 0]) < 1e-9), weights["drift"]["none"]),
    ]:
        assert drawn.mean() == pytest.approx(recorded, abs=4 * stats.sem(drawn) + 5e-4)
    # With nothing else at work, a smoother's first coefficient is its smoothing weight.
    plain = coefs[smoother & np.isin(coefs[:, 0].round(9), catalogue.SMOOTHING.values), 0]
    assert f"{stats.mode(plain.round(9)).mode:g}" == max(
        weights["level smoothing"], key=weights["level smoothing"].get
    )


def test_seasonal_effects_and_a_full_set_of_waves_are_the_same_prior():
    model, y = bt.AR(12, Smoothers(1.0, (5,)), seasonal=5), Y + np.tile([2, 0, -1, 0, -1], 12)
    waves = replace(model, seasonal={5: 2})
    assert model.fit(y, draws=1).log_evidence == pytest.approx(waves.fit(y, draws=1).log_evidence)


def test_a_gap_costs_its_own_row_alone():
    gappy = np.where(np.arange(60) == 30, np.nan, Y)
    model = bt.AR(12, Smoothers(1.0))
    whole, holed = (model.fit(y, draws=1).exact.marginals["sigma"] for y in (Y, gappy))
    assert whole.tail_index - holed.tail_index == 1


@pytest.mark.parametrize(
    "model",
    [
        bt.AR(3, Smoothers(1.0, (4,))),
        bt.AR([1, 2, 12], Smoothers(1.0)),
        bt.AR(12, Smoothers(1.0), trend="ct"),
    ],
)
def test_designs_that_cannot_hold_the_smoothers_are_refused(model):
    with pytest.raises(bt.ModelError, match="AutoAR"):
        model.fit(Y)
