"""The structural causal model that DoWhy is given, and the nodes of its full view."""

from collections.abc import Iterable, Iterator
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from dowhy import gcm
from dowhy.gcm.causal_mechanisms import StochasticModel

import scm_evam as se
from scm_evam_adapters.dowhy.covariates import LevelOfStratum, OfStratum
from scm_evam_adapters.dowhy.equations import Observed, Presence, SamplingTime, WaitingTime
from scm_evam_adapters.dowhy.mechanisms import (
    EXPONENTIAL,
    UNIFORM,
    Mechanism,
    RandomRoot,
    set_node,
)
from scm_evam_adapters.dowhy.shares import Choice, Coin
from scm_evam_adapters.dowhy.simulated import SimulatedSampling, SimulatedState, Simulation
from scm_evam_adapters.dowhy.user_equations import ScaledThreshold
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.added_variables import remember_model, require_free
from scm_evam_adapters.shared.checks import checked_probabilities, require_new
from scm_evam_adapters.shared.switched_model import SwitchedModel, parents_of

Nodes = Iterator[tuple[str, Any]]


class ProtectedCausalModel(gcm.InvertibleStructuralCausalModel):
    """A StructuralCausalModel that will not have the model's own mechanisms replaced or fitted."""

    def set_causal_mechanism(self, node: Any, mechanism: Any) -> None:
        if node in self.graph.graph["fixed"]:
            require_free(self.graph, node)
        super().set_causal_mechanism(node, mechanism)

    def causal_mechanism(self, node: Any) -> Any:
        mechanism = super().causal_mechanism(node)
        if isinstance(mechanism, Mechanism):
            return mechanism.as_in_study(is_held=node in self.graph.graph["fixed"])
        return mechanism


def causal_model_of(
    switched: SwitchedModel, nodes: Iterable[tuple[str, Any]]
) -> ProtectedCausalModel:
    graph = nx.DiGraph(switched=switched)
    for node, mechanism in nodes:
        require_new(node, graph)
        set_node(graph, node, mechanism, getattr(mechanism, "parents", ()))
    remember_model(graph, switched)
    return ProtectedCausalModel(graph)


def full_nodes(switched: SwitchedModel) -> list[tuple[str, Any]]:
    switched.require_no_losses()
    return [*_switches(switched), *_covariates(switched), *_nodes(switched)]


def scale_thresholds(graph: nx.DiGraph, scaling: ScaledThreshold) -> None:
    for moment in graph.graph["switched"].moments:
        if (node := node_names.threshold(scaling.name, moment)) in graph:
            set_node(graph, node, scaling, scaling.parents)


def _switches(switched: SwitchedModel) -> Nodes:
    for node, chance in switched.switch_chances.items():
        is_free = node in switched.treatments
        yield node, Coin(chance) if is_free else RandomRoot("binomial", n=1, p=chance)


def _covariates(switched: SwitchedModel) -> Nodes:
    if covariates := switched.covariates:
        yield node_names.STRATUM, Choice(pd.Series(covariates.shares))
        for column, one in enumerate(covariates.variables):
            kind = LevelOfStratum if one.levels else OfStratum
            yield one.name, kind(one, [stratum[column] for stratum in covariates.strata])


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
        causes = parents_of(switched.observation_mechanisms)
        yield node_names.SAMPLING, WaitingTime(switched, None, causes)
    else:
        yield node_names.SAMPLING, _sampling_time(switched)
    for gene in switched.genes:
        yield node_names.observed(gene), Observed(gene)


def _simulated(switched: SwitchedModel) -> Nodes:
    simulation = Simulation(switched)
    if simulation.is_stepped:
        yield from ((node, EXPONENTIAL) for node in simulation.races())
        yield from ((node, UNIFORM) for node in simulation.successes())
        weights = switched.step_weights
        yield node_names.SAMPLING, RandomRoot("choice", a=len(weights), p=weights)
    else:
        for gene in switched.genes:
            yield from ((node, EXPONENTIAL) for node in simulation.thresholds(gene))
        if switched.observation_mechanisms:
            yield node_names.SAMPLING_THRESHOLD, EXPONENTIAL
            yield node_names.SAMPLING, SimulatedSampling(simulation)
        else:
            yield node_names.SAMPLING, _sampling_time(switched)
    if switched.risks:
        yield node_names.EXTINCT, SimulatedState(simulation)
    for gene in switched.genes:
        yield node_names.observed(gene), SimulatedState(simulation, gene)
