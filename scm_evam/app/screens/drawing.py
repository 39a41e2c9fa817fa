"""Drawing a small model by hand."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from htmltools import Tag, TagChild, TagList, tags
from shiny import reactive, render, ui

from scm_evam.app.visit import Visit
from scm_evam.app.widgets import card, choice, columns, sends, small, verdict_box
from scm_evam.files.models.reading import write
from scm_evam.model.errors import InputError
from scm_evam.report.verdict import answer
from scm_evam.workflow.analysing import analyse
from scm_evam.workflow.bundles import Bundle
from scm_evam.workflow.drawing import Drawing

_FIRST = Drawing(
    {"KRAS": 1.0, "STK11": 0.2, "EGFR": 0.4}, {("KRAS", "STK11"): 5.0, ("EGFR", "KRAS"): 0.1}
)
_MEANINGS = {
    "rates": "Speeds up, or slows down (MHN)",
    "needs": "Must come first (CBN)",
}
_RELATIONS = {"AND": "needs all", "OR": "needs any", "XOR": "just one"}
# In hundredths of the board's width: of the ring of genes, and of the room around one gene.
_RING, _GENE = 41, 10


def layout() -> Tag:
    name = tags.input(
        id="new_gene", class_="form-control", placeholder="A new gene", aria_label="A new gene"
    )
    add = tags.button("Add", class_="btn btn-outline-primary")
    use = ui.input_action_button("use_drawing", "Explore this model", class_="btn-primary btn-lg")
    return columns(
        card(
            "Draw a model",
            small("Press one gene and then another to draw an arrow, or to remove it."),
            ui.output_ui("board"),
            tags.form(name, add, id="add_gene", class_="line"),
            ui.output_ui("slip"),
        ),
        tags.div(
            ui.output_ui("drawn_verdict"),
            card("Its numbers", ui.output_ui("numbers"), use),
        ),
    )


def serve(visit: Visit) -> None:
    drawing = reactive.Value(_FIRST)
    # The list of numbers is not made anew while one of them is typed in.
    listed = reactive.Value(_FIRST)
    pressed: reactive.Value[str | None] = reactive.Value(None)
    refused: reactive.Value[InputError | None] = reactive.Value(None)

    @reactive.effect
    @reactive.event(visit.input.press)
    def press() -> None:
        first, (gene,) = pressed(), visit.input.press()
        pressed.set(gene if first is None else None)
        if first not in (None, gene):
            change("arrow", first, gene)

    @reactive.effect
    @reactive.event(visit.input.edit)
    def edit() -> None:
        change(*visit.input.edit())

    def change(what: str, *details: Any) -> None:
        pressed.set(None)
        try:
            drawing.set(_edited(drawing(), (what, *details)))
        except InputError as error:
            refused.set(error)
            return
        refused.set(None)
        if what not in ("rate", "factor"):
            listed.set(drawing())

    @render.ui
    def board() -> Tag:
        return _board(drawing(), pressed())

    @render.ui
    def numbers() -> TagList:
        return _numbers(listed())

    @render.ui
    def slip() -> TagChild:
        error = refused()
        return None if error is None else visit.problem(error.message)

    visit.pane("drawn_verdict", "Ranking", lambda: [partial(_verdict, drawing())])

    @reactive.effect
    @reactive.event(visit.input.use_drawing)
    def use() -> None:
        folder = visit.new_folder()
        try:
            write(drawing().model(), folder / "drawn_model.json")
        except InputError as error:
            refused.set(error)
            return
        bundle = Bundle(folder, is_made_here=True).guessed()
        visit.choose(lambda: bundle)
        visit.ask(bundle.request({}))


def _verdict(drawing: Drawing) -> Tag:
    return verdict_box(answer(analyse(drawing.model()).ranking))


def _edited(old: Drawing, edit: Sequence[Any]) -> Drawing:
    match edit:
        case "add", gene:
            return old.with_gene(gene.strip())
        case "remove", gene:
            return old.without_gene(gene)
        case "arrow", source, target:
            return old.toggled((source, target))
        case "meaning", meaning:
            return replace(old, needs=meaning == "needs")
        case "rate", gene, rate:
            return replace(old, rates={**old.rates, gene: rate})
        case "factor", source, target, factor:
            return replace(old, arrows={**old.arrows, (source, target): factor})
        case "relation", gene, how:
            return replace(old, relations={**old.relations, gene: how})
    return old


def _board(drawing: Drawing, pressed: str | None) -> Tag:
    """Places are complex numbers, in hundredths of the board."""
    turns = np.arange(len(drawing.rates)) / max(len(drawing.rates), 1)
    places = dict(
        zip(drawing.rates, 50 + 50j - _RING * 1j * np.exp(2j * np.pi * turns), strict=True)
    )
    arrows = [
        _arrow(places[source], places[target], not drawing.needs and factor < 1)
        for (source, target), factor in drawing.arrows.items()
    ]
    genes = [
        tags.button(
            sends("press", gene),
            gene,
            title=gene,
            aria_pressed=str(gene == pressed).lower(),
            style=f"left: {place.real:.1f}%; top: {place.imag:.1f}%",
        )
        for gene, place in places.items()
    ]
    return tags.div(
        tags.svg(arrows, viewBox="0 0 100 100", aria_hidden="true"), genes, class_="board"
    )


def _arrow(source: complex, target: complex, inhibits: bool) -> Tag:
    """It keeps to one side, so that the arrow back has room. One that inhibits ends in a bar."""
    along = (target - source) / abs(target - source)
    start, end = source + along * (_GENE + 1.2j), target - along * (_GENE - 1.2j)
    head = (1.8j, 0, -1.8j) if inhibits else (-2.4 + 1.5j, 0, -2.4 - 1.5j)
    lines = [start, end], [end + along * step for step in head]
    path = " ".join("M" + " ".join(f"{z.real:.1f},{z.imag:.1f}" for z in line) for line in lines)
    return Tag("path", d=path, class_="inhibits" if inhibits else None)


def _numbers(drawing: Drawing) -> TagList:
    def line(label: str, *fields: TagChild, removal: tuple[str, ...]) -> Tag:
        remove = tags.button(
            sends("edit", *removal), "×", class_="btn btn-link", aria_label=f"Remove {label}"
        )
        return tags.div(tags.span(label), *fields, remove, class_="line")

    def number(value: float, label: str, *details: str) -> Tag:
        return tags.input(
            sends("edit", *details),
            type="number",
            value=f"{value:g}",
            min=0,
            step="any",
            aria_label=label,
            class_="form-control",
        )

    def relation(gene: str) -> Tag | None:
        if not drawing.needs or len(drawing.parents(gene)) < 2:
            return None
        how = drawing.relations.get(gene, "AND")
        return choice(_RELATIONS, how, f"What {gene} needs", sends("edit", "relation", gene))

    genes = [
        line(
            gene,
            relation(gene),
            number(rate, f"Rate of {gene}", "rate", gene),
            removal=("remove", gene),
        )
        for gene, rate in drawing.rates.items()
    ]
    arrows = [
        line(
            f"{a} → {b}",
            None if drawing.needs else number(factor, f"Factor from {a} to {b}", "factor", a, b),
            removal=("arrow", a, b),
        )
        for (a, b), factor in drawing.arrows.items()
    ]
    meaning = "needs" if drawing.needs else "rates"
    factors = "An arrow multiplies a rate: above 1 it speeds the gene up, and below 1 it slows it."
    return TagList(
        tags.h3("What an arrow means"),
        choice(_MEANINGS, meaning, "What an arrow means", sends("edit", "meaning")),
        tags.h3("Rates"),
        small(
            "How readily each gene is gained. At a rate of 1, half of the tumours would have it."
        ),
        genes,
        tags.h3("Arrows"),
        small(
            "A gene waits for those that point to it: all, any, or just one of them."
            if drawing.needs
            else factors
        ),
        arrows,
    )
