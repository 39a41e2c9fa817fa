"""Files that are lines of numbers, with no header."""

import math
import re
from typing import NamedTuple

from scm_evam.files.tables.cells import as_number
from scm_evam.files.tables.input_file import InputFile
from scm_evam.model.errors import InputError


class Line(NamedTuple):
    number: int
    text: str

    def numbers(self, separators: str = "") -> list[float]:
        """The finite numbers between spaces and any of the `separators`."""
        words = re.findall(rf"[^\s{separators}]+", self.text)
        values = [as_number(word) for word in words]
        if not all(map(math.isfinite, values)):
            word = next(w for w, v in zip(words, values, strict=True) if not math.isfinite(v))
            raise self.fault(f"{word[:60]!r} is not a finite number")
        return values

    def fault(self, complaint: str) -> InputError:
        return InputError(f"line {self.number}: {complaint}")


def lines_of(source: InputFile) -> list[Line]:
    """The lines that are neither empty nor comments."""
    lines = (Line(n, text.strip()) for n, text in enumerate(source.text.splitlines(), 1))
    found = [line for line in lines if line.text and not line.text.startswith("#")]
    if not found:
        raise InputError("the file holds only comments")
    return found
