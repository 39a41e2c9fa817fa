"""Mechanisms, clocks and interventions in JSON: a "type", and that class's arguments."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np

from scm_evam.files.stored import epistasis
from scm_evam.files.stored.forms import Form
from scm_evam.files.stored.json_values import Amount, ByName, Names, Number, Object, converted
from scm_evam.files.tables.input_file import at
from scm_evam.model import interventions as operators
from scm_evam.model import mechanisms as rules
from scm_evam.model.clocks import Stepped, Timed, Untimed
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.model.genotypes import as_condition, as_labels, as_rows, require_known
from scm_evam.model.mechanisms import Mechanism
from scm_evam.model.sampling_law import SamplingLaw
from scm_evam.model.walks import Share, hypertraps_from_parameters

When = Mapping[str, Any]
_Law = Object | None
# JSON has no infinity, so the logarithm of 0 is text.
Logarithm = float | Literal["-inf"]


def built(value: Any, forms: Mapping[str, Form], other_keys: tuple[str, ...] = ()) -> Any:
    name = checked_choice(converted(value, dict).get("type"), "the type", tuple(forms))
    return forms[name].read(value, ("type", *other_keys), lambda inner: built(inner, MECHANISMS))


def described(thing: Any) -> Object:
    """A mechanism, clock or intervention as plain data."""
    if type(thing) not in _BY_CLASS:
        raise InputError(
            f"{type(thing).__name__} is a mechanism of your own, and code cannot be saved; use a "
            "built-in one, such as a Table of its values"
        )
    name, form = _BY_CLASS[type(thing)]
    document = {"type": name}
    for key, value in form.arguments_of(thing).items():
        write = _WRITERS.get(form.types[key])
        document[key] = write(value) if write else value
    return document


def written_log(value: float) -> Logarithm:
    return "-inf" if value == -math.inf else value


def effects_of(hazards: rules.Hazards) -> dict[str, Logarithm]:
    return dict(zip(hazards.parents, map(written_log, hazards.log_effects), strict=True))


def entries_of(table: rules.Table) -> dict[str, float]:
    return dict(zip(as_labels(table.genotypes, table.parents), table.values.tolist(), strict=True))


def _hazards(log_rate: Logarithm, log_effects: Object | None = None) -> Mechanism:
    effects = log_effects or {}
    return rules.Hazards(float(log_rate), tuple(effects), tuple(map(float, effects.values())))


def _table(parents: Names, values: dict[str, float], default: float = 0) -> Mechanism:
    return rules.Table(parents, as_rows(values, parents), np.array([*values.values()]), default)


def _share(gene: str, genes: Names, order: int, parameters: list[float]) -> Mechanism:
    require_known([gene], genes)
    return hypertraps_from_parameters(genes, parameters, order, None).natural[gene]


def _timed(observation: Mechanism | None = None, sampling_law: _Law = None) -> Timed:
    return Timed(observation, law_from(sampling_law))


def law_from(stated: Any) -> SamplingLaw | None:
    with at("sampling_law"):
        return None if stated is None else LAW.read(converted(stated, dict), ())


MECHANISMS = {
    "constant": Form(rules.Constant, {"state": Any}),
    "restriction": Form(
        rules.Restriction,
        {"value": Amount},
        {"needs": Names, "relation": str, "vetoes": tuple[tuple[str, tuple[str, ...]], ...]},
    ),
    "hazards": Form(
        rules.Hazards,
        {"log_rate": Logarithm},
        {"log_effects": ByName[Logarithm]},
        _hazards,
        lambda rule: {"log_rate": written_log(rule.log_rate), "log_effects": effects_of(rule)},
    ),
    "table": Form(
        rules.Table,
        {"parents": Names, "values": ByName[Amount]},
        {"default": Amount},
        _table,
        lambda rule: {"parents": rule.parents, "values": entries_of(rule), "default": rule.default},
    ),
    "selection": Form(rules.Selection, {"gene": str, "fitness": Mechanism}, {"scale": Amount}),
    "fixation": Form(
        rules.Fixation, {"gene": str, "fitness": Mechanism}, {"scale": Amount, "drift": Amount}
    ),
    "epistasis": Form(
        rules.Epistasis,
        epistasis.REQUIRED,
        epistasis.OPTIONAL,
        epistasis.epistasis,
        epistasis.arguments_of,
    ),
    "survival": Form(rules.Survival, {"gene": str, "fitness": Mechanism}),
    "share": Form(
        Share, {"gene": str, "genes": Names, "order": Any, "parameters": list[Number]}, {}, _share
    ),
    "factor": Form(
        rules.Factor,
        {"factor": Amount},
        {"when": When},
        lambda factor, when=None: rules.Factor(factor, as_condition(when, "when")),
    ),
    "scaled": Form(rules.Scaled, {"mechanism": Mechanism, "factors": tuple[Mechanism, ...]}),
}
INTERVENTIONS: dict[str, Form] = {
    "kill": Form(operators.Kill, {"gene": str}, {"when": When}),
    "inactivate": Form(operators.Inactivate, {"gene": str}),
    "activate": Form(operators.Activate, {"gene": str}),
    "scale": Form(operators.Scale, {"gene": str, "factor": Amount}, {"when": When}),
    "scale_fitness": Form(operators.ScaleFitness, {"gene": str, "factor": Amount}),
    "replace": Form(operators.Replace, {"variable": str, "mechanism": Mechanism}),
    "policy": Form(
        operators.Policy,
        {"genes": Names, "blocked": ByName[str]},
        build=operators.Policy.blocking,
        arguments=lambda policy: {"genes": policy.genes, "blocked": policy.to_dict()},
    ),
    "chance": Form(
        operators.Chance,
        {"p": Amount, "intervention": Object},
        build=lambda p, intervention: operators.Chance(built(intervention, INTERVENTIONS), p),
        arguments=lambda chance: {"p": chance.p, "intervention": described(chance.intervention)},
    ),
}
LAW = Form(SamplingLaw, {}, {"shares": list[Amount], "means": list[Amount], "stages": int})
CLOCKS = {
    "timed": Form(Timed, {}, {"observation": Mechanism | None, "sampling_law": _Law}, _timed),
    "stepped": Form(Stepped, {}, {"step_weights": list[Amount] | None}),
    "untimed": Form(Untimed, {}),
}
_BY_CLASS = {
    form.stores: (name, form) for name, form in (MECHANISMS | INTERVENTIONS | CLOCKS).items()
}
# The types of argument that are not plain data already.
_WRITERS: dict[Any, Callable[[Any], Any]] = {
    Mechanism: described,
    Mechanism | None: described,
    tuple[Mechanism, ...]: lambda several: [described(one) for one in several],
    When: dict,
    _Law: LAW.arguments_of,
}
