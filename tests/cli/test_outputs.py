import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayests.cli.outputs import write_table
from bayests.cli.terminal import show


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (OSError(errno.ENOSPC, "No space left"), 1, "Error: Cannot write f.csv: No space left"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_a_failed_write_leaves_the_older_file(cli, monkeypatch, failure, status, message):
    def fail(_):
        raise failure

    Path("f.csv").write_text("older")
    monkeypatch.setattr(os, "fsync", fail)
    assert message in cli("forecast nile.csv --lags 1 --out f.csv", status).err
    assert Path("f.csv").read_text() == "older"
    assert {path.name for path in Path().iterdir()} == {"f.csv", "macro.csv", "nile.csv"}


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_input_is_safe_under_another_name(refused, link):
    link("nile.csv", "alias.csv")
    assert "would overwrite the input" in refused("forecast nile.csv --out alias.csv")


def test_the_input_is_safe_behind_a_tilde(refused, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "would overwrite the input" in refused("forecast nile.csv --out=~/nile.csv")


def test_a_closed_pipe_does_not_stop_the_files(cli, monkeypatch):
    Path("s.toml").write_text('data.dataset = "nile"\nmodel.kind = "AR"\n[impute]')
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert "No impute.png: The data has no gaps" in cli("run s.toml --out .").err
    assert len(pd.read_csv("fit.csv")) == 4


def test_formulas_are_quoted_in_headers_and_cells_but_numbers_are_not(tmp_path):
    write_table(pd.DataFrame({"@a": [-1.5]}, pd.Index(["+b"], name="=c")), tmp_path / "f.csv")
    assert (tmp_path / "f.csv").read_text().split() == ["'=c,'@a", "'+b,-1.5"]


def test_json_keeps_digits_and_offsets_and_has_no_nan(tmp_path):
    index = pd.date_range("2020", periods=3, tz="Asia/Tokyo", name="time")
    write_table(pd.DataFrame({"y": [1.2345678e-13, np.inf, np.nan]}, index), tmp_path / "f.json")
    rows = json.loads((tmp_path / "f.json").read_text())
    assert [row["y"] for row in rows] == [1.2345678e-13, None, None]
    assert rows[0]["time"] == "2020-01-01T00:00:00+09:00"


def test_a_narrow_terminal_loses_no_digit_and_obeys_no_name(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    values = np.arange(12) + 123456.0
    show(["[red]x[/red] \x1b[2J :smile:", pd.DataFrame([values], ["[/b]"])], "Title")
    out = capsys.readouterr().out
    assert all(text in out for text in ["[red]x[/red]", ":smile:", "[/b]"])
    assert "\x1b[2J" not in out
    assert all(f"{value:.0f}" in out for value in values)


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        ("--help", {"numpy", "pandas", "rich"}),
        ("forecast nile.csv", {"pymc", "matplotlib", "arviz_stats", "numba", "statsmodels"}),
    ],
)
def test_the_process_imports_only_what_it_needs(cli, arguments, unused):
    command = [sys.executable, "-X", "importtime", "-m", "bayests", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unused
