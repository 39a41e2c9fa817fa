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
from scm_evam.fitting.likelihoods.pairwise import Pairwise
from scm_evam.fitting.mhn.problem import FEW_STARTS, Problem
from scm_evam.model.errors import Parameter, TooLargeError, checked_count, checked_number
from scm_evam.model.families import mhn

MOST_GENES = 1_000
# Cross-validation leaves out the most mutated samples, up to this share, to keep to this size.
_FOLD_GENOTYPES, _MOST_LEFT_OUT = 50_000, 0.1
_FOLD_TOLERANCE = 3e-6
# Beside the cost of cross-validation, more starts hardly count.
_STARTS_AFTER_FOLDS = 12
_GENOTYPES_OF_ALL_STARTS = 1_000_000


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
    if cohort.gaps is not None or cohort.clinical:
        return fit_family(cohort, title.lower(), seed, penalty)
    if len(cohort.genes) > MOST_GENES:
        raise TooLargeError(
            f"{title} fits up to {MOST_GENES:,} genes, not {len(cohort.genes):,}; keep the most "
            "often mutated ones, by reading with ",
            Parameter("top", 20),
        )
    # In order of name, so that the order of the columns decides neither folds nor local optima.
    named = cohort.by_name()
    likelihood = Pairwise(DownSets.of(named.genotypes, title), sampled=True)
    if starts is None:
        usual = _STARTS_AFTER_FOLDS if penalty is None else FEW_STARTS
        starts = min(usual, max(1, _GENOTYPES_OF_ALL_STARTS // len(likelihood.sets)))
    starts = checked_count(starts, "starts")
    record: dict[str, Any] = {}
    if penalty is None:
        scores = _held_out_scores(named, len(likelihood.sets), observation, folds, seed)
        penalty = max(scores, key=scores.__getitem__)
        record["cross_validation"] = {"penalties": list(scores), "held_out": list(scores.values())}
    problem = Problem(likelihood, named.genotypes, named.counts, observation)
    best = problem.search(penalty, starts, seed)
    logs = problem.logs(best.point)
    never = np.flatnonzero(~named.genotypes.any(axis=0))
    logs[never, never] = -math.inf  # A tiny rate would become a certainty once nothing competes.
    order, names = [named.genes.index(gene) for gene in cohort.genes], pd.Index(cohort.genes)
    model = mhn(
        pd.DataFrame(logs[np.ix_(order, order)].T, names, names),
        dict(zip(named.genes, logs[:, -1], strict=True)) if observation else None,
    )
    options = {"penalty": penalty, "folds": folds, "starts": starts}
    details = {"objective": -best.objective / cohort.size, "iterations": best.iterations, **record}
    return Fitted(model, options, best.smooth_value, best.converged, details)


fit_mhn = partial(_fit, False)
fit_omhn = partial(_fit, True)


def _held_out_scores(
    cohort: Cohort, size: int, observation: bool, folds: int, seed: int
) -> dict[float, float]:
    """The held-out log-likelihood of halving penalties, until it has fallen twice running."""
    followed = cohort
    if size > _FOLD_GENOTYPES:
        mutations = cohort.genotypes.sum(axis=1)
        usual = np.searchsorted(np.cumsum(cohort.step_weights), 1 - _MOST_LEFT_OUT)
        light = mutations <= max(int(usual), most_mutations(mutations, _FOLD_GENOTYPES))
        followed = cohort.of_rows(light)
    genotypes, counts = followed.genotypes, followed.counts
    likelihood = Pairwise(DownSets.of(genotypes, "MHN"), sampled=True)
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
