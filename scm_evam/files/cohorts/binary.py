"""A table of 0/1 or TRUE/FALSE: a column for each gene, and perhaps one of identifiers."""

import pandas as pd

from scm_evam.files.cohorts.binary_tables import genes_and_samples
from scm_evam.files.cohorts.selection import cohort_of_table
from scm_evam.files.options import Options
from scm_evam.files.tables.cells import as_state, is_number
from scm_evam.files.tables.sheet import Row
from scm_evam.files.tables.source import Source
from scm_evam.model.errors import InputError


def recognises(source: Source) -> bool:
    """Whether 0 and 1 make up a good part of the rows; the reader names the other cells."""
    header = source.sheet.header
    cells = [cell for row in source.sheet.head if row.line > header.line for cell in row.filled]
    return 3 * sum(as_state(cell) is not None for cell in cells) >= len(cells)


def read(source: Source, options: Options) -> pd.DataFrame:
    table = source.sheet.table(_header(source, options))
    return cohort_of_table(source, options, *genes_and_samples(source, table))


def _header(source: Source, options: Options) -> Row:
    """The header. Where the first row is already a sample, `genes=` stands in for it."""
    header = source.sheet.header
    states = [cell for cell in header.filled if is_number(cell) and as_state(cell) is not None]
    numbered = [str(k) for k in range(len(header.filled))]
    if len(states) < max(1, len(header.filled) - 1) or (
        header.filled == numbered and (len(numbered) > 2 or not header.cells[0])
    ):
        return header
    if len(options.gene_names) != len(states):
        raise InputError(
            f"line {header.line} is a sample, not a header; add a line of gene names, or name "
            f"all {len(states)} columns with genes="
        )
    return Row(header.line - 1, [""] * (len(header.filled) - len(states)) + [*options.gene_names])
