"""Boxes in layers, placed so that edges are short, cross little, and pass no box."""

import itertools
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

from scm_evam.model.genotypes import Floats

Sizes = Mapping[Any, tuple[float, float]]

# In inches: between layers, between unconnected parts, and for an edge that passes a layer.
_BETWEEN, _APART, _LANE = 0.5, 0.3, 0.12
_WIDEST_ROW = 9.0


@dataclass(frozen=True)
class Layout:
    """Points are (x, y) in inches, with y growing downwards. A route runs from box to box."""

    centres: dict[Any, Floats]
    routes: dict[tuple[Any, Any], Floats]
    size: Floats


def layered(graph: nx.DiGraph, sizes: Sizes, gap: float, late_roots: bool) -> Layout:
    """An acyclic graph from the top down, or from the left if that is much more compact.

    Neighbours are `gap` apart. With `late_roots`, a root stands just before its first child.
    """
    down = _packed(graph, sizes, gap, late_roots, sideways=False)
    if down.size[0] <= _WIDEST_ROW:
        return down
    across = _packed(graph, sizes, gap, late_roots, sideways=True)
    return down if down.size[0] <= across.size.max() else across


def _packed(
    graph: nx.DiGraph, sizes: Sizes, gap: float, late_roots: bool, sideways: bool
) -> Layout:
    """The connected parts, largest first, in rows."""
    groups = sorted(nx.weakly_connected_components(graph), key=len, reverse=True)
    ordered = ([node for node in graph if node in group] for group in groups)
    parts = [_part(graph, nodes, sizes, gap, late_roots, sideways) for nodes in ordered]
    area = sum((part.size + _APART).prod() for part in parts)
    widest = max(_WIDEST_ROW, 1.3 * math.sqrt(area), *(part.size[0] for part in parts))
    corner, whole = np.zeros(2), Layout({}, {}, np.zeros(2))
    for part in parts:
        if corner[0] + part.size[0] > widest:
            corner = np.array([0, whole.size[1] + _APART])
        whole.centres.update({node: point + corner for node, point in part.centres.items()})
        whole.routes.update({edge: points + corner for edge, points in part.routes.items()})
        np.maximum(whole.size, corner + part.size, out=whole.size)
        corner = corner + np.array([part.size[0] + _APART, 0])
    return whole


def _part(
    graph: nx.DiGraph,
    nodes: list[Hashable],
    sizes: Sizes,
    gap: float,
    late_roots: bool,
    sideways: bool,
) -> Layout:
    """Worked out as (across, along) the flow, and turned at the end."""
    turn = slice(None, None, -1 if sideways else 1)
    edges = list(graph.edges(nodes))
    depth = _depths(graph.subgraph(nodes), nodes, late_roots)
    # An edge has a thin stand-in in each layer that it passes.
    chains = {
        edge: [edge[0], *((edge, d) for d in range(depth[edge[0]] + 1, depth[edge[1]])), edge[1]]
        for edge in edges
    }
    size = {node: np.array(sizes[node])[turn] for node in nodes}
    links = nx.Graph()
    links.add_nodes_from(nodes)
    for chain in chains.values():
        links.add_edges_from(itertools.pairwise(chain))
        for stand_in in chain[1:-1]:
            depth[stand_in], size[stand_in] = stand_in[1], np.array([_LANE, 0])
    layers = [[n for n in depth if depth[n] == d] for d in range(max(depth.values()) + 1)]
    across = _spread(layers, links, {node: box[0] + gap for node, box in size.items()})
    thick = np.array([max(size[node][1] for node in layer) for layer in layers])
    along = np.cumsum(thick + _BETWEEN) - _BETWEEN - thick / 2

    def route(chain: list[Any]) -> Floats:
        points = []
        for node, other in zip(chain, [chain[1], *chain[:-1]], strict=True):
            half, middle = size[node][0] / 2 * bool(size[node][1]), along[depth[node]]
            # An arrow meets its box on the side that it comes from, so that heads stay apart.
            x = across[node] + 0.7 * half * math.tanh(across[other] - across[node])
            sides = [1] if node is chain[0] else [-1] if node is chain[-1] else [-1, 1]
            reach = (size[node][1] or thick[depth[node]]) / 2
            points += [(x, middle + side * reach) for side in sides]
        return np.array(points)[:, turn]

    centres = {node: np.array([across[node], along[depth[node]]])[turn] for node in nodes}
    extent = (
        max(across[node] + (size[node][0] + gap) / 2 for node in across),
        along[-1] + thick[-1] / 2,
    )
    return Layout(centres, {edge: route(chains[edge]) for edge in edges}, np.array(extent)[turn])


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
