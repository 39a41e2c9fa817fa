"""Models from a networkx graph or a pgmpy network."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam_adapters.tables import all_rows

_PARAMETERS = ("rate", "probability", "log_rate")
_FAMILIES = ("ot", "oncobn", "cbn", "hesbcn", "mhn", "omhn")


def from_networkx(graph: nx.DiGraph) -> se.SCM:
    """A model from a graph of genes, such as `model.graph()` gives.

    Every node has a `rate` (CBN, H-ESBCN) or a `probability` (OT, OncoBN), and may have a
    `relation`. Or each has a `log_rate`, and each edge a `log_effect` (MHN).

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


def from_pgmpy(network: Any) -> se.SCM:
    """An untimed model from a fitted network of 0/1 nodes.

    It is an OT or an OncoBN if every table is a restriction: 0 until all, or any, of the parents
    are present, and one probability after. Any other table is kept as it is, in a custom model
    whose `info["not_restrictions"]` says why for each node.
    """
    if not isinstance(network, nx.DiGraph) or not hasattr(network, "get_cpds"):
        raise se.InputError(f"expected a DiscreteBayesianNetwork, not {type(network).__name__}")
    if network.latents:
        raise se.InputError(
            f"node {min(network.latents)!r} is latent, but every node of an untimed model is a gene"
        )
    mechanisms: dict[str, Any] = {gene: _mechanism(network, gene) for gene in network}
    reasons = {g: _why_no_restriction(m) for g, m in mechanisms.items() if isinstance(m, se.Table)}
    if reasons:
        return se.SCM(mechanisms, se.Untimed(), info={"not_restrictions": reasons})
    tree = all(len(mechanism.parents) < 2 for mechanism in mechanisms.values())
    return se.SCM(mechanisms, se.Untimed(), "ot" if tree else "oncobn")


def _mechanism(network: Any, gene: str) -> se.Restriction | se.Table:
    cpd = network.get_cpds(gene)
    if cpd is None or not hasattr(cpd, "state_names"):
        raise se.InputError(f"node {gene!r} has no table; fit the network first")
    parents = tuple(cpd.variables[1:])
    if set(parents) != set(network.pred[gene]):
        raise se.InputError(f"the table of {gene!r} does not have the parents that its edges give")
    in_order = (_state_order(node, cpd.state_names[node]) for node in cpd.variables)
    absent, present = np.asarray(cpd.values)[np.ix_(*in_order)].reshape(2, -1)
    if not np.allclose(absent + present, 1, rtol=0, atol=1e-6):
        raise se.InputError(f"the table of {gene!r} has a column that does not sum to 1")
    rows = all_rows(len(parents))
    for relation in ("AND", "OR"):
        restriction = se.Restriction(float(present[-1]), parents, relation)
        if np.allclose(restriction.propensity(rows), present, rtol=1e-12, atol=0):
            return restriction
    return se.Table(parents, rows, present)


def _state_order(node: str, states: list[Any]) -> list[int]:
    """The places of the states 0 and 1, which a file keeps as text."""
    meanings = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}
    found = [meanings.get(str(state).casefold()) for state in states]
    if found not in ([0, 1], [1, 0]):
        raise se.InputError(
            f"node {node!r} has the states {np.array(states).tolist()}, but a gene has 0 and 1; "
            "if the data lacks one of them, fit with state_names"
        )
    return [found.index(0), found.index(1)]


def _why_no_restriction(table: se.Table) -> str:
    if table.values[0]:
        return f"it has probability {table.values[0]:.3g} where no parent is present"
    return "its probability is not one value wherever all, or any, of its parents are present"
