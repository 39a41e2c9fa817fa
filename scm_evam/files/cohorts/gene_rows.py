"""A table of 0/1 the other way round: a row for each gene, and a column for each sample."""

import pandas as pd

from scm_evam.files.cohorts import binary
from scm_evam.files.cohorts.orientation import corner_names_samples, genes_in_rows, has_gene_column
from scm_evam.files.cohorts.selection import cohort_of_gene_rows
from scm_evam.files.options import Options
from scm_evam.files.tables.input_file import InputFile


def recognises(source: InputFile) -> bool:
    sheet, header = source.sheet, source.sheet.header
    if has_gene_column(sheet, header):
        return True
    is_open = binary.has_labels(sheet) and not corner_names_samples(header)
    return is_open and binary.recognises(source) and bool(genes_in_rows(sheet, header))


def read(source: InputFile, options: Options) -> pd.DataFrame:
    return cohort_of_gene_rows(source, options, source.sheet.table())
