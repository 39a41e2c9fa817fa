"""scm-evam compare"""

from typing import Annotated

import typer

import scm_evam as se
from scm_evam.cli.inputs import Source
from scm_evam.cli.output import Output, Rows
from scm_evam.cli.question import Method, Question
from scm_evam.cli.terminal import note, say, show_table
from scm_evam.cli.treatment import At, Treatment, Until
from scm_evam.model.errors import InputError
from scm_evam.report.words import number


def compare(
    source: Source,
    treatment: Treatment,
    question: Question,
    output: Output,
    target: Annotated[
        str | None,
        typer.Argument(help="The gene to set to 0, or several: 'A, B'.", show_default=False),
    ] = None,
    gene: Annotated[
        list[str] | None,
        typer.Option(
            "--gene",
            "-g",
            help="The same, as an option; it suits names such as -3p.",
            metavar="GENE",
        ),
    ] = None,
    at: At = 0,
    until: Until = None,
    method: Method = "auto",
    rows: Rows = None,
) -> None:
    """Set intervening on a gene beside conditioning on its absence."""
    genes = ", ".join(filter(None, [target, *(gene or ())]))
    if source.file and not genes:
        file = source.file if source.file.exists() else "FILE"
        raise InputError(
            f"name the gene after the file, as in: scm-evam compare {file} --gene GENE"
        )
    model = treatment.applied(source.model(question.seed), at, until)
    genes = genes or model.info["compare"]  # An example names the gene that shows the most.
    table = se.compare(model, genes, top=output.rows(rows), method=method, **question.options())
    if not table.attrs["complete"] and output.rows(rows) is None:
        note(f"There are too many genotypes for one table: these are the likeliest {len(table):,}.")

    def show() -> None:
        say(question.about(model))
        states = ", ".join(f"{name} = 0" for name in table.attrs["genes"])
        how = "exact" if table.attrs["exact"] else "simulated"
        say(f"Frequencies untreated, under do({states}), and given {states} ({how})\n")
        show_table(table)
        means = {
            name: number(sum(shares.values())) for name, shares in table.attrs["marginals"].items()
        }
        say("\nMean number of mutations: " + ", ".join(f"{k} {v}" for k, v in means.items()))
        if not table.attrs["complete"]:
            say("These are the likeliest; --rows N shows more, and -o FILE writes them all.")

    output.deliver(table, show)
    output.draw(lambda: se.plot_comparison(table))
