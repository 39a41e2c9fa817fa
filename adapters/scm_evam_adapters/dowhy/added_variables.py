"""The variables that users add around a DoWhy export."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Self

import networkx as nx
import numpy as np
import pandas as pd
from dowhy import gcm
from dowhy.gcm.causal_mechanisms import (
    ConditionalStochasticModel,
    InvertibleFunctionalCausalModel,
    StochasticModel,
)
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import scm_evam as se
from scm_evam_adapters.dowhy.causal_model import EXPONENTIAL, Coin, set_node
from scm_evam_adapters.dowhy.equations import Columns, Equation, RandomRoot, bits
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.added_variables import (
    AddedVariable,
    ParentFunction,
    columns_for,
    evaluated,
    parent_nodes,
)
from scm_evam_adapters.shared.checks import Floats, checked_probabilities


class UserEquation(Equation):
    """An equation whose formula sees the parents under the names that the user gave."""

    def __init__(self, name: str, labels: Mapping[str, str], formula: ParentFunction) -> None:
        super().__init__(labels.values())
        self.name, self.labels, self.formula = name, labels, formula

    def values(self, columns: Columns) -> Floats:
        frame = pd.DataFrame({label: columns[node] for label, node in self.labels.items()})
        # One parent of text makes gcm hand over every column as objects.
        return evaluated(self.formula, frame.infer_objects(), self.name)


class Binary(UserEquation):
    """1[U < probability]. Unlike gcm's automatic choice, it stays 0 or 1 when it is fitted."""

    def draw_noise_samples(self, num_samples: int) -> np.ndarray:
        return RandomRoot("random").draw_samples(num_samples)

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return (noise < checked_probabilities(self.name, self.values(columns))).astype(int)

    def fit(self, X: np.ndarray, Y: np.ndarray | None = None) -> None:
        label_of = {node: label for label, node in self.labels.items()}
        parents = pd.DataFrame({label_of[n]: c for n, c in self.columns(X).items()}).infer_objects()
        self.formula = FittedChance(parents, bits(self.name, Y))

    def clone(self) -> Self:
        return copy.copy(self)


class FittedChance:
    """The shares in the data, where it has every combination of a few states; else logistic."""

    MOST_STATES = 10

    def __init__(self, parents: pd.DataFrame, outcome: np.ndarray) -> None:
        self.labels, states = list(parents), parents.nunique()
        self.shares = pd.Series(outcome).groupby([parents[label] for label in parents]).mean()
        self.regression = None
        complete = states.max() <= self.MOST_STATES and len(self.shares) == math.prod(states)
        if not complete and 0 < outcome.mean() < 1:
            design = pd.get_dummies(parents)
            self.terms = design.columns
            self.regression = make_pipeline(StandardScaler(), LogisticRegression(C=1e3))
            self.regression.fit(design, outcome)
        self.constant = None if 0 < outcome.mean() < 1 else outcome.mean()

    def __call__(self, parents: pd.DataFrame) -> Floats | float:
        if self.constant is not None:
            return self.constant
        if self.regression is not None:
            design = pd.get_dummies(parents).reindex(columns=self.terms, fill_value=0)
            return self.regression.predict_proba(design)[:, 1]
        shares = parents.join(self.shares.rename(None).to_frame(), on=self.labels)[0]
        if shares.isna().any():
            unseen = parents[shares.isna()].iloc[0].to_dict()
            raise se.InputError(f"the data that it was fitted to has no row with {unseen}")
        return shares.to_numpy()


class Normal(UserEquation, InvertibleFunctionalCausalModel):
    """The mean, plus normal noise."""

    def __init__(
        self, name: str, labels: Mapping[str, str], mean: ParentFunction, sd: float
    ) -> None:
        super().__init__(name, labels, mean)
        self.noise = RandomRoot("normal", scale=sd)

    def draw_noise_samples(self, num_samples: int) -> np.ndarray:
        return self.noise.draw_samples(num_samples)

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return self.values(columns) + noise

    def estimate_noise(self, target_samples: np.ndarray, parent_samples: np.ndarray) -> np.ndarray:
        return (np.ravel(target_samples) - self.values(self.columns(parent_samples)))[:, None]


class ScaledThreshold(UserEquation):
    """E / factor: a rate that is twice as high reaches the threshold as if that were halved."""

    def draw_noise_samples(self, num_samples: int) -> np.ndarray:
        return EXPONENTIAL.draw_samples(num_samples)

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        factors = self.values(columns)
        wrong = factors[~(np.isfinite(factors) & (factors >= 0))]
        if len(wrong):
            raise se.InputError(f"the factor on {self.name!r} would be {wrong[0]:g}, not 0 or more")
        return np.divide(noise, factors, out=np.full(len(noise), np.inf), where=factors > 0)


def add_to_causal_model(graph: nx.DiGraph, variable: AddedVariable) -> None:
    name, labels, parents = variable.name, variable.parents, sorted(variable.parents.values())
    if name in graph.graph["switched"].treatments and variable.mean is not None:
        raise se.InputError(f"treatment {name!r} is 0 or 1: give probability=, not mean=")
    if variable.data is not None:
        mechanism = _fitted(graph, variable, variable.data)
    elif variable.probability is not None and parents:
        mechanism = Binary(name, labels, variable.probability)
    elif variable.probability is not None:
        mechanism = Coin(variable.chances(pd.DataFrame(index=[0]))[0])
    elif variable.mean is not None and parents:
        mechanism = Normal(name, labels, variable.mean, variable.sd)
    elif variable.mean is not None:
        mean = evaluated(variable.mean, pd.DataFrame(index=[0]), name)[0]
        mechanism = RandomRoot("normal", loc=mean, scale=variable.sd)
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
    name, parents = variable.name, list(variable.parents.values())
    columns = columns_for(graph, [name, *parents], data)
    frame = pd.DataFrame({node: column.to_numpy() for node, column in columns.items()})
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(bool), int))
    part = gcm.ProbabilisticCausalModel(nx.DiGraph([(parent, name) for parent in parents]))
    part.graph.add_node(name)
    if variable.mechanism is not None:
        part.set_causal_mechanism(name, _checked_mechanism(variable))
    elif frame[name].isin((0, 1)).all() or name in graph.graph["switched"].treatments:
        part.set_causal_mechanism(name, Binary(name, variable.parents, 0) if parents else Coin(0))
    else:
        gcm.auto.assign_causal_mechanism_node(part, name, frame, gcm.auto.AssignmentQuality.GOOD)
    gcm.fitting_sampling.fit_causal_model_of_target(part, name, frame)
    return part.causal_mechanism(name)


def scale_thresholds(
    graph: nx.DiGraph, gene: str, parents: Sequence[str], factor: ParentFunction
) -> None:
    switched = graph.graph["switched"]
    switched.model.untreated.intervene(se.Scale(gene, 1))  # Refuses an unknown gene, with a hint.
    if not switched.model.clock.has_rates:
        raise se.InputError(
            f"this {switched.model.title} has probabilities, not rates; for a 0/1 covariate, "
            f"export with treatments={{'covariate': Scale({gene!r}, 0.5)}}"
        )
    thresholds = [
        node for t in switched.moments if (node := node_names.threshold(gene, t)) in graph
    ]
    labels = parent_nodes(graph, thresholds, parents)
    if not labels:
        raise se.InputError("name the variables that the factor depends on; Scale is a fixed one")
    for node in thresholds:
        set_node(graph, node, ScaledThreshold(gene, labels, factor), labels.values())
