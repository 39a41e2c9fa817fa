"""A square matrix of numbers that names no genes, as R writes it."""

import numpy as np

from scm_evam.files.tables.cells import as_number
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row, Sheet
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Floats


def _header(sheet: Sheet) -> Row:
    """The columns' numbers, such as R's V1 and V2, or such a row above the first of data."""
    rows = [row for row in sheet.head if len(row.filled) > 1 and not row.is_comment] or sheet.head
    for row in rows[:3]:
        numbers, count = [cell.lstrip("VXvx") for cell in row.filled], len(row.filled)
        bits = [f"{k:0{count.bit_length() - 1}b}" for k in range(count)]
        if numbers in (bits, [*map(str, range(count))], [*map(str, range(1, count + 1))]):
            return row
    return Row(rows[0].line - 1, [cell and f"V{k}" for k, cell in enumerate(rows[0].cells)])


def first_rows(source: InputFile) -> Floats:
    """Of a text that may be such a matrix, with NaN for a bad cell. Any other has no rows."""
    header = _header(source.sheet)
    width = len(header.filled)
    rows = [row.filled[-width:] for row in source.sheet.below(header) if len(row.filled) >= width]
    values = np.array([[as_number(cell) for cell in row] for row in rows]).reshape(-1, width)
    numbers = values[np.isfinite(values)]
    is_matrix = len(rows) <= width and len(numbers) >= values.size - 1
    return values if is_matrix and (numbers < 0).any() and (numbers % 1).any() else values[:0]


def sums_to_0(rows: Floats) -> bool:
    """Whether each row does, as in a matrix of rates, as far as a spreadsheet keeps its digits."""
    if not rows.any() or not (abs(rows) < 1e300).all():
        return False
    return bool((abs(rows.sum(axis=1)) <= 0.01 * abs(rows).sum(axis=1)).all())


def is_of_rates(matrix: Floats) -> bool:
    """Whether it seems to hold rates between genotypes, either way round."""
    return sums_to_0(matrix) or sums_to_0(matrix.T)


def matrix_in(source: InputFile) -> Floats:
    table = source.sheet.table(_header(source.sheet)).without("")
    if len(table) != len(table.names):
        shape = f"{len(table):,} rows and {len(table.names):,} columns"
        raise InputError(f"the matrix must be square, but has {shape}; is the file truncated?")
    values = table.numbers()
    table.refuse(np.isinf(values), "is not a finite number")
    return values
