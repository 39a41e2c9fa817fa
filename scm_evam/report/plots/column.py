"""Boxes in one column, with the edges as arcs beside it. Any graph fits a given width."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scm_evam.report.plots.layers import PORT, STUB, Edge, Layout, Sizes

LEFT, RIGHT = -1, 1
_BETWEEN = 0.1
_HALF_TURN = np.linspace(0, np.pi, 25)


def in_column(sizes: Sizes, sides: Mapping[Edge, int], room: float) -> Layout:
    """The boxes stand in the order of `sizes`, and grow until each edge has a port of its own."""
    row = {node: number for number, node in enumerate(sizes)}
    width = max(size[0] for size in sizes.values())
    ends: dict[tuple[Any, int], list[tuple[Any, Edge]]] = {
        (node, side): [] for node in sizes for side in (LEFT, RIGHT)
    }
    for number, (edge, side) in enumerate(sides.items()):
        for node, other in (edge, edge[::-1]):
            # In this order the arcs that meet at a box lie within each other.
            is_down = row[other] > row[node]
            ends[node, side].append(((is_down, -row[other], number if is_down else -number), edge))
    middles, heights, ports, bottom = {}, {}, {}, -_BETWEEN
    for node, (_, least) in sizes.items():
        heights[node] = max(least, *(PORT * len(ends[node, side]) for side in (LEFT, RIGHT)))
        middles[node] = bottom + _BETWEEN + heights[node] / 2
        bottom += _BETWEEN + heights[node]
        for here in (ends[node, LEFT], ends[node, RIGHT]):
            for place, (_, edge) in enumerate(sorted(here)):
                ports[edge, node] = middles[node] + PORT * (place - (len(here) - 1) / 2)
    lengths = {edge: ports[edge, edge[1]] - ports[edge, edge[0]] for edge in sides}
    longest = max(map(abs, lengths.values()), default=0)
    widest = min(max((room - width) / 2 - STUB, 0.4), longest / 2)
    reach = {edge: widest * abs(length / longest) ** 0.7 for edge, length in lengths.items()}
    left, right = (
        STUB + max((reach[edge] for edge in sides if sides[edge] == side), default=0)
        for side in (LEFT, RIGHT)
    )
    axis, routes = left + width / 2, {}
    for edge, side in sides.items():
        out = np.r_[0, STUB + reach[edge] * np.sin(_HALF_TURN), 0]
        along = np.r_[0, (1 - np.cos(_HALF_TURN)) / 2, 1] * lengths[edge]
        routes[edge] = np.c_[axis + side * (width / 2 + out), ports[edge, edge[0]] + along]
    return Layout(
        {node: np.array([axis, middle]) for node, middle in middles.items()},
        {node: np.array([width, height]) for node, height in heights.items()},
        routes,
        np.array([left + width + right, bottom]),
    )
