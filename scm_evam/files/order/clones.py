"""A table with a row for each clone: its patient, its parent and its genes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from scm_evam.data.trees import Trees, place_of
from scm_evam.files.options import Options
from scm_evam.files.order.columns import (
    CLONE,
    GENE,
    IS_DRIVER,
    PATIENT,
    as_name,
    drivers_of_rows,
    genes_in,
    names_in,
)
from scm_evam.files.order.drafts import Draft, link, trees_of
from scm_evam.files.order.drivers import drivers_in, with_drivers
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import folded, is_gap, is_wild_type
from scm_evam.files.tables.input_file import InputFile, stem_of
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError, Parameter, counted

PARENT = ("parent", "Parent_ID", "parent_clone", "parent_node", "parent_cluster", "ancestor")
_ROOTS = ("0", "-1", "GL")
TREE = ("tree", "Tree_ID", "solution")
WEIGHT = ("weight", "weights", "tree_weight", "probability", "posterior")


def header_of(source: InputFile) -> Row | None:
    header = source.sheet.header_with_any(PARENT)
    return header if header and header.has_any(CLONE) else None


def recognises(source: InputFile) -> bool:
    """A model's edges are also parent and child, but are of no patient."""
    header = header_of(source)
    return header is not None and (header.has_any(PATIENT) or not header.has_any(["child"]))


def read(source: InputFile, options: Options) -> Trees:
    table, named = _present_clones(source), options.gene_names
    genes: list[tuple[str, ...]] = [()] * len(table)
    if options.mutations is None and table.find(*GENE) is not None:
        genes = drivers_of_rows(table, named)
    elif options.mutations is None and table.find("child") is not None:  # Edges between genes.
        genes = genes_in(table.column("child"), named)
    elif options.mutations is None:
        advice = "add one called genes, or give a table of each clone's mutations with "
        raise InputError(f"there is no column of genes; {advice}", Parameter("mutations"))
    drafts = list(drafts_of(table, genes, source))
    if options.mutations is not None:
        drafts = with_drivers(drafts, drivers_in(options.mutations, named), source.remarks)
    return trees_of(drafts, options, source.remarks)


def _present_clones(source: InputFile) -> CellTable:
    """In ClonEvol's table the root has the parent -1, and a clone with the parent NA is absent."""
    table = source.sheet.table(header_of(source))
    parents = table.column(*PARENT).reworded(as_name)
    if table.find("lab") is None or "-1" not in parents.distinct():
        return table
    if (is_absent := parents.mapped(is_gap)[:, 0]).any():
        source.remarks.append(f"{counted(is_absent.sum(), 'clone')} with no parent taken as absent")
    return table.rows(~is_absent)


def _patients(table: CellTable, source: InputFile) -> list[str]:
    """A table without them is of one tumour, unless a column before the clones' varies."""
    if table.find(*PATIENT) is None:
        for k, name in enumerate(table.names[: table.find(*CLONE)]):
            is_known = folded(name) in map(folded, ("", *PARENT, *GENE))
            if not is_known and len(table.columns([k]).distinct()) > 1:
                raise InputError(
                    f"line {table.header_line}: no column is called patient; if {name!r} names the "
                    "patients, rename it, and otherwise add one"
                )
    return names_in(table, PATIENT, stem_of(source.path))


def drafts_of(
    table: CellTable, genes: Sequence[Sequence[str]], source: InputFile
) -> Iterator[Draft]:
    """`genes` are those of each row."""
    used = (PATIENT, TREE, CLONE, PARENT, GENE, IS_DRIVER, WEIGHT, ("Mutation_ID",))
    source.remarks += table.unused([table.find(*headings) for headings in used])
    patients = _patients(table, source)
    trees, clones = names_in(table, TREE, ""), names_in(table, CLONE)
    parents = table.column(*PARENT).reworded(as_name).texts()
    weights = [1.0] * len(table) if table.find(*WEIGHT) is None else weights_in(table)
    rows_of = defaultdict(list)
    for row, key in enumerate(zip(patients, trees, strict=True)):
        rows_of[key].append(row)
    is_unique = len(set(trees)) == len(rows_of)
    for (patient, tree), rows in rows_of.items():
        name = tree if tree and is_unique else f"{patient}/{tree}" if tree else patient
        parent_of: dict[str, str | None] = {}
        drivers_of: dict[str, tuple[str, ...]] = {}
        for row in rows:
            clone, parent = clones[row], parents[row]
            try:
                link(parent_of, clone, None if is_gap(parent) else parent)
                if weights[row] != weights[rows[0]]:
                    raise InputError("the rows of one tree must have one weight")
            except InputError as error:
                place = f"{table.unit} {table.lines[row]}, {place_of(patient, name)}"
                raise error.at(place) from None
            # A clone may have a row for each mutation, and two of those may be in one gene.
            earlier = drivers_of.get(clone, ())
            drivers_of[clone] = (*earlier, *(gene for gene in genes[row] if gene not in earlier))
        roots = [p for p in parent_of.values() if p and (p in _ROOTS or is_wild_type(p))]
        yield Draft(patient, name, dict.fromkeys(roots) | parent_of, drivers_of, weights[rows[0]])


def weights_in(table: CellTable) -> list[float]:
    column = table.column(*WEIGHT, "x")
    weights = column.numbers()
    column.refuse(~np.isfinite(weights) | (weights <= 0), "is not a finite weight above 0")
    return weights[:, 0].tolist()
