"""HyperTraPS: the exact likelihood of a walk with log-linear rates, its mode and its posterior."""

import itertools
from typing import Any

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.engine.machine import require_memory
from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.fitting.likelihoods.pairwise import AnyOrder, Pairwise
from scm_evam.fitting.optimiser import maximise
from scm_evam.fitting.sampler import CHAINS, MIXED, draw_posterior
from scm_evam.model.errors import InputError, TooLargeError, checked_count, checked_number
from scm_evam.model.genotypes import Floats, Ints, all_genotypes
from scm_evam.model.scm import SCM
from scm_evam.model.walks import EVERY_EDGE, hypertraps_from_parameters, parameter_count

MOST_PARAMETERS = 50_000
USUAL_DRAWS, MOST_DRAWS = 200, 10_000
# Work is that of one gradient, in about nanoseconds. A mode takes hundreds, and draws 30,000.
_MOST_WORK, _MOST_WORK_FOR_USUAL_DRAWS, _MOST_WORK_FOR_DRAWS = 4e8, 1e6, 2e7
_MOST_STARTS, _WORK_FOR_STARTS = 8, 1e7


def fit_hypertraps(
    cohort: Cohort, seed: int, order: int = 2, draws: int | None = None, prior_sd: float = 4.0
) -> SCM:
    """The posterior mode under a normal prior on every log rate, with `draws` from the posterior.

    `order` is 0 (all rates equal), 1 (independent genes), 2 (pairwise), 3, 4, or -1 (a rate for
    every edge of the hypercube). The default is 200 draws, or none if they would take minutes.
    """
    count = parameter_count(len(cohort.genes), order)
    order, prior_sd = int(order), checked_number(prior_sd, "prior_sd")
    if not 0.01 <= prior_sd <= 20:
        raise InputError(f"prior_sd must be from 0.01 to 20, not {prior_sd:g}")
    # In order of name, so that the order of the columns decides neither the mode nor the draws.
    named = cohort.by_name()
    sets = DownSets.of(named.genotypes, "HyperTraPS")
    work = _checked_work(sets, order, count)
    draws = _checked_draws(draws, work)
    require_memory(200 * draws * count, f"a posterior of {draws:,} draws", "ask for fewer")
    likelihood = Pairwise(sets, sampled=False) if order == 2 else AnyOrder(sets, order)

    def log_posterior(point: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood(point, named.counts)
        pull = point / prior_sd**2
        return value - float(pull @ point) / 2, gradient - pull

    # Cross-sectional data can often be explained by several orders of events, each a local mode.
    rng, zeros = np.random.default_rng(seed), np.zeros(count)
    starts = rng.normal(size=(int(np.clip(_WORK_FOR_STARTS // work, 1, _MOST_STARTS)), count))
    starts[0] = 0
    variance, tolerance = zeros + min(10 / cohort.size, prior_sd**2), 1e-10 * cohort.size
    modes = [maximise(log_posterior, start, zeros, variance, tolerance) for start in starts]
    modes.sort(key=lambda mode: -round(mode.smooth_value, 2))
    best, step_weights = modes[0], cohort.step_weights
    visits = likelihood(best.point, named.counts)[0]
    sampled = step_weights[cohort.genotypes.sum(axis=1)]
    record: dict[str, Any] = {
        "options": {"order": order, "draws": draws, "prior_sd": prior_sd},
        "log_likelihood": visits + float(cohort.counts @ np.log(sampled)),
        "log_likelihood_given_steps": visits,
        "converged": best.converged,
        "iterations": best.iterations,
    }
    points = np.zeros((draws, count))
    if points.size:
        origins = [mode.point for mode in modes[:CHAINS]]
        points, r_hat, worst = draw_posterior(log_posterior, origins, prior_sd, draws, rng)
        mixed = best.converged and r_hat < MIXED
        record |= {"converged": mixed, "r_hat": r_hat, "worst_r_hat": worst}
    places = _places([named.genes.index(gene) for gene in cohort.genes], order)
    # Four decimals are far finer than the posterior, and a third of the text.
    posterior = points[:, places].round(4) if draws else None
    model = hypertraps_from_parameters(
        cohort.genes, best.point[places], order, step_weights, posterior
    )
    return model.with_info(fit=record)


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
        return USUAL_DRAWS if work <= _MOST_WORK_FOR_USUAL_DRAWS else 0
    draws = checked_count(draws, "draws", 0)
    if draws > MOST_DRAWS:
        raise TooLargeError(f"draws is {draws:,}, and the limit is {MOST_DRAWS:,}")
    if draws and work > _MOST_WORK_FOR_DRAWS:
        raise TooLargeError(
            "drawing the HyperTraPS posterior of this cohort is too slow; pass draws=0 for the "
            "best model alone, use fewer genes, or leave out the most mutated samples"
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
