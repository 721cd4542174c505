"""Draws of a model's parameters as plain arrays, which is what both engines return."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayests.data.design import Design
from bayests.maths.arrays import Array, Indices, times


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws on the model's scale, chain after chain along one axis.

    Attributes
    ----------
    weights : (size, k, n) `B`, with rows ordered like the design's columns.
    cov : (size, n, n) the shocks' covariance; under Student-t shocks, their scale matrix.
    extras : other unknowns by name, such as `tightness`, `nu` and `missing` (in levels).
    """

    design: Design
    weights: Array
    cov: Array
    extras: dict[str, Array] = field(default_factory=dict)
    chains: int = 1

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, chosen: Indices | slice) -> "Draws":
        """Some of the draws, as one chain."""
        extras = {name: values[chosen] for name, values in self.extras.items()}
        return replace(
            self, weights=self.weights[chosen], cov=self.cov[chosen], extras=extras, chains=1
        )

    def thinned(self, most: int) -> "Draws":
        """At most `most` evenly spaced draws."""
        return self if len(self) <= most else self.take(np.arange(most) * len(self) // most)

    @property
    def loadings(self) -> Array:
        """(size, fixed, n) the intercept and `beta`."""
        return self.weights[:, : self.design.fixed]

    @property
    def intercept(self) -> Array:
        """(size, n); zeros in a model without one."""
        return self.weights[:, : int(self.design.terms.has_intercept)].sum(axis=1)

    @cached_property
    def coefs(self) -> Array:
        """(size, order, n, n) as the recursion takes them, with zeros at lags that are left out."""
        design = self.design
        listed = (
            self.weights[:, design.fixed :]
            .reshape(len(self), len(design.lags), design.n, design.n)
            .mT
        )
        if len(design.lags) == design.order:
            return listed
        coefs = np.zeros((len(self), design.order, design.n, design.n))
        coefs[:, np.array(design.lags) - 1] = listed
        return coefs

    @cached_property
    def root(self) -> Array:
        """(size, n, n) the lower Cholesky factor of `cov`."""
        return np.sqrt(self.cov) if self.design.n == 1 else np.linalg.cholesky(self.cov)

    @property
    def nu(self) -> Array | None:
        """(size,) the degrees of freedom of Student-t shocks, or None for Gaussian ones."""
        return self.extras.get("nu")

    def shocks(self, steps: int, rng: np.random.Generator) -> Array:
        """(size, steps, n) fresh shocks."""
        shocks = times(rng.standard_normal((len(self), steps, self.design.n)), self.root.mT)
        if self.nu is not None:
            nu = self.nu[:, None, None]
            shocks *= np.sqrt(nu / rng.chisquare(nu, (len(self), steps, 1)))
        return shocks

    def drift(self, fixed: Array) -> Array:
        """(size, rows, n) what the terms and regressors `fixed` (rows, fixed) add at each row."""
        loadings = np.ascontiguousarray(self.loadings.mT).reshape(
            len(self) * self.design.n, -1 if fixed.shape[1] else 0
        )
        return (loadings @ fixed.T).reshape(len(self), self.design.n, len(fixed)).mT
