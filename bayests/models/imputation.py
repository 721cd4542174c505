"""The posterior of the values that are missing from the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from bayests import limits
from bayests.engines import paths
from bayests.errors import counted
from bayests.maths.arrays import Array, Mask
from bayests.maths.randomness import Seed, generator
from bayests.models.display import Block, Displayed
from bayests.models.schema import SAMPLE_DIMS, Names, by_chain
from bayests.models.summaries import interval_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayests.models.fit import Fit


@dataclass(frozen=True, repr=False, eq=False)
class Imputation(Displayed):
    """Joint draws of the gaps, in the data's own units, given all that was observed.

    Values before every series has begun are not gaps, and stay missing.

    Attributes
    ----------
    mask : (rows, n) which cells of the data are gaps.
    values : (draws, gaps) in the order of `mask`. `draws` has them labelled.
    """

    fit: "Fit"
    mask: Mask
    values: Array

    @cached_property
    def draws(self) -> xr.DataArray:
        """The draws, with dims (chain, draw, gap), and the `time` and `series` of each gap."""
        table = self.fit.design.table
        rows, columns = np.nonzero(self.mask)
        coords = {
            "time": ("gap", table.index[rows]),
            "series": ("gap", np.array(table.names)[columns]),
        }
        values = by_chain(self.values, self.fit.draws.chains)
        return xr.DataArray(values, coords, (*SAMPLE_DIMS, "gap"), "y")

    def summary(self, prob: float = 0.9) -> pd.DataFrame:
        """The mean, sd, median and equal-tailed `prob` interval of each gap."""
        table = self.fit.design.table
        rows, columns = np.nonzero(self.mask)
        index = table.index[rows].rename("time")
        if not self.fit.model.univariate:
            names = np.array(table.names)[columns]
            index = pd.MultiIndex.from_arrays([index, names], names=["time", "series"])
        return interval_table(self.draws, prob).set_axis(index)

    def filled(self) -> pd.DataFrame:
        """The data, with each gap's posterior median."""
        table = self.fit.design.table
        values = table.values.copy()
        values[self.mask] = np.median(self.values, axis=0)
        return pd.DataFrame(values, table.index, list(table.names))

    def plot(self, prob: float = 0.9, series: Names = None) -> "Figure":
        """Each gap's median and interval, in a panel for each of `series` (default: with gaps)."""
        from bayests.plots.forecast import plot_imputation

        return plot_imputation(self, prob, series)

    def blocks(self) -> Sequence[Block]:
        if not self.mask.any():
            return ["The data has no gaps."]
        return [
            f"{counted(self.values.shape[1], 'missing value')}, with 90% equal-tailed intervals.",
            self.summary(),
        ]


def impute(fit: "Fit", seed: Seed) -> Imputation:
    """See `Fit.impute`."""
    design = fit.design
    gaps = int(np.isnan(design.levels).sum())
    limits.require_room(f"Draws of {gaps:,} gaps", gaps * len(fit.draws), "Fit with fewer draws.")
    mask, levels = paths.impute(fit.draws, generator(seed, "impute"))
    return Imputation(fit, mask, design.transform.take(np.nonzero(mask)[1]).to_units(levels))
