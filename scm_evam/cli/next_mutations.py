"""scm-evam next"""

from typing import Annotated

import typer

import scm_evam as se
from scm_evam.cli.inputs import InputOptions
from scm_evam.cli.output import Output
from scm_evam.cli.question import Seed, Start
from scm_evam.cli.terminal import say, show_table
from scm_evam.cli.treatment import Treatment
from scm_evam.model.errors import InputError
from scm_evam.report import words

_SHOWN_OF_ONE, _SHOWN_OF_MANY = 10, 1


def next_mutations(
    source: InputOptions,
    treatment: Treatment,
    output: Output,
    start: Start = None,
    rows: Annotated[
        int | None, typer.Option(help="So many mutations for each tumour.", metavar="N", min=1)
    ] = None,
    seed: Seed = 0,
) -> None:
    """Predict each tumour's next mutation.

    The tumours are those of the file, or of a model's --cohort, or the one given by --start.
    """
    if output.plot:
        raise InputError("the next mutations have no picture; predict --plot draws the paths")
    content = source.read(*output.files)
    tumours = source.given_cohort if isinstance(content, se.SCM) else content
    if start is not None or tumours is None:
        tumours = start or "WT"
    elif isinstance(tumours, tuple):
        raise InputError("of several files, name the tumour with --start, or fit a model first")
    model = treatment.applied(source, content, 0, None, seed)
    table = se.next_mutations(model, tumours)
    if rows is None and output.for_people:
        rows = _SHOWN_OF_ONE if table["tumour"].nunique() == 1 else _SHOWN_OF_MANY
    kept = table.groupby("tumour").head(rows or len(table)).set_index("tumour")

    def show() -> None:
        if table.empty:
            say("No further mutation can be gained.")
            return
        say("The chance of each mutation to come next\n")
        show_table(kept)
        if len(kept) < len(table):
            say("\nThese are the likeliest; --rows N shows more, and -o FILE writes them all.")

    output.deliver(kept, show, *words.from_members(model), *words.doubts(model))
