"""The observed view: treatments and covariates cause the genotype, and genes are read from it."""

import itertools
from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import scm_evam as se
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import require_new
from scm_evam_adapters.shared.switched_model import SwitchedModel

WILD_TYPE, DIED_OUT = "WT", "(extinct)"


def observed_graph(switched: SwitchedModel) -> nx.DiGraph:
    """Parents come before their children.

    Covariates go together in a cohort, and no hidden node may explain that, so each is a cause of
    the later ones. Numbers such as age come first, since they are seldom the effect of another.
    """
    graph = nx.DiGraph(view="observed")

    def add(node: str, kind: str, parents: Sequence[str] = ()) -> None:
        require_new(node, graph)
        graph.add_node(node, kind=kind, label=node, replaced=False)
        graph.add_edges_from(((parent, node) for parent in parents), kind="dependence")

    for name in switched.treatments:
        add(name, "treatment")
    states = switched.covariate_states
    order = sorted(states, key=lambda n: isinstance(states[n][0], str) or len(states[n]) < 3)
    for place, name in enumerate(order):
        add(name, "covariate", order[:place])
    add(node_names.GENOTYPE, "observed", list(graph))
    for node in (*switched.gene_nodes.values(), *([node_names.EXTINCT] if switched.risks else [])):
        add(node, "observed", [node_names.GENOTYPE])
    return graph


def strata_of(switched: SwitchedModel) -> pd.DataFrame:
    """A row for each stratum and a column for each covariate."""
    assert switched.covariates
    return pd.DataFrame(list(switched.covariates.strata), columns=list(switched.covariates.names))


def nearest(numbers: Sequence[float], centres: Sequence[float]) -> NDArray[np.float64]:
    """The nearest of the ascending `centres` to each number."""
    points = np.asarray(centres, dtype=float)
    return points[np.searchsorted((points[1:] + points[:-1]) / 2, np.asarray(numbers, float))]


def labels_of(present: NDArray[np.bool_], genes: Sequence[str]) -> np.ndarray:
    """The label of each row of genes."""
    packed = np.ascontiguousarray(np.packbits(present, axis=1))
    _, first, which = np.unique(packed.view(f"S{packed.shape[1]}").ravel(), True, True)
    rows = present[first].tolist()
    labels = [", ".join(itertools.compress(genes, row)) or WILD_TYPE for row in rows]
    return np.array(labels, dtype=object)[which]


def genes_in(label: object, genes: Sequence[str]) -> frozenset[str]:
    """An extinct tumour has none."""
    if label in (WILD_TYPE, DIED_OUT):
        return frozenset()
    named = frozenset(map(str.strip, str(label).split(",")))
    if not named.issubset(genes):
        raise se.InputError(
            f"{label!r} is no genotype of this model; write genes joined by commas, or {WILD_TYPE}"
        )
    return named
