"""Fit again when new rows arrive."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from bayests.data.calendar import show
from bayests.data.design import Design
from bayests.data.table import (
    Data,
    Table,
    align,
    as_frame,
    as_table,
    beside,
    is_labelled,
    like_table,
)
from bayests.errors import DataError, ModelError
from bayests.maths.randomness import Seed
from bayests.models.fit import Fit
from bayests.models.specification import Autoregression
from bayests.workflow.storage.labels import with_freq

#: A value that went through a text file may differ by this share without being a revision.
_ROUNDING = 1e-12


def update(fit: Fit, new_rows: Data, exog: Data | None, seed: Seed, progressbar: bool) -> Fit:
    """See `Fit.update`."""
    design, old, model = fit.design, fit.design.table, fit.problem.requested
    new = _matched(new_rows, old, old.names, "new_rows")
    if len(new) > 1 and exog is not None and not is_labelled(exog):
        # An array follows the new rows as they are sorted.
        exog = as_frame(beside(exog, new_rows), "exog").to_numpy()
    for label in new.index[(new.index < old.index[0]) & new.notna().any(axis=1)]:
        raise DataError(
            f"new_rows has a row for {show(label)}, before the data starts at "
            f"{show(old.index[0])}. To add earlier rows, fit the model to the whole data."
        )
    new = new[new.index >= old.index[0]]
    frame = _merged(old.to_frame(), new, "new_rows")
    try:
        table = as_table(frame.set_axis(with_freq(frame.index, getattr(old.index, "freq", None))))
    except DataError as error:
        raise DataError(
            "The labels of new_rows do not continue the data's, whose next step is "
            f"{show(old.calendar.future(1)[0])}. Label them like the data, or pass an array."
        ) from error

    exclude = None if design.excluded is None else table.index.isin(old.index[design.excluded])
    if isinstance(model, Autoregression) and model.volatility is not None:
        # Volatility is relative to a future shock's, and the new rows were the future.
        known = pd.Series(model.volatility, old.index)
        model = replace(model, volatility=known.reindex(table.index, fill_value=1).to_numpy())
    return model.fit(
        table,
        _regressors(design, exog, new.index, table),
        **asdict(fit.sampling),
        seed=seed,
        progressbar=progressbar,
        exclude=exclude,
    )


def _regressors(
    design: Design, exog: Data | None, rows: pd.Index, table: Table
) -> pd.DataFrame | None:
    """The old regressors with the new. Future values were only assumed, so they may change."""
    if design.exog is None:
        if exog is not None:
            raise ModelError("The model was fitted without exog. Update without it too.")
        return None
    merged, last = design.exog, design.table.index[-1]
    if exog is not None:
        new = _matched(exog, design.table, design.exog_names, "exog", rows)
        assumed = merged.copy()
        assumed.update(new[new.index > last])
        merged = _merged(assumed, new, "exog")
    needed = table.index[(table.index > last) & ~np.isnan(table.values).all(axis=1)]
    for row, column in np.argwhere(merged.reindex(needed).isna().to_numpy())[:1]:
        raise DataError(
            f"The update needs the regressor {design.exog_names[column]!r} at "
            f"{show(needed[row])}. Pass its new values as exog."
        )
    return merged


def _matched(
    data: Any, old: Table, names: tuple[str, ...], what: str, rows: pd.Index | None = None
) -> pd.DataFrame:
    """`data` labelled like the old data. Without labels it falls on `rows`, or the next steps."""
    if isinstance(data, pd.Series) and len(data) and data.index.astype(str).isin(names).all():
        # One row, as `frame.iloc[-1]` gives it.
        data = pd.DataFrame([data])
    if np.isscalar(data):
        data = [data]
    frame = as_frame(data, what)
    if not is_labelled(data):
        values = frame.to_numpy()
        if np.ndim(data) == 1 and len(values) == len(names):
            values = values.T
        rows = old.calendar.future(len(values)) if rows is None else rows
        return align(values, rows, names, what, extra_rows=False)
    index = like_table(frame.index, old)
    if _kind(index) != _kind(old.index):
        raise DataError(
            f"{what} is labelled by {_kind(index)}, but the data by {_kind(old.index)}. Label it "
            "like the data, or pass an array to continue from the last row."
        )
    return align(data, index.unique(), names, what, extra_rows=False)


def _kind(index: pd.Index) -> str:
    if isinstance(index, pd.PeriodIndex):
        return f"periods of frequency {index.freqstr}"
    if isinstance(index, pd.DatetimeIndex):
        return f"dates {'without' if index.tz is None else 'with'} a time zone"
    return "durations" if isinstance(index, pd.TimedeltaIndex) else "numbers"


def _merged(old: pd.DataFrame, new: pd.DataFrame, what: str) -> pd.DataFrame:
    """`old` with its gaps and later rows taken from `new`, which must not contradict it."""
    index = old.index.union(new.index).rename(old.index.name)
    before, after = (each.reindex(index).to_numpy() for each in (old, new))
    for row, column in np.argwhere(np.abs(after - before) > _ROUNDING * np.abs(before))[:1]:
        raise DataError(
            f"{what} revises {old.columns[column]!r} at {show(index[row])} from "
            f"{before[row, column]:.15g} to {after[row, column]:.15g}. To accept revisions, fit "
            "the model to the revised data. Otherwise pass only the new rows, under their own "
            "labels or as an array."
        )
    return pd.DataFrame(np.where(np.isnan(before), after, before), index, old.columns)
