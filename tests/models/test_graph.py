from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayests import Graph, ModelError, Process

TEXT = "P(A) P(B) P(C|A,B) P(D|B,C) P(E|C)"


def test_every_way_of_giving_a_graph_agrees():
    edges = [("A", "C"), ("B", "C"), ("C", "D"), ("B", "D"), ("C", "E")]
    parents = {"A": [], "B": [], "C": ["A", "B"], "D": ["C", "B"], "E": "C"}
    for structure in (
        TEXT,
        "p(A)p(B)*p(C | A, B) p(D|C,B) p(E|C)",
        edges,
        parents,
        nx.DiGraph(edges),
    ):
        assert Graph(structure).factorization == TEXT
    assert Graph("P(A,B) P(C|B)").factorization == "P(A) P(B|A) P(C|B)"


def test_colliders_open_and_chains_close():
    graph = Graph(TEXT)
    assert graph.d_separated("A", "B")
    assert not graph.d_separated("A", "B", "E")
    assert not graph.d_separated("A", "D", "C")
    assert graph.d_separated("A", ["D", "E"], given=["B", "C"])
    assert graph.markov_boundary("A") == {"B", "C"}
    assert graph.markov_boundary("C") == {"A", "B", "D", "E"}


def test_an_autoregression_factorizes_as_in_the_textbook():
    graph = Process([0.5, 0.2], 1).graph(4)
    assert graph.factorization == "P(y[0]) P(y[1]|y[0]) P(y[2]|y[0],y[1]) P(y[3]|y[1],y[2])"
    assert graph.d_separated("y[0]", "y[3]", ["y[1]", "y[2]"])


def test_correlated_innovations_show():
    apart, tied = (Process(np.eye(2) / 2, [[1, r], [r, 1]]).graph(3) for r in (0, 0.5))
    assert apart.d_separated("y1[2]", "y2[2]")
    assert not tied.d_separated("y1[2]", "y2[2]", ["y1[1]", "y2[1]"])
    assert "shock[2]" in tied.markov_boundary("y1[2]")


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 3))
def test_d_separation_implies_zero_conditional_covariance(seed, p, n):
    rng, steps = np.random.default_rng(seed), 4
    coefs = rng.uniform(0.4, 0.9, (p, n, n)) * (rng.random((p, n, n)) < 0.35) / (p * n)
    root = np.eye(n) + np.tril(rng.random((n, n)) < 0.3, -1)
    process = Process(coefs, root @ root.T)
    graph, law = process.graph(steps), process.joint(steps)
    nodes = np.array([f"{name}[{t}]" for t in range(steps) for name in process.names])
    for share in (0, 0.3, 0.6):
        known = rng.random(len(nodes)) < share
        cov = law.condition(np.flatnonzero(known), np.zeros(known.sum())).cov
        for (i, a), (j, b) in combinations(enumerate(nodes[~known]), 2):
            assert abs(cov[i, j]) < 1e-12 or not graph.d_separated(a, b, nodes[known])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Graph("P(A|B) P(B|A)"), "cycle, A -> B -> A"),
        (lambda: Graph("P(A) P(B|a)"), "'a' has no factor"),
        (lambda: Graph("P(A) P(A)"), "one factor"),
        (lambda: Graph("P(A) + 1"), "Cannot read"),
        (lambda: Graph(""), "no nodes"),
        (lambda: Graph(3), "list of"),
        (lambda: Graph(nx.path_graph(3)), "undirected"),
        (lambda: Graph(TEXT).markov_boundary("AB"), "not a node"),
        (lambda: Graph(TEXT).d_separated("A", "B", "A"), "more than one"),
        (lambda: Process([0.5], 1).graph(10**7), "limit"),
        (lambda: Process([0.5], 1).graph(200).plot(), "fewer steps"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ModelError, match=message):
        call()


def test_the_drawing_has_every_node_and_edge():
    (ax,) = Graph(TEXT).plot(given="C").axes
    assert sorted(text.get_text() for text in ax.texts) == list("ABCDE")
    assert len(ax.patches) == 5


def test_a_formula_copied_from_a_typeset_page_is_read():
    assert Graph("P(A)\N{MIDDLE DOT}P(B\N{DIVIDES}A)").markov_boundary("A") == {"B"}
