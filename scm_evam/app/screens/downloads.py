"""The report, the tables, the model, and the command that repeats the analysis."""

import shutil
from functools import partial
from pathlib import Path

from htmltools import Tag, TagChild, TagList, tags
from shiny import ui

from scm_evam.app.jobs import Step
from scm_evam.app.visit import Visit
from scm_evam.app.widgets import card, columns
from scm_evam.files.models.reading import write
from scm_evam.files.results import write_table
from scm_evam.report.page import write_page
from scm_evam.workflow.analysing import Analysis
from scm_evam.workflow.bundles import Bundle
from scm_evam.workflow.request import Request


def layout() -> Tag:
    return ui.output_ui("downloads")


def serve(visit: Visit) -> None:
    def report() -> list[Step]:
        page = partial(write_page, visit.analysis(), command=visit.request().command())
        return [partial(visit.download, "Download the report", "report.html", page)]

    def content(analysis: Analysis) -> Tag:
        about = "One page with the answer, every plot and the methods, to print or to send on."
        return columns(
            card("The report", tags.p(about), ui.output_ui("report")),
            card("The tables", ui.output_ui("tables")),
            card("The model", ui.output_ui("model")),
            card("The command", ui.output_ui("command")),
        )

    visit.screen("downloads", content)
    visit.pane("report", "Writing the report", report)
    visit.pane("tables", "Writing", lambda: [partial(_tables, visit, visit.analysis())])
    visit.pane("model", "Writing", lambda: [partial(_model, visit, visit.analysis())])
    visit.pane(
        "command", "Writing", lambda: [partial(_command, visit, visit.request(), visit.source())]
    )


def _tables(visit: Visit, analysis: Analysis) -> TagList:
    tables = {"ranking": ("The ranking", analysis.ranking.table)}
    if strata := analysis.by_stratum:
        tables["strata"] = f"By {strata.covariate}", strata.to_frame()
    links = [
        visit.download(f"{title} ({kind})", name + suffix, partial(write_table, frame))
        for name, (title, frame) in tables.items()
        for kind, suffix in (("Excel", ".xlsx"), ("CSV", ".csv"))
    ]
    about = "Every number of the ranking. The other screens offer their own tables."
    return TagList(tags.p(about), tags.div(links, class_="buttons"))


def _model(visit: Visit, analysis: Analysis) -> TagList:
    return TagList(
        tags.p("Drop this file on the app another day, and go on without fitting again."),
        visit.download("Download the model", "model.json", partial(write, analysis.model)),
    )


def _command(visit: Visit, request: Request, source: Bundle | str) -> TagList:
    command = request.command()
    links: list[TagChild] = [
        visit.download(
            "Download the command",
            "repeat.sh",
            lambda path: path.write_bytes(f"{command}\n".encode()),
        )
    ]
    if isinstance(source, Bundle) and source.is_made_here:
        file = Path(request.source)
        links.append(
            visit.download(f"Download {file.name}", file.name, partial(shutil.copyfile, file))
        )
    where = ", in a folder that holds the same files" if isinstance(source, Bundle) else ""
    return TagList(
        tags.p(f"This repeats the analysis in a terminal{where}. Quote it in your methods."),
        tags.pre(command),
        tags.div(links, class_="buttons"),
    )
