"""What a model's draws say about stationarity, persistence, cycles and the long run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from bayests import limits
from bayests.engines.draws import Draws
from bayests.errors import require_count
from bayests.maths import modes, moments
from bayests.maths.arrays import Array, Mask
from bayests.maths.dynamics import Complex, eigenvalues, is_stationary, spectral_radius
from bayests.models.display import Block, Displayed
from bayests.models.explosive import radius_at_mean
from bayests.models.schema import Names, Schema
from bayests.models.shocks import scale_note
from bayests.models.summaries import interval_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayests.models.fit import Fit

#: Draws times the squared size of the companion matrix that about a second of roots allows.
_ROOT_BUDGET = 2_000_000
#: Stationarity is this many times cheaper to decide than the roots are to find.
_CHEAPER = 8
_LEAST_DRAWS = 20


@dataclass(frozen=True, repr=False, eq=False)
class Dynamics(Displayed):
    """The dynamics that each draw implies, on the model's scale.

    Attributes
    ----------
    prob_stationary : the share of `tested` draws whose roots are all inside the unit circle.
    total : the number of draws there were.
    sample : the evenly spaced draws on which all else rests; all of them for a small system.
    stationary : which of `sample` are stationary.
    lags : the largest lag of `acf`.
    """

    schema: Schema
    prob_stationary: float
    tested: int
    total: int
    sample: Draws
    stationary: Mask
    lags: int

    @cached_property
    def roots(self) -> Complex:
        """The eigenvalues (draws, n p) of each draw's companion matrix, largest first."""
        return eigenvalues(self.sample.coefs)

    @cached_property
    def draws(self) -> xr.Dataset:
        """Each quantity by draw, NaN where a draw has none.

        `persistence` is the largest modulus of a root, and `half_life` the steps in which that
        root's mode halves. `cycle_period` and `cycle_modulus` are those of the largest complex
        root, or of the slowest among equals. `long_run_mean` is the mean over the seasons, with any
        regressors at their sample means; a model with a trend has `long_run_slope`, its change per
        step, instead.
        """
        radius = spectral_radius(self.roots)
        cycle = modes.main_cycle(self.roots)
        scalars = {
            "persistence": radius,
            "half_life": np.where(self.stationary, modes.half_life(radius), np.nan),
            "cycle_period": modes.period(cycle),
            "cycle_modulus": np.where(cycle == 0, np.nan, np.abs(cycle)),
        }
        name, weights = self._long_run_weights()
        stable = self.sample.take(np.flatnonzero(self.stationary))
        long_run = self._spread(moments.long_run_mean(stable.coefs, weights @ stable.loadings))
        labelled = {key: xr.DataArray(values, dims="draw") for key, values in scalars.items()}
        return xr.Dataset(
            labelled | {name: self.schema.series_array(long_run, ("draw", "series"), {})}
        )

    @cached_property
    def acf(self) -> xr.DataArray:
        """The implied autocorrelations (draw, lag[, series]); NaN where a draw is not stationary.

        They are those of the series less its trend, seasons and the effect of any regressors.
        """
        stable = self.sample.take(np.flatnonzero(self.stationary))
        gamma = moments.autocovariance(stable.coefs, stable.cov, self.lags)
        values = self._spread(moments.own(moments.correlations(gamma)))
        coords = {"lag": np.arange(self.lags + 1)}
        return self.schema.series_array(values, ("draw", "lag", "series"), coords, "acf")

    def summary(self, prob: float = 0.9) -> pd.DataFrame:
        """Each quantity's median and equal-tailed interval, and the `share` of draws that have it.

        There are no means: near a unit root, half-lives and long-run means have none.
        """
        tables = []
        for name, values in self.draws.data_vars.items():
            kept = values.dropna("draw")
            share = kept.sizes["draw"] / len(self.sample)
            table = interval_table(kept if share else values, prob).drop(columns=["mean", "sd"])
            labels = [f"{name}[{label}]" for label in table.index] if values.ndim > 1 else [name]
            tables.append(table.set_axis(labels).assign(share=share))
        return pd.concat(tables)

    def plot(self, probs: Sequence[float] = (0.5, 0.9), series: Names = None) -> "Figure":
        """The roots, the persistence and cycle period, and the implied ACF of each of `series`."""
        from bayests.plots.dynamics import plot_dynamics

        return plot_dynamics(self, probs, series=series)

    def blocks(self) -> Sequence[Block]:
        design, used = self.sample.design, len(self.sample)
        tested = f"{self.tested:,}" + f" of the {self.total:,}" * (self.tested < self.total)
        lines = [
            f"Probability of stationarity: {self.prob_stationary:.1%}, from {tested} draws.",
            scale_note(design.transform, design.table.names),
            f"The table rests on {used:,} evenly spaced draws." * (used < self.total),
        ]
        legend = (
            "Persistence is the largest modulus of a root, and the cycle is that of the largest "
            "complex root. Times are in steps.\nHalf-life and the long run need a stationary draw, "
            "and a cycle needs a complex root: share is the part of the draws that have one."
        )
        if design.exog is not None and design.terms.trend != "ct":
            legend += "\nThe long-run mean holds the regressors at their sample means."
        return ["\n".join(filter(None, lines)), self.summary(), legend, *self._cautions()]

    def _cautions(self) -> list[str]:
        """Where the table shows the scatter of the draws, and not a trait of the series."""
        cautions, periods = [], self.draws["cycle_period"].dropna("draw").to_numpy()
        if self.sample.design.n > 1 and self.prob_stationary < 0.5:
            cautions.append(
                "Among many uncertain roots the largest is too large, so a persistent but "
                "stationary system often gets a low probability. At the mean coefficients, "
                f"persistence is {radius_at_mean(self.sample):.3f}."
            )
        if len(periods):
            low, high = np.quantile(periods, [0.05, 0.95])
            if high > 2 * low or len(periods) < 0.9 * len(self.sample):
                cautions.append(
                    "The draws do not agree on one cycle. Spare lags and series give complex roots "
                    "even to white noise."
                )
        return cautions

    def _spread(self, values: Array) -> Array:
        """`values` of the stationary draws, put in their places among all the draws."""
        spread = np.full((len(self.sample), *values.shape[1:]), np.nan)
        spread[self.stationary] = values
        return spread

    def _long_run_weights(self) -> tuple[str, Array]:
        """The long-run quantity, and the weight that it gives each term and regressor."""
        design, terms = self.sample.design, self.sample.design.terms
        weights = np.zeros(design.fixed)
        if terms.trend == "ct":
            weights[terms.names.index("trend")] = 1
            return "long_run_slope", weights
        # Waves average to zero, and so do seasonal effects beside an intercept.
        if terms.has_intercept:
            weights[0] = 1
        elif terms.period:
            weights[: terms.period] = 1 / terms.period
        weights[len(terms.names) :] = design.exog_values[design.active].mean(axis=0)
        return "long_run_mean", weights


def dynamics(fit: "Fit", lags: int = 24, draws: int | None = None) -> Dynamics:
    """The posterior of stationarity, roots, persistence, cycle period, long-run mean and ACF.

    Parameters
    ----------
    lags : the largest lag of the implied autocorrelations
    draws : how many evenly spaced draws to find roots for; by default about a second's worth
    """
    return dynamics_of(fit.draws, fit.schema, lags, draws)


def dynamics_of(
    source: Draws, schema: Schema, lags: int = 24, draws: int | None = None
) -> Dynamics:
    """`dynamics` for any draws, such as a prior's."""
    n, lags = source.design.n, require_count("lags", lags, 1, limits.STEPS)
    if draws is None:
        draws = max(_LEAST_DRAWS, _ROOT_BUDGET // max(1, n * source.design.order) ** 2)
    draws = require_count("draws", draws)
    sample = source.thinned(draws)
    cells = len(sample) * (lags + 1) * n**2
    limits.require_room("The autocorrelations", cells, "Ask for fewer lags or draws.")
    # One series needs no matrix powers, so all its draws are tested.
    tested = source if n == 1 else source.thinned(_CHEAPER * draws)
    verdicts = is_stationary(tested.coefs)
    stationary = verdicts if sample is tested else is_stationary(sample.coefs)
    return Dynamics(
        schema, float(verdicts.mean()), len(tested), len(source), sample, stationary, lags
    )
