"""`AutoAR`: an autoregression that sets itself up from the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bayests.data import screening
from bayests.data.design import Design
from bayests.data.table import Data, Table
from bayests.data.transforms import Transform
from bayests.errors import ModelError, require_choice, require_number
from bayests.maths.arrays import Array
from bayests.maths.local import backcast, fill_gaps, keeps_moving, local_volatility
from bayests.models.display import Block
from bayests.models.problem import Problem
from bayests.models.specification import AR, Specification
from bayests.priors.catalogue import prior_means
from bayests.priors.mixture import MixtureBound, Smoothers, without_gaps
from bayests.workflow.auto.seasons import MOST_PERIODS, lay_out, natural_periods

_SCALES = ("sqrt", None, "log")
#: The log likelihood by which levels or logs must beat square roots.
_MARGIN = 2.0
#: Logs must win by this many residual sums of squares more: undoing them inflates wide intervals.
_LOG_RISK = 25.0
#: The scale is chosen on at most this many of the latest rows.
_RECENT = 2000
#: With more zeros than this, the spikes between them are the signal and not outliers.
_SPARSE = 0.1
#: A row whose volatility rises this many times distorted the fit, which is then repeated.
_WILD, _ROUNDS = 3.0, 4


@dataclass(frozen=True, repr=False)
class AutoAR(Specification):
    """An evidence-weighted mixture of conjugate ARs, for one series.

    The components are centred on exponential smoothers and on mean-reverting models. They differ
    in smoothing, trend, drift, lag order, shrinkage and seasonality. Fitting gives an ordinary
    `Fit`, and `print(fit.model)` shows the weights.

    Parameters
    ----------
    seasonal : True, None, a period, or up to three periods
        True takes the periods from the dates, if there are any. Periods need not be whole.
    transform : "auto", None, "sqrt" or "log"
        The scale on which the series is modelled. "auto" chooses by the likelihood.
    """

    seasonal: bool | float | Sequence[float] | None = True
    transform: str | None = "auto"

    univariate = True
    allows_constant = True

    def __post_init__(self) -> None:
        self._refuse_data(self.seasonal)
        require_choice("transform", self.transform, ("auto", *_SCALES))
        if self.seasonal is None or isinstance(self.seasonal, bool):
            return
        several = isinstance(self.seasonal, list | tuple) or np.ndim(self.seasonal) == 1
        given: Any = self.seasonal if several else [self.seasonal]
        periods = tuple(_checked_period(period) for period in given)
        if len(periods) > MOST_PERIODS:
            raise ModelError(
                f"seasonal lists {len(periods)} periods. Keep the {MOST_PERIODS} strongest."
            )
        object.__setattr__(self, "seasonal", periods if several else periods[0])

    def choose(self, table: Table, exog: Data | None, exclude: Any) -> AR:
        values = table.values[~np.isnan(table.values)]
        seasonal, cycles, lags = lay_out(self._periods(table), len(table.values))
        bare = AR(lags, seasonal=seasonal, presample=np.zeros(lags)).design(table, exog, exclude)
        screening.check_values(bare, self.allows_constant)
        trials = [_try_scale(bare, cycles, transform) for transform in self._scales(values)]
        _, transform, design, sd = max(trials, key=lambda trial: trial.score)

        changing = np.mean(values == 0) <= _SPARSE and keeps_moving(table.values).all()
        volatility, sd = _noise(design, cycles, sd, changing)
        return AR(
            lags,
            Smoothers(sd, cycles),
            seasonal=seasonal,
            transform=transform,
            volatility=volatility,
            presample=design.levels[:lags, 0],
        )

    def problem(self, data: Data, exog: Data | None = None, exclude: Any = None) -> Problem:
        """The chosen model's problem, with the posterior weights recorded in its prior."""
        problem = super().problem(data, exog, exclude)
        prior, bound = problem.model.prior, problem.prior
        assert isinstance(prior, Smoothers)
        assert isinstance(bound, MixtureBound)
        recorded = replace(prior, weights=bound.summarise())
        return replace(problem, model=replace(problem.model, prior=recorded))

    def _periods(self, table: Table) -> Sequence[float]:
        if self.seasonal is True:
            return natural_periods(table)
        return self.seasonal if isinstance(self.seasonal, Sequence) else [self.seasonal or np.inf]

    def _scales(self, values: Array) -> Sequence[str | None]:
        if self.transform != "auto":
            return [self.transform]
        if values.min() < 0:
            return [None]
        # Only square roots keep the forecasts of a series with zeros from going below them.
        return _SCALES if values.min() > 0 else ["sqrt"]

    def blocks(self) -> Sequence[Block]:
        return [
            f"{self!r}: a mixture of conjugate ARs, weighted by the evidence when it is fitted."
        ]


class _Trial(NamedTuple):
    score: float
    transform: str | None
    design: Design
    sd: float


def _try_scale(bare: Design, cycles: tuple[int, ...], transform: str | None) -> _Trial:
    """The design on one scale, scored by the likelihood of its best-fitting prior mean."""
    table, change = bare.table, Transform.of(transform, bare.table.names)
    levels = fill_gaps(change.to_levels(table.values, table.names, table.index)[:, 0], cycles)
    presample = backcast(levels, cycles, bare.order)[:, None]
    design = without_gaps(replace(bare, transform=change, presample=presample), cycles)

    rows = design.rows[-_RECENT:]
    matrix = design.matrix(rows)
    matrix -= matrix.mean(axis=0)
    means = np.vstack(prior_means(design.order, cycles))
    errors = matrix[:, -1:] - matrix[:, design.fixed : -1] @ means.T
    if design.exog is not None:
        exog = matrix[:, len(design.terms.names) : design.fixed]
        errors -= exog @ np.linalg.lstsq(exog, errors)[0]
    squares = float(np.einsum("nc,nc->c", errors, errors).min())
    sd = max((squares / len(rows)) ** 0.5, _least_sd(design))

    score = float(design.log_jacobian(rows).sum() - len(rows) * np.log(sd))
    score -= _MARGIN * (transform != "sqrt") + _LOG_RISK * squares * (transform == "log")
    return _Trial(score, transform, design, sd)


def _noise(
    design: Design, cycles: tuple[int, ...], sd: float, changing: bool | np.bool_
) -> tuple[Array | None, float]:
    """Each row's relative volatility, if it is `changing`, and the sd of a future shock."""
    rows = design.rows
    for _ in range(_ROUNDS):
        residuals = _residuals(design, Smoothers(sd, cycles).bind(design).fitted.mean)
        before = design.scale_at(rows)
        design = replace(design, volatility=local_volatility(residuals) if changing else None)
        shocks, change = residuals[rows] / design.scale_at(rows), design.scale_at(rows) / before
        sd = max(float(np.sqrt(shocks @ shocks / len(rows))), _least_sd(design))
        if change.max() < _WILD * change.mean():
            break
    return design.volatility, sd


def _least_sd(design: Design) -> float:
    """A floor for series that are short enough, or regular enough, to be fitted exactly."""
    levels = design.levels[design.pad :, 0]
    # The square of the floor must not underflow.
    size = max(float(np.abs(levels).max()) or 1e-3, 1e-120)
    if len(design.rows) == 1:
        return 0.05 * (1 if design.transform.logged.any() else size)
    typical = float(np.abs(levels[1:] - levels[:-1]).mean())
    return max(typical / len(levels), 1e-4 * float(np.ptp(levels)), 1e-12 * size)


def _residuals(design: Design, weights: Array) -> Array:
    """(rows,) the one-step errors under the coefficients `weights`; NaN where there is no row."""
    rows, polynomial = design.rows, np.concatenate([[1], -weights[design.fixed :]])
    residuals = np.full(len(design.active), np.nan)
    filtered = np.convolve(design.values[:, 0], polynomial, "valid")
    residuals[rows] = filtered[rows] - design.fixed_at(rows) @ weights[: design.fixed]
    return residuals


def _checked_period(period: object) -> float:
    number = require_number("A seasonal period", period)
    if number < 2:
        raise ModelError(f"A seasonal period must be at least 2, not {period}. Use None for none.")
    return int(number) if number.is_integer() else number
