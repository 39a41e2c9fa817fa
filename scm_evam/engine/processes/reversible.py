"""Continuous time with losses: a gene changes whenever its accumulated rate passes a threshold."""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from scm_evam.engine.exact.sparse import GenotypeList
from scm_evam.engine.exact.storage import Budget, Generator, Job
from scm_evam.engine.machine import require_memory
from scm_evam.engine.moves import first_genotype, split_at
from scm_evam.engine.processes.timed import (
    TimedPaths,
    TimedRunner,
    TimedSolver,
    stage_odds,
    through_stages,
)
from scm_evam.engine.rates import Rates
from scm_evam.engine.reversible import flow, race
from scm_evam.engine.reversible.flips import Flips, flip_rates, listing, space_for
from scm_evam.engine.scope import Scope
from scm_evam.engine.simulation.equations import NEVER_SAMPLED
from scm_evam.engine.simulation.variables import Noise, Tumours, Watch
from scm_evam.model.errors import InputError, Parameter, TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.mechanisms import Constant, Mechanism
from scm_evam.model.sampling_times import AtRate, AtTimes, Continuous, LongRun, Sampling
from scm_evam.model.schedule import Branch, Phase
from scm_evam.model.scm import SCM

# A fixed time costs about so many solves, and a distribution of times several times that.
_SOLVES_FOR_A_TIME, _WINDOWS = 6, 4
# A rate that was multiplied by more than e to this is worked out anew, and not divided again.
_LARGEST_LOG_EFFECT = 30
# These few run first, so that a refusal comes at once.
_SCOUTS = 8
_MOST_THRESHOLDS = 200
# The long run is drawn from its exact law within this budget, and else found by so many tumours.
_LONG_RUN_BUDGET, _PILOT = Budget(work=2e8), 2000
# A gene too slow for any of those to show a change must still have had time for so many.
_TURNOVERS = 10


class ReversibleSolver(TimedSolver):
    space: GenotypeList

    @staticmethod
    def job(phases: int, sampling: Sampling | None) -> Job:
        spans = (
            phases - 1 + isinstance(sampling, AtTimes) + _WINDOWS * isinstance(sampling, Continuous)
        )
        solves = 1 + _SOLVES_FOR_A_TIME * spans
        if isinstance(sampling, AtRate):
            solves = len(sampling.law.classes) * (solves - 1 + phases * sampling.law.stages)
        return Job(solves, 30 + flow.MOST_KRYLOV_VECTORS * (spans > 0))

    def generator(self, phase: Phase, observation: Mechanism | None = None) -> Flips:
        key = id(phase.mechanisms), observation is None
        if key not in self._generators:
            rates = flip_rates(self.space.scope, phase, self.space.present, observation)
            self._generators[key] = Flips(self.space, rates)
        return cast(Flips, self._generators[key])

    def mixture(self, phase: Phase, p: Floats, times: Floats, weights: Floats) -> Floats:
        return flow.mixture(self.generator(phase), p, times, weights)

    def span(
        self, phase: Phase, p: Floats, generator: Generator | None = None
    ) -> tuple[Floats, Floats]:
        """Only `visits` would read the time that is spent, and it has no use for that here."""
        flips, length = cast(Flips, generator or self.generator(phase)), phase.ends - phase.begins
        return flow.mixture(flips, p, np.array([length]), np.ones(1)), np.empty(0)

    def sampled_within(
        self, phase: Phase, generator: Generator, p: Floats, rate: float, stages: int
    ) -> tuple[Floats, Floats]:
        """All that would be sampled if the phase went on, less what would be after its end."""
        after = self.span(phase, p, generator)[0] * math.exp(-rate * (phase.ends - phase.begins))
        in_all, later = (
            through_stages(generator, q.copy(), rate, stage_odds(stages, rate * moment))
            for q, moment in ((p, phase.begins), (after, phase.ends))
        )
        return after, np.maximum(in_all - later, 0)

    def limit(self, phase: Phase, p: Floats) -> Floats:
        return self.generator(phase).limit(p)

    def visits(self, since: float) -> Floats:
        """Stays can repeat without end, so this only marks the genotypes that have any."""
        marks, found = np.zeros(self.space.size), listing(self.space.scope, self.phases)
        for phase, present in zip(self.phases, found, strict=True):
            if phase.ends > since:
                marks[self.space.find(present)] = 1
        return marks

    def first_visit(self, position: int, since: float) -> float:
        p, reached = self.origin(), 0.0
        for phase in split_at(self.phases, since):
            p = self.arrive(p, phase)[0]
            if phase.begins < since:
                p = self.span(phase, p)[0]
                continue
            trap = np.arange(self.space.size) == position
            if phase.ends == math.inf and (classes := self.generator(phase).classes)[position] >= 0:
                trap = classes == classes[position]  # All that enters will come to the genotype.
            rates = flip_rates(self.space.scope, phase, self.space.present)
            flips = Flips(self.space, rates * ~trap[:, None])
            if phase.ends == math.inf:
                flips.solve(p, 0.0)
            else:
                p = self.span(phase, p, flips)[0]
            reached, p[trap] = reached + p[trap].sum(), 0
        return reached


class ReversibleRunner(TimedRunner):
    def __init__(self, model: SCM, start: Bools, watch: Watch | None = None) -> None:
        if watch:
            raise InputError(
                "with losses a tumour never stops changing, so hitting probabilities cannot be "
                "simulated; use ",
                Parameter("method", "exact"),
                ", with fewer genes if need be",
            )
        super().__init__(model, start)
        self._long_runs: dict[int, tuple[Bools, Floats] | float] = {}

    def rates(self, phase: Phase, observed: bool = False) -> Rates:
        """Of each gain, the observation and each loss, whether or not the gene is present."""
        key, genes = (id(phase.mechanisms), observed), self.model.genes
        if key not in self._rates:
            gains = [(gene, phase.mechanisms[gene]) for gene in genes]
            losses = [(f"the loss of {g}", phase.losses.get(g, Constant(0))) for g in genes]
            sampler = (phase.observation or Constant(1)) if observed else Constant(0)
            mechanisms = [*gains, ("observation", sampler), *losses]
            self._rates[key] = Rates(self.scope, mechanisms, of_genes=False)
        return self._rates[key]

    def advance(
        self, phase: Phase, tumours: Tumours, rows: Ints, noise: Noise, left: Floats, watching: bool
    ) -> Ints:
        count, rates = len(noise), self.rates(phase, not noise.fixed)
        sampled = noise.sampling if noise.fixed else np.full(count, math.inf)
        is_extreme = abs(rates.log_effects).max(axis=1) > _LARGEST_LOG_EFFECT
        pauses = is_extreme | rates.watches.any(axis=1) | bool(rates.fixations)
        effects = np.exp(np.multiply.outer([-1, 1], rates.log_effects * ~pauses[:, None]))
        values = np.empty((count, len(rates.base)))
        changes, ending = np.zeros((2, count), np.intp)
        state = values, left, tumours.present, tumours.ever, tumours.time
        limits = np.minimum(sampled, phase.ends), changes
        for racing in rows[:_SCOUTS], rows[_SCOUTS:]:
            while len(racing):
                values[racing] = rates.at(tumours.present[racing])
                race.race(racing, *state, *limits, noise.genes, effects, pauses, ending)
                if (ending[racing] == race.TOO_MANY_CHANGES).any():
                    raise TooLargeError(
                        f"a tumour gains and loses genes over {race.MOST_CHANGES:,} times before "
                        "it is sampled, too often to simulate; sample earlier, or use ",
                        Parameter("method", "exact"),
                    )
                racing = racing[ending[racing] >= 0]
        rows = rows[(ending[rows] == race.OUT_OF_TIME) & (sampled[rows] >= phase.ends)]
        if phase.ends == math.inf and len(rows):
            raise InputError(NEVER_SAMPLED)
        return rows

    def _follow(self, branch: Branch, noise: Noise) -> Tumours:
        if noise.fixed and np.isinf(noise.sampling).any():
            return self._in_the_long_run(branch, noise)
        # The race uses up the thresholds, which it takes in one array.
        return super()._follow(branch, replace(noise, genes=np.dstack([noise.genes, *noise.later])))

    def thresholds(self, noise: Noise) -> Floats:
        return noise.genes[:, :, 0]

    def _in_the_long_run(self, branch: Branch, noise: Noise) -> Tumours:
        if id(branch) not in self._long_runs:
            try:
                self._long_runs[id(branch)] = self._exact_long_run(branch)
            except TooLargeError:
                self._long_runs[id(branch)] = self._settling_time(branch)
        found, count = self._long_runs[id(branch)], len(noise)
        time = found if isinstance(found, float) else 0.0
        tumours = self._follow(branch, replace(noise, sampling=np.full(count, time)))
        tumours.ever[:] = True
        if not isinstance(found, float):
            genotypes, edges = found
            drawn = np.searchsorted(edges, np.exp(-noise.genes[:, 0]))
            tumours.present[:], tumours.extinct[:] = genotypes[drawn], drawn == len(edges)
        return tumours

    def _exact_long_run(self, branch: Branch) -> tuple[Bools, Floats]:
        """The genotypes with their cumulative frequencies, and a last row for extinction."""
        extinct = np.zeros_like(self.start)
        origin = first_genotype(self.model, branch.phases[0], self.start)
        if origin is None:
            return extinct, np.empty(0)
        scope = Scope.of(self.model.genes, origin, branch.phases)
        job = ReversibleSolver.job(len(branch.phases), LongRun())
        space = space_for(scope, branch.phases, job, _LONG_RUN_BUDGET)
        seen, died = ReversibleSolver(self.model, branch.phases, space).frequencies(LongRun())
        edges = seen.cumsum()
        return np.vstack([scope.widened(space.present), extinct]), edges / (edges[-1] + died)

    def _settling_time(self, branch: Branch) -> float:
        """Twice the first span in which pilot tumours forget each gene that still changes."""
        genes, last, rng = len(self.model.genes), branch.phases[-1], np.random.default_rng(0)
        pilot = self.prior(genes, np.zeros(_PILOT), LongRun(), rng).extended(self.model, rng)
        rates = self.rates(last)
        before, span = None, 1 / max(rates.at(self.start).max(), 1e-100)
        while True:
            try:
                after = self._follow(
                    branch, replace(pilot, sampling=np.full(_PILOT, last.begins + span))
                )
            except TooLargeError:
                raise TooLargeError(
                    f"these {genes} genes are too many for an exact long run, and simulated "
                    "tumours do not settle; use fewer genes, or give a number as ",
                    Parameter("time"),
                ) from None
            present = after.present[~after.extinct]
            gain, _, loss = np.split(rates.at(present), [genes, genes + 1], axis=1)
            changing = np.where(present, loss, gain).any(axis=0)
            if not changing.any():
                return last.begins + 2 * span
            if before is not None:
                is_slow = span * (gain + loss).sum(axis=0) < _TURNOVERS * len(present)
                if not (changing & (is_slow | _remembered(before, present))).any():
                    return last.begins + 2 * span
            before, span = present, 2 * span


def _remembered(before: Bools, after: Bools) -> Bools:
    """The genes whose frequency has moved, or whose two states go together, by four errors."""
    change, error = after.astype(float) - before, 4 / math.sqrt(len(after))
    covariance = (before & after).mean(axis=0) - before.mean(axis=0) * after.mean(axis=0)
    has_moved = abs(change.mean(axis=0)) > error * change.std(axis=0)
    return has_moved | (covariance > error * before.std(axis=0) * after.std(axis=0))


class ReversiblePaths(TimedPaths):
    """Going back, a gene's thresholds are found last first, as `Noise.later` holds them."""

    solver_type, space_for = ReversibleSolver, staticmethod(space_for)

    def rates_in(self, phase: Phase) -> Floats:
        return flip_rates(self.runner.scope, phase, self.present, phase.observation or Constant(1))

    def condition(self, noise: Noise, rows: Ints, rng: np.random.Generator) -> Bools:
        # How many of each gene's thresholds are set aside, and were as this span was entered.
        self._depths, self._entered = np.zeros((2, *noise.genes.shape), np.intp)
        return super().condition(noise, rows, rng)

    def set_aside(self, noise: Noise, rows: Ints, used: Floats, some: Ints, changed: Ints) -> None:
        depths = self._depths[rows[some], changed]
        self._depths[rows[some], changed] += 1
        for depth in np.unique(depths).tolist():
            if depth == _MOST_THRESHOLDS:
                raise TooLargeError(
                    f"a tumour may have gained and lost one gene over {depth} times before it was "
                    "observed, too often to retrace"
                )
            if depth == len(noise.later):
                require_memory(4 * noise.genes.nbytes, "the noise of these tumours", "draw fewer")
                noise.later.append(np.zeros(noise.genes.shape))
            own = depths == depth
            noise.later[depth][rows[some[own]], changed[own]] = used[some[own], changed[own]]
        super().set_aside(noise, rows, used, some, changed)

    def not_set_aside(self, noise: Noise, rows: Ints, last_stay: Floats) -> Floats:
        """The last stay came after a gene's last change in the span, which was the first found."""
        rest = last_stay + np.zeros((len(rows), len(self.genes) + 1))
        entered, of_genes = self._entered[rows], rest[:, :-1]
        has_changed = self._depths[rows] > entered
        for depth in np.unique(entered[has_changed]).tolist():
            noise.later[depth][rows] += of_genes * (has_changed & (entered == depth))
        of_genes[has_changed], self._entered[rows] = 0, self._depths[rows]
        return rest
