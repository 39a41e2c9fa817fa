"""Where a result goes: the terminal, JSON, a file, a picture."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scm_evam.cli.terminal import note, print_document, say
from scm_evam.model.errors import InputError
from scm_evam.report.words import joined

if TYPE_CHECKING:
    import pandas as pd

PANEL = "Output"
# Of a table with too many genotypes for a file.
ROWS_KEPT = 100_000


def output_option(help: str, *flags: str, suffixes: tuple[str, ...] = ()) -> Any:
    """A file to write. It is checked before the work, which may be long."""

    def checked(path: Path | None) -> Path | None:
        if path and (obstacle := _obstacle_to(path)):
            raise InputError(f"{path}: cannot write here: {obstacle}")
        if path and suffixes and path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: end the name with {joined(suffixes, 'or')}")
        return path

    help += f": {joined(suffixes, 'or')}." if suffixes else "."
    flags = flags or ("--output", "-o")
    return typer.Option(*flags, help=help, callback=checked, rich_help_panel=PANEL, metavar="FILE")


def _obstacle_to(path: Path) -> str | None:
    if path.is_dir():
        return "it is a folder"
    if not path.parent.is_dir():
        return f"there is no folder {path.parent}"
    if not os.access(Path(os.path.realpath(path)).parent, os.W_OK):
        return "its folder is read-only"
    return None


def require_inputs_kept(*outputs: Path | None) -> None:
    """Call it between reading and the long work. Writing would be refused too, but only then."""
    from scm_evam.files.tables.input_file import require_not_read

    for path in filter(None, outputs):
        require_not_read(path)


def note_cut(rows: int) -> None:
    note(f"There are too many genotypes for one table: it has the {rows:,} that matter most.")


Json = Annotated[
    bool,
    typer.Option("--json", help="Print a list of records and nothing else.", rich_help_panel=PANEL),
]
Plot = Annotated[
    Path | None, output_option("Also draw it", "--plot", suffixes=(".png", ".svg", ".pdf"))
]
Rows = Annotated[
    int | None,
    typer.Option(
        min=1,
        help="Keep the likeliest genotypes only. By default 20 on the terminal, and in a file "
        "all, or 100,000 of over 4 million.",
        rich_help_panel=PANEL,
    ),
]


@dataclass(frozen=True)
class Output:
    json: Json = False
    output: Annotated[
        Path | None, output_option("Write the table", suffixes=(".csv", ".tsv", ".json", ".xlsx"))
    ] = None
    plot: Plot = None

    @property
    def files(self) -> tuple[Path | None, ...]:
        return self.output, self.plot

    @property
    def for_people(self) -> bool:
        return not (self.json or self.output)

    def rows(self, asked: int | None) -> int | None:
        return asked or (20 if self.for_people else None)

    def deliver(self, table: "pd.DataFrame", show: Callable[[], None], *caveats: str) -> None:
        """`show` prints the result for people. The `caveats` follow it, wherever it goes."""
        if self.for_people:
            show()
        else:
            from scm_evam.files.results import as_json_records, write_table

            if self.output:
                write_table(table, self.output)
                note(f"Wrote {self.output}.")
            if self.json:
                print_document(as_json_records(table))
        for caveat in caveats:
            (say if self.for_people else note)(caveat)

    def draw(self, plot: Callable[[], Any]) -> None:
        """`plot` makes the axes, and is called only if a picture is wanted."""
        if self.plot:
            from scm_evam.report.plots.saving import save_plot

            save_plot(plot, self.plot)
            note(f"Wrote {self.plot}.")
