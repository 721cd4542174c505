"""Posterior-predictive forecasts and scenarios."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from bayests import limits
from bayests.data.calendar import show
from bayests.data.design import Design
from bayests.data.table import Future, align, by_series
from bayests.engines import paths
from bayests.errors import DataError, ModelError, counted, require_count
from bayests.maths.arrays import Array
from bayests.maths.quantiles import quantiles
from bayests.maths.randomness import Seed, generator
from bayests.models.display import Block, Displayed
from bayests.models.explosive import PAST_UNIT_ROOTS, share_beyond
from bayests.models.schema import SAMPLE_DIMS, Names, by_chain
from bayests.models.summaries import entry_index, interval_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayests.models.fit import Fit


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Displayed):
    """Joint paths of the future in the data's own units, one for each posterior draw.

    Attributes
    ----------
    paths : (draws, steps, n) the paths as a plain array. `draws` has them labelled.
    index : the dates of the steps.
    given : the scenario's conditions, if any.
    """

    fit: "Fit"
    paths: Array
    index: pd.Index
    given: pd.DataFrame | None = None

    @cached_property
    def draws(self) -> xr.DataArray:
        """The paths, with dims (chain, draw, time), and `series` for a VAR."""
        values = by_chain(self.paths, self.fit.draws.chains)
        coords = {"time": self.index.rename("time")}
        return self.fit.schema.series_array(values, (*SAMPLE_DIMS, "time", "series"), coords, "y")

    @cached_property
    def idata(self) -> xr.DataTree:
        """The fit's groups, with the paths as `y` in `predictions`."""
        tree = self.fit.idata.copy()
        tree["predictions"] = xr.DataTree(self.draws.to_dataset())
        return tree

    @cached_property
    def explosive_share(self) -> float:
        """The share of draws with a root outside the unit circle. None is dropped.

        For a large system it is estimated from at least 100 evenly spaced draws.
        """
        return self._explosive(PAST_UNIT_ROOTS)

    def _explosive(self, radius: float) -> float:
        return share_beyond(self.fit.draws, radius, least=100)

    def summary(self, prob: float = 0.9) -> pd.DataFrame:
        """The mean, sd, median and equal-tailed `prob` interval at each date (and series)."""
        return interval_table(self.draws, prob)

    def quantiles(self, q: float | Sequence[float] = (0.05, 0.5, 0.95)) -> pd.DataFrame:
        """A column for each level in `q`, and a row for each date (and series)."""
        levels = check_levels(q)
        index = entry_index(self.draws, list(self.draws.dims[2:]))
        return pd.DataFrame(quantiles(self.paths, levels), index, pd.Index(levels, name="quantile"))

    def plot(
        self,
        probs: Sequence[float] = (0.5, 0.8, 0.95),
        history: int | None = None,
        series: Names = None,
    ) -> "Figure":
        """A fan chart with the last `history` rows of data, and a panel for each of `series`."""
        from bayests.plots.forecast import plot_forecast

        return plot_forecast(self, check_levels(probs).tolist(), history, series)

    @property
    def notes(self) -> list[str]:
        """What the paths are conditional on, and the share of them that is explosive."""
        notes = []
        if self.given is not None and (cells := self.given.notna().to_numpy()).any():
            names = ", ".join(self.given.columns[cells.any(axis=0)])
            notes.append(f"Conditional on {counted(cells.sum(), 'given value')} of {names}.")
            spread = np.nanstd(self.fit.design.table.values, axis=0)
            if (np.ptp(self.paths[:, cells], axis=0) > 1e-6 * spread[np.nonzero(cells)[1]]).any():
                notes[-1] += " The paths scatter around any that were given with an sd."
        if self.fit.draws.nu is not None and self.fit.design.transform.logged.any():
            notes.append(
                "A logged series with Student-t shocks has no mean or sd: read the median."
            )
        if self.explosive_share > 0:
            advice = (
                "Far ahead, the median is a better guide than the mean."
                if self._explosive(1.02) > 0.01
                else "They are barely so, as is usual near a unit root."
            )
            share = f"{self.explosive_share:.1%}" if self.explosive_share >= 1e-3 else "Under 0.1%"
            notes.append(f"{share} of the draws are explosive; all are kept. {advice}")
        return notes

    def blocks(self, prob: float = 0.9) -> Sequence[Block]:
        head = (
            f"Forecast from {show(self.index[0])} to {show(self.index[-1])}: "
            f"{len(self.paths):,} joint paths, with {100 * prob:g}% equal-tailed intervals."
        )
        return ["\n".join([head, *self.notes]), self.summary(prob)]


def check_levels(q: Any) -> Array:
    """Probabilities as a vector, or a `ModelError`."""
    levels = np.atleast_1d(q)
    if (
        levels.dtype.kind not in "fi"
        or levels.ndim != 1
        or not np.all((levels >= 0) & (levels <= 1))
    ):
        raise ModelError(f"Levels must be probabilities between 0 and 1, not {q!r}.")
    return np.asarray(levels, dtype=float)


def forecast(
    fit: "Fit", steps: int, exog: Future | None, given: Future | None, given_sd: Any, seed: Seed
) -> Forecast:
    """See `Fit.forecast`."""
    design, steps = fit.design, require_count("steps", steps, most=limits.STEPS)
    limits.require_room(
        f"{len(fit.draws):,} paths of {steps:,} steps",
        len(fit.draws) * (steps + design.depth) * design.n,
        "Use fewer steps, or fit with fewer draws.",
    )
    index, conditions, frame = design.table.calendar.future(steps), None, None
    if given is not None:
        frame = align(given, index, design.table.names, "given", extra_rows=False)
        conditions = _conditions(design, frame, given_sd)
    elif given_sd is not None:
        raise ModelError("given_sd is the uncertainty of given, so it needs given.")
    ahead = design.fixed_ahead(steps, exog)
    values = paths.forecast(fit.draws, ahead, generator(seed, "forecast"), conditions)
    return Forecast(fit, values, index, frame)


def _conditions(design: Design, given: pd.DataFrame, given_sd: Any) -> paths.Conditions:
    names, values = design.table.names, given.to_numpy()
    if isinstance(given_sd, dict):
        given_sd = _sd_by_series(given_sd, given.index)
    if given_sd is None or isinstance(given_sd, int | float | np.number):
        sd = np.full(values.shape, given_sd or 0, dtype=float)
    else:
        sd = align(given_sd, given.index, names, "given_sd", extra_rows=False).fillna(0).to_numpy()
    if not np.all(np.isfinite(sd) & (sd >= 0)):
        raise DataError("given_sd must be finite and not negative. Use 0 for an exact condition.")

    levels = design.transform.to_levels(values, names, given.index)
    # For a logged series the reading's error is log-normal, with the same relative sd.
    return paths.Conditions(levels, sd / design.transform.stretch(values, np.where(sd, sd / 4, 1)))


def _sd_by_series(given_sd: dict[Any, Any], index: pd.Index) -> pd.DataFrame:
    """As `by_series`, but a list has one number, or one for each step."""
    entries = dict(given_sd)
    for name, sd in given_sd.items():
        shape = () if isinstance(sd, pd.Series) else np.shape(np.asarray(sd, dtype=object))
        if shape not in ((), (1,), (len(index),)):
            found = f"has length {shape[0]}" if len(shape) == 1 else f"has shape {shape}"
            raise DataError(
                f"given_sd for {name!r} {found}, but the forecast has {len(index)} steps. "
                "Give one number, one for each step, or a Series by date."
            )
        if shape == (1,):
            entries[name] = sd[0]
    return by_series(entries, index, "given_sd")
