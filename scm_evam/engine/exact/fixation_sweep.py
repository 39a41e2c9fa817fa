"""The sweep over a hypercube whose rates also have Kimura's factor φ(z).

The layout is that of `cube_kernels`. z is a sum of one part for the block and one for the position,
so exp(−z) is a product, and a rate costs one division. A block's rates are made as it is swept.
"""

import numpy as np
from numpy import uint64

from scm_evam.engine.exact.cube_kernels import add_leaving, invert, solve_block
from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.fixation_kernels import chance, to_chances
from scm_evam.engine.jit import finite_kernel
from scm_evam.model.mechanisms.epistasis import STEEPEST_FALL

# From this bit on it pays to skip the stretches of positions that have the gene already.
_SKIPPED_BIT = 4


@finite_kernel
def _fill_rates(
    block: int, terms: Array, row: Array, low: Array, landscape: tuple, scratch: Array, out: Array
) -> None:
    """Row k of `out`, for each of `terms`: its row of `low` times φ. See `_Landscape` in cube."""
    gains, z_low, fall_low, span, steps, mask, first, places, heights = landscape
    width = out.shape[1]
    low_bits = int(np.log2(width))
    here, there, z = scratch[0], scratch[1], scratch[2]
    own = block & mask
    for i in range(first[own], first[own + 1]):
        here[places[i]] = heights[i]
    for k in terms:
        table, z_high = row[block, k], gains[-1, k]
        for bit in range(low_bits, len(gains) - 1):
            z_high += gains[bit, k] * (block >> bit - low_bits & 1)
        if abs(z_high) + span[k] < STEEPEST_FALL:
            fall_high = np.exp(-z_high)
            stretch = 1 << k if _SKIPPED_BIT <= k < low_bits else width
            for begin in range(0, width, 2 * stretch):
                for j in range(uint64(stretch)):
                    x = uint64(begin) + j
                    fall = fall_high * fall_low[k, x]
                    out[k, x] = low[table, x] * chance(z_high + z_low[k, x], fall)
        else:
            for j in range(uint64(width)):
                z[j] = z_high + z_low[k, j]
            to_chances(z[:width])
            for j in range(uint64(width)):
                out[k, j] = low[table, j] * z[j]
        # The steps that leave or enter a genotype with a residual are done again.
        other, flip = own + (steps[k] >> low_bits), steps[k] & width - 1
        if not steps[k] or (first[own] == first[own + 1] and first[other] == first[other + 1]):
            continue
        count, changed = 0, scratch[3]
        for i in range(first[other], first[other + 1]):
            there[places[i]] = heights[i]
            changed[count] = places[i] & ~flip
            count += 1
        if other != own:
            for i in range(first[own], first[own + 1]):
                changed[count] = places[i]
                count += 1
        for i in range(count):
            x = uint64(changed[i])
            z[i] = z_high + z_low[k, x] + there[x | uint64(flip)] - here[x]
        to_chances(z[:count])
        for i in range(count):
            x = uint64(changed[i])
            out[k, x] = low[table, x] * z[i]
        for i in range(first[other], first[other + 1]):
            there[places[i]] = 0
    for i in range(first[own], first[own + 1]):
        here[places[i]] = 0


@finite_kernel
def sweep_blocks(
    blocks: Array,
    high: Array,
    row: Array,
    low: Array,
    landscape: tuple,
    pushed_bits: int,
    shift: complex,
    p: Array,
) -> None:
    """As in `cube_kernels`, but along the lowest `pushed_bits` of its number a block pushes on what
    leaves it, while its rates are at hand. Along the others, threads would write to one place.
    """
    variables, width = high.shape[1], p.shape[1]
    low_bits, high_bits = int(np.log2(width)), int(np.log2(len(p)))
    rates, scratch = np.zeros((variables, width)), np.zeros((4, 2 * width))
    own, terms = np.arange(variables).astype(np.uint32), np.empty(variables, np.uint32)
    leaving, inverse = np.empty(width), np.empty(width, p.dtype)
    for block in blocks:
        here = p[block]
        for x in range(width):
            leaving[x] = shift.real
        for bit in range(pushed_bits, high_bits):
            source, k = block - (1 << bit), low_bits + bit
            if block >> bit & 1:
                _fill_rates(source, np.full(1, k), row, low, landscape, scratch, rates)
                factor = high[source, k]
                for x in range(width):
                    here[x] += factor * rates[k, x] * p[source, x]
        _fill_rates(block, np.flatnonzero(high[block]), row, low, landscape, scratch, rates)
        add_leaving(high[block], own, rates, terms, leaving)
        invert(leaving, shift, inverse)
        solve_block(high[block], own, rates, inverse, here)
        for bit in range(pushed_bits):
            target, k = block | 1 << bit, low_bits + bit
            factor = high[block, k]
            if factor:
                for x in range(width):
                    p[target, x] += factor * rates[k, x] * here[x]


@finite_kernel
def weigh_blocks(
    high: Array, row: Array, low: Array, landscape: tuple, nothing: float, p: Array
) -> None:
    """As in `cube_kernels`."""
    variables, width = high.shape[1], p.shape[1]
    rates, scratch = np.zeros((variables, width)), np.zeros((4, 2 * width))
    own, terms = np.arange(variables).astype(np.uint32), np.empty(variables, np.uint32)
    for block in range(len(p)):
        _fill_rates(block, np.flatnonzero(high[block]), row, low, landscape, scratch, rates)
        total = np.zeros(width)
        add_leaving(high[block], own, rates, terms, total)
        for x in range(width):
            p[block, x] *= total[x] + nothing * (total[x] == 0)
