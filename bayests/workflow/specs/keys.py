"""The sections and keys that a TOML spec may have, and the kinds of value that each takes."""

from collections.abc import Collection, Mapping
from datetime import date
from difflib import get_close_matches
from typing import Any, NamedTuple

from bayests.errors import ModelError


class Kind(NamedTuple):
    """The TOML types that a key takes, and their name in a message."""

    words: str
    types: tuple[type, ...]
    items: tuple[type, ...] = (object,)

    def holds(self, value: object) -> bool:
        """Whether `value` is of this kind. Python counts `true` as a number, and TOML does not."""
        if isinstance(value, list) and not all(isinstance(item, self.items) for item in value):
            return False
        return isinstance(value, self.types) and isinstance(value, bool) == (bool in self.types)


TEXT = Kind("text in quotes", (str,))
COUNT = Kind("a whole number", (int,))
NUMBER = Kind("a number", (int, float))
FLAG = Kind("true or false", (bool,))
TABLE = Kind("a table", (dict,))
NAME_LIST = Kind("a list of names", (list,), (str,))
NAMES = Kind("a name or a list of names", (str, list), (str,))
LABEL = Kind("a date or a row's label", (str, int, float, date))
FUTURE = Kind("a file's name or a table by series", (str, dict))

#: The options of `read`.
READING = {
    "columns": NAMES,
    "id_column": NAMES,
    "date_column": NAMES,
    "dayfirst": FLAG,
    "date_format": TEXT,
    "frequency": TEXT,
    "decimal": TEXT,
    "missing": Kind("a mark or a list of marks", (str, int, float, list), (str, int, float)),
    "sheet": TEXT,
    "separator": TEXT,
    "encoding": TEXT,
}

#: Sections that call the method of `Fit` with the same name, with their keys as its arguments.
ANALYSES: dict[str, dict[str, Kind]] = {
    "check": {},
    "dynamics": {},
    "irf": {"steps": COUNT, "kind": TEXT, "order": NAME_LIST, "cumulative": FLAG},
    "fevd": {"steps": COUNT, "order": NAME_LIST},
    "decompose": {"order": NAME_LIST},
    "granger": {},
    "impute": {},
}

_SETUP: dict[str, dict[str, Kind]] = {
    "data": {
        "file": TEXT,
        "dataset": TEXT,
        "start": LABEL,
        "end": LABEL,
        "exog": NAMES,
        "exclude": Kind("a list of dates and [from, to] pairs", (list,), (*LABEL.types, list)),
        **READING,
    },
    "fit": {
        "method": TEXT,
        "draws": COUNT,
        "chains": COUNT,
        "tune": COUNT,
        "target_accept": NUMBER,
    },
}

#: The sections that each ask for a result.
TASKS: dict[str, dict[str, Kind]] = {
    "forecast": {
        "steps": COUNT,
        "prob": NUMBER,
        "exog": FUTURE,
        "given": FUTURE,
        "given_sd": Kind("a number or a table by series", (int, float, dict)),
    },
    "prior_predictive": {"draws": COUNT},
    "calibrate": {"simulations": COUNT},
    "compare": {"start": LABEL},
    "backtest": {"steps": COUNT, "start": LABEL, "window": COUNT, "every": COUNT, "prob": NUMBER},
    "sensitivity": {
        "setting": TEXT,
        "values": Kind("a list", (list,)),
        "steps": COUNT,
        "start": LABEL,
    },
    **ANALYSES,
}

_SECTIONS = _SETUP | TASKS
_REQUIRED = {
    "forecast": ["steps"],
    "irf": ["steps"],
    "fevd": ["steps"],
    "backtest": ["steps"],
    "sensitivity": ["setting", "values"],
}


def check_keys(document: Mapping[str, Any]) -> None:
    """Refuse an unknown or absent key, or a value of the wrong kind. Models check their own."""
    top = {"seed": COUNT} | dict.fromkeys(["model", "models", *_SECTIONS], TABLE)
    _check("The spec", document, top, ["data"])
    for name, keys in _SECTIONS.items():
        if name in document:
            _check(f"[{name}]", document[name], keys, _REQUIRED.get(name, []))
    models = document.get("models", {})
    _check("[models]", models, dict.fromkeys(models, TABLE), [])


def unknown(place: str, what: str, name: str, choices: Collection[str]) -> ModelError:
    """The error for a name that is not among `choices`, with the nearest one or a list of all."""
    close = get_close_matches(name, choices, 1)
    remedy = f"Choose from {', '.join(choices)}." if choices else "Remove it."
    return ModelError(
        f"{place} has no {what} {name!r}. {f'Did you mean {close[0]!r}?' if close else remedy}"
    )


def _check(
    place: str, table: Mapping[str, Any], keys: Mapping[str, Kind], required: Collection[str]
) -> None:
    for key, value in table.items():
        if key not in keys:
            raise unknown(place, "key", key, keys)
        if not keys[key].holds(value):
            raise ModelError(f"{place} needs {keys[key].words} for {key}, not {value!r}.")
    for key in required:
        if key not in table:
            raise ModelError(f"{place} needs the key {key!r}: {keys[key].words}.")
