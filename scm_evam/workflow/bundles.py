"""Files that a user gives together, and the part that each of them plays."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from scm_evam.engine.machine import size_text
from scm_evam.files.formats import COHORT, MODEL, PAIRS, TREES, Format, load
from scm_evam.files.options import Options
from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.workflow.request import Request

MOST_BYTES = 2 * 2**30
_FOR_SEVERAL = ("folder", "others", "beside")
_KNOWN_BY_NAME = {
    "folder": r"(meta|data)_.*\.(txt|tsv|maf)(\.gz)?|.*\.gv",
    "samples": r"cases_sequenced\.txt",
    "before": r".*ancestors?\.\w+",
    "tree_weights": r".*weights\.\w+",
}
# The main file is the one whose content comes first here.
_PRECEDENCE = (MODEL, TREES, PAIRS, COHORT, None)
_COMPANIONS = {"newick": "tips", "conipher": "mutations", "clones": "mutations"}


def checked_upload(name: str, size: int) -> str:
    """The name that a file is kept under, which has no folder in it."""
    if size > MOST_BYTES:
        raise TooLargeError(
            f"{name}: the file has {size_text(size)}, and the limit here is "
            f"{size_text(MOST_BYTES)}; the command line reads larger ones"
        )
    plain = re.split(r"[/\\:]", name)[-1]
    if not plain.strip(". ") or "\0" in plain or len(plain.encode(errors="replace")) > 255:
        raise InputError(f"{name!r} cannot be a file's name; rename it")
    return plain


@dataclass(frozen=True, eq=False)
class Bundle:
    """Each file in `folder` has a role.

    That is "main", "folder" (read with its like, as a study is), "others" (fitted together with the
    main one), "clinical", an option of reading such as "tips", or "beside" for a file that the main
    one's reader may look for. The user has no copy of a main file that `is_made_here`.
    """

    folder: Path
    roles: Mapping[str, str] = field(default_factory=dict)
    is_made_here: bool = False

    def with_role(self, name: str, role: str) -> Self:
        return replace(self, roles={**self.roles, name: role})

    def guessed(self) -> Self:
        """With a likely role for each file that has none."""
        files = sorted(self.folder.iterdir(), key=_unlike_the_main_file)
        if len(files) == 1:
            return self.with_role(files[0].name, "main")
        # A file that was alone need not be the main one now.
        kept = {name: role for name, role in self.roles.items() if role != "main"}
        roles = {file.name: kept.get(file.name) or _role_by_name(file) for file in files}
        if list(roles.values()).count("folder") == 1:
            roles = {name: None if role == "folder" else role for name, role in roles.items()}
        if "folder" not in roles.values():
            roles |= _roles_by_content([file for file in files if roles[file.name] is None])
        return replace(self, roles={name: role or "beside" for name, role in roles.items()})

    def request(self, reading: Mapping[str, Any]) -> Request:
        paths: dict[str, Path] = {}
        for name, role in self.roles.items():
            if role in paths and role not in _FOR_SEVERAL:
                raise InputError(
                    f"{paths[role].name} and {name} cannot play the same part; say what each holds"
                )
            paths[role] = self.folder / name
        if "main" not in paths and "folder" not in paths:
            raise InputError("say which file holds the tumours or the model")
        files = {role: path for role, path in paths.items() if role in vars(Options())}
        others = tuple(self.folder / name for name, role in self.roles.items() if role == "others")
        source = paths.get("main", self.folder)
        return Request(source, {**reading, **files}, others, paths.get("clinical"))


def _unlike_the_main_file(file: Path) -> tuple[bool, int]:
    """A clinical table with columns of 0 and 1 can be read as a cohort too."""
    return bool(re.search("(?i)clinical|patient", file.name)), -file.stat().st_size


def _role_by_name(file: Path) -> str | None:
    name = file.name.lower()
    return next((role for role, form in _KNOWN_BY_NAME.items() if re.fullmatch(form, name)), None)


class _Holding(NamedTuple):
    """`lacks` is the role of the file without which this one cannot be read."""

    gives: str | None
    lacks: str | None = None


def _holding(file: Path) -> _Holding:
    formats: list[Format] = []
    try:
        load(file, Options(losses=True), None, formats)
    except InputError:
        if not formats or formats[0].gives == COHORT:  # Nearly any table is tried as a cohort.
            return _Holding(None)
        return _Holding(formats[0].gives, _COMPANIONS.get(formats[0].name))
    return _Holding(formats[0].gives)


def _roles_by_content(files: list[Path]) -> dict[str, str]:
    holdings = {file.name: _holding(file) for file in files}
    roles: dict[str, str] = {}
    main, lacking = None, None
    for name in sorted(holdings, key=lambda name: _PRECEDENCE.index(holdings[name].gives)):
        gives, lacks = holdings[name]
        if not roles:
            roles[name], main = "main", gives
        elif lacking:
            roles[name] = lacking
        elif main in (COHORT, None):
            roles[name] = "clinical"
        elif gives in (MODEL, None):
            roles[name] = "beside"
        else:
            roles[name] = "cohort" if main == MODEL else "others"
        lacking = lacks
    return roles
