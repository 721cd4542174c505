"""Reading a data file that is named on the command line."""

from pathlib import Path
from typing import Any

import pandas as pd

import bayests
from bayests.cli.options import Reading, given
from bayests.cli.terminal import say
from bayests.cli.wording import as_options
from bayests.data.reading.request import UnknownNameError, some
from bayests.errors import DataError

_LISTS = ("columns", "id_column", "date_column")


def read(file: Path, reading: Reading) -> pd.DataFrame:
    """Read `file`, and say what was found."""
    if file.suffix.lower() == ".toml":
        raise DataError(f"{file} is a spec, not a data file. Use bayests run.")
    frame = _read(file, given(reading))
    names = frame["unique_id"].unique() if reading.id_column else frame.columns
    say(f"Read {len(names):,} series from {file}: {some(names)}.")
    say(*(f"  {as_options(note)}" for note in frame.attrs["notes"]))
    return frame


def _read(file: Path, settings: dict[str, Any]) -> pd.DataFrame:
    """A name may hold commas, so `a,b` is a list only if the file has no such name."""
    try:
        return bayests.read(file, **settings)
    except UnknownNameError as error:
        for option in _LISTS:
            names = list(settings.get(option, ()))
            for place, name in enumerate(names):
                if "," in name and name.strip() == error.name:
                    names[place : place + 1] = filter(None, name.split(","))
                    return _read(file, settings | {option: names})
        raise
