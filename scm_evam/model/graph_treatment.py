"""What a model's interventions do over all times and populations, which is what a graph shows."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from scm_evam.model.interventions import Scheduled
from scm_evam.model.mechanisms import Constant, Mechanism
from scm_evam.model.schedule import Phase
from scm_evam.model.structure import Structure


def phases_of(model: Structure) -> list[Phase]:
    return [phase for branch in model.arms for phase in branch.phases]


def in_force(model: Structure) -> dict[str, list[Mechanism]]:
    """Each gene's mechanisms. They go by identity, since a user's own may have no hash."""
    phases = phases_of(model)
    return {
        gene: list({id(p.mechanisms[gene]): p.mechanisms[gene] for p in phases}.values())
        for gene in model.genes
    }


def covariate_edges(model: Structure) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each covariate with each gene that it acts on at some time, and the edge's attributes."""
    if not model.covariates:
        return
    phases = phases_of(model)
    for gene in model.genes:
        cut = [gene in p.replaced or isinstance(p.mechanisms[gene], Constant) for p in phases]
        if all(cut):
            continue
        for variable, effects in model.covariates.effects_on(gene).items():
            edge: dict[str, Any] = {"kind": "covariate", "sometimes_cut": any(cut)}
            if variable.levels:
                edge["log_effects"] = json.dumps(dict(zip(variable.levels, effects, strict=True)))
            if len(effects) <= 2:
                edge["log_effect"] = effects[-1] - sum(effects[:-1])
            yield variable.name, gene, edge


def is_held(mechanisms: Iterable[Mechanism]) -> bool:
    return all(isinstance(mechanism, Constant) for mechanism in mechanisms)


def changed_by(model: Structure, has_fitness: bool) -> dict[str, list[Scheduled]]:
    """The interventions that rewrite each variable's mechanism."""
    changes: dict[str, list[Scheduled]] = {}
    for entry in model.interventions:
        if entry.chance:
            change = entry.operator.change(has_fitness)
            for variable in {**change.replaced, **change.factors}:
                changes.setdefault(variable, []).append(entry)
    return changes
