"""Mechanisms, clocks and interventions in JSON: a "type", and that class's arguments."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scm_evam.files.stored import json_values as values
from scm_evam.files.stored.json_values import (
    Check,
    list_of,
    logarithm,
    mapping_of,
    optional,
    text,
    whole,
)
from scm_evam.model import interventions as operators
from scm_evam.model import mechanisms as rules
from scm_evam.model.clocks import Stepped, Timed, Untimed
from scm_evam.model.errors import InputError, checked_choice, checked_number
from scm_evam.model.genotypes import as_condition, as_labels, as_rows, checked_names, require_known
from scm_evam.model.walks import Share, hypertraps_from_parameters


@dataclass(frozen=True)
class Part:
    """How one class is stored. Its arguments are its attributes, unless `arguments` gives them."""

    cls: type
    required: Mapping[str, Check]
    allowed: Mapping[str, Check] = field(default_factory=dict)
    build: Callable[..., Any] | None = None
    arguments: Callable[[Any], dict[str, Any]] | None = None


def amount(value: Any) -> float:
    return checked_number(values.number(value), "the number")


def names(value: Any) -> tuple[str, ...]:
    listed = list_of(text)(value)
    return listed and checked_names(listed)


def _state(value: Any) -> int:
    if value not in (0, 1):
        raise InputError(f"a gene is 0 or 1, not {value!r}")
    return int(value)


def _condition(value: Any) -> Any:
    return as_condition(mapping_of(_state)(value), "when")


def _relation(value: Any) -> str:
    return checked_choice(value, "a relation", rules.RELATIONS)


def mechanism(value: Any) -> Any:
    return _built(value, MECHANISMS)


def intervention(value: Any) -> Any:
    return _built(value, INTERVENTIONS)


def scheduled(value: Any) -> operators.Scheduled:
    """An intervention, with `at` and `until` among its keys."""
    span = {"at": amount, "until": optional(amount)}
    times = values.fields(value, {}, span, strict=False)
    return operators.Scheduled(_built(value, INTERVENTIONS, tuple(span)), **times)


def clock(value: Any) -> Any:
    return _built(value, CLOCKS)


def _hazards(log_rate: float, log_effects: Mapping[str, float] | None = None) -> rules.Hazards:
    effects = log_effects or {}
    return rules.Hazards(log_rate, tuple(effects), tuple(effects.values()))


def effects_of(hazards: rules.Hazards) -> dict[str, float]:
    return dict(zip(hazards.parents, hazards.log_effects, strict=True))


def _table(parents: tuple[str, ...], values: dict[str, float], default: float = 0) -> rules.Table:
    return rules.Table(parents, as_rows(values, parents), np.array([*values.values()]), default)


def entries_of(table: rules.Table) -> dict[str, float]:
    return dict(zip(as_labels(table.genotypes, table.parents), table.values.tolist(), strict=True))


def _share(gene: str, genes: tuple[str, ...], order: int, parameters: Any) -> Any:
    require_known([gene], genes)
    return hypertraps_from_parameters(genes, parameters, order, None).natural[gene]


MECHANISMS = {
    "constant": Part(rules.Constant, {"state": _state}),
    "restriction": Part(
        rules.Restriction,
        {"value": amount},
        {
            "needs": names,
            "relation": _relation,
            "vetoes": list_of(values.tuple_of("[child, [other parents]]", text, names)),
        },
    ),
    "hazards": Part(
        rules.Hazards,
        {"log_rate": logarithm},
        {"log_effects": mapping_of(logarithm)},
        _hazards,
        lambda rule: {"log_rate": rule.log_rate, "log_effects": effects_of(rule)},
    ),
    "table": Part(
        rules.Table,
        {"parents": names, "values": mapping_of(amount)},
        {"default": amount},
        _table,
        lambda rule: {"parents": rule.parents, "values": entries_of(rule), "default": rule.default},
    ),
    "selection": Part(rules.Selection, {"gene": text, "fitness": mechanism}, {"scale": amount}),
    "survival": Part(rules.Survival, {"gene": text, "fitness": mechanism}),
    "share": Part(
        Share,
        {"gene": text, "genes": names, "order": whole, "parameters": list_of(values.number)},
        build=_share,
    ),
    "factor": Part(rules.Factor, {"factor": amount}, {"when": _condition}),
    "scaled": Part(rules.Scaled, {"mechanism": mechanism, "factors": list_of(mechanism)}),
}
INTERVENTIONS = {
    "kill": Part(operators.Kill, {"gene": text}, {"when": _condition}),
    "inactivate": Part(operators.Inactivate, {"gene": text}),
    "activate": Part(operators.Activate, {"gene": text}),
    "scale": Part(operators.Scale, {"gene": text, "factor": amount}, {"when": _condition}),
    "scale_fitness": Part(operators.ScaleFitness, {"gene": text, "factor": amount}),
    "replace": Part(operators.Replace, {"variable": text, "mechanism": mechanism}),
    "policy": Part(
        operators.Policy,
        {"genes": names, "blocked": mapping_of(text)},
        build=operators.Policy.blocking,
        arguments=lambda policy: {"genes": policy.genes, "blocked": policy.to_dict()},
    ),
    "chance": Part(operators.Chance, {"p": amount, "intervention": intervention}),
}
CLOCKS = {
    "timed": Part(Timed, {}, {"observation": optional(mechanism)}),
    "stepped": Part(Stepped, {}, {"step_weights": optional(list_of(amount))}),
    "untimed": Part(Untimed, {}),
}
_BY_CLASS = {part.cls: (name, part) for name, part in (MECHANISMS | INTERVENTIONS | CLOCKS).items()}


def _built(value: Any, parts: Mapping[str, Part], other_keys: tuple[str, ...] = ()) -> Any:
    part = parts[checked_choice(values.tag(value, "type"), "the type", tuple(parts))]
    others = dict.fromkeys(("type", *other_keys), values.anything)
    given = values.fields(value, part.required, {**part.allowed, **others})
    return (part.build or part.cls)(**{key: given[key] for key in given if key not in others})


def described(thing: Any) -> dict[str, Any]:
    """A mechanism, clock or intervention as plain data."""
    if type(thing) not in _BY_CLASS:
        raise InputError(
            f"{type(thing).__name__} is a mechanism of your own, and code cannot be saved; use a "
            "built-in one, such as a Table of its values"
        )
    name, part = _BY_CLASS[type(thing)]
    keys = (*part.required, *part.allowed)
    given = part.arguments(thing) if part.arguments else {key: getattr(thing, key) for key in keys}
    document = {"type": name}
    for key, value in given.items():
        if key in part.required or not (value is None or value == ()):
            document[key] = _WRITERS.get(key, values.anything)(value)
    return document


# The arguments that are not plain data already.
_WRITERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("mechanism", "fitness", "observation", "intervention"), described),
    "when": dict,
    "factors": lambda factors: [described(factor) for factor in factors],
}
