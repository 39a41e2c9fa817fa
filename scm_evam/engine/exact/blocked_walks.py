"""A stepped model under many treatments at once, where each only makes its genes' attempts fail."""

from collections.abc import Iterator

import numpy as np

from scm_evam.engine.exact.sparse import GenotypeList, Steps
from scm_evam.engine.exact.storage import Budget, Job, space_for
from scm_evam.engine.processes.stepped import after_steps
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.sampling_times import AtTimes
from scm_evam.model.schedule import Phase

_VALUES_AT_ONCE = 1 << 22
# One step under one treatment, as a share of a sweep.
_STEP_COST = 0.25


class BlockedWalks:
    """`targets` has a row for each treatment and a column for each gene of the model."""

    def __init__(
        self, scope: Scope, phase: Phase, targets: Bools, sampling: AtTimes, budget: Budget
    ) -> None:
        from scipy.sparse import csc_array

        self.sampling = sampling.as_mixture(())
        sweeps = _STEP_COST * len(targets) * min(sampling.times.max(), 2 * len(scope.genes))
        space = space_for(scope, [phase], Job(sweeps, vectors=6, needs_steps=True), budget)
        assert isinstance(space, GenotypeList)
        self.space, rates = space, Rates.of(scope, phase)
        self.targets = targets[:, [scope.genes.index(gene) for gene in rates.names]]
        self.weights = rates.at(space.present, space.complete)
        steps = Steps(space, self.weights)
        self.gaining = csc_array((steps.rate, steps.target, steps.first), (space.size,) * 2)
        self.origin = np.zeros(space.size)
        self.origin[space.find(scope.first)] = 1
        reached = self.origin.copy()
        steps.solve(reached, 0)
        self.staying = steps.staying(np.sign(reached))

    def frequencies(self) -> Iterator[Floats]:
        """A row for each genotype and a column for each treatment, a few treatments at a time."""
        batches = len(self.targets) * self.space.size // _VALUES_AT_ONCE + 1
        return map(self._frequencies, np.array_split(self.targets, min(batches, len(self.targets))))

    def _frequencies(self, targets: Bools) -> Floats:
        present, blocked = self.space.present, targets.T.astype(float)
        staying = self.staying[:, None] + self.weights @ blocked
        can_occur = present @ blocked[: present.shape[1]] == 0

        def step(p: Floats) -> Floats:
            after = self.gaining @ p
            after *= can_occur
            after += staying * p
            return after

        first = np.repeat(self.origin[:, None], len(targets), axis=1)
        times, weights = self.sampling.times, self.sampling.weights
        return after_steps(step, first, times, weights, len(self.space.scope.genes))
