"""What every closed-form law of a regression offers."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from bayests.errors import DataError, ModelError
from bayests.maths.arrays import Array
from bayests.maths.marginals import Marginal


class Sample(NamedTuple):
    """Draws of `B` (size, k, n), `cov` (size, n, n), and any other unknowns by name."""

    weights: Array
    cov: Array
    extras: dict[str, Array]


class Law(Protocol):
    """A law of `B` and `cov` that can be summarized and sampled without a Markov chain."""

    def marginals(self) -> dict[str, Marginal]:
        """The law of each entry of `weights` (k, n), `sigma` (n,), `cov` (n, n) and any extra."""

    def draw(self, size: int, rng: np.random.Generator) -> Sample:
        """Independent draws."""


def as_weights(name: str, value: ArrayLike, k: int, n: int) -> Array:
    """`value` shaped like `B` (k, n). It may be one number, or a vector if `k` or `n` is 1."""
    array = np.asarray(value, dtype=float)
    if array.shape == (k * n,) and 1 in (k, n):
        array = array.reshape(k, n)
    if array.shape not in ((), (1,), (k, 1), (1, n), (k, n)) or not np.isfinite(array).all():
        raise ModelError(
            f"{name} must be finite, with a row for each column of x and a column for each of y: "
            f"shape {(k, n)}. It has shape {array.shape}."
        )
    return np.broadcast_to(array, (k, n))


def upper_root(name: str, value: ArrayLike) -> Array:
    """The upper Cholesky factor of a covariance matrix, or of one variance."""
    matrix = np.atleast_2d(np.asarray(value, dtype=float))
    with suppress(np.linalg.LinAlgError):
        root = np.linalg.cholesky(matrix).T
        sds = np.linalg.norm(root, axis=0)
        if np.all(np.abs(matrix - matrix.T) <= 1e-4 * np.outer(sds, sds)):
            return root
    raise ModelError(f"{name} must be a symmetric, positive definite matrix.")


class Updatable(ABC):
    """A law that stays in its family as it takes in rows."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The shape (k, n) of `B`."""

    @abstractmethod
    def absorb(self, rows: Array, count: int) -> Self:
        """The posterior after `count` rows, given as `[X Y]` or as its QR factor."""

    @property
    @abstractmethod
    def log_normaliser(self) -> float:
        """A posterior's value less its prior's is the log evidence of the rows between them."""

    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        """The posterior after more rows. Updating in parts equals updating at once."""
        (k, n), (x, y) = self.shape, (np.asarray(each, dtype=float) for each in (x, y))
        left, right = (each[:, None] if each.ndim == 1 else each for each in (x, y))
        if left.shape[1:] != (k,) or right.shape != (len(left), n):
            raise DataError(
                f"x and y must have the shapes (rows, {k}) and (rows, {n}), not {x.shape} and "
                f"{y.shape}."
            )
        rows = np.hstack([left, right])
        for row in np.flatnonzero(~np.isfinite(rows).all(axis=1))[:1]:
            raise DataError(f"Row {row} of x or y is missing or infinite. Leave it out.")
        return self.absorb(rows, len(rows))

    def log_evidence(self, x: ArrayLike, y: ArrayLike) -> float:
        """The log density of `y` given `x`, with the unknowns integrated out."""
        return self.update(x, y).log_normaliser - self.log_normaliser


class Posterior(NamedTuple):
    """A closed-form posterior. `log_evidence` is None where the prior is improper."""

    law: Law
    log_evidence: float | None
