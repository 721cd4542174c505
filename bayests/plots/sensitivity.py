"""Scores, estimates and forecasts across the values of one setting."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayests.errors import require_choice
from bayests.plots.canvas import COLORS, MUTED, literal, panels
from bayests.plots.compare import draw_forecasts, legend
from bayests.workflow.comparing.sensitivity import Sensitivity


def plot_sensitivity(
    sweep: Sensitivity, parameters: Sequence[str] | None, series: Sequence[str] | None
) -> Figure:
    """See `Sensitivity.plot`."""
    table, estimates = sweep.table, sweep.estimates(parameters)
    known = sweep.comparison.best.design.table.names
    names = [series] if isinstance(series, str) else series or known[:3]
    for name in names:
        require_choice("series", name, known)
    evidence = table["log_evidence"] - table["log_evidence"].max()
    score, margin = table["difference"], 2 * table["se"]
    curves = {"Log evidence less the best": (evidence,) * 3} if evidence.notna().any() else {}
    curves["Log score less the best, ±2 se"] = (score, score - margin, score + margin)
    for name in estimates.index.unique("parameter"):
        median, lower, upper = (own for _, own in estimates.loc[name].iloc[:, 2:].items())
        curves[f"{literal(name)}, 90%"] = (median, lower, upper)
    names = names if sweep.forecasts else []
    figure, axes = panels(len(curves) + len(names), 3, (3.7, 2.6))
    for ax, (title, curve) in zip(axes, curves.items(), strict=False):
        x = _setting_axis(ax, sweep).loc[curve[0].index].sort_values()
        middle, lower, upper = (each[x.index].to_numpy() for each in curve)
        ax.vlines(x, lower, upper, color=COLORS[0], alpha=0.4, linewidth=3)
        ax.plot(x.to_numpy(), middle, ".-", color=COLORS[0])
        ax.set_title(title, loc="left", fontsize="medium")
    colors = colormaps["viridis"](np.linspace(0, 0.9, len(table)))
    style = {label: {"color": color} for label, color in zip(sweep.values, colors, strict=True)}
    for ax, name in zip(axes[len(curves) :], names, strict=True):
        draw_forecasts(ax, sweep.forecasts, known.index(name), 0.9, style)
        ax.set_title(f"{literal(name)}: forecasts, 90%", loc="left", fontsize="medium")
        ax.tick_params(axis="x", labelsize="small")
    if names:
        legend(figure, style, sweep.setting)
    return figure


def _setting_axis(ax: Axes, sweep: Sensitivity) -> "pd.Series[Any]":
    """Label the x axis, and return each value's place: itself if all are numbers, or its rank."""
    labels, values = list(sweep.values), list(sweep.values.values())
    numeric = all(isinstance(value, Real) for value in values)
    x = pd.Series(values if numeric else range(len(values)), labels, dtype=float)
    if x.min() > 0 and x.max() > 15 * x.min():
        ax.set_xscale("log")
    elif len(x) <= 8 or not numeric:
        tilt = 30 * (sum(map(len, labels)) > 30)
        ax.set_xticks(x, [literal(label) for label in labels], rotation=tilt)
    ax.set_xlabel(sweep.setting, color=MUTED)
    return x
