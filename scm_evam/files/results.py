"""Writing tables of results."""

import csv
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from scm_evam.files.stored.layout import plain
from scm_evam.files.tables.atomic import write_atomically
from scm_evam.files.tables.cells import guarded
from scm_evam.files.tables.input_file import FilePath, at
from scm_evam.model.errors import InputError


def write_table(frame: pd.DataFrame | pd.Series, path: FilePath) -> None:
    """Write a table as .csv, .tsv, .json (a list of records) or .xlsx, whole or not at all.

    The index is written too, unless it only numbers the rows. Names such as `=1+1` and `-3p` stay
    text in a spreadsheet: in .csv and .tsv they get an apostrophe, which our readers take off.
    """
    with at(f"{path} was not written"):
        writer = WRITERS.get(Path(path).suffix.lower())
        if writer is None:
            raise InputError(f"the name of a table must end with one of {', '.join(WRITERS)}")
        content = writer(*_header_and_columns(frame))
    write_atomically(path, content)


def as_json_records(table: pd.DataFrame | pd.Series) -> str:
    """The table as a JSON list with a record on each line, in ASCII, and null for a gap.

    >>> print(as_json_records(pd.Series({"A": 0.5, "B": None}, name="effect").rename_axis("gene")))
    [{"gene": "A", "effect": 0.5},
     {"gene": "B", "effect": null}]
    """
    return _records(*_header_and_columns(table)).decode().rstrip()


def _header_and_columns(frame: pd.DataFrame | pd.Series) -> tuple[list[str], list[list[Any]]]:
    table = pd.DataFrame(frame)
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(allow_duplicates=True)
    return [str(name) for name in table.columns], [_cells(column) for _, column in table.items()]


def _cells(column: pd.Series) -> list[Any]:
    """Python's own values, with None for a missing one."""
    if not column.hasnans:
        return column.tolist()
    return column.astype(object).where(column.notna(), None).tolist()


def _separated(separator: str) -> Callable[[list[str], list[list[Any]]], bytes]:
    def safe(cells: list[Any]) -> list[Any]:
        return [guarded(cell) if isinstance(cell, str) else cell for cell in cells]

    def content(header: list[str], columns: list[list[Any]]) -> bytes:
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
        writer.writerow(safe(header))
        writer.writerows(zip(*map(safe, columns), strict=True))
        text = stream.getvalue()
        # Excel misreads accents without a byte-order mark.
        return text.encode("ascii" if text.isascii() else "utf-8-sig")

    return content


def _records(header: list[str], columns: list[list[Any]]) -> bytes:
    if len(set(header)) < len(header):
        raise InputError("two columns have one name, which JSON records cannot hold")
    records = (dict(zip(header, row, strict=True)) for row in zip(*plain(columns), strict=True))
    return ("[" + ",\n ".join(map(json.dumps, records)) + "]\n").encode()


def _workbook(header: list[str], columns: list[list[Any]]) -> bytes:
    from scm_evam.files.tables.workbooks import as_workbook

    return as_workbook(header, list(zip(*plain(columns), strict=True)))


WRITERS = {".csv": _separated(","), ".tsv": _separated("\t"), ".json": _records, ".xlsx": _workbook}
