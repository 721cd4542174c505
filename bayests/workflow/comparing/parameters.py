"""The draws of chosen parameters, gathered from several fits."""

from collections.abc import Mapping, Sequence

import numpy as np
from pandas.api.types import is_list_like

from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.models.fit import Fit
from bayests.models.summaries import flatten, parameter_names

#: The most parameters that are chosen unasked, and that may be asked for.
_USUAL, _MOST = 6, 60


def parameter_draws(
    fits: Mapping[str, Fit], parameters: Sequence[str] | None
) -> dict[str, dict[str, Array]]:
    """Draws by parameter, and then by each fit that has it.

    A name is an entry as in `fit.summary()`, such as "coefs[1]", or a whole variable. By default
    these are each series' own first lags and its `sigma`.
    """
    if parameters is None:
        parameters = _usual(list(fits.values()))
    wanted = [str(name) for name in (parameters if is_list_like(parameters) else [parameters])]
    found: dict[str, dict[str, dict[str, Array]]] = {name: {} for name in wanted}
    for model, fit in fits.items():
        for variable, values in fit.idata["posterior"].data_vars.items():
            if not (asked := [name for name in wanted if name.split("[")[0] == variable]):
                continue
            entries, draws = parameter_names(values.to_dataset()), flatten(values.to_dataset())
            for name in asked:
                for j in np.flatnonzero((np.array(entries) == name) | (name == variable)):
                    found[name].setdefault(entries[j], {})[model] = draws[..., j].ravel()
    if absent := [name for name in wanted if not found[name]]:
        raise ModelError(
            f"No model has the parameter {absent[0]!r}. Use the names in fit.summary(), such as "
            f"{_usual(list(fits.values()))[0]!r}."
        )
    chosen = {entry: draws for name in wanted for entry, draws in found[name].items()}
    if not 0 < len(chosen) <= _MOST:
        raise ModelError(f"That names {len(chosen):,} parameters. Name from 1 to {_MOST}.")
    return chosen


def _usual(fits: Sequence[Fit]) -> list[str]:
    if any(fit.model.univariate for fit in fits):
        lags = sorted({lag for fit in fits if fit.model.univariate for lag in fit.design.lags})
        return [*(f"coefs[{lag}]" for lag in lags[: _USUAL - 1]), "sigma"]
    names = fits[0].design.table.names[: _USUAL // 2]
    lags = sorted({lag for fit in fits for lag in fit.design.lags})[: _USUAL // len(names) - 1]
    own = [f"coefs[{lag}, {name}, {name}]" for lag in lags for name in names]
    return own + [f"sigma[{name}]" for name in names]
