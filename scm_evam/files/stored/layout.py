"""JSON text that a person can read: what fits on a line stays on one."""

import json
import math
from collections.abc import Mapping
from typing import Any

from scm_evam.model.errors import InputError

WIDTH = 100
_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def plain(value: Any) -> Any:
    """Arrays and tuples as lists, and the numbers that JSON lacks as text or null."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if type(value).__module__ == "numpy":
        return plain(value.tolist())
    raise InputError(f"a {type(value).__name__} is not plain data, so JSON cannot hold it")


def laid_out(document: Any) -> str:
    return _indented(plain(document), "")


def _indented(value: Any, margin: str) -> str:
    if not isinstance(value, dict | list):
        return _compact(value)
    items = value.values() if isinstance(value, dict) else value
    is_row = isinstance(value, list) and not any(isinstance(item, dict | list) for item in items)
    if is_row or (margin and len(value) < WIDTH // 3):
        line = _compact(value)
        if is_row or len(line) <= WIDTH - 20:
            return line
    inner = margin + "  "
    lines = [_indented(item, inner) for item in items]
    if isinstance(value, dict):
        lines = [f"{_compact(key)}: {line}" for key, line in zip(value, lines, strict=True)]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{margin}{closing}"
