"""Two ways to rank targets with no model, which a model has to beat."""

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.model.genotypes import as_keys, find
from scm_evam.study.outcomes import Outcomes, Plan


def by_frequency(cohort: Cohort, plan: Plan) -> Outcomes:
    """The more often a gene is mutated, the more its loss does.

    It then lowers the mutations more, leaves more of the wild type, and frees more of the way to
    a genotype that lacks it.
    """
    carriers = (plan.targets @ cohort.genotypes.T) @ cohort.counts
    return Outcomes(plan, -carriers, carriers, np.outer(carriers, np.ones(len(plan.focal))))


def by_conditioning(cohort: Cohort, plan: Plan) -> Outcomes:
    """What is seen among the samples that lack the gene; among all, if none does."""
    lacking = ~(plan.targets @ cohort.genotypes.T)
    weights = np.where(lacking.any(axis=1, keepdims=True), lacking, True) * cohort.counts
    shares = weights / weights.sum(axis=1, keepdims=True)
    mutations = cohort.genotypes.sum(axis=1)
    seen = find(as_keys(cohort.genotypes), plan.focal)
    return Outcomes(
        plan, shares @ mutations, shares @ (mutations == 0), shares[:, seen] * (seen >= 0)
    )


RIVALS = {"frequency": by_frequency, "conditioning": by_conditioning}
