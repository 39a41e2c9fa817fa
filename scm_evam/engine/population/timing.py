"""The scale of time on which a population has as many mutations as a cohort."""

from collections.abc import Sequence

import numpy as np

from scm_evam.engine.moves import start_row
from scm_evam.engine.population.rules import mean_scale
from scm_evam.engine.population.settings import Population
from scm_evam.engine.population.simulator import grown
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Floats
from scm_evam.model.scm import SCM

_MOST_DOUBLINGS = 12


def generations_for(
    mutations: float,
    models: Sequence[SCM],
    populations: Sequence[Population],
    times: Floats,
    n: int,
    seed: int,
) -> Floats:
    """The generations in each model's unit of time, if samples are to have so many mutations.

    The mean is over the models, each grown as its population, which has one mutation rate, and
    sampled at one of the `times`. Each trial grows about `n` tumours in all.
    """
    pairs, each = list(zip(models, populations, strict=True)), -(-n // len(models))

    def excess(units: Floats) -> float:
        samples = (
            grown(model, cells, each, seed + number, unit * times, start_row(model, None)).present
            for number, ((model, cells), unit) in enumerate(zip(pairs, units, strict=True))
        )
        return float(np.mean([present.sum(axis=1) for present in samples])) - mutations

    # Twice what sweeps would take if they were instant and never met.
    supplies = np.array([(cells.size, cells.mutation_rate) for cells in populations]).prod(axis=1)
    units = 2 * np.array([mean_scale(model) for model in models]) / supplies
    found = excess(units)
    ratio = 2.0 if found < 0 else 0.5
    for _ in range(_MOST_DOUBLINGS):
        further = excess(units * ratio)
        if (further < 0) != (found < 0):
            return units * ratio ** (found / (found - further))
        units, found = units * ratio, further
    raise InputError(
        f"under {populations[0]}, no time of sampling gives {mutations:.2g} mutations on average"
    )
