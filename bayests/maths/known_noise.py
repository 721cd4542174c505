"""The regression `Y = X B + E` with a Gaussian law of `B` and a known covariance of `E`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.maths.conjugate import invert_upper, triangle
from bayests.maths.gaussian import Gaussian
from bayests.maths.marginals import Marginal, Moments, StudentT
from bayests.maths.posterior import Sample, Updatable, as_weights, upper_root


@dataclass(frozen=True, eq=False)
class KnownNoise(Updatable):
    """A Gaussian law of `B` (k, n), in square-root form: a prior or a posterior.

    Attributes
    ----------
    factor : (kn + 1, kn + 1) upper triangle `[[P, P mean], [0, r]]` for `B.ravel()`, where `P'P`
        is the precision and `r²` the misfit of all rows so far.
    cov : (n, n) the covariance of the noise.
    count : the rows absorbed so far.
    """

    factor: Array
    cov: Array
    count: int = 0

    @classmethod
    def from_moments(cls, mean: ArrayLike, sd: ArrayLike, cov: ArrayLike) -> "KnownNoise":
        """From independent entries with `mean` (k, n) and `sd` (k, n), and the noise's `cov`."""
        n = len(upper_root("cov", cov))
        k = max(np.atleast_1d(each).shape[0] for each in (mean, sd))
        centre, spread = as_weights("mean", mean, k, n), as_weights("sd", sd, k, n)
        if not np.all(spread > 0):
            raise ModelError(f"sd must be above 0, not {spread.min():g}.")
        rows = np.column_stack([np.eye(centre.size), centre.ravel()]) / spread.reshape(-1, 1)
        return cls(
            np.vstack([rows, np.zeros(centre.size + 1)]), np.atleast_2d(np.asarray(cov, float))
        )

    @property
    def shape(self) -> tuple[int, int]:
        return (len(self.factor) - 1) // len(self.cov), len(self.cov)

    @cached_property
    def _whitener(self) -> Array:
        return invert_upper(np.linalg.cholesky(self.cov).T)

    @cached_property
    def root(self) -> Array:
        """(kn, kn) a square root of the covariance of `B.ravel()`."""
        return invert_upper(self.factor[:-1, :-1])

    @cached_property
    def mean(self) -> Array:
        """(k, n) the mean of `B`."""
        return (self.root @ self.factor[:-1, -1]).reshape(self.shape)

    def absorb(self, rows: Array, count: int) -> "KnownNoise":
        x, y = np.hsplit(triangle(rows), [self.shape[0]])
        stacked: Any = np.column_stack([np.kron(x, self._whitener.T), (y @ self._whitener).ravel()])
        return replace(self, factor=triangle(self.factor, stacked), count=self.count + count)

    @property
    def log_normaliser(self) -> float:
        diagonal = np.diagonal(self.factor)
        per_row = np.log(np.diagonal(self._whitener) / np.sqrt(2 * np.pi)).sum()
        return float(self.count * per_row - np.log(diagonal[:-1]).sum() - diagonal[-1] ** 2 / 2)

    def predictive(self, x: ArrayLike) -> Gaussian:
        """The law of `y` at one row `x` (k,)."""
        row = np.asarray(x, dtype=float)
        spread = np.kron(row, np.eye(len(self.cov))) @ self.root
        return Gaussian(row @ self.mean, self.cov + spread @ spread.T)

    def marginals(self) -> dict[str, Marginal]:
        """The law of each entry of `weights` (`B`); `sigma` and `cov` are constants."""
        sigma = np.sqrt(np.diagonal(self.cov))
        sd = np.linalg.norm(self.root, axis=1).reshape(self.shape)
        return {
            "weights": StudentT(self.mean, sd, np.inf),
            "sigma": Moments(sigma, 0 * sigma),
            "cov": Moments(self.cov, 0 * self.cov),
        }

    def draw(self, size: int, rng: np.random.Generator) -> Sample:
        """Independent draws."""
        noise = rng.standard_normal((size, len(self.root))) @ self.root.T
        weights = self.mean + noise.reshape(size, *self.shape)
        return Sample(weights, np.tile(self.cov, (size, 1, 1)), {})
