import numpy as np
import pytensor
import pytest
from scipy import stats

import bayests as bt
from bayests.engines.nuts import Target
from bayests.maths.shrinkage import precisions
from bayests.models.pymc_model import build_model
from bayests.priors import Horseshoe
from bayests.workflow.groups.prior_draws import draw_prior
from tests.engines.density import interpreted
from tests.priors.weighing import assert_converged, errors_in_mcse
from tests.simulation import ar, var


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize("trend", ["n", "ct"])
def test_fast_density_is_the_plain_models(trend):
    problem = bt.VAR(1, Horseshoe(0.3, 1.5, 5), trend=trend).problem(var(2, 120))
    target = Target.of(problem.prior, problem.design, False, False)
    numbers, bound, model = target.numbers, problem.prior, build_model(problem)
    assert 0 < np.count_nonzero(numbers["table"][0]) < numbers["table"][0].size
    fast = interpreted(target)
    outputs = [model.logp(), *model.replace_rvs_by_values([model["coefs"]])]
    plain = pytensor.function(model.value_vars, outputs, mode="FAST_COMPILE")

    def point(z):
        """The plain model's unconstrained values."""
        draws = target.draws(fast(z)[1][None, None])
        weights, overall = draws.weights[0], draws.extras["global_scale"][0]
        settings = (numbers[name] for name in ("table", "unshrunk", "settings"))
        precision, _, record = precisions(z[slice(*numbers["edges"])], *settings)
        own, first = record[..., 0].T, len(bound.intercept_sd)
        precision = precision.T[first:]
        standard = weights[first:] * np.sqrt(precision)
        local, root = -np.log(np.sqrt(own) * overall * bound.unit), draws.root[0]
        values = {
            "global_scale_log__": np.log(overall),
            "slab_variance_log__": np.log(draws.extras["slab_variance"][0]),
            "coefs_standard": standard[-2:].T[None],
            "coefs_local_log__": local[-2:].T[None],
            "beta_standard": standard[:-2].T,
            "beta_local_log__": local[:-2].T,
            "centred_intercept": bound.means[:-2] @ weights,
            "sigma_log__": np.log(np.linalg.norm(root, axis=1)),
            "correlation_root_cholesky_corr__": [root[1, 0] / root[1, 1]],
        }
        return [np.array(values[each.name]) for each in model.value_vars], draws.coefs[0]

    def flat(z):
        return np.concatenate([each.ravel() for each in point(z)[0]])

    gaps = []
    for z in np.random.default_rng(0).standard_normal((3, target.size)):
        values, coefs = point(z)
        density, plain_coefs = plain(*values)
        np.testing.assert_allclose(plain_coefs, coefs)
        jacobian = [flat(z + h) - flat(z - h) for h in 1e-4 * np.eye(target.size)]
        gaps.append(fast(z)[0] - density - np.linalg.slogdet(jacobian)[1])
    assert np.ptp(gaps) < 1e-4


def test_posterior_matches_importance_sampling():
    y, rng, size = ar([0.8], 22).to_numpy(), np.random.default_rng(0), 500_000
    fit = bt.AR(2, Horseshoe()).fit(y, seed=1, progressbar=False)
    now, lagged = y[2:], np.stack([y[1:-1], y[:-2]], axis=1)
    lagged, sd = lagged - lagged.mean(axis=0), now.std()
    shock_sd = np.sqrt(np.linalg.lstsq(lagged, now - now.mean())[1][0] / 17)
    overall = np.abs(rng.standard_cauchy(size)) * 0.25 / np.sqrt(20)
    scale = overall * np.abs(rng.standard_cauchy((2, size))) * shock_sd / sd
    coefs = rng.standard_normal((2, size)) / np.sqrt(scale**-2 + rng.chisquare(4, size) / 4)
    sigma = np.abs(rng.normal(0, 2 * sd, size))
    # The centred intercept is integrated out.
    squares = np.sum(((now - now.mean())[:, None] - lagged @ coefs) ** 2, axis=0)
    likelihood = -squares / (2 * sigma**2) - 19 * np.log(sigma)
    likelihood += stats.norm.logpdf(0, 0, np.hypot(3 * sd, sigma / np.sqrt(20)))
    drawn = {"coefs": coefs.T, "global_scale": overall, "sigma": sigma}
    assert errors_in_mcse(fit, drawn, likelihood).max() < 4


def test_sunspots_converge():
    assert_converged(bt.AR(9, Horseshoe()).fit(bt.datasets.sunspots(), seed=1, progressbar=False))


def test_a_sparse_model_is_recovered_better_than_by_least_squares():
    truth = np.zeros(24)
    truth[[0, 11]] = 0.45, 0.4
    y = ar(truth, 250)
    fit = bt.AR(24, Horseshoe()).fit(y, draws=500, seed=1, progressbar=False)
    shrunk = fit.idata.posterior["coefs"].mean(("chain", "draw"))
    least_squares = bt.AR(24, bt.priors.Flat()).fit(y).exact.mean["coefs"]
    assert np.linalg.norm(shrunk - truth) < np.linalg.norm(least_squares - truth) / 2


def test_defaults_are_free_of_units_and_origin():
    data, units = var(2, 40), np.array([1e-3, 1e4])
    drawn, moved = (
        draw_prior(bt.VAR(2, Horseshoe()).problem(each), 5, np.random.default_rng(0))
        for each in (data, (data + 100) * units)
    )
    np.testing.assert_allclose(moved.coefs, drawn.coefs * units[:, None] / units, rtol=1e-6)
    expected = (drawn.intercept + 100 * (1 - drawn.coefs.sum(axis=(1, 3)))) * units
    np.testing.assert_allclose(moved.intercept, expected, rtol=1e-6)


def test_refusals():
    with pytest.raises(bt.ModelError, match="share"):
        Horseshoe(share=1)
    with pytest.raises(bt.ModelError, match="nothing to shrink"):
        bt.AR(0, Horseshoe()).problem(ar([0.5], 30))
    with pytest.raises(bt.ModelError, match="at most 464"):
        bt.AR(500, Horseshoe()).problem(ar([0.5], 1200))


def test_a_series_without_noise_is_refused_before_sampling():
    with pytest.raises(bt.DataError, match="next to no noise"):
        bt.AR(2, Horseshoe()).fit(3.0 * np.arange(120))
