"""The prior behind `AutoAR`: a mixture of conjugate priors centred on exponential smoothers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np

from bayests.data.design import Design
from bayests.errors import ModelError, require_count, require_number
from bayests.maths.arrays import Array
from bayests.maths.local import fill_gaps
from bayests.maths.mixture import Grid, MixtureLaw
from bayests.maths.posterior import Law, Posterior
from bayests.priors import catalogue
from bayests.priors.base import Bound, Prior
from bayests.priors.catalogue import Axis

type Weights = Mapping[str, Mapping[str, float]]

#: `sigma^2 ~ InverseGamma(1, 6 scale^2)`. It is pessimistic, which widens short series' intervals.
_SHAPE, _RATE = 1.0, 6.0
#: The sd of an exogenous regressor's effect, in shock sds for each of its own sds.
_EXOG_SD = 100.0


@dataclass(frozen=True, repr=False)
class Smoothers(Prior):
    """A mixture of conjugate ARs around smoothers and mean-reverting models. `AutoAR` sets it up.

    A component's posterior weight is its prior weight times its evidence to the power
    `rows^(-1/4)`: no component is true, and plain evidence trusts the best one too soon.

    Parameters
    ----------
    scale : float, optional
        A guess at the shocks' sd. By default, that of the best-fitting prior mean.
    cycles : tuple of int
        The periods whose pattern may move. Fixed patterns follow the model's `seasonal`.
    weights : dict, optional
        A record of the posterior weight of each option on each axis. It does not affect a fit.
    """

    scale: float | None = None
    cycles: tuple[int, ...] = ()
    weights: Weights | None = None

    def __post_init__(self) -> None:
        if self.scale is not None:
            object.__setattr__(self, "scale", require_number("scale", self.scale))
        cycles = tuple(require_count("Each of cycles", cycle, least=2) for cycle in self.cycles)
        object.__setattr__(self, "cycles", cycles)

    def bind(self, design: Design) -> "MixtureBound":
        least = 2 + sum(cycle - 1 for cycle in self.cycles)
        if (
            design.n > 1
            or design.terms.trend != "c"
            or not least <= design.order == len(design.lags)
        ):
            raise ModelError(
                f'Smoothers needs one series, trend="c" and all of at least {least} lags. '
                "AutoAR() sets these up."
            )
        return MixtureBound(design, self.cycles, self.scale)

    def __str__(self) -> str:
        if not self.weights:
            return repr(self)
        width = max(map(len, self.weights))
        lines = ["a mixture of conjugate ARs, with these posterior weights"]
        for name, options in self.weights.items():
            ranked = sorted(options.items(), key=lambda option: -option[1])
            if shown := [f"{label} ({weight:.0%})" for label, weight in ranked if weight > 0.005]:
                lines.append(f"  {name:{width}}  {', '.join(shown)}")
        return "\n".join(lines)


class MixtureBound(Bound):
    """`Smoothers` laid out on a design's columns."""

    has_closed_form = True
    bridges_gaps = True

    def __init__(self, design: Design, cycles: tuple[int, ...], scale: float | None) -> None:
        self._design, self._cycles = design, cycles
        seen = design.values[design.pad :, 0]
        self._seen = seen[~np.isnan(seen)]
        self._centres = [self._placed(each) for each in catalogue.centres(cycles, design.order)]
        self.scale = max(scale or self._best_fit(), self._least_scale())

    @property
    def law(self) -> Law:
        return self._after(np.empty((0, self._design.k + 1)), 0)

    def posterior(self, design: Design) -> Posterior:
        law, filled = self.update(design), without_gaps(design, self._cycles)
        # The caller adds the Jacobian of the complete rows; the filled design has more.
        more = filled.log_jacobian().sum() - design.log_jacobian().sum() if design.has_gaps else 0
        return Posterior(law, law.log_evidence + float(more))

    def update(self, design: Design) -> MixtureLaw:
        """The mixture after every row that has a value."""
        filled = without_gaps(design, self._cycles)
        return self._after(filled.factor, len(filled.rows))

    def _after(self, data: Array, rows: int) -> MixtureLaw:
        grids = [grid for grid, _ in self._families]
        return MixtureLaw(grids, data, rows, _SHAPE, _RATE * self.scale**2, max(rows, 1) ** -0.25)

    def summarise(self, law: MixtureLaw) -> Weights:
        """The weight of each option on each axis. An axis of one family sums to that family's."""
        kinds = [weights.sum() for weights in law.weights]
        table = {catalogue.KIND.name: (catalogue.KIND, np.array(kinds))}
        for weights, (_, axes) in zip(law.weights, self._families, strict=True):
            for axis in axes:
                weights = weights.reshape(len(axis.options), -1)
                so_far = table[axis.name][1] if axis.name in table else 0
                table[axis.name] = axis, so_far + weights.sum(axis=1)
                weights = weights.sum(axis=0)
        return {
            name: dict(zip(axis.options, shares.round(3).tolist(), strict=True))
            for name, (axis, shares) in table.items()
        }

    def _placed(self, coefs: Array) -> Array:
        """(C, k) rows of `B` whose lag polynomials act on the series less its mean."""
        rows = np.zeros((len(coefs), self._design.k))
        rows[:, self._design.fixed :] = coefs
        rows[:, 0] = self._seen.mean() * (1 - coefs.sum(axis=1))
        return rows

    def _best_fit(self) -> float:
        """The smallest residual sd among the prior means."""
        filled = without_gaps(self._design, self._cycles)
        # Without its first row, the factor describes the columns less their means.
        factor = filled.factor[1:]
        errors = factor[:, -1] - np.vstack(self._centres) @ factor[:, :-1].T
        return float(np.sqrt(np.vecdot(errors, errors).min() / max(len(filled.rows), 1)))

    def _least_scale(self) -> float:
        """A floor for series that are short enough, or regular enough, to be fitted exactly."""
        seen = self._seen
        size = float(np.abs(seen).max()) or 1e-3
        if len(seen) == 1:
            return 0.05 * (1 if self._design.transform.logged.any() else size)
        changes = np.diff(seen)
        typical = float(np.sqrt(changes @ changes / len(changes)))
        return max(typical / len(seen), 1e-4 * float(seen.std()), 1e-12 * size)

    @cached_property
    def _families(self) -> list[tuple[Grid, list[Axis]]]:
        """The smoothers and the mean-reverting ARs, each with the axes of its flattened weights."""
        design = self._design
        drift = catalogue.LOG_DRIFT if design.transform.logged.any() else catalogue.DRIFT
        moving = [catalogue.MOVEMENT.at(cycle) for cycle in self._cycles]
        fixed = [catalogue.PATTERN.at(period) for period in self._patterns]
        steps = np.eye(min(2, design.order - 1), design.order)
        # Lagged changes leave the sum of the coefficients, and so the unit root, as it is.
        changes = self._placed(steps - np.roll(steps, 1, axis=1))
        changes[:, 0] = 0
        levels = self._placed(np.eye(min(12, design.order), design.order))
        levels[:, 0] = -self._seen.mean()
        # A mean-reverting series' long-run mean is near its sample mean.
        near = [0.5 / np.sqrt(len(self._seen))]
        axes = (
            [drift, catalogue.CORRECTION, *fixed, catalogue.SMOOTHING, catalogue.TREND, *moving],
            [catalogue.ORDER, *fixed, catalogue.REVERSION, *moving],
        )
        frames = (
            self._frame(drift.values, changes, catalogue.CORRECTION),
            self._frame(near, levels, catalogue.ORDER),
        )
        families = []
        for share, centres, frame, own in zip(
            catalogue.KIND.weights, self._centres, frames, axes, strict=True
        ):
            prior = reduce(np.multiply.outer, [np.array(axis.weights) for axis in own]) * share
            families.append((Grid(centres, *frame, np.log(prior).reshape(-1, len(centres))), own))
        return families

    def _frame(self, intercepts: Sequence[float], lags: Array, order: Axis) -> tuple[Array, Array]:
        """A family's basis, and its spreads by intercept, lag order and each period's pattern."""
        rank = np.arange(1, len(lags) + 1)
        choices = [
            [[sd] for sd in intercepts],
            [sd / (rank * self.scale) * (rank <= count) for count, sd in order.values],
            *(
                [np.full(len(rows), sd) for sd in catalogue.PATTERN.values]
                for rows in self._patterns.values()
            ),
            [np.full(len(self._exog), _EXOG_SD)],
        ]
        basis = np.vstack([np.eye(1, self._design.k), lags, *self._patterns.values(), self._exog])
        return basis.T, np.array([np.concatenate(parts) for parts in product(*choices)])

    @cached_property
    def _patterns(self) -> dict[float, Array]:
        """For each period, the rows of `B` that add one harmonic of unit amplitude each."""
        terms, k = self._design.terms, self._design.k
        if period := terms.period:
            # Any orthogonal contrasts of a harmonic's size give the same prior as the harmonics.
            contrasts = np.linalg.qr(np.eye(period) - 1 / period)[0][:-1, :-1].T
            return {period: np.sqrt(period / 2) * contrasts @ np.eye(period - 1, k, 1)}
        columns = np.eye(len(terms.names), k)
        return {
            period: columns[[name.endswith(f" of {period:g}") for name in terms.names]]
            for period in (terms.seasonal if isinstance(terms.seasonal, Mapping) else ())
        }

    @cached_property
    def _exog(self) -> Array:
        """The rows of `B` that add one standardized regressor each."""
        design = self._design
        rows = np.eye(len(design.exog_names), design.k, len(design.terms.names))
        if design.exog is None:
            return rows
        values = design.exog_values[design.active]
        rows[:, 0] = -values.mean(axis=0)
        return np.asarray(
            rows / np.where(np.ptp(values, axis=0), values.std(axis=0), np.inf)[:, None]
        )


def without_gaps(design: Design, cycles: Sequence[int]) -> Design:
    """`design` with gaps filled where they serve as lags, and left out where they are the outcome.

    Otherwise one gap would cost as many rows as there are lags.
    """
    if not design.has_gaps:
        return design
    levels = design.levels[design.pad :, 0]
    values = design.transform.to_units(fill_gaps(levels, cycles)[:, None])
    excluded = np.isnan(levels) | ~design.active
    return replace(design, table=replace(design.table, values=values), excluded=excluded)
