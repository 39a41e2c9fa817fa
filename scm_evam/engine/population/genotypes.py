"""A hash table of the genotypes that have arisen, each stored as its parent and one more gene."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.engine.population.draws import Index, Key
from scm_evam.engine.population.rules import Rules
from scm_evam.model.genotypes import Bools, Ints

# `best_child` is the highest rate of birth one mutation on, or 0 until that is needed. The last
# four are about the tumour at hand. `exposure` is the time that its cells have lived in this step,
# and for which they have yet to mutate. `head_start` is that times the mean time from then to the
# end of the step.
GENOTYPE = np.dtype(
    [
        ("key", np.uint64),
        ("parent", np.int32),
        ("gene", np.int32),
        ("birth", np.float64),
        ("best_child", np.float64),
        ("cells", np.float64),
        ("exposure", np.float64),
        ("head_start", np.float64),
        ("is_listed", np.bool_),
    ],
    align=True,
)
# The slot of the wild type. A key of 0 marks a free slot.
ROOT = 0
# The places of the counts that outlast a kernel's error.
GENOTYPES, RECORDS, TUMOURS = range(3)


class NoRoom(Exception):
    """The table, or the list of records, is full."""


class Store(NamedTuple):
    """`own_fitness` reads a genotype from `present`. `counts` has the three places above."""

    table: Array
    rules: Rules
    own_fitness: Callable[[], float]
    present: Array
    counts: Array


@kernel
def slot_of(table: Array, key: Key) -> Index:
    """Where the key is, or the free slot where it belongs."""
    last = len(table) - 1
    slot = np.int64(key >> np.uint64(32)) & last
    while table[slot].key != key and table[slot].key != 0:
        slot = (slot + 1) & last
    return slot


@kernel
def carries(table: Array, slot: Index, gene: int) -> bool:
    while slot != ROOT and table[slot].gene != gene:
        slot = table[slot].parent
    return slot != ROOT


@kernel
def looked_up(table: Array, slot: Index, rules: Rules, variable: int) -> float:
    """The product of the tables of a gene's mutation, or of birth, for a genotype."""
    product = 1.0
    for term in range(rules.first[variable], rules.first[variable + 1]):
        key, above = np.uint64(0), slot
        while above != ROOT:
            key += rules.words[term, table[above].gene]
            above = table[above].parent
        low, high = rules.bounds[term], rules.bounds[term + 1]
        value = rules.defaults[term]
        while low < high:
            middle = (low + high) // 2
            if rules.keys[middle] == key:
                value = rules.values[middle]
            low, high = (middle + 1, high) if rules.keys[middle] < key else (low, middle)
        product *= value
    return product


@kernel
def enter(store: Store, slot: Index, parent: Index, gene: Index) -> None:
    """Fill a free slot with the parent's genotype and one more gene."""
    table, rules, own_fitness, present, counts = store
    counts[GENOTYPES] += 1
    if 4 * counts[GENOTYPES] > 3 * len(table):
        raise NoRoom
    new = table[slot]
    new.key, new.parent, new.gene = table[parent].key + rules.words[-1, gene], parent, gene
    log_birth, one = 0.0, slot
    while one != ROOT:
        other = one
        while other != ROOT:
            log_birth += rules.effects[table[one].gene, table[other].gene]
            other = table[other].parent
        one = table[one].parent
    new.birth = math.exp(log_birth) * looked_up(table, slot, rules, len(present))
    if rules.has_own_fitness:
        for column in range(len(present)):
            present[column] = carries(table, slot, column)
        new.birth *= own_fitness()
    if not new.birth < math.inf:
        raise OverflowError


def rows_of(table: Array, slots: Ints, genes: int) -> Bools:
    present = np.zeros((len(slots), genes), dtype=bool)
    rows = np.arange(len(slots))
    while (below := slots != ROOT).any():
        rows, slots = rows[below], slots[below]
        present[rows, table["gene"][slots]] = True
        slots = table["parent"][slots]
    return present
