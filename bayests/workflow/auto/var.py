"""`AutoVAR`: a vector autoregression that sets itself up from the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from bayests import limits
from bayests.data import screening
from bayests.data.design import Design
from bayests.data.table import Data, Table
from bayests.data.terms import SeasonalSpec
from bayests.data.transforms import TransformSpec
from bayests.errors import require_count
from bayests.maths.arrays import Array
from bayests.maths.conjugate import triangle
from bayests.maths.local import keeps_moving
from bayests.maths.tightness import LearnedTightness
from bayests.maths.volatility import common_volatility, held_out_distances
from bayests.models.display import Block
from bayests.models.problem import GAP_SHARE
from bayests.models.specification import VAR, Specification
from bayests.priors import Minnesota
from bayests.workflow.auto.seasons import lay_out, natural_periods

_ORDERS = (1, 2, 3, 4, 5, 6, 8, 10, 13)
#: Distant lags are shrunk so hard that the evidence barely charges for them, so the prior does:
#: its log falls by this much with each lag.
_LAG_COST = 1.0
_DECAYS = (0.0, 0.5, 1.0, 2.0)
_HARMONICS = (1, 2, 4)
#: The most lag coefficients in an equation, unless the user sets the order.
_WIDTH = 400
#: A volatility that stays within this factor of a future shock's is taken as constant.
_STEADY = 1.25
#: The volatility has converged when no row's log moves by more than this.
_SETTLED = 0.1


def _looseness_prior(grid: Array) -> dict[float | None, float]:
    """Log probabilities: half on no dummy, and half on a Gamma law with mode 1 and sd 1."""
    scale = (5**0.5 - 1) / 2
    # The grid is even in logs, which adds one to the power.
    mass = grid ** (1 + 1 / scale) * np.exp(-grid / scale)
    logs = np.log(mass / mass.sum() / 2).tolist()
    return {None: float(np.log(0.5)), **dict(zip(grid.tolist(), logs, strict=True))}


_LOOSENESS = _looseness_prior(np.array([3, 1, 0.3, 0.1, 0.03]))


@dataclass(frozen=True, repr=False)
class AutoVAR(Specification):
    """A Minnesota VAR whose lags, shrinkage, seasons and volatility are read from the data.

    The order, the lag decay, the two dummy priors and the seasonal effects are those of the highest
    posterior probability, with the tightness integrated out and the hyperpriors of Giannone, Lenza
    and Primiceri (2015). A volatility common to all series weighs down outliers and turbulent
    years. Fitting gives an ordinary `Fit`, and `fit.model` is the plain `VAR` that was chosen.

    Parameters
    ----------
    lags : int, optional
        A fixed order. By default it is chosen, up to 13 or one more than the seasonal period.
    seasonal : True, None, a period, or `{period: harmonics}`
        The seasonal effects to consider. True takes the periods from the dates, if there are any.
    transform : optional
        As in `VAR`. It is never chosen for you.
    """

    lags: int | None = None
    seasonal: SeasonalSpec = field(default=True, hash=False)
    transform: TransformSpec = field(default=None, hash=False)

    univariate = False

    def __post_init__(self) -> None:
        self._refuse_data(self.lags)
        if self.lags is not None:
            object.__setattr__(self, "lags", require_count("lags", self.lags, most=limits.LAGS))
        checked = VAR(seasonal=self.seasonal, transform=self.transform)
        object.__setattr__(self, "seasonal", checked.seasonal)
        object.__setattr__(self, "transform", checked.transform)

    def choose(self, table: Table, exog: Data | None, exclude: Any) -> VAR:
        design = VAR(self.lags or 1, transform=self.transform).design(table, exog, exclude)
        screening.check_values(design)
        seasons = _seasons(self.seasonal, table)
        VAR(design.order, seasonal=seasons[-1]).design(table)  # Refuses too many regressors.
        period = max((each for each in seasons if isinstance(each, int)), default=table.period)
        orders = [self.lags] if self.lags else _orders(design, period)
        best, volatility = _Search(design, orders, seasons).run()
        steady = np.abs(np.log(volatility)).max() < np.log(_STEADY)
        return VAR(
            best.lags,
            best.prior,
            seasonal=best.seasonal,
            transform=self.transform,
            volatility=None if steady else volatility,
        )

    def blocks(self) -> Sequence[Block]:
        return [
            f"{self!r}: a Minnesota VAR whose lags, shrinkage, seasonal effects and volatility "
            "are read from the data when it is fitted."
        ]


def _seasons(wanted: SeasonalSpec, table: Table) -> list[SeasonalSpec]:
    """The seasonal effects worth trying: for ever more periods, a few smooth waves and all."""
    if isinstance(wanted, Mapping):
        return [None, wanted]
    periods = natural_periods(table) if wanted is True else [wanted] if wanted else []
    options: list[SeasonalSpec] = [None]
    for count in range(1, len(periods) + 1):
        if full := lay_out(periods[:count], len(table.values)).seasonal:
            waves = full if isinstance(full, Mapping) else {full: full // 2}
            fewer = [most for most in _HARMONICS if most < max(waves.values())]
            options += [*({p: min(k, most) for p, k in waves.items()} for most in fewer), full]
    return options


def _with_order(design: Design, order: int) -> Design:
    return replace(design, lags=tuple(range(1, order + 1)))


def _orders(design: Design, period: int | None) -> list[int]:
    """The orders worth trying, given the design of order 1."""
    seasonal = (period, period + 1) if period and period <= 24 else ()
    most = max(1, min(int(design.active.sum()) // 5, _WIDTH // design.n))
    orders = sorted(order for order in {*_ORDERS, *seasonal} if order <= most)
    if not design.has_gaps:
        return orders
    # Each lag widens the damage of a gap. A few gaps should not cost the closed form.
    designs = (_with_order(design, order) for order in orders)
    exact = [
        each.order
        for each in designs
        if len(each.broken_rows) <= GAP_SHARE * (len(each.broken_rows) + len(each.rows))
    ]
    return exact if len(exact) > 1 else orders


def _common_rows(design: Design, longest: int) -> Design:
    """A design without gaps, whose rows serve every order up to `longest`.

    A gap is bridged where it is a distant lag. Its own row and the next are left out, since the
    bridge is made from them, unless that leaves too few.
    """
    usable = _with_order(design, longest).active
    complete = usable & np.isin(np.arange(len(usable)), _with_order(design, 1).rows)
    kept = complete if 4 * complete.sum() >= usable.sum() else usable
    return replace(design.bridged, excluded=~kept)


class _Settings(NamedTuple):
    seasonal: SeasonalSpec
    lags: int
    decay: float = 1.0
    sum_of_coefficients: float | None = 1.0
    single_unit_root: float | None = 1.0

    @property
    def prior(self) -> Minnesota:
        return Minnesota(
            decay=self.decay,
            sum_of_coefficients=self.sum_of_coefficients,
            single_unit_root=self.single_unit_root,
            dummies="scaled",
        )


class _Search:
    """Alternates between the volatility given the settings, and each setting given the rest."""

    def __init__(self, given: Design, orders: list[int], seasons: list[SeasonalSpec]) -> None:
        self.options: dict[str, list[Any]] = {
            "seasonal": seasons,
            "lags": orders,
            "decay": list(_DECAYS),
            "sum_of_coefficients": list(_LOOSENESS),
            "single_unit_root": list(_LOOSENESS),
        }
        # The others have no say in the volatility: each of their moves would look like an outlier.
        self.moving = keeps_moving(given.levels)
        self.given, self.settings = given, _Settings(seasons[-1], orders[:5][-1])
        self._adopt(_common_rows(given, orders[-1]))

    def run(self) -> tuple[_Settings, Array]:
        """The best settings and each row's volatility. Later sweeps try only nearby options."""
        for sweep in range(4):
            self._reweigh()
            before = self.settings
            for name, options in self.options.items():
                at = options.index(getattr(self.settings, name))
                reach = 1 if sweep and name != "seasonal" else len(options)
                for option in options[max(0, at - reach) : at] + options[at + 1 : at + 1 + reach]:
                    self._try(self.settings._replace(**{name: option}))
            if self.settings == before:
                break
        # The chosen order frees the first rows, and they may hold outliers too.
        rows = _common_rows(self.given, self.settings.lags)
        self._adopt(replace(rows, volatility=self.design.volatility))
        self._reweigh()
        return self.settings, self.design.scale_at(np.arange(len(rows.active)))

    def _adopt(self, design: Design) -> None:
        self.design = self._design(design, self.settings)
        self.law = self._law(self.design, self.settings)

    def _reweigh(self) -> None:
        """Iterate the volatility. One outlier hides those after it until it is weighed down."""
        for _ in range(10 if self.moving.any() else 0):
            before, after = self.design.volatility, self._volatility()
            if before is not None and np.abs(np.log(after / before)).max() < _SETTLED:
                return
            self._adopt(replace(self.design, volatility=after))

    def _try(self, settings: _Settings) -> None:
        """Move to `settings` if they are more probable."""
        design = self._design(self.design, settings)
        law = self._law(design, settings)
        if self._score(law, settings) > self._score(self.law, self.settings):
            self.settings, self.design, self.law = settings, design, law

    @staticmethod
    def _design(design: Design, settings: _Settings) -> Design:
        if (design.terms.seasonal, design.order) == (settings.seasonal, settings.lags):
            return design
        terms = replace(design.terms, seasonal=settings.seasonal)
        return replace(_with_order(design, settings.lags), terms=terms)

    @staticmethod
    def _law(design: Design, settings: _Settings) -> LearnedTightness:
        family = settings.prior.family(design)
        return LearnedTightness(family, family.absorb(design.factor, len(design.rows)))

    @staticmethod
    def _score(law: LearnedTightness, settings: _Settings) -> float:
        dummies = (settings.sum_of_coefficients, settings.single_unit_root)
        log_prior = sum(_LOOSENESS[each] for each in dummies) - _LAG_COST * settings.lags
        return law.log_evidence + log_prior

    def _volatility(self) -> Array:
        design, (nodes, mass) = self.design, self.law.nodes
        law = self.law.family.at(float(nodes @ mass))
        columns = np.concatenate([np.ones(design.k, dtype=bool), self.moving])
        law = replace(law, factor=triangle(law.factor[:, columns]))
        distances = np.full(len(design.active), np.nan)
        for rows in np.array_split(design.rows, 1 + len(design.rows) * design.k // 10**6):
            distances[rows] = held_out_distances(law, design.weighted(rows)[:, columns])
            distances[rows] *= design.scale_at(rows) ** 2
        return common_volatility(distances, law.n)
