"""What a model's interventions do over all times and populations, which is what a graph shows."""

from collections.abc import Iterable

from scm_evam.model.interventions import Scheduled
from scm_evam.model.mechanisms import Constant, Mechanism
from scm_evam.model.schedule import Phase
from scm_evam.model.structure import Structure


def phases_of(model: Structure) -> list[Phase]:
    return [phase for branch in model.branches for phase in branch.phases]


def in_force(model: Structure) -> dict[str, list[Mechanism]]:
    """Each gene's mechanisms. They go by identity, since a user's own may have no hash."""
    phases = phases_of(model)
    return {
        gene: list({id(p.mechanisms[gene]): p.mechanisms[gene] for p in phases}.values())
        for gene in model.genes
    }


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
