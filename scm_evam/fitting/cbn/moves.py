"""Small changes to a structure: two rows, of each gene's parents (a bit mask) and its relation."""

from functools import lru_cache

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.fitting.cbn.kernels import count_genes
from scm_evam.model.relations import AND, XOR

# What a move does to a gene, given another one.
TOGGLE = 0  # Adds the other to its parents, or removes it.
BYPASS = 1  # Takes the other's parents in place of the other.
REVERSE = 2  # Turns the edge from the other round.
REPLACE = 3  # Takes the other in place of one parent.
RELATE = 4  # Changes only its relation.
ONLY_PARENT = 5  # Needs the other alone, and takes its descendants along.
GRAFT = 6  # Needs the other alone, and leaves its children to its old parents.
INSERT = 7  # Leaves its children likewise, and comes between the other and the other's parents.
SWAP = 8  # Changes places with the other.
XOR_PAIR = 9  # Needs one of the other and a third. Neither may be of use without its partner.


@lru_cache(maxsize=4)
def all_moves(genes: int, relations: int) -> Array:
    """A row for each move: kind, gene, other gene, and a choice of relation, parent or third."""
    moves = np.indices((XOR_PAIR + 1, genes, genes, max(genes, relations))).reshape(4, -1)
    kind, gene, other, choice = moves
    choices = np.select(
        [kind <= RELATE, kind < XOR_PAIR], [relations, 1], other * (relations > XOR)
    )
    wanted = ((gene == other) == (kind == RELATE)) & (choice < choices)
    return np.ascontiguousarray(moves.T[wanted & ((kind != SWAP) | (gene < other))])


@kernel
def neighbours(structure: Array, moves: Array, order: Array, most: int) -> tuple[Array, Array]:
    """The other structures that the moves lead to, in that order, and their numbers of edges."""
    genes = structure.shape[1]
    found, edges = np.empty((most, 2, genes), np.int64), np.empty(most, np.int64)
    implied = np.empty(genes, np.int64)
    count = 0
    for move in order:
        if count == most:
            break
        parents, relations = found[count, 0], found[count, 1]
        for gene in range(genes):
            parents[gene], relations[gene] = structure[0, gene], structure[1, gene]
        _apply(parents, relations, moves[move, 0], moves[move, 1], moves[move, 2], moves[move, 3])
        edges[count] = _tidy(parents, relations, implied)
        differs = 0
        for gene in range(genes):
            differs |= parents[gene] ^ structure[0, gene] | relations[gene] ^ structure[1, gene]
        count += edges[count] >= 0 and differs != 0
    return found[:count], edges[:count]


@kernel
def _apply(parents: Array, relations: Array, kind: int, gene: int, other: int, choice: int) -> None:
    own, its = 1 << gene, 1 << other
    is_parent = parents[gene] & its != 0
    if kind in (GRAFT, INSERT):
        for child in range(len(parents)):
            if parents[child] == own:
                relations[child] = relations[gene]
            if parents[child] & own:
                parents[child] = parents[child] ^ own | parents[gene]
    if kind == TOGGLE:
        parents[gene], relations[gene] = parents[gene] ^ its, choice
    elif kind == BYPASS and is_parent:
        parents[gene], relations[gene] = parents[gene] ^ its | parents[other], choice
    elif kind == REVERSE and is_parent:
        parents[gene] ^= its
        parents[other], relations[other] = parents[other] | own, choice
    elif kind == REPLACE:
        rest = parents[gene]
        for _ in range(choice):
            rest &= rest - 1
        parents[gene] = parents[gene] ^ (rest & -rest) | its
    elif kind == RELATE:
        relations[gene] = choice
    elif kind in (ONLY_PARENT, GRAFT):
        parents[gene] = its
    elif kind == INSERT:
        parents[gene], relations[gene] = parents[other], relations[other]
        parents[other] = own
    elif kind == XOR_PAIR:
        parents[gene], relations[gene] = its | 1 << choice, XOR
    elif kind == SWAP:
        parents[gene], parents[other] = parents[other], parents[gene]
        relations[gene], relations[other] = relations[other], relations[gene]
        for child in range(len(parents)):
            if parents[child] & (own | its) in (own, its):
                parents[child] ^= own | its


@kernel
def _tidy(parents: Array, relations: Array, implied: Array) -> int:
    """Drop the parents that others imply, and count the edges; -1 if there is a cycle.

    `implied` is room for the genes that are present wherever each gene is.
    """
    genes = len(parents)
    done = edges = 0
    while done != (1 << genes) - 1:
        before = done
        for gene in range(genes):
            if done >> gene & 1 or parents[gene] & ~done:
                continue
            by_any, by_all, parent = 0, -1, 0
            while parents[gene] >> parent:
                if parents[gene] >> parent & 1:
                    by_any |= implied[parent]
                    by_all &= implied[parent] | 1 << parent
                parent += 1
            if relations[gene] == AND:
                parents[gene] &= ~by_any
            if parents[gene] & (parents[gene] - 1) == 0:
                relations[gene] = AND
            implied[gene] = by_any | parents[gene] if relations[gene] == AND else by_all
            done |= 1 << gene
            edges += count_genes(parents[gene])
        if done == before:
            return -1
    return edges
