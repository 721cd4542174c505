"""The likelihood, row by row: one-step errors and their densities under each draw."""

from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from bayests.engines.draws import Draws
from bayests.maths.arrays import Array, Indices, times

_BLOCK_CELLS = 500_000


def errors(draws: Draws, rows: Indices) -> Array:
    """(size, rows, n) the shocks that each draw implies at `rows`, divided by their volatility."""
    design = draws.design
    matrix = design.weighted(rows)
    # One product for all draws, which is much faster than one for each.
    wide = np.ascontiguousarray(draws.weights.mT).reshape(len(draws) * design.n, design.k)
    means = (wide @ matrix[:, : design.k].T).reshape(len(draws), design.n, len(rows))
    return matrix[:, design.k :] - means.mT


def pointwise(draws: Draws, rows: Indices) -> Array:
    """(size, rows) the log density of each row given the rows before it, in the data's own units.

    `rows` are rows of `draws.design` that no gap touches. To score later rows, first give the
    draws a longer design: `dataclasses.replace(draws, design=longer)`.
    """
    n = draws.design.n
    whiten = np.linalg.inv(draws.root).mT
    distance = np.empty((len(draws), len(rows)))
    block = max(64, _BLOCK_CELLS // (len(draws) * n))
    for start in range(0, len(rows), block):
        white = times(errors(draws, rows[start : start + block]), whiten)
        distance[:, start : start + block] = np.einsum("drn,drn->dr", white, white)
    log_det = np.log(np.diagonal(draws.root, axis1=1, axis2=2)).sum(axis=1)
    nu = None if draws.nu is None else draws.nu[:, None]
    density = _standard_density(distance, n, nu)
    return np.asarray(density - log_det[:, None] + draws.design.log_jacobian(rows))


def by_series(draws: Draws, rows: Indices) -> Array:
    """(size, rows, n) `pointwise` split by the chain rule: each series given those before it."""
    design, series = draws.design, np.arange(draws.design.n)
    white = times(errors(draws, rows), np.linalg.inv(draws.root).mT)
    nu = None if draws.nu is None else draws.nu[:, None, None]
    density = np.diff(_standard_density((white**2).cumsum(axis=2), series + 1, nu), prepend=0)
    density -= np.log(np.diagonal(draws.root, axis1=1, axis2=2))[:, None]
    for j in series:
        table = replace(design.table, values=design.table.values[:, [j]], names=("y",))
        alone = replace(
            design, table=table, transform=design.transform.take(series[[j]]), presample=None
        )
        density[..., j] += alone.log_jacobian(rows)
    return density


def _standard_density(distance: Array, n: Indices | int, nu: Array | None) -> Array:
    """The log density of `n` standard normal or Student-t values with this sum of squares."""
    if nu is None:
        return np.asarray(-(distance + n * np.log(2 * np.pi)) / 2)
    constant = gammaln((nu + n) / 2) - gammaln(nu / 2) - n / 2 * np.log(nu * np.pi)
    return np.asarray(constant - (nu + n) / 2 * np.log1p(distance / nu))
