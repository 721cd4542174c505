"""The commands and their options. The work is imported inside each, so that `--help` is quick."""

from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any

import typer

import bayests

# Help is plain text: drawing it with Rich takes as long again as all the rest.
app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


Names = list[str] | None
Text = str | None
Count = int | None
File = Path | None

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC.toml", help="The data, models and tasks.")]
Seed = Annotated[Count, typer.Option(metavar="N", min=0, help="Make the results repeatable.")]
Folder = Annotated[File, _option("DIR", "Write each table and plot into this folder.")]
Report = Annotated[File, _option("FILE", "Write one self-contained .html page.")]
Save = Annotated[File, _option("FILE", "Save the fit as netCDF.")]
Plot = Annotated[File, _option("FILE", "Draw a .png, .svg or .pdf figure.")]

# The options of `bayests.read`.
Columns = Annotated[Names, _option("NAME", "The series to keep: a,b or the option repeated.")]
IdColumn = Annotated[Names, _option("NAME", "The column that names the series in a long file.")]
DateColumn = Annotated[Names, _option("NAME", "The dates' column, their parts, or none.")]
Dayfirst = Annotated[bool | None, typer.Option(help="Whether 01/02/2020 is in February.")]
DateFormat = Annotated[Text, _option("FORMAT", "The form of the dates, such as %d/%m/%Y.")]
Frequency = Annotated[Text, _option("WORD", "The rows to keep, such as monthly, in a mixed file.")]
Decimal = Annotated[Text, _option("MARK", "The decimal mark.")]
Missing = Annotated[Names, _option("MARK", "Another mark for a missing value. Repeatable.")]
Sheet = Annotated[Text, _option("NAME", "The sheet of a workbook.")]
Separator = Annotated[Text, _option("CHAR", "The character between fields, or tab.")]
Encoding = Annotated[Text, _option("NAME", "The encoding of the text.")]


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
def forecast(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Text, Excel, Parquet or a fit.")],
    steps: Annotated[int, _option("N", "How far ahead to forecast.")] = 12,
    quantiles: Annotated[str, _option("LIST", "The levels to list.")] = "0.05,0.5,0.95",
    seed: Seed = None,
    out: Annotated[File, _option("FILE", "Write the table as .csv, .json or .parquet.")] = None,
    plot: Plot = None,
    report: Report = None,
    save: Save = None,
    lags: Annotated[Text, _option("N", "The order, or a list of lags such as 1,2,12.")] = None,
    prior: Annotated[Text, _option("NAME", "Such as flat or 'minnesota(tightness=0.2)'.")] = None,
    trend: Annotated[Text, _option("KIND", "n (nothing), c (intercept) or ct (and trend).")] = None,
    seasonal: Annotated[Text, _option("PERIOD", "The rows in a season, auto or none.")] = None,
    transform: Annotated[Text, _option("KIND", "log, sqrt, diff, logdiff or none.")] = None,
    method: Annotated[Text, _option("NAME", "auto, exact or nuts.")] = None,
    draws: Annotated[Count, _option("N", "The draws in each of four chains.")] = None,
    separately: Annotated[bool, typer.Option("--separately", help="Model each alone.")] = False,
    jobs: Annotated[Count, _option("N", "Processes for separate series; -1 for all.")] = None,
    columns: Columns = None,
    id_column: IdColumn = None,
    date_column: DateColumn = None,
    dayfirst: Dayfirst = None,
    date_format: DateFormat = None,
    frequency: Frequency = None,
    decimal: Decimal = None,
    missing: Missing = None,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
) -> None:
    """Forecast the series in a file.

    The model is chosen from the data unless options set it. Several columns are modelled together.
    """
    options = SimpleNamespace(**locals())
    from bayests.cli import forecasting

    forecasting.forecast(options)


@app.command()
def describe(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Text, Excel or Parquet.")],
    lags: Annotated[Count, _option("N", "The largest lag of the correlations.")] = None,
    plot: Plot = None,
    columns: Columns = None,
    id_column: IdColumn = None,
    date_column: DateColumn = None,
    dayfirst: Dayfirst = None,
    date_format: DateFormat = None,
    frequency: Frequency = None,
    decimal: Decimal = None,
    missing: Missing = None,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
) -> None:
    """Show a file's series, correlations and stationarity."""
    options = SimpleNamespace(**locals())
    from bayests.cli import files

    files.describe(options)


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
