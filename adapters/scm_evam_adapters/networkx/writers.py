"""A graph as the text of a GraphML, DOT or DAGitty file."""

from collections.abc import Mapping
from typing import Any

import networkx as nx

import scm_evam as se

_LATENT = ("noise", "coin", "time", "sampling", "genotype")


def as_graphml(graph: nx.DiGraph) -> str:
    return "\n".join(nx.generate_graphml(graph))


def as_dot(graph: nx.DiGraph) -> str:
    lines = ['charset="UTF-8"', *_comments(graph)]
    lines += [
        f"{_dot_text(node)} {_dot_list(_node_style(d))}" for node, d in graph.nodes(data=True)
    ]
    lines += [
        f"{_dot_text(source)} -> {_dot_text(target)} {_dot_list(_edge_style(data))}"
        for source, target, data in graph.edges(data=True)
    ]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _comments(graph: nx.DiGraph) -> list[str]:
    remark = graph.graph.get("ensemble")
    return [f"comment={_quoted(remark)}"] if remark else []


def _node_style(node: Mapping[str, Any]) -> dict[str, Any]:
    # Graphviz reads entities such as &lt; in a label.
    style = {**node, "label": node["label"].replace("&", "&amp;")}
    if node["kind"] in ("treatment", "coin"):
        style["shape"] = "box"
    if node["kind"] == "covariate":
        style["shape"] = "diamond"
    if node["kind"] == "noise":
        style["shape"] = "plaintext"
    if node["replaced"]:
        style |= {"style": "filled", "fillcolor": "gold"}
    return style


def _edge_style(edge: Mapping[str, Any]) -> dict[str, Any]:
    style = dict(edge)
    if edge["kind"] == "veto" or edge.get("log_effect", 0) < 0:
        style |= {"arrowhead": "tee", "color": "firebrick"}
    if edge["kind"] in ("veto", "condition") or edge.get("sometimes_cut"):
        style["style"] = "dashed"
    return style


def _dot_list(attributes: Mapping[str, Any]) -> str:
    return "[" + ", ".join(f"{key}={_dot_text(value)}" for key, value in attributes.items()) + "]"


def _dot_text(value: object) -> str:
    return _quoted(str(value).replace("\\", "\\\\"))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


def as_dagitty(graph: nx.DiGraph) -> str:
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [source for source, _ in nx.find_cycle(graph)]
        raise se.InputError(
            f"this graph has the cycle {' -> '.join([*cycle, cycle[0]])}, so DAGitty would draw "
            "wrong conclusions from it; export the structural view, which has none"
        )
    roles = dict.fromkeys(_LATENT, " [latent]") | {"treatment": " [exposure]"}
    for node in graph:
        if node.endswith("\\"):
            raise se.InputError(f"{node!r} ends in a backslash, which DAGitty cannot read")
        if node in ("graph", "node"):
            raise se.InputError(f"{node!r} is a word of DAGitty's own; rename it")
    lines = _comments(graph)
    lines += [_quoted(node) + roles.get(kind, "") for node, kind in graph.nodes(data="kind")]
    lines += [f"{_quoted(source)} -> {_quoted(target)}" for source, target in graph.edges]
    return "dag {\n" + "".join(f"{line}\n" for line in lines) + "}\n"
