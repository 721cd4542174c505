from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

import bayests as bt
from bayests import priors
from bayests.workflow.checking.conflict import held_own_lags
from bayests.workflow.checking.findings import explosive
from bayests.workflow.checking.residuals import Residuals
from benchmarks.checks import CASES

NOISE = pd.Series(
    np.random.default_rng(0).standard_normal(200), pd.period_range("2000", periods=200, freq="M")
)
MACRO = bt.datasets.macro()[["realgdp", "unemp"]]


def test_right_models_are_seldom_flagged():
    names = ["AR(2) with 8 gaps", "Random walk", "VAR(2), 3 series", "AR(12) fitted to white noise"]
    flagged = [
        bool(each) for seed, name in enumerate(names) for each in CASES[name].checks(15, seed)
    ]
    assert stats.binomtest(sum(flagged), len(flagged), 0.1, "greater").pvalue > 0.05


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.fault])
def test_each_fault_is_named(name):
    assert sum(CASES[name].fault in each for each in CASES[name].checks(4)) >= 3


def test_scores_are_studentized_residuals():
    y = bt.datasets.sunspots().to_numpy()[:60]
    fit = bt.AR(6, priors.Flat()).fit(y, seed=0)
    x = sm.add_constant(sm.tsa.lagmat(y, 6, trim="both"))
    expected = sm.OLS(y[6:], x).fit().get_influence().resid_studentized_internal
    # The posterior mean of the variance divides by 2 fewer degrees of freedom.
    residuals = Residuals(fit.draws)
    np.testing.assert_allclose(residuals.scores[:, 0], expected * (45 / 47) ** 0.5, atol=0.07)
    own = sm.tsa.acf(residuals.scores[:, 0], nlags=10)[1:]
    np.testing.assert_allclose(residuals.correlations[:, 0], own, atol=0.005)


def test_shrunk_lags_cost_no_degrees_of_freedom():
    loose, tight = (
        Residuals(bt.AR(4, priors.Minnesota(tightness)).fit(NOISE, seed=0).draws).fitted.sum()
        for tightness in (100, 0.001)
    )
    assert loose == pytest.approx(4, abs=0.6)
    assert tight == pytest.approx(
        Residuals(bt.AR(0).fit(NOISE, seed=0).draws).fitted.sum(), abs=0.05
    )


def test_student_t_scores_are_normal():
    shocks = np.random.default_rng(0).standard_t(3, 1000)
    draws = bt.AR(0, priors.Normal(0, 1e-6, sigma=1)).fit(shocks, draws=10, seed=0).draws
    residuals = Residuals(replace(draws, extras={"nu": np.full(40, 3.0)}))
    np.testing.assert_allclose(residuals.pit[:, 0], stats.t.cdf(shocks, 3), atol=1e-5)


def test_an_outlier_is_dated_and_excluding_it_mends_the_fit():
    y = NOISE.copy()
    y["2005-03"] = 8
    check = bt.AR(0).fit(y, seed=0).check()
    assert check.flagged == ["outliers and tails"]
    assert check.outliers["time"].tolist() == [pd.Period("2005-03")]
    assert "2005-03" in repr(check)
    assert "exclude" in check.table.loc["outliers and tails", "advice"]
    assert bt.AR(0).fit(y, seed=0, exclude="2005-03").check().passed


def test_a_change_of_variance_is_dated_and_volatility_mends_it():
    sd = np.repeat([1.0, 20.0], 100)
    finding = bt.AR(1).fit(NOISE * sd, seed=0).check().findings["changing variance"]
    assert finding.status == "flagged"
    assert finding.finding.startswith("From 2008")
    assert bt.AR(1, volatility=sd).fit(NOISE * sd, seed=0).check().passed


def test_a_model_with_a_volatility_is_not_told_to_pass_one():
    rough = NOISE * np.repeat([1.0, 20.0], 100)
    calm = np.random.default_rng(1).standard_normal((200, 2))
    panel = pd.DataFrame(calm, NOISE.index, ["a", "b"]).assign(rough=rough)
    cases = [(bt.AR(1), rough, True), (bt.AR(1, volatility=np.linspace(2, 1, 200)), rough, False)]
    for model, data, told in [*cases, (bt.AutoVAR(), panel, False)]:
        check = model.fit(data, seed=0).check()
        assert "changing variance" in check.flagged
        assert ("pass each row" in check.findings["changing variance"].advice.lower()) == told
    assert "fit.model has those that were chosen" in str(check)


def test_clusters_and_seasons_get_their_own_advice():
    rough = NOISE * np.tile(np.repeat([1, 6], 10), 10)
    assert "clusters" in bt.AR(1).fit(rough, seed=0).check().findings["changing variance"].finding
    y = NOISE + 5 * (NOISE.index.month == 12)
    assert "seasonal=True" in bt.AR(1).fit(y, seed=0).check().findings["autocorrelation"].advice
    assert bt.AR(1, seasonal=True).fit(y, seed=0).check().passed


def test_poor_convergence_is_flagged():
    fit = replace(bt.AR(1).fit(NOISE, seed=0), method="nuts", findings=["3 draws diverged."])
    assert fit.check().flagged == ["convergence"]


@settings(max_examples=4)
@given(st.floats(-6, 6), st.floats(-100, 100))
def test_units_do_not_matter(power, shift):
    moved = MACRO.assign(unemp=10**power * (MACRO["unemp"] + shift))
    before, after = (bt.VAR(2).fit(each, draws=50, seed=0).check() for each in (MACRO, moved))
    assert before.flagged == after.flagged
    np.testing.assert_allclose(before.residuals.scores, after.residuals.scores, atol=0.2)


@pytest.mark.filterwarnings("ignore::bayests.FitWarning")
@pytest.mark.parametrize(
    ("model", "data"), [(bt.AR(1), NOISE[:12]), (bt.AutoAR(), np.ones(40)), (bt.VAR(6), MACRO[:12])]
)
def test_what_cannot_be_tested_is_said(model, data):
    check = model.fit(data, draws=50, seed=0).check()
    assert check.table.loc["calibration", "status"] == "skipped"
    assert "Not checked" in check.verdict
    assert check.outliers.empty
    assert len(check.plot().axes) == 1


def test_the_figure_marks_flagged_checks_and_names_stay_text():
    check = bt.VAR(1).fit(MACRO.set_axis(["<b>", "$x$"], axis=1), draws=50, seed=0).check()
    assert "<b>" not in check._repr_html_()
    assert check.plot().axes[2].get_title() == r"Autocorrelation, \$x\$: flagged"
    assert all("<b>" in ax.get_title() for ax in check.plot("<b>").axes[:5])
    with pytest.raises(bt.ModelError, match="series"):
        check.plot("gdp")


def test_an_automatic_model_is_checked_at_every_row_that_it_fitted():
    y = NOISE.copy()
    y.iloc[[10, 50, 51, 90, 130, 170]] = np.nan
    y.iloc[60] = 9
    check = bt.AutoAR().fit(y, seed=0, exclude="2010-01").check()
    assert list(check.residuals.index) == list(y.dropna().index.drop(pd.Period("2010-01")))
    assert check.residuals.index[check.residuals.scores.argmax()] == y.index[60]


@pytest.mark.parametrize(("series", "coef", "flagged"), [(20, 0.95, False), (3, 1.04, True)])
def test_the_scatter_of_many_roots_is_not_called_an_explosion(series, coef, flagged):
    shocks = np.random.default_rng(0).standard_normal((8, 150, series))
    for data in signal.lfilter([1], [1, -coef], shocks, axis=1):
        fit = bt.VAR(1).fit(data, draws=50, seed=0)
        assert (explosive(fit).status == "flagged") == flagged


def test_own_lags_that_a_shared_tightness_holds_are_noted():
    shocks = np.random.default_rng(0).normal(size=(200, 12))
    y = signal.lfilter([1], [1, -0.5], shocks, axis=0)

    def finding(data, prior=None):
        return bt.VAR(2, prior).fit(data, draws=250, seed=0).check().findings["prior against data"]

    assert finding(y).status == "note"
    assert "own first lags" in finding(y).finding
    assert finding(y, priors.Minnesota(1.0)).status == "ok"
    assert finding(shocks.cumsum(axis=0)).status == "ok"


def test_a_freed_own_lag_moves_as_in_a_regression_of_the_errors():
    y = signal.lfilter([1], [1, -0.5], np.random.default_rng(1).normal(size=(200, 3)), axis=0)
    fit = bt.VAR(2, priors.Minnesota(0.05), trend="ct").fit(y, draws=10, seed=0)
    coefs = fit.idata.posterior["coefs"].mean(("chain", "draw")).to_numpy()
    rest = y[2:] - y[1:-1] @ coefs[0].T - y[:-2] @ coefs[1].T
    own = [np.column_stack([y[1:-1, j], y[:-2, j], np.ones(198), range(198)]) for j in range(3)]
    expected = [sm.OLS(rest[:, j], own[j]).fit().params[0] for j in range(3)]
    np.testing.assert_allclose(held_own_lags(fit.draws)[1], expected)
