"""Exact densities over the draws."""

import numpy as np
from matplotlib.figure import Figure

from bayests.errors import ModelError
from bayests.maths.arrays import Array
from bayests.models.agreement import Agreement
from bayests.models.fit import Fit
from bayests.models.schema import Names
from bayests.models.summaries import flatten, parameter_names
from bayests.plots.canvas import COLORS, INK, density_panels
from bayests.plots.legends import legend_of_labels

_PANELS = 12


def worst_parameters(agreement: Agreement, count: int) -> list[str]:
    """Of the parameters with an exact density, those with the largest errors, in table order."""
    errors = agreement.errors[agreement.table["exact_q05"].notna()]
    return list(errors.index[errors.index.isin(errors.nlargest(count).index)])


def plot_agreement(agreement: Agreement, parameters: Names) -> Figure:
    """See `Agreement.plot`."""
    fit, exact = agreement.fit, agreement.fit.exact
    names, entries = _chosen(agreement, parameters), parameter_names(exact.mean)
    columns = [entries.index(name) for name in names]
    draws = flatten(fit.idata["posterior"].to_dataset()[list(exact.mean.data_vars)])
    label = "NUTS" if fit.method == "nuts" else "draws"
    figure, axes = density_panels(names, columns=4)
    for ax, column, x, density in zip(axes, columns, *_curves(fit, columns), strict=True):
        edges = np.linspace(x[0], x[-1], 36)
        counts = np.histogram(draws[..., column], edges)[0]
        heights = counts / (len(fit.draws) * np.diff(edges))
        ax.stairs(heights, edges, fill=True, color=COLORS[0], alpha=0.4, label=label)
        ax.plot(x, density, color=INK, linewidth=1.3, label="exact")
    legend_of_labels(figure)
    return figure


def _chosen(agreement: Agreement, parameters: Names) -> list[str]:
    if parameters is None:
        return worst_parameters(agreement, _PANELS)
    names = [parameters] if isinstance(parameters, str) else list(parameters)
    drawable = agreement.table["exact_q05"].dropna().index
    if not names:
        raise ModelError(f"parameters is empty. Name one such as {drawable[0]!r}.")
    for name in names:
        if name not in drawable:
            raise ModelError(f"{name!r} has no exact density. Name one such as {drawable[0]!r}.")
    return names


def _curves(fit: Fit, columns: list[int]) -> tuple[Array, Array]:
    """(columns, points) values across each parameter's exact law, and its density at them."""
    laws, xs, densities = fit.exact.marginals, [], []
    ends = {name: (law.quantile(0.0005), law.quantile(0.9995)) for name, law in laws.items()}
    for share in np.linspace(0, 1, 81):
        points = {name: low + share * (high - low) for name, (low, high) in ends.items()}
        heights = {name: laws[name].pdf(point) for name, point in points.items()}
        xs.append(flatten(fit.schema.dataset(points))[columns])
        densities.append(flatten(fit.schema.dataset(heights))[columns])
    return np.transpose(xs), np.transpose(densities)
