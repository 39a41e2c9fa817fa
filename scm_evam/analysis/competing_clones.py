"""Questions about tumours that are grown as populations of cells."""

import logging

import numpy as np

from scm_evam.analysis.effects import Values
from scm_evam.analysis.objectives import Objective
from scm_evam.analysis.simulated_effects import scores_of
from scm_evam.analysis.treatments import Treatments
from scm_evam.engine.machine import progress
from scm_evam.engine.population.settings import Population
from scm_evam.engine.population.simulator import grown
from scm_evam.engine.simulation.variables import Watch
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.genotypes import FITNESS
from scm_evam.model.mechanisms import Fixation
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM

# Fewer members than this would make an ensemble look surer than it is.
_LEAST_SUPPORT = 0.1
# Within this factor of the fitted number of cells, drift is much as it was fitted.
_NEAR = 3


def able_to_grow(model: SCM, population: Population | None) -> SCM:
    """Cells compete by their fitness, so a population takes the members that have one."""
    has_fitness = np.array([FITNESS in member.natural for member in model.members])
    if population is None or has_fitness.all() or not isinstance(model, Ensemble):
        return model
    if (support := model.weights @ has_fitness) < _LEAST_SUPPORT:
        raise InputError(
            f"clones compete by their fitness, which only {support:.0%} of this ensemble's "
            "members have; fit with ",
            Parameter("method", "landscape"),
        )
    members = [model.members[position] for position in np.flatnonzero(has_fitness)]
    return Ensemble(members, model.weights[has_fitness], info=model.info)


def note_crowding(model: SCM, population: Population | None) -> None:
    """A fitted landscape explains rare genes by drift, which a larger population does not have."""
    cells = fitted_cells(model)
    if cells and isinstance(population, Population) and population.size > _NEAR * cells:
        logging.getLogger(__name__).warning(
            f"This landscape was fitted as a population of {cells:,} cells. Among "
            f"{population.size:,}, its harmful mutations seldom take over, so tumours will have "
            "fewer mutations than the cohort."
        )


def fitted_cells(model: SCM) -> int | None:
    """The number of cells that a fitted landscape stands for."""
    drifts = [rule.drift for rule in model.natural.values() if isinstance(rule, Fixation)]
    return round(1 / max(drifts)) if any(drifts) else None


def grown_values(
    treatments: Treatments,
    objective: Objective,
    population: Population,
    time: Time,
    n: int,
    seed: int,
) -> Values:
    """Every treatment meets the same random numbers, so that effects are known better."""
    if objective.counts_subclones:
        raise InputError(
            "the objective 'subclones' is for clones that do not compete, so it takes no ",
            Parameter("population"),
        )
    watch = Watch(objective.focal, treatments.at) if objective.counts_hits else None
    scores, extinct = np.empty((len(treatments), n)), np.empty(len(treatments))
    carriers = np.empty(treatments.targets.shape)
    for row, model in enumerate(progress(treatments.models, "targets")):
        tumours = grown(model, population, n, seed, time, treatments.start, watch)
        scores[row] = scores_of(tumours, objective)
        carriers[row], extinct[row] = tumours.present.mean(axis=0), tumours.extinct.mean()
    return Values(scores.mean(axis=1), carriers, extinct, scores)
