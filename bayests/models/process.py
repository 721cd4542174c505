"""An autoregression with known parameters: the theory, by computation."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayests import limits
from bayests.data.calendar import show
from bayests.data.table import as_table
from bayests.errors import DataError, ModelError, require_count
from bayests.maths import dynamics, modes, moments
from bayests.maths.arrays import Array
from bayests.maths.gaussian import Gaussian, covariance_matrix, finite_array, require_one_order
from bayests.maths.randomness import Seed, generator
from bayests.maths.recursion import propagate, recurse
from bayests.maths.responses import accumulate, responses, to_variance_shares
from bayests.models.display import Block, Displayed
from bayests.models.modes import Modes, root_table
from bayests.models.shocks import Order, check_cumulative, identify

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayests.models.graph import Graph

#: The most variables in one joint Gaussian: conditioning costs their cube.
_JOINT_SIZE = 5_000
#: The largest companion matrix, for the same reason.
_STATE_SIZE = limits.REGRESSORS


class Process(Displayed):
    """`y[t] = intercept + coefs[0] y[t-1] + ... + coefs[p-1] y[t-p] + e[t]`, `e ~ N(0, cov)`.

    Parameters
    ----------
    coefs : (p,) for one series, (p, n, n) for several, or (n, n) for one lag
        `coefs[l, i, j]` is the effect of series `j` at lag `l + 1` on series `i`. Empty for
        white noise.
    cov : (n, n), (n,) variances, or one variance
        It may be singular.
    intercept : (n,) or a number
        This is not the mean: see `mean`.
    names : the series' names, optional

    Notes
    -----
    Given as (p,), the process has no series axes in its results. Rows of data are always oldest
    first. A joint `Gaussian` lists series `i` at step `t` (from 0) at position `t * n + i`.
    """

    def __init__(
        self,
        coefs: ArrayLike,
        cov: ArrayLike,
        intercept: ArrayLike = 0,
        names: Sequence[str] | None = None,
    ) -> None:
        lagged, noise = finite_array("coefs", coefs), finite_array("cov", cov)
        self._scalar = lagged.ndim < 2 and noise.ndim == 0
        self._coefs = _lag_matrices(lagged, len(noise) if noise.ndim else 1)
        self.order, self._n = self._coefs.shape[:2]
        self._noise = Gaussian(np.zeros(self._n), covariance_matrix(noise, self._n))
        shift = finite_array("intercept", intercept)
        if shift.shape not in ((), (self._n,)):
            raise ModelError(f"intercept has shape {shift.shape}. Give one number per series.")
        self._intercept = np.broadcast_to(shift, self._n)
        default = ["y"] if self._scalar else [f"y{i + 1}" for i in range(self._n)]
        names = [names] if isinstance(names, str) and self._n == 1 else names
        self.names = tuple(str(name) for name in (default if names is None else names))
        if not len(set(self.names)) == len(self.names) == self._n:
            raise ModelError(f"names must be {self._n} different names, not {names!r}.")
        matrices = coefs if isinstance(coefs, list | tuple) else [coefs]
        require_one_order(pd.Series(index=list(self.names)), *matrices, cov, intercept)
        self.coefs, self.cov = self._trim(self._coefs, 2), self._trim(self._noise.cov, 2)
        self.intercept = self._trim(self._intercept)

    @property
    def companion(self) -> Array:
        """The matrix (n p, n p) that advances the state `(y[t], ..., y[t-p+1])`."""
        return dynamics.companion(self._coefs)

    def first_order(self) -> "Process":
        """The same process with one lag, on the state `(y[t], ..., y[t-p+1])`."""
        if self.order <= 1:
            return self
        pad = (0, self._n * (self.order - 1))
        names = [f"{s} lag {k}" if k else s for k in range(self.order) for s in self.names]
        return Process(
            self.companion, np.pad(self._noise.cov, pad), np.pad(self._intercept, pad), names
        )

    @property
    def eigenvalues(self) -> dynamics.Complex:
        """The companion matrix's eigenvalues (n p,), largest modulus first."""
        return modes.eigensystem(self.companion)[0]

    @cached_property
    def is_stationary(self) -> bool:
        """Whether every eigenvalue is inside the unit circle."""
        return bool(dynamics.is_stationary(self._coefs))

    @property
    def roots(self) -> pd.DataFrame:
        """Each eigenvalue read as decay or growth and as rotation, with half-life and period."""
        return root_table(self.eigenvalues)

    @property
    def fixed_point(self) -> Array:
        """Where the noise-free path stands still, stable or not; the shortest if there are many."""
        return self._trim(modes.fixed_point(self._coefs, self._intercept))

    @property
    def mean(self) -> Array:
        """The stationary mean, `(I - sum(coefs))^-1 intercept`."""
        self._require_stationary("mean", "Use fixed_point or forecast().")
        return self._trim(moments.long_run_mean(self._coefs, self._intercept))

    def centred(self) -> "Process":
        """The process `y - fixed_point`: the same dynamics with no intercept."""
        modes.fixed_point(self._coefs, self._intercept)
        return Process(self.coefs, self.cov, 0, self.names)

    @property
    def stationary_cov(self) -> Array:
        """The stationary covariance of `y[t]`, from the Lyapunov equation `V = F V F' + Q`."""
        return self._trim(self._autocovariance(0)[0], 2)

    def autocovariance(self, lags: int) -> Array:
        """`result[k, i, j] = Cov(y_i[t + k], y_j[t])` for k = 0..lags."""
        return self._trim(self._autocovariance(lags), 2)

    def ccf(self, lags: int) -> Array:
        """`result[k, i, j] = Corr(y_i[t + k], y_j[t])` for k = 0..lags: large if `j` leads `i`."""
        return self._trim(moments.correlations(self._autocovariance(lags)), 2)

    def acf(self, lags: int) -> Array:
        """Each series' autocorrelations (lags + 1[, n]) at lags 0..lags."""
        return self._trim(moments.own(moments.correlations(self._autocovariance(lags))))

    def pacf(self, lags: int) -> Array:
        """Each series' partial autocorrelations (lags + 1[, n]) given its own past alone."""
        acf = self.acf(require_count("lags", lags, 0, limits.LAGS)).reshape(-1, self._n)
        if self._n > 1:
            return moments.partial_autocorrelation(acf)
        # One series' own coefficients give it without the digits that a persistent ACF loses.
        partial = [weights[-1] for weights in dynamics.predictors(self._coefs[None, :, 0, 0])]
        return self._trim(np.vstack([1, *partial[::-1], np.zeros_like(acf)])[: len(acf)])

    def spectrum(self, frequencies: ArrayLike) -> Any:
        """The spectral density (f[, n, n]) at frequencies in cycles per step.

        It integrates to the variance over (-1/2, 1/2). Cross-spectra are complex.
        """
        self._require_stationary("spectrum", "Look at roots instead.")
        at = finite_array("frequencies", frequencies)
        limits.require_room("The spectrum", 2 * at.size * self._width, "Give fewer frequencies.")
        density = moments.spectrum(self._coefs, self._noise.cov, at.ravel())
        density = density.reshape(*at.shape, self._n, self._n)
        return self._trim(density.real, 2) if self._scalar else density

    def irf(
        self, steps: int, kind: str = "cholesky", order: Order = None, cumulative: bool = False
    ) -> Array:
        """Impulse responses (steps + 1[, series, shock]) at horizons 0..steps, as `Fit.irf`."""
        check_cumulative(cumulative)
        impacts, _ = identify(self._noise.cov, self.names, kind, order)
        values = responses(self._coefs, impacts, self._count(steps, 0))
        return self._trim(accumulate(values) if cumulative else values, 2)

    def fevd(self, steps: int, order: Order = None) -> Array:
        """Shares (steps[, series, shock]) of forecast error variance at horizons 1..steps."""
        impacts, _ = identify(self._noise.cov, self.names, "cholesky", order)
        values = responses(self._coefs, impacts, self._count(steps) - 1)
        return self._trim(to_variance_shares(values), 2)

    def simulate(
        self,
        steps: int,
        initial: ArrayLike | Gaussian | None = None,
        seed: Seed = None,
        paths: int | None = None,
    ) -> Array:
        """Draw the next steps: (steps[, n]), or (paths, steps[, n]) if `paths` is given.

        `initial` is what precedes them: at least p rows, one number for all of those rows, a
        `Gaussian` over the p rows, or None for the stationary law.
        """
        steps = require_count("steps", steps, 1, limits.ROWS)
        size = 1 if paths is None else require_count("paths", paths)
        cells = size * (steps + self.order) * self._n
        limits.require_room("The paths", cells, "Ask for fewer steps or paths.")
        rng = generator(seed, "simulate")
        start = self._start(initial).sample(size, rng).reshape(size, self.order, self._n)
        inputs = self._intercept + self._noise.sample(size * steps, rng).reshape(size, steps, -1)
        drawn = propagate(self._coefs, np.moveaxis(start, 0, -1), np.moveaxis(inputs, 0, -1))
        return self._trim(drawn[..., 0] if paths is None else np.moveaxis(drawn, -1, 0))

    def path(self, steps: int, initial: ArrayLike) -> Array:
        """The noise-free path (steps[, n]) after `initial`, which is also the mean forecast."""
        inputs = np.broadcast_to(self._intercept, (self._count(steps), self._n))
        return self._trim(recurse(self._coefs, self._last_rows(initial), inputs))

    def modes(self, steps: int, initial: ArrayLike) -> Modes:
        """`path(steps, initial)` as the fixed point plus one term for each root."""
        point = modes.fixed_point(self._coefs, self._intercept)
        state = (self._last_rows(initial) - point)[::-1].ravel()
        roots, paths = modes.mode_paths(self.companion, state, self._count(steps), self._n)
        return Modes(roots, self._trim(paths), self._trim(point), self.names)

    def joint(self, steps: int, initial: ArrayLike | Gaussian | None = None) -> Gaussian:
        """The law of `steps` consecutive rows: that of `simulate(steps, initial).ravel()`."""
        steps, n = require_count("steps", steps, 1, _JOINT_SIZE // self._n), self._n
        start, (p, root) = self._start(initial), (self.order, self._noise.factor)
        # Each standard normal behind the start or a shock is one path of the recursion.
        before, shocks = start.factor.shape[1], np.kron(np.eye(steps), root)
        history = np.pad(start.factor, ((0, 0), (0, shocks.shape[1])))
        inputs = np.pad(shocks, ((0, 0), (before, 0)))
        width = inputs.shape[1]
        factor = np.zeros((steps, n, 0))
        if width:
            factor = propagate(
                self._coefs, history.reshape(p, n, width), inputs.reshape(steps, n, width)
            )
        mean = self.path(steps, start.mean.reshape(p, n))
        return Gaussian.from_factor(mean.ravel(), factor.reshape(steps * n, width))

    def forecast(self, history: ArrayLike, steps: int) -> Gaussian:
        """The exact joint law of the `steps` rows that follow `history`."""
        return self.joint(steps, self._last_rows(history, "history"))

    def log_likelihood(self, data: ArrayLike, conditional: bool = False) -> float:
        """`log p(first p rows) + sum over later t of log p(y[t] | the p rows before)`.

        The first term uses the stationary law; `conditional=True` leaves it out.
        """
        rows, p = self._rows(data, "data"), self.order
        total = 0.0
        if p and not conditional:
            self._require_stationary("law for its first rows", "Pass conditional=True.")
            first = rows[:p].ravel()
            total = float(self._start(None).marginal(np.arange(first.size)).logpdf(first))
        elif len(rows) <= p:
            raise DataError(f"data has {len(rows)} rows. Give more than the {p} conditioned on.")
        errors = rows[p:] - self._intercept
        for lag in range(1, p + 1 if len(errors) else 0):
            errors -= rows[p - lag : len(rows) - lag] @ self._coefs[lag - 1].T
        return total + float(self._noise.logpdf(errors).sum())

    def graph(self, steps: int) -> "Graph":
        """The directed graph of `joint(steps)`, with nodes such as "y[0]"."""
        from bayests.models.graph import unroll

        return unroll(self._coefs, self._noise.cov, self.names, steps)

    def plot(self) -> "Figure":
        """The roots and unit responses, and the autocorrelations and spectrum if they exist."""
        from bayests.plots.dynamics import plot_process

        return plot_process(self)

    def blocks(self) -> list[Block]:
        kind = f"AR({self.order})" if self._scalar else f"VAR({self.order}) of {self._n} series"
        blocks: list[Block] = [f"{kind}, {'' if self.is_stationary else 'not '}stationary."]
        if self.is_stationary:
            sd = np.sqrt(self._autocovariance(0)[0].diagonal())
            blocks.append(pd.DataFrame({"mean": self.mean, "sd": sd}, index=list(self.names)))
        return [*blocks, self.roots] if self.order else blocks

    @property
    def _width(self) -> int:
        return int(self._n**2 * max(self.order, 1))

    def _trim(self, array: Array, axes: int = 1) -> Array:
        """Drop the trailing series axes of a process that was given without them."""
        return array.reshape(array.shape[:-axes])[()] if self._scalar else array

    def _count(self, steps: int, least: int = 1, name: str = "steps") -> int:
        count = require_count(name, steps, least, limits.STEPS)
        limits.require_room("The result", count * self._width, f"Ask for fewer {name}.")
        return count

    def _require_stationary(self, what: str, remedy: str) -> None:
        if not self.is_stationary:
            raise ModelError(
                f"The process is not stationary (its largest root has modulus "
                f"{abs(self.eigenvalues[0]):.6g}), so it has no {what}. {remedy}"
            )

    def _autocovariance(self, lags: int) -> Array:
        self._require_stationary("stationary covariance", "Use forecast() for a given start.")
        return moments.autocovariance(self._coefs, self._noise.cov, self._count(lags, 0, "lags"))

    def _rows(self, data: ArrayLike, name: str, last: int = limits.ROWS) -> Array:
        """`data` as (rows, n). Of dated rows, only the `last` are needed."""
        if isinstance(data, pd.Series) and set(self.names) <= set(map(str, data.index[: self._n])):
            data = pd.DataFrame([data.to_numpy()], columns=data.index)
        if isinstance(data, pd.DataFrame) and set(self.names) <= set(map(str, data.columns)):
            data = data.rename(columns=str)[list(self.names)]
        if isinstance(data, pd.Series | pd.DataFrame):
            data = _by_date(data, name, last)
        try:
            rows = finite_array(name, data)
        except ModelError as error:
            raise DataError(str(error)) from None
        if rows.ndim < 2 and (self._n == 1 or rows.size in (0, self._n)):
            rows = rows.reshape(-1, self._n)
        if rows.shape[1:] != (self._n,):
            raise DataError(f"{name} has shape {rows.shape}. Give rows of {self._n} series.")
        return rows

    def _last_rows(self, data: ArrayLike, name: str = "initial") -> Array:
        if np.isscalar(data):
            data = np.full((self.order, self._n), data)
        rows = self._rows(data, name, self.order)
        if len(rows) < self.order:
            raise DataError(f"{name} has {len(rows)} rows. Give {self.order}, oldest first.")
        return rows[len(rows) - self.order :]

    def _start(self, initial: ArrayLike | Gaussian | None) -> Gaussian:
        """The law of the p rows before the first step, oldest first."""
        size = self.order * self._n
        if isinstance(initial, Gaussian):
            if len(initial.mean) != size:
                raise ModelError(
                    f"initial has {len(initial.mean)} variables. It needs {size}: {self.order} "
                    f"rows of {self._n} series, oldest first."
                )
            return initial
        if initial is not None or not size:
            rows = self._last_rows(0 if initial is None else initial)
            return Gaussian.from_factor(rows.ravel(), np.zeros((size, 0)))
        self._require_stationary("stationary law to start from", "Pass initial, such as initial=0.")
        cov = moments.stretch_covariance(self._autocovariance(self.order - 1))
        return Gaussian(np.tile(self.mean, self.order), cov)


def _by_date(data: "pd.DataFrame | pd.Series[Any]", name: str, last: int) -> ArrayLike:
    """The `last` rows in the order of their dates, if they have any. None of them may be a gap."""
    if len(data) < 2 or not isinstance(data.index, pd.DatetimeIndex | pd.PeriodIndex):
        return data
    frame = as_table(data).to_frame().tail(last)
    for date in frame.index[frame.isna().any(axis=1)]:
        raise DataError(f"{name} has a gap at {show(date)}. Fill it, or give rows without one.")
    return frame


def _lag_matrices(coefs: Array, n: int) -> Array:
    """`coefs` as (p, n, n); `n` is the number of series that the covariance suggests."""
    if coefs.ndim < 2 and (n == 1 or not coefs.size):
        coefs = coefs.reshape(coefs.size, n, n)
    if coefs.ndim == 2:
        coefs = coefs[None]
    if coefs.ndim != 3 or coefs.shape[1] != coefs.shape[2] or not coefs.shape[1]:
        raise ModelError(
            "coefs must be p numbers with a single variance, or p square matrices with a row and "
            f"a column per series. Its shape reads as {coefs.shape}."
        )
    require_count("The number of series", coefs.shape[1], 1, _STATE_SIZE)
    require_count("Lags times series", coefs.shape[0] * coefs.shape[1], 0, _STATE_SIZE)
    return coefs
