import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

import bayests as bt
from bayests.cli import execute
from bayests.models.problem import Problem


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that holds nile.csv and macro.csv."""
    monkeypatch.chdir(tmp_path)
    (bt.datasets.nile() / 10).to_csv("nile.csv")
    bt.datasets.macro()[["unemp", "infl", "tbilrate"]].to_csv("macro.csv")

    def call(line, status=0):
        returned = execute(shlex.split(line))
        out, err = capsys.readouterr()
        assert returned == status, err
        return SimpleNamespace(out=out, err=err)

    return call


@pytest.fixture
def refused(cli, monkeypatch):
    """The one line with which a command is refused, having sampled and written nothing."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    def call(line):
        before = files()
        with monkeypatch.context() as patch:
            patch.setattr(Problem, "sample", lambda *_: pytest.fail("It sampled."))
            result = cli(line, status=2)
        assert result.out == ""
        assert files() == before
        assert result.err.count("Error: ") == 1
        last = result.err.splitlines()[-1]
        assert last.startswith("Error: ")
        return last

    return call
