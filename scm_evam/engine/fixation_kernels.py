"""Kimura's factor φ(z) = z / (1 − exp(−z)) for any genotype, where z is a gain in log fitness.

A genotype's key is the sum of a random 64-bit word for each of its genes. Residuals are in a hash
table: `slots` holds their keys, or 0, and `heights` their values.
"""

import numpy as np
from numpy import uint64

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel, ordered_kernel
from scm_evam.model.mechanisms.epistasis import STEEPEST_FALL

_HALVINGS = 10
_SERIES = tuple(1 / np.cumprod(np.arange(1.0, 15))[::-1])


@kernel
def to_chances(z: Array) -> None:
    """Turn each z into φ(z) = max(z, 0) + |z| / expm1(|z|).

    expm1 is a series at a small fraction of |z|, doubled back. Unlike the library's, this becomes
    vector instructions.
    """
    for k in range(len(z)):
        size = min(max(abs(z[k]), 1e-100), STEEPEST_FALL)
        small, grown = size / (1 << _HALVINGS), 0.0
        for term in _SERIES:
            grown = grown * small + term
        grown *= small
        for _ in range(_HALVINGS):
            grown *= grown + 2
        z[k] = max(z[k], 0.0) + (size / grown if size < STEEPEST_FALL else 0.0)


@kernel
def slot_of(slots: Array, key: int) -> int:
    """Where the key is, or would go."""
    last = uint64(len(slots) - 1)
    slot = key >> uint64(32) & last
    while (slots[slot] != key) & (slots[slot] != 0):
        slot = slot + uint64(1) & last
    return slot


@kernel
def fill_slots(genotypes: Array, values: Array, words: Array, slots: Array, heights: Array) -> None:
    """The last of the `words` is the key of the wild type."""
    for row in range(len(genotypes)):
        key = words[-1]
        for gene in range(genotypes.shape[1]):
            key += words[gene] * uint64(genotypes[row, gene])
        slot = slot_of(slots, key)
        slots[slot], heights[slot] = key, values[row]


@ordered_kernel
def fill_gains(present: Array, landscape: tuple[Array, ...], z: Array) -> None:
    """z for each genotype (row) and variable (column). See `Fixations.landscape`."""
    gains, words, steps, weights, slots, heights = landscape
    genes, variables = present.shape[1], z.shape[1]
    carried = np.empty(genes + 1, np.uint32)
    for row in range(len(present)):
        key, count = words[-1], 0
        for gene in range(genes):
            carried[count] = gene
            count += present[row, gene]
        for k in range(variables):
            z[row, k] = gains[genes, k]
        for i in range(count):
            gene = carried[i]
            key += words[gene]
            for k in range(variables):
                z[row, k] += gains[gene, k]
        if len(slots):
            here = heights[slot_of(slots, key)]
            for k in range(variables):
                z[row, k] += weights[k] * (heights[slot_of(slots, key + steps[k])] - here)
