"""A truth that is a table of observations, from an experiment or a forward simulator (§4.1)."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    EXTINCT,
    NO_TARGET,
    Floats,
    as_keys,
    as_rows,
    checked_names,
    distinct,
    find,
    names_in,
)
from scm_evam.study.outcomes import Outcomes, Plan, of_sizes, require_no_slip, sampled_objectives

_MEASURES = ("frequency", "hitting")


def tabulated_outcomes(
    table: pd.DataFrame, sizes: Collection[int], known: Collection[str]
) -> Outcomes:
    """`known` are the genes of the model that is to be scored."""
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
    require_no_slip(genes, known)
    targets, target_of = distinct(as_rows(killed, genes))
    if targets[0].any():
        raise InputError(f"the table has no rows for no intervention: the target {NO_TARGET!r}")
    present = as_rows(genotypes, genes)
    repeated = pd.DataFrame({"t": target_of, "g": distinct(present)[1], "e": extinct}).duplicated()
    if repeated.any():
        raise InputError(
            f"row {repeated.argmax() + 1} of the table repeats a target and a genotype"
        )
    frequency, hitting = (_probabilities(table, name) for name in _MEASURES)
    focal = of_sizes(present[(target_of == 0) & ~extinct & (hitting > 0)], sizes)
    plan = Plan(genes, targets, focal)
    by_target = target_of == np.arange(len(targets))[:, None]
    _require_whole(by_target @ frequency, plan.target_labels)
    order = np.argsort(as_keys(focal))
    place = find(as_keys(focal)[order], present)
    listed = (place >= 0) & ~extinct
    hits = np.zeros((len(targets), len(focal)))
    hits[target_of[listed], order[place[listed]]] = hitting[listed]
    shares = by_target * (frequency * ~extinct)
    sampled = {one.name: shares @ one.scores(present) for one in sampled_objectives(genes)}
    return Outcomes(plan, sampled, hits)


def _is_no_target(cell: object) -> bool:
    """pandas reads an empty cell, and the word None, as missing."""
    return cell is None or cell != cell or str(cell).strip().casefold() in (NO_TARGET, "none")


def _probabilities(table: pd.DataFrame, name: str) -> Floats:
    """An empty cell is 0, and an absent column is unknown."""
    if name not in table:
        return np.full(len(table), np.nan)
    values = pd.to_numeric(table[name].fillna(0), errors="coerce").to_numpy(dtype=float)
    valid = (values >= 0) & (values <= 1 + 1e-9)
    if not valid.all():
        row = int(valid.argmin())
        cell = table[name].tolist()[row]
        raise InputError(f"row {row + 1} of the table has the {name} {cell!r}, not 0 to 1")
    return values


def _require_whole(totals: Floats, targets: Sequence[str]) -> None:
    wrong = np.abs(totals - 1) > 0.01
    if wrong.any():
        place = int(wrong.argmax())
        raise InputError(
            f"the frequencies under the target {targets[place]!r} sum to {totals[place]:.4g}, not "
            f"1; list every genotype that was seen, and {EXTINCT} if any"
        )
