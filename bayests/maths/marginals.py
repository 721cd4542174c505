"""One-dimensional laws, one for each entry of an array of parameters.

They use `scipy.special` and not `scipy.stats`, whose import takes longer than a fit.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bayests.maths.arrays import Array


class Marginal(ABC):
    """Moments, density and quantiles by entry. A moment that does not exist is inf or NaN."""

    @property
    @abstractmethod
    def tail_index(self) -> float:
        """Moments of this order and above are infinite."""

    @property
    @abstractmethod
    def mean(self) -> Array:
        """The mean of each entry."""

    @property
    @abstractmethod
    def sd(self) -> Array:
        """The standard deviation of each entry."""

    def cdf(self, x: Array) -> Array:
        """The distribution function; NaN where it has no closed form."""
        return np.nan * (x + self.mean)

    def pdf(self, x: Array) -> Array:
        """The density; NaN where it has no closed form."""
        return np.nan * (x + self.mean)

    def quantile(self, q: float) -> Array:
        """The inverse of `cdf`."""
        return np.nan * self.mean


@dataclass(frozen=True, eq=False)
class Moments(Marginal):
    """A law of which only the mean and the standard deviation are known."""

    centre: Array
    spread: Array
    order: float = np.inf

    @property
    def tail_index(self) -> float:
        return self.order

    @property
    def mean(self) -> Array:
        return self.centre

    @property
    def sd(self) -> Array:
        return self.spread


@dataclass(frozen=True, eq=False)
class StudentT(Marginal):
    """Student's t, or the normal law when `dof` is infinite."""

    loc: Array
    scale: Array
    dof: float

    @property
    def tail_index(self) -> float:
        return self.dof

    @property
    def mean(self) -> Array:
        return self.loc if self.dof > 1 else np.nan * self.loc

    @property
    def sd(self) -> Array:
        inflation: float = (1 - 2 / self.dof) ** -0.5 if self.dof > 2 else np.inf
        return self.scale * inflation

    def cdf(self, x: Array) -> Array:
        return np.asarray(special.stdtr(self.dof, (x - self.loc) / self.scale))

    def pdf(self, x: Array) -> Array:
        squares, dof = ((x - self.loc) / self.scale) ** 2, self.dof
        if dof == np.inf:
            return np.asarray(np.exp(-squares / 2) / (self.scale * np.sqrt(2 * np.pi)))
        kernel: Array = np.exp(-(dof + 1) / 2 * np.log1p(squares / dof))
        return kernel / (self.scale * float(np.sqrt(dof) * special.beta(0.5, dof / 2)))

    def quantile(self, q: float) -> Array:
        return self.loc + self.scale * special.stdtrit(self.dof, q)


@dataclass(frozen=True, eq=False)
class InverseChi(Marginal):
    """The law of `sqrt(scale / χ²(dof))`: a standard deviation with an inverse-gamma square."""

    scale: Array
    dof: float

    @property
    def tail_index(self) -> float:
        return self.dof

    @property
    def mean(self) -> Array:
        ratio = special.poch(self.dof / 2, -0.5) if self.dof > 1 else np.inf
        return np.sqrt(self.scale / 2) * float(ratio)

    @property
    def sd(self) -> Array:
        if self.dof <= 2:
            return np.inf * self.scale
        return np.sqrt(self.scale / (self.dof - 2) - self.mean**2)

    def cdf(self, x: Array) -> Array:
        return special.gammaincc(self.dof / 2, self.scale / (2 * x**2))

    def pdf(self, x: Array) -> Array:
        rate = self.scale / (2 * x**2)
        return 2 / x * np.exp(self.dof / 2 * np.log(rate) - rate - special.gammaln(self.dof / 2))

    def quantile(self, q: float) -> Array:
        return np.sqrt(self.scale / (2 * special.gammainccinv(self.dof / 2, q)))


@dataclass(frozen=True, eq=False)
class Mixture(Marginal):
    """A weighted mixture of the laws along the first axis of `parts`."""

    weights: Array
    parts: Marginal

    @property
    def tail_index(self) -> float:
        return self.parts.tail_index

    def _average(self, values: Array) -> Array:
        return np.tensordot(self.weights, values, axes=1)

    @cached_property
    def mean(self) -> Array:
        return self._average(self.parts.mean)

    @cached_property
    def sd(self) -> Array:
        if self.tail_index <= 2:
            return np.full(self.mean.shape, np.inf)
        return np.sqrt(self._average(self.parts.sd**2 + (self.parts.mean - self.mean) ** 2))

    def cdf(self, x: Array) -> Array:
        return self._average(self.parts.cdf(x))

    def pdf(self, x: Array) -> Array:
        return self._average(self.parts.pdf(x))

    def quantile(self, q: float) -> Array:
        # Newton's method, kept inside a bracket that the parts' own quantiles start.
        each = self.parts.quantile(q)
        low, high, x = each.min(axis=0), each.max(axis=0), self._average(each)
        for _ in range(100):
            excess = self.cdf(x) - q
            if not np.any(np.abs(excess) > 1e-10):
                break
            low, high = np.where(excess < 0, x, low), np.where(excess < 0, high, x)
            step = x - excess / np.maximum(self.pdf(x), 1e-300)
            x = np.where((low <= step) & (step <= high), step, (low + high) / 2)
        return x


@dataclass(frozen=True, eq=False, kw_only=True)
class Tabulated(Moments):
    """A scalar law whose density is known on a fine grid."""

    grid: Array
    density: Array

    @cached_property
    def _cumulative(self) -> Array:
        areas = np.diff(self.grid) * (self.density[1:] + self.density[:-1])
        return np.concatenate([[0], np.cumsum(areas) / areas.sum()])

    def cdf(self, x: Array) -> Array:
        return np.interp(x, self.grid, self._cumulative)

    def pdf(self, x: Array) -> Array:
        return np.interp(x, self.grid, self.density, left=0, right=0)

    def quantile(self, q: float | Array) -> Array:
        return np.asarray(np.interp(q, self._cumulative, self.grid))


def noise_marginals(scale: Array, dof: float) -> dict[str, Marginal]:
    """The laws of `sigma` and of the entries of `cov ~ InverseWishart(scale, dof)`."""
    spare = dof - scale.shape[-1]
    diagonal = np.diagonal(scale, axis1=-2, axis2=-1)
    mean = scale / (spare - 1) if spare > 1 else np.full_like(scale, np.nan)
    sd = np.full_like(scale, np.inf)
    if spare > 3:
        roots = np.sqrt(diagonal[..., :, None]) * np.sqrt(diagonal[..., None, :])
        relative = (spare + 1) * (scale / roots) ** 2 + spare - 1
        sd = roots * np.sqrt(relative / (spare * (spare - 1) ** 2 * (spare - 3)))
    return {"sigma": InverseChi(diagonal, spare + 1), "cov": Moments(mean, sd, (spare + 1) / 2)}
