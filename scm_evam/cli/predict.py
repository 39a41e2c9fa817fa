"""scm-evam predict"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.inputs import Source
from scm_evam.cli.output import Output, Rows
from scm_evam.cli.question import Method, Question
from scm_evam.cli.terminal import say, show_table
from scm_evam.cli.treatment import At, Treatment, Until
from scm_evam.model.errors import InputError
from scm_evam.report.words import exactness, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def predict(
    source: Source,
    treatment: Treatment,
    question: Question,
    output: Output,
    at: At = 0,
    until: Until = None,
    method: Method = "auto",
    rows: Rows = None,
    by_gene: Annotated[
        bool, typer.Option("--by-gene", help="The frequency of each gene, not of each genotype.")
    ] = False,
    hitting: Annotated[
        bool,
        typer.Option("--hitting", help="The probability of ever passing through each genotype."),
    ] = False,
    since: Annotated[float, typer.Option(help="Count hits from then on.", metavar="TIME")] = 0,
    observed: Annotated[
        str | None,
        typer.Option(
            help="Counterfactual: what would have become of this tumour.", metavar="GENOTYPE"
        ),
    ] = None,
) -> None:
    """Predict the genotypes, with or without a treatment.

    --plot draws the likeliest paths; for a late treatment, the outcome over time.
    """
    if observed is not None and output.plot:
        raise InputError("--observed has no picture; --start draws the paths from that genotype")
    model = source.model(question.seed)
    treated, options = treatment.applied(model, at, until), question.options()
    if hitting or since:
        if by_gene or observed is not None or question.time or method == "simulate":
            raise InputError("--hitting takes no --by-gene, --observed, --time or simulation")
        outcome = se.compile(treated, question.start).hitting(since)
    elif observed is not None:
        if question.time or method == "exact":
            raise InputError("--observed is simulated, with the tumour's own time of sampling")
        outcome = se.counterfactual(model, observed, treated=treated, **options)
    else:
        outcome = se.predict(treated, method=method, **options)
    most = output.rows(rows)
    table = outcome.marginals().to_frame() if by_gene else outcome.to_frame(most)
    if outcome.exact or by_gene:
        table = table[[outcome.name]]

    def show() -> None:
        say(question.about(treated))
        had = "" if observed is None else f", had the tumour observed as {observed} been so treated"
        subject = "gene" if by_gene else "genotype"
        how = exactness(outcome.draws, outcome.heuristic)
        say(f"{outcome.name.capitalize()} of each {subject}{had} ({how})\n")
        show_table(table)
        if not by_gene and len(table) - outcome.can_go_extinct == most:
            say("\nThese are the highest; --rows N shows more, and -o FILE writes them all.")
        if not (hitting or since):
            extinct = f"; extinct: {number(outcome.extinct)}" * outcome.can_go_extinct
            say(f"\nMean number of mutations: {number(outcome.carriers().sum())}{extinct}")
            if late := [entry.at for entry in treated.interventions if entry.at]:
                say(f"A tumour that is sampled before time {min(late):g} misses what begins then.")

    output.deliver(table, show)
    output.draw(lambda: _picture(model, treated, question))


def _picture(model: "se.SCM", treated: "se.SCM", question: Question) -> "Axes":
    """Paths, or the course over time where the treatment has a schedule."""
    if not any(branch.is_scheduled for branch in treated.branches):
        return se.plot_paths(model, treated if treated != model else None, start=question.start)
    options: dict[str, Any] = {"start": question.start, "seed": question.seed}
    if len(treated.interventions) == 1 and not model.interventions:
        (entry,) = treated.interventions
        hit = entry.intervention
        if isinstance(hit, se.Kill | se.Inactivate) and len(hit.genes) == 1 and not entry.until:
            return se.plot_course(model, hit.genes, at=entry.at, **options)
    return se.plot_course(model if treated != model else model.untreated, treated, **options)
