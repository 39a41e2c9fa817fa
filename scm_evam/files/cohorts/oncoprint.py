"""The matrix behind an oncoprint, from maftools or ComplexHeatmap: words for the alterations."""

import re
from collections import Counter

import pandas as pd

from scm_evam.files.cohorts.orientation import corner_names_samples, genes_in_rows
from scm_evam.files.cohorts.selection import cohort_of_gene_rows, cohort_of_table
from scm_evam.files.cohorts.variant_classes import WILD_TYPE, is_altered
from scm_evam.files.options import Options
from scm_evam.files.tables.cells import as_state, folded
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row

_COMPLAINT = "is no alteration that we know; write MUT if it counts, and WT if it does not"


def _header(source: InputFile) -> Row:
    """The last row of names above the first alteration."""
    header = source.sheet.head[0]
    for row in source.sheet.head[1:]:
        if any(is_altered(cell) is not None for cell in set(row.filled[1:])):
            return header
        if any(as_state(cell) is None for cell in row.filled[1:]):
            header = row
    return source.sheet.head[0]


def recognises(source: InputFile) -> bool:
    """Whether the rows have names, and then mostly such words."""
    rows = [row.filled for row in source.sheet.below(_header(source))]
    if any(is_altered(row[0]) is not None or as_state(row[0]) is not None for row in rows):
        return False
    cells = Counter(cell for row in rows for cell in row[1:] if as_state(cell) in (None, 1))
    return 2 * sum(n for cell, n in cells.items() if is_altered(cell) is not None) > cells.total()


def read(source: InputFile, options: Options) -> pd.DataFrame:
    header = _header(source)
    # With no corner cell and an empty last column, the rows seem only to end in a separator.
    widths = {len(row.cells) for row in source.sheet.below(header)}
    if re.search(r"\d", header.cells[0]) or widths == {len(header.cells) + 1}:
        header = Row(header.line, ["", *header.cells])
    table = source.sheet.table(header)
    # A table that spells the wild type out does not mean it by an empty cell.
    is_empty_wild = WILD_TYPE.isdisjoint(map(folded, table.distinct()))

    def state(cell: str) -> int | None:
        if not cell and is_empty_wild:
            return 0
        return is_altered(cell) if as_state(cell) is None else as_state(cell)

    if genes_in_rows(source.sheet, header) is False or corner_names_samples(header):
        genes = table.columns(range(1, len(table.names)))
        return cohort_of_table(source, options, genes, table.texts(), state, _COMPLAINT)
    return cohort_of_gene_rows(source, options, table, state, _COMPLAINT)
