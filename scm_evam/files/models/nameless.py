"""A square matrix of numbers that names no genes, as R writes it."""

import re

import numpy as np

from scm_evam.files.tables.cells import as_number
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row, Sheet
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Floats

_MADE_UP = re.compile(r"[VX]\d+")


def _header(sheet: Sheet) -> Row:
    """R's V1, V2 and so on, or such a row above the first."""
    first = next((row for row in sheet.head if not row.is_comment), sheet.head[0])
    if all(map(_MADE_UP.fullmatch, first.filled)):
        return first
    return Row(first.line - 1, [cell and f"V{k}" for k, cell in enumerate(first.cells)])


def first_rows(source: InputFile) -> Floats:
    """Of a text that may be such a matrix of rates or logarithms. Any other has no rows."""
    header = _header(source.sheet)
    width = len(header.filled)
    rows = [row.filled[-width:] for row in source.sheet.below(header)]
    if len(rows) <= width and {len(row) for row in rows} == {width}:
        values = np.array([[as_number(cell) for cell in row] for row in rows])
        if np.isfinite(values).all() and (values < 0).any():
            return values
    return np.zeros((0, 0))


def matrix_in(source: InputFile) -> Floats:
    table = source.sheet.table(_header(source.sheet)).without("")
    if len(table) != len(table.names):
        shape = f"{len(table):,} rows and {len(table.names):,} columns"
        raise InputError(f"the matrix must be square, but has {shape}; is the file truncated?")
    values = table.numbers()
    table.refuse(np.isinf(values), "is not a finite number")
    return values
