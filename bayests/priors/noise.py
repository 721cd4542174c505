"""The prior of the shocks' covariance outside the conjugate family: sds and LKJ correlations."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.maths.conjugate import invert_upper
from bayests.priors import charts
from bayests.priors.base import Layout, Tensor
from bayests.priors.distribution import BOUNDED, Dist, check_dist
from bayests.priors.operations import bartlett, inverse, log_diagonal
from bayests.priors.scales import Scales
from bayests.priors.settings import by_series, store_numbers


def check_noise(settings: Any) -> None:
    """Check the fields `sigma` and `eta` of a prior."""
    store_numbers(settings, "eta")
    check_dist("sigma", settings.sigma)
    if settings.sigma is not None and not settings.sigma.is_positive:
        raise ModelError(
            f"sigma={settings.sigma!r} allows negative values. Use a positive family, such as "
            "HalfNormal, HalfCauchy, Exponential, Gamma or LogNormal."
        )


@dataclass(frozen=True, eq=False)
class Noise:
    """`sigma[i] ~ family(parameters)` and correlations `~ LKJ(eta)`.

    `variances` are rough shock variances, from which charts start.
    """

    family: str
    parameters: dict[str, Array]
    eta: float
    variances: Array

    @classmethod
    def of(cls, sigma: Dist | None, eta: float, scales: Scales) -> "Noise":
        """The prior that a user gave, or a half-normal with twice each series' sd."""
        design = scales.design
        if sigma is None:
            return cls(
                "HalfNormal", {"sigma": 2 * scales.sds[design.k :]}, eta, scales.shock_variances
            )
        parameters = {
            name: by_series(f"{name} of sigma", value, design)
            for name, value in sigma.parameters.items()
        }
        return cls(sigma.family, parameters, eta, scales.shock_variances)

    def declare(self, layout: Layout) -> Tensor:
        """Add the prior to the readable model, and return the Cholesky factor of `cov`."""
        import pymc as pm

        n, rows = layout.design.n, {name: value[None] for name, value in self.parameters.items()}
        sigma = layout.block("sigma", self.family, rows, "intercept")
        if n == 1:
            return sigma
        # LKJCholeskyCov loses a small series' digits after a large one, and ignores bounds.
        return sigma[0, :, None] * pm.LKJCorr("correlation_root", n=n, eta=self.eta)

    def log_mass(self, cov: Array) -> float:
        """The log prior mass of the matrices within a small relative distance of `cov`."""
        import pymc as pm

        sd = np.sqrt(np.diagonal(cov))
        of_sd = pm.logp(getattr(pm, self.family).dist(**self.parameters), sd)
        log_det = np.linalg.slogdet(cov / sd / sd[:, None]).logabsdet
        of_correlations = (self.eta + (len(cov) - 1) / 2) * log_det
        return float(np.sum(of_sd.eval(mode="FAST_COMPILE") + np.log(sd)) + of_correlations)

    @property
    def option(self) -> tuple[str, tuple[str, ...]]:
        """The `option` of `build_noise`."""
        return self.family, tuple(self.parameters)

    def numbers(self, cov: Array, count: int) -> tuple[dict[str, Any], int]:
        """The numbers for `build_noise` near `cov` after `count` rows, and its coordinates."""
        n, dof = len(cov), count + len(cov)
        numbers: dict[str, Any] = {
            f"sigma_{name}": each.squeeze() for name, each in self.parameters.items()
        }
        if n == 1 or self.family in BOUNDED:
            sigma = np.sqrt(np.diagonal(cov)).squeeze()
            numbers |= {"typical": sigma, "typical_sd": sigma / np.sqrt(2 * dof)}
        if n == 1:
            return numbers, 1
        triangle, size = charts.bartlett_numbers(0, n, dof)
        numbers["whitener"] = invert_upper(np.linalg.cholesky(cov * dof).T)
        numbers["sigma_power"] = 2.0 - 2 * self.eta - n
        numbers["powers"] = np.arange(1, n + 1) - 2.0 * (self.eta + n)
        return numbers | triangle, size


def build_noise(
    numbers: charts.Inputs, z: Tensor, option: tuple[str, tuple[str, ...]]
) -> tuple[Tensor, dict[Tensor, Tensor], Tensor]:
    """Declare the noise from the first coordinates of `z`.

    Returns `W`, and the `values` and `log_jacobian` of a `Piece`.
    """
    import pymc as pm
    import pytensor.tensor as pt

    family = getattr(pm, option[0])
    parameters = {name: numbers[f"sigma_{name}"] for name in option[1]}
    if "whitener" not in numbers:
        sigma, sd = family("sigma", **parameters), numbers["typical_sd"]
        value = charts.unconstrained(sigma, numbers["typical"], sd * z[0], sd)
        return 1 / sigma[None, None], {sigma: value}, 0.0
    whitener = pm.Flat("whitener", shape=numbers["whitener"].shape)
    sigma = pt.sqrt((inverse(whitener) ** 2).sum(axis=0))
    # The LKJ density and the Jacobian from sds and correlations to W are both powers.
    of_sigma = numbers["sigma_power"] * pt.log(sigma)
    standard, log_jacobian = bartlett(z, numbers["mode"], numbers["height"])
    values, result = {whitener: numbers["whitener"] @ standard}, whitener
    if "typical" in numbers:
        # NUTS cannot cross a bound, so the logs of these sds are mapped to sds within it.
        typical, within = (
            numbers["typical"],
            family("sigma", **parameters, shape=numbers["powers"].shape),
        )
        distance = typical * (pt.log((inverse(values[whitener]) ** 2).sum(axis=0) / typical**2) / 2)
        values[within] = charts.unconstrained(within, typical, distance, numbers["typical_sd"])
        of_sigma, result = of_sigma - pt.log(sigma), whitener * (sigma / within)[:, None]
    else:
        of_sigma += pm.logp(family.dist(**parameters), sigma)
    pm.Potential("noise", of_sigma.sum() + log_diagonal(numbers["powers"], whitener))
    return result, values, log_jacobian


def times_whitener(unscaled: Tensor, whitener: Tensor) -> Tensor:
    """`stacked` from `[-B; I]` and `W`."""
    return unscaled * whitener if whitener.type.shape == (1, 1) else unscaled @ whitener
