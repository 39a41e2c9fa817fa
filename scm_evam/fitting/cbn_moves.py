"""Small changes to a structure: two rows, of each gene's parents (a bit mask) and its relation."""

import numpy as np

from scm_evam.engine.jit import kernel
from scm_evam.engine.kernels import Array
from scm_evam.fitting.cbn_kernels import AND

# What a move does with a gene and another.
TOGGLE, ONLY_PARENT, BYPASS, REVERSE, SWAP, GRAFT, INSERT, RELATE, REPLACE = range(9)


def all_moves(genes: int, relations: int) -> list[tuple[int, int, int, int]]:
    """Each move as (kind, gene, other gene, relation)."""
    return [
        (kind, gene, other, relation)
        for kind in range(9)
        for gene in range(genes)
        for other in range(genes)
        for relation in range(relations if kind in (TOGGLE, RELATE, REVERSE, BYPASS) else 1)
        if (gene == other if kind == RELATE else gene > other if kind == SWAP else gene != other)
    ]


@kernel
def apply(structure: Array, kind: int, gene: int, other: int, relation: int) -> Array:
    """The structure after a move. It may have a cycle, and is the same if the move has no place."""
    moved = structure.copy()
    parents, relations = moved[0], moved[1]
    own, its = 1 << gene, 1 << other
    is_parent = parents[gene] & its != 0
    if kind in (GRAFT, INSERT):  # The gene leaves its place, and its children take its parents.
        for child in range(len(parents)):
            if parents[child] == own:
                relations[child] = relations[gene]
            if parents[child] & own:
                parents[child] = parents[child] ^ own | parents[gene]
    if kind == TOGGLE:
        parents[gene] ^= its
        relations[gene] = relation
    elif kind in (ONLY_PARENT, GRAFT):
        parents[gene] = its
    elif kind == INSERT:
        parents[gene], relations[gene] = parents[other], relations[other]
        parents[other] = own
    elif kind == RELATE:
        relations[gene] = relation
    elif kind == BYPASS and is_parent:
        parents[gene] = parents[gene] ^ its | parents[other]
        relations[gene] = relation
    elif kind == REVERSE and is_parent:
        parents[gene] ^= its
        parents[other] |= own
        relations[other] = relation
    elif kind == REPLACE:
        parents[gene] = parents[gene] & (parents[gene] - 1) | its
    elif kind == SWAP:
        for row in range(2):
            moved[row, gene], moved[row, other] = moved[row, other], moved[row, gene]
        for child in range(len(parents)):
            if parents[child] & (own | its) in (own, its):
                parents[child] ^= own | its
    return moved


@kernel
def tidy(structure: Array) -> int:
    """Drop what has no effect, in place. Gives the number of edges, or -1 if there is a cycle."""
    parents, relations = structure[0], structure[1]
    genes = len(parents)
    implied = np.zeros(genes, np.int64)  # The genes that are present wherever this one is.
    done = edges = 0
    while done != (1 << genes) - 1:
        before = done
        for gene in range(genes):
            if done >> gene & 1 or parents[gene] & ~done:
                continue
            by_any, by_all = 0, -1
            for parent in range(genes):
                if parents[gene] >> parent & 1:
                    by_any |= implied[parent]
                    by_all &= implied[parent] | 1 << parent
            if relations[gene] == AND:
                parents[gene] &= ~by_any
            if parents[gene] & (parents[gene] - 1) == 0:
                relations[gene] = AND
            implied[gene] = by_any | parents[gene] if relations[gene] == AND else by_all
            done |= 1 << gene
            for parent in range(genes):
                edges += parents[gene] >> parent & 1
        if done == before:
            return -1
    return edges
