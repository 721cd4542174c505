"""Scores, estimates and forecasts across the values of one setting."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayests.models.schema import Names
from bayests.plots.canvas import COLORS, MUTED, literal, panels, series_positions
from bayests.plots.compare import draw_forecasts
from bayests.plots.legends import legend_of_styles
from bayests.workflow.comparing.sensitivity import Sensitivity


def plot_sensitivity(sweep: Sensitivity, parameters: Sequence[str] | None, series: Names) -> Figure:
    """See `Sensitivity.plot`."""
    table, estimates = sweep.table, sweep.estimates(parameters)
    names = sweep.comparison.best.design.table.names
    columns = series_positions(names[:3] if series is None else series, names)
    evidence = table["log_evidence"] - table["log_evidence"].max()
    score, margin = table["difference"], 2 * table["se"]
    curves = {"Log evidence less the best": (evidence,) * 3} if evidence.notna().any() else {}
    curves["Log score less the best, ±2 se"] = (score, score - margin, score + margin)
    for name in estimates.index.unique("parameter"):
        median, lower, upper = (own for _, own in estimates.loc[name].iloc[:, 2:].items())
        curves[f"{literal(name)}, 90%"] = (median, lower, upper)
    columns = columns if sweep.forecasts else []
    figure, axes = panels(len(curves) + len(columns), 3, (3.7, 2.6))
    for ax, (title, curve) in zip(axes, curves.items(), strict=False):
        x = _setting_axis(ax, sweep).loc[curve[0].index].sort_values()
        middle, lower, upper = (each[x.index].to_numpy() for each in curve)
        ax.vlines(x, lower, upper, color=COLORS[0], alpha=0.4, linewidth=3)
        ax.plot(x.to_numpy(), middle, ".-", color=COLORS[0])
        ax.set_title(title, loc="left", fontsize="medium")
    colors = colormaps["viridis"](np.linspace(0, 0.9, len(table)))
    style = {label: {"color": color} for label, color in zip(sweep.values, colors, strict=True)}
    for ax, column in zip(axes[len(curves) :], columns, strict=True):
        draw_forecasts(ax, sweep.forecasts, column, 0.9, style)
        ax.set_title(f"{literal(names[column])}: forecasts, 90%", loc="left", fontsize="medium")
        ax.tick_params(axis="x", labelsize="small")
    if columns:
        legend_of_styles(figure, style, sweep.setting)
    return figure


def _setting_axis(ax: Axes, sweep: Sensitivity) -> "pd.Series[Any]":
    """Label the x axis, and return each value's place: itself if all are numbers, or its rank."""
    labels, values = list(sweep.values), list(sweep.values.values())
    numeric = all(isinstance(value, Real) for value in values)
    x = pd.Series(values if numeric else range(len(values)), labels, dtype=float)
    if x.min() > 0 and x.max() > 15 * x.min():
        ax.set_xscale("log")
    if len(x) <= 8 or not numeric:
        ax.minorticks_off()
        tilt = 30 * (sum(map(len, labels)) > 30)
        ax.set_xticks(x, [literal(label) for label in labels], rotation=tilt)
    ax.set_xlabel(sweep.setting, color=MUTED)
    return x
