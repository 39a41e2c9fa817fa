"""The columns that tables of clones, of mutations and of pairs have in common."""

import re
from collections.abc import Sequence

from scm_evam.files.order.drafts import is_wild_type
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import is_gap
from scm_evam.files.tables.name_lists import GENE_HEADINGS, PATIENT_HEADINGS, SAMPLE_HEADINGS
from scm_evam.model.genotypes import is_run_together

PATIENT = (*PATIENT_HEADINGS, "tumour", "tumor", "tumour_id", "tumor_id", "case", *SAMPLE_HEADINGS)
CLONE = (
    *("clone", "clone_id", "subclone", "Node_ID", "node", "treeCLUSTER", "cluster", "cluster_id"),
    "lab",
)
GENE = (*GENE_HEADINGS, "drivers", "driver", "mutations", "mutation", "variantID")
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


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


def genes_in(column: CellTable) -> list[tuple[str, ...]]:
    """The genes that each cell lists, between commas, semicolons or bars."""
    listed = {
        cell: () if is_gap(cell) or is_wild_type(cell) else tuple(re.split(r"\s*[,;|]\s*", cell))
        for cell in column.distinct()
    }
    column.refuse_cells(lambda cell: "" in listed[cell], "has a separator too many")
    if all(len(genes) < 2 for genes in listed.values()):
        column.refuse_cells(
            lambda cell: is_run_together(cell, listed),
            "seems to be several genes; put commas between them",
        )
    return [listed[cell] for cell in column.texts()]
