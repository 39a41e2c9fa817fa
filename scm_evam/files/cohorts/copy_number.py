"""Discrete copy number, as a matrix or as a list. Only -2 and 2 count, as in cBioPortal."""

import itertools
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scm_evam.files.cohorts.alterations import cohort_of_file
from scm_evam.files.cohorts.calls import AMPLIFICATION, DELETION, Calls
from scm_evam.files.cohorts.study import COPY_NUMBER, Study
from scm_evam.files.options import Options
from scm_evam.files.tables.cells import as_number, cleaned, folded, is_gap, split
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.name_lists import GENE_HEADINGS
from scm_evam.files.tables.sheet import NOT_UTF8, TOTAL, Row
from scm_evam.model.errors import InputError, counted

_LONG = ("Hugo_Symbol", "Sample_Id", "Value")
_NO_SAMPLES = ("", "entrezgeneid", "cytoband", "locusid", *GENE_HEADINGS)
# Flags, so that the rows of a gene that is listed twice can be joined.
_TESTED, _DELETED, _AMPLIFIED, _UNREADABLE = 0b1, 0b11, 0b101, 0b1000
_FLAGS = {-2: _DELETED, -1.5: _DELETED, -1: _TESTED, 0: _TESTED, 1: _TESTED, 2: _AMPLIFIED}
_CHARACTERS = {"\1": _DELETED, "\2": 0, "0": _TESTED, "1": _TESTED, "2": _AMPLIFIED}
_FLAGS_OF_CHARACTERS = bytes(_CHARACTERS.get(chr(code), _UNREADABLE) for code in range(256))
_COMPLAINT = "is not a call from -2 to 2, or NA; continuous copy numbers cannot be read"


def recognises(source: InputFile) -> bool:
    """A stray 2 or -1 among 0 and 1 is no proof, so the name or a deep deletion must tell."""
    if source.sheet.header_with(*_LONG):
        return True
    header = source.sheet.header_with_any(GENE_HEADINGS)
    if header is None:
        return False
    cells = {cell for row in source.sheet.below(header) for cell in row.cells}
    numbers = set(map(as_number, cells))
    has_losses = -2 in numbers or (-1 in numbers and "hugosymbol" in header.headings)
    return has_losses or Study(source.path.parent).holds(source.path, COPY_NUMBER)


def read(source: InputFile, options: Options) -> pd.DataFrame:
    return cohort_of_file(source, options, COPY_NUMBER, calls_in(source, options))


def calls_in(source: InputFile, options: Options) -> list[Calls]:
    if header := source.sheet.header_with(*_LONG):
        return _list(source, header)
    return _matrix(source, source.sheet.header_with_any(GENE_HEADINGS) or source.sheet.header)


@lru_cache(maxsize=256)
def _flags(cell: str) -> int:
    if is_gap(cell := cleaned(cell)):
        return 0
    return _FLAGS.get(as_number(cell), _UNREADABLE)


def _list(source: InputFile, header: Row) -> list[Calls]:
    table = source.sheet.table(header, only=_LONG)
    names, barcodes, values = (table.column(heading) for heading in _LONG)
    barcodes.refuse(barcodes.empty, "names no sample; fill in its name")
    flags = values.mapped(_flags, np.uint8)[:, 0]
    values.refuse(flags >= _UNREADABLE, _COMPLAINT)
    (genes, gene_of), (samples, sample_of) = names.factorised(), barcodes.factorised()
    cells = np.full((len(genes), len(samples)), _TESTED, dtype=np.uint8)
    cells[gene_of, sample_of] = 0
    np.bitwise_or.at(cells, (gene_of, sample_of), flags)
    named = [not is_gap(gene) for gene in genes]
    return _calls(cells[named], list(itertools.compress(genes, named)), samples, False, {})


def _matrix(source: InputFile, header: Row) -> list[Calls]:
    """Line by line, since a table of text cells would take many gigabytes."""
    names = source.sheet.names(header)
    headings = [folded(name) for name in names]
    label = next((headings.index(name) for name in GENE_HEADINGS if name in headings), 0)
    is_sample = [k != label and name not in _NO_SAMPLES for k, name in enumerate(headings)]
    samples = list(itertools.compress(names, is_sample))
    if not samples or len(set(samples)) < len(samples):
        raise InputError(f"line {header.line}: each sample needs one column, under its own name")
    band = headings.index("cytoband") if "cytoband" in headings else None
    separator, first, nameless = source.sheet.separator, is_sample.index(True), 0
    is_plain = all(is_sample[first:])
    rows: dict[str, NDArray[np.uint8]] = {}
    chromosomes = {}
    with source.sheet.text() as text:
        for number, line in itertools.islice(enumerate(text, 1), header.line, None):
            if line.startswith("#") or not line.strip(' \t,;"\n'):
                continue
            # The usual line has its names first, and then only calls.
            *cells, calls = line.rstrip("\n").split(separator, first)
            row = (
                _plain_calls(calls, separator, len(samples))
                if is_plain and len(cells) == first
                else None
            )
            if row is None:
                cells = split(line.rstrip("\n"), separator)
                if cells == header.cells:
                    continue
                row = _any_calls(cells, names, is_sample, number)
            if is_gap(gene := cleaned(cells[label])) or TOTAL.fullmatch(gene):
                nameless += 1
                continue
            rows[gene] = np.frombuffer(row, np.uint8) | rows.get(gene, np.uint8(0))
            if band is not None and (found := re.match(r"(\d+|X|Y)[pq]", cleaned(cells[band]))):
                chromosomes[gene] = found[1]
    if not rows:
        raise InputError(f"line {header.line}: no row under the header names a gene")
    if odd := [name for name in (*samples, *rows) if "\ufffd" in name]:
        raise InputError(f"{odd[0][:60]!r} {NOT_UTF8}")
    if nameless:
        source.remarks.append(f"{counted(nameless, 'row')} with no gene's name left out")
    genes = list(rows)
    return _calls(np.array([rows.pop(gene) for gene in genes]), genes, samples, True, chromosomes)


def _plain_calls(text: str, separator: str, count: int) -> bytes | None:
    """The flags of cells that are all written in the usual way, ten times quicker than by cell."""
    short = text.replace("-1", "0").replace("-2", "\1").replace("NA", "\2")
    if len(short) != 2 * count - 1 or short[1::2] != separator * (count - 1):
        return None
    flags = short[::2].encode().translate(_FLAGS_OF_CHARACTERS)
    return None if _UNREADABLE in flags else flags


def _any_calls(cells: list[str], names: list[str], is_sample: list[bool], line: int) -> bytes:
    if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
        raise InputError(
            f"line {line} has {len(cells):,} cells, but the table has {len(names):,} columns; is "
            "the file truncated?"
        )
    flags = bytes(map(_flags, itertools.compress(cells, is_sample)))
    if _UNREADABLE in flags:
        column = np.flatnonzero(is_sample)[flags.index(_UNREADABLE)]
        cell = cleaned(cells[column])[:60]
        raise InputError(f"line {line}, column {names[column]!r}: {cell!r} {_COMPLAINT}")
    return flags


def _calls(
    cells: NDArray[np.uint8],
    genes: Sequence[str],
    samples: Sequence[str],
    is_matrix: bool,
    chromosomes: Mapping[str, str],
) -> list[Calls]:
    gaps = None if cells.all() else cells == 0
    calls = []
    for kind, flag in ((DELETION, _DELETED), (AMPLIFICATION, _AMPLIFIED)):
        gene_of, sample_of = np.divmod(np.flatnonzero(cells & flag == flag), len(samples))
        calls.append(
            Calls(kind, genes, samples, gene_of, sample_of, (), gaps, is_matrix, chromosomes)
        )
    return calls
