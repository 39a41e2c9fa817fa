"""Mechanisms that act through a fitness variable."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scm_evam.model.genotypes import (
    FITNESS,
    Bools,
    Floats,
)
from scm_evam.model.mechanisms.base import Formula, Mechanism, propensities
from scm_evam.model.notation import Notation


@dataclass(frozen=True)
class _ThroughFitness(Formula):
    gene: str
    fitness: Mechanism

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return tuple(parent for parent in self.fitness.parents if parent != self.gene)

    def _fitness(self, present: Bools, state: bool) -> Floats:
        if self.gene in self.fitness.parents:
            present = np.insert(present, self.fitness.parents.index(self.gene), state, axis=1)
        return propensities(self.fitness, present, FITNESS)


@dataclass(frozen=True)
class Selection(_ThroughFitness):
    """The rate of fixation under strong selection and weak mutation (App. A.2)."""

    scale: float = 1.0

    def propensity(self, present: Bools) -> Floats:
        before = self._fitness(present, False)
        gain = self._fitness(present, True) - before
        # A tie blurred by rounding is no step uphill: hitting would make a certainty of it.
        uphill = (before > 0) & (gain > 1e-15 * before)
        return self.scale * np.divide(gain, before, out=np.zeros(len(gain)), where=uphill)

    def formula(self, notation: Notation) -> str:
        gain = f"(W(x + {notation.words(self.gene)}) - W(x)) / W(x)"
        return f"{notation.number(self.scale)}{notation.times}{notation.call('max', ['0', gain])}"


@dataclass(frozen=True)
class Survival(_ThroughFitness):
    """1 where gaining the gene leads to a viable genotype."""

    def propensity(self, present: Bools) -> Floats:
        return (self._fitness(present, True) > 0).astype(float)

    def formula(self, notation: Notation) -> str:
        return notation.indicator.format(f"W(x + {notation.words(self.gene)}) > 0")


@dataclass(frozen=True)
class SurvivalOfLoss(Survival):
    """1 where losing the gene leads to a viable genotype."""

    def propensity(self, present: Bools) -> Floats:
        return (self._fitness(present, False) > 0).astype(float)

    def formula(self, notation: Notation) -> str:
        return notation.indicator.format(f"W(x - {notation.words(self.gene)}) > 0")
