"""Felsenstein's pruning, on a phylogeny or on timed pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from scm_evam.data.pairs import Pairs
from scm_evam.data.phylogeny import Phylogeny
from scm_evam.fitting.reversible.transitions import Transitions
from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.model.genotypes import Floats, Ints, as_numbers

MOST_GENES = 10
_BRANCHES_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees whose roots and tips have known genotypes, as numbers. Other `states` are -1.

    The roots come first, and have the parent -1. Every other node comes after its parent.
    """

    genes: tuple[str, ...]
    parents: Ints
    lengths: Floats
    states: Ints

    def __post_init__(self) -> None:
        if len(self.genes) > MOST_GENES:
            raise TooLargeError(
                f"pruning follows all 2^{len(self.genes)} genotypes along every branch, and the "
                f"limit is {MOST_GENES} genes; keep fewer"
            )

    @classmethod
    def of_phylogeny(cls, tree: Phylogeny) -> Self:
        """The root is the wild type, as in HyperMk."""
        if (unknown := np.isnan(tree.lengths[1:])).any():
            raise InputError(
                f"the branch to {tree.names[1 + unknown.argmax()]!r} has no length, and pruning "
                "needs the length of every branch"
            )
        states = np.full(len(tree.parents), -1)
        states[0], states[tree.tips] = 0, as_numbers(tree.states)
        return cls(tree.genes, tree.parents, np.append(0, tree.lengths[1:]), states)

    @classmethod
    def of_pairs(cls, pairs: Pairs) -> tuple[Self, Ints]:
        """A star for each earlier genotype, and the node of each pair. Equal pairs share one."""
        roots, parents = np.unique(as_numbers(pairs.before), return_inverse=True)
        rows = np.column_stack([parents, pairs.times, as_numbers(pairs.after)])
        rows, nodes = np.unique(rows, axis=0, return_inverse=True)
        of_roots = np.column_stack([np.full(len(roots), -1), np.zeros(len(roots)), roots])
        above, lengths, states = np.vstack([of_roots, rows]).T
        return cls(pairs.genes, above.astype(int), lengths, states.astype(int)), len(roots) + nodes

    @cached_property
    def batches(self) -> list["_Batch"]:
        """The branches, the lowest first. Those of a batch are all tips, or none is."""
        heights = np.zeros(len(self.parents), int)
        branches = np.flatnonzero(self.parents >= 0)
        for node in branches[::-1].tolist():
            heights[self.parents[node]] = max(heights[self.parents[node]], heights[node] + 1)
        branches = branches[np.lexsort((self.parents[branches], heights[branches]))]
        levels = np.split(branches, np.flatnonzero(np.diff(heights[branches])) + 1)
        return [
            _Batch(self, level[first : first + _BRANCHES_AT_ONCE])
            for level in levels
            for first in range(0, len(level), _BRANCHES_AT_ONCE)
        ]


class _Batch:
    """Nodes in order of their parents. `firsts` says where each of the `parents` begins."""

    def __init__(self, forest: Forest, nodes: Ints) -> None:
        self.nodes, self.tips = nodes, None
        self.parents, self.firsts = np.unique(forest.parents[nodes], return_index=True)
        if forest.states[nodes[0]] >= 0:
            layout = np.ones(len(nodes)), forest.states[nodes], np.arange(len(nodes) + 1)
            self.tips = csr_array(layout, (len(nodes), 1 << len(forest.genes)))


class Pruning:
    """The likelihood of a forest under the `rates` of `Transitions`. Branches have `weights`."""

    def __init__(self, forest: Forest, rates: Floats, weights: Floats | None = None) -> None:
        self._forest, self._transitions = forest, Transitions(rates, forest.lengths)
        self._weights = np.ones((len(forest.parents), 1)) if weights is None else weights[:, None]
        # For each genotype at the foot of a branch, and at its top: the chance of the data below.
        logs, self._below, self.above = np.zeros((3, len(forest.parents), len(rates)))
        self.log_likelihood = 0.0
        with np.errstate(divide="ignore"):
            for batch in forest.batches:
                nodes, below = batch.nodes, batch.tips
                if below is None:
                    scales = logs[nodes].max(axis=1, keepdims=True, initial=-1e300)
                    self._below[nodes] = below = np.exp(logs[nodes] - scales)
                    self.log_likelihood += float(scales.sum())
                self.above[nodes] = above = self._transitions.up(nodes, below)
                logs[batch.parents] += np.add.reduceat(
                    self._weights[nodes] * np.log(above), batch.firsts
                )
        self._roots = np.flatnonzero(forest.parents < 0)
        self.log_likelihood += float(logs[self._roots, forest.states[self._roots]].sum())

    def gradient(self) -> tuple[Floats, Floats]:
        """By each rate, and the expected time in each genotype. It can be asked for once."""
        forest, posterior = self._forest, np.zeros(self.above.shape)
        posterior[self._roots, forest.states[self._roots]] = 1
        for batch in reversed(forest.batches):
            nodes = batch.nodes
            slope = self._weights[nodes] * posterior[forest.parents[nodes]]
            slope = self._transitions.down(slope / np.maximum(self.above[nodes], 1e-300))
            if batch.tips is None:
                posterior[nodes] = slope * self._below[nodes]
        return self._transitions.gradient()
