"""HyperTraPS: the exact likelihood of a walk with log-linear rates, its mode and its posterior."""

from typing import Any

import numpy as np

from scm_evam.fitting.cohort import Cohort
from scm_evam.fitting.downsets import DownSets
from scm_evam.fitting.likelihood import AnyOrder, Pairwise
from scm_evam.fitting.optimiser import maximise
from scm_evam.fitting.sampler import draw_posterior
from scm_evam.model.errors import InputError, TooLargeError, checked_count, checked_number
from scm_evam.model.genotypes import Floats
from scm_evam.model.scm import SCM
from scm_evam.model.walks import hypertraps_from_parameters, parameter_count

MOST_PARAMETERS = 50_000
MOST_DRAWS = 10_000
# Sampling takes thousands of gradients. This is the most work in one, about 10 ms.
_MOST_WORK_TO_SAMPLE = 10_000_000
# The multiplications of one gradient at orders 3 and 4, which are done as dense products.
_MOST_WORK = 2_000_000_000


def fit_hypertraps(
    cohort: Cohort, seed: int, order: int = 2, draws: int = 200, prior_sd: float = 3.0
) -> SCM:
    """The posterior mode under a normal prior on every log rate, with `draws` from the posterior.

    `order` is 0 (all rates equal), 1 (independent genes), 2 (pairwise), 3, 4, or -1 (a rate for
    every edge of the hypercube).
    """
    genes, count = len(cohort.genes), parameter_count(len(cohort.genes), order)
    order, draws = int(order), checked_count(draws, "draws", 0)
    prior_sd = checked_number(prior_sd, "prior_sd")
    if not 0.01 <= prior_sd <= 20:
        raise InputError(f"prior_sd must be from 0.01 to 20, not {prior_sd:g}")
    if draws > MOST_DRAWS:
        raise TooLargeError(f"draws is {draws:,}, and the limit is {MOST_DRAWS:,}")
    if count > MOST_PARAMETERS:
        raise TooLargeError(
            f"HyperTraPS of order {order} on {genes} genes has more than {MOST_PARAMETERS:,} "
            "parameters; use a lower order or fewer genes"
        )
    likelihood = _likelihood(cohort, order, count, draws)

    def log_posterior(point: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood(point, cohort.counts)
        pull = point / prior_sd**2
        return value - pull @ point / 2, gradient - pull

    zeros = np.zeros(count)
    best = maximise(log_posterior, zeros, zeros, zeros + 10 / cohort.size, 1e-9 * cohort.size)
    visits, step_weights = likelihood(best.point, cohort.counts)[0], cohort.step_weights
    sampled = step_weights[cohort.genotypes.sum(axis=1)]
    record: dict[str, Any] = {
        "options": {"order": order, "draws": draws, "prior_sd": prior_sd},
        "log_likelihood": visits + float(cohort.counts @ np.log(sampled)),
        "log_likelihood_given_steps": visits,
        "converged": best.converged,
        "iterations": best.iterations,
    }
    points = None
    if draws and not count:
        points = np.zeros((draws, 0))
    elif draws:
        rng = np.random.default_rng(seed)
        points, r_hat, mixed = draw_posterior(log_posterior, best.point, prior_sd, draws, rng)
        points = points.round(4)  # Far finer than the posterior, and a third of the text.
        record |= {"r_hat": r_hat, "converged": best.converged and mixed}
    model = hypertraps_from_parameters(cohort.genes, best.point, order, step_weights, points)
    return model.with_info(fit=record)


def _likelihood(cohort: Cohort, order: int, count: int, draws: int) -> Pairwise | AnyOrder:
    sets = DownSets.of(cohort.genotypes, "HyperTraPS")
    products = len(sets) * count * (order > 2)
    if products > _MOST_WORK:
        raise TooLargeError(
            f"HyperTraPS of order {order} is too slow for the {len(sets):,} genotypes below this "
            "cohort's samples; use a lower order or fewer genes"
        )
    work = len(sets) * sets.genes * (1 if order == 2 else 10) + products / 5 + 100 * count
    if draws and work > _MOST_WORK_TO_SAMPLE:
        raise TooLargeError(
            f"drawing the HyperTraPS posterior is too slow for {sets.genes} genes and the "
            f"{len(sets):,} genotypes below this cohort's samples; pass draws=0 for the best "
            "model alone, or use fewer genes"
        )
    return Pairwise(sets, sampled=False) if order == 2 else AnyOrder(sets, order)
