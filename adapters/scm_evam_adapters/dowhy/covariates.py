"""A model's covariates in DoWhy. A rate that is twice as high is a threshold that is halved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam_adapters.dowhy.mechanisms import Columns, Equation, Rows, rows_alike
from scm_evam_adapters.dowhy.shares import Choice, Text
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import Floats
from scm_evam_adapters.shared.columns import numbers_of
from scm_evam_adapters.shared.switched_model import SwitchedModel
from scm_evam_adapters.shared.switches import Applied


class OfStratum(Equation):
    """A covariate, which has one of the `values` in each stratum.

    The noise of a real patient says how far from that value they are: by a number, or by levels.
    """

    def __init__(self, variable: se.Covariate, values: Sequence[str | float]) -> None:
        super().__init__([node_names.STRATUM])
        self.variable, self.of_stratum = variable, numbers_of(variable, values)

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return self.of_stratum[np.asarray(columns[node_names.STRATUM], dtype=int)] + noise

    def explain(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        usual = self.of_stratum[np.asarray(columns[node_names.STRATUM], dtype=int)]
        return numbers_of(self.variable, values) - usual

    def refit(self, X: np.ndarray, Y: Any) -> None:
        self.noise = Choice(pd.Series(self.estimate_noise(Y, X).ravel()).value_counts())


class LevelOfStratum(OfStratum, Text):
    @property
    def classes(self) -> list[str]:
        return list(self.variable.levels)

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        places = super().solve(columns, noise).astype(int)
        return np.array(self.classes, dtype=object).take(places, mode="wrap")

    def laws(self, columns: Columns, count: int) -> Iterator[tuple[pd.Series, Rows]]:
        levels = self.solve(columns, np.zeros(count))
        return ((pd.Series({levels[rows[0]]: 1.0}), rows) for rows in rows_alike([levels], count))


def nearest_stratum(covariates: se.Covariates, patient: Mapping[str, Any]) -> int:
    """By the levels first, and then by the numbers."""

    def distances(stratum: Sequence[str | float]) -> list[tuple[bool, str, float]]:
        pairs = zip(covariates.variables, stratum, strict=True)
        return sorted((not v.levels, v.name, v.distance(x, patient[v.name])) for v, x in pairs)

    return covariates.strata.index(min(covariates.strata, key=distances))


def covariates_of(switched: SwitchedModel, genes: Iterable[str]) -> list[str]:
    """The covariates that act on any of the genes."""
    covariates = switched.covariates
    return [one.name for gene in genes for one in covariates.effects_on(gene)] if covariates else []


def rate_factors(switched: SwitchedModel, gene: str, columns: Columns) -> Floats:
    """For each row. The values may be any that a do gives, and not only those of the strata."""
    logs = np.zeros(1)
    effects_on = switched.covariates.effects_on(gene) if switched.covariates else {}
    for one, effects in effects_on.items():
        numbers = numbers_of(one, columns[one.name])
        logs = logs + (
            np.array(effects)[numbers] if one.levels else effects[0] * (numbers - one.centre)
        )
    return np.exp(logs)


def replaced_genes(switched: SwitchedModel, applied: Applied) -> set[str]:
    """Those that are given a new mechanism at some time, on which the covariates do not act."""
    acting = (one for one in switched.interventions if one in applied or not one.switches)
    return {one.operator.variable for one in acting if isinstance(one.operator, se.Replace)}
