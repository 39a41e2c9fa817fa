"""Adding variables around a DoWhy export."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd
from dowhy import gcm
from dowhy.gcm.causal_mechanisms import ConditionalStochasticModel, StochasticModel

import scm_evam as se
from scm_evam_adapters.dowhy.causal_model import scale_thresholds
from scm_evam_adapters.dowhy.mechanisms import mechanism_of, set_node
from scm_evam_adapters.dowhy.observed import Genotype
from scm_evam_adapters.dowhy.shares import Coin
from scm_evam_adapters.dowhy.user_equations import (
    Binary,
    Classifier,
    Normal,
    NormalRoot,
    ScaledThreshold,
    SurvivalTime,
)
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.added_variables import (
    AddedVariable,
    ParentFunction,
    evaluated,
    parent_nodes,
)
from scm_evam_adapters.shared.checks import LOG
from scm_evam_adapters.shared.columns import columns_for


def add_to_causal_model(graph: nx.DiGraph, variable: AddedVariable) -> None:
    name, labels, parents = variable.name, variable.parents, sorted(variable.parents.values())
    is_number = variable.mean is not None or variable.survival is not None
    if name in graph.graph["switched"].treatments and is_number:
        raise se.InputError(f"treatment {name!r} is 0 or 1: give probability= or data= alone")
    if variable.data is not None:
        fitted = _fitted if variable.survival is None else _survival
        mechanism = fitted(graph, variable, variable.data)
    elif variable.probability is not None and parents:
        mechanism = Binary(name, labels, variable.probability)
    elif variable.probability is not None:
        mechanism = Coin(variable.chances(pd.DataFrame(index=[0]))[0])
    elif variable.mean is not None and parents:
        mechanism = Normal(name, labels, variable.mean, variable.sd)
    elif variable.mean is not None:
        mean = evaluated(variable.mean, pd.DataFrame(index=[0]), name)[0]
        mechanism = NormalRoot(mean, variable.sd)
    else:
        mechanism = _checked_mechanism(variable)
    set_node(graph, name, mechanism, parents)


def _checked_mechanism(variable: AddedVariable) -> object:
    kind = ConditionalStochasticModel if variable.parents else StochasticModel
    if not isinstance(variable.mechanism, kind):
        raise se.InputError(f"the mechanism of {variable.name!r} must be a gcm.{kind.__name__}")
    return variable.mechanism


def _fitted(graph: nx.DiGraph, variable: AddedVariable, data: pd.DataFrame) -> object:
    """Fitted by gcm on a graph of its own, so that a failure leaves the model as it was."""
    name, parents = variable.name, sorted(variable.parents.values())
    frame = columns_for(graph, [name, *parents], data, new=name)
    part = gcm.ProbabilisticCausalModel(nx.DiGraph([(parent, name) for parent in parents]))
    part.graph.add_node(name)

    def fitted(mechanism: object) -> object:
        part.set_causal_mechanism(name, mechanism)
        gcm.fitting_sampling.fit_causal_model_of_target(part, name, frame)
        return mechanism

    if variable.mechanism is not None:
        return fitted(_checked_mechanism(variable))
    if frame[name].isin((0, 1)).all() or name in graph.graph["switched"].treatments:
        return fitted(Binary(name, variable.parents, 0) if parents else Coin(0))
    gcm.auto.assign_causal_mechanism_node(part, name, frame, gcm.auto.AssignmentQuality.GOOD)
    chosen = part.causal_mechanism(name)
    if isinstance(chosen, gcm.ClassifierFCM):
        return fitted(Classifier(chosen.classifier_model))
    fitted(chosen)
    is_time = parents and frame[name].min() >= 0 and frame[name].nunique() > 20
    if is_time and (chosen.draw_samples(frame[parents].to_numpy()) < 0).mean() > 0.005:
        LOG.info(
            f"{name!r} is never negative, so it is fitted as a time to an event. "
            "If some of the times are censored, add it with survival=."
        )
        return fitted(SurvivalTime(name, variable.parents, None))
    return chosen


def _survival(graph: nx.DiGraph, variable: AddedVariable, data: pd.DataFrame) -> SurvivalTime:
    name, parents = variable.name, list(variable.parents.values())
    if not parents:
        raise se.InputError(f"name the genes or the variables that {name!r} depends on")
    assert variable.survival is not None
    followed = se.survival(data, variable.survival)
    LOG.info(followed.attrs["source"])
    known = followed["time"].notna().to_numpy()
    times, events = followed[known].to_numpy().T
    mechanism = SurvivalTime(name, variable.parents, variable.survival)
    frame = columns_for(graph, parents, data[known])
    mechanism.follow({node: np.asarray(frame[node]) for node in parents}, times, events == 1)
    return mechanism


def scale_rate_in(
    graph: nx.DiGraph, gene: str, parents: Sequence[str], factor: ParentFunction
) -> None:
    switched = graph.graph["switched"]
    switched.model.untreated.intervene(se.Scale(gene, 1))  # Refuses an unknown gene, with a hint.
    if not switched.model.clock.has_rates:
        raise se.InputError(
            f"this {switched.model.title} has probabilities, not rates; for a 0/1 covariate, "
            f"export with treatments={{'covariate': Scale({gene!r}, 0.5)}}"
        )
    thresholds = [node_names.threshold(gene, moment) for moment in switched.moments]
    children = [node_names.GENOTYPE] if switched.is_observed else thresholds
    labels = parent_nodes(graph, children, parents)
    if not labels:
        raise se.InputError("name the variables that the factor depends on; Scale is a fixed one")
    scaling = ScaledThreshold(gene, labels, factor)
    if switched.is_observed:
        genotype = Genotype(mechanism_of(graph, node_names.GENOTYPE).model.scaled(scaling))
        set_node(graph, node_names.GENOTYPE, genotype, genotype.parents)
    else:
        scale_thresholds(graph, scaling)
