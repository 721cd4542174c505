"""The regression that an autoregression amounts to, given its first rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayests.data.calendar import show
from bayests.data.table import Future, Table, align
from bayests.data.terms import Terms
from bayests.data.transforms import Transform
from bayests.errors import DataError, ModelError
from bayests.maths.arrays import Array, Indices, Mask
from bayests.maths.conjugate import triangle

_BLOCK_CELLS = 60_000


@dataclass(frozen=True, eq=False)
class Design:
    """`Y = X B + E`, with a row for each time step that has an equation.

    The `k` columns of `X` are the terms, the exogenous regressors, and then every series at the
    first lag, every series at the next, and so on. Rows count from 0 at the table's first row.

    Attributes
    ----------
    exog : regressors by date. Rows past the table's end serve forecasts.
    excluded : the rows that are left out of the likelihood.
    volatility : (rows,) the sd of each row's shock, relative to a future shock's.
    presample : (pad, n) levels assumed before the first row.
    """

    table: Table
    lags: tuple[int, ...]
    terms: Terms
    transform: Transform
    exog: pd.DataFrame | None = None
    excluded: Mask | None = None
    volatility: Array | None = None
    presample: Array | None = None

    @cached_property
    def n(self) -> int:
        """The number of series."""
        return len(self.table.names)

    @cached_property
    def order(self) -> int:
        """The longest lag."""
        return max(self.lags, default=0)

    @property
    def depth(self) -> int:
        """The number of earlier levels that an equation reaches back to."""
        return self.order + int(self.transform.differenced.any())

    @cached_property
    def exog_names(self) -> tuple[str, ...]:
        """The names of the exogenous regressors."""
        return () if self.exog is None else tuple(self.exog.columns)

    @property
    def fixed_names(self) -> tuple[str, ...]:
        """The names of the columns of `X` that are not lags."""
        return self.terms.names + self.exog_names

    @cached_property
    def fixed(self) -> int:
        """The number of columns of `X` that are not lags."""
        return len(self.fixed_names)

    @cached_property
    def k(self) -> int:
        """The number of columns of `X`."""
        return self.fixed + self.n * len(self.lags)

    @property
    def column_names(self) -> tuple[str, ...]:
        """The names of the columns of `[X Y]`."""
        lagged = (f"{name} at lag {lag}" for lag in self.lags for name in self.table.names)
        return (*self.fixed_names, *lagged, *self.table.names)

    @property
    def pad(self) -> int:
        """The number of presample rows: row `t` of the table is row `t + pad` of `levels`."""
        return 0 if self.presample is None else len(self.presample)

    @cached_property
    def levels(self) -> Array:
        """(pad + rows, n) the data after logs."""
        levels = self.transform.to_levels(self.table.values, self.table.names, self.table.index)
        return levels if self.presample is None else np.vstack([self.presample, levels])

    @cached_property
    def values(self) -> Array:
        """(pad + rows, n) the data on the model's scale, after logs and differences."""
        return self.transform.to_model(self.levels)

    @cached_property
    def exog_values(self) -> Array:
        """(rows, exog) the exogenous regressors at the table's rows."""
        if self.exog is None:
            return np.empty((len(self.table.values), 0))
        return self.exog.reindex(self.table.index).to_numpy()

    @cached_property
    def start(self) -> int:
        """The first row with an equation: `depth` rows after every series has begun."""
        begun = int(np.isnan(self.levels).argmin(axis=0).max())
        return max(0, begun + self.depth - self.pad)

    @cached_property
    def active(self) -> Mask:
        """The rows that have an equation, whether or not gaps touch it."""
        active = ~np.isnan(self.exog_values).any(axis=1)
        active[: self.start] = False
        return active if self.excluded is None else active & ~self.excluded

    @cached_property
    def rows(self) -> Indices:
        """The rows with an equation that no gap touches. The closed form uses these."""
        rows = np.flatnonzero(self.active)
        if not self.has_gaps:
            return rows
        broken = np.isnan(self.values).any(axis=1)
        for lag in (0, *self.lags):
            rows = rows[~broken[rows + self.pad - lag]]
        return rows

    @cached_property
    def broken_rows(self) -> Indices:
        """The rows with an equation that a gap touches, up to the last row with any value."""
        if not self.has_gaps:
            return np.empty(0, dtype=np.intp)
        last = np.flatnonzero(~np.isnan(self.table.values).all(axis=1))[-1]
        return np.setdiff1d(np.flatnonzero(self.active[: last + 1]), self.rows)

    @cached_property
    def has_gaps(self) -> bool:
        """Whether any value is missing."""
        return bool(np.isnan(self.levels).any())

    @cached_property
    def bridged(self) -> "Design":
        """This design with each gap bridged by a straight line: a rough guide, never fitted."""
        if not self.has_gaps:
            return self
        values = pd.DataFrame(self.table.values).interpolate().to_numpy()
        return replace(self, table=replace(self.table, values=values))

    @property
    def guide(self) -> "Design":
        """The design that scales are read from: bridged where gaps break most of the rows."""
        return self.bridged if len(self.broken_rows) > len(self.rows) else self

    def fixed_at(self, rows: Indices) -> Array:
        """(len(rows), fixed) the terms and exogenous regressors at rows of the table."""
        terms = self.terms.at(rows)
        return terms if self.exog is None else np.hstack([terms, self.exog_values[rows]])

    def fixed_ahead(self, steps: int, exog: Future | None = None) -> Array:
        """(steps, fixed) the same for the next `steps` rows."""
        terms = self.terms.at(len(self.table.values) + np.arange(steps))
        if self.exog is None:
            if exog is not None:
                raise ModelError("The model was fitted without exog. Forecast without it too.")
            return terms
        index = self.table.calendar.future(steps)
        if exog is None:
            future = self.exog.reindex(index)
        else:
            future = align(exog, index, self.exog_names, "exog", extra_rows=True)
        for row, column in np.argwhere(future.isna().to_numpy())[:1]:
            raise DataError(
                f"The forecast needs the regressor {self.exog_names[column]!r} at "
                f"{show(index[row])}. Pass its future values as exog."
            )
        return np.hstack([terms, future.to_numpy()])

    def matrix(self, rows: Indices | None = None, values: Array | None = None) -> Array:
        """`[X Y]` at `rows` (default: `self.rows`), not scaled by the volatility.

        `values` stands in for `self.values`.
        """
        rows = self.rows if rows is None else rows
        values = self.values if values is None else values
        matrix = np.empty((self.k + self.n, len(rows)))
        matrix[: self.fixed] = self.fixed_at(rows).T
        lagged = matrix[self.fixed :].reshape(len(self.lags) + 1, self.n, len(rows))
        if len(rows) > 500 and rows[-1] - rows[0] == len(rows) - 1:
            for block, lag in zip(lagged, (*self.lags, 0), strict=True):
                block[:] = values[rows[0] + self.pad - lag :][: len(rows)].T
        else:
            reach = self.pad - np.array([*self.lags, 0])
            lagged[:] = values[reach[:, None] + rows].transpose(0, 2, 1)
        return matrix.T

    def scale_at(self, rows: Indices) -> Array:
        """The relative sd of the shocks at `rows`."""
        return np.ones(len(rows)) if self.volatility is None else self.volatility[rows]

    def weighted(self, rows: Indices) -> Array:
        """`[X Y]` at `rows`, each row divided by the relative sd of its shock."""
        matrix = self.matrix(rows)
        return matrix if self.volatility is None else matrix / self.volatility[rows, None]

    @cached_property
    def factor(self) -> Array:
        """(k + n, k + n) the QR factor of the weighted `[X Y]`: all the likelihood needs.

        It is built a block at a time, so memory does not grow with the rows.
        """
        width = self.k + self.n
        size = max(8 * width, _BLOCK_CELLS // width)
        factor = triangle(self.weighted(self.rows[:size]))
        for start in range(size, len(self.rows), size):
            factor = triangle(factor, triangle(self.weighted(self.rows[start : start + size])))
        return factor

    def log_jacobian(self, rows: Indices | None = None) -> Array:
        """For each row, what turns a log density of the weighted `Y` into one of the data."""
        rows = self.rows if rows is None else rows
        jacobian = np.zeros(len(rows))
        if self.transform.logged.any() or self.transform.rooted.any():
            values = self.table.values
            # A root's slope is infinite at 0, so a zero counts as a quarter of the least value.
            least = np.where(values > 0, values, np.inf).min(axis=0)
            zero = np.where(np.isfinite(least), least, 1) / 4
            jacobian -= np.log(self.transform.stretch(values[rows], zero)).sum(axis=1)
        if self.volatility is not None:
            jacobian -= self.n * np.log(self.volatility[rows])
        return jacobian
