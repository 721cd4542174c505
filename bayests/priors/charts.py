"""Changes of coordinates under which a posterior is close to a standard normal.

A chart only decides how fast NUTS moves. The target stays prior times likelihood, so a poor chart
costs time and never changes the answer. Each has a NumPy half, which fits it to the data, and a
PyTensor half, which applies it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayests.maths.arrays import Array
from bayests.maths.conjugate import invert_upper, triangle
from bayests.maths.known_noise import KnownNoise
from bayests.priors.base import Tensor

type Inputs = Mapping[str, Tensor]

#: The most coefficients for which a chart may hold their whole covariance.
_DENSE = 1500


def bartlett_numbers(k: int, n: int, dof: float) -> tuple[dict[str, Any], int]:
    """The `mode` and `height` of `operations.bartlett`, and how many coordinates it takes."""
    mode = np.sqrt(np.maximum(dof - np.arange(n)[::-1] - 0.5, 1))
    return {"mode": mode, "height": float(k + n)}, k * n + n * (n + 1) // 2


def gaussian_numbers(
    factor: Array, mean: Array, sd: Array, cov: Array
) -> tuple[dict[str, Array], Array]:
    """The numbers for `gaussian`, and the posterior sd of each entry of `B`.

    They describe the posterior of `B` under independent priors `N(mean, sd²)` and noise `cov`.
    Where `sd` is near a product of row and column scales, one rotation on each side of `B`
    makes that posterior independent, at a cost that suits wide systems.
    """
    k, n = mean.shape
    rows = np.exp(np.log(sd).mean(axis=1))
    columns = np.exp(np.median(np.log(sd / rows[:, None]), axis=0)) if k else np.ones(n)
    whitener = invert_upper(np.linalg.cholesky(cov).T)
    basis, strength, left = np.linalg.svd(factor[:k, :k] * rows)
    right, precision, back = np.linalg.svd(columns[:, None] * whitener)
    signal = np.outer(strength, precision)
    spread = 1 / np.hypot(1, signal)
    left, right = rows[:, None] * left.T, right.T * columns
    misfit = basis.T @ (factor[:k, k:] - factor[:k, :k] @ mean) @ whitener @ back.T
    centre = mean + left @ (signal * spread**2 * misfit) @ right
    posterior_sd = np.sqrt(left**2 @ spread**2 @ right**2)
    if n == 1:
        return {"centre": centre, "dense": left * spread.T * right}, posterior_sd
    # The precision that the product of scales gets wrong, relative to the posterior's own.
    error = np.abs(sd**-2.0 - np.outer(rows, columns) ** -2.0) * posterior_sd**2
    if error.max(initial=0) > 0.3 and k * n <= _DENSE:
        law = KnownNoise.from_moments(mean, sd, cov).absorb(factor, 0)
        return {"centre": law.mean, "dense": law.root}, np.linalg.norm(law.root, axis=1).reshape(
            k, n
        )
    return {"centre": centre, "left": left, "spread": spread, "right": right}, posterior_sd


def gaussian(numbers: Inputs, z: Tensor) -> Tensor:
    """(k, n) the distance of `B` from `numbers["centre"]`, from `k n` coordinates."""
    shape = numbers["centre"].shape
    if "dense" in numbers:
        return (numbers["dense"] @ z[:, None]).reshape(shape)
    return numbers["left"] @ (z.reshape(shape) * numbers["spread"]) @ numbers["right"]


def log_volume(numbers: Mapping[str, Array]) -> float:
    """The log determinant of `gaussian`."""
    if "dense" in numbers:
        return float(np.linalg.slogdet(numbers["dense"]).logabsdet)
    (k, n), logs = numbers["spread"].shape, np.log(numbers["spread"])
    left, right = (np.linalg.slogdet(numbers[side]).logabsdet for side in ("left", "right"))
    return float(n * left + logs.sum() + k * right)


def fit_noise(factor: Array, count: int, mean: Array, sd: Array, variances: Array) -> Array:
    """A rough posterior mean of `cov`, under the priors `N(mean, sd²)` on `B`."""
    cov = np.diag(variances)
    for _ in range(2):
        numbers, spread = gaussian_numbers(factor, mean, sd, cov)
        cov = refit_noise(factor, count, numbers["centre"], spread / sd, variances)
    return cov


def refit_noise(factor: Array, count: int, centre: Array, kept: Array, variances: Array) -> Array:
    """The same, where `B` is around `centre` and each entry has `kept` this share of its sd."""
    n = len(variances)
    residuals = factor @ np.vstack([-centre, np.eye(n)])
    fitted = float(np.sum(1 - np.minimum(kept, 1) ** 2)) / n
    root = triangle(residuals, np.diag(np.sqrt(variances)))
    return root.T @ root / (max(count - fitted, 0) + 1)


def unconstrained(variable: Tensor, centre: Tensor, distance: Tensor, sd: Tensor) -> Tensor:
    """The unconstrained value that puts a free variable near `centre + distance`.

    For a bounded variable the map is linearized at `centre`, or at the middle of the support if
    `centre` lies outside it, so the Jacobian stays constant.
    """
    import pymc as pm
    import pytensor.tensor as pt

    transform = pm.modelcontext(None).rvs_to_transforms[variable]
    if transform is None:
        return centre + distance
    here, near = (
        transform.forward(x, *variable.owner.inputs) for x in (centre, centre + 1e-3 * sd)
    )
    inside = pt.isfinite(here + near)
    slope = pt.switch(inside, pt.minimum(1e3 * pt.abs(near - here), 1.0), 1.0) / sd
    return pt.switch(inside, here, 0.0) + slope * distance
