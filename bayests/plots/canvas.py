"""What every figure shares: its panels, colours, time axis and bands."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from bayests.errors import ModelError, require_choice
from bayests.maths.arrays import Array
from bayests.maths.quantiles import quantiles
from bayests.models.schema import Names
from bayests.plots.fonts import any_script

#: Okabe and Ito's colours, which stay apart under colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
INK = "#222222"
MUTED = "#888888"


class _Figure(Figure):
    def draw(self, renderer: RendererBase) -> None:
        with any_script(self):
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Bbox:
        with any_script(self):
            return super().get_tightbbox(*args, **kwargs)

    def _repr_html_(self) -> None:
        # A notebook shows a cell's result and then every open figure: close this one in between.
        if "inline" in plt.get_backend():
            plt.close(self)


def literal(name: object) -> str:
    """A user's name, escaped so that matplotlib does not typeset it as mathematics."""
    return str(name).replace("$", r"\$")


def series_positions(chosen: Names, names: Sequence[str], argument: str = "series") -> list[int]:
    """The places among `names` of one chosen name, several, or by default all."""
    if chosen is None:
        return list(range(len(names)))
    listed = list(chosen) if pd.api.types.is_list_like(chosen) else [str(chosen)]
    if not listed:
        raise ModelError(f"{argument} is empty. Name some of {list(names)}, or leave it out.")
    for name in listed:
        require_choice(argument, name, names)
    return [names.index(name) for name in dict.fromkeys(listed)]


def panels(
    count: int, columns: int = 1, size: tuple[float, float] = (8, 3), sharex: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels of `size` inches each, filled row by row."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = plt.figure(
        figsize=(size[0] * columns, size[1] * rows), layout="constrained", FigureClass=_Figure
    )
    axes: list[Axes] = []
    for position in range(count):
        ax = figure.add_subplot(
            rows, columns, position + 1, sharex=axes[0] if sharex and axes else None
        )
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_prop_cycle(color=COLORS)
        axes.append(ax)
    return figure, axes


def series_panels(names: Sequence[str], series: Names = None) -> tuple[Figure, dict[int, Axes]]:
    """A titled panel for each chosen series, by the series' place among `names`."""
    columns = series_positions(series, names)
    wide = len(columns) > 3
    size = (5.5, 2.4) if wide else (8, 4 if len(columns) == 1 else 2.5)
    figure, axes = panels(len(columns), 2 if wide else 1, size)
    for column, ax in zip(columns, axes, strict=True):
        ax.set_title(literal(names[column]), loc="left")
    return figure, dict(zip(columns, axes, strict=True))


def density_panels(parameters: Collection[str], columns: int = 3) -> tuple[Figure, list[Axes]]:
    """A titled panel for each parameter, without the scale of its density."""
    figure, axes = panels(len(parameters), columns, (3.2, 2.2))
    for parameter, ax in zip(parameters, axes, strict=True):
        ax.set_title(literal(parameter), fontsize="medium")
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
        ax.locator_params(axis="x", nbins=4)
    return figure, axes


def time_axis(ax: Axes, index: pd.Index) -> Any:
    """Format the x axis of `ax` for `index`, and return the positions at which to draw it."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.TimedeltaIndex):
        ax.set_xlabel("seconds")
        return index.total_seconds().to_numpy()
    if not isinstance(index, pd.DatetimeIndex):
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        return index.to_numpy()
    locator = AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    return index.tz_localize(None).to_numpy()


def fan(
    ax: Axes,
    x: Any,
    draws: Array,
    probs: Sequence[float] = (0.5, 0.9),
    color: str = COLORS[0],
    label: str = "median",
) -> None:
    """Draw the median and equal-tailed bands of `draws` (draw, position)."""
    probs = sorted(probs, reverse=True)
    levels = [0.5, *((1 + side * prob) / 2 for prob in probs for side in (-1, 1))]
    median, *edges = quantiles(draws, np.array(levels)).T
    for depth, prob in enumerate(probs):
        style: dict[str, Any] = {"color": color, "alpha": 0.16 + 0.08 * depth}
        lower, upper = edges[2 * depth : 2 * depth + 2]
        if len(median) == 1:
            ax.vlines(x, lower, upper, linewidth=8, label=f"{100 * prob:g}%", **style)
        else:
            ax.fill_between(x, lower, upper, linewidth=0, label=f"{100 * prob:g}%", **style)
    ax.plot(x, median, color=color, marker="o" if len(median) == 1 else None, label=label)
