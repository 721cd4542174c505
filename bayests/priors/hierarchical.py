"""A conjugate prior whose tightness is learned, in closed form and in PyMC."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from bayests.data.design import Design
from bayests.maths.conjugate import invert_upper
from bayests.maths.posterior import Law, Posterior
from bayests.maths.tightness import BOUNDS, SCALE, SHAPE, LearnedTightness, Shrinkage
from bayests.priors import charts
from bayests.priors.base import Bound, Form, Layout, Piece, Tensor
from bayests.priors.conjugate import declare_noise, declare_weights, stacked_numbers, stacked_prior
from bayests.priors.operations import bartlett, departure, follow


@dataclass(frozen=True, eq=False)
class HierarchicalBound(Bound):
    """A `Shrinkage` family under the Gamma hyperprior on its tightness."""

    family: Shrinkage
    #: Whether rows beside the shrinkage bear on the lag coefficients.
    has_dummies: bool = False
    has_closed_form = True

    @property
    def law(self) -> Law:
        return LearnedTightness(self.family, self.family)

    def _after(self, design: Design) -> LearnedTightness:
        return LearnedTightness(self.family, self.family.absorb(design.factor, len(design.rows)))

    def posterior(self, design: Design) -> Posterior:
        law = self._after(design)
        return Posterior(law, law.log_evidence)

    def declare(self, layout: Layout) -> tuple[Tensor, Tensor]:
        import pymc as pm
        import pytensor.tensor as pt

        family, after = self.family, self._after(layout.design.guide)
        typical = float(after.tightness.mean)
        guide, gamma = after.family.at(typical), pm.Gamma.dist(SHAPE, 1 / SCALE)
        tightness = pm.Truncated("tightness", gamma, *BOUNDS, initval=typical)
        if self.has_dummies:
            values, residuals, _ = family.spectrum
            scale = _scale(family.base.scale, values, residuals, tightness)
            root = declare_noise(pt.linalg.cholesky(scale), family.base.dof, guide)
        else:
            root = declare_noise(family.at(typical).scale_root, family.base.dof, guide)
        return declare_weights(*self._moments(tightness), root, guide), root

    def _moments(self, tightness: Tensor) -> tuple[Tensor, Tensor]:
        """The mean of `B` and its row covariance's Cholesky factor, at a symbolic tightness."""
        import pytensor.tensor as pt

        family = self.family
        (origin, basis), (values, residuals, _) = family.frame, family.spectrum
        variance = 1 / (values**2 + tightness**-2)
        mean = origin + basis[:, family.free :] @ ((variance * values)[:, None] * residuals)
        root = basis * pt.concatenate([np.ones(family.free), pt.sqrt(variance)])
        return mean, pt.linalg.cholesky(root @ root.T)

    def form(self, design: Design) -> Form:
        prior, after = self.family, self._after(design)
        family, k, n = after.family, prior.base.k, prior.base.n
        numbers, size = stacked_numbers(prior.base, family.base)
        nodes, mass = after.nodes
        logits = logit((nodes - BOUNDS[0]) / (BOUNDS[1] - BOUNDS[0]))
        whitener = invert_upper(np.linalg.cholesky(family.scale(after.tightness.mean)).T)
        (origin, basis), (values, residuals, _) = family.frame, family.spectrum
        extra: dict[str, Any] = {
            "logit_mean": mass @ logits,
            "logit_sd": np.sqrt(mass @ (logits - mass @ logits) ** 2),
            "chart": np.block([[-basis, -origin @ whitener], [np.zeros((n, k)), whitener]]),
            "strength": values**2,
            "pull": values[:, None] * residuals @ whitener,
            "centre": prior.centre,
            "precision": prior.spread**-2.0,
            "count": float(prior.centre.size),
        }
        if self.has_dummies:
            values, residuals, _ = prior.spectrum
            extra |= {"values": values, "residuals": residuals}
            extra |= {"scale": prior.base.scale, "dof": float(prior.base.dof), "series": float(n)}
        return Form(_build, (), numbers | extra, size + 1, (("tightness", ()),))


def _scale(base: Tensor, values: Tensor, residuals: Tensor, tightness: Tensor) -> Tensor:
    """`Shrinkage.scale` at a symbolic tightness."""
    return base + (residuals.T / (1 + (tightness * values) ** 2)) @ residuals


def _build(numbers: charts.Inputs, z: Tensor) -> Piece:
    import pymc as pm
    import pytensor.tensor as pt

    tightness = pm.Gamma("tightness", SHAPE, 1 / SCALE, default_transform=None)
    stacked = stacked_prior(numbers)
    normaliser = -numbers["count"] * pt.log(tightness)
    if "values" in numbers:
        scale = _scale(numbers["scale"], numbers["values"], numbers["residuals"], tightness)
        normaliser += numbers["series"] / 2 * pt.log1p((tightness * numbers["values"]) ** 2).sum()
        normaliser += numbers["dof"] * pt.log(pt.diagonal(pt.linalg.cholesky(scale))).sum()
    misfit = departure(stacked, numbers["centre"], numbers["precision"])
    pm.Potential("shrinkage", normaliser - 0.5 * misfit / tightness**2)

    # The chart follows the coefficients' mean and sd as the tightness moves, so no funnel forms.
    share = pt.sigmoid(numbers["logit_mean"] + numbers["logit_sd"] * z[-1])
    current = BOUNDS[0] + (BOUNDS[1] - BOUNDS[0]) * share
    standard, of_triangle = bartlett(z, numbers["mode"], numbers["height"])
    moved, of_rows = follow(standard, current, numbers["strength"], numbers["pull"])
    values = {stacked: numbers["chart"] @ moved, tightness: current}
    return Piece(stacked, values, of_triangle + of_rows + pt.log(share * (1 - share)), (tightness,))
