"""The backward sweep that picks, in each genotype, the one gene to block.

`cost` begins as the cost of being sampled in each genotype, at the rate `sampled`, and ends as the
least expected cost from there on. The genotype `goal` keeps its cost, and a step that leaves the
space costs 0. `saving` is what the block saves over none, in that genotype alone.
"""

import numpy as np
from numpy import uint64

from scm_evam.engine.exact.cube_kernels import add_leaving, invert, solve_block
from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import finite_kernel, ordered_kernel

SCRATCH_ROWS = 7


@ordered_kernel
def choose(
    genotypes: Array,
    terms: Array,
    rates: Array,
    flows: Array,
    blockable: Array,
    state: tuple[Array, int, Array, Array, Array],
    scratch: Array,
) -> None:
    """Decide for genotypes none of which leads to another, so that the loops run along them.

    Row i of `rates`, and of `flows` (rate · cost ahead), belongs to `terms[i]`.
    """
    sampled, goal, cost, blocked, saving = state
    count = len(genotypes)
    # The fastest term is kept apart: to subtract it from a sum would lose the others' digits.
    fastest, fastest_flow, rest, rest_flow = scratch[0], scratch[1], scratch[2], scratch[3]
    unblocked, best, choice = scratch[4], scratch[5], scratch[6]
    for j in range(count):
        fastest[j] = fastest_flow[j] = 0
        rest[j], rest_flow[j] = sampled[genotypes[j]], sampled[genotypes[j]] * cost[genotypes[j]]
    for i in range(len(terms)):
        for j in range(count):
            rate, flow, top, top_flow = rates[i, j], flows[i, j], fastest[j], fastest_flow[j]
            rest[j] += top if rate > top else rate
            rest_flow[j] += top_flow if rate > top else flow
            fastest[j] = rate if rate > top else top
            fastest_flow[j] = flow if rate > top else top_flow
    for j in range(count):
        total = rest[j] + fastest[j]
        unblocked[j] = (rest_flow[j] + fastest_flow[j]) / (total + (total == 0))
        best[j], choice[j] = unblocked[j] - 1e-12 * abs(unblocked[j]), -1
    for i in range(len(terms)):
        if blockable[terms[i]]:
            term = float(terms[i])
            for j in range(count):
                total = rest[j] + (fastest[j] - rates[i, j])
                value = (rest_flow[j] + (fastest_flow[j] - flows[i, j])) / (total + (total == 0))
                so_far, chosen = best[j], choice[j]
                best[j] = value if value < so_far else so_far
                choice[j] = term if value < so_far else chosen
    for j in range(count):
        x = genotypes[j]
        if x != goal:
            cost[x] = unblocked[j] if choice[j] < 0 else best[j]
            blocked[x], saving[x] = choice[j], unblocked[j] - cost[x]


@ordered_kernel
def choose_in_cube(
    high: Array,
    row: Array,
    low: Array,
    positions: Array,
    levels: Array,
    blockable: Array,
    state: tuple[Array, int, Array, Array, Array],
) -> None:
    """The tables are those of `cube_kernels`, but the columns of `low` stand for `positions`,
    which fall in their number of genes, and `levels` marks where that number changes.
    """
    cost, width = state[2], low.shape[1]
    bits, widest = int(np.log2(len(cost))), np.diff(levels).max()
    rates, flows = np.empty((high.shape[1], widest)), np.empty((high.shape[1], widest))
    genotypes, scratch = np.empty(widest, np.uint64), np.empty((SCRATCH_ROWS, widest))
    for block in range(len(high) - 1, -1, -1):
        terms = np.flatnonzero(high[block])
        for level in range(len(levels) - 1):
            first, count = uint64(levels[level]), uint64(levels[level + 1] - levels[level])
            for j in range(count):
                genotypes[j] = block * width + positions[first + j]
            for i, k in enumerate(terms):
                factor, table = high[block, k], row[block, k]
                inside, bit = k < bits, uint64(1 << k if k < bits else 0)
                for j in range(count):
                    rates[i, j] = factor * low[table, first + j]
                    flows[i, j] = rates[i, j] * cost[genotypes[j] | bit] * inside
            choose(genotypes[:count], terms, rates, flows, blockable, state, scratch)


@finite_kernel
def reach_in_cube(
    high: Array, row: Array, low: Array, goal: int, sampled: Array, blocked: Array, reached: Array
) -> None:
    """Pass on the chance of getting to each genotype. All is laid out as in `cube_kernels`."""
    count, width = high.shape[1], low.shape[1]
    low_bits, high_bits = int(np.log2(width)), int(np.log2(len(high)))
    own, terms = np.arange(count).astype(np.uint32), np.empty(count, np.uint32)
    rates, inverse = np.empty((count, width)), np.empty(width)
    for block in range(len(high)):
        here, leaving = reached[block], sampled[block].copy()
        for k in range(count):
            table = row[block, k]
            for x in range(width):
                rates[k, x] = low[table, x] * (blocked[block, x] != k)
            if goal // width == block:
                rates[k, goal % width] = 0
        add_leaving(high[block], own, rates, terms, leaving)
        invert(leaving, 0.0, inverse)
        solve_block(high[block], own, rates, inverse, here)
        for bit in range(high_bits):
            target, k = block | 1 << bit, low_bits + bit
            factor = high[block, k]
            if factor:
                for x in range(width):
                    reached[target, x] += factor * rates[k, x] * here[x]
        for x in range(width):
            reached[block, x] /= inverse[x]
