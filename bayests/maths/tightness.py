"""A conjugate law whose shrinkage is scaled by an unknown tightness, and its exact posterior.

One singular value decomposition gives the law and its evidence at every tightness, so the
tightness is integrated out by quadrature (the model is Giannone, Lenza and Primiceri 2015).
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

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
#: A panel is halved while its integral's relative error is above this.
_TOLERANCE = 1e-7
#: Only rounding error in the evidence asks for more halvings, and they would not remove it.
_MOST_HALVINGS = 32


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
def _gauss() -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights on [-1, 1]."""
    nodes, weights = legendre.leggauss(_NODES)
    return nodes, weights


def _interpolation(points: Array) -> Array:
    """The matrix that takes a polynomial's values at the nodes to its values at `points`."""
    nodes, weights = _gauss()
    to_series = (np.arange(_NODES) + 0.5)[:, None] * legendre.legvander(nodes, _NODES - 1).T
    return np.asarray(legendre.legvander(points, _NODES - 1) @ (to_series * weights))


@cache
def _fine_grid() -> tuple[Array, Array]:
    """An even grid on [-1, 1], and the interpolation to it."""
    fine = np.linspace(-1, 1, 2049)
    return fine, _interpolation(fine)


@cache
def _finer_rule() -> tuple[Array, Array]:
    """The interpolation to the nodes of each quarter of [-1, 1], and their weights."""
    nodes, weights = _gauss()
    quarters = (np.array([[-3], [-1], [1], [3]]) + nodes) / 4
    return _interpolation(quarters.ravel()), np.tile(weights, 4) / 4


class _Panel(NamedTuple):
    """A span of log tightnesses, and the log density at its nodes."""

    low: float
    high: float
    joint: Array

    @property
    def reach(self) -> Array:
        """How high the log density may rise around each node: a summit can lie between two."""
        joint = self.joint
        left, right = joint[1:-1] - joint[:-2], joint[1:-1] - joint[2:]
        reach = joint.copy()
        reach[1:-1] += (left + right) * (np.minimum(left, right) > 0)
        return reach

    @property
    def is_resolved(self) -> bool:
        """Whether a finer rule agrees. The log density interpolates well, however sharp a peak."""
        interpolate, weights = _finer_rule()
        joint = self.joint - self.joint.max()
        between = interpolate @ joint
        top = between.max()
        area = _gauss()[1] @ np.exp(joint - top)
        return bool(abs(area / (weights @ np.exp(between - top)) - 1) < _TOLERANCE)


def _stretch(points: Array, low: float, high: float) -> Array:
    return low * (1 - points) / 2 + high * (1 + points) / 2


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
    def _panels(self) -> list[_Panel]:
        """Panels, in increasing order, that cover the log tightnesses that matter.

        A span is narrowed to where the density is not negligible. That may leave a sharp peak
        beside a long shelf or a second peak, so it is then halved until its nodes resolve it.
        """
        panels: list[_Panel] = []
        spans, peak, halvings = [(np.log(BOUNDS[0]), np.log(BOUNDS[1]))], -np.inf, 0
        while spans:
            low, high = spans.pop()
            logs = _stretch(_gauss()[0], low, high)
            panel = _Panel(low, high, self.log_joint(logs))
            peak = max(peak, panel.joint.max())
            kept = np.flatnonzero(panel.reach >= peak - _DEPTH)
            if not len(kept):
                continue
            if kept[-1] - kept[0] < _NODES * 0.45:
                edges = np.concatenate([[low], logs, [high]])
                spans.append((edges[kept[0]], edges[kept[-1] + 2]))
            elif panel.is_resolved or halvings == _MOST_HALVINGS:
                panels.append(panel)
            else:
                halvings += 1
                spans += [((low + high) / 2, high), (low, (low + high) / 2)]
        return panels

    @cached_property
    def _log_masses(self) -> Array:
        """The log of each node's part of the evidence."""
        weights = _gauss()[1] / 2
        return np.concatenate([joint + np.log((b - a) * weights) for a, b, joint in self._panels])

    @cached_property
    def log_evidence(self) -> float:
        """The log evidence, with the tightness integrated out."""
        top = self._log_masses.max()
        return float(top + np.log(np.exp(self._log_masses - top).sum()))

    @cached_property
    def nodes(self) -> tuple[Array, Array]:
        """Tightnesses and weights that integrate over the tightness's law."""
        logs = np.concatenate([_stretch(_gauss()[0], low, high) for low, high, _ in self._panels])
        return np.exp(logs), np.exp(self._log_masses - self.log_evidence)

    @cached_property
    def tightness(self) -> Tabulated:
        """The law of the tightness."""
        (fine, interpolate), (nodes, mass) = _fine_grid(), self.nodes
        logs = np.concatenate([_stretch(fine, low, high) for low, high, _ in self._panels])
        joint = np.concatenate([interpolate @ (p.joint - self.log_evidence) for p in self._panels])
        mean = np.asarray(mass @ nodes)
        sd = np.sqrt(mass @ (nodes - mean) ** 2)
        return Tabulated(mean, sd, grid=np.exp(logs), density=np.exp(joint - logs))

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
