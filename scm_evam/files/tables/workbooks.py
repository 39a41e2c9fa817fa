"""Excel workbooks, in and out."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

from scm_evam.files.tables.source import Source
from scm_evam.model.errors import InputError, TooLargeError, checked_choice

MOST_ROWS, MOST_COLUMNS = 1 << 20, 1 << 14


def sheet_as_csv(source: Source) -> str:
    """The sheet that was asked for, or the only one with a table, as a line for each row."""
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
            sheets = {
                sheet.title: _as_csv(sheet)
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError("this is a damaged .xlsx workbook, or another kind of zip file") from None
    filled = tuple(name for name, text in sheets.items() if text.strip(',"\n'))
    if not filled:
        raise InputError("the workbook is empty")
    if source.sheet_name in filled:
        return sheets[source.sheet_name]
    if source.sheet_name is not None:
        return sheets[checked_choice(source.sheet_name, "sheet=", filled)]
    if len(filled) > 1:
        tables = [name for name in filled if _is_table(sheets[name])]
        if len(tables) == 1:
            source.remarks.append(f"sheet {tables[0]!r}")
            return sheets[tables[0]]
        raise InputError(f"it has the sheets {', '.join(map(repr, filled))}; choose with sheet=")
    return sheets[filled[0]]


def _is_table(text: str) -> bool:
    """Whether two rows have two cells each, unlike a sheet of notes."""
    return sum(bool(re.search(r"[^,],+[^, ]", line)) for line in text.split("\n", 100)[:100]) > 1


def _as_csv(sheet: Any) -> str:
    sheet.reset_dimensions()  # Some writers record a wrong size, which would cut rows off.
    rows = [
        ["" if cell is None else " ".join(str(cell).splitlines()) for cell in row]
        for row in sheet.iter_rows(values_only=True)
    ]
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def as_workbook(header: Sequence[str], rows: Sequence[Iterable[Any]]) -> bytes:
    """A workbook of one sheet, in which text is never a formula."""
    if len(rows) >= MOST_ROWS or len(header) > MOST_COLUMNS:
        raise TooLargeError(
            f"a sheet holds {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns at most; write a .csv"
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("table")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type, text.quotePrefix = "s", True
        return text

    for row in (header, *rows):
        sheet.append([cell(value) for value in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
