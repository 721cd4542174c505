import inspect
from pathlib import Path

import pytest

import bayests as bt
from bayests.cli.wording import as_options
from bayests.workflow.specs.keys import READING


@pytest.mark.parametrize("command", ["forecast", "describe"])
def test_every_option_of_the_reader_is_offered(cli, command):
    options = list(inspect.signature(bt.read).parameters)[1:]
    assert options == list(READING)
    text = cli(f"{command} --help").out
    assert all(f"--{name.replace('_', '-')} " in text for name in options)


@pytest.mark.parametrize(
    ("message", "spelt"),
    [
        ("Set sheet='Monthly Prices' or sheet='b'.", "Set --sheet 'Monthly Prices' or --sheet b."),
        ("dayfirst=True or dayfirst=False.", "--dayfirst or --no-dayfirst."),
        ("Set id_column=['a', \"b's\"].", "Set --id-column a --id-column 'b'\"'\"'s'."),
        ("The file's rows: set decimal=',' now", "The file's rows: set --decimal , now"),
        ("Column 'sheet=1' needs date_column=NAME.", "Column 'sheet=1' needs --date-column NAME."),
    ],
)
def test_settings_are_spelt_as_options(message, spelt):
    assert as_options(message) == spelt


def test_the_option_that_an_error_names_settles_it(cli, refused):
    rows = (f"01/{month:02}/2020,{month * 7 % 5}.5\n" for month in range(2, 12))
    Path("f.csv").write_text("date,y\n" + "".join(rows))
    assert "--dayfirst" in refused("describe f.csv")
    assert "2020-02-01 to 2020-11-01" in cli("describe f.csv --dayfirst").err
    assert "2020-01-02 to 2020-01-11" in cli("describe f.csv --no-dayfirst").err


def test_describe_prints_the_statistics_and_draws_them(cli):
    result = cli("describe nile.csv --plot f.png")
    assert f"{bt.datasets.nile().max() / 10:.2f}" in result.out
    assert "verdict" in result.out
    assert Path("f.png").read_bytes().startswith(b"\x89PNG")


def test_describe_lists_each_of_many_series(cli):
    Path("f.csv").write_text("shop,year,y\na,2020,1\na,2021,4\nb,2020,7\nb,2021,8\n")
    rows = cli("describe f.csv --id-column shop").out.splitlines()[2:]
    assert [row.split()[::4][:2] for row in rows] == [["a", "2.5"], ["b", "7.5"]]


@pytest.mark.parametrize(
    ("text", "options", "found"),
    [
        ("a,b,t,y\nu,v,1,5\nu,v,2,6\n", "--id-column a,b", "'u/v'"),
        ("p,q,y\n2020,3,5\n2020,4,6\n2020,5,4\n", "--date-column p,q", "from 2020-03-01"),
        ("id,2020,2021\nu,1,2\nv,3,5\nw,4,7\n", "--id-column id --columns u,w", ": 'u', 'w'."),
    ],
)
def test_commas_divide_names_in_every_option_and_layout(cli, text, options, found):
    Path("f.csv").write_text(text)
    assert found in cli(f"describe f.csv {options}").err


def test_advice_from_other_layers_is_spelt_as_options_that_work(cli, refused, monkeypatch):
    bt.datasets.co2().interpolate().to_csv("co2.csv")
    assert "Use --seasonal auto." in cli("describe co2.csv").out
    bt.datasets.macro()["tbilrate"].to_csv("rate.csv")
    assert "--transform diff or logdiff" in cli("describe rate.csv").out
    assert "Use --seasonal none" in refused("forecast nile.csv --seasonal 1")
    bt.datasets.nile().iloc[[0, 3, 7, 12, 18, 20]].to_csv("odd.csv")
    assert "use --date-column none" in refused("forecast odd.csv")
    monkeypatch.setattr("bayests.limits.SERIES", 2)
    assert "alone with --separately" in refused("forecast macro.csv --lags 1")
