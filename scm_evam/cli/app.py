"""The program: its commands, and how it ends."""

import gc
import logging
import re
from collections.abc import Sequence
from functools import cache
from typing import Annotated

import typer

import scm_evam as se
from scm_evam.cli.compare import compare
from scm_evam.cli.evaluate import evaluate
from scm_evam.cli.export import export
from scm_evam.cli.fit import fit
from scm_evam.cli.groups import with_groups
from scm_evam.cli.predict import predict
from scm_evam.cli.rank import rank
from scm_evam.cli.report import report
from scm_evam.cli.show import show
from scm_evam.cli.terminal import note
from scm_evam.model.errors import InputError

_RENAMED = {"scale": "rate_scale"}

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
for command in (rank, predict, compare, show, export, fit, report, evaluate):
    app.command()(with_groups(command))


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """What happens to a tumour's evolution if we target a gene, and which should we target?

    Try "scm-evam rank", which runs on a built-in example, and then give it a model or a cohort.
    """
    if version:
        typer.echo(f"scm-evam {se.__version__}")
    elif context.invoked_subcommand is None:
        typer.echo(context.get_help())


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(_with_flags(record.getMessage()))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run, and give the exit status: 2, after one line, for bad input."""
    library = logging.getLogger("scm_evam")
    library.handlers = [_Notes()]
    library.setLevel(logging.INFO)
    try:
        return app(arguments, prog_name="scm-evam", standalone_mode=False) or 0
    except InputError as error:
        note(f"error: {_with_flags(str(error))}")
    except typer.TyperException as error:
        dashed = re.match(r"No such option: -\d", message := error.format_message())
        note(f"error: {message}" + "; write a gene such as -8p as --gene=-8p" * bool(dashed))
    except MemoryError:
        note("error: this needs more memory than the machine has free; use fewer genes")
    return 2


def run() -> int:
    """`main` as a whole process, in which looking for garbage among the imports is wasted time."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def _with_flags(message: str) -> str:
    """The library asks for `step_weights=`, which is `--step-weights` here."""

    def flag(match: re.Match[str]) -> str:
        candidate = "--" + _RENAMED.get(match[1], match[1]).replace("_", "-")
        value = f" {match[2].strip(chr(34) + chr(39))}" if match[2] else ""
        return candidate + value if candidate in _flags() else match[0]

    return re.sub(r"""(?<![\w'"/-])([a-z_]+)=("\w+"|'\w+'|\w+)?""", flag, message)


@cache
def _flags() -> set[str]:
    commands = typer.main.get_group(app).commands.values()
    return {flag for command in commands for option in command.params for flag in option.opts}
