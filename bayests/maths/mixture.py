"""A mixture of conjugate regressions on one design, laid out in grids that share their algebra.

Component `(j, c)` of a grid says

    y = X b + e,   e ~ N(0, s2),   b = centres[c] + basis u,   u ~ N(0, s2 diag(spreads[j]^2))

and all components have `s2 ~ InverseGamma(shape, rate)`. The posterior precision of `u` depends on
`j` alone, so a grid takes one small factorisation for each spread however many centres it has.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from bayests.maths.arrays import Array, Indices
from bayests.maths.conjugate import invert_upper
from bayests.maths.marginals import Marginal, Mixture, Moments, noise_marginals
from bayests.maths.posterior import Sample


@dataclass(frozen=True, eq=False)
class Grid:
    """Prior means `centres` (C, k) crossed with prior sds `spreads` (J, q) along `basis` (k, q).

    `log_prior` (J, C) holds the log prior weights; they sum to one over all the grids of a mixture.
    """

    centres: Array
    basis: Array
    spreads: Array
    log_prior: Array


class _Updated:
    """A grid's posterior: `u | s2 ~ N(roots[j].T @ shifts[j, c], s2 roots[j].T @ roots[j])`."""

    def __init__(self, grid: Grid, x: Array, y: Array, rate: float) -> None:
        self.grid = grid
        errors = y[:, None] - x @ grid.centres.T
        # The basis is centred or differenced, so its cross-products keep their digits.
        free = x @ grid.basis
        spreads = grid.spreads[:, None, :]
        precision = spreads.mT * (free.T @ free) * spreads
        lower = np.linalg.cholesky(precision + np.eye(free.shape[1]))
        self.roots = (np.array([invert_upper(each) for each in lower.mT]) * spreads.mT).mT
        self.shifts = (errors.T @ free) @ self.roots.mT
        total = np.einsum("nc,nc->c", errors, errors)
        left = total - np.einsum("jcq,jcq->jc", self.shifts, self.shifts)
        # Below this floor the difference is rounding error.
        self.rates = rate + np.maximum(left, 1e-13 * total) / 2
        self.log_volume = np.log(np.einsum("jqq->jq", lower)).sum(axis=1, keepdims=True)

    def first_moment(self, weights: Array) -> Array:
        """(k,) the weighted sum of the components' means of `b`."""
        u = (self.roots.mT @ (self.shifts.mT @ weights[..., None])).sum(axis=0)[:, 0]
        return np.asarray(weights.sum(axis=0) @ self.grid.centres + self.grid.basis @ u)

    def second_moment(self, weights: Array, about: Array, shape: float) -> Array:
        """(k,) the weighted sum of the components' means of `(b - about)^2`."""
        total, offsets = np.zeros(len(about)), self.grid.centres - about
        for j, row in enumerate(weights):
            loading = self.roots[j] @ self.grid.basis.T
            total += row @ (offsets + self.shifts[j] @ loading) ** 2
            total += row @ self.rates[j] / (shape - 1) * (loading**2).sum(axis=0)
        return total

    def draw(self, chosen: Indices, shape: float, out: Array, rng: np.random.Generator) -> Array:
        """A draw of `s2` from each of the `chosen` components, which come in order.

        `out` receives the leading entries of `basis u` that go with each.
        """
        spreads, centres, q = self.shifts.shape
        variance = self.rates.take(chosen) / rng.gamma(shape, size=len(chosen))
        u = rng.standard_normal((len(chosen), q))
        u *= np.sqrt(variance)[:, None]
        u += self.shifts.reshape(-1, q).take(chosen, axis=0)
        edges = np.searchsorted(chosen, centres * np.arange(spreads + 1))
        loadings = self.roots @ self.grid.basis[: out.shape[1]].T
        for loading, (start, stop) in zip(loadings, pairwise(edges.tolist()), strict=True):
            if start < stop:
                np.dot(u[start:stop], loading, out=out[start:stop])
        return np.asarray(variance)


class MixtureLaw:
    """The mixture after some rows, with weights proportional to `prior * evidence ** temper`.

    Parameters
    ----------
    data : (m, k + 1)
        `[X y]`, or any orthogonal rotation of it such as its QR factor. No rows give the prior.
    rows : int
        The number of observations.
    temper : float
        One is Bayes' rule. Each component's own posterior, and `log_evidence`, ignore it.

    Attributes
    ----------
    weights : a (J, C) array for each grid.
    """

    def __init__(
        self,
        grids: Sequence[Grid],
        data: Array,
        rows: int,
        shape: float,
        rate: float,
        temper: float = 1,
    ) -> None:
        self._shape = shape + rows / 2
        self._parts = [_Updated(grid, data[:, :-1], data[:, -1], rate) for grid in grids]
        self._fits = [
            (part.grid.log_prior, -self._shape * np.log(part.rates) - part.log_volume)
            for part in self._parts
        ]
        self.weights, _ = _normalise([prior + temper * fit for prior, fit in self._fits])
        constant = math.lgamma(self._shape) - math.lgamma(shape) + shape * math.log(rate)
        self._constant = constant - rows / 2 * math.log(2 * math.pi)

    @cached_property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the mixture."""
        return _normalise([prior + fit for prior, fit in self._fits])[1] + self._constant

    @cached_property
    def mean(self) -> Array:
        """(k,) the mean of the coefficients."""
        pairs = zip(self._parts, self.weights, strict=True)
        return np.asarray(sum(part.first_moment(weights) for part, weights in pairs))

    def marginals(self) -> dict[str, Marginal]:
        """The law of `sigma`, and the means and sds of `weights` and `cov`."""
        dof = 2 * self._shape
        squares = np.full(len(self.mean), np.inf)
        if dof > 2:
            pairs = zip(self._parts, self.weights, strict=True)
            squares = np.sum([p.second_moment(w, self.mean, self._shape) for p, w in pairs], axis=0)
        rates = np.concatenate([part.rates.ravel() for part in self._parts])
        noise = noise_marginals(2 * rates[:, None, None], dof)
        return {
            "weights": Moments(self.mean[:, None], np.sqrt(squares)[:, None], dof),
            **{name: Mixture(self._flat_weights, parts) for name, parts in noise.items()},
        }

    @property
    def _flat_weights(self) -> Array:
        return np.concatenate([weights.ravel() for weights in self.weights])

    def draw(self, size: int, rng: np.random.Generator) -> Sample:
        """Independent draws."""
        # Sorted components share their matrix products; `order` shuffles the draws again.
        cumulative = self._flat_weights.cumsum()
        chosen = np.searchsorted(cumulative[:-1], np.sort(rng.random(size)), side="right")
        order = np.empty(size, np.intp)
        order[rng.permutation(size)] = np.arange(size)
        grids = [part.grid for part in self._parts]
        # Most of the lags never leave their centre.
        moving = max(np.flatnonzero(grid.basis.any(axis=1)).max(initial=-1) for grid in grids) + 1
        centre, variance, moves = np.empty(size, np.intp), np.empty(size), np.empty((size, moving))
        first = 0
        for part, grid in zip(self._parts, grids, strict=True):
            mine = slice(*np.searchsorted(chosen, [0, part.rates.size]))
            variance[mine] = part.draw(chosen[mine], self._shape, moves[mine], rng)
            centre[mine] = first + chosen[mine] % len(grid.centres)
            chosen, first = chosen - part.rates.size, first + len(grid.centres)
        centres = np.vstack([grid.centres for grid in grids])
        # Adding to a narrow array is faster than adding to some columns of a wide one.
        moves += centres[:, :moving].take(centre, axis=0)
        coefs = centres.take(centre[order], axis=0)
        coefs[:, :moving] = moves.take(order, axis=0)
        return Sample(coefs[..., None], variance[order, None, None], {})


def _normalise(log_weights: Sequence[Array]) -> tuple[list[Array], float]:
    """Weights that sum to one over all the arrays, and the log of their sum before that."""
    top = max(float(part.max()) for part in log_weights)
    weights = [np.exp(part - top) for part in log_weights]
    total = sum(float(part.sum()) for part in weights)
    return [part / total for part in weights], top + math.log(total)
