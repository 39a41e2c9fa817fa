"""H-ESBCN as a candidate, for cohorts in which some genes wait for others."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.fitting.cbn.fit import quick_hesbcn
from scm_evam.fitting.checks import misread_chances
from scm_evam.fitting.ensemble.prepared import Prepared
from scm_evam.fitting.fitted import Fitted
from scm_evam.fitting.likelihoods.passes import UNCUT
from scm_evam.model.genotypes import Floats
from scm_evam.model.mechanisms import Restriction
from scm_evam.model.scm import SCM

# Its likelihood sums over every genotype. Past this, sparse networks stand in for it.
MOST_GENES = 12
_CLIMBS, _TRIES, _TRIES_OF_A_REFIT = 3, 3000, 60
_LEAK, _FEWEST_EXPECTED = 0.15, 5


def is_worth_trying(data: Prepared) -> bool:
    """Whether a quarter of the genes are hardly ever seen without some one other gene."""
    is_plain = data.cohort.gaps is None and not data.cohort.clinical and data.cut == UNCUT
    if data.sets.genes > MOST_GENES or data.twins or data.cohort.histories or not is_plain:
        return False
    together, carriers = data.together, data.together.diagonal()
    # For each parent (row) and child (column), among the samples that lack the parent.
    expected = together / carriers[:, None] * (data.cohort.size - carriers[:, None])
    waits = (carriers - together < _LEAK * expected) & (expected > _FEWEST_EXPECTED)
    np.fill_diagonal(waits, False)
    return bool(waits.any(axis=0).mean() >= 0.25)


@dataclass(frozen=True, eq=False)
class Restrictions:
    data: Prepared
    seed: int
    name = "H-ESBCN"
    family = "hesbcn"
    # Held-out samples cost it more than it deserves, since a fold may lack what shows an edge.
    log_prior = 5.0

    def held_out(self, held: Floats) -> Floats:
        cohort = self.data.cohort
        fit = self._near_central(replace(cohort, counts=cohort.counts - held), self.seed)
        rate = max(fit.details["error_rate"], 0.1 / cohort.size / len(cohort.genes))
        # The search began from restrictions that were chosen with the held samples in view.
        edges = sum(len(getattr(rule, "needs", ())) for rule in fit.model.natural.values())
        return (
            np.log(misread_chances(fit.model, cohort.genotypes, rate, rate)) - edges / cohort.size
        )

    @property
    def central(self) -> Fitted:
        return replace(self._central, model=self._with_unseen(self._central.model))

    def refit(self, rng: np.random.Generator) -> list[SCM]:
        fit = self._near_central(
            self.data.cohort.reweighted(rng, self.data.weight_variance), int(rng.integers(2**31))
        )
        return [self._with_unseen(fit.model)]

    @cached_property
    def _central(self) -> Fitted:
        return quick_hesbcn(self.data.cohort, self.seed, climbs=_CLIMBS, tries=_TRIES)

    def _near_central(self, cohort: Cohort, seed: int) -> Fitted:
        return quick_hesbcn(cohort, seed, self._central.model, tries=_TRIES_OF_A_REFIT)

    def _with_unseen(self, model: SCM) -> SCM:
        mechanisms = {gene: model.natural.get(gene, Restriction(0.0)) for gene in self.data.genes}
        return SCM(mechanisms, model.clock, model.family)
