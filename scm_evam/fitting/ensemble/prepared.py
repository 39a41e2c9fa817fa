"""A cohort made ready for all the candidates to share."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.fitting.ensemble.completions import Completions, Guide
from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.fitting.likelihoods.joint import Ordered, Tally
from scm_evam.fitting.likelihoods.passes import UNCUT, Readings
from scm_evam.model.errors import InputError, Parameter, TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints, distinct

MOST_GENES = 300
# With the usual subsets a gradient takes a few milliseconds, and an ensemble needs ten thousand.
FEW_SUBSETS, USUAL_SUBSETS = 6_000, 40_000
# Past this many subsets a term for each would be mostly prior, and would make members bulky.
MOST_RESIDUALS = 5000
_MOST_COMPLETIONS, _SELDOM = 30_000, 0.04
_LEAST_VARIANCE, _MOST_TRUSTED_SAMPLES = 1.1, 2700
_FEWEST_FOLLOWED, _MOST_FOLLOWED, _MOST_RENAMINGS = 4, 15, 12


@dataclass(frozen=True, eq=False)
class Prepared:
    """`cohort` has the genes that are ever mutated, in order of name. `genes` are all, as given.

    `sets` are the subsets of all that its samples may be, followed up to `cut` mutations.
    `expected` are its cells, with a guess in each gap. Trees and pairs are in `ordered`, and their
    rows of the cohort have the wild type.
    """

    genes: tuple[str, ...]
    cohort: Cohort
    sets: DownSets
    cut: int
    readings: Readings
    expected: Floats
    ordered: Ordered

    @classmethod
    def of(cls, whole: Cohort, seed: int) -> "Prepared":
        named = whole.by_name()
        if not (is_profiled := named.profiled.any(axis=0)).all():
            gene = named.genes[int(is_profiled.argmin())]
            raise InputError(f"gene {gene!r} was not profiled in any sample; leave it out")
        seen = np.flatnonzero(named.genotypes.any(axis=0) | (named.at_first > 0)).tolist()
        if not seen:
            raise InputError("no gene is mutated in any sample, so there is nothing to fit")
        if len(seen) > MOST_GENES:
            raise TooLargeError(
                f"this method fits up to {MOST_GENES} genes, not {len(seen):,}; keep the most "
                "often mutated ones, by reading with ",
                Parameter("top", 30),
            )
        rng = np.random.default_rng(seed)
        mutated = named.reordered(seen)
        samples = replace(mutated, genotypes=mutated.sample_genotypes)
        for guide, cut, listed, most in _ever_rougher(samples, rng):
            genotypes, which = distinct(listed.genotypes)
            with suppress(TooLargeError):
                sets = DownSets.of(genotypes, "", most)
                ordered = Ordered.of(guide.cohort, USUAL_SUBSETS, seed)
                sets = _with_room_for(ordered, genotypes) or sets
                readings = Readings(listed.sample, sets.observed[which], listed.weight)
                return cls(whole.genes, guide.cohort, sets, cut, readings, guide.expected, ordered)
        raise TooLargeError("this cohort is too large; read fewer genes with ", Parameter("top"))

    @property
    def work(self) -> int:
        """About how many rates one likelihood takes."""
        return (len(self.sets) * self.sets.genes + self.ordered.work) * len(self.strata)

    @property
    def weight_variance(self) -> float:
        """Of a sample's weight in a refit, where a plain bootstrap has 1.

        No candidate is exactly right, and that error does not shrink as the cohort grows.
        """
        return _LEAST_VARIANCE + self.cohort.size / _MOST_TRUSTED_SAMPLES

    @cached_property
    def memberships(self) -> Floats:
        """Each row's chance of being in each stratum. Without covariates there is one."""
        clinical, counts = self.cohort.clinical, self.cohort.counts
        return clinical.memberships(counts) if clinical else np.ones((len(counts), 1))

    @cached_property
    def strata(self) -> list[Readings]:
        """The readings of the samples that may be in each stratum."""
        readings = self.readings
        kept = self.memberships[readings.sample].T > 0
        return [Readings(*(column[some] for column in readings)) for some in kept]

    @cached_property
    def together(self) -> Floats:
        """How many samples have each two genes. The diagonal counts each gene's carriers."""
        gains, _, after = self.tally
        return (
            (self.expected.T * self.cohort.counts) @ self.expected
            + after
            + after.T
            + np.diag(gains)
        )

    @cached_property
    def tally(self) -> Tally:
        return self.ordered.tally(self.cohort.counts, self.sets.genes)

    @cached_property
    def twins(self) -> list[Ints]:
        """The groups of identical columns. Order can tell such genes apart."""
        if self.cohort.histories:
            return []
        group = distinct(np.vstack([self.cohort.genotypes, self.cohort.profiled]).T)[1]
        return [np.flatnonzero(group == k) for k in np.flatnonzero(np.bincount(group) > 1)]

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


def _with_room_for(ordered: Ordered, genotypes: Bools) -> DownSets | None:
    """Down-sets that also hold the genotypes of the trees and pairs, if a residual can use them."""
    if ordered.kinds:
        with suppress(TooLargeError):
            passed = (kind.states.genotypes for kind in ordered.kinds)
            return DownSets.of(np.vstack([genotypes, *passed]), "", MOST_RESIDUALS)
    return None


def _ever_rougher(
    cohort: Cohort, rng: np.random.Generator
) -> Iterator[tuple[Guide, int, Completions, int]]:
    """Ways to list the samples, from the exact one on, each with the subsets that it may take."""
    ways = np.exp2((~cohort.profiled).sum(axis=1).clip(max=60))
    if (ways - 1).sum() <= _MOST_COMPLETIONS:
        guide = Guide(cohort)
        yield guide, UNCUT, guide.every_completion(), FEW_SUBSETS
    # Samples that shared their draws would also share their luck, and a fit would exploit that.
    guide = Guide(cohort.one_by_one(ways > 1))
    whole = guide.some_completions(rng)
    yield guide, UNCUT, whole, FEW_SUBSETS
    orders, mutations = guide.orders(whole.genotypes, rng), guide.expected.sum(axis=1)
    strata = len(cohort.clinical.strata) if cohort.clinical else 1
    for cut in range(_MOST_FOLLOWED, _FEWEST_FOLLOWED - 1, -1):
        # Little is lost where few samples are cut. More subsets are spent only to avoid more.
        would_lose = np.average(mutations >= cut - 1, weights=guide.cohort.counts) > _SELDOM
        most = max(USUAL_SUBSETS // strata, FEW_SUBSETS) if would_lose else FEW_SUBSETS
        most = 25 * USUAL_SUBSETS if cut == _FEWEST_FOLLOWED else most
        if 1 << cut <= most:
            yield guide, cut, guide.cut(whole, orders, cut), most
