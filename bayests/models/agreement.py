"""Test a fit's draws against the closed form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.models.display import Block, Displayed
from bayests.models.summaries import flatten, parameter_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bayests.models.fit import Fit

#: The share of right samplers that the verdict may fail, over all its comparisons together.
FALSE_ALARMS = 0.005
TAILS = {"q05": 0.05, "q95": 0.95}

_BATCHES = 80
#: A mean of a statistic is near enough to normal if its moments exist up to this order.
_MOMENTS = 8
_PRINTED = 15


@dataclass(frozen=True, repr=False, eq=False)
class Agreement(Displayed):
    """How far the draws are from the closed form.

    Attributes
    ----------
    table : for each parameter, the `exact` and `sampled` mean, sd, 5% and 95% quantiles, and
        the error `z` of each in Monte Carlo standard errors. An error is NaN where the statistic
        has no closed form, or the tails are too heavy for it to have a standard error.
    limit : the largest error that a right sampler is allowed, given the number of comparisons.
    """

    fit: "Fit"
    table: pd.DataFrame
    limit: float

    @property
    def errors(self) -> "pd.Series[float]":
        """The largest absolute error of each parameter."""
        return self.table.filter(like="z_").abs().max(axis=1)

    @property
    def passed(self) -> bool:
        """Whether every error is within the limit."""
        return bool(self.errors.max() <= self.limit)

    @property
    def verdict(self) -> str:
        """The result in a sentence."""
        engine = "NUTS" if self.fit.method == "nuts" else "The sample"
        outcome = "Passed: {} agrees" if self.passed else "FAILED: {} disagrees"
        return (
            f"{outcome.format(engine)} with the closed form. The largest error is "
            f"{self.errors.max():.1f} Monte Carlo standard errors ({self.errors.idxmax()}); the "
            f"limit for {len(self.table)} parameters is {self.limit:.1f}."
        )

    def plot(self, parameters: Sequence[str] | None = None) -> "Figure":
        """Exact densities over histograms of the draws; by default, of the 12 largest errors."""
        from bayests.plots.agreement import plot_agreement

        return plot_agreement(self, parameters)

    def blocks(self) -> Sequence[Block]:
        table = self.table.round(dict.fromkeys(self.table.filter(like="z_"), 1))
        shown = table[
            [name for name in table.columns if name.endswith(("mean", "sd")) or name[0] == "z"]
        ]
        if len(shown) <= _PRINTED:
            return [self.verdict, shown]
        worst = shown.loc[self.errors.nlargest(_PRINTED).index]
        return [f"{self.verdict}\nThe {_PRINTED} largest errors:", worst]


def compare_exact(fit: "Fit") -> Agreement:
    """See `Fit.compare_exact`.

    Each comparison is a sample average with a known expectation: of the draws, of their squared
    distance from the exact mean, and of their falling beyond an exact quantile. Its standard error
    comes from batch means, so the error is Student-t, and Bonferroni's bound sets the limit.
    """
    exact = fit.exact
    if "missing" in fit.draws.extras:
        raise ModelError(
            "This fit sampled its gaps, so it used rows that the closed form cannot. "
            "Compare on a stretch of the data without gaps."
        )
    draws = flatten(fit.idata["posterior"].to_dataset()[list(exact.mean.data_vars)])
    chains, length, _ = draws.shape
    per_chain = min(max(1, _BATCHES // chains), length // 25)
    if chains * per_chain < 4:
        raise ModelError("There are too few draws to compare. Fit with at least 100.")
    mean, sd = flatten(exact.mean), flatten(exact.sd)
    tail_index = flatten(exact.label(lambda marginal: marginal.tail_index))
    unknown = sd > 0
    draws, mean, sd, tail_index = (
        draws[..., unknown],
        mean[unknown],
        sd[unknown],
        tail_index[unknown],
    )

    def error(values: Array, least: float) -> Array:
        """The mean of `values` over its standard error, with `least` as a floor on variance."""
        size = length // per_chain
        batches = values[:, : per_chain * size].reshape(chains * per_chain, size, -1).mean(axis=1)
        variance = np.maximum(batches.var(axis=0, ddof=1), least / size)
        return np.asarray(batches.mean(axis=0) / np.sqrt(variance / len(batches)))

    flat = np.sort(draws.reshape(chains * length, -1).T)
    usable = tail_index > 4
    standard = (draws - np.where(usable, mean, 0)) / np.where(usable, sd, np.inf)
    columns = {
        "exact_mean": mean,
        "sampled_mean": flat.mean(axis=1),
        "z_mean": np.where(usable, error(standard, 1e-2), np.nan),
        "exact_sd": sd,
        "sampled_sd": flat.std(axis=1, ddof=1),
        "z_sd": np.where(tail_index > 2 * _MOMENTS, _unskewed(standard**2, error), np.nan),
    }
    for name, level in TAILS.items():
        quantile = flatten(exact.quantile(level))[unknown]
        beyond = np.asarray(draws < quantile if level < 0.5 else draws > quantile, dtype=float)
        share = min(level, 1 - level)
        z = _unskewed(beyond / share, error, least=1 / share - 1) * np.sign(level - 0.5)
        columns[f"exact_{name}"] = quantile
        columns[f"sampled_{name}"] = flat[:, round(level * (flat.shape[1] - 1))]
        columns[f"z_{name}"] = np.where(np.isnan(quantile), np.nan, z)
    table = pd.DataFrame(columns, np.array(parameter_names(exact.mean))[unknown])
    comparisons = table.filter(like="z_").count().sum()
    if not comparisons:
        raise ModelError("This model has no unknown parameter to compare.")
    limit = -stdtrit(chains * per_chain - 1, FALSE_ALARMS / (2 * comparisons))
    return Agreement(fit, table, float(limit))


def _unskewed(ratios: Array, error: Any, least: float = 2.0) -> Array:
    """The error of a positive average that should be 1.

    A low average of a skewed statistic comes with a low standard error. Scaling by the root of
    the average puts the standard error back at its value for an average of 1.
    """
    z: Array = error(ratios - 1, least * np.minimum(ratios.mean(axis=(0, 1)), 1) + 1e-12)
    return z * np.sqrt(np.clip(ratios.mean(axis=(0, 1)), 1e-12, 1))
