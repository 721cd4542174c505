"""The scales that default priors read from the data, which make them free of units and origin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayests.data.design import Design
from bayests.errors import DataError
from bayests.maths.arrays import Array

#: The weak prior's sd for the centred intercept, in shock sds.
INTERCEPT_SD = 10.0
#: The weak prior's sd for a slope, in sds of the series per sd of the regressor.
SLOPE_SD = 3.0


@dataclass(frozen=True, eq=False)
class Scales:
    """Summaries of `[X Y]`, all read from its QR factor."""

    design: Design

    @classmethod
    def of(cls, design: Design) -> "Scales":
        """The scales of a design, which may have gaps."""
        if not len(design.guide.rows):
            raise DataError("No row can be fitted. Exclude fewer dates or use fewer lags.")
        return cls(design.guide)

    @cached_property
    def means(self) -> Array:
        """(k + n,) the mean of each column; zeros in a model with no intercept."""
        factor = self.design.factor
        first: Array = factor[0]
        return first / float(first[0]) if self.design.terms.has_intercept else 0 * first

    @cached_property
    def sds(self) -> Array:
        """(k + n,) the root mean square of each column around `means`; never zero."""
        design = self.design
        spread = np.linalg.norm(design.factor[int(design.terms.has_intercept) :], axis=0)
        spread /= np.sqrt(len(design.rows))
        # A column can be flat over the fitted rows, as after differencing a straight line.
        series = np.maximum(spread[design.k :], self._rounding)
        fixed = np.where(
            spread[: design.fixed] > 1e-9 * np.abs(self.means[: design.fixed]),
            spread[: design.fixed],
            1.0,
        )
        return np.concatenate([fixed, np.tile(series, len(design.lags) + 1)])

    @cached_property
    def _rounding(self) -> Array:
        levels = self.design.levels
        size = np.maximum(np.abs(np.fmax.reduce(levels)), np.abs(np.fmin.reduce(levels)))
        floor = 1e-11 * np.where(size > 1e-100, size, 1.0)
        if len(self.design.rows) > 3:
            return floor
        return np.maximum(floor, np.nan_to_num(np.nanstd(self.design.values, axis=0)))

    @cached_property
    def shock_variances(self) -> Array:
        """(n,) the residual variance of each series' own autoregression by least squares.

        On short data the regression keeps only as many columns as half the rows.
        """
        design, rows = self.design, len(self.design.rows)
        kept = min(design.fixed + len(design.lags), rows // 2)
        kept = max(kept, int(design.terms.has_intercept))
        own = np.arange(design.fixed, design.k + design.n).reshape(-1, design.n).T
        columns = np.hstack([np.tile(np.arange(design.fixed), (design.n, 1)), own])
        factors = np.linalg.qr(design.factor[:, columns].swapaxes(0, 1), mode="r")
        squares = np.sum(factors[:, kept:, -1] ** 2, axis=1)
        floor = np.maximum(1e-7 * self.sds[design.k :], self._rounding)
        return np.asarray(np.maximum(squares / max(1, rows - kept), floor**2))

    @cached_property
    def persistent(self) -> Array:
        """(n,) 1 where a series' first lag predicts it better than the terms alone, else 0."""
        design = self.design
        if not design.lags:
            return np.zeros(design.n)
        detrended = design.factor[min(design.fixed, len(design.rows) // 2) :]
        now, before = detrended[:, design.k :], detrended[:, design.fixed :][:, : design.n]
        return np.asarray(np.sum((now - before) ** 2, axis=0) < np.sum(now**2, axis=0), dtype=float)

    @cached_property
    def relative_sds(self) -> Array:
        """(k,) weak prior sds of a column of `B`, in shock sds, for the centred regression."""
        k = self.design.k
        signal = np.max(self.sds[k:] / np.sqrt(self.shock_variances))
        sds = SLOPE_SD * max(1.0, signal) / self.sds[:k]
        sds[: self.design.terms.has_intercept] = INTERCEPT_SD
        return sds

    @cached_property
    def absolute_sds(self) -> Array:
        """(k, n) weak prior sds of `B`, in the data's units, for the centred regression."""
        return SLOPE_SD * self.sds[self.design.k :] / self.sds[: self.design.k, None]

    def weak_rows(self) -> Array:
        """(k, k + n) the weak prior as rows of `[X Y]`.

        The intercept's row says that the regression passes near the means of the data.
        """
        rows = np.eye(self.design.k, self.design.k + self.design.n)
        rows[: self.design.terms.has_intercept] = self.means
        return rows / self.relative_sds[:, None]
