"""A study's finished tasks on disk: `study.json` with the settings, and a file for each task."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from scm_evam.files.stored.document import as_document
from scm_evam.files.stored.json_values import ByName, Number, Object, converted, parsed
from scm_evam.files.stored.layout import laid_out, plain
from scm_evam.files.tables.atomic import write_atomically
from scm_evam.files.tables.input_file import FilePath, at, opened
from scm_evam.model.errors import InputError
from scm_evam.model.scm import SCM
from scm_evam.study.scoring import MEASURES
from scm_evam.study.settings import Settings
from scm_evam.study.tasks import Row, Task

VERSION = 1
_HEADER = "study.json"


class _Header(Struct):
    version: int
    settings: Object = {}


class _Finished(Struct, forbid_unknown_fields=True):
    task: Object
    rows: list[Object]


class _Row(Struct):
    """What every row has. Any other key is a measure that an older row may lack."""

    method: str
    objective: str
    tau: Number | None
    regret: Number | None
    relative_regret: Number | None
    converged: bool
    error: str


class Store:
    """Each file is written whole or not at all, so a run can be killed at any moment."""

    def __init__(self, folder: FilePath, settings: Settings) -> None:
        self.folder, stated = Path(folder), described(settings)
        if (self.folder / _HEADER).exists():
            with opened(self.folder / _HEADER) as source:
                _require_same(parsed(source.text), stated)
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
                stored = converted(parsed(source.text), _Finished)
                if stored.task != task._asdict():
                    raise InputError("it holds another task")
                return [_checked_row(row) for row in stored.rows]
        except InputError as error:
            raise InputError(error.message, "; delete this file to run its task again") from None

    def save(self, task: Task, rows: list[Row]) -> None:
        write_atomically(self._path(task), laid_out({"task": task._asdict(), "rows": plain(rows)}))

    def _path(self, task: Task) -> Path:
        # A truth's name is the user's text, which need not be fit for a file's.
        return self.folder / f"{digest(task.truth)}-{task.replicate}-{task.samples}.json"


def resumed(readings: Sequence[Settings], folder_of: Callable[[Settings], FilePath]) -> Settings:
    """The reading whose tasks are stored already, or else the first."""
    for settings in readings:
        header = Path(folder_of(settings)) / _HEADER
        if header.exists():
            with opened(header) as source:
                if converted(parsed(source.text), _Header).settings == described(settings):
                    return settings
    return readings[0]


def _checked_row(row: Row) -> Row:
    known = converted(row, _Row)
    others = {name: value for name, value in row.items() if name not in _Row.__struct_fields__}
    converted(others, ByName[Number | bool | None])
    return {"method": known.method, "objective": known.objective} | dict.fromkeys(MEASURES) | row


def described(settings: Settings) -> Object:
    """The settings as plain data. A model stands there by its content, wherever its file lies.

    A setting at its field's default is left out, as it is in the stores that are older than it.
    """
    truths = dict(settings.truths)
    for name, truth in settings.truths.items():
        with at(f"the truth {name!r} cannot be stored"):
            if isinstance(truth, SCM):
                truths[name] = digest(as_document(truth) | {"version": 1, "info": None})
    defaults = {field.name: field.default for field in dataclasses.fields(settings)}
    stated = {name: value for name, value in vars(settings).items() if value != defaults[name]}
    return plain(stated | {"truths": truths})


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(plain(data), sort_keys=True).encode()).hexdigest()[:12]


def _require_same(document: Any, stated: Object) -> None:
    header = converted(document, _Header)
    if header.version != VERSION:
        raise InputError(
            f"it has version {header.version} of the format, not {VERSION}; upgrade scm-evam"
        )
    for name in stated | header.settings:
        before, now = (settings.get(name, "the default") for settings in (header.settings, stated))
        if before != now:
            raise InputError(
                f"these tasks were run with other settings ({name} was {before}, and is {now} "
                "now); choose another output, or delete this folder"
            )
