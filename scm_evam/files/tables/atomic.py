"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from pathlib import Path

from scm_evam.model.errors import InputError


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves the old one whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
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
        if draft.exists():
            draft.unlink()
