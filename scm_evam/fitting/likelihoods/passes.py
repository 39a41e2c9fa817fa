"""One forward and one backward pass, which give a whole cohort's likelihood and its gradient."""

from typing import NamedTuple, Protocol

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.fitting.likelihoods.kernels import both_passes
from scm_evam.model.genotypes import Floats, Ints

UNCUT = -1
_ONE_CLASS, _WILD_TYPE = np.ones(1), np.zeros(1, dtype=np.intp)


class Steps(Protocol):
    """States and the steps among them, as the sweep takes them. Some states were `observed`."""

    @property
    def first(self) -> Array: ...

    @property
    def target(self) -> Array: ...

    @property
    def observed(self) -> Ints: ...

    def __len__(self) -> int: ...


class Readings(NamedTuple):
    """The chance of `sample[k]` gains `weight[k]` times that of the genotype at `place[k]`.

    A sample has one reading, unless it has gaps.
    """

    sample: Ints
    place: Ints
    weight: Floats


class Passes:
    """The working arrays, kept from call to call. See `both_passes` for their meanings.

    A tumour is followed only until it has `cut` mutations.
    """

    def __init__(self, sets: Steps, cut: int = UNCUT, origins: Ints = _WILD_TYPE) -> None:
        self.sets, self.cut, self.origins = sets, cut, origins
        count = len(sets.observed)
        self.readings = Readings(np.arange(count), sets.observed, np.ones(count))
        self.rate, self.chances = np.empty(len(sets.target)), np.empty(0)
        self.leaving, self.seen = np.ones((2, len(sets)))
        self.found = np.zeros(len(sets))
        self.p = self.v = np.empty((0, 0))
        self.sample_by(_ONE_CLASS, _ONE_CLASS, 1)

    def sample_by(self, shares: Floats, means: Floats, stages: int) -> None:
        """Take the times of sampling from this law, whose terms are those of SamplingLaw."""
        self.shares, self.speeds = shares, stages / means
        if len(self.p) != len(shares) * stages:
            self.p, self.v = np.empty((2, len(shares) * stages, len(self.sets)))

    def run(self, counts: Floats) -> float:
        return self.run_on(self.sets.first, self.sets.target, self.rate, counts)

    def run_on(self, first: Array, target: Array, rate: Floats, counts: Floats) -> float:
        """The log-likelihood where only some steps are listed."""
        sampling = self.seen, self.shares, self.speeds
        self.chances, self._counts = np.zeros(len(counts)), counts
        samples = *self.readings, counts, self.chances, self.found
        steps = self.origins, first, target, rate, self.leaving
        return both_passes(*steps, *sampling, *samples, self.p, self.v)

    def by_class_of_sampling(self, row: int) -> Floats:
        """Under a law of one stage: the slopes by a class's log odds and by its log mean."""
        samples = float(self.v[row, self.origins].sum())
        by_log_mean = self.speeds[row] * float(self.p[row] @ self.v[row]) - samples
        return np.array([samples - self.shares[row] * self._counts.sum(), by_log_mean])
