from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bayests as bt
from bayests.priors import Flat, Minnesota, Normal
from bayests.workflow.comparing.averaging import stacking_weights

QUICK = {"draws": 50, "chains": 2, "seed": 1}
SUNSPOTS = bt.datasets.sunspots()[-90:]
MACRO = bt.datasets.macro()[["realgdp", "unemp"]][-70:]
#: Nothing in this prior is read from the data.
FIXED = {"own_lag": 0.5, "scale": 400.0, "intercept_variance": 10.0}


@pytest.fixture(scope="module")
def comparison():
    models = {"one": bt.AR(1), "$two$": bt.AR(2, transform="sqrt"), "_flat": bt.AR(3, Flat())}
    return bt.compare(models, SUNSPOTS, start=60, seed=1)


def test_lag_orders_one_to_six_share_their_rows_and_ignore_units():
    models = {f"AR({p})": bt.AR(p) for p in range(1, 7)}
    plain, scaled = (bt.compare(models, c * SUNSPOTS, start=80, **QUICK) for c in (1, 1000))
    for fit in plain.fits.values():
        assert fit.design.rows.tolist() == list(range(6, 90))
    assert list(plain.table.index) == list(scaled.table.index)
    assert plain.table["log_score"].is_monotonic_decreasing
    same = ["difference", "se", "weight", "probability"]
    np.testing.assert_allclose(plain.table[same], scaled.table[same], atol=1e-5)
    shift = (plain.table - scaled.table)[["log_score", "log_evidence"]] / np.log(1000)
    np.testing.assert_allclose(shift, np.tile([10, 84], (6, 1)))
    alone = bt.AR(1).fit(SUNSPOTS[5:]).log_evidence
    assert plain.table.loc["AR(1)", "log_evidence"] == pytest.approx(alone)


@pytest.mark.parametrize(
    "prior", [Minnesota(**FIXED), Minnesota(0.3, **FIXED), Normal(0, 1, 20, intercept_sd=30)]
)
def test_under_a_fixed_prior_the_scores_add_up_to_a_ratio_of_evidences(prior):
    model = bt.AR(2, prior)
    score = bt.compare({"m": model}, SUNSPOTS, start=75, **QUICK).table.loc["m", "log_score"]
    expected = model.fit(SUNSPOTS).log_evidence - model.fit(SUNSPOTS[:75]).log_evidence
    assert score == pytest.approx(expected)


def test_flat_scores_in_logs_are_least_squares_t_densities_of_the_data_itself():
    gdp = MACRO["realgdp"]
    found = bt.compare({"m": bt.AR(1, Flat(), transform="logdiff")}, gdp, start=65, **QUICK)
    growth = np.diff(np.log(gdp))
    x, y = np.column_stack([np.ones(68), growth[:-1]]), growth[1:]
    for t in range(63, 68):
        beta, (squares,) = np.linalg.lstsq(x[:t], y[:t])[:2]
        variance = squares / (t - 2) * (1 + x[t] @ np.linalg.solve(x[:t].T @ x[:t], x[t]))
        density = stats.t.pdf(y[t], t - 2, x[t] @ beta, np.sqrt(variance)) / gdp.iloc[t + 2]
        assert found.pointwise.loc[gdp.index[t + 2], "m"] == pytest.approx(np.log(density))
    assert np.isnan(found.table.loc["m", "log_evidence"])


def test_changing_the_future_changes_no_earlier_score():
    changed = MACRO.copy()
    changed.iloc[68:] *= 3
    for models, column in [
        ({"var": bt.VAR(2), "auto": bt.AutoVAR()}, ["realgdp", "unemp"]),
        ({"ar": bt.AR(2), "auto": bt.AutoAR()}, "unemp"),
    ]:
        one, other = (bt.compare(models, d[column], start=67, **QUICK) for d in (MACRO, changed))
        pd.testing.assert_frame_equal(one.pointwise[:1], other.pointwise[:1], check_exact=True)
        assert (one.pointwise[1:] != other.pointwise[1:]).all(axis=None)
        assert one.table.loc["auto", ["log_evidence", "probability"]].isna().all()
        assert "not comparable" in repr(one)


def test_a_value_that_an_automatic_transform_rules_out_scores_minus_infinity():
    y = MACRO["unemp"].copy()
    y.iloc[-1] = -1
    found = bt.compare({"logs": bt.AutoAR(), "ar": bt.AR()}, y, start=67, **QUICK)
    assert found.table["log_score"].iloc[1] == -np.inf
    assert found.table["weight"]["ar"] > 0
    assert "rules out" in repr(found)


def test_a_rows_own_value_does_not_reach_the_prior_that_scores_it():
    found = bt.compare({"m": bt.VAR(1, Minnesota(0.2))}, MACRO, start=69, **QUICK)
    law = bt.VAR(1, Minnesota(0.2)).fit(MACRO[:69]).exact.law
    expected = law.predictive([1, *MACRO.iloc[68]]).logpdf(MACRO.iloc[69])
    assert found.pointwise.iloc[0, 0] == pytest.approx(expected)


@dataclass(frozen=True, repr=False)
class Hidden(Minnesota):
    """The same prior, with its closed form withheld."""

    def bind(self, design):
        bound = super().bind(design)
        object.__setattr__(bound, "has_closed_form", False)
        return bound


def test_importance_sampling_with_refits_matches_the_closed_form():
    y = SUNSPOTS.copy()
    y.iloc[60:] += 120
    models = {"exact": bt.AR(2, Minnesota(**FIXED)), "nuts": bt.AR(2, Hidden(**FIXED))}
    found = bt.compare(models, y, start=30, seed=1)
    refits = int(next(note for note in found.notes if "NUTS" in note).split("from ")[1].split()[0])
    assert 1 < refits < 15
    # Equal weights, or weights of the wrong sign, leave a median error of 0.05 or more.
    errors = (found.pointwise["nuts"] - found.pointwise["exact"]).abs()
    assert errors.median() < 0.02
    assert np.isnan(found.table.loc["nuts", "log_evidence"])


def test_gaps_and_exclusions_drop_the_same_rows_for_all_and_keep_the_ragged_edge():
    data = MACRO.copy()
    data.iloc[[60, 69], 0] = np.nan
    models = {"short": bt.VAR(1), "long": bt.VAR(3)}
    found = bt.compare(models, data, start=58, exclude=data.index[66], seed=1)
    assert list(found.pointwise.index) == list(data.index[[58, 59, 64, 65, 67, 68]])
    assert found.fits["short"].design.rows.tolist() == found.fits["long"].design.rows.tolist()
    alone = bt.VAR(1).fit(data, exclude=data.index[66], seed=1).forecast(1, seed=1).paths
    assert found.forecasts(1)["short"].paths[..., 0].std() == pytest.approx(
        alone[..., 0].std(), rel=0.2
    )


def test_one_series_is_scored_across_a_gap_by_its_two_step_law():
    y = SUNSPOTS.copy()
    y.iloc[-2] = np.nan
    known = Normal(0.8, 1e-9, 20, intercept_mean=10, intercept_sd=1e-9)
    found = bt.compare({"m": bt.AR(1, known)}, y, start=88, seed=1).pointwise
    law = stats.norm(18 + 0.64 * y.iloc[-3], 20 * np.sqrt(1.64))
    assert list(found.index) == [y.index[-1]]
    assert found.iloc[0, 0] == pytest.approx(law.logpdf(y.iloc[-1]), abs=0.04)


def test_a_regressor_can_go_to_one_model():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"x": rng.normal(size=62)})
    y = 3 * x["x"][:60].rename("y") + rng.normal(size=60)
    found = bt.compare({"without": bt.AR(1), "with": bt.AR(1)}, y, {"with": x}, start=45, seed=1)
    assert list(found.table.index) == ["with", "without"]
    assert found.table.loc["with", "probability"] > 0.999
    future = pd.DataFrame({"x": [10.0]}, index=[60])
    assert found.forecast(1, future, weights="evidence").paths.mean() == pytest.approx(30, rel=0.15)


def test_the_standard_error_is_that_of_the_summed_differences(comparison):
    best, worst = comparison.table.index[[0, -1]]
    behind = comparison.pointwise[worst] - comparison.pointwise[best]
    expected = [behind.sum(), len(behind) * stats.sem(behind)]
    assert comparison.table.loc[worst, ["difference", "se"]].tolist() == pytest.approx(expected)
    assert comparison.best is comparison.fits[best]


@given(st.integers(0, 1000), st.integers(1, 6))
def test_stacking_weights_meet_the_conditions_for_an_optimum(seed, count):
    scores = np.random.default_rng(seed).normal(-500, 3, (40, count))
    weights, density = stacking_weights(scores), np.exp(scores + 500)
    assert weights.sum() == pytest.approx(1)
    assert weights.min() >= 0
    assert (density.T / (density @ weights)).mean(axis=1).max() < 1 + 1e-4


def test_the_averaged_forecast_is_the_mixture(comparison):
    comparison = replace(comparison, table=comparison.table.assign(weight=[0.3, 0, 0.7]))
    forecast, weights = comparison.forecast(3, seed=2), comparison.table["weight"]
    assert isinstance(forecast, bt.Forecast)
    assert forecast.weights == pytest.approx(weights[weights > 0].to_dict(), abs=1 / 4000)
    own = comparison.forecasts(3, seed=3)
    mean = sum(weights[name] * each.paths.mean(axis=0) for name, each in own.items())
    error = forecast.paths.std(axis=0) * np.sqrt(2 / 4000)
    assert np.all(np.abs(forecast.paths.mean(axis=0) - mean) < 4 * error)
    assert forecast.idata["predictions"]["y"].shape == (4, 1000, 3)
    assert "Averaged over" in repr(forecast)
    np.testing.assert_array_equal(forecast.paths, comparison.forecast(3, seed=2).paths)
    held = comparison.forecast(2, given=pd.Series([7.0], forecast.index[:1]))
    np.testing.assert_allclose(held.paths[:, 0], 7)
    with pytest.raises(bt.ModelError, match="'_flat' has no evidence"):
        comparison.forecast(1, weights="evidence")


def test_plots_show_every_model(comparison):
    figures = [comparison.plot(), comparison.plot_posteriors(["coefs[2]", "sigma"])]
    for figure in [*figures, comparison.plot_forecasts(2)]:
        labels = [text.get_text().strip() for text in figure.legends[0].texts]
        assert labels == ["one", r"\$two\$", "_flat"]
    assert [len(ax.lines) for ax in figures[1].axes] == [2, 3]
    with pytest.raises(bt.ModelError, match="No model has the parameter 'rho'"):
        comparison.plot_posteriors("rho")


def test_the_default_start_waits_until_every_model_can_be_fitted():
    found = bt.compare({"m": bt.VAR(5, Flat())}, MACRO[:24], **QUICK)
    assert found.pointwise.index[0] == MACRO.index[20]


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([bt.AR()], {}, "by name"),
        ({"a": "AR"}, {}, "'a' is a str"),
        ({"a": bt.AutoAR}, {}, "'a' is a class"),
        ({"a": bt.AR()}, {"start": 0.8}, "start=0.8 matches no row"),
        ({1: bt.AR(), "1": bt.AR()}, {}, "same name"),
        ({"a": bt.AR(transform={"x": "log"})}, {}, "Model 'a': transform"),
        ({"a": bt.AR(9)}, {"start": 5}, "Model 'a', fitted up to 1923.*later start"),
        ({"a": bt.AR()}, {"start": 90}, "nothing to forecast"),
        ({"a": bt.AR()}, {"start": "2050"}, "matches no row"),
        ({"a": bt.AR()}, {"exog": {"b": SUNSPOTS}}, "exog names 'b'"),
        ({"a": bt.AR()}, {"start": "2007", "exclude": slice("2007", None)}, "every row"),
        ({"a": bt.AR()}, {"draws": 5}, "at least 100"),
    ],
)
def test_bad_input_is_named(models, options, message):
    with pytest.raises((bt.DataError, bt.ModelError), match=message):
        bt.compare(models, SUNSPOTS, **options)


def test_a_lone_evidence_is_printed_without_a_probability(comparison):
    lone = bt.compare({"f": bt.AR(2, Flat()), "m": bt.AR(0)}, SUNSPOTS, start=85, **QUICK)
    assert "log_evidence" in str(lone)
    assert "probability" not in str(lone)
    assert "probability" in str(comparison)


def test_future_regressors_may_be_a_dict_by_name_or_by_model():
    result = bt.compare({"ar": bt.AR(1)}, MACRO["unemp"], MACRO["realgdp"], start=68, **QUICK)
    future = {"realgdp": 13_000}
    by_name, by_model = (result.forecast(2, each, seed=0) for each in (future, {"ar": future}))
    np.testing.assert_array_equal(by_name.paths, by_model.paths)
    with pytest.raises(bt.ModelError, match="No model has the parameter '1'"):
        result.plot_posteriors([1])
