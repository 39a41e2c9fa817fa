"""The mean number of subclones under each of many treatments.

Subclones do not compete, so a kill removes the target's carriers and changes no other subclone.
One run of the untreated tumours therefore serves all the targets.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from scm_evam.analysis.effects import Values
from scm_evam.analysis.simulated_effects import FEWEST_DRAWS, Affordable
from scm_evam.analysis.treatments import Treatments
from scm_evam.engine.branching.exact import expected_subclones
from scm_evam.engine.branching.rates import require_branching
from scm_evam.engine.branching.simulation import Branching, Generation
from scm_evam.engine.exact.storage import Budget
from scm_evam.engine.machine import require_memory
from scm_evam.engine.moves import first_genotype
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import Message, Parameter, TooLargeError
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.interventions import Inactivate
from scm_evam.model.sampling_times import Sampling
from scm_evam.model.schedule import Branch

# For each gene in each generation, in the unit of `Affordable`.
_WORK_OF_A_CLONE = 150


def exact_subclones(treatments: Treatments, sampling: Sampling, budget: Budget) -> Values:
    def of_kills(kills: Treatments) -> Values:
        if kills.at or any(branch.is_scheduled for branch in kills.model.arms):
            raise TooLargeError("subclones under a late treatment have no exact answer; simulate")
        value, living = np.zeros((2, len(kills)))
        share = replace(budget, work=budget.work / len(kills.model.branches))
        for branch, origin in _origins(kills):
            scope = Scope.of(kills.model.genes, origin, branch.phases)
            space, counts = expected_subclones(scope, branch.phases[0], sampling, share)
            for row in np.flatnonzero(~(kills.targets & origin).any(axis=1)).tolist():
                value[row] += branch.weight * space.total(
                    counts, dict.fromkeys(kills.genes(row), 0)
                )
                living[row] += branch.weight
        return Values(value, extinct=_rest(living))

    return _by_kills(treatments, of_kills)


def simulated_subclones(
    treatments: Treatments, sampling: Sampling, n: int | Affordable, rng: np.random.Generator
) -> Values:
    genes = treatments.model.genes
    if isinstance(n, Affordable):
        n = max(min(int(n.work / (_WORK_OF_A_CLONE * len(genes) ** 2)), n.most), FEWEST_DRAWS)
    require_memory(
        48 * n * (len(genes) + len(treatments)),
        f"simulating {n:,} trees",
        Message("lower ", Parameter("n")),
    )

    def of_kills(kills: Treatments) -> Values:
        scores, living = np.zeros((len(kills), n)), np.zeros(len(kills))
        for branch, origin in _origins(kills):
            generations = Branching(genes, branch, origin, sampling).weighted_generations(n, rng)
            living += branch.weight * _spared(next(generations)[1], kills).mean(axis=1)
            for weight, clones in generations:
                tumours, firsts = np.unique(clones.tumour, return_index=True)
                spared = np.add.reduceat(_spared(clones, kills), firsts, axis=1, dtype=float)
                scores[:, tumours] += branch.weight * weight * spared
        return Values(scores.mean(axis=1), extinct=_rest(living), scores=scores)

    return _by_kills(treatments, of_kills)


def _by_kills(treatments: Treatments, of_kills: Callable[[Treatments], Values]) -> Values:
    """An inactivation is a kill, unless the tumour begins with the gene. That needs its own run."""
    require_branching(treatments.model)
    apart: list[int] = []
    if treatments.operator is Inactivate:
        if treatments.at and len(treatments) > 1:
            require_branching(treatments.treated(1))
        apart = np.flatnonzero((treatments.targets & treatments.start).any(axis=1)).tolist()
    values = of_kills(treatments)
    for row in apart:
        own = of_kills(
            Treatments(treatments.treated(row), treatments.targets[:1], treatments.start)
        )
        for whole, part in zip(vars(values).values(), vars(own).values(), strict=True):
            if whole is not None:
                whole[row] = part[0]
    return values


def _origins(treatments: Treatments) -> Iterator[tuple[Branch, Bools]]:
    """The branches whose tumours survive time 0, and where those then are."""
    for branch in treatments.model.branches:
        origin = first_genotype(treatments.model, branch.phases[0], treatments.start)
        if origin is not None:
            yield branch, origin


def _spared(clones: Generation, kills: Treatments) -> Bools:
    """Which clones (columns) are there at sampling under each kill (rows)."""
    carries = kills.targets.astype(np.float32) @ clones.present.T.astype(np.float32) > 0
    return clones.is_alive & ~(carries & (clones.sampled >= kills.at))


def _rest(share: Floats) -> Floats:
    return (1 - share).round(14).clip(0)
