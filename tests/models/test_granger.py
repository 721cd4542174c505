import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import bayests as bt
from bayests.maths.tightness import BOUNDS, log_hyperprior
from bayests.models.granger import granger
from benchmarks.granger import CASES, shares

ONLY_X_DRIVES_Y = bt.Process([np.diag([0.5, 0.2]), [[0, 0], [0.8, 0]]], [[1, 0.3], [0.3, 1]])
DATA = pd.DataFrame(ONLY_X_DRIVES_Y.simulate(60, seed=0), columns=["x", "y"])
SMALL = {"draws": 2, "chains": 1, "seed": 0}
#: The rows of `B` that hold each source's two lags.
LAGS = {"x": [1, 3], "y": [2, 4]}


def log_factor(prior, design, source, series):
    """The ratio of one equation's two multivariate t densities. The other's cancels."""
    (x, y), i = np.hsplit(design.matrix(), [5]), list(DATA).index(series)
    mean, cov, zero, dof = prior.mean[:, i], prior.row_cov, LAGS[source], prior.dof - 1
    gain = np.linalg.solve(cov[np.ix_(zero, zero)], cov[zero]).T

    def evidence(mean, cov):
        shape = (np.eye(len(x)) + x @ cov @ x.T) * prior.scale[i, i] / dof
        return stats.multivariate_t(x @ mean, shape, df=dof).logpdf(y[:, i])

    return evidence(mean, cov) - evidence(mean - gain @ mean[zero], cov - gain @ cov[zero])


def test_known_noise_matches_the_ratio_of_two_joint_densities():
    cov = ONLY_X_DRIVES_Y.cov
    fit = bt.VAR(2, prior=bt.priors.Normal(0.1, 0.5, cov)).fit(DATA, **SMALL)
    x, y = np.hsplit(fit.design.matrix(), [5])

    def evidence(included):
        stacked = np.kron(x, np.eye(2)) * included.ravel()
        total = 0.25 * stacked @ stacked.T + np.kron(np.eye(len(x)), cov)
        return stats.multivariate_normal(0.1 * stacked.sum(axis=1), total).logpdf(y.ravel())

    for source, series in ("xy", "yx"):
        included = np.ones((5, 2))
        included[LAGS[source], list(DATA).index(series)] = 0
        found = granger(fit).table.loc[(source, series), "log_bayes_factor"]
        assert_allclose(found, evidence(np.ones((5, 2))) - evidence(included))


@pytest.mark.parametrize(
    "prior",
    [
        bt.priors.Minnesota(0.3),
        bt.priors.Minnesota(0.3, single_unit_root=1),
        bt.priors.NormalInverseWishart(mean=0.2, sd=0.5),
    ],
)
def test_a_conjugate_prior_matches_the_ratio_of_two_joint_densities(prior):
    fit = bt.VAR(2, prior).fit(DATA, **SMALL)
    for link in ("xy", "yx"):
        found = granger(fit).table.loc[tuple(link), "log_bayes_factor"]
        assert_allclose(found, log_factor(fit.problem.prior.law, fit.design, *link), atol=1e-8)


def test_it_matches_the_whole_systems_evidence_averaged_over_the_prior_of_the_noise():
    fit = bt.VAR(2, bt.priors.NormalInverseWishart(0.2, 0.5)).fit(DATA[:8], **SMALL)
    prior, (x, y), size = fit.problem.prior.law, np.hsplit(fit.design.matrix(), [5]), 20_000
    noise = stats.invwishart(prior.dof, prior.scale).rvs(size, random_state=0)
    mean, cov, stacked = prior.mean.ravel(), np.kron(prior.row_cov, noise), np.kron(x, np.eye(2))
    zero = 2 * np.array(LAGS["x"]) + 1
    gain = np.linalg.solve(cov[:, zero][..., zero], cov[:, zero]).mT
    errors = y.ravel() - (mean - gain @ mean[zero]) @ stacked.T
    total = stacked @ (cov - gain @ cov[:, zero]) @ stacked.T + np.kron(np.eye(len(x)), noise)
    distance = np.vecdot(errors, np.linalg.solve(total, errors[..., None])[..., 0])
    densities = np.exp(-distance / 2) / np.sqrt(np.linalg.det(2 * np.pi * total))
    found = np.exp(
        fit.problem.posterior.log_evidence - granger(fit).log_bayes_factors.loc["y", "x"]
    )
    assert abs(found - densities.mean()) < 4 * stats.sem(densities)


@pytest.mark.parametrize("lags", [1, 12])
def test_a_prior_that_holds_a_link_at_zero_gives_no_evidence_either_way(lags):
    fit = bt.VAR(lags, bt.priors.Minnesota(1e-10, own_lag=1)).fit(DATA, **SMALL)
    assert_allclose(granger(fit).table["log_bayes_factor"], [0, 0], atol=1e-6)


def test_absent_links_are_seldom_favoured_and_present_ones_found():
    absent, present = shares(*CASES["AR(1) at 0.5"], n=3, fits=8)
    assert absent < 0.2 < 0.7 < present


@pytest.mark.parametrize("dummy", [None, 1])
def test_a_learned_tightness_matches_adaptive_quadrature(dummy):
    fit = bt.VAR(2, prior=bt.priors.Minnesota(sum_of_coefficients=dummy)).fit(DATA, **SMALL)
    law = fit.problem.posterior.law

    def restricted(log, source, series):
        tightness = np.exp(log)
        before, after = law.prior.at(tightness), law.family.at(tightness)
        full = after.log_normaliser - before.log_normaliser + log_hyperprior(tightness) + log
        ratio = np.exp(-log_factor(before, fit.design, source, series))
        return np.exp(full - law.log_evidence) * ratio

    for link in ("xy", "yx"):
        area, _ = integrate.quad(restricted, *np.log(BOUNDS), tuple(link), epsabs=0, epsrel=1e-5)
        found = granger(fit).table.loc[tuple(link), "log_bayes_factor"]
        assert_allclose(found, -np.log(area), atol=1e-3)


def test_evidence_builds_against_an_absent_link():
    # It grows only like log(rows), against chi-squared noise, so a short sample cannot show it.
    table = granger(bt.VAR(2).fit(ONLY_X_DRIVES_Y.simulate(20_000, seed=0), **SMALL)).table
    assert table.loc[("y2", "y1"), "probability"] < 0.25


def test_the_true_link_is_found_in_any_units():
    result = granger(bt.VAR(2).fit(DATA, **SMALL))
    assert result.table.index.tolist() == [("x", "y"), ("y", "x")]
    assert result.table["evidence"].iloc[0] == "very strong, for"
    scaled = granger(bt.VAR(2).fit(DATA * [1e6, 1e-4] + [1e7, 0], **SMALL))
    assert_allclose(scaled.log_bayes_factors, result.log_bayes_factors, atol=1e-5)
    assert (
        f"{result.log_bayes_factors.loc['y', 'x']:.1f}" == result.plot().axes[0].texts[1].get_text()
    )
    assert "depend on the prior" in repr(result)


@pytest.mark.parametrize(
    ("model", "columns", "message"),
    [
        (bt.VAR(2, prior=bt.priors.Flat()), ["x", "y"], r"proper prior.*Flat\(\)"),
        (bt.VAR(0), ["x", "y"], "a lag"),
        (bt.AR(1), ["x"], "two series"),
    ],
)
def test_what_has_no_bayes_factor_is_refused(model, columns, message):
    with pytest.raises(bt.ModelError, match=message):
        granger(model.fit(DATA[columns], **SMALL))
