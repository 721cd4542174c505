import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import bayests as bt
from bayests.maths.tightness import BOUNDS, log_hyperprior
from bayests.models.granger import granger

ONLY_X_DRIVES_Y = bt.Process([np.diag([0.5, 0.2]), [[0, 0], [0.8, 0]]], [[1, 0.3], [0.3, 1]])
DATA = pd.DataFrame(ONLY_X_DRIVES_Y.simulate(60, seed=0), columns=["x", "y"])
SMALL = {"draws": 2, "chains": 1, "seed": 0}
#: The rows of `B` that hold each source's two lags.
LAGS = {"x": [1, 3], "y": [2, 4]}


def density_at_zero(law, source, series):
    rows, i, dof = LAGS[source], list(DATA).index(series), law.dof - 1
    shape = law.row_cov[np.ix_(rows, rows)] * law.scale[i, i] / dof
    return stats.multivariate_t(law.mean[rows, i], shape, df=dof).pdf([0, 0])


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


def test_a_fixed_tightness_matches_densities_averaged_over_draws_of_the_noise():
    fit = bt.VAR(2, prior=bt.priors.Minnesota(0.3)).fit(DATA, **SMALL)
    densities, errors, size = [], [], 20_000
    for law in (fit.problem.prior.law, fit.problem.posterior.law):
        sd = np.sqrt(stats.invwishart(law.dof, law.scale).rvs(size, random_state=0)[:, 0, 0])
        unit = stats.multivariate_normal(cov=law.row_cov[np.ix_(LAGS["y"], LAGS["y"])])
        given_noise = unit.pdf(law.mean[LAGS["y"], 0] / sd[:, None]) / sd**2
        densities.append(given_noise.mean())
        errors.append(stats.sem(given_noise) / given_noise.mean())
    found = granger(fit).log_bayes_factors.loc["x", "y"]
    assert abs(found - np.log(densities[0] / densities[1])) < 4 * np.hypot(*errors)


@pytest.mark.parametrize("dummy", [None, 1])
def test_a_learned_tightness_matches_adaptive_quadrature(dummy):
    fit = bt.VAR(2, prior=bt.priors.Minnesota(sum_of_coefficients=dummy)).fit(DATA, **SMALL)
    law = fit.problem.posterior.law

    def restricted(log, source, series):
        tightness = np.exp(log)
        before, after = law.prior.at(tightness), law.family.at(tightness)
        full = after.log_normaliser - before.log_normaliser + log_hyperprior(tightness) + log
        ratio = density_at_zero(after, source, series) / density_at_zero(before, source, series)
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
