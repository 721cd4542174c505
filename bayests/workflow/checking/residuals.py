"""A fit's one-step errors, on a scale where a right model makes them standard normal."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr

from bayests.engines.draws import Draws
from bayests.maths.arrays import Array, Indices
from bayests.maths.whiteness import lagged_products, spaced
from bayests.workflow.groups.likelihood import errors

#: The numbers that the draws' errors may take; the draws are thinned to fit.
_CELLS = 4_000_000
#: A row that fixes its own fit leaves no error to scale up, only the noise of the draws.
_MOST_LEVERAGE = 0.8


@dataclass(frozen=True, eq=False)
class Residuals:
    """The errors at the complete rows of the likelihood, on the model's scale."""

    draws: Draws

    @property
    def rows(self) -> Indices:
        """The rows of the table."""
        return self.draws.design.rows

    @property
    def index(self) -> pd.Index:
        """Their labels."""
        return self.draws.design.table.index[self.rows]

    @cached_property
    def scores(self) -> Array:
        """(rows, n) each error as a normal quantile of its prediction from the other rows.

        A row pulls the fit toward itself. With `h` the posterior variance of its mean over that of
        a shock, `error / (sigma sqrt(1 - h))` is the standardized error had it been left out.
        """
        draws, n = self.draws, self.draws.design.n
        variance = np.diagonal(draws.cov, axis1=1, axis2=2).mean(axis=0)
        centre = replace(draws, weights=draws.weights.mean(axis=0, keepdims=True))
        few = draws.thinned(int(np.clip(_CELLS // (len(self.rows) * n), 8, 1000)))
        blocks = []
        for rows in np.array_split(self.rows, 1 + len(self.rows) * draws.design.k // _CELLS):
            leverage = np.minimum(errors(few, rows).var(axis=0) / variance, _MOST_LEVERAGE)
            blocks.append(errors(centre, rows)[0] / np.sqrt(variance * (1 - leverage)))
        scores = np.vstack(blocks)
        if draws.nu is None:
            return scores
        levels = np.quantile(draws.nu, (np.arange(8) + 0.5) / 8)
        tail = sum(stdtr(nu, -np.abs(scores)) for nu in levels) / len(levels)
        return np.asarray(-np.sign(scores) * ndtri(np.maximum(tail, 1e-300)))

    @cached_property
    def pit(self) -> Array:
        """(rows, n) the probability that each prediction gave to values below the one seen."""
        return np.asarray(ndtr(self.scores))

    @cached_property
    def lags(self) -> Indices:
        """The lags to test: some past the model's own, and one and two seasons."""
        design, rows = self.draws.design, len(self.rows)
        near = np.arange(1, min(max(10, design.order + 4), 40, rows // 4) + 1)
        seasons = np.array([1, 2]) * (design.terms.period or design.table.period or 1)
        return np.union1d(near, seasons[seasons <= rows // 3])

    @cached_property
    def correlations(self) -> Array:
        """(lags, n) the autocorrelations of the scores."""
        full = spaced(self.scores, self.rows).T
        sums = np.array([np.vecdot(full[:, lag:], full[:, :-lag]) for lag in self.lags])
        return np.asarray(sums / (np.vecdot(full, full) + 1e-300))

    @cached_property
    def fitted(self) -> Array:
        """(lags, n) the part of a degree of freedom that fitting took from each autocorrelation.

        Under one posterior draw each lagged product has variance 1. The part of it that lies
        between draws is missing from their mean. Unlike a count of lags, this allows for shrinkage.
        """
        rows = self.rows[-max(2000, 3 * self.lags[-1]) :]
        few = self.draws.thinned(
            int(np.clip(_CELLS // (4 * len(rows) * self.draws.design.n), 8, 200))
        )
        products = lagged_products(spaced(errors(few, rows), rows), self.lags)
        between = products.var(axis=1) * len(self.rows) / len(rows)
        return np.asarray(np.minimum(between, 1))
