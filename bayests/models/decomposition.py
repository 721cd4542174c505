"""The historical decomposition: which shocks moved each series, and when."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from bayests import limits
from bayests.data.calendar import show
from bayests.data.unknowns import Unknowns
from bayests.engines import paths
from bayests.engines.draws import Draws
from bayests.errors import DataError, require_count
from bayests.maths.arrays import Array, Mask
from bayests.maths.randomness import Seed, generator
from bayests.maths.recursion import recurse
from bayests.maths.responses import contributions
from bayests.models.display import Block, Displayed
from bayests.models.responses import label_by_shock
from bayests.models.schema import SAMPLE_DIMS, Names, by_chain
from bayests.models.shocks import Order, identify, order_note, scale_note
from bayests.models.summaries import interval_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayests.models.fit import Fit

#: By default the draws are thinned until the result holds about this many numbers (100 MB).
_DEFAULT_CELLS = 12_500_000
_LEAST_DRAWS = 100
#: A draw runs away if its largest contribution is over this many times the median draw's.
_RUNAWAY = 3


@dataclass(frozen=True, repr=False, eq=False)
class Decomposition(Displayed):
    """In every draw, the data on the model's scale is `baseline + draws.sum("shock")`.

    Attributes
    ----------
    parts : (draws, rows, series, shock) as a plain array. `draws` has them labelled.
    unshocked : (draws, rows, series) as a plain array. `baseline` has them labelled.
    index : the dates of the rows.
    order : the series in their Cholesky order.
    """

    fit: "Fit"
    parts: Array
    unshocked: Array
    index: pd.Index
    order: tuple[str, ...]
    chains: int

    @cached_property
    def draws(self) -> xr.DataArray:
        """What each shock has added so far: (chain, draw, time), and (series, shock) for a VAR."""
        values = by_chain(self.parts, self.chains)
        return label_by_shock(self.fit, values, {"time": self.index}, "contribution")

    @cached_property
    def baseline(self) -> xr.DataArray:
        """The path with no shocks, from the first rows, intercept, trend, seasons and exog."""
        values, dims = by_chain(self.unshocked, self.chains), (*SAMPLE_DIMS, "time", "series")
        return self.fit.schema.series_array(values, dims, {"time": self.index}, "baseline")

    @cached_property
    def runaway(self) -> Mask:
        """(draws, series) where contributions grow so large that they would swamp a mean.

        An explosive draw fits the data by a huge baseline that huge contributions cancel.
        """
        reach = np.maximum(self.parts.max(axis=(1, 3)), -self.parts.min(axis=(1, 3)))
        return np.asarray(reach > _RUNAWAY * np.median(reach, axis=0))

    def summary(self, prob: float = 0.9) -> pd.DataFrame:
        """The mean, sd, median and equal-tailed `prob` interval of each contribution."""
        return interval_table(self.draws, prob)

    def plot(self, prob: float = 0.9, series: Names = None) -> "Figure":
        """Each series' distance from its baseline with a band, and the shocks' mean parts in it."""
        from bayests.plots.responses import plot_decomposition

        return plot_decomposition(self, prob, series)

    def blocks(self) -> Sequence[Block]:
        design, size, total = self.fit.design, len(self.parts), len(self.fit.draws)
        used = f"{size:,}" + f" of the {total:,}" * (size < total)
        share = float(self.runaway.any(axis=1).mean())
        lines = [
            f"Historical decomposition from {show(self.index[0])} to {show(self.index[-1])}, on "
            f"{used} draws.",
            order_note(self.order),
            scale_note(design.transform, design.table.names),
            "Gaps are drawn from their posterior." * bool(Unknowns(design).mask.any()),
            f"In {share:.1%} of the draws the contributions run away, so read the medians. The "
            "plot's means leave those draws out." * (share > 0),
            "What the shocks have added by the last date, with 90% equal-tailed intervals:",
        ]
        return ["\n".join(filter(None, lines)), interval_table(self.draws.isel(time=-1))]


def decompose(
    fit: "Fit", order: Order = None, draws: int | None = None, seed: Seed = None
) -> Decomposition:
    """Split the data into a path without shocks and the running effect of each Cholesky shock.

    Parameters
    ----------
    order : as in `irf`
    draws : how many evenly spaced draws to use; by default all that fit in 100 MB, at least 100
    seed : for the draws of any gaps
    """
    design, rng = fit.design, generator(seed, "impute")
    rows = np.arange(design.start, Unknowns(design).end - design.pad)
    width = (len(design.levels) + 1) * design.n**2
    most = max(_LEAST_DRAWS, _DEFAULT_CELLS // width) if draws is None else draws
    used = fit.draws.thinned(require_count("draws", most))
    limits.require_room("The decomposition", len(used) * width, "Pass a smaller draws.")
    impacts, chosen = identify(used.cov, design.table.names, "cholesky", order)
    fixed, index = design.fixed_at(rows), design.table.index[rows].rename("time")
    for row, column in np.argwhere(np.isnan(fixed))[:1]:
        raise DataError(
            f"The decomposition needs the regressor {design.fixed_names[column]!r} at "
            f"{show(index[row])}, excluded or not. Fill it in and fit again."
        )
    values, at, drift = _completed(used, rng), rows + design.pad, used.drift(fixed)
    residuals = values[:, at] - drift
    for lag in design.lags:
        residuals -= values[:, at - lag] @ used.coefs[:, lag - 1].mT
    unshocked = recurse(used.coefs, values[:, at[0] - design.order : at[0]], drift)
    parts = contributions(used.coefs, impacts, residuals)
    return Decomposition(fit, parts, unshocked, index, chosen, used.chains)


def _completed(draws: Draws, rng: np.random.Generator) -> Array:
    """The data on the model's scale (draws or 1, pad + rows, n), with each draw's own gaps."""
    design = draws.design
    if not design.has_gaps:
        return design.values[None]
    mask, drawn = paths.impute(draws, rng)
    levels = np.repeat(design.levels[None], len(draws), axis=0)
    levels[:, design.pad :][:, mask] = drawn
    return design.transform.to_model(levels)
