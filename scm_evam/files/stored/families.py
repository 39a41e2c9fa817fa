"""A family in JSON: the arguments of its constructor."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from scm_evam.files.stored import epistasis
from scm_evam.files.stored.forms import Form
from scm_evam.files.stored.json_values import Amount, ByName, Names, Number, Object, converted
from scm_evam.files.stored.parts import Logarithm, effects_of, entries_of, written_log
from scm_evam.files.tables.input_file import at
from scm_evam.model import families
from scm_evam.model.clocks import Timed
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import FITNESS, as_labels, checked_names, reading_order, require_known
from scm_evam.model.landscapes import landscape
from scm_evam.model.mechanisms import Fixation, Hazards, Restriction, Selection, Table
from scm_evam.model.scm import SCM
from scm_evam.model.walks import Share, hypertraps_from_parameters

Genotype = str | list[str]
_EFFECTS = ByName[Logarithm]
_RELATIONS = {"relations": ByName[str] | None}
_STEPS = {"step_weights": list[Number] | None}


def _dag(build: Callable[..., SCM], parameter: str, optional: Object) -> Form:
    def arguments(model: Any) -> Object:
        rules = model.natural.items()
        relations = {gene: rule.relation for gene, rule in rules if len(rule.needs) > 1}
        return {
            "parents": {gene: rule.needs for gene, rule in rules},
            parameter: {gene: rule.value for gene, rule in rules},
        } | ({"relations": relations} if optional else {})

    required = {"parents": ByName[Names], parameter: ByName[float]}
    return Form(Restriction, required, optional, build, arguments)


def _mhn(log_theta: Any, observation: Any = None, genes: tuple[str, ...] = ()) -> SCM:
    """From the effects on each gene by name, or from rows of numbers in the order of `genes`."""
    import pandas as pd

    with at("log_theta"):
        if isinstance(log_theta, list):
            rows = converted(log_theta, list[list[Logarithm]])
        else:
            effects = converted(log_theta, ByName[_EFFECTS])
            genes = genes or tuple(effects)
            require_known(effects, known := dict.fromkeys(genes))
            for gene in genes:
                if gene not in effects.get(gene, ()):
                    raise InputError(f"{gene!r} lacks its base rate, under its own name")
                require_known(effects[gene], known)
            rows = [[effects[gene].get(acting, 0.0) for acting in genes] for gene in genes]
        if not genes or {len(rows), *map(len, rows)} != {len(genes)}:
            raise InputError("a matrix needs 'genes', and a row and a column for each")
    return families.mhn(pd.DataFrame(np.array(rows, float), [*genes], [*genes]), observation)


def _mhn_arguments(model: Any) -> Object:
    rules = model.natural.items()
    rows = {gene: {gene: written_log(rule.log_rate)} | effects_of(rule) for gene, rule in rules}
    if type(sampler := model.clock.observation) is Hazards:
        return {"log_theta": rows, "observation": effects_of(sampler)}
    return {"log_theta": rows}


def _walk(build: Callable[..., SCM]) -> Form:
    required = {"transitions": list[tuple[Genotype, Genotype, float]]}
    optional = _STEPS | {"genes": Names | None}
    return Form(Table, required, optional, partial(build, step_weights=None), _walk_arguments)


def _walk_arguments(model: Any) -> Object:
    genes, tables = model.genes, list(model.natural.values())
    sources = np.zeros((sum(len(table.values) for table in tables), len(genes)), dtype=bool)
    gained = np.repeat(np.arange(len(genes)), [len(table.values) for table in tables])
    for column, table in enumerate(tables):
        sources[np.ix_(gained == column, [*map(genes.index, table.parents)])] = table.genotypes
    order = reading_order(sources)
    targets = sources | (gained[:, None] == np.arange(len(genes)))
    weights = np.concatenate([table.values for table in tables])[order].tolist()
    labels = (as_labels(rows[order], genes) for rows in (sources, targets))
    transitions = list(zip(*labels, weights, strict=True))
    return {"genes": genes, "step_weights": model.clock.step_weights, "transitions": transitions}


def _parameter_arguments(model: Any) -> Object:
    share = model.natural[model.genes[0]]
    parameters = {"order": share.order, "parameters": share.parameters}
    return {"genes": model.genes, "step_weights": model.clock.step_weights} | parameters


def _landscape_arguments(model: Any) -> Object:
    fitness, scale = model.natural.get(FITNESS), model.natural[model.genes[0]].scale
    entries = entries_of(fitness) if type(fitness) is Table else {}
    return {"genes": model.genes, "scale": scale, "fitness": entries}


def _fitted_landscape(scales: dict[str, float], drift: float, **terms: Any) -> SCM:
    fitness = epistasis.epistasis(**terms)
    fixations = {g: Fixation(g, fitness, scales[g], drift) for g in checked_names(scales)}
    return SCM({**fixations, FITNESS: fitness}, Timed(), "landscape")


def _fitted_landscape_arguments(model: Any) -> Object:
    scales = {gene: model.natural[gene].scale for gene in model.genes}
    first = model.natural[model.genes[0]]
    return {"scales": scales, "drift": first.drift} | epistasis.arguments_of(first.fitness)


_THETA, _GENES = {"log_theta": Any}, {"genes": Names}
_PARAMETERS = Form(
    Share,
    {"genes": Names, "order": Any, "parameters": list[Number]},
    _STEPS,
    partial(hypertraps_from_parameters, step_weights=None),
    _parameter_arguments,
)
_FITNESS_TABLE = Form(
    Selection,
    {"fitness": ByName[float]},
    {"scale": float, "genes": Names | None},
    landscape,
    _landscape_arguments,
)
_EPISTASIS = Form(
    Fixation,
    {"scales": ByName[Amount], "drift": Amount} | epistasis.REQUIRED,
    epistasis.OPTIONAL,
    _fitted_landscape,
    _fitted_landscape_arguments,
)
# The ways to write each family. A form serves a model whose genes all have the class it stores.
FORMS = {
    "ot": [_dag(families.ot, "probabilities", {})],
    "oncobn": [_dag(families.oncobn, "probabilities", _RELATIONS)],
    "cbn": [_dag(families.cbn, "rates", {})],
    "hesbcn": [_dag(families.hesbcn, "rates", _RELATIONS)],
    "mhn": [Form(Hazards, _THETA, _GENES | {"observation": _EFFECTS | None}, _mhn, _mhn_arguments)],
    "omhn": [Form(Hazards, _THETA | {"observation": _EFFECTS}, _GENES, _mhn, _mhn_arguments)],
    "hyperhmm": [_walk(families.hyperhmm)],
    "hypertraps": [_walk(families.hypertraps), _PARAMETERS],
    "landscape": [_FITNESS_TABLE, _EPISTASIS],
}
