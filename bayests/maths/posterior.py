"""What every closed-form law of a regression offers."""

from typing import NamedTuple, Protocol

import numpy as np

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


class Posterior(NamedTuple):
    """A closed-form posterior. `log_evidence` is None where the prior is improper."""

    law: Law
    log_evidence: float | None
