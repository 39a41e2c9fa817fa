"""Differences between patients that act on the rates: outside variables of the SCM."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scm_evam.model.genotypes import Floats

Value = str | float


@dataclass(frozen=True)
class Covariate:
    """A variable with `levels`, or else a number, whose effects count from `centre`.

    It has a term for each level, or one term for the number.
    """

    name: str
    levels: tuple[str, ...] = ()
    centre: float = 0.0

    def terms(self, value: Value) -> list[float]:
        if self.levels:
            return [float(value == level) for level in self.levels]
        return [float(value) - self.centre]


@dataclass(frozen=True)
class Covariates:
    """The rate of gene g is multiplied by exp(terms · log_effects[g]).

    The patients fall into `strata`, each with a value for every variable, in these `shares`.
    """

    variables: tuple[Covariate, ...]
    strata: tuple[tuple[Value, ...], ...]
    shares: tuple[float, ...]
    log_effects: Mapping[str, tuple[float, ...]]

    @property
    def design(self) -> Floats:
        """A row for each stratum and a column for each term."""
        pairs = (zip(self.variables, stratum, strict=True) for stratum in self.strata)
        return np.array([[t for one, value in row for t in one.terms(value)] for row in pairs])
