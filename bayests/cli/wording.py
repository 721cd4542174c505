"""The library's messages, reworded to name options and not Python's arguments."""

import re
import shlex
from ast import literal_eval
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

from bayests.cli.options import Fitting, Reading, flag
from bayests.errors import DataError, ModelError

_OPTIONS = ("steps", *(field.name for field in (*fields(Fitting), *fields(Reading))))
_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
#: `name=value` outside quotes. Quoted text matches first, so that users' names stay as they are.
_SETTING = re.compile(
    rf"(?<!\w)(?:{_TEXT})"
    rf"|(?<![\w(.-])({'|'.join(_OPTIONS)})=({_TEXT}|\[(?:{_TEXT}|, )*\]|-?\w+(?:[.,]\d+)*)"
)
#: Advice for Python, and the same advice for the command line. Tests provoke each message.
_ADVICE = {
    "data.reset_index(drop=True)": "--date-column none",
    'transform="diff" or "logdiff"': "--transform diff or logdiff",
    "seasonal=True": "--seasonal auto",
    "Use None for none": "Use --seasonal none for none",
    " None, ": " 'none', ",
    "n_jobs ": "--jobs ",
    "with forecast_many": "with --separately",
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
    values = values if isinstance(values, list) else [values]
    return " ".join(f"{flag(name)} {shlex.quote(value)}" for value in values)


@contextmanager
def speaking_of_options() -> Iterator[None]:
    """Let the library's errors name options, and not keyword arguments."""
    try:
        yield
    except (DataError, ModelError) as error:
        raise type(error)(as_options(str(error))) from None
