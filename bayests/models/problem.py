"""A model joined to its data, and the choice of engine for it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayests import limits
from bayests.data.calendar import show
from bayests.data.design import Design
from bayests.data.unknowns import Unknowns
from bayests.engines import exact
from bayests.engines.draws import Draws
from bayests.errors import DataError, ModelError, require_choice, require_count, require_number
from bayests.maths.posterior import Posterior
from bayests.models.schema import Schema
from bayests.priors.base import Bound
from bayests.priors.mixture import Smoothers, without_gaps

if TYPE_CHECKING:
    from bayests.models.specification import Autoregression, Specification

#: The share of rows that gaps may cost before the missing values are sampled instead.
GAP_SHARE = 0.1


@dataclass(frozen=True)
class Sampling:
    """How to draw from a posterior. The fields are those of `Specification.fit`."""

    method: str = "auto"
    draws: int = 1000
    chains: int = 4
    tune: int | None = None
    target_accept: float | None = None

    def __post_init__(self) -> None:
        require_choice("method", self.method, ("auto", "exact", "nuts"))
        object.__setattr__(self, "draws", require_count("draws", self.draws))
        object.__setattr__(self, "chains", require_count("chains", self.chains, most=1000))
        if self.tune is not None:
            object.__setattr__(self, "tune", require_count("tune", self.tune, most=10**6))
        if self.target_accept is not None:
            require_number("target_accept", self.target_accept, below=1)


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything about a fit that comes before the draws.

    Attributes
    ----------
    requested : the specification that the user fitted, which may be an automatic one.
    model : the model that it chose for this data.
    """

    requested: "Specification"
    model: "Autoregression"
    design: Design
    prior: Bound

    @cached_property
    def schema(self) -> Schema:
        """The labels of the parameters."""
        return Schema(self.design, self.model.univariate, self.fitted_design.rows)

    @cached_property
    def fitted_design(self) -> Design:
        """The design whose complete rows the closed form fits. `Smoothers` fills gaps in lags."""
        prior = self.model.prior
        if isinstance(prior, Smoothers):
            return without_gaps(self.design, prior.cycles)
        return self.design

    def as_fitted(self, draws: Draws) -> Draws:
        """`draws` on the rows and lags that the likelihood uses."""
        return replace(draws, design=self.fitted_design)

    @property
    def student_t(self) -> bool:
        """Whether the shocks are Student-t."""
        return self.model.innovations == "student_t"

    @property
    def has_closed_form(self) -> bool:
        """Whether the posterior of the complete rows is known exactly."""
        return self.prior.has_closed_form and not self.student_t

    @property
    def samples_gaps(self) -> bool:
        """Whether NUTS takes the missing values as unknowns, and so uses every row."""
        broken, complete = len(self.design.broken_rows), len(self.design.rows)
        if self.student_t:
            # Forecasts cannot draw gaps afterwards, as they do under Gaussian shocks.
            return bool(Unknowns(self.design).mask.any())
        return broken > GAP_SHARE * (broken + complete)

    @cached_property
    def posterior(self) -> Posterior:
        """The closed-form posterior, with its evidence in the data's own units."""
        if not self.has_closed_form:
            what = (
                'innovations="student_t"' if self.student_t else f"The prior {self.model.prior!r}"
            )
            raise ModelError(
                f'{what} has no closed form. Fit it with method="nuts", or use Gaussian shocks '
                "and a conjugate prior such as Minnesota()."
            )
        if not (len(self.design.rows) or self.prior.bridges_gaps):
            raise DataError(
                'Gaps leave no complete window of lags. Use method="nuts" to sample the missing '
                "values, or use fewer lags."
            )
        law, evidence = self.prior.posterior(self.design)
        jacobian = float(self.design.log_jacobian().sum())
        return Posterior(law, None if evidence is None else evidence + jacobian)

    def method(self, sampling: Sampling) -> str:
        """The engine that `sampling` asks for: "exact" or "nuts"."""
        if sampling.method != "auto":
            return sampling.method
        wants_nuts = self.samples_gaps and self.prior.has_pymc_form
        return "exact" if self.has_closed_form and not wants_nuts else "nuts"

    def sample(
        self, sampling: Sampling, rng: np.random.Generator, progressbar: bool = False
    ) -> tuple[Draws, dict[str, NDArray[Any]], list[str]]:
        """The draws, the sampler's statistics, and any findings of poor convergence."""
        design, method = self.design, self.method(sampling)
        width = design.n * (design.fixed + (design.order + 1) * design.n)
        if method == "nuts" and self.samples_gaps:
            width += int(Unknowns(design).mask.sum())
        limits.require_room(
            f"{sampling.chains * sampling.draws:,} draws of {width:,} parameters",
            sampling.chains * sampling.draws * width,
            "Use fewer draws, lags or series.",
        )
        if method == "exact":
            return (
                exact.sample(self.posterior.law, design, sampling.draws, sampling.chains, rng),
                {},
                [],
            )
        from bayests.engines import nuts

        target = nuts.Target.of(self.prior, design, self.student_t, self.samples_gaps)
        settings = (sampling.draws, sampling.chains, sampling.tune, sampling.target_accept)
        return nuts.sample(target, *settings, rng, progressbar)

    def notes(self, sampled_gaps: bool) -> list[str]:
        """What was done with the data, where a user might assume otherwise."""
        design, notes = self.design, []
        index, late = design.table.index, design.start + design.pad - design.depth
        if late > design.pad:
            notes.append(
                f"The first {late} rows are not used, because not every series has begun before "
                f"{show(index[late - design.pad])}."
            )
        if design.excluded is not None:
            notes.append(f"{design.excluded.sum()} rows are excluded from the likelihood.")
        if sampled_gaps:
            notes.append(f"{Unknowns(design).mask.sum()} missing values are sampled as unknowns.")
        elif self.prior.bridges_gaps and len(design.broken_rows):
            notes.append("Gaps are left out of the likelihood, and filled in where they are lags.")
        elif len(broken := design.broken_rows):
            notes.append(
                f"Gaps leave {len(broken)} of {len(broken) + len(design.rows)} rows out of the "
                f"likelihood, the first at {show(index[broken[0]])}. Forecasts use every value."
            )
        return notes

    @property
    def prior_dominates(self) -> str | None:
        """A caution if the user's model has more coefficients than the data can pin down."""
        rows, k = len(self.design.guide.rows), self.design.k
        if rows > k or self.requested is not self.model:
            return None
        return (
            f"The prior dominates: {rows} usable rows cannot determine {k} coefficients in each "
            "equation. Use more rows or fewer lags, or treat the results as mostly the prior's."
        )
