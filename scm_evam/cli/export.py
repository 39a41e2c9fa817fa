"""scm-evam export"""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from scm_evam.cli.inputs import InputOptions
from scm_evam.cli.output import output_option
from scm_evam.cli.terminal import note, print_document
from scm_evam.cli.treatment import At, Treatment, Until
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.report import words

_FORMATS = ("graphml", "dot", "dagitty", "xmlbif", "json")
_OTHER_SUFFIXES = {"gv": "dot"}


def export(
    source: InputOptions,
    treatment: Treatment,
    at: At = 0,
    until: Until = None,
    to: Annotated[
        str | None,
        typer.Option(
            help="A graph (graphml, dot, dagitty), a pgmpy network (xmlbif) or the model (json). "
            "By default the suffix of -o, or dot.",
            metavar="FORMAT",
        ),
    ] = None,
    view: Annotated[
        str | None,
        typer.Option(
            help="The graph: genes, individual, structural (the one for d-separation, and the "
            "default for dagitty), or observed (only what a clinic can see). "
            "The network: full or observed.",
            metavar="NAME",
        ),
    ] = None,
    output: Annotated[Path | None, output_option("Write a file instead of printing")] = None,
) -> None:
    """Write the causal graph, the Bayesian network or the model for other tools."""
    from scm_evam.files.models.reading import as_json
    from scm_evam.files.tables.atomic import write_atomically
    from scm_evam_adapters import export as as_text

    if source.format in _FORMATS[:-1]:  # Nothing is read from these, so the output is meant.
        to, source = source.format, replace(source, format=None)
    suffix = output.suffix[1:].lower() if output else "dot"
    if to is None and _OTHER_SUFFIXES.get(suffix, suffix) not in _FORMATS:
        raise InputError(
            f"{output}: its suffix names no format; add --to {'|'.join(_FORMATS)}, "
            "or draw it with show --plot"
        )
    chosen = checked_choice(to or _OTHER_SUFFIXES.get(suffix, suffix), "--to", _FORMATS)
    model = treatment.applied(source, source.read(output), at, until)
    text = _in_ascii(as_json(model)) if chosen == "json" else as_text(model, chosen, view)
    if output:
        write_atomically(output, text)
        note(f"Wrote {output}.")
    else:
        print_document(text)
    if chosen != "json":
        for caveat in words.from_best(model, "The exported variables and edges"):
            note(caveat)
    elif len(model.members) > 1:
        note(f"The export holds all {len(model.members):,} members of the ensemble.")


def _in_ascii(text: str) -> str:
    """The same JSON, which then reads alike in whatever encoding its reader assumes."""
    return re.sub(r"[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], text)
