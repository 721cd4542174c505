"""Forecast many separate series from one long table, on one core, several, or a cluster."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayests import limits
from bayests.data.calendar import Calendar, as_time_index, regularise, show
from bayests.data.table import Table, as_table
from bayests.engines import paths
from bayests.errors import DataError, ModelError, require_count, warn
from bayests.maths.arrays import Array, Indices
from bayests.maths.quantiles import quantiles
from bayests.maths.randomness import Seed, generator
from bayests.maths.threads import one_thread
from bayests.models.forecast import check_levels
from bayests.models.problem import Sampling
from bayests.models.specification import Specification
from bayests.progress import progress

#: The most series in one task: enough to hide the cost of sending it, few enough to show progress.
_CHUNK = 100
_CHAINS = 4
#: Values below this size need none of the checks of `as_table`, which cost more than many fits.
_ORDINARY = 1e30


def forecast_many(
    frame: pd.DataFrame,
    model: Specification,
    steps: int,
    quantiles: float | Sequence[float] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    period: int | None = None,
    n_jobs: int = 1,
    seed: Seed = None,
    *,
    id_col: str = "unique_id",
    time_col: str = "ds",
    target_col: str = "y",
    draws: int = 1000,
    method: str = "auto",
    progressbar: bool = True,
) -> pd.DataFrame:
    """Fit `model` to each series of a long table, and forecast it from its own last date.

    Parameters
    ----------
    frame : DataFrame
        A row for each series and date, in any order. Other columns are ignored.
    period : int, optional
        The rows in a season, in place of what the dates imply; 1 for none. `AutoAR()` and
        `seasonal=True` use it.
    n_jobs : int
        The number of processes, or -1 for one on each core. Inside
        `joblib.parallel_config(backend="dask")` the cluster does the work.
    seed : optional
        Each series' random stream depends on the seed and its id, and on nothing else.
    draws : int
        The paths simulated for each series, rounded up to a multiple of 4.

    Returns
    -------
    DataFrame
        The id, the date, `mean` and `q0.1`, `q0.2`, ..., sorted by id and date. A series that fails
        has no rows, and a record of its id and `cause` in `attrs["failures"]`. Doubts about a
        series that was forecast, such as poor convergence, are in `attrs["cautions"]`.
    """
    from joblib import Parallel, delayed, effective_n_jobs

    if not isinstance(model, Specification):
        raise ModelError(f"model must be a model such as bayests.AutoAR(), not {model!r}.")
    if require_count("n_jobs", n_jobs, least=-limits.SERIES) == 0:
        raise ModelError("n_jobs cannot be 0. Use 1 for this process, or -1 for every core.")
    levels = quantile_columns(quantiles)
    job = _Job(
        model,
        require_count("steps", steps, most=limits.STEPS),
        np.array(list(levels.values())),
        None if period is None else require_count("period", period, most=limits.ROWS),
        Sampling(method, math.ceil(require_count("draws", draws) / _CHAINS), _CHAINS),
        int(generator(seed, "many").integers(2**63)),
        str(target_col),
    )
    columns = ["mean", *levels]
    for name in (id_col, time_col, target_col):
        if not isinstance(name, Hashable):
            raise ModelError(f"{name!r} is not one column's name. Join those columns into one.")
    for name in {id_col, time_col} & {"cause", *columns}:
        raise ModelError(f"The result has a {name!r} of its own. Rename that column of frame.")
    panel = _Panel.of(frame, id_col, time_col, target_col)
    count, remedy = len(panel.ids), "Use fewer steps, quantiles, draws or series."
    limits.require_room(f"{draws:,} paths of {steps:,} steps", draws * job.steps, remedy)
    limits.require_room(f"{count:,} forecasts", count * job.steps * len(columns), remedy)

    size = min(_CHUNK, math.ceil(count / (8 * max(1, effective_n_jobs(n_jobs)))))
    tasks = map(delayed(_run), panel.tasks(job, size))
    results = Parallel(n_jobs, return_as="generator", batch_size=1, max_nbytes=None)(tasks)
    parts = list(progress(results, count, "Forecasting", progressbar, lambda part: len(part.done)))
    return _assemble(parts, panel, job.steps, [id_col, time_col, *columns])


def quantile_columns(levels: float | Sequence[float]) -> dict[str, float]:
    """The distinct levels, checked, by the names of their columns."""
    return {f"q{level:.12g}": level for level in check_levels(levels)}


class _Panel(NamedTuple):
    """A long table by series. Series `i` has the rows `order[bounds[i] : bounds[i + 1]]`."""

    ids: pd.Index
    bounds: Indices
    order: Indices
    dates: pd.Index
    date_codes: Indices
    values: NDArray[Any]

    @classmethod
    def of(cls, frame: Any, *names: str) -> "_Panel":
        frame = frame.to_pandas() if hasattr(frame, "to_pandas") else frame
        if not isinstance(frame, pd.DataFrame):
            raise DataError(
                f"frame must be a DataFrame with the columns {list(names)}, not a "
                f"{type(frame).__name__}."
            )
        if len(set(names)) < len(names):
            raise ModelError(f"id_col, time_col and target_col must differ, not be {names}.")
        ids, dates, values = (_column(frame, name) for name in names)
        if not len(frame):
            raise DataError("frame is empty. Pass a row for each series and date.")
        codes, labels = pd.factorize(ids, sort=True)
        if codes.min() < 0:
            raise DataError(
                f"Row {codes.argmin() + 1} has no {names[0]!r}. Give it one or remove the row."
            )
        bounds = np.concatenate([[0], np.bincount(codes).cumsum()])
        order = np.argsort(codes, kind="stable")
        codes, distinct = pd.factorize(dates, use_na_sentinel=False)
        numeric = values.dtype.kind in "fiub"
        array = values.to_numpy(float, na_value=np.nan) if numeric else values.to_numpy(object)
        return cls(pd.Index(labels), bounds, order, pd.Index(distinct), codes, array)

    def tasks(self, job: "_Job", size: int) -> Iterator["_Task"]:
        """`size` series at a time. Their data is copied only when a worker is ready for it."""
        for first in range(0, len(self.ids), size):
            bounds = self.bounds[first : first + size + 1]
            rows = self.order[bounds[0] : bounds[-1]]
            codes, used = pd.factorize(self.date_codes[rows])
            ids = self.ids[first : first + size].tolist()
            yield _Task(
                job, ids, bounds - bounds[0], self.dates.take(used), codes, self.values[rows]
            )


def _column(frame: pd.DataFrame, name: str) -> Any:
    found = list(frame.columns).count(name)
    if found > 1:
        raise DataError(f"The column name {name!r} is repeated. Rename or remove one of them.")
    if not found and name not in frame.index.names:
        raise DataError(
            f"frame has no column {name!r}; it has {list(frame.columns[:20])}. Name its columns "
            "with id_col, time_col and target_col, or melt a wide table into a long one."
        )
    return frame[name] if found else frame.index.get_level_values(name)


@dataclass(frozen=True, eq=False)
class _Job:
    """What is done to every series."""

    model: Specification
    steps: int
    levels: Array
    period: int | None
    sampling: Sampling
    seed: int
    name: str

    def seasoned(self, calendar: Calendar) -> Calendar:
        """`calendar` with the season that was asked for."""
        if self.period is None or self.period == calendar.period:
            return calendar
        if self.period > 1 and calendar.index.dtype.kind not in "iuf":
            # A calendar reads seasons from its dates, which know nothing of this one.
            rows = len(calendar.index)
            calendar = regularise(pd.RangeIndex(1, rows + 1), np.ones(rows, dtype=bool))[0]
        return replace(calendar, period=self.period if self.period > 1 else None)

    def forecast(self, key: Any, table: Table) -> tuple[Array, list[str]]:
        """The mean and quantiles (steps, 1 + levels) of one series, and any doubts about them."""
        rng = generator(self.seed, str(key))
        problem = self.model.problem(table)
        draws, _, findings = problem.sample(self.sampling, rng)
        drawn = paths.forecast(draws, problem.design.fixed_ahead(self.steps), rng)
        summary = np.column_stack([drawn.mean(axis=0), quantiles(drawn, self.levels)])
        return summary, [doubt for doubt in (problem.prior_dominates, *findings) if doubt]


class _Task(NamedTuple):
    """Some series, and the job to do on them.

    It must stay one tuple. joblib's Dask backend scatters any large argument that can be weakly
    referenced, which a tuple cannot, and scattered data is lost with the worker that holds it.
    """

    job: _Job
    ids: list[Any]
    bounds: Indices
    dates: pd.Index
    date_codes: Indices
    values: NDArray[Any]


class _Part(NamedTuple):
    """A task's results. `dates` and `summaries` cover the series that are `done`."""

    done: list[bool]
    dates: list[pd.Index]
    summaries: Array
    failures: list[tuple[Any, str]]
    cautions: list[tuple[Any, str]]


class _Dates:
    """One run of dates, read once for all the series of a task that share it."""

    def __init__(self, labels: pd.Index, job: _Job) -> None:
        index = as_time_index(labels)
        self.job, self.order = job, index.argsort()
        self.index = index.take(self.order)
        if not self.index.is_unique:
            repeated = show(self.index[self.index.duplicated()][0])
            raise DataError(f"There is more than one row for {repeated}. Remove or average them.")
        self.complete: tuple[Calendar, pd.Index] | None = None

    def table(self, values: NDArray[Any]) -> tuple[Table, pd.Index]:
        """The series with these values, and the labels of its forecast."""
        job, values = self.job, values[self.order]
        if values.dtype.kind == "f" and np.abs(values).max() < _ORDINARY:
            if self.complete is None:
                calendar = regularise(self.index, np.ones(len(values), dtype=bool))[0]
                self.complete = job.seasoned(calendar), calendar.future(job.steps)
            if len(self.complete[0].index) == len(values):
                return Table(values[:, None], (job.name,), self.complete[0]), self.complete[1]
        table = as_table(pd.Series(values, self.index, name=job.name))
        future = table.calendar.future(job.steps)
        return replace(table, calendar=job.seasoned(table.calendar)), future


def _run(task: _Task) -> _Part:
    job, known = task.job, dict[bytes, _Dates]()
    done, futures, summaries, failures, cautions = [], [], [], [], []
    # One thread is faster on matrices this small, and rounds alike in every worker.
    with one_thread():
        for key, first, end in zip(task.ids, task.bounds[:-1], task.bounds[1:], strict=True):
            codes = task.date_codes[first:end]
            try:
                if (run := codes.tobytes()) not in known:
                    known[run] = _Dates(task.dates.take(codes), job)
                table, future = known[run].table(task.values[first:end])
                summary, doubts = job.forecast(key, table)
                doubts += _unwritten_zeros(table, end - first)
            except Exception as error:  # Whatever goes wrong, it must stop no other series.
                ours = isinstance(error, DataError | ModelError)
                failures.append((key, str(error) if ours else f"{type(error).__name__}: {error}"))
                done.append(False)
            else:
                done.append(True)
                futures.append(future)
                summaries.append(summary)
                cautions += [(key, doubt) for doubt in doubts]
    dates = [futures[0].append(futures[1:])] if futures else []
    return _Part(done, dates, np.reshape(summaries, (-1, 1 + len(job.levels))), failures, cautions)


def _unwritten_zeros(table: Table, rows: int) -> list[str]:
    """Sales are often listed only when there are some, and gaps in their place bias the level."""
    steps = len(table.values)
    if rows > 0.95 * steps or (table.values <= 0).any():
        return []
    return [
        f"{steps - rows:,} of its {steps:,} dates have no row, and were taken as unknown. If they "
        "stand for zero, add rows of 0, or the forecast is too high."
    ]


def _assemble(parts: list[_Part], panel: _Panel, steps: int, columns: list[str]) -> pd.DataFrame:
    summaries = np.vstack([part.summaries for part in parts])
    result = pd.DataFrame(summaries, columns=columns[2:], copy=False)
    dates = [index for part in parts for index in part.dates] or [panel.dates[:0]]
    done = np.concatenate([part.done for part in parts])
    result.insert(0, columns[0], panel.ids[done].repeat(steps))
    result.insert(1, columns[1], dates[0].append(dates[1:]))
    for kind, verdict in (("failures", "could not be forecast"), ("cautions", "call for caution")):
        found = [pair for part in parts for pair in getattr(part, kind)]
        # Records, since a DataFrame in attrs would break pandas.concat and to_parquet.
        result.attrs[kind] = [{columns[0]: key, "cause": cause} for key, cause in found]
        if found:
            warn(
                f"{len(dict(found)):,} of {len(done):,} series {verdict}; the result's "
                f'attrs["{kind}"] lists them. The first is {found[0][0]!r}: {found[0][1]}'
            )
    return result
