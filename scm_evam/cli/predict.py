"""scm-evam predict"""

import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.inputs import InputOptions
from scm_evam.cli.output import ROWS_KEPT, Output, Rows, note_cut
from scm_evam.cli.parsing import STATIONARY, sampling_time
from scm_evam.cli.question import Method, TumourOptions
from scm_evam.cli.terminal import say, show_table
from scm_evam.cli.treatment import At, Treatment, Until
from scm_evam.model.errors import InputError
from scm_evam.report import words

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


def predict(
    source: InputOptions,
    treatment: Treatment,
    tumours: TumourOptions,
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

    --plot draws the likeliest paths; for a late treatment or a reversible model, the outcome over
    time; with --population, one tumour's clones.
    """
    from scm_evam.analysis.comparison import MOST_ROWS
    from scm_evam.analysis.competing_clones import able_to_grow
    from scm_evam.analysis.probabilities import hitting as hitting_probabilities

    hitting, options = hitting or bool(since), tumours.options()
    population = options.get("population")
    if observed is not None and output.plot:
        raise InputError("--observed has no picture; --start draws the paths from that genotype")
    if hitting and (by_gene or observed is not None or tumours.time or method == "simulate"):
        raise InputError("--hitting takes no --by-gene, --observed, --time or simulation")
    if observed is not None and (tumours.time or method == "exact"):
        raise InputError("--observed is simulated, with the tumour's own time of sampling")
    times = options["time"] if isinstance(options.get("time"), list) else []
    if population and output.plot and not times:
        raise InputError("the picture of a population needs a number of generations as --time")
    if population and (hitting or observed is not None):
        raise InputError("--population takes no --hitting or --observed")
    content = source.read(*output.files)
    treated = able_to_grow(treatment.applied(source, content, at, until, tumours.seed), population)
    model = treated.untreated
    if isinstance(content, se.SCM):
        model = content.given(source.clinical_options().given)
    if hitting:
        outcome = hitting_probabilities(treated, start=tumours.start, since=since)
    elif observed is not None:
        outcome = se.counterfactual(model, observed, treated=treated, **options)
    else:
        outcome = se.predict(treated, method=method, **options)
    most = None if by_gene else output.rows(rows)
    if not by_gene and most is None and outcome.occupied > MOST_ROWS:
        most = ROWS_KEPT
        note_cut(most)
    exact = outcome.exact or (by_gene and outcome.exact_marginals is not None)
    table = _by_gene(outcome) if by_gene else outcome.to_frame(most)
    if by_gene and rows:
        table = table.nlargest(rows, outcome.name)
    if exact:
        table = table[[outcome.name]]

    def show() -> None:
        say(tumours.heading(treated))
        had = "" if observed is None else f", had the tumour observed as {observed} been so treated"
        subject = "gene" if by_gene else "genotype"
        how = words.exactness(exact, outcome.draws, outcome.heuristic)
        say(f"{outcome.name.capitalize()} of each {subject}{had} ({how})\n")
        show_table(table)
        if len(table) - outcome.can_go_extinct == most:
            say("\nThese are the highest; --rows N shows more, and -o FILE writes them all.")
        if not hitting:
            extinct = (
                f"; extinct: {words.number(outcome.extinct)}" if outcome.can_go_extinct else ""
            )
            say(f"\nMean number of mutations: {words.number(outcome.carriers().sum())}{extinct}")
            earliest = math.inf if options.get("time") == STATIONARY else min(times, default=0)
            if late := [entry.at for entry in treated.interventions if entry.at > earliest]:
                say(f"A tumour that is sampled before time {min(late):g} misses what begins then.")

    output.deliver(table, show, *words.from_members(treated, population), *words.doubts(treated))
    output.draw(lambda: _picture(model, treated, tumours))


def _by_gene(outcome: "se.Distribution") -> "pd.DataFrame":
    marginals = outcome.marginals()
    return marginals.to_frame().assign(standard_error=outcome.errors_of(marginals.to_numpy()))


def _picture(model: "se.SCM", treated: "se.SCM", tumours: TumourOptions) -> "Axes":
    """Paths, the course over time under a schedule or with losses, or one tumour's clones."""
    if population := tumours.growth():
        time = max(sampling_time(tumours.time))
        history = se.clone_history(
            treated, population, time, seed=tumours.seed, start=tumours.start
        )
        return se.plot_clones(history)
    if not (treated.best.losses or any(branch.is_scheduled for branch in treated.branches)):
        return se.plot_paths(model, treated if treated != model else None, start=tumours.start)
    options: dict[str, Any] = {"start": tumours.start, "seed": tumours.seed}
    if len(treated.interventions) == 1 and not model.interventions:
        (entry,) = treated.interventions
        hit = entry.intervention
        is_late_and_lasting = entry.at and not entry.until
        if isinstance(hit, se.Kill | se.Inactivate) and len(hit.genes) == 1 and is_late_and_lasting:
            return se.plot_course(model, hit.genes, at=entry.at, **options)
    return se.plot_course(model if treated != model else model.untreated, treated, **options)
