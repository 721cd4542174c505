from dataclasses import replace

import arviz as az
import numpy as np
import pytest
from scipy import linalg, stats
from statsmodels.tsa.stattools import levinson_durbin_pacf

import bayests as bt
from bayests.priors import Horseshoe, Independent, Stationary
from tests.simulation import ar, var

pytestmark = pytest.mark.usefixtures("uncompiled")


def posed(model, data, draws=3, **extras):
    """A fit of `model` that holds the default prior's draws, so that nothing is compiled."""
    exact = replace(model, prior=None).fit(data, draws=draws, chains=1, seed=0)
    return replace(exact, problem=model.problem(data), draws=replace(exact.draws, extras=extras))


def terms_of(fit):
    group = fit.add_groups("log_prior")["log_prior"]
    return {name: each.to_numpy().ravel() for name, each in group.data_vars.items()}


def test_a_stationary_ar_has_beta_partial_autocorrelations():
    y, partial, mean = ar([0.5], 60), np.array([0.999, -0.7, 0.2]), np.array([[0.3]])
    fit = posed(bt.AR(3, Stationary(1.5, 2, mean=1, mean_sd=2)), y, 1, long_run_mean=mean)
    fit.draws.weights[0, 1:, 0] = levinson_durbin_pacf(np.append(1, partial))[0]
    shapes = 1.5 * np.arange(1, 4) ** 2
    expected = {
        "partial_autocorrelations": stats.beta(shapes, shapes, -1, 2).logpdf(partial).sum(),
        "long_run_mean": stats.norm(1, 2).logpdf(0.3),
        "sigma": stats.halfnorm(0, 2 * y[3:].std(ddof=0)).logpdf(fit.draws.cov.item() ** 0.5),
    }
    assert {name: each.item() for name, each in terms_of(fit).items()} == pytest.approx(expected)


def test_draws_of_no_stationary_process_are_refused():
    fit = posed(bt.AR(1, Stationary(), trend="n"), ar([0.5], 60))
    fit.draws.weights[0] = 1.01
    with pytest.raises(bt.ModelError, match="unit root"):
        fit.add_groups("log_prior")


def test_a_stationary_vars_density_is_that_of_its_matrices():
    fit = posed(bt.VAR(1, Stationary(2.5), trend="n"), var(2, 200) - 2)
    # The normalising constant, by throwing matrices into a cube.
    thrown = np.random.default_rng(0).uniform(-1, 1, (200_000, 2, 2))
    left = np.maximum(np.linalg.eigvalsh(np.eye(2) - thrown @ thrown.mT), 0)
    volume = 16 * np.mean(left.prod(axis=1) ** 1.5)
    found = terms_of(fit)["partial_autocorrelations"]
    for density, coefs, cov in zip(found, fit.draws.coefs[:, 0], fit.draws.cov, strict=True):
        root = linalg.sqrtm(linalg.solve_discrete_lyapunov(coefs, cov))
        partial = np.linalg.solve(root, coefs @ root)
        expected = linalg.det(np.eye(2) - partial @ partial.T) ** 1.5 / volume
        assert density == pytest.approx(np.log(expected), abs=0.02)


def test_the_noise_has_the_density_of_its_sds_and_correlations_in_any_units():
    data = var(3, 60) * [1e9, 1, 1e-3]
    fit = posed(bt.VAR(1, Independent(eta=2)), data)
    sd = np.sqrt(np.diagonal(fit.draws.cov, axis1=1, axis2=2))
    expected = stats.halfnorm(0, 2 * data[1:].std(ddof=0)).logpdf(sd).sum(axis=1)
    # Over all 3 by 3 correlation matrices, the determinant integrates to 3 pi^2 / 16.
    expected += np.log(np.linalg.det(fit.draws.cov) / sd.prod(axis=1) ** 2 * 16 / (3 * np.pi**2))
    np.testing.assert_allclose(terms_of(fit)["cholesky"], expected)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_horseshoe_gives_its_top_level_only():
    y, model = ar([0.5], 60), bt.AR(2, Horseshoe(0.5, 1.5, 6), trend="ct")
    overall, slab = np.random.default_rng(0).gamma(2, size=(2, 200))
    fit = posed(model, y, 200, global_scale=overall, slab_variance=slab)
    terms = terms_of(fit)
    assert set(terms) == {"global_scale", "slab_variance", "centred_intercept", "sigma"}
    np.testing.assert_allclose(terms["global_scale"], stats.halfcauchy(0, 58**-0.5).logpdf(overall))
    np.testing.assert_allclose(terms["slab_variance"], stats.invgamma(3, 0, 6.75).logpdf(slab))
    assert len(az.psense_summary(fit.add_groups("log_likelihood"))) == len(fit.summary())


def test_a_horseshoe_saved_without_its_slab_opens_and_lacks_only_this_group(tmp_path):
    posed(bt.AR(2, Horseshoe()), ar([0.5], 60), global_scale=np.ones(3)).save(tmp_path / "fit.nc")
    fit = bt.load(tmp_path / "fit.nc")
    with pytest.raises(bt.ModelError, match=r"slab_variance.*fit again"):
        fit.add_groups("log_prior")
    assert {"prior", "log_prior"} & set(fit.add_groups().children) == {"prior"}
