"""Finding the table in a text file or a workbook, as people and spreadsheets save it."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO

import numpy as np
import pandas as pd

from scm_evam.engine.machine import require_memory
from scm_evam.files.tables.body import Body
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import as_state, cleaned, folded, is_number, split, unwrapped
from scm_evam.model.errors import InputError

SEPARATORS = "\t;,| "
HEAD_LINES = 60
TOTAL = re.compile("(totals?|grand total|sum):*", re.IGNORECASE)
_PHRASE = re.compile("[ :]|^(notes?|end)$", re.IGNORECASE)
NOT_UTF8 = "is not UTF-8 text; save the file with that encoding (in Excel: CSV UTF-8)"


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @cached_property
    def headings(self) -> set[str]:
        return set(map(folded, set(self.cells)))

    def has_any(self, headings: Sequence[str]) -> bool:
        return not self.headings.isdisjoint(map(folded, headings))

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")

    @cached_property
    def has_values(self) -> bool:
        """Whether it looks like data. One word such as T or NA may still be a heading."""
        states = sum(as_state(cell) is not None for cell in self.filled)
        return any(map(is_number, self.filled)) or 2 * states >= len(self.filled)


class Sheet:
    """The first rows, which tell the layout, and the whole table on demand."""

    def __init__(
        self, text: Callable[[], AbstractContextManager[IO[str]]], size: int, separator: str = ""
    ) -> None:
        self.text, self._size = text, size
        with text() as stream:
            lines = list(_first_lines(stream))
        if any("\0" in line for _, line in lines):
            raise InputError("this is binary data or UTF-16, not UTF-8 text; save it as CSV UTF-8")
        self.separator = separator or _separator([line for _, line in lines])
        rows = (Row(number, [*map(cleaned, split(line, self.separator))]) for number, line in lines)
        self.head = [row for row in rows if row.filled]
        if not self.head:
            raise InputError("the file is empty")

    def below(self, header: Row) -> list[Row]:
        """The first rows under a header."""
        rows = (row for row in self.head if row.line > header.line)
        return [row for row in rows if not row.is_comment or row.has_values]

    def header_with(self, *names: str) -> Row | None:
        """The first row that holds all these headings."""
        wanted = set(map(folded, names))
        return _likeliest([row for row in self.head if wanted <= row.headings])

    def header_with_any(self, names: Sequence[str], alone: bool = False) -> Row | None:
        """The first row that holds one of these headings; by itself that is a title."""
        rows = (row for row in self.head if alone or len(row.filled) > 1)
        return _likeliest([row for row in rows if row.has_any(names)])

    @cached_property
    def header(self) -> Row:
        """The first row that is no title, for a table whose headings are not known beforehand."""
        width = _commonest([len(row.filled) for row in self.head])
        for row, following in itertools.pairwise(self.head):
            apart = (following.line > row.line + 1 or width <= 2) and not row.has_values
            # Where most cells are empty, a header is fuller than the row under it.
            is_fuller = len(row.filled) > max(len(following.filled), width - 1)
            heads = following.has_values or (is_fuller and len(following.cells) >= len(row.cells))
            is_title = (apart or len(row.filled) < width) and not heads
            is_heading = len(row.filled) == width and following.has_values
            is_comment = row.is_comment and not is_heading
            if len(row.filled) >= width - 1 and not is_title and not is_comment:
                return row
        return self.head[-1]

    def table(self, header: Row | None = None, only: Sequence[str] = ()) -> CellTable:
        """The rows under the header; with `only`, those of these columns that are there."""
        header = header or self.header
        names = self.names(header)
        wanted = set(map(folded, only))
        kept = [i for i, name in enumerate(names) if not only or folded(name) in wanted]
        if not kept:
            raise InputError(f"line {header.line}: the columns {', '.join(only[:3])} are needed")
        if not only:
            require_memory(24 * self._size, "this table", "keep only the columns needed")
        elif not names[-1]:
            kept.append(len(names) - 1)
        types = {k: "category" if only and self._repeats(k) else np.dtype(object) for k in kept}
        with self.text() as text:
            for _ in range(header.line):
                text.readline()
            body = Body(text, header.line, self.separator, len(names), strict=bool(only))
            try:
                cells = body.cells(types)
            except pd.errors.ParserError:
                raise self._open_quote(header) from None
        table = CellTable.of([names[i] for i in kept], cells, header.line, self.separator)
        self._require_sound(table, header, body.unfinished_line)
        if not only and len(table.names) > 1:
            _refuse_notes(table)
        above = [" ".join(row.filled) for row in self.head if row.line < header.line]
        return replace(table, comments=above + body.comments, short_lines=list(body.short_lines))

    def _repeats(self, column: int) -> bool:
        """Whether a column starts with few distinct cells. It then reads quicker as categories."""
        return 2 * len({tuple(row.cells[column : column + 1]) for row in self.head}) < HEAD_LINES

    def names(self, header: Row) -> list[str]:
        """A heading, perhaps empty, for each column of the rows below."""
        below = [row.cells for row in self.below(header)]
        widths, names = [len(cells) for cells in below], header.cells
        # R's write.table gives the column of row names no heading at all.
        if set(widths) == {len(names) + 1} and any(cells[-1] for cells in below):
            names = ["", *names]
        return names + [""] * (min(widths, default=0) - len(names))

    def _open_quote(self, header: Row) -> InputError:
        with self.text() as text:
            lines = itertools.islice(enumerate(text, 1), header.line, None)
            number = next((n for n, line in lines if line.count('"') % 2), header.line + 1)
        return InputError(f"line {number}: a quote is never closed; is the file truncated?")

    def _require_sound(self, table: CellTable, header: Row, unfinished_line: str) -> None:
        """Refuse what shows that the file is cut short, shifted or in another encoding."""
        if not len(table):
            raise InputError(f"line {header.line}: there are no rows under the header")
        for name in table.names:
            if "\ufffd" in name:
                raise InputError(f"line {header.line}: {name[:60]!r} {NOT_UTF8}")
        if "\ufffd" in "".join(table.words):
            table.refuse_cells(lambda cell: "\ufffd" in cell, NOT_UTF8)
        stray = table.columns([-1])
        # Row labels have no heading either, but they are text, and every row has one.
        if not stray.names[0] and stray.mapped(lambda cell: is_number(cell) or not cell).any():
            stray.refuse(~stray.empty, "is past the last heading: the row has a cell too many")
        width = _commonest([len(row.cells) for row in (header, *self.below(header))])
        last = Row(0, split(unfinished_line, self.separator))
        if unfinished_line.strip() and not last.is_comment and len(last.cells) < width:
            raise InputError(
                f"line {table.lines[-1]} stops before its last column; is the file truncated?"
            )


def _refuse_notes(table: CellTable) -> None:
    """Where empty cells are allowed, units or a footer would pass for a sample or a gene."""
    first, last = table.words[table.codes[[0, -1]]]
    if set(first) - {""} == {"-"} and "-" not in table.rows(np.arange(1, len(table))).distinct():
        raise InputError(
            f"line {table.lines[0]} has only dashes; if it is a row of units, delete it"
        )
    is_alone = not any(last[1:]) and _PHRASE.search(last[0])
    is_note = is_alone and not any(map(_PHRASE.search, table.texts()[:-1]))
    if is_note or TOTAL.fullmatch(last[0]):
        table.complain(len(table) - 1, 0, "seems to start a note or a row of totals; delete it")


def _first_lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines with content. Those that a quoted cell joins have the last number."""
    lines, left = [], HEAD_LINES
    for line in text:
        lines.append(line)
        # A MAF may open with any number of comments.
        if line.strip() and (left < HEAD_LINES or not line.startswith("#")):
            left -= 1
        if left < 0:
            break
    number = 0
    for line in unwrapped("".join(lines)).split("\n"):
        number += 1 + line.count("\r")
        if line.strip():
            yield number, line


def _likeliest(headers: list[Row]) -> Row | None:
    """The first, though a comment comes last: cBioPortal's give the headings in other words."""
    return min(headers, key=lambda row: row.is_comment, default=None)


def _commonest(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = [line for line in lines if not line.startswith("#")] or lines

    def agreement(separator: str) -> float:
        widths = [len(split(line, separator)) for line in lines if separator in line]
        width = _commonest(widths + [1] * (len(lines) - len(widths)))
        # Spaces also stand in titles and beside other separators, so they must win clearly.
        return (width > 1) * widths.count(width) * (0.5 if separator == " " else 1)

    best = max(SEPARATORS, key=agreement)
    return best if agreement(best) else ","
