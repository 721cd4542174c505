"""The likelihood, row by row: one-step errors and their densities under each draw."""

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
    if draws.nu is None:
        density = -(distance + n * np.log(2 * np.pi)) / 2
    else:
        nu = draws.nu[:, None]
        constant = gammaln((nu + n) / 2) - gammaln(nu / 2) - n / 2 * np.log(nu * np.pi)
        density = constant - (nu + n) / 2 * np.log1p(distance / nu)
    log_det = np.log(np.diagonal(draws.root, axis1=1, axis2=2)).sum(axis=1)
    return np.asarray(density - log_det[:, None] + draws.design.log_jacobian(rows))
