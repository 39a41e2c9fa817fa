"""scm-evam rank"""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.fit import FitOptions, Resamples, Workers
from scm_evam.cli.inputs import Source, fitted, note_fit
from scm_evam.cli.output import Output
from scm_evam.cli.parsing import listed
from scm_evam.cli.question import Question
from scm_evam.cli.rankings import agreement_records, show_agreement, show_policy, show_ranking
from scm_evam.cli.treatment import Treatment
from scm_evam.model.errors import InputError
from scm_evam.model.modularity import TITLES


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

    def options(self) -> dict[str, Any]:
        usual = "mutations" if self.focal is None else "genotype"
        return vars(self) | {"objective": self.objective or usual}


def rank(
    source: Source,
    goal: Goal,
    question: Question,
    treatment: Treatment,
    fitting: FitOptions,
    workers: Workers,
    output: Output,
    size: Annotated[int, typer.Option(help="Genes in a combination.", metavar="N")] = 1,
    kind: Annotated[str, typer.Option(help="kill or inactivate.", metavar="HOW")] = "kill",
    at: Annotated[float, typer.Option(help="When the target is hit.", metavar="TIME")] = 0,
    adaptive: Annotated[
        bool,
        typer.Option("--adaptive", help="Find the best gene to block in each genotype instead."),
    ] = False,
    method: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            "-m",
            help="What to fit to a cohort: ot, oncobn, cbn, hesbcn, mhn, omhn, hyperhmm, "
            "hypertraps; several are shown side by side. Also how to compute: auto, exact or "
            "simulate.",
            metavar="NAME",
        ),
    ] = None,
    bootstrap: Resamples = None,
) -> None:
    """Rank the genes to target, from a model or a cohort."""
    from scm_evam.analysis.methods import METHODS
    from scm_evam.fitting.methods import DEFAULT_METHOD

    for text in (text for texts in vars(treatment).values() for text in texts or ()):
        if at and " at " not in text:
            raise InputError(
                f"--at is when the target is hit; say when the treatment begins too, as in "
                f"'{text} at 0'"
            )
    named = [name.lower() for name in listed(method)]
    families = list(dict.fromkeys(name for name in named if name not in METHODS))
    family = families[0] if families else DEFAULT_METHOD
    options = goal.options() | question.options()
    options.update(size=size, kind=kind, at=at)
    options.update(("method", name) for name in named if name in METHODS)
    if bootstrap is not None or len(families) > 1:
        if adaptive or any(vars(treatment).values()) or options.keys() & {"method", "n"}:
            raise InputError(
                "--bootstrap and several methods go with no --adaptive, treatment, -n or simulate"
            )
        if bootstrap is not None and len(families) > 1:
            raise InputError("--bootstrap takes one --method")
        options["fit_options"] = fitting.options()
    if len(families) > 1:
        agreement = se.rank_methods(source.table("--method"), families, **options)
        output.deliver(agreement_records(agreement), lambda: show_agreement(agreement))
        return output.draw(lambda: se.plot_ranking(agreement))
    if bootstrap is not None:
        cohort = source.table("--bootstrap")
        ranking = se.bootstrap(cohort, family, n=bootstrap, **vars(workers), **options)
        record = ranking.attrs["fit"]
        note_fit(record)
        heading = question.heading(TITLES[record["method"]], cohort.shape[1])
    else:
        if families or fitting.options():
            model = fitted(source.table("a fit"), family, question.seed, **fitting.options())
        else:
            model = source.model(question.seed)
        model = treatment.applied(model)
        heading = question.about(model)
        if adaptive:
            return _adaptive(model, heading, options, output)
        ranking = (se.rank_posterior if "posterior" in model.info else se.rank)(model, **options)
    output.deliver(ranking, lambda: show_ranking(heading, ranking))
    return output.draw(lambda: se.plot_ranking(ranking))


def _adaptive(model: "se.SCM", heading: str, options: dict[str, Any], output: Output) -> None:
    unused = [options.pop(name, None) for name in ("size", "kind", "at", "time", "method", "n")]
    if unused != [1, "kill", 0, None, None, None]:
        raise InputError("--adaptive is exact, and takes no --size, --kind, --at, --time or -n")
    del options["seed"]
    best = se.best_policy(model, **options)
    table = best.table(15 if output.for_people else None)
    output.deliver(table, lambda: show_policy(heading, best, table))
    start = options.get("start")
    output.draw(lambda: se.plot_paths(model, model.intervene(best.intervention), start=start))
