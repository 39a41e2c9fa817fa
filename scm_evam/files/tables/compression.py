"""Compressed files, and the limit on how far one may unpack."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from typing import IO, Any

from scm_evam.engine.machine import size_text
from scm_evam.model.errors import InputError, TooLargeError

MOST_BYTES = 16 * 2**30
# Tables shrink by less than this factor. A file that claims more was made to fill the machine.
_MOST_GROWTH, _HARMLESS_BYTES = 200, 2**28
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}


def require_usual_growth(packed: int, unpacked: int) -> None:
    most = min(max(_MOST_GROWTH * packed, _HARMLESS_BYTES), MOST_BYTES)
    if unpacked > most:
        raise TooLargeError(
            f"it would unpack to over {size_text(most)}, the limit for an archive of its size; if "
            "you trust it, unpack it yourself"
        )


def uncompressed(raw: IO[bytes], size: int) -> IO[bytes]:
    """The content of a file of this size, which may have been packed by gzip, bzip2 or xz."""
    start = raw.read(8)
    raw.seek(0)
    for mark, opener in _OPENERS.items():
        if start.startswith(mark):
            return io.BufferedReader(_Unpacking(opener(raw), size), 2**16)
    return raw


class _Unpacking(io.RawIOBase):
    def __init__(self, stream: io.BufferedIOBase, size: int) -> None:
        self._stream, self._size, self._unpacked = stream, size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(buffer)
        except (EOFError, OSError, zlib.error, lzma.LZMAError):
            kind = "gzip archive" if isinstance(self._stream, gzip.GzipFile) else "archive"
            raise InputError(f"the {kind} is truncated or damaged") from None
        self._unpacked += count
        require_usual_growth(self._size, self._unpacked)
        return count
