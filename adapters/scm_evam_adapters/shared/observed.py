"""The observed view: treatments and covariates cause the genotype, and genes are read from it."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import LOG, require_new
from scm_evam_adapters.shared.switched_model import SwitchedModel


def observed_graph(switched: SwitchedModel) -> nx.DiGraph:
    """Parents come before their children.

    Covariates go together in a cohort, and no hidden node may explain that, so each points to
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
    order = sorted(states, key=lambda name: is_category(states[name]))
    if len(order) > 1:
        LOG.info(
            "Each covariate has an arrow to the later ones, which DoWhy takes for a cause: "
            f"{', '.join(order)}. add_variable gives one other causes."
        )
    for place, name in enumerate(order):
        add(name, "covariate", order[:place])
    add(node_names.GENOTYPE, "observed", list(graph))
    for node in (*switched.gene_nodes.values(), *([node_names.EXTINCT] if switched.risks else [])):
        add(node, "observed", [node_names.GENOTYPE])
    return graph


def is_category(states: Sequence[str | float]) -> bool:
    return isinstance(states[0], str) or set(states) <= {0, 1}


def strata_of(switched: SwitchedModel) -> pd.DataFrame:
    """A row for each stratum and a column for each covariate."""
    assert switched.covariates
    return pd.DataFrame(list(switched.covariates.strata), columns=list(switched.covariates.names))


def nearest(numbers: ArrayLike, centres: ArrayLike) -> NDArray[np.float64]:
    """The nearest of the ascending `centres` to each number."""
    points = np.asarray(centres, dtype=float)
    return points[np.searchsorted((points[1:] + points[:-1]) / 2, np.asarray(numbers, float))]
