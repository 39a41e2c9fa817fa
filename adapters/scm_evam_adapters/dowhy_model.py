"""The structural causal model that DoWhy is given."""

from collections.abc import Iterable, Iterator
from typing import Any

import networkx as nx
import numpy as np
from dowhy import gcm
from dowhy.gcm.causal_mechanisms import StochasticModel
from dowhy.gcm.causal_models import CAUSAL_MECHANISM, PARENTS_DURING_FIT

import scm_evam as se
from scm_evam_adapters import names
from scm_evam_adapters.dowhy_mechanisms import Draw, Observed, Presence, WaitingTime, bits
from scm_evam_adapters.dowhy_race import Race, Raced, RacedSampling
from scm_evam_adapters.embedding import remember_model, require_free
from scm_evam_adapters.trial import (
    Trial,
    checked_probabilities,
    parents_of,
    require_new,
)

Nodes = Iterator[tuple[str, Any]]

EXPONENTIAL = Draw("standard_exponential")


class CausalModel(gcm.StructuralCausalModel):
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
        return Draw("binomial", n=1, p=self.chance).draw_samples(num_samples)

    def clone(self) -> "Coin":
        return Coin(self.chance)


def put(graph: nx.DiGraph, node: str, mechanism: Any, parents: Iterable[str]) -> None:
    """Give a node a mechanism that is ready for use, and the edges that go with it."""
    parents = sorted(parents)
    graph.add_node(node, **{CAUSAL_MECHANISM: mechanism, PARENTS_DURING_FIT: parents})
    graph.remove_edges_from(list(graph.in_edges(node)))
    graph.add_edges_from((parent, node) for parent in parents)


def causal_model_of(trial: Trial) -> CausalModel:
    graph = nx.DiGraph(trial=trial)
    for node, mechanism in (*_switches(trial), *_nodes(trial)):
        require_new(node, graph)
        put(graph, node, mechanism, getattr(mechanism, "parents", ()))
    remember_model(graph, trial)
    return CausalModel(graph)


def _switches(trial: Trial) -> Nodes:
    for node, chance in trial.priors.items():
        yield node, Coin(chance) if node in trial.treatments else Draw("binomial", n=1, p=chance)


def _nodes(trial: Trial) -> Nodes:
    if isinstance(trial.model.clock, se.Untimed):
        return _untimed(trial)
    # One time for each gene tells its history only where nothing comes back to change it.
    simple = len(trial.moments) == 1 and nx.is_directed_acyclic_graph(trial.acting)
    if isinstance(trial.model.clock, se.Timed) and simple and not trial.dangers:
        return _with_times(trial)
    return _raced(trial)


def _untimed(trial: Trial) -> Nodes:
    for gene in trial.causal_order():
        presence = Presence(trial, gene)
        if presence.parents:
            yield gene, presence
        else:
            mechanism = trial.phase(frozenset()).mechanisms[gene]
            chance = se.propensities(mechanism, np.zeros((1, 0), dtype=bool), gene)
            yield gene, Draw("binomial", n=1, p=checked_probabilities(gene, chance)[0])


def _with_times(trial: Trial) -> Nodes:
    for gene in trial.causal_order():
        yield names.threshold(gene), EXPONENTIAL
        yield names.time(gene), WaitingTime(trial, gene, trial.acting.pred[gene])
    if trial.samplers:
        yield names.SAMPLING_THRESHOLD, EXPONENTIAL
        yield names.SAMPLING, WaitingTime(trial, None, parents_of(trial.samplers))
    else:
        yield names.SAMPLING, EXPONENTIAL
    for gene in trial.genes:
        yield names.observed(gene), Observed(gene)


def _raced(trial: Trial) -> Nodes:
    race = Race(trial)
    if race.is_stepped:
        yield from ((node, EXPONENTIAL) for node in race.races())
        yield from ((node, Draw("random")) for node in race.successes())
        yield names.SAMPLING, Draw("choice", a=len(trial.step_weights), p=trial.step_weights)
    else:
        yield from ((node, EXPONENTIAL) for gene in trial.genes for node in race.thresholds(gene))
        if trial.samplers:
            yield names.SAMPLING_THRESHOLD, EXPONENTIAL
        yield names.SAMPLING, RacedSampling(race) if trial.samplers else EXPONENTIAL
    if trial.dangers:
        yield names.EXTINCT, Raced(race)
    for gene in trial.genes:
        yield names.observed(gene), Raced(race, gene)
