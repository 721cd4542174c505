"""A normal-inverse-Wishart prior with fixed numbers, in closed form and in PyMC."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayests.data.design import Design
from bayests.maths.arrays import Array
from bayests.maths.conjugate import Conjugate, invert_upper, triangle
from bayests.maths.posterior import Law, Posterior
from bayests.priors import charts
from bayests.priors.base import Bound, Form, Layout, Piece, Tensor
from bayests.priors.operations import bartlett, log_diagonal, squares


@dataclass(frozen=True, eq=False)
class ConjugateBound(Bound):
    """A `Conjugate` law as a prior. It may be the improper `Conjugate.flat`."""

    prior: Conjugate
    has_closed_form = True

    @property
    def law(self) -> Law | None:
        return self.prior if self.prior.is_proper else None

    def _after(self, design: Design) -> Conjugate:
        return self.prior.absorb(design.factor, len(design.rows))

    def posterior(self, design: Design) -> Posterior:
        law = self._after(design)
        proper = self.prior.is_proper
        return Posterior(law, law.log_normaliser - self.prior.log_normaliser if proper else None)

    def declare(self, layout: Layout) -> tuple[Tensor, Tensor]:
        prior, guide = self.prior, self._after(layout.design.guide)
        if not prior.is_proper:
            return _declare_flat(guide)
        root = declare_noise(prior.scale_root, prior.dof, guide)
        return declare_weights(prior.mean, _lower(prior), root, guide), root

    def form(self, design: Design) -> Form:
        guide = self._after(design)
        numbers, size = stacked_numbers(self.prior, guide)
        return Form(_build, (), numbers | {"chart": invert_upper(guide.factor)}, size)


def stacked_numbers(prior: Conjugate, guide: Conjugate) -> tuple[dict[str, Any], int]:
    """The numbers for `stacked_prior` and for its chart, and the count of coordinates."""
    numbers, size = charts.bartlett_numbers(guide.k, guide.n, guide.dof)
    used = np.abs(prior.factor).max(axis=1) > 0
    powers = prior.dof - prior.n + np.arange(prior.n, dtype=float)
    return numbers | {"prior_rows": prior.factor[used], "powers": powers}, size


def stacked_prior(numbers: charts.Inputs) -> Tensor:
    """Declare `stacked = [-B W; W]` under a normal-inverse-Wishart prior with factor `R`.

    Its density is `prod W[i, i]^(dof - n + i) exp(-|R stacked|² / 2)`.
    """
    import pymc as pm

    stacked = pm.Flat("stacked", shape=numbers["chart"].shape)
    misfit = squares(numbers["prior_rows"] @ stacked)
    pm.Potential("prior", log_diagonal(numbers["powers"], stacked) - 0.5 * misfit)
    return stacked


def _build(numbers: charts.Inputs, z: Tensor) -> Piece:
    stacked = stacked_prior(numbers)
    standard, log_jacobian = bartlett(z, numbers["mode"], numbers["height"])
    return Piece(stacked, {stacked: numbers["chart"] @ standard}, log_jacobian)


def _lower(law: Conjugate) -> Array:
    """The lower Cholesky factor of `row_cov`, without forming it."""
    return triangle(law.row_root.T).T


def declare_noise(scale_root: Tensor, dof: float, guide: Conjugate) -> Tensor:
    """Declare `cov ~ InverseWishart` and return its lower Cholesky factor."""
    import pymc as pm
    import pytensor.tensor as pt

    n = guide.n
    if n == 1:
        start = guide.scale[0, 0] / guide.dof
        variance = pm.InverseGamma("variance", dof / 2, scale_root[0, 0] ** 2 / 2, initval=start)
        return pt.sqrt(variance)[None, None]
    # Bartlett's decomposition, since PyMC has no inverse Wishart.
    chi2 = pm.ChiSquared("bartlett_diagonal", dof - np.arange(n)[::-1])
    below = pm.Normal("bartlett_lower", shape=n * (n - 1) // 2)
    bartlett = pt.diag(pt.sqrt(chi2))[np.tril_indices(n, -1)].set(below)
    return scale_root @ pt.linalg.solve_triangular(bartlett, np.eye(n), lower=True)


def declare_weights(mean: Tensor, row_root: Tensor, root: Tensor, guide: Conjugate) -> Tensor:
    """Declare `B`, matrix normal with these lower Cholesky factors of its two covariances."""
    import pymc as pm
    import pytensor.tensor as pt

    if not guide.k:
        return pt.zeros((0, guide.n))
    return pm.MatrixNormal("weights", mean, rowchol=row_root, colchol=root, **_near(guide))


def _near(guide: Conjugate) -> dict[str, Any]:
    """Keywords that let `pm.sample` move `B` on the scale of its posterior."""
    from bayests.priors.preconditioner import Preconditioner

    transform = Preconditioner(guide.mean, guide.row_root, guide.scale_root.T / np.sqrt(guide.dof))
    return {"default_transform": transform, "initval": guide.mean, "dims": ("column", "equation")}


def _declare_flat(guide: Conjugate) -> tuple[Tensor, Tensor]:
    import pymc as pm
    import pytensor.tensor as pt

    n, start = guide.n, guide.scale_root / np.sqrt(guide.dof)
    logs = pm.Flat("log_diagonal", shape=n)
    relative = pt.diag(pt.exp(logs))
    if n > 1:
        relative = relative[np.tril_indices(n, -1)].set(pm.Flat("lower", shape=n * (n - 1) // 2))
        pm.Potential("jeffreys", -(np.arange(n) * logs).sum())
    weights = pm.Flat("weights", **_near(guide)) if guide.k else pt.zeros((0, n))
    return weights, start @ relative
