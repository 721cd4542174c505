"""What a prior implies before it has met the data: paths, roots and stationarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from bayests.errors import require_count
from bayests.maths.arrays import Array
from bayests.maths.dynamics import Complex
from bayests.maths.randomness import Seed, generator
from bayests.models.display import Block, Displayed
from bayests.models.dynamics import Dynamics, dynamics_of
from bayests.models.problem import Problem
from bayests.models.schema import SAMPLE_DIMS
from bayests.models.summaries import interval_table, parameter_names
from bayests.workflow.groups.prior_draws import draw_prior
from bayests.workflow.groups.replicates import whole_paths

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class PriorPredictive(Displayed):
    """Draws from a prior, and the data that each would generate.

    The data gives the dates, the regressors, the first rows and the prior's default scales.

    Attributes
    ----------
    parameters : the draws, named like a posterior.
    paths : (draws, rows, n) in the data's own units. `draws` has them labelled.
    dynamics : the roots, persistence and cycles, as `Fit.dynamics` gives them.
    """

    problem: Problem
    parameters: xr.Dataset
    paths: Array
    dynamics: Dynamics

    @property
    def prob_stationary(self) -> float:
        """The prior probability that all the roots are inside the unit circle."""
        return self.dynamics.prob_stationary

    @property
    def roots(self) -> Complex:
        """(draws, n p) the eigenvalues of the companion matrix, largest first."""
        return self.dynamics.roots

    @cached_property
    def draws(self) -> xr.DataArray:
        """The paths, with dims (chain, draw, time[, series])."""
        coords = {"time": self.problem.design.table.index.rename("time")}
        dims = (*SAMPLE_DIMS, "time", "series")
        return self.problem.schema.series_array(self.paths[None], dims, coords, "y")

    def summary(self, prob: float = 0.9) -> pd.DataFrame:
        """Each parameter's median and equal-tailed interval. Many priors have no mean."""
        tables = [interval_table(each, prob) for each in self.parameters.data_vars.values()]
        table = pd.concat(tables, ignore_index=True).drop(columns=["mean", "sd"])
        return table.set_axis(parameter_names(self.parameters))

    def plot(
        self, probs: Sequence[float] = (0.5, 0.9), series: Sequence[str] | None = None
    ) -> "Figure":
        """The paths against the data, the roots, and the largest root's modulus."""
        from bayests.plots.prior import plot_prior_predictive

        return plot_prior_predictive(self, probs, series)

    def blocks(self) -> Sequence[Block]:
        table = self.problem.design.table
        reach = np.nanmax(np.abs(self.paths - np.nanmedian(table.values, axis=0)), axis=1)
        wild = (reach > 10 * (np.nanmax(table.values, 0) - np.nanmin(table.values, 0))).any(axis=1)
        lines = [
            f"{len(self.paths):,} draws from the prior of {self.problem.requested!r}.",
            f"Probability of stationarity: {self.prob_stationary:.1%}.",
            f"{wild.mean():.0%} of the paths stray from the data by more than 10 times its range.",
        ]
        return ["\n".join(lines), self.summary()]


def prior_predictive(problem: Problem, draws: int, seed: Seed) -> PriorPredictive:
    """See `Specification.prior_predictive`."""
    rng, schema = generator(seed, "prior_predictive"), problem.schema
    drawn = draw_prior(problem, require_count("draws", draws), rng)
    paths = problem.design.transform.to_units(whole_paths(problem.prior, drawn, rng))
    return PriorPredictive(problem, schema.posterior(drawn), paths, dynamics_of(drawn, schema))
