"""An objective's value under each treatment, for every member of a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from scm_evam.analysis.ancestry import deciding_extinction
from scm_evam.analysis.competing_clones import grown_values
from scm_evam.analysis.computation import DRAWS, Computation
from scm_evam.analysis.effects import Values, exact_extinction, exact_values
from scm_evam.analysis.member_noise import MemberNoise, Stream
from scm_evam.analysis.members import member_budget, member_count, weighted
from scm_evam.analysis.objectives import Mutations, Objective, objective_of
from scm_evam.analysis.question import KINDS, Question
from scm_evam.analysis.simulated_effects import SIMULATION_WORK, Affordable, simulated_values
from scm_evam.analysis.subclones import exact_subclones, simulated_subclones
from scm_evam.analysis.treatments import Treatments
from scm_evam.analysis.walk_effects import walked_values
from scm_evam.engine.exact.chain import Chain
from scm_evam.engine.moves import can_go_extinct, start_row
from scm_evam.engine.simulation.noise import generator_of
from scm_evam.model.errors import checked_count
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.sampling_times import AtRate, Sampling
from scm_evam.model.scm import SCM

# With twenty simulated tumours for each sample of the cohort, a member's noise is about a twentieth
# of the variance between members.
_TUMOURS_FOR_A_SAMPLE, _USUAL_SAMPLES = 20, 500
# Simulating an ensemble of more genes than this may take longer in proportion.
_GENES_IN_USUAL_TIME = 40
# More than these repay loading the kernel that sweeps them all at once.
_TARGETS_ONE_BY_ONE = 64
# A mean over the members that is so many times their median says nothing about most of them.
_SWAMPED = 10


@dataclass(frozen=True, eq=False)
class Estimates:
    """`values` has a row for each member and a column for each treatment, the first being none.

    `noise`, of the same shape, is the variance that simulation adds to each member's effects. The
    other fields describe the weighted mean over the members. For the number of mutations,
    `carriers` has each gene's frequency under each treatment, and `own` is the part of an effect
    that the target's own genes make. Under simulation, `errors` has the standard error of the
    difference between each two treatments, and `value_errors` that of each value.
    """

    weights: Floats
    families: np.ndarray
    values: Floats
    noise: Floats
    own: Floats | None
    extinct: Floats | None
    draws: int | None
    errors: Floats | None
    value_errors: Floats
    carriers: Floats | None = None

    @property
    def mean(self) -> Floats:
        return self.weights @ self.values

    @property
    def is_swamped(self) -> bool:
        """Whether a few members make up nearly all of the untreated mean."""
        return bool(self.mean[0] > _SWAMPED * self._median_untreated > 0)

    @property
    def _median_untreated(self) -> float:
        untreated = self.values[:, 0]
        return float(np.quantile(untreated, 0.5, weights=self.weights, method="inverted_cdf"))

    def on_one_scale(self) -> "Estimates":
        """Each member's values in proportion, so that untreated they are the median member's."""
        untreated = self.values[:, :1]
        scales = self._median_untreated / np.where(untreated > 0, untreated, np.inf)
        scaled = replace(self, values=self.values * scales, noise=self.noise * scales**2)
        if self.errors is None:
            return scaled
        variances = self.weights**2 @ scaled.noise
        errors = np.sqrt(variances[:, None] + variances) * ~np.eye(len(variances), dtype=bool)
        return replace(scaled, errors=errors, value_errors=errors[0])

    def of_treatments(self, kept: Bools) -> "Estimates":
        """Only some of the treatments, of which no intervention must be one."""

        def rows(values: Floats | None) -> Any:
            return None if values is None else values[kept]

        return replace(
            self,
            values=self.values[:, kept],
            noise=self.noise[:, kept],
            carriers=rows(self.carriers),
            own=rows(self.own),
            extinct=rows(self.extinct),
            errors=None if self.errors is None else self.errors[np.ix_(kept, kept)],
            value_errors=self.value_errors[kept],
        )


def estimated(
    model: SCM, objective: Objective, targets: Bools, question: Question, computation: Computation
) -> Estimates:
    """Each member is exact if its share of the budget allows, and simulated if not."""
    count, rng = member_count(model), generator_of(computation.seed)
    computation, n = _for_one_member(model, computation)
    weights, families = [], []
    values, noise = np.zeros((2, count, len(targets)))
    carriers, extinct = np.zeros(targets.shape), np.zeros(len(targets))
    operator, survives = KINDS[question.kind], ~question.foregone(targets, model.genes)
    survives |= question.moment > 0
    at_once = count > 1 or len(targets) > _TARGETS_ONE_BY_ONE
    mortal, draws, errors, streams = False, 0, _Errors(len(targets)), MemberNoise(rng)
    for row, (weight, member) in enumerate(weighted(model)):
        start = start_row(member, question.start)
        treatments = Treatments(member, targets[survives], start, operator, question.moment)
        if objective.counts_hits:
            Chain(member, start).require_uncertain_hits()
        stream_of = streams.of if count > 1 else lambda _: Stream(rng)
        sampling = _sampling(member, objective, question)
        query = _Query(treatments, question, sampling, computation, n, stream_of)
        found = query.values(objective.for_member(row), at_once)
        mortal = mortal or _can_go_extinct(treatments, question)
        if mortal and found.extinct is None:
            found = replace(found, extinct=query.extinct())
        found = found.among(survives)
        weights.append(weight)
        families.append(member.title)
        values[row] = found.value
        if found.carriers is not None:
            carriers += weight * found.carriers
        if found.extinct is not None:
            extinct += weight * found.extinct
        if found.scores is not None:
            draws += found.scores.shape[1]
            effects = found.scores - found.scores[0]
            noise[row] = effects.var(axis=1, ddof=1) / effects.shape[1]
            errors.add(weight, found.scores, streams.seed)
    errors.settle()
    counts_genes = objective.name == Mutations.name
    return Estimates(
        np.array(weights),
        np.array(families, dtype=object),
        values,
        noise,
        carriers=carriers if counts_genes else None,
        own=((carriers - carriers[0]) * targets).sum(axis=1) if counts_genes else None,
        extinct=extinct.clip(max=1) if mortal else None,
        draws=draws or None,
        errors=np.sqrt(errors.of_differences) if draws else None,
        value_errors=np.sqrt(errors.of_values),
    )


def _for_one_member(model: SCM, computation: Computation) -> tuple[Computation, int | Affordable]:
    """A member's share of the budget and of the simulated tumours."""
    count = member_count(model)
    # The noise of many simulated members averages out, so exactness is worth less to each.
    budget = member_budget(model, computation.budget)
    shared = replace(computation, budget=replace(budget, work=budget.work / count**0.5))
    if computation.n is not None:
        return shared, max(-(-checked_count(computation.n, "n", 2) // count), 2)
    if count == 1:
        return shared, Affordable()
    samples = model.fit.samples if model.fit else _USUAL_SAMPLES
    most = min(max(DRAWS // count, _TUMOURS_FOR_A_SAMPLE * samples), DRAWS)
    work = SIMULATION_WORK * max(len(model.genes) / _GENES_IN_USUAL_TIME, 1)
    return shared, Affordable(most, work / count)


def _sampling(model: SCM, objective: Objective, question: Question) -> Sampling:
    """Hitting needs no sampling, which a stepped model may lack."""
    if objective.counts_hits and not model.clock.has_default_sampling:
        return AtRate()
    return model.clock.sampling(question.time)


def _can_go_extinct(treatments: Treatments, question: Question) -> bool:
    if question.start is not None or question.population is not None:
        return True
    if treatments.only_block:
        return False
    return any(can_go_extinct(model, treatments.start) for model in treatments.models)


class _Errors:
    """The variances of the mean. Members that met the same noise count as one simulation."""

    def __init__(self, treatments: int) -> None:
        self.of_differences, self.of_values = np.zeros((1, 1)), np.zeros(treatments)
        self._seed, self._weight, self._scores = 0, 0.0, np.zeros((0, 0))

    def add(self, weight: float, scores: Floats, seed: int) -> None:
        scores *= weight
        if (seed, scores.shape) == (self._seed, self._scores.shape):
            scores += self._scores
        else:
            self.settle()
        self._seed, self._weight, self._scores = seed, self._weight + weight, scores

    def settle(self) -> None:
        if tumours := self._scores.shape[1]:
            # As if one more tumour differed by 1: seeing no difference does not rule one out.
            unseen = (self._weight / tumours) ** 2
            self.of_differences = (
                self.of_differences + variances_of_differences(self._scores) + unseen
            )
            np.fill_diagonal(self.of_differences, 0)
            self.of_values += self._scores.var(axis=1) / tumours
        self._weight, self._scores = 0.0, np.zeros((0, 0))


def variances_of_differences(scores: Floats) -> Floats:
    """The variance of the mean difference between each two treatments."""
    covariance = np.atleast_2d(np.cov(scores - scores[0]))
    variance = np.diag(covariance)
    return (variance[:, None] + variance - 2 * covariance).clip(0) / scores.shape[1]


@dataclass(frozen=True, eq=False)
class _Query:
    """One member's treatments, and how to compute what becomes of them."""

    treatments: Treatments
    question: Question
    sampling: Sampling
    computation: Computation
    n: int | Affordable
    stream_of: Callable[[SCM], Stream]

    def values(self, objective: Objective, at_once: bool) -> Values:
        population, time = self.question.population, self.question.time
        if population is not None and isinstance(self.n, int):
            seed = int(self._stream.rng.integers(2**63))
            return grown_values(self.treatments, objective, population, time, self.n, seed)
        if objective.counts_subclones:
            return self.computation.run(
                lambda budget: exact_subclones(self.treatments, self.sampling, budget),
                lambda: simulated_subclones(
                    self.treatments, self.sampling, self.n, self._stream.rng
                ),
            )
        return self.computation.run(
            lambda budget: exact_values(self.treatments, objective, self.sampling, budget, at_once),
            lambda: self._simulated(objective),
        )

    def extinct(self) -> Floats:
        """The share that goes extinct before sampling, which may cost more than the objective."""
        treatments, clock = self.treatments, self.treatments.model.clock
        if treatments.only_block:
            return np.zeros(len(treatments))
        if not any(map(deciding_extinction, treatments.models)):
            return np.array([Chain(m, treatments.start).extinct_at_once for m in treatments.models])
        if clock.counts_steps and isinstance(self.sampling, AtRate):
            return np.full(len(treatments), np.nan)  # Unknown without step weights.
        any_objective = objective_of(treatments.model.genes, "mutations")
        return self.computation.run(
            lambda budget: exact_extinction(treatments, self.sampling, budget),
            lambda: np.asarray(self._simulated(any_objective).extinct),
        )

    def _simulated(self, objective: Objective) -> Values:
        asked = self.treatments, objective, self.sampling, self.n, self._stream
        return walked_values(*asked) or simulated_values(*asked)

    @cached_property
    def _stream(self) -> Stream:
        return self.stream_of(self.treatments.model)
