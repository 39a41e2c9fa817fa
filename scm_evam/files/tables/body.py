"""The lines under a header, checked on their way to pandas.

pandas does not report a row with a cell too many when it keeps only some columns, and in a MAF
such a row puts its cells under the wrong headings.
"""

import csv
import io
import re
from typing import IO, Any

import numpy as np
import pandas as pd

from scm_evam.files.tables.cells import split, unwrapped
from scm_evam.model.errors import InputError

_BLOCK = 1 << 18
# A sample may be called #12, so the mark alone does not make a comment.
_COMMENT = re.compile(r"#\s*\w+\s*:|# \D")


class Body(io.TextIOBase):
    """With `strict`, even an empty cell past the last column is refused."""

    def __init__(self, text: IO[str], line: int, separator: str, width: int, strict: bool) -> None:
        self._text, self._line, self._separator = text, line, separator
        self._width, self._strict = width, strict
        # pandas takes the width from the first row that it reads.
        self._first_row = separator.join("#" * width) + "\n"
        self.comments: list[str] = []
        self.unfinished_line = ""
        self.short_lines: dict[int, int] = {}
        self._has_empty_last_cell = False

    def cells(self, types: dict[int, Any]) -> pd.DataFrame:
        """These columns, with a row for each line. An empty line or a comment is a lone #."""
        return pd.read_csv(
            self,
            sep=r"\s+" if self._separator == " " else self._separator,
            # A stray quote in a tab-separated file must not swallow the rows after it.
            quoting=csv.QUOTE_NONE if self._separator == "\t" else csv.QUOTE_MINIMAL,
            names=range(self._width),
            usecols=list(types),
            index_col=False,
            dtype=types,
            na_filter=False,
            skipinitialspace=self._separator != "\t",  # For a quote after a space; slow.
            skip_blank_lines=False,
        ).iloc[1:]

    def read(self, size: int | None = -1, /) -> str:
        first_row, self._first_row = self._first_row, ""
        # Files that were joined may each have a byte-order mark.
        block = (self._text.read(_BLOCK) + self._text.readline()).replace("\ufeff", "")
        if not block:
            if self._strict and self._has_empty_last_cell:
                self._refuse_short_row()
            return first_row
        if not block.endswith("\n"):
            self.unfinished_line = block.rpartition("\n")[2]
            block += "\n"
        if self._separator == " ":
            block = block.replace("\t", " ")
        self._has_empty_last_cell = (
            self._has_empty_last_cell or self._separator + "\n" in block[:9999]
        )
        count, unusual = self._survey(block)
        if unusual and self._separator == "\t" and '"' in block:
            block = unwrapped(block).replace("\r", " ")
            _, unusual = self._survey(block)
        if unusual:
            lines = block.split("\n")
            for row in unusual:
                lines[row] = self._checked(lines[row], self._line + row + 1)
            block = "\n".join(lines)
        self._line += count
        return first_row + block

    def _survey(self, block: str) -> tuple[int, list[int]]:
        """The number of lines, and those that start with # or have not the usual separators."""
        content = np.frombuffer(block.encode(), np.uint8)
        starts = np.append(0, np.flatnonzero(content == ord("\n"))[:-1] + 1)
        is_separator = (content == ord(self._separator)).view(np.uint8)
        # Sums in one byte wrap around, but they are several times quicker.
        separators = np.add.reduceat(is_separator, starts, dtype=np.uint8)
        unusual = (separators != (self._width - 1) % 256) | (content[starts] == ord("#"))
        return len(starts), np.flatnonzero(unusual).tolist()

    def _refuse_short_row(self) -> None:
        """Some writers leave off empty last cells. One row alone that does has lost a cell."""
        if len(short := [(n, width) for n, width in self.short_lines.items() if width > 1]) == 1:
            raise InputError(
                f"line {short[0][0]} has {short[0][1]} cells, but the other rows have "
                f"{self._width}; look for a cell that was deleted, or is the file truncated?"
            )

    def _checked(self, line: str, number: int) -> str:
        if _COMMENT.match(line):
            self.comments.append(line)
            return "#"
        if line.count(self._separator) >= self._width:
            cells = split(line, self._separator)
            surplus = cells[self._width :]
            if (surplus and self._strict) or "".join(surplus).strip():
                raise InputError(
                    f"line {number} has {len(cells)} cells, but the table has {self._width} "
                    "columns; look for a separator inside a cell, or for files that were joined"
                )
        elif (width := line.count(self._separator) + 1) < self._width and line[:1] != "#":
            self.short_lines[number] = width
        return line if line.strip(" \xa0") else "#"
