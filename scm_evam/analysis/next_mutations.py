"""Which mutation is each tumour likely to gain next?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from scm_evam.analysis.members import member_count, weighted
from scm_evam.analysis.verdict import interval
from scm_evam.data.pairs import Pairs
from scm_evam.data.trees import ROOT, Trees
from scm_evam.engine.machine import require_memory
from scm_evam.engine.moves import Survives, moved, require_rows
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    Bools,
    Floats,
    Genotype,
    Ints,
    as_labels,
    as_rows,
    distinct,
    require_known,
)
from scm_evam.model.scm import SCM, require_model


class _Clones(NamedTuple):
    """A row for each clone. Those of one `tree` compete to give the next mutation.

    `is_open` marks the genes that it can still give rise to, and `weights` are those of the trees.
    """

    tumours: list[str]
    labels: list[str]
    tree: Ints
    weights: Floats
    present: Bools
    is_open: Bools


def next_mutations(model: SCM, tumours: Genotype | pd.DataFrame | Trees | Pairs) -> pd.DataFrame:
    """Give the chance of each mutation to be a tumour's next, the likeliest first.

    Parameters
    ----------
    model : SCM
        A timed or stepped model, which may be treated from the start.
    tumours : str, collection of str, pandas.DataFrame, Trees or Pairs
        One genotype, a cohort, mutation trees, or pairs, whose later samples are taken. In a tree,
        every clone can give rise to the next.

    Returns
    -------
    pandas.DataFrame
        The columns are `tumour`, `clone`, `gene` and `probability`. A clone of a tree is named by
        its lineage, as in "TP53 > KRAS". An ensemble adds `low` and `high`, the central 95% of its
        members. A tumour that can gain nothing has no row.

    Raises
    ------
    InputError
        If a gene is unknown, a cohort has gaps, or the model is untimed or treated late.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 1.0, "B": 3.0, "C": 1.0})
    >>> next_mutations(model, "A").set_index("gene")["probability"].to_dict()
    {'B': 0.75, 'C': 0.25}
    """
    require_model(model)
    clones = _clones_of(tumours, model.genes)
    # Alternative trees of a patient can share a clone, whose chances then add up.
    place, named = pd.MultiIndex.from_arrays([clones.tumours, clones.labels]).factorize()
    require_memory(
        16 * member_count(model) * len(named) * len(model.genes),
        f"the next mutations of {len(named):,} clones",
        "give fewer tumours at a time",
    )
    weights, members = zip(*weighted(model), strict=True)
    chances = np.zeros((len(members), len(named), len(model.genes)))
    for total, member in zip(chances, members, strict=True):
        np.add.at(total, place, _chances(member, clones))
    clone, gene = np.nonzero(chances.any(axis=0))
    chances = chances[:, clone, gene]
    table = named[clone].to_frame(index=False, name=["tumour", "clone"])
    table["gene"], table["probability"] = np.array(model.genes)[gene], np.array(weights) @ chances
    if len(members) > 1:
        table["low"], table["high"] = interval(chances, np.array(weights))
    order = np.lexsort((-table["probability"], table["tumour"].factorize()[0]))
    return table.iloc[order].reset_index(drop=True)


def _chances(model: SCM, clones: _Clones) -> Floats:
    model.clock.require_time("a next mutation")
    model.clock.require_accumulation("a next mutation")
    if any(branch.is_scheduled for branch in model.arms):
        raise InputError("the next mutation needs a treatment that begins at once and lasts")
    present, which = distinct(clones.present)
    require_rows(model, present, "go on from")
    chances = np.zeros(clones.present.shape)
    for branch in model.branches:
        (phase,) = branch.phases
        rates = Rates.of(Scope.whole(model.genes), phase).at(
            moved(present, model.genes, phase.moves)
        )
        if phase.viability:
            rates *= Survives(phase).at(present, model.genes)[:, None]
        rates = rates[which] * clones.is_open
        total = np.bincount(clones.tree, rates.sum(axis=1))[clones.tree]
        chances += branch.weight * rates / np.where(total > 0, total, 1)[:, None]
    return chances * clones.weights[:, None]


def _clones_of(tumours: Genotype | pd.DataFrame | Trees | Pairs, genes: tuple[str, ...]) -> _Clones:
    if isinstance(tumours, Trees):
        require_known(tumours.genes, genes)
        names, labels, tree, weights, lineages, taken = zip(*_in_trees(tumours), strict=True)
        present, is_open = as_rows(lineages, genes), ~as_rows(taken, genes)
        return _Clones(
            list(names), list(labels), np.array(tree), np.array(weights), present, is_open
        )
    if isinstance(tumours, Pairs):
        tumours = pd.DataFrame(tumours.after, list(tumours.patients), list(tumours.genes))
    if isinstance(tumours, pd.DataFrame):
        present, patients = _rows_of(tumours, genes), [str(name) for name in tumours.index]
        if len(set(patients)) < len(patients):
            patients = [f"{name} ({row})" for row, name in enumerate(patients, 1)]
    else:
        present = as_rows([tumours], genes)
        patients = as_labels(present, genes)
    count = len(present)
    return _Clones(
        patients, as_labels(present, genes), np.arange(count), np.ones(count), present, ~present
    )


def _rows_of(cohort: pd.DataFrame, genes: tuple[str, ...]) -> Bools:
    if lacking := [gene for gene in genes if gene not in cohort]:
        raise InputError(f"the tumours have no column for the model's gene {lacking[0]!r}")
    cells = cohort[list(genes)]
    if not (known := cells.isin([0, 1]).to_numpy(dtype=bool)).all():
        row, column = np.argwhere(~known)[0]
        raise InputError(
            f"gene {genes[column]!r} is {cells.iat[row, column]} in sample "
            f"{str(cohort.index[row])!r}; the next mutation needs every gene to be 0 or 1"
        )
    return cells.to_numpy(dtype=bool)


def _in_trees(trees: Trees) -> Iterator[tuple[str, str, int, float, list[str], list[str]]]:
    """Each clone's patient, label, tree, weight and genes, and the genes of its children."""
    for number, (tree, weight) in enumerate(zip(trees, trees.weights, strict=True)):
        paths: dict[int, list[tuple[str, ...]]] = {ROOT: []}
        taken: dict[int, list[str]] = {ROOT: []}
        for clone, (parent, drivers) in enumerate(zip(tree.parents, tree.drivers, strict=True)):
            paths[clone], taken[clone] = [*paths[parent], drivers], []
            taken[parent] += drivers
        for clone, path in paths.items():
            label = " > ".join(", ".join(drivers) for drivers in path) or "WT"
            lineage = [gene for drivers in path for gene in drivers]
            yield tree.patient, label, number, weight, lineage, list(dict.fromkeys(taken[clone]))
