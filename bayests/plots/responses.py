"""Figures of what shocks do: responses, variance shares, history, and Granger links."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.colors import AsinhNorm
from matplotlib.figure import Figure

from bayests.errors import ModelError, require_number
from bayests.models.decomposition import Decomposition
from bayests.models.forecast import check_levels
from bayests.models.responses import ByShock, VarianceShares
from bayests.models.schema import Names
from bayests.models.shocks import scaled_names
from bayests.plots.canvas import (
    COLORS,
    INK,
    MUTED,
    View,
    fan,
    literal,
    panels,
    series_positions,
    time_axis,
    whole_ticks,
    wrapped,
)
from bayests.plots.legends import legend_of_labels

_MAX_PANELS = 100


def plot_by_shock(result: ByShock, probs: Sequence[float], series: Names, shocks: Names) -> Figure:
    """A grid of fans, in which the panels of one series share their scale."""
    names, levels = result.fit.design.table.names, check_levels(probs).tolist()
    rows, columns = series_positions(series, names), series_positions(shocks, names, "shocks")
    if (count := len(rows) * len(columns)) > _MAX_PANELS:
        raise ModelError(
            f"{count} panels are past the limit of {_MAX_PANELS}. Choose some, as in "
            f"plot(shocks={names[0]!r}, series={list(names[:3])})."
        )
    scaled = scaled_names(result.fit.design.transform, names)
    height = 2.4 if max(len(scaled[row]) for row in rows) > 13 else 1.8
    size = (max(2.4, 7.5 / len(columns)), max(height, 3.2 / len(rows)))
    figure, axes = panels(count, len(columns), size, sharex=True)
    views = [View.around(result.values[:, :, row][:, :, columns], 0) for row in rows]
    for place, ax in enumerate(axes):
        row, column = divmod(place, len(columns))
        ax.axhline(0, color=MUTED, linewidth=0.6)
        values = views[row].drawable(result.values[:, :, rows[row], columns[column]])
        fan(ax, np.array(result.horizons), values, levels)
        if column:
            ax.sharey(axes[place - column])
        else:
            ax.set_ylabel(literal(scaled[rows[row]]))
        if not row and len(names) > 1:
            ax.set_title(f"shock to {literal(names[columns[column]])}", size=10)
        ax.set_xlabel("horizon")
        ax.label_outer()
    for row, view in enumerate(views):
        own = axes[row * len(columns) : (row + 1) * len(columns)]
        if isinstance(result, VarianceShares):
            own[0].set_ylim(0, 1.02)
        else:
            view.hold(*own)
    whole_ticks(axes[0], 5)
    bands = " and ".join(f"{100 * level:g}%" for level in levels)
    figure.suptitle(f"{result.title}\nmedian, with {bands} bands", size=11)
    return figure


def plot_decomposition(result: Decomposition, prob: float, series: Names) -> Figure:
    """Stacked means of the draws that do not run away. They add up, as medians would not."""
    names, prob = result.fit.design.table.names, require_number("prob", prob, below=1)
    rows, scaled = series_positions(series, names), scaled_names(result.fit.design.transform, names)
    figure, axes = panels(len(rows), size=(10, 2.6), sharex=True)
    colors = COLORS if len(names) <= len(COLORS) else mpl.color_sequences["tab20"]
    for row, ax in zip(rows, axes, strict=True):
        x, parts = time_axis(ax, result.index), result.parts[:, :, row]
        runaway = result.runaway[:, row]
        means = parts[~runaway].mean(axis=0).T
        labels = [f"shock to {literal(name)}" for name in names]
        ax.stackplot(x, np.maximum(means, 0), colors=colors, step="mid", lw=0, labels=labels)
        ax.stackplot(x, np.minimum(means, 0), colors=colors, step="mid", lw=0)
        total = parts.sum(axis=2)
        low, high = np.quantile(total, [(1 - prob) / 2, (1 + prob) / 2], axis=0)
        ax.fill_between(x, low, high, color=INK, alpha=0.15, lw=0, label=f"{100 * prob:g}% band")
        ax.plot(x, means.sum(axis=0), color=INK, linewidth=1, label="all shocks")
        # A band that runs away would flatten the stack, so it may leave the panel.
        reach, (bottom, top) = 1.5 * np.abs(means).sum(axis=0).max(), ax.get_ylim()
        if runaway.any():
            ax.set_ylim(max(bottom, -reach), min(top, reach))
        note = f" (the means omit {runaway.mean():.1%} of the draws)" if runaway.any() else ""
        ax.set_title(f"{literal(scaled[row])}, less its path without shocks{note}", size=11)
    legend_of_labels(figure)
    return figure


def plot_granger(logs: pd.DataFrame) -> Figure:
    """A cell for each source and series."""
    n, values = len(logs), logs.to_numpy()
    names = [wrapped(literal(name)) for name in logs.index]
    lines = [name.splitlines() or [""] for name in names]
    margin = 0.08 * max(len(line) for name in lines for line in name)
    side = min(2 + margin + max(0.5, 0.25 * max(map(len, lines))) * n, 16)
    figure, (ax,) = panels(1, size=(side + 1, side))
    shades = AsinhNorm(linear_width=3, vmin=-30, vmax=30)
    ax.imshow(values, cmap="RdBu", norm=shades)
    ax.set_xticks(range(n), names, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(n), names)
    ax.set(xlabel="the past of", ylabel="helps to predict")
    ax.set_title("Log Bayes factors: blue for, red against", size=11)
    for row, column in np.argwhere(np.isfinite(values) & (n <= 25)):
        value = values[row, column]
        color = "white" if abs(value) > 8 else INK
        ax.text(column, row, f"{value:z.1f}", ha="center", va="center", color=color, size=9)
    return figure
