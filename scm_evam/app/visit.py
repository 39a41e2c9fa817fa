"""All that one browser tab has: its files, its work and its results. No other tab sees them."""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Session, reactive, render, req, ui
from starlette.requests import Request as WebRequest
from starlette.responses import FileResponse, Response

from scm_evam.app.jobs import Job, State, Step
from scm_evam.app.reading_options import as_options, spelt
from scm_evam.app.widgets import notice, sends
from scm_evam.model.errors import Message
from scm_evam.workflow.analysing import Analysis
from scm_evam.workflow.bundles import Bundle
from scm_evam.workflow.request import Request


class Visit:
    """Its jobs give the source, its `Contents`, and the `Analysis` that answers `request`."""

    def __init__(self, session: Session) -> None:
        self.session, self.input = session, session.input
        self.jobs: list[Job] = []
        self.choosing, self.reading = self.job("Opening"), self.job("Reading")
        self.analysing = self.job("Finding the best target")
        self.reading_texts: reactive.Value[dict[str, Any]] = reactive.Value({})
        self.request: reactive.Value[Request] = reactive.Value()
        self._fit: tuple[object, ...] = ()
        self._earlier: Analysis | None = None
        self._folder = Path(tempfile.mkdtemp())
        self._downloads: dict[str, Path] = {}
        self._download_address = session.dynamic_route("download", self._download)
        session.on_ended(self._end)

    def job(self, title: str) -> Job:
        self.jobs.append(Job(title))
        return self.jobs[-1]

    def choose(self, source: Callable[[], Bundle | str | None], is_new: bool = True) -> None:
        """Turn to other files, or to an example."""
        for job in (self.choosing, self.reading, self.analysing):
            job.clear()
        self._earlier = None
        if is_new:
            self.reading_texts.set({})
        self.choosing.start(source)
        self.go_to("data")

    def source(self) -> Any:
        """The Bundle, or an example's name. Until there is one, whatever asks for it waits."""
        return req(self.choosing.state().value)

    def plain_request(self) -> Callable[[], Request]:
        """The request with no question yet. A job makes it, since it may be refused."""
        source, texts = self.source(), self.reading_texts()
        if isinstance(source, str):
            return partial(Request, source)
        return lambda: source.request(as_options(texts))

    def analysis(self) -> Analysis:
        return req(self.analysing.state().value)

    def ask(self, request: Request) -> None:
        if (latest := self.analysing.state().value) is not None:
            self._fit, self._earlier = self.request().fit, latest
        self.request.set(request)
        self.analysing.clear()
        earlier = self._earlier if self._fit == request.fit else None
        self.analysing.start(partial(request.analysed, earlier))
        self.go_to("answer")

    def go_to(self, screen: str) -> None:
        ui.update_navset("screen", screen)

    def new_folder(self) -> Path:
        """Messages call it by its last name."""
        folder = Path(tempfile.mkdtemp(dir=self._folder), "study")
        folder.mkdir()
        return folder

    def pane(self, name: str, title: str, plan: Callable[[], Sequence[Step]]) -> None:
        """Fill the output `name` from the steps of a plan, whenever it is in view and outdated."""
        job = self.job(title)

        @reactive.effect(priority=1)
        def forget() -> None:
            self.analysing.state()
            job.clear()

        @reactive.calc
        def begin() -> None:
            self.analysing.state()
            job.start(*plan())

        @self.session.output(id=name)
        @render.ui
        def show() -> TagChild:
            begin()
            state = job.state()
            return self.trouble(state) or tags.div(
                state.value, class_="stale" if state.is_stale else ""
            )

    def screen(self, name: str, content: Callable[[Analysis], TagChild]) -> None:
        """Fill the output `name` once there is an analysis, and until then say what is missing."""

        @self.session.output(id=name)
        @render.ui
        def show() -> TagChild:
            state = self.analysing.state()
            if state.value is not None:
                return content(state.value)
            if state.is_running:
                return notice("Working on it. Many genes can take a few minutes.", kind="plain")
            first = "Choose your data, and press “Find the best target”."
            back = tags.button(sends("go_to", "data"), "Go to Data", class_="btn btn-primary")
            return [self.trouble(state) or notice(first, kind="plain"), back]

    def trouble(self, state: State) -> Tag | None:
        """Why a job has no result, if it has failed or was cancelled."""
        if state.is_cancelled:
            again = tags.button(sends("again"), "Start again", class_="btn btn-link")
            return notice("This was cancelled.", again, kind="plain")
        return None if state.problem is None else self.problem(state.problem)

    def problem(self, message: Message) -> Tag:
        private = re.escape(f"{self._folder}{os.sep}") + r"\w+[/\\](study[/\\])?"
        return notice(re.sub(private, "", spelt(message)), kind="problem")

    def download(self, label: str, name: str, write: Callable[[Path], object]) -> Tag:
        """A link to the file that `write` makes."""
        key, path = secrets.token_hex(), self.new_folder() / name
        write(path)
        self._downloads[key] = path
        address = f"{self._download_address}&key={key}"
        return tags.a(label, href=address, download=name, class_="btn btn-outline-primary")

    def _download(self, request: WebRequest) -> Response:
        if (path := self._downloads.get(request.query_params.get("key", ""))) is None:
            return Response(status_code=404)
        return FileResponse(path, filename=path.name, headers={"Cache-Control": "no-store"})

    def _end(self) -> None:
        for job in self.jobs:
            job.stop()
        shutil.rmtree(self._folder, ignore_errors=True)
