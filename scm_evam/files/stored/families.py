"""A family in JSON: the arguments of its constructor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from scm_evam.files.stored.json_values import (
    Check,
    list_of,
    logarithm,
    mapping_of,
    number,
    optional,
    text,
    tuple_of,
    whole,
)
from scm_evam.files.stored.parts import effects_of, entries_of, names
from scm_evam.model import families
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import FITNESS, as_labels, reading_order, require_known
from scm_evam.model.landscapes import landscape
from scm_evam.model.mechanisms import Hazards, Restriction, Selection, Table
from scm_evam.model.scm import SCM
from scm_evam.model.walks import Share, hypertraps_from_parameters


@dataclass(frozen=True)
class Family:
    """`arguments` undoes `build`, for a model whose genes all have a `mechanism`."""

    build: Callable[..., SCM]
    required: Mapping[str, Check]
    allowed: Mapping[str, Check]
    mechanism: type
    arguments: Callable[[Any], dict[str, Any]]


def _genotype(value: Any) -> Any:
    return names(value) if isinstance(value, list) else text(value)


def _dag(build: Callable[..., SCM], parameter: str, has_relations: bool) -> Family:
    def arguments(model: Any) -> dict[str, Any]:
        rules = model.natural.items()
        relations = {gene: rule.relation for gene, rule in rules if len(rule.needs) > 1}
        return {
            "parents": {gene: rule.needs for gene, rule in rules},
            parameter: {gene: rule.value for gene, rule in rules},
        } | ({"relations": relations} if has_relations else {})

    required = {"parents": mapping_of(_genotype), parameter: mapping_of(number)}
    allowed = {"relations": optional(mapping_of(text))} if has_relations else {}
    return Family(build, required, allowed, Restriction, arguments)


def _log_theta(value: Any) -> Any:
    return (list_of(list_of(logarithm)) if isinstance(value, list) else _ROWS)(value)


def _mhn(log_theta: Any, observation: Any = None, genes: tuple[str, ...] = ()) -> SCM:
    """From the effects on each gene by name, or from rows of numbers in the order of `genes`."""
    import pandas as pd

    if isinstance(log_theta, dict):
        genes = genes or tuple(log_theta)
        for gene in genes:
            if gene not in log_theta.get(gene, ()):
                raise InputError(f"log_theta: {gene!r} lacks its base rate, under its own name")
            require_known([*log_theta, *log_theta[gene]], genes, "log_theta")
        log_theta = [[log_theta[row].get(column, 0.0) for column in genes] for row in genes]
    if {len(log_theta), *map(len, log_theta)} != {len(genes)}:
        raise InputError("log_theta: a matrix needs 'genes', and a row and a column for each")
    return families.mhn(pd.DataFrame(np.array(log_theta), genes, genes), observation)


def _mhn_arguments(model: Any) -> dict[str, Any]:
    rows = {gene: {gene: rule.log_rate} | effects_of(rule) for gene, rule in model.natural.items()}
    sampler = getattr(model.clock, "observation", None)
    return {"log_theta": rows} | (
        {"observation": effects_of(sampler)} if type(sampler) is Hazards else {}
    )


def _walk(build: Callable[..., SCM]) -> Family:
    transitions = list_of(tuple_of("[from, to, probability]", _genotype, _genotype, number))
    allowed = {"step_weights": optional(list_of(number)), "genes": optional(names)}
    built = partial(build, step_weights=None)
    return Family(built, {"transitions": transitions}, allowed, Table, _walk_arguments)


def _walk_arguments(model: Any) -> dict[str, Any]:
    genes, tables = model.genes, list(model.natural.values())
    sources = np.zeros((sum(len(table.values) for table in tables), len(genes)), dtype=bool)
    gained = np.repeat(np.arange(len(genes)), [len(table.values) for table in tables])
    for column, table in enumerate(tables):
        sources[np.ix_(gained == column, [*map(genes.index, table.parents)])] = table.genotypes
    order = reading_order(sources)
    targets = sources | (gained[:, None] == np.arange(len(genes)))
    weights = np.concatenate([table.values for table in tables])[order].tolist()
    labels = (as_labels(rows[order], genes) for rows in (sources, targets))
    return {
        "genes": genes,
        "step_weights": model.clock.step_weights,
        "transitions": list(zip(*labels, weights, strict=True)),
    }


def _parameter_arguments(model: Any) -> dict[str, Any]:
    share = model.natural[model.genes[0]]
    return {
        "genes": model.genes,
        "step_weights": model.clock.step_weights,
        "order": share.order,
        "parameters": share.parameters,
    }


def _landscape_arguments(model: Any) -> dict[str, Any]:
    fitness = model.natural.get(FITNESS)
    return {
        "genes": model.genes,
        "scale": model.natural[model.genes[0]].scale,
        "fitness": entries_of(fitness) if type(fitness) is Table else {},
    }


_EFFECTS = mapping_of(logarithm)
_ROWS = mapping_of(_EFFECTS)
FAMILIES = {
    "ot": _dag(families.ot, "probabilities", False),
    "oncobn": _dag(families.oncobn, "probabilities", True),
    "cbn": _dag(families.cbn, "rates", False),
    "hesbcn": _dag(families.hesbcn, "rates", True),
    "mhn": Family(
        _mhn,
        {"log_theta": _log_theta},
        {"observation": optional(_EFFECTS), "genes": names},
        Hazards,
        _mhn_arguments,
    ),
    "omhn": Family(
        _mhn,
        {"log_theta": _log_theta, "observation": _EFFECTS},
        {"genes": names},
        Hazards,
        _mhn_arguments,
    ),
    "hyperhmm": _walk(families.hyperhmm),
    "hypertraps": _walk(families.hypertraps),
    "landscape": Family(
        landscape,
        {"fitness": mapping_of(number)},
        {"scale": number, "genes": optional(names)},
        Selection,
        _landscape_arguments,
    ),
}
_HYPERTRAPS_PARAMETERS = Family(
    partial(hypertraps_from_parameters, step_weights=None),
    {"genes": names, "order": whole, "parameters": list_of(number)},
    {"step_weights": optional(list_of(number))},
    Share,
    _parameter_arguments,
)


def forms_of(family: str) -> list[Family]:
    """The ways to write a family. HyperTraPS has two."""
    forms = [FAMILIES[family]] if family in FAMILIES else []
    return forms + [_HYPERTRAPS_PARAMETERS] * (family == "hypertraps")
