"""TreeMHN's trees: its table with a row for each node, or the saved object that holds it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scm_evam.data.trees import Trees
from scm_evam.files.models.r_objects import RValue, r_object
from scm_evam.files.options import Options
from scm_evam.files.order.clones import TREE, WEIGHT, drafts_of, header_of, weights_in
from scm_evam.files.order.columns import GENE, names_in
from scm_evam.files.order.drafts import Draft, numbered_genes, trees_of
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.input_file import FilePath, InputFile, opened
from scm_evam.model.errors import InputError

_MUTATION = "Mutation_ID"


def recognises(source: InputFile) -> bool:
    if source.kind == "r":
        names = r_object(source).names
        return "tree_df" in names and "Theta" not in names
    return source.sheet.header_with("Node_ID", _MUTATION) is not None


def read(source: InputFile, options: Options) -> Trees:
    if source.kind == "r":
        return _of_saved_object(source, options)
    table = source.sheet.table(header_of(source))
    if table.find(*GENE) is None:
        count = table.column(_MUTATION).whole_numbers().max()
        names = dict(enumerate(numbered_genes(count, options, source.remarks), 1))
    else:
        names = _names_in(table)
    drafts, weights = _drafts(table, names, source), options.tree_weights
    index = source.path.with_name(source.path.name.replace("_trees.", "_index."))
    if weights is None and index != source.path and index.is_file():
        with opened(index) as beside:
            weights = index if beside.sheet.header_with("Tree_ID", "Weight") else None
    if weights is not None:
        drafts = _weighted(drafts, _weights_in(weights, drafts, source.remarks))
    return trees_of(drafts, options, source.remarks, list(names.values()))


def _of_saved_object(source: InputFile, options: Options) -> Trees:
    saved = r_object(source)
    stated = saved["mutations"].texts()
    if stated == [str(k + 1) for k in range(len(stated))]:  # The tool makes these names up.
        genes = numbered_genes(len(stated), options, source.remarks)
    else:
        genes = Supplement(source, options).usable(stated)
    drafts = _drafts(saved["tree_df"].table(), dict(enumerate(genes, 1)), source)
    if options.tree_weights is not None:
        drafts = _weighted(drafts, _weights_in(options.tree_weights, drafts, source.remarks))
    elif weights := saved.get("weights"):
        drafts = _weighted(drafts, weights.numbers().tolist())
    name_of = _labels(saved, "tree_labels", [draft.name for draft in drafts])
    patient_of = _labels(saved, "patients", list(dict.fromkeys(d.patient for d in drafts)))
    drafts = [replace(d, patient=patient_of[d.patient], name=name_of[d.name]) for d in drafts]
    return trees_of(drafts, options, source.remarks, genes)


def _labels(saved: RValue, part: str, numbers: list[str]) -> dict[str, str]:
    """The user's name for each number, if there is a distinct one for each."""
    labels = found.texts() if (found := saved.get(part)) else []
    is_usable = len(set(labels)) == len(labels) == len(numbers)
    return dict(zip(numbers, labels if is_usable else numbers, strict=True))


def _drafts(table: CellTable, names: dict[int, str], source: InputFile) -> list[Draft]:
    column = table.column(_MUTATION)
    numbers = column.whole_numbers()
    column.refuse(~np.isin(numbers, [0, *names]), f"is not one of the {len(names):,} mutations")
    genes = [(names[number],) if number else () for number in numbers.tolist()]
    drafts = list(drafts_of(table, genes, source))
    for draft in drafts:
        empty = [node for node, drivers in draft.drivers_of.items() if not drivers]
        if len(empty) > 1:
            nodes = f"nodes {empty[0]} and {empty[1]} both have {_MUTATION} 0"
            raise InputError(f"{draft.place}: there are two roots, since {nodes}")
    return drafts


def _names_in(table: CellTable) -> dict[int, str]:
    """The name of each mutation, in order of number."""
    numbers = table.column(_MUTATION).whole_numbers()
    mutated, numbers = table.rows(numbers > 0), numbers[numbers > 0].tolist()
    listed = list(zip(numbers, names_in(mutated, GENE), strict=True))
    name_of = dict(reversed(listed))
    number_of = {name: number for number, name in reversed(listed)}
    differs = [name_of[number] != name or number_of[name] != number for number, name in listed]
    mutated.column(*GENE).refuse(
        np.array(differs), f"and its {_MUTATION} disagree with a row above"
    )
    return dict(sorted(name_of.items()))


def _weights_in(path: FilePath, drafts: Sequence[Draft], remarks: list[str]) -> list[float]:
    """By Tree_ID, or else in the order of the trees."""
    with opened(path) as file:
        table = file.sheet.table(file.sheet.header_with_any((*WEIGHT, "x"), alone=True))
        remarks.append(f"weights from {file.path.name}")
        if table.find(*TREE) is None:
            return weights_in(table)
        weight_of = dict(zip(names_in(table, TREE), weights_in(table), strict=True))
        if len(weight_of) < len(table):
            raise InputError("each tree needs one row, with a Tree_ID of its own")
        if lacking := [draft for draft in drafts if draft.name not in weight_of]:
            raise InputError(f"{lacking[0].place} has no weight")
        return [weight_of[draft.name] for draft in drafts]


def _weighted(drafts: Sequence[Draft], weights: Sequence[float]) -> list[Draft]:
    if len(weights) != len(drafts) or not all(0 < weight < np.inf for weight in weights):
        raise InputError(f"each of the {len(drafts):,} trees needs one finite weight above 0")
    return [replace(draft, weight=weight) for draft, weight in zip(drafts, weights, strict=True)]
