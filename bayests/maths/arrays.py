"""The array types of the package, and the product of stacks of matrices."""

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Mask = NDArray[np.bool_]
type Indices = NDArray[np.intp]


def times(left: Array, right: Array) -> Array:
    """`left @ right`, without a matrix product for each draw when there is one series."""
    return left * right if left.shape[-1] == 1 else left @ right
