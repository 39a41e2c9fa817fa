"""Running the structural equations on their noise, under any clock."""

import math
from abc import ABC, abstractmethod

import numpy as np

from scm_evam.engine.moves import (
    Survives,
    split_at,
)
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.engine.simulation import race
from scm_evam.engine.simulation.variables import Noise, Tumours, Watch
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.mechanisms import Constant
from scm_evam.model.sampling_times import (
    Sampling,
)
from scm_evam.model.schedule import Branch, Phase
from scm_evam.model.scm import SCM

NEVER_SAMPLED = "some tumours are never sampled: the rate of observation is 0 where they end"


class Runner(ABC):
    """A model made ready to run on any noise. Each clock says what that noise is and does."""

    def __init__(self, model: SCM, start: Bools, watch: Watch | None = None) -> None:
        self.model, self.start, self.watch = model, start, watch
        self.scope = Scope.whole(model.genes)
        self._rates: dict[tuple[int, bool], Rates] = {}

    @staticmethod
    @abstractmethod
    def prior(genes: int, times: Floats, sampling: Sampling, rng: np.random.Generator) -> Noise:
        """Noise without coins, for a tumour at each of the `times` that `sampling` gave."""

    @staticmethod
    def rounds(sampling: Sampling) -> int:
        """How many numbers of noise a tumour has for each gene."""
        return 1

    @abstractmethod
    def thresholds(self, noise: Noise) -> Floats:
        """An Exp(1) number for each gene, whose race gives the order of gains."""

    @abstractmethod
    def advance(
        self, phase: Phase, tumours: Tumours, rows: Ints, noise: Noise, left: Floats, watching: bool
    ) -> Ints:
        """Take the rows through the phase, and give those that are not yet sampled.

        `left` holds what is left of the thresholds. While `watching`, hits are noted.
        """

    def move(self, phase: Phase, present: Bools, rows: Ints, noise: Noise, left: Floats) -> None:
        """Set the genes that the phase holds."""
        for gene, state in phase.moves.items():
            present[rows, self.scope.column[gene]] = state

    def run(self, noise: Noise) -> Tumours:
        model = self.model
        if len(model.branches) == 1:
            return self._follow(model.branches[0], noise)
        tossed = [i for i, entry in enumerate(model.interventions) if 0 < entry.chance < 1]
        if tossed and noise.coins.shape[1] <= tossed[-1]:
            raise InputError("the noise lacks a coin for a Chance; see Noise.extended")
        heads = noise.coins[:, tossed] < [model.interventions[i].chance for i in tossed]
        strata, groups, parts = self._strata(noise), [], []
        for branch in model.branches:
            fell = (heads == [branch.applied[i] for i in tossed]).all(axis=1)
            groups.append(np.flatnonzero(fell & (strata == branch.stratum)))
            parts.append(self._follow(branch, noise[groups[-1]]))
        order = np.argsort(np.concatenate(groups))
        return Tumours(*(field[order] for field in vars(Tumours.joined(parts)).values()))

    def _strata(self, noise: Noise) -> Ints:
        covariates = self.model.covariates
        if not covariates or not self.model.is_stratified:
            return np.zeros(len(noise), np.intp)
        if noise.strata is None:
            raise InputError("the noise lacks the strata of the covariates; see Noise.extended")
        return np.searchsorted(covariates.edges, noise.strata, side="right") - 1

    def rates(self, phase: Phase, observed: bool = False) -> Rates:
        """Of the genes, and in a last column of the observation, which is 0 unless `observed`."""
        key = id(phase.mechanisms), observed
        if key not in self._rates:
            observation = (phase.observation or Constant(1)) if observed else Constant(0)
            self._rates[key] = Rates.of(self.scope, phase, observation)
        return self._rates[key]

    def _follow(self, branch: Branch, noise: Noise) -> Tumours:
        count, watch = len(noise), self.watch
        present = np.repeat(self.start, count, axis=0)
        none = np.zeros(count, dtype=bool)
        stratum = np.full(count, branch.stratum)
        tumours = Tumours(present, none, np.zeros(count), present.copy(), none.copy(), stratum)
        rows, left = np.arange(count), self._full_thresholds(noise)
        for phase in split_at(branch.phases, watch.since if watch else 0):
            rows = self._arrive(phase, tumours, rows, noise, left)
            watching = watch is not None and phase.begins >= watch.since
            rows = self.advance(phase, tumours, rows, noise, left, watching)
            np.logical_or(tumours.ever, present, out=tumours.ever)
        return tumours

    def _full_thresholds(self, noise: Noise) -> Floats:
        """With a last column for the observation. Without rates, only hitting runs a race."""
        if not (self.model.clock.has_rates or self.watch):
            return np.empty((0, 0))
        left = np.empty((len(noise), len(self.model.genes) + 1))
        left[:, :-1], left[:, -1] = self.thresholds(noise), noise.sampling
        return np.maximum(left, race.LEAST, out=left)

    def _arrive(
        self, phase: Phase, tumours: Tumours, rows: Ints, noise: Noise, left: Floats
    ) -> Ints:
        """Apply the phase's moves, and give the rows that survive."""
        genes, present = self.model.genes, tumours.present
        tumours.time[rows] = phase.begins
        if phase.viability:
            alive = Survives(phase).at(present[rows], genes)
            tumours.extinct[rows[~alive]], present[rows[~alive]] = True, False
            rows = rows[alive]
        self.move(phase, present, rows, noise, left)
        return rows

    def run_race(
        self, phase: Phase, tumours: Tumours, rows: Ints, noise: Noise, left: Floats, watching: bool
    ) -> Ints:
        """`advance` in continuous time: each gene uses up its threshold at its rate."""
        present, count = tumours.present, len(noise)
        observed = not (noise.fixed or self.watch)
        rates = self.rates(phase, observed)
        sampled = noise.sampling if noise.fixed and not self.watch else np.full(count, math.inf)
        deadline = np.minimum(sampled, phase.ends)
        values = np.empty(left.shape)
        if phase.begins:
            values[rows] = rates.products(present[rows])
        elif len(rows):
            values[:] = rates.products(present[rows[:1]])
        distance, toward = np.zeros(count, np.intp), np.zeros(present.shape[1], np.intp)
        if watching and self.watch:
            distance[rows] = (present[rows] != self.watch.focal).sum(axis=1)
            toward = np.where(self.watch.focal[0], -1, 1)
        pauses, ending = rates.watches.sum(axis=1) > 0, np.empty(count, np.intp)
        racing, landscape = rows, rates.fixations.landscape if rates.fixations else None
        while len(racing):
            state = values, left, present, tumours.time, deadline
            race.race(racing, *state, rates.effects, landscape, pauses, toward, distance, ending)
            racing = racing[ending[racing] >= 0]
            rates.refresh(values, present, racing, ending[racing])
        tumours.hit[rows] |= watching & (distance[rows] == 0)
        rows = rows[(ending[rows] == race.OUT_OF_TIME) & (sampled[rows] >= phase.ends)]
        if observed and phase.ends == math.inf and np.isfinite(left[rows, -1]).any():
            raise InputError(NEVER_SAMPLED)
        return rows
