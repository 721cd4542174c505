"""The commands and their options. The work is imported inside each, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer

import bayests

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})


def _option(
    text: str, metavar: str | None, panel: str | None = None, *names: str, **more: Any
) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, **more)


SpecFile = Annotated[Path, typer.Argument(metavar="SPEC.toml", help="The data, models and tasks.")]
Seed = Annotated[int | None, _option("Makes the results repeatable.", "N", min=0)]
Folder = Annotated[Path | None, _option("Write each table and plot here.", "DIR", "Output")]
Report = Annotated[Path | None, _option("Write a self-contained page.", "FILE.html", "Output")]
Save = Annotated[Path | None, _option("Save the fit as netCDF.", "FILE.nc", "Output")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"bayests {bayests.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, _option("Show the version.", None, None, "--version", callback=_print_version)
    ] = False,
) -> None:
    """Bayesian AR and VAR models: describe a file, forecast it, or run a spec."""


@app.command()
def run(
    spec: SpecFile, out: Folder = None, report: Report = None, save: Save = None, seed: Seed = None
) -> None:
    """Fit the model of a TOML spec, check NUTS against the closed form, and forecast."""
    from bayests.cli import running

    running.run(spec, out, report, save, seed)


@app.command()
def compare(spec: SpecFile, out: Folder = None, seed: Seed = None) -> None:
    """Rank the models of a TOML spec, and forecast with their average."""
    from bayests.cli import running

    running.compare(spec, out, seed)
