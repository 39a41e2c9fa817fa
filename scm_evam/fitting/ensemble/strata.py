"""The likelihood of patients who differ: in their covariates, and in their speed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import rel_entr

from scm_evam.fitting.ensemble.prepared import Prepared
from scm_evam.fitting.likelihoods.joint import Joint
from scm_evam.fitting.priors import Prior
from scm_evam.model.clocks import Timed
from scm_evam.model.covariates import Covariates
from scm_evam.model.genotypes import FITNESS, Floats, Ints
from scm_evam.model.mechanisms import Mechanism
from scm_evam.model.sampling_law import SamplingLaw
from scm_evam.model.scm import SCM

_ONE = np.ones(1)
# The log odds of the faster class, and the log of its speed: their centres and their sd.
_FASTER = np.array([-2.0, 1.6]), np.array([0.9, 0.4])
# A covariate's term moves all genes' log rates a little, and may move a few of them far.
_COMMON_SD, _OWN_SD, _OWN_SPARSITY = 0.3, 3.0, 1.5
_LOG_AGE_SD = 2.0


class Parameters(Protocol):
    """A family's parameters with their prior. `log_rates` scale one gene's rate each.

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
    log_rates: Ints

    @property
    def likelihood(self) -> Joint: ...

    def learn_from(self, counts: Floats) -> None:
        """Say which samples the next fit may see."""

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


class Stratified:
    """A point lists the family's own parameters, the faster class's, an age, and the covariates'.

    The age is the log of the mean time of sampling, in the unit of timed pairs. It is there only
    if they come with other data. Each term of a covariate has an effect on every gene, and one
    more that all genes share.
    """

    def __init__(self, data: Prepared, parameters: Parameters, timing: Timing) -> None:
        self.data, self.parameters, self.timing = data, parameters, timing
        size, genes, own = data.cohort.size, data.sets.genes, parameters.prior
        shares = data.cohort.counts @ data.memberships / data.cohort.counts.sum()
        self._design, self._units = _standard_design(data, shares)
        self._has_unknown_strata = bool((data.memberships.max(axis=1) < 1).any())
        fast, terms = 2 * timing.two_speeds, self._design.shape[1]
        age = np.log([data.ordered.age or 1] * data.cohort.is_partly_timed)
        self._ends = np.cumsum([len(own.centre), fast, len(age)]).tolist()
        sd, sparsity = np.append([_OWN_SD] * genes, _COMMON_SD), [_OWN_SPARSITY] * genes + [0]
        self.prior = Prior.of(
            (own.centre, own.sd, own.sparsity),
            (_FASTER[0][:fast], _FASTER[1][:fast], 0),
            (age, _LOG_AGE_SD, 0),
            (np.zeros((terms, genes + 1)), sd, np.array(sparsity)),
        )
        self.spread = np.where(np.arange(len(self.prior.sd)) < len(own.sd), parameters.spread, 1)
        carriers = data.together.diagonal()
        of_terms = np.outer(shares @ self._design**2, np.append(carriers, carriers.sum() / 3))
        of_time = [size / 50] * fast + [size / 4] * len(age)
        self.curvature = np.concatenate([parameters.curvature, of_time, of_terms], None)

    def __call__(self, point: Floats, counts: Floats) -> tuple[float, Floats]:
        allotted, value = self._allotted(point, counts)
        likelihood, log_rates = self.parameters.likelihood, self.parameters.log_rates
        gradient = np.zeros(len(point))
        by_own, by_faster, by_age, by_effects = self._parts(gradient)
        for stratum, some in enumerate(allotted):
            part, slope = self._in_stratum(stratum, point, some)
            value += part
            by_own += slope
            if self.timing.two_speeds:
                by_faster += likelihood.by_class_of_sampling(1)
            if by_age.size:
                by_age += likelihood.by_log_age
            if by_effects.size:
                by_rates = np.append(slope[log_rates], slope[log_rates].sum())
                by_effects += np.outer(self._design[stratum], by_rates)
        return value, gradient

    def chances(self, point: Floats) -> Floats:
        """For each stratum (row) and sample (column), the chance of both, given its covariates."""
        found, none = self.data.memberships.T.copy(), np.zeros(len(self.data.memberships))
        for stratum in range(len(found)):
            self._in_stratum(stratum, point, none)
            found[stratum] *= self.parameters.likelihood.chances_of_rows(len(none))
        return found

    def model(
        self, point: Floats, counts: Floats, genes: tuple[str, ...], unseen_rate: float
    ) -> SCM:
        """`genes` name the cohort's columns, and `counts` give the strata their shares."""
        own, faster, log_age, _ = self._parts(point.copy())
        shares, means = _classes(faster)
        # The unit of time is that of any timed pairs, or else the mean time of sampling.
        age = math.exp(log_age[0]) if log_age.size else self.data.ordered.age
        unit, stages = 1 / age if age else float(shares @ means), self.timing.stages
        own[self.parameters.log_rates] += math.log(unit)
        is_usual = len(shares) == stages == 1 and not age
        law = None if is_usual else SamplingLaw(shares, means / unit, stages)
        covariates = None
        if self.data.cohort.clinical:
            covariates, offsets = self._covariates(point, counts, genes)
            own[self.parameters.log_rates] += offsets
        unseen = dict.fromkeys(self.data.unseen, unseen_rate / (age or 1))
        found = self.parameters.mechanisms(own, genes, unseen)
        mechanisms = {name: found[name] for name in (*self.data.genes, FITNESS) if name in found}
        clock = self.parameters.clock(own, genes, law)
        return SCM(mechanisms, clock, self.parameters.family, covariates=covariates)

    def _covariates(
        self, point: Floats, counts: Floats, genes: tuple[str, ...]
    ) -> tuple[Covariates, Floats]:
        """The effects for each unit of a term, and what that leaves to add to the log rates."""
        clinical, effects = self.data.cohort.clinical, self._effects(point)
        assert clinical is not None
        sizes = self._allotted(point, counts)[0].sum(axis=1)
        by_gene = dict(zip(genes, map(tuple, (effects.T / self._units).tolist()), strict=True))
        log_effects = {gene: by_gene.get(gene, (0.0,) * len(effects)) for gene in self.data.genes}
        shares = tuple((sizes / sizes.sum()).tolist())
        covariates = Covariates(clinical.variables, clinical.strata, shares, log_effects)
        return covariates, (self._design[0] - covariates.design[0] / self._units) @ effects

    def _allotted(self, point: Floats, counts: Floats) -> tuple[Floats, float]:
        """The counts in each stratum, and what the sum of their log-likelihoods lacks.

        A sample whose stratum is unknown is shared out by its chance in each. That gives the
        gradient of the sum over the strata, which is itself greater by a relative entropy.
        """
        memberships = self.data.memberships.T
        if not self._has_unknown_strata:
            return memberships * counts, 0.0
        chances = np.maximum(self.chances(point), 1e-300 * memberships)
        shares = chances / chances.sum(axis=0)
        return shares * counts, -float(rel_entr(shares, memberships).sum(axis=0) @ counts)

    def _in_stratum(self, stratum: int, point: Floats, counts: Floats) -> tuple[float, Floats]:
        own, faster, log_age, effects = self._parts(point)
        likelihood = self.parameters.likelihood
        likelihood.readings = self.data.strata[stratum]
        likelihood.sample_by(*_classes(faster), self.timing.stages)
        if log_age.size:
            likelihood.set_age(math.exp(log_age[0]))
        if effects.size:
            own = own.copy()
            own[self.parameters.log_rates] += self._design[stratum] @ self._effects(point)
        return self.parameters(own, counts)

    def _effects(self, point: Floats) -> Floats:
        effects = self._parts(point)[-1]
        return effects[:, :-1] + effects[:, -1:]

    def _parts(self, point: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        first, second, third = self._ends
        effects = point[third:].reshape(-1, self.data.sets.genes + 1)
        return point[:first], point[first:second], point[second:third], effects


def _classes(faster: Floats) -> tuple[Floats, Floats]:
    """Each class's share of the tumours, and its mean time of sampling."""
    if not len(faster):
        return _ONE, _ONE
    share = 1 / (1 + math.exp(-faster[0]))
    return np.array([1 - share, share]), np.array([1, math.exp(faster[1])])


def _standard_design(data: Prepared, shares: Floats) -> tuple[Floats, Floats]:
    """Each stratum's terms about their mean, and the unit of each term.

    A number counts in two standard deviations, which makes its effect comparable to a level's.
    """
    clinical = data.cohort.clinical
    if clinical is None:
        return np.zeros((1, 0)), np.zeros(0)
    design = Covariates(clinical.variables, clinical.strata, tuple(shares), {}).design
    design -= shares @ design
    is_number = [not one.levels for one in clinical.variables for _ in one.levels or [one]]
    spread = 2 * np.sqrt(shares @ design**2)
    units = np.where(is_number & (spread > 0), spread, 1.0)
    return design / units, units
