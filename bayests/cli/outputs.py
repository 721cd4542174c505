"""Output files: each is checked before any work, and appears whole or not at all."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayests.cli.terminal import say
from bayests.data.paths import expanded
from bayests.errors import ModelError
from bayests.workflow.storage.atomic import replacing

TABLES = (".csv", ".json", ".parquet")
PLOTS = (".png", ".svg", ".pdf")
REPORTS = (".html", ".htm")

#: A spreadsheet takes a cell that begins with one of these for a formula.
_FORMULA = r"^(?=\s*[=+\-@]|[\t\r])"


class Outputs:
    """The paths that one command reads and writes."""

    def __init__(self, inputs: Iterable[Path]) -> None:
        self._taken = {expanded(path): "the input" for path in inputs}

    def claim(self, option: str, path: Path | None, suffixes: Collection[str] = ()) -> None:
        """Refuse a path that cannot be written, or that is an input or another output."""
        if path is None:
            return
        if suffixes and path.suffix.lower() not in suffixes:
            raise ModelError(f"{option} {path} must end in {' or '.join(suffixes)}.")
        path = expanded(path)  # A shell leaves the tilde of `--out=~/f.csv` alone.
        try:
            self._check(option, path)
        except OSError as error:
            raise ModelError(f"{option} {path}: {error.strerror}. Choose another name.") from None
        self._taken[path] = f"the file of {option}"

    def _check(self, option: str, path: Path) -> None:
        for other, role in self._taken.items():
            same = path.exists() and other.exists() and path.samefile(other)
            if same or os.path.realpath(path) == os.path.realpath(other):
                raise ModelError(f"{option} would overwrite {role}, {other}. Choose another name.")
        if path.exists() and not path.is_file():
            raise ModelError(f"{option} needs a file's name, and {path} is a folder or a device.")
        # Folders are made when the first file is written, so that an error leaves nothing behind.
        folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise ModelError(f"{option} cannot write into {folder}. Choose a writable folder.")
        if path.exists() and not os.access(path, os.W_OK):
            raise ModelError(f"{option} {path} is read-only. Choose another name.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make the folder for `path`, and say whether the file was written."""
    try:
        expanded(path).parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise OSError(error.errno, f"Cannot write {path}: {error.strerror or error}") from None
    say(f"Wrote {path}")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table with its index as columns, in the format that the suffix names."""
    table = _flat(table)
    with writing(path), replacing(path) as temporary:
        match path.suffix.lower():
            case ".parquet":
                table.to_parquet(temporary, index=False)
            case ".json":
                temporary.write_text(_as_json(table), "utf-8")
            case _:
                text = _as_csv(table)
                # Excel reads UTF-8 only after a byte-order mark.
                temporary.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="")


def write_plot(plot: Callable[[], Any], path: Path) -> None:
    """Write the figure that `plot` draws, in the format that the suffix names."""
    import matplotlib

    matplotlib.use("Agg")
    import matplotlib.pyplot as plt

    figure = plot()
    with writing(path), replacing(path) as temporary:
        figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=130)
    plt.close(figure)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """One row of text names, and no index."""
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in table]
    table = table.set_axis(names, axis=1)
    if table.index.names == [None]:
        if isinstance(table.index, pd.RangeIndex):
            return table
        table = table.rename_axis("name")
    return table.reset_index(allow_duplicates=True)


def _as_csv(table: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would evaluate begins with an apostrophe."""
    quoted = table.replace(_FORMULA, "'", regex=True)
    return quoted.to_csv(
        index=False, header=list(table.columns.str.replace(_FORMULA, "'", regex=True))
    )


def _as_json(table: pd.DataFrame) -> str:
    """A list of rows. `DataFrame.to_json` would round small numbers and move times to UTC."""
    known = table.notna() & ~table.isin([np.inf, -np.inf])
    rows = table.astype(object).where(known, None).to_dict("records")
    lines = (json.dumps(row, ensure_ascii=False, default=_label) for row in rows)
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _label(value: object) -> str:
    return value.isoformat() if isinstance(value, pd.Timestamp) else str(value)
