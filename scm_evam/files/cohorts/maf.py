"""A MAF: a row for each variant, so that a sample with none has no row."""

import re

import pandas as pd

from scm_evam.files.cohorts.alterations import cohort_of_file
from scm_evam.files.cohorts.calls import MUTATION, Calls
from scm_evam.files.cohorts.maf_rows import CLASSES, FILTERS, GENE, SAMPLE, counting_rows
from scm_evam.files.cohorts.study import MUTATIONS
from scm_evam.files.options import Options
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import folded
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError

# What callers write when they were given no name. It would make one tumour of many.
_NO_SAMPLE = re.compile("[_.-]*(na|n/a|nan|null|none|unknown|tumou?r)?[_.-]*", re.IGNORECASE)
_MARKS = ((GENE, SAMPLE), (GENE, CLASSES[0]), (SAMPLE, CLASSES[0]), (SAMPLE, "Start_Position"))


def _header(source: InputFile) -> Row | None:
    return next(filter(None, (source.sheet.header_with(*mark) for mark in _MARKS)), None)


def recognises(source: InputFile) -> bool:
    return _header(source) is not None


def read(source: InputFile, options: Options) -> pd.DataFrame:
    return cohort_of_file(source, options, MUTATIONS, calls_in(source, options))


def calls_in(source: InputFile, options: Options) -> list[Calls]:
    table = _variants(source)
    barcodes = table.column(SAMPLE)
    barcodes.refuse_cells(_NO_SAMPLE.fullmatch, "names no sample; fill in its name")
    barcodes.refuse_cells(
        lambda name: "#version" in name, "runs into the next file; end each MAF with a line break"
    )
    # Samples are collected before any row is left out.
    (samples, sample_of), (genes, gene_of) = barcodes.factorised(), table.column(GENE).factorised()
    counts = counting_rows(source, options, table)
    return [Calls(MUTATION, genes, samples, gene_of[counts], sample_of[counts], table.comments)]


def _variants(source: InputFile) -> CellTable:
    """The columns that we use."""
    header = _header(source) or source.sheet.header
    for needed in (GENE, SAMPLE):
        if folded(needed) not in header.headings:
            raise InputError(f"line {header.line}: a MAF needs the column {needed}; add it")
    classes = [name for name in CLASSES if folded(name) in header.headings][:1]
    table = source.sheet.table(header, only=(GENE, SAMPLE, *classes, *FILTERS))
    if headings := set(table.names).intersection(table.words):
        table.refuse_cells(
            headings.__contains__,
            "starts a MAF with other columns; join only MAFs whose columns are the same",
        )
    return table
