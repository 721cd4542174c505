"""Directed acyclic graphs: what a factorization says about independence.

Source: Koller and Friedman (2009), Probabilistic Graphical Models, chapter 3.
"""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from bayests.errors import ModelError, require_count
from bayests.maths.arrays import Array, Mask
from bayests.models.display import Block, Displayed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Nodes = Hashable | Iterable[Hashable]

_FACTOR = re.compile(r"[Pp]\(([^()|]+)(?:\|([^()|]+))?\)")
#: The signs that come with a formula copied from a typeset page.
_TYPESET = str.maketrans("\N{DIVIDES}\N{MIDDLE DOT}\N{DOT OPERATOR}", "|**")
_MAX_LINKS = 500_000


class Graph(Displayed):
    """A directed acyclic graph.

    Parameters
    ----------
    structure
        A factorization such as `"P(A) P(B) P(C|A,B)"`; a dict from each node to its parents; a
        list of `(parent, child)` edges; or a `networkx.DiGraph`.

    Attributes
    ----------
    networkx : a frozen `networkx.DiGraph`

    Examples
    --------
    >>> graph = Graph("P(A) P(B) P(C|A,B)")
    >>> graph.d_separated("A", "B"), graph.d_separated("A", "B", given="C")
    (True, False)
    """

    def __init__(self, structure: Any) -> None:
        graph = _as_digraph(_parse(structure) if isinstance(structure, str) else structure)
        if not graph:
            raise ModelError('The graph has no nodes. Give a factorization such as "P(A) P(B|A)".')
        if not nx.is_directed_acyclic_graph(graph):
            loop = [str(edge[0]) for edge in nx.find_cycle(graph)]
            raise ModelError(
                f"The graph has a cycle, {' -> '.join([*loop, loop[0]])}. Remove one of its edges."
            )
        self.networkx = nx.freeze(graph)
        position = {node: place for place, node in enumerate(graph)}
        ordered = nx.lexicographical_topological_sort(graph, key=position.get)
        self._rank = {node: place for place, node in enumerate(ordered)}

    @property
    def nodes(self) -> list[Hashable]:
        """The nodes, parents before their children."""
        return list(self._rank)

    @property
    def factorization(self) -> str:
        """The joint density as a product over nodes of `P(node|parents)`."""
        factors = []
        for node in self._rank:
            parents = sorted(self.networkx.pred[node], key=self._rank.__getitem__)
            factors.append(f"P({node}|{','.join(map(str, parents))})" if parents else f"P({node})")
        return " ".join(factors)

    def d_separated(self, x: Nodes, y: Nodes, given: Nodes = ()) -> bool:
        """Whether `given` blocks every path from `x` to `y`; each is a node or several.

        If so, `x` and `y` are independent given `given` in every law that has this factorization.
        If not, they are dependent in some such laws.
        """
        first, second, known = self._select(x), self._select(y), self._select(given)
        if shared := first & second | known & (first | second):
            raise ModelError(
                f"{sorted(map(str, shared))} stand in more than one of x, y and given. Name each "
                "node once."
            )
        return bool(nx.is_d_separator(self.networkx, first, second, known))

    def markov_boundary(self, nodes: Nodes) -> set[Hashable]:
        """The parents, children and children's other parents, which screen off all the rest."""
        chosen = self._select(nodes)
        family = chosen.union(*(self.networkx.succ[node] for node in chosen))
        return family.union(*(self.networkx.pred[node] for node in family)) - chosen

    def plot(self, given: Nodes = ()) -> "Figure":
        """Draw the graph, with the nodes in `given` shaded and unobserved ones dashed."""
        from bayests.plots.graph import plot_graph

        return plot_graph(self.networkx, self._select(given))

    def blocks(self) -> list[Block]:
        return [self.factorization]

    def _select(self, nodes: Any) -> set[Hashable]:
        single = nodes in self.networkx or isinstance(nodes, str) or not isinstance(nodes, Iterable)
        chosen = [nodes] if single else list(nodes)
        for node in chosen:
            if node not in self.networkx:
                known = ", ".join(map(repr, self.nodes[:20])) + ", ..." * (len(self._rank) > 20)
                raise ModelError(f"{node!r} is not a node. Choose among {known}.")
        return set(chosen)


def _parse(text: str) -> dict[str, list[str]]:
    """Each node's parents in a factorization; `P(A,B|C)` is read as `P(A|C) P(B|C,A)`."""
    text = text.translate(_TYPESET)
    if rest := _FACTOR.sub("", text).replace("*", "").strip():
        raise ModelError(f'Cannot read {rest[:40]!r}. Write factors like "P(A) P(B) P(C|A,B)".')
    parents: dict[str, list[str]] = {}
    for heads, tails in _FACTOR.findall(text):
        given = [name.strip() for name in tails.split(",")] if tails else []
        for node in (name.strip() for name in heads.split(",")):
            if not node or node in parents:
                raise ModelError(f"{node!r} must be a name with one factor. Check P({heads}...).")
            parents[node], given = given, [*given, node]
    if unknown := [name for names in parents.values() for name in names if name not in parents]:
        raise ModelError(f"{unknown[0]!r} has no factor of its own. Add P({unknown[0]}).")
    return parents


def _as_digraph(structure: Any) -> Any:
    if isinstance(structure, nx.Graph):
        if not structure.is_directed():
            raise ModelError("The graph is undirected. Give a networkx.DiGraph.")
        return nx.DiGraph(structure)
    graph = nx.DiGraph()
    try:
        if isinstance(structure, Mapping):
            graph.add_nodes_from(structure)
            for child, parents in structure.items():
                listed = [parents] if isinstance(parents, str) else parents
                graph.add_edges_from((parent, child) for parent in listed)
        else:
            graph.add_edges_from((parent, child) for parent, child in structure)
    except (TypeError, ValueError):
        raise ModelError(
            "A graph is a factorization as text, a dict from nodes to lists of parents, a list of "
            "(parent, child) pairs, or a networkx.DiGraph."
        ) from None
    return graph


def unroll(coefs: Array, cov: Array, names: Sequence[str], steps: int) -> Graph:
    """The graph of `steps` rows of the process with `coefs` (p, n, n) and `cov` (n, n).

    An arrow stands for each coefficient that is not zero. Two kinds of unobserved parent keep
    d-separation true: "shock[t]" for series whose innovations are correlated, and "past" for the
    values that depend on rows before the first.
    """
    n, arrows = len(names), np.argwhere(coefs)
    steps = require_count("steps", steps, 1, _MAX_LINKS // (len(arrows) + 2 * n))
    graph = nx.DiGraph()

    def node(series: int, t: int) -> str:
        return f"{names[series]}[{t}]"

    def hide(label: str, children: list[str], position: tuple[float, float]) -> None:
        while label in graph or label.partition("[")[0] in names:
            label = f"_{label}"
        graph.add_node(label, position=position, hidden=True)
        graph.add_edges_from((label, child) for child in children)

    shocks = [group for group in _groups(cov != 0) if len(group) > 1]
    for t in range(steps):
        graph.add_nodes_from((node(i, t), {"position": (t, -i)}) for i in range(n))
        for k, group in enumerate(shocks):
            label = f"shock{k if len(shocks) > 1 else ''}[{t}]"
            hide(label, [node(i, t) for i in group], (t - 0.35, 0.8 - group[0]))
        graph.add_edges_from((node(j, t - k - 1), node(i, t)) for k, i, j in arrows if k < t)
    systems = _groups((cov != 0) | coefs.any(axis=0))
    for k, group in enumerate(systems):
        times = range(min(steps, len(coefs)))
        early = [node(i, t) for t in times for i in group if coefs[t:, i].any()]
        # The past adds nothing where each of those values already depends on all before it.
        if not all({a, *graph.pred[a]} <= set(graph.pred[b]) for a, b in pairwise(early)):
            hide(f"past{k if len(systems) > 1 else ''}", early, (-1, -float(np.mean(group))))
    return Graph(graph)


def _groups(linked: Mask) -> list[list[int]]:
    """The sets of series that are connected through `linked` (n, n)."""
    return [sorted(part) for part in nx.connected_components(nx.from_numpy_array(linked))]
