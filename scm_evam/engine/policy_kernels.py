"""The backward sweep that picks, in each genotype, the one gene to block.

`cost` begins as the cost of being sampled in each genotype, at the rate `sampled`, and ends as the
least expected cost from there on. The genotype `goal` keeps its cost, and a step that leaves the
space costs 0. `saving` is what the block saves over none in that genotype alone.
"""

import numpy as np
from numpy import uint64

from scm_evam.engine.jit import finite_kernel
from scm_evam.engine.kernels import Array


@finite_kernel
def _choose(
    rates: Array, ahead: Array, blockable: Array, sampled: float, cost: float
) -> tuple[float, int, float]:
    """The least cost, the term to block for it or -1, and the saving."""
    # The fastest term is kept apart: to subtract it from a sum would lose the others' digits.
    fastest = np.argmax(rates)
    rest, rest_flow = sampled, sampled * cost
    for k in range(len(rates)):
        rate = rates[k] * (k != fastest)
        rest += rate
        rest_flow += rate * ahead[k]
    total, flow = rest + rates[fastest], rest_flow + rates[fastest] * ahead[fastest]
    if total == 0:
        return 0.0, -1, 0.0
    unblocked = flow / total
    best, choice = unblocked - 1e-12 * abs(unblocked), -1
    for k in range(len(rates)):
        left = rest if k == fastest else total - rates[k]
        left_flow = rest_flow if k == fastest else flow - rates[k] * ahead[k]
        value = left_flow / (left + (left == 0))
        if blockable[k] and value < best:
            best, choice = value, k
    best = unblocked if choice < 0 else best
    return best, choice, unblocked - best


@finite_kernel
def choose_in_list(
    rates: Array,
    targets: Array,
    blockable: Array,
    sampled: Array,
    goal: int,
    cost: Array,
    blocked: Array,
    saving: Array,
) -> None:
    """`rates` and `targets` have a row for each genotype and a column for each term."""
    ahead = np.empty(rates.shape[1])
    for x in range(len(cost) - 1, -1, -1):
        for k in range(len(ahead)):
            ahead[k] = cost[targets[x, k]] if targets[x, k] >= 0 else 0.0
        if x != goal:
            cost[x], blocked[x], saving[x] = _choose(
                rates[x], ahead, blockable, sampled[x], cost[x]
            )


@finite_kernel
def choose_in_cube(
    high: Array,
    row: Array,
    low: Array,
    blockable: Array,
    sampled: Array,
    goal: int,
    cost: Array,
    blocked: Array,
    saving: Array,
) -> None:
    """The tables are those of `cube_kernels`."""
    terms, width = high.shape[1], low.shape[1]
    bits = int(np.log2(len(cost)))
    rates, ahead = np.empty(terms), np.zeros(terms)
    for block in range(len(high) - 1, -1, -1):
        for position in range(width - 1, -1, -1):
            x = uint64(block * width + position)
            for k in range(terms):
                rates[k] = high[block, k] * low[row[block, k], uint64(position)]
            for k in range(bits):
                ahead[k] = cost[x | uint64(1 << k)]
            if x != goal:
                cost[x], blocked[x], saving[x] = _choose(
                    rates, ahead, blockable, sampled[x], cost[x]
                )
