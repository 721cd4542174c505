"""Named models on one table, and what each of them may know at a forecast origin.

An origin is a number of rows: the model sees the rows before it, and forecasts from it on.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayests.data.calendar import show
from bayests.data.design import Design
from bayests.data.screening import IdleRegressorError
from bayests.data.table import Data, Table, as_exog, as_table, beside, require_values, select_rows
from bayests.errors import DataError, ModelError
from bayests.maths.arrays import Mask
from bayests.maths.randomness import Seed, generator
from bayests.models.problem import Problem
from bayests.models.specification import Autoregression, Specification

#: Regressors for every model, or by the name of the model that takes them.
type Regressors = Data | Mapping[str, Data | None] | None

#: The most origins that are scored unless `start` asks for more.
DEFAULT_ORIGINS = 200
_NO_REGRESSORS = pd.DataFrame()


@contextmanager
def about(subject: str, remedy: str = "") -> Iterator[None]:
    """Say which of many fits an error came from."""
    try:
        yield
    except (DataError, ModelError) as error:
        raise type(error)(f"{subject}: {error}{remedy}") from error


@dataclass(frozen=True, eq=False)
class Entry:
    """One model with all the data. It is the only door through which a fit sees the past."""

    name: str
    model: Specification
    table: Table
    exog: pd.DataFrame | None
    excluded: Mask

    def whole(self, also_excluded: Mask | bool = False) -> Problem:
        """The problem of all the rows."""
        excluded = self.excluded | also_excluded
        with about(f"Model {self.name!r}"):
            return self.model.problem(self.table, self.exog, excluded if excluded.any() else None)

    def past(self, origin: int, first: int = 0) -> Problem:
        """The problem of the rows from `first` to before `origin`, as if there were no others."""
        table, excluded, model = self._cut(first, origin), self.excluded[first:origin], self.model
        if isinstance(model, Autoregression) and model.volatility is not None:
            model = replace(model, volatility=np.asarray(model.volatility)[first:origin])
        if isinstance(model, Autoregression) and first:
            model = replace(model, presample=None)
        place = f"Model {self.name!r}, fitted up to {show(table.index[-1])}"
        remedy = "a longer window" if first else "a later start"
        with about(place, f" Or give it more rows, with {remedy}."):
            require_values(table.values, table.names)
            exog = self._informative(table)
            while True:
                try:
                    return model.problem(
                        table, exog if exog.size else None, excluded if excluded.any() else None
                    )
                except IdleRegressorError as error:
                    # As when an event is among a window's first lags, or a step is one row old.
                    exog = exog.drop(columns=error.name)

    def extend(self, design: Design, stop: int, first: int = 0) -> Design:
        """A design from `past`, with its choices kept and the rows up to `stop` added."""
        table, volatility = self._cut(first, stop), design.volatility
        if volatility is not None:
            volatility = np.pad(volatility, (0, stop - first - len(volatility)), constant_values=1)
        exog = None
        if self.exog is not None and design.exog is not None:
            exog = self.exog[list(design.exog_names)]
        terms, excluded = replace(design.terms, calendar=table.calendar), self.excluded[first:stop]
        return replace(
            design, table=table, terms=terms, exog=exog, excluded=excluded, volatility=volatility
        )

    def _cut(self, first: int, stop: int) -> Table:
        table = self.table.head(stop)
        if not first:
            return table
        calendar = replace(table.calendar, index=table.index[first:])
        return replace(table, values=table.values[first:], calendar=calendar)

    def _informative(self, past: Table) -> pd.DataFrame:
        """The regressors' past, less any that have yet to move, such as a later event's dummy."""
        if self.exog is None:
            return _NO_REGRESSORS
        seen = self.exog.reindex(past.index)
        return seen.loc[:, (seen.max() > seen.min()) | (self.exog.max() == self.exog.min())]


def enter(
    models: Mapping[str, Specification], data: Data, exog: Regressors, exclude: Any
) -> list[Entry]:
    """Check the models, and give each its data."""
    if not isinstance(models, Mapping) or not models:
        raise ModelError('Pass the models by name, as in {"short": AR(1), "long": AR(4)}.')
    if len({str(name) for name in models}) < len(models):
        raise ModelError("Two models have the same name. Rename one of them.")
    table = as_table(data)
    excluded = np.zeros(len(table.values), dtype=bool)
    if exclude is not None:
        excluded = select_rows(table.index, beside(exclude, data), "exclude")
    entries, regressors = [], by_model(exog, models)
    for name, model in models.items():
        if not isinstance(model, Specification):
            what = "a class" if isinstance(model, type) else f"a {type(model).__name__}"
            raise ModelError(
                f"{name!r} is {what}. Pass an unfitted model, such as AR(2) or AutoAR()."
            )
        own = beside(regressors.get(str(name)), data)
        entries.append(
            Entry(str(name), model, table, None if own is None else as_exog(own, table), excluded)
        )
    return entries


def by_model(exog: Regressors, models: Iterable[str]) -> dict[str, Any]:
    """The regressors of each model that has any."""
    names = [str(name) for name in models]
    if not isinstance(exog, Mapping):
        return dict.fromkeys(names, exog)
    given = {str(name): frame for name, frame in exog.items()}
    if unknown := [name for name in given if name not in names]:
        raise ModelError(
            f"exog names {unknown[0]!r}, which is not one of the models {names}. Pass one "
            "DataFrame for all of them, or a dict of DataFrames by model."
        )
    return given


def first_origin(entries: Sequence[Entry], problems: Sequence[Problem], start: Any) -> int:
    """The row of the first forecast. By default the later half is forecast, or its last rows."""
    index = entries[0].table.index
    if start is not None:
        origin = _row_of(index, start)
        if not 0 < origin < len(index):
            raise DataError(
                f"start={start!r} leaves nothing to fit or nothing to forecast. The data has "
                f"{len(index):,} rows, from {show(index[0])} to {show(index[-1])}."
            )
        return origin
    begun = max(problem.design.start for problem in problems)
    for origin in range(
        max((begun + len(index) + 1) // 2, len(index) - DEFAULT_ORIGINS), len(index)
    ):
        with suppress(DataError):
            for entry in entries:
                entry.past(origin)
            return origin
    raise DataError(
        f"{len(index):,} rows are too few to fit every model and keep some to forecast. Use more "
        "rows or fewer lags."
    )


def _row_of(index: pd.Index, start: Any) -> int:
    """A label's row. A whole number that is no label counts the rows of the first fit."""
    if isinstance(start, int | np.integer):
        if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
            is_label = index[0].year <= start <= index[-1].year
            if is_label and start < len(index):
                raise DataError(
                    f"start={start} could be a year or a number of rows. Give the date as text, "
                    f'as in start="{start}".'
                )
        else:
            is_label = index.dtype.kind != "m" and index[0] <= start <= index[-1]
        if not is_label:
            return int(start)
    try:
        return int(select_rows(index, slice(start, None), "start").argmax())
    except DataError as error:
        raise DataError(
            f"start={start!r} matches no row. The data runs from {show(index[0])} to "
            f"{show(index[-1])}. Give one of its dates, or the number of rows before one."
        ) from error


def shared_seed(seed: Seed) -> int:
    """One seed for all the models, so that their order and their number change no result."""
    return int(generator(seed, "contest").integers(2**62))
