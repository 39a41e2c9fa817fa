"""A table with a row for each clone: its patient, its parent and its genes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from scm_evam.data.trees import Trees, place_of
from scm_evam.files.options import Options
from scm_evam.files.order.columns import CLONE, GENE, PATIENT, as_name, genes_in, names_in
from scm_evam.files.order.drafts import Draft, is_wild_type, link, trees_of
from scm_evam.files.order.drivers import drivers_in, with_drivers
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import is_gap
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError, Parameter

PARENT = ("parent", "Parent_ID", "parent_clone", "parent_node", "parent_cluster")
TREE = ("tree", "Tree_ID")


def header_of(source: InputFile) -> Row | None:
    header = source.sheet.header_with_any(PARENT)
    return header if header and header.has_any(CLONE) else None


def recognises(source: InputFile) -> bool:
    return header_of(source) is not None


def read(source: InputFile, options: Options) -> Trees:
    table = source.sheet.table(header_of(source))
    if options.mutations is not None:
        drafts = list(drafts_of(table, [()] * len(table), source.path.stem))
        drafts = with_drivers(drafts, drivers_in(options.mutations), source.remarks)
    elif table.find(*GENE) is None:
        advice = "add one, or give a table of each clone's mutations with "
        raise InputError(f"there is no column of genes; {advice}", Parameter("mutations"))
    else:
        drafts = list(drafts_of(table, genes_in(table.column(*GENE)), source.path.stem))
    return trees_of(drafts, options, source.remarks)


def drafts_of(table: CellTable, genes: Sequence[Sequence[str]], patient: str) -> Iterator[Draft]:
    """`genes` are those of each row. A table with no column of patients is that of `patient`."""
    patients = names_in(table, PATIENT, patient)
    trees, clones = names_in(table, TREE, ""), names_in(table, CLONE)
    parents = table.column(*PARENT).reworded(as_name).texts()
    weights = [1.0] * len(table) if table.find("weight") is None else weights_in(table)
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
        roots = [p for p in parent_of.values() if p and (p in ("0", "-1") or is_wild_type(p))]
        yield Draft(patient, name, dict.fromkeys(roots) | parent_of, drivers_of, weights[rows[0]])


def weights_in(table: CellTable) -> list[float]:
    column = table.column("weight", "weights", "x")
    weights = column.numbers()
    column.refuse(~np.isfinite(weights) | (weights <= 0), "is not a finite weight above 0")
    return weights[:, 0].tolist()
