"""The likelihoods of trees and of pairs, for any family that gives rates on some genotypes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from scm_evam.data.histories import NO_TIME, Change, Clone
from scm_evam.engine.exact.contour import contour
from scm_evam.engine.exact.sweeps import sweep
from scm_evam.fitting.likelihoods.fixed_times import at_fixed_times
from scm_evam.fitting.likelihoods.forests import Forest
from scm_evam.fitting.likelihoods.kernels import slopes
from scm_evam.fitting.likelihoods.passes import Passes, Readings
from scm_evam.fitting.likelihoods.states import States
from scm_evam.model.genotypes import Bools, Floats, as_rows


class Observations(ABC):
    """Trees or pairs of one kind. Each belongs to a `patient`, who is a row of the cohort.

    A call takes each gene's rate in each of `states.genotypes`, and how often each observation
    counts. It gives the log-likelihood and its derivative by each rate.
    """

    is_timed = False

    def __init__(self, states: States, forest: Forest, patient: Sequence[int]) -> None:
        self.states, self.patient = states, np.array(patient, dtype=np.intp)
        self._observation, self._weight = np.array(forest.observation), np.array(forest.weight)

    @abstractmethod
    def __call__(self, rates: Floats, counts: Floats) -> tuple[float, Floats]: ...

    @property
    @abstractmethod
    def logs(self) -> Floats:
        """Of each observation's chance, at the last call."""

    @cached_property
    def present(self) -> Floats:
        """The genotypes, ready to be multiplied."""
        return self.states.genotypes.astype(float)

    def visits(self, counts: Floats) -> Floats:
        """How many of so many patients pass each state, if all the ways are alike."""
        states, visits, observation = self.states, np.zeros(len(self.states)), self._observation
        shares = self._weight / np.bincount(observation, self._weight)[observation]
        visits[states.origins[: len(shares)]] = counts[self.patient[observation]] * shares
        sweep(states.first, states.target, self._turnings, np.ones(len(states)), visits)
        return visits

    def tally(self, counts: Floats) -> tuple[Floats, Floats]:
        """About how often each gene is gained in each genotype, and how long it is waited for."""
        states, visits = self.states, self.visits(counts)
        taken, none = visits[states.source] * self._turnings, np.zeros(len(states))
        return states.by_cell(taken, none), states.by_cell(0 * taken, self._stays(visits))

    @cached_property
    def _turnings(self) -> Floats:
        return 1 / np.diff(self.states.first)[self.states.source]

    @abstractmethod
    def _stays(self, visits: Floats) -> Floats:
        """About how long is spent in each state."""


class UntilSampled(Observations):
    """Trees, or pairs without times: the chance of being in the last state when sampled."""

    def __init__(self, states: States, forest: Forest, patient: Sequence[int]) -> None:
        super().__init__(states, forest, patient)
        self.passes = Passes(states, origins=states.origins)
        self.passes.readings = Readings(self._observation, states.observed, self._weight)

    @property
    def logs(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.passes.chances)

    def __call__(self, rates: Floats, counts: Floats) -> tuple[float, Floats]:
        states, passes = self.states, self.passes
        states.fill(rates, 1.0, passes.rate, passes.leaving)
        value = passes.run(counts)
        return value, states.by_cell(*slopes(states.first, states.target, passes.p, passes.v))

    def _stays(self, visits: Floats) -> Floats:
        """The odds of a gain before an exponential time are its rate, so only misses count."""
        return visits * (np.diff(self.states.first) == 0)


class NotBare(UntilSampled):
    """Trees, given that they have a mutation. The last observation is a bare tree, of nobody."""

    def __init__(self, forest: Forest, patient: Sequence[int]) -> None:
        forest.add_star(len(patient), ())
        super().__init__(States.of_trees(forest), forest, patient)
        self._observation, self._weight = self._observation[:-1], self._weight[:-1]

    @property
    def logs(self) -> Floats:
        return super().logs[:-1] - self._log_grown

    def __call__(self, rates: Floats, counts: Floats) -> tuple[float, Floats]:
        passes, total, patients = self.passes, float(rates[0].sum()), float(counts.sum())
        stages, grown = len(passes.p) // len(passes.shares), 1e-300
        for share, speed in zip(passes.shares.tolist(), passes.speeds.tolist(), strict=True):
            grown -= share * math.expm1(-stages * math.log1p(total / speed))
        # The condition has the gradient of the bare trees that are expected to have been left out.
        bare, self._log_grown = patients * max(1 - grown, 0) / grown, math.log(grown)
        value, by_rate = super().__call__(rates, np.concatenate([counts, [bare]]))
        if bare:
            value -= bare * math.log1p(-grown)
        return value - patients * self._log_grown, by_rate


class AfterTimes(Observations):
    """Pairs with `times`: exp(Qt)[before, after]. The rates are for one `unit` of those times."""

    is_timed = True

    def __init__(
        self, states: States, forest: Forest, patient: Sequence[int], times: Floats
    ) -> None:
        super().__init__(states, forest, patient)
        self.times, self.unit = times, 1.0
        self._gains = np.diff(states.first)[states.origins]
        path = contour(int(self._gains.max()), 1)
        padding = 0, -len(path.nodes) % 4  # Whole vectors.
        nodes = np.pad(path.nodes, padding, constant_values=1j)
        weights = np.pad(path.weights * np.exp(path.nodes), padding)
        self._contour = np.append(nodes.real, nodes.imag), np.append(weights.real, -weights.imag)
        self._logs, self.clarity = np.zeros((2, len(times)))

    @property
    def logs(self) -> Floats:
        return self._logs

    def __call__(self, rates: Floats, counts: Floats) -> tuple[float, Floats]:
        states = self.states
        rate, by_step = np.zeros((2, len(states.target)))
        leaving, by_leaving = np.zeros((2, len(states)))
        states.fill(rates, 0.0, rate, leaving)
        steps = states.origins, states.observed, states.first, states.target, rate, leaving
        found = self._logs, self.clarity, by_step, by_leaving
        at_fixed_times(*steps, self.times / self.unit, counts, *self._contour, *found)
        counted = counts > 0
        return float(counts[counted] @ self.logs[counted]), states.by_cell(by_step, by_leaving)

    @property
    def before(self) -> Bools:
        """The first sample of each pair."""
        return self.states.genotypes[self.states.newest[self.states.origins]]

    def _stays(self, visits: Floats) -> Floats:
        each = self.times / self.unit / (self._gains + 1)
        return visits * each.repeat(self.states.observed - self.states.origins + 1)


def of_pairs(
    genes: Sequence[str], pairs: Sequence[Change], patient: Sequence[int], cut: float = math.inf
) -> Observations:
    """All or none have times. One with `cut` gains counts as having reached that many."""
    stars, gains = Forest(genes), [pair.gained for pair in pairs]
    for observation, gained in enumerate(gains):
        stars.add_star(observation, gained)
    before = as_rows((pair.before for pair in pairs), genes)
    states = States.of_pairs(stars, before, np.array([len(gained) >= cut for gained in gains]))
    if pairs[0].time == NO_TIME:
        return UntilSampled(states, stars, patient)
    return AfterTimes(states, stars, patient, np.array([pair.time for pair in pairs]))


def of_trees(genes: Sequence[str], roots: Sequence[Clone]) -> UntilSampled:
    """Each tree whole and on its own, not conditioned."""
    forest, rng = Forest(genes), np.random.default_rng(0)
    for observation, root in enumerate(roots):
        forest.add_tree(observation, 1.0, root, math.inf, rng)
    return UntilSampled(States.of_trees(forest), forest, range(len(roots)))
