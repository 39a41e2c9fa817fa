"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from scm_evam.files.tables.input_file import FilePath, require_not_read
from scm_evam.model.errors import InputError


def write_atomically(path: FilePath, content: str | bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves the old one whole."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    require_not_read(path)
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot write here: it is not a regular file")
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write here: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
