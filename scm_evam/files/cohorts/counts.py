"""Genotypes, each with the number of samples that have it."""

import numpy as np
import pandas as pd

from scm_evam.engine.machine import require_memory
from scm_evam.files.cohorts.selection import cohort_of, named_genes
from scm_evam.files.genotype_cells import genotypes_of
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError

HEADINGS = ("Counts", "Count", "Freq", "Frequency")


def _header(source: InputFile) -> Row | None:
    return source.sheet.header_with_any(HEADINGS) or source.sheet.header_with("Genotype", "n")


def recognises(source: InputFile) -> bool:
    return _header(source) is not None


def read(source: InputFile, options: Options) -> pd.DataFrame:
    table = source.sheet.table(_header(source))
    cells = table.column(*HEADINGS, "n")
    counts = cells.whole_numbers()
    if table.find("Genotype") is not None:
        labels = table.column("Genotype")
        labels.refuse(labels.empty, "is no genotype; write WT for no mutation")
    value = table.names.index(cells.names[0])
    genes, genotypes = genotypes_of(table, value, Supplement(source, options))
    total = counts.sum(dtype=float)
    if not total:
        raise InputError("every count is 0")
    require_memory(total * (len(genes) + 8) * 4, f"a cohort of {total:,.0f}", "check the counts")
    kept = named_genes(genes, options)
    states = np.repeat(genotypes[:, kept], counts, axis=0).astype(np.int8)
    return cohort_of(source.remarks, options, states, [genes[i] for i in kept], None)
