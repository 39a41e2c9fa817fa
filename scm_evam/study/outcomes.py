"""The three objectives under each intervention: of a model, or from a table of observations."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scm_evam.engine.chain import Chain
from scm_evam.engine.chain import compile as compiled
from scm_evam.engine.sampling import Time
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    EXTINCT,
    NO_TARGET,
    Bools,
    Floats,
    as_keys,
    as_labels,
    as_rows,
    checked_names,
    distinct,
    find,
    names_in,
    reading_order,
)
from scm_evam.model.interventions import Kill
from scm_evam.model.scm import SCM

_MEASURES = ("frequency", "hitting")


@dataclass(frozen=True, eq=False)
class Plan:
    """What is compared: a row of genes for each of the `targets` and of the `focal` genotypes.

    The first target is empty: no intervention.
    """

    genes: tuple[str, ...]
    targets: Bools
    focal: Bools

    @property
    def target_labels(self) -> list[str]:
        return [NO_TARGET, *as_labels(self.targets[1:], self.genes)]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A value for each target, or NaN if unknown. `hitting` has a column for each focal genotype."""

    plan: Plan
    mutations: Floats
    wild_type: Floats
    hitting: Floats


def true_outcomes(truth: SCM | pd.DataFrame, sizes: Collection[int], time: Time) -> Outcomes:
    if isinstance(truth, pd.DataFrame):
        if time is not None:
            raise InputError("time= is for a truth that is a model: a table is sampled already")
        return _tabulated(truth, sizes)
    if not isinstance(truth, SCM):
        raise InputError(f"the truth must be a model or a DataFrame, not {type(truth).__name__}")
    count = len(truth.genes)
    targets = np.eye(count + 1, count, -1, dtype=bool)
    focal = _of_sizes(compiled(truth).hitting().support(), sizes)
    return predicted_outcomes(truth, Plan(truth.genes, targets, focal), time)


def predicted_outcomes(model: SCM, plan: Plan, time: Time = None) -> Outcomes:
    """A gene that the model lacks is never gained, and killing it does nothing."""
    known = np.isin(plan.genes, model.genes)
    if not known.any():
        raise InputError("the model and the truth have no gene in common; check their names")
    names = np.array(plan.genes, dtype=object)
    possible = ~plan.focal[:, ~known].any(axis=1)
    focal = np.zeros((len(plan.focal), len(model.genes)), dtype=bool)
    focal[:, [model.genes.index(gene) for gene in names[known]]] = plan.focal[:, known]

    def measured(chain: Chain) -> tuple[float, float, Floats]:
        frequencies = chain.frequencies(time)
        hits = chain.hitting().at(focal) * possible if len(focal) else np.zeros(0)
        return frequencies.carriers().sum(), frequencies[()], hits

    treated = (model.intervene(*map(Kill, names[target & known])) for target in plan.targets)
    return Outcomes(plan, *map(np.array, zip(*map(measured, map(compiled, treated)), strict=True)))


def _of_sizes(present: Bools, sizes: Collection[int]) -> Bools:
    chosen = present[np.isin(present.sum(axis=1), list(sizes))]
    return chosen[reading_order(chosen)]


def _tabulated(table: pd.DataFrame, sizes: Collection[int]) -> Outcomes:
    table = table.reset_index(drop=not any(table.index.names))
    table = table.rename(columns=lambda name: str(name).strip().casefold())
    if not {"target", "genotype"} <= set(table) or set(_MEASURES).isdisjoint(table):
        raise InputError(
            "a table of the truth needs the columns target and genotype, and frequency or hitting "
            f"or both; it has {', '.join(table.columns)}"
        )
    killed = [() if _is_no_target(cell) else names_in(cell) for cell in table["target"]]
    extinct = (table["genotype"] == EXTINCT).to_numpy()
    genotypes = [names_in(cell) for cell in table["genotype"].mask(extinct, "")]
    genes = checked_names(dict.fromkeys(gene for row in (*killed, *genotypes) for gene in row))
    targets, target_of = distinct(as_rows(killed, genes))
    if targets[0].any():
        raise InputError(f"the table has no rows for no intervention: the target {NO_TARGET!r}")
    present = as_rows(genotypes, genes)
    repeated = pd.DataFrame({"t": target_of, "g": distinct(present)[1], "e": extinct}).duplicated()
    for row in np.flatnonzero(repeated):
        raise InputError(f"row {row + 1} of the table repeats a target and a genotype")
    frequency, hitting = (_probabilities(table, name) for name in _MEASURES)
    focal = _of_sizes(present[(target_of == 0) & ~extinct & (hitting > 0)], sizes)
    plan = Plan(genes, targets, focal)
    _require_whole(np.bincount(target_of, frequency), plan.target_labels)
    order = np.argsort(as_keys(focal))
    place = find(as_keys(focal)[order], present)
    listed = (place >= 0) & ~extinct
    hits = np.zeros((len(targets), len(focal)))
    hits[target_of[listed], order[place[listed]]] = hitting[listed]
    counts = present.sum(axis=1)
    mutations = np.bincount(target_of, frequency * counts)
    return Outcomes(
        plan, mutations, np.bincount(target_of, frequency * ~extinct * (counts == 0)), hits
    )


def _is_no_target(cell: object) -> bool:
    """pandas reads an empty cell, and the word None, as missing."""
    return cell is None or cell != cell or str(cell).strip().casefold() in (NO_TARGET, "none")


def _probabilities(table: pd.DataFrame, name: str) -> Floats:
    """An empty cell is 0, and an absent column is unknown."""
    if name not in table:
        return np.full(len(table), np.nan)
    values = pd.to_numeric(table[name].fillna(0), errors="coerce").to_numpy(dtype=float)
    for row in np.flatnonzero(~((values >= 0) & (values <= 1 + 1e-9))):
        cell = table[name].tolist()[row]
        raise InputError(f"row {row + 1} of the table has the {name} {cell!r}, not 0 to 1")
    return values


def _require_whole(totals: Floats, targets: Sequence[str]) -> None:
    for place in np.flatnonzero(np.abs(totals - 1) > 0.01):
        raise InputError(
            f"the frequencies under the target {targets[place]!r} sum to {totals[place]:.4g}, not "
            f"1; list every genotype that was seen, and {EXTINCT} if any"
        )
