"""A model from a networkx graph."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import pandas as pd

import scm_evam as se

_PARAMETERS = ("rate", "probability", "log_rate")
_FAMILIES = ("ot", "oncobn", "cbn", "hesbcn", "mhn", "omhn")


def from_networkx(graph: nx.DiGraph) -> se.SCM:
    """Make a model from a graph of genes, such as `model.graph()` gives.

    Parameters
    ----------
    graph : networkx.DiGraph
        Every node has a `rate` (CBN, H-ESBCN) or a `probability` (OT, OncoBN), and may have a
        `relation`. For an MHN, every node has a `log_rate` and every edge a `log_effect`.

    Returns
    -------
    SCM
        The model, with the genes that the graph records as killed, inactivated or activated.

    Raises
    ------
    InputError
        If a parameter is missing, restrictions form a cycle, or the graph comes from a family or
        an intervention that a graph cannot hold.

    Examples
    --------
    >>> graph = nx.DiGraph([("A", "B")])
    >>> nx.set_node_attributes(graph, {"A": 2.0, "B": 0.5}, "rate")
    >>> from_networkx(graph)
    <CBN of 2 genes: A, B>
    """
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise se.InputError(f"expected a networkx.DiGraph, not {type(graph).__name__}")
    if graph.graph.get("view", "genes") != "genes":
        raise se.InputError("only the graph of the view 'genes' holds a model's parameters")
    family = graph.graph.get("family")
    if family not in (None, *_FAMILIES):
        raise se.InputError(
            f"a graph does not hold the mechanisms of the family {family!r}; use scm_evam.write"
        )
    if "covariate" in nx.get_node_attributes(graph, "kind").values():
        raise se.InputError("a graph does not hold the strata of covariates; use scm_evam.write")
    if nx.get_node_attributes(graph, "loss_equation") or nx.get_node_attributes(graph, "loss_rate"):
        raise se.InputError("a graph does not hold the losses of a model; use scm_evam.write")
    parameter = _parameter_of(graph)
    values = dict(graph.nodes(data=parameter))
    model = _mhn(graph, values) if parameter == "log_rate" else _dag(graph, parameter, values)
    holds = [hold(gene) for gene in graph for hold in (se.Kill, se.Inactivate, se.Activate)]
    known: dict[str, Any] = {str(hold): hold for hold in holds}
    for text in filter(None, graph.graph.get("interventions", "").split("; ")):
        if text not in known:
            raise se.InputError(
                f"a graph does not hold the intervention {text!r}; take the graph of "
                "model.untreated, and intervene again"
            )
        model = model.intervene(known[text])
    return model


def _parameter_of(graph: nx.DiGraph) -> str:
    found = [name for name in _PARAMETERS if nx.get_node_attributes(graph, name)]
    if len(found) != 1:
        raise se.InputError(f"give every node the same one attribute of {', '.join(_PARAMETERS)}")
    for gene, value in graph.nodes(data=found[0]):
        if value is None:
            raise se.InputError(f"node {gene!r} has no {found[0]}; every node must be a gene")
    return found[0]


def _dag(graph: nx.DiGraph, parameter: str, values: Mapping[str, float]) -> se.SCM:
    parents = {gene: _needs(graph, gene) for gene in graph}
    relations = nx.get_node_attributes(graph, "relation")
    family = graph.graph.get("family")
    if parameter == "rate":
        model = se.hesbcn(parents, values, relations)
        plain = all(rule.relation == "AND" for rule in model.natural.values())  # type: ignore[attr-defined]
        return se.cbn(parents, values) if plain and family != "hesbcn" else model
    tree = all(len(needs) < 2 for needs in parents.values())
    return (
        se.ot(parents, values)
        if tree and family != "oncobn"
        else se.oncobn(parents, values, relations)
    )


def _needs(graph: nx.DiGraph, gene: str) -> list[str]:
    """The edges decide. Vetoes follow from the relations, and a do's cut edges are put back."""
    node = graph.nodes[gene]
    recorded = [parent for parent in node.get("needs", "").split(", ") if parent in graph]
    edges = [parent for parent, edge in graph.pred[gene].items() if edge.get("kind") != "veto"]
    kept = {*edges, *node.get("cut_parents", "").split(", ")}
    return list(dict.fromkeys([*(parent for parent in recorded if parent in kept), *edges]))


def _mhn(graph: nx.DiGraph, log_rates: Mapping[str, float]) -> se.SCM:
    log_theta = pd.DataFrame(0.0, index=list(graph), columns=list(graph), dtype=object)
    for acting, affected, effect in graph.edges(data="log_effect"):
        if effect is None or acting == affected:
            raise se.InputError(
                f"the edge {acting!r} -> {affected!r} needs a log_effect and two genes"
            )
        log_theta.loc[affected, acting] = effect
    for gene, log_rate in log_rates.items():
        log_theta.loc[gene, gene] = log_rate
    return se.mhn(log_theta, nx.get_node_attributes(graph, "log_observation_effect") or None)
