"""A table of 0/1 the other way round: a row for each gene, and a column for each sample."""

import pandas as pd

from scm_evam.files.cells import folded
from scm_evam.files.options import Options
from scm_evam.files.selection import cohort_of_gene_rows
from scm_evam.files.source import Source

HEADINGS = ("genes", "gene", "hugosymbol", "genesymbol", "genename", "symbol", "event", "events")


def recognises(source: Source) -> bool:
    """By the first heading, over cells that are names."""
    header = source.sheet.header
    below = [row.filled[0] for row in source.sheet.head if row.line > header.line]
    return folded(header.filled[0]) in HEADINGS and not set(below) <= {"0", "1"}


def read(source: Source, options: Options) -> pd.DataFrame:
    table = source.sheet.table().without("Entrez_Gene_Id")
    return cohort_of_gene_rows(source, options, table)
