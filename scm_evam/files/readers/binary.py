"""A table of 0/1 or TRUE/FALSE: a column for each gene, and perhaps one of identifiers."""

import re
from dataclasses import replace

import pandas as pd

from scm_evam.files.cells import as_state, folded, is_number
from scm_evam.files.options import Options
from scm_evam.files.selection import cohort_of_table
from scm_evam.files.sheet import Row
from scm_evam.files.source import Source
from scm_evam.files.table import Table
from scm_evam.model.errors import InputError

_IDENTIFIER = re.compile(
    r"(tumou?r|sample|patient|case|subject|donor|study|isolate|row)*(id|name|barcode|no|number)?s?"
    r"|index|unnamed:0"
)


def recognises(source: Source) -> bool:
    """Whether 0 and 1 make up a good part of the rows; the reader names the other cells."""
    header = source.sheet.header
    cells = [cell for row in source.sheet.head if row.line > header.line for cell in row.filled]
    return 3 * sum(as_state(cell) is not None for cell in cells) >= len(cells)


def read(source: Source, options: Options) -> pd.DataFrame:
    table = source.sheet.table(_header(source, options))
    labels = [column for column in range(len(table.names)) if _holds_labels(table, column)]
    genes = [column for column in range(len(table.names)) if column not in labels]
    for column in genes:
        if not table.names[column]:
            stray = table.columns([column])
            stray.refuse(stray.mapped(bool), "is under no gene's name")
    named = [column for column in labels if table.names[column]]
    if named:
        headings = ", ".join(repr(table.names[column]) for column in named)
        source.remarks.append(f"{headings} taken as identifiers")
    if table.find("Altered") is not None:
        source.remarks.append("'Altered' is cBioPortal's summary, and no gene")
    candidates = [table.columns([column]).texts() for column in named or labels]
    samples = max(candidates, key=lambda names: len(set(names)), default=None)
    return cohort_of_table(source, options, table.columns(genes).without("Altered"), samples)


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


def _holds_labels(table: Table, column: int) -> bool:
    """Whether a column names the samples. One with a stray 2 among its 0s and 1s does not."""
    cells = replace(table, codes=table.codes[:1000, [column]]).texts()
    others = {cell for cell in cells if as_state(cell) is None}
    all_differ = len(set(cells)) == len(cells)
    name = folded(table.names[column])
    if _IDENTIFIER.fullmatch(name) and name != "s" and (name or column == 0):
        return bool(others) or all_differ
    if any(map(is_number, others)):
        return column == 0 and all_differ and len(others) > 2 and len(others) >= len(cells) - 2
    return 2 * len(others) > len(cells) > 1 or (column == 0 and len(others) == len(cells))
