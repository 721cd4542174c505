"""Check the numbers that users give a prior, and lay them out like the coefficients."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayests.data.design import Design
from bayests.errors import ModelError, require_number, warn
from bayests.maths.arrays import Array

#: A number, an array, or values by label. They are stored as nested tuples and dicts.
type Numbers = Any
#: What the entries along an axis are, and their labels.
type Labels = tuple[str, Sequence[str | int]]

#: The order in which the posterior's variables have their dims.
_DIMS = ("lag", "series", "source", "series_bis", "regressor")


def freeze(name: str, value: Numbers, positive: bool = False) -> Numbers:
    """`value` as plain floats, or a `ModelError` unless all are finite (and positive)."""
    if value is None:
        return None
    if isinstance(value := _by_label(name, value), Mapping):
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


def _by_label(name: str, value: Numbers) -> Numbers:
    """A pandas or xarray object that has labels, as a dict along its first axis."""
    if isinstance(value, xr.DataArray):
        value = value.transpose(*(dim for dim in _DIMS if dim in value.dims), ...)
        if not value.indexes:
            return value.to_numpy()
        index, entries = value.get_index(value.dims[0]), list(value)
    elif isinstance(value, pd.DataFrame):
        index, entries = value.index, [dict(row.items()) for _, row in value.iterrows()]
    elif isinstance(value, pd.Series) and not value.index.equals(pd.RangeIndex(len(value))):
        index, entries = value.index, list(value)
    else:
        return value
    if index.has_duplicates:
        raise ModelError(f"{name} has the labels {list(index)}. Give each only once.")
    return dict(zip(index, entries, strict=True))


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


def _depth(value: Numbers) -> int:
    """The number of axes that `value` has, with labels or without."""
    if isinstance(value, Mapping):
        return 1 + max(map(_depth, value.values()), default=0)
    return np.ndim(value)


def fit_shape(
    name: str, value: Numbers, shape: tuple[int, ...], labels: Sequence[Labels] = ()
) -> Array:
    """`value` broadcast to `shape`. A dict fills the last axis that has its keys as `labels`."""
    if isinstance(value, Mapping):
        for axis in reversed(range(len(labels) - _depth(value) + 1)):
            if set(value) == set(keys := [str(label) for label in labels[axis][1]]):
                inner = shape[axis + 1 :], labels[axis + 1 :]
                return np.broadcast_to([fit_shape(name, value[key], *inner) for key in keys], shape)
        axes = ", then ".join(f"the {kind} are {list(each)}" for kind, each in labels)
        raise ModelError(
            f"{name} names {list(value)}, but {axes or 'it takes no labels there'}. Label every "
            f"entry, with the axes in that order, or give an array of shape {shape}."
        )
    try:
        return np.broadcast_to(np.asarray(value, dtype=float), shape)
    except ValueError:
        raise ModelError(
            f"{name} has shape {np.shape(value)}, but this model needs one number or shape {shape}."
        ) from None


def by_series(name: str, value: Numbers, design: Design, axes: int = 1) -> Array:
    """`value` as an array whose `axes` each run over the series."""
    return fit_shape(name, value, (design.n,) * axes, [("series", design.table.names)] * axes)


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
    n, span, series = design.n, parts(design)[part], ("series", design.table.names)
    if n == 1 and np.ndim(value) == 1:
        return fit_shape(name, value, (span.stop - span.start,))[:, None]
    if part == "intercept":
        return by_series(name, value, design)[None]
    if part == "beta":
        regressors = design.fixed_names[span]
        return fit_shape(name, value, (n, len(regressors)), [series, ("regressors", regressors)]).T
    shape = (len(design.lags), n, n)
    coefs = fit_shape(name, value, shape, [("lags", design.lags), series, series])
    is_by_lag = isinstance(value, Mapping) and set(value) != set(design.table.names)
    if _depth(value) == 1 and not is_by_lag and np.ptp(coefs):
        warn(
            f"{name} is read as one number for each source series, alike in every equation and at "
            "every lag. For numbers by lag, give a dict such as {1: 0.5, 2: 0.2}; for own lags, a "
            f"matrix. An array of shape {shape} (lag, series, source) says either."
        )
    return coefs.mT.reshape(-1, n)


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
    if general is not None and not design.lags and _depth(general) == 1:
        warn(
            f"{name} is for the lags, and this model has none. Use intercept_{name} or beta_{name}."
        )
    for part, span in parts(design).items():
        field = name if part == "coefs" else f"{part}_{name}"
        value = general if part == "coefs" else getattr(settings, field)
        if value is not None:
            table[span] = as_rows(field, value, part, design)
    return table


def covariance(name: str, value: Numbers, design: Design, power: int = 1) -> Array:
    """(n, n) from a matrix, or from the diagonal's entries raised to `power`."""
    if _depth(value) < 2:
        return np.diag(by_series(name, freeze(name, value, positive=True), design) ** power)
    return positive_definite(name, by_series(name, value, design, axes=2))


def positive_definite(name: str, matrix: Array) -> Array:
    """`matrix`, or a `ModelError` unless it is symmetric and positive definite."""
    diagonal = np.diagonal(matrix)
    if diagonal.min() > 0:
        scaled = matrix / np.sqrt(np.outer(diagonal, diagonal))
        if np.allclose(scaled, scaled.T) and np.linalg.eigvalsh(scaled)[0] > 1e-14:
            return matrix
    raise ModelError(f"{name} must be a symmetric, positive definite matrix.")
