"""The log density of each row under a model that has seen only the rows before it.

A closed form is fitted afresh at every origin. A NUTS fit is carried forward by Pareto-smoothed
importance sampling and repeated when that fails (Bürkner, Gabry and Vehtari 2020).
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import logsumexp

from bayests.data.design import Design
from bayests.engines.draws import Draws
from bayests.errors import DataError
from bayests.maths.arrays import Array
from bayests.maths.randomness import generator
from bayests.models.problem import Problem, Sampling
from bayests.workflow.comparing.contest import Entry, about
from bayests.workflow.comparing.one_step import log_predictive
from bayests.workflow.comparing.predictions import predict
from bayests.workflow.groups.likelihood import pointwise

#: Importance weights with a heavier Pareto tail than this are not trusted.
_WORST_SHAPE = 0.7


@dataclass
class Walk:
    """One model's walk through the origins, oldest first.

    Attributes
    ----------
    refits : the number of NUTS fits so far.
    findings : their convergence problems.
    """

    entry: Entry
    sampling: Sampling
    seed: int
    refits: int = 0
    findings: list[str] = field(default_factory=list)
    #: The latest fit's problem, its draws if NUTS made them, and their log likelihood since.
    _problem: Problem = field(init=False)
    _draws: Draws | None = None
    _log_ratios: Array | None = None

    def score(self, origin: int) -> float:
        """The log score at `origin`, which follows the last one; NaN if it cannot be scored."""
        entry, row = self.entry, np.array([origin])
        if entry.excluded[origin] or np.isnan(entry.table.values[origin]).any():
            return np.nan
        carried = self._carried()
        if carried is None:
            self._problem = entry.past(origin)
        problem = self._problem
        design = entry.extend(problem.design, origin + 1)
        try:
            complete = origin in design.rows[-1:]
        except DataError:
            # An automatic model chose a transform, such as logs, that this value does not have.
            return -np.inf
        if not complete:
            bridged = problem.has_closed_form and design.n == 1
            return self._across_gap(problem, design) if bridged else np.nan
        if problem.has_closed_form:
            with about(f"Model {entry.name!r}"):
                exact = log_predictive(problem.posterior.law, design.weighted(row))
            if exact is not None:
                return exact + float(design.log_jacobian(row)[0])
        draws, log_weights = carried or self._fresh(problem, origin)
        density = pointwise(replace(draws, design=design), row)[:, 0]
        self._log_ratios = density + (0 if self._log_ratios is None else self._log_ratios)
        return float(logsumexp(log_weights + density))

    def _across_gap(self, problem: Problem, design: Design) -> float:
        """The score of the design's last row, with the gaps in its lags drawn.

        Only for one series: in many dimensions an average over draws is too noisy.
        """
        origin = len(design.table.values) - 1
        draws, rng = self._fresh(problem, origin)[0], generator(self.seed, f"gaps {origin}")
        ahead, actual = design.fixed_at(np.array([origin])), design.table.values[origin:]
        return float(predict(draws, ahead, actual, np.empty(0), rng).log_density[0, 0])

    def _fresh(self, problem: Problem, origin: int) -> tuple[Draws, Array]:
        """New draws, and their equal log weights."""
        sampling = replace(self.sampling, method="exact" if problem.has_closed_form else "nuts")
        with about(f"Model {self.entry.name!r}"):
            draws, _, findings = problem.sample(sampling, generator(self.seed, f"origin {origin}"))
        self._draws, self._log_ratios = None if problem.has_closed_form else draws, None
        self.refits += not problem.has_closed_form
        self.findings += findings[:1]
        return draws, np.full(len(draws), -np.log(len(draws)))

    def _carried(self) -> tuple[Draws, Array] | None:
        """The last NUTS draws with log weights that bring them up to date, if these are sound."""
        if self._draws is None or self._log_ratios is None:
            return None
        from arviz_stats.base import array_stats

        # ArviZ leaves rows out, so it negates what it is given. Here rows are added.
        log_weights, shape = array_stats.psislw(-self._log_ratios)
        limit = min(_WORST_SHAPE, 1 - 1 / np.log10(len(self._draws)))
        return (self._draws, log_weights) if shape <= limit else None
