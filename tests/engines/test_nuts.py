import os
import subprocess
import sys
from collections import deque
from unittest import mock

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
import xarray as xr
from scipy import stats

import bayests as bt
from bayests.engines.nuts import Target, chains, compiler, sampler
from bayests.priors import Flat, Independent, Minnesota
from tests.engines.density import interpreted
from tests.simulation import ar, var

pytestmark = pytest.mark.filterwarnings("error::bayests.ConvergenceWarning")
NUTS = {"method": "nuts", "seed": 0, "progressbar": False}
LEVELS = 100 * np.log(bt.datasets.macro()[["realgdp", "cpi", "realcons"]])


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (bt.AR(9), bt.datasets.sunspots()),
        (bt.AR(2), 579 + ar([1, -0.25], 98)),
        (bt.AR([1, 12], Flat(), "ct", 12, "log"), bt.datasets.co2()),
        (bt.VAR(5), LEVELS),
        (bt.VAR(2), var(2, 60) * [1e6, 1e-4] + [1e7, 0]),
    ],
)
def test_nuts_agrees_with_the_closed_form(model, data):
    assert model.fit(data, **NUTS).compare_exact().passed


def test_a_prior_dominated_model_has_no_funnel():
    with pytest.warns(bt.FitWarning, match="dominates") as caught:
        fit = bt.VAR(6).fit(np.random.default_rng(0).normal(size=(12, 4)), **NUTS)
    assert len(caught) == 1
    assert fit.compare_exact().passed


def test_independent_priors_match_quadrature():
    y = ar([0.5], 30, intercept=1)
    summary = bt.AR(1, Independent()).fit(y, **NUTS).summary()
    now, before = y.to_numpy()[1:], y.to_numpy()[:-1]
    axes = (np.linspace(-1.5, 1.5, 61), np.linspace(-0.8, 1.6, 61), np.linspace(0.4, 2.2, 61))
    level, b, sigma = np.meshgrid(*axes)
    density = stats.norm(0, 3 * now.std()).pdf(level) * stats.norm(0, 1).pdf(b)
    density *= stats.halfnorm(scale=2 * now.std()).pdf(sigma)
    intercept = now.mean() + level - b * before.mean()
    for value, lag in zip(now, before, strict=True):
        density *= np.exp(-(((value - intercept - b * lag) / sigma) ** 2) / 2) / sigma
    wanted = [np.average(each, weights=density) for each in (intercept, b, sigma)]
    assert np.all(np.abs(summary["mean"] - wanted) < 4 * summary["mcse_mean"])


def test_the_summary_is_arvizs_and_the_seed_repeats():
    fit = bt.AR(2).fit(ar([0.5], 50), **NUTS)
    theirs = az.summary(fit.idata, ci_prob=0.9, round_to="none")
    ours = fit.summary()
    pd.testing.assert_frame_equal(
        ours.drop(columns="ess_tail"), pd.DataFrame(theirs.drop(columns="ess_tail"))
    )
    assert fit.idata.identical(bt.AR(2).fit(ar([0.5], 50), **NUTS).idata)


def test_poor_convergence_is_reported_unasked():
    with pytest.warns(bt.ConvergenceWarning) as caught:
        fit = bt.AR(2).fit(ar([0.5], 50), draws=40, **NUTS)
    assert any("ESS" in str(warning.message) for warning in caught)
    assert "Warning:" in repr(fit)


@pytest.mark.parametrize("waits", [0, 3])
def test_only_a_long_run_shows_a_bar(monkeypatch, capsys, waits):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    running = mock.Mock(**{"wait.side_effect": [TimeoutError] * waits + ["trace"]})
    latest = deque([[mock.Mock(finished_draws=30), mock.Mock(finished_draws=12)]])
    assert chains._watch(running, latest, 100) == "trace"
    assert ("42/100" in capsys.readouterr().err) == bool(waits)


@pytest.mark.parametrize(("wide", "expected"), [(400, [None, 0.98, 0.995]), (1, [0.7, 0.9, 0.98])])
def test_a_run_that_diverges_is_repeated_with_ever_shorter_steps(monkeypatch, wide, expected):
    accepts, run = [], sampler.run_chains
    monkeypatch.setattr(sampler, "_WIDE", wide)

    def diverging_twice(target, seed, progressbar, settings):
        accepts.append(settings.get("target_accept"))
        reports, stats = run(target, seed, progressbar, settings)
        stats["diverging"][0, 0] = len(accepts) < 3
        return reports, stats

    monkeypatch.setattr(sampler, "run_chains", diverging_twice)
    assert not bt.AR(2).fit(ar([0.5], 50), **NUTS).cautions
    assert accepts == expected


def test_a_run_that_mixes_slowly_is_made_longer_and_thinned(monkeypatch):
    lengths, run = [], sampler.run_chains

    def sticky(target, seed, progressbar, settings):
        """Each draw stands 16 times, so that 4,000 of them are worth about 250."""
        lengths.append(settings["draws"])
        reports, stats = run(target, seed, progressbar, settings)
        stats["diverging"][0, 1] = len(lengths) == 3
        return reports[:, np.arange(settings["draws"]) // 16], stats

    monkeypatch.setattr(sampler, "run_chains", sticky)
    with pytest.warns(bt.ConvergenceWarning) as caught:
        fit = bt.AR(2).fit(ar([0.5], 50), **NUTS)
    assert lengths == [1000, 1000, 4000]
    assert len(fit.draws) == 4000
    assert len(np.unique(fit.draws.cov)) > 900
    assert "1 of 4,000 draws diverged" in str(caught[0].message)


@pytest.mark.parametrize(("lags", "small"), [(2, True), (12, False)])
def test_the_compiled_density_and_gradient_are_the_graphs(lags, small):
    problem = bt.VAR(lags).problem(var(3, 80))
    target = Target.of(problem.prior, problem.design, False, False)
    assert target.small == small
    slow = interpreted(target, gradient=True)
    for z in np.random.default_rng(0).normal(size=(3, target.size)):
        for ours, theirs in zip(compiler.evaluate(target, z), slow(z), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-9)
        steps = 1e-5 * np.eye(target.size)
        above, below = ([compiler.evaluate(target, z + h)[0] for h in s] for s in (steps, -steps))
        slopes = np.subtract(above, below) / 2e-5
        np.testing.assert_allclose(compiler.evaluate(target, z)[1], slopes, atol=1e-5)


def test_a_new_process_reuses_the_compiled_model_for_another_shape(tmp_path):
    bt.AR(2).fit(ar([0.5], 50), **NUTS)
    # The script has no main guard, and no thread variable is set for it.
    (tmp_path / "script.py").write_text(
        "import sys, bayests as bt\n"
        "bt.AR(7, trend='ct').fit(bt.datasets.nile(), method='nuts')\n"
        "assert 'pymc' not in sys.modules"
    )
    plain = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    subprocess.run([sys.executable, tmp_path / "script.py"], check=True, env=plain)


def test_a_cache_that_others_can_write_to_is_not_used(tmp_path, monkeypatch):
    tmp_path.chmod(0o777)
    monkeypatch.setenv("BAYESTS_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiler, "_loaded", {})
    assert bt.AR(1, Flat()).fit(ar([0.5], 50), **NUTS).compare_exact().passed
    assert not list(tmp_path.iterdir())


def test_the_plain_model_samples_and_comes_back():
    model, y = bt.AR(2, Minnesota(0.5)), (579 + ar([1, -0.25], 98)).to_period()
    with model.to_pymc(y):
        pm.Deterministic("persistence", pm.modelcontext(None)["coefs"].sum())
        idata = pm.sample(random_seed=0, chains=4, progressbar=False)
    fit = model.from_posterior(y, idata)
    assert fit.compare_exact().passed
    assert list(fit.summary().index)[-2:] == ["sigma", "persistence"]
    assert fit.forecast(2).index[0] == y.index[-1] + 1
    with pytest.raises(bt.ModelError, match="lag"):
        bt.AR(3).from_posterior(y, idata)
    with pytest.raises(bt.ModelError, match="the regressors"):
        bt.AR(2, trend="n").from_posterior(y, idata)
    with pytest.raises(bt.ModelError, match="dims chain and draw"):
        model.from_posterior(y, idata.sel(chain=0))
    idata["posterior"] = idata["posterior"].to_dataset().isel(draw=slice(100, None))
    energy = model.from_posterior(y, idata).idata.sample_stats["energy"]
    np.testing.assert_array_equal(energy, idata.sample_stats["energy"][:, 100:])


def test_sampled_gaps_come_back_by_label_and_only_to_their_own_data():
    model, whole = bt.AR(3, Independent()), ar([0.5], 50)
    y, other = (whole.mask(np.isin(range(50), gaps)) for gaps in ([10, 48], [20, 48]))
    posterior = bt.AR(3).fit(y, method="exact", draws=200, seed=0).idata["posterior"].to_dataset()
    missing = np.random.default_rng(0).normal([[[-50, 50]]], size=(4, 200, 2))
    posterior = posterior.assign(missing=(("chain", "draw", "gap"), missing))
    inputs = xr.Dataset(coords={"time": list(model.to_pymc(y).coords["time"])})
    reordered = posterior.assign_coords(gap=[0, 1]).isel(gap=[1, 0])
    idata = xr.DataTree.from_dict({"posterior": reordered, "constant_data": inputs})
    np.testing.assert_array_equal(model.from_posterior(y, idata).idata.posterior.missing, missing)
    with pytest.raises(bt.ModelError, match="gaps are not this data's"):
        model.from_posterior(other, idata)


@pytest.mark.parametrize("prior", [Minnesota(), Independent()])
def test_the_plain_model_is_generative_and_can_be_drawn(prior):
    with pytensor.config.change_flags(mode="FAST_COMPILE"), bt.VAR(2, prior).to_pymc(var(2, 30)):
        idata = pm.sample_prior_predictive(5, compile_kwargs={"mode": "FAST_COMPILE"})
        assert "coefs" in pm.model_to_graphviz().source
    assert idata["prior"]["coefs"].dims == ("chain", "draw", "lag", "series", "source")
    assert idata["prior_predictive"]["y"].shape == (1, 5, 28, 2)
