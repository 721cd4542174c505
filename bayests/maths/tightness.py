"""A conjugate law whose shrinkage is scaled by an unknown tightness, and its exact posterior.

One singular value decomposition gives the law and its evidence at every tightness, so the
tightness is integrated out by quadrature (the model is Giannone, Lenza and Primiceri 2015).
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.polynomial import legendre
from scipy.special import gammainc, gammaln

from bayests.maths.arrays import Array
from bayests.maths.conjugate import Conjugate, draw_regression, invert_upper, log_wishart_constant
from bayests.maths.marginals import Marginal, Mixture, StudentT, Tabulated, noise_marginals
from bayests.maths.posterior import Sample

#: The hyperprior: a Gamma law with mode 0.2 and sd 0.4, truncated to `BOUNDS`.
SCALE = (0.68**0.5 - 0.2) / 2
SHAPE = 1 + 0.2 / SCALE
BOUNDS = (1e-4, 5.0)

_NODES = 64
#: Quadrature leaves out tightnesses this far below the peak of the log density.
_DEPTH = 30


def log_hyperprior(tightness: Array) -> Array:
    """The log density of the truncated Gamma hyperprior."""
    mass = gammainc(SHAPE, BOUNDS[1] / SCALE) - gammainc(SHAPE, BOUNDS[0] / SCALE)
    constant = float(gammaln(SHAPE) + SHAPE * np.log(SCALE) + np.log(mass))
    return (SHAPE - 1) * np.log(tightness) - tightness / SCALE - constant


@dataclass(frozen=True, eq=False)
class Shrinkage:
    """The conjugate laws that add `B[-m:] ~ N(centre, cov ⊗ (tightness * spread)²)` to `base`.

    In the coordinates `theta` of `B = origin + basis @ theta`, rows are independent given `cov`.

    Attributes
    ----------
    base : everything that does not depend on the tightness. It may be improper in `B[-m:]`.
    centre : (m, n)
    spread : (m,)
    """

    base: Conjugate
    centre: Array
    spread: Array

    def absorb(self, rows: Array, count: int) -> "Shrinkage":
        """The laws after `count` rows, given as `[X Y]` or as its QR factor."""
        return replace(self, base=self.base.absorb(rows, count))

    @property
    def free(self) -> int:
        """The number of leading rows of `B` that the tightness does not shrink."""
        return self.base.k - len(self.spread)

    @cached_property
    def rows(self) -> Array:
        """(m, k + n) the shrinkage as rows of `[X Y]`, at a tightness of 1."""
        m = len(self.spread)
        rows: Array = np.hstack([np.zeros((m, self.free)), np.eye(m), self.centre])
        return rows / self.spread[:, None]

    def at(self, tightness: float) -> Conjugate:
        """The law at one tightness."""
        return self.base.absorb(self.rows / tightness, 0)

    @cached_property
    def spectrum(self) -> tuple[Array, Array, Array]:
        """The singular values (m,), rotated residuals (m, n) and right vectors (m, m)."""
        k, factor = self.base.k, self.base.factor
        block = factor[self.free : k, self.free : k]
        left, values, right = np.linalg.svd(block * self.spread)
        return values, left.T @ (factor[self.free : k, k:] - block @ self.centre), right.T

    @cached_property
    def frame(self) -> tuple[Array, Array]:
        """`origin` (k, n) and `basis` (k, k)."""
        k, free, factor = self.base.k, self.free, self.base.factor
        inverse, link = invert_upper(factor[:free, :free]), factor[:free, free:k]
        shrunk = self.spread[:, None] * self.spectrum[2]
        basis = np.block(
            [[inverse, -inverse @ link @ shrunk], [np.zeros((k - free, free)), shrunk]]
        )
        return np.vstack([inverse @ (factor[:free, k:] - link @ self.centre), self.centre]), basis

    def coordinates(self, tightness: Array) -> tuple[Array, Array]:
        """For each tightness, the mean (..., k, n) and the relative sd (..., k) of `theta`."""
        values, residuals, _ = self.spectrum
        variance = np.ones((*tightness.shape, self.base.k))
        variance[..., self.free :] = 1 / (values**2 + tightness[..., None] ** -2.0)
        # The rows of `theta` run along memory, as they do in the draws.
        pull = np.zeros((self.base.n, self.base.k))
        pull[:, self.free :] = values * residuals.T
        return (variance[..., None, :] * pull).mT, np.sqrt(variance)

    def scale(self, tightness: Array) -> Array:
        """(..., n, n) the scale of the inverse Wishart at each tightness."""
        values, residuals, _ = self.spectrum
        kept = 1 / (1 + (tightness[..., None] * values) ** 2)
        products = residuals[:, :, None] * residuals[:, None, :]
        return self.base.scale + np.tensordot(kept, products, axes=1)

    def log_normaliser(self, tightness: Array) -> Array:
        """`self.at(tightness).log_normaliser` for many tightnesses at once."""
        base = self.base
        rows = np.log(self.spectrum[0] ** 2 + tightness[..., None] ** -2.0).sum(axis=-1) / 2
        rows += np.log(np.diagonal(base.factor)[: self.free]).sum() - np.log(self.spread).sum()
        noise = np.linalg.slogdet(self.scale(tightness)).logabsdet / 2
        return np.asarray(log_wishart_constant(base.dof, base.n) - base.n * rows - base.dof * noise)


@cache
def _quadrature() -> tuple[Array, Array, Array, Array]:
    """Gauss-Legendre nodes and weights, a fine grid, and the interpolation from nodes to grid."""
    nodes, weights = legendre.leggauss(_NODES)
    fine = np.linspace(-1, 1, 2049)
    to_series = (np.arange(_NODES) + 0.5)[:, None] * legendre.legvander(nodes, _NODES - 1).T
    return nodes, weights, fine, legendre.legvander(fine, _NODES - 1) @ (to_series * weights)


@dataclass(frozen=True, eq=False)
class LearnedTightness:
    """The law of `B`, `cov` and the tightness, after the rows that turned `prior` into `family`."""

    prior: Shrinkage
    family: Shrinkage

    def log_joint(self, logs: Array) -> Array:
        """The log of evidence times hyperprior, as a density of the log tightness."""
        tightness = np.exp(logs)
        evidence = self.family.log_normaliser(tightness) - self.prior.log_normaliser(tightness)
        return evidence + log_hyperprior(tightness) + logs

    @cached_property
    def _table(self) -> tuple[float, float, Array]:
        """The middle and half-width of the log tightnesses that matter, and the joint there."""
        nodes = _quadrature()[0]
        low, high = np.log(BOUNDS)
        while True:
            middle, half = (low + high) / 2, (high - low) / 2
            logs = middle + half * nodes
            joint = self.log_joint(logs)
            first, last = np.flatnonzero(joint >= joint.max() - _DEPTH)[[0, -1]]
            if last - first >= _NODES * 0.45:
                return middle, half, joint
            low, high = np.concatenate([[low], logs, [high]])[[first, last + 2]]

    @cached_property
    def log_evidence(self) -> float:
        """The log evidence, with the tightness integrated out."""
        _, half, joint = self._table
        return float(joint.max() + np.log(half * _quadrature()[1] @ np.exp(joint - joint.max())))

    @cached_property
    def nodes(self) -> tuple[Array, Array]:
        """Tightnesses and weights that integrate over the tightness's law."""
        middle, half, joint = self._table
        nodes, weights, _, _ = _quadrature()
        mass = half * weights * np.exp(joint - self.log_evidence)
        return np.exp(middle + half * nodes), mass

    @cached_property
    def tightness(self) -> Tabulated:
        """The law of the tightness."""
        middle, half, joint = self._table
        _, _, fine, interpolate = _quadrature()
        logs, (nodes, mass) = middle + half * fine, self.nodes
        density = np.exp(interpolate @ (joint - self.log_evidence) - logs)
        mean = np.asarray(mass @ nodes)
        return Tabulated(
            mean, np.sqrt(mass @ (nodes - mean) ** 2), grid=np.exp(logs), density=density
        )

    def marginals(self) -> dict[str, Marginal]:
        """The law of each entry of `weights` (`B`), `sigma`, `cov` and of `tightness`."""
        nodes, mass = self.nodes
        nodes, mass = nodes[mass > 1e-14], mass[mass > 1e-14]
        base, (origin, basis) = self.family.base, self.family.frame
        (mean, sd), scale = self.family.coordinates(nodes), self.family.scale(nodes)
        dof = base.dof - base.n + 1
        variance = (sd**2 @ basis.T**2)[:, :, None] * np.diagonal(scale, 0, 1, 2)[:, None, :]
        weights = StudentT(origin + basis @ mean, np.sqrt(variance / dof), dof)
        parts = {"weights": weights, **noise_marginals(scale, base.dof)}
        mixed: dict[str, Marginal] = {name: Mixture(mass, part) for name, part in parts.items()}
        return mixed | {"tightness": self.tightness}

    def draw(self, size: int, rng: np.random.Generator) -> Sample:
        """Independent draws."""
        tightness = self.tightness.quantile(rng.random(size))
        family = self.family
        weights, cov = draw_regression(
            np.linalg.cholesky(family.scale(tightness)),
            family.base.dof,
            size,
            *family.frame,
            rng,
            lambda block: family.coordinates(tightness[block]),
        )
        return Sample(weights, cov, {"tightness": tightness})
