"""The hidden genotypes that the CBN and H-ESBCN likelihood sums over."""

from typing import NamedTuple

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.engine.exact.sweeps import Array
from scm_evam.fitting.likelihoods.downsets import subset_masks
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints

# Numbers of genotypes. A search would like few, and stretches to hold the cohort's own.
SEARCHED, MOST_SEARCHED, MOST_FOR_RATES = 1 << 12, 1 << 16, 1 << 20
# The shares of the samples that a search may leave out: to save time, and to be possible at all.
FEW, MOST_LEFT_OUT = 0.01, 0.05


class Lattice(NamedTuple):
    """Genotypes as rising bit masks, among them every subset of each, and the cohort on them.

    `gaining[x, g]` is the place of x with gene g, or one past the end. Each edge joins a genotype
    `upper` to the same one, `lower`, without one gene; they are grouped by that gene.
    """

    genotypes: Array
    gaining: Array
    mutations: Array
    lower: Array
    upper: Array
    seen: Array
    counts: Floats

    @property
    def genes(self) -> int:
        return int(self.gaining.shape[1])

    def present(self, places: Array) -> Bools:
        """The genotypes at these places, with a column for each gene."""
        return self.genotypes[places, None] >> np.arange(self.genes) & 1 == 1

    @classmethod
    def of(cls, cohort: Cohort, genotypes: Ints) -> "Lattice":
        gaining = np.full((len(genotypes), len(cohort.genes)), len(genotypes), np.uint32)
        lower, upper = [], []
        for gene in range(len(cohort.genes)):
            upper.append(np.flatnonzero(genotypes & 1 << gene).astype(np.uint32))
            lower.append(genotypes.searchsorted(genotypes[upper[-1]] ^ 1 << gene).astype(np.uint32))
            gaining[lower[-1], gene] = upper[-1]
        masks = cohort.genotypes @ (1 << np.arange(len(cohort.genes)))
        seen = genotypes.searchsorted(masks).astype(np.uint32)
        edges = np.concatenate(lower), np.concatenate(upper)
        return cls(genotypes, gaining, np.bitwise_count(genotypes), *edges, seen, cohort.counts)


def lattice_for_rates(cohort: Cohort, method: str) -> Lattice:
    """Every genotype if there is room, and otherwise those nearest to the samples."""
    genes = len(cohort.genes)
    if 1 << genes <= MOST_FOR_RATES:
        return Lattice.of(cohort, np.arange(1 << genes))
    below = subset_masks(cohort.genotypes, MOST_FOR_RATES)
    if below is None:
        raise _too_dense(cohort, method)
    return Lattice.of(cohort, widened(below, genes, MOST_FOR_RATES))


def lattice_for_search(cohort: Cohort, method: str) -> Lattice:
    """A smaller lattice. With many genes, it may leave out the samples with the most mutations."""
    genes, mutations = len(cohort.genes), cohort.genotypes.sum(axis=1)
    if 1 << genes <= SEARCHED:
        return Lattice.of(cohort, np.arange(1 << genes))
    limits = [(2 * SEARCHED, FEW)] if 1 << genes > MOST_SEARCHED else []
    for room, share in [*limits, (MOST_SEARCHED, MOST_LEFT_OUT)]:
        for most in np.unique(mutations)[::-1]:
            kept = mutations <= most
            if cohort.counts[~kept].sum() > share * cohort.counts.sum():
                break
            light = cohort.of_rows(kept)
            below = subset_masks(light.genotypes, room)
            if below is not None:
                wanted = min(max(2 * len(below), SEARCHED), MOST_SEARCHED)
                return Lattice.of(light, widened(below, genes, wanted))
    raise _too_dense(cohort, method)


def _too_dense(cohort: Cohort, method: str) -> TooLargeError:
    return TooLargeError(
        f"{method} cannot fit {len(cohort.genes)} genes when samples have as many as "
        f"{cohort.genotypes.sum(axis=1).max()} mutations; keep fewer genes (any "
        f"{MOST_SEARCHED.bit_length() - 1} will fit), leave out the most mutated samples, "
        "or fit ot or oncobn"
    )


def widened(genotypes: Ints, genes: int, most: int) -> Ints:
    """Up to `most` genotypes, by allowing for one more false negative at a time."""
    if 1 << genes <= most:
        return np.arange(1 << genes)
    while True:
        inner = genotypes
        for gene in range(genes):
            wider = _union(genotypes, inner | 1 << gene)
            if len(wider) > most:
                return genotypes
            genotypes = wider


def _union(some: Ints, others: Ints) -> Ints:
    """As np.union1d, which is many times slower."""
    both = np.sort(np.concatenate([some, others]))
    return both[np.diff(both, prepend=-1) > 0]
