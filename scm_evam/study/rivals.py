"""Two ways to rank targets with no model, which a model has to beat."""

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.model.genotypes import as_keys, find
from scm_evam.study.outcomes import Outcomes, Plan, sampled_objectives


def by_frequency(cohort: Cohort, plan: Plan) -> Outcomes:
    """The more often a gene is mutated, the more its loss does.

    It then lowers the mutations more, leaves more of the wild type, and frees more of the way to
    a genotype that lacks it.
    """
    carriers = (plan.targets @ cohort.genotypes.T) @ cohort.counts
    sampled = {one.name: -one.sign * carriers for one in sampled_objectives(plan.genes)}
    return Outcomes(plan, sampled, np.outer(carriers, np.ones(len(plan.focal))), only_order=True)


def by_conditioning(cohort: Cohort, plan: Plan) -> Outcomes:
    """What is seen among the samples that lack the gene; among all, if none does."""
    lacking = ~(plan.targets @ cohort.genotypes.T)
    weights = np.where(lacking.any(axis=1, keepdims=True), lacking, True) * cohort.counts
    shares = weights / weights.sum(axis=1, keepdims=True)
    objectives = sampled_objectives(plan.genes)
    sampled = {one.name: shares @ one.scores(cohort.genotypes) for one in objectives}
    seen = find(as_keys(cohort.genotypes), plan.focal)
    return Outcomes(plan, sampled, shares[:, seen] * (seen >= 0))


RIVALS = {"frequency": by_frequency, "conditioning": by_conditioning}
