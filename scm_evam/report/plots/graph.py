"""The causal graph, as in the paper's Fig. 3."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from scm_evam.model.errors import Parameter, TooLargeError
from scm_evam.model.genotypes import FITNESS, Floats, Genotype, names_in, require_known
from scm_evam.model.mechanisms.epistasis import Epistasis
from scm_evam.model.scm import SCM, require_model
from scm_evam.report.plots import style
from scm_evam.report.plots.canvas import Canvas, box_size
from scm_evam.report.plots.column import LEFT, RIGHT, in_column
from scm_evam.report.plots.effects import fitness_effects
from scm_evam.report.plots.layers import Layout, layered
from scm_evam.report.plots.style import BLUE, GREY, INK, VERMILLION

MOST_NODES, MOST_EDGES = 300, 3000
# Of more arcs than this, some hide the others; and of many edges, each is drawn faintly.
_STRONGEST, _MANY = 40, 80
_WIDEST_ARCS = 6.5
# With a head at the end, and at both ends.
_ARROWS, _BARS = ("-|>", "<|-|>"), ("|-|,widthA=0,widthB=0.27", "|-|,widthA=0.27,widthB=0.27")
_BARRED = ("inhibits", "veto (XOR)")
_LOOKS: dict[str, dict[str, Any]] = {
    "promotes": {"color": VERMILLION},
    "inhibits": {"color": BLUE},
    "veto (XOR)": {"color": BLUE, "ls": (0, (4, 1))},
    "condition of a treatment": {"color": style.GREEN, "ls": "-."},
    "effect of a covariate": {"color": style.ORANGE, "lw": 0.8},
    "cut at times": {"color": INK, "ls": "--"},
    "cut": {"color": GREY, "ls": "--"},
}
_REPLACED: dict[str, Any] = {"fc": style.PALE_ORANGE, "ec": VERMILLION, "lw": 2}
_BOXES: dict[str, dict[str, Any]] = {
    "noise": {"fc": "white", "ls": ":"},
    "coin": {"fc": "white", "ls": ":"},
    "loss": {"fc": "white"},
    "covariate": {"fc": "white", "ec": style.ORANGE},
}
_KINDS = {"veto": "veto (XOR)", "condition": "condition of a treatment", "cut": "cut"}


def plot_graph(
    model: SCM, view: str = "genes", *, genes: Genotype | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a causal graph, with cut edges dashed and the intervened variables marked.

    An acyclic graph stands in layers. Genes that act on each other stand in a column, with
    inhibitions on its left. Of an MHN or a fitted landscape, the 40 strongest effects are drawn.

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
    _add_losses(graph)
    is_acyclic = nx.is_directed_acyclic_graph(graph)
    hidden = "" if is_acyclic else _drop_weak_edges(graph)
    if len(graph) > MOST_NODES or len(graph.edges) > MOST_EDGES:
        raise TooLargeError(
            f"{len(graph):,} nodes and {len(graph.edges):,} edges are too many to draw (the limits "
            f"are {MOST_NODES} and {MOST_EDGES:,}); choose some with ",
            Parameter("genes"),
            ", or export the graph",
        )
    _join_mutual_edges(graph)
    ax = _drawn(graph, _laid_out(graph, is_acyclic), ax)
    parts = [model.best.title, model.covariates, *model.interventions[:3]]
    title = "; ".join(str(part) for part in parts if part)
    more = "; ..." if len(model.interventions) > 3 else ""
    style.heading_from_best(ax, title + more + hidden, model)
    shown = [name for name in _LOOKS if name in map(_meaning, graph.edges.values())]
    if shown:
        lines = [
            Line2D([], [], color=_LOOKS[n]["color"], ls=_LOOKS[n].get("ls", "-")) for n in shown
        ]
        names = [{"promotes": "promotes →", "inhibits": "inhibits ⊣"}.get(n, n) for n in shown]
        style.legend_below(ax, lines, names, drop=0)
    return ax


def _with_cut_edges(model: SCM, view: str) -> nx.DiGraph:
    graph = model.graph(view)
    if model.interventions and graph.graph["view"] != "structural":
        for edge, data in model.untreated.graph(view).edges.items():
            if edge not in graph.edges:
                graph.add_edge(*edge, **data | {"kind": "cut", "was": data["kind"]})
    return graph


def _add_losses(graph: nx.DiGraph) -> None:
    """A loss that other genes act on is a node of its own, which stands after its gene."""
    for source, gene, edge in list(graph.edges(data=True)):
        if edge.get("acts_on_loss") and edge["kind"] != "cut":
            loss = gene, "loss"
            graph.add_node(loss, kind="loss", label=f"{gene} reverts", replaced=False, after=gene)
            effect = {"log_effect": edge["loss_log_effect"]} if "loss_log_effect" in edge else {}
            graph.add_edge(source, loss, kind="loss", **effect)
            if edge["kind"] == "loss":
                graph.remove_edge(source, gene)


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
    look: dict[str, Any] = {"lw": 0.5, "alpha": max(60 / among, 0.12)} if among > _MANY else {}
    if "log_effect" in edge:
        look["lw"] = 0.6 + min(abs(edge["log_effect"]), 3) * 0.55
    heads = _BARS if _meaning(edge) in _BARRED else _ARROWS
    points = points.copy()
    for end, inner in ((0, 1), (-1, -2)) if edge.get("mutual") else ((-1, -2),):
        way = points[inner] - points[end]  # A bar that touched its box would be lost in the border.
        points[end] += way * 0.04 / np.hypot(*way)
    canvas.arrow(
        points, arrowstyle=heads["mutual" in edge], **look | _LOOKS.get(_meaning(edge), {})
    )
    if edge["kind"] == "cut":
        middle = points[len(points) // 2]
        canvas.write(middle, "×", style.FONT + 5, color=VERMILLION, weight="bold")


def _lines(node: Mapping[str, Any]) -> list[str]:
    """The name, the relation with the parameter, any loss, and the interventions."""
    facts = [node["relation"]] if ", " in node.get("needs", "") else []
    facts += [
        f"{short} {node[key]:.3g}"
        for key, short in (("rate", "rate"), ("probability", "p"))
        if key in node
    ]
    loss = f"reverts at {node['loss_rate']:.3g}" if "loss_rate" in node else "can revert"
    lines = " · ".join(facts), loss if "loss_equation" in node else "", node.get("interventions")
    return [node["label"], *filter(None, lines)]


def _join_mutual_edges(graph: nx.DiGraph) -> None:
    """Two edges between a pair that would look alike become one line with two heads."""

    def look(source: Any, target: Any) -> tuple[str, float]:
        edge = graph.edges[source, target]
        return _meaning(edge), round(edge.get("log_effect", 0), 6)

    for source, target in list(graph.edges):
        both = graph.has_edge(source, target) and graph.has_edge(target, source)
        if both and look(source, target) == look(target, source):
            graph.remove_edge(target, source)
            graph.edges[source, target]["mutual"] = True


def _laid_out(graph: nx.DiGraph, is_acyclic: bool) -> Layout:
    sizes = {node: box_size(*_lines(data)) for node, data in graph.nodes.items()}
    if is_acyclic:
        # The parent's fitness stands above its genes, out of the way of the offspring.
        turned = {edge: edge[::-1] if edge[1] == "parent fitness" else edge for edge in graph.edges}
        flow = nx.create_empty_copy(graph)
        flow.add_edges_from(turned.values())
        layout = layered(flow, sizes, style.room(), late_roots=graph.graph["view"] != "genes")
        if layout.size[0] <= style.room() or not style.narrow.get():
            routes = {e: layout.routes[t][:: 1 if e == t else -1] for e, t in turned.items()}
            return replace(layout, routes=routes)
    needs = nx.create_empty_copy(graph)
    needs.add_edges_from(
        e for e, data in graph.edges.items() if data.get("was", data["kind"]) == "restriction"
    )
    # Each gene follows closely on those that it needs. Otherwise the genes keep their order.
    order = list(nx.dfs_postorder_nodes(needs.reverse()))
    order.sort(
        key={node: order.index(graph.nodes[node].get("after", node)) for node in order}.__getitem__
    )
    barred = {edge for edge, data in graph.edges.items() if _meaning(data) in _BARRED}
    if not 0 < len(barred) < len(graph.edges):
        barred = {e for e in graph.edges if (order.index(e[0]) - order.index(e[1])) % 2 == 0}
    sides = {edge: LEFT if edge in barred else RIGHT for edge in graph.edges}
    return in_column({node: sizes[node] for node in order}, sides, min(style.room(), _WIDEST_ARCS))


def _drawn(graph: nx.DiGraph, layout: Layout, ax: Axes | None) -> Axes:
    canvas = Canvas(ax, layout.size[0], layout.size[1], margin=0.05)
    for node, data in graph.nodes.items():
        look = _REPLACED if data["replaced"] else _BOXES.get(data["kind"], {})
        canvas.box(layout.centres[node], layout.boxes[node], *_lines(data), **look)
    for edge, data in graph.edges.items():
        _draw_edge(canvas, layout.routes[edge], data, len(graph.edges))
    return canvas.ax
