"""The genotypes of a model with losses, and the steps between them, each of which flips a gene."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from scm_evam.engine.exact.sparse import GenotypeList, Steps
from scm_evam.engine.exact.storage import NO_BUDGET, ONE_SWEEP, Budget, Job
from scm_evam.engine.machine import free_memory
from scm_evam.engine.moves import Survives, moved
from scm_evam.engine.rates import Rates
from scm_evam.engine.reversible.balance import Network, sums_by
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints, all_genotypes, as_keys, distinct, find
from scm_evam.model.mechanisms import Mechanism
from scm_evam.model.schedule import Phase

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# For each genotype and gene: its bytes in a phase, and its work in one solve in units of `Budget`.
_BYTES, _WORK = 120, 30
# Where not all genotypes fit, the search for the few that can occur gives up past so many.
_MOST_SOUGHT = 1 << 17


def flip_rates(
    scope: Scope, phase: Phase, present: Bools, observation: Mechanism | None = None
) -> Floats:
    """As `Rates.at`, with the rate of losing each gene that is present."""
    values = Rates.of(scope, replace(phase, losses={}), observation).at(present)
    if lost := [gene for gene in scope.free if gene in phase.losses]:
        losses = Rates(scope, [(f"the loss of {g}", phase.losses[g]) for g in lost], of_genes=False)
        columns = [scope.column[gene] for gene in lost]
        values[:, columns] += losses.at(present) * present[:, columns]
    return values


class FlipList(GenotypeList):
    """Genotypes in which a step gains a gene that is absent, and loses one that is present."""

    def successors(self, source: Ints, gene: Ints) -> Ints:
        if self.complete:
            return source ^ (1 << (len(self.scope.free) - 1 - gene))
        return self.find(_flipped(self.present, source, gene))


class Flips(Steps):
    """The generator of one phase. The columns of `values` after the free genes leak."""

    def __init__(self, space: GenotypeList, values: Floats) -> None:
        super().__init__(space, values)
        self.leak = values[:, len(space.scope.free) :].sum(axis=1)

    @cached_property
    def inflow(self) -> "csr_array":
        """The rates into (row) each genotype from (column) each other."""
        from scipy.sparse import csc_array

        return csc_array((self.rate, self.target, self.first), (self.space.size,) * 2).tocsr()

    @cached_property
    def classes(self) -> Ints:
        """The closed class of each genotype, or -1 for one that is left for good in the end."""
        from scipy.sparse.csgraph import connected_components

        labels = connected_components(self.inflow, connection="strong")[1].astype(np.intp)
        is_open = np.zeros(self.space.size, dtype=bool)
        is_open[labels[self.source[labels[self.source] != labels[self.target]]]] = True
        is_open[labels[self.leak > 0]] = True
        return np.where(is_open[labels], -1, labels)

    def solve(self, p: Floats, shift: complex) -> None:
        """As the sweep. At a shift of 0, a genotype of a closed class keeps what enters by it."""
        leak = self.leak + shift.real
        if leak.all():
            p[:] = Network(self.inflow, leak).spent(p)
            return
        closed, passing = np.flatnonzero(self.classes >= 0), np.flatnonzero(self.classes < 0)
        if p[passing].any():
            entering = self.inflow[closed][:, passing]
            network = Network(
                self.inflow[passing][:, passing], leak[passing] + entering.sum(axis=0)
            )
            p[passing] = network.spent(p[passing])
            p[closed] += entering @ p[passing]

    def limit(self, p: Floats) -> Floats:
        """Each closed class spreads all that enters it by its own stationary distribution."""
        self.solve(p, 0.0)
        totals = sums_by(self.classes + 1, p * (self.classes >= 0))[self.classes + 1]
        held = np.flatnonzero(totals)
        inflow = self.inflow if len(held) == len(p) else self.inflow[held][:, held]
        totals[held] *= Network(inflow, np.zeros(len(held))).stationary(self.classes[held])
        return totals


def space_for(scope: Scope, phases: Sequence[Phase], job: Job, budget: Budget) -> FlipList:
    """Every genotype if they fit, and else those that can occur. Raises TooLargeError at once."""
    if 1 << len(scope.free) <= _most_genotypes(scope, phases, job, budget):
        return FlipList(scope, all_genotypes(len(scope.free)))
    found = listing(scope, phases, job, budget, _MOST_SOUGHT)
    return FlipList(scope, distinct(np.vstack(found))[0])


def _most_genotypes(scope: Scope, phases: Sequence[Phase], job: Job, budget: Budget) -> float:
    width = max(len(scope.free) + len(scope.exits), 1)
    memory = min(budget.memory, free_memory()) if width > 12 else np.inf
    fitting = memory / (_BYTES * width * len(phases) + 8 * job.vectors)
    return max(min(fitting, budget.work / (_WORK * width * job.sweeps)), 256)


def listing(
    scope: Scope,
    phases: Sequence[Phase],
    job: Job = ONE_SWEEP,
    budget: Budget = NO_BUDGET,
    most: float = np.inf,
) -> list[Bools]:
    """The genotypes that can occur in each phase, if the job can be done on them."""
    most, present, found = min(most, _most_genotypes(scope, phases, job, budget)), scope.first, []
    for phase in phases:
        if phase.begins:
            alive = Survives(phase).at(scope.widened(present), scope.genes)
            present = distinct(moved(present[alive], scope.free, phase.moves))[0]
        newest = present
        while len(newest):
            source, gene = np.nonzero(flip_rates(scope, phase, newest)[:, : len(scope.free)])
            if len(present) > most or len(source) > 8 * most:
                raise TooLargeError(
                    f"with losses, over {most:,.0f} genotypes of these {len(scope.free)} genes can "
                    "occur, too many for an exact answer; use fewer genes"
                )
            newest = distinct(_flipped(newest, source, gene))[0]
            newest = newest[find(as_keys(present), newest) < 0]
            present = distinct(np.vstack([present, newest]))[0]
        found.append(present)
    return found


def always_returns(genes: tuple[str, ...], origin: Bools, phase: Phase) -> bool:
    """Whether every genotype that can occur leads back to the origin, so that all are hit."""
    scope = Scope.of(genes, origin, [phase])
    if not scope.free or not phase.losses.keys() >= set(scope.free):
        return False
    space = space_for(scope, [phase], ONE_SWEEP, NO_BUDGET)
    flips = Flips(space, flip_rates(scope, phase, space.present))
    return bool(flips.classes[space.find(scope.first)[0]] >= 0)


def _flipped(present: Bools, source: Ints, gene: Ints) -> Bools:
    after = present[source]
    after[np.arange(len(gene)), gene] ^= True
    return after
