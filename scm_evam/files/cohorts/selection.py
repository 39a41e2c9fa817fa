"""From what a file says of each sample and gene to a cohort: which genes, and what of gaps."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scm_evam.files.cohorts.orientation import GENE_HEADINGS
from scm_evam.files.options import Options
from scm_evam.files.tables.cell_table import NOT_BINARY, CellTable
from scm_evam.files.tables.cells import NOT_PROFILED, as_state, is_text
from scm_evam.files.tables.input_file import InputFile, at, counted
from scm_evam.model.errors import InputError, Message, Parameter, checked_choice, checked_count
from scm_evam.model.genotypes import Ints, checked_names, require_known

States = NDArray[np.int8]
Meaning = Callable[[str], int | None]

_MISSING = Message(Parameter("missing"))
MISSING = ("drop_samples", "drop_genes", "zero")
# Up to this many cells a cohort holds ordinary integers, whose sums and products cannot overflow.
MOST_WIDE_CELLS = 1 << 24


def named_genes(names: Sequence[str], options: Options) -> list[int]:
    """The positions of the genes that `genes=` asks for, or of all."""
    if not options.gene_names:
        return list(range(len(names)))
    require_known(options.gene_names, dict.fromkeys(names), Message(Parameter("genes")))
    order = {gene: place for place, gene in enumerate(options.gene_names)}
    return sorted(
        (i for i, name in enumerate(names) if name in order), key=lambda i: order[names[i]]
    )


def commonest(counts: Ints, names: Sequence[str], options: Options) -> Ints:
    """The positions of the `top=` most often mutated genes, or of all. Ties go by name."""
    order = np.lexsort((np.array(names, dtype=str), -counts))
    if options.top is None:
        return order
    return order[: checked_count(options.top, Message(Parameter("top")))]


def cohort_of_table(
    source: InputFile,
    options: Options,
    table: CellTable,
    samples: Sequence[str] | None,
    meaning: Meaning = as_state,
    complaint: str = NOT_BINARY,
) -> pd.DataFrame:
    """From a table with a column for each gene."""
    table = table.columns(named_genes(table.names, options))
    with at(f"line {table.header_line}"):
        if not table.names:
            raise InputError("there is no column of a gene")
        checked_names(table.names)
    states = table.states(meaning, complaint)
    return cohort_of(source, options, states, table.names, samples, table.complain)


def cohort_of_gene_rows(
    source: InputFile,
    options: Options,
    table: CellTable,
    meaning: Meaning = as_state,
    complaint: str = NOT_BINARY,
) -> pd.DataFrame:
    """From a table with a row for each gene, which a column such as Gene, or the first, names."""
    table = table.without("Entrez_Gene_Id", "Cytoband")
    if (labels := table.find(*GENE_HEADINGS)) is None:
        corners = [k for k, name in enumerate(table.names) if k == 0 or name in ("", "sample")]
        labels = corners[int(table.columns(corners).mapped(is_text).sum(axis=0).argmax())]
    # A first column with no heading only numbers the rows.
    others = (k for k, name in enumerate(table.names) if k != labels and (k or name))
    table = table.columns([labels, *others])
    table = table.rows(np.array(named_genes(table.texts(), options)))
    genes, cells = table.texts(), table.columns(range(1, len(table.names)))
    if not cells.names:
        raise InputError(f"line {table.header_line}: there is no column of a sample")
    table.columns([0]).refuse(pd.Index(genes).duplicated(), "is listed more than once")
    states = cells.states(meaning, complaint).T

    def complain(sample: int, gene: int, complaint: str) -> None:
        cells.complain(gene, sample, complaint)

    return cohort_of(source, options, states, genes, cells.names, complain)


def cohort_of(
    source: InputFile,
    options: Options,
    states: States,
    genes: Sequence[str],
    samples: Sequence[str] | None,
    complain: Callable[[int, int, str], None] | None = None,
) -> pd.DataFrame:
    """Apply `top=` and `missing=`. `complain` raises InputError with the place of a cell."""
    missing = options.missing and checked_choice(options.missing, _MISSING, MISSING)
    index = pd.RangeIndex(len(states)) if samples is None else pd.Index(samples, name="sample")
    kept = np.arange(len(genes))
    if missing == "drop_genes":
        profiled = states.max(axis=1) != NOT_PROFILED
        if not profiled.all():  # A sample with only gaps would cost every gene.
            states, index = states[profiled], index[profiled]
            source.remarks.append(f"{counted((~profiled).sum(), 'sample')} with only gaps dropped")
        kept = np.flatnonzero(states.min(axis=0, initial=0) != NOT_PROFILED)
        source.remarks.append(f"{counted(len(genes) - len(kept), 'gene')} with gaps dropped")
    if options.top is not None:
        counts = (states[:, kept] == 1).sum(axis=0)
        kept = kept[np.sort(commonest(counts, [genes[i] for i in kept.tolist()], options))]
    if len(kept) < len(genes):
        states = states[:, kept]
    if states.size and states.min() == NOT_PROFILED:
        gaps = states == NOT_PROFILED
        extent = f"{counted(gaps.sum(), 'cell')} in {counted(gaps.any(axis=1).sum(), 'sample')}"
        if missing == "zero":
            states = np.maximum(states, 0)
            source.remarks.append(f"{extent} not profiled, and read as 0")
        elif missing == "drop_samples":
            states, index = states[~gaps.any(axis=1)], index[~gaps.any(axis=1)]
            source.remarks.append(f"{counted(len(gaps) - len(states), 'sample')} with gaps dropped")
        else:
            row, column = divmod(int(gaps.argmax()), len(kept))
            column = int(kept[column])
            choice = Message(f"({extent}); set ", _MISSING, " to drop_samples, drop_genes or zero")
            if complain:
                complain(row, column, Message("means that the gene was not profiled ", choice))
            raise InputError(f"{genes[column]!r} was not profiled in {index[row]!r} ", choice)
    if not states.size:
        raise InputError(
            Parameter("missing", missing), " leaves nothing; choose other genes, or another way"
        )
    cells = states.astype(np.int64) if states.size <= MOST_WIDE_CELLS else states
    return pd.DataFrame(
        cells, index, list(checked_names(genes[i] for i in kept.tolist())), copy=False
    )
