"""A data file named on the command line: reading it, and `bayests describe`."""

import re
import shlex
from ast import literal_eval
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import pandas as pd

import bayests
from bayests.cli.outputs import PLOTS, Outputs, write_plot
from bayests.cli.terminal import say, show
from bayests.data.reading.request import some
from bayests.errors import DataError, ModelError
from bayests.workflow.specs.keys import READING

_LISTS = ("columns", "id_column", "date_column")
_OPTIONS = (*READING, "steps", "lags", "prior", "trend", "seasonal", "transform", "method", "draws")
_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
#: `name=value` outside quotes. Quoted text matches first, so that users' names stay as they are.
_SETTING = re.compile(
    rf"(?<!\w)(?:{_TEXT})"
    rf"|(?<![\w(.-])({'|'.join(_OPTIONS)})=({_TEXT}|\[(?:{_TEXT}|, )*\]|-?\w+(?:[.,]\d+)*)"
)
#: Advice for Python, and the same advice for the command line.
_ADVICE = {
    "data.reset_index(drop=True)": "--date-column none",
    'transform="diff" or "logdiff"': "--transform diff or logdiff",
    "with forecast_many": "with --separately",
    "use forecast_many": "use --id-column",
    "set columns or id_column": "set --columns or --id-column",
}


def as_options(message: str) -> str:
    """A message of the library, with each `name=value` spelt as an option of the command."""
    for advice, option in _ADVICE.items():
        message = message.replace(advice, option)
    return _SETTING.sub(_as_option, message)


def _as_option(match: re.Match[str]) -> str:
    name, text = match.groups()
    if name is None:
        return match[0]
    if name == "dayfirst":
        return "--no-dayfirst" if text == "False" else "--dayfirst"
    values = literal_eval(text) if text[0] in "'\"[" else text
    flag = f"--{name.replace('_', '-')}"
    values = values if isinstance(values, list) else [values]
    return " ".join(f"{flag} {shlex.quote(value)}" for value in values)


@contextmanager
def speaking_of_options() -> Iterator[None]:
    """Let the library's errors name options, and not keyword arguments."""
    try:
        yield
    except (DataError, ModelError) as error:
        raise type(error)(as_options(str(error))) from None


def read(options: SimpleNamespace) -> pd.DataFrame:
    """Read `options.file`, and say what was found."""
    frame = _read(options.file, {name: getattr(options, name) for name in READING})
    names = frame["unique_id"].unique() if options.id_column else frame.columns
    say(f"Read {len(names):,} series from {options.file}: {some(names)}.")
    say(*(f"  {as_options(note)}" for note in frame.attrs["notes"]))
    return frame


def _read(file: Any, settings: dict[str, Any]) -> pd.DataFrame:
    """A name may hold commas, so `a,b` is a list only if the file has no such name."""
    try:
        return bayests.read(file, **settings)
    except DataError as error:
        for option in _LISTS:
            names = list(settings[option] or ())
            for place, name in enumerate(names):
                if "," in name and str(error).startswith(f"{option}={name.strip()!r} is not"):
                    names[place : place + 1] = filter(None, name.split(","))
                    return _read(file, settings | {option: names})
        raise


def describe(options: SimpleNamespace) -> None:
    """See `bayests describe --help`."""
    Outputs([options.file]).claim("--plot", options.plot, PLOTS)
    with speaking_of_options():
        frame = read(options)
        if options.id_column:
            _describe_many(frame, options)
            return
        description = bayests.describe(frame, options.lags)
    show(as_options(part) if isinstance(part, str) else part for part in description.blocks())
    if options.plot:
        write_plot(description.plot, options.plot)


def _describe_many(frame: pd.DataFrame, options: SimpleNamespace) -> None:
    if options.plot or options.lags is not None:
        raise ModelError(
            "--plot and --lags do not go with --id-column, which lists a row a series."
        )
    table = frame.groupby("unique_id").agg(
        first=("ds", "min"),
        last=("ds", "max"),
        rows=("y", "count"),
        mean=("y", "mean"),
        sd=("y", "std"),
        min=("y", "min"),
        max=("y", "max"),
    )
    show([table])
