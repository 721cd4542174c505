"""How the evidence, the estimates and the forecasts move with one setting."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from bayests import limits
from bayests.data.table import Data
from bayests.errors import ModelError, require_choice, require_count
from bayests.maths.randomness import Seed
from bayests.models.display import Block, Displayed
from bayests.models.forecast import Forecast
from bayests.models.specification import Specification
from bayests.models.summaries import interval_table
from bayests.priors import Dist
from bayests.workflow.comparing.compare import Comparison, compare
from bayests.workflow.comparing.contest import about
from bayests.workflow.comparing.parameters import parameter_draws

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_VALUES = 100


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity(Displayed):
    """What `sensitivity` found.

    Attributes
    ----------
    values : the setting's values, by the label that each has in the results.
    comparison : `compare`'s result for the swept models. It holds their `fits`.
    forecasts : each value's forecast.
    """

    setting: str
    values: Mapping[str, Any]
    comparison: Comparison
    forecasts: Mapping[str, Forecast]

    @cached_property
    def table(self) -> pd.DataFrame:
        """`Comparison.table`, in the order of the values."""
        return self.comparison.table.loc[list(self.values)].rename_axis(self.setting)

    def estimates(self, parameters: Sequence[str] | None = None, prob: float = 0.9) -> pd.DataFrame:
        """Posterior summaries by parameter and value, for names such as "coefs[1]" or "sigma"."""
        tables = {}
        for name, draws in parameter_draws(self.comparison.fits, parameters).items():
            labelled = xr.DataArray(list(draws.values()), {"value": list(draws)}, ("value", "draw"))
            tables[name] = interval_table(labelled, prob)
        return pd.concat(tables, names=["parameter", self.setting])

    def plot(
        self, parameters: Sequence[str] | None = None, series: Sequence[str] | None = None
    ) -> "Figure":
        """The scores and the estimates against the setting, and the forecasts overlaid."""
        from bayests.plots.sensitivity import plot_sensitivity

        return plot_sensitivity(self, parameters, series)

    def blocks(self) -> Sequence[Block]:
        head, table, words = self.comparison.blocks()
        assert isinstance(table, pd.DataFrame)
        order = list(self.values)
        means = self.estimates()["mean"].unstack("parameter", sort=False).reindex(order)
        scores = table.loc[order].rename_axis(self.setting)
        return [str(head).replace("Ranked by", "With"), scores, words, "Posterior means:", means]


def sensitivity(
    model: Specification,
    data: Data,
    setting: str,
    values: Iterable[Any],
    *,
    steps: int = 8,
    exog: Data | None = None,
    start: Any = None,
    exclude: Any = None,
    draws: int = 1000,
    chains: int = 4,
    seed: Seed = None,
    progressbar: bool = True,
) -> Sensitivity:
    """Fit the model at each of `values` of one setting. The other parameters are `compare`'s.

    Parameters
    ----------
    setting : str
        An argument of the prior ("tightness") or of the model ("lags"). A dot reaches inside a
        `Dist`: "coefs.sigma".
    steps : int
        The length of the forecasts; 0 makes none. `exog` must reach that far past the data.
    """
    if not isinstance(model, Specification) or not isinstance(setting, str):
        raise ModelError(
            'Pass an unfitted model and a name: sensitivity(AR(4), y, "decay", [1, 2]).'
        )
    steps = require_count("steps", steps, least=0, most=limits.STEPS)
    labelled = _labelled(values)
    models = {label: _with(model, setting.split("."), value) for label, value in labelled.items()}
    if steps and exog is not None:
        with about("sensitivity", " Or make no forecast, with steps=0."):
            model.problem(data, exog, exclude).design.fixed_ahead(steps)
    comparison = compare(
        models,
        data,
        exog,
        start=start,
        exclude=exclude,
        draws=draws,
        chains=chains,
        seed=seed,
        progressbar=progressbar,
    )
    forecasts = comparison.forecasts(steps, seed=seed) if steps else {}
    return Sensitivity(setting, labelled, comparison, forecasts)


def _labelled(values: Iterable[Any]) -> dict[str, Any]:
    labelled: dict[str, Any] = {}
    for value in values if pd.api.types.is_list_like(values) else [values]:
        label = f"{value:g}" if isinstance(value, float) else str(value)
        if label in labelled or len(labelled) == _MOST_VALUES:
            raise ModelError(f"List at most {_MOST_VALUES} values, each once. {label} breaks that.")
        labelled[label] = value
    if len(labelled) < 2:
        raise ModelError("A sweep needs at least two values, as in [0.1, 0.2, 0.5].")
    return labelled


def _with(settings: Any, path: list[str], value: Any) -> Any:
    """A copy of a model, a prior or a `Dist`, with the setting at `path` changed."""
    name, *rest = path
    own, of_prior = _settings(settings), _settings(getattr(settings, "prior", None))
    if name in of_prior and name not in own:
        return _with(settings, ["prior", *path], value)
    require_choice("setting", name, [*of_prior, *own])
    if rest and not _settings(own[name]):
        raise ModelError(
            f"{name} is {own[name]!r}, which has no {rest[0]!r}. Set it first, as in "
            f'{name}=Dist("Normal", mu=0, sigma=1), or sweep over whole values of {name}.'
        )
    changed = {name: _with(own[name], rest, value) if rest else value}
    if isinstance(settings, Dist):
        return Dist(settings.family, **own | changed)
    return replace(settings, **changed)


def _settings(settings: Any) -> dict[str, Any]:
    if isinstance(settings, Dist):
        return settings.parameters
    names = (
        [field.name for field in fields(settings) if field.init] if is_dataclass(settings) else []
    )
    return {name: getattr(settings, name) for name in names}
