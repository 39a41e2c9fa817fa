"""Kimura's factor φ(z) = z / (1 − exp(−z)) for any genotype, where z is a gain in log fitness.

A genotype's key is the sum of a random 64-bit word for each of its genes. See `Landscape` for the
hash table in which a key finds its residuals.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.model.mechanisms.epistasis import STEEPEST_FALL

# Nearer to 0 than this, 1 − exp(−z) has lost digits, and a series takes over.
_NEUTRAL = 2e-3
_HALVINGS = 10
_SERIES = tuple(1 / np.cumprod(np.arange(1.0, 15))[::-1])


class Landscape(NamedTuple):
    """`gains`, `falls` = exp(−gains) and `words` have a row for each free gene, and a last one for
    what is held. `spans` bounds each row of gains; the last also bounds what residuals add.

    `slots` holds the keys of the genotypes that have a residual or lead to one, or 0. `heads` has
    for each the entry of its own residual, and the first entry of those that it leads to. An entry
    has in `links` the variable that leads to it and the next entry, and in `heights` its residual
    and exp of minus that. Entry 0 stands for none. `follows` marks the variables that feel them.
    """

    gains: Array
    falls: Array
    spans: Array
    words: Array
    follows: Array
    slots: Array
    heads: Array
    links: Array
    heights: Array


@kernel
def chance(z: float, fall: float) -> float:
    """φ(z) from `fall` = exp(−z), which is quicker where that is at hand as a product."""
    exact, series = z / (1 - fall), 1 + z * (0.5 + z * (1 / 12))
    return series if abs(z) < _NEUTRAL else exact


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
def slot_of(slots: Array, key: uint64) -> uint64:
    """Where the key is, or would go."""
    last = uint64(len(slots) - 1)
    slot = key >> uint64(32) & last
    while (slots[slot] != key) & (slots[slot] != 0):
        slot = slot + uint64(1) & last
    return slot


@kernel
def enter_residuals(
    genotypes: Array, values: Array, words: Array, variables: Array, landscape: Landscape
) -> None:
    """Fill the hash table. `words` and `variables` (or -1) are by column of `genotypes`."""
    _, _, _, _, _, slots, heads, links, heights = landscape
    entry, carried = 1, np.empty(len(words), np.uint32)
    for row in range(len(genotypes)):
        key, count, fall = words[-1], 0, np.exp(-values[row])
        for gene in range(genotypes.shape[1]):
            key += words[gene] * uint64(genotypes[row, gene])
            carried[count] = gene
            count += genotypes[row, gene] & (variables[gene] >= 0)
        for place in range(entry, entry + count + 1):
            heights[place, 0], heights[place, 1] = values[row], fall
        slot = slot_of(slots, key)
        slots[slot], heads[slot, 0] = key, entry
        for i in range(count):
            entry, before = entry + 1, key - words[carried[i]]
            slot = slot_of(slots, before)
            links[entry, 0], links[entry, 1] = variables[carried[i]], heads[slot, 1]
            slots[slot], heads[slot, 1] = before, entry
        entry += 1


@kernel
def fill_gains(present: Array, landscape: Landscape, z: Array) -> None:
    """z for each genotype (row) and variable (column)."""
    gains, _, _, words, follows, slots, heads, links, heights = landscape
    genes, variables = present.shape[1], z.shape[1]
    carried = np.empty(genes + 1, np.uint32)
    for row in range(len(present)):
        key, count = words[-1], 0
        for gene in range(genes):
            carried[count] = gene
            count += present[row, gene]
            key += words[gene] * uint64(present[row, gene])
        slot = slot_of(slots, key)
        here, entry = heights[heads[slot, 0], 0], heads[slot, 1]
        for k in range(variables):
            z[row, k] = gains[genes, k] - follows[k] * here
        for i in range(count):
            for k in range(variables):
                z[row, k] += gains[carried[i], k]
        while entry:
            z[row, links[entry, 0]] += heights[entry, 0]
            entry = links[entry, 1]
