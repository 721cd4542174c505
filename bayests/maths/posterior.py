"""What every closed-form law of a regression offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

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


class Updatable(ABC):
    """A law that stays in its family as it takes in rows."""

    @abstractmethod
    def absorb(self, rows: Array, count: int) -> Self:
        """The posterior after `count` rows, given as `[X Y]` or as its QR factor."""

    @property
    @abstractmethod
    def log_normaliser(self) -> float:
        """A posterior's value less its prior's is the log evidence of the rows between them."""

    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        """The posterior after more rows. Updating in parts equals updating at once."""
        rows = np.column_stack([np.asarray(x, dtype=float), np.asarray(y, dtype=float)])
        return self.absorb(rows, len(rows))

    def log_evidence(self, x: ArrayLike, y: ArrayLike) -> float:
        """The log density of `y` given `x`, with the unknowns integrated out."""
        return self.update(x, y).log_normaliser - self.log_normaliser


class Posterior(NamedTuple):
    """A closed-form posterior. `log_evidence` is None where the prior is improper."""

    law: Law
    log_evidence: float | None
