"""A model's graph with a node for each treatment."""

from typing import Any

import networkx as nx

import scm_evam as se
from scm_evam_adapters.shared.checks import require_new
from scm_evam_adapters.shared.switched_model import SwitchedModel


def graph_with_treatments(switched: SwitchedModel, view: str) -> nx.DiGraph:
    model = switched.model
    graph = model.graph(view)
    if graph.graph["view"] == "structural":
        return _structural_with_treatments(switched) if switched.treatments else graph
    natural = model.untreated.graph(view)
    for name, interventions in switched.treatments.items():
        treated = model.untreated.intervene(*interventions).graph(view)
        for edge in sorted(treated.edges - natural.edges - graph.edges):
            graph.add_edge(*edge, **treated.edges[edge])
        if graph.graph["view"] == "genes":
            targets = [gene for gene in switched.genes if name in switched.on(gene).nodes]
        else:
            targets = [node for node, replaced in treated.nodes(data="replaced") if replaced]
        require_new(name, graph)
        graph.add_node(name, **_treatment(switched, name))
        graph.add_edges_from(((name, target) for target in targets), kind="treatment")
    return graph


def _structural_with_treatments(switched: SwitchedModel) -> nx.DiGraph:
    """A treatment enters the equations where the coin of a Chance would."""
    model, coins = switched.model, {}
    for name, interventions in switched.treatments.items():
        for intervention in interventions:
            model = model.intervene(se.Chance(intervention, 0.5))
            coins[f"coin({len(model.interventions)})"] = name
    graph = model.graph("structural")
    for name in switched.treatments:
        require_new(name, graph)
    graph = nx.relabel_nodes(graph, coins)
    graph.graph["interventions"] = "; ".join(map(str, switched.model.interventions))
    for name in switched.treatments:
        graph.add_node(name, **_treatment(switched, name))
        graph.add_edges_from(list(graph.out_edges(name)), kind="treatment")
    for entry in switched.interventions:
        if entry.treatment and entry.coin:
            graph.add_node(entry.coin, kind="coin", label=entry.coin, replaced=False)
            children = list(graph.succ[entry.treatment])
            graph.add_edges_from(((entry.coin, child) for child in children), kind="coin")
    return graph


def _treatment(switched: SwitchedModel, name: str) -> dict[str, Any]:
    interventions = "; ".join(map(str, switched.treatments[name]))
    return {"kind": "treatment", "label": name, "replaced": False, "interventions": interventions}
