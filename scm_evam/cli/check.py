"""scm-evam check"""

from typing import TYPE_CHECKING, Annotated

import typer

import scm_evam as se
from scm_evam.cli.fit import WITHOUT_LOSSES, FitOptions
from scm_evam.cli.inputs import InputOptions
from scm_evam.cli.output import Output
from scm_evam.cli.parsing import names
from scm_evam.cli.program import with_flags
from scm_evam.cli.question import Seed
from scm_evam.cli.terminal import say, show_table
from scm_evam.model.errors import InputError, counted
from scm_evam.report import words

if TYPE_CHECKING:
    import pandas as pd

    from scm_evam.workflow.loading import Data


def check(
    source: InputOptions,
    output: Output,
    method: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            "-m",
            help=f"What to compare: auto, {WITHOUT_LOSSES}. By default all that are quick enough.",
            metavar="A,B,...",
        ),
    ] = None,
    folds: Annotated[int, typer.Option(help="The parts that are held out in turn.", min=2)] = 3,
    option: Annotated[
        list[str] | None,
        typer.Option(help="An option for the methods that take it.", metavar="NAME=VALUE"),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Compare the families on a cohort, trees or pairs, or check a model against its --cohort."""
    import pandas as pd

    from scm_evam.fitting.held_out import held_out_table
    from scm_evam.workflow.loading import parts_in

    is_bare = source.file is None and source.cohort is None
    content = source.read_cohort(*output.files) if is_bare else source.read(*output.files)
    if source.given:
        raise InputError("a check is of the whole cohort, so it takes no --given")
    patients = source.patients(content)
    if not isinstance(content, se.SCM):
        if source.cohort is not None:
            raise InputError(f"{source.file}: this is a cohort, and --cohort goes with a model")
        for pairs in parts_in(content, se.Pairs):
            pairs.require_no_loss("; no held-out check is offered where genes can be lost")
        options = FitOptions(option=option).options() | dict(patients.fit_options)
        cohort = patients.samples(content)
        table = held_out_table(cohort, names(method), folds, seed, options)
        is_table = isinstance(content, pd.DataFrame)
        whole = counted(len(content), "sample") if is_table else counted(cohort.size, "patient")
        _deliver_methods(table, whole, output)
    elif source.given_cohort is None:
        raise InputError(f"{source.file}: this is a model; give its cohort too, with --cohort FILE")
    elif method or option:
        raise InputError("--method and --option go with a cohort alone, and this is a model")
    else:
        _deliver_shares(content, source.given_cohort, seed, output)


def _deliver_shares(model: "se.SCM", cohort: "Data", seed: int, output: Output) -> None:
    from scm_evam.fitting.checks.doubt import misfit
    from scm_evam.workflow.checking import shares_in
    from scm_evam.workflow.loading import extent_of

    shares = shares_in(cohort, model, seed)
    table = shares.to_frame()

    def show() -> None:
        how = words.exactness(shares.draws is None, shares.draws, False)
        say(f"The share of {extent_of(cohort)} beside the model's ({how})\n")
        rows = words.telling_rows(table, 20)
        marks = rows["gross"].map({True: "gross misfit", False: ""})
        show_table(rows.drop(columns=["kind", "gross"]).assign(**{"": marks}), ("z",))
        say("\nz is the difference in standard errors; chance seldom takes it past 3.")
        if "order" in rows["kind"].array:
            say(words.ORDER)
        if len(rows) < len(table):
            say(f"These are {len(rows)} of {len(table):,} rows; -o check.csv writes them all.")

    conclusion = misfit(shares) or "There is no gross misfit."
    output.deliver(table, show, *words.from_members(model), conclusion)
    output.draw(lambda: se.plot_check(table))


def _deliver_methods(table: "pd.DataFrame", whole: str, output: Output) -> None:
    reasons = table["not_fitted"].dropna().map(with_flags)
    fitted = table.drop(reasons.index).astype({"impossible": int})
    if fitted.empty:
        raise InputError(f"no method could be fitted; {reasons.index[0]}: {reasons.iloc[0]}")

    def show() -> None:
        say(
            f"The log-likelihood of {table.attrs['samples']:,} of the {whole}, "
            f"held out in {table.attrs['folds']} parts (higher is better)\n"
        )
        numbers = fitted[["held_out", "difference", "standard_error"]].round(1)
        marks = fitted["misfit"].notna().map({True: "gross misfit", False: ""})
        show_table(numbers.assign(impossible=fitted["impossible"], **{"": marks}), decimals=1)
        best, *others = fitted.index
        close = [m for m in others if -numbers["difference"][m] <= 2 * numbers["standard_error"][m]]
        rivals = (
            f" Within two standard errors of it: {words.joined(close, most=9)}." if close else ""
        )
        say(f"\n{best} predicts best.{rivals}" if others else "")
        say("Impossible counts the held-out samples that a method ruled out.")
        for method, sentence in fitted["misfit"].dropna().items():
            say(f"{method}: {sentence}")
        for method, reason in reasons.items():
            say(f"{method} was not fitted: {reason}.")

    def plot() -> object:
        from scm_evam.report.plots.check import draw_held_out

        return draw_held_out(table)

    output.deliver(table.assign(not_fitted=reasons), show)
    output.draw(plot)
