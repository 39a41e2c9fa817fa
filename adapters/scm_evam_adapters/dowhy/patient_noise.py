"""What DoWhy needs to know of real patients and no clinic can see: their noise and hidden nodes."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam_adapters.dowhy.mechanisms import has_noise, mechanism_of, prior_noise, solved
from scm_evam_adapters.dowhy.tumour_noise import cohort_noise, tumour_noise
from scm_evam_adapters.dowhy.user_equations import SurvivalTime
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.added_variables import hidden_nodes
from scm_evam_adapters.shared.columns import spelled
from scm_evam_adapters.shared.genotypes import genes_in
from scm_evam_adapters.shared.switched_model import SwitchedModel


@contextmanager
def seeded(*seeds: int) -> Iterator[None]:
    """gcm's mechanisms draw from NumPy's global state, which the caller gets back as it was."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(np.random.default_rng([*map(int, seeds), 1]).integers(1 << 32))  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


def patient_noise(
    graph: nx.DiGraph, genotype: str | Collection[str], given: Mapping[str, Any], n: int
) -> pd.DataFrame:
    switched: SwitchedModel = graph.graph["switched"]
    if switched.is_observed:
        raise se.InputError(
            "noise_data takes the full view; in the observed view, give gcm the patient's row of "
            "patient_table, repeated, as observed_data"
        )
    named = (one for one in switched.variables if one.name in given)
    patient = {one.name: spelled(one, [given[one.name]]).item() for one in named}
    known = _known(graph, {node: given[node] for node in given if node not in patient})
    columns = tumour_noise(graph, genotype, known | patient, n)
    present = genes_in(genotype, switched.genes) if isinstance(genotype, str) else genotype
    seen = {node: int(gene in present) for gene, node in switched.gene_nodes.items()}
    values = known | patient | seen | {node_names.EXTINCT: 0}
    columns |= {node: _explaining(graph, node, values, n) for node in known}
    return pd.DataFrame(
        {node: columns[node] if node in columns else prior_noise(graph, node, n) for node in graph}
    )


def completed(
    graph: nx.DiGraph, table: pd.DataFrame, source: pd.DataFrame, genotypes: np.ndarray, seed: int
) -> pd.DataFrame:
    """The table with its censored times run on, and a draw of each hidden node."""
    for node in graph.nodes - graph.graph["fixed"]:
        _require_seen_parents(graph, node, table)
    # Two tables that are compared must not share their random numbers.
    with seeded(seed, pd.util.hash_pandas_object(table).sum() % (1 << 32)):
        for node in nx.topological_sort(graph):
            mechanism = mechanism_of(graph, node)
            if isinstance(mechanism, SurvivalTime) and mechanism.endpoint:
                events = se.survival(source, mechanism.endpoint)["event"][table.index] == 1
                times = table[node].to_numpy()
                table[node] = mechanism.completed(_arrays(table), times, events.to_numpy())
        if graph.graph["switched"].is_observed:
            return table
        return _with_hidden_nodes(graph, table, genotypes)


def _with_hidden_nodes(
    graph: nx.DiGraph, table: pd.DataFrame, genotypes: np.ndarray
) -> pd.DataFrame:
    """The tumours that cannot occur are left out."""
    own = [node for node in graph if node in graph.graph["fixed"]]
    outside = nx.node_boundary(graph.reverse(copy=False), own)
    causes = table[sorted({*outside, *graph.graph["switched"].covariate_states})]
    noisy = [node for node in own if has_noise(graph, node)]
    noise = cohort_noise(graph, genotypes, _arrays(causes), noisy).set_axis(table.index).dropna()
    table = table.loc[noise.index]
    values = solved(graph, _arrays(noise), _arrays(table), len(table))
    return table.assign(**{node: values[node] for node in hidden_nodes(graph)})


def _arrays(table: pd.DataFrame) -> dict[str, np.ndarray]:
    return {node: table[node].to_numpy() for node in table}


def _known(graph: nx.DiGraph, given: Mapping[str, Any]) -> dict[str, Any]:
    """All that acts on the genes must be known, or the genotype would be evidence about it too."""
    fixed = graph.graph["fixed"]
    for node in given:
        if node not in graph or node in fixed:
            raise se.InputError(f"given names {node!r}, which is no treatment or added variable")
    treatments = graph.graph["switched"].treatments
    known = {node: 0 for node in treatments if not graph.pred[node]} | dict(given)
    for parent, child in graph.edges:
        if parent not in fixed and parent not in known and (child in fixed or child in known):
            raise se.InputError(f"given needs a value for {parent!r}, which acts on {child!r}")
    return known


def _require_seen_parents(graph: nx.DiGraph, node: str, seen: Collection[str]) -> None:
    """Else its value would be evidence about the tumour's noise, which the draws do not weigh."""
    if unseen := [parent for parent in sorted(graph.pred[node]) if parent not in seen]:
        raise se.InputError(f"{node!r} cannot be given: its parent {unseen[0]!r} is not observed")


def _explaining(graph: nx.DiGraph, node: str, values: Mapping[str, Any], n: int) -> np.ndarray:
    """Noise under which an added variable takes the value that was seen."""
    mechanism, parents = mechanism_of(graph, node), sorted(graph.pred[node])
    if not parents:
        return np.full(n, values[node])
    _require_seen_parents(graph, node, values)
    if not hasattr(mechanism, "estimate_noise"):
        raise se.InputError(f"{node!r} cannot be given: its mechanism does not tell its noise")
    rows = pd.DataFrame({parent: values[parent] for parent in parents}, range(n))
    return mechanism.estimate_noise(np.full(n, values[node]), rows.to_numpy()).ravel()
