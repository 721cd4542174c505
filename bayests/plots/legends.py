"""A line style for each name, and the one legend under a figure's panels."""

from collections.abc import Iterable, Mapping
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bayests.plots.canvas import COLORS, literal

type Styles = Mapping[str, dict[str, Any]]

LINES = ("-", "--", ":", "-.")


def styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour for each name, and a new dash when the colours run out."""
    return {
        name: {"color": COLORS[j % len(COLORS)], "linestyle": LINES[j // len(COLORS) % len(LINES)]}
        for j, name in enumerate(names)
    }


def legend_of_styles(figure: Figure, style: Styles, title: str | None = None) -> None:
    """A legend with a line for each name."""
    # Matplotlib hides a label that starts with an underscore.
    _below(figure, {f" {literal(name)}": Line2D([], [], **style[name]) for name in style}, title)


def legend_of_labels(figure: Figure, title: str | None = None) -> None:
    """A legend with each label that the panels use."""
    entries: dict[str, Artist] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    _below(figure, entries, title)


def _below(figure: Figure, entries: Mapping[str, Artist], title: str | None = None) -> None:
    columns = max(1, int(12 * figure.get_figwidth() / (max(map(len, entries)) + 8)))
    # Each further row of the legend adds to the figure, or it would squeeze the panels.
    figure.set_figheight(figure.get_figheight() + 0.22 * ((len(entries) - 1) // columns))
    figure.legend(
        entries.values(),
        entries,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        title=title,
    )
