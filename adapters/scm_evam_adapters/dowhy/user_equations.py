"""The mechanisms of the variables that users add around a DoWhy export."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dowhy.gcm.causal_mechanisms import ClassifierFCM, InvertibleFunctionalCausalModel

import scm_evam as se
from scm_evam_adapters.dowhy.mechanisms import (
    EXPONENTIAL,
    UNIFORM,
    Columns,
    Equation,
    RandomRoot,
    uniform_between,
)
from scm_evam_adapters.dowhy.regression import FittedMean, ProportionalHazards
from scm_evam_adapters.shared.added_variables import ParentFunction, evaluated
from scm_evam_adapters.shared.checks import Floats, bits, checked_probabilities

# Fewer would make a worse law of survival than the one that the study has already.
_EVENTS_TO_REFIT = 50


class UserEquation(Equation):
    """`labels` maps each parent's name, as the user wrote it, to its node."""

    def __init__(self, name: str, labels: Mapping[str, str], formula: ParentFunction) -> None:
        super().__init__(labels.values())
        self.name, self.labels, self.formula = name, labels, formula

    def labelled(self, columns: Columns) -> pd.DataFrame:
        return pd.DataFrame({label: columns[node] for label, node in self.labels.items()})

    def values(self, columns: Columns) -> Floats:
        return evaluated(self.formula, self.labelled(columns), self.name)


class Binary(UserEquation):
    """1[U < probability]. Unlike gcm's automatic choice, it stays 0 or 1 when it is fitted."""

    noise, is_binary = UNIFORM, True

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return (noise < checked_probabilities(self.name, self.values(columns))).astype(int)

    def explain(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        return coin_noise(self.name, self.values(columns), values)

    def refit(self, X: np.ndarray, Y: Any) -> None:
        self.formula = FittedMean(self.labelled(self.columns(X)), bits(self.name, Y))


def coin_noise(node: str, chances: Floats, values: np.ndarray) -> Floats:
    ones = bits(node, values)
    return uniform_between(np.where(ones, 0, chances), np.where(ones, chances, 1), node, values)


class NormalRoot(RandomRoot):
    def __init__(self, mean: float, sd: float) -> None:
        super().__init__("normal", loc=mean, scale=sd)

    def refit(self, X: np.ndarray, Y: Any) -> None:
        numbers = np.asarray(X, dtype=float)
        self.arguments = {"loc": numbers.mean(), "scale": numbers.std()}


class Normal(UserEquation, InvertibleFunctionalCausalModel):
    """The mean, plus normal noise."""

    def __init__(
        self, name: str, labels: Mapping[str, str], mean: ParentFunction, sd: float
    ) -> None:
        super().__init__(name, labels, mean)
        self.noise, self.shape = NormalRoot(0, sd), partial(evaluated, mean, name=name)

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return self.values(columns) + noise

    def explain(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        return values - self.values(columns)

    def refit(self, X: np.ndarray, Y: Any) -> None:
        columns, values = self.columns(X), np.ravel(Y).astype(float)
        self.formula = FittedMean(self.labelled(columns), values, self.shape)
        self.noise = NormalRoot(0, self.explain(columns, values).std())


class SurvivalTime(UserEquation, InvertibleFunctionalCausalModel):
    """When the cumulative hazard reaches a threshold. `endpoint` names the columns of follow-up."""

    noise = EXPONENTIAL
    law: ProportionalHazards

    def __init__(self, name: str, labels: Mapping[str, str], endpoint: str | None) -> None:
        super().__init__(name, labels, 0)
        self.endpoint = endpoint

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return self.law.times(self.labelled(columns), noise)

    def explain(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        return self.law.hazards(self.labelled(columns), self._checked(values))

    def refit(self, X: np.ndarray, Y: Any) -> None:
        self.follow(self.columns(X), self._checked(Y), np.ones(len(Y), dtype=bool))

    def follow(self, columns: Columns, times: Floats, events: np.ndarray) -> None:
        self.law = ProportionalHazards(self.labelled(columns), times, events)

    def completed(self, columns: Columns, times: Floats, events: np.ndarray) -> Floats:
        """Each censored time, drawn on to its end.

        The law is that of these patients, or another hospital's would hide how they differ.
        """
        own = self.clone()
        if events.sum() >= _EVENTS_TO_REFIT:
            own.follow(columns, times, events)
        later = own.explain(columns, times) + EXPONENTIAL.draw_samples(len(times)).ravel()
        return np.where(events, times, own.solve(columns, later))

    def _checked(self, values: np.ndarray) -> Floats:
        times = np.ravel(values).astype(float)
        if len(wrong := times[~(np.isfinite(times) & (times >= 0))]):
            raise se.InputError(f"{self.name!r} must be a time of 0 or more, not {wrong[0]:g}")
        return times


class Classifier(ClassifierFCM):
    """gcm's mechanism for text, with the noise that counterfactuals need."""

    def estimate_noise(self, target_samples: np.ndarray, parent_samples: np.ndarray) -> np.ndarray:
        values, chances = np.ravel(target_samples), self.estimate_probabilities(parent_samples)
        seen = values[:, None] == np.array(self.classifier_model.classes, dtype=object)
        high = (chances.cumsum(axis=1) * seen).sum(axis=1)
        low = high - (chances * seen).sum(axis=1)
        return uniform_between(low, high, "a level", values)[:, None]

    def clone(self) -> "Classifier":
        return Classifier(self.classifier_model.clone())


class ScaledThreshold(UserEquation):
    """E / factor: a rate that is twice as high reaches the threshold as if that were halved."""

    noise = EXPONENTIAL

    def factors(self, columns: Columns) -> Floats:
        factors = self.values(columns)
        wrong = factors[~(np.isfinite(factors) & (factors >= 0))]
        if len(wrong):
            raise se.InputError(f"the factor on {self.name!r} would be {wrong[0]:g}, not 0 or more")
        return factors

    def for_patient(self, values: Mapping[str, Any]) -> se.Scale:
        return se.Scale(self.name, self.factors({node: [values[node]] for node in self.parents})[0])

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        factors = self.factors(columns)
        return np.divide(noise, factors, out=np.full(len(noise), np.inf), where=factors > 0)

    def explain(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        factors, noise = self.factors(columns), EXPONENTIAL.draw_samples(len(values)).ravel()
        return np.multiply(values, factors, out=noise, where=factors > 0)
