"""Check the numbers that users give a prior, and lay them out like the coefficients."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayests.data.design import Design
from bayests.errors import ModelError, require_number
from bayests.maths.arrays import Array

#: A number, an array, or values by series name. Arrays are stored as nested tuples.
type Numbers = Any


def freeze(name: str, value: Numbers, positive: bool = False) -> Numbers:
    """`value` as plain floats, or a `ModelError` unless all are finite (and positive)."""
    if value is None:
        return None
    if isinstance(value, pd.Series) and value.index.dtype.kind != "i":
        value = value.to_dict()
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, Mapping):
        return {str(key): freeze(name, each, positive) for key, each in value.items()}
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all() or not array.size:
        raise ModelError(f"{name} must be a finite number or an array of them, not {value!r}.")
    if positive and array.min() <= 0:
        raise ModelError(f"{name} must be above 0, not {array.min():g}.")
    return _tuples(array.astype(float).tolist())


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def store(settings: object, *names: str, positive: bool = False) -> None:
    """Freeze these fields of a frozen dataclass in place."""
    for name in names:
        object.__setattr__(settings, name, freeze(name, getattr(settings, name), positive))


def store_numbers(
    settings: object, *names: str, optional: bool = False, below: float = np.inf
) -> None:
    """Check that these fields of a frozen dataclass are positive numbers, and keep floats."""
    for name in names:
        if (value := getattr(settings, name)) is not None or not optional:
            object.__setattr__(settings, name, require_number(name, value, below=below))


def store_decay(settings: Any, most: float) -> None:
    """The same for the field `decay`, which may be 0."""
    decay = require_number("decay", settings.decay, -np.inf)
    if not 0 <= decay <= most:
        raise ModelError(f"decay must be from 0 to {most:g}, not {decay:g}.")
    object.__setattr__(settings, "decay", decay)


def _ordered(name: str, value: Numbers, design: Design) -> Any:
    if not isinstance(value, Mapping):
        return value
    names = design.table.names
    if set(value) != set(names):
        raise ModelError(f"{name} names {list(value)}, but the series are {list(names)}.")
    return [_ordered(name, value[series], design) for series in names]


def fit_shape(name: str, value: Numbers, shape: tuple[int, ...], design: Design) -> Array:
    """`value` broadcast to `shape`; a dict is ordered like the series."""
    array = np.asarray(_ordered(name, value, design), dtype=float)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ModelError(
            f"{name} has shape {array.shape}, but this model needs one number or shape {shape}."
        ) from None


def parts(design: Design) -> dict[str, slice]:
    """The rows of `B` that hold the intercept, `beta` and the lag coefficients, where present."""
    first = int(design.terms.has_intercept)
    spans = {
        "intercept": (0, first),
        "beta": (first, design.fixed),
        "coefs": (design.fixed, design.k),
    }
    return {name: slice(*span) for name, span in spans.items() if span[1] > span[0]}


def as_rows(name: str, value: Numbers, part: str, design: Design) -> Array:
    """`value`, shaped like the posterior variable `part`, as that part's rows of `B`."""
    n, span = design.n, parts(design)[part]
    if n == 1 and np.ndim(value) == 1:
        return fit_shape(name, value, (span.stop - span.start,), design)[:, None]
    if part == "coefs":
        return fit_shape(name, value, (len(design.lags), n, n), design).mT.reshape(-1, n)
    if part == "beta":
        return fit_shape(name, value, (n, span.stop - span.start), design).T
    return fit_shape(name, value, (n,), design)[None]


def coefficient_table(settings: object, name: str, default: Array, design: Design) -> Array:
    """(k, n) from the fields `name`, `intercept_<name>` and `beta_<name>` of a prior.

    One number in `name` serves every coefficient. An array is shaped like `coefs`, or like all
    of `B`. The other two fields override it, and `default` fills what is left.
    """
    table, general = np.array(default, dtype=float), getattr(settings, name)
    k, n, shape = design.k, design.n, np.shape(general)
    # Where `B` is square, it is one matrix of `coefs`, whose axes are the other way round.
    whole = shape == () or (shape in ((k,), (k, n)) and (k != n or not design.lags))
    if general is not None and whole and not isinstance(general, Mapping):
        table[:] = np.reshape(general, (k, -1) if shape else ())
        general = None
    for part, span in parts(design).items():
        field = name if part == "coefs" else f"{part}_{name}"
        value = general if part == "coefs" else getattr(settings, field)
        if value is not None:
            table[span] = as_rows(field, value, part, design)
    return table


def covariance(name: str, value: Numbers, design: Design, power: int = 1) -> Array:
    """(n, n) from a matrix, or from the diagonal's entries raised to `power`."""
    value = _ordered(name, value, design)
    if np.ndim(value) < 2:
        diagonal = fit_shape(name, freeze(name, value, positive=True), (design.n,), design)
        return np.diag(diagonal**power)
    return positive_definite(name, fit_shape(name, value, (design.n, design.n), design))


def positive_definite(name: str, matrix: Array) -> Array:
    """`matrix`, or a `ModelError` unless it is symmetric and positive definite."""
    diagonal = np.diagonal(matrix)
    if diagonal.min() > 0:
        scaled = matrix / np.sqrt(np.outer(diagonal, diagonal))
        if np.allclose(scaled, scaled.T) and np.linalg.eigvalsh(scaled)[0] > 1e-14:
            return matrix
    raise ModelError(f"{name} must be a symmetric, positive definite matrix.")
