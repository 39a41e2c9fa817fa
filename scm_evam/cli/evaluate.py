"""scm-evam evaluate"""

import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import scm_evam as se
from scm_evam.cli.fit import Workers
from scm_evam.cli.output import Output, require_inputs_kept
from scm_evam.cli.parsing import names, numbers
from scm_evam.cli.terminal import note, say, show_table

if TYPE_CHECKING:
    import pandas as pd

# The format and the meaning of each.
_MEASURES = {
    "relative_regret": ("{:.1%}", "what the first choice loses, of the span from best to worst"),
    "effect_error": ("{:.3f}", "the root mean square error of the targets' effects"),
    "coverage": ("{:.0%}", "the share of the true effects that lie in their 95% intervals"),
    "width": ("{:.3f}", "the mean width of those intervals"),
    "sole": ("{:.0%}", "how often one target is named as the only contender"),
    "sole_right": ("{:.0%}", "how often that target is truly best"),
}


def _option(help: str, metavar: str, *flags: str) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel="The study")


@dataclass(frozen=True)
class Study:
    truths: Annotated[
        list[str] | None,
        _option(
            "cbn, hesbcn, rmf, nk (by default these four), epistatic, mhn, dense_mhn, omhn, "
            "clonal, or a model's file. Vary a kind with +uneven, +fast, +errors, +fixed, "
            "+uniform, +clonal, +trees or +pairs.",
            "NAME",
            "--truths",
            "--truth",
        ),
    ] = None
    genes: Annotated[int | None, _option("Genes in a random truth; by default 9.", "N")] = None
    replicates: Annotated[int | None, _option("Of each truth; by default 5.", "N")] = None
    samples: Annotated[list[str] | None, _option("Cohort sizes; by default 500.", "N,...")] = None
    data: Annotated[str | None, _option("cohort (the default), trees or pairs.", "KIND")] = None
    methods: Annotated[
        list[str] | None,
        _option("The methods to fit; by default all.", "NAME", "--methods", "--method", "-m"),
    ] = None
    bootstrap: Annotated[
        int | None, _option("Refits that give each single family intervals.", "N")
    ] = None
    sampling: Annotated[
        str | None, _option("exponential (the default), fixed or uniform.", "HOW")
    ] = None
    false_positive: Annotated[float | None, _option("The chance of reading 0 as 1.", "P")] = None
    false_negative: Annotated[float | None, _option("The chance of reading 1 as 0.", "P")] = None
    uneven: Annotated[
        float | None, _option("The sd of a random log factor on each gene's rate.", "SD")
    ] = None
    fast_share: Annotated[float | None, _option("The share of fast tumours.", "P")] = None
    fast_factor: Annotated[
        float | None, _option("How many times as fast they are; by default 10.", "X")
    ] = None
    clonal: Annotated[
        bool | None, _option("Let the clones of every truth compete.", "", "--clonal")
    ] = None
    cells: Annotated[int | None, _option("In a clonal tumour; by default 10,000.", "N")] = None
    mutation_rate: Annotated[
        float | None, _option("Of each gene in a clonal tumour; by default 1e-5.", "RATE")
    ] = None
    tumours: Annotated[
        int | None, _option("Grown for each target of a clonal truth; by default 2,000.", "N")
    ] = None
    sizes: Annotated[
        list[str] | None, _option("Mutations in a focal genotype; by default 3,4,5.", "N,...")
    ] = None
    seed: Annotated[int | None, _option("For whatever is random; by default 0.", "N")] = None

    def settings(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in given.keys() & {"truths", "methods"}:
            given[name] = names(given[name])
        for name in given.keys() & {"samples", "sizes"}:
            given[name] = numbers(",".join(given[name]), f"--{name}")
        return given


def evaluate(
    study: Study,
    workers: Workers,
    output: Output,
    file: Annotated[
        Path | None,
        typer.Argument(help="The settings as TOML; flags take precedence.", show_default=False),
    ] = None,
) -> None:
    """Score the methods on cohorts simulated from known truths.

    Finished tasks are kept beside the output, in FILE.tasks. The same command goes on from there.
    """
    from scm_evam.study.runner import run_study
    from scm_evam.study.settings import Settings, readings_of
    from scm_evam.study.store import described, digest, resumed

    def path_of(settings: Settings) -> Path:
        """Hours of work are never left to the terminal alone."""
        return output.output or Path(f"evaluation-{digest(described(settings))[:6]}.csv")

    given = study.settings()
    settings = resumed(readings_of(file, given), lambda reading: f"{path_of(reading)}.tasks")
    if file is None and not given:
        note("No settings given: this is the built-in example, a small study of all the methods.")
    path = path_of(settings)
    require_inputs_kept(path, output.plot)
    table = run_study(settings, f"{path}.tasks", **vars(workers))
    replace(output, output=path).deliver(table, lambda: None)
    if not output.json:
        _show(table)
    output.draw(lambda: se.plot_study(table))


def _show(table: "pd.DataFrame") -> None:
    summary = se.summarise(table, ("samples", "objective"))
    cells = summary.apply(_interval, axis=1)
    say("Kendall's tau between the true and the predicted order of targets: mean (95% interval)")
    for samples, rows in table.groupby("samples"):
        counted = summary.loc[samples, "mutations"]
        grid = cells[samples].unstack("objective").reindex(counted.index)
        say(f"\nCohorts of {samples:,}, from {rows.groupby(['truth', 'replicate']).ngroups} truths")
        show_table(grid.assign(failed=counted["failed"]))
        say("\nFor the mean number of mutations:")
        shown = {
            name: counted[name].map(partial(_cell, form))
            for name, (form, _) in _MEASURES.items()
            if counted[name].notna().any()
        }
        if shown:
            show_table(counted[[]].assign(**shown))
    if table["truth"].nunique() > 1:
        _show_by_truth(table[table["objective"] == "mutations"])
    say("\nfrequency and conditioning are rivals that use no model.")
    for name, (_, meaning) in _MEASURES.items():
        if table[name].notna().any():
            say(f"{name.replace('_', ' ')}: {meaning}.")
    for method, reason in table[table["error"] != ""].groupby("method")["error"].first().items():
        say(f"{method} failed: {reason}")


def _show_by_truth(table: "pd.DataFrame") -> None:
    summary = se.summarise(table, "truth")
    for name, form in {"tau": "{:.2f}", "coverage": "{:.0%}"}.items():
        grid = summary[name].unstack("truth", sort=False).dropna(how="all")
        if len(grid):
            say(f"\nThe {name} for mutations, by truth:")
            show_table(grid.map(partial(_cell, form)))


def _cell(form: str, mean: float) -> str:
    return "-" if math.isnan(mean) else form.format(mean)


def _interval(row: "pd.Series") -> str:
    spread = f" ({row['low']:.2f} to {row['high']:.2f})" if row["truths"] > 1 else ""
    return f"{row['tau']:.2f}{spread}" if row["truths"] else "-"
