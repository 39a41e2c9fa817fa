"""scm-evam rank"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import typer

from scm_evam.cli import rankings
from scm_evam.cli.fit import FAMILIES, FitOptions
from scm_evam.cli.inputs import InputOptions
from scm_evam.cli.output import Output
from scm_evam.cli.parsing import names, sampling_time
from scm_evam.cli.question import TumourOptions
from scm_evam.cli.treatment import Treatment
from scm_evam.model.errors import InputError

if TYPE_CHECKING:
    from scm_evam.analysis.question import Question


@dataclass(frozen=True)
class Goal:
    objective: Annotated[
        str | None,
        typer.Option(
            help="mutations (the default), wild_type, or genotype with --focal.", metavar="NAME"
        ),
    ] = None
    focal: Annotated[
        str | None, typer.Option(help="The genotype to avoid or to steer to.", metavar="GENOTYPE")
    ] = None
    direction: Annotated[
        str | None,
        typer.Option(help="min or max. By default min, but max for wild_type.", metavar="WAY"),
    ] = None
    targets: Annotated[
        str | None, typer.Option(help="Consider only these genes.", metavar="A,B,...")
    ] = None
    size: Annotated[int, typer.Option(help="Genes in a combination.", metavar="N")] = 1
    kind: Annotated[str, typer.Option(help="kill or inactivate.", metavar="HOW")] = "kill"
    at: Annotated[float, typer.Option(help="When the target is hit.", metavar="TIME")] = 0

    def question(self, tumours: TumourOptions) -> "Question":
        from scm_evam.analysis.question import Question

        usual = "mutations" if self.focal is None else "genotype"
        goal = replace(self, objective=self.objective or usual)
        return Question(**vars(goal), time=sampling_time(tumours.time), start=tumours.start)


def rank(
    source: InputOptions,
    goal: Goal,
    tumours: TumourOptions,
    treatment: Treatment,
    fit_options: FitOptions,
    output: Output,
    adaptive: Annotated[
        bool,
        typer.Option("--adaptive", help="Find the best gene to block in each genotype instead."),
    ] = False,
    method: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            "-m",
            help=f"What to fit to a cohort: {FAMILIES}; several are shown side by side. Also how "
            "to compute: exact or simulate. The default, auto, fits an ensemble of families and is "
            "exact where affordable.",
            metavar="NAME",
        ),
    ] = None,
) -> None:
    """Rank the genes to target, from a model or a cohort."""
    from scm_evam.workflow.analysing import analyse
    from scm_evam.workflow.checking import checked_against
    from scm_evam.workflow.modelling import modelled

    untimed = [text for text in treatment.texts if " at " not in text]
    if goal.at and untimed:
        raise InputError(
            "--at is when the target is hit; say when the treatment begins too, as in "
            f"'{untimed[0]} at 0'"
        )
    families, mode = _split(method, fit_options)
    question, computation = goal.question(tumours), tumours.computation(mode)
    fitting = fit_options.fitting(families[0] if families else None, tumours.seed)
    if len(families) > 1:
        from scm_evam.data.cohort import Cohort
        from scm_evam.fitting.agreement import agreement_of

        if adaptive or treatment.texts or fitting.bootstrap is not None:
            raise InputError("several methods go with no --adaptive, --bootstrap or treatment")
        cohort = Cohort.from_frame(source.read_cohort(*output.files))
        agreement = agreement_of(
            cohort, families, question, computation, fitting.seed, fitting.options
        )
        rankings.deliver_agreement(agreement, output)
        return
    unused = (goal.size, goal.kind, goal.at, tumours.time, tumours.n, fitting.bootstrap)
    if adaptive and (mode == "simulate" or unused != (1, "kill", 0, None, None, None)):
        raise InputError(
            "--adaptive is exact, and takes no --size, --kind, --at, --time, -n or --bootstrap"
        )
    content = source.read_for(fitting, *output.files)
    schedule = treatment.schedule(content)
    if adaptive:
        model = modelled(content, fitting, schedule)
        if source.given_cohort is not None:
            model = checked_against(source.given_cohort, model, tumours.seed)
        rankings.deliver_policy(tumours.heading(model), model, question, output)
    else:
        analysis = analyse(
            content,
            question,
            cohort=source.given_cohort,
            fitting=fitting,
            treatment=schedule,
            computation=computation,
        )
        rankings.deliver_ranking(tumours.heading(analysis.model), analysis, output)


def _split(method: list[str] | None, fit_options: FitOptions) -> tuple[list[str], str]:
    """--method holds the families to fit, and the mode of computing. "auto" is one of each."""
    from scm_evam.analysis.computation import MODES
    from scm_evam.fitting.methods import DEFAULT_METHOD

    named = list(dict.fromkeys(name.lower() for name in names(method)))
    families = [name for name in named if name not in MODES]
    modes = [name for name in named if name in MODES and name != "auto"]
    if len(modes) > 1:
        raise InputError("--method takes exact or simulate, not both")
    # Without a family, options would be taken for MHN's, as --penalty is.
    if "auto" in named and not families and fit_options.option and fit_options.penalty is None:
        families = [DEFAULT_METHOD]
    return families, modes[0] if modes else "auto"
