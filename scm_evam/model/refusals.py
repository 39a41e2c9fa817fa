"""Models and interventions that have no meaning, each refused with its reason."""

import graphlib
from collections.abc import Collection, Mapping, Sequence

from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.model.genotypes import FITNESS, Floats, all_genotypes, require_known
from scm_evam.model.interventions import (
    OBSERVATION,
    Activate,
    Inactivate,
    Kill,
    Replace,
    Scheduled,
)
from scm_evam.model.mechanisms import Mechanism, propensities

MOST_COINS = 12
ROUNDING = 1e-9


def causal_order(parents: Mapping[str, Collection[str]]) -> list[str]:
    """Genes, each after its parents."""
    try:
        return list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise InputError(f"the restrictions form a cycle: {cycle}; remove one edge") from None


def require_probabilities(gene: str, values: Floats) -> None:
    if len(values) and values.max() > 1 + ROUNDING:
        raise InputError(f"the probability of {gene!r} would be {values.max():g}, which is past 1")


def check_untimed(mechanisms: Mapping[str, Mechanism], changed: Collection[str]) -> None:
    """No cycle, and no probability past 1 where that is quick to see."""
    causal_order({gene: mechanism.parents for gene, mechanism in mechanisms.items()})
    for gene in changed:
        if len(mechanisms[gene].parents) <= 12:
            present = all_genotypes(len(mechanisms[gene].parents))
            require_probabilities(gene, propensities(mechanisms[gene], present, gene))


def check_entry(entry: Scheduled, natural: Mapping[str, Mechanism], is_observed: bool) -> None:
    """One intervention against a model's variables, of which the observation may be one."""
    operator = entry.operator
    require_known(operator.genes, dict.fromkeys(gene for gene in natural if gene != FITNESS))
    if isinstance(operator, Replace) and not (operator.variable == OBSERVATION and is_observed):
        require_known([operator.variable], natural)
    if entry.ends <= entry.at:
        raise InputError(f"until ({entry.ends:g}) must come after at ({entry.at:g})")


def contradiction(schedule: Sequence[Scheduled]) -> str | None:
    """Why two of the interventions cannot both be applied, if so."""
    seen: dict[tuple[str, float, bool], Scheduled] = {}
    for entry in schedule:
        operator = entry.operator
        if isinstance(operator, Kill | Inactivate | Activate):
            other = seen.setdefault((operator.gene, entry.at, True), entry).operator
            clash = type(other) is not type(operator)
        elif isinstance(operator, Replace):
            other = seen.setdefault((operator.variable, entry.at, False), entry).operator
            clash = other != operator
        else:
            continue
        if clash:
            return f"cannot both {other} and {operator} at one moment ({entry.at:g}); choose one"
    return None


def check_schedule(schedule: Sequence[Scheduled]) -> None:
    if reason := contradiction(schedule):
        raise InputError(reason)
    coins = sum(0 < entry.chance < 1 for entry in schedule)
    if coins > MOST_COINS:
        raise TooLargeError(
            f"{coins} Chance interventions make {2**coins:,} branches; the limit is {MOST_COINS}"
        )
