"""A cohort made ready for all the candidates to share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.fitting.likelihoods.passes import UNCUT
from scm_evam.model.errors import InputError, Parameter, TooLargeError
from scm_evam.model.genotypes import Bools, Floats, distinct

MOST_GENES = 300
# A gradient then takes a few milliseconds, and an ensemble takes some ten thousand of them.
USUAL_SUBSETS = 40_000
_FEWEST_FOLLOWED, _MOST_RENAMINGS = 3, 12


@dataclass(frozen=True, eq=False)
class Prepared:
    """`cohort` has the genes that are ever mutated, in order of name. `genes` are all, as given.

    Its samples are followed up to `cut` mutations, and `sets` are their subsets.
    """

    genes: tuple[str, ...]
    cohort: Cohort
    sets: DownSets
    cut: int
    twins: list[list[int]]

    @classmethod
    def of(cls, whole: Cohort, seed: int) -> "Prepared":
        named = whole.by_name()
        seen = np.flatnonzero(named.genotypes.any(axis=0)).tolist()
        if not seen:
            raise InputError("no gene is mutated in any sample, so there is nothing to fit")
        if len(seen) > MOST_GENES:
            raise TooLargeError(
                f"this method fits up to {MOST_GENES} genes, not {len(seen):,}; keep the most "
                "often mutated ones, by reading with ",
                Parameter("top", 30),
            )
        cohort = named.reordered(seen)
        _, group = distinct(cohort.genotypes.T)
        twins = [
            np.flatnonzero(group == k).tolist() for k in np.flatnonzero(np.bincount(group) > 1)
        ]
        for cut, followed in _ever_shorter(cohort, np.random.default_rng(seed)):
            most = USUAL_SUBSETS if cut == UNCUT or cut > _FEWEST_FOLLOWED else 25 * USUAL_SUBSETS
            try:
                return cls(
                    whole.genes, followed, DownSets.of(followed.genotypes, "", most), cut, twins
                )
            except TooLargeError:
                continue
        raise TooLargeError("this cohort is too large; read fewer genes with ", Parameter("top"))

    @cached_property
    def together(self) -> Floats:
        """How many samples have each two genes. The diagonal counts each gene's carriers."""
        return (self.cohort.genotypes.T * self.cohort.counts) @ self.cohort.genotypes

    @cached_property
    def subsets(self) -> Bools:
        return self.sets.genotypes()

    @property
    def unseen(self) -> list[str]:
        return [gene for gene in self.genes if gene not in self.cohort.genes]

    @cached_property
    def renamings(self) -> list[tuple[str, ...]]:
        """The names of the columns, with each of some identical columns taking each one's place.

        The data cannot tell such genes apart, so whatever fits with one fits with any other.
        """
        sizes = [len(group) for group in self.twins]
        turns = math.lcm(*sizes)
        renamings = []
        for turn in range(turns if turns <= _MOST_RENAMINGS else max(sizes)):
            columns = np.arange(len(self.cohort.genes))
            for group in self.twins:
                columns[group] = np.roll(group, turn)
            renamings.append(tuple(self.cohort.genes[column] for column in columns))
        return renamings


def _ever_shorter(cohort: Cohort, rng: np.random.Generator) -> Iterator[tuple[int, Cohort]]:
    """The cohort, and then the cohort as it was on reaching fewer and fewer mutations.

    Which mutations came first is drawn, as if each gene were gained on its own at its frequency.
    """
    yield UNCUT, cohort
    samples = np.repeat(cohort.genotypes, cohort.counts.round().astype(int), axis=0)
    times = rng.standard_exponential(samples.shape) / samples.mean(axis=0)
    places = np.where(samples, times, np.inf).argsort(axis=1).argsort(axis=1)
    longest = min(int(samples.sum(axis=1).max()), USUAL_SUBSETS.bit_length())
    for cut in range(longest, _FEWEST_FOLLOWED - 1, -1):
        genotypes, which = distinct(samples & (places < cut))
        yield cut, Cohort(cohort.genes, genotypes, np.bincount(which).astype(float))
