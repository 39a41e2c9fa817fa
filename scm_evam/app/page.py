"""The frame around the screens: the heading, the way between them, and the bar of progress."""

from htmltools import HTMLDependency, Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, reactive, render, ui

from scm_evam.app.screens import answer, checks, data, downloads, drawing, patient, treatment
from scm_evam.app.visit import Visit
from scm_evam.app.widgets import small
from scm_evam.workflow.bundles import MOST_BYTES

_SCREENS = {
    "data": ("Data", data),
    "answer": ("Answer", answer),
    "treatment": ("Try a treatment", treatment),
    "patient": ("One patient", patient),
    "checks": ("Check the fit", checks),
    "downloads": ("Download", downloads),
    "drawing": ("Draw a model", drawing),
}
_SECONDS_BETWEEN_LOOKS = 0.3
# Shiny loads these unless a later version is given, and some run scripts that the guard forbids.
_UNUSED = ("bootstrap-datepicker", "ionrangeslider", "selectize", "shiny-busy-indicators")


def layout() -> Tag:
    screens = [
        ui.nav_panel(title, screen.layout(), value=name)
        for name, (title, screen) in _SCREENS.items()
    ]
    return ui.page_fluid(
        [HTMLDependency(name, "9999") for name in _UNUSED],
        ui.head_content(
            tags.link(rel="stylesheet", href="app.css"),
            tags.link(rel="icon", href="data:,"),
            tags.script(src="app.js", data_most_bytes=str(MOST_BYTES)),
        ),
        tags.header(tags.h1("Which gene should we target?"), ui.output_text("subject")),
        tags.main(ui.navset_underline(*screens, id="screen")),
        tags.footer(
            small(
                "These are a model's predictions, not clinical advice. scm-evam runs on this "
                "computer alone, and forgets your files when you close this tab."
            )
        ),
        tags.div(
            ui.output_ui("progress"),
            ui.input_action_button("cancel", "Cancel", class_="btn-light"),
            id="work",
        ),
        tags.div(
            "This page has lost touch with the app. If the app is still running, reload the page.",
            id="ended",
        ),
        title="scm-evam",
        lang="en",
    )


def serve(input: Inputs, output: Outputs, session: Session) -> None:
    visit = Visit(session)
    for _, screen in _SCREENS.values():
        screen.serve(visit)

    @output(suspend_when_hidden=False)
    @render.ui
    def progress() -> TagChild:
        running = [job for job in visit.jobs if job.state().is_running]
        if not running:
            return None
        reactive.invalidate_later(_SECONDS_BETWEEN_LOOKS)
        what, done, total = running[0].progress
        step = f"{what.capitalize()}: {done:,} of {total:,} done" if total else "Working"
        meter = tags.progress(value=done, max=total) if done and total else tags.progress()
        return tags.div(tags.b(running[0].title), meter, step, class_="working", role="status")

    @reactive.effect
    @reactive.event(input.cancel)
    def cancel() -> None:
        for job in visit.jobs:
            if job.state().is_running:
                job.clear(is_cancelled=True)

    @reactive.effect
    @reactive.event(input.again)
    def start_again() -> None:
        for job in visit.jobs:
            if job.state().is_cancelled:
                job.restart()

    @reactive.effect
    @reactive.event(input.go_to)
    def go_to() -> None:
        visit.go_to(input.go_to()[0])
