from pathlib import Path
from shlex import quote

import numpy as np
import pandas as pd
import pytest

import bayests as bt

MODELS = Path(__file__).parents[2] / "models"
DATA = '[data]\nfile = "macro.csv"\n'
VAR = '[model]\nkind = "VAR"\n'


def shipped(name):
    return quote(str(MODELS / f"{name}.toml"))


def test_the_main_job_fits_by_nuts_agrees_with_the_closed_form_and_forecasts(cli):
    out = cli(f"run {shipped('sunspots')} --out results").out
    places = [out.index(text) for text in ("r_hat", "Passed: NUTS agrees", "2028-01-01 ")]
    assert places == sorted(places)
    written = {path.name for path in Path("results").iterdir()}
    tables = {"fit.csv", "compare_exact.csv", "forecast.csv"}
    assert written == {*tables, "compare_exact.png", "forecast.png"}
    spec = bt.read_spec(MODELS / "sunspots.toml")
    exact = spec.model.fit(spec.data, method="exact").exact.mean["coefs"]
    sampled = pd.read_csv("results/fit.csv", index_col="name").filter(like="coefs", axis=0)
    assert np.all(abs(sampled["mean"] - exact.values) < 5 * sampled["mcse_mean"])


def test_compare_ranks_the_models_and_averages_their_forecasts(cli):
    out = cli(f"compare {shipped('priors')}").out
    assert "'learned' scores best" in out
    assert "Averaged over learned" in out


def test_the_interval_and_the_seed_are_those_asked_for(cli):
    Path("s.toml").write_text(f"seed = 1\n{DATA}{VAR}[forecast]\nsteps = 30\nprob = 0.5")
    out = cli("run s.toml --save f.nc").out
    assert "with 50% equal-tailed" in out
    assert "eti50_lb" in out
    assert out.split("Forecast")[-1].count("tbilrate") == 30
    assert cli("run s.toml --seed 1").out == out != cli("run s.toml --seed 0").out
    assert bt.load("f.nc").model == bt.VAR()


def test_every_section_is_printed_and_written(cli, monkeypatch):
    # Figures are slow, and are tested with their subjects.
    drawn = []
    monkeypatch.setattr("bayests.cli.running.write_plot", lambda _, path: drawn.append(path.stem))
    sections = {
        "prior_predictive": "draws = 100",
        "sensitivity": 'setting = "tightness"\nvalues = [0.1, 1]\nstart = "2008"',
        "backtest": 'steps = 2\nstart = "2008"',
        "calibrate": "simulations = 50",
        "check": "",
        "dynamics": "",
        "irf": "steps = 3\ncumulative = true",
        "fevd": 'steps = 3\norder = ["infl", "unemp", "tbilrate"]',
        "decompose": "",
        "granger": "",
    }
    text = "".join(f"[{name}]\n{keys}\n" for name, keys in sections.items())
    Path("s.toml").write_text(f"{DATA}{VAR}[fit]\ndraws = 50\n{text}")
    out = cli("run s.toml --out .").out
    assert out.count("\n===") == len(sections) + 1
    assert "summary()" not in out
    assert "Medians; --out DIR writes intervals." in out
    assert all(len(pd.read_csv(f"{name}.csv")) > 1 for name in sections)
    assert set(drawn) == set(sections)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{DATA}{VAR}lag = 2", "s.toml: model.lag is not a setting"),
        (f"{DATA}{VAR}[irf]\nsteps = 4\nkind = 'sign'", "kind='sign' is not known"),
        (f"{DATA}{VAR}[fevd]\nsteps = 4\norder = ['gdp']", "gdp"),
        (f"{DATA}{VAR}[forecast]\nsteps = 90000", "past the limit"),
        (f"{DATA}{VAR}[forecast]\nsteps = 2\ngiven.gdp = 1", "unknown column 'gdp'"),
        (f"{DATA}exog = 'infl'\n{VAR}[forecast]\nsteps = 2", "needs the regressor 'infl'"),
    ],
)
def test_a_wrong_request_is_refused_before_sampling(refused, text, message):
    Path("s.toml").write_text(text)
    assert message in refused("run s.toml --out results")


def test_results_do_not_overwrite_the_specs_data(refused):
    Path("macro.csv").rename("forecast.csv")
    Path("s.toml").write_text(f'[data]\nfile = "forecast.csv"\n{VAR}[forecast]\nsteps = 1')
    assert "would overwrite the input" in refused("run s.toml --out .")
    assert "would overwrite the input" in refused("run s.toml --save s.toml")
    assert "two or more" in refused("compare s.toml")


def test_a_long_list_of_parameters_points_to_the_folder(cli):
    Path("s.toml").write_text(f"{DATA}{VAR}lags = 12\n[fit]\ndraws = 10")
    assert "--out DIR writes all the parameters." in cli("run s.toml").out


def test_what_is_skipped_in_a_scenarios_file_is_said(cli):
    Path("g.csv").write_text("date,unemp,infl\n2009Q4,9,2\n2010Q1,9.5,tbd\n")
    Path("s.toml").write_text(f'{DATA}{VAR}[forecast]\nsteps = 2\ngiven = "g.csv"')
    assert "g.csv: Skipped columns that are not series: 'infl'." in cli("run s.toml").err
