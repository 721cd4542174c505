"""Summaries of draws through ArviZ, at stated levels that its rcParams do not change."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayests.errors import require_number
from bayests.models.schema import SAMPLE_DIMS


def interval_table(draws: xr.DataArray, prob: float = 0.9) -> pd.DataFrame:
    """The mean, sd, median and equal-tailed interval of `draws`, with a row for each entry."""
    from arviz_stats.base import array_stats

    prob = require_number("prob", prob, below=1)
    sample = [dim for dim in SAMPLE_DIMS if dim in draws.dims]
    others = [dim for dim in draws.dims if dim not in sample]
    values = draws.transpose(*others, *sample).to_numpy()
    values = np.sort(values.reshape(-1, np.prod([draws.sizes[dim] for dim in sample])))
    bounds = array_stats.eti(values, prob, axis=-1)
    size = values.shape[1]
    with np.errstate(over="ignore", invalid="ignore"):
        columns = {"mean": values.mean(axis=1), "sd": values.std(axis=1, ddof=min(1, size - 1))}
    columns["median"] = (values[:, size // 2] + values[:, (size - 1) // 2]) / 2
    columns |= dict(zip(interval_names(prob), bounds.T, strict=True))
    return pd.DataFrame(columns, index=entry_index(draws, others))


def interval_names(prob: float) -> tuple[str, str]:
    """ArviZ's names for the two ends of an equal-tailed interval."""
    return f"eti{100 * prob:g}_lb", f"eti{100 * prob:g}_ub"


def entry_index(array: xr.DataArray, dims: list[Any]) -> pd.Index:
    """The labels of the entries along `dims`, in C order."""
    indexes = [array.get_index(dim) for dim in dims] or [pd.Index([array.name])]
    return indexes[0] if len(indexes) == 1 else pd.MultiIndex.from_product(indexes)


def parameter_names(parameters: xr.Dataset) -> list[str]:
    """ArviZ's name for each entry of each variable, such as `coefs[1, gdp, rate]`."""
    names = []
    for name, variable in parameters.data_vars.items():
        dims = [dim for dim in variable.dims if dim not in SAMPLE_DIMS]
        if not dims:
            names.append(str(name))
            continue
        labels = pd.MultiIndex.from_product([variable.get_index(dim) for dim in dims])
        names += [f"{name}[{', '.join(map(str, entry))}]" for entry in labels]
    return names


def flatten(parameters: xr.Dataset) -> Any:
    """All entries along a last axis, in the order of `parameter_names`."""
    lead = tuple(parameters.sizes[dim] for dim in SAMPLE_DIMS if dim in parameters.dims)
    arrays = [each.to_numpy().reshape(*lead, -1) for each in parameters.data_vars.values()]
    return np.concatenate(arrays, axis=-1)


def parameter_table(posterior: xr.Dataset, prob: float, diagnostics: bool) -> pd.DataFrame:
    """`az.summary`'s table. Its diagnostics are only meaningful for a Markov chain."""
    from arviz_stats.base import array_stats

    values = np.ascontiguousarray(np.moveaxis(flatten(posterior), -1, 0))
    names = pd.Index(parameter_names(posterior))
    labelled = xr.DataArray(values, {"parameter": names}, ("parameter", *SAMPLE_DIMS))
    table = interval_table(labelled, prob).drop(columns="median").rename_axis(None)
    if diagnostics:
        varying = np.ptp(values, axis=(1, 2)) > 0
        # ArviZ takes a spread under 1e-15 for a constant, whatever the units.
        scale = table["sd"].to_numpy()[varying]
        chains = values[varying] / scale[:, None, None]
        for column, values in {
            "ess_bulk": array_stats.ess(chains, method="bulk"),
            "ess_tail": array_stats.ess(chains, method="tail", prob=(0.05, 0.95)),
            "r_hat": array_stats.rhat(chains),
            "mcse_mean": array_stats.mcse(chains, method="mean") * scale,
            "mcse_sd": array_stats.mcse(chains, method="sd") * scale,
        }.items():
            table.loc[varying, column] = values
    return table
