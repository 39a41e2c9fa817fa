"""What may come next in one patient's tumour, and what to block."""

from htmltools import Tag
from shiny import ui

from scm_evam.app.visit import Visit


def layout() -> Tag:
    return ui.output_ui("patient")


def serve(visit: Visit) -> None:
    visit.screen("patient", lambda analysis: None)
