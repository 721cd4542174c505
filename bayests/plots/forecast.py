"""Fan charts of forecasts, and the data with its gaps filled."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayests.data.table import Table
from bayests.errors import ModelError, require_count
from bayests.models.forecast import Forecast
from bayests.models.imputation import Imputation
from bayests.models.schema import Names
from bayests.plots.canvas import COLORS, INK, View, fan, series_panels, time_axis
from bayests.plots.legends import legend_of_labels


def draw_history(ax: Axes, table: Table, column: int, rows: slice, color: str = INK) -> None:
    """Draw some rows of one series. A value between two gaps shows as a dot."""
    values = table.values[rows, column]
    absent = np.pad(np.isnan(values), 1, constant_values=True)
    alone = absent[:-2] & absent[2:]
    style = {"marker": ".", "markevery": alone.tolist()} if alone.any() else {}
    ax.plot(
        time_axis(ax, table.index[rows]), values, color=color, linewidth=1.2, label="data", **style
    )


def plot_forecast(
    forecast: Forecast, probs: Sequence[float], history: int | None, series: Names
) -> Figure:
    """See `Forecast.plot`."""
    table = forecast.fit.design.table
    if history is None:
        history = max(4 * len(forecast.index), 40)
    first = max(0, len(table.values) - require_count("history", history, least=0))
    figure, axes = series_panels(table.names, series)
    for column, ax in axes.items():
        draw_history(ax, table, column, slice(first, None))
        x = time_axis(ax, forecast.index)
        paths, known = forecast.paths[:, :, column], table.values[first:, column]
        given = np.empty(0) if forecast.given is None else forecast.given.to_numpy()[:, column]
        view = View.around(paths, np.append(known, given))
        fan(ax, x, view.drawable(paths), probs)
        if np.isfinite(given).any():
            ax.plot(x, given, ".", color=COLORS[1], label="given")
        view.hold(ax)
    legend_of_labels(figure)
    return figure


def plot_imputation(imputation: Imputation, prob: float, series: Names) -> Figure:
    """See `Imputation.plot`."""
    table = imputation.fit.design.table
    rows, columns = np.nonzero(imputation.mask)
    if not len(rows):
        raise ModelError("The data has no gaps to plot.")
    median, lower, upper = imputation.summary(prob).iloc[:, 2:].to_numpy().T
    holed = [table.names[j] for j in np.unique(columns)]
    figure, axes = series_panels(table.names, holed if series is None else series)
    for column, ax in axes.items():
        own = columns == column
        # A series without gaps is shown around those of the others.
        first, last = (rows[own] if own.any() else rows)[[0, -1]]
        draw_history(ax, table, column, slice(max(0, first - 30), last + 30))
        x = time_axis(ax, table.index[rows[own]])
        ax.vlines(x, lower[own], upper[own], color=COLORS[1], alpha=0.6, label=f"{100 * prob:g}%")
        ax.plot(x, median[own], ".", color=COLORS[1], label="median")
    legend_of_labels(figure)
    return figure
