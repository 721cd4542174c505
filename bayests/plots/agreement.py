"""Exact densities over the draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bayests.errors import ModelError
from bayests.models.agreement import Agreement
from bayests.models.summaries import flatten, parameter_names
from bayests.plots.canvas import COLORS, INK, literal, panels

_PANELS = 12


def plot_agreement(agreement: Agreement, parameters: Sequence[str] | None) -> Figure:
    """See `Agreement.plot`."""
    fit, exact = agreement.fit, agreement.fit.exact
    drawable = agreement.errors[agreement.table["exact_q05"].notna()]
    if parameters is None:
        parameters = list(drawable.index[drawable.index.isin(drawable.nlargest(_PANELS).index)])
    for name in set(parameters) - set(drawable.index):
        raise ModelError(f"{name!r} has no exact density. Name one such as {drawable.index[0]!r}.")
    columns = [parameter_names(exact.mean).index(name) for name in parameters]
    draws = flatten(fit.idata["posterior"].to_dataset()[list(exact.mean.data_vars)])

    laws = exact.marginals
    ends = {name: (law.quantile(0.0005), law.quantile(0.9995)) for name, law in laws.items()}
    curve: dict[str, list[Any]] = {"x": [], "density": []}
    for share in np.linspace(0, 1, 81):
        points = {name: low + share * (high - low) for name, (low, high) in ends.items()}
        densities = {name: laws[name].pdf(point) for name, point in points.items()}
        for key, arrays in (("x", points), ("density", densities)):
            curve[key].append(flatten(fit.schema.dataset(arrays))[columns])

    figure, axes = panels(len(columns), 4, (2.9, 2.1))
    for ax, name, column, x, density in zip(
        axes, parameters, columns, *(np.transpose(each) for each in curve.values()), strict=True
    ):
        edges = np.linspace(x[0], x[-1], 36)
        counts = np.histogram(draws[..., column], edges)[0]
        heights = counts / (len(fit.draws) * np.diff(edges))
        label = "NUTS" if fit.method == "nuts" else "draws"
        ax.stairs(heights, edges, fill=True, color=COLORS[0], alpha=0.4, label=label)
        ax.plot(x, density, color=INK, linewidth=1.3, label="exact")
        ax.set_title(literal(name), fontsize="medium")
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
        ax.locator_params(axis="x", nbins=4)
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False
    )
    return figure
