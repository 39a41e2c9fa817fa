"""cBioPortal's mutations.txt and alterations_across_samples.tsv: protein changes, gene by gene."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from scm_evam.files.cohorts.selection import cohort_of_gene_rows, cohort_of_table
from scm_evam.files.cohorts.variant_classes import is_altered
from scm_evam.files.options import Options
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import NOT_PROFILED, as_state, folded, is_number
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row

STUDY, SAMPLE = "STUDY_ID", "SAMPLE_ID"
_NO_GENES = (STUDY, SAMPLE, "PATIENT_ID", "Altered", "")
_COMPLAINT = "is not a protein change, AMP, HOMDEL, MUTATED, WT, NP or NS"


def _transposed_header(source: InputFile) -> Row | None:
    starts = {folded(row.filled[0]): row for row in source.sheet.head}
    return starts.get(folded(SAMPLE)) if folded(STUDY) in starts else None


def recognises(source: InputFile) -> bool:
    """A table of 0/1 may have the same two columns."""
    header = source.sheet.header_with(STUDY, SAMPLE) or _transposed_header(source)
    if header is None:
        return False
    skipped = {folded(heading) for heading in _NO_GENES}
    columns = [k for k, name in enumerate(header.cells) if k and folded(name) not in skipped]
    rows = [row.cells for row in source.sheet.below(header)]
    cells = [row[k] for row in rows for k in columns if k < len(row)]
    return 2 * sum(as_state(cell) in (0, 1) for cell in cells) < len(cells) or "WT" in cells


def read(source: InputFile, options: Options) -> pd.DataFrame:
    if header := _transposed_header(source):
        table = source.sheet.table(header)
        return cohort_of_gene_rows(source, options, table, _state, _COMPLAINT)
    table = source.sheet.table(source.sheet.header_with(STUDY, SAMPLE))
    genes = _whole_genes(table.without(*_NO_GENES))
    return cohort_of_table(source, options, genes, table.column(SAMPLE).texts(), _state, _COMPLAINT)


def _whole_genes(table: CellTable) -> CellTable:
    """Without columns such as "TP53: AMP", which the column TP53 sums up."""
    column_of = {name: k for k, name in enumerate(table.names)}
    states, codes = table.mapped(_state, object), table.codes.copy()
    kept = []
    for k, name in enumerate(table.names):
        gene, _, kind = name.partition(": ")
        if not kind or gene not in column_of:
            kept.append(k)
        elif kind == "MUT":
            # A sample with copy numbers alone has "no alteration", though it was not sequenced.
            is_gap = (states[:, k] == NOT_PROFILED) & (states[:, column_of[gene]] == 0)
            np.copyto(codes[:, column_of[gene]], codes[:, k], where=is_gap)
    return replace(table, codes=codes).columns(kept)


def _state(cell: str) -> int | None:
    """NA is a gap: in older exports it stands both for wild type and for not sequenced."""
    if as_state(cell) == NOT_PROFILED:
        return NOT_PROFILED
    if is_number(cell):
        return None
    if (state := is_altered(cell)) is not None:
        return state
    return 1 if re.search(r"(?i)\d|^mutated\b|splice|promoter|fusion", cell) else None
