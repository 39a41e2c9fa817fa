"""Whole steps: each attempts one gene, and a failed attempt stays in place (§3.5)."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from scm_evam.engine.exact.flow import is_negligible
from scm_evam.engine.exact.solver import Solver
from scm_evam.engine.exact.sparse import Steps
from scm_evam.engine.exact.storage import Generator, Job
from scm_evam.engine.moves import (
    require_moves,
)
from scm_evam.engine.scope import Scope
from scm_evam.engine.simulation import race
from scm_evam.engine.simulation.equations import Runner
from scm_evam.engine.simulation.paths import Paths, Ways
from scm_evam.engine.simulation.variables import Noise, Tumours
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, Ints, as_labels, distinct
from scm_evam.model.mechanisms import propensities
from scm_evam.model.refusals import ROUNDING
from scm_evam.model.sampling_times import (
    AtTimes,
    Sampling,
    require_few_steps,
)
from scm_evam.model.schedule import Phase


def after_steps(
    step: Callable[[Floats], Floats], p: Floats, times: Floats, weights: Floats, genes: int
) -> Floats:
    """The sum of weight · p after so many `times` of the step."""
    total, of_count = np.zeros(p.shape), np.bincount(times.astype(int), weights)
    rest = np.cumsum(of_count[::-1])[::-1]
    for count, weight in enumerate(of_count):
        if count > genes + 1 and is_negligible(rest[count], total):
            break
        p = step(p) if count else p
        total += weight * p
    return total


class SteppedSolver(Solver):
    @staticmethod
    def job(phases: int, sampling: Sampling | None) -> Job:
        return Job(sweeps=10, vectors=6, needs_steps=True)

    def frequencies(self, sampling: Sampling) -> tuple[Floats, float]:
        assert isinstance(sampling, AtTimes)
        return self.at_times(sampling.as_mixture(()))

    def span(
        self, phase: Phase, p: Floats, generator: Generator | None = None
    ) -> tuple[Floats, Floats]:
        duration, steps = phase.ends - phase.begins, self.steps(phase, generator)
        require_few_steps(duration)
        spent = np.zeros(len(p))
        for _ in range(int(duration)):
            spent += p
            p = steps.step(p)
        return p, spent

    def mixture(self, phase: Phase, p: Floats, times: Floats, weights: Floats) -> Floats:
        return after_steps(self.steps(phase).step, p, times, weights, len(self.model.genes))

    def steps(self, phase: Phase, generator: Generator | None = None) -> Steps:
        """The generator, told how much weight the interventions block where little else stays."""
        steps = generator or self.generator(phase)
        assert isinstance(steps, Steps)
        natural = self.model.natural
        changed = [g for g in self.model.genes if phase.mechanisms[g] is not natural[g]]
        rows = np.flatnonzero(steps.leaving > 1 - 1e-4) if changed else ()
        if len(rows):
            whole, steps.blocked = Scope.whole(self.model.genes), np.zeros(self.space.size)
            present = self.space.scope.widened(self.space.rows(np.asarray(rows)))
            for gene in changed:
                before, after = (
                    propensities(mechanism, whole.columns(present, mechanism.parents), gene)
                    for mechanism in (natural[gene], phase.mechanisms[gene])
                )
                steps.blocked[rows] += (before - after) * ~present[:, whole.column[gene]]
        return steps


class SteppedRunner(Runner):
    @staticmethod
    def prior(genes: int, times: Floats, sampling: Sampling, rng: np.random.Generator) -> Noise:
        count, steps = len(times), _most_steps(sampling)
        races = rng.standard_exponential((count, steps, genes + 1))
        return Noise(races, times, np.empty((count, 0)), rng.random((count, steps)))

    @staticmethod
    def rounds(sampling: Sampling) -> int:
        return max(_most_steps(sampling), 1)

    def thresholds(self, noise: Noise) -> Floats:
        return noise.genes[:, -1, :-1]

    def move(self, phase: Phase, present: Bools, rows: Ints, noise: Noise, left: Floats) -> None:
        require_moves(self.model, present[rows], phase)
        super().move(phase, present, rows, noise, left)

    def advance(
        self, phase: Phase, tumours: Tumours, rows: Ints, noise: Noise, left: Floats, watching: bool
    ) -> Ints:
        if self.watch and phase.ends == math.inf:  # Only the order of gains is left to decide.
            return self.run_race(phase, tumours, rows, noise, left, watching)
        assert noise.successes is not None
        present = tumours.present
        for step in range(int(phase.begins), int(min(phase.ends, noise.genes.shape[1] + 1))):
            rows = rows if self.watch else rows[noise.sampling[rows] > step]
            if not len(rows):
                break
            self._note_hits(tumours, rows, watching)
            weights, succeeding = self.attempts(phase, present[rows])
            with np.errstate(over="ignore"):
                winner = np.argmax(
                    weights / np.maximum(noise.genes[rows, step], race.LEAST), axis=1
                )
            cell = np.arange(len(rows)), winner
            gains = noise.successes[rows, step] * weights[cell] < succeeding[cell]
            present[rows[gains], winner[gains]] = True
        self._note_hits(tumours, rows, watching)
        return rows

    def _note_hits(self, tumours: Tumours, rows: Ints, watching: bool) -> None:
        if watching and self.watch:
            tumours.hit[rows] |= (tumours.present[rows] == self.watch.focal).all(axis=1)

    def attempts(self, phase: Phase, present: Bools) -> tuple[Floats, Floats]:
        """A step's weights, with what is left over in the last column, and the part that succeeds.

        Interventions leave the weights alone (§3.5), unless one raises a weight.
        """
        present, which = distinct(present)
        succeeding = self.rates(phase).at(present)
        weights = self.rates(self._natural).at(present) if self.model.interventions else succeeding
        weights = np.where((succeeding <= weights).all(axis=1, keepdims=True), weights, succeeding)
        totals = weights.sum(axis=1)
        if len(totals) and totals.max() > 1 + ROUNDING:
            label = as_labels(present[[totals.argmax()]], self.model.genes)[0]
            raise InputError(
                f"the weights of a step from {label!r} sum to {totals.max():g}, past 1"
            )
        weights[:, -1] = (1 - totals).clip(0)
        return weights[which], succeeding[which]

    @cached_property
    def _natural(self) -> Phase:
        return self.model.untreated.branches[0].phases[0]


class SteppedPaths(Paths):
    solver_type = SteppedSolver
    solver: SteppedSolver
    runner: SteppedRunner

    def prepare(self) -> None:
        sampling = self.runner.model.clock.default_sampling()
        assert isinstance(sampling, AtTimes)
        p, phases = self.solver.origin(), iter(self.branch.phases)
        phase = next(phases)
        self.moments: list[tuple[Phase, Steps, Ways | None, Ways]] = []
        self.endings = sampling.weights.copy()
        for step in range(len(self.endings)):
            crossing = None
            if step == phase.ends:
                phase = next(phases)
                p, crossing = self.crossing(p, phase)
            self.endings[step] *= p[self.end]
            steps = self.solver.steps(phase)
            self.moments.append((phase, steps, crossing, self.ways_in(steps, p, steps.staying(p))))
            p = steps.step(p)
        self.mass = float(self.endings.sum())

    def condition(self, noise: Noise, rows: Ints, rng: np.random.Generator) -> Bools:
        last = rng.choice(len(self.endings), len(rows), p=self.endings / self.mass)
        noise.sampling[rows] = last
        state = np.full(len(rows), self.end)
        for step, (phase, steps, crossing, ways_in) in reversed(list(enumerate(self.moments))):
            here = np.flatnonzero(last > step)
            if len(here):
                ways = ways_in.draw(state[here], rng)
                gains = ways < len(steps.source)
                state[here[gains]] = steps.source[ways[gains]]
                gained = np.full(len(here), -1)
                gained[gains] = self.column(steps, ways[gains])
                self._explain(noise, rows[here], step, phase, state[here], gained, rng)
            if crossing:
                state[last >= step] = crossing.draw(state[last >= step], rng)
        return np.ones(len(rows), dtype=bool)

    def _explain(
        self,
        noise: Noise,
        rows: Ints,
        step: int,
        phase: Phase,
        state: Ints,
        gained: Ints,
        rng: np.random.Generator,
    ) -> None:
        """One step's noise, given the gene that it gained, or -1 for none."""
        assert noise.successes is not None
        weights, succeeding = self.runner.attempts(phase, self.present[state])
        failing = (weights - succeeding) / rng.standard_exponential(weights.shape)
        cell = np.arange(len(rows)), np.where(gained >= 0, gained, failing.argmax(axis=1))
        # The race ends at an Exp(1) time, and each loser's noise lies beyond that.
        races = noise.genes[rows, step]
        races[cell] = 0
        noise.genes[rows, step] = races + weights * rng.standard_exponential((len(rows), 1))
        chance, uniform = succeeding[cell] / weights[cell], noise.successes[rows, step]
        noise.successes[rows, step] = np.where(
            gained >= 0, chance * uniform, 1 - (1 - chance) * uniform
        )


def _most_steps(sampling: Sampling) -> int:
    assert isinstance(sampling, AtTimes)
    return int(sampling.times.max())
