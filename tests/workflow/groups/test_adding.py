from dataclasses import replace

import arviz as az
import numpy as np
import pytest
from scipy import stats

import bayests as bt
from bayests import priors
from bayests.maths.tightness import log_hyperprior
from bayests.workflow.groups.prior_draws import draw_prior

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")
NILE = bt.datasets.nile()[:50]
MACRO = bt.datasets.macro()[["realgdp", "tbilrate"]].iloc[:50]
GROUPS = {"log_likelihood", "log_prior", "prior", "prior_predictive", "posterior_predictive"}


def fitted(model, draws=100, **options):
    return model.fit(NILE if model.univariate else MACRO, draws=draws, chains=2, seed=0, **options)


def total(idata, group):
    return (
        sum(each.sum(each.dims[2:]) for each in idata[group].data_vars.values()).to_numpy().ravel()
    )


@pytest.mark.parametrize("model", [bt.AR(1), bt.VAR(1, transform={"realgdp": "logdiff"})])
def test_arviz_runs_on_the_groups(model):
    fit = fitted(model)
    idata = fit.add_groups(seed=0)
    assert idata is fit.idata
    assert set(idata.children) > GROUPS
    assert az.loo(idata).elpd < total(idata, "log_likelihood").max()
    other = fitted(replace(model, prior=priors.Normal(0, 0.001, sigma=1))).add_groups(
        "log_likelihood"
    )
    assert az.compare({"bad": other, "good": idata}).index[0] == "good"
    assert az.loo_pit(idata)["y"].mean() == pytest.approx(0.5, abs=0.1)
    assert len(az.psense_summary(idata)) == len(fit.summary())
    one = idata if model.univariate else idata.sel(series="tbilrate")
    for plot in (az.plot_ppc_pit, az.plot_loo_pit, az.plot_ppc_interval):
        assert plot(one).viz["figure"].item().axes
    paths = one.copy()
    paths["posterior_predictive/y"] = one["posterior_predictive/y_path"]
    for plot in (
        az.plot_ppc_dist(one, num_samples=3),
        az.plot_ppc_dist(one, group="prior_predictive", num_samples=3),
        az.plot_ppc_tstat(paths, var_names="y", t_stat="std"),
        az.plot_prior_posterior(idata, var_names="sigma"),
    ):
        assert plot.viz["figure"].item().axes


def test_loo_is_that_of_refitting_without_each_row():
    model = bt.VAR(1, priors.NormalInverseWishart(0, 1, scale=[1, 1]))
    data = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 40)
    fit = model.fit(data, seed=0)
    exact = [
        fit.log_evidence - model.problem(data, exclude=row).posterior.log_evidence
        for row in range(1, 40)
    ]
    loo = az.loo(fit.add_groups("log_likelihood"), pointwise=True)
    np.testing.assert_allclose(loo.elpd_i.sum("series"), exact, atol=0.1)


@pytest.mark.parametrize(
    "model",
    [
        bt.AR(2, priors.NormalInverseGamma(), transform="log"),
        bt.AR(0, trend="n"),
        bt.VAR(1, priors.Minnesota(0.3), transform={"realgdp": "logdiff"}),
        bt.VAR(2, priors.Minnesota(sum_of_coefficients=1, single_unit_root=1)),
    ],
)
def test_prior_times_likelihood_is_evidence_times_posterior(model):
    fit = fitted(model, draws=3)
    idata, draws, design = fit.add_groups("log_prior", "log_likelihood"), fit.draws, fit.design
    joint = total(idata, "log_prior") + total(idata, "log_likelihood")
    for i in range(len(draws)):
        law, evidence = fit.problem.posterior
        if "tightness" in draws.extras:
            tightness = draws.extras["tightness"][i]
            before, law = law.prior.at(tightness), law.family.at(tightness)
            evidence = law.log_normaliser - before.log_normaliser + log_hyperprior(tightness)
        density = stats.invwishart(law.dof, law.scale).logpdf(draws.cov[i])
        if design.k:
            white = law.factor[: law.k, : law.k] @ (draws.weights[i] - law.mean)
            density += np.sum(stats.multivariate_normal(cov=draws.cov[i]).logpdf(white))
            density -= design.n * np.linalg.slogdet(law.row_root).logabsdet
        assert joint[i] == pytest.approx(evidence + density, abs=1e-5)


def test_log_prior_with_known_noise():
    fit = fitted(bt.VAR(1, priors.Normal(0.1, 2, sigma=[20, 1])), draws=3)
    expected = stats.norm(0.1, 2).logpdf(fit.draws.weights).sum(axis=(1, 2))
    np.testing.assert_allclose(total(fit.add_groups("log_prior"), "log_prior"), expected)


@pytest.mark.parametrize("kind", [bt.AR, bt.VAR])
def test_a_prior_without_a_closed_form_goes_through_pymc(kind):
    exact = fitted(kind(1), draws=3)
    coefs = priors.Dist("Laplace", mu=0.5, b=0.2)
    model = kind(1, priors.Independent(coefs), innovations="student_t")
    problem = model.problem(exact.data)
    fit = replace(
        exact, problem=problem, draws=replace(exact.draws, extras={"nu": np.full(6, 5.0)})
    )
    terms, draws = fit.add_groups("log_prior")["log_prior"], fit.draws
    expected = stats.laplace(0.5, 0.2).logpdf(draws.coefs).sum(axis=(1, 2, 3))
    np.testing.assert_allclose(terms["coefs"].to_numpy().ravel(), expected)
    np.testing.assert_allclose(terms["nu"], stats.gamma(2, scale=10).logpdf(3))
    x, y = exact.data.to_numpy()[:-1], exact.data.to_numpy()[1:]
    centred = draws.intercept + draws.coefs[:, 0] @ x.mean(axis=0)
    expected = stats.norm(y.mean(axis=0), 3 * y.std(axis=0)).logpdf(centred).sum(axis=1)
    np.testing.assert_allclose(terms["centred_intercept"].to_numpy().ravel(), expected)
    prior = draw_prior(problem, 200, np.random.default_rng(0))
    assert stats.kstest(prior.coefs.ravel(), stats.laplace(0.5, 0.2).cdf).pvalue > 0.001
    assert (
        stats.kstest(prior.cov[:, 0, 0] ** 0.5, stats.halfnorm(0, 2 * y[:, 0].std()).cdf).pvalue
        > 0.001
    )
    assert stats.kstest(prior.nu, stats.gamma(2, 2, 10).cdf).pvalue > 0.001


def test_replicates_follow_the_known_process():
    volatility = np.linspace(1, 2, 50)
    prior = priors.Normal(0.5, 1e-9, sigma=0.1, intercept_mean=0.01)
    fit = fitted(bt.AR(1, prior, transform="logdiff", volatility=volatility), 1000, exclude="1900")
    logs, rows = np.log(NILE.to_numpy()), fit.design.rows
    group = fit.add_groups("posterior_predictive", seed=0)["posterior_predictive"]
    step, path = (np.log(group[name].to_numpy().reshape(2000, -1)) for name in ("y", "y_path"))
    shocks = (step - logs[rows - 1] - 0.01 - 0.5 * np.diff(logs)[rows - 2]) / volatility[rows]
    assert stats.kstest(shocks.ravel(), stats.norm(0, 0.1).cdf).pvalue > 0.001
    change = np.diff(np.column_stack([np.tile(logs[:2], (2000, 1)), path[:, :27]]))
    shocks = (change[:, 1:] - 0.01 - 0.5 * change[:, :-1]) / volatility[2:29]
    assert stats.kstest(shocks.ravel(), stats.norm(0, 0.1).cdf).pvalue > 0.001
    # The excluded row keeps the data's own change, which then drives the next.
    held = logs[29] - logs[28]
    shocks = (path[:, 27] - path[:, 26] - 1.5 * held - 0.01) / volatility[30]
    assert stats.kstest(shocks, stats.norm(0, 0.1).cdf).pvalue > 0.001


def test_groups_that_a_prior_lacks_are_left_out_or_refused():
    flat = fitted(bt.AR(1, priors.Flat()))
    with pytest.raises(bt.ModelError, match="improper"):
        flat.add_groups("log_likelihood", "prior")
    assert not GROUPS & set(flat.idata.children)
    assert GROUPS - set(flat.add_groups().children) == {"prior", "prior_predictive"}
    np.testing.assert_allclose(total(flat.idata, "log_prior"), -np.log(flat.draws.cov.ravel()))
    auto = fitted(bt.AutoAR())
    assert GROUPS - set(auto.add_groups().children) == {"log_prior"}
    with pytest.raises(bt.ModelError, match="no log_prior"):
        auto.add_groups("log_prior")
    with pytest.raises(bt.ModelError, match="'log_likelihood'"):
        auto.add_groups("loglik")


def test_a_seeded_group_does_not_depend_on_the_others():
    alone, together = (
        fitted(bt.AR(1)).add_groups(*names, seed=3) for names in (["prior_predictive"], [])
    )
    for name in ("prior", "prior_predictive"):
        assert alone[name].to_dataset().identical(together[name].to_dataset())


def test_the_groups_of_auto_ar_cover_the_rows_after_a_gap():
    y = NILE.astype(float)
    y.iloc[10] = np.nan
    fit = bt.AutoAR(transform=None).fit(y, draws=5, chains=1, seed=0)
    idata, seen = fit.add_groups(seed=0), y.dropna()
    for group in ("observed_data", "log_likelihood", "prior_predictive", "posterior_predictive"):
        assert idata[group].to_dataset().get_index("time").equals(seen.index)
    np.testing.assert_array_equal(idata["observed_data"]["y"], seen)
    assert np.isfinite(idata["log_likelihood"]["y"]).all()
