"""Priors on the coefficients and the innovation covariance."""

from bayests.priors.base import Prior
from bayests.priors.distribution import Dist
from bayests.priors.flat import Flat
from bayests.priors.horseshoe import Horseshoe
from bayests.priors.independent import Independent
from bayests.priors.minnesota import Minnesota
from bayests.priors.normal import Normal
from bayests.priors.stationary import Stationary
from bayests.priors.textbook import NormalInverseGamma, NormalInverseWishart

__all__ = [
    "Dist",
    "Flat",
    "Horseshoe",
    "Independent",
    "Minnesota",
    "Normal",
    "NormalInverseGamma",
    "NormalInverseWishart",
    "Prior",
    "Stationary",
]
