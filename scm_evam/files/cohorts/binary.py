"""A table of 0/1 or TRUE/FALSE: a column for each gene, and perhaps one of identifiers."""

import re

import pandas as pd

from scm_evam.files.cohorts.orientation import (
    BARCODE,
    SAMPLE_HEADING,
    corner_names_samples,
    genes_in_rows,
    lead_of_columns,
    row_labels,
)
from scm_evam.files.cohorts.selection import cohort_of_gene_rows, cohort_of_table
from scm_evam.files.options import Options
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import (
    NOT_PROFILED,
    as_number,
    as_state,
    folded,
    is_number,
    is_text,
)
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row, Sheet
from scm_evam.model.errors import InputError, Parameter, counted

_GENETIC = re.compile(r"wt|wild.?type|mut(ant|ated)?|present|absent", re.IGNORECASE)


def recognises(source: InputFile) -> bool:
    """Whether 0 and 1 make up a good part of the rows; the reader names the other cells."""
    header = source.sheet.header
    cells = [cell for row in source.sheet.below(header) for cell in row.filled]
    is_coded = all(len(cell) == 1 and cell.isdigit() for cell in header.filled)
    return is_coded or 3 * sum(as_state(cell) is not None for cell in cells) >= len(cells)


def read(source: InputFile, options: Options) -> pd.DataFrame:
    sheet = source.sheet
    if _is_data(sheet.header):
        table = sheet.table(_header_from_genes(sheet.header, options))
    else:
        table = sheet.table()
        if options.format is None and _is_transposed(sheet, table, options):
            return cohort_of_gene_rows(source, options, table)
    genes, samples = genes_and_samples(source, table)
    if samples is None:
        genes = _with_empty_samples(source, genes)
    return cohort_of_table(source, options, genes, samples)


def has_labels(sheet: Sheet) -> bool:
    """Whether the rows have names, under a header."""
    return not _is_data(sheet.header) and bool(row_labels(sheet, sheet.header))


def _is_transposed(sheet: Sheet, table: CellTable, options: Options) -> bool:
    """Whether `genes=` names the rows. Refuses a table that may be either way round."""
    if options.gene_names and not set(options.gene_names).isdisjoint(table.names):
        return False
    if options.gene_names and set(options.gene_names) <= set(table.texts()):
        return True
    # R and pandas leave the corner empty either way round, and UCSC Xena writes "sample" there.
    is_open = table.names[0] in ("", "sample")
    is_open |= not corner_names_samples(sheet.header) and lead_of_columns(sheet, sheet.header) > 0
    in_rows = has_labels(sheet) and genes_in_rows(sheet, sheet.header)
    has_barcodes = 2 * sum(bool(BARCODE.match(name)) for name in table.names) >= len(table.names)
    if has_barcodes or in_rows or (is_open and in_rows is None):
        raise InputError(
            f"cannot tell whether {table.names[-1]!r} on line {table.header_line} is a gene or a "
            "sample; give ",
            Parameter("format", "binary"),
            " if the columns are genes, or ",
            Parameter("format", "gene_rows"),
            " if the rows are",
        )
    return False


def _values(row: Row) -> list[str]:
    """The filled cells, less a label before them."""
    is_label = as_state(row.filled[0]) is None and not abs(as_number(row.filled[0])) < 10
    return row.filled[1:] if is_label else row.filled


def _is_data(row: Row) -> bool:
    """Whether the first row is already a sample. Genes may be numbered, or be called N and T."""
    cells = _values(row)
    if not cells or any(map(is_text, cells)):
        return False
    if cells in ([str(start + k) for k in range(len(cells))] for start in (0, 1)):
        return bool(row.cells[0]) and len(cells) < 3 and "2" not in cells
    is_code = any(abs(as_number(cell)) < 10 or folded(cell) in ("true", "false") for cell in cells)
    return is_code or len(set(cells)) < len(cells)


def _header_from_genes(row: Row, options: Options) -> Row:
    if odd := [cell for cell in _values(row) if as_state(cell) is None]:
        raise InputError(
            f"line {row.line} is data, not a header, and its {odd[0]!r} is not 0 or 1; add a line "
            "of gene names, and write 0, 1 or NA in each cell"
        )
    labels = len(row.filled) - len(_values(row))
    if not len(_values(row)) <= len(options.gene_names) <= len(row.cells) - labels:
        raise InputError(
            f"line {row.line} is a sample, not a header; add a line of gene names, or name all "
            f"{len(row.cells) - labels} columns with ",
            Parameter("genes"),
        )
    return Row(row.line - 1, [""] * labels + [*options.gene_names])


def _with_empty_samples(source: InputFile, genes: CellTable) -> CellTable:
    """An empty row is a sample, unless the table writes 0 and has no other empty cell."""
    if not genes.empty_lines:
        return genes
    has_zeros = 0 in map(as_state, genes.distinct())
    lines = [line for line in genes.empty_lines if line < genes.lines[-1]]
    if not has_zeros and len(lines) < len(genes.empty_lines):
        raise InputError(
            f"line {genes.empty_lines[-1]} is empty, and may be a sample with no mutation or be "
            "left over; write 0 in the cells of the last sample, or delete the empty rows after it"
        )
    if not lines or (has_zeros and not genes.empty.any()):
        return genes
    source.remarks.append(f"{counted(len(lines), 'empty row')} taken as samples")
    return genes.with_empty_rows(lines)


def genes_and_samples(source: InputFile, table: CellTable) -> tuple[CellTable, list[str] | None]:
    """The columns of genes, and the samples' names if some column has them."""
    others = [column for column in range(len(table.names)) if _is_no_gene(table, column)]
    genes = [column for column in range(len(table.names)) if column not in others]
    for column in genes:
        if not table.names[column]:
            stray = table.columns([column])
            stray.refuse(~stray.empty, "is under no gene's name")
    # Altered is cBioPortal's summary of the genes. Being 0/1, it passes every other check.
    left = [n for i, n in enumerate(table.names) if n and (i in others or folded(n) == "altered")]
    if left:
        source.remarks.append(f"not genes: {', '.join(map(repr, left))}")
    # Of several such columns the most varied names the samples, a headed one if there is a tie.
    others.sort(key=lambda column: not table.names[column])
    labels = (table.columns([column]).texts() for column in others)
    samples = max(
        filter(_can_name_samples, labels), key=lambda names: len(set(names)), default=None
    )
    return table.columns(genes).without("Altered"), samples


def _can_name_samples(cells: list[str]) -> bool:
    """Unlike a column of occasional remarks."""
    return 2 * cells.count("") < len(cells)


def _is_no_gene(table: CellTable, column: int) -> bool:
    """Identifiers and remarks. A column with a stray 2 among its 0s and 1s is still a gene."""
    cells = table.words[table.codes[:200, column]].tolist()
    states = {cell: as_state(cell) for cell in set(cells)}
    odd = [cell for cell, state in states.items() if state is None]
    all_differ = len(states) == len(cells)
    name = folded(table.names[column])
    if SAMPLE_HEADING.fullmatch(name) and (name or column == 0):
        return bool(odd) or all_differ
    if any(map(is_number, odd)):
        return column == 0 and all_differ and len(odd) > 2 and len(odd) >= len(cells) - 2
    if not odd or any(map(_GENETIC.fullmatch, odd)):
        return False
    return 2 * len(odd) > len(cells) or set(states.values()) <= {None, NOT_PROFILED}
