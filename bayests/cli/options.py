"""The options of the commands, each declared once. A dataclass is a group that travels together."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from bayests.errors import ModelError


def option(metavar: str, text: str) -> Any:
    """An option that takes a value, which the help calls `metavar`."""
    return typer.Option(metavar=metavar, help=text)


Names = list[str] | None
Text = str | None
Count = int | None
File = Path | None

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC.toml", help="The data, models and tasks.")]
Seed = Annotated[Count, typer.Option(metavar="N", min=0, help="Make the results repeatable.")]
Folder = Annotated[File, option("DIR", "Write each table and plot into this folder.")]
Report = Annotated[File, option("FILE", "Write one self-contained .html page.")]
Save = Annotated[File, option("FILE", "Save the fit as netCDF.")]
Plot = Annotated[File, option("FILE", "Draw a .png, .svg or .pdf figure.")]


@dataclass(frozen=True)
class Wanted:
    """The forecast that is wanted, and the files that it goes to."""

    steps: Annotated[int, option("N", "How far ahead to forecast.")] = 12
    quantiles: Annotated[str, option("LIST", "The levels to list.")] = "0.05,0.5,0.95"
    seed: Seed = None
    out: Annotated[File, option("FILE", "Write the table as .csv, .json or .parquet.")] = None
    plot: Plot = None
    report: Report = None
    save: Save = None


@dataclass(frozen=True)
class Fitting:
    """The model, and how it is fitted. What is not given is chosen from the data."""

    lags: Annotated[Text, option("N", "The order, or a list of lags such as 1,2,12.")] = None
    prior: Annotated[Text, option("NAME", "Such as flat or 'minnesota(tightness=0.2)'.")] = None
    trend: Annotated[Text, option("KIND", "n (nothing), c (intercept) or ct (and trend).")] = None
    seasonal: Annotated[Text, option("PERIOD", "The rows in a season, auto or none.")] = None
    transform: Annotated[Text, option("KIND", "log, sqrt, diff, logdiff or none.")] = None
    method: Annotated[Text, option("NAME", "auto, exact or nuts.")] = None
    draws: Annotated[Count, option("N", "The draws in each of four chains.")] = None
    separately: Annotated[bool, typer.Option("--separately", help="Model each alone.")] = False
    jobs: Annotated[Count, option("N", "Processes for separate series; -1 for all.")] = None


@dataclass(frozen=True)
class Reading:
    """The options of `bayests.read`."""

    columns: Annotated[Names, option("NAME", "The series to keep: a,b or the option repeated.")] = (
        None
    )
    id_column: Annotated[
        Names, option("NAME", "The column that names the series in a long file.")
    ] = None
    date_column: Annotated[Names, option("NAME", "The dates' column, their parts, or none.")] = None
    dayfirst: Annotated[bool | None, typer.Option(help="Whether 01/02/2020 is in February.")] = None
    date_format: Annotated[Text, option("FORMAT", "The form of the dates, such as %d/%m/%Y.")] = (
        None
    )
    frequency: Annotated[
        Text, option("WORD", "The rows to keep, such as monthly, in a mixed file.")
    ] = None
    decimal: Annotated[Text, option("MARK", "The decimal mark.")] = None
    missing: Annotated[Names, option("MARK", "Another mark for a missing value. Repeatable.")] = (
        None
    )
    sheet: Annotated[Text, option("NAME", "The sheet of a workbook.")] = None
    separator: Annotated[Text, option("CHAR", "The character between fields, or tab.")] = None
    encoding: Annotated[Text, option("NAME", "The encoding of the text.")] = None


def given(group: Fitting | Reading) -> dict[str, Any]:
    """The options of a group that the command line sets."""
    return {
        f.name: value for f in fields(group) if (value := getattr(group, f.name)) is not f.default
    }


def flag(name: str) -> str:
    """An option as it is typed."""
    return f"--{name.replace('_', '-')}"


def numbers(name: str, text: str) -> list[float]:
    """The numbers in an option's text, the whole ones as integers."""
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        raise ModelError(f"{name} takes numbers with commas between, not {text!r}.") from None
    return [int(value) if value.is_integer() else value for value in values]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as Typer needs it: with the fields of each group in place of the group."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def call(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return call
