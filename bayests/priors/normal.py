"""Gaussian coefficients with known noise."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from bayests import limits
from bayests.data.design import Design
from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.maths.conjugate import invert_upper
from bayests.maths.known_noise import KnownNoise
from bayests.maths.posterior import Law, Posterior
from bayests.priors import charts
from bayests.priors.base import Bound, Form, Layout, Piece, Prior, Tensor
from bayests.priors.scales import Scales
from bayests.priors.settings import Numbers, coefficient_table, covariance, parts, store


@dataclass(frozen=True, repr=False)
class Normal(Prior):
    """Independent coefficients `N(mean, sd²)` and known noise, so the posterior is Gaussian.

    Parameters
    ----------
    mean, sd : float or array
        In the data's units. One number serves every coefficient, the intercept too. An array is
        shaped like `coefs`, or like all of `B` (k, n); what it leaves out has a weak prior.
    sigma : float, one for each series, or a matrix
        The sd of the shocks, or their covariance matrix.
    intercept_mean, intercept_sd, beta_mean, beta_sd : optional
        Override `mean` and `sd` for the intercept, and for trend, seasons and regressors.
    """

    mean: Numbers
    sd: Numbers
    sigma: Numbers
    _: KW_ONLY
    intercept_mean: Numbers = None
    intercept_sd: Numbers = None
    beta_mean: Numbers = None
    beta_sd: Numbers = None

    def __post_init__(self) -> None:
        if self.sigma is None:
            raise ModelError("Normal needs the known sigma. To learn it, use NormalInverseGamma.")
        store(self, "mean", "intercept_mean", "beta_mean")
        store(self, "sd", "intercept_sd", "beta_sd", positive=True)
        store(self, "sigma", positive=np.isscalar(self.sigma))

    def bind(self, design: Design) -> Bound:
        k, n = design.k, design.n
        if k * n > limits.REGRESSORS * 2:
            raise ModelError(
                f"Normal holds the covariance of all {k * n:,} coefficients, past the limit of "
                f"{limits.REGRESSORS * 2:,}. Use Minnesota(), or fewer series or lags."
            )
        scales = Scales.of(design)
        weak = scales.absolute_sds.copy()
        if design.terms.has_intercept:
            weak[0] = np.abs(scales.means[k:]) + np.abs(scales.means[:k]) @ weak
        return _Bound(
            coefficient_table(self, "mean", np.zeros((k, n)), design),
            coefficient_table(self, "sd", weak, design),
            covariance("sigma", self.sigma, design, power=2),
        )


@dataclass(frozen=True, eq=False)
class _Bound(Bound):
    mean: Array
    sd: Array
    cov: Array
    has_closed_form = True

    @property
    def law(self) -> Law:
        return KnownNoise.from_moments(self.mean, self.sd, self.cov)

    def posterior(self, design: Design) -> Posterior:
        prior = KnownNoise.from_moments(self.mean, self.sd, self.cov)
        law = prior.absorb(design.factor, len(design.rows))
        return Posterior(law, law.log_normaliser - prior.log_normaliser)

    def declare(self, layout: Layout) -> tuple[Tensor, Tensor]:
        import pytensor.tensor as pt

        blocks = [
            layout.block(part, "Normal", {"mu": self.mean[span], "sigma": self.sd[span]}, part)
            for part, span in parts(layout.design).items()
        ]
        weights = pt.concatenate(blocks) if blocks else pt.zeros((0, layout.design.n))
        return weights, pt.as_tensor(np.linalg.cholesky(self.cov))

    def form(self, design: Design) -> Form:
        if not design.k:
            raise ModelError('This model has no unknown to sample. Use method="exact".')
        numbers, _ = charts.gaussian_numbers(design.factor, self.mean, self.sd, self.cov)
        whitener = invert_upper(np.linalg.cholesky(self.cov).T)
        numbers |= {"mean": self.mean, "sd": self.sd, "whitener": whitener}
        return Form(_build, (), numbers, self.mean.size)


def _build(numbers: charts.Inputs, z: Tensor) -> Piece:
    import pymc as pm
    import pytensor.tensor as pt

    weights, whitener = pm.Normal("weights", numbers["mean"], numbers["sd"]), numbers["whitener"]
    values = {weights: numbers["centre"] + charts.gaussian(numbers, z)}
    return Piece(pt.concatenate([-weights @ whitener, whitener]), values)
