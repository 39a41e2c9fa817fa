"""The expected number of subclones with each genotype, by the sweep.

A subclone exists if the waits along its lineage end before sampling. Its siblings do not compete
with it, so under Exp(1) sampling m(x+g) += m(x) · q_g(x) / (q_g(x) + 1).
"""

import numpy as np

from scm_evam.engine.branching.rates import BranchingRates
from scm_evam.engine.exact.contour import contour
from scm_evam.engine.exact.sparse import GenotypeList, Steps
from scm_evam.engine.exact.storage import Budget, Job, space_for
from scm_evam.engine.exact.sweeps import Array, sweep
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Floats
from scm_evam.model.sampling_times import AtRate, AtTimes, Sampling
from scm_evam.model.schedule import Phase

_SWEEPS_FOR_A_TIME = 200


def expected_subclones(
    scope: Scope, phase: Phase, sampling: Sampling, budget: Budget
) -> tuple[GenotypeList, Floats]:
    """The genotypes that can occur under one lasting phase, and how many subclones have each."""
    if isinstance(sampling, AtRate):
        sweeps = len(sampling.law.classes) * sampling.law.stages
    elif isinstance(sampling, AtTimes):
        sweeps = _SWEEPS_FOR_A_TIME * len(sampling.times)
    else:
        raise TooLargeError("subclones are exact only at fixed times or the default; simulate")
    space = space_for(scope, [phase], Job(sweeps, 4, needs_steps=True), budget)
    assert isinstance(space, GenotypeList)
    rates = BranchingRates(scope, phase, sampling).at(space.present, space.complete)
    steps, root, counts = Steps(space, rates), np.zeros(space.size), np.zeros(space.size)
    root[space.find(scope.first)] = 1
    if isinstance(sampling, AtRate):
        for share, rate in sampling.law.classes:
            counts += share * _born_within(steps, root, rate, sampling.law.stages)
    else:
        for time, weight in zip(sampling.times, sampling.weights, strict=True):
            counts += weight * (_born_by(steps, root, time) if time else root)
    return space, np.where(root, 0, counts)


def _born_within(steps: Steps, root: Floats, rate: float, stages: int) -> Floats:
    """Before the last of so many exponential waits ends. A step still awaited goes to the next."""
    chance = steps.rate / (steps.rate + rate)
    born = _swept(steps, chance, root)
    total, taken = born.copy(), np.zeros(len(chance))
    for _ in range(stages - 1):
        taken = (taken + chance * born[steps.source]) * (rate / (steps.rate + rate))
        born = _swept(steps, chance, np.bincount(steps.target, taken, len(root)).astype(float))
        total += born
    return total


def _born_by(steps: Steps, root: Floats, time: float) -> Floats:
    """The sweep at a rate of sampling z, divided by z, is the Laplace transform of this."""
    path, rates = contour(len(steps.space.scope.free) + 1, 1), steps.rate * time
    total = np.zeros(len(root))
    for z, weight in zip(path.nodes, path.weights, strict=True):
        total += _swept(steps, rates / (rates + z), root * (weight * np.exp(z) / z)).real
    return total.clip(0)


def _swept(steps: Steps, chance: Array, start: Array) -> Array:
    born = start.copy()
    sweep(steps.first, steps.target, chance, np.ones(len(born)), born)
    return born
