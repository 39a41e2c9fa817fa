"""HyperTraPS: the exact likelihood of a walk with log-linear rates, its mode and its refits."""

import itertools
from functools import cached_property, partial

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.engine.machine import require_memory
from scm_evam.fitting.fitted import Fitted
from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.fitting.likelihoods.pairwise import AnyOrder, Pairwise
from scm_evam.fitting.optimiser import Maximum
from scm_evam.fitting.priors import Prior
from scm_evam.fitting.refits import members_from
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import (
    InputError,
    Parameter,
    TooLargeError,
    checked_count,
    checked_number,
)
from scm_evam.model.genotypes import Floats, Ints, all_genotypes
from scm_evam.model.scm import SCM
from scm_evam.model.walks import (
    EVERY_EDGE,
    acting_sets,
    hypertraps_from_parameters,
    parameter_count,
)

MOST_PARAMETERS = 50_000
USUAL_DRAWS, MOST_DRAWS = 200, 10_000
# Work is that of one gradient, in about nanoseconds. A mode takes hundreds, and draws 20,000.
# The usual draws are made for any cohort of 16 genes, and fewer as the work grows past that.
_MOST_WORK, _MOST_WORK_FOR_USUAL_DRAWS, _MOST_WORK_FOR_DRAWS = 4e8, 3.2e6, 2e7
_MOST_STARTS, _WORK_FOR_STARTS = 8, 1e7
# A refit's tolerance where each parameter's curvature is roughly known, and where it is not.
_REFIT_TOLERANCE, _BLIND_TOLERANCE = 0.2, 1e-3


def fit_hypertraps(
    cohort: Cohort, seed: int, order: int = 2, draws: int | None = None, prior_sd: float = 4.0
) -> Fitted:
    """The posterior mode under a normal prior on every log rate, in an Ensemble of `draws` refits.

    `order` is 0 (all rates equal), 1 (independent genes), 2 (pairwise), 3, 4, or -1 (a rate for
    every edge of the hypercube). The default is 200 draws, or fewer if they would take minutes.
    """
    walks = Walks(cohort, order, prior_sd)
    draws = _checked_draws(draws, walks.work)
    require_memory(200 * draws * len(walks.prior.sd), f"{draws:,} draws", "ask for fewer")
    best = walks.best_mode(np.random.default_rng(seed))
    model = walks.model(best.point, cohort)
    if draws:
        members = members_from([walks.refit] * draws, seed)
        model = Ensemble(members, best=model, info={"uncertainty": "bootstrap"})
    visits = walks.likelihood(best.point, walks.named.counts)[0]
    sampled = cohort.step_weights[cohort.genotypes.sum(axis=1)]
    options = {"order": walks.order, "draws": draws, "prior_sd": walks.prior_sd}
    details = {"log_likelihood_given_steps": visits, "iterations": best.iterations}
    total = visits + float(cohort.counts @ np.log(sampled))
    return Fitted(model, options, total, best.converged, details)


class Walks:
    """The HyperTraPS models of one order, for one cohort."""

    def __init__(self, cohort: Cohort, order: int, prior_sd: float) -> None:
        count = parameter_count(len(cohort.genes), order)
        self.order, self.prior_sd = int(order), checked_number(prior_sd, "prior_sd")
        if not 0.01 <= self.prior_sd <= 20:
            raise InputError(f"prior_sd must be from 0.01 to 20, not {self.prior_sd:g}")
        # In order of name, so that the order of the columns decides neither the mode nor the draws.
        self.genes, self.named = cohort.genes, cohort.by_name()
        sets = DownSets.of(self.named.genotypes, "HyperTraPS")
        self.work = _checked_work(sets, self.order, count)
        self.likelihood = Pairwise(sets, sampled=False) if order == 2 else AnyOrder(sets, order)
        self.prior = Prior.of((np.zeros(count), self.prior_sd, 0))
        self._even_curvature = np.full(count, cohort.size / 10)
        self._places = _places([self.named.genes.index(gene) for gene in self.genes], self.order)

    def best_mode(self, rng: np.random.Generator) -> Maximum:
        """Cross-sectional data can often be explained by several orders of events, each a mode."""
        count = int(np.clip(_WORK_FOR_STARTS // self.work, 1, _MOST_STARTS))
        starts = rng.normal(size=(count, len(self.prior.sd)))
        starts[0] = 0
        settings = self._even_curvature, 1e-10 * self.named.size
        modes = (self._mode(self.prior, self.named, start, *settings) for start in starts)
        return max(modes, key=lambda mode: round(mode.objective, 2))

    def refit(self, rng: np.random.Generator) -> list[SCM]:
        prior, start = self.prior.redrawn(rng), rng.normal(size=len(self.prior.sd))
        cohort = self.named.reweighted(rng)
        point = self._mode(prior, cohort, start, *self._refitting).point
        # Four decimals are far finer than the posterior, and a third of the text.
        return [self.model(point.round(4), cohort)]

    def model(self, point: Floats, cohort: Cohort) -> SCM:
        weights = cohort.step_weights
        return hypertraps_from_parameters(self.genes, point[self._places], self.order, weights)

    @cached_property
    def _refitting(self) -> tuple[Floats, float]:
        """A curvature and a tolerance. Only samples with all its genes pin an effect down."""
        if self.order < 2:
            return self._even_curvature, _BLIND_TOLERANCE
        present, counts = self.named.genotypes, self.named.counts
        together = acting_sets(present, self.order).T @ (present * counts[:, None])
        return together.ravel() / 10, _REFIT_TOLERANCE

    def _mode(
        self, prior: Prior, cohort: Cohort, start: Floats, curvature: Floats, tolerance: float
    ) -> Maximum:
        log_likelihood = partial(self.likelihood, counts=cohort.counts)
        return prior.mode(log_likelihood, curvature, start, tolerance)


def _checked_work(sets: DownSets, order: int, count: int) -> float:
    what = f"HyperTraPS of order {order} on {sets.genes} genes"
    if count > MOST_PARAMETERS:
        raise TooLargeError(
            f"{what} has more than {MOST_PARAMETERS:,} parameters; use a lower order or fewer genes"
        )
    for_a_genotype = sets.genes * (1 if order == 2 else 10) + count / 5 * (order > 2) + 30
    if (work := len(sets) * for_a_genotype + 50 * count) > _MOST_WORK:
        raise TooLargeError(
            f"{what} is too slow for the {len(sets):,} subsets of this cohort's samples; use "
            "order 2, fewer genes, or leave out the most mutated samples"
        )
    return work


def _checked_draws(draws: int | None, work: float) -> int:
    if draws is None:
        share = min(_MOST_WORK_FOR_USUAL_DRAWS / work, 1)
        return round(USUAL_DRAWS * share) if work <= _MOST_WORK_FOR_DRAWS else 0
    draws = checked_count(draws, "draws", 0)
    if draws > MOST_DRAWS:
        raise TooLargeError(f"draws is {draws:,}, and the limit is {MOST_DRAWS:,}")
    if draws and work > _MOST_WORK_FOR_DRAWS:
        raise TooLargeError(
            "draws of HyperTraPS are too slow for this cohort; pass ",
            Parameter("draws", 0),
            " for the best model alone, use fewer genes, or leave out the most mutated samples",
        )
    return draws


def _places(columns: list[int], order: int) -> Ints:
    """Where each parameter stands in a model that has gene g in the column `columns[g]`."""
    genes = len(columns)
    if order == EVERY_EDGE:
        rows = all_genotypes(genes) @ (1 << (genes - 1 - np.array(columns)))
    elif order < 2:
        rows = np.arange(order)
    else:
        sets = [s for size in range(1, order) for s in itertools.combinations(range(genes), size)]
        row_of = {members: row for row, members in enumerate(sets)}
        rows = np.array([row_of[tuple(sorted(columns[g] for g in members))] for members in sets])
    return np.add.outer(rows * genes, columns).ravel()
