"""From what a file says of each sample and gene to a cohort: which genes, and what of gaps."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from scm_evam.files.options import ListedGenes, Options
from scm_evam.files.tables.cell_table import NOT_BINARY, CellTable
from scm_evam.files.tables.cells import NOT_PROFILED, as_state, is_text
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.files.tables.name_lists import GENE_HEADINGS
from scm_evam.model.errors import InputError, Message, Parameter, checked_count, counted
from scm_evam.model.genotypes import Floats, Ints, checked_names, require_known

States = NDArray[np.int8]
Meaning = Callable[[str], int | None]

CHOOSE_GENES = Message("choose with ", Parameter("genes"), " or ", Parameter("top"))
_STATED_GAPS = ("not profiled", "not sequenced", "np", "ns")
MOST_WHOLE, USUAL_TOP = 100, 20
# Up to this many cells a cohort holds ordinary integers, whose sums and products cannot overflow.
MOST_WIDE_CELLS = 1 << 24


def named_genes(names: Sequence[str], options: Options) -> list[int]:
    """The positions of the genes that `genes=` asks for, itself or by their group, or of all."""
    if not options.gene_names:
        return list(range(len(names)))
    known, groups = dict.fromkeys(names), options.gene_groups
    asked = [gene for gene in options.gene_names if gene not in groups]
    # A file such as a list of cancer genes is not made for one cohort.
    if not isinstance(options.genes, ListedGenes) or known.keys().isdisjoint(asked):
        require_known(asked, known, Message(Parameter("genes")))
    wanted = (gene for name in options.gene_names for gene in groups.get(name, [name]))
    order = {gene: place for place, gene in enumerate(dict.fromkeys(wanted))}
    if known.keys().isdisjoint(order):
        raise InputError("it has no gene of the groups in ", Parameter("genes"))
    return sorted(
        (i for i, name in enumerate(names) if name in order), key=lambda i: order[names[i]]
    )


def limit(options: Options, among: int) -> int | None:
    """How many genes to keep of so many, if not all."""
    if options.top is not None:
        return checked_count(options.top, Message(Parameter("top")))
    return USUAL_TOP if among > MOST_WHOLE and not options.gene_names else None


def on_the_commonest(among: int) -> Message:
    return Message(f"the answer is about the commonest of {among:,} genes (", CHOOSE_GENES, ")")


def on_absent_genes(options: Options, found: int) -> list[str]:
    """A remark, if some genes that a file lists were not found."""
    listed = len(options.genes) if isinstance(options.genes, ListedGenes) else 0
    absent = listed - found
    return [f"{absent:,} of the {listed:,} listed genes not found"] if absent > 0 else []


def shares(carriers: ArrayLike, profiled: ArrayLike, samples: int) -> Floats:
    """How common each gene is. One that was profiled in very few samples must not lead by luck."""
    return np.divide(carriers, np.maximum(profiled, max(samples / 10, 1)))


def shares_of(states: States) -> Floats:
    """The same from a row of states for each gene."""
    # NumPy counts many times faster without an axis.
    not_0 = np.array([np.count_nonzero(row) for row in states])
    gaps = (
        np.array([np.count_nonzero(row < 0) for row in states]) if states.min(initial=0) < 0 else 0
    )
    return shares(not_0 - gaps, states.shape[1] - gaps, states.shape[1])


def commonest(frequency: Floats, names: Sequence[str]) -> Ints:
    """The positions of the genes, from the commonest down. Ties go by name."""
    return np.lexsort((np.array(names, dtype=str), -frequency))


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
    states = _states(table, options, meaning, complaint)
    return cohort_of(source.remarks, options, states, table.names, samples)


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
    states = _states(cells, options, meaning, complaint).T
    return cohort_of(source.remarks, options, states, genes, cells.names)


def _states(table: CellTable, options: Options, meaning: Meaning, complaint: str) -> States:
    """Gaps that may be something else are refused, until the user says what they are."""
    states = table.states(meaning, complaint)
    if options.missing is None and states.min() == NOT_PROFILED:
        gaps = states == NOT_PROFILED
        choice = Message(
            "give ",
            Parameter("missing", "zero"),
            " if it is not mutated, or ",
            Parameter("missing", "keep"),
            " if it was not profiled",
        )
        if not (states == 0).any():
            is_stated = table.mapped(lambda cell: cell.casefold() in _STATED_GAPS)
            table.refuse(
                gaps & ~is_stated, Message("is in a table with no wild type at all; ", choice)
            )
        is_short = np.isin(table.lines, table.short_lines)[:, None]
        table.refuse(gaps & is_short, Message("is in a row that stops early; mend it, or ", choice))
    return states


def cohort_of(
    remarks: list[str],
    options: Options,
    states: States,
    genes: Sequence[str],
    samples: Sequence[str] | pd.Index | None,
    among: int = 0,
    frequency: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Apply `groups=`, `top=` and `missing=`.

    Where the genes are a short list from `among` many, their `frequency` is known already.
    """
    index = pd.RangeIndex(len(states)) if samples is None else pd.Index(samples, name="sample")
    if repeated := index.duplicated().sum():
        remarks.append(f"{counted(repeated, 'row')} with the name of an earlier sample kept")
    among = among or len(genes)
    remarks += on_absent_genes(options, among)
    states, genes, members = _grouped(states, genes, options.gene_groups, remarks)
    kept = np.arange(len(genes))
    if options.missing == "drop_genes":
        profiled = states.max(axis=1) != NOT_PROFILED
        if not profiled.all():  # A sample with only gaps would cost every gene.
            states, index = states[profiled], index[profiled]
            remarks.append(f"{counted((~profiled).sum(), 'sample')} with only gaps dropped")
        kept = np.flatnonzero(states.min(axis=0, initial=0) != NOT_PROFILED)
        remarks.append(f"{counted(len(genes) - len(kept), 'gene')} with gaps dropped")
    if (top := limit(options, among)) and top < len(kept):
        common = np.array([*map((frequency or {}).get, genes, shares_of(states.T))])
        if options.top is None:  # Groups were asked for, so they all stay.
            common, top = common + np.isin(genes, list(members)), max(top, len(members))
        kept = kept[np.sort(commonest(common[kept], [genes[i] for i in kept.tolist()])[:top])]
        if among > MOST_WHOLE:
            remarks.append(on_the_commonest(among))
    if len(kept) < len(genes):
        states = states[:, kept]
    cohort = _frame(states, index, [genes[i] for i in kept.tolist()], options.missing, remarks)
    if members:
        cohort.attrs["members"] = {name: members[name] for name in cohort if name in members}
    return cohort


def _grouped(
    states: States, genes: Sequence[str], groups: Mapping[str, Sequence[str]], remarks: list[str]
) -> tuple[States, Sequence[str], dict[str, list[str]]]:
    """The groups, then the other genes. A group is 0 only where all its genes are known to be."""
    if not groups:
        return states, genes, {}
    column = {gene: k for k, gene in enumerate(genes) if states[:, k].max() != NOT_PROFILED}
    members = {name: [gene for gene in listed if gene in column] for name, listed in groups.items()}
    members = {name: found for name, found in members.items() if found}
    if not members:
        raise InputError("it has none of the genes in ", Parameter("groups"))
    listed, found = set().union(*groups.values()), set().union(*members.values())
    others = [k for k, gene in enumerate(genes) if gene not in listed]
    parts = (states[:, [column[gene] for gene in some]] for some in members.values())
    merged = [np.where(part.max(axis=1) == 1, 1, part.min(axis=1)) for part in parts]
    remarks.append(
        f"{len(found):,} of {counted(len(listed), 'listed gene')} merged into {len(members):,} of "
        f"{counted(len(groups), 'group')}"
    )
    names = checked_names([*members, *(genes[k] for k in others)])
    return np.column_stack([*merged, states[:, others]]).astype(np.int8), names, members


def _frame(
    states: States, index: pd.Index, genes: list[str], missing: str | None, remarks: list[str]
) -> pd.DataFrame:
    """Only a column that is left with a gap has a nullable type."""
    if states.size and states.min() == NOT_PROFILED:
        gaps = states == NOT_PROFILED
        extent = f"{counted(gaps.sum(), 'cell')} in {counted(gaps.any(axis=1).sum(), 'sample')}"
        if missing == "zero":
            states = np.maximum(states, 0)
            remarks.append(f"{extent} not profiled, and read as 0")
        elif missing == "drop_samples":
            states, index = states[~gaps.any(axis=1)], index[~gaps.any(axis=1)]
            remarks.append(f"{counted(len(gaps) - len(states), 'sample')} with gaps dropped")
        else:
            remarks.append(f"{extent} not profiled, and kept as gaps")
    if not states.size:
        raise InputError(
            Parameter("missing", missing), " leaves nothing; choose other genes, or another way"
        )
    cells = states.astype(np.int64) if states.size <= MOST_WIDE_CELLS else states
    names = list(checked_names(genes))
    if states.min() != NOT_PROFILED:
        return pd.DataFrame(cells, index, names, copy=False)
    columns = (pd.arrays.IntegerArray(c.clip(0), c < 0) if c.min() < 0 else c for c in cells.T)
    return pd.DataFrame(dict(zip(names, columns, strict=True)), index)
