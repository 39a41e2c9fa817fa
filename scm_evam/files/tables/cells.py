"""The cells of a line, and what the text of each means."""

import csv
import math
import re
import unicodedata
from functools import lru_cache

NOT_PROFILED = -1

_STATES = (
    dict.fromkeys(("true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero"), 1)
    | dict.fromkeys(("false", "f", "no", "n", "falsch", "faux", "falso"), 0)
    | dict.fromkeys(("not profiled", "not sequenced"), NOT_PROFILED)
    | dict.fromkeys(
        ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "np", "ns", "nd", "?", "-", "."),
        NOT_PROFILED,
    )
)
# A spreadsheet takes text that starts so for a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_QUOTED_CELL = re.compile(r'(?<![^\t;,| \n])"(?:[^"\t]|"")*+"(?![^\t;,| \n])')
_PUNCTUATION = str.maketrans("", "", " \xa0_.#-")


def unwrapped(text: str) -> str:
    """The text with a carriage return for each line break inside a quoted cell."""
    return _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", "\r"), text)


def split(line: str, separator: str) -> list[str]:
    """The raw cells. Between tabs a quote is ordinary text, since MAFs have stray ones."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if separator == "\t" or '"' not in line:
        return line.split(None if separator == " " else separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]


def guarded(text: str) -> str:
    """Text that a spreadsheet will not evaluate. `cleaned` takes the guard off again.

    >>> guarded("=1+1"), guarded("8q+"), cleaned(guarded("-3p"))
    ("'=1+1", '8q+', '-3p')
    """
    return f"'{text}" if _FORMULA.match(text) else text


def cleaned(cell: str) -> str:
    """A cell without the spaces, quotes and guard around it, and on one line."""
    if "\n" in cell or "\r" in cell:
        cell = " ".join(cell.split())
    cell = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip()
    if cell[:1] == '"' == cell[-1] and len(cell) > 1:
        cell = cell[1:-1].replace('""', '"').strip()
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def as_number(cell: str) -> float:
    """The number, with a decimal point or comma, or NaN."""
    try:
        return math.nan if "_" in cell else float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def is_number(cell: str) -> bool:
    return not math.isnan(as_number(cell))


@lru_cache(maxsize=1024)
def as_state(cell: str) -> int | None:
    """0, 1 or NOT_PROFILED; None for a cell that is none of these."""
    number = as_number(cell)
    return int(number) if number in (0, 1) else _STATES.get(cell.casefold())


def is_gap(cell: str) -> bool:
    return as_state(cell) == NOT_PROFILED


def is_wild_type(cell: str) -> bool:
    return folded(cell) in ("wt", "wildtype", "root", "germline", "normal", "diploid")


def is_text(cell: str) -> bool:
    """Whether it is neither a number nor a word for 0, 1 or a gap."""
    return as_state(cell) is None and not is_number(cell)


@lru_cache(maxsize=4096)
def folded(heading: str) -> str:
    """A heading without letter case and punctuation: "Sample ID" is "sample_id"'s equal."""
    return heading.casefold().translate(_PUNCTUATION)
