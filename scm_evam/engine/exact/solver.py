"""The exact course of one branch of a model through its phases, under any clock."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from scm_evam.engine.exact.sparse import GenotypeList, Steps
from scm_evam.engine.exact.storage import Generator, Job, Space
from scm_evam.engine.exact.sweeps import aligned_zeros
from scm_evam.engine.moves import (
    Survives,
    require_moves,
    split_at,
)
from scm_evam.engine.rates import Rates
from scm_evam.model.genotypes import Floats
from scm_evam.model.mechanisms import Factor, Mechanism
from scm_evam.model.sampling_times import (
    AtTimes,
    Sampling,
)
from scm_evam.model.schedule import Phase
from scm_evam.model.scm import SCM


class Solver(ABC):
    """Vectors have an entry for each genotype of `space`. Time 0 is already in its origin.

    `work` is the budget, in the unit of `Budget`. With `marginals_only`, nothing but the totals of
    each gene will be read from the frequencies.
    """

    def __init__(
        self,
        model: SCM,
        phases: Sequence[Phase],
        space: Space,
        work: float = math.inf,
        marginals_only: bool = False,
    ) -> None:
        self.model, self.phases, self.space = model, phases, space
        self.work, self.marginals_only = work, marginals_only
        self._generators: dict[tuple[int, bool], Generator] = {}

    @staticmethod
    @abstractmethod
    def job(phases: int, sampling: Sampling | None) -> Job:
        """What frequencies take, or hitting probabilities where there is no sampling."""

    @abstractmethod
    def frequencies(self, sampling: Sampling) -> tuple[Floats, float]:
        """The share that is sampled at each genotype, and the share that goes extinct first."""

    def span(
        self, phase: Phase, p: Floats, generator: Generator | None = None
    ) -> tuple[Floats, Floats]:
        """Where `p` is when the phase ends, and the time spent at each genotype until then.

        A `generator` stands in for that of the phase.
        """
        raise NotImplementedError(f"a {self.model.clock.name} model has no time")

    def mixture(self, phase: Phase, p: Floats, times: Floats, weights: Floats) -> Floats:
        """The sum of weight · p(time), with times counted from the beginning of the phase."""
        raise NotImplementedError(f"a {self.model.clock.name} model has no time")

    def visits(self, since: float) -> Floats:
        """The expected number of stays at each genotype from `since` on, counted as they end."""
        p, ended = self.origin(), None
        for phase in split_at(self.phases, since):
            if phase.begins > since:
                ended = running_sum(ended, p - self._unaffected(p, phase))
            p = self.arrive(p, phase)[0]
            generator = self.generator(phase)
            if phase.ends == math.inf:
                generator.solve(p, 0.0)
                generator.weigh_by_leaving(p, 1)
            else:
                p, spent = self.span(phase, p)
                if phase.begins >= since:
                    generator.weigh_by_leaving(spent, 0)
                    ended = running_sum(ended, spent)
        return running_sum(ended, p)

    def first_visit(self, position: int, since: float) -> float:
        """The chance of a stay at one genotype, where a population may come back to it."""
        assert isinstance(self.space, GenotypeList)
        p, reached = self.origin(), 0.0
        for phase in split_at(self.phases, since):
            p = self.arrive(p, phase)[0]
            values = Rates.of(self.space.scope, phase).at(self.space.present)
            if phase.begins >= since:
                values[position] = 0
            generator = Steps(self.space, values)
            if phase.ends == math.inf:
                generator.solve(p, 0.0)
            else:
                p = self.span(phase, p, generator)[0]
            if phase.begins >= since:
                reached, p[position] = reached + p[position], 0
        return reached

    def origin(self) -> Floats:
        p = aligned_zeros(self.space.size)
        p[self.space.find(self.space.scope.first)] = 1
        return p

    def generator(self, phase: Phase, observation: Mechanism | None = None) -> Generator:
        key = id(phase.mechanisms), observation is None
        if key not in self._generators:
            rates = Rates.of(self.space.scope, phase, observation)
            self._generators[key] = self.space.generator(rates)
        return self._generators[key]

    def survivors(self, p: Floats, phase: Phase) -> Floats:
        alive = p.copy()
        if phase.viability:
            self.space.weigh(alive, Survives(phase), "viability")
        return alive

    def arrive(self, p: Floats, phase: Phase) -> tuple[Floats, float]:
        """`p` after the phase's moves, and how much of it they kill."""
        if not phase.begins or not (phase.moves or phase.viability):
            return p, 0.0
        alive = self.survivors(p, phase)
        died = float((p - alive).sum())  # Each entry is kept whole or not at all: no rounding.
        if self.model.clock.counts_steps:
            before = self.space.scope.widened(self.space.rows(np.flatnonzero(alive)))
            require_moves(self.model, before, phase)
        return self.space.move(alive, phase.moves), died

    def _unaffected(self, p: Floats, phase: Phase) -> Floats:
        staying = self.survivors(p, phase)
        for gene, state in phase.moves.items():
            self.space.weigh(staying, Factor(0.0, ((gene, 1 - state),)), gene)
        return staying

    def at_times(self, sampling: AtTimes) -> tuple[Floats, float]:
        """The frequencies under a mixture of fixed times."""
        times, weights = sampling.times, sampling.weights
        p, seen, extinct = self.origin(), np.zeros(self.space.size), 0.0
        for phase in self.phases:
            p, died = self.arrive(p, phase)
            extinct += died * float(weights[times >= phase.begins].sum())
            now = (phase.begins <= times) & (times < phase.ends)
            seen += self.mixture(phase, p, times[now] - phase.begins, weights[now])
            if phase.ends > times.max():
                break
            p = self.span(phase, p)[0]
        return seen, extinct


def running_sum(total: Floats | None, part: Floats) -> Floats:
    """A running sum that begins as its first part, since a large model has room for one vector."""
    if total is None:
        return part
    total += part
    return total
