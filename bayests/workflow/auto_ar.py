"""`AutoAR`: an autoregression that sets itself up from the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayests.data import screening
from bayests.data.design import Design
from bayests.data.table import Data, Table
from bayests.data.transforms import KINDS
from bayests.errors import ModelError, require_choice, require_number
from bayests.maths.arrays import Array, Mask
from bayests.maths.local import backcast, fill_gaps, local_volatility
from bayests.models.display import Block
from bayests.models.specification import AR, Specification
from bayests.priors.mixture import Smoothers, without_gaps
from bayests.workflow.seasons import MOST_PERIODS, Layout, lay_out, natural_periods

_SCALES = tuple(scale for scale in ("sqrt", None, "log") if scale in KINDS)
#: The log evidence by which levels or logs must beat square roots.
_MARGIN = 2.0
#: Logs must win by this many residual sums of squares more: undoing them inflates wide intervals.
_LOG_RISK = 25.0
#: With more zeros than this, the spikes between them are the signal and not outliers.
_SPARSE = 0.1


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
        The scale on which the series is modelled. "auto" chooses by the evidence.
    """

    seasonal: bool | float | Sequence[float] | None = True
    transform: str | None = "auto"

    univariate = True
    allows_constant = True

    def __post_init__(self) -> None:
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
        seen = ~np.isnan(table.values[:, 0])
        layout = lay_out(self._periods(table), len(seen), _most_lags(seen))
        values = table.values[seen, 0]
        trials = [_Trial(table, exog, exclude, layout, scale) for scale in self._scales(values)]
        best = max(trials, key=lambda trial: trial.score)
        return best.finish(reweigh=bool(np.mean(values == 0) <= _SPARSE))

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
        return _SCALES if values.min() > 0 else _SCALES[:1]

    def blocks(self) -> Sequence[Block]:
        return [
            f"{self!r}: a mixture of conjugate ARs, weighted by the evidence when it is fitted."
        ]


class _Trial:
    """The mixture fitted on one scale, with constant volatility."""

    def __init__(
        self, table: Table, exog: Data | None, exclude: Any, layout: Layout, scale: str | None
    ) -> None:
        self.prior = Smoothers(cycles=layout.cycles)
        self.model = AR(layout.lags, self.prior, seasonal=layout.seasonal, transform=scale)
        bare = self.model.design(table, exog, exclude)
        self.presample = backcast(
            fill_gaps(bare.levels[:, 0], layout.cycles), layout.cycles, layout.lags
        )
        design = replace(bare, presample=self.presample[:, None])
        screening.check_values(design, allow_constant=True)
        self.design = without_gaps(design, layout.cycles)
        bound = self.prior.bind(self.design)
        self.law = bound.update(self.design)
        self.score = self.law.log_evidence + float(self.design.log_jacobian().sum())
        self.score -= _MARGIN * (scale != "sqrt")
        if scale == "log":
            self.score -= _LOG_RISK * len(self.design.rows) * bound.scale**2

    def finish(self, reweigh: bool) -> AR:
        """The model with each row's volatility read from the residuals, and its final weights."""
        residuals, design = _residuals(self.design, self.law.mean), self.design
        if reweigh:
            design = replace(design, volatility=local_volatility(residuals))
        shocks = residuals[design.rows] / design.scale_at(design.rows)
        bound = replace(self.prior, scale=float(np.sqrt(np.mean(shocks**2))) or None).bind(design)
        prior = replace(
            self.prior, scale=bound.scale, weights=bound.summarise(bound.update(design))
        )
        return replace(
            self.model, prior=prior, volatility=design.volatility, presample=self.presample
        )


def _residuals(design: Design, weights: Array) -> Array:
    """(rows,) the one-step errors under the coefficients `weights`; NaN where there is no row."""
    rows, polynomial = design.rows, np.concatenate([[1], -weights[design.fixed :]])
    residuals = np.full(len(design.active), np.nan)
    filtered = np.convolve(design.values[:, 0], polynomial, "valid")
    residuals[rows] = filtered[rows] - design.fixed_at(rows) @ weights[: design.fixed]
    return residuals


def _most_lags(seen: Mask) -> float:
    """The longest window that leaves one row complete. The presample completes a first row."""
    if seen[0]:
        return np.inf
    return float(np.diff(np.flatnonzero(np.concatenate([[True], ~seen, [True]]))).max() - 2)


def _checked_period(period: object) -> float:
    number = require_number("A seasonal period", period)
    if number < 2:
        raise ModelError(f"A seasonal period must be at least 2, not {period}. Use None for none.")
    return int(number) if number.is_integer() else number
