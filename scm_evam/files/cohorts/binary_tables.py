"""Which columns of a 0/1 table are genes, and which name or describe the samples."""

import re

from scm_evam.files.tables.cells import NOT_PROFILED, as_state, folded, is_number
from scm_evam.files.tables.source import Source
from scm_evam.files.tables.table import Table

_IDENTIFIER = re.compile(
    r"(?!s$)(tumou?r|sample|patient|case|subject|donor|study|isolate|row)*"
    r"(id|name|barcode|no|number)?s?|index|unnamed:0"
)
_GENETIC = re.compile(r"wt|wild.?type|mut(ant|ated)?|present|absent", re.IGNORECASE)


def genes_and_samples(source: Source, table: Table) -> tuple[Table, list[str] | None]:
    """The columns of genes, and the samples' names if some column has them."""
    others = [column for column in range(len(table.names)) if _is_no_gene(table, column)]
    genes = [column for column in range(len(table.names)) if column not in others]
    for column in genes:
        if not table.names[column]:
            stray = table.columns([column])
            stray.refuse(~stray.empty, "is under no gene's name")
    # Altered is cBioPortal's summary of the genes. Being 0/1, it passes every other check.
    left = [n for i, n in enumerate(table.names) if n and (i in others or folded(n) == "altered")]
    if left:
        source.remarks.append(f"not genes: {', '.join(map(repr, left))}")
    # Of several such columns the most varied names the samples, a headed one if there is a tie.
    others.sort(key=lambda column: not table.names[column])
    labels = (table.columns([column]).texts() for column in others)
    samples = max(labels, key=lambda names: len(set(names)), default=None)
    return table.columns(genes).without("Altered"), samples


def _is_no_gene(table: Table, column: int) -> bool:
    """Identifiers and remarks. A column with a stray 2 among its 0s and 1s is still a gene."""
    cells = table.words[table.codes[:200, column]].tolist()
    states = {cell: as_state(cell) for cell in set(cells)}
    odd = [cell for cell, state in states.items() if state is None]
    all_differ = len(states) == len(cells)
    name = folded(table.names[column])
    if _IDENTIFIER.fullmatch(name) and (name or column == 0):
        return bool(odd) or all_differ
    if any(map(is_number, odd)):
        return column == 0 and all_differ and len(odd) > 2 and len(odd) >= len(cells) - 2
    if not odd or any(map(_GENETIC.fullmatch, odd)):
        return False
    return 2 * len(odd) > len(cells) or set(states.values()) <= {None, NOT_PROFILED}
