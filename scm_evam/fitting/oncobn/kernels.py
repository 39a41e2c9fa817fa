"""The inner loops of the search for an OncoBN. Sets of genes are bit masks."""

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel


@kernel
def undominated(masks: Array) -> Array:
    """The places of the parent sets, listed best first, that contain no better one."""
    kept = np.empty(len(masks), np.int64)
    count = 0
    for place in range(len(masks)):
        better = 0
        while better < count and masks[kept[better]] & ~masks[place]:
            better += 1
        if better == count:
            kept[count] = place
            count += 1
    return kept[:count]


@kernel
def best_order(first: Array, masks: Array, scores: Array) -> Array:
    """The order of the genes whose best parents, taken from earlier genes, score most.

    Gene g's parent sets start at `first[g]`, best first, and end with the empty set.
    """
    genes = len(first)
    best = np.zeros(1 << genes)
    last = np.zeros(1 << genes, np.uint8)
    for subset in range(1, 1 << genes):
        top = -np.inf
        for gene in range(genes):
            if subset >> gene & 1:
                before = subset ^ 1 << gene
                choice = first[gene]
                while best[before] + scores[choice] >= top:
                    if masks[choice] & ~before == 0:
                        top, last[subset] = best[before] + scores[choice], gene
                        break
                    choice += 1
        best[subset] = top
    order = np.empty(genes, np.int64)
    subset = (1 << genes) - 1
    for place in range(genes - 1, -1, -1):
        order[place] = last[subset]
        subset ^= 1 << order[place]
    return order
