"""Continuous time: each gene comes once its accumulated rate passes its threshold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact.flow import SWEEPS_IN_A_LEAP, Flow, stage_odds
from scm_evam.engine.exact.solver import Solver, running_sum
from scm_evam.engine.exact.sparse import Steps
from scm_evam.engine.exact.storage import Generator, Job
from scm_evam.engine.simulation.equations import NEVER_SAMPLED, Runner
from scm_evam.engine.simulation.paths import Paths, Ways
from scm_evam.engine.simulation.variables import Noise, Tumours, renewed
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.interventions import OBSERVATION
from scm_evam.model.sampling_law import EXPONENTIAL
from scm_evam.model.sampling_times import (
    AtRate,
    AtTimes,
    LongRun,
    Sampling,
)
from scm_evam.model.schedule import Phase

_ENDINGS_PER_PHASE = (0.0, 1.0, 2.0, 4.0, 8.0)
# Late times need more leaps than a job counts on, and may go this far past its budget.
_OVERRUN = 8
# Stages lengthen the paths that a leap must serve.
_STAGES_IN_A_LEAP = 6


class TimedSolver(Solver):
    @staticmethod
    def job(phases: int, sampling: Sampling | None) -> Job:
        spans = phases - 1.0
        if isinstance(sampling, AtRate):
            classes, stages = len(sampling.law.classes), sampling.law.stages
            leaps = spans * (1 + (stages - 1) / _STAGES_IN_A_LEAP)
            vectors = (10 if spans else 1) + (classes > 1)
            return Job(classes * (stages + SWEEPS_IN_A_LEAP * leaps), vectors)
        if isinstance(sampling, AtTimes):
            spans += 2 * len(np.unique(np.frexp(sampling.times)[1])) - 1
        elif sampling not in (None, LongRun()):
            spans += 40 * phases
        return Job(1 + SWEEPS_IN_A_LEAP * spans, 10 if spans else 1)

    def frequencies(self, sampling: Sampling) -> tuple[Floats, float]:
        if isinstance(sampling, LongRun):
            return self._in_the_long_run()
        if not isinstance(sampling, AtRate):
            return self.at_times(sampling.as_mixture([phase.begins for phase in self.phases]))
        seen, extinct = None, 0.0
        for share, rate in sampling.law.classes:
            of_class, died = self._of_class(sampling, rate)
            if share != 1:
                of_class *= share
            seen, extinct = running_sum(seen, of_class), extinct + share * died
            del of_class  # The next class needs its room.
        assert seen is not None
        return seen, extinct

    def _in_the_long_run(self) -> tuple[Floats, float]:
        p, extinct = self.origin(), 0.0
        for phase in self.phases:
            p, died = self.arrive(p, phase)
            extinct += died
            p = self.span(phase, p)[0] if phase.ends < math.inf else self.limit(phase, p)
        return p, extinct

    def limit(self, phase: Phase, p: Floats) -> Floats:
        """Where `p` ends in a phase that lasts for ever: in the genotypes that nothing leaves."""
        generator, leaving = self.generator(phase), np.ones(len(p))
        generator.weigh_by_leaving(leaving, 0)
        generator.solve(p, 0.0)
        return p * (leaving == 0)

    def span(
        self, phase: Phase, p: Floats, generator: Generator | None = None
    ) -> tuple[Floats, Floats]:
        return self._flow(generator or self.generator(phase)).span(p, phase.ends - phase.begins)

    def mixture(self, phase: Phase, p: Floats, times: Floats, weights: Floats) -> Floats:
        return self._flow(self.generator(phase)).mixture(p, times, weights)

    def _flow(
        self, generator: Generator, loss: float = 0.0, stages: int = 1, age: float = 0.0
    ) -> Flow:
        # Without a schedule a gene's carriers only grow, so their total hides what has decayed.
        relative = not self.marginals_only or len(self.phases) > 1
        return Flow(generator, loss, _OVERRUN * self.work / self.space.size, relative, stages, age)

    def _of_class(self, sampling: AtRate, stage_rate: float) -> tuple[Floats, float]:
        """`p` follows the tumours in the first stage. Those in the others are multiples of it."""
        p, seen, extinct, stages = self.origin(), None, 0.0, sampling.law.stages
        for phase in self.phases:
            odds = stage_odds(stages, stage_rate * phase.begins)
            p, died = self.arrive(p, phase)
            extinct += died * sum(odds)
            observation = phase.observation if sampling.observed else None
            rate = 0.0 if observation else stage_rate
            generator = self.generator(phase, observation)
            if phase.ends == math.inf:
                spent = through_stages(generator, p, rate, odds)
            else:
                p, spent = self.sampled_within(phase, generator, p, rate, stages)
            if observation:
                self.space.weigh(spent, observation, OBSERVATION)
            seen = running_sum(seen, spent)
        assert seen is not None
        if observation and not self.space.scope.exits and seen.sum() + extinct < 1 - 1e-9:
            raise InputError(NEVER_SAMPLED)
        return seen, extinct

    def sampled_within(
        self, phase: Phase, generator: Generator, p: Floats, rate: float, stages: int
    ) -> tuple[Floats, Floats]:
        """What is left of `p` as a phase ends, and what `through_stages` gives until then."""
        flow = self._flow(generator, rate, stages, phase.begins)
        p, spent = flow.span(p, phase.ends - phase.begins)
        spent *= rate or 1
        return p, spent


def through_stages(generator: Generator, p: Floats, rate: float, odds: list[float]) -> Floats:
    """Where `p` is when its last stage ends, in place. At a rate of 0, the time that it spends."""
    first = p.copy() if any(odds[1:]) else p
    for stage, joining in enumerate(odds):
        if stage and joining:
            p += joining * first
        if rate > 1:  # Or else the short time spent at a rare genotype could underflow.
            p *= rate
        generator.solve(p, rate)
        if 0 < rate < 1:
            p *= rate
    return p


class TimedRunner(Runner):
    @staticmethod
    def prior(genes: int, times: Floats, sampling: Sampling, rng: np.random.Generator) -> Noise:
        fixed = not (isinstance(sampling, AtRate) and sampling.observed)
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
    """One phase of one class. `ways_in` and `crossings` have an entry for each stage."""

    phase: Phase
    steps: Steps
    rates: Floats
    leaving: Floats
    end_rate: float
    ways_in: list[Ways]
    crossings: tuple[Ways, ...]
    ending: float


class TimedPaths(Paths):
    """A phase of fixed length is proposed as one that ends at a constant rate, and the proposal is
    accepted by how well its timing fits. That does not depend on how rare the genotype is.
    """

    solver_type = TimedSolver

    def prepare(self) -> None:
        law = self.runner.model.clock.sampling_law or EXPONENTIAL
        choices = _ENDINGS_PER_PHASE if self.branch.is_scheduled else _ENDINGS_PER_PHASE[:1]
        self.stages, self.classes = law.stages, []
        for share, rate in law.classes:
            proposals = (list(self._spans(share, rate, endings)) for endings in choices)
            self.classes.append(min(proposals, key=lambda spans: sum(s.ending for s in spans)))
        self.endings = np.array([span.ending for spans in self.classes for span in spans])
        self.mass = float(self.endings.sum())

    def rates_in(self, phase: Phase) -> Floats:
        """A row for each genotype, and a column for each gene and the observation."""
        return self.runner.rates(phase, observed=True).at(self.present)

    def set_aside(self, noise: Noise, rows: Ints, used: Floats, some: Ints, changed: Ints) -> None:
        """Clear the thresholds that follow a change in `some` rows. Only losses need them."""
        used[some, changed] = 0

    def not_set_aside(self, noise: Noise, rows: Ints, last_stay: Floats) -> Floats:
        """What a span's last stay used up of the thresholds that are still being added to."""
        return last_stay

    def _spans(self, share: float, stage_rate: float, endings: float) -> Iterator[_Span]:
        p, crossings = np.zeros((self.stages, self.space.size)), ()
        p[0] = share * self.solver.origin()
        for phase in self.branch.phases:
            if phase.begins:
                p[:], crossings = zip(*(self.crossing(row, phase) for row in p), strict=True)
            steps = self.solver.generator(phase, phase.observation)
            assert isinstance(steps, Steps)
            rates = self.rates_in(phase)
            loss = 0.0 if phase.observation else stage_rate
            leaving, rate = steps.leaving + loss, endings / (phase.ends - phase.begins)
            gain = math.exp(endings if rate else 0)
            ways_in, onward = [], np.zeros(self.space.size)
            for row in p:
                spent = row + onward
                steps.solve(spent, loss + rate)
                ways_in.append(self.ways_in(steps, spent, row, onward))
                onward = loss * spent
                row[:] = gain * spent * np.where(leaving + rate > 0, leaving + rate, 1)
            ending = float(gain * spent[self.end] * (loss or rates[self.end, -1]))
            yield _Span(phase, steps, rates, leaving, rate, ways_in, crossings, ending)

    def condition(self, noise: Noise, rows: Ints, rng: np.random.Generator) -> Bools:
        drawn = rng.choice(len(self.endings), len(rows), p=self.endings / self.mass)
        classes, last = np.divmod(drawn, len(self.branch.phases))
        good = np.empty(len(rows), dtype=bool)
        for number, spans in enumerate(self.classes):
            own = classes == number
            good[own] = self._walk_back(spans, last[own], noise, rows[own], rng)
        return good

    def _walk_back(
        self, spans: list[_Span], last: Ints, noise: Noise, rows: Ints, rng: np.random.Generator
    ) -> Bools:
        """`last` is the span in which each tumour is sampled."""
        # Going back, a threshold is what is left of it plus all that its gene was exposed to.
        used = np.column_stack([noise.genes[rows], np.zeros(len(rows))])
        state, good = np.full(len(rows), self.end), np.ones(len(rows), dtype=bool)
        stage = np.full(len(rows), self.stages - 1)
        for number, span in reversed(list(enumerate(spans))):
            here = np.flatnonzero(last >= number)
            sampled, final = last[here] == number, state[here]
            elapsed = np.zeros(len(rows))
            self._hold(span, here[sampled], state, used, elapsed, rng)
            for now, ways_in in reversed(list(enumerate(span.ways_in))):
                walking = here[stage[here] == now]
                while len(walking):
                    ways = ways_in.draw(state[walking], rng)
                    earlier = walking[ways >= len(span.steps.source) + self.space.size]
                    stage[earlier] -= 1
                    self._hold(span, earlier, state, used, elapsed, rng)
                    stepped = ways < len(span.steps.source)
                    walking, ways = walking[stepped], ways[stepped]
                    state[walking] = span.steps.source[ways]
                    changed = self.column(span.steps, ways)
                    self.set_aside(noise, rows, used, walking, changed)
                    self._hold(span, walking, state, used, elapsed, rng)
            last_stay = np.zeros(1)
            if span.phase.ends < math.inf:
                rest = span.phase.ends - span.phase.begins - elapsed[here]
                loss = span.end_rate + np.where(sampled, 0, span.leaving[final])
                good[here] &= (rest > 0) & (rng.standard_exponential(len(here)) > loss * rest)
                last_stay = span.rates[final] * (rest * ~sampled)[:, None]
            if (last_stay := self.not_set_aside(noise, rows[here], last_stay)).any():
                used[here] += last_stay
            if span.crossings:
                after = self.present[state[here]]
                for now, crossing in enumerate(span.crossings):
                    crossed = here[stage[here] == now]
                    state[crossed] = crossing.draw(state[crossed], rng)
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
        wait = rng.standard_exponential(len(rows)) / (span.leaving[state[rows]] + span.end_rate)
        used[rows] += span.rates[state[rows]] * wait[:, None]
        elapsed[rows] += wait
