"""Finding the table in a text file or a workbook, as people and spreadsheets save it."""

import csv
import io
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import numpy as np
import pandas as pd

from scm_evam.engine.machine import require_memory
from scm_evam.files.stored.json_values import anything, list_of, mapping_of
from scm_evam.files.tables.cells import as_state, cleaned, folded, is_number
from scm_evam.files.tables.source import Source
from scm_evam.files.tables.table import Table
from scm_evam.model.errors import InputError

SEPARATORS = "\t;,| "
HEAD_LINES = 60


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @cached_property
    def headings(self) -> set[str]:
        return set(map(folded, set(self.cells)))

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def has_values(self) -> bool:
        """Whether it looks like data. One word such as T or NA may still be a heading."""
        states = sum(as_state(cell) is not None for cell in self.filled)
        return any(map(is_number, self.filled)) or 2 * states >= len(self.filled)


class Sheet:
    """The first rows, which tell the layout, and the whole table on demand."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._converted = None
        if source.kind == "xlsx":
            from scm_evam.files.tables.workbooks import sheet_as_csv

            self._converted = sheet_as_csv(source)
        elif source.kind == "records":
            self._converted = _records_as_csv(source.json)
        with self._text() as text:
            numbered = ((n, line.rstrip("\n")) for n, line in enumerate(text, 1) if line.strip())
            lines = []
            for line in numbered:  # A MAF may open with any number of comments.
                lines.append(line)
                if not line[1].startswith("#"):
                    break
            lines += itertools.islice(numbered, HEAD_LINES)
        if any("\0" in line for _, line in lines):
            raise InputError("this is binary data or UTF-16, not UTF-8 text; save it as CSV UTF-8")
        self.separator = "," if self._converted else _separator([line for _, line in lines])
        rows = (Row(number, _split(line, self.separator)) for number, line in lines)
        self.head = [row for row in rows if row.filled]
        if not self.head:
            raise InputError("the file is empty")

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        if self._converted is not None:
            yield io.StringIO(self._converted)
            return
        with self._source.stream() as stream, io.TextIOWrapper(stream, "utf-8-sig") as text:
            yield text

    def header_with(self, *names: str) -> Row | None:
        """The first row that holds all these headings."""
        wanted = set(map(folded, names))
        return next((row for row in self.head if wanted <= row.headings), None)

    def header_with_any(self, names: Sequence[str], alone: bool = False) -> Row | None:
        """The first row that holds one of these headings; by itself that is a title."""
        wanted = set(map(folded, names))
        rows = (row for row in self.head if alone or len(row.filled) > 1)
        return next((row for row in rows if not wanted.isdisjoint(row.headings)), None)

    @cached_property
    def header(self) -> Row:
        """The first row that is no title, for a table whose headings are not known beforehand."""
        width = _commonest([len(row.filled) for row in self.head])
        for row, following in itertools.pairwise(self.head):
            apart = (following.line > row.line + 1 or width <= 2) and not row.has_values
            is_title = (apart or len(row.filled) < width) and not following.has_values
            is_heading = len(row.filled) == width and following.has_values
            is_comment = row.cells[0].startswith("#") and not is_heading
            if len(row.filled) >= width - 1 and not is_title and not is_comment:
                return row
        return self.head[-1]

    def table(self, header: Row | None = None, only: Sequence[str] = ()) -> Table:
        """The rows under the header; with `only`, those of these columns that are there."""
        header = header or self.header
        names = self._names(header)
        wanted = set(map(folded, only))
        kept = [i for i, name in enumerate(names) if not only or folded(name) in wanted]
        if not kept:
            raise InputError(f"line {header.line}: the columns {', '.join(only[:3])} are needed")
        if only:  # pandas pads short rows to the first that it reads, so it reads the header too.
            cells = self._cells(header.line - 1, len(names), kept).iloc[1:]
        else:
            require_memory(24 * self._source.size, "this table", "keep only the columns needed")
            cells = self._cells(header.line, len(names), None)
        table = Table.of([names[i] for i in kept], cells, header.line, self.separator)
        if not len(table):
            raise InputError(f"line {header.line}: there are no rows under the header")
        stray = table.columns([-1])
        # Row labels have no heading either, but they are text, and every row has one.
        if not stray.names[0] and stray.mapped(lambda cell: is_number(cell) or not cell).any():
            stray.refuse(~stray.empty, "is past the last heading: the row has a cell too many")
        last = "" if self._converted else self._source.unfinished_line
        width = _commonest([len(row.cells) for row in self.head if row.line >= header.line])
        if last.strip() and last[0] != "#" and len(_split(last, self.separator)) < width:
            raise InputError(
                f"line {table.lines[-1]} stops before its last column; is the file truncated?"
            )
        return table

    def _names(self, header: Row) -> list[str]:
        """A heading, perhaps empty, for each column of the rows below."""
        below = [row.cells for row in self.head if row.line > header.line]
        names = header.cells
        # R's write.table gives the column of row names no heading at all.
        if below and all(len(cells) == len(names) + 1 and cells[-1] for cells in below):
            names = ["", *names]
        return names + [""] * (max(map(len, below), default=0) - len(names))

    def _cells(self, skipped: int, width: int, columns: list[int] | None) -> pd.DataFrame:
        with self._text() as text, warnings.catch_warnings(action="ignore"):
            for _ in range(skipped):
                text.readline()
            try:
                return pd.read_csv(
                    text,
                    sep=r"\s+" if self.separator == " " else self.separator,
                    # A stray quote in a tab-separated file must not swallow the rows after it.
                    quoting=csv.QUOTE_NONE if self.separator == "\t" else csv.QUOTE_MINIMAL,
                    names=range(width),
                    usecols=columns,
                    index_col=False,
                    dtype=np.dtype(object),
                    na_filter=False,
                    skipinitialspace=self.separator != "\t",  # For a quote after a space; slow.
                    skip_blank_lines=False,
                )
            except pd.errors.ParserError as error:
                raise InputError(_explained(str(error), skipped)) from None


def _records_as_csv(document: Any) -> str:
    records = list_of(mapping_of(anything))(document)
    text = io.StringIO()
    names = list(dict.fromkeys(name for record in records for name in record))
    writer = csv.DictWriter(text, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def _explained(complaint: str, skipped: int) -> str:
    if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", complaint):
        expected, line, seen = map(int, found.groups())
        return f"line {line + skipped} has {seen} cells, but the rows above it have {expected}"
    if found := re.search(r"inside string starting at row (\d+)", complaint):
        return f"line {int(found[1]) + skipped + 1}: a quote is never closed; is it truncated?"
    return f"the rows under line {skipped} do not fit the header: {' '.join(complaint.split())}"


def _split(line: str, separator: str) -> list[str]:
    if separator == "\t" or ('"' not in line and separator != " "):
        return [cleaned(cell) for cell in line.split(separator)]
    line = line.replace("\t", " ").strip() if separator == " " else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        cells = [line]
    return [cleaned(cell) for cell in cells]


def _commonest(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = [line for line in lines if not line.startswith("#")] or lines

    def agreement(separator: str) -> float:
        widths = [len(_split(line, separator)) for line in lines if separator in line]
        width = _commonest(widths + [1] * (len(lines) - len(widths)))
        # Spaces also stand in titles and beside other separators, so they must win clearly.
        return (width > 1) * widths.count(width) * (0.5 if separator == " " else 1)

    best = max(SEPARATORS, key=agreement)
    return best if agreement(best) else ","
