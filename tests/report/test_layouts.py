"""The geometry of the causal graph, on random graphs."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

import scm_evam as se
from scm_evam.report.plots import style
from scm_evam.report.plots.column import LEFT, RIGHT, in_column
from scm_evam.report.plots.layers import layered
from tests.support.models import names, random_dag, random_model
from tests.support.schedules import seeds

# A bar is this wide, in inches.
BAR = 0.1


def along(route):
    """Points so close together that no box fits between two."""
    return np.linspace(route[:-1], route[1:], 30).reshape(-1, 2)


def is_inside(points, centre, size):
    return (np.abs(points - centre) < np.divide(size, 2) - 1e-6).all(axis=1).any()


def assert_clear(layout, edges):
    for a, b in itertools.combinations(layout.centres, 2):
        apart = np.abs(layout.centres[a] - layout.centres[b])
        assert (apart > (layout.boxes[a] + layout.boxes[b]) / 2).any()
    assert set(layout.routes) == set(edges)
    points = np.vstack([np.zeros((0, 2)), *map(along, layout.routes.values())])
    assert ((points > -1e-9) & (points < layout.size + 1e-9)).all()
    for node, centre in layout.centres.items():
        assert not is_inside(points, centre, layout.boxes[node])
    for edge, route in layout.routes.items():
        for node, end in zip(edge, route[[0, -1]], strict=True):
            assert is_inside(end[None], layout.centres[node], layout.boxes[node] + 1e-3)
    ends = [end for route in layout.routes.values() for end in route[[0, -1]]]
    assert all(np.hypot(*(a - b)) > BAR for a, b in itertools.combinations(ends, 2))


def random_sizes(nodes, rng):
    return {node: tuple(rng.uniform(0.3, [2, 0.7])) for node in nodes}


@settings(max_examples=20)
@given(seeds)
def test_in_layers_no_edge_passes_a_box_and_all_run_one_way(seed):
    rng = np.random.default_rng(seed)
    graph = nx.DiGraph(random_dag([f"G{i}" for i in range(rng.integers(1, 25))], rng, 3))
    layout = layered(graph, random_sizes(graph, rng), rng.uniform(3, 9), bool(seed % 2))
    assert_clear(layout, graph.edges)
    steps = np.reshape([layout.centres[b] - layout.centres[a] for a, b in graph.edges], (-1, 2))
    assert (steps > 0).all(axis=0).any()


@settings(max_examples=20)
@given(seeds)
def test_in_a_column_any_graph_fits_and_no_edge_passes_a_box(seed):
    rng = np.random.default_rng(seed)
    graph = nx.gnm_random_graph(int(rng.integers(1, 20)), rng.integers(50), rng, directed=True)
    sides = {edge: rng.choice([LEFT, RIGHT]) for edge in graph.edges}
    layout = in_column(random_sizes(graph, rng), sides, 4)
    assert_clear(layout, graph.edges)
    assert layout.size[0] <= 4 + 1e-9


def with_xor(seed):
    parents = random_dag(names(10), np.random.default_rng(seed), 3)
    relations = {gene: "XOR" for gene in parents if len(parents[gene]) > 1}
    return se.hesbcn(parents, dict.fromkeys(parents, 1), relations)


@pytest.mark.parametrize(
    "model",
    [
        with_xor(0),
        with_xor(1).do({"C": 0}),
        random_model("mhn", 12, 0),
        random_model("cbn", 24, 0),
        se.ot({gene: ["G0"] * (gene != "G0") for gene in names(20)}, dict.fromkeys(names(20), 0.5)),
    ],
)
def test_as_drawn_for_a_phone_every_gene_fits_and_is_clear_of_the_edges(model):
    tokens = style.narrow.set(True), style.offscreen.set(True)
    try:
        ax = se.plot_graph(model)
    finally:
        style.narrow.reset(tokens[0])
        style.offscreen.reset(tokens[1])
    assert {text.get_text() for text in ax.texts} >= set(model.genes)
    assert ax.figure.get_figwidth() <= 4.5
    arrows = [patch for patch in ax.patches if isinstance(patch, FancyArrowPatch)]
    lines = [line for one in arrows for line in one.get_path().to_polygons(closed_only=False)]
    points = np.vstack(list(map(along, lines)))
    for box in (patch.get_bbox() for patch in ax.patches if isinstance(patch, FancyBboxPatch)):
        assert not is_inside(points, box.get_points().mean(axis=0), box.size - 0.02)
