"""Text for people. What comes from a file is never read as markup or as a control code."""

import sys
from numbers import Real
from typing import TYPE_CHECKING

from scm_evam.report.words import number

if TYPE_CHECKING:
    import pandas as pd


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def note(message: str) -> None:
    """One line beside the result, on standard error."""
    print(printable(message), file=sys.stderr)


def say(text: str = "") -> None:
    for line in text.split("\n"):
        print(printable(line))


def show_table(table: "pd.DataFrame", signed: tuple[str, ...] = ()) -> None:
    """The index and the columns. Numbers in the columns named in `signed` show their sign."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object, name: str) -> Text:
        text = number(value, name in signed) if isinstance(value, float) else str(value)
        return Text(printable(text))

    flat = table.reset_index(allow_duplicates=True)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(flat.columns):
        numeric = all(isinstance(value, Real) for value in flat.iloc[:, position])
        title = str(name) if position < table.index.nlevels else str(name).replace("_", " ")
        grid.add_column(
            Text(printable(title)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in flat.itertuples(index=False):
        grid.add_row(*(cell(value, name) for value, name in zip(row, flat.columns, strict=True)))
    # Into a pipe or a file, a row stays on one line.
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
