"""The three objectives under each intervention."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact.chain import Chain
from scm_evam.engine.exact.chain import compile as compiled
from scm_evam.engine.sampling import Time
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    NO_TARGET,
    WILD_TYPE,
    Bools,
    Floats,
    as_labels,
    reading_order,
)
from scm_evam.model.interventions import Kill
from scm_evam.model.scm import SCM


@dataclass(frozen=True, eq=False)
class Plan:
    """What is compared: a row of genes for each of the `targets` and of the `focal` genotypes.

    The first target is empty: no intervention.
    """

    genes: tuple[str, ...]
    targets: Bools
    focal: Bools

    @property
    def target_labels(self) -> list[str]:
        return [NO_TARGET, *as_labels(self.targets[1:], self.genes)]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A value for each target, NaN if unknown; in `hitting`, for each focal genotype too."""

    plan: Plan
    mutations: Floats
    wild_type: Floats
    hitting: Floats


def true_outcomes(truth: SCM, sizes: Collection[int], time: Time) -> Outcomes:
    count = len(truth.genes)
    targets = np.eye(count + 1, count, -1, dtype=bool)
    focal = of_sizes(compiled(truth).hitting().support(), sizes)
    return predicted_outcomes(truth, Plan(truth.genes, targets, focal), time)


def predicted_outcomes(model: SCM, plan: Plan, time: Time = None) -> Outcomes:
    """A gene that the model lacks is never gained, and killing it does nothing."""
    known = np.isin(plan.genes, model.genes)
    spelt = {gene.casefold(): gene for gene in (*model.genes, WILD_TYPE) if gene not in plan.genes}
    for gene in plan.genes:
        if gene not in model.genes and gene.casefold() in spelt:
            raise InputError(f"the truth has {gene!r}; did you mean {spelt[gene.casefold()]!r}?")
    if not known.any():
        raise InputError("the model and the truth have no gene in common; check their names")
    names = np.array(plan.genes, dtype=object)
    possible = ~plan.focal[:, ~known].any(axis=1)
    focal = np.zeros((len(plan.focal), len(model.genes)), dtype=bool)
    focal[:, [model.genes.index(gene) for gene in names[known]]] = plan.focal[:, known]

    def measured(chain: Chain) -> tuple[float, float, Floats]:
        frequencies = chain.frequencies(time)
        hits = chain.hitting().at(focal) * possible if len(focal) else np.zeros(0)
        return frequencies.carriers().sum(), frequencies[()], hits

    treated = (model.intervene(*map(Kill, names[target & known])) for target in plan.targets)
    return Outcomes(plan, *map(np.array, zip(*map(measured, map(compiled, treated)), strict=True)))


def of_sizes(present: Bools, sizes: Collection[int]) -> Bools:
    chosen = present[np.isin(present.sum(axis=1), list(sizes))]
    return chosen[reading_order(chosen)]
