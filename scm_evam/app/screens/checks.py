"""How well the model matches the data, and how far the families of models agree."""

from functools import partial

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import reactive, render, ui

from scm_evam.analysis.results import Ranking
from scm_evam.app.reading_options import spelt
from scm_evam.app.visit import Visit
from scm_evam.app.widgets import (
    card,
    chips,
    columns,
    explained,
    folded,
    notice,
    picture,
    small,
    table,
    verdict_box,
)
from scm_evam.files.results import write_table
from scm_evam.fitting.checks.doubt import misfit
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import NO_TARGET
from scm_evam.report import words
from scm_evam.report.plots.check import draw_held_out, plot_check
from scm_evam.report.plots.ranking import plot_ranking
from scm_evam.workflow.analysing import Analysis
from scm_evam.workflow.checking import NOT_CHECKED, can_be_checked, shares_in
from scm_evam.workflow.contents import Contents
from scm_evam.workflow.families import families_compared
from scm_evam.workflow.request import Request

_QUICK = ("landscape", "mhn", "omhn", "ot", "hyperhmm")


def layout() -> Tag:
    return ui.output_ui("checks")


def serve(visit: Visit) -> None:
    comparing = visit.job("Comparing the families")

    def content(analysis: Analysis) -> TagList:
        contents = visit.reading.state().value
        can_fit = contents is not None and not contents.is_model
        cards = columns(ui.output_ui("match"), _families(analysis.ranking))
        return explained(cards, _form(contents) if can_fit else None)

    visit.screen("checks", content)
    visit.pane("match", "Checking the fit", lambda: [partial(_match, visit, visit.analysis())])

    @reactive.effect
    def forget() -> None:
        visit.analysing.state()
        comparing.clear()

    @reactive.effect
    @reactive.event(visit.input.compare)
    def compare() -> None:
        comparing.clear()
        comparing.start(partial(_compared, visit, visit.request(), list(visit.input.families())))

    @render.ui
    def comparison() -> TagChild:
        return visit.trouble(comparing.state()) or comparing.state().value


def _match(visit: Visit, analysis: Analysis) -> Tag:
    title = "Does the model match the tumours?"
    if analysis.data is None:
        why = "This model came without its tumours. Give both files to see the check."
        return card(title, tags.p(why))
    if not can_be_checked(analysis.data, analysis.model):
        return card(title, tags.p(f"This is not checked, since {NOT_CHECKED}."))
    shares = shares_in(analysis.data, analysis.model, analysis.computation.seed)
    doubt, frame = misfit(shares), shares.to_frame()
    return card(
        title,
        notice(doubt) if doubt else verdict_box(["There is no gross misfit."]),
        picture(
            partial(plot_check, frame),
            "If the model were true, 19 dots in 20 would lie on their bars. Of the pairs of "
            "genes, those that are furthest off are shown.",
        ),
        small(words.ORDER) if "order" in shares.kinds else None,
        visit.download("Download this table", "check.csv", partial(write_table, frame)),
    )


def _families(ranking: Ranking) -> Tag | None:
    if len(ranking.family_effects) < 2:
        return None
    effects = pd.DataFrame(ranking.family_effects).loc[
        ranking.table.index.drop(NO_TARGET), list(ranking.support)
    ]
    effects.columns = [
        f"{family} ({words.percent(weight)})" for family, weight in ranking.support.items()
    ]
    return card(
        "Do the families of models agree?",
        small(
            f"Each target's effect on the {ranking.description}, in each family that the answer "
            "rests on. A percentage is the weight that the data give the family. Where the signs "
            "differ, the data cannot tell whether the target helps."
        ),
        table(effects, signed=list(effects)),
    )


def _form(contents: Contents) -> Tag:
    return card(
        "Fit each family by itself",
        small(
            "Each is fitted to some of the patients, and scored on the rest. With over 10 genes, "
            "CBN and H-ESBCN take minutes."
        ),
        chips("families", "Families to compare", contents.families, _QUICK),
        ui.input_action_button("compare", "Compare", class_="btn-primary"),
        ui.output_ui("comparison"),
    )


def _compared(visit: Visit, request: Request, methods: list[str]) -> TagList:
    if not methods:
        raise InputError("tick at least one family")
    held_out, agreement = families_compared(request, methods)
    reasons = held_out["not_fitted"].dropna()
    notes = [
        small(f"{words.method_title(method)} was not fitted: {spelt(why)}.")
        for method, why in reasons.items()
    ]
    if agreement is None:
        return TagList(notes)
    return TagList(
        columns(
            picture(
                partial(draw_held_out, held_out),
                "Further right is better. A family whose line reaches 0 predicts about as well as "
                "the best.",
            ),
            picture(
                partial(plot_ranking, agreement),
                "1 is the best target. Give most heed to the families that predict well.",
            ),
        ),
        tags.p(
            visit.download("Download the scores", "families.csv", partial(write_table, held_out)),
            visit.download(
                "Download the ranks", "ranks.csv", partial(write_table, agreement.ranks)
            ),
            class_="buttons",
        ),
        folded(f"Not fitted: {words.joined(map(words.method_title, reasons.index))}", notes)
        if notes
        else None,
    )
