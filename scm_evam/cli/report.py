"""scm-evam report"""

from pathlib import Path
from typing import Annotated

import typer

import scm_evam as se
from scm_evam.cli.fit import Family, FitOptions, Resamples, Workers
from scm_evam.cli.inputs import Source, fitted
from scm_evam.cli.output import output_option
from scm_evam.cli.question import Question, Seed, Start, Time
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
    time: Time = None,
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
    options = Question(start, time, seed=seed).options()
    if bootstrap is not None:
        resampling = {"n": bootstrap, "fit_options": fitting.options(), **vars(workers)}
        ranking = se.bootstrap(cohort, model.family, **resampling, **options)
    elif "posterior" in model.info:
        ranking = se.rank_posterior(model, **options)
    se.write_report(model, output, focal=focal, ranking=ranking, **options)
    note(f"Wrote {output}.")
