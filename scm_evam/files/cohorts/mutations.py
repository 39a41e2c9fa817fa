"""cBioPortal's mutations.txt: protein changes or WT for each sample and gene, either way round."""

import re

import pandas as pd

from scm_evam.files.cohorts.selection import cohort_of_gene_rows, cohort_of_table
from scm_evam.files.options import Options
from scm_evam.files.tables.cells import NOT_PROFILED, as_state, folded, is_number
from scm_evam.files.tables.sheet import Row
from scm_evam.files.tables.source import Source

STUDY, SAMPLE = "STUDY_ID", "SAMPLE_ID"
_COMPLAINT = "is not a protein change, MUTATED, WT, NP or NS"
_WORDS = {"wt": 0, "wildtype": 0, "noalteration": 0, "notprofiled": NOT_PROFILED, "mutated": 1}


def _transposed_header(source: Source) -> Row | None:
    starts = {folded(row.filled[0]): row for row in source.sheet.head}
    return starts.get(folded(SAMPLE)) if folded(STUDY) in starts else None


def recognises(source: Source) -> bool:
    """A table of 0/1 may have the same two columns."""
    header = source.sheet.header_with(STUDY, SAMPLE) or _transposed_header(source)
    if header is None:
        return False
    cells = [cell for row in source.sheet.head if row.line > header.line for cell in row.cells[2:]]
    return 2 * sum(as_state(cell) in (0, 1) for cell in cells) < len(cells) or "WT" in cells


def read(source: Source, options: Options) -> pd.DataFrame:
    if header := _transposed_header(source):
        table = source.sheet.table(header)
        return cohort_of_gene_rows(source, options, table, _state, _COMPLAINT)
    table = source.sheet.table(source.sheet.header_with(STUDY, SAMPLE))
    samples, genes = table.column(SAMPLE).texts(), table.without(STUDY, SAMPLE, "")
    return cohort_of_table(source, options, genes, samples, _state, _COMPLAINT)


def _state(cell: str) -> int | None:
    """NA is a gap: in older exports it stands both for wild type and for not sequenced."""
    if as_state(cell) == NOT_PROFILED:
        return NOT_PROFILED
    if is_number(cell):
        return None
    return 1 if re.search(r"\d|^MUTATED\b|splice|[Pp]romoter", cell) else _WORDS.get(folded(cell))
