"""Where a result goes: the terminal, JSON, a file, a picture."""

import itertools
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scm_evam.cli import parsing
from scm_evam.cli.terminal import note
from scm_evam.model.errors import InputError
from scm_evam.report.words import listed

if TYPE_CHECKING:
    import pandas as pd

PANEL = "Output"


def output_option(help: str, *flags: str, suffixes: tuple[str, ...] = ()) -> Any:
    """A file to write. It is checked before the work, which may be long."""

    def checked(path: Path | None) -> Path | None:
        if path and (path.is_dir() or not path.parent.is_dir()):
            cause = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
            raise InputError(f"{path}: cannot write here: {cause}")
        if path and suffixes and path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: end the name with {listed(suffixes, 'or')}")
        return path

    help += f": {listed(suffixes, 'or')}." if suffixes else "."
    flags = flags or ("--output", "-o")
    return typer.Option(*flags, help=help, callback=checked, rich_help_panel=PANEL, metavar="FILE")


def require_inputs_kept(options: Mapping[str, Any]) -> None:
    """No file that a command reads is one that it writes."""
    named = [options.get(name) for name in ("file", "cohort", "samples")]
    inputs = [path for path in named if isinstance(path, Path)]
    inputs += map(Path, parsing.listed(options.get("truths")))
    for output, path in itertools.product(map(options.get, ("output", "plot")), inputs):
        if output and output.exists() and path.exists() and output.samefile(path):
            raise InputError(
                f"{output}: this is an input, which would be lost; choose another name"
            )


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
        help="Keep the likeliest genotypes only. By default 20 on the terminal, and all in a file.",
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
    def for_people(self) -> bool:
        return not (self.json or self.output)

    def rows(self, asked: int | None) -> int | None:
        return asked or (20 if self.for_people else None)

    def deliver(self, table: "pd.DataFrame", show: Callable[[], None]) -> None:
        """`show` prints the result for people."""
        if self.output:
            from scm_evam.files.tables.results import write_table

            write_table(table, self.output)
            note(f"Wrote {self.output}.")
        if self.json:
            print_records(table)
        elif not self.output:
            show()

    def draw(self, plot: Callable[[], Any]) -> None:
        """`plot` makes the axes, and is called only if a picture is wanted."""
        if self.plot:
            from scm_evam.report.plots.saving import save_plot

            save_plot(plot, self.plot)
            note(f"Wrote {self.plot}.")


def print_records(table: "pd.DataFrame") -> None:
    flat = table.reset_index(drop=not any(table.index.names))
    records = flat.astype(object).where(flat.notna(), None).to_dict("records")
    print("[" + ",\n ".join(map(json.dumps, records)) + "]")
