"""Files that a user gives together, and the part that each of them plays."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from scm_evam.engine.machine import size_text
from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.model.scm import SCM
from scm_evam.workflow.loading import loaded
from scm_evam.workflow.request import Request

MOST_BYTES = 2 * 2**30
# These roles are options of reading, which take a file.
_OPTIONS = ("tips", "cohort", "samples", "groups")
_KNOWN_BY_NAME = {
    "study": r"(meta|data)_.*\.(txt|tsv|maf)(\.gz)?",
    "samples": r"cases_sequenced\.txt",
}
_NEWICK = (".nwk", ".newick", ".tre", ".tree", ".treefile")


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

    That is "main", "study" (one of a cBioPortal study's files), "clinical", an option of reading,
    or "beside" for a file that the main one's reader may look for. The user has no copy of a main
    file that `is_made_here`.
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
        roles = {file.name: self.roles.get(file.name) or _role_by_name(file) for file in files}
        if list(roles.values()).count("study") == 1:  # One such file is read by itself.
            roles = {name: None if role == "study" else role for name, role in roles.items()}
        if "study" not in roles.values():
            is_phylogeny = any(file.suffix.lower() in _NEWICK for file in files)
            holdings = {f.name: _holding(f) for f in files if roles[f.name] in (None, "main")}
            main = min(holdings, key=lambda name: _PRECEDENCE.index(holdings[name]), default=None)
            for name, holding in holdings.items():
                if name == main:
                    roles[name] = "main"
                elif is_phylogeny:
                    roles[name] = "tips"
                elif holdings[str(main)] == "model":
                    roles[name] = "cohort" if holding == "tumours" else "beside"
                else:
                    roles[name] = "clinical"
        return replace(self, roles={name: role or "beside" for name, role in roles.items()})

    def request(self, reading: Mapping[str, Any]) -> Request:
        paths: dict[str, Path] = {}
        for name, role in self.roles.items():
            if role in paths and role not in ("study", "beside"):
                raise InputError(
                    f"{paths[role].name} and {name} cannot play the same part; say what each is"
                )
            paths[role] = self.folder / name
        if "main" not in paths and "study" not in paths:
            raise InputError("say which file holds the tumours or the model")
        files = {role: path for role, path in paths.items() if role in _OPTIONS}
        return Request(paths.get("main", self.folder), {**reading, **files}, paths.get("clinical"))


# Which of several files is the main one.
_PRECEDENCE = ("phylogeny", "model", "tumours", "unknown")


def _unlike_the_main_file(file: Path) -> tuple[bool, int]:
    """A clinical table with columns of 0 and 1 can be read as a cohort too."""
    return bool(re.search("(?i)clinical|patient", file.name)), -file.stat().st_size


def _role_by_name(file: Path) -> str | None:
    name = file.name.lower()
    return next((role for role, form in _KNOWN_BY_NAME.items() if re.fullmatch(form, name)), None)


def _holding(file: Path) -> str:
    if file.suffix.lower() in _NEWICK:
        return "phylogeny"
    try:
        return "model" if isinstance(loaded(file, {}), SCM) else "tumours"
    except InputError:
        return "unknown"
