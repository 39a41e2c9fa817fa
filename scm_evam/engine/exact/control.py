"""Optimal control of one phase: the gene to block in each genotype."""

import numpy as np

from scm_evam.engine.exact import policy_kernels
from scm_evam.engine.exact.cube import Cube
from scm_evam.engine.exact.storage import Space
from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.rates import Rates
from scm_evam.model.genotypes import Bools, Floats, Ints

_GENOTYPES_AT_ONCE = 1 << 14


class Control:
    """The least expected `cost` from each genotype, the term `blocked` there or -1, and `saving`.

    See `policy_kernels` for the arguments; `cost` is overwritten.
    """

    def __init__(
        self, space: Space, rates: Rates, blockable: Bools, sampled: Floats, goal: int, cost: Floats
    ) -> None:
        self.space, self.rates = space, rates
        self.sampled, self.goal, self.cost = sampled, goal, cost
        self.blocked, self.saving = np.full(space.size, -1, np.int16), np.zeros(space.size)
        state = sampled, goal, cost, self.blocked, self.saving
        self._tables = None
        if isinstance(space, Cube) and not rates.fixations:
            # The loops run along the levels of a block, so longer blocks suit them.
            tables = self._tables = Cube(space.scope, more_low_bits=1).generator(rates)
            sizes = np.bitwise_count(np.arange(tables.low.shape[1])).astype(int)
            positions = np.argsort(-sizes, kind="stable")
            levels = np.append(0, np.bincount(sizes).cumsum())
            low = np.ascontiguousarray(tables.low[:, positions])
            policy_kernels.choose_in_cube(
                tables.high, tables.row, low, positions, levels, blockable, state
            )
            return
        for genotypes in reversed(self._batches()):
            values = rates.at(space.rows(genotypes))
            flows = np.zeros(values.shape)
            rows, genes, targets = self._steps(genotypes, values)
            flows[rows, genes] = values[rows, genes] * cost[targets]
            scratch = np.empty((policy_kernels.SCRATCH_ROWS, len(genotypes)))
            columns = np.arange(len(blockable)), values.T.copy(), flows.T.copy()
            policy_kernels.choose(genotypes.astype(np.uint64), *columns, blockable, state, scratch)

    def reached(self) -> Floats:
        """The chance of getting to each genotype under the blocks, before sampling."""
        reached = np.zeros(self.space.size)
        reached[self.space.find(self.space.scope.first)] = 1
        if tables := self._tables:
            arrays: list[Array] = [self.sampled, self.blocked, reached]
            state = map(tables.space.blocks, arrays)
            policy_kernels.reach_in_cube(tables.high, tables.row, tables.low, self.goal, *state)
            return reached
        for batch in self._batches():
            genotypes = batch[(reached[batch] > 0) & (batch != self.goal)]
            values = self.rates.at(self.space.rows(genotypes))
            values[self.blocked[genotypes, None] == np.arange(values.shape[1])] = 0
            leaving = values.sum(axis=1) + self.sampled[genotypes]
            rows, genes, targets = self._steps(genotypes, values)
            np.add.at(
                reached, targets, values[rows, genes] / leaving[rows] * reached[genotypes[rows]]
            )
        return reached

    def _batches(self) -> list[Ints]:
        """Groups of genotypes with one number of genes, fewest first."""
        sizes = self.space.sizes()
        order, ends = np.argsort(sizes, kind="stable"), np.bincount(sizes).cumsum()
        cuts = np.union1d(ends, np.arange(0, len(order), _GENOTYPES_AT_ONCE))
        return [batch for batch in np.split(order, cuts) if len(batch)]

    def _steps(self, genotypes: Ints, values: Floats) -> tuple[Ints, Ints, Ints]:
        """The row, gene and target of each step that stays in the space."""
        rows, genes = np.nonzero(values[:, : len(self.space.scope.free)])
        return rows, genes, self.space.successors(genotypes[rows], genes)
