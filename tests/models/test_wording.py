from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bayests as bt
from bayests.models.display import as_html, as_text
from bayests.models.wording import equation


def test_an_ellipsis_stands_only_for_lags_that_are_there():
    assert "..." not in equation(bt.AR([1, 2, 3, 12]))
    assert "y[t-1] + ... + coefs[4] y[t-4] + coefs[12] y" in equation(bt.AR([1, 2, 3, 4, 12]))


def test_the_equation_shows_a_changing_volatility():
    assert equation(bt.AR(1, volatility=[1, 2, 1])).endswith("N(0, volatility[t]² sigma²)")


@pytest.mark.parametrize("show", [as_text, as_html])
@pytest.mark.parametrize(
    ("mean", "sd", "shown"),
    [
        (100_000, 0.1, "100000.20"),
        (-7.75, 2e-4, "-7.74960"),
        (371.96, 0.28, "372.52"),
        (9, 1e-15, "9"),
    ],
)
def test_a_narrow_interval_is_not_rounded_away(show, mean, sd, shown):
    text = show(pd.DataFrame({"mean": [float(mean)], "sd": sd, "upper": mean + 2 * sd}))
    assert text.endswith(f" {shown}") or f">{shown}</td>\n    </tr>" in text


def test_a_scenario_names_its_series_and_says_if_it_is_uncertain():
    fit = bt.VAR().fit(np.random.default_rng(0).normal(size=(60, 2)), draws=25, seed=0)
    name = fit.data.columns[1]
    exact, loose = (fit.forecast(2, given={name: [0]}, given_sd=sd).notes[0] for sd in (0, 0.1))
    assert exact == f"Conditional on 1 given value of {name}."
    assert "scatter" in loose


@pytest.mark.parametrize("transform", [None, "log"])
def test_student_t_shocks_in_logs_leave_no_mean(transform):
    fit = bt.AR(transform=transform).fit(bt.datasets.nile(), draws=25, seed=0)
    heavy = replace(fit, draws=replace(fit.draws, extras={"nu": np.full(100, 4.0)}))
    assert "no mean" not in str(fit.forecast(2))
    assert ("no mean" in str(heavy.forecast(2))) == (transform == "log")
