"""A figure as inline SVG, cut into its panels so that they flow to the width of the screen."""

import io
import warnings
from collections.abc import Callable
from typing import NamedTuple
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

from bayests.plots.fonts import MISSING_GLYPH, NO_FONT

#: The width and height of a panel's axes in points, by the class that the page styles it with.
_SIZES = {"wide": (640, 230), "half": (300, 140), "third": (215, 150)}
#: The most room in points for the labels on any side. A longer title is cut off.
_MARGIN = 90
#: A line or band with more points than this is embedded as an image.
_POINTS = 3000
#: Control characters, which a name may hold and XML may not.
_ILLEGAL = dict.fromkeys(set(range(32)) - {9, 10, 13} | {0xFFFE, 0xFFFF}, "\ufffd")

#: Titles stand clear of an axis' multiplier, at a fixed height that saves measuring the axis.
_STYLE = {"svg.fonttype": "none", "axes.titlesize": "medium", "axes.titley": 1, "axes.titlepad": 14}


class Chart(NamedTuple):
    """A figure's panels and legends, each an `<svg>` element whose text is text."""

    size: str
    panels: list[Markup]
    legends: list[Markup]


def chart(draw: Callable[[], Figure], size: str, name: str) -> Chart:
    """Draw a figure and convert its panels. `name` must be unique in the page."""
    style = _STYLE | {"svg.hashsalt": name + size}
    with plt.ioff(), plt.style.context(["default", style]), warnings.catch_warnings():
        # The reader's browser supplies the fonts.
        warnings.filterwarnings("ignore", f"{MISSING_GLYPH}|{NO_FONT}")
        figure = draw()
        try:
            return _cut(figure, size)
        finally:
            plt.close(figure)


def _cut(figure: Figure, size: str) -> Chart:
    # Each panel becomes a picture of its own, so all may lie on one spot, with no layout to solve.
    inner = Bbox.from_bounds(_MARGIN, _MARGIN, *_SIZES[size])
    page = inner.padded(_MARGIN)
    figure.set_layout_engine(None)
    figure.set(dpi=72, size_inches=(page.width / 72, page.height / 72))
    for number, ax in enumerate(figure.axes):
        ax.set(gid=f"panel{number}", position=inner.transformed(figure.transFigure.inverted()))
        _settle_ticks(ax)
        _rasterize_long_paths(ax)
    for legend in figure.legends:
        legend.set(gid="key", loc="center")
    groups = _groups(figure)

    def picture(name: str, box: Bbox) -> Markup:
        box = box.padded(4)
        left, top, width, height = np.round([box.x0, page.y1 - box.y1, *box.size])
        view = f"{left:g} {top:g} {width:g} {height:g}"
        svg = ElementTree.Element("svg", viewBox=view, width=f"{width:g}pt")
        svg.append(groups[name])
        return Markup(ElementTree.tostring(svg, encoding="unicode"))

    # One frame for all the panels keeps their scales equal and their axes in line.
    used = Bbox.union([inner, *(box for ax in figure.axes for box in _text_boxes(ax))])
    frame = Bbox.intersection(used, page) or page
    panels = [picture(f"panel{number}", frame) for number in range(len(figure.axes))]
    return Chart(size, panels, [picture("key", key.get_window_extent()) for key in figure.legends])


def _settle_ticks(ax: Axes) -> None:
    """Place the ticks once. Matplotlib would do so again for each thing that it sets by them."""
    ax.apply_aspect()
    for axis in (ax.xaxis, ax.yaxis):
        places, (low, high) = np.array(axis.get_majorticklocs()), axis.get_view_interval()
        slack = 1e-9 * (high - low)
        seen = places[(places >= low - slack) & (places <= high + slack)]
        axis.set_major_locator(FixedLocator(seen.tolist()))
        if not axis.get_label_text():
            axis.set_label_coords(0, 0)


def _rasterize_long_paths(ax: Axes) -> None:
    for line in ax.lines:
        line.set_rasterized(len(line.get_path()) > _POINTS)
    for band in ax.collections:
        if sum(map(len, band.get_paths())) > _POINTS:
            band.set_rasterized(True)


def _text_boxes(ax: Axes) -> list[Bbox]:
    """Where a drawn panel's texts are. `get_tightbbox` would lay the panel out again."""
    return [
        text.get_window_extent()
        for text in ax.findobj(Text)
        if text.get_visible() and text.get_text()
    ]


def _groups(figure: Figure) -> dict[str | None, ElementTree.Element]:
    """The figure's SVG elements by their ids, made fit to stand in an HTML page."""
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=200, transparent=True)
    root = ElementTree.fromstring(text.getvalue().translate(_ILLEGAL))
    groups = {group.get("id"): group for group in root.iter()}
    for element in root.iter():
        # HTML needs no namespaces, and matplotlib repeats its groups' ids in every figure.
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        if element.tag in ("g", "image"):
            element.attrib.pop("id", None)
    groups["panel0"].extend(defs for defs in root.findall("defs") if defs.find("style") is None)
    return groups
