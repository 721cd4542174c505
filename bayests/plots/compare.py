"""Several models on shared axes: scores, posteriors and forecasts."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayests.errors import require_number
from bayests.models.fit import Fit
from bayests.models.forecast import Forecast
from bayests.models.schema import Names
from bayests.plots.canvas import (
    MUTED,
    View,
    density_panels,
    literal,
    panels,
    series_panels,
    time_axis,
    wrapped,
)
from bayests.plots.forecast import draw_history
from bayests.plots.legends import Styles, legend_of_styles, styles
from bayests.workflow.comparing.compare import Comparison
from bayests.workflow.comparing.parameters import parameter_draws


def draw_differences(
    ax: Axes, values: "pd.Series[float]", se: "pd.Series[float]", style: Styles
) -> None:
    """A dot for each model, best on top, with two standard errors either side."""
    for place, name in enumerate(values.index):
        ax.errorbar(values[name], -place, xerr=2 * se[name], fmt="o", color=style[name]["color"])
    ax.axvline(values.iloc[0], color=MUTED, linewidth=0.8)
    ax.set_yticks(-np.arange(len(values)), [wrapped(literal(name), 18) for name in values.index])
    ax.set_ylim(0.5 - len(values), 0.5)


def plot_scores(comparison: Comparison) -> Figure:
    """See `Comparison.plot`."""
    table, style = comparison.table, styles(comparison.fits)
    figure, (total, running) = panels(2, 2, (5, max(3.4, 0.3 * len(table))))
    draw_differences(total, table["difference"], table["se"], style)
    total.set_title("Log score less the best, ±2 standard errors", loc="left")
    scores = comparison.pointwise
    x = time_axis(running, scores.index)
    for name, own in style.items():
        running.plot(x, (scores[name] - scores[table.index[0]]).cumsum().to_numpy(), **own)
    running.set_title("The same, summed over time", loc="left")
    legend_of_styles(figure, style)
    return figure


def plot_posteriors(fits: Mapping[str, Fit], parameters: Sequence[str] | None) -> Figure:
    """See `Comparison.plot_posteriors`."""
    from arviz_stats.base import array_stats

    chosen, style = parameter_draws(fits, parameters), styles(fits)
    figure, axes = density_panels(chosen)
    for ax, by_model in zip(axes, chosen.values(), strict=True):
        peaks = []
        for name, draws in by_model.items():
            if np.ptp(draws) == 0:
                ax.axvline(draws[0], **style[name])
            else:
                grid, density, _ = array_stats.kde(draws)
                ax.plot(grid, density, **style[name])
                peaks.append(density.max())
        if peaks:
            # A spike is cut off, or it would flatten the other curves.
            ax.set_ylim(0, 1.05 * min(max(peaks), 2.5 * float(np.median(peaks))))
    scales = {tuple(fit.design.transform.kinds) for fit in fits.values()}
    caution = "The models differ in their transforms,\nso a parameter's meaning differs too"
    legend_of_styles(figure, style, caution if len(scales) > 1 else None)
    return figure


def draw_forecasts(
    ax: Axes, forecasts: Mapping[str, Forecast], column: int, prob: float, style: Styles
) -> None:
    """One series' recent past, and each model's median and interval."""
    first = next(iter(forecasts.values()))
    table, recent = first.fit.design.table, slice(-max(3 * len(first.index), 24), None)
    draw_history(ax, table, column, recent)
    paths = {name: each.paths[:, :, column] for name, each in forecasts.items()}
    views = [View.around(own, table.values[recent, column]) for own in paths.values()]
    view = View(np.min(views), np.max(views))
    x, marker = time_axis(ax, first.index), "o" if len(first.index) == 1 else None
    for name, own in paths.items():
        levels = [(1 - prob) / 2, 0.5, (1 + prob) / 2]
        lower, median, upper = np.quantile(view.drawable(own), levels, axis=0)
        color = style[name]["color"]
        ax.fill_between(x, lower, upper, color=color, alpha=0.25 / len(forecasts), linewidth=0)
        for edge in (lower, upper):
            ax.plot(x, edge, linewidth=0.6, marker=marker and "_", **style[name])
        ax.plot(x, median, linewidth=1.8, marker=marker, **style[name])
    view.hold(ax)


def plot_forecasts(forecasts: Mapping[str, Forecast], prob: float, series: Names) -> Figure:
    """See `Comparison.plot_forecasts`."""
    prob, style = require_number("prob", prob, below=1), styles(forecasts)
    figure, axes = series_panels(next(iter(forecasts.values())).fit.design.table.names, series)
    for column, ax in axes.items():
        draw_forecasts(ax, forecasts, column, prob, style)
    legend_of_styles(figure, style, f"Medians and {100 * prob:g}% intervals")
    return figure
