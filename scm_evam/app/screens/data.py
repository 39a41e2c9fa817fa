"""Choosing the data, and seeing what was read."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import reactive, render, ui

from scm_evam.analysis.samples import sample
from scm_evam.app import reading_options
from scm_evam.app.screens import question
from scm_evam.app.visit import Visit
from scm_evam.app.widgets import bar, card, choice, columns, folded, grid, sends, small
from scm_evam.files.examples import example
from scm_evam.files.results import write_table
from scm_evam.model.errors import InputError
from scm_evam.workflow.bundles import Bundle, checked_upload
from scm_evam.workflow.contents import Contents, contents_of
from scm_evam.workflow.loading import Provenance, cohort_among

_EXAMPLES = {
    "glioblastoma": ("Glioblastoma", "A model of 12 genes, fitted to 261 real tumours."),
    "cohort": ("A made-up cohort", "500 tumours simulated from that model, for you to fit."),
    "figure1": ("Four genes", "A model that is small enough to follow by hand."),
}


def layout() -> TagList:
    examples = [
        tags.button(sends("example", name), tags.b(title), about, class_="example")
        for name, (title, about) in _EXAMPLES.items()
    ]
    chooser = ui.input_file("files", None, multiple=True, button_label="Choose files")
    return TagList(
        ui.output_ui("chosen"),
        tags.div(
            tags.p(
                "Give it the mutations of many tumours. It learns which genes lead to which, and "
                "predicts what targeting each gene would do.",
                class_="lead",
            ),
            columns(
                card(
                    "Use your own data",
                    tags.div(tags.b("Drop your files here"), chooser, class_="drop"),
                    small(
                        "A table of tumours and genes (CSV or Excel), a MAF, a zipped cBioPortal "
                        "study, mutation trees, pairs of samples, or another tool's model. Give a "
                        "clinical table, or the tips of a Newick tree, together with it."
                    ),
                    folded(
                        "What should my table look like?",
                        small(
                            "A row for each tumour and a column for each gene, with 1 if it is "
                            "altered and 0 if not. Leave a cell empty if the gene was not "
                            "profiled."
                        ),
                        grid(
                            ["Sample", "TP53", "KRAS", "EGFR"], [["S1", 1, 0, 1], ["S2", 0, 1, 0]]
                        ),
                    ),
                ),
                card("Or try an example", examples),
            ),
            id="welcome",
        ),
    )


def serve(visit: Visit) -> None:
    _serve_choosing(visit)
    _serve_reading(visit)
    question.serve(visit)


def _serve_choosing(visit: Visit) -> None:
    input = visit.input

    @reactive.effect
    @reactive.event(input.files)
    def take_files() -> None:
        visit.choose(partial(_joined, Bundle(visit.new_folder()), input.files()))

    @reactive.effect
    @reactive.event(input.more_files)
    def take_more_files() -> None:
        visit.choose(partial(_joined, visit.source(), input.more_files()), is_new=False)

    @reactive.effect
    @reactive.event(input.role)
    def take_role() -> None:
        visit.choose(partial(visit.source().with_role, *input.role()), is_new=False)

    @reactive.effect
    @reactive.event(input.not_sent)
    def refuse() -> None:
        visit.choose(partial(_refuse, *input.not_sent()))

    @reactive.effect
    @reactive.event(input.example)
    def take_example() -> None:
        visit.choose(partial(_example, input.example()[0], visit.new_folder()))

    @reactive.effect
    @reactive.event(input.start_over)
    def start_over() -> None:
        visit.choose(lambda: None)

    @render.ui
    def chosen() -> TagChild:
        state = visit.choosing.state()
        if state.problem:
            return visit.problem(state.problem)
        with reactive.isolate():
            return state.value and _chosen(state.value, visit.reading_texts())


def _serve_reading(visit: Visit) -> None:
    @reactive.effect(priority=1)
    def take_texts() -> None:
        entered = reading_options.entered(visit.input)
        with reactive.isolate():
            if entered != visit.reading_texts():
                visit.reading_texts.set(entered)
                visit.analysing.clear()

    @reactive.effect
    def read() -> None:
        request = visit.plain_request()
        visit.reading.start(lambda: contents_of(request()))

    @render.ui
    def contents() -> TagChild:
        state = visit.reading.state()
        return visit.trouble(state) or (state.value and _contents(state.value))

    @visit.session.output(suspend_when_hidden=False)
    @render.text
    def subject() -> str:
        found = visit.reading.state().value
        return _what_was_read(found)[0].partition(", from ")[0] if found else ""


def _joined(bundle: Bundle, uploads: list[dict[str, Any]]) -> Bundle:
    for upload in uploads:
        # The path comes through the browser, which must not be able to name any other file.
        if not (path := Path(upload["datapath"]).resolve()).is_relative_to(
            Path(gettempdir()).resolve()
        ):
            raise InputError(f"{upload['name']}: this file was not uploaded")
        path.replace(bundle.folder / checked_upload(upload["name"], path.stat().st_size))
    return bundle.guessed()


def _refuse(name: str, size: int) -> None:
    """The browser holds back a file that is too large, and a folder."""
    checked_upload(name, size)
    raise InputError(f"{name}: this is a folder; zip it, and drop the zip file here")


def _example(name: str, folder: Path) -> Bundle | str:
    if name != "cohort":
        return name
    write_table(sample(example(), 500), folder / "made_up_cohort.csv")
    return Bundle(folder, is_made_here=True).guessed()


def _chosen(source: Bundle | str, texts: Mapping[str, Any]) -> Tag:
    options = None
    if isinstance(source, Bundle):
        genes, rare = (
            tags.div(
                [reading_options.control(name, texts.get(name)) for name in names], class_="fields"
            )
            for names in (reading_options.GENES, reading_options.RARE)
        )
        more = ui.input_file("more_files", None, multiple=True, button_label="Add a file")
        options = TagList(
            genes,
            folded("More ways to read the file", rare),
            _roles(source) if len(source.roles) > 1 else None,
            tags.div(more, small("such as a clinical table"), class_="line adding"),
        )
    again = tags.button(sends("start_over"), "Use other data", class_="btn btn-link beside-title")
    return columns(
        card("What was read", again, ui.output_ui("contents"), options), question.layout()
    )


def _roles(bundle: Bundle) -> Tag:
    lines = [
        tags.div(
            tags.span(name),
            choice(reading_options.ROLES, role, name, sends("role", name)),
            class_="line",
        )
        for name, role in bundle.roles.items()
    ]
    return folded("What each file holds", lines, is_open=True)


def _what_was_read(contents: Contents) -> list[str]:
    line = reading_options.spelt(Provenance.of(contents.content).source or "")
    return line.replace("the built-in example", "The built-in example").split("; ")


def _contents(contents: Contents) -> Tag:
    first, *remarks = _what_was_read(contents)
    remarks += filter(None, [contents.clinical_summary, Provenance.of(contents.content).credit])
    if isinstance(contents.content, pd.DataFrame):
        shares = contents.content.astype(float).mean().sort_values(ascending=False, kind="stable")
        lines = [tags.div(tags.span(gene), bar(share)) for gene, share in shares.items()]
        genes = [
            small("The share of the tumours with each gene altered:"),
            tags.div(lines, class_="shares"),
        ]
    else:
        genes = [tags.div([tags.span(gene) for gene in contents.genes], class_="names")]
    kind = (
        "model"
        if contents.is_model
        else "order"
        if cohort_among(contents.content) is None
        else "cohort"
    )
    return tags.div(
        tags.p(tags.b(first)),
        tags.ul([tags.li(remark) for remark in remarks], class_="small-print"),
        *genes,
        class_=f"holds-{kind}",
    )
