"""Boxes in layers, placed so that edges are short, cross little, and pass no box."""

import itertools
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

from scm_evam.model.genotypes import Floats
from scm_evam.report.plots.canvas import bend

Sizes = Mapping[Any, tuple[float, float]]
Edge = tuple[Any, Any]

# In inches: between layers, between unconnected parts, and for an edge that passes a layer.
_BETWEEN, _APART, _LANE = 0.5, 0.3, 0.02
# The room that an edge's end has to itself on a box, and how far it runs straight from there.
PORT, STUB = 0.13, 0.12
_GAP = 0.14


@dataclass(frozen=True)
class Layout:
    """Points are (x, y) in inches, with y growing downwards. A route runs from box to box."""

    centres: dict[Any, Floats]
    boxes: dict[Any, Floats]
    routes: dict[Edge, Floats]
    size: Floats


def layered(graph: nx.DiGraph, sizes: Sizes, room: float, late_roots: bool) -> Layout:
    """An acyclic graph from the top down, or from the left if only that fits the `room`.

    If neither does, it is the more compact. With `late_roots`, a root stands just before its first
    child.
    """
    down = _packed(graph, sizes, room, late_roots, sideways=False)
    if down.size[0] <= room:
        return down
    across = _packed(graph, sizes, room, late_roots, sideways=True)
    return across if across.size[0] <= room or across.size.max() < down.size[0] else down


def _packed(
    graph: nx.DiGraph, sizes: Sizes, room: float, late_roots: bool, sideways: bool
) -> Layout:
    """The connected parts, largest first, in rows."""
    groups = sorted(nx.weakly_connected_components(graph), key=len, reverse=True)
    ordered = ([node for node in graph if node in group] for group in groups)
    parts = [_part(graph, nodes, sizes, late_roots, sideways) for nodes in ordered]
    widest = max(room, *(part.size[0] for part in parts))
    corner, whole = np.zeros(2), Layout({}, {}, {}, np.zeros(2))
    for part in parts:
        if corner[0] + part.size[0] > widest:
            corner = np.array([0, whole.size[1] + _APART])
        whole.centres.update({node: point + corner for node, point in part.centres.items()})
        whole.boxes.update(part.boxes)
        whole.routes.update({edge: points + corner for edge, points in part.routes.items()})
        np.maximum(whole.size, corner + part.size, out=whole.size)
        corner = corner + np.array([part.size[0] + _GAP, 0])
    return whole


def _part(
    graph: nx.DiGraph, nodes: list[Hashable], sizes: Sizes, late_roots: bool, sideways: bool
) -> Layout:
    """Worked out as (across, along) the flow, and turned at the end."""
    turn = slice(None, None, -1 if sideways else 1)
    depth = _depths(graph.subgraph(nodes), nodes, late_roots)
    # An edge has a thin stand-in in each layer that it passes.
    chains = {
        edge: [edge[0], *((edge, d) for d in range(depth[edge[0]] + 1, depth[edge[1]])), edge[1]]
        for edge in graph.edges(nodes)
    }
    size = {}
    for node in nodes:
        ends = max(len(graph.pred[node]), len(graph.succ[node]))
        size[node] = np.maximum(sizes[node][turn], (PORT * ends, 0))
    links = nx.DiGraph()
    links.add_nodes_from(nodes)
    for chain in chains.values():
        links.add_edges_from(itertools.pairwise(chain))
        for stand_in in chain[1:-1]:
            depth[stand_in], size[stand_in] = stand_in[1], np.array([_LANE, 0])
    layers = [[n for n in depth if depth[n] == d] for d in range(max(depth.values()) + 1)]
    widths = {node: box[0] + _GAP for node, box in size.items()}
    across = _spread(layers, links.to_undirected(), widths)
    thick = np.array([max(size[node][1] for node in layer) for layer in layers])
    along = np.cumsum(thick + _BETWEEN) - _BETWEEN - thick / 2

    def port(node: Any, other: Any, others: Mapping[Any, Any]) -> float:
        place = sorted(others, key=across.__getitem__).index(other)
        return across[node] + size[node][0] * ((place + 0.5) / len(others) - 0.5)

    def step(upper: Any, lower: Any) -> Floats:
        """It bends only between the layers, where there is no box."""
        leaves = port(upper, lower, links.succ[upper])
        enters = port(lower, upper, links.pred[lower])
        gap = along[depth[upper]] + thick[depth[upper]] / 2
        first = leaves, along[depth[upper]] + size[upper][1] / 2
        last = enters, along[depth[lower]] - size[lower][1] / 2
        return np.vstack(
            [first, bend((leaves, gap + _LANE), (enters, gap + _BETWEEN - STUB)), last]
        )

    routes = {
        edge: np.vstack([step(*pair) for pair in itertools.pairwise(chain)])[:, turn]
        for edge, chain in chains.items()
    }
    extent = max(across[node] + widths[node] / 2 for node in across), along[-1] + thick[-1] / 2
    return Layout(
        {node: np.array([across[node], along[depth[node]]])[turn] for node in nodes},
        {node: size[node][turn] for node in nodes},
        routes,
        np.array(extent)[turn],
    )


def _depths(graph: nx.DiGraph, nodes: list[Hashable], late_roots: bool) -> dict[Any, int]:
    found = {n: d for d, layer in enumerate(nx.topological_generations(graph)) for n in layer}
    for node in nodes:
        if late_roots and graph.succ[node] and not graph.pred[node]:
            found[node] = min(found[child] for child in graph.succ[node]) - 1
    return {node: found[node] for node in nodes}


def _spread(
    layers: list[list[Any]], links: nx.Graph, width: Mapping[Any, float]
) -> dict[Any, float]:
    """Each layer in turn moves as near to its neighbours as its boxes allow."""
    place: dict[Any, float] = {}
    for sweep in range(9):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            wish = {
                node: np.mean([place[n] for n in links[node] if n in place] or [place.get(node, 0)])
                for node in layer
            }
            layer.sort(key=lambda node: round(wish[node], 9))
            room = np.array([width[node] for node in layer])
            packed = np.cumsum(room) - room / 2
            slack = isotonic_regression(np.array([wish[node] for node in layer]) - packed).x
            place.update(zip(layer, packed + slack, strict=True))
    left = min(place[node] - width[node] / 2 for node in place)
    return {node: x - left for node, x in place.items()}
