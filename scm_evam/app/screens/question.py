"""The form on what a treatment should achieve, and for whom."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pandas as pd
from htmltools import Tag, TagList, tags
from shiny import reactive, render, req, ui

from scm_evam.app.reading_options import OF_THE_QUESTION
from scm_evam.app.visit import Visit
from scm_evam.app.widgets import card, chips, folded, small
from scm_evam.data.pairs import Pairs
from scm_evam.fitting.methods import REVERSIBLE
from scm_evam.model.errors import InputError
from scm_evam.workflow.contents import Contents
from scm_evam.workflow.request import Request

_OBJECTIVES = {
    "mutations": "Fewer mutations in each tumour",
    "wild_type": "More tumours with no mutation at all",
    "carries": "Fewer tumours with certain genes together",
}
_LABELS = {name: field.label for name, field in OF_THE_QUESTION.items()}
_SURVIVAL = "survival "


def layout() -> Tag:
    button = ui.input_action_button("analyse", "Find the best target", class_="btn-primary btn-lg")
    return card("What should a treatment achieve?", ui.output_ui("question"), button)


def serve(visit: Visit) -> None:
    def chosen(name: str, among: Collection[str]) -> Any:
        """A field keeps its value from earlier data, which these may not allow."""
        value = visit.input[name]() if name in visit.input else None
        if isinstance(value, tuple):
            return tuple(one for one in value if one in among)
        return value if value and value in among else None

    @render.ui
    def question() -> TagList:
        contents = req(visit.reading.state().value)
        with reactive.isolate():
            return _form(contents, _choices(contents))

    def _choices(contents: Contents) -> dict[str, Any]:
        return {
            "objective": chosen("objective", _objectives(contents)),
            "focal": chosen("focal", contents.genes) or (),
            "by": chosen("by", contents.covariates),
            "adjust": () if contents.is_model else chosen("adjust", contents.covariates) or (),
            "size": chosen("size", ["2"]),
            "method": None if contents.is_model else chosen("method", _methods(contents)),
        }

    @reactive.effect
    @reactive.event(visit.input.analyse)
    def analyse() -> None:
        choices = _choices(req(visit.reading.state().value))
        try:
            request = visit.plain_request()()
        except InputError:  # The card beside this one says why.
            return
        visit.ask(_asked(replace(request, **choices)))


def _asked(form: Request) -> Request:
    """The form's fields as the options of `rank`, with None for what is usual."""
    objective = form.objective or "mutations"
    is_survival = objective.startswith(_SURVIVAL)
    return replace(
        form,
        objective=None if is_survival or objective == "mutations" else objective,
        survival=objective.removeprefix(_SURVIVAL) if is_survival else None,
        focal=form.focal if objective == "carries" else (),
        adjust=tuple(name for name in form.adjust if name != form.by),
        size=form.size and int(form.size),
    )


def _objectives(contents: Contents) -> dict[str, str]:
    survivals = {_SURVIVAL + name: f"Longer survival ({name})" for name in contents.survivals}
    subclones = {"subclones": "Fewer subclones"} if contents.has_trees else {}
    return _OBJECTIVES | subclones | survivals


def _methods(contents: Contents) -> dict[str, str]:
    methods = {"": "Weigh several (recommended)", **contents.families}
    if isinstance(contents.content, Pairs):
        methods[REVERSIBLE] = "reversible: genes can be lost"
    return methods


def _form(contents: Contents, chosen: dict[str, Any]) -> TagList:
    covariates, can_fit = list(contents.covariates), not contents.is_model
    strata = {"": "No, all patients together"} | {name: f"By {name}" for name in covariates}
    sizes = {"1": "One at a time", "2": "Two together"}
    more = [ui.input_select("size", "Genes to target", sizes, selected=chosen["size"])]
    if can_fit:
        more.append(
            ui.input_select(
                "method", _LABELS["method"], _methods(contents), selected=chosen["method"]
            )
        )
    if can_fit and covariates:
        more.append(chips("adjust", _LABELS["adjust"], covariates, chosen["adjust"]))
    if covariates:
        by = ui.input_select(
            "by", "An answer for each kind of patient?", strata, selected=chosen["by"]
        )
    else:
        hint = "With a clinical table, you could also rank by survival, or by subtype."
        by = small(hint if isinstance(contents.content, pd.DataFrame) else None)
    return TagList(
        ui.input_radio_buttons(
            "objective", None, _objectives(contents), selected=chosen["objective"]
        ),
        tags.div(
            chips("focal", _LABELS["focal"], contents.genes, chosen["focal"]), class_="for-carries"
        ),
        by,
        folded(
            "More choices", more, is_open=any(chosen[name] for name in ("size", "method", "adjust"))
        ),
    )
