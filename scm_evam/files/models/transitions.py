"""The transition tables of HyperHMM and HyperTraPS."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from scm_evam.files.genotype_cells import as_bits, labelled, repeats
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import is_number
from scm_evam.model.errors import InputError
from scm_evam.model.families import stepped_table
from scm_evam.model.genotypes import Bools, Floats, Ints, as_keys, as_labels, distinct, find
from scm_evam.model.scm import SCM
from scm_evam.model.walks import RESIDUE, without_residue

COLUMNS = ("From", "To", "Probability")


class Walk(NamedTuple):
    """`weights[x, g]` is the chance that the genotype in row x gains gene g next."""

    genes: Sequence[str]
    genotypes: Bools
    weights: Floats

    def model(self, family: str, supplement: Supplement, own: Iterable[float] | None = None) -> SCM:
        steps = supplement.step_weights(self.genes, own)
        return stepped_table(family, *self, steps)

    def supported(self, samples: Bools | None) -> "Walk":
        """A HyperHMM's walk without its numerical residue and its placeholder rows."""
        return Walk(self.genes, *without_residue(self.genotypes, self.weights, samples))


def walk_of(table: CellTable, supplement: Supplement, order: Sequence[str] = ()) -> Walk:
    """From the columns From, To and Probability. Genotypes are numbers or labels."""
    starts, ends, cells = (table.column(name) for name in COLUMNS)
    probabilities = cells.numbers()[:, 0]
    cells.refuse((probabilities < 0) | (probabilities > 1 + 1e-4), "is not a probability")
    is_numbered = is_number(starts.texts()[0])
    if is_numbered:
        sources, targets = _bits(starts, ends)
        count = sources.shape[1]
        genes = tuple(order) if len(order) == count > 0 else supplement.genes(count)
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
    is_off = (abs(totals[row] - 1) > 0.01) & (totals[row] > 0)
    if is_off.any():
        total = totals[row[is_off.argmax()]]
        cut = "; is the file truncated?" if total < 1 else ""
        starts.refuse(is_off, f"has transitions that sum to {total:.4g}, not 1{cut}")
    if not totals[0] or genotypes[0].any():
        raise InputError("no transition starts from the wild type")
    if is_numbered and _stops_early(genotypes, row):
        dead = (find(as_keys(genotypes), targets) < 0) & ~targets.all(axis=1)
        if unlisted := as_labels(targets[dead & (probabilities > RESIDUE)][:1], genes):
            raise InputError(
                f"the table stops at line {table.lines[-1]}, before the transitions from "
                f"{unlisted[0]!r}; is the file truncated?"
            )
    # Files keep few digits, and what a row lacks of 1 would read as a chance of staying.
    return Walk(genes, genotypes, weights[:, :-1] / np.where(totals, totals, 1)[:, None])


def _bits(starts: CellTable, ends: CellTable) -> list[Bools]:
    """Genotypes from strings of bits, or from numbers whose highest bit is the first gene.

    Digits that are all 0 or 1 are bits: in decimal, no step from 0 leads to 10, 100 or 1000.
    """
    sides = (starts, ends)
    words = [word for side in sides for word in side.distinct()]
    if all(word and not word.strip("01") for word in words):
        return [as_bits(side.texts(), max(map(len, words))) for side in sides]
    numbers = [side.whole_numbers() for side in sides]
    places = np.arange(int(np.max(numbers)).bit_length())[::-1]
    return [(side[:, None] >> places) & 1 == 1 for side in numbers]


def _stops_early(genotypes: Bools, row: Ints) -> bool:
    """Whether the rows begin a full listing, by number or by size. Others are a choice of rows."""
    count, sizes = genotypes.shape[1], genotypes.sum(axis=1)
    by_number = int("".join("1" if bit else "0" for bit in genotypes[-1]), 2) == len(genotypes) - 1
    by_size = all((sizes == size).sum() == math.comb(count, size) for size in range(sizes.max()))
    is_whole = np.bincount(row) == count - sizes
    is_whole[row[-1]] = True
    return bool((by_number or by_size) and is_whole.all())
