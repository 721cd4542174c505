import doctest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from bayests.errors import ModelError
from bayests.maths import conjugate
from bayests.maths.conjugate import Conjugate
from bayests.maths.known_noise import KnownNoise
from bayests.maths.tightness import BOUNDS, SCALE, SHAPE, LearnedTightness, Shrinkage

RNG = np.random.default_rng(0)
X = np.column_stack([np.ones(15), RNG.normal(size=(15, 2))])
Y = X @ RNG.normal(size=(3, 2)) + RNG.normal(size=(15, 2))
MEAN, ROW_COV = RNG.normal(size=(3, 2)), np.eye(3) + 0.4
PSI = np.array([[2.0, 0.5], [0.5, 1.0]])
PRIOR = Conjugate.from_moments(MEAN, ROW_COV, PSI, 4.5)
KNOWN = KnownNoise.from_moments(MEAN, [[1, 2], [3, 0.5], [1, 1]], PSI)
FAMILY = Shrinkage(Conjugate(np.diag([0.3, 0, 0, 1.0, 1.2]), 3, 4), np.eye(2), np.array([1.0, 0.5]))
LEARNED = LearnedTightness(FAMILY, FAMILY.absorb(np.hstack([X, Y]), 15))


def test_docstring_example():
    assert doctest.testmod(conjugate) == (0, 3)


def test_posterior_is_the_textbook_one():
    precision = np.linalg.inv(ROW_COV) + X.T @ X
    mean = np.linalg.solve(precision, np.linalg.solve(ROW_COV, MEAN) + X.T @ Y)
    scale = PSI + Y.T @ Y + MEAN.T @ np.linalg.solve(ROW_COV, MEAN) - mean.T @ precision @ mean
    posterior = PRIOR.update(X, Y)
    np.testing.assert_allclose(posterior.mean, mean)
    np.testing.assert_allclose(posterior.row_cov, np.linalg.inv(precision))
    np.testing.assert_allclose(posterior.scale, scale)
    assert posterior.dof == 19.5


def test_evidence_obeys_bayes_rule_at_any_point():
    def log_density(law, weights, cov):
        given_cov = stats.matrix_normal(law.mean, law.row_cov, cov).logpdf(weights)
        return given_cov + stats.invwishart(law.dof, law.scale).logpdf(cov)

    likelihood = stats.multivariate_normal(cov=PSI).logpdf(Y - X @ MEAN).sum()
    ratio = log_density(PRIOR, MEAN, PSI) - log_density(PRIOR.update(X, Y), MEAN, PSI)
    assert PRIOR.log_evidence(X, Y) == pytest.approx(likelihood + ratio)


def test_known_noise_is_gaussian_conditioning():
    variances = np.array([1, 2, 3, 0.5, 1, 1]) ** 2
    wide = np.kron(X, np.eye(2))
    joint = wide * variances @ wide.T + np.kron(np.eye(15), PSI)
    gain = np.linalg.solve(joint, wide * variances).T
    posterior = KNOWN.update(X, Y)
    np.testing.assert_allclose((posterior.mean - MEAN).ravel(), gain @ (Y - X @ MEAN).ravel())
    cov = np.diag(variances) - gain @ wide * variances
    np.testing.assert_allclose(posterior.root @ posterior.root.T, cov, atol=1e-12)
    evidence = stats.multivariate_normal((X @ MEAN).ravel(), joint).logpdf(Y.ravel())
    assert KNOWN.log_evidence(X, Y) == pytest.approx(evidence)


@pytest.mark.parametrize("prior", [PRIOR, KNOWN])
def test_evidence_is_the_product_of_one_step_predictives(prior):
    steps = [prior.update(X[:t], Y[:t]).predictive(X[t]).logpdf(Y[t]) for t in range(15)]
    assert prior.log_evidence(X, Y) == pytest.approx(np.sum(steps))


@pytest.mark.parametrize("prior", [PRIOR, KNOWN, Conjugate.flat(3, 2)])
@given(cut=st.integers(0, 15))
def test_updating_in_parts_equals_updating_at_once(prior, cut):
    parts = prior.update(X[:cut], Y[:cut]).update(X[cut:], Y[cut:])
    np.testing.assert_allclose(parts.factor, prior.update(X, Y).factor, atol=1e-10)


def test_an_improper_prior_has_no_evidence():
    with pytest.raises(ModelError, match="improper"):
        Conjugate.flat(3, 2).log_evidence(X, Y)


def test_learned_tightness_matches_adaptive_quadrature():
    hyperprior = stats.gamma(SHAPE, scale=SCALE)
    assert (hyperprior.std(), (SHAPE - 1) * SCALE) == pytest.approx((0.4, 0.2))

    def integrand(tightness):
        law = FAMILY.at(tightness)
        weight = np.exp(law.log_evidence(X, Y) - LEARNED.log_evidence) * hyperprior.pdf(tightness)
        return weight * np.array([1, tightness, *law.update(X, Y).mean.ravel()])

    total = integrate.quad_vec(integrand, *BOUNDS)[0] / np.diff(hyperprior.cdf(BOUNDS))
    marginals = LEARNED.marginals()
    wanted = [1, marginals["tightness"].mean, *marginals["weights"].mean.ravel()]
    np.testing.assert_allclose(total, wanted, rtol=1e-6)


@pytest.mark.parametrize("law", [PRIOR.update(X, Y), KNOWN.update(X, Y), LEARNED])
def test_draws_have_the_stated_marginals(law):
    size = 40_000
    weights, cov, extras = law.draw(size, np.random.default_rng(1))
    drawn = {"weights": weights, "cov": cov, "sigma": np.sqrt(cov.diagonal(0, 1, 2)), **extras}
    for name, marginal in law.marginals().items():
        if not marginal.sd.all():
            np.testing.assert_allclose(drawn[name][0], marginal.mean)
            continue
        standard = (drawn[name] - marginal.mean) / marginal.sd
        checks = [standard, standard**2 - 1]
        if name != "cov":
            checks.append((drawn[name] < marginal.quantile(0.1)) - 0.1)
            x, h = marginal.quantile(0.3), 1e-2 * marginal.sd
            slope = (marginal.cdf(x + h) - marginal.cdf(x - h)) / (2 * h)
            np.testing.assert_allclose(marginal.pdf(x), slope, rtol=1e-3)
        for values in checks:
            assert np.all(np.abs(values.mean(0)) < 4.5 * values.std(0) / np.sqrt(size)), name


def test_covariance_moments_match_scipy():
    posterior = PRIOR.update(X, Y)
    theirs, ours = stats.invwishart(posterior.dof, posterior.scale), posterior.marginals()["cov"]
    np.testing.assert_allclose(ours.mean, theirs.mean())
    np.testing.assert_allclose(ours.sd**2, theirs.var())


LAW, ROWS = Conjugate.from_moments(0, np.eye(3), 2, 4), np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Conjugate.from_moments(ROWS[:2], np.eye(3), np.eye(2), 4), r"shape \(3, 2\)"),
        (lambda: Conjugate.from_moments([0, 0], [[1, 0.9], [0, 1]], 1, 4), "symmetric"),
        (lambda: KnownNoise.from_moments(ROWS[:2], 1, np.eye(2)), "a column for each of y"),
        (lambda: KnownNoise.from_moments([0, 0], [0, 1], 1), "sd must be above 0"),
        (lambda: LAW.update(ROWS[:, 0], ROWS), r"\(rows, 3\) and \(rows, 1\)"),
        (lambda: LAW.update(ROWS, [1, 2, np.nan, 4]), "Row 2"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
