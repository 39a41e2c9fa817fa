"""The exact course of one branch of a model through its phases."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact import contour
from scm_evam.engine.exact.sparse import Listed, Steps
from scm_evam.engine.exact.storage import Generator, Job, Space
from scm_evam.engine.moves import Survives, moved, require_rows, split_at
from scm_evam.engine.rates import Rates
from scm_evam.engine.sampling import AtRate, AtTimes, Sampling, require_few_steps
from scm_evam.model.clocks import Clock, Stepped, Untimed
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.interventions import OBSERVATION
from scm_evam.model.mechanisms import Factor, Mechanism, propensities
from scm_evam.model.refusals import require_probabilities
from scm_evam.model.schedule import Phase
from scm_evam.model.scm import SCM

NEVER_SAMPLED = "some tumours are never sampled: the rate of observation is 0 where they end"
_SWEEPS_IN_A_SPAN = 70


def job_of(clock: Clock, phases: int, sampling: Sampling | None) -> Job:
    """What frequencies take, or hitting probabilities where there is no sampling."""
    if isinstance(clock, Stepped):
        return Job(sweeps=10, vectors=5, needs_steps=True)
    spans = phases - 1.0
    if isinstance(sampling, AtTimes):
        spans += 2 * len(np.unique(np.frexp(sampling.times)[1])) - 1
    elif sampling is not None and not isinstance(sampling, AtRate):
        spans += 40 * phases
    return Job(1 + _SWEEPS_IN_A_SPAN * spans, 7 if spans else 1)


class Course:
    """Vectors have an entry for each genotype of `space`. Time 0 is already in its origin."""

    def __init__(self, model: SCM, phases: Sequence[Phase], space: Space) -> None:
        self.model, self.phases, self.space = model, phases, space
        self._generators: dict[tuple[int, bool], Generator] = {}

    def frequencies(self, sampling: Sampling) -> tuple[Floats, float]:
        """The share that is sampled at each genotype, and the share that goes extinct first."""
        if isinstance(self.model.clock, Untimed):
            return self._joint(), 0.0
        if isinstance(sampling, AtRate):
            return self._at_rate(sampling)
        return self._at_times(sampling.as_mixture([phase.begins for phase in self.phases]))

    def visits(self, since: float) -> Floats:
        """The expected number of stays at each genotype from `since` on, counted as they end."""
        p, ended = self.origin(), None
        for phase in split_at(self.phases, since):
            if phase.begins > since:
                ended = _plus(ended, p - self._unaffected(p, phase))
            p = self.arrive(p, phase)[0]
            generator = self.generator(phase)
            if phase.ends == math.inf:
                generator.solve(p, 0.0)
                generator.weigh_by_leaving(p, 1)
            else:
                p, spent = self._span(generator, p, 0.0, phase)
                if phase.begins >= since:
                    generator.weigh_by_leaving(spent, 0)
                    ended = _plus(ended, spent)
        return _plus(ended, p)

    def first_visit(self, position: int, since: float) -> float:
        """The chance of a stay at one genotype, where a population may come back to it."""
        assert isinstance(self.space, Listed)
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
                p = self._span(generator, p, 0.0, phase)[0]
            if phase.begins >= since:
                reached, p[position] = reached + p[position], 0
        return reached

    def origin(self) -> Floats:
        p = np.zeros(self.space.size)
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
        died = float((p - alive).sum())
        if isinstance(self.model.clock, Stepped):
            before = self.space.scope.widened(self.space.rows(np.flatnonzero(alive)))
            after = moved(before, self.model.genes, phase.moves)
            require_rows(self.model, after[(after != before).any(axis=1)], "move a population to")
        return self.space.move(alive, phase.moves), died

    def _unaffected(self, p: Floats, phase: Phase) -> Floats:
        staying = self.survivors(p, phase)
        for gene, state in phase.moves.items():
            self.space.weigh(staying, Factor(0.0, ((gene, 1 - state),)), gene)
        return staying

    def _at_rate(self, sampling: AtRate) -> tuple[Floats, float]:
        p, seen, extinct = self.origin(), None, 0.0
        for phase in self.phases:
            p, died = self.arrive(p, phase)
            extinct += died
            observation = None if sampling.rate else phase.observation
            rate = 0.0 if observation else sampling.rate or 1.0
            generator = self.generator(phase, observation)
            if phase.ends == math.inf:
                generator.solve(p, rate)
                spent = p
            else:
                p, spent = self._span(generator, p, rate, phase)
            if observation:
                self.space.weigh(spent, observation, OBSERVATION)
            elif rate != 1:
                spent *= rate
            seen = _plus(seen, spent)
        assert seen is not None
        if observation and not self.space.scope.leaks and seen.sum() + extinct < 1 - 1e-9:
            raise InputError(NEVER_SAMPLED)
        return seen, extinct

    def _at_times(self, sampling: AtTimes) -> tuple[Floats, float]:
        times, weights = sampling.times, sampling.weights
        p, seen, extinct = self.origin(), np.zeros(self.space.size), 0.0
        for phase in self.phases:
            p, died = self.arrive(p, phase)
            extinct += died * float(weights[times >= phase.begins].sum())
            generator = self.generator(phase)
            now = (phase.begins <= times) & (times < phase.ends)
            seen += self._mixture(generator, p, times[now] - phase.begins, weights[now])
            if phase.ends > times.max():
                break
            p = self._span(generator, p, 0.0, phase)[0]
        return seen, extinct

    def _span(
        self, generator: Generator, p: Floats, shift: float, phase: Phase
    ) -> tuple[Floats, Floats]:
        duration = phase.ends - phase.begins
        if not isinstance(self.model.clock, Stepped):
            return contour.span(generator, p, shift, duration)
        assert isinstance(generator, Steps)
        require_few_steps(duration)
        spent = np.zeros(len(p))
        for _ in range(int(duration)):
            spent += p
            p = generator.step(p)
        return p, spent

    def _mixture(self, generator: Generator, p: Floats, times: Floats, weights: Floats) -> Floats:
        if not isinstance(self.model.clock, Stepped):
            return contour.mixture(generator, p, times, weights)
        assert isinstance(generator, Steps)
        total = np.zeros(len(p))
        for steps, weight in enumerate(np.bincount(times.astype(int), weights)):
            p = generator.step(p) if steps else p
            total += weight * p
        return total

    def _joint(self) -> Floats:
        scope, p = self.space.scope, np.ones(self.space.size)
        for gene in (*scope.free, *scope.leaks):
            self.space.weigh(p, _Likelihood(gene, self.phases[0].mechanisms[gene]), gene)
        return p


@dataclass(frozen=True)
class _Likelihood:
    """The probability of an untimed gene's state, given its parents."""

    gene: str
    mechanism: Mechanism

    @property
    def parents(self) -> tuple[str, ...]:
        return (self.gene, *self.mechanism.parents)

    def propensity(self, present: Bools) -> Floats:
        chance = propensities(self.mechanism, present[:, 1:], self.gene)
        require_probabilities(self.gene, chance)
        return np.where(present[:, 0], chance, 1 - chance).clip(0, 1)

    def equation(self, gene: str) -> str:
        return self.mechanism.equation(gene)


def _plus(total: Floats | None, part: Floats) -> Floats:
    """A running sum that begins as its first part, since a large model has room for one vector."""
    if total is None:
        return part
    total += part
    return total
