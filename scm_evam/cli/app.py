"""The program: its commands, and how it ends."""

import logging
import re
from collections.abc import Sequence
from typing import Annotated

import typer

import scm_evam as se
from scm_evam.cli.check import check
from scm_evam.cli.compare import compare
from scm_evam.cli.evaluate import evaluate
from scm_evam.cli.export import export
from scm_evam.cli.fit import fit
from scm_evam.cli.groups import with_groups
from scm_evam.cli.next_mutations import next_mutations
from scm_evam.cli.predict import predict
from scm_evam.cli.process import as_process
from scm_evam.cli.program import app, with_flags
from scm_evam.cli.rank import rank
from scm_evam.cli.report import report
from scm_evam.cli.serve import serve
from scm_evam.cli.show import show
from scm_evam.cli.terminal import note, say
from scm_evam.model.errors import InputError

_COMMANDS = (
    rank,
    predict,
    next_mutations,
    compare,
    show,
    export,
    fit,
    check,
    report,
    evaluate,
    serve,
)
_RENAMED = {"next_mutations": "next", "serve": "app"}

for command in _COMMANDS:
    app.command(_RENAMED.get(command.__name__, command.__name__))(with_groups(command))


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """What happens to a tumour's evolution if we target a gene, and which should we target?

    Try "scm-evam rank", which runs on a built-in example, and then give it a model or a cohort.
    "scm-evam app" does the same in a web browser.
    """
    if version:
        say(f"scm-evam {se.__version__}")
    elif context.invoked_subcommand is None:
        typer.echo(context.get_help())


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = str(with_flags(record.msg))
        note(text % tuple(map(with_flags, record.args)) if record.args else text)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run, and give the exit status: 2, after one line, for bad input or a failed write."""
    library = logging.getLogger("scm_evam")
    library.handlers = [_Notes()]
    library.setLevel(logging.INFO)
    try:
        return app(arguments, prog_name="scm-evam", standalone_mode=False) or 0
    except InputError as error:
        note(f"error: {with_flags(error.message)}")
    except typer.TyperException as error:
        message = error.format_message()
        if re.match(r"No such option: -\d", message):
            message += "; write a gene such as -8p as --gene=-8p"
        note(f"error: {message}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        note(f"error: {place}{error.strerror or error}")
    except MemoryError:
        note("error: this needs more memory than the machine has free; use fewer genes")
    return 2


def run() -> int:
    """The entry point of `scm-evam`."""
    return as_process(main)
