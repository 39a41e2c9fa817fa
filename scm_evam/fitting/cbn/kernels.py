"""The inner loops of the CBN and H-ESBCN likelihood.

Genotypes and sets of parents are bit masks. A structure has two rows, with each gene's parents
and its relation. A `lattice` is described in lattice.py.
"""

import math

import numpy as np

from scm_evam.engine.exact.sweeps import Array, sweep, sweep_back
from scm_evam.engine.jit import kernel
from scm_evam.model.relations import XOR, relation_holds

Arrays = tuple[Array, ...]

_holds = kernel(relation_holds)


@kernel
def count_genes(mask: int) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@kernel
def is_met(genotype: int, parents: int, relation: int) -> bool:
    return _holds(relation, count_genes(genotype & parents), count_genes(parents))


@kernel
def chain_of(structure: Array, genotypes: Array, gaining: Array) -> Arrays:
    """The places of the genotypes that can occur, and the steps between them, for the sweep.

    Steps that leave the lattice lead to one more state, the last.
    """
    size, genes = gaining.shape
    number = np.zeros(size + 1, np.uint32)
    number[0] = 1
    places = np.empty(size, np.uint32)
    first = np.empty(size + 2, np.uint32)
    target = np.empty(size * genes, np.uint32)
    gained = np.empty(size * genes, np.uint8)
    restricted = np.empty(genes, np.uint32)
    states = steps = rules = 0
    for gene in range(genes):
        restricted[rules] = gene
        rules += structure[0, gene] != 0
    for place in range(size):
        if not number[place]:
            continue
        number[place], places[states], first[states] = states, place, steps
        states += 1
        genotype = closed = genotypes[place]
        for rule in range(rules):
            gene = restricted[rule]
            parents, relation = structure[0, gene], structure[1, gene]
            closed |= (not is_met(genotype, parents, relation)) << gene
            closed |= parents * (relation == XOR) * (genotype >> gene & 1)
        opened = ~closed & (1 << genes) - 1
        while opened:
            lowest = np.uint32(count_genes(~opened & opened - 1))
            opened &= opened - 1
            target[steps], gained[steps] = gaining[place, lowest], lowest
            number[target[steps]] = 1
            steps += 1
    number[size] = states
    first[states] = first[states + 1] = steps
    for step in range(steps):
        target[step] = number[target[step]]
    return places[:states], first[: states + 2], target[:steps], gained[:steps]


@kernel
def misread(lower: Array, upper: Array, keep: Array, odds: float, values: Array) -> Array:
    """Σ_x values(x) · odds^(genes in which x and y differ), for every y in the lattice.

    For one gene, [[1, r], [r, 1]] = [[1, 0], [r, 1]] · diag(1, 1 - r²) · [[1, r], [0, 1]]. So
    one pass down and one up do it, and neither leaves a lattice that holds all subsets of its
    members. `keep` is the diagonal, and `values` is left as it stands after the pass down.
    """
    for edge in range(len(lower)):
        values[lower[edge]] += odds * values[upper[edge]]
    read = np.empty(len(values))
    for place in range(len(values)):
        read[place] = values[place] * keep[place]
    for edge in range(len(lower)):
        read[upper[edge]] += odds * read[lower[edge]]
    return read


@kernel
def evaluate(
    lattice: Arrays, chain: Arrays, values: Array, gradient: Array, expected: Array
) -> float:
    """The log-likelihood of `values`: each gene's rate, and then the odds of a misreading.

    Fills in its `gradient`, and the number of samples `expected` in each state of the chain.
    """
    _, _, mutations, lower, upper, seen, counts = lattice
    places, first, target, gained = chain
    genes, size, states = len(values) - 1, len(mutations), len(places)
    odds = values[genes]

    rate, divisor = np.empty(len(target)), np.empty(states + 1)
    for state in range(states + 1):
        total = 1.0
        for step in range(first[state], first[state + 1]):
            rate[step] = values[gained[step]]
            total += rate[step]
        divisor[state] = total
    p = np.zeros(states + 1)
    p[0] = 1
    sweep(first, target, rate, divisor, p)

    powers, keep = np.empty(genes + 1), np.empty(size)
    powers[0] = 1
    for count in range(genes):
        powers[count + 1] = powers[count] * (1 - odds * odds)
    for place in range(size):
        keep[place] = powers[mutations[place]]
    hidden, weights = np.zeros(size), np.zeros(size)
    for state in range(states):
        hidden[places[state]] = p[state]
    read = misread(lower, upper, keep, odds, hidden)
    log_likelihood = samples = 0.0
    for row in range(len(seen)):
        chance = max(read[seen[row]], 1e-290)
        log_likelihood += counts[row] * math.log(chance)
        weights[seen[row]] = counts[row] / chance
        samples += counts[row]

    reward = misread(lower, upper, keep, odds, weights)
    v = np.zeros(states + 1)
    for state in range(states):
        v[state] = reward[places[state]]
        expected[state] = p[state] * v[state]
    sweep_back(first, target, rate, divisor, v)
    for gene in range(genes):
        gradient[gene] = 0
    for state in range(states):
        for step in range(first[state], first[state + 1]):
            gradient[gained[step]] += p[state] * (v[target[step]] - v[state])

    along = across = 0.0
    for edge in range(len(lower)):
        low, high = lower[edge], upper[edge]
        along += keep[low] * (weights[low] * hidden[high] + hidden[low] * weights[high])
    for place in range(size):
        across += mutations[place] * keep[place] * weights[place] * hidden[place]
    cells = samples * genes
    gradient[genes] = along - across * 2 * odds / (1 - odds * odds) - cells / (1 + odds)
    return log_likelihood - cells * math.log1p(odds)
