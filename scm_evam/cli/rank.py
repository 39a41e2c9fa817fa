"""scm-evam rank"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.fit import FitOptions, Workers
from scm_evam.cli.inputs import Source, fitted
from scm_evam.cli.output import Output
from scm_evam.cli.question import Question, exactness
from scm_evam.cli.terminal import number, say, show_table
from scm_evam.cli.treatment import Treatment
from scm_evam.model.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_SIGNED = ("effect", "own", "rest", "low", "high")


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
            help="What to fit to a cohort: ot, oncobn, cbn, hesbcn, mhn, omhn, hyperhmm, hypertraps; "
            "several are shown side by side. Also how to compute: auto, exact or simulate.",
            metavar="NAME",
        ),
    ] = None,
    bootstrap: Annotated[
        int | None, typer.Option(help="Refit N resamples of a cohort, for intervals.", metavar="N")
    ] = None,
) -> None:
    """Rank the genes to target, from a model or a cohort."""
    from scm_evam.analysis.methods import METHODS

    named = [name.strip().lower() for text in method or () for name in text.split(",")]
    families = list(dict.fromkeys(name for name in named if name not in METHODS))
    options = goal.options() | question.options() | {"size": size, "kind": kind, "at": at}
    options["method"] = next((name for name in named if name in METHODS), "auto")
    refitting = bootstrap is not None or len(families) > 1
    if refitting and (adaptive or any(vars(treatment).values())):
        raise InputError("--adaptive and treatments need one model: no --bootstrap, one --method")
    if len(families) > 1:
        if bootstrap is not None or fitting.options():
            raise InputError("--bootstrap and the options of a fit go with one --method")
        return _side_by_side(source.table("--method"), families, options | vars(workers), output)
    if families or refitting or fitting.options():
        found: Any = source.table("--bootstrap" if refitting else "a fit (--method)")
    else:
        found = source.read()
    family = families[0] if families else None
    model = (
        found
        if isinstance(found, se.SCM)
        else fitted(found, family, question.seed, **fitting.options())
    )
    model = treatment.applied(model)
    if adaptive:
        if (size, kind, at, question.time, options["method"]) != (1, "kill", 0, None, "auto"):
            raise InputError("--adaptive takes no --size, --kind, --at, --time or way to compute")
        return _adaptive(model, goal, question, output)
    if bootstrap is not None:
        ranking = _bootstrapped(found, model, bootstrap, fitting, options | vars(workers))
    elif "posterior" in model.info:
        ranking = se.rank_posterior(model, **options)
    else:
        ranking = se.rank(model, **options)
    output.deliver(ranking, lambda: _show(model, ranking, question))
    return output.draw(lambda: se.plot_ranking(ranking))


def _bootstrapped(
    cohort: "pd.DataFrame", model: "se.SCM", n: int, fitting: FitOptions, options: dict[str, Any]
) -> "pd.DataFrame":
    if options.pop("method") != "auto" or "n" in options:
        raise InputError("--bootstrap chooses how to compute each ranking itself")
    method = model.info["fit"]["method"]
    return se.bootstrap(cohort, method, n=n, fit_options=fitting.options(), **options)


def _show(model: "se.SCM", ranking: "pd.DataFrame", question: Question) -> None:
    from scm_evam.report.words import answer

    about = ranking.attrs
    question.introduce(model)
    better = "lower" if about["direction"] == "min" else "higher"
    how = exactness(about["draws"], about["heuristic"])
    say(
        f"{about['description'].capitalize()[0]}{about['description'][1:]} ({better} is better; {how})\n"
    )
    hidden = ["worse", "value_error"] + ["standard_error"] * about["exact"]
    table = ranking[["rank", *(column for column in ranking if column not in ["rank", *hidden])]]
    if ranking["worse"].any():
        table = table.assign(**{"": ranking["worse"].map({True: "worse than nothing", False: ""})})
    show_table(table, _SIGNED)
    say("\n" + "\n".join(answer(ranking)))
    if "own" in ranking:
        say(
            "The effect is the change in the target's own count plus that in the rest of the genes."
        )
    if "p_best" in ranking:
        say("Low to high is a 95% interval of the effect, and p best the chance of being the best.")


def _adaptive(model: "se.SCM", goal: Goal, question: Question, output: Output) -> None:
    best = se.best_policy(model, start=question.start, **goal.options())
    table = best.table(15 if output.for_people else 1 << 62)

    def show() -> None:
        question.introduce(model)
        say("The gene to block in the genotypes that matter most (exact)\n")
        show_table(table)
        say(f"\n{best.summary()}")

    output.deliver(table, show)
    treated = (model.intervene(best.intervention) for _ in "once")
    output.draw(lambda: se.plot_paths(model, next(treated), start=question.start))


def _side_by_side(
    cohort: "pd.DataFrame", families: list[str], options: dict[str, Any], output: Output
) -> None:
    raise NotImplementedError(number)
