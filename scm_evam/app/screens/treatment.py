"""One target under a treatment of some strength and time, beside conditioning."""

import math
from functools import partial

from htmltools import Tag, TagList
from shiny import reactive, req, ui

from scm_evam.analysis.results import Ranking
from scm_evam.app.jobs import Step
from scm_evam.app.screens.answer import targets_of
from scm_evam.app.visit import Visit
from scm_evam.app.widgets import bar, card, columns, grid, notice, slider, small, verdict_box
from scm_evam.files.results import write_table
from scm_evam.report import words
from scm_evam.workflow.analysing import Analysis
from scm_evam.workflow.trials import Outcome, Trial, Trials, has_time

_KINDS = {
    "kill": "Kills the cells that have it",
    "inactivate": "Undoes it, and the cells live on",
    "slow": "Makes it arise more slowly",
}
_ACTIONS = {"kill": "Killing", "inactivate": "Inactivating", "slow": "Slowing"}


def layout() -> Tag:
    return ui.output_ui("treatment")


def serve(visit: Visit) -> None:
    input = visit.input

    @reactive.calc
    def trials() -> Trials:
        return Trials(visit.analysis().model)

    def plan() -> list[Step]:
        model = trials().model
        req(input.target() in model.genes)
        at = input.at() if has_time(model) else 0
        trial = Trial(input.target(), input.kind(), input.strength() / 100, at)
        return [
            partial(_tried, visit, visit.analysis().ranking, trials(), trial, method)
            for method in trials().methods(trial)
        ]

    visit.screen("treatment", _form)
    visit.pane("outcome", "Trying the treatment", plan)


def _form(analysis: Analysis) -> Tag:
    model = analysis.model
    if not has_time(model):
        when = [small("This model has no clock, so the treatment is there from the start.")]
    elif any(member.clock.counts_steps for member in model.members):
        when = [
            slider("at", "It begins after step", len(model.genes), 1, 0),
            small("In each step a tumour tries to gain one mutation."),
        ]
    else:
        mean = words.mean_time(model)
        step = float(f"{mean / 10:.1g}")
        when = [
            slider("at", "It begins at time", float(f"{20 * step:g}"), step, 0),
            small(
                f"At 0 no tumour has a mutation yet. A typical tumour is sampled by about {mean:g}."
            ),
        ]
    form = card(
        "The treatment",
        ui.input_select("target", "Target", targets_of(analysis)),
        ui.input_radio_buttons("kind", "What it does to the alteration", _KINDS),
        slider("strength", "Strength", 100, 5, 100, "%"),
        small("The share of tumours that respond, or how much slower the alteration arises."),
        when,
    )
    return columns(form, ui.output_ui("outcome"), kind="form-first")


def _tried(visit: Visit, ranking: Ranking, trials: Trials, trial: Trial, method: str) -> TagList:
    outcome = trials.outcome(trial, method)
    shares, gene = outcome.shares, trial.gene
    change = (shares["treated"] - shares["untreated"]).abs().round(9)
    most_changed_first = shares.loc[change.sort_values(ascending=False, kind="stable").index]
    rows = [[name, *map(bar, row, shares)] for name, *row in most_changed_first.itertuples()]
    total = ["Total", *(words.number(mean, decimals=2) for mean in shares.sum(skipna=False))]
    how = []
    if outcome.draws:
        what = "This is a first look, from" if method == "simulate" else "The numbers are from"
        how = [f"{what} {outcome.draws:,} simulated tumours."]
    return TagList(
        verdict_box([*_sentences(outcome), *_sureness(ranking, gene), *how]),
        [notice(doubt) for doubt in words.doubts(trials.model)],
        card(
            "The share of tumours with each gene",
            grid(
                ["Gene", "Untreated", "Treated", f"Without {gene}, untreated"],
                [*rows, total],
                "bars",
            ),
            small(
                f"Tumours that happen to lack {gene} are no fair guide to a treatment: they may be "
                "younger, or lack what leads to it. Reading a treatment's effect off them is "
                "called conditioning."
            ),
            small(" ".join(words.from_members(trials.model))),
            visit.download("Download this table", "treatment.csv", partial(write_table, shares)),
        ),
    )


def _sentences(outcome: Outcome) -> list[str]:
    trial, (before, after, seen) = outcome.trial, outcome.shares.sum(skipna=False)
    action = f"{_ACTIONS[trial.kind]} {trial.gene}"
    action += f" at {trial.strength:.0%} strength" if trial.strength < 1 else ""
    action += f" from time {trial.at:g}" if trial.at else ""
    if f"{before:.2f}" == f"{after:.2f}":
        lines = [f"{action} leaves the mean number of mutations at {before:.2f}."]
    else:
        verb = "lowers" if after < before else "raises"
        lines = [f"{action} {verb} the mean number of mutations from {before:.2f} to {after:.2f}."]
    if outcome.extinct:
        lines.append(
            f"It eliminates {words.percent(outcome.extinct)} of the tumours, which count as having "
            "no mutation."
        )
    if not math.isnan(seen):
        lines.append(f"Untreated tumours that happen to lack {trial.gene} have {seen:.2f}.")
    return lines


def _sureness(ranking: Ranking, gene: str) -> list[str]:
    """The members may disagree on an effect whose mean looks clear."""
    if not words.has_intervals(ranking):
        return []
    if ranking.objective != "mutations" or gene not in ranking.table.index:
        return ["This is an average over models that fit the data, and they may disagree."]
    low, high = ranking.table.loc[gene, ["low", "high"]]
    doubt = ", so the data cannot tell whether it helps" if low < 0 < high else ""
    return [
        f"For a full kill from the start, the change has the 95% interval {low:+.2f} to "
        f"{high:+.2f}{doubt}."
    ]
