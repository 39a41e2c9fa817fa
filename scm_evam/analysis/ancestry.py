"""Letting the causal graph cut the work: a gene's marginal needs only its ancestors."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from scm_evam.engine.exact.storage import FEW_GENES
from scm_evam.model.genotypes import Bools
from scm_evam.model.sampling_times import AtRate, Sampling
from scm_evam.model.scm import SCM

Genes = frozenset[str]

# What one more run costs before it does any work, in genotypes.
_OVERHEAD = 64


def deciding_extinction(model: SCM) -> Genes:
    """The genes on which it depends whether a population goes extinct after time 0."""
    later = (phase for branch in model.arms for phase in branch.phases[1:])
    return frozenset(g for phase in later for threat in phase.viability for g in threat.parents)


class Ancestry:
    """Who acts on whom, at any remove and in any phase.

    It also holds for the model with more genes killed or inactivated, since those only cut edges.
    """

    def __init__(self, model: SCM, sampling: Sampling) -> None:
        self.model, self.sampling = model, sampling
        self._column = {gene: column for column, gene in enumerate(model.genes)}

    def needed_for(self, genes: Iterable[str], treated: SCM | None = None) -> Genes:
        """All that decides the states of `genes` at sampling."""
        causes = {*genes, *self._observed, *deciding_extinction(treated or self.model)}
        rows = self._ancestors[[self._column[gene] for gene in causes]]
        return frozenset(self.model.genes[c] for c in np.flatnonzero(rows.any(axis=0)).tolist())

    def parts(self, genes: Iterable[str] | None = None) -> list[Genes]:
        """Sets that together cover the genes, each with all its own ancestors."""
        if self._ancestors.all():
            return [frozenset(self.model.genes)]
        parts: list[Genes] = []
        needs = {gene: self.needed_for([gene]) for gene in genes or self.model.genes}
        covered: set[str] = set()
        for gene, need in sorted(needs.items(), key=lambda pair: -len(pair[1])):
            if gene in covered:
                continue
            covered |= need
            for number, part in enumerate(parts):
                if 1 << len(part | need) <= (1 << len(part)) + (1 << len(need)) + _OVERHEAD:
                    parts[number] |= need
                    break
            else:
                parts.append(need)
        return parts

    @cached_property
    def _observed(self) -> Genes:
        if not isinstance(self.sampling, AtRate) or not self.sampling.observed:
            return frozenset()
        phases = (phase for branch in self.model.arms for phase in branch.phases)
        return frozenset(g for p in phases if p.observation for g in p.observation.parents)

    @cached_property
    def _ancestors(self) -> Bools:
        """A row for each gene, which counts as its own ancestor."""
        genes = self.model.genes
        if len(genes) <= FEW_GENES or not self.model.clock.genes_evolve_apart:
            return np.ones((len(genes), len(genes)), dtype=bool)
        reach = np.eye(len(genes), dtype=np.float32)
        for phase in (phase for branch in self.model.arms for phase in branch.phases):
            for row, gene in enumerate(genes):
                reach[row, [self._column[parent] for parent in phase.parents_of(gene)]] = 1
        while not np.array_equal(further := np.sign(reach @ reach), reach):
            reach = further
        return reach > 0
