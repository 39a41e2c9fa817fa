"""The sweep over a whole hypercube, with no matrix.

A genotype's number is split into a block and a position in the block. Term k has the rate
`high[block, k] * low[row[block, k], position]`. Term k is the gene of bit k; any terms past the
bits only lead out of the cube. Indices are unsigned, which lets loops become vector instructions.
"""

import numpy as np
from numpy import uint64

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import finite_kernel


@finite_kernel
def add_leaving(high: Array, row: Array, low: Array, terms: Array, out: Array) -> None:
    """Add the total rate out of each genotype of a block. `terms` is room for their numbers."""
    count = 0
    for k in range(len(high)):
        terms[count] = k
        count += high[k] != 0
    for i in range(0, count, 4):
        # Four terms to a pass. A pass that has fewer repeats its last, with a factor of 0.
        a, b = terms[i], terms[min(i + 1, count - 1)]
        c, d = terms[min(i + 2, count - 1)], terms[min(i + 3, count - 1)]
        ha, hb, hc, hd = high[a], high[b] * (b > a), high[c] * (c > b), high[d] * (d > c)
        ra, rb, rc, rd = row[a], row[b], row[c], row[d]
        for x in range(len(out)):
            out[x] += ha * low[ra, x] + hb * low[rb, x] + hc * low[rc, x] + hd * low[rd, x]


@finite_kernel
def invert(leaving: Array, shift: complex, inverse: Array) -> None:
    """1 / (leaving + the imaginary part of the shift), or 1 where that is 1 / 0."""
    for x in range(len(leaving)):
        if isinstance(shift, complex):
            unit = 1 / (abs(leaving[x]) + abs(shift.imag))
            real, imaginary = leaving[x] * unit, shift.imag * unit
            inverse[x] = complex(real, -imaginary) * (unit / (real**2 + imaginary**2))
        else:
            inverse[x] = 1 / (leaving[x] + (leaving[x] == 0))


@finite_kernel
def solve_block(high: Array, row: Array, low: Array, inverse: Array, p: Array) -> None:
    """The sweep within one block: eight genotypes by hand, then a push of each finished half."""
    h0, h1, h2 = high[0], high[1], high[2]
    r0, r1, r2 = row[0], row[1], row[2]
    for corner in range(0, len(p), 8):
        x0 = uint64(corner)
        x1, x2, x3, x4 = x0 + uint64(1), x0 + uint64(2), x0 + uint64(3), x0 + uint64(4)
        x5, x6, x7 = x0 + uint64(5), x0 + uint64(6), x0 + uint64(7)
        p0 = p[x0] * inverse[x0]
        p1 = (p[x1] + h0 * low[r0, x0] * p0) * inverse[x1]
        p2 = (p[x2] + h1 * low[r1, x0] * p0) * inverse[x2]
        p4 = (p[x4] + h2 * low[r2, x0] * p0) * inverse[x4]
        p3 = (p[x3] + h0 * low[r0, x2] * p2 + h1 * low[r1, x1] * p1) * inverse[x3]
        p5 = (p[x5] + h0 * low[r0, x4] * p4 + h2 * low[r2, x1] * p1) * inverse[x5]
        p6 = (p[x6] + h1 * low[r1, x4] * p4 + h2 * low[r2, x2] * p2) * inverse[x6]
        last = h0 * low[r0, x6] * p6 + h1 * low[r1, x5] * p5 + h2 * low[r2, x3] * p3
        p[x0], p[x1], p[x2], p[x3], p[x4], p[x5], p[x6] = p0, p1, p2, p3, p4, p5, p6
        p[x7] = (p[x7] + last) * inverse[x7]
        done = corner + 8
        if done < len(p) and done & 8:
            # A loop of fixed length is unrolled. Vectors would wait for the numbers just stored.
            factor, table = high[3], row[3]
            for j in range(8):
                source = x0 + uint64(j)
                p[source + uint64(8)] += factor * low[table, source] * p[source]
        elif done < len(p):
            bit = 4
            while not done >> bit & 1:
                bit += 1
            factor, table = high[bit], row[bit]
            source, target = uint64(done - (1 << bit)), uint64(done)
            for x in range(uint64(1 << bit)):
                p[target + x] += factor * low[table, source + x] * p[source + x]


@finite_kernel
def sweep_blocks(
    blocks: Array, high: Array, row: Array, low: Array, shift: complex, p: Array
) -> None:
    """Sweep the given blocks of `p` in place. Those below them must be done.

    A genotype that nothing leaves, at a shift of 0, keeps what enters it.
    """
    width = p.shape[1]
    low_bits = int(np.log2(width))
    terms = np.empty(high.shape[1], np.uint32)
    leaving, inverse = np.empty(width), np.empty(width, p.dtype)
    for block in blocks:
        here = p[block]
        for x in range(width):
            leaving[x] = shift.real
        add_leaving(high[block], row[block], low, terms, leaving)
        invert(leaving, shift, inverse)
        bit = 0
        while block >> bit:
            if block >> bit & 1:
                source = uint64(block - (1 << bit))
                factor, table = high[source, low_bits + bit], row[source, low_bits + bit]
                for x in range(width):
                    here[x] += factor * low[table, x] * p[source, x]
            bit += 1
        solve_block(high[block], row[block], low, inverse, here)


@finite_kernel
def weigh_blocks(high: Array, row: Array, low: Array, nothing: float, p: Array) -> None:
    """Multiply `p` in place by the sum of the terms, or by `nothing` where that is 0."""
    terms = np.empty(high.shape[1], np.uint32)
    total = np.empty(p.shape[1])
    for block in range(len(p)):
        total[:] = 0
        add_leaving(high[block], row[block], low, terms, total)
        for x in range(len(total)):
            p[block, x] *= total[x] + nothing * (total[x] == 0)


@finite_kernel
def add_margins(p: Array, of_blocks: Array, of_positions: Array) -> None:
    """The sums of `p` along both axes, in one pass."""
    for block in range(len(p)):
        total = 0.0
        for x in range(p.shape[1]):
            total += p[block, x]
            of_positions[x] += p[block, x]
        of_blocks[block] = total
