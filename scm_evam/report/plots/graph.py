"""The causal graph, as in the paper's Fig. 3."""

import math
from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from scm_evam.engine.exact.chain import require_model
from scm_evam.model.errors import Parameter, TooLargeError
from scm_evam.model.genotypes import FITNESS, Floats, Genotype, names_in, require_known
from scm_evam.model.mechanisms.epistasis import Epistasis
from scm_evam.model.scm import SCM
from scm_evam.report.plots import style
from scm_evam.report.plots.canvas import Canvas, box_size
from scm_evam.report.plots.effects import fitness_effects
from scm_evam.report.plots.layers import layered
from scm_evam.report.plots.style import BLUE, GREY, INK, VERMILLION

MOST_NODES, MOST_EDGES = 300, 3000
# In a ring, more edges than this hide each other.
_STRONGEST = 40
_BAR = "|-|,widthA=0,widthB=0.35"
_LOOKS: dict[str, dict[str, Any]] = {
    "promotes": {"color": VERMILLION},
    "inhibits": {"color": BLUE, "arrowstyle": _BAR},
    "veto (XOR)": {"color": BLUE, "arrowstyle": _BAR, "ls": ":"},
    "condition of a treatment": {"color": style.GREEN, "ls": "-."},
    "effect of a covariate": {"color": style.ORANGE, "lw": 0.8},
    "cut at times": {"color": INK, "ls": "--"},
    "cut": {"color": GREY, "ls": "--"},
}
_KINDS = {"veto": "veto (XOR)", "condition": "condition of a treatment", "cut": "cut"}


def plot_graph(
    model: SCM, view: str = "genes", *, genes: Genotype | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a causal graph, with cut edges dashed and the intervened variables marked.

    An acyclic graph stands in layers. Genes that act on each other stand in a ring, with the 40
    strongest effects of an MHN or a fitted landscape.

    Parameters
    ----------
    model : SCM
        Any model. Of an ensemble, the best model is drawn.
    view : {"genes", "structural", "individual"}, default "genes"
        Which of the model's graphs to draw.
    genes : genotype, optional
        Draw only these genes.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If the model has no such graph, or it has over 300 nodes or 3,000 edges.

    Examples
    --------
    >>> import scm_evam as se
    >>> plot_graph(se.example("figure1").do({"C": 0})).get_title("left")
    'OT; inactivate C'
    """
    require_model(model)
    graph = _with_cut_edges(model.best, view)
    if view == "genes" and isinstance(fitness := model.natural.get(FITNESS), Epistasis):
        _weigh_by_fitness(graph, fitness)
    if genes is not None:
        require_known(chosen := names_in(genes), model.genes)
        unwanted = set(model.genes).difference(chosen)
        graph.remove_nodes_from([n for n, d in graph.nodes.items() if d.get("gene", n) in unwanted])
    # A veto acts against the restrictions, and so has no say in the layers.
    order = nx.DiGraph()
    order.add_nodes_from(graph)
    order.add_edges_from(
        edge[::-1] if edge[1] == "parent fitness" else edge
        for edge, data in graph.edges.items()
        if data["kind"] not in ("veto", "condition") and data.get("was") != "veto"
    )
    in_ring = not nx.is_directed_acyclic_graph(order)
    hidden = _drop_weak_edges(graph) if in_ring else ""
    if len(graph) > MOST_NODES or len(graph.edges) > MOST_EDGES:
        raise TooLargeError(
            f"{len(graph):,} nodes and {len(graph.edges):,} edges are too many to draw (the limits "
            f"are {MOST_NODES} and {MOST_EDGES:,}); choose some with ",
            Parameter("genes"),
            ", or export the graph",
        )
    canvas = _in_ring(graph, ax) if in_ring else _in_layers(graph, order, ax)
    parts = [model.best.title, model.covariates, *model.interventions[:3]]
    title = "; ".join(str(part) for part in parts if part)
    more = "; ..." if len(model.interventions) > 3 else ""
    style.heading_from_best(canvas.ax, title + more + hidden, model)
    shown = [name for name in _LOOKS if name in map(_meaning, graph.edges.values())]
    if shown:
        lines = [
            Line2D([], [], color=_LOOKS[n]["color"], ls=_LOOKS[n].get("ls", "-")) for n in shown
        ]
        names = [{"promotes": "promotes →", "inhibits": "inhibits ⊣"}.get(n, n) for n in shown]
        style.legend_below(canvas.ax, lines, names, drop=0)
    return canvas.ax


def _with_cut_edges(model: SCM, view: str) -> nx.DiGraph:
    graph = model.graph(view)
    if model.interventions and graph.graph["view"] != "structural":
        for edge, data in model.untreated.graph(view).edges.items():
            if edge not in graph.edges:
                graph.add_edge(*edge, **data | {"kind": "cut", "was": data["kind"]})
    return graph


def _weigh_by_fitness(graph: nx.DiGraph, fitness: Epistasis) -> None:
    """All the genes of a fitted landscape act on each other, so an edge shows how strongly."""
    genes = [node for node, kind in graph.nodes(data="kind") if kind == "gene"]
    effects = fitness_effects(fitness, genes)
    np.fill_diagonal(effects, 0)
    place = {gene: column for column, gene in enumerate(genes)}
    widths = 3 * effects.round(12) / max(np.abs(effects).max(), 1e-12)
    for (source, target), edge in graph.edges.items():
        if "fitness" in (edge["kind"], edge.get("was")):
            edge["log_effect"] = widths[place[source], place[target]]


def _drop_weak_edges(graph: nx.DiGraph) -> str:
    effects = {
        (source, target): effect
        for (source, target), effect in nx.get_edge_attributes(graph, "log_effect").items()
        if graph.nodes[source]["kind"] != "covariate"
    }
    weak = sorted(effects, key=lambda edge: -abs(effects[edge]))[_STRONGEST:]
    graph.remove_edges_from(weak)
    return f"\nthe {_STRONGEST} strongest of {len(effects):,} effects" if weak else ""


def _meaning(edge: Mapping[str, Any]) -> str:
    if edge["kind"] in _KINDS:
        return _KINDS[edge["kind"]]
    if edge.get("sometimes_cut"):
        return "cut at times"
    if edge["kind"] == "covariate":
        return "effect of a covariate"
    if "log_effect" in edge:
        return "promotes" if edge["log_effect"] > 0 else "inhibits"
    return ""


def _draw_edge(canvas: Canvas, points: Floats, edge: Mapping[str, Any], among: int) -> None:
    look = {"lw": 0.5, "alpha": max(60 / among, 0.12)} if among > 2 * _STRONGEST else {}
    if "log_effect" in edge:
        look["lw"] = 0.6 + min(abs(edge["log_effect"]), 3) * 0.7
    canvas.arrow(points, **look | _LOOKS.get(_meaning(edge), {}))
    if edge["kind"] == "cut":
        # On a bent edge, where the curve is and not its corner.
        middle = points[-2:].mean(axis=0) if len(points) != 3 else [0.25, 0.5, 0.25] @ points
        canvas.write(middle, "×", style.FONT + 5, color=VERMILLION, weight="bold")


def _lines(node: Mapping[str, Any]) -> list[str]:
    """The name, the relation with the parameter, and the interventions."""
    facts = [node["relation"]] if ", " in node.get("needs", "") else []
    facts += [
        f"{short} {node[key]:.3g}"
        for key, short in (("rate", "rate"), ("probability", "p"))
        if key in node
    ]
    return [node["label"], *filter(None, [" · ".join(facts), node.get("interventions")])]


def _in_layers(graph: nx.DiGraph, order: nx.DiGraph, ax: Axes | None) -> Canvas:
    sizes = {node: box_size(*_lines(data)) for node, data in graph.nodes.items()}
    # Edges outside the layers need room between neighbours.
    spare = 0.0 if len(order.edges) == len(graph.edges) else 0.4
    layout = layered(order, sizes, 0.16 + spare, late_roots=graph.graph["view"] != "genes")
    canvas = Canvas(ax, layout.size[0], layout.size[1], margin=0.1 + spare / 2)
    for node, data in graph.nodes.items():
        noise = {"fc": "white", "ls": ":"} if data["kind"] in ("noise", "coin") else {}
        look = {"fc": "white", "ec": style.ORANGE} if data["kind"] == "covariate" else noise
        canvas.box(layout.centres[node], *_lines(data), marked=data["replaced"], **look)
    for (source, target), edge in graph.edges.items():
        if (source, target) in layout.routes:
            points = layout.routes[source, target]
        elif target == "parent fitness":
            points = layout.routes[target, source][::-1]
        else:
            points = _bent(layout.centres[source], layout.centres[target], 0.3)
            points[0] = _on_border(points[0], sizes[source], points[1])
            points[2] = _on_border(points[2], sizes[target], points[1])
        _draw_edge(canvas, points, edge, len(graph.edges))
    return canvas


def _bent(start: Floats, end: Floats, bend: float) -> Floats:
    """Each edge bends to its own left, so that the two between a pair stay apart."""
    dx, dy = end - start
    return np.array([start, (start + end) / 2 + bend * np.array([dy, -dx]), end])


def _on_border(centre: Floats, size: tuple[float, float], towards: Floats) -> Floats:
    way = towards - centre
    return centre + way / np.max(np.abs(way) / (np.array(size) / 2 + 0.04))


def _in_ring(graph: nx.DiGraph, ax: Axes | None) -> Canvas:
    """Names stand outside the ring: level if they are few, and otherwise like spokes."""
    count, level = len(graph), len(graph) <= 12
    radius = max(1.1, 0.3 * math.sqrt(count) + 0.075 * count)
    reach = radius + 0.25 + max(style.inches(style.text(node)) for node in graph)
    centre = np.array([reach, radius + 0.4 if level else reach])
    canvas = Canvas(ax, *2 * centre)
    angles = dict(zip(graph, 2 * math.pi * (np.arange(count) + 0.5) / count, strict=True))
    ways = {node: np.array([math.sin(a), -math.cos(a)]) for node, a in angles.items()}
    for node, way in ways.items():
        marked, right = graph.nodes[node]["replaced"], way[0] > 0
        shape, colour = ("s", VERMILLION) if marked else ("o", INK)
        if graph.nodes[node]["kind"] == "covariate":
            shape, colour = "D", style.ORANGE
        canvas.ax.plot(*centre + radius * way, shape, color=colour, ms=7 * canvas.scale)
        canvas.write(
            centre + (radius + 0.16) * way,
            node,
            ha="center" if abs(way[0]) < 0.01 and level else "left" if right else "right",
            rotation=0 if level else (90 if right else 270) - math.degrees(angles[node]),
            rotation_mode="anchor",
            bbox={"fc": style.PALE_ORANGE, "ec": colour, "boxstyle": "round,pad=0.2"}
            if marked
            else None,
        )
    for (source, target), edge in graph.edges.items():
        points = _bent(centre + radius * ways[source], centre + radius * ways[target], 0.06)
        points[1] += 0.3 * (centre - points[1])  # Away from the genes between the two.
        for end in (0, 2):
            way = points[1] - points[end]
            points[end] += way * min(0.13 / np.hypot(*way), 0.6)
        _draw_edge(canvas, points, edge, len(graph.edges))
    return canvas
