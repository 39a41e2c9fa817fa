"""Tumours drawn by running the structural equations on their noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scm_evam.engine.exact.chain import require_model
from scm_evam.engine.exact.course import NEVER_SAMPLED
from scm_evam.engine.machine import progress, require_memory
from scm_evam.engine.moves import Survives, can_go_extinct, moved, require_rows, split_at, start_row
from scm_evam.engine.rates import Rates
from scm_evam.engine.sampling import Time, sampling_of
from scm_evam.engine.scope import Scope
from scm_evam.engine.simulation import race
from scm_evam.engine.simulation.noise import (
    Noise,
    Seed,
    batches,
    generator_of,
    prior_noise,
    renewed,
)
from scm_evam.model.clocks import Stepped, Untimed
from scm_evam.model.errors import InputError, checked_count
from scm_evam.model.genotypes import Bools, Floats, Genotype, Ints, as_labels, distinct
from scm_evam.model.mechanisms import Constant, propensities
from scm_evam.model.refusals import ROUNDING, causal_order, require_probabilities
from scm_evam.model.schedule import Branch, Phase
from scm_evam.model.scm import SCM


@dataclass(frozen=True, eq=False)
class Tumours:
    """Genotypes at sampling, with no gene where extinct.

    `time` is that of sampling or of extinction, under a timed clock. `ever` marks the genes that a
    tumour had at any time, and `hit` the tumours that met the watch.
    """

    present: Bools
    extinct: Bools
    time: Floats
    ever: Bools
    hit: Bools

    @classmethod
    def joined(cls, parts: Sequence["Tumours"]) -> "Tumours":
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, fields))


@dataclass(frozen=True, eq=False)
class Watch:
    """Run with no sampling, and note who is in the genotype `focal` at some time from `since`."""

    focal: Bools
    since: float


def sample(
    model: SCM, n: int, seed: Seed = 0, time: Time = None, start: Genotype | None = None
) -> pd.DataFrame:
    """`n` tumours as 0/1, a column for each gene, and `extinct` where that can occur.

    >>> import scm_evam as se
    >>> sample(se.example("figure1").do({"A": 0}), 1000).sum().loc[["A", "C", "D"]].tolist()
    [0, 0, 0]
    """
    require_model(model)
    n = checked_count(n, "n", 0)
    row = start_row(model, start)
    tumours = drawn(model, max(n, 1), seed, time, row)
    frame = pd.DataFrame(tumours.present[:n].astype(int), columns=list(model.genes), copy=False)
    if can_go_extinct(model, row):
        frame["extinct"] = tumours.extinct[:n].astype(int)
    return frame


def require_room(model: SCM, n: int) -> None:
    require_memory(12 * n * (len(model.genes) + 8), f"a sample of {n:,} tumours", "draw fewer")


def drawn(model: SCM, n: int, seed: Seed, time: Time, start: Bools) -> Tumours:
    require_room(model, n)
    sampling, rng = sampling_of(model.clock, time), generator_of(seed)
    simulator = Simulator(model, start)
    sizes = progress(batches(model, n, sampling), "simulating")
    return Tumours.joined(
        [simulator.run(prior_noise(model, size, rng, sampling)) for size in sizes]
    )


def simulate(model: SCM, noise: Noise, start: Genotype | None = None) -> Tumours:
    """What the equations make of the noise. The same noise under two models is a counterfactual."""
    return Simulator(model, start_row(model, start)).run(noise)


class Simulator:
    """A model made ready to run on any noise."""

    def __init__(self, model: SCM, start: Bools, watch: Watch | None = None) -> None:
        self.model, self.start, self.watch = model, start, watch
        self._scope = Scope.whole(model.genes)
        self._rates: dict[tuple[int, bool], Rates] = {}
        self._natural = model.untreated.branches[0].phases[0]

    def run(self, noise: Noise) -> Tumours:
        model = self.model
        if len(model.branches) == 1:
            return self._follow(model.branches[0], noise)
        tossed = [i for i, entry in enumerate(model.interventions) if 0 < entry.chance < 1]
        if noise.coins.shape[1] <= tossed[-1]:
            raise InputError("the noise lacks a coin for a Chance; see Noise.extended")
        heads = noise.coins[:, tossed] < [model.interventions[i].chance for i in tossed]
        groups = [
            np.flatnonzero((heads == [branch.applied[i] for i in tossed]).all(axis=1))
            for branch in model.branches
        ]
        parts = [
            self._follow(b, noise[rows]) for b, rows in zip(model.branches, groups, strict=True)
        ]
        order = np.argsort(np.concatenate(groups))
        return Tumours(*(field[order] for field in vars(Tumours.joined(parts)).values()))

    def rates(self, phase: Phase, observed: bool = False) -> Rates:
        """Of the genes, and in a last column of the observation, which is 0 unless `observed`."""
        key = id(phase.mechanisms), observed
        if key not in self._rates:
            observation = (phase.observation or Constant(1)) if observed else Constant(0)
            self._rates[key] = Rates.of(self._scope, phase, observation)
        return self._rates[key]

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

    def _follow(self, branch: Branch, noise: Noise) -> Tumours:
        count, watch = len(noise), self.watch
        present = np.repeat(self.start, count, axis=0)
        none = np.zeros(count, dtype=bool)
        tumours = Tumours(present, none, np.zeros(count), present.copy(), none.copy())
        rows, left = np.arange(count), self._thresholds(noise)
        for phase in split_at(branch.phases, watch.since if watch else 0):
            rows = self._arrive(phase, tumours, rows, noise, left)
            watching = watch is not None and phase.begins >= watch.since
            if isinstance(self.model.clock, Untimed) and not watch:
                self._decide(phase, present, noise.genes)
            elif isinstance(self.model.clock, Stepped) and not (watch and phase.ends == math.inf):
                rows = self._step(phase, tumours, rows, noise, watching)
            else:
                rows = self._race(phase, tumours, rows, noise, left, watching)
            np.logical_or(tumours.ever, present, out=tumours.ever)
        return tumours

    def _thresholds(self, noise: Noise) -> Floats:
        """For the race. It also gives other clocks the order of gains that hitting asks about."""
        genes = noise.genes
        if isinstance(self.model.clock, Stepped | Untimed):
            if not self.watch:
                return np.empty((0, 0))
            genes = genes[:, -1, :-1] if genes.ndim == 3 else -np.log1p(-genes)
        left = np.empty((len(noise), genes.shape[1] + 1))
        left[:, :-1], left[:, -1] = genes, noise.sampling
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
        if isinstance(self.model.clock, Stepped) and phase.moves:
            after = moved(present[rows], genes, phase.moves)
            require_rows(
                self.model, after[(after != present[rows]).any(axis=1)], "move a population to"
            )
        for gene, state in phase.moves.items():
            column = genes.index(gene)
            if (
                noise.genes.ndim == 2
                and phase.begins
                and (phase.begins, gene) in renewed(self.model)
            ):
                if (phase.begins, gene) not in noise.renewals:
                    raise InputError(f"the noise lacks a renewal of {gene!r}; see Noise.extended")
                lost = rows[present[rows, column] > state]
                left[lost, column] = noise.renewals[phase.begins, gene][lost]
            present[rows, column] = state
        return rows

    def _race(
        self, phase: Phase, tumours: Tumours, rows: Ints, noise: Noise, left: Floats, watching: bool
    ) -> Ints:
        present, count = tumours.present, len(noise)
        observed = not (noise.fixed or self.watch)
        rates = self.rates(phase, observed)
        sampled = noise.sampling if noise.fixed and not self.watch else np.full(count, math.inf)
        deadline = np.minimum(sampled, phase.ends)
        values = np.empty(left.shape)
        if phase.begins:
            values[rows] = rates.at(present[rows])
        elif len(rows):
            values[:] = rates.at(present[rows[:1]])
        distance, toward = np.zeros(count, np.intp), np.zeros(present.shape[1], np.intp)
        if watching and self.watch:
            distance[rows] = (present[rows] != self.watch.focal).sum(axis=1)
            toward = np.where(self.watch.focal[0], -1, 1)
        pauses, ending = rates.watches.sum(axis=1) > 0, np.empty(count, np.intp)
        racing = rows
        while len(racing):
            state = values, left, present, tumours.time, deadline
            race.race(racing, *state, rates.effects, pauses, toward, distance, ending)
            racing = racing[ending[racing] >= 0]
            rates.refresh(values, present, racing, ending[racing])
        tumours.hit[rows] |= watching & (distance[rows] == 0)
        rows = rows[(ending[rows] == race.OUT_OF_TIME) & (sampled[rows] >= phase.ends)]
        if observed and phase.ends == math.inf and np.isfinite(left[rows, -1]).any():
            raise InputError(NEVER_SAMPLED)
        return rows

    def _step(
        self, phase: Phase, tumours: Tumours, rows: Ints, noise: Noise, watching: bool
    ) -> Ints:
        assert noise.successes is not None
        present = tumours.present
        for step in _whole_numbers(phase.begins, phase.ends):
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

    def _decide(self, phase: Phase, present: Bools, uniforms: Floats) -> None:
        column = self._scope.column
        for gene in causal_order({g: m.parents for g, m in phase.mechanisms.items()}):
            mechanism = phase.mechanisms[gene]
            if not isinstance(mechanism, Constant):
                chance = propensities(
                    mechanism, self._scope.columns(present, mechanism.parents), gene
                )
                require_probabilities(gene, chance)
                present[:, column[gene]] = uniforms[:, column[gene]] < chance


def _whole_numbers(first: float, end: float) -> Iterator[int]:
    number = int(first)
    while number < end:
        yield number
        number += 1
