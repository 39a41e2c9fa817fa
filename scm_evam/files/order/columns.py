"""The columns that tables of clones, of mutations and of pairs have in common."""

import re
from collections.abc import Collection, Sequence

from scm_evam.files.cohorts.orientation import WELL_KNOWN_GENE
from scm_evam.files.supplement import GENES
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import is_gap, is_number, is_wild_type
from scm_evam.files.tables.name_lists import GENE_HEADINGS, PATIENT_HEADINGS, SAMPLE_HEADINGS
from scm_evam.model.errors import Message
from scm_evam.model.genotypes import is_run_together

_PEOPLE = ("patient", "tumour", "tumor", "case", "subject", "donor", "individual")
PATIENT = (
    *PATIENT_HEADINGS,
    *(person + ending for person in _PEOPLE for ending in ("", "_id", "_name")),
    *("pid", "pt", *SAMPLE_HEADINGS),
)
CLONE = (
    *("clone", "clone_id", "subclone", "Node_ID", "node", "treeCLUSTER", "cluster", "cluster_id"),
    *("lab", "child"),
)
GENE = (
    *(*GENE_HEADINGS, "gene(s)", "drivers", "driver", "driver_genes", "driver_gene"),
    *("mutations", "mutation", "new_mutations", "variantID"),
)
IS_DRIVER = ("is.driver", "driver_mutation", "DriverMut", "driver")
_SEVERAL = Message("seems to be several genes; put commas between them, or list it in ", GENES)
_NUMBER = Message("has a number for a gene; use names, or list the numbers in ", GENES)
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")
_LIST = re.compile(r"(?:c?\(|[\[{])([^][(){}]*)[])}]")  # As R and Python print one.
_NO_GENES = re.compile(r"0?|∅|neutral|no (driver|gene|mutation)s?|character\(0\)|set\(\)", re.I)


def names_in(table: CellTable, headings: Sequence[str], default: str | None = None) -> list[str]:
    """The cells of a column of names, which only a `default` can stand in for."""
    if default is not None and table.find(*headings) is None:
        return [default] * len(table)
    column = table.column(*headings)
    column.refuse(column.empty, "is no name; fill it in")
    return column.reworded(as_name).texts()


def as_name(cell: str) -> str:
    """pandas writes 1 as 1.0 in a column that has a gap, as that of parents does."""
    return found[1] if (found := _WHOLE_NUMBER.fullmatch(cell)) else cell


def drivers_of_rows(table: CellTable, named: Collection[str]) -> list[tuple[str, ...]]:
    """If a column such as is.driver marks the drivers, the other mutations do not count."""
    genes, mark = table.column(*GENE), table.find(*IS_DRIVER)
    if mark in (None, table.find(*GENE)):
        return genes_in(genes, named)
    is_driver = table.column(*IS_DRIVER).states(complaint="is not TRUE or FALSE")[:, 0] == 1
    drivers = iter(genes_in(genes.rows(is_driver), named))
    return [next(drivers) if counts else () for counts in is_driver]


def genes_in(column: CellTable, named: Collection[str]) -> list[tuple[str, ...]]:
    """The genes that each cell lists. Only the genes that the user has `named` may look odd."""
    listed = {cell: (cell,) if cell in named else _listed(cell) for cell in column.distinct()}
    found = {gene for genes in listed.values() for gene in genes}
    faults = {
        "has a separator too many": lambda gene: not gene,
        _SEVERAL: lambda gene: _is_several(gene, found),
        _NUMBER: is_number,
    }
    for complaint, is_bad in faults.items():
        if bad := set(filter(is_bad, found.difference(named))):
            cells = {cell for cell, genes in listed.items() if not bad.isdisjoint(genes)}
            column.refuse_cells(cells.__contains__, complaint)
    return [listed[cell] for cell in column.texts()]


def _listed(cell: str) -> tuple[str, ...]:
    cell = found[1].strip(" ,") if (found := _LIST.fullmatch(cell)) else cell
    if is_gap(cell) or is_wild_type(cell) or _NO_GENES.fullmatch(cell):
        return ()
    return tuple(name.strip(" '\"") if found else name.strip() for name in re.split("[,;|]", cell))


def _is_several(name: str, genes: Collection[str]) -> bool:
    words = set(re.split(r"[\s+&]+", name))
    known = [word for word in words if word in genes or WELL_KNOWN_GENE.fullmatch(word)]
    return len(known) > 1 or is_run_together(name, genes)
