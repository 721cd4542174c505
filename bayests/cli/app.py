"""The commands. The work is imported inside each, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer

import bayests
from bayests.cli.options import (
    Count,
    Fitting,
    Folder,
    Plot,
    Reading,
    Report,
    Save,
    Seed,
    SpecFile,
    Wanted,
    option,
    with_groups,
)

# Help is plain text: drawing it with Rich takes as long again as all the rest.
app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"bayests {bayests.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Bayesian AR and VAR models. Start with: bayests forecast FILE --steps 12"""


@app.command()
@with_groups
def forecast(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Text, Excel, Parquet or a fit.")],
    wanted: Wanted,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Forecast the series in a file.

    The model is chosen from the data unless options set it. Several columns are modelled together.
    """
    from bayests.cli import forecasting

    forecasting.forecast(file, wanted, fitting, reading)


@app.command()
@with_groups
def describe(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Text, Excel or Parquet.")],
    lags: Annotated[Count, option("N", "The largest lag of the correlations.")] = None,
    plot: Plot = None,
    *,
    reading: Reading,
) -> None:
    """Show a file's series, correlations and stationarity."""
    from bayests.cli import describing

    describing.describe(file, lags, plot, reading)


@app.command()
def run(
    spec: SpecFile, out: Folder = None, report: Report = None, save: Save = None, seed: Seed = None
) -> None:
    """Fit, check and forecast as a TOML spec says."""
    from bayests.cli import running

    running.run(spec, out, report, save, seed)


@app.command()
def compare(spec: SpecFile, out: Folder = None, seed: Seed = None) -> None:
    """Rank a TOML spec's models and average their forecasts."""
    from bayests.cli import running

    running.compare(spec, out, seed)
