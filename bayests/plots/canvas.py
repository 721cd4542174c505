"""What every figure shares: its panels, colours, time axis and bands."""

import math
import re
import textwrap
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple, Self
from unicodedata import east_asian_width

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgb
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from bayests.errors import ModelError, require_choice
from bayests.maths.arrays import Array
from bayests.maths.quantiles import quantiles
from bayests.models.schema import Names
from bayests.plots.fonts import any_script

#: Okabe and Ito's colours, which stay apart under colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
INK = "#222222"
MUTED = "#888888"
#: A band leaves the panel past this many times the range of the data and the central draws.
_REACH = 3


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


class _Panel(Axes):
    """Axes whose title and labels, which hold users' names, break into lines that fit."""

    inches = (math.inf, math.inf)

    def set_title(self, label: str, *args: Any, **kwargs: Any) -> Text:
        return _fitted(super().set_title(label, *args, **kwargs), self.inches[0])

    def set_xlabel(self, xlabel: str, *args: Any, **kwargs: Any) -> Text:
        return _fitted(super().set_xlabel(xlabel, *args, **kwargs), self.inches[0])

    def set_ylabel(self, ylabel: str, *args: Any, **kwargs: Any) -> Text:
        # Titles take a share of the height.
        return _fitted(super().set_ylabel(ylabel, *args, **kwargs), 0.8 * self.inches[1])


def _fitted(text: Text, inches: float) -> Text:
    # Ticks take some room, and a letter 0.6 of the font's size. A break would spoil mathematics.
    if not re.search(r"(?<!\\)\$", text.get_text()):
        letters = 72 * (inches - 0.3) / (0.6 * text.get_fontproperties().get_size_in_points())
        text.set_text(wrapped(text.get_text(), letters))
    return text


def wrapped(text: str, letters: float = 24) -> str:
    """`text` in lines of so many letters. A Chinese character counts as two."""
    width = len(text) + sum(east_asian_width(character) in "WF" for character in text)
    return text if width <= letters else textwrap.fill(text, int(letters * len(text) / width))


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
        ax = _Panel(
            figure, rows, columns, position + 1, sharex=axes[0] if sharex and axes else None
        )
        ax.inches = size
        figure.add_subplot(ax)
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


def whole_ticks(ax: Axes, most: int | Literal["auto"] = "auto") -> None:
    """Tick the x axis at whole numbers, even if it holds only one."""
    ax.xaxis.set_major_locator(
        MaxNLocator(most, integer=True, min_n_ticks=1, steps=[1, 2, 4, 5, 10])
    )


def time_axis(ax: Axes, index: pd.Index) -> Any:
    """Format the x axis of `ax` for `index`, and return the positions at which to draw it."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.TimedeltaIndex):
        ax.set_xlabel("seconds")
        return index.total_seconds().to_numpy()
    if not isinstance(index, pd.DatetimeIndex):
        if index.dtype.kind in "iu":
            whole_ticks(ax)
        return index.to_numpy()
    locator = AutoDateLocator(index.tz, minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, index.tz))  # type: ignore[no-untyped-call]
    # Positions are in UTC, because the wall clock repeats an hour when it goes back.
    return (index if index.tz is None else index.tz_convert(None)).to_numpy()


class View(NamedTuple):
    """The range of values that a panel may show. Explosive draws would flatten all else."""

    low: float
    high: float

    @classmethod
    def around(cls, draws: Array, known: ArrayLike) -> Self:
        """Well beyond the `known` values and the centre of `draws` (draw, ...)."""
        lower, median, upper = quantiles(draws, np.array([0.25, 0.5, 0.75])).T
        # Draws often run away to one side only, so the nearer quartile gives the spread.
        spread = np.minimum(median - lower, upper - median)
        return cls.beyond(
            np.concatenate([median - spread, median + spread, np.ravel(known)]), _REACH
        )

    @classmethod
    def beyond(cls, values: Array, times: float) -> Self:
        """The range of `values`, and so many `times` its length on either side."""
        low, high = np.nanmin(values), np.nanmax(values)
        reach = times * (high - low or 1)
        return cls(low - reach, high + reach)

    def drawable(self, draws: Array) -> Array:
        """`draws`, cut off far out of view, where browsers could not place them."""
        margin = 100 * (self.high - self.low)
        return np.clip(draws, self.low - margin, self.high + margin)

    def hold(self, *axes: Axes) -> None:
        """Keep the y axis that `axes` share within the range, once all is drawn."""
        bottom, top = Bbox.union([ax.dataLim for ax in axes]).intervaly
        if bottom < self.low or top > self.high:
            margin = 0.05 * (min(top, self.high) - max(bottom, self.low))
            axes[0].set_ylim(max(bottom - margin, self.low), min(top + margin, self.high))


def band(ax: Axes, x: Any, lower: Array, upper: Array, **style: Any) -> None:
    """Shade from `lower` to `upper`; at a single position, as a bar."""
    if len(x) == 1:
        ax.vlines(x, lower, upper, linewidth=8, **style)
    else:
        ax.fill_between(x, lower, upper, linewidth=0, **style)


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
    shade = np.ones(3)
    for depth, prob in enumerate(probs):
        # The shades are opaque. Translucent ones add up, and then do not match the legend.
        shade = shade + min(0.16 + 0.08 * depth, 0.5) * (np.array(to_rgb(color)) - shade)
        lower, upper = edges[2 * depth : 2 * depth + 2]
        band(ax, x, lower, upper, color=tuple(shade), label=f"{100 * prob:g}%")
    ax.plot(x, median, color=color, marker="o" if len(median) == 1 else None, label=label)
