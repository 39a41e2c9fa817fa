"""A rough likelihood, which says what changes to a structure are worth fitting.

A fit sums over every hidden genotype. Here each gene is judged alone, at a cost that does not grow
with the lattice.
"""

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.fitting.cbn.lattice import Lattice
from scm_evam.model.genotypes import Floats, Ints
from scm_evam.model.relations import AND, OR

ERROR_RATE = 0.03
_ROUNDS, _CELLS_AT_ONCE = 4, 1 << 15


class RoughLikelihood:
    """Each gene's readings, given what was read of its parents.

    The number of a sample's other mutations stands in for its age.
    """

    def __init__(self, lattice: Lattice) -> None:
        self.counts, self.bits = lattice.counts, np.arange(lattice.genes)
        self.seen = lattice.present(lattice.seen).T.copy()
        self.ages = self.seen.sum(axis=0) - self.seen + 1.0
        read = self.seen @ self.counts / self.counts.sum()
        true = ((read - ERROR_RATE) / (1 - 2 * ERROR_RATE)).clip(0.001, 0.999)
        self.carriers = true * self.counts.sum()
        evidence = (1 - ERROR_RATE) / ERROR_RATE
        self.odds = (true / (1 - true))[:, None] * np.where(self.seen, evidence, 1 / evidence)
        self._known: dict[int, float] = {}

    def gains(self, old: Array, structures: Array) -> Floats:
        """What each of the structures gains over the `old` one."""
        rows, genes = np.nonzero((structures != old).any(axis=1))
        after, before = self._of(genes, *structures[rows, :, genes].T), self._of(self.bits, *old)
        return np.bincount(rows, after - before[genes], len(structures)).astype(float)

    def _of(self, genes: Ints, parents: Ints, relations: Ints) -> Floats:
        """The log-likelihood of each gene under its rule."""
        keys = (parents << 8 | genes << 2 | relations).tolist()
        new = list({key: k for k, key in enumerate(keys) if key not in self._known}.values())
        size = _CELLS_AT_ONCE // len(self.counts) + 1
        for first in range(0, len(new), size):
            batch = new[first : first + size]
            values = self._fitted(genes[batch], self._met(parents[batch], relations[batch]))
            self._known.update(zip((keys[k] for k in batch), values.tolist(), strict=True))
        return np.array([self._known[key] for key in keys])

    def _met(self, parents: Ints, relations: Ints) -> Floats:
        """The chance that each rule (row) is truly met in each sample."""
        needs = (parents[:, None] >> self.bits & 1).astype(float)
        none, every = np.exp(-needs @ np.log1p([self.odds, 1 / self.odds]))
        kinds = [relations[:, None] == AND, relations[:, None] == OR]
        return np.select(kinds, [every, 1 - none], none * (needs @ self.odds))

    def _fitted(self, genes: Ints, met: Floats) -> Floats:
        """The log-likelihoods at about the rates that give the genes their frequencies."""
        exposure, carriers = self.ages[genes], self.carriers[genes]
        true = met * exposure
        for _ in range(_ROUNDS):
            exposure *= (carriers / (true @ self.counts))[:, None]
            true = met * exposure / (1 + exposure)
        read = ERROR_RATE + (1 - 2 * ERROR_RATE) * true
        return np.log(np.where(self.seen[genes], read, 1 - read)) @ self.counts
