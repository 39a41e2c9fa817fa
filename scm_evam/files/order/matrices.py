"""Pairs as HyperTraPS takes them: a 0/1 table of later states, and one of earlier states."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from scm_evam.data.pairs import Pairs
from scm_evam.files.cohorts import binary
from scm_evam.files.options import Options
from scm_evam.files.order.pairs import TIME, pairs_of, times_in
from scm_evam.files.tables.cells import is_number
from scm_evam.files.tables.input_file import InputFile, opened
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError, Parameter, counted


def read(source: InputFile, options: Options) -> Pairs:
    options = replace(options, missing=None)  # Dropping a row from one table would shift the pairs.
    after = states_in(source, options)
    with opened(options.before or "") as earlier:
        before = states_in(earlier, options)
        if odd := set(before.columns) ^ set(after.columns):
            raise InputError(f"gene {min(odd)!r} is in only one of the two tables")
        _require_rows(len(before), len(after))
        # Rows go together by position, unless the two tables name them alike.
        if before.index.isin(after.index).any() and not before.index.equals(after.index):
            if before.index.has_duplicates or set(before.index) != set(after.index):
                raise InputError(
                    "its rows have only some of the later states' names, or repeat one"
                )
            before = before.loc[after.index]
    times = np.full(len(after), np.nan)
    if options.times is not None:
        with opened(options.times) as file:
            first = file.sheet.head[0]
            header = Row(first.line - 1, ["time"]) if is_number(first.cells[0]) else None
            table = file.sheet.table(header or file.sheet.header_with_any(TIME, alone=True))
            times = times_in(table.column(*TIME) if len(table.names) > 1 else table)
            _require_rows(len(times), len(after))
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


def _require_rows(found: int, needed: int) -> None:
    if found != needed:
        raise InputError(f"it has {counted(found, 'row')}, but there are {needed:,} later states")
