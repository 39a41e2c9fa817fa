"""A model from a fitted pgmpy network."""

from typing import Any

import networkx as nx
import numpy as np

import scm_evam as se
from scm_evam_adapters.shared.checks import STATE_OF_WORD
from scm_evam_adapters.shared.genotypes import all_rows


def from_pgmpy(network: Any) -> se.SCM:
    """Make an untimed model from a fitted Bayesian network of 0/1 nodes.

    Parameters
    ----------
    network : pgmpy.models.DiscreteBayesianNetwork
        A network in which every node is a gene and has a table.

    Returns
    -------
    SCM
        An OT or an OncoBN if every table is a restriction: 0 until all, or any, of the parents are
        present, and one probability after that. Any other table is kept as it is, in a custom
        model whose `info["not_restrictions"]` says why for each node.

    Raises
    ------
    InputError
        If a node is latent, has no table, or has states other than 0 and 1.

    Examples
    --------
    >>> from scm_evam_adapters import to_pgmpy
    >>> from_pgmpy(to_pgmpy(se.ot({"A": [], "B": ["A"]}, {"A": 0.5, "B": 0.2})))
    <OT of 2 genes: A, B>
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
    found = [STATE_OF_WORD.get(str(state).casefold()) for state in states]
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
