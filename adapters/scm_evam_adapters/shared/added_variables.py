"""Variables around an exported model: what is the same in pgmpy and in DoWhy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import scm_evam as se
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import Floats, checked_probabilities, require_new
from scm_evam_adapters.shared.switched_model import SwitchedModel

ParentFunction = float | Callable[[pd.DataFrame], ArrayLike]


@dataclass(frozen=True, eq=False)
class AddedVariable:
    """`parents` maps each name as the user wrote it to its node."""

    name: str
    parents: Mapping[str, str]
    probability: ParentFunction | None = None
    mean: ParentFunction | None = None
    sd: float = 1.0
    mechanism: Any = None
    data: pd.DataFrame | None = None
    survival: str | None = None

    def chances(self, parents: pd.DataFrame) -> Floats:
        assert self.probability is not None
        return checked_probabilities(self.name, evaluated(self.probability, parents, self.name))


def evaluated(formula: ParentFunction, parents: pd.DataFrame, name: str) -> Floats:
    """A number for each row, from a constant or from a function of the labelled parents."""
    try:
        values = formula(parents) if callable(formula) else formula
        return np.broadcast_to(np.asarray(values, dtype=float), len(parents))
    except se.InputError as error:
        raise error.at(repr(name)) from None
    except (KeyError, TypeError, ValueError) as error:
        raise se.InputError(
            f"the formula of {name!r} must turn a DataFrame with the columns {list(parents)} into "
            f"a number for each row, but it gave {type(error).__name__}: {error}"
        ) from error


def remember_model(graph: nx.DiGraph, switched: SwitchedModel) -> None:
    """Note which nodes are the model's own. Graph attributes outlive both libraries' copies."""
    free = [*switched.treatments, *(switched.covariate_states if switched.is_observed else ())]
    fixed = frozenset(graph).difference(free)
    graph.graph.update(switched.remarks, switched=switched, genes=switched.gene_nodes, fixed=fixed)


def graph_of(study: Any) -> nx.DiGraph:
    """pgmpy's network is a graph; DoWhy's model has one."""
    graph = study if isinstance(study, nx.DiGraph) else getattr(study, "graph", None)
    if not isinstance(graph, nx.DiGraph) or "fixed" not in graph.graph:
        raise se.InputError(f"expected what to_pgmpy or to_dowhy gives, not {type(study).__name__}")
    return graph


def hidden_nodes(graph: nx.DiGraph) -> list[str]:
    """The nodes that no clinic can see."""
    switched, fixed = graph.graph["switched"], graph.graph["fixed"]
    seen = {*switched.gene_nodes.values(), *switched.covariate_states, node_names.EXTINCT}
    return [] if switched.is_observed else [n for n in graph if n in fixed and n not in seen]


def parent_nodes(
    graph: nx.DiGraph, children: Sequence[str], parents: Sequence[str]
) -> dict[str, str]:
    """The node of each parent. A gene's name stands for its state in the sample."""
    listed = [parents] if isinstance(parents, str) else list(parents)
    nodes = {parent: graph.graph["genes"].get(parent, parent) for parent in listed}
    if len(set(nodes.values())) < len(listed):
        raise se.InputError(f"the parents {listed} name one variable twice")
    for parent, node in nodes.items():
        if node not in graph:
            raise se.InputError(f"unknown parent {parent!r}; name a gene, or add that one first")
        for child in children:
            if child in graph and nx.has_path(graph, child, node):
                raise se.InputError(f"{parent!r} cannot be a parent of {child!r}, which causes it")
    return nodes


def require_free(graph: nx.DiGraph, name: str) -> None:
    if name in graph.graph["fixed"] or name in graph.graph["genes"]:
        raise se.InputError(
            f"{name!r} belongs to the model, whose mechanisms stay as they are; to act on a gene, "
            "export with treatments= and give that treatment its causes"
        )
    require_new(name, ())
