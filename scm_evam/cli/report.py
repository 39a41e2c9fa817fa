"""scm-evam report"""

from pathlib import Path
from typing import Annotated

import typer

import scm_evam as se
from scm_evam.cli.fit import Family, FitOptions, Resamples, Workers
from scm_evam.cli.inputs import Source, fitted
from scm_evam.cli.output import output_option
from scm_evam.cli.question import Seed, Start
from scm_evam.cli.terminal import note
from scm_evam.cli.treatment import At, Treatment, Until
from scm_evam.model.errors import InputError


def report(
    source: Source,
    treatment: Treatment,
    fitting: FitOptions,
    workers: Workers,
    output: Annotated[Path, output_option("The page", suffixes=(".html", ".htm"))] = Path(
        "report.html"
    ),
    focal: Annotated[
        str | None,
        typer.Option(
            help="The genotype to avoid; by default the end of the likeliest path.",
            metavar="GENOTYPE",
        ),
    ] = None,
    start: Start = None,
    at: At = 0,
    until: Until = None,
    method: Family = None,
    bootstrap: Resamples = None,
    seed: Seed = 0,
) -> None:
    """Write one HTML page on a model or a cohort, for readers who run no code."""
    if bootstrap is not None and any(vars(treatment).values()):
        raise InputError("--bootstrap goes with no treatment")
    if method or fitting.options() or bootstrap is not None:
        cohort = source.table("a fit")
        model = fitted(cohort, method, seed, **fitting.options())
    else:
        model = source.model(seed)
    model, ranking = treatment.applied(model, at, until), None
    if bootstrap is not None:
        ranking = se.bootstrap(
            cohort,
            model.family,
            n=bootstrap,
            seed=seed,
            fit_options=fitting.options(),
            start=start,
            **vars(workers),
        )
    elif "posterior" in model.info:
        ranking = se.rank_posterior(model, start=start, seed=seed)
    se.write_report(model, output, focal=focal, start=start, ranking=ranking, seed=seed)
    note(f"Wrote {output}.")
