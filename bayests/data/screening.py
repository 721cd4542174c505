"""Refuse data that no autoregression can use, before anything is sampled."""

import numpy as np

from bayests import limits
from bayests.data.calendar import show
from bayests.data.design import Design
from bayests.errors import DataError, ModelError, NamedDataError
from bayests.maths.arrays import Array
from bayests.maths.conjugate import dependent_column, triangle

#: Squares of differences must not underflow.
_SMALLEST_SPREAD = 1e-100


class IdleRegressorError(NamedDataError):
    """The regressor `name` adds nothing to the others in these rows."""


def check_size(design: Design) -> None:
    """Refuse a design past the limits, from its shape alone."""
    if design.n > limits.SERIES:
        raise ModelError(
            f"{design.n} series are past the limit of {limits.SERIES} in one model. Choose "
            "fewer columns, or forecast each alone with forecast_many. (Rows must be time steps.)"
        )
    if design.k > limits.REGRESSORS:
        raise ModelError(
            f"{design.n} series at {len(design.lags)} lags make {design.k:,} regressors, past "
            f"the limit of {limits.REGRESSORS:,}. Use fewer lags, series or seasons."
        )


def check_values(design: Design, allow_constant: bool = False) -> None:
    """Refuse too few rows, absent regressors, and columns that add nothing."""
    table = design.table
    if design.start >= len(table.values):
        have = len(table.values) - (design.start - design.depth + design.pad)
        raise DataError(
            f"The model looks back {design.depth} rows, so it needs at least {design.depth + 1} "
            f"once every series has begun, and the data has {have}. Use fewer lags or more rows."
        )
    if design.exog is not None:
        _check_exog(design)
    if not design.active.any():
        raise DataError("exclude leaves no row to fit. Exclude fewer dates.")
    columns = table.values
    if design.exog is not None:
        columns = np.hstack([design.exog_values, columns])[design.start :]
    names = design.exog_names + table.names
    spreads = np.fmax.reduce(columns) - np.fmin.reduce(columns)
    for name, spread in zip(names, spreads, strict=True):
        # With no intercept, a constant regressor plays its part.
        harmless = not design.terms.has_intercept if name in design.exog_names else allow_constant
        if spread == 0 and not harmless:
            raise _idle(design, name, "is constant, so it tells nothing")
        if 0 < spread < _SMALLEST_SPREAD:
            raise DataError(f"Column {name!r} varies by only {spread:g}. Use smaller units.")
    varying = spreads > 0
    _check_copies(design, columns[:, varying], [names[j] for j in np.flatnonzero(varying)])


def _check_exog(design: Design) -> None:
    table = design.table
    for name in set(design.exog_names) & {*design.terms.names, *table.names}:
        raise DataError(f"The regressor name {name!r} is already in use. Rename it.")
    needed = ~np.isnan(table.values).all(axis=1)
    needed[: design.start] = False
    if design.excluded is not None:
        needed &= ~design.excluded
    for row, column in np.argwhere(np.isnan(design.exog_values) & needed[:, None])[:1]:
        raise DataError(
            f"The regressor {design.exog_names[column]!r} has no value at "
            f"{show(table.index[row])}. Fill it in, or leave that date out with exclude."
        )


def _check_copies(design: Design, columns: Array, names: list[str]) -> None:
    if len(names) < 2:
        return
    complete = columns[~np.isnan(columns).any(axis=1)]
    if len(complete) < 4:
        return
    centred = complete - complete.mean(axis=0)
    if len(complete) > len(names) + 1:
        copy = dependent_column(triangle(centred))
    else:
        # With so few rows some combination always fits, so look at pairs alone.
        unit = centred / np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
        twins = (np.abs(np.tril(unit.T @ unit, -1)) > 1 - 1e-14).any(axis=1)
        copy = int(twins.argmax()) if twins.any() else None
    if copy is not None:
        fault = "is a copy or an exact combination of the columns before it"
        raise _idle(design, names[copy], f"{fault}, so it tells nothing new")


def _idle(design: Design, name: str, fault: str) -> DataError:
    message = f"Column {name!r} {fault}. Remove it."
    return IdleRegressorError(message, name) if name in design.exog_names else DataError(message)
