"""Which genes a computation follows."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from scm_evam.model.genotypes import Bools
from scm_evam.model.mechanisms import Constant, Fixation
from scm_evam.model.schedule import Phase


class Scope:
    """The `free` genes vary, and gaining one of the `exits` leaves the computation for good.

    Every other gene stays as in `origin`, a row over all the model's `genes`.
    """

    def __init__(
        self, genes: tuple[str, ...], origin: Bools, free: Sequence[str], exits: Sequence[str] = ()
    ) -> None:
        self.genes, self.origin = genes, origin
        self.free, self.exits = tuple(free), tuple(exits)
        self.column = {gene: column for column, gene in enumerate(self.free)}
        self.is_free = np.array([gene in self.column for gene in genes])
        self.held = origin[0] & ~self.is_free

    @classmethod
    def whole(cls, genes: tuple[str, ...]) -> "Scope":
        return cls(genes, np.zeros((1, len(genes)), dtype=bool), genes)

    @classmethod
    def of(
        cls,
        genes: tuple[str, ...],
        origin: Bools,
        phases: Sequence[Phase],
        followed: Collection[str] | None = None,
    ) -> "Scope":
        """The genes that can change, among those `followed`, which must include their parents."""
        moving = _moving(phases)
        free = [
            gene
            for gene, present in zip(genes, origin[0].tolist(), strict=True)
            if (followed is None or gene in followed)
            and (gene in moving or (not present and _can_be_gained(gene, phases)))
        ]
        return cls(genes, origin, free)

    @classmethod
    def below(
        cls, genes: tuple[str, ...], origin: Bools, phases: Sequence[Phase], focal: Bools
    ) -> "Scope":
        """Only the genotypes from which the row `focal` can still be reached."""
        kept = _moving(phases)
        kept.update(genes[column] for column in np.flatnonzero(focal).tolist())
        changing = cls.of(genes, origin, phases).free
        exits = [gene for gene in changing if gene not in kept]
        return cls(genes, origin, [gene for gene in changing if gene in kept], exits)

    @property
    def first(self) -> Bools:
        """The origin over the free genes."""
        return self.origin[:, self.is_free]

    @cached_property
    def held_genes(self) -> frozenset[str]:
        """The genes that are present throughout."""
        return frozenset(self.genes[column] for column in np.flatnonzero(self.held).tolist())

    def columns(self, present: Bools, wanted: Sequence[str]) -> Bools:
        """The states of any genes, from an array over the free genes."""
        if not self.free:
            present = np.zeros((len(present), 1), dtype=bool)
        states = present[:, [self.column.get(gene, 0) for gene in wanted]]
        for position, gene in enumerate(wanted):
            if gene not in self.column:
                states[:, position] = gene in self.held_genes
        return states

    def widened(self, present: Bools) -> Bools:
        """Rows over the free genes as rows over all genes."""
        if len(self.free) == len(self.genes):
            return present
        whole = np.repeat(self.held[None], len(present), axis=0)
        whole[:, self.is_free] = present
        return whole

    def covers(self, whole: Bools) -> Bools:
        """Which rows over all genes agree with the genes that do not vary."""
        return (whole[:, ~self.is_free] == self.held[~self.is_free]).all(axis=1)


def _moving(phases: Sequence[Phase]) -> set[str]:
    """The genes that can change by more than being gained: through a late move, or a loss."""
    moved = {gene for phase in phases[1:] for gene in phase.moves}
    return moved.union(*(phase.losses for phase in phases))


def _can_be_gained(gene: str, phases: Sequence[Phase]) -> bool:
    for phase in phases:
        rule = phase.mechanisms[gene]
        if type(rule) is not Constant and not (type(rule) is Fixation and rule.is_closed):
            return True
    return False
