"""Turn what a user passes into checked numbers on a regular calendar."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayests import limits
from bayests.data.calendar import Calendar, as_time_index, regularise, show
from bayests.errors import DataError
from bayests.maths.arrays import Array, Mask

#: Squares of values must stay finite.
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Table:
    """Series on consecutive time steps, oldest first. `values` is (rows, n), NaN at gaps."""

    values: Array
    names: tuple[str, ...]
    calendar: Calendar

    @property
    def index(self) -> pd.Index:
        """The label of each row."""
        return self.calendar.index

    @property
    def period(self) -> int | None:
        """The rows in the calendar's natural season, if it has one."""
        return self.calendar.period

    def head(self, rows: int) -> "Table":
        """The first `rows` rows."""
        return replace(self, values=self.values[:rows], calendar=self.calendar.head(rows))

    def to_frame(self) -> pd.DataFrame:
        """A copy as a DataFrame."""
        return pd.DataFrame(self.values, index=self.index, columns=list(self.names), copy=True)


type Data = Table | pd.DataFrame | pd.Series[Any] | ArrayLike
#: Values for known dates, which can also be a dict by series.
type Future = Data | Mapping[Any, Any]


def as_table(data: Data) -> Table:
    """Check `data`, sort it by time, and open a gap wherever a step is absent."""
    if isinstance(data, Table):
        return data
    values, index, names = _checked(data, "The data", "y")
    calendar, steps = regularise(index, require_values(values, names).any(axis=1))
    if len(calendar.index) != len(values) or steps.min() < 0:
        placed = np.full((len(calendar.index), len(names)), np.nan)
        placed[steps[steps >= 0]] = values[steps >= 0]
        return Table(placed, names, calendar)
    return Table(np.array(values), names, calendar)


def require_values(values: Array, names: Sequence[str]) -> Mask:
    """Which cells hold a value. Each column must have one."""
    present = ~np.isnan(values)
    for name in np.array(names)[~present.any(axis=0)]:
        raise DataError(f"Column {str(name)!r} holds no values. Remove it.")
    return present


def as_frame(data: Data, what: str = "The data", stem: str = "y") -> pd.DataFrame:
    """`data` as finite floats or NaN, with unique text names and an increasing time index."""
    values, index, names = _checked(data, what, stem)
    return pd.DataFrame(values, index=index, columns=list(names), copy=False)


def _checked(data: Data, what: str, stem: str) -> tuple[Array, pd.Index, tuple[str, ...]]:
    """The parts of `as_frame`. Building a DataFrame costs as much as a small model's posterior."""
    frame = _labelled(data, what, stem)
    if frame.size == 0:
        raise DataError(f"{what} is empty. Pass at least one row and one column.")
    if len(frame) > limits.ROWS:
        raise DataError(
            f"{what} has {len(frame):,} rows, past the limit of {limits.ROWS:,}. "
            "Keep the latest rows, or resample to a coarser frequency."
        )
    if isinstance(frame, pd.Series):
        names: tuple[str, ...] = (stem if frame.name is None else str(frame.name),)
        dtypes = [frame.dtype]
    else:
        names, dtypes = tuple(map(str, frame.columns)), frame.dtypes.tolist()
    if len(set(names)) < len(names):
        name = names[pd.Index(names).duplicated().argmax()]
        raise DataError(f"The column name {name!r} is repeated. Rename or remove one of them.")
    index = as_time_index(frame.index)
    if not index.is_unique:
        raise DataError(
            f"{what} has more than one row for {show(index[index.duplicated()][0])}. Remove or "
            "average the repeats; for many series in one long table, use forecast_many."
        )
    if all(dtype.kind in "fiub" for dtype in dtypes):
        values = frame.to_numpy(dtype=float, na_value=np.nan).reshape(len(index), len(names))
    else:
        frame = pd.DataFrame(frame)
        columns = [_numbers(frame.iloc[:, j], name, index) for j, name in enumerate(names)]
        values = np.column_stack(columns)
    if (wild := np.abs(values) > _LARGEST).any():
        row, column = np.argwhere(wild)[0]
        raise DataError(
            f"Column {names[column]!r} is {values[row, column]:g} at {show(index[row])}. Correct "
            f"it, or set it to NaN to leave a gap; values must be within ±{_LARGEST:g}."
        )
    if index.is_monotonic_increasing:
        return values, index, names
    ordered = pd.DataFrame(values, index).sort_index()
    return ordered.to_numpy(), ordered.index, names


def is_labelled(data: Data) -> bool:
    """Whether `data` carries its own time labels and names."""
    return isinstance(data, Table | pd.DataFrame | pd.Series)


def beside(values: Any, data: Data) -> Any:
    """`values` with the labels of `data`, if it is an array with a row for each of its rows.

    It then follows those rows when they are sorted, or when absent dates open gaps between them.
    """
    plain = isinstance(values, np.ndarray | pd.Index | list | tuple | range)
    if not (plain and isinstance(data, pd.DataFrame | pd.Series)):
        return values
    if not getattr(values, "ndim", 1) or len(values) != len(data):
        return values
    return _labelled(values, "exog", "x").set_axis(_labelled(data, "The data", "y").index)


def _labelled(data: Any, what: str, stem: str) -> "pd.DataFrame | pd.Series[Any]":
    if isinstance(data, Table):
        return data.to_frame()
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.Series):
        return data
    if isinstance(data, pd.DataFrame):
        return _dated(data) if data.index.dtype.kind in "iu" else data
    if isinstance(data, Mapping):
        raise DataError(f"{what} is a dict. Pass pandas.DataFrame(the_dict, index=dates).")
    try:
        array = (
            np.ma.filled(data.astype(float), np.nan)
            if np.ma.isMaskedArray(data)
            else np.asarray(data)
        )
    except ValueError as error:
        raise DataError(f"{what} has rows of unequal length. Pass a rectangular table.") from error
    if array.ndim not in (1, 2):
        shape = f" of shape {array.shape}" if array.ndim else ""
        hint = " Load files with bayests.read." if isinstance(data, str | PathLike) else ""
        raise DataError(
            f"{what} must be a Series, a DataFrame, or an array with a row for each time step, "
            f"not {type(data).__name__}{shape}.{hint}"
        )
    if array.ndim == 1:
        return pd.Series(array)
    return pd.DataFrame(array, columns=[f"{stem}{j + 1}" for j in range(array.shape[1])])


def _dated(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` indexed by its column of dates, if it has just one."""
    dated = [dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype) for dtype in frame.dtypes]
    return frame.set_index(frame.columns[dated.index(True)]) if sum(dated) == 1 else frame


def _numbers(column: "pd.Series[Any]", name: str, index: pd.Index) -> Array:
    numbers = pd.to_numeric(column, errors="coerce")
    unusable = numbers.isna() | (column.dtype.kind in "Mm") | (numbers.dtype.kind == "c")
    for row in np.flatnonzero(unusable & column.notna())[:1].tolist():
        raise DataError(
            f"Column {name!r} holds {column.iloc[row]!r} at {show(index[row])}, which is not a "
            "number. Correct it, set it to NaN to leave a gap, or leave the column out."
        )
    return numbers.to_numpy(dtype=float, na_value=np.nan)


def align(
    data: Future, index: pd.Index, names: Sequence[str] | None, what: str, extra_rows: bool
) -> pd.DataFrame:
    """Match `data` to `index` and `names` by label, or by position if it has no labels.

    Absent rows and columns come back as NaN. Unknown columns are an error, and so are unknown
    rows unless `extra_rows`. A dict is read by `by_series`.
    """
    if isinstance(data, Mapping):
        data = by_series(data, index, what)
    frame = as_frame(data, what, stem="x")
    if not is_labelled(data):
        shape = (len(index), frame.shape[1] if names is None else len(names))
        if frame.shape != shape:
            raise DataError(
                f"{what} has shape {frame.shape}, but needs {shape}. "
                "Pass that shape, or a DataFrame to match by label."
            )
        return pd.DataFrame(
            frame.to_numpy(), index, list(frame.columns if names is None else names)
        )
    if names is not None and len(names) == 1 and isinstance(data, pd.Series) and data.name is None:
        frame.columns = pd.Index(names)
    names = list(frame.columns if names is None else names)
    for name in frame.columns.difference(names):
        raise DataError(f"{what} has the unknown column {name!r}. Its columns can be {names}.")
    frame.index = like(frame.index, index)
    if not frame.index.is_unique:
        raise DataError(f"{what} has several rows in one period. Give one row for each.")
    naive = {each.tz is None for each in (frame.index, index) if isinstance(each, pd.DatetimeIndex)}
    if len(naive) > 1:
        raise DataError(
            f"Only one of {what} and the data has a time zone. Match them with tz_localize."
        )
    known = frame.index.isin(index)
    if not known.any() or not (extra_rows or known.all()):
        raise DataError(
            f"{what} has a row for {show(frame.index[~known][0])}, which is not among the steps "
            f"from {show(index[0])} to {show(index[-1])}. Label its rows with those."
        )
    return frame.reindex(index=index, columns=names)


def like(labels: pd.Index, index: pd.Index) -> pd.Index:
    """Dates or periods in `labels` as the dates, periods or time zone that `index` uses."""
    if isinstance(labels, pd.PeriodIndex) and isinstance(index, pd.DatetimeIndex):
        return _as_dates(labels, index)
    if isinstance(labels, pd.DatetimeIndex):
        if isinstance(index, pd.PeriodIndex):
            return labels.tz_localize(None).to_period(index.freqstr)
        if isinstance(index, pd.DatetimeIndex) and labels.tz is not None and index.tz is not None:
            return labels.tz_convert(index.tz)
    return labels


def _as_dates(periods: pd.PeriodIndex, dates: pd.DatetimeIndex) -> pd.Index:
    """Each period as the one of `dates` in it, or else its start; as it is at another frequency."""
    own = dates.tz_localize(None).to_period(periods.freqstr)
    if len(own) > 1 and np.diff(own.asi8).min() != 1:
        return periods
    places = own.get_indexer(periods)
    starts = periods.to_timestamp().tz_localize("UTC" if dates.tz else None)
    return dates[places].where(places >= 0, like(starts, dates))


def like_table(labels: pd.Index, table: Table) -> pd.Index:
    """`like`, for labels that may run past the table's end."""
    index = table.index
    if isinstance(labels, pd.PeriodIndex):
        index = index.append(table.calendar.future(len(labels)))
    return like(labels, index)


def by_series(entries: Mapping[Any, Any], index: pd.Index, what: str) -> pd.DataFrame:
    """A column on `index` for each entry, NaN where the entry says nothing.

    An entry is one number for every step, a list for the first steps, or values by date.
    """
    columns = {name: _column(each, index, f"{what}.{name}") for name, each in entries.items()}
    return pd.DataFrame(columns, index)


def _column(entry: Any, index: pd.Index, what: str) -> Array:
    if isinstance(entry, pd.Series):
        return align(entry, index, None, what, extra_rows=False).to_numpy()[:, 0]
    places: list[tuple[Any, Any]] = [(slice(None), entry)]
    if isinstance(entry, Mapping):
        places = [(select_rows(index, label, what), value) for label, value in entry.items()]
    elif pd.api.types.is_list_like(entry):
        places = list(enumerate(entry))
        if len(places) > len(index):
            raise DataError(f"{what} has {len(places)} values for {len(index)} steps. Add steps.")
    column = np.full(len(index), np.nan)
    for place, value in places:
        if isinstance(value, bool) or not isinstance(value, Real | None):
            raise DataError(f"{what} holds {value!r}. Give numbers, with nan for a free step.")
        column[place] = value
    return column


def select_rows(index: pd.Index, labels: Any, what: str) -> Any:
    """The rows named by a label, a span such as "2020", a slice, a list of these, or a mask."""
    chosen = pd.Series(False, index=index)
    several = pd.api.types.is_list_like(labels)
    if several and not isinstance(labels, np.ndarray | pd.Series | pd.DataFrame):
        labels = list(labels)
    if several and _is_mask(labels):
        return _masked_rows(index, labels, what)
    for label in labels if several else [labels]:
        ends = (label.start, label.stop) if isinstance(label, slice) else (label, label)
        try:
            span = slice(*(_as_label(end, index, last) for last, end in enumerate(ends)))
            found = len(chosen.loc[span]) > 0 and getattr(label, "step", None) is None
        except (AttributeError, KeyError, TypeError, ValueError, pd.errors.InvalidIndexError):
            found = False
        if not found:
            raise DataError(
                f"{what} names {label!r}, which matches no row. The data runs from "
                f"{show(index[0])} to {show(index[-1])}."
            )
        chosen.loc[span] = True
    return chosen.to_numpy()


def _is_mask(labels: Any) -> bool:
    """Whether `labels` holds booleans, or more zeros and ones than could be meant as labels."""
    values = labels if isinstance(labels, list) else np.ravel(labels)
    kind = pd.api.types.infer_dtype(values)
    numbers = kind in ("integer", "floating") and len(values) > 2
    return kind == "boolean" or (numbers and bool(np.isin(values, (0, 1)).all()))


def _masked_rows(index: pd.Index, mask: Any, what: str) -> Mask:
    marks = align(mask, index, None, what, extra_rows=True).to_numpy()
    if marks.shape[1] > 1:
        raise DataError(f"{what} has {marks.shape[1]} columns. Mark whole rows, with one column.")
    return np.asarray(marks[:, 0] == 1)


def _as_label(label: Any, index: pd.Index, last: int) -> Any:
    """The first or `last` end of a label's span, in a form by which pandas can slice `index`."""
    if not isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return float(label) if isinstance(label, str) else label
    # pandas would read "2020Q2" as a quarter of the fiscal year that the index's freq implies.
    if isinstance(label, str) and re.fullmatch(r"\d{4}[- ]?[Qq][1-4]", label):
        label = pd.Period(label.upper().replace(" ", ""), "Q")
    if isinstance(label, pd.Period) and isinstance(index, pd.DatetimeIndex):
        return (label.end_time if last else label.start_time).tz_localize(index.tz)
    return label if label is None or isinstance(label, pd.Timestamp) else str(label)


def as_exog(exog: Data, table: Table) -> pd.DataFrame:
    """Regressors labelled like the table's rows. Rows before and after the table are kept."""
    frame = as_frame(exog, "exog", stem="x")
    matched = align(exog, table.index, None, "exog", extra_rows=True)
    if not is_labelled(exog):
        return matched
    return frame.set_axis(like_table(frame.index, table))
