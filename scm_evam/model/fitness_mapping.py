"""Which models imply a fitness landscape (App. A.3)."""

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import FITNESS
from scm_evam.model.mechanisms import Restriction
from scm_evam.model.structure import Structure


def fitness_mapping(model: Structure) -> dict[str, Restriction]:
    """The restrictions that imply a landscape. Raises InputError for a model that implies none."""
    if FITNESS in model.natural:
        raise InputError("this model already has a fitness variable")
    if not model.clock.accumulates:
        raise InputError(
            f"this {model.title} has no fitness landscape: a loss can lead to a genotype that "
            "breaks the restrictions, where the landscape has fitness 0 (App. A.3)"
        )
    found = {g: rule for g, rule in model.natural.items() if isinstance(rule, Restriction)}
    if len(found) < len(model.genes):
        raise InputError(
            f"this {model.title} has no fitness landscape: its dependencies are stochastic, and "
            "only the fixed restrictions of a CBN or H-ESBCN map to one (App. A.3)"
        )
    if not model.clock.has_rates or model.clock.observation is not None:
        raise InputError(
            f"this {model.title} has no fitness landscape: it is untimed or has an observation, "
            "so its parameters are not the rates of a CBN or H-ESBCN (App. A.3)"
        )
    return found
