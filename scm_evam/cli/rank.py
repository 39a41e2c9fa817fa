"""scm-evam rank"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli import rankings
from scm_evam.cli.fit import FAMILIES, FitOptions
from scm_evam.cli.inputs import By, InputOptions, Survival
from scm_evam.cli.output import Output
from scm_evam.cli.parsing import assignments, names, one_number, sampling_time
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
            help="mutations (the default), wild_type, subclones, carries or genotype with --focal, "
            "score with --weights, or survival with --survival.",
            metavar="NAME",
        ),
    ] = None
    focal: Annotated[
        str | None, typer.Option(help="The genes to avoid, or to steer to.", metavar="GENOTYPE")
    ] = None
    weights: Annotated[
        list[str] | None, typer.Option(help="What each gene adds to the score.", metavar="A=2,B=1")
    ] = None
    survival: Survival = None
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

        if self.survival and (self.objective or "survival").lower() != "survival":
            raise InputError(f"--survival is an objective itself; leave out {self.objective!r}")
        implied = {
            "survival": self.survival,
            "score": self.weights,
            "genotype": self.focal is not None,
        }
        usual = next((name for name, option in implied.items() if option), "mutations")
        texts = assignments(self.weights, "--weights", "TP53=2,RB1=1")
        weights = {gene: one_number(text, "--weights") for gene, text in texts.items()}
        read: dict[str, Any] = {
            "objective": self.objective or usual,
            "weights": weights or None,
            "survival": None,
            "time": sampling_time(tumours.time),
        }
        return Question(**vars(self) | read, start=tumours.start, population=tumours.growth())


def rank(
    source: InputOptions,
    goal: Goal,
    tumours: TumourOptions,
    treatment: Treatment,
    fit_options: FitOptions,
    output: Output,
    by: By = None,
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
    from scm_evam.workflow.analysing import analyse, checked_question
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
        from scm_evam.fitting.agreement import agreement_of

        if adaptive or treatment.texts or fitting.bootstrap is not None or by or source.given:
            raise InputError(
                "several methods go with no --adaptive, --bootstrap, --by, --given or treatment"
            )
        table = source.read_cohort(*output.files)
        patients = source.patients(table, goal.survival)
        question = checked_question(question, table, patients)
        options = {**fitting.options, **patients.fit_options}
        agreement = agreement_of(
            patients.samples(table), families, question, computation, fitting.seed, options
        )
        rankings.deliver_agreement(agreement, output)
        return
    unused = {tumours.time, tumours.n, tumours.population, fitting.bootstrap, by}
    is_plain = (goal.size, goal.kind, goal.at, unused) == (1, "kill", 0, {None})
    if adaptive and (mode == "simulate" or not is_plain):
        raise InputError(
            "--adaptive is exact, and takes no --size, --kind, --at, --time, -n, --population, "
            "--by or --bootstrap"
        )
    content = source.read_for(fitting, *output.files)
    schedule = treatment.schedule(content)
    if adaptive:
        patients = source.patients(content, goal.survival)
        question = checked_question(question, content, patients)
        if isinstance(content, se.SCM) and source.given_cohort is not None:
            content = checked_against(source.given_cohort, content, tumours.seed)
        if patients.differ_in(content):
            raise InputError("--adaptive is for one kind of patient; choose one with --given")
        model = modelled(content, fitting, schedule, patients)
        rankings.deliver_policy(tumours.heading(model), model, question, output)
    else:
        analysis = analyse(
            content,
            question,
            cohort=source.given_cohort,
            clinical=source.clinical_options(by, goal.survival),
            fitting=fitting,
            treatment=schedule,
            computation=computation,
        )
        deliver = rankings.deliver_ranking if by is None else rankings.deliver_by_stratum
        deliver(tumours.heading(analysis.model), analysis, output)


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
