"""Excel workbooks, in and out."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.utils import get_column_letter

from scm_evam.files.tables.compression import require_usual_growth
from scm_evam.model.errors import InputError, Message, Parameter, TooLargeError, checked_choice

Rows = dict[int, dict[int, str]]

MOST_ROWS, MOST_COLUMNS = 1 << 20, 1 << 14
_MOST_EMPTY_CELLS = 1 << 24


def sheet_as_csv(content: bytes, name: str | None, remarks: list[str]) -> str:
    """The sheet that was asked for, or the only one with a table, as a line for each row."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as parts:
            require_usual_growth(len(content), sum(part.file_size for part in parts.infolist()))
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {
                sheet.title: _filled_rows(sheet)
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except TooLargeError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError("this is a damaged .xlsx workbook, or another kind of zip file") from None
    filled = tuple(title for title, rows in sheets.items() if rows)
    if not filled:
        raise InputError("the workbook is empty")
    if name is None:
        tables = [title for title in filled if len(filled) == 1 or _is_table(sheets[title])]
        if len(tables) != 1:
            titles = ", ".join(map(repr, filled))
            raise InputError(f"it has the sheets {titles}; choose with ", Parameter("sheet"))
        name = tables[0]
        if len(filled) > 1:
            remarks.append(f"sheet {name!r}")
    elif name not in filled:
        name = checked_choice(name, Message(Parameter("sheet")), filled)
    return _as_csv(sheets[name])


def _filled_rows(sheet: Any) -> Rows:
    """The cells that hold something, by row and column. A format alone is nothing."""
    sheet.reset_dimensions()  # Some writers record a wrong size, which would cut rows off.
    rows = {}
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = {k: " ".join(str(cell).split()) for k, cell in enumerate(row) if cell is not None}
        if filled := {k: cell for k, cell in cells.items() if cell}:
            rows[number] = filled
    return rows


def _is_table(rows: Rows) -> bool:
    """Whether two rows have two cells each, unlike a sheet of notes."""
    return sum(len(cells) > 1 for cells in rows.values()) > 1


def _as_csv(rows: Rows) -> str:
    height, width = max(rows), 1 + max(map(max, rows.values()))
    if height * width > _MOST_EMPTY_CELLS + 1000 * sum(map(len, rows.values())):
        raise InputError(
            f"the sheet is nearly empty, but reaches row {height:,} and column "
            f"{get_column_letter(width)}; delete what lies outside the table"
        )
    text = io.StringIO()
    lines = (map(rows.get(number, {}).get, range(width)) for number in range(1, height + 1))
    csv.writer(text, lineterminator="\n").writerows(lines)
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
