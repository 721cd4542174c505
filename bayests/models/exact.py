"""The closed-form posterior of a fit, labelled like its draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from bayests.errors import require_number
from bayests.maths.arrays import Array
from bayests.maths.marginals import Marginal
from bayests.maths.posterior import Law
from bayests.models.display import Block, Displayed
from bayests.models.schema import Schema
from bayests.models.summaries import flatten, interval_names, parameter_names


@dataclass(frozen=True, repr=False, eq=False)
class Exact(Displayed):
    """Moments and quantiles of the parameters, with no simulation.

    Attributes
    ----------
    law : the posterior on arrays, as `bayests.maths` gives it.
    """

    law: Law
    schema: Schema

    @cached_property
    def marginals(self) -> dict[str, Marginal]:
        """The law of each entry, by the engines' names for the arrays."""
        return self.law.marginals()

    def label(self, compute: Callable[[Marginal], Array | float]) -> xr.Dataset:
        """A property of each entry's law, as a Dataset named like the posterior."""
        return self.schema.dataset(
            {
                name: np.broadcast_to(compute(each), each.mean.shape)
                for name, each in self.marginals.items()
            }
        )

    @cached_property
    def mean(self) -> xr.Dataset:
        """The posterior means."""
        return self.label(lambda marginal: marginal.mean)

    @cached_property
    def sd(self) -> xr.Dataset:
        """The posterior standard deviations."""
        return self.label(lambda marginal: marginal.sd)

    def quantile(self, q: float) -> xr.Dataset:
        """The posterior quantiles at level `q`. Those of `cov` have no closed form, and are NaN."""
        q = require_number("q", q, below=1)
        return self.label(lambda marginal: marginal.quantile(q))

    def summary(self, prob: float = 0.9) -> pd.DataFrame:
        """The mean, sd and equal-tailed `prob` interval of each parameter."""
        prob = require_number("prob", prob, below=1)
        ends = (self.quantile((1 + side * prob) / 2) for side in (-1, 1))
        columns = {
            "mean": self.mean,
            "sd": self.sd,
            **dict(zip(interval_names(prob), ends, strict=True)),
        }
        return pd.DataFrame({k: flatten(v) for k, v in columns.items()}, parameter_names(self.mean))

    def blocks(self) -> Sequence[Block]:
        return ["The exact posterior, with 90% equal-tailed intervals.", self.summary()]
