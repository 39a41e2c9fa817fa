"""Exact draws of the noise, given the genotype that a tumour was observed with.

Paths are drawn backwards through the genotypes below the observed one, so a rare genotype costs
no more than a common one. The noise then follows from the path.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_evam.engine.exact.chain import require_model
from scm_evam.engine.exact.course import Course
from scm_evam.engine.exact.sparse import Listed, Steps
from scm_evam.engine.exact.storage import NO_BUDGET, Job, space_for
from scm_evam.engine.machine import require_memory
from scm_evam.engine.moves import first_genotype, start_row
from scm_evam.engine.sampling import AtTimes, sampling_of
from scm_evam.engine.scope import Scope
from scm_evam.engine.simulation.noise import Noise, Seed, generator_of, prior_noise
from scm_evam.engine.simulation.simulator import Simulator
from scm_evam.model.clocks import Stepped, Timed, Untimed
from scm_evam.model.errors import InputError, TooLargeError, checked_count
from scm_evam.model.genotypes import Bools, Floats, Genotype, Ints, as_labels, as_rows
from scm_evam.model.mechanisms import Constant
from scm_evam.model.schedule import Branch, Phase
from scm_evam.model.scm import SCM

_HURRIES = (0.0, 1.0, 2.0, 4.0, 8.0)
_LEAST_ACCEPTED = 1e-4


def posterior_noise(
    model: SCM, genotype: Genotype, n: int, seed: Seed = 0, start: Genotype | None = None
) -> Noise:
    """Noise for `n` tumours that the model, as it is treated, turns into `genotype`."""
    require_model(model)
    n = checked_count(n, "n")
    width = len(model.genes) + 1
    steps = width if isinstance(model.clock, Stepped) else 1
    require_memory(24 * n * width * steps, f"the noise of {n:,} tumours", "draw fewer")
    return Posterior(model, genotype, start_row(model, start)).draw(n, generator_of(seed))


class Posterior:
    def __init__(self, model: SCM, genotype: Genotype, start: Bools) -> None:
        self.model, self.sampling = model, sampling_of(model.clock, None)
        observed = as_rows([genotype], model.genes)
        kind = {Timed: _TimedPaths, Stepped: _SteppedPaths, Untimed: _Draws}[type(model.clock)]
        simulator = Simulator(model, start)
        self.parts: list[Any] = [
            kind(simulator, branch, origin, observed)
            for branch in model.branches
            if (origin := first_genotype(model, branch.phases[0], start)) is not None
        ]
        self.parts = [part for part in self.parts if part.mass > 0]
        if not self.parts:
            raise InputError(
                f"{as_labels(observed, model.genes)[0]!r} has probability 0 under this model, so "
                "it cannot have been observed"
            )

    def draw(self, n: int, rng: np.random.Generator) -> Noise:
        masses = np.array([part.branch.weight * part.mass for part in self.parts])
        kept: list[Noise] = []
        accepted = tried = 0
        while accepted < n:
            size = n if not tried else max(n, 10_000)
            noise = prior_noise(self.model, size, rng, self.sampling)
            which = rng.choice(len(masses), size, p=masses / masses.sum())
            good = np.ones(size, dtype=bool)
            for number, part in enumerate(self.parts):
                rows = np.flatnonzero(which == number)
                for i, entry in enumerate(self.model.interventions):
                    low, high = (0, entry.chance) if part.branch.applied[i] else (entry.chance, 1)
                    noise.coins[rows, i] = low + (high - low) * noise.coins[rows, i]
                good[rows] = part.condition(noise, rows, rng)
            kept.append(noise if good.all() else noise[np.flatnonzero(good)])
            accepted, tried = accepted + len(kept[-1]), tried + size
            if accepted < _LEAST_ACCEPTED * (tried - 100_000):
                raise TooLargeError(
                    "under this schedule the genotype arises only by very unlikely timing, "
                    "too rarely to draw; observe it under a model with fewer phases"
                )
        return Noise.joined(kept)[:n]


class _Draws:
    """One branch of an untimed model: each U_g is uniform on its side of the probability."""

    def __init__(
        self, simulator: Simulator, branch: Branch, origin: Bools, observed: Bools
    ) -> None:
        self.branch, self.observed = branch, observed[0]
        mechanisms, scope = branch.phases[0].mechanisms, Scope.whole(simulator.model.genes)
        self.decided = np.array([not isinstance(mechanisms[g], Constant) for g in scope.genes])
        self.chance = np.array(
            [
                mechanisms[gene].propensity(scope.columns(observed, mechanisms[gene].parents))[0]
                for gene in scope.genes
            ]
        )
        self.mass = float(np.where(self.observed, self.chance, 1 - self.chance).prod())

    def condition(self, noise: Noise, rows: Ints, rng: np.random.Generator) -> Bools:
        low = np.where(self.decided & ~self.observed, self.chance, 0)
        high = np.where(self.decided & self.observed, self.chance, 1)
        noise.genes[rows] = low + (high - low) * noise.genes[rows]
        return np.ones(len(rows), dtype=bool)


class _Ways:
    """The ways into each genotype, to be drawn in proportion to their weights."""

    def __init__(self, into: Ints, weights: Floats) -> None:
        ways = np.flatnonzero(weights > 0)
        self.ways = ways[np.argsort(into[ways], kind="stable")]
        self.into, weights = into[self.ways], weights[self.ways]
        self.edges = np.append(0, np.cumsum(weights / np.bincount(self.into, weights)[self.into]))

    def draw(self, genotypes: Ints, rng: np.random.Generator) -> Ints:
        first = np.searchsorted(self.into, genotypes)
        last = np.searchsorted(self.into, genotypes, side="right") - 1
        drawn = np.searchsorted(self.edges, self.edges[first] + rng.random(len(first)), "right") - 1
        return self.ways[drawn.clip(first, last)]


class _Paths:
    """One branch, on the genotypes from which the observed one can be reached."""

    mass = 0.0

    def __init__(
        self, simulator: Simulator, branch: Branch, origin: Bools, observed: Bools
    ) -> None:
        model = simulator.model
        self.simulator, self.branch, self.genes = simulator, branch, model.genes
        scope = Scope.below(model.genes, origin, branch.phases, observed)
        space = space_for(scope, branch.phases, Job(needs_steps=True), NO_BUDGET)
        assert isinstance(space, Listed)
        self.space, self.course = space, Course(model, branch.phases, space)
        self.present = scope.widened(space.present)
        self.end = int(space.find(observed[:, scope.is_free])[0])
        if self.end >= 0 and scope.covers(observed)[0]:
            self._prepare()

    def _prepare(self) -> None:
        raise NotImplementedError

    def _crossing(self, p: Floats, phase: Phase) -> tuple[Floats, _Ways]:
        """`p` after the phase's moves, and where each genotype came from."""
        ways = _Ways(self.space.destinations(phase.moves), self.course.survivors(p, phase))
        return self.course.arrive(p, phase)[0], ways

    def _ways_in(self, steps: Steps, p: Floats, staying: Floats) -> _Ways:
        """Each step, and after them for each genotype the way that takes no step."""
        into = np.append(steps.target, np.arange(self.space.size))
        return _Ways(into, np.append(steps.rate * p[steps.source], staying))

    def _column(self, steps: Steps, ways: Ints) -> Ints:
        """The gene that each of these steps gains, among all the model's genes."""
        return np.flatnonzero(self.space.scope.is_free)[steps.gene[ways]]


@dataclass(frozen=True)
class _Span:
    phase: Phase
    steps: Steps
    rates: Floats
    hurry: float
    ways_in: _Ways
    crossing: _Ways | None
    ending: float


class _TimedPaths(_Paths):
    """A phase of fixed length is proposed as one that ends at the rate `hurry`, and the proposal is
    accepted by how well its timing fits. That does not depend on how rare the genotype is.
    """

    def _prepare(self) -> None:
        hurries = _HURRIES if self.branch.is_scheduled else _HURRIES[:1]
        proposals = (list(self._spans(hurry)) for hurry in hurries)
        self.spans = min(proposals, key=lambda spans: sum(span.ending for span in spans))
        self.mass = sum(span.ending for span in self.spans)

    def _spans(self, hurry: float) -> Iterator[_Span]:
        p, crossing = self.course.origin(), None
        for phase in self.branch.phases:
            if phase.begins:
                p, crossing = self._crossing(p, phase)
            steps = self.course.generator(phase, phase.observation or Constant(1))
            assert isinstance(steps, Steps)
            rates = self.simulator.rates(phase, observed=True).at(self.present)
            rate = hurry / (phase.ends - phase.begins)
            spent = p.copy()
            steps.solve(spent, rate)
            ways_in = self._ways_in(steps, spent, p)
            spent *= math.exp(hurry if rate else 0)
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
                used[walking, self._column(span.steps, ways)] = 0
                self._hold(span, walking, state, used, elapsed, rng)
            if span.phase.ends < math.inf:
                rest = span.phase.ends - span.phase.begins - elapsed[here]
                loss = span.hurry + np.where(sampled, 0, span.steps.leaving[final])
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
        wait = rng.standard_exponential(len(rows)) / (span.steps.leaving[state[rows]] + span.hurry)
        used[rows] += span.rates[state[rows]] * wait[:, None]
        elapsed[rows] += wait


class _SteppedPaths(_Paths):
    def _prepare(self) -> None:
        sampling = sampling_of(self.simulator.model.clock, None)
        assert isinstance(sampling, AtTimes)
        p, phases = self.course.origin(), iter(self.branch.phases)
        phase = next(phases)
        self.moments: list[tuple[Phase, Steps, _Ways | None, _Ways]] = []
        self.endings = sampling.weights.copy()
        for step in range(len(self.endings)):
            crossing = None
            if step == phase.ends:
                phase = next(phases)
                p, crossing = self._crossing(p, phase)
            self.endings[step] *= p[self.end]
            steps = self.course.generator(phase)
            assert isinstance(steps, Steps)
            self.moments.append((phase, steps, crossing, self._ways_in(steps, p, steps.staying(p))))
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
                gained[gains] = self._column(steps, ways[gains])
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
        weights, succeeding = self.simulator.attempts(phase, self.present[state])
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
