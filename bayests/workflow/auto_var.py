"""`AutoVAR`: a vector autoregression that sets itself up from the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayests import limits
from bayests.data import screening
from bayests.data.design import Design
from bayests.data.table import Data, Table
from bayests.data.terms import SeasonalSpec, check_seasonal
from bayests.data.transforms import TransformSpec
from bayests.errors import require_count
from bayests.maths.arrays import Array
from bayests.maths.conjugate import Conjugate
from bayests.maths.tightness import LearnedTightness
from bayests.maths.volatility import common_volatility
from bayests.models.display import Block
from bayests.models.specification import VAR, Specification
from bayests.priors import Minnesota

_LOOSENESS = (None, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01)
_DECAYS = (1.0, 1.5, 2.0)
_ROUNDS = 2
_INNER = 2


@dataclass(frozen=True, repr=False)
class AutoVAR(Specification):
    """A Minnesota VAR whose lags, shrinkage, seasons and volatility are read from the data."""

    lags: int | None = None
    transform: TransformSpec = None

    univariate = False

    def choose(self, table: Table, exog: Data | None, exclude: Any) -> VAR:
        most = self.lags or max(1, min(max(5, (table.period or 0) + 1), 13, len(table.values) // 4))
        orders = [self.lags] if self.lags else range(1, most + 1)
        base = VAR(most, transform=self.transform).design(table, exog, exclude)
        screening.check_values(base)
        trial = _Trial(base, Minnesota())
        for _ in range(_ROUNDS):
            for _ in range(_INNER):
                trial = _Trial(replace(trial.design, volatility=trial.volatility()), trial.prior)
            for name, grid in (
                ("single_unit_root", _LOOSENESS),
                ("sum_of_coefficients", _LOOSENESS),
                ("decay", _DECAYS),
            ):
                trial = max(
                    (_Trial(trial.design, replace(trial.prior, **{name: v})) for v in grid),
                    key=lambda t: t.score,
                )
            d = replace(trial.design, excluded=~base.active)
            trial = max(
                (_Trial(replace(d, lags=tuple(range(1, p + 1))), trial.prior) for p in orders),
                key=lambda t: t.score,
            )
        return VAR(
            trial.design.order, trial.prior, transform=self.transform, volatility=trial.volatility()
        )

    def blocks(self) -> Sequence[Block]:
        return [f"{self!r}: a Minnesota VAR, set up by the evidence when it is fitted."]


@dataclass(frozen=True, eq=False)
class _Trial:
    design: Design
    prior: Minnesota

    @cached_property
    def law(self) -> LearnedTightness:
        family = self.prior.family(self.design)
        return LearnedTightness(family, family.absorb(self.design.factor, len(self.design.rows)))

    @cached_property
    def score(self) -> float:
        loose = [v for v in (self.prior.sum_of_coefficients, self.prior.single_unit_root) if v]
        return self.law.log_evidence + sum(2.618 * np.log(v) - v / 0.618 + 1.0 for v in loose)

    def volatility(self) -> Array:
        design = self.design
        nodes, mass = self.law.nodes
        law = self.law.family.at(float(nodes @ mass))
        rows = np.linalg.solve(law.factor.T, design.weighted(design.rows).T) ** 2
        leverage, misfit = rows[: design.k].sum(axis=0), rows[design.k :].sum(axis=0)
        distances = np.full(len(design.active), np.nan)
        distances[design.rows] = (law.dof * misfit + design.n * leverage) * design.scale_at(
            design.rows
        ) ** 2
        return common_volatility(distances, design.n)
