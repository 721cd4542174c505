"""Linear PyMC transforms, so that `pm.sample` copes with nearly collinear lags and any units."""

import numpy as np
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from bayests.maths.arrays import Array
from bayests.priors.base import Tensor


class Preconditioner(Transform):  # type: ignore[misc]
    """Sample `z` in place of the matrix `centre + left @ z @ right`. The model is unchanged."""

    name = "whitened"
    ndim_supp = 2

    def __init__(self, centre: Array, left: Array, right: Array) -> None:
        self.centre, self.left, self.right = centre, left, right

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return np.linalg.inv(self.left) @ (value - self.centre) @ np.linalg.inv(self.right)

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.centre + self.left @ value @ self.right

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        left, right = (np.linalg.slogdet(each).logabsdet for each in (self.left, self.right))
        return pt.as_tensor(len(self.right) * left + len(self.left) * right)


class InUnits(Transform):  # type: ignore[misc]
    """Sample `z` in place of `unit * z`, entry by entry. The model is unchanged."""

    name = "scaled"
    ndim_supp = 0

    def __init__(self, unit: Array) -> None:
        self.unit = unit

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value / self.unit

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value * self.unit

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.zeros_like(value) + np.log(self.unit)
