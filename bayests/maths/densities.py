"""Log densities of the closed-form laws at many draws of `B` (size, k, n) and `cov` (size, n, n).

Each function returns the terms of the joint density by the name of their variable.
"""

import numpy as np
from scipy.special import multigammaln

from bayests.maths.arrays import Array
from bayests.maths.conjugate import Conjugate
from bayests.maths.known_noise import KnownNoise
from bayests.maths.tightness import Shrinkage, log_hyperprior

_LOG_2PI = float(np.log(2 * np.pi))


def known_noise(law: KnownNoise, weights: Array) -> dict[str, Array]:
    """The Gaussian density of `B`."""
    precision, centre = law.factor[:-1, :-1], law.factor[:-1, -1]
    white = weights.reshape(len(weights), len(centre)) @ precision.T - centre
    log_det = np.log(np.diagonal(precision)).sum()
    return {"weights": log_det - (np.vecdot(white, white) + len(centre) * _LOG_2PI) / 2}


def conjugate(law: Conjugate, weights: Array, cov: Array) -> dict[str, Array]:
    """The densities of `B` given `cov`, and of `cov`. Jeffreys' prior is left unnormalised."""
    if not law.is_proper:
        return {"cov": -(law.n + 1) / 2 * np.linalg.slogdet(cov).logabsdet}
    precision, centre = np.hsplit(law.factor[: law.k], [law.k])
    log_det = np.log(np.diagonal(precision)).sum()
    return _normal_inverse_wishart(
        precision @ weights - centre, log_det, law.scale_root, law.dof, cov
    )


def shrinkage(family: Shrinkage, weights: Array, cov: Array, tightness: Array) -> dict[str, Array]:
    """As `conjugate` given each draw's tightness, and the density of the tightness."""
    (origin, basis), (mean, sd) = family.frame, family.coordinates(tightness)
    white = (np.linalg.inv(basis) @ (weights - origin) - mean) / sd[..., None]
    log_det = -np.log(sd).sum(axis=1) - np.linalg.slogdet(basis).logabsdet
    root = np.linalg.cholesky(family.scale(tightness))
    terms = _normal_inverse_wishart(white, log_det, root, family.base.dof, cov)
    return terms | {"tightness": log_hyperprior(tightness)}


def _normal_inverse_wishart(
    white: Array, log_det: Array, scale_root: Array, dof: float, cov: Array
) -> dict[str, Array]:
    """`white` (size, k, n) is `P (B - mean)`, for the row precision `P'P`. `log_det` is `P`'s."""
    _, k, n = white.shape
    root = np.linalg.cholesky(cov)
    whiten = np.linalg.inv(root)

    def log_volume(lower: Array) -> Array:
        return np.asarray(np.log(np.diagonal(lower, axis1=-2, axis2=-1)).sum(axis=-1))

    def misfit(columns: Array) -> Array:
        return np.asarray(np.sum((whiten @ columns) ** 2, axis=(1, 2)) / 2)

    constant = dof * log_volume(scale_root) - dof * n / 2 * np.log(2) - multigammaln(dof / 2, n)
    return {
        "weights": n * log_det - k * log_volume(root) - k * n / 2 * _LOG_2PI - misfit(white.mT),
        "cov": constant - (dof + n + 1) * log_volume(root) - misfit(scale_root),
    }
