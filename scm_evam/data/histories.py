"""What trees and pairs show of each patient, in a form in which equal patients are equal."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from scm_evam.data.pairs import Pairs
from scm_evam.data.trees import Tree, Trees, place_of
from scm_evam.model.errors import Parameter, TooLargeError
from scm_evam.model.genotypes import Bools, Ints

# In place of NaN, which is not equal to itself.
NO_TIME = -1.0
LONGEST_LINEAGE, _MOST_DRIVERS = 200, 25


class Clone(NamedTuple):
    """A clone with its descendants. It is left open whether it gave rise to the `unknown` genes."""

    drivers: tuple[str, ...]
    children: tuple["Clone", ...]
    unknown: tuple[str, ...] = ()

    @classmethod
    def root_of(cls, tree: Tree) -> "Clone":
        is_long = sum(map(len, tree.drivers)) > LONGEST_LINEAGE
        if is_long and max(map(len, tree.lineages)) > LONGEST_LINEAGE:
            raise TooLargeError(
                f"{place_of(tree.patient, tree.name)}: a lineage has over {LONGEST_LINEAGE} "
                "mutations, which is the limit; keep fewer genes with ",
                Parameter("top", 30),
            )
        children: list[list[Clone]] = [[] for _ in range(len(tree.parents) + 1)]
        for place in reversed(range(len(tree.parents))):
            clone = cls(tuple(sorted(tree.drivers[place])), tuple(sorted(children[place])))
            children[tree.parents[place]].append(clone)
        return cls((), tuple(sorted(children[-1])))

    @property
    def subtrees(self) -> int:
        """In how many states its descendants can be on the way, under one order of drivers."""
        return math.prod([len(child.drivers) + child.subtrees for child in self.children])

    @property
    def mutations(self) -> int:
        return len(self.drivers) + sum(child.mutations for child in self.children)

    @property
    def orders(self) -> int:
        """In how many orders the drivers within it and its descendants can have come."""
        return math.factorial(len(self.drivers)) * math.prod([c.orders for c in self.children])


class Change(NamedTuple):
    """One pair of samples."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    time: float

    @classmethod
    def each_of(cls, pairs: Pairs) -> list["Change"]:
        order = np.argsort(pairs.genes)
        genes = [pairs.genes[column] for column in order]
        before, after = (
            [tuple(compress(genes, row)) for row in states[:, order].tolist()]
            for states in (pairs.before, pairs.after)
        )
        return list(map(cls, before, after, np.nan_to_num(pairs.times, nan=NO_TIME).tolist()))

    @property
    def gained(self) -> list[str]:
        return [gene for gene in self.after if gene not in self.before]


class History(NamedTuple):
    """One patient's alternative `trees`, each after its weight, or all their pairs.

    A plain sample has neither.
    """

    trees: tuple[tuple[float, Clone], ...] = ()
    pairs: tuple[Change, ...] = ()


@dataclass(frozen=True, eq=False)
class Histories:
    """The `distinct` histories in order, and `which` of them each row of a cohort has.

    `sources` are the trees and pairs as they were given.
    """

    distinct: tuple[History, ...]
    which: Ints
    sources: tuple[Trees | Pairs, ...]

    @classmethod
    def of(cls, rows: list[History], sources: tuple[Trees | Pairs, ...]) -> Self:
        place = {history: k for k, history in enumerate(sorted(set(rows)))}
        return cls(tuple(place), np.array([place[history] for history in rows]), sources)

    def of_rows(self, rows: Ints | Bools) -> Self:
        return replace(self, which=self.which[rows])

    def require_fittable(self) -> None:
        """Refuse a pair that loses a gene, and a clone with too many drivers."""
        for source in self.sources:
            if isinstance(source, Pairs):
                advice = "; if genes can be lost, give ", Parameter("method", "reversible")
                source.require_no_loss(*advice)
            else:
                require_few_drivers(source, _MOST_DRIVERS, "a fit")

    @cached_property
    def rows(self) -> list[History]:
        return [self.distinct[k] for k in self.which.tolist()]

    @cached_property
    def pairs(self) -> list[tuple[int, Change]]:
        """Every pair, after its row."""
        return [(row, pair) for row, history in enumerate(self.rows) for pair in history.pairs]

    @cached_property
    def has_trees(self) -> Bools:
        return np.array([bool(history.trees) for history in self.rows], dtype=bool)

    @cached_property
    def has_pairs(self) -> Bools:
        return np.array([bool(history.pairs) for history in self.rows], dtype=bool)


def require_few_drivers(trees: Trees, most: int, what: str) -> None:
    for tree in trees:
        if (drivers := max(map(len, tree.drivers), default=0)) > most:
            raise TooLargeError(
                f"{place_of(tree.patient, tree.name)}: a clone has {drivers} drivers, and the "
                f"limit of {what} is {most}, as it sums over their orders; keep fewer genes with ",
                Parameter("top"),
            )


def by_patient(data: Trees | Pairs) -> tuple[list[str], list[History], Bools]:
    """The patients, their histories, and the genes that each gains anywhere. No tree is bare."""
    places: dict[str, list[int]] = defaultdict(list)
    if isinstance(data, Pairs):
        for place, patient in enumerate(data.patients):
            places[patient].append(place)
        changes, shown = Change.each_of(data), data.after & ~data.before
        found = [History(pairs=tuple(sorted(changes[k] for k in own))) for own in places.values()]
    else:
        for place, tree in enumerate(data):
            if tree.parents:
                places[tree.patient].append(place)
        shown = data.present
        found = [_alternatives([data[k] for k in own]) for own in places.values()]
    in_order = [place for own in places.values() for place in own]
    firsts = np.cumsum([0, *map(len, places.values())])[:-1]
    return list(places), found, np.logical_or.reduceat(shown[in_order], firsts)


def _alternatives(trees: list[Tree]) -> History:
    total = math.fsum(tree.weight for tree in trees)
    return History(tuple(sorted((tree.weight / total, Clone.root_of(tree)) for tree in trees)))
