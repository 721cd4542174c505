"""Read a TOML spec: the data, the models, and what to do with them."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from bayests import datasets, limits
from bayests.data.paths import expanded
from bayests.data.reading import read
from bayests.data.reading.request import as_texts
from bayests.data.table import as_table, by_series, select_rows
from bayests.errors import DataError, ModelError, require_choice, require_count, require_number
from bayests.models.problem import Sampling
from bayests.models.specification import Specification
from bayests.workflow.specs.keys import NUMBER, READING, TASKS, check_keys, unknown
from bayests.workflow.specs.plan import Spec
from bayests.workflow.storage.serial import model_from_dict

_LARGEST_SPEC = 10_000_000
#: The options of `read` that tell how a person writes, and not how one file is laid out.
_STYLE = ("dayfirst", "date_format", "decimal", "separator", "encoding")


def read_spec(path: str | PathLike[str]) -> Spec:
    """Read the TOML file that `bayests run` takes, and the data that it names.

    Files are found relative to the spec. Nothing is fitted until `Spec.run`.

    Raises
    ------
    ModelError
        If a key is unknown or a value is wrong. The message names the section.
    DataError
        If the data cannot be read.
    """
    path = expanded(path)
    with _within(f"{path}:"):
        document = _parse(path)
        check_keys(document)
        seed = document.get("seed")
        if seed is not None:
            require_count("seed", seed, least=0)
        models = _models(document)
        with _within("[fit]"):
            sampling = Sampling(**document.get("fit", {}))
        files = _Files(path, document["data"])
        with _within("[data]"):
            data, exog = _data(document["data"], files)
            exclude = _spans(document["data"].get("exclude", []))
        tasks = {name: document[name] for name in TASKS if name in document}
        many = "id_column" in document["data"]
        if many:
            _check_many(document)
        if "forecast" in tasks:
            with _within("[forecast]"):
                tasks["forecast"] = _forecast(tasks["forecast"], data, files)
    data.attrs["notes"] = [*data.attrs.get("notes", ()), *files.notes]
    return Spec(data, models, exog, exclude, sampling, seed, tasks, many, tuple(files.used))


@contextmanager
def _within(place: str) -> Iterator[None]:
    """Say where in the spec an error arose."""
    try:
        yield
    except (DataError, ModelError) as error:
        raise type(error)(f"{place} {error}") from None


def _parse(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _LARGEST_SPEC:
            raise ModelError("This is too large for a spec. Name the data's file under [data].")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise ModelError(f"{error.strerror}. Check the path of the spec.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        escape = re.search("hex value|Unescaped|scalar value", str(error))
        remedy = " Write a Windows path with / or in 'single quotes'." if escape else ""
        raise ModelError(f"This is not a TOML spec in UTF-8: {error}.{remedy}") from None


class _Files:
    """Reads files relative to a spec, and remembers them so that no output overwrites one."""

    def __init__(self, spec: Path, data: Mapping[str, Any]) -> None:
        self.used = [spec]
        self.notes: list[str] = []
        self._style = {key: data[key] for key in _STYLE if key in data}

    def read(self, name: str, **options: Any) -> pd.DataFrame:
        self.used.append(self.used[0].parent / expanded(name))
        return read(self.used[-1], **options)

    def read_future(self, name: str) -> pd.DataFrame:
        """A file of future values. It has no options, so the data's settle what it leaves open."""
        try:
            frame = self.read(name)
        except DataError:
            frame = read(self.used[-1], **self._style)
        self.notes += [f"{name}: {note}" for note in frame.attrs["notes"]]
        return frame


def _models(document: Mapping[str, Any]) -> dict[str, Specification]:
    if ("model" in document) == bool(document.get("models")):
        raise ModelError("Give either one [model], or several as [models.NAME] to compare them.")
    if "compare" in document and len(document.get("models", ())) < 2:
        raise ModelError("[compare] needs two or more models, each as [models.NAME].")
    if "model" in document:
        return {"model": _model(document["model"], "model")}
    return {name: _model(table, f"models.{name}") for name, table in document["models"].items()}


def _model(table: Mapping[str, Any], place: str) -> Specification:
    model = model_from_dict(table, place)
    if not isinstance(model, Specification):
        raise ModelError(f'{place} is a prior. Write kind = "AR" or "VAR", and put it under prior.')
    return model


def _data(keys: Mapping[str, Any], files: _Files) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The series from `start` to `end`, and the regressors at every date."""
    if ("file" in keys) == ("dataset" in keys):
        raise ModelError('needs either file = "PATH" or dataset = "NAME", and not both.')
    columns, exog = list(as_texts(keys.get("columns"))), list(as_texts(keys.get("exog")))
    for name in set(columns) & set(exog):
        raise ModelError(f"{name!r} is in both columns and exog. Remove it from one of them.")
    options = {key: value for key, value in keys.items() if key in READING and key != "columns"}
    if "file" in keys:
        frame = files.read(keys["file"], columns=columns and columns + exog, **options)
    else:
        require_choice("dataset", keys["dataset"], datasets.__all__)
        for key in options:
            raise ModelError(f"{key} is for reading a file. Remove it, or set file.")
        frame = pd.DataFrame(getattr(datasets, keys["dataset"])())
    if "id_column" in keys:
        return frame, None
    if "file" in keys and columns:
        # The reader has matched the names, and spells them as the file does.
        columns, exog = list(frame.columns[: len(columns)]), list(frame.columns[len(columns) :])
    for name in columns + exog:
        if name not in frame:
            raise unknown("The data", "column", name, list(frame.columns))
    data = frame[columns] if columns else frame.drop(columns=exog)
    if exog:
        # Rows with regressors alone are the future.
        data = data.loc[: data.last_valid_index()]
    if "start" in keys or "end" in keys:
        data = data[select_rows(data.index, slice(keys.get("start"), keys.get("end")), "start/end")]
    return data, frame[exog] if exog else None


def _spans(labels: list[Any]) -> list[Any] | None:
    for label in labels:
        if isinstance(label, list) and len(label) != 2:
            raise ModelError(f"exclude holds {label!r}. Write a span as a pair: [from, to].")
    return [slice(*label) if isinstance(label, list) else label for label in labels] or None


def _check_many(document: Mapping[str, Any]) -> None:
    """Each of many series gets a plain forecast, so nothing else may be asked for."""
    asked = {*document, *document["data"], *document.get("fit", ()), *document.get("forecast", ())}
    plain = {"seed", "data", "model", "fit", "forecast", "file", "method", "draws", "steps", "prob"}
    for key in sorted(asked - plain - READING.keys()):
        raise ModelError(f"{key} does not go with id_column, which forecasts many series alone.")
    if "forecast" not in document:
        raise ModelError("id_column needs a [forecast] section with steps.")


def _forecast(keys: Mapping[str, Any], data: pd.DataFrame, files: _Files) -> dict[str, Any]:
    """The section with its future values as dated frames."""
    keys = dict(keys)
    steps = require_count("steps", keys["steps"], most=limits.STEPS)
    if "prob" in keys:
        require_number("prob", keys["prob"], below=1)
    for key in keys.keys() & {"exog", "given"}:
        if isinstance(keys[key], str):
            keys[key] = files.read_future(keys[key])
        else:
            index = as_table(data).calendar.future(steps)
            keys[key] = by_series(keys[key], index, key)
    if isinstance(sd := keys.get("given_sd"), dict) and not all(map(NUMBER.holds, sd.values())):
        raise ModelError(f"given_sd needs one number for each series, not {sd!r}.")
    return keys
