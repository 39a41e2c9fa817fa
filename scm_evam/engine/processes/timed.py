"""Continuous time: each gene comes once its accumulated rate passes its threshold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact.flow import SWEEPS_IN_A_LEAP, Flow
from scm_evam.engine.exact.solver import Solver, running_sum
from scm_evam.engine.exact.sparse import Steps
from scm_evam.engine.exact.storage import Generator, Job
from scm_evam.engine.simulation.equations import NEVER_SAMPLED, Runner
from scm_evam.engine.simulation.paths import Paths, Ways
from scm_evam.engine.simulation.variables import Noise, Tumours, renewed
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.interventions import OBSERVATION
from scm_evam.model.mechanisms import Constant
from scm_evam.model.sampling_times import (
    AtRate,
    AtTimes,
    Sampling,
)
from scm_evam.model.schedule import Phase

_ENDINGS_PER_PHASE = (0.0, 1.0, 2.0, 4.0, 8.0)
# Late times need more leaps than a job counts on, and may go this far past its budget.
_OVERRUN = 8


class TimedSolver(Solver):
    @staticmethod
    def job(phases: int, sampling: Sampling | None) -> Job:
        spans = phases - 1.0
        if isinstance(sampling, AtTimes):
            spans += 2 * len(np.unique(np.frexp(sampling.times)[1])) - 1
        elif sampling is not None and not isinstance(sampling, AtRate):
            spans += 40 * phases
        return Job(1 + SWEEPS_IN_A_LEAP * spans, 10 if spans else 1)

    def frequencies(self, sampling: Sampling) -> tuple[Floats, float]:
        if isinstance(sampling, AtRate):
            return self._at_rate(sampling)
        return self.at_times(sampling.as_mixture([phase.begins for phase in self.phases]))

    def span(
        self, phase: Phase, p: Floats, generator: Generator | None = None
    ) -> tuple[Floats, Floats]:
        return self._flow(generator or self.generator(phase)).span(p, phase.ends - phase.begins)

    def mixture(self, phase: Phase, p: Floats, times: Floats, weights: Floats) -> Floats:
        return self._flow(self.generator(phase)).mixture(p, times, weights)

    def _flow(self, generator: Generator, loss: float = 0.0) -> Flow:
        # Without a schedule a gene's carriers only grow, so their total hides what has decayed.
        relative = not self.marginals_only or len(self.phases) > 1
        return Flow(generator, loss, _OVERRUN * self.work / self.space.size, relative)

    def _at_rate(self, sampling: AtRate) -> tuple[Floats, float]:
        p, seen, extinct = self.origin(), None, 0.0
        for phase in self.phases:
            p, died = self.arrive(p, phase)
            extinct += died
            observation = None if sampling.rate else phase.observation
            rate = 0.0 if observation else sampling.rate or 1.0
            generator = self.generator(phase, observation)
            if phase.ends == math.inf:
                if rate > 1:  # Or else the short time spent at a rare genotype could underflow.
                    p *= rate
                generator.solve(p, rate)
                spent, rate = p, min(rate, 1)
            else:
                p, spent = self._flow(generator, rate).span(p, phase.ends - phase.begins)
            if observation:
                self.space.weigh(spent, observation, OBSERVATION)
            elif rate != 1:
                spent *= rate
            seen = running_sum(seen, spent)
        assert seen is not None
        if observation and not self.space.scope.exits and seen.sum() + extinct < 1 - 1e-9:
            raise InputError(NEVER_SAMPLED)
        return seen, extinct


class TimedRunner(Runner):
    @staticmethod
    def prior(genes: int, times: Floats, sampling: Sampling, rng: np.random.Generator) -> Noise:
        fixed = not (isinstance(sampling, AtRate) and sampling.rate is None)
        thresholds = rng.standard_exponential((len(times), genes))
        return Noise(thresholds, times, np.empty((len(times), 0)), fixed=fixed)

    def thresholds(self, noise: Noise) -> Floats:
        return noise.genes

    def advance(
        self, phase: Phase, tumours: Tumours, rows: Ints, noise: Noise, left: Floats, watching: bool
    ) -> Ints:
        return self.run_race(phase, tumours, rows, noise, left, watching)

    def move(self, phase: Phase, present: Bools, rows: Ints, noise: Noise, left: Floats) -> None:
        """A gene that is lost, and can come again, gets a new threshold."""
        for gene, state in phase.moves.items():
            if phase.begins and (phase.begins, gene) in renewed(self.model):
                if (phase.begins, gene) not in noise.renewals:
                    raise InputError(f"the noise lacks a renewal of {gene!r}; see Noise.extended")
                column = self.scope.column[gene]
                lost = rows[present[rows, column] > state]
                left[lost, column] = noise.renewals[phase.begins, gene][lost]
        super().move(phase, present, rows, noise, left)


@dataclass(frozen=True)
class _Span:
    phase: Phase
    steps: Steps
    rates: Floats
    end_rate: float
    ways_in: Ways
    crossing: Ways | None
    ending: float


class TimedPaths(Paths):
    """A phase of fixed length is proposed as one that ends at a constant rate, and the proposal is
    accepted by how well its timing fits. That does not depend on how rare the genotype is.
    """

    solver_type = TimedSolver

    def prepare(self) -> None:
        choices = _ENDINGS_PER_PHASE if self.branch.is_scheduled else _ENDINGS_PER_PHASE[:1]
        proposals = (list(self._spans(endings)) for endings in choices)
        self.spans = min(proposals, key=lambda spans: sum(span.ending for span in spans))
        self.mass = sum(span.ending for span in self.spans)

    def _spans(self, endings: float) -> Iterator[_Span]:
        p, crossing = self.solver.origin(), None
        for phase in self.branch.phases:
            if phase.begins:
                p, crossing = self.crossing(p, phase)
            steps = self.solver.generator(phase, phase.observation or Constant(1))
            assert isinstance(steps, Steps)
            rates = self.runner.rates(phase, observed=True).at(self.present)
            rate = endings / (phase.ends - phase.begins)
            spent = p.copy()
            steps.solve(spent, rate)
            ways_in = self.ways_in(steps, spent, p)
            spent *= math.exp(endings if rate else 0)
            ending = float(spent[self.end] * rates[self.end, -1])
            yield _Span(phase, steps, rates, rate, ways_in, crossing, ending)
            p = spent * np.where(steps.leaving + rate > 0, steps.leaving + rate, 1)

    def condition(self, noise: Noise, rows: Ints, rng: np.random.Generator) -> Bools:
        endings = np.array([span.ending for span in self.spans])
        last = rng.choice(len(endings), len(rows), p=endings / self.mass)
        # Going back, a threshold is what is left of it plus all that its gene was exposed to.
        used = np.column_stack([noise.genes[rows], np.zeros(len(rows))])
        state, good = np.full(len(rows), self.end), np.ones(len(rows), dtype=bool)
        for number, span in reversed(list(enumerate(self.spans))):
            here = np.flatnonzero(last >= number)
            sampled, final = last[here] == number, state[here]
            elapsed = np.zeros(len(rows))
            self._hold(span, here[sampled], state, used, elapsed, rng)
            walking = here
            while len(walking):
                ways = span.ways_in.draw(state[walking], rng)
                stepped = ways < len(span.steps.source)
                walking, ways = walking[stepped], ways[stepped]
                state[walking] = span.steps.source[ways]
                used[walking, self.column(span.steps, ways)] = 0
                self._hold(span, walking, state, used, elapsed, rng)
            if span.phase.ends < math.inf:
                rest = span.phase.ends - span.phase.begins - elapsed[here]
                loss = span.end_rate + np.where(sampled, 0, span.steps.leaving[final])
                good[here] &= (rest > 0) & (rng.standard_exponential(len(here)) > loss * rest)
                used[here] += span.rates[final] * (rest * ~sampled)[:, None]
            if span.crossing:
                after = self.present[state[here]]
                state[here] = span.crossing.draw(state[here], rng)
                for gene in span.phase.moves:
                    column = self.genes.index(gene)
                    lost = here[self.present[state[here], column] & ~after[:, column]]
                    if (span.phase.begins, gene) in noise.renewals:
                        noise.renewals[span.phase.begins, gene][rows[lost]] = used[lost, column]
                    used[lost, column] = rng.standard_exponential(len(lost))
        noise.genes[rows], noise.sampling[rows] = used[:, :-1], used[:, -1]
        return good

    @staticmethod
    def _hold(
        span: _Span,
        rows: Ints,
        state: Ints,
        used: Floats,
        elapsed: Floats,
        rng: np.random.Generator,
    ) -> None:
        wait = rng.standard_exponential(len(rows)) / (
            span.steps.leaving[state[rows]] + span.end_rate
        )
        used[rows] += span.rates[state[rows]] * wait[:, None]
        elapsed[rows] += wait
