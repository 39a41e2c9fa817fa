"""A model as the text of a GraphML, DOT, DAGitty or XMLBIF file. None needs an extra."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

import networkx as nx
import numpy as np

import scm_evam as se
from scm_evam_adapters.tables_unrolled import tables_of
from scm_evam_adapters.trial import Treatments, Trial, require_new

FORMATS = ("graphml", "dot", "dagitty", "xmlbif")

_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_CONTROL = re.compile(r"[\x00-\x1f]")
_LATENT = ("noise", "coin", "time", "sampling", "genotype")
_BYTES_OF_A_NUMBER = 60


def export(
    model: se.SCM, format: str, view: str | None = None, treatments: Treatments = None
) -> str:
    """One of the model's graphs as "graphml", "dot" or "dagitty", or its network as "xmlbif".

    >>> print(export(se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2}), "dagitty", "genes"))
    dag {
    "A"
    "B"
    "A" -> "B"
    }
    <BLANKLINE>
    """
    chosen = str(format).casefold()
    if chosen not in FORMATS:
        raise se.InputError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    trial = Trial(model, treatments)
    for name in filter(_CONTROL.search, [*trial.genes, *trial.treatments]):
        raise se.InputError(f"{name!r} has a control character, which the file cannot hold")
    if chosen == "xmlbif":
        return _xmlbif(trial)
    if view is None:
        view = "structural" if chosen == "dagitty" else "genes"
    writers = {"graphml": _graphml, "dot": _dot, "dagitty": _dagitty}
    return writers[chosen](_graph_with_treatments(trial, view))


def _graph_with_treatments(trial: Trial, view: str) -> nx.DiGraph:
    model = trial.model
    graph = model.graph(view)
    if graph.graph["view"] == "structural":
        return _structural_with_treatments(trial) if trial.treatments else graph
    natural = model.untreated.graph(view)
    for name, interventions in trial.treatments.items():
        treated = model.untreated.intervene(*interventions).graph(view)
        for edge in sorted(treated.edges - natural.edges - graph.edges):
            graph.add_edge(*edge, **treated.edges[edge])
        if graph.graph["view"] == "genes":
            targets = [gene for gene in trial.genes if name in trial.on(gene).switches]
        else:
            targets = [node for node, replaced in treated.nodes(data="replaced") if replaced]
        require_new(name, graph)
        graph.add_node(name, **_treatment(trial, name))
        graph.add_edges_from(((name, target) for target in targets), kind="treatment")
    return graph


def _structural_with_treatments(trial: Trial) -> nx.DiGraph:
    """A treatment enters the equations where the coin of a Chance would."""
    model, coins = trial.model, {}
    for name, interventions in trial.treatments.items():
        for intervention in interventions:
            model = model.intervene(se.Chance(intervention, 0.5))
            coins[f"coin({len(model.interventions)})"] = name
    graph = model.graph("structural")
    for name in trial.treatments:
        require_new(name, graph)
    graph = nx.relabel_nodes(graph, coins)
    graph.graph["interventions"] = "; ".join(map(str, trial.model.interventions))
    for name in trial.treatments:
        graph.add_node(name, **_treatment(trial, name))
        graph.add_edges_from(list(graph.out_edges(name)), kind="treatment")
    for entry in trial.entries:
        if entry.treatment and entry.coin:
            graph.add_node(entry.coin, kind="coin", label=entry.coin, replaced=False)
            children = list(graph.succ[entry.treatment])
            graph.add_edges_from(((entry.coin, child) for child in children), kind="coin")
    return graph


def _treatment(trial: Trial, name: str) -> dict[str, Any]:
    interventions = "; ".join(map(str, trial.treatments[name]))
    return {"kind": "treatment", "label": name, "replaced": False, "interventions": interventions}


def _graphml(graph: nx.DiGraph) -> str:
    return _XML_DECLARATION + "\n".join(nx.generate_graphml(graph)) + "\n"


def _dot(graph: nx.DiGraph) -> str:
    lines = [f"{_dot_text(node)} {_dot_list(_node_style(d))}" for node, d in graph.nodes(data=True)]
    lines += [
        f"{_dot_text(source)} -> {_dot_text(target)} {_dot_list(_edge_style(data))}"
        for source, target, data in graph.edges(data=True)
    ]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _node_style(node: Mapping[str, Any]) -> dict[str, Any]:
    # Graphviz reads entities such as &lt; in a label.
    style = {**node, "label": node["label"].replace("&", "&amp;")}
    if node["kind"] in ("treatment", "coin"):
        style["shape"] = "box"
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


def _dagitty(graph: nx.DiGraph) -> str:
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
    lines = [_quoted(node) + roles.get(kind, "") for node, kind in graph.nodes(data="kind")]
    lines += [f"{_quoted(source)} -> {_quoted(target)}" for source, target in graph.edges]
    return "dag {\n" + "".join(f"{line}\n" for line in lines) + "}\n"


def _xmlbif(trial: Trial) -> str:
    """pgmpy's own writer turns the states +8q and -8q into one, and is slow on a large table."""
    tables = tables_of(trial)
    numbers = sum(table.values.size for table in tables.values())
    se.require_memory(numbers * _BYTES_OF_A_NUMBER, "this XMLBIF file", "use fewer genes")
    root = ElementTree.Element("BIF", VERSION="0.3")
    network = ElementTree.SubElement(root, "NETWORK")

    def write(parent: ElementTree.Element, tag: str, *texts: object) -> None:
        for text in texts:
            ElementTree.SubElement(parent, tag).text = str(text)

    write(network, "NAME", trial.model.family)
    for node, table in tables.items():
        variable = ElementTree.SubElement(network, "VARIABLE", TYPE="nature")
        write(variable, "NAME", node)
        write(variable, "OUTCOME", *table.states)
    for node, table in tables.items():
        definition = ElementTree.SubElement(network, "DEFINITION")
        write(definition, "FOR", node)
        write(definition, "GIVEN", *table.parents)
        write(
            definition,
            "TABLE",
            " ".join(map(repr, np.moveaxis(table.values, 0, -1).ravel().tolist())),
        )
    ElementTree.indent(root)
    return _XML_DECLARATION + ElementTree.tostring(root, encoding="unicode") + "\n"
