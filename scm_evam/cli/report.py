"""scm-evam report"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from scm_evam.cli.fit import Family, FitOptions
from scm_evam.cli.inputs import By, InputOptions, Survival
from scm_evam.cli.output import output_option
from scm_evam.cli.parsing import sampling_time
from scm_evam.cli.question import TumourOptions
from scm_evam.cli.terminal import note
from scm_evam.cli.treatment import At, Treatment, Until


def report(
    context: typer.Context,
    source: InputOptions,
    tumours: TumourOptions,
    treatment: Treatment,
    fit_options: FitOptions,
    output: Annotated[Path, output_option("The page", suffixes=(".html", ".htm"))] = Path(
        "report.html"
    ),
    objective: Annotated[
        str,
        typer.Option(
            help="What to lead with: mutations, wild_type, subclones, or with --focal carries or "
            "genotype.",
            metavar="NAME",
        ),
    ] = "mutations",
    focal: Annotated[
        str | None,
        typer.Option(
            help="The genes to avoid together; by default those of the likeliest path.",
            metavar="GENOTYPE",
        ),
    ] = None,
    by: By = None,
    survival: Survival = None,
    at: At = 0,
    until: Until = None,
    method: Family = None,
) -> None:
    """Write one HTML page on a model or a cohort, for readers who run no code."""
    from scm_evam.analysis.question import Question
    from scm_evam.report.page import main_question, write_page
    from scm_evam.workflow.analysing import analyse
    from scm_evam.workflow.loading import genes_of

    fitting = fit_options.fitting(method, tumours.seed)
    content = source.read_for(fitting, output)
    if focal is not None:  # A misspelt gene is refused before the fit.
        Question("carries", focal).objective_for(genes_of(content))
    analysis = analyse(
        content,
        main_question(
            objective,
            focal,
            time=sampling_time(tumours.time),
            start=tumours.start,
            population=tumours.growth(),
        ),
        cohort=source.given_cohort,
        clinical=source.clinical_options(by, survival),
        fitting=fitting,
        treatment=treatment.schedule(content, at, until),
        computation=tumours.computation(),
    )
    write_page(analysis, output, focal, _as_typed(context))
    note(f"Wrote {output}.")


def _as_typed(context: typer.Context) -> str:
    """The command with every option that was given. The page is passed on, so folders are not."""
    typed = ["scm-evam", "report"]
    for parameter in context.command.params:
        name = str(parameter.name)
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            given = context.params[name]
            for value in given if isinstance(given, list | tuple) else [given]:
                text = value.resolve().name if isinstance(value, Path) else str(value)
                flag = (parameter.secondary_opts if value is False else parameter.opts)[0]
                if parameter.param_type_name == "argument":
                    typed.append(text)
                else:
                    typed += [flag] if isinstance(value, bool) else [flag, text]
    return shlex.join(typed)
