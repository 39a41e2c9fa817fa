"""Genotypes as tables write them: labels, strings with a character a locus, or 0/1 columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scm_evam.engine.machine import require_memory
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import NOT_BINARY, CellTable
from scm_evam.files.tables.cells import NOT_PROFILED, as_state, folded, is_wild_type
from scm_evam.files.tables.input_file import at
from scm_evam.files.tables.sheet import TOTAL
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.genotypes import Bools, as_rows, checked_names, is_run_together, require_known

HEADINGS = ("Genotype", "Genotypes", "sequences", "sequence")


def repeats(keys: NDArray[Any]) -> Bools:
    """Whether each key has come before."""
    seen = np.ones(len(keys), dtype=bool)
    seen[np.unique(keys, return_index=True)[1]] = False
    return seen


def is_spelled(table: CellTable) -> bool:
    """Whether the genotypes are strings such as 0110 or MEGN, which name no genes."""
    if table.find(*HEADINGS) is None:
        return False
    column = table.column(*HEADINGS)
    words = column.distinct()
    if 2 * sum(word.isdigit() for word in words) > len(words):
        return True
    if folded(column.names[0]).startswith("sequence"):
        return True
    is_letters = all(word.isalpha() and not is_wild_type(word) for word in words)
    if not is_letters or len(words) < 3 or len({len(word) for word in words}) > 1:
        return False
    alleles = [len(set(locus)) for locus in zip(*words, strict=True)]
    return len(alleles) > 1 and sum(count > 2 for count in alleles) <= 1


def genotypes_of(
    table: CellTable, value: int, supplement: Supplement
) -> tuple[tuple[str, ...], Bools]:
    """The genes, and each row's genotype, in a table that has a column `value` beside them."""
    if is_spelled(table) or supplement.options.wild_type is not None:
        present = spelled(table.column(*HEADINGS), supplement.options.wild_type)
        return supplement.genes(present.shape[1]), present
    if table.find(*HEADINGS) is not None:
        genes, present = labelled(table.column(*HEADINGS))
        return genes, present[:, 0]
    shares = table.mapped(lambda cell: as_state(cell) in (0, 1)).mean(axis=0)
    kept = [i for i, name in enumerate(table.names) if name and i != value and shares[i] >= 0.5]
    supplement.source.remarks += table.unused([value, *kept])
    with at(f"line {table.header_line}"):
        if not kept:
            raise InputError("there is neither a column Genotype nor a column of 0/1 for each gene")
        genes = checked_names(table.names[i] for i in kept)
    cells = table.columns(kept)
    states = cells.states()
    cells.refuse(states == NOT_PROFILED, NOT_BINARY)
    return genes, states == 1


def labelled(cells: CellTable, order: Sequence[str] = ()) -> tuple[tuple[str, ...], Bools]:
    """The genes, and a boolean row in the place of each label such as "A, B"."""
    labels = {label: _names_in(label) for label in cells.distinct()}
    found = dict.fromkeys(gene for genes in labels.values() for gene in genes)
    cells.refuse_cells(TOTAL.fullmatch, "is no genotype; delete the row of totals")
    cells.refuse_cells(lambda label: "" in labels[label], "has a comma too many")
    if not any("," in label for label in labels):
        cells.refuse_cells(
            lambda label: is_run_together(label, found),
            "seems to be several genes; put commas between them, as in 'A, B'",
        )
    if order:
        require_known(found, order)
    genes = checked_names(order or found)
    require_memory(2 * len(cells.words) * len(genes), "this table", "check that it has genotypes")
    return genes, as_rows((labels.get(word, ()) for word in cells.words), genes)[cells.codes]


def _names_in(label: str) -> list[str]:
    is_wild = len(label) < 10 and (is_wild_type(label) or (label != "-" and not folded(label)))
    return [] if is_wild else [name.strip() for name in label.split(",")]


def as_bits(strings: Sequence[str], width: int) -> Bools:
    """From strings of 0 and 1, whose leading zeros a spreadsheet may have dropped."""
    digits = "".join(string.zfill(width) for string in strings).encode()
    return np.frombuffer(digits, np.uint8).reshape(-1, width) == ord("1")


def spelled(cells: CellTable, wild_type: str | None) -> Bools:
    """Where each string differs from the wild type, which for 0/1 strings is all 0."""
    words = cells.texts()
    width = max(map(len, words))
    is_digits = 2 * sum(map(str.isdigit, words)) > len(words)
    if is_digits and not any(word[:1] == "0" and len(word) > 1 for word in words):
        # A spreadsheet made numbers of them.
        words = [word and word.zfill(width) for word in words]
    lengths = np.array([len(word) for word in words])
    width = int(np.bincount(lengths).argmax())
    cells.refuse((lengths != width) | (lengths == 0), f"does not have {width} loci as the rest do")
    if wild_type is None and not is_digits:
        raise InputError(
            f"the genotypes are letters, such as {words[0]!r}, and nothing marks the wild type; "
            "give it with ",
            Parameter("wild_type"),
            ", or if these are genes add a row for WT",
        )
    wild_type = "0" * width if wild_type is None else str(wild_type)
    if len(wild_type) != width:
        raise InputError(f"the wild type {wild_type!r} must have {width} loci, as genotypes do")
    if is_digits and set(wild_type) == {"0"}:
        cells.refuse_cells(lambda word: word.strip("01"), "is not a string of 0 and 1")
    letters = np.array([*words, wild_type]).view(np.uint32).reshape(-1, width)
    present = letters[:-1] != letters[-1]
    mutant = letters[present.argmax(axis=0), np.arange(width)]
    third = np.asarray((present & (letters[:-1] != mutant)).any(axis=1))
    cells.refuse(third, "has a third allele at a locus; a gene is either mutated or not")
    return present
