"""The structural causal model that DoWhy is given."""

from collections.abc import Iterable, Iterator
from typing import Any

import networkx as nx
import numpy as np
from dowhy import gcm
from dowhy.gcm.causal_mechanisms import StochasticModel
from dowhy.gcm.causal_models import CAUSAL_MECHANISM, PARENTS_DURING_FIT

import scm_evam as se
from scm_evam_adapters.dowhy.covariates import require_lasting_effects
from scm_evam_adapters.dowhy.equations import (
    Observed,
    OfStratum,
    Presence,
    RandomRoot,
    SamplingTime,
    WaitingTime,
    bits,
)
from scm_evam_adapters.dowhy.simulated import SimulatedSampling, SimulatedState, Simulation
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.added_variables import remember_model, require_free
from scm_evam_adapters.shared.checks import checked_probabilities, require_new
from scm_evam_adapters.shared.switched_model import SwitchedModel, parents_of

Nodes = Iterator[tuple[str, Any]]

EXPONENTIAL = RandomRoot("standard_exponential")


class ProtectedCausalModel(gcm.StructuralCausalModel):
    """A StructuralCausalModel that will not have the model's own mechanisms replaced."""

    def set_causal_mechanism(self, node: Any, mechanism: Any) -> None:
        if node in self.graph.graph["fixed"]:
            require_free(self.graph, node)
        super().set_causal_mechanism(node, mechanism)


class Coin(StochasticModel):
    """A 0/1 root that can be fitted."""

    def __init__(self, chance: float) -> None:
        self.chance = chance

    def fit(self, X: np.ndarray) -> None:
        self.chance = float(bits("the data of a 0/1 variable", X).mean())

    def draw_samples(self, num_samples: int) -> np.ndarray:
        return RandomRoot("binomial", n=1, p=self.chance).draw_samples(num_samples)

    def clone(self) -> "Coin":
        return Coin(self.chance)


def set_node(graph: nx.DiGraph, node: str, mechanism: Any, parents: Iterable[str]) -> None:
    """Give a node a mechanism that is ready for use, and the edges that go with it."""
    parents = sorted(parents)
    graph.add_node(node, **{CAUSAL_MECHANISM: mechanism, PARENTS_DURING_FIT: parents})
    graph.remove_edges_from(list(graph.in_edges(node)))
    graph.add_edges_from((parent, node) for parent in parents)


def causal_model_of(switched: SwitchedModel) -> ProtectedCausalModel:
    graph = nx.DiGraph(switched=switched)
    for node, mechanism in (*_switches(switched), *_covariates(switched), *_nodes(switched)):
        require_new(node, graph)
        set_node(graph, node, mechanism, getattr(mechanism, "parents", ()))
    remember_model(graph, switched)
    return ProtectedCausalModel(graph)


def _switches(switched: SwitchedModel) -> Nodes:
    for node, chance in switched.switch_chances.items():
        yield (
            node,
            Coin(chance) if node in switched.treatments else RandomRoot("binomial", n=1, p=chance),
        )


def _covariates(switched: SwitchedModel) -> Nodes:
    if covariates := switched.covariates:
        require_lasting_effects(switched)
        yield (
            node_names.STRATUM,
            RandomRoot("choice", a=len(covariates.shares), p=covariates.shares),
        )
        for column, name in enumerate(covariates.names):
            yield name, OfStratum([stratum[column] for stratum in covariates.strata])


def _nodes(switched: SwitchedModel) -> Nodes:
    if not switched.model.clock.has_time:
        return _untimed(switched)
    # One time for each gene tells its history only where nothing comes back to change it.
    simple = len(switched.moments) == 1 and nx.is_directed_acyclic_graph(switched.gene_graph)
    if switched.model.clock.has_rates and simple and not switched.risks:
        return _with_times(switched)
    return _simulated(switched)


def _sampling_time(switched: SwitchedModel) -> StochasticModel:
    law = switched.model.clock.sampling_law
    return SamplingTime(law) if law else EXPONENTIAL


def _untimed(switched: SwitchedModel) -> Nodes:
    for gene in switched.causal_order():
        presence = Presence(switched, gene)
        if presence.parents:
            yield gene, presence
        else:
            mechanism = switched.phase(frozenset()).mechanisms[gene]
            chance = se.propensities(mechanism, np.zeros((1, 0), dtype=bool), gene)
            yield gene, RandomRoot("binomial", n=1, p=checked_probabilities(gene, chance)[0])


def _with_times(switched: SwitchedModel) -> Nodes:
    for gene in switched.causal_order():
        yield node_names.threshold(gene), EXPONENTIAL
        yield node_names.time(gene), WaitingTime(switched, gene, switched.gene_graph.pred[gene])
    if switched.observation_mechanisms:
        yield node_names.SAMPLING_THRESHOLD, EXPONENTIAL
        yield (
            node_names.SAMPLING,
            WaitingTime(switched, None, parents_of(switched.observation_mechanisms)),
        )
    else:
        yield node_names.SAMPLING, _sampling_time(switched)
    for gene in switched.genes:
        yield node_names.observed(gene), Observed(gene)


def _simulated(switched: SwitchedModel) -> Nodes:
    simulation = Simulation(switched)
    if simulation.is_stepped:
        yield from ((node, EXPONENTIAL) for node in simulation.races())
        yield from ((node, RandomRoot("random")) for node in simulation.successes())
        yield (
            node_names.SAMPLING,
            RandomRoot("choice", a=len(switched.step_weights), p=switched.step_weights),
        )
    else:
        yield from (
            (node, EXPONENTIAL) for gene in switched.genes for node in simulation.thresholds(gene)
        )
        if switched.observation_mechanisms:
            yield node_names.SAMPLING_THRESHOLD, EXPONENTIAL
        yield (
            node_names.SAMPLING,
            SimulatedSampling(simulation)
            if switched.observation_mechanisms
            else _sampling_time(switched),
        )
    if switched.risks:
        yield node_names.EXTINCT, SimulatedState(simulation)
    for gene in switched.genes:
        yield node_names.observed(gene), SimulatedState(simulation, gene)
