"""A drawing of a directed acyclic graph."""

from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from bayests.errors import ModelError
from bayests.plots.canvas import COLORS, INK, MUTED, literal, panels

_MAX_NODES, _MAX_EDGES = 150, 1_000
_BEND = 0.35


def plot_graph(graph: Any, given: set[Hashable]) -> Figure:
    """Draw time, or generations, from left to right."""
    if len(graph) > _MAX_NODES or graph.size() > _MAX_EDGES:
        raise ModelError(
            f"A drawing holds {_MAX_NODES} nodes and {_MAX_EDGES:,} edges, and this graph has "
            f"{len(graph):,} and {graph.size():,}. Draw fewer steps, or export .networkx."
        )
    places = nx.get_node_attributes(graph, "position")
    if len(places) < len(graph):
        places = {
            node: (column, (len(layer) - 1) / 2 - row)
            for column, layer in enumerate(nx.topological_generations(graph))
            for row, node in enumerate(layer)
        }
    points = np.array(list(places.values()), dtype=float)
    inches = max(1.4, 0.6 + 0.1 * max(len(str(node)) for node in graph))
    bends, extremes = {}, list(points)
    for edge in graph.edges:
        start, end = (np.array(places[node]) for node in edge)
        bends[edge] = _BEND * _passes_a_node(start, end, points)
        # The middle of a bent arrow must be on the page too.
        across, up = end - start
        extremes.append((start + end + bends[edge] * np.array([up / inches, -across * inches])) / 2)
    low = np.minimum(points.min(axis=0) - 0.55, np.min(extremes, axis=0) - 0.15)
    high = np.maximum(points.max(axis=0) + 0.55, np.max(extremes, axis=0) + 0.15)
    width, height = np.minimum((high - low) * (inches, 1.0), 40)
    figure, (ax,) = panels(1, size=(width, height))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set_axis_off()
    hidden = nx.get_node_attributes(graph, "hidden")
    boxes = {}
    for node, (x, y) in places.items():
        box = {
            "boxstyle": "round,pad=0.5",
            "facecolor": COLORS[5] if node in given else "white",
            "edgecolor": MUTED if node in hidden else INK,
            "linestyle": "--" if node in hidden else "-",
        }
        boxes[node] = ax.text(x, y, literal(node), ha="center", va="center", bbox=box)
    for parent, child in graph.edges:
        arrow = FancyArrowPatch(
            places[parent],
            places[child],
            patchA=boxes[parent].get_bbox_patch(),
            patchB=boxes[child].get_bbox_patch(),
            arrowstyle="-|>",
            mutation_scale=12,
            connectionstyle=f"arc3,rad={bends[parent, child]}",
            color=MUTED if parent in hidden else INK,
            # Drawn after the boxes, whose outlines are known only then.
            zorder=4,
        )
        ax.add_artist(arrow)
    return figure


def _passes_a_node(start: Any, end: Any, points: Any) -> bool:
    direction = end - start
    along = (points - start) @ direction / max(direction @ direction, 1e-12)
    distance = np.linalg.norm(points - start - along[:, None] * direction, axis=1)
    return bool(((along > 0.05) & (along < 0.95) & (distance < 0.22)).any())
