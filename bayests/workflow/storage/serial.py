"""Specifications, priors and distributions as plain data, for JSON and TOML.

    {"kind": "VAR", "lags": 2, "prior": {"kind": "Minnesota", "tightness": 0.2}}

Classes come from a fixed list and from their fields' annotations, never from a name in a file.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, TypeAliasType, get_args, get_origin

import numpy as np

import bayests
from bayests import priors
from bayests.errors import ModelError
from bayests.models.specification import Specification
from bayests.priors import Dist, Prior
from bayests.priors.mixture import Smoothers

_MODELS = ("AR", "VAR", "AutoAR", "AutoVAR")
_PRIORS: dict[str, Any] = {
    name: kind
    for name in priors.__all__
    if (kind := getattr(priors, name)) is not Prior and issubclass(kind, Prior)
}
#: Priors that only an automatic model sets up. Saved fits hold them; errors do not offer them.
_CHOSEN = {"Smoothers": Smoothers}


def model_to_dict(spec: Any) -> dict[str, Any]:
    """A specification, prior or `Dist` as dicts, lists, text and numbers.

    Defaults are written out, so that the data keeps its meaning if a default changes. Only a
    setting that is None by default and still None is left out.
    """
    if isinstance(spec, Dist):
        return {"family": spec.family, **_plain(spec.parameters)}
    settings = {
        field.name: _plain(value)
        for field in fields(spec)
        if field.init
        and ((value := getattr(spec, field.name)) is not None or field.default is not None)
    }
    named = isinstance(spec, Specification | Prior)
    return {"kind": type(spec).__name__, **settings} if named else settings


def model_from_dict(mapping: Mapping[str, Any] | str, place: str = "") -> Any:
    """The inverse of `model_to_dict`.

    A kind may be in any letter case, and a bare name stands for `{"kind": name}`. TOML has no null,
    so the text "none" stands for None.

    Parameters
    ----------
    place : the dotted place of `mapping` in its file, with which error messages start.
    """
    if isinstance(mapping, Mapping) and "family" in mapping and "kind" not in mapping:
        return _dist(mapping, place)
    return _named(mapping, place, (*_MODELS, *_PRIORS))


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return model_to_dict(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _named(value: Any, place: str, kinds: tuple[str, ...]) -> Any:
    """The model or prior among `kinds` that `value` names."""
    settings = dict(value) if isinstance(value, Mapping) else {"kind": value}
    where = _dotted(place, "kind") if isinstance(value, Mapping) else place or "kind"
    given = settings.pop("kind", None)
    for name in (*kinds, *(_CHOSEN if kinds != _MODELS else ())):
        if isinstance(given, str) and given.lower() == name.lower():
            kind = getattr(bayests, name) if name in _MODELS else (_PRIORS | _CHOSEN)[name]
            return _built(kind, settings, place)
    fault = " is missing" if given is None else f"={given!r} is not known"
    raise _error(f"{where}{fault}. Choose one of {', '.join(kinds)}.")


def _dist(value: Any, place: str) -> Any:
    if not isinstance(value, Mapping) or "family" not in value:
        raise _error(
            f"{_dotted(place, 'family')} is missing. Name a PyMC family beside its parameters, "
            'as in {family = "HalfCauchy", beta = 2.5}.'
        )
    return _called(Dist, value, place)


def _built(kind: Any, settings: Any, place: str) -> Any:
    known = {field.name: field for field in fields(kind) if field.init}
    takes = f"{kind.__name__} takes {', '.join(known) or 'no settings'}."
    if not isinstance(settings, Mapping):
        raise _error(f"{place} must be a table of settings. {takes}")
    for key in settings:
        if key not in known:
            raise _error(f"{_dotted(place, key)} is not a setting. {takes}")
    for key, field in known.items():
        if key not in settings and field.default is MISSING and field.default_factory is MISSING:
            raise _error(f"{_dotted(place, key)} is missing. {takes}")
    read = {
        key: _read(each, known[key].type, _dotted(place, key)) for key, each in settings.items()
    }
    return _called(kind, read, place)


def _read(value: Any, annotation: Any, place: str) -> Any:
    """A field's value. Its annotation decides, so a series may well be named "kind"."""
    if value is None or (isinstance(value, str) and value.lower() == "none"):
        return None
    if isinstance(value, list | tuple):
        return tuple(_read(each, annotation, f"{place}[{i}]") for i, each in enumerate(value))
    for kind in _types(annotation):
        if kind is Dist:
            return _dist(value, place)
        if isinstance(kind, type) and issubclass(kind, Prior | Specification):
            return _named(value, place, tuple(_PRIORS) if issubclass(kind, Prior) else _MODELS)
        if is_dataclass(kind):
            return _built(kind, value, place)
        if isinstance(value, Mapping) and get_origin(kind) in (Mapping, dict):
            keys, values = get_args(kind)
            return {
                _number(key, place) if keys is float else key: _read(each, values, f"{place}.{key}")
                for key, each in value.items()
            }
    return value


def _types(annotation: Any) -> Iterator[Any]:
    """Every type that an annotation mentions, outermost first."""
    if isinstance(annotation, TypeAliasType):
        annotation = annotation.__value__
    yield annotation
    if get_origin(annotation) not in (Mapping, dict):
        for part in get_args(annotation):
            yield from _types(part)


def _number(key: Any, place: str) -> float:
    try:
        return float(key)
    except ValueError:
        raise _error(f"{place} has the key {key!r}, but its keys must be numbers.") from None


def _called(kind: Any, settings: Mapping[str, Any], place: str) -> Any:
    """`kind(**settings)`, with the place put before any complaint."""
    try:
        return kind(**settings)
    except (TypeError, ValueError, OverflowError) as error:
        message = str(error)
        if not isinstance(error, ModelError):
            message = f"A setting of {kind.__name__} has the wrong type: {message}."
        if re.split(r"\W", message)[0] in settings:
            raise _error(_dotted(place, message)) from None
        raise _error(f"{place}: {message}" if place else message) from None


def _dotted(place: str, key: object) -> str:
    return f"{place}.{key}" if place else str(key)


def _error(message: str) -> ModelError:
    return ModelError(" ".join(message.split()))
