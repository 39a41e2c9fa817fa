"""A table of 0/1 the other way round: a row for each gene, and a column for each sample."""

import pandas as pd

from scm_evam.files.cohorts.selection import cohort_of_gene_rows
from scm_evam.files.options import Options
from scm_evam.files.tables.cells import as_state, folded
from scm_evam.files.tables.source import Source

HEADINGS = ("genes", "gene", "hugosymbol", "genesymbol", "genename", "symbol", "event", "events")


def recognises(source: Source) -> bool:
    """By such a heading, over cells that are names."""
    header = source.sheet.header
    columns = [i for i, name in enumerate(header.cells) if folded(name) in HEADINGS]
    below = [row.cells for row in source.sheet.head if row.line > header.line]
    return any(as_state(cells[i]) is None for i in columns for cells in below if i < len(cells))


def read(source: Source, options: Options) -> pd.DataFrame:
    table = source.sheet.table().without("Entrez_Gene_Id")
    return cohort_of_gene_rows(source, options, table.starting_with(table.find(*HEADINGS) or 0))
