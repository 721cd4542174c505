"""Quantiles over draws."""

import numpy as np

from bayests.maths.arrays import Array


def quantiles(draws: Array, levels: Array) -> Array:
    """(entries, levels) `np.quantile` of `draws` (size, ...), but faster, by one sort."""
    ranked = np.array(draws.reshape(len(draws), -1).T, order="C")
    ranked.sort()
    ranks = levels * (len(draws) - 1)
    below, above = (ranked[:, each(ranks).astype(np.intp)] for each in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (ranks % 1))
