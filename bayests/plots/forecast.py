"""Fan charts of forecasts, and the data with its gaps filled."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayests.data.table import Table
from bayests.errors import ModelError, require_choice, require_count
from bayests.models.forecast import Forecast
from bayests.models.imputation import Imputation
from bayests.plots.canvas import COLORS, INK, fan, literal, panels, time_axis


def series_panels(
    table: Table, series: Sequence[str] | None = None
) -> tuple[Figure, dict[int, Axes]]:
    """A titled panel for each chosen series, by the series' position in the table."""
    names = [series] if isinstance(series, str) else series or table.names
    for name in names:
        require_choice("series", name, table.names)
    wide = len(names) > 3
    size = (5.5, 2.4) if wide else (8, 4 if len(names) == 1 else 2.5)
    figure, axes = panels(len(names), 2 if wide else 1, size)
    for name, ax in zip(names, axes, strict=True):
        ax.set_title(literal(name), loc="left")
    return figure, {table.names.index(name): ax for name, ax in zip(names, axes, strict=True)}


def draw_history(ax: Axes, table: Table, column: int, rows: slice) -> None:
    """Draw some rows of one series. A value between two gaps shows as a dot."""
    values = table.values[rows, column]
    absent = np.pad(np.isnan(values), 1, constant_values=True)
    alone = absent[:-2] & absent[2:]
    style = {"marker": ".", "markevery": alone.tolist()} if alone.any() else {}
    ax.plot(
        time_axis(ax, table.index[rows]), values, color=INK, linewidth=1.2, label="data", **style
    )


def plot_forecast(
    forecast: Forecast, probs: Sequence[float], history: int | None, series: Sequence[str] | None
) -> Figure:
    """See `Forecast.plot`."""
    table = forecast.fit.design.table
    if history is None:
        history = max(4 * len(forecast.index), 40)
    first = max(0, len(table.values) - require_count("history", history, least=0))
    figure, axes = series_panels(table, series)
    for column, ax in axes.items():
        draw_history(ax, table, column, slice(first, None))
        x = time_axis(ax, forecast.index)
        fan(ax, x, forecast.paths[:, :, column], probs)
        if forecast.given is not None and forecast.given.iloc[:, column].notna().any():
            ax.plot(x, forecast.given.iloc[:, column], ".", color=COLORS[1], label="given")
    labels = {
        k: v for ax in axes.values() for v, k in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        labels.values(), labels, loc="outside lower center", ncols=len(labels), frameon=False
    )
    return figure


def plot_imputation(imputation: Imputation, prob: float) -> Figure:
    """See `Imputation.plot`."""
    table = imputation.fit.design.table
    rows, columns = np.nonzero(imputation.mask)
    if not len(rows):
        raise ModelError("The data has no gaps to plot.")
    median, lower, upper = imputation.summary(prob).iloc[:, 2:].to_numpy().T
    figure, axes = series_panels(table, [table.names[j] for j in np.unique(columns)])
    for column, ax in axes.items():
        own = columns == column
        draw_history(ax, table, column, slice(max(0, rows[own][0] - 30), rows[own][-1] + 30))
        x = time_axis(ax, table.index[rows[own]])
        ax.vlines(x, lower[own], upper[own], color=COLORS[1], alpha=0.6, label=f"{100 * prob:g}%")
        ax.plot(x, median[own], ".", color=COLORS[1], label="median")
    figure.axes[0].legend(frameon=False)
    return figure
