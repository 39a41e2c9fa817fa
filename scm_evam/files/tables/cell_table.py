"""A table of text cells that knows the place of each, and turns them into values."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scm_evam.files.tables.cells import as_number, as_state, cleaned, folded, is_text
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, Ints

NOT_BINARY = "is not 0 or 1"
_UNREADABLE = -2
# An empty cell, a Markdown fence or a comment, though not a spreadsheet's error such as #DIV/0!.
_NO_ROW = re.compile(r"|`{3}|#(?!N/A$|[A-Z/0]+[!?]$).*")
_PLAIN = re.compile(r"[\w.#+-]*", re.ASCII)  # One look spares cleaning 100,000 names.
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True, eq=False)
class CellTable:
    """`codes` has a row for each line and points into `words`, so each text is looked at once."""

    names: list[str]
    codes: Ints
    words: NDArray[np.object_]
    lines: Ints
    header_line: int
    separator: str
    unit: str = "line"
    comments: Sequence[str] = ()
    empty_lines: Sequence[int] = ()
    short_lines: Sequence[int] = ()

    @classmethod
    def of(
        cls, names: list[str], cells: pd.DataFrame, header_line: int, separator: str
    ) -> "CellTable":
        """From the raw cells under a header, less comments and empty rows and columns."""
        codes, words = _coded([column.values for _, column in cells.items()])
        lines = header_line + 1 + np.arange(len(codes))
        table = cls(names, codes, words, lines, header_line, separator)
        filled = ~table.empty
        rows = np.asarray(filled[:, 1:].any(axis=1))
        empty_lines = lines[~rows & ~filled[:, 0]].tolist()
        lone = table.columns([0]).rows(~rows)
        rows[~rows] = lone.mapped(lambda word: not _NO_ROW.fullmatch(word))[:, 0]
        rows[table._repeated_headers()] = False
        used = [i for i, name in enumerate(names) if name or filled[rows, i].any()]
        return replace(table.rows(rows).columns(used), empty_lines=empty_lines)

    def _repeated_headers(self) -> list[int]:
        """The rows at which another file was joined on."""
        for column, name in enumerate(self.names):
            if is_text(name):
                rows = np.flatnonzero((self.words == name)[self.codes[:, column]])
                return rows[(self.words[self.codes[rows]] == self.names).all(axis=1)].tolist()
        return []

    @classmethod
    def of_columns(cls, columns: dict[str, list[str]], lines: Sequence[int] = ()) -> "CellTable":
        """From parallel lists. Without `lines`, complaints count their rows."""
        if len(lengths := {len(column) for column in columns.values()}) != 1 or 0 in lengths:
            raise InputError(f"{', '.join(columns) or 'its columns'} must be lists of one length")
        codes, words = _coded([np.array(column, dtype=object) for column in columns.values()])
        numbers = np.array(lines) if lines else 1 + np.arange(len(codes))
        return cls(list(columns), codes, words, numbers, 0, ",", "line" if lines else "row")

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, kept: Bools | Ints) -> "CellTable":
        if kept.dtype == bool and kept.all():
            return self
        return replace(self, codes=self.codes[kept], lines=self.lines[kept])

    def with_empty_rows(self, lines: Sequence[int]) -> "CellTable":
        """With rows of empty cells put back at these lines."""
        words = self.words if "" in self.words else np.append(self.words, "")
        at = np.searchsorted(self.lines, lines)
        codes = np.insert(self.codes, at, words.tolist().index(""), axis=0)
        return replace(self, codes=codes, words=words, lines=np.insert(self.lines, at, lines))

    def columns(self, kept: Sequence[int]) -> "CellTable":
        if list(kept) == list(range(len(self.names))):
            return self
        # A single column is a view, since a MAF's are long and are asked for often.
        codes = self.codes[:, kept[0], None] if len(kept) == 1 else self.codes.T[list(kept)].T
        return replace(self, names=[self.names[i] for i in kept], codes=codes)

    def reworded(self, change: Callable[[str], str]) -> "CellTable":
        words = self.words.copy()
        words[self._used] = [change(word) for word in self.distinct()]
        return replace(self, words=words)

    def starting_with(self, column: int) -> "CellTable":
        return self.columns(sorted(range(len(self.names)), key=lambda other: other != column))

    def without(self, *headings: str) -> "CellTable":
        unwanted = set(map(folded, headings))
        return self.columns([i for i, n in enumerate(self.names) if folded(n) not in unwanted])

    def find(self, *headings: str) -> int | None:
        """The column with the first of these headings that the table has."""
        names = [folded(name) for name in self.names]
        for heading in headings:
            if names.count(folded(heading)) > 1:
                raise InputError(f"line {self.header_line}: two columns are called {heading!r}")
            if folded(heading) in names:
                return names.index(folded(heading))
        return None

    def column(self, *headings: str) -> "CellTable":
        """The same column as a table of its own. Raises InputError if there is none."""
        found = self.find(*headings)
        if found is None:
            usual = " or ".join(headings[:4])
            raise InputError(f"line {self.header_line}: there is no column {usual}")
        return self.columns([found])

    def unused(self, used: Collection[int | None]) -> list[str]:
        """A remark that names the other columns, if there are any."""
        left = [repr(name) for k, name in enumerate(self.names) if name and k not in used]
        return [f"not used: {', '.join(left)}"] if left else []

    @property
    def empty(self) -> Bools:
        return (self.words == "")[self.codes]

    def texts(self) -> list[str]:
        """The cells of the first column."""
        return self.words[self.codes[:, 0]].tolist()

    def factorised(self) -> tuple[list[str], Ints]:
        """The distinct cells of the first column as they come, and which of them each row has."""
        which, codes = pd.factorize(self.codes[:, 0], size_hint=256)
        return self.words[codes].tolist(), which

    def distinct(self) -> list[str]:
        return self.words[self._used].tolist()

    @cached_property
    def _used(self) -> Bools:
        used = np.zeros(len(self.words), dtype=bool)
        used[self.codes] = True
        return used

    def mapped(self, meaning: Callable[[str], Any], dtype: type = bool) -> NDArray[Any]:
        """The meaning of every cell."""
        used = self._used
        meanings: NDArray[Any] = np.zeros(len(self.words), dtype=dtype)
        meanings[used] = [meaning(word) for word in self.words[used]]
        return meanings[self.codes]

    def refuse(self, bad: Bools, complaint: str) -> None:
        """Raise InputError for the first cell that is flagged, if any."""
        if bad.any():
            self.complain(*divmod(int(bad.argmax()), len(self.names)), complaint)

    def refuse_cells(self, is_bad: Callable[[str], Any], complaint: str) -> None:
        """The same for the first cell whose text is bad."""
        if any(map(is_bad, self.distinct())):
            self.refuse(self.mapped(lambda cell: bool(is_bad(cell))), complaint)

    def complain(self, row: int, column: int, complaint: str) -> NoReturn:
        word, name = self.words[self.codes[row, column]], self.names[column]
        heading = f"column {name!r}" if name else "unnamed column"
        cell = repr(word[:60]) if word else "an empty cell"
        raise InputError(f"{self.unit} {self.lines[row]}, {heading}: {cell} ", complaint)

    def states(
        self, meaning: Callable[[str], int | None] = as_state, complaint: str = NOT_BINARY
    ) -> NDArray[np.int8]:
        """Every cell as 0, 1 or NOT_PROFILED. A cell whose meaning is None is refused."""
        states = self.mapped(lambda c: _UNREADABLE if (s := meaning(c)) is None else s, np.int8)
        self.refuse(states == _UNREADABLE, complaint)
        return states

    def numbers(self) -> Floats:
        """Every cell as a number. A comma is a decimal mark where it can be nothing else."""
        values = self.mapped(as_number, float)
        self.refuse(np.isnan(values), "is not a number")
        words = self.distinct()
        commas = [word for word in words if "," in word]
        mixed = commas and any("." in word for word in words)
        if mixed or (commas and self.separator != ";" and all(map(THOUSANDS.fullmatch, commas))):
            self.refuse_cells(
                lambda word: "," in word,
                "may hold a decimal comma or a mark for thousands; use decimal points alone",
            )
        return values

    def whole_numbers(self) -> Ints:
        """The cells of a single column as whole numbers of 0 or more."""
        values = self.numbers()
        self.refuse_cells(THOUSANDS.fullmatch, "is not plain digits")
        whole = (values >= 0) & (values < 2**53) & (values == np.floor(values))
        self.refuse(~whole, "is not a whole number of 0 or more")
        return values[:, 0].astype(np.intp)


def _coded(columns: list[Any]) -> tuple[Ints, NDArray[np.object_]]:
    """A code for each cell, and the cleaned text of each code."""
    codes = np.empty((len(columns[0]), len(columns)), dtype=np.intp, order="F")
    code_of: dict[str, int] = {}
    for k, column in enumerate(columns):
        if isinstance(column, pd.Categorical):
            which, texts = column.codes, column.categories
        else:
            which, texts = pd.factorize(column, size_hint=256)
        words = texts.tolist()
        words = words if _PLAIN.fullmatch("".join(words)) else map(cleaned, words)
        known = [code_of.setdefault(word, len(code_of)) for word in words]
        codes[:, k] = np.array(known, dtype=np.intp)[which]
    return codes, np.array(list(code_of), dtype=object)
