"""A DAG from a table with a row for each edge, where the child's value repeats on each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.cells import folded
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row
from scm_evam.model import families
from scm_evam.model.errors import InputError
from scm_evam.model.scm import SCM

ROOTS = ("root", "wt")
# The column of values tells the family.
FAMILY_OF_COLUMN = {
    "est.weight": "ot",
    "OT_edgeWeight": "ot",
    "theta": "oncobn",
    "rerun_lambda": "cbn",
    "Lambdas": "hesbcn",
    "lambda": "cbn",
    "obs.weight": "ot",
}
_RELATIONS = {"AND": "AND", "CBN": "AND", "OR": "OR", "DBN": "OR", "XOR": "XOR", "SINGLE": None}


@dataclass
class _Child:
    row: int
    value: float
    relation: str | None
    parents: list[str]


def _header(source: InputFile) -> Row | None:
    return source.sheet.header_with("From", "To") or source.sheet.header_with("parent", "child")


def recognises(source: InputFile) -> bool:
    return _header(source) is not None


def read(source: InputFile, options: Options) -> SCM:
    table, supplement = source.sheet.table(_header(source)), Supplement(source, options)
    model = model_of_edges(table, supplement, supplement.given_genes)
    source.remarks.append(f"values from {value_column(table.names)}")
    return model


def value_column(headings: Sequence[str]) -> str | None:
    found = set(map(folded, headings))
    return next((name for name in FAMILY_OF_COLUMN if folded(name) in found), None)


def model_of_edges(table: CellTable, supplement: Supplement, order: Sequence[str] = ()) -> SCM:
    """Genes come in the given order, and otherwise in that of the rows. No edge is dropped."""
    column = value_column(table.names)
    if column is None:
        raise InputError(f"the edges need one of the columns {', '.join(FAMILY_OF_COLUMN)}")
    family = FAMILY_OF_COLUMN[column]
    # Oncotree lists the root as a child, with no parent.
    is_root = table.column("To", "child").mapped(lambda gene: gene.casefold() in ROOTS)
    has_parent = table.column("From", "parent").mapped(lambda gene: gene not in ("", "NA"))
    table = table.rows((has_parent | ~is_root)[:, 0])
    children = _children(table, column, family)
    names = list(dict.fromkeys([*(name for name in order if name in children), *children]))
    genes = dict(zip(names, supplement.usable(names), strict=True))
    parents = {genes[name]: [genes[p] for p in _needs(name, children[name])] for name in names}
    values = {genes[name]: children[name].value for name in names}
    relations = {genes[name]: children[name].relation or "AND" for name in names}
    if family == "ot":
        return families.ot(parents, values)
    if family == "oncobn":
        return families.oncobn(parents, values, relations)
    if family == "cbn" and set(relations.values()) <= {"AND"}:
        return families.cbn(parents, values)
    return families.hesbcn(parents, values, relations)


def _children(table: CellTable, column: str, family: str) -> dict[str, _Child]:
    sources, targets = table.column("From", "parent"), table.column("To", "child")
    for ends in (sources, targets):
        ends.refuse(ends.empty, "names no gene")
    known = {*targets.texts()}
    sources.refuse_cells(
        lambda gene: gene not in known and gene.casefold() not in ROOTS,
        "is a parent with no row of its own, from Root or another gene; is the file truncated?",
    )
    cells = table.column(column)
    values = cells.numbers()[:, 0]
    most, kind = (1, "a probability") if family in ("ot", "oncobn") else (1e250, "a rate")
    cells.refuse((values < 0) | (values > most), f"is not {kind}")
    relations: list[str | None] = ["AND" if family in ("ot", "cbn") else None] * len(table)
    if table.find("Relation", "model") is not None:
        stated = table.column("Relation", "model")
        stated.refuse_cells(lambda word: word.upper() not in _RELATIONS, "is no relation")
        relations = [_RELATIONS[word.upper()] for word in stated.texts()]
    children: dict[str, _Child] = {}
    for row, (parent, gene) in enumerate(zip(sources.texts(), targets.texts(), strict=True)):
        child = children.setdefault(gene, _Child(row, float(values[row]), relations[row], []))
        first = f"line {table.lines[child.row]}"
        if parent in child.parents:
            sources.complain(row, 0, f"is listed more than once as a parent of {gene!r}")
        if not math.isclose(child.value, values[row], rel_tol=1e-9):
            cells.complain(row, 0, f"differs from {first}, but {gene!r} has one value")
        if child.parents and (child.relation is None or child.relation != relations[row]):
            targets.complain(
                row, 0, f"also has a parent on {first}, so its rows need one Relation, such as OR"
            )
        child.parents.append(parent)
    return children


def _needs(gene: str, child: _Child) -> list[str]:
    """The parents less the root, which is always present."""
    genes = [parent for parent in child.parents if parent.casefold() not in ROOTS]
    if genes and len(genes) < len(child.parents) and child.relation == "XOR":
        raise InputError(f"gene {gene!r} has the root among its XOR parents, which has no meaning")
    return [] if len(genes) < len(child.parents) and child.relation == "OR" else genes
