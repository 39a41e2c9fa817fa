"""JSON text that a person can read."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec

from scm_evam.model.errors import InputError


def plain(value: Any) -> Any:
    """Arrays and tuples as lists, and the numbers that JSON lacks as text or null."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # A file's name need not be UTF-8.
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if type(value).__module__ == "numpy":
        return plain(value.tolist())
    raise InputError(f"a {type(value).__name__} is not plain data, so JSON cannot hold it")


def laid_out(document: Mapping[str, Any]) -> str:
    """A line for each key, and for each entry of an object or of a list of rows under a key."""
    lines = []
    for key, value in document.items():
        if value and isinstance(value, dict):
            entries = (_line({name: item})[1:-1] for name, item in value.items())
            text = "{\n    " + ",\n    ".join(entries) + "\n  }"
        elif value and isinstance(value, list) and isinstance(value[0], dict | tuple):
            text = "[\n    " + ",\n    ".join(map(_line, value)) + "\n  ]"
        else:
            text = _line(value)
        lines.append(f"  {_line(key)}: {text}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _line(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=plain), indent=0).decode()
