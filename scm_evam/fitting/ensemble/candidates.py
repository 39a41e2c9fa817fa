"""A candidate explanation of a cohort: a family, a prior, and a law for the times of sampling."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from scm_evam.fitting.ensemble.prepared import Prepared
from scm_evam.fitting.fitted import Fitted
from scm_evam.fitting.likelihoods.passes import Passes
from scm_evam.fitting.optimiser import Maximum
from scm_evam.fitting.priors import Prior
from scm_evam.model.clocks import Timed
from scm_evam.model.genotypes import FITNESS, Floats
from scm_evam.model.mechanisms import Mechanism
from scm_evam.model.sampling_law import SamplingLaw
from scm_evam.model.scm import SCM

_ONE = np.ones(1)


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


class Parameters(Protocol):
    """A family's parameters with their prior. `log_scales` are those that set the unit of time.

    A refit's prior is centred on `spread` times a draw. A search ends once single parameters could
    gain less than `tolerance` in log-likelihood.
    """

    name: str
    family: str
    prior: Prior
    log_prior: float
    spread: float
    tolerance: float
    has_many_optima: bool
    curvature: Floats
    log_scales: np.ndarray

    @property
    def likelihood(self) -> Passes: ...

    def __call__(self, point: Floats, counts: Floats) -> tuple[float, Floats]: ...

    def mechanisms(
        self, point: Floats, genes: tuple[str, ...], unseen: Mapping[str, float]
    ) -> dict[str, Mechanism]: ...

    def clock(self, point: Floats, genes: tuple[str, ...], law: SamplingLaw | None) -> Timed: ...


@dataclass(frozen=True)
class Timing:
    """How times of sampling vary. With `two_speeds`, a faster class is fitted too."""

    name: str = ""
    stages: int = 1
    two_speeds: bool = False
    log_prior: float = 0.0


@dataclass(frozen=True, eq=False)
class Smooth:
    """A candidate whose likelihood has a gradient.

    With two speeds, a point ends in the log odds of the faster class, and the log of its speed.
    """

    data: Prepared
    parameters: Parameters
    timing: Timing

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [self.parameters.name, self.timing.name]))

    @property
    def family(self) -> str:
        return self.parameters.family

    @property
    def log_prior(self) -> float:
        return self.parameters.log_prior + self.timing.log_prior

    def held_out(self, held: Floats) -> Floats:
        counts = self.data.cohort.counts - held
        self._evaluate(self._mode(self._prior, counts, self._prior.centre).point, counts)
        return np.log(np.maximum(self.parameters.likelihood.chances, 1e-300))

    @property
    def central(self) -> Fitted:
        point = self._central.point
        log_likelihood = self._evaluate(point, self.data.cohort.counts)[0]
        model = self._model(point, self.data.cohort.genes, 0.0)
        return Fitted(model, {}, log_likelihood, self._central.converged)

    def refit(self, rng: np.random.Generator) -> list[SCM]:
        cohort = self.data.cohort
        counts, prior = (
            cohort.reweighted(rng).counts,
            self._prior.redrawn(rng, self.parameters.spread),
        )
        # "A helps B" and "B helps A" are often two optima, and a refit should not favour either.
        start = self._prior.centre if self.parameters.has_many_optima else self._central.point
        point = self._mode(prior, counts, start).point
        # A gene that was never seen may be impossible, or too rare for a cohort of this size.
        unseen_rate = max(rng.normal(0, 1.5), 0) / cohort.size
        return [self._model(point, genes, unseen_rate) for genes in self.data.renamings]

    @cached_property
    def _central(self) -> Maximum:
        return self._mode(self._prior, self.data.cohort.counts, self._prior.centre, strictness=10)

    @cached_property
    def _prior(self) -> Prior:
        own = self.parameters.prior
        if not self.timing.two_speeds:
            return own
        faster = np.array([-2.0, 1.6]), np.array([0.9, 0.4]), 0
        return Prior.of((own.centre, own.sd, own.sparsity), faster)

    def _mode(self, prior: Prior, counts: Floats, start: Floats, strictness: float = 1) -> Maximum:
        size = self.data.cohort.size
        curvature = np.append(self.parameters.curvature, [size / 50] * 2 * self.timing.two_speeds)
        log_likelihood = partial(self._evaluate, counts=counts)
        tolerance = self.parameters.tolerance / strictness
        return prior.mode(log_likelihood, curvature * counts.sum() / size, start, tolerance)

    def _evaluate(self, point: Floats, counts: Floats) -> tuple[float, Floats]:
        own, shares, means = self._split(point)
        likelihood = self.parameters.likelihood
        likelihood.sample_by(shares, means, self.timing.stages)
        value, gradient = self.parameters(own, counts)
        if not self.timing.two_speeds:
            return value, gradient
        faster, by_log_speed = likelihood.class_of_sampling(1)
        return value, np.concatenate([gradient, [faster - shares[1] * counts.sum(), by_log_speed]])

    def _split(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """The family's own parameters, and each class's share and mean time of sampling."""
        if not self.timing.two_speeds:
            return point, _ONE, _ONE
        share = 1 / (1 + math.exp(-point[-2]))
        return point[:-2], np.array([1 - share, share]), np.array([1, math.exp(point[-1])])

    def _model(self, point: Floats, genes: tuple[str, ...], unseen_rate: float) -> SCM:
        own, shares, means = self._split(point)
        # The unit of time is the mean time of sampling, as it is under Exp(1).
        unit, own = float(shares @ means), own.copy()
        own[self.parameters.log_scales] += math.log(unit)
        is_usual = len(shares) == self.timing.stages == 1
        law = None if is_usual else SamplingLaw(shares, means / unit, self.timing.stages)
        unseen = dict.fromkeys(self.data.unseen, unseen_rate)
        found = self.parameters.mechanisms(own, genes, unseen)
        mechanisms = {name: found[name] for name in (*self.data.genes, FITNESS) if name in found}
        return SCM(mechanisms, self.parameters.clock(own, genes, law), self.family)
