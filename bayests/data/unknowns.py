"""The missing values of a design, as unknowns to be drawn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayests.data.design import Design
from bayests.maths.arrays import Array, Indices, Mask


@dataclass(frozen=True, eq=False)
class Unknowns:
    """The gaps in `design.levels`, from the first equation's lags to the last observed row."""

    design: Design

    @cached_property
    def end(self) -> int:
        """One past the last row of `levels` with any value. Later rows are simply the future."""
        if not self.design.has_gaps:
            return len(self.design.levels)
        return int(np.flatnonzero(~np.isnan(self.design.levels).all(axis=1))[-1]) + 1

    @property
    def blank_rows(self) -> Indices:
        """Those later rows, counted in the table."""
        return np.arange(self.end - self.design.pad, len(self.design.table.values))

    @cached_property
    def mask(self) -> Mask:
        """(end, n) which levels are unknown."""
        mask = np.isnan(self.design.levels[: self.end])
        mask[: self.design.start + self.design.pad - self.design.depth] = False
        return mask

    @cached_property
    def guess(self) -> Array:
        """(end, n) the levels, with a rough value at each unknown and 0 before a series begins."""
        return np.nan_to_num(self.design.bridged.levels[: self.end])

    @cached_property
    def row_precision(self) -> Array:
        """(end,) the relative precision of each row's equation; 0 where it has none."""
        design = self.design
        rows = np.arange(len(design.active))
        precision = np.concatenate(
            [np.zeros(design.pad), design.active / design.scale_at(rows) ** 2]
        )
        return precision[: self.end]

    @cached_property
    def own_precision(self) -> Array:
        """A weak prior around the guess, for the unknowns whose row has no equation.

        Its variance is that of a random walk from the nearest observed value.
        """
        rows, series = np.nonzero(self.mask)
        precision = np.zeros(len(rows))
        for j in np.unique(series[self.row_precision[rows] == 0]):
            level, own = self.design.levels[:, j], series == j
            seen = np.flatnonzero(~np.isnan(level))
            step = np.sum(np.diff(level[seen]) ** 2 / np.diff(seen)) / len(seen) or 1.0
            sides = np.clip(np.searchsorted(seen, rows[own]) - [[1], [0]], 0, len(seen) - 1)
            precision[own] = 1 / (step * np.abs(seen[sides] - rows[own]).min(axis=0))
        return np.where(self.row_precision[rows] == 0, precision, 0)

    def linear_form(self, rows: Indices) -> tuple[Array, Indices, Indices]:
        """`[X Y]` at `rows` as `known + u[plus] - u[minus]`, with `u = [0, *unknowns]`."""
        design = self.design
        number = np.zeros(self.mask.shape)
        number[self.mask] = np.arange(1, self.mask.sum() + 1)
        earlier = np.vstack([np.zeros(design.n), number[:-1]]) * design.transform.differenced
        plus, minus = (design.matrix(rows, each) for each in (number, earlier))
        plus[:, : design.fixed] = minus[:, : design.fixed] = 0
        known = design.transform.to_model(np.where(self.mask, 0, self.guess))
        return design.matrix(rows, known), plus.astype(np.intp), minus.astype(np.intp)
