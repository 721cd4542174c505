"""Posteriors of impulse responses and of forecast error variance shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import xarray as xr

from bayests import limits
from bayests.errors import require_count
from bayests.maths.arrays import Array
from bayests.maths.responses import accumulate, responses, to_variance_shares
from bayests.models.display import Block, Displayed
from bayests.models.schema import SAMPLE_DIMS, Names, by_chain
from bayests.models.shocks import (
    Order,
    check_cumulative,
    cholesky_order,
    identify,
    order_note,
    scale_note,
)
from bayests.models.summaries import interval_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayests.models.fit import Fit

_PRINTED_HORIZONS = 6
#: The most numbers (64 MB) that `irf` keeps for `fevd`.
_SPARE_CELLS = 8_000_000
#: The order and a copy of the latest Cholesky responses, which `fevd` need not compute again.
#: It has one entry at most, and no result shares its memory until `fevd` has taken it out.
_spare: "WeakKeyDictionary[Fit, tuple[tuple[str, ...], Array]]" = WeakKeyDictionary()


@dataclass(frozen=True, repr=False, eq=False)
class ByShock(Displayed):
    """Draws of something that each shock does to each series, at each horizon.

    Attributes
    ----------
    values : (draws, horizons, series, shock) as a plain array. `draws` has them labelled.
    title : what the numbers are.
    notes : the assumptions and the scale.
    """

    fit: "Fit"
    values: Array
    horizons: range
    title: str
    notes: tuple[str, ...]
    name: ClassVar[str]

    @cached_property
    def draws(self) -> xr.DataArray:
        """The draws, with dims (chain, draw, horizon), and (series, shock) for a VAR."""
        values = by_chain(self.values, self.fit.draws.chains)
        return label_by_shock(self.fit, values, {"horizon": self.horizons}, self.name)

    def summary(self, prob: float = 0.9) -> pd.DataFrame:
        """The mean, sd, median and equal-tailed `prob` interval of each entry."""
        return interval_table(self.draws, prob)

    def plot(
        self, probs: Sequence[float] = (0.68, 0.9), series: Names = None, shocks: Names = None
    ) -> "Figure":
        """Medians and bands, with a row for each of `series` and a column for each of `shocks`."""
        from bayests.plots.responses import plot_by_shock

        return plot_by_shock(self, probs, series, shocks)

    def blocks(self) -> Sequence[Block]:
        head = "\n".join(note for note in (f"{self.title}.", *self.notes) if note)
        if self.fit.model.univariate:
            return [head, self.summary()]
        # Early horizons are where responses change fastest.
        spaced = np.geomspace(1, len(self.horizons), _PRINTED_HORIZONS).round().astype(int) - 1
        shown, names = np.unique(spaced), self.fit.design.table.names
        medians = np.median(self.values[:, shown], axis=0).reshape(len(shown), -1).T
        index = pd.MultiIndex.from_product([names, names], names=["series", "shock"])
        horizons = pd.Index(shown + self.horizons.start, name="horizon")
        return [head, pd.DataFrame(medians, index, horizons), "Medians; summary() has intervals."]


class Responses(ByShock):
    """How each series moves after each shock, at horizons 0..steps. See `irf`."""

    name = "irf"


class VarianceShares(ByShock):
    """Each shock's share of each series' forecast error variance, 1..steps ahead. See `fevd`."""

    name = "fevd"


def irf(
    fit: "Fit", steps: int, kind: str = "cholesky", order: Order = None, cumulative: bool = False
) -> Responses:
    """The posterior of impulse responses at horizons 0..steps, on the model's scale.

    Parameters
    ----------
    kind : "cholesky", "unit" or "generalised"
        "cholesky": uncorrelated shocks of one standard deviation, identified by `order`. "unit":
        one innovation moves by 1, and no other moves. "generalised": one innovation moves by its
        standard deviation, and the others as they usually do with it.
    order : the series' names, each unmoved on impact by the shocks of those after it
        By default, the order of the columns.
    cumulative : whether to sum over horizons, which turns a differenced series back into levels
    """
    steps, design = _horizon(fit, steps, 0), fit.design
    check_cumulative(cumulative)
    cov, nu, size = fit.draws.cov, fit.draws.nu, "one standard deviation"
    if nu is not None and nu.min() > 2:
        cov = cov * (nu / (nu - 2))[:, None, None]
    elif nu is not None:
        size = "one scale unit, as the Student-t shocks may have no variance"
    impacts, chosen = identify(cov, design.table.names, kind, order)
    what = {
        "unit": "a shock of 1",
        "cholesky": f"a shock of {size}",
        "generalised": f"a generalised shock of {size}",
    }[kind]
    values = responses(fit.draws.coefs, impacts, steps)
    if kind == "cholesky" and values.size <= _SPARE_CELLS:
        _spare.clear()
        _spare[fit] = chosen, values.copy()
    return Responses(
        fit,
        accumulate(values) if cumulative else values,
        range(steps + 1),
        f"{'Cumulative responses' if cumulative else 'Responses'} to {what}",
        (
            order_note(chosen) if kind == "cholesky" else "",
            scale_note(design.transform, design.table.names),
            "Summed differences are levels, and summed differences of logs are logs."
            * bool(cumulative and design.transform.differenced.any()),
        ),
    )


def fevd(fit: "Fit", steps: int, order: Order = None) -> VarianceShares:
    """The posterior of each Cholesky shock's share of the forecast error variance.

    The shares are those of the model's scale, 1..steps ahead, and each series' add up to 1.
    `order` is as in `irf`.
    """
    steps, names = _horizon(fit, steps, 1), fit.design.table.names
    chosen = cholesky_order(names, order)
    spare_order, values = _spare.pop(fit, (None, None))
    if values is None or spare_order != chosen or values.shape[1] < steps:
        impacts, _ = identify(fit.draws.cov, names, "cholesky", chosen)
        values = responses(fit.draws.coefs, impacts, steps - 1)
    return VarianceShares(
        fit,
        to_variance_shares(values[:, :steps]),
        range(1, steps + 1),
        "Shares of the forecast error variance",
        (order_note(chosen), scale_note(fit.design.transform, names)),
    )


def label_by_shock(
    fit: "Fit", values: Array, along: dict[str, range | pd.Index], name: str
) -> xr.DataArray:
    """Label `values` (chain, draw, along, series, shock); an AR loses the last two."""
    return fit.schema.series_array(values, (*SAMPLE_DIMS, *along, "series", "shock"), along, name)


def _horizon(fit: "Fit", steps: int, least: int) -> int:
    steps = require_count("steps", steps, least, limits.STEPS)
    limits.require_room(
        f"{len(fit.draws):,} draws of {steps:,} steps",
        len(fit.draws) * (steps + 1) * fit.design.n**2,
        "Use fewer steps, or fit with fewer draws.",
    )
    return steps
