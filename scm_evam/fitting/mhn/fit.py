"""Mutual hazard networks, by L1-penalised likelihood."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from scm_evam.data.cohort import Cohort
from scm_evam.engine.machine import progress
from scm_evam.fitting.ensemble.fit import fit_family
from scm_evam.fitting.fitted import Fitted
from scm_evam.fitting.likelihoods.downsets import DownSets, most_mutations
from scm_evam.fitting.likelihoods.joint import Ordered
from scm_evam.fitting.likelihoods.pairwise import Pairwise
from scm_evam.fitting.mhn.problem import FEW_STARTS, Problem
from scm_evam.model.clocks import Timed
from scm_evam.model.errors import (
    InputError,
    Parameter,
    TooLargeError,
    checked_count,
    checked_number,
)
from scm_evam.model.families import mhn
from scm_evam.model.sampling_law import SamplingLaw
from scm_evam.model.scm import SCM

MOST_GENES = 1_000
# Cross-validation leaves out the most mutated samples, up to this share, to keep to this size.
_FOLD_GENOTYPES, _MOST_LEFT_OUT = 50_000, 0.1
_FOLD_TOLERANCE = 3e-6
# Beside the cost of cross-validation, more starts hardly count. Trees and pairs need few.
_STARTS_AFTER_FOLDS = 12
_GENOTYPES_OF_ALL_STARTS = 1_000_000
# Trees and pairs are followed whole up to so many states in all.
_STATES = 200_000


def _fit(
    observation: bool,
    cohort: Cohort,
    seed: int,
    *,
    penalty: float | None = None,
    folds: int = 5,
    starts: int | None = None,
) -> Fitted:
    """Maximise the mean log-likelihood less `penalty` · Σ |log effect|, from several `starts`.

    Without a `penalty`, it is the one that best predicts the held-out samples of `folds` folds.
    With `observation`, each gene also has a penalised effect on the rate of being sampled.
    """
    folds = checked_count(checked_number(folds, "folds", 1000), "folds", 2)
    penalty = None if penalty is None else checked_number(penalty, "penalty", 1e6)
    title = "oMHN" if observation else "MHN"
    if observation and cohort.is_all_timed:
        raise InputError(
            "pairs with times say nothing of what brings a tumour to be sampled; fit mhn"
        )
    if cohort.gaps is not None or cohort.clinical or cohort.is_partly_timed:
        return fit_family(cohort, title.lower(), seed, penalty)
    if len(cohort.genes) > MOST_GENES:
        raise TooLargeError(
            f"{title} fits up to {MOST_GENES:,} genes, not {len(cohort.genes):,}; keep the most "
            "often mutated ones, by reading with ",
            Parameter("top", 20),
        )
    # In order of name, so that the order of the columns decides neither folds nor local optima.
    named = cohort.by_name()
    likelihood = _likelihood(named, title, seed)
    ordered = likelihood.ordered
    if starts is None:
        usual = _STARTS_AFTER_FOLDS if penalty is None and likelihood.has_samples else FEW_STARTS
        size = len(likelihood.sets) + sum(len(kind.states) for kind in ordered.kinds)
        affordable = max(1, _GENOTYPES_OF_ALL_STARTS // size)
        starts = 1 if ordered.shows_every_order else min(usual, affordable)
    starts = checked_count(starts, "starts")
    record: dict[str, Any] = dict(ordered.details)
    if penalty is None:
        scores = _held_out_scores(named, likelihood, observation, folds, seed)
        penalty = max(scores, key=scores.__getitem__)
        record["cross_validation"] = {"penalties": list(scores), "held_out": list(scores.values())}
    problem = Problem(likelihood, named.genotypes, named.counts, observation)
    best = problem.search(penalty, starts, seed)
    logs = problem.logs(best.point)
    never = np.flatnonzero(problem.is_never_gained)
    logs[never, never] = -math.inf  # A tiny rate would become a certainty once nothing competes.
    if ordered.age:
        np.fill_diagonal(logs, logs.diagonal() - math.log(ordered.age))
    order, names = [named.genes.index(gene) for gene in cohort.genes], pd.Index(cohort.genes)
    model = mhn(
        pd.DataFrame(logs[np.ix_(order, order)].T, names, names),
        dict(zip(named.genes, logs[:, -1], strict=True)) if observation else None,
    )
    if ordered.age:
        model = SCM(model.natural, Timed(sampling_law=SamplingLaw(means=[ordered.age])), "mhn")
    options = {"penalty": penalty, "folds": folds, "starts": starts}
    details = {"objective": -best.objective / cohort.size, "iterations": best.iterations, **record}
    return Fitted(model, options, best.smooth_value, best.converged, details)


fit_mhn = partial(_fit, False)
fit_omhn = partial(_fit, True)


def _likelihood(cohort: Cohort, title: str, seed: int) -> Pairwise:
    sets = DownSets.of(cohort.sample_genotypes, title)
    return Pairwise(sets, sampled=True, ordered=Ordered.of(cohort, _STATES, seed))


def _held_out_scores(
    cohort: Cohort, likelihood: Pairwise, observation: bool, folds: int, seed: int
) -> dict[float, float]:
    """The held-out log-likelihood of halving penalties, until it has fallen twice running."""
    followed = cohort
    if len(likelihood.sets) > _FOLD_GENOTYPES:
        mutations, samples = cohort.sample_genotypes.sum(axis=1), cohort.of_rows(cohort.is_sample)
        usual = np.searchsorted(np.cumsum(samples.step_weights), 1 - _MOST_LEFT_OUT)
        light = mutations <= max(int(usual), most_mutations(mutations, _FOLD_GENOTYPES))
        followed = cohort.of_rows(light)
        likelihood = _likelihood(followed, "MHN", seed)
    genotypes, counts = followed.genotypes, followed.counts
    held_out = followed.predictable_folds(folds, np.random.default_rng(seed))
    problems = [Problem(likelihood, genotypes, counts - held, observation) for held in held_out]
    points = [problem.independence for problem in problems]
    scores: dict[float, float] = {}
    for penalty in progress(_penalties(cohort), "Choosing the penalty"):
        score = 0.0
        for fold, (problem, held) in enumerate(zip(problems, held_out, strict=True)):
            points[fold] = problem.solve(penalty, points[fold], _FOLD_TOLERANCE).point
            score += likelihood(problem.logs(points[fold]), held)[0]
        scores[penalty] = round(score, 6)  # Rounding error must not choose among equal models.
        if len(scores) > 2 and max(list(scores.values())[-2:]) < max(scores.values()) - 1:
            break
    return scores


def _penalties(cohort: Cohort) -> list[float]:
    """From one that lets little through, halving down to half the slope that chance alone gives.

    A weaker one may predict the cohort a little better, by large effects that cancel each other.
    A kill breaks that balance, and the ranking is then far off.
    """
    frequency = (cohort.counts @ cohort.genotypes).mean() / cohort.size
    weakest = max(frequency / 2 / math.sqrt(cohort.size), 0.05 / cohort.size)
    halvings = math.floor(math.log2(2 / math.sqrt(cohort.size) / weakest))
    return (weakest * 2.0 ** np.arange(halvings, -1, -1)).tolist()
