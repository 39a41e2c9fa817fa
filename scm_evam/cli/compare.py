"""scm-evam compare"""

from typing import Annotated

import typer

from scm_evam.cli.inputs import InputOptions
from scm_evam.cli.output import Output, Rows, note_cut
from scm_evam.cli.parsing import sampling_time
from scm_evam.cli.question import Method, TumourOptions
from scm_evam.cli.terminal import say, show_table
from scm_evam.cli.treatment import At, Treatment, Until
from scm_evam.model.errors import InputError
from scm_evam.report import words


def compare(
    source: InputOptions,
    treatment: Treatment,
    tumours: TumourOptions,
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
    from scm_evam.analysis.comparison import comparison_of
    from scm_evam.analysis.competing_clones import able_to_grow
    from scm_evam.workflow.loading import Provenance

    genes = ", ".join(filter(None, [target, *(gene or ())]))
    if source.file and not genes:
        file = source.file if source.file.exists() else "FILE"
        raise InputError(
            f"name the gene after the file, as in: scm-evam compare {file} --gene GENE"
        )
    time, computation = sampling_time(tumours.time), tumours.computation(method)
    population = tumours.growth()
    content = source.read(*output.files)
    genes = genes or Provenance.of(content).telling_gene or ""
    model, most = treatment.applied(source, content, at, until, tumours.seed), output.rows(rows)
    model = able_to_grow(model, population)
    comparison = comparison_of(model, genes, time, tumours.start, most, computation, population)
    if not comparison.complete and most is None:
        note_cut(len(comparison.table))

    def show() -> None:
        say(tumours.heading(model))
        states = ", ".join(f"{name} = 0" for name in comparison.genes)
        how = "exact" if comparison.exact else "simulated"
        say(f"Frequencies untreated, under do({states}), and given {states} ({how})\n")
        show_table(comparison.table)
        means = (
            f"{name} {words.number(mean)}" for name, mean in comparison.marginals.sum().items()
        )
        say(f"\nMean number of mutations: {', '.join(means)}")
        if not comparison.complete:
            say("These are the likeliest; --rows N shows more, and -o FILE writes them all.")

    basis = words.from_members(model, population)
    output.deliver(comparison.table, show, *basis, *words.doubts(model))
    if output.plot:
        from scm_evam.report.plots.comparison import draw_comparison

        output.draw(lambda: draw_comparison(comparison, caveats=basis))
