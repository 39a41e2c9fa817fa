"""A candidate explanation of a cohort: a family, a prior, and a law for the times of sampling."""

from functools import cached_property, partial
from typing import Protocol

import numpy as np

from scm_evam.fitting.ensemble.prepared import Prepared
from scm_evam.fitting.ensemble.strata import Parameters, Stratified, Timing
from scm_evam.fitting.fitted import Fitted
from scm_evam.fitting.optimiser import Maximum
from scm_evam.fitting.priors import Prior
from scm_evam.model.genotypes import Floats
from scm_evam.model.scm import SCM

_SAMPLES_FOR_A_PARAMETER = 15


class Candidate(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def family(self) -> str: ...

    @property
    def log_prior(self) -> float: ...

    def held_out(self, held: Floats) -> Floats:
        """The log probability of each genotype, after a fit without the counts `held`."""

    @property
    def central(self) -> Fitted:
        """The fit to the whole cohort."""

    def refit(self, rng: np.random.Generator) -> list[SCM]:
        """One model that the data allow, under each of the cohort's renamings."""


class Smooth:
    """A candidate whose likelihood has a gradient."""

    def __init__(self, data: Prepared, parameters: Parameters, timing: Timing) -> None:
        self.data, self.parameters, self.timing = data, parameters, timing
        self.name = ", ".join(filter(None, [parameters.name, timing.name]))
        self.family, self.log_prior = parameters.family, parameters.log_prior + timing.log_prior
        self.likelihood = Stratified(data, parameters, timing)
        self._prior = self.likelihood.prior

    def held_out(self, held: Floats) -> Floats:
        counts = (self.data.cohort.counts - held).clip(0)
        point = self._mode(self._prior, counts, self._prior.centre).point
        return np.log(np.maximum(self.likelihood.chances(point).sum(axis=0), 1e-300))

    @property
    def central(self) -> Fitted:
        cohort, point = self.data.cohort, self._central.point
        self.parameters.learn_from(cohort.counts)
        model = self.likelihood.model(point, cohort.counts, cohort.genes, 0.0)
        return Fitted(model, {}, self.likelihood(point, cohort.counts)[0], self._central.converged)

    def refit(self, rng: np.random.Generator) -> list[SCM]:
        cohort = self.data.cohort
        counts = cohort.reweighted(rng, self.data.weight_variance).counts
        prior = self._prior.redrawn(rng, self.likelihood.spread)
        # "A helps B" and "B helps A" are often two optima, and a refit should not favour either.
        start = self._prior.centre if self.parameters.has_many_optima else self._central.point
        point = self._mode(prior, counts, start).point
        # A gene that was never seen may be impossible, or too rare for a cohort of this size.
        unseen_rate = max(rng.normal(0, 1.5), 0) / cohort.size
        return [self.likelihood.model(point, counts, g, unseen_rate) for g in self.data.renamings]

    @cached_property
    def _central(self) -> Maximum:
        return self._mode(self._prior, self.data.cohort.counts, self._prior.centre, strictness=10)

    def _mode(self, prior: Prior, counts: Floats, start: Floats, strictness: float = 1) -> Maximum:
        self.parameters.learn_from(counts)
        curvature = self.likelihood.curvature * counts.sum() / self.data.cohort.size
        # With many samples for each parameter, a search would stop early along a flat ridge.
        strictness *= max(counts.sum() / len(start) / _SAMPLES_FOR_A_PARAMETER, 1)
        tolerance = self.parameters.tolerance / strictness
        return prior.mode(partial(self.likelihood, counts=counts), curvature, start, tolerance)
