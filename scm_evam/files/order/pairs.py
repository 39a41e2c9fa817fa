"""A table with a row for each pair: the genotype before, the genotype after, perhaps a time."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scm_evam.data.pairs import Pairs
from scm_evam.engine.machine import require_memory
from scm_evam.files.genotype_cells import spelled
from scm_evam.files.models.edge_table import value_column
from scm_evam.files.options import Options
from scm_evam.files.order.choice import chosen_genes
from scm_evam.files.order.columns import PATIENT, as_name, genes_in, names_in
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import folded, is_gap, is_wild_type
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError, Message, Parameter, checked_number, counted
from scm_evam.model.genotypes import WILD_TYPE, Bools, Floats, as_rows

_SIDES = (
    *(("from", "to"), ("before", "after"), ("ancestor", "descendant"), ("earlier", "later")),
    ("genotype_before", "genotype_after"),
)
TIME = (
    *("time", "times", "interval", "duration", "elapsed", "dt", "delta_t", "t", "branch_length"),
    *("days", "weeks", "months", "years"),
)
_BITS = re.compile(r"""['\[(]?(\d+|[01]([ ,]+[01])+)[])]?""")
_COUNT = ("count", "counts", "freq", "frequency", "n", "weight")
MOST_COUNTED = 1_000_000
_WINDOW = ("start", "end", "start_time", "end_time", "start_times", "end_times", "t1", "t2")
_OF_MODELS = ("Probability", "Flux", "Rate", "Relation", "Edge")


def _header(source: InputFile) -> tuple[Row | None, tuple[str, str]]:
    found = ((source.sheet.header_with(*sides), sides) for sides in _SIDES)
    return next((one for one in found if one[0]), (None, _SIDES[0]))


def recognises(source: InputFile) -> bool:
    """A model's edges are also From and To, but have values, or begin at Root and have no time."""
    header, sides = _header(source)
    if header is None or value_column(header.cells) or header.has_any(_OF_MODELS):
        return False
    cells = {cell for row in source.sheet.below(header) for cell in row.cells}
    return sides != _SIDES[0] or header.has_any((*TIME, *PATIENT)) or "Root" not in cells


def read(source: InputFile, options: Options) -> Pairs:
    header, sides = _header(source)
    table = source.sheet.table(header)
    time, count = _time_column(table), table.find(*_COUNT)
    source.remarks += table.unused([*map(table.find, sides), table.find(*PATIENT), time, count])
    unnamed = [f"line {line}" for line in table.lines]
    if count is not None:
        counts = table.columns([count]).whole_numbers()
        if not 0 < counts.sum(dtype=float) <= MOST_COUNTED:
            raise InputError(f"the counts must add up to between 1 and {MOST_COUNTED:,} pairs")
        unnamed = [
            f"{line}.{k + 1}" for line, n in zip(unnamed, counts, strict=True) for k in range(n)
        ]
        table = table.rows(np.repeat(np.arange(len(table)), counts))
    patients = unnamed if table.find(*PATIENT) is None else names_in(table, PATIENT)
    genes, present = _genotypes(table, sides, Supplement(source, options))
    times = np.full(len(table), np.nan) if time is None else times_in(table.columns([time]))
    return pairs_of(genes, present[::2], present[1::2], times, patients, options, source.remarks)


def _time_column(table: CellTable) -> int | None:
    """One with a usual heading, or the only one like "time (days)"."""
    if (usual := table.find(*TIME)) is not None:
        return usual
    alike = [k for k, name in enumerate(table.names) if folded(name).startswith(TIME[:3])]
    is_end = any(re.search("start|end", folded(table.names[k])) for k in alike)
    if len(alike) > 1 or is_end or table.find(*_WINDOW) is not None:
        raise InputError(
            f"line {table.header_line}: a start and an end cannot be read, since a pair has one "
            "time; give that between the two genotypes in a column called time"
        )
    return alike[0] if alike else None


def pairs_of(
    genes: Sequence[str],
    before: Bools,
    after: Bools,
    times: Floats,
    patients: Sequence[str],
    options: Options,
    remarks: list[str],
) -> Pairs:
    """Of the chosen genes. Only those can be at fault."""
    carriers = dict(zip(genes, (before | after).sum(axis=0).tolist(), strict=True))
    kept = chosen_genes(carriers, options, remarks)
    untimed = Pairs(tuple(genes), before, after, np.full(len(times), np.nan), tuple(patients))
    pairs = replace(untimed.of_genes(kept), times=scaled(times, options, remarks))
    if not options.losses:
        pairs.require_no_loss("; if genes can be lost, give ", Parameter("losses", True))
    return pairs


def scaled(times: Floats, options: Options, remarks: list[str]) -> Floats:
    """Apply `time_scale=`, and then `min_time=`."""
    if options.time_scale is not None:
        factor = checked_number(options.time_scale, Message(Parameter("time_scale")), 1e100)
        if factor == 0 or np.isnan(times).all():
            raise InputError(Parameter("time_scale"), " must be above 0, and needs times to scale")
        times = times * factor
        remarks.append(f"times multiplied by {factor:g}")
    if options.min_time is not None:
        least = checked_number(options.min_time, Message(Parameter("min_time")))
        is_short = (times >= 0) & (times < least)
        times = np.where(is_short, least, times)
        remarks.append(f"{counted(is_short.sum(), 'time')} raised to {least:g}")
    return times


def times_in(column: CellTable) -> Floats:
    """NaN where a cell is empty or NA."""
    times, known = np.full(len(column), np.nan), ~column.mapped(is_gap)[:, 0]
    times[known] = column.rows(known).numbers()[:, 0]
    return times


def _genotypes(
    table: CellTable, sides: tuple[str, str], supplement: Supplement
) -> tuple[Sequence[str], Bools]:
    """The genes, and a row for the first pair's start, one for its end, and so on."""
    both = [table.column(side) for side in sides]
    codes = np.hstack([column.codes for column in both]).reshape(-1, 1)
    name = " or ".join(column.names[0] for column in both)
    cells = replace(table, names=[name], codes=codes, lines=table.lines.repeat(2))
    words = cells.distinct()
    if 2 * sum(bool(_BITS.fullmatch(as_name(word))) for word in words) > len(words):
        cells = cells.reworded(lambda word: re.sub(r"[]['(), ]", "", as_name(word)))
        words = cells.distinct()
        if not any(word[:1] == "0" and word != "0" for word in words):
            # A spreadsheet made numbers of them, and dropped the zeros before the first 1.
            width = len(supplement.given_genes)
            cells = cells.reworded(lambda word: word and word.zfill(width))
        present = spelled(cells, None)
        return supplement.genes(present.shape[1]), present
    if "" in words and not any(map(is_wild_type, words)):
        supplement.remark("an empty cell taken as the wild type")
        cells = cells.reworded(lambda word: word or WILD_TYPE)
    cells.refuse_cells(is_gap, "is no genotype; write WT for the wild type, or delete the pair")
    listed = genes_in(cells, supplement.options.gene_names)
    number_of = {genes: k for k, genes in enumerate(dict.fromkeys(listed))}
    if not (genes := sorted(set().union(*number_of))):
        raise InputError("no pair has a mutation")
    require_memory((len(listed) + len(number_of)) * len(genes), "this table", "check its genotypes")
    return genes, as_rows(number_of, genes)[[number_of[some] for some in listed]]
