"""The pieces that every screen is made of. They escape all text, so a name is never markup."""

import json
from collections.abc import Collection, Iterable, Mapping

import pandas as pd
from htmltools import HTML, Tag, TagAttrs, TagChild, TagList, tags
from shiny import ui

from scm_evam.report import glossary, words
from scm_evam.report.plots.saving import Plot, inline, inline_both


def card(title: str | None, *content: TagChild) -> Tag:
    return tags.section(title and tags.h2(title), *content, class_="panel")


def columns(*cards: TagChild, kind: str = "even") -> Tag:
    """Side by side, or on a phone one under the other."""
    return tags.div(*cards, class_=f"columns {kind}")


def small(*text: TagChild) -> Tag:
    return tags.p(*text, class_="small-print")


def notice(*content: TagChild, kind: str = "caution") -> Tag:
    return tags.div(*content, class_=f"notice {kind}", role="alert" if kind == "problem" else None)


def sentences(lines: Iterable[str]) -> list[Tag]:
    return [tags.p(line) for line in lines]


def folded(title: str, *content: TagChild, is_open: bool = False) -> Tag:
    return tags.details(tags.summary(title), *content, open=is_open)


def explained(*content: TagChild) -> TagList:
    """With the meaning of the terms that it uses."""
    terms = glossary.terms_in(str(TagList(*content)))
    entries = [[tags.dt(term), tags.dd(meaning)] for term, meaning in terms.items()]
    return TagList(*content, folded("What the words mean", tags.dl(entries)))


def picture(plot: Plot, caption: str, has_wide_form: bool = False) -> Tag:
    markup = inline_both(plot) if has_wide_form else inline(plot)
    drawing = tags.div(HTML(str(markup)), class_="wide", role="img", aria_label=caption)
    return tags.figure(drawing, tags.figcaption(caption))


def sends(input: str, *details: object) -> TagAttrs:
    """Attributes that make a button or a field send the details, and its value, to an input."""
    return {"data-send": input, "data-details": json.dumps(details)}


def choice(choices: Mapping[str, str], chosen: str, label: str, sending: TagAttrs) -> Tag:
    options = [
        tags.option(text, value=key, selected=key == chosen) for key, text in choices.items()
    ]
    return tags.select(sending, *options, class_="form-select", aria_label=label)


def grid(head: Iterable[TagChild], rows: Iterable[Iterable[TagChild]], kind: str = "") -> Tag:
    body = [tags.tr(*map(tags.td, row)) for row in rows]
    table = tags.table(tags.thead(tags.tr(*map(tags.th, head))), tags.tbody(body), class_=kind)
    return tags.div(table, class_="wide", tabindex="0")


def table(frame: pd.DataFrame, signed: Collection[str] = words.SIGNED) -> Tag:
    def cell(value: object, name: str) -> str:
        return words.number(value, name in signed, 3) if isinstance(value, float) else str(value)

    # Beside effects of the usual size, a tiny one needs no exponent.
    if frame.filter(signed).abs().ge(0.01).any(axis=None):
        frame = frame.round(3)
    head = [frame.index.name, *(str(name).replace("_", " ") for name in frame)]
    rows = ([str(label), *map(cell, row, frame)] for label, *row in frame.itertuples())
    return grid(head, rows, "numbers")


def bar(share: float, kind: str = "treated") -> Tag:
    if pd.isna(share):
        return tags.div("-")
    return tags.div(f"{share:.1%}", tags.i(class_=kind, style=f"width: {share:.1%}"), class_="bar")


def chips(id: str, label: str, names: Iterable[str], chosen: Iterable[str] = ()) -> Tag:
    """Names, of which any may be ticked."""
    choices = names if isinstance(names, Mapping) else list(names)
    return tags.div(
        ui.input_checkbox_group(id, label, choices, selected=list(chosen)), class_="chips"
    )


def slider(id: str, label: str, most: float, step: float, value: float, unit: str = "") -> Tag:
    """The browser's own. Shiny's waits a quarter of a second before it sends a change."""
    field = tags.input(id=id, type="range", max=most, step=step, value=value)
    shown = tags.label(label, " ", tags.output(value), unit, for_=id, class_="control-label")
    return tags.div(shown, field, class_="slider")


def verdict_box(lines: Iterable[str]) -> Tag:
    return tags.div(sentences(lines), class_="verdict")
