"""What to fit: `AR` and `VAR`, and the methods that every specification has."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from bayests import limits
from bayests.data import screening
from bayests.data.design import Design
from bayests.data.table import Data, Table, as_exog, as_table, beside, select_rows
from bayests.data.terms import SeasonalSpec, Terms, check_seasonal
from bayests.data.transforms import Transform, TransformSpec, check_transform
from bayests.errors import DataError, ModelError, require_choice, require_count
from bayests.maths.arrays import Array
from bayests.maths.randomness import Seed
from bayests.maths.threads import one_thread
from bayests.models.display import Block, Displayed
from bayests.models.fit import Fit, warn_of_cautions
from bayests.models.problem import Problem, Sampling
from bayests.models.wording import describe_model
from bayests.priors import Minnesota, Prior
from bayests.priors.base import call_text
from bayests.priors.settings import Numbers, store

if TYPE_CHECKING:
    import pymc as pm

    from bayests.workflow.checking.prior_predictive import PriorPredictive


class Specification(Displayed):
    """An immutable description of a model. Fitting it never changes it."""

    #: Whether the model is of one series, and its results have no `series` dimension.
    univariate: ClassVar[bool]
    #: Whether a constant series is forecast as such, and not refused.
    allows_constant: ClassVar[bool] = False

    @abstractmethod
    def choose(self, table: Table, exog: Data | None, exclude: Any) -> "Autoregression":
        """The model to fit to this data."""

    def problem(self, data: Data, exog: Data | None = None, exclude: Any = None) -> Problem:
        """Check the data, and fix the model, its design and its prior. Nothing is sampled."""
        table = as_table(data)
        if self.univariate and len(table.names) > 1:
            raise DataError(
                f"{type(self).__name__} takes one series, but the data has {len(table.names)} "
                "columns. Pick one, or use a VAR to model them together."
            )
        exog, exclude = beside(exog, data), beside(exclude, data)
        exog = None if exog is None else as_exog(exog, table)
        model = self.choose(table, exog, exclude)
        design = model.design(table, exog, exclude)
        screening.check_values(design, self.allows_constant)
        assert model.prior is not None
        prior = model.prior.bind(design)
        if prior.models_first_rows and model.innovations == "student_t":
            raise ModelError(
                "Under Student-t shocks the first rows have no known stationary law. Use "
                'Stationary(first_rows="given"), or innovations="normal".'
            )
        return Problem(self, model, design, prior)

    @one_thread()
    def fit(
        self,
        data: Data,
        exog: Data | None = None,
        method: str = "auto",
        draws: int = 1000,
        chains: int = 4,
        seed: Seed = None,
        progressbar: bool = True,
        *,
        exclude: Any = None,
        tune: int | None = None,
        target_accept: float | None = None,
    ) -> Fit:
        """Fit the model.

        Parameters
        ----------
        data : array, Series or DataFrame
            A row for each time step. NaN and absent dates are gaps.
        exog : array, Series or DataFrame, optional
            Regressors, matched by date, or row by row if an array. Rows past the data's end are
            kept for forecasts.
        method : "auto", "exact" or "nuts"
            "auto" is "exact" where a closed form exists and gaps cost at most a tenth of the rows.
        draws, chains : int
            The draws in each chain, and the number of chains.
        exclude : a label, a span such as "2020", a slice, a list of these, or a mask
            Dates to leave out of the likelihood. They still serve as lags of later rows.
        tune, target_accept : optional
            NUTS settings. By default they suit the model, and a poor run is repeated with
            stricter ones.
        """
        sampling = Sampling(method, draws, chains, tune, target_accept)
        fit = Fit.of(self.problem(data, exog, exclude), sampling, seed, progressbar)
        warn_of_cautions(fit)
        return fit

    def to_pymc(self, data: Data, exog: Data | None = None, *, exclude: Any = None) -> "pm.Model":
        """The model as plain PyMC, to sample, draw as a graph, or extend.

        The observed variable is `y`, on the model's scale. The parameters have the names and
        dims of `fit.idata.posterior`.
        """
        from bayests.models.pymc_model import build_model

        return build_model(self.problem(data, exog, exclude))

    def from_posterior(
        self, data: Data, idata: xr.DataTree, exog: Data | None = None, *, exclude: Any = None
    ) -> Fit:
        """A `Fit` from draws of the model that `to_pymc` gave for the same data.

        Variables that were added to that model are kept in the fit's posterior.
        """
        from bayests.models.pymc_model import added_variables

        fit = Fit.from_idata(self.problem(data, exog, exclude), idata)
        fit.idata["posterior"].update(added_variables(fit.problem, idata))
        warn_of_cautions(fit)
        return fit

    def prior_predictive(
        self,
        data: Data,
        exog: Data | None = None,
        draws: int = 1000,
        seed: Seed = None,
        *,
        exclude: Any = None,
    ) -> "PriorPredictive":
        """The paths, roots and probability of stationarity that the prior implies."""
        from bayests.workflow.checking.prior_predictive import prior_predictive

        return prior_predictive(self.problem(data, exog, exclude), draws, seed)

    def _refuse_data(self, first_setting: object) -> None:
        """In statsmodels, a model's first argument is its data."""
        if isinstance(first_setting, np.ndarray | pd.Series | pd.DataFrame):
            array = np.asarray(first_setting)
            if array.ndim > 1 or (array.dtype.kind == "f" and array.size > 3):
                name = type(self).__name__
                raise ModelError(f"The data goes to fit, as in {name}().fit(data), not to {name}.")

    def __str__(self) -> str:
        return Displayed.__repr__(self)

    def __repr__(self) -> str:
        return call_text(self)


@dataclass(frozen=True, repr=False)
class Autoregression(Specification):
    """`y[t] = intercept + sum_l coefs[l] y[t-l] + beta x[t] + e[t]`, given the first rows.

    Parameters
    ----------
    lags : int or list of int
        The order (0 is allowed), or the lags to include, such as `[1, 2, 12]`.
    prior : Prior, optional
        Default: `Minnesota()`.
    trend : "n", "c" or "ct"
        Nothing, an intercept, or an intercept and a trend that is 1 on the data's first row.
    seasonal : int, True or dict, optional
        A period with an effect for each season; True for the index's own period; or smooth waves
        as `{period: harmonics}`.
    transform : "log", "sqrt", "diff", "logdiff", or a dict by series, optional
        Parameters refer to the transformed series. Forecasts come back in the data's own units.
    innovations : "normal" or "student_t"
    volatility : sequence, optional
        The known sd of each row's shock, oldest first, relative to a future shock's.
    presample : sequence, or DataFrame or dict by series, optional
        Values (after logs) to assume before the first row, so that the lags cost no rows.
    """

    lags: int | Sequence[int] = 1
    prior: Prior | None = None
    trend: str = "c"
    seasonal: SeasonalSpec = None
    transform: TransformSpec = None
    innovations: str = "normal"
    _: KW_ONLY
    volatility: Numbers = None
    presample: Numbers = None

    def __post_init__(self) -> None:
        self._refuse_data(self.lags)
        object.__setattr__(self, "lags", _checked_lags(self.lags))
        if self.prior is None:
            object.__setattr__(self, "prior", Minnesota())
        if not isinstance(self.prior, Prior):
            raise ModelError(
                f"prior must be a prior such as bayests.priors.Minnesota(), not {self.prior!r}."
            )
        require_choice("trend", self.trend, ("n", "c", "ct"))
        require_choice("innovations", self.innovations, ("normal", "student_t"))
        check_seasonal(self.seasonal)
        check_transform(self.transform)
        if isinstance(self.seasonal, Mapping):
            waves = {float(period): int(count) for period, count in self.seasonal.items()}
            object.__setattr__(self, "seasonal", waves)
        elif isinstance(self.seasonal, np.integer):
            object.__setattr__(self, "seasonal", int(self.seasonal))
        if isinstance(self.transform, Mapping):
            object.__setattr__(self, "transform", {str(k): v for k, v in self.transform.items()})
        for name in ("volatility", "presample"):
            object.__setattr__(self, name, _oldest_first(getattr(self, name)))
        store(self, "volatility", positive=True)
        store(self, "presample")

    def __hash__(self) -> int:
        return hash((type(self), self.lags, self.trend))

    @property
    def lag_list(self) -> tuple[int, ...]:
        """The lags in the model, in increasing order."""
        return tuple(range(1, self.lags + 1) if isinstance(self.lags, int) else self.lags)

    def choose(self, table: Table, exog: Data | None, exclude: Any) -> "Autoregression":
        return self

    def design(self, table: Table, exog: Data | None = None, exclude: Any = None) -> Design:
        """The regression that this model makes of the data."""
        rows = len(table.values)
        if self.volatility is not None and np.shape(self.volatility) != (rows,):
            raise ModelError(f"volatility needs one value for each of the {rows} rows.")
        design = Design(
            table,
            self.lag_list,
            Terms(table.calendar, self.trend, self.seasonal),
            Transform.of(self.transform, table.names),
            None if exog is None else as_exog(exog, table),
            None if exclude is None else select_rows(table.index, exclude, "exclude"),
            None if self.volatility is None else np.array(self.volatility),
            None if self.presample is None else _presample_rows(self.presample, table.names),
        )
        screening.check_size(design)
        return design

    def blocks(self) -> Sequence[Block]:
        return [describe_model(self)]


def _checked_lags(lags: Any) -> int | tuple[int, ...]:
    if isinstance(lags, str) or not np.iterable(lags):
        return require_count("lags", lags, least=0, most=limits.LAGS)
    listed = [require_count("Each of lags", lag, most=limits.LAGS) for lag in lags]
    if len(set(listed)) < len(listed):
        raise ModelError(f"lags={listed} names a lag twice. List each once.")
    return tuple(sorted(listed))


def _oldest_first(values: Any) -> Any:
    """A Series as its values, and a DataFrame as each column's by name, in the index's order."""
    if isinstance(values, pd.DataFrame):
        return values.sort_index().to_dict("list")
    return values.sort_index().to_numpy() if isinstance(values, pd.Series) else values


def _presample_rows(presample: Any, names: Sequence[str]) -> Array:
    """(rows, n) the presample, with its columns in the order of `names`."""
    if isinstance(presample, Mapping) and set(presample) == set(names):
        columns = [presample[name] for name in names]
        if len({np.shape(column) for column in columns}) == 1:
            presample = np.column_stack(columns)
    rows = np.array(presample)
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.shape[1:] != (len(names),):
        raise ModelError(f"presample needs rows with a column for each of {list(names)}.")
    return rows


class AR(Autoregression):
    """An autoregression of one series. It has the same parameters as `VAR`."""

    univariate = True


class VAR(Autoregression):
    __doc__ = Autoregression.__doc__
    univariate = False
