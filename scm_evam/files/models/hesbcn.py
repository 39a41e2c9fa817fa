"""The output of H-ESBCN: sections under headings, with a row for each parent in its matrix."""

import re

from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.lines import Line, lines_of
from scm_evam.model.errors import InputError
from scm_evam.model.families import hesbcn
from scm_evam.model.scm import SCM

_RELATIONS = {-1.0: "AND", 0.0: "AND", 1.0: "OR", 2.0: "XOR"}


def recognises(source: InputFile) -> bool:
    return re.search(rb"(?im)^\s*best\s+poset\s*:", source.start) is not None


def read(source: InputFile, options: Options) -> SCM:
    lines = lines_of(source)
    matrix = _section(lines, "best poset")
    count = len(matrix[0].numbers(","))
    rows = [_row(line, count, (0, 1)) for line in matrix]
    if len(rows) != count:
        raise matrix[-1].fault(f"the poset has {count} columns but {len(rows)} rows")
    types_line = _section(lines, "best theta types")[0]
    types = _row(types_line, count, tuple(_RELATIONS))
    rates_line = _section(lines, "Best Lambdas")[0]
    *rates, observation = rates_line.numbers()
    if len(rates) != count:
        raise rates_line.fault(f"{count} genes need {count + 1} rates; is the file truncated?")
    if min(rates) < 0 or observation <= 0:
        raise rates_line.fault("a rate must be 0 or more, and the last, of observation, above 0")
    genes = Supplement(source, options).genes(count)
    parents = {
        child: [parent for parent, row in zip(genes, rows, strict=True) if row[column]]
        for column, child in enumerate(genes)
    }
    for child, kind in zip(genes, types, strict=True):
        if kind == -1 and len(parents[child]) > 1:
            raise types_line.fault(f"{child!r} has several parents, so its type cannot be -1")
    return hesbcn(
        parents,
        {gene: rate / observation for gene, rate in zip(genes, rates, strict=True)},
        {gene: _RELATIONS[kind] for gene, kind in zip(genes, types, strict=True)},
    )


def _section(lines: list[Line], heading: str) -> list[Line]:
    """The lines of numbers under a heading. A log of several runs is ambiguous."""
    pattern = re.compile(heading.replace(" ", r"\s+"), re.IGNORECASE)
    starts = [index for index, line in enumerate(lines) if pattern.match(line.text)]
    if len(starts) > 1:
        raise lines[starts[1]].fault(f"a second {heading!r}; keep one result in a file")
    section = []
    for line in lines[starts[0] + 1 :] if starts else []:
        if not re.match(r"[-+−\d.]|nan\b(?! or)|inf", line.text, re.IGNORECASE):
            break
        section.append(line)
    if not section:
        raise InputError(f"there are no numbers under {heading!r}; is the file truncated?")
    return section


def _row(line: Line, count: int, allowed: tuple[float, ...]) -> list[float]:
    row = line.numbers(",")
    if len(row) != count or not set(row) <= set(allowed):
        choices = ", ".join(f"{value:g}" for value in allowed)
        raise line.fault(f"{count} values from {choices} are needed, not {line.text[:60]!r}")
    return row
