"""The prior behind `AutoAR`: a mixture of conjugate priors centred on exponential smoothers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from bayests.data.design import Design
from bayests.data.terms import Terms
from bayests.errors import ModelError, require_count
from bayests.maths.arrays import Array
from bayests.maths.local import fill_gaps
from bayests.maths.mixture import Grid, MixtureLaw
from bayests.maths.posterior import Law, Posterior
from bayests.priors import catalogue
from bayests.priors.base import Bound, Prior
from bayests.priors.catalogue import Family
from bayests.priors.settings import store_numbers

type Weights = Mapping[str, Mapping[str, float]]

#: `sigma^2 ~ InverseGamma(1, 8 scale^2)`. It is pessimistic, which widens short series' intervals.
_SHAPE, _RATE = 1.0, 8.0
#: The sd of an exogenous regressor's effect, in shock sds for each of its own sds.
_EXOG_SD = 100.0
#: Each free lag takes this many rows. With fewer, many draws would be explosive.
_ROWS_PER_LAG = 5


@dataclass(frozen=True, repr=False)
class Smoothers(Prior):
    """A mixture of conjugate ARs around smoothers and mean-reverting models. `AutoAR` sets it up.

    A component's posterior weight is its prior weight times its evidence to the power
    `rows^(-1/4)`: no component is true, and plain evidence trusts the best one too soon.

    Parameters
    ----------
    scale : float
        A guess at the shocks' sd.
    cycles : tuple of int
        The periods whose pattern may move. Fixed patterns follow the model's `seasonal`.
    weights : dict, optional
        A record of the posterior weight of each option on each axis. It does not affect a fit.
    """

    scale: float
    cycles: tuple[int, ...] = ()
    weights: Weights | None = None

    def __post_init__(self) -> None:
        store_numbers(self, "scale")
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
        lines.append("  The long lags are not free: they spell out a few smoothing weights.")
        return "\n".join(lines)


class MixtureBound(Bound):
    """`Smoothers` laid out on a design's columns."""

    has_closed_form = True
    bridges_gaps = True

    def __init__(self, design: Design, cycles: tuple[int, ...], scale: float) -> None:
        self._design, self._cycles, self._scale = design, cycles, scale
        values = design.values[design.pad :, 0]
        seen = np.flatnonzero(design.active & ~np.isnan(values))
        precision = design.scale_at(seen) ** -2.0
        self._mean = values[seen] @ precision / precision.sum()
        self._exog = design.exog_values[seen]
        self._exog_mean = precision @ self._exog / precision.sum()
        self._free_lags = len(seen) // _ROWS_PER_LAG
        self._patterns = _pattern_rows(design.terms)
        sizes = tuple((period, len(rows)) for period, rows in self._patterns.items())
        logs = bool(design.transform.logged.any())
        self._families = catalogue.families(design.order, cycles, sizes, logs)

    @property
    def law(self) -> Law:
        return self._after(np.empty((0, self._design.k + 1)), 0)

    @cached_property
    def fitted(self) -> MixtureLaw:
        """The mixture after the design that it was bound to."""
        return self._update(self._design)

    def posterior(self, design: Design) -> Posterior:
        law = self.fitted if design is self._design else self._update(design)
        if not design.has_gaps:
            return Posterior(law, law.log_evidence)
        # The caller adds the Jacobian of the complete rows; the filled design has more.
        more = without_gaps(design, self._cycles).log_jacobian().sum() - design.log_jacobian().sum()
        return Posterior(law, law.log_evidence + float(more))

    def _update(self, design: Design) -> MixtureLaw:
        design = without_gaps(design, self._cycles)
        rows = design.rows
        # Factoring pays only when it makes the data much shorter.
        data = design.factor if len(rows) > 4 * design.k else design.weighted(rows)
        return self._after(data, len(rows))

    def _after(self, data: Array, rows: int) -> MixtureLaw:
        grids = [self._grid(family) for family in self._families]
        return MixtureLaw(grids, data, rows, _SHAPE, _RATE * self._scale**2, max(rows, 1) ** -0.25)

    def summarise(self) -> Weights:
        """The weight of each option on each axis. An axis of one family sums to that family's."""
        law = self.fitted
        kinds = [weights.sum() for weights in law.weights]
        table = {catalogue.KIND.name: (catalogue.KIND, np.array(kinds))}
        for weights, family in zip(law.weights, self._families, strict=True):
            for axis in family.axes:
                weights = weights.reshape(len(axis.options), -1)
                so_far = table[axis.name][1] if axis.name in table else 0
                table[axis.name] = axis, so_far + weights.sum(axis=1)
                weights = weights.sum(axis=0)
        return {
            name: {k: v for k, v in zip(axis.options, shares.round(3).tolist(), strict=True) if v}
            for name, (axis, shares) in table.items()
            if len(axis.options) > 1
        }

    def _grid(self, family: Family) -> Grid:
        """A family on the design's columns. Its lags act on the series less its mean."""
        design, moves = self._design, len(family.directions)
        centres = np.zeros((len(family.centres), design.k))
        centres[:, design.fixed :] = family.centres
        centres[:, 0] = self._mean * (1 - family.centres.sum(axis=1))
        exog = len(design.exog_names)
        basis = np.zeros((family.spreads.shape[1] + exog, design.k))
        basis[0, 0] = 1
        basis[1 : 1 + moves, design.fixed :] = family.directions / self._scale
        basis[1 : 1 + moves, 0] = -self._mean * family.directions.sum(axis=1) / self._scale
        basis[1 + self._free_lags : 1 + moves] = 0
        if self._patterns:
            terms = np.vstack(list(self._patterns.values()))
            basis[1 + moves : 1 + moves + len(terms), : terms.shape[1]] = terms
        spreads = family.spreads
        if exog:
            sd = np.where(np.ptp(self._exog, axis=0), self._exog.std(axis=0), np.inf)
            basis[-exog:, design.fixed - exog : design.fixed] = np.diag(1 / sd)
            basis[-exog:, 0] = -self._exog_mean / sd
            spreads = np.pad(spreads, ((0, 0), (0, exog)), constant_values=_EXOG_SD)
        return Grid(centres, basis.T, spreads, family.log_prior)


def _pattern_rows(terms: Terms) -> dict[float, Array]:
    """For each period, the values of the terms that add one harmonic of unit amplitude each."""
    if terms.period:
        return {terms.period: _contrasts(terms.period)}
    columns = np.eye(len(terms.names))
    return {
        period: columns[[name.endswith(f" of {period:g}") for name in terms.names]]
        for period in (terms.seasonal if isinstance(terms.seasonal, Mapping) else ())
    }


@lru_cache(maxsize=16)
def _contrasts(period: int) -> Array:
    """Orthogonal seasonal contrasts of a harmonic's size, which give the harmonics' prior."""
    contrasts = np.linalg.qr(np.eye(period) - 1 / period)[0][:-1, :-1].T
    return np.pad(np.sqrt(period / 2) * contrasts, ((0, 0), (1, 0)))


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
