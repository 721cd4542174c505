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


def first(z: Tensor, like: Tensor) -> Tensor:
    """As many leading coordinates as the vector `like` has entries, with its static length."""
    return z[0][None] if like.type.shape == (1,) else z[: like.shape[0]]


def bartlett_numbers(k: int, n: int, dof: float) -> tuple[dict[str, Any], int]:
    """The numbers for `bartlett`, and how many coordinates it takes."""
    free = np.vstack([np.ones((k, n), dtype=bool), np.triu(np.ones((n, n), dtype=bool), 1)])
    on_diagonal = np.eye(k + n, n, -k)
    slot = np.zeros((k + n, n), dtype=np.intp)
    slot[free] = n + np.arange(free.sum())
    mode = np.sqrt(np.maximum(dof - np.arange(n)[::-1] - 0.5, 1))
    numbers = {"slot": slot, "free": free * 1.0, "on_diagonal": on_diagonal, "mode": mode}
    return numbers, n + int(free.sum())


def bartlett(numbers: Inputs, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A (k + n, n) matrix of normals above a triangle like Bartlett's factor of a Wishart.

    Returns the matrix, the log of the triangle's diagonal, and the log Jacobian. The softplus has
    a χ variable's Gaussian right tail, where an exponential would make trajectories diverge.
    """
    import pytensor.tensor as pt

    mode = numbers["mode"]
    raw = mode + first(z, mode) * np.sqrt(0.5)
    diagonal = pt.softplus(raw)
    matrix = z[numbers["slot"]] * numbers["free"] + numbers["on_diagonal"] * diagonal
    return matrix, pt.log(diagonal), (raw - diagonal).sum()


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
    import pytensor.tensor as pt

    centre = numbers["centre"]
    if "dense" in numbers:
        flat = product(numbers["dense"], z[:, None])
        return flat if centre.type.shape[1] == 1 else flat.reshape(centre.shape)
    standard = pt.specify_shape(z.reshape(centre.shape), centre.type.shape)
    return numbers["left"] @ (standard * numbers["spread"]) @ numbers["right"]


def fit_noise(factor: Array, count: int, mean: Array, sd: Array, variances: Array) -> Array:
    """A rough posterior mean of `cov`, under the priors `N(mean, sd²)` on `B`."""
    cov = np.diag(variances)
    for _ in range(2):
        numbers, spread = gaussian_numbers(factor, mean, sd, cov)
        residuals = factor @ np.vstack([-numbers["centre"], np.eye(len(cov))])
        fitted = np.sum(1 - np.minimum(spread / sd, 1) ** 2) / len(cov)
        root = triangle(residuals, np.diag(np.sqrt(variances)))
        cov = root.T @ root / (max(count - fitted, 0) + 1)
    return cov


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


def product(matrix: Tensor, columns: Tensor) -> Tensor:
    """`matrix @ columns`. One column needs no call to BLAS, which costs more than the sums."""
    if columns.type.shape[1] == 1:
        return (matrix * columns.T).sum(axis=1, keepdims=True)
    return matrix @ columns
