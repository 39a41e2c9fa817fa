"""A zipped study, unpacked where it can do no harm."""

import gzip
import lzma
import os
import re
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from scm_evam.engine.machine import progress
from scm_evam.files.tables.compression import require_usual_growth
from scm_evam.files.tables.input_file import note_read
from scm_evam.model.errors import InputError, TooLargeError

Source = TypeVar("Source")

MOST_ENTRIES = 10_000
_LONGEST_HEADER = 2**20
_DAMAGED = (
    zipfile.BadZipFile,
    tarfile.TarError,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
)


class _Entry(NamedTuple):
    name: str
    size: int
    is_folder: bool
    is_special: bool
    open: Callable[[], Any]


def is_archive(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    return re.search(r"(?i)\.(zip|tgz|tar(\.gz|\.bz2|\.xz)?)$", os.fspath(source)) is not None


@contextmanager
def unpacked(source: Source) -> Iterator[Source | Path]:
    """The folder or the only file in an archive, until the block ends. Any other source as it is.

    Complaints from within the block name the archive, and not the temporary folder.
    """
    if not is_archive(source):
        yield source
        return
    archive = Path(str(source)).expanduser()
    note_read(archive)
    with tempfile.TemporaryDirectory() as scratch:
        place = folder = Path(scratch, archive.name)
        try:
            _unpack(archive, folder)
        except InputError as error:
            raise error.at(source) from None
        while place.is_dir() and len(inside := list(place.iterdir())) == 1:
            place = inside[0]
        try:
            yield place
        except InputError as error:
            parts = error.message.parts
            named = (
                p.replace(str(folder), str(source)) if isinstance(p, str) else p for p in parts
            )
            raise type(error)(*named) from None


def _unpack(archive: Path, folder: Path) -> None:
    entries = _in_zip if archive.suffix.lower() == ".zip" else _in_tar
    try:
        size, total = archive.stat().st_size, 0
        for count, entry in enumerate(progress(entries(archive), "Unpacking"), 1):
            total += entry.size
            if count > MOST_ENTRIES:
                raise TooLargeError(f"it has over {MOST_ENTRIES:,} entries; give only the study")
            require_usual_growth(size, total)
            _write(entry, folder)
    except (*_DAMAGED, NotImplementedError, UnicodeDecodeError, RecursionError):
        raise InputError("the archive is truncated or damaged") from None
    except OSError as error:
        raise InputError(f"cannot unpack this archive: {error.strerror or error}") from None
    if not folder.exists():
        raise InputError("the archive holds no file")


def _write(entry: _Entry, folder: Path) -> None:
    parts = re.split(r"[/\\]", entry.name)
    if ".." in parts or not parts[0] or any(re.match(r"\w:", part) for part in parts):
        raise InputError(f"the path {entry.name!r} leads out of the archive, so nothing was read")
    if entry.is_special:
        raise InputError(f"{entry.name!r} is a link or a device, so nothing was read")
    is_no_data = any(
        re.match(r"(?i)\..|__MACOSX$|(readme|licen[cs]e)(\.txt|\.md)?$", part) for part in parts
    )
    if not entry.is_folder and not is_no_data:
        path = folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        with entry.open() as content, path.open("xb") as file:
            shutil.copyfileobj(content, file)


def _in_zip(archive: Path) -> Iterator[_Entry]:
    with zipfile.ZipFile(archive) as zipped:
        for one in zipped.infolist():
            if one.flag_bits & 1:
                raise InputError("the archive has a password; zip the study again without one")
            # Only these are unpacked piece by piece, and so stop at the size that they declare.
            if one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError("the archive has an unusual compression; unpack it yourself")
            is_link = stat.S_ISLNK(one.external_attr >> 16)
            is_folder = one.filename.endswith(("/", "\\"))
            yield _Entry(one.filename, one.file_size, is_folder, is_link, partial(zipped.open, one))


class _ShortHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header whole, whatever size it declares."""

    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        if self.size < 0 or (not self.isfile() and self.size > _LONGEST_HEADER):
            raise tarfile.ReadError
        return super()._proc_member(tar)  # type: ignore[misc]


def _in_tar(archive: Path) -> Iterator[_Entry]:
    with tarfile.open(archive, tarinfo=_ShortHeader) as tar:
        for one in tar:
            is_special = not (one.isfile() or one.isdir())
            yield _Entry(one.name, one.size, one.isdir(), is_special, partial(tar.extractfile, one))
        tar.fileobj.read(_LONGEST_HEADER)  # gzip finds damage only by the checksum at its end.
