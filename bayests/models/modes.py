"""Roots read in words, and a noise-free path split into eigenmodes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayests.maths.arrays import Array
from bayests.maths.dynamics import UNIT_TOLERANCE, Complex
from bayests.maths.modes import half_life, period
from bayests.models.display import Block, Displayed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def root_table(roots: Complex) -> pd.DataFrame:
    """A row per root: what it does to the size and the sign of its mode, and how fast."""
    modulus = np.abs(roots)
    grows, decays = modulus > 1 + UNIT_TOLERANCE, modulus < 1 - UNIT_TOLERANCE
    return pd.DataFrame(
        {
            "real": roots.real,
            "imag": roots.imag,
            "modulus": modulus,
            "size": np.select([grows, decays], ["growth", "decay"], "unit root"),
            "motion": np.select(
                [roots.imag != 0, roots.real < 0], ["rotation", "sign-flipping"], "monotone"
            ),
            "half_life": half_life(modulus),
            "doubling_time": half_life(1 / np.maximum(modulus, 1)),
            "period": period(roots),
        }
    ).rename_axis("root")


@dataclass(frozen=True, repr=False, eq=False)
class Modes(Displayed):
    """A noise-free path as `fixed_point + paths.sum(axis=0)`.

    Attributes
    ----------
    eigenvalues : (modes,)
        A conjugate pair makes one real mode, listed under its upper member.
    paths : (modes, steps[, n])
        Each mode at steps 1..steps.
    fixed_point : (n,) or a number
    names : the series' names
    """

    eigenvalues: Complex
    paths: Array
    fixed_point: Array
    names: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """Each mode's root, and the largest absolute value that the mode reaches."""
        peak = np.abs(self.paths).max(axis=tuple(range(1, self.paths.ndim)))
        return root_table(self.eigenvalues).assign(peak=peak).rename_axis("mode")

    def blocks(self) -> list[Block]:
        point = np.array2string(np.asarray(self.fixed_point), precision=4)
        return [f"The path is the fixed point, {point}, plus these modes.", self.table]

    def plot(self) -> "Figure":
        """Each series' distance from the fixed point, and the modes that make it up."""
        from bayests.plots.dynamics import plot_modes

        return plot_modes(self)
