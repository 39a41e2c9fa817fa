"""The states that trees and pairs can have passed through, and the steps among them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.fitting.likelihoods.forests import Forest
from scm_evam.model.genotypes import Bools, Floats, Ints, distinct


@dataclass(frozen=True, eq=False)
class States:
    """Each tree of a Forest has a run of states, from one of the `origins` to an `observed` one.

    `first` and `target` list the steps as the sweep takes them. A family gives a table of rates,
    with a row for each of the `genotypes`, and a step has the rate in one `cell` of that table.

    A state is also left by gains that the data rule out. Those are the `exits` of its `site`, at
    the rates in the row `row_of_site`, and all those of the state `earlier`, if that is not -1.
    """

    genotypes: Bools
    origins: Ints
    observed: Ints
    first: Array
    target: Array
    cell: Array
    earlier: Ints
    site: Ints
    row_of_site: Ints
    exits: Bools

    @classmethod
    def of_trees(cls, forest: Forest) -> Self:
        """A state is a subtree. Each of its nodes stays, and can give rise to more."""
        parent, gene = np.array(forest.parent), np.array(forest.gene)
        earlier, newest, first, target, added = _subtrees(parent)
        present = _with_gains(np.zeros((len(parent), len(forest.genes)), bool), parent, gene)
        exits, is_child = ~present, parent >= 0
        exits[parent[is_child], gene[is_child]] = False
        exits[tuple(np.array(forest.unknown, int).reshape(-1, 2).T)] = False
        steps = first, target, parent[added], gene[added]
        return cls._of(present, exits, earlier < 0, earlier, newest, *steps)

    @classmethod
    def of_pairs(cls, stars: Forest, before: Bools, is_cut: Bools) -> Self:
        """A state is a genotype between the two samples. A pair that `is_cut` may have gone on."""
        gene = np.array(stars.gene)
        earlier, newest, first, target, added = _subtrees(np.array(stars.parent))
        is_origin, states = earlier < 0, np.arange(len(earlier))
        pair, last = is_origin.cumsum() - 1, np.flatnonzero(np.roll(is_origin, -1))
        present = _with_gains(before[pair], earlier, gene[newest])
        exits = ~present[last][pair]
        exits[last[is_cut]] = False
        steps = first, target, states.repeat(np.diff(first)), gene[added]
        return cls._of(present, exits, is_origin, np.full(len(states), -1), states, *steps)

    @classmethod
    def _of(
        cls,
        present: Bools,
        exits: Bools,
        is_origin: Bools,
        earlier: Ints,
        site: Ints,
        first: Array,
        target: Array,
        site_of_step: Ints,
        gene: Ints,
    ) -> Self:
        """From a row of `present` and of `exits` for each site. Equal ones are merged."""
        sites, which = distinct(np.hstack([present, exits]))
        present, exits = map(np.ascontiguousarray, np.hsplit(sites, 2))
        genotypes, row = distinct(present)
        cell = (row[which[site_of_step]] * present.shape[1] + gene).astype(np.uint32)
        ends = np.flatnonzero(is_origin), np.flatnonzero(np.roll(is_origin, -1))
        return cls(genotypes, *ends, first, target, cell, earlier, which[site], row, exits)

    def __len__(self) -> int:
        return len(self.site)

    @cached_property
    def source(self) -> Ints:
        """The state that each step leaves."""
        return np.repeat(np.arange(len(self)), np.diff(self.first))

    @property
    def newest(self) -> Ints:
        """For each state, the row of `genotypes` that the step from the earlier one has made."""
        return self.row_of_site[self.site]

    def fill(self, rates: Floats, least: float, rate: Floats, leaving: Floats) -> None:
        """The `rate` of each step, and that of `leaving` each state, which starts from `least`."""
        _fill(*self._layout, rates, least, rate, leaving)

    def by_cell(self, by_step: Floats, by_leaving: Floats) -> Floats:
        """The chain rule for `fill`."""
        by_rate = np.zeros(self.genotypes.shape)
        _by_cell(*self._layout, by_step, by_leaving, by_rate)
        return by_rate

    @cached_property
    def _layout(self) -> tuple[Array, Array, Ints, Ints, Ints, Bools]:
        return self.first, self.cell, self.earlier, self.site, self.row_of_site, self.exits


def _with_gains(present: Bools, parent: Ints, gene: Ints) -> Bools:
    """Add to each row the genes of its lineage, but for the root's."""
    rows = above = np.flatnonzero(parent >= 0)
    while len(rows):
        present[rows, gene[above]] = True
        above = parent[above]
        goes_on = parent[above] >= 0
        rows, above = rows[goes_on], above[goes_on]
    return present


@kernel
def _subtrees(parent: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Every subtree of each tree, which is an `earlier` one with its `newest` node; and the steps.

    They are counted as binary numbers with a digit for each node. Since nodes are listed depth
    first, the step that has `added` one always goes the same `stride` forward.
    """
    nodes = len(parent)
    # The subtrees below each node, and the subtrees of its whole tree that have it.
    below, stride, having = (
        np.ones(nodes, np.intp),
        np.ones(nodes, np.intp),
        np.ones(nodes, np.intp),
    )
    for node in range(nodes - 1, -1, -1):
        if parent[node] >= 0:
            stride[node] = below[parent[node]]
            below[parent[node]] *= 1 + below[node]
    states = steps = 0
    for node in range(nodes):
        if parent[node] < 0:
            having[node] = below[node]
            states += below[node]
        else:
            stride[node] *= stride[parent[node]]
            lacking = having[parent[node]] // (1 + below[node])
            having[node] = lacking * below[node]
            steps += lacking
    earlier, newest = np.empty(states, np.intp), np.empty(states, np.intp)
    first, target = np.zeros(states + 1, np.uint32), np.empty(steps, np.uint32)
    added, is_in = np.empty(steps, np.intp), np.zeros(nodes, np.bool_)
    root = latest = step = 0
    for state in range(states):
        if parent[latest] < 0:
            root = latest
        earlier[state] = -1 if latest == root else state - stride[latest]
        newest[state], is_in[latest] = latest, True
        node, following = root + 1, -1
        while node < nodes and parent[node] >= 0:
            if node > latest:
                is_in[node] = False
            if is_in[parent[node]] and not is_in[node]:
                target[step], added[step], following = state + stride[node], node, node
                step += 1
            node += 1
        first[state + 1], latest = step, node if following < 0 else following
    return earlier, newest, first, target, added


@kernel
def _fill(
    first: Array,
    cell: Array,
    earlier: Array,
    site: Array,
    row_of_site: Array,
    exits: Array,
    rates: Array,
    least: float,
    rate: Array,
    leaving: Array,
) -> None:
    of_site, cells = np.empty(len(exits)), rates.ravel()
    for k in range(len(exits)):
        total, row = 0.0, row_of_site[k]
        for gene in range(exits.shape[1]):
            total += rates[row, gene] * exits[k, gene]
        of_site[k] = total
    for x in range(len(site)):
        leaving[x] = of_site[site[x]] + (least if earlier[x] < 0 else leaving[earlier[x]])
    for x in range(len(site)):
        for step in range(first[x], first[x + 1]):
            rate[step] = cells[cell[step]]
            leaving[x] += rate[step]


@kernel
def _by_cell(
    first: Array,
    cell: Array,
    earlier: Array,
    site: Array,
    row_of_site: Array,
    exits: Array,
    by_step: Array,
    by_leaving: Array,
    by_rate: Array,
) -> None:
    by_site, by_later, cells = np.zeros(len(exits)), np.zeros(len(site)), by_rate.ravel()
    for x in range(len(site) - 1, -1, -1):
        for step in range(first[x], first[x + 1]):
            cells[cell[step]] += by_step[step] + by_leaving[x]
        by_exits = by_leaving[x] + by_later[x]
        by_site[site[x]] += by_exits
        if earlier[x] >= 0:
            by_later[earlier[x]] += by_exits
    for k in range(len(exits)):
        slope, row = by_site[k], row_of_site[k]
        for gene in range(exits.shape[1]):
            by_rate[row, gene] += slope * exits[k, gene]
