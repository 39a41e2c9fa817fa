"""A file on its way in: its bytes, its text, its rows, and remarks on how it was read."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from scm_evam.engine.machine import require_memory
from scm_evam.files.tables.compression import uncompressed
from scm_evam.model.errors import InputError, Message, Parameter

if TYPE_CHECKING:
    from scm_evam.files.tables.sheet import Sheet

FilePath = str | os.PathLike[str]

_R_STARTS = (b"X\n\0\0", b"RDX")
_FILES_READ: ContextVar[tuple[set[Path], ...]] = ContextVar("files_read", default=())


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """Collect every file that is opened for reading, and refuse meanwhile to write over one."""
    paths: set[Path] = set()
    token = _FILES_READ.set((*_FILES_READ.get(), paths))
    try:
        yield paths
    finally:
        _FILES_READ.reset(token)


def note_read(path: Path) -> None:
    for paths in _FILES_READ.get():
        paths.add(path.resolve())


def require_not_read(path: FilePath) -> None:
    """Refuse, inside `files_read`, a file that has been read, under whatever name or link."""
    for read in set().union(*_FILES_READ.get()):
        with suppress(OSError):  # A file that is not there cannot be lost.
            if read.samefile(path):
                raise InputError(
                    f"{path}: this is an input, which would be lost; choose another name"
                )


class InputFile:
    """One file, which may be compressed. Each view of it is made on first use."""

    def __init__(self, path: FilePath, sheet_name: str | None = None) -> None:
        self.path = Path(path).expanduser()
        self.sheet_name = sheet_name
        self.remarks: list[str] = []
        self.parsed: Any = None  # Several readers look at JSON or an R object, and parse it once.
        # A pipe can be read only once.
        self._piped = self.path.read_bytes() if self.path.is_fifo() else None
        with self.stream() as stream:
            self.start = stream.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
        note_read(self.path)
        if not self.start:
            raise InputError("the file is empty")
        if self.start.startswith(b"version https://git-lfs"):
            raise InputError("line 1: this is a Git LFS pointer, not the data; run `git lfs pull`")
        if self.start.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError("this is an old Excel file; save it as .xlsx or as CSV")

    def _raw(self) -> IO[bytes]:
        return self.path.open("rb") if self._piped is None else io.BytesIO(self._piped)

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        """The content from its start, unzipped."""
        with self._raw() as raw:
            yield uncompressed(raw, self.size)

    @property
    def kind(self) -> str:
        """One of r, xlsx, records (a JSON list of rows), json and text."""
        if self.start.startswith(_R_STARTS):
            return "r"
        if self.start.startswith(b"PK\x03\x04"):
            return "xlsx"
        if re.match(rb"\[\s*\{", self.start):
            return "records"
        is_json = self.start.startswith(b"{") or self.path.suffix.lower() == ".json"
        return "json" if is_json else "text"

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self._piped is None else len(self._piped)

    @cached_property
    def data(self) -> bytes:
        require_memory(8 * self.size, "reading this file", "use a machine with more")
        with self.stream() as stream:
            return stream.read()

    @cached_property
    def text(self) -> str:
        return self.data.decode("utf-8-sig")

    @contextmanager
    def lenient_text(self) -> Iterator[IO[str]]:
        """The text, with U+FFFD for a byte that is not UTF-8, which may be in a part not used."""
        with self.stream() as stream, io.TextIOWrapper(stream, "utf-8-sig", "replace") as text:
            yield text

    @cached_property
    def sheet(self) -> "Sheet":
        # pandas and openpyxl are slow to import, and many files need neither.
        from scm_evam.files.tables.sheet import Sheet

        if self.kind == "xlsx":
            from scm_evam.files.tables.workbooks import sheet_as_csv

            text = sheet_as_csv(self.data, self.sheet_name, self.remarks)
        elif self.kind == "records":
            text = _records_as_csv(self.text)
        else:
            return Sheet(self.lenient_text, self.size)
        return Sheet(lambda: io.StringIO(text, newline=None), len(text), ",")


def _records_as_csv(document: str) -> str:
    try:
        records = json.loads(document)
    except ValueError as error:
        raise InputError(f"this is not valid JSON: {error}") from None
    if not all(isinstance(record, dict) for record in records):
        raise InputError("every item of a JSON table must be a record, in braces")
    text = io.StringIO()
    names = list(dict.fromkeys(name for record in records for name in record))
    writer = csv.DictWriter(text, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


@contextmanager
def opened(path: FilePath, sheet_name: str | None = None) -> Iterator[InputFile]:
    """The file, with its name put before any complaint that arises while it is read."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"a file's path is needed, not {type(path).__name__}")
    try:
        yield InputFile(path, sheet_name)
    except InputError as error:
        is_named = error.message.startswith(f"{path}: ")  # A reader may open the file again.
        raise (error if is_named else error.at(path)) from None
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 15) : error.end + 15].decode(errors="replace")
        raise InputError(
            f"{path}: the text is not UTF-8 near {near!r}; save it with that encoding "
            "(in Excel: CSV UTF-8)"
        ) from None
    except RecursionError:
        raise InputError(f"{path}: the content is nested too deeply") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read this file: {error.strerror}") from None


@contextmanager
def at(place: str | Parameter) -> Iterator[None]:
    """Put the place before any complaint."""
    try:
        yield
    except InputError as error:
        names_file_inside = error.message.startswith(f"{str(place).rstrip(os.sep)}{os.sep}")
        if names_file_inside:
            raise
        raise type(error)(place, ": ", error.message) from None


def stem_of(path: Path) -> str:
    """A file's name without its ending, or its two endings if it is compressed."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name)).stem


def is_folder(path: FilePath) -> bool:
    with suppress(OSError, TypeError, RuntimeError):  # `opened` says what is wrong with the path.
        return Path(path).expanduser().is_dir()
    return False


def summary(path: Path, content: str, remarks: list[str]) -> Message:
    """The one line that says what was read."""
    return Message(
        f"{path.name or path.resolve().name}: {content}",
        *(Message("; ", remark) for remark in remarks),
    )
