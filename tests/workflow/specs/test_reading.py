from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayests as bt

MODELS = Path(__file__).parents[3] / "models"
NILE = '[data]\ndataset = "nile"\n'
AR = '[model]\nkind = "AR"\n'


@pytest.fixture
def spec_of(tmp_path):
    def read(text):
        (tmp_path / "s.toml").write_text(text, "utf-8-sig")
        return bt.read_spec(tmp_path / "s.toml")

    return read


def test_the_macro_spec_is_a_var_1_by_nuts():
    spec = bt.read_spec(MODELS / "macro.toml")
    assert spec.model == bt.VAR(1, transform={"realgdp": "logdiff"})
    assert spec.sampling.method == "nuts"
    assert spec.model.problem(spec.data).has_closed_form


def test_the_scenario_holds_in_every_path():
    rates = bt.read_spec(MODELS / "scenario.toml").run()["forecast"].draws.sel(series="tbilrate")
    np.testing.assert_allclose(rates[..., :4], 0.25)
    np.testing.assert_allclose(rates[..., 7], 2)
    assert rates[..., 5].std() > 0.1


def test_the_seasonal_forecast_peaks_in_may():
    median = bt.read_spec(MODELS / "seasonal.toml").run()["forecast"].quantiles(0.5)[0.5]
    assert median[:12].idxmax().month == 5


def test_a_spec_gives_what_the_same_calls_give(spec_of, tmp_path):
    frame = bt.datasets.macro()[["infl", "unemp"]]
    frame.loc["2009":, "infl"] = np.nan
    (tmp_path / "data").mkdir()
    frame.to_csv(tmp_path / "data" / "us.csv", sep=";", decimal=",")
    results = spec_of(
        'seed = 0\n[data]\nfile = "data/us.csv"\ncolumns = "INFL"\nexog = ["unemp"]\n'
        'decimal = ","\nstart = 1970\nexclude = [["1973", "1974"], 1980-01-01]\n'
        f"{AR}lags = 2\n[fit]\ndraws = 20\nchains = 2\n[forecast]\nsteps = 3"
    ).run()
    exclude = [slice("1973", "1974"), "1980-01-01"]
    y, x = frame.loc["1970":"2008", "infl"], frame[["unemp"]]
    fit = bt.AR(2).fit(y, x, draws=20, chains=2, seed=0, exclude=exclude)
    assert list(results) == ["fit", "forecast"]
    np.testing.assert_allclose(results["forecast"].paths, fit.forecast(3, seed=0).paths)


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("given.flow = 900", [900, 900, 900]),
        ("given.flow = [nan, 900]", [np.nan, 900, np.nan]),
        ("given.flow = { 1973 = 900 }", [np.nan, np.nan, 900]),
        ('given = "given.csv"', [800, 900, np.nan]),
    ],
)
def test_each_way_to_write_a_scenario(spec_of, tmp_path, given, path):
    (tmp_path / "given.csv").write_text("year,flow\n1971,800\n1972,900\n")
    forecast = spec_of(f"{NILE}{AR}[forecast]\nsteps = 3\n{given}").run()["forecast"]
    np.testing.assert_array_equal(forecast.given["flow"], path)


@pytest.mark.parametrize(
    "rows", ["01/01/2010;9,125\n01/04/2010;8,250\n", "2010-01-01;9.125\n2010-04-01;8.25\n"]
)
def test_the_datas_options_settle_only_what_a_scenario_leaves_open(spec_of, tmp_path, rows):
    data = bt.datasets.macro()["unemp"]
    data.to_csv(tmp_path / "us.csv", sep=";", decimal=",", date_format="%d/%m/%Y")
    (tmp_path / "given.csv").write_text(f"date;unemp\n{rows}")
    forecast = spec_of(
        f'[data]\nfile = "us.csv"\ndayfirst = true\ndecimal = ","\n{AR}'
        '[forecast]\nsteps = 3\ngiven = "given.csv"'
    ).run()["forecast"]
    np.testing.assert_array_equal(forecast.given["unemp"], [np.nan, 9.125, 8.25])


def test_the_best_of_several_models_is_fitted(spec_of):
    results = spec_of(
        f"seed = 0\n{NILE}[compare]\nstart = '1950'\n"
        '[models.poor]\nkind = "AR"\nlags = 0\ntrend = "n"\n[models.fair]\nkind = "AR"'
    ).run(progressbar=False)
    assert len(results["compare"].pointwise) == 21
    assert results["fit"].model == bt.AR()


def test_many_series(spec_of, tmp_path):
    long = bt.datasets.macro()[["infl", "unemp"]].reset_index().melt("date")
    long.to_csv(tmp_path / "long.csv", index=False)
    text = f'[data]\nfile = "long.csv"\nid_column = "variable"\n{AR}[forecast]\nsteps = 1\n'
    table = spec_of(text).run(progressbar=False)["forecast"]
    assert list(table) == ["unique_id", "ds", "mean", "q0.05", "q0.5", "q0.95"]
    assert list(table["ds"]) == [pd.Timestamp("2009-10-01")] * 2
    with pytest.raises(bt.ModelError, match="irf does not go with id_column"):
        spec_of(f"{text}[irf]\nsteps = 2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[data", "not a TOML spec"),
        ('data.file = "C:\\Users\\a.csv"', "Write a Windows path"),
        ('data.file = "C:\\data\\a.csv"', "Write a Windows path"),
        (f"[data]\nfile = 'a.csv'\ncolumns = ['y', 'x']\nexog = 'x'\n{AR}", "'x' is in both"),
        (AR, "needs the key 'data'"),
        (NILE, "either one [model]"),
        (f"{NILE}{AR}[models.b]\nkind = 'AR'", "either one [model]"),
        (f"seed = true\n{NILE}{AR}", "a whole number for seed"),
        (f"{NILE}{AR}[forcast]", "no key 'forcast'. Did you mean 'forecast'?"),
        (f"{NILE}{AR}[forecast]", "[forecast] needs the key 'steps'"),
        (f"{NILE}{AR}[forecast]\nsteps = '3'", "a whole number for steps"),
        (f"{NILE}{AR}[forecast]\nsteps = 1\nprob = 90", "[forecast] prob must be between"),
        (f"{NILE}{AR}[forecast]\nsteps = 1\ngiven.flow = [1, 2]", "2 values for 1 steps"),
        (f"{NILE}{AR}[forecast]\nsteps = 1\ngiven.flow = ['a']", "given.flow holds 'a'"),
        (f"{NILE}{AR}[forecast]\nsteps = 1\ngiven.flow.1999 = 1", "matches no row"),
        (f"{NILE}{AR}[fit]\nmethod = 'gibbs'", "[fit] method='gibbs' is not known"),
        (f"{NILE}{AR}[compare]", "two or more models"),
        (f"{NILE}[model]\nkind = 'Flat'", "model is a prior"),
        (f"{NILE}[models]\nkind = 'AR'", "[models] needs a table for kind"),
        (f"{NILE}columns = ['flo']\n{AR}", "Did you mean 'flow'?"),
        (f"{NILE}sheet = 'a'\n{AR}", "sheet is for reading a file"),
        (f"{NILE}start = 2000\n{AR}", "matches no row"),
        (f"{NILE}exclude = [[1, 2, 3]]\n{AR}", "as a pair"),
        (f"{NILE}file = 'a.csv'\n{AR}", "not both"),
        (f"[data]\ndataset = 'pd'\n{AR}", "dataset='pd' is not known"),
        (f"[data]\nfile = 'absent.csv'\n{AR}", "absent.csv"),
    ],
)
def test_a_fault_is_named_with_its_place(spec_of, text, message):
    with pytest.raises((bt.ModelError, bt.DataError), match=r"s\.toml: ") as caught:
        spec_of(text)
    assert message in str(caught.value)
