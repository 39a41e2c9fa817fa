"""Pairs as HyperTraPS takes them: a 0/1 table of later states, and one of earlier states."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from scm_evam.data.pairs import Pairs
from scm_evam.files.cohorts import binary
from scm_evam.files.options import Options
from scm_evam.files.order.pairs import TIME, pairs_of, times_in
from scm_evam.files.tables.cells import is_text
from scm_evam.files.tables.input_file import InputFile, opened
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError, Parameter, counted


def read(source: InputFile, options: Options) -> Pairs:
    options = replace(options, missing=None)  # Dropping a row from one table would shift the pairs.
    after = states_in(source, options)
    before, times = 0 * after, np.full(len(after), np.nan)
    if options.before is not None:
        with opened(options.before) as file:
            before = _aligned(states_in(file, options), after.index)
            if odd := set(before.columns) ^ set(after.columns):
                raise InputError(f"gene {min(odd)!r} is in only one of the two tables")
    if options.times is not None:
        with opened(options.times) as file:
            times = _aligned(_times(file), after.index)["time"].to_numpy()
    is_named = after.index.name is not None and after.index.nunique() > 1
    patients = list(after.index) if is_named else [f"row {k + 1}" for k in range(len(after))]
    genes = tuple(after.columns)
    states = before[after.columns].to_numpy(bool), after.to_numpy(bool)
    options = replace(options, genes=None)  # The tables have those genes alone by now.
    return pairs_of(genes, *states, times, patients, options, source.remarks)


def states_in(source: InputFile, options: Options, top: int | None = sys.maxsize) -> pd.DataFrame:
    """A table of 0 and 1 with a row for each sample, and no gaps."""
    chosen = Options("binary", genes=options.genes, top=top, missing=options.missing)
    table = binary.read(source, chosen)
    if (gaps := table.isna().to_numpy()).any():
        row, column = np.argwhere(gaps)[0]
        sample = repr(table.index[row]) if table.index.name else f"row {row + 1}"
        raise InputError(
            f"{table.columns[column]!r} is not known in {sample}, and a pair has no gaps; mend it, "
            "or leave that gene out of ",
            Parameter("genes"),
        )
    return table


def _times(source: InputFile) -> pd.DataFrame:
    """A time on each line, perhaps under a heading and after a name."""
    sheet, headings = source.sheet, (*TIME, "x")
    header = sheet.header_with_any(headings, alone=True)
    if header is None and not any(map(is_text, (first := sheet.head[0]).filled)):
        if len(first.filled) > 1:
            raise InputError(f"line {first.line}: a pair has one time, and not a start and an end")
        header = Row(first.line - 1, ["time"])
    table = sheet.table(header)
    times = times_in(table.column(*headings) if len(table.names) > 1 else table)
    names = table.texts() if table.names[0] and table.find(*headings) else None
    return pd.DataFrame({"time": times}, names)


def _aligned(table: pd.DataFrame, later: pd.Index) -> pd.DataFrame:
    """Rows go together by position, unless the two tables name them alike."""
    if len(table) != len(later):
        found = counted(len(table), "row")
        raise InputError(f"it has {found}, but there are {len(later):,} later states")
    if not table.index.isin(later).any() or table.index.equals(later):
        return table
    if table.index.has_duplicates or set(table.index) != set(later):
        raise InputError("its rows have only some of the later states' names, or repeat one")
    return table.loc[later]
