"""The regularized horseshoe, for long or wide models in which few coefficients matter."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayests.data.design import Design
from bayests.errors import DataError, ModelError
from bayests.maths.arrays import Array
from bayests.maths.conjugate import invert_upper
from bayests.maths.shrinkage import precisions, precisions_adjoint, ridge, ridge_adjoint
from bayests.priors import charts
from bayests.priors.base import Bound, Form, Layout, Piece, Prior, Tensor
from bayests.priors.distribution import Dist
from bayests.priors.noise import Noise, build_noise, check_noise, times_whitener
from bayests.priors.operations import uncentre
from bayests.priors.scales import Scales
from bayests.priors.settings import parts, store_numbers

#: The most work in one gradient, counted as series times the cube of an equation's coefficients.
WORK = 100_000_000
#: The posterior sds from 0 at which the chart takes a coefficient to be clearly large.
_CLEAR = 4.0
#: The least share of a column that survives in `X'X`, which the chart forms.
_DIGITS = 2e-7


@dataclass(frozen=True, repr=False)
class Horseshoe(Prior):
    """Shrinks most coefficients to almost 0, and leaves the large ones nearly alone.

    Each coefficient but the intercept is normal around 0, with the precision
    `1 / (global_scale * local * unit)**2 + 1 / (slab * ratio)**2`. `local` is half-Cauchy, `unit`
    is the sd of the series' shocks over the regressor's sd, and `ratio` is the series' sd over
    the regressor's (Piironen and Vehtari 2017, arXiv 1707.01694).

    Parameters
    ----------
    share : float
        A guess at the share of coefficients that are not 0. `global_scale` is half-Cauchy, with
        the scale `share / (1 - share) / sqrt(rows)`.
    slab_scale, slab_df : float
        The large coefficients, in units of `ratio`, are Student-t with this scale and these
        degrees of freedom.
    sigma, eta
        The prior of the shocks, as in `Independent`.
    """

    share: float = 0.2
    slab_scale: float = 1.0
    slab_df: float = 4.0
    sigma: Dist | None = None
    eta: float = 2.0

    def __post_init__(self) -> None:
        store_numbers(self, "share", below=1)
        store_numbers(self, "slab_scale", "slab_df")
        check_noise(self)

    def bind(self, design: Design) -> Bound:
        k, first = design.k, int(design.terms.has_intercept)
        if k == first:
            raise ModelError("Horseshoe has nothing to shrink. Add lags or regressors.")
        if design.n * k**3 > WORK:
            raise ModelError(
                f"Horseshoe takes at most {int((WORK / design.n) ** (1 / 3))} coefficients in each "
                f"of {design.n} equations, not {k}. Use fewer lags, or Minnesota()."
            )
        scales = Scales.of(design)
        regressors = scales.sds[first:k, None]
        return _Bound(
            self,
            Noise.of(self.sigma, self.eta, scales),
            scales.means,
            scales.absolute_sds[:first],
            np.sqrt(scales.shock_variances) / regressors,
            scales.sds[k:] / regressors,
            self.share / (1 - self.share) / np.sqrt(len(scales.design.rows)),
        )


@dataclass(frozen=True, eq=False)
class _Bound(Bound):
    """`means` (k + n,) centres `[X Y]`. `intercept_sd` has a row if there is an intercept.

    `unit` and `ratio` have a row for each other row of `B`.
    """

    settings: Horseshoe
    noise: Noise
    means: Array
    intercept_sd: Array
    unit: Array
    ratio: Array
    global_scale: float

    def declare(self, layout: Layout) -> tuple[Tensor, Tensor]:
        import pymc as pm
        import pytensor.tensor as pt

        k, shape = layout.design.k, self.settings.slab_df / 2
        overall = pm.HalfCauchy("global_scale", self.global_scale)
        slab = pm.InverseGamma("slab_variance", shape, shape * self.settings.slab_scale**2)
        standard, local = [], []
        for part, span in parts(layout.design).items():
            if part != "intercept":
                ones = np.ones((span.stop - span.start, layout.design.n))
                standard.append(layout.block(f"{part}_standard", "Normal", {"sigma": ones}, part))
                local.append(layout.block(f"{part}_local", "HalfCauchy", {"beta": ones}, part))
        precision = (overall * pt.concatenate(local) * self.unit) ** -2 + self.ratio**-2 / slab
        weights = pt.concatenate(standard) / pt.sqrt(precision)
        if len(self.intercept_sd):
            parameters = {"mu": self.means[None, k:], "sigma": self.intercept_sd}
            centred = layout.block("centred_intercept", "Normal", parameters, "intercept")
            weights = pt.concatenate([centred - self.means[1:k] @ weights, weights])
        return weights, self.noise.declare(layout)

    def form(self, design: Design) -> Form:
        k, n, count, first = design.k, design.n, len(design.rows), len(self.intercept_sd)
        offsets = np.append(0, self.means[1:])
        factor = design.factor - np.outer(design.factor[:, 0], offsets)
        explained = np.diagonal(factor) < _DIGITS * np.linalg.norm(factor, axis=0)
        if explained[:k].any() and np.any(noiseless := self.unit[0] < _DIGITS * self.ratio[0]):
            raise DataError(
                f"{design.table.names[noiseless.argmax()]!r} follows its lags with next to no "
                "noise, and some regressors repeat others, so Horseshoe cannot be sampled. Use "
                "fewer lags, or Minnesota()."
            )
        mean, spread, cov = self._sparse_fit(factor, count)
        whitener = invert_upper(np.linalg.cholesky(cov).T)
        coupling = (whitener * np.diagonal(whitener)).T
        clear = (np.abs(mean) * (np.abs(mean) > _CLEAR * spread))[first:] / self.unit
        table = [clear, self.unit**-2.0, (self.settings.slab_scale * self.ratio) ** -2.0]
        numbers: dict[str, Any]
        numbers, noise_size = self.noise.numbers(cov, count)
        numbers |= {
            "gram": factor[:, :k].T @ factor[:, :k],
            "cross": coupling @ factor[:, k:].T @ factor[:, :k],
            "coupling": coupling,
            "offsets": offsets,
            "table": np.stack(table).mT,
            "unshrunk": self.intercept_sd.T**-2.0,
            "settings": np.array([np.log(self.global_scale), self.settings.slab_df]),
            "slab_squares": self.settings.slab_df * self.settings.slab_scale**2,
            "edges": noise_size + np.array([0, 2 + clear.size]),
        }
        size, extras = numbers["edges"][1] + k * n, (("global_scale", ()), ("slab_variance", ()))
        return Form(_build, (self.noise.option,), numbers, int(size), extras, rough=True)

    def _sparse_fit(self, factor: Array, count: int) -> tuple[Array, Array, Array]:
        """A rough posterior mean and sd of `B`, and `cov`, by re-estimating each prior variance."""
        k = len(factor) - len(self.noise.variances)
        sd, first = np.vstack([self.intercept_sd, self.ratio]), len(self.intercept_sd)
        cov = charts.fit_noise(factor, count, 0 * sd, sd, self.noise.variances)
        gram, cross = factor[:, :k].T @ factor[:, :k], factor[:, :k].T @ factor[:, k:]
        mean, spread = np.empty_like(sd), np.empty_like(sd)
        for _ in range(10):
            for i, variance in enumerate(np.diagonal(cov)):
                outer = np.outer(sd[:, i], sd[:, i])
                posterior = outer * np.linalg.inv(outer * gram / variance + np.eye(k))
                mean[:, i] = posterior @ cross[:, i] / variance
                spread[:, i] = np.sqrt(np.abs(np.diagonal(posterior)))
            sd[first:] = np.hypot(np.hypot(mean, spread)[first:], self.global_scale * self.unit)
        return mean, spread, charts.fit_noise(factor, count, 0 * sd, sd, self.noise.variances)


def _build(numbers: charts.Inputs, z: Tensor, noise: tuple[str, tuple[str, ...]]) -> Piece:
    """The scales come first, and the coefficients are whitened given them: there is no funnel."""
    import pymc as pm
    import pytensor.tensor as pt

    from bayests.priors.kernel import Kernel

    whitener, values, log_jacobian = build_noise(numbers, z, noise)
    edges = numbers["edges"]
    scales, standard = z[edges[0] : edges[1]], z[edges[1] :]
    precision, of_scales, _ = Kernel(precisions, (2, 1, 3), precisions_adjoint, 1, 2).on(
        scales, numbers["table"], numbers["unshrunk"], numbers["settings"]
    )
    weights, of_weights, *_ = Kernel(ridge, (2, 1, 3, 2), ridge_adjoint, 2, 2).on(
        precision, standard, numbers["gram"], numbers["cross"], numbers["coupling"]
    )
    pm.Potential("horseshoe", of_scales + of_weights)
    unscaled = uncentre(weights.T, numbers["offsets"])
    overall = pt.exp(numbers["settings"][0] + scales[0])
    slab = numbers["slab_squares"] / pt.softplus(pt.sqrt(numbers["settings"][1]) + scales[1]) ** 2
    return Piece(times_whitener(unscaled, whitener), values, log_jacobian, (overall, slab))
