"""Trees and pairs as trees of single mutations: one for each order in which drivers can come.

Where that is too much to follow, a large tree is cut short, and orders are drawn.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from scm_evam.data.histories import Change, Clone

FEWEST_STATES, MOST_STATES = 64, 65_536
FEWEST_ORDERS = 24
# The chance of a much larger tree can be under the smallest float.
_MOST_MUTATIONS = 30


class Forest:
    """Trees end to end, each depth first. A root has the `parent` -1, and its `gene` is ignored.

    Each tree adds `weight` times its chance to that of an `observation`. `unknown` lists the nodes
    and genes of which it is left open whether the node gave rise to the gene.
    """

    def __init__(self, genes: Sequence[str]) -> None:
        self.genes, self._column = genes, {gene: column for column, gene in enumerate(genes)}
        self.parent: list[int] = []
        self.gene: list[int] = []
        self.observation: list[int] = []
        self.weight: list[float] = []
        self.unknown: list[tuple[int, int]] = []

    def add_star(self, observation: int, gained: Sequence[str]) -> None:
        """Genes that can come in any order are like the children of one node."""
        genes = [0, *(self._column[gene] for gene in gained)]
        self._add(observation, 1.0, [-1] + [0] * len(gained), genes, [])

    def add_tree(
        self, observation: int, weight: float, root: Clone, most: float, rng: np.random.Generator
    ) -> None:
        """With about `most` states at most, over all its orders."""
        parent, gene = [-1], [0]
        runs: list[slice] = []
        unknown: list[tuple[int, int]] = []

        def walk(node: int, clone: Clone) -> None:
            if len(clone.drivers) > 1:
                runs.append(slice(len(gene), len(gene) + len(clone.drivers)))
            for driver in clone.drivers:
                parent.append(node)
                node = len(gene)
                gene.append(self._column[driver])
            if clone.unknown:
                unknown.extend((node, self._column[name]) for name in clone.unknown)
            for child in clone.children:
                walk(node, child)

        walk(0, root)
        if not runs:
            return self._add(observation, weight, parent, gene, unknown)
        count = max(most / root.subtrees, FEWEST_ORDERS)
        orders, share = _orders(parent, gene, runs, count, rng)
        for ordered in orders:
            self._add(observation, weight / share, parent, ordered, unknown)
        return None

    def _add(
        self,
        observation: int,
        weight: float,
        parent: list[int],
        gene: list[int],
        unknown: list[tuple[int, int]],
    ) -> None:
        root = len(self.parent)
        self.parent += [-1, *[root + above for above in parent[1:]]]
        self.gene += gene
        self.unknown += [(root + node, column) for node, column in unknown]
        self.observation.append(observation)
        self.weight.append(weight)


def _orders(
    parent: list[int], gene: list[int], runs: list[slice], most: float, rng: np.random.Generator
) -> tuple[list[list[int]], float]:
    """The genes with each run in every order, or in some; and the share of orders that was tried.

    A node has one child at most for each gene, which rules some orders out.
    """
    count = math.prod(math.factorial(run.stop - run.start) for run in runs)
    every = itertools.product(*(itertools.permutations(gene[r]) for r in runs if count <= most))
    kept, tried = [], 0
    for parts in every if count <= most else _drawn([gene[run] for run in runs], rng):
        ordered, tried = gene.copy(), tried + 1
        for run, part in zip(runs, parts, strict=True):
            ordered[run] = part
        if len(set(zip(parent, ordered, strict=True))) == len(gene):
            kept.append(ordered)
        if kept and tried >= most:
            break
    return kept, max(tried / count, 1e-300)


def _drawn(runs: list[list[int]], rng: np.random.Generator) -> Iterator[list[list[int]]]:
    """Each order comes with its reverse, so that chance puts no gene before another."""
    while True:
        parts = [rng.permutation(run).tolist() for run in runs]
        yield parts
        yield [part[::-1] for part in parts]


def states_allowed(sizes: Sequence[float], costs: Sequence[float], budget: float) -> int:
    """The most states to follow in each of some trees and pairs, for all to fit in the budget."""
    limits = 1 << np.arange(FEWEST_STATES.bit_length() - 1, MOST_STATES.bit_length())
    fits = np.minimum.outer(limits, sizes) @ costs <= budget
    return int(limits[fits].max(initial=FEWEST_STATES))


def is_large(root: Clone, most: int) -> bool:
    subtrees = root.subtrees
    return subtrees > most or (subtrees > _MOST_MUTATIONS and root.mutations > _MOST_MUTATIONS)


def beginning(root: Clone, genes: Sequence[str], most: int, rng: np.random.Generator) -> Clone:
    """What is known after asking clones, in random turns, whether they gave rise to each gene.

    The asking stops once the answers make a large tree. That depends on nothing but those answers,
    so their likelihood is exact, and a fit loses precision but gains no bias.
    """
    turns: dict[int, dict[str, float]] = {}

    def known(clone: Clone) -> Clone:
        children = tuple(known(child) for child in clone.children if id(child) in turns)
        later = tuple(gene for gene, turn in turns[id(clone)].items() if turn > now)
        return Clone(clone.drivers, children, later)

    waiting = [(0.0, root)]
    while True:
        now, clone = heapq.heappop(waiting)
        own = now + rng.standard_exponential(len(genes))
        turns[id(clone)] = dict(zip(genes, own.tolist(), strict=True))
        for child in clone.children:
            heapq.heappush(waiting, (turns[id(clone)][child.drivers[0]], child))
        if is_large(part := known(root), most):
            return part


def first_gains(pairs: Sequence[Change], most: int, rng: np.random.Generator) -> list[Change]:
    """The pairs up to their `most` first gains, drawn as if each gene came at its own pace."""
    gains = [pair.gained for pair in pairs]
    genes, counts = np.unique([gene for gained in gains for gene in gained], return_counts=True)
    pace = dict(zip(genes.tolist(), (counts / (len(pairs) + 1 - counts)).tolist(), strict=True))

    def shortened(pair: Change, gained: list[str]) -> Change:
        early = sorted(gained, key=lambda gene: rng.standard_exponential() / pace[gene])[:most]
        return pair._replace(after=(*pair.before, *early))

    return list(map(shortened, pairs, gains))
