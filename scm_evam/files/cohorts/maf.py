"""A MAF: a row for each variant, so that a sample with none has no row."""

import re

import numpy as np
import pandas as pd

from scm_evam.engine.machine import require_memory
from scm_evam.files.cohorts.maf_rows import CLASSES, FILTERS, GENE, SAMPLE, counting_rows
from scm_evam.files.cohorts.selection import cohort_of, commonest, named_genes
from scm_evam.files.cohorts.sequencing import Sequencing
from scm_evam.files.options import Options
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import NOT_PROFILED, folded
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError, Message, Parameter

# What callers write when they were given no name. It would make one tumour of many.
_NO_SAMPLE = re.compile("[_.-]*(na|n/a|nan|null|none|unknown|tumou?r)?[_.-]*", re.IGNORECASE)
_MARKS = ((GENE, SAMPLE), (GENE, CLASSES[0]), (SAMPLE, CLASSES[0]), (SAMPLE, "Start_Position"))


def _header(source: InputFile) -> Row | None:
    return next(filter(None, (source.sheet.header_with(*mark) for mark in _MARKS)), None)


def recognises(source: InputFile) -> bool:
    return _header(source) is not None


def read(source: InputFile, options: Options) -> pd.DataFrame:
    table = _variants(source)
    # Samples are collected before any row is left out.
    seen, sample_of = table.column(SAMPLE).factorised()
    table.column(SAMPLE).refuse_cells(_NO_SAMPLE.fullmatch, "names no sample; fill in its name")
    sequencing = Sequencing(source)
    samples, place_of = sequencing.samples(options, seen, table.comments)
    names, gene_of = table.column(GENE).factorised()
    cells = (gene_of * len(samples) + place_of[sample_of])[counting_rows(source, options, table)]
    cells.sort()  # A gene with two variants in one sample counts once.
    gene_of, sample_of = np.divmod(cells[np.diff(cells, prepend=-1) > 0], len(samples))
    if options.gene_names:  # A gene on a panel is known to have no variant.
        names += sorted(set().union(*sequencing.panels.values()).difference(names))
    carriers = np.bincount(gene_of, minlength=len(names))
    kept = np.array(named_genes(names, options), dtype=int)
    if not options.gene_names:
        kept = kept[carriers > 0]
        # Genes with gaps must go before the commonest are chosen.
        first = Options() if folded(options.missing or "") == "dropgenes" else options
        kept = kept[commonest(carriers[kept], [names[i] for i in kept], first)]
    genes = [names[i] for i in kept]
    advice = Message("choose genes with ", Parameter("genes"), " or ", Parameter("top"))
    require_memory(2 * len(samples) * len(kept), "this cohort", advice)
    column_of = np.full(len(names), -1)
    column_of[kept] = np.arange(len(kept))
    states = np.zeros((len(samples), len(kept)), dtype=np.int8)
    for rows, columns in sequencing.unprofiled(samples, genes):
        states[np.ix_(rows, columns)] = NOT_PROFILED
    wanted = column_of[gene_of] >= 0
    states[sample_of[wanted], column_of[gene_of[wanted]]] = 1
    return cohort_of(source, options, states, genes, samples)


def _variants(source: InputFile) -> CellTable:
    """The columns that we use."""
    header = _header(source) or source.sheet.header
    for needed in (GENE, SAMPLE):
        if folded(needed) not in header.headings:
            raise InputError(f"line {header.line}: a MAF needs the column {needed}; add it")
    classes = [name for name in CLASSES if folded(name) in header.headings][:1]
    table = source.sheet.table(header, only=(GENE, SAMPLE, *classes, *FILTERS))
    table.column(SAMPLE).refuse_cells(
        lambda name: "#version" in name, "runs into the next file; end each MAF with a line break"
    )
    if headings := set(table.names).intersection(table.words):
        table.refuse_cells(
            headings.__contains__,
            "starts a MAF with other columns; join only MAFs whose columns are the same",
        )
    return table
