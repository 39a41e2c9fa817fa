"""The mhn package's CSV: logarithms; the row is the affected gene, the column the acting one."""

import numpy as np
import pandas as pd

from scm_evam.files.models.nameless import is_of_rates
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import is_number
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.families import mhn
from scm_evam.model.genotypes import Floats, checked_names, require_known
from scm_evam.model.scm import SCM


def recognises(source: InputFile) -> bool:
    """Whether the rows are labelled as the columns are."""
    header = source.sheet.header
    rows = [row.filled for row in source.sheet.head if row.line > header.line]
    labels = {next((cell for cell in row if not is_number(cell)), row[0]) for row in rows}
    shared = labels & set(header.filled)
    if any("." in cell for row in rows for cell in row[1:]):  # No cohort: let `read` name a slip.
        shared = set(map(str.casefold, labels)) & set(map(str.casefold, header.filled))
    is_labelled = "" in header.cells or not all(map(is_number, shared))
    return is_labelled and 0 < len(rows) <= min(2 * len(shared), len(header.cells) + 1)


def read(source: InputFile, options: Options) -> SCM:
    table = source.sheet.table()
    if table.names[0] and is_number(table.texts()[0]):  # The labels have been moved.
        table = table.starting_with(int(table.mapped(is_number).sum(axis=0).argmin()))
    with at(f"line {table.header_line}"):
        checked_names(name.replace(",", "/") for name in table.names[1:])
    names = tuple(table.names[1:])
    numbered = set(names) == {str(k) for k in range(len(names))}
    rows = _rows(table, names, str(len(names)) if numbered else "observation")
    cells = table.columns(range(1, len(table.names)))
    cells.refuse(cells.empty, "leaves the matrix ragged; is the file truncated?")
    values = cells.numbers()
    cells.refuse(values == np.inf, "is not a logarithm")
    if options.format is None and (other := _lookalike(values, cells.distinct())):
        raise InputError(
            f"this seems to be {other}, not the logarithm of theta; if it is that, say so with ",
            Parameter("format", "mhn"),
        )
    supplement = Supplement(source, options)
    if numbered:
        positional = supplement.genes(len(names), sorted(names, key=int))
        genes = tuple(positional[int(name)] for name in names)
    else:
        genes = supplement.own_genes(names)
    log_theta = pd.DataFrame(values[rows[: len(genes)]], genes, genes)
    return mhn(log_theta, pd.Series(values[rows[-1]], genes) if len(rows) > len(genes) else None)


def _rows(table: CellTable, genes: tuple[str, ...], observation: str) -> list[int]:
    """The row of each gene, and then that of the observation if there is one."""
    row_of: dict[str | None, int] = {}
    for row, label in enumerate(table.texts()):
        is_gene = label in genes or label.casefold() not in (observation, "observation")
        with at(f"line {table.lines[row]}"):
            if is_gene:
                require_known([label], genes, "the row labels")
            if row_of.setdefault(label if is_gene else None, row) != row:
                raise InputError(f"the row {label!r} is listed more than once")
    if lacking := [gene for gene in genes if gene not in row_of]:
        raise InputError(f"gene {lacking[0]!r} has a column but no row; is the file truncated?")
    return [row_of[label] for label in (*genes, None) if label in row_of]


def _lookalike(values: Floats, words: list[str]) -> str | None:
    """Other square tables with genes on both axes."""
    if len(values) > 2 and (values > 0).all() and 4 * (values == 1).sum() > values.size:
        return "theta itself (no value is negative, and many are 1)"
    if len(values) > 2 and len(values).bit_count() == 1 and is_of_rates(values):
        return "rates between genotypes, as HyperMk's are (which need no labels)"
    if set(words) == {"0", "1"} and not values.diagonal().any():
        return "an adjacency matrix"
    return None
