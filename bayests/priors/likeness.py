"""A Gaussian likeness of independent priors, at the posterior's main mode.

Where a tight prior is far from least squares, there can be two modes: the coefficients fit the
data, or they obey the prior and large shocks explain the rest. NUTS stays in the one that its
chart is centred on, with no sign of the other, so both are sought and weighed here.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayests.maths.arrays import Array
from bayests.priors import charts
from bayests.priors.noise import Noise

type Kernel = Callable[[Array, Mapping[str, Array]], Array]

#: Log densities at `x > 0` scales from the location, up to a constant. All mix normals.
KERNELS: dict[str, Kernel] = {
    "Normal": lambda x, _: -(x**2) / 2,
    "TruncatedNormal": lambda x, _: -(x**2) / 2,
    "StudentT": lambda x, given: -(given["nu"] + 1) / 2 * np.log1p(x**2 / given["nu"]),
    "Cauchy": lambda x, _: -np.log1p(x**2),
    "Laplace": lambda x, _: -x,
    "Logistic": lambda x, _: -2 * np.log1p(np.expm1(-x) / 2) - x,
}

#: The change of log likelihood within which a search has settled.
_SETTLED = 0.02
#: The ratio of shock variances within which NUTS moves between two modes.
_NEAR = 4.0
#: The difference of log mass within which the lesser mode matters.
_RIVAL = 5.0
_ROUNDS = 50


class Mode(NamedTuple):
    """The likeness's sds (k, n) and `cov` at a mode, and its log mass without `cov`'s prior."""

    sd: Array
    cov: Array
    log_mass: float


@dataclass(frozen=True, eq=False)
class Likeness:
    """The `mean` and `scale` (k, n) of each entry's prior, and the `kernel` of all entries.

    `wide` holds sds under which the data decide every entry.
    """

    mean: Array
    scale: Array
    wide: Array
    kernel: Callable[[Array], Array]

    def main_mode(self, factor: Array, count: int, noise: Noise) -> tuple[Mode, tuple[str, ...]]:
        """The heavier mode after `count` rows, and a finding if the other rivals it."""
        start = np.diag(noise.variances)
        residuals = factor @ np.vstack([-self.mean, np.eye(len(start))])
        obeying = np.diag(np.sum(residuals**2, axis=0)) / count + start
        modes = [
            self._climb(factor, count, noise, sd, cov)
            for sd, cov in ((self.wide, start), (self.scale, obeying))
        ]
        if np.all(np.diagonal(modes[1].cov) < _NEAR * np.diagonal(modes[0].cov)):
            return modes[0], ()
        first, second = (mode.log_mass + noise.log_mass(mode.cov) for mode in modes)
        finding = (
            "The prior is so far from the data that the posterior has two modes of similar weight, "
            "one near each, and the draws may describe only one. Loosen the prior."
        )
        return modes[second > first], (finding,) * (abs(second - first) < _RIVAL)

    def _climb(self, factor: Array, count: int, noise: Noise, sd: Array, cov: Array) -> Mode:
        """Iterate to a mode, giving each entry the normal with its prior's slope where it lies."""
        last = np.inf
        for _ in range(_ROUNDS):
            numbers, spread = charts.gaussian_numbers(factor, self.mean, sd, cov)
            cov = charts.refit_noise(factor, count, numbers["centre"], spread / sd, noise.variances)
            # Nearer to the location, a kernel's slope is lost to rounding.
            x = np.maximum(np.hypot(numbers["centre"] - self.mean, spread) / self.scale, 1e-6)
            slope = (self.kernel(x) - self.kernel(1.001 * x)) / (0.001 * 1.0005 * x)
            sd = self.scale * np.sqrt(x / slope)
            log_likelihood = -count / 2 * float(np.linalg.slogdet(cov).logabsdet)
            if abs(log_likelihood - last) < _SETTLED:
                break
            last = log_likelihood
        log_prior = float(self.kernel(x).sum())
        return Mode(sd, cov, log_likelihood + log_prior + charts.log_volume(numbers))
