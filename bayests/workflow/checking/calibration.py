"""Simulation-based calibration: does an engine return the posterior of the model it was given?

Parameters are drawn from the prior, data from those, and the data is fitted. If the posterior is
right, the true value's rank among the draws is uniform (Talts et al. 2018). The log likelihood is
ranked too, which catches a posterior that ignores the data (Modrák et al. 2023).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayests.data.design import Design
from bayests.data.table import Data
from bayests.data.transforms import Transform
from bayests.engines.draws import Draws
from bayests.errors import ModelError, require_count
from bayests.maths import whiteness
from bayests.maths.arrays import Array
from bayests.maths.randomness import Seed, generator
from bayests.models.display import Block, Displayed
from bayests.models.problem import Problem, Sampling
from bayests.models.schema import Schema
from bayests.models.specification import Specification
from bayests.models.summaries import parameter_names
from bayests.priors import Prior
from bayests.progress import progress
from bayests.workflow.groups.likelihood import pointwise
from bayests.workflow.groups.prior_draws import draw_prior
from bayests.workflow.groups.replicates import whole_paths

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The chance that a right posterior fails, over all the quantities together.
LEVEL = 0.01
#: The draws that a true value is ranked among, and how many NUTS takes for each that is kept.
_RANKED, _THINNING = 100, 4
#: A path that strays this many shock sds has no digits left for its shocks to be read from.
_REACH = 1e6
_TRIES = 50
_SHAPES = (("too high", "too low"), ("too wide", "too narrow"), ("skewed",) * 2, ("misshapen",) * 2)


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Displayed):
    """The result of `calibrate`.

    Attributes
    ----------
    ranks : a row for each simulation and a column for each quantity: the true value's place among
        the posterior draws, from 0 to 1.
    redrawn : how many simulated data sets exploded, and were replaced.
    divergent : how many fits had a divergence.
    """

    model: Specification
    method: str
    ranks: pd.DataFrame
    redrawn: int
    divergent: int

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each quantity: the `coverage` of 90% intervals, and Neyman's test of its ranks.

        `p_value` is adjusted for the number of quantities. `posterior` says how one is wrong.
        """
        ranks = self.ranks.to_numpy()
        parts = whiteness.smooth_components(ranks)
        p = np.minimum(whiteness.portmanteau(parts).p * ranks.shape[1], 1)
        # A shift moves the later components too, so they name the fault only if it is absent.
        top = np.abs(parts).max(axis=0)
        leading = (np.abs(parts) >= np.minimum(top, np.maximum(3.5, top / 2))).argmax(axis=0)
        faults = [_SHAPES[part][int(parts[part, j] > 0)] for j, part in enumerate(leading)]
        columns = {
            "coverage": np.mean(np.abs(ranks - 0.5) < 0.45, axis=0),
            "p_value": p,
            "posterior": np.where(p < LEVEL, faults, "ok"),
        }
        return pd.DataFrame(columns, index=self.ranks.columns)

    @property
    def passed(self) -> bool:
        """Whether all the ranks pass for uniform. A right posterior fails 1 time in 100."""
        return bool(self.table["p_value"].min() >= LEVEL)

    def plot(self) -> "Figure":
        """The histograms of the ranks, for the quantities nearest to failing."""
        from bayests.plots.calibration import plot_calibration

        return plot_calibration(self)

    def blocks(self) -> Sequence[Block]:
        failed = int((self.table["p_value"] < LEVEL).sum())
        verdict = "Calibrated: the ranks pass for uniform."
        if failed:
            verdict = f"Not calibrated: {failed} of {len(self.table)} quantities have uneven ranks."
        lines = [
            verdict,
            f'{len(self.ranks):,} simulations of {self.model!r}, with method="{self.method}".',
            f"{self.redrawn:,} data sets exploded and were drawn again." * bool(self.redrawn),
            f"{self.divergent:,} fits had divergences." * bool(self.divergent),
        ]
        return ["\n".join(filter(None, lines)), self.table]


def calibrate(
    model: Specification,
    data: Data,
    exog: Data | None = None,
    simulations: int = 200,
    method: str = "auto",
    seed: Seed = None,
    progressbar: bool = True,
    *,
    fit_prior: Prior | None = None,
) -> Calibration:
    """Test by simulation that a model's posterior is computed rightly. The prior must be proper.

    Parameters
    ----------
    data, exog
        A template. It gives the length, dates, gaps, first rows and regressors of each simulated
        data set. The prior's default scales, and an automatic model's choices, are read from it
        once and then held fixed. Whether the model suits this data is not tested: see `Fit.check`.
    simulations : int
        At least 50. 200 find a posterior sd that is off by a third; 1,000, by a seventh.
    fit_prior : Prior, optional
        Fit under this prior while simulating from the model's own, to see a wrong posterior.
    """
    if not isinstance(model, Specification):
        raise ModelError(f"model must be a model such as bayests.AR(2), not {model!r}.")
    simulations = require_count("simulations", simulations, least=50, most=10**6)
    source, rng = model.problem(data, exog), generator(seed, "calibrate")
    fitted = source
    if fit_prior is not None:
        fitted = replace(source.model, prior=fit_prior).problem(data, exog)
    method = fitted.method(Sampling(method))
    sampling = Sampling(method, _RANKED * (_THINNING if method == "nuts" else 1) // 2, chains=2)
    worlds, ranks, redrawn, divergent = _worlds(source, simulations, rng), [], 0, 0
    for _ in progress(range(simulations), simulations, "Calibrating", progressbar):
        truth, refused = next(worlds)
        draws, stats, _findings = replace(fitted, design=truth.design).sample(sampling, rng)
        both = _joined(truth, draws.thinned(_RANKED))
        ranks.append(_ranks(source.schema, both, rng))
        redrawn, divergent = redrawn + refused, divergent + bool(np.any(stats.get("diverging", 0)))
    names = [*parameter_names(source.schema.posterior(both)), "log_likelihood"]
    table = pd.DataFrame(ranks, columns=names).dropna(axis=1)
    return Calibration(model, method, table, redrawn, divergent)


def _worlds(problem: Problem, count: int, rng: np.random.Generator) -> Iterator[tuple[Draws, int]]:
    """Prior draws, each with the data it made as its design, and the number refused before it.

    Refusing by a rule that sees only the data leaves each kept data set's posterior as it was.
    """
    design, refused, reach = problem.design, 0, None
    origin = design.bridged.levels[min(design.start + design.pad, len(design.levels) - 1)]
    for _ in range(_TRIES):
        prior = draw_prior(problem, count, rng)
        if reach is None:
            reach = _REACH * np.sqrt(np.median(np.diagonal(prior.cov, axis1=1, axis2=2), axis=0))
        blocks = min(count, 1 + count * design.levels.size // 10**6)
        for block in map(prior.take, np.array_split(np.arange(count), blocks)):
            for at, levels in enumerate(whole_paths(problem.prior, block, rng)):
                if np.any(np.abs(levels - origin) > reach):
                    refused += 1
                    continue
                truth = block.take(slice(at, at + 1))
                yield replace(truth, design=_holding(design, levels)), refused
                refused = 0
    raise ModelError(
        f"Fewer than 1 in {_TRIES} data sets from this prior stay within floating point's reach. "
        "Use a shorter template, or a prior that is less often explosive."
    )


def _holding(design: Design, levels: Array) -> Design:
    """`design` with these levels as its data, and its own gaps. Undoing logs could overflow."""
    table, differenced = design.table, design.transform.differenced
    kinds = {name: "diff" for name, each in zip(table.names, differenced, strict=True) if each}
    table = replace(table, values=np.where(np.isnan(table.values), np.nan, levels))
    return replace(design, table=table, transform=Transform.of(kinds, table.names))


def _joined(truth: Draws, draws: Draws) -> Draws:
    """The true value and then the draws, with the unknowns that both have."""
    shared = [name for name in truth.extras if name in draws.extras]
    return Draws(
        truth.design,
        np.concatenate([truth.weights, draws.weights]),
        np.concatenate([truth.cov, draws.cov]),
        {name: np.concatenate([truth.extras[name], draws.extras[name]]) for name in shared},
    )


def _ranks(schema: Schema, both: Draws, rng: np.random.Generator) -> Array:
    """The first draw's place among all, by parameter and then in likelihood; NaN for a constant."""
    # The diagonal of `cov` ranks as `sigma` does, and its upper triangle as the lower.
    lower = both.cov * np.tri(schema.design.n, k=-1)
    named = schema.variables(both.weights, both.cov.diagonal(0, 1, 2), lower) | both.extras
    fit = pointwise(both, both.design.rows).sum(axis=1)
    values = np.hstack([each.reshape(len(both), -1) for each in (*named.values(), fit)])
    below, level = (values < values[0]).sum(axis=0), (values == values[0]).sum(axis=0)
    # Spreading a rank over its own cell, and those of any ties, makes it exactly uniform.
    places = (below + level * rng.random(len(below))) / len(both)
    return np.asarray(np.where(level < len(both), places, np.nan))
