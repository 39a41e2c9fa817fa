"""The scale of time on which a population has as many mutations as a cohort."""

import math
from collections.abc import Sequence

import numpy as np

from scm_evam.engine.moves import start_row
from scm_evam.engine.population.settings import Population
from scm_evam.engine.population.simulator import LONGEST_WAIT, grown
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Floats
from scm_evam.model.scm import SCM

_FIRST_GUESS, _SHORTEST = 500.0, 0.01


def generations_for(
    mutations: float,
    models: Sequence[SCM],
    population: Population,
    times: Floats,
    n: int,
    seed: int,
) -> float:
    """The factor on `times` at which samples have so many mutations on average.

    Each trial grows about `n` tumours, which the models share alike.
    """

    def excess(factor: float) -> float:
        each, scaled = -(-n // len(models)), factor * times
        samples = (
            grown(model, population, each, seed + number, scaled, start_row(model, None)).present
            for number, model in enumerate(models)
        )
        return float(np.mean([present.sum(axis=1) for present in samples])) - mutations

    factor, found = _FIRST_GUESS, excess(_FIRST_GUESS)
    ratio = 2.0 if found < 0 else 0.5
    while _SHORTEST < factor * ratio < LONGEST_WAIT:
        further = excess(factor * ratio)
        if (further < 0) != (found < 0):
            return float(f"{factor * math.pow(ratio, found / (found - further)):.3g}")
        factor, found = factor * ratio, further
    raise InputError(
        f"under {population}, tumours never have {mutations:.2g} mutations on average within "
        f"{LONGEST_WAIT:,.0f} generations"
    )
