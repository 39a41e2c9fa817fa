"""Text for people. What comes from a file is never read as markup or as a control code."""

import codecs
import io
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from numbers import Real
from typing import TYPE_CHECKING, TextIO

from scm_evam.model.errors import InputError
from scm_evam.report.words import number

if TYPE_CHECKING:
    import pandas as pd

# The name of the way to write a character that an output's encoding lacks.
SPELT_OUT = "scm_evam.spelt_out"
_IN_ASCII = {
    "∫": "integral",
    "₀": "_0",
    "ᵗ": "^t",
    "²": "^2",
    "≥": ">=",
    "≤": "<=",
    "·": "*",
    "±": "+/-",
    "′": "'",
    "§": "section ",
    "…": "...",
}


def _spelt_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    match unicodedata.name(character, "").split():
        case ["GREEK", case, "LETTER", letter]:
            spelling = letter.lower().replace("lamda", "lambda")
            return spelling.title() if case == "CAPITAL" else spelling, error.start + 1
    return _IN_ASCII.get(character, _escaped(character)), error.start + 1


codecs.register_error(SPELT_OUT, _spelt_out)


def _escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()


def printable(text: str, stream: TextIO) -> str:
    text = "".join(c if c.isprintable() else _escaped(c) for c in text)
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, SPELT_OUT).decode(encoding)


def note(message: str) -> None:
    """One line beside the result, on standard error. The work goes on if nobody can be told."""
    with suppress(OSError):
        print(printable(message, sys.stderr), file=sys.stderr)


def say(text: str = "") -> None:
    with _printing():
        print("\n".join(printable(line, sys.stdout) for line in text.split("\n")))


def print_document(text: str) -> None:
    """Text for programs, which is UTF-8 whatever the encoding for people is."""
    with _printing():
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        print(text.removesuffix("\n"))


@contextmanager
def _printing() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from None


def show_table(table: "pd.DataFrame", signed: tuple[str, ...] = (), decimals: int = 4) -> None:
    """The index and the columns. Numbers in the columns named in `signed` show their sign."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object, name: str = "") -> Text:
        text = number(value, name in signed, decimals) if isinstance(value, float) else str(value)
        return Text(printable(text, sys.stdout))

    flat = table.reset_index(allow_duplicates=True)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(flat.columns):
        numeric = all(isinstance(value, Real) for value in flat.iloc[:, position])
        title = str(name) if position < table.index.nlevels else str(name).replace("_", " ")
        grid.add_column(cell(title), justify="right" if numeric else "left", overflow="fold")
    for row in flat.itertuples(index=False):
        grid.add_row(*(cell(value, name) for value, name in zip(row, flat.columns, strict=True)))
    # Into a pipe or a file, a row stays on one line.
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    with _printing():
        with console.capture() as captured:
            console.print(grid)
        print("\n".join(line.rstrip() for line in captured.get().splitlines()))
