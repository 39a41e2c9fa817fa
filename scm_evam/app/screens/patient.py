"""What may come next in one patient's tumour, and what to block."""

from functools import partial

import pandas as pd
from htmltools import Tag, TagList
from shiny import req, ui

from scm_evam.analysis.question import Question
from scm_evam.app.jobs import Step
from scm_evam.app.screens.answer import grounds, ranking_card
from scm_evam.app.visit import Visit
from scm_evam.app.widgets import bar, card, chips, columns, grid, notice, small, verdict_box
from scm_evam.files.results import write_table
from scm_evam.model.scm import SCM
from scm_evam.report import verdict, words
from scm_evam.report.patient import Patient
from scm_evam.workflow.analysing import Analysis, analyse
from scm_evam.workflow.trials import has_time


def layout() -> Tag:
    return ui.output_ui("patient")


def serve(visit: Visit) -> None:
    def plan() -> list[Step]:
        analysis, genes = visit.analysis(), visit.input.has()
        req(set(genes) <= set(analysis.model.genes))
        if not genes:
            return [lambda: None]
        model = analysis.model
        if strata := analysis.by_stratum:
            values = {str(value): value for value in strata.rankings}
            if (chosen := visit.input.stratum()) in values:
                model = model.given({strata.covariate: values[chosen]})
        return [partial(_outlook, visit, model, genes)]

    visit.screen("patient", _form)
    visit.pane("outlook", "Looking ahead", plan)


def _form(analysis: Analysis) -> TagList | Tag:
    if not has_time(analysis.model):
        why = "This kind of model has no time, so it cannot say what comes next in one tumour."
        return notice(why, kind="plain")
    fields = [chips("has", "Tick the alterations that it has", analysis.model.genes)]
    if strata := analysis.by_stratum:
        values = {"": "Not known"} | {str(value): str(value) for value in strata.rankings}
        fields.append(ui.input_select("stratum", f"The patient's {strata.covariate}", values))
    return TagList(card("One patient's tumour", fields), ui.output_ui("outlook"))


def _outlook(visit: Visit, model: SCM, genes: tuple[str, ...]) -> TagList:
    analysis = analyse(model, Question(start=genes))
    patient, ranking = Patient.of(analysis), words.of_rivals(analysis.ranking)
    assert patient is not None
    has_next = patient.next is not None and len(patient.next) > 0
    return TagList(
        [notice(sentence) for sentence in (*patient.cautions, *verdict.cautions(ranking))],
        verdict_box([*patient.sentences, *verdict.answer(ranking)]),
        grounds(analysis),
        columns(
            _next(visit, patient.next) if has_next else None,
            ranking_card("What to block", ranking) if len(ranking.table) > 1 else None,
        ),
    )


def _next(visit: Visit, coming: pd.DataFrame) -> Tag:
    head = ["Gene", "Chance"]
    rows = [[gene, bar(chance)] for gene, chance in coming["probability"].items()]
    if "low" in coming:
        head.append("95% interval")
        for row, low, high in zip(rows, coming["low"], coming["high"], strict=True):
            row.append(f"{low:.0%} to {high:.0%}")
    return card(
        "What comes next",
        small("If this tumour gains another of these mutations, which will it be?"),
        grid(head, rows, "bars"),
        visit.download("Download this table", "next.csv", partial(write_table, coming)),
    )
