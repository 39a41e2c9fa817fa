"""scm-evam report"""

from pathlib import Path
from typing import Annotated

import typer

from scm_evam.cli.fit import Family, FitOptions
from scm_evam.cli.inputs import By, InputOptions, Survival
from scm_evam.cli.output import output_option
from scm_evam.cli.parsing import sampling_time
from scm_evam.cli.question import Seed, Start, Time
from scm_evam.cli.terminal import note
from scm_evam.cli.treatment import At, Treatment, Until


def report(
    source: InputOptions,
    treatment: Treatment,
    fit_options: FitOptions,
    output: Annotated[Path, output_option("The page", suffixes=(".html", ".htm"))] = Path(
        "report.html"
    ),
    focal: Annotated[
        str | None,
        typer.Option(
            help="The genes to avoid together; by default those of the likeliest path.",
            metavar="GENOTYPE",
        ),
    ] = None,
    by: By = None,
    survival: Survival = None,
    start: Start = None,
    time: Time = None,
    at: At = 0,
    until: Until = None,
    method: Family = None,
    seed: Seed = 0,
) -> None:
    """Write one HTML page on a model or a cohort, for readers who run no code."""
    from scm_evam.analysis.computation import Computation
    from scm_evam.analysis.question import Question
    from scm_evam.report.page import write_page
    from scm_evam.workflow.analysing import analyse
    from scm_evam.workflow.loading import genes_of

    fitting = fit_options.fitting(method, seed)
    content = source.read_for(fitting, output)
    if focal is not None:  # A misspelt gene is refused before the fit.
        Question("carries", focal).objective_for(genes_of(content))
    analysis = analyse(
        content,
        Question(time=sampling_time(time), start=start),
        cohort=source.given_cohort,
        clinical=source.clinical_options(by, survival),
        fitting=fitting,
        treatment=treatment.schedule(content, at, until),
        computation=Computation(seed=seed),
    )
    write_page(analysis, output, focal)
    note(f"Wrote {output}.")
