import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayests as bt


def test_a_file_alone_is_enough_and_only_the_table_goes_to_standard_output(cli):
    result = cli("forecast nile.csv --steps 70 --seed 1")
    header, _, *rows = result.out.splitlines()
    assert header.split() == ["mean", "q0.05", "q0.5", "q0.95"]
    assert [row.split()[0] for row in rows] == [f"{year}-01-01" for year in range(1971, 2041)]
    assert "Read 1 series from nile.csv: 'flow'" in result.err
    assert "AutoAR() chose" in result.err


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_the_written_table_is_the_librarys_forecast(cli, suffix):
    cli(
        "forecast macro.csv --columns infl,unemp --lags 1,4 --prior 'minnesota(tightness=0.3)' "
        "--trend ct --seasonal auto --draws 50 --steps 3 --quantiles 0.1,0.9 --seed 0 "
        f"--out a/f.{suffix}"
    )
    model = bt.VAR([1, 4], bt.priors.Minnesota(tightness=0.3), "ct", True)
    fit = model.fit(bt.datasets.macro()[["infl", "unemp"]], draws=50, seed=0)
    forecast = fit.forecast(3, seed=0)
    table = getattr(pd, f"read_{suffix}")(f"a/f.{suffix}")
    assert list(table) == ["time", "series", "mean", "q0.1", "q0.9"]
    assert list(table["series"]) == ["infl", "unemp"] * 3
    assert list(pd.to_datetime(table["time"])) == list(forecast.index.repeat(2))
    np.testing.assert_allclose(table[["q0.1", "q0.9"]], forecast.quantiles([0.1, 0.9]), 1e-9)
    np.testing.assert_allclose(table["mean"], forecast.summary()["mean"], 1e-9)


def test_a_prior_without_lags_gets_lags_chosen_from_the_data(cli):
    y = pd.Series(bt.Process([0.2, -0.7], 1.0).simulate(400, seed=0), name="y")
    y.to_csv("ar2.csv", index=False)
    lags = bt.AutoVAR().problem(y).model.lags
    assert lags >= 2
    assert f"AR({lags}) with an intercept" in cli("forecast ar2.csv --prior flat").err


def test_a_saved_fit_gives_the_same_forecast(cli, refused):
    first = cli("forecast nile.csv --lags 2 --seed 3 --save fit --plot f.svg --report f.html")
    assert cli("forecast fit --seed 3").out == first.out
    assert "<svg" in Path("f.svg").read_text()
    assert "flow" in Path("f.html").read_text()
    assert "--lags does not go with a saved fit" in refused("forecast fit --lags 3")


def test_many_series_are_forecast_and_each_failure_is_named(cli, refused):
    long = bt.datasets.macro()[["unemp", "infl"]].assign(idle=1.0).reset_index().melt("date")
    long.to_csv("long.csv", index=False)
    result = cli("forecast long.csv --id-column variable --lags 1 --steps 2 --seed 0 --out f.csv")
    assert "Warning: 'idle' is left out" in result.err
    assert "attrs" not in result.err
    table = pd.read_csv("f.csv")
    assert list(table["unique_id"]) == ["infl", "infl", "unemp", "unemp"]
    wide = "forecast macro.csv --columns unemp,infl --separately --lags 1 --steps 2 --seed 0"
    assert cli(wide).out == result.out
    assert "No series could be" in refused("forecast long.csv --id-column variable --lags 300")


def test_names_stay_text(cli):
    names = ["=SUM(A1)", "[bold]x[/bold]", "温度", "oil, WTI", "a,b", "-1 " + "long " * 30 + "name"]
    values = np.random.default_rng(0).standard_normal((40, len(names)))
    pd.DataFrame(values, bt.datasets.nile().index[:40], names).to_csv("odd.csv")
    result = cli("forecast odd.csv --lags 1 --steps 1 --out f.csv")
    assert all(name in result.out for name in names)
    assert len(result.out.splitlines()) == 2 + len(names)
    assert list(pd.read_csv("f.csv")["series"]) == ["'=SUM(A1)", *names[1:5], f"'{names[5]}"]
    cli("forecast odd.csv --columns a,b --columns '温度,=SUM(A1)' --lags 1 --steps 1 --out f.json")
    rows = json.loads(Path("f.json").read_text("utf-8"))
    assert [row["series"] for row in rows] == ["a,b", "温度", "=SUM(A1)"]


def test_a_warning_is_one_plain_line_on_standard_error(cli):
    bt.datasets.sunspots()[:12].to_csv("short.csv")
    result = cli("forecast short.csv --lags 8")
    assert "\nWarning: The prior dominates" in result.err
    assert "FitWarning" not in result.err
    assert "dominates" not in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv"),
        (".", "."),
        ("model.toml", "Use bayests run"),
        ("macro.csv --separately --jobs 0", "--jobs cannot be 0"),
        ("nile.csv --transform LOG", " 'none', "),
        ("nile.csv --stepz 3", "--steps"),
        ("nile.csv --steps many", "--steps"),
        ("nile.csv --steps 0", "steps must be at least 1"),
        ("nile.csv --steps 1000000000", "--steps 1,000,000,000 is past the limit"),
        ("macro.csv --lags 1 --steps 90000", "past the limit"),
        ("nile.csv --lags 1000000", "--lags 1,000,000 is past the limit"),
        ("nile.csv --lags two", "--lags takes numbers"),
        ("nile.csv --lags 1.5", "whole number"),
        ("nile.csv --quantiles 5,95", "between 0 and 1"),
        ("nile.csv --prior minesota", "--prior minesota is not known"),
        ("nile.csv --prior 'minnesota(tight=1)'", "prior.tight is not a setting"),
        ("nile.csv --prior 'minnesota(0.2)'", "cannot be read"),
        ("nile.csv --method gibbs", "--method gibbs is not known"),
        ("nile.csv --seed -1", "--seed"),
        ("nile.csv --jobs 2", "--separately"),
        ("macro.csv --columns unemp,inf", "--columns inf is not in the file"),
        ("macro.csv --separately --plot f.png", "--plot does not go with"),
        ("nile.csv --out f.xls", "must end in .csv or"),
        ("nile.csv --out sub/../nile.csv", "would overwrite the input"),
        ("nile.csv --save f.csv --out f.csv", "would overwrite the file of --out"),
        ("nile.csv --save .", "is a folder"),
        ("nile.csv --plot macro.csv/f.png", "cannot write into"),
    ],
)
def test_bad_input_is_refused_in_one_line_before_sampling(refused, arguments, message):
    assert message in refused(f"forecast {arguments}")


def test_blank_rows_at_the_end_are_pointed_out(cli):
    assert "blank row" not in cli("forecast nile.csv --lags 1").err
    Path("f.csv").write_text(Path("nile.csv").read_text() + "1971-01-01,\n1972-01-01,\n")
    assert "ends in 2 blank rows" in cli("forecast f.csv --lags 1").err
