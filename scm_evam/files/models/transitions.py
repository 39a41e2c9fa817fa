"""The transition tables of HyperHMM and HyperTraPS."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scm_evam.files.models.naming import Supplement
from scm_evam.files.tables.cells import is_number
from scm_evam.files.tables.genotype_cells import labelled, repeats
from scm_evam.files.tables.table import Table
from scm_evam.model.errors import InputError
from scm_evam.model.families import stepped_table
from scm_evam.model.genotypes import Bools, Floats, Ints, as_keys, as_labels, distinct, find
from scm_evam.model.scm import SCM
from scm_evam.model.walks import RESIDUE, without_residue

COLUMNS = ("From", "To", "Probability")


@dataclass(frozen=True, eq=False)
class Walk:
    """`weights[x, g]` is the chance that the genotype in row x gains gene g next."""

    genes: Sequence[str]
    genotypes: Bools
    weights: Floats

    def model(self, family: str, supplement: Supplement, own: Iterable[float] | None = None) -> SCM:
        steps = supplement.step_weights(self.genes, own)
        return stepped_table(family, self.genes, self.genotypes, self.weights, steps)

    def supported(self, samples: Bools | None) -> "Walk":
        """A HyperHMM's walk without its numerical residue and its placeholder rows."""
        return Walk(self.genes, *without_residue(self.genotypes, self.weights, samples))


def walk_of(table: Table, supplement: Supplement, order: Sequence[str] = ()) -> Walk:
    """From the columns From, To and Probability. Genotypes are numbers or labels."""
    starts, ends, cells = (table.column(name) for name in COLUMNS)
    probabilities = cells.numbers()[:, 0]
    cells.refuse((probabilities < 0) | (probabilities > 1 + 1e-4), "is not a probability")
    is_numbered = is_number(starts.texts()[0])
    if is_numbered:
        first, second = starts.whole_numbers(), ends.whole_numbers()
        count = int(max(first.max(), second.max())).bit_length()
        genes = tuple(order) if len(order) == count > 0 else supplement.genes(count)
        sources, targets = _bits(first, len(genes)), _bits(second, len(genes))
    else:
        both = table.columns([table.names.index(side.names[0]) for side in (starts, ends)])
        genes, present = labelled(both, supplement.options.gene_names or order)
        sources, targets = present[:, 0], present[:, 1]
    gained = targets & ~sources
    invalid = (gained.sum(axis=1) > 1) | (sources & ~targets).any(axis=1)
    ends.refuse(invalid, "must have one gene more than the genotype under From, and lose none")
    genotypes, row = distinct(sources)
    # The last column is for staying in place.
    cell = row * (len(genes) + 1) + np.where(gained.any(axis=1), gained.argmax(axis=1), len(genes))
    ends.refuse(repeats(cell), "is listed more than once for the genotype under From")
    weights = np.zeros((len(genotypes), len(genes) + 1))
    weights.flat[cell] = probabilities
    totals = weights.sum(axis=1)
    for index in np.flatnonzero((abs(totals[row] - 1) > 0.01) & (totals[row] > 0))[:1].tolist():
        total = totals[row[index]]
        cut = "; is the file truncated?" * bool(total < 1)
        starts.complain(index, 0, f"has transitions that sum to {total:.4g}, not 1{cut}")
    if not totals[0] or genotypes[0].any():
        raise InputError("no transition starts from the wild type")
    if is_numbered and _stops_early(first, len(genes)):
        dead = (find(as_keys(genotypes), targets) < 0) & ~targets.all(axis=1)
        for label in as_labels(targets[dead & (probabilities > RESIDUE)][:1], genes):
            raise InputError(
                f"the table stops at line {table.lines[-1]}, before the transitions from "
                f"{label!r}; is the file truncated?"
            )
    # Files keep few digits, and what a row lacks of 1 would read as a chance of staying.
    return Walk(genes, genotypes, weights[:, :-1] / np.where(totals, totals, 1)[:, None])


def _bits(states: Ints, count: int) -> Bools:
    """The first gene is the most significant bit."""
    octets = states.astype(">u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1)[:, 64 - count :].view(bool)


def _stops_early(states: Ints, count: int) -> bool:
    """Whether the rows begin a full listing, by number or by size. Others are a choice of rows."""
    listed, edges = np.unique(states, return_counts=True)
    sizes = np.bitwise_count(listed).astype(int)
    by_number = listed[-1] == len(listed) - 1
    by_size = all((sizes == size).sum() == math.comb(count, size) for size in range(sizes.max()))
    return bool(
        (by_number or by_size) and ((edges == count - sizes) | (listed == states[-1])).all()
    )
