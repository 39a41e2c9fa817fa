"""A study's finished tasks on disk: `study.json` with the settings, and a file for each task."""

import hashlib
import json
from pathlib import Path
from typing import Any

from scm_evam.files.stored import json_values as values
from scm_evam.files.stored.document import as_document
from scm_evam.files.stored.layout import laid_out, plain
from scm_evam.files.tables.atomic import write_atomically
from scm_evam.files.tables.source import FilePath, at, opened
from scm_evam.model.errors import InputError
from scm_evam.model.scm import SCM
from scm_evam.study.scoring import MEASURES
from scm_evam.study.settings import Settings
from scm_evam.study.tasks import Row, Task

VERSION = 1
_HEADER = "study.json"
_ROW = {
    "method": values.text,
    "objective": values.text,
    **dict.fromkeys(MEASURES, values.optional(values.number)),
    "converged": bool,
    "error": values.text,
}


class Store:
    """Each file is written whole or not at all, so a run can be killed at any moment."""

    def __init__(self, folder: FilePath, settings: Settings) -> None:
        self.folder, stated = Path(folder), described(settings)
        if (self.folder / _HEADER).exists():
            with opened(self.folder / _HEADER) as source:
                _require_same(values.parsed(source.text), stated)
            return
        try:
            self.folder.mkdir(exist_ok=True)
            # A draft that a killed run left behind is hidden.
            occupied = any(not path.name.startswith(".") for path in self.folder.iterdir())
        except OSError as error:
            raise InputError(f"{folder}: cannot keep the tasks here: {error.strerror}") from None
        if occupied:
            raise InputError(f"{folder}: this folder has other files, and no {_HEADER}")
        write_atomically(self.folder / _HEADER, laid_out({"version": VERSION, "settings": stated}))

    def load(self, task: Task) -> list[Row] | None:
        if not self._path(task).exists():
            return None
        try:
            with opened(self._path(task)) as source:
                rows = values.list_of(lambda row: values.fields(row, _ROW, {}))
                stored = values.fields(
                    values.parsed(source.text), {"task": values.anything, "rows": rows}, {}
                )
                if stored["task"] != task._asdict():
                    raise InputError("it holds another task")
        except InputError as error:
            raise InputError(f"{error}; delete this file to run its task again") from None
        return list(stored["rows"])

    def save(self, task: Task, rows: list[Row]) -> None:
        write_atomically(self._path(task), laid_out({"task": task._asdict(), "rows": rows}))

    def _path(self, task: Task) -> Path:
        # A truth's name is the user's text, which need not be fit for a file's.
        return self.folder / f"{digest(task.truth)}-{task.replicate}-{task.samples}.json"


def described(settings: Settings) -> dict[str, Any]:
    """The settings as plain data. A model stands there by its content, wherever its file lies."""
    truths = dict(settings.truths)
    for name, truth in settings.truths.items():
        with at(f"the truth {name!r} cannot be stored"):
            if isinstance(truth, SCM):
                truths[name] = digest(as_document(truth) | {"info": None})
    return plain(vars(settings) | {"truths": truths})


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(plain(data), sort_keys=True).encode()).hexdigest()[:12]


def _require_same(document: Any, stated: dict[str, Any]) -> None:
    version = values.fields(document, {"version": values.whole}, {}, strict=False)["version"]
    if version != VERSION:
        raise InputError(f"it has version {version} of the format, not {VERSION}; upgrade scm-evam")
    required = {"settings": values.mapping_of(values.anything)}
    stored = values.fields(document, required, {}, strict=False)["settings"]
    for name in stated | stored:
        if stored.get(name) != stated.get(name):
            raise InputError(
                f"these tasks were run with other settings ({name} was {stored.get(name)}, and is "
                f"{stated.get(name)} now); choose another output, or delete this folder"
            )
