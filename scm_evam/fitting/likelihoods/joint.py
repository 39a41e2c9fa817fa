"""One likelihood for all that a cohort holds: plain samples, trees and pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.data.histories import NO_TIME, Change, Clone
from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.fitting.likelihoods.forests import (
    FEWEST_ORDERS,
    Forest,
    beginning,
    first_gains,
    is_large,
    states_allowed,
)
from scm_evam.fitting.likelihoods.ordered import (
    AfterTimes,
    NotBare,
    Observations,
    UntilSampled,
    of_pairs,
)
from scm_evam.fitting.likelihoods.passes import UNCUT, Passes
from scm_evam.model.errors import Parameter, TooLargeError
from scm_evam.model.genotypes import Bools, Floats

# The states of a pair are genotypes, each of which needs a rate for every gene.
_GENES_AS_DEAR_AS_A_STATE = 8
_MOST_IN_ALL = 5_000_000


class Tally(NamedTuple):
    """About how often each gene is gained, how long it is waited for, and what it comes `after`.

    `after` has a row for the earlier gene. `gains` over `waits` is a guess at the rate.
    """

    gains: Floats
    waits: Floats
    after: Floats


@dataclass(frozen=True, eq=False)
class Ordered:
    """The trees and pairs of a cohort, by `kinds`. Its other rows are plain samples.

    Rates are for one mean time of sampling, which is about `age` in the unit of any timed pairs.
    `followed` is the most states of one tree or pair that are followed, if any has more.
    """

    kinds: Sequence[Observations] = ()
    is_sample: Bools | bool = True
    age: float | None = None
    followed: int | None = None

    @classmethod
    def of(cls, cohort: Cohort, budget: int, seed: int) -> Self:
        """Past `budget` states in all, the largest trees and pairs are followed only in part."""
        if cohort.histories is None:
            return cls()
        genes, rows, rng = cohort.genes, cohort.histories.rows, np.random.default_rng(seed)
        trees = [(row, *tree) for row, history in enumerate(rows) for tree in history.trees]
        pairs = cohort.histories.pairs
        counted = [(root.subtrees, root.orders) for *_, root in trees]
        counted += [(1 << len(pair.gained), 1) for _, pair in pairs]
        sizes = [min(states * orders, 1 << 30) for states, orders in counted]
        costs = [1.0] * len(trees) + [max(len(genes) / _GENES_AS_DEAR_AS_A_STATE, 1)] * len(pairs)
        most = states_allowed(sizes, costs, budget)
        if (
            sum(min(states, most) * min(orders, FEWEST_ORDERS) for states, orders in counted)
            > _MOST_IN_ALL
        ):
            raise TooLargeError(
                f"these trees and pairs have over {_MOST_IN_ALL:,} states to follow, which is the "
                "limit; keep fewer trees of each patient, or fewer genes with ",
                Parameter("top"),
            )
        is_cut = max(sizes) > most or any(is_large(root, most) for *_, root in trees)
        kinds = [_of_trees(genes, trees, most, rng)] if trees else []
        for is_timed in (False, True):
            if some := [entry for entry in pairs if (entry[1].time != NO_TIME) == is_timed]:
                kinds.append(_of_pairs(genes, some, most, rng))
        age = None
        if isinstance(timed := kinds[-1], AfterTimes):
            age = timed.unit = _typical_age(timed, cls(kinds[:-1]), cohort)
        return cls(kinds, cohort.is_sample, age, most if is_cut else None)

    @property
    def work(self) -> int:
        """About how many rates one likelihood takes."""
        return sum(kind.states.exits.size + len(kind.states.target) for kind in self.kinds)

    @property
    def shows_every_order(self) -> bool:
        """Whether each patient has one tree of single drivers, which leaves no direction open."""
        return not np.any(self.is_sample) and all(
            isinstance(kind, NotBare) and len(kind.states.origins) == len(kind.patient) + 1
            for kind in self.kinds
        )

    @property
    def details(self) -> dict[str, int]:
        """For the record of a fit."""
        return {} if self.followed is None else {"states_followed": self.followed}

    def tally(self, counts: Floats, genes: int) -> Tally:
        gains, waits, after = np.zeros(genes), np.zeros(genes), np.zeros((genes, genes))
        for kind in self.kinds:
            gained, waited = kind.tally(counts)
            gains += gained.sum(axis=0)
            waits += waited.sum(axis=0)
            after += kind.present.T @ gained
        return Tally(gains, waits, after)


def _of_trees(
    genes: Sequence[str], trees: list[tuple[int, float, Clone]], most: int, rng: np.random.Generator
) -> Observations:
    forest = Forest(genes)
    observation = {row: k for k, row in enumerate(dict.fromkeys(row for row, *_ in trees))}
    for row, weight, root in trees:
        followed = beginning(root, genes, most, rng) if is_large(root, most) else root
        forest.add_tree(observation[row], weight, followed, most, rng)
    return NotBare(forest, list(observation))


def _of_pairs(
    genes: Sequence[str], listed: list[tuple[int, Change]], most: int, rng: np.random.Generator
) -> Observations:
    rows, pairs = zip(*listed, strict=True)
    cut = most.bit_length() - 1
    if all(len(pair.after) - len(pair.before) <= cut for pair in pairs):
        return of_pairs(genes, pairs, rows)
    return of_pairs(genes, first_gains(pairs, cut, rng), rows, cut)


def _typical_age(timed: AfterTimes, untimed: Ordered, cohort: Cohort) -> float:
    """How long the rates of the timed pairs would take to give what the other data show.

    Without other data, their own first samples stand in, and it is at least their mean time.
    """
    counts, genes = cohort.counts, len(cohort.genes)
    gained, waited = (table.sum(axis=0) for table in timed.tally(counts))
    rates = np.divide(gained, waited, out=np.zeros(genes), where=waited > 0)
    interval = float(np.average(timed.times, weights=counts[timed.patient])) or 1.0
    if cohort.is_all_timed:
        seen, weights, least = timed.before, counts[timed.patient], interval
        gains, waits = weights @ seen, weights @ ~seen
    else:
        (gains, waits, _), least = untimed.tally(counts, genes), 0.0
        gains += (counts * cohort.is_sample) @ cohort.genotypes
        waits += (counts * cohort.is_sample) @ (cohort.profiled & ~cohort.genotypes)
    pace = float(waits @ rates)
    return max(float(gains.sum()) / pace, least) if pace and gains.any() else interval


class Joint(Passes):
    """What a family extends. It gives `observe` the rates for each of `ordered.kinds` in turn.

    The `chances` of the rows are then those of their samples, trees or pairs.
    """

    def __init__(self, sets: DownSets, cut: int = UNCUT, ordered: Ordered | None = None) -> None:
        self.ordered = ordered or Ordered()
        self._sampled = [k.passes for k in self.ordered.kinds if isinstance(k, UntilSampled)]
        self.has_samples, self.by_log_age = bool(np.any(self.ordered.is_sample)), 0.0
        super().__init__(sets, cut)
        self.sets: DownSets

    def sample_by(self, shares: Floats, means: Floats, stages: int) -> None:
        super().sample_by(shares, means, stages)
        for passes in self._sampled:
            passes.sample_by(shares, means, stages)

    def set_age(self, age: float) -> None:
        """Say what the mean time of sampling is in the unit of the timed pairs."""
        timed = self.ordered.kinds[-1]
        assert isinstance(timed, AfterTimes)
        timed.unit = age

    def run(self, counts: Floats) -> float:
        return super().run(counts * self.ordered.is_sample if self.ordered.kinds else counts)

    def observe(self, kind: Observations, rates: Floats, counts: Floats) -> tuple[float, Floats]:
        """The log-likelihood of one kind, and its derivative by each rate."""
        value, by_rate = kind(rates, counts[kind.patient])
        if kind.is_timed:
            self.by_log_age = -float(np.vdot(by_rate, rates))
        return value, by_rate

    def chances_of_rows(self, rows: int) -> Floats:
        """After a call of the family."""
        if not self.ordered.kinds:
            return self.chances
        logs = sum(np.bincount(kind.patient, kind.logs, rows) for kind in self.ordered.kinds)
        return np.where(
            self.ordered.is_sample, self.chances if self.has_samples else 0, np.exp(logs)
        )

    def by_class_of_sampling(self, row: int) -> Floats:
        parts = [passes.by_class_of_sampling(row) for passes in self._sampled]
        return sum(parts, super().by_class_of_sampling(row) if self.has_samples else np.zeros(2))
