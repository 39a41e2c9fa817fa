"""Mutual hazard networks, by L1-penalised likelihood."""

import math
from typing import Any

import numpy as np
import pandas as pd

from scm_evam.engine.machine import progress
from scm_evam.fitting.cohort import Cohort
from scm_evam.fitting.downsets import DownSets, most_mutations
from scm_evam.fitting.likelihood import Pairwise
from scm_evam.fitting.optimiser import Maximum, maximise
from scm_evam.model.errors import InputError, checked_count, checked_number
from scm_evam.model.families import mhn
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.scm import SCM

# Tolerances are for one sample. Cross-validation only has to tell neighbouring penalties apart.
_TOLERANCE, _FOLD_TOLERANCE = 1e-8, 3e-6
# Cross-validation leaves out the most mutated samples, up to this share, to keep to this size.
_FOLD_GENOTYPES, _MOST_LEFT_OUT = 50_000, 0.1
_NEVER = -40.0


def fit_mhn(cohort: Cohort, seed: int, penalty: float | None = None, folds: int = 5) -> SCM:
    """Maximise the mean log-likelihood less `penalty` · Σ |log effect|.

    Without a `penalty`, it is the one that best predicts the held-out samples of `folds` folds.
    """
    return _fit(cohort, seed, penalty, folds, observation=False)


def fit_omhn(cohort: Cohort, seed: int, penalty: float | None = None, folds: int = 5) -> SCM:
    """As `fit_mhn`, with a penalised effect of each gene on the rate of being sampled."""
    return _fit(cohort, seed, penalty, folds, observation=True)


def _fit(cohort: Cohort, seed: int, penalty: float | None, folds: int, observation: bool) -> SCM:
    folds = checked_count(folds, "folds", 2)
    if folds > 1000:
        raise InputError(f"folds must be at most 1000, not {folds}")
    penalty = None if penalty is None else checked_number(penalty, "penalty", 1e6)
    # In order of name, so that the order of the columns decides neither folds nor local optima.
    named = cohort.by_name()
    title = "oMHN" if observation else "MHN"
    likelihood = Pairwise(DownSets.of(named.genotypes, title), sampled=True)
    record: dict[str, Any] = {}
    if penalty is None:
        scores = _held_out_scores(named, len(likelihood.sets), observation, folds, seed)
        penalty = max(scores, key=scores.__getitem__)
        record["cross_validation"] = {"penalties": list(scores), "held_out": list(scores.values())}
    problem = _Problem(likelihood, named.genotypes, named.counts, observation)
    best = problem.solve(penalty, problem.independence, _TOLERANCE)
    logs = problem.logs(best.point)
    never = np.flatnonzero(~named.genotypes.any(axis=0))
    logs[never, never] = -math.inf  # A tiny rate would become a certainty once nothing competes.
    order, names = [named.genes.index(gene) for gene in cohort.genes], pd.Index(cohort.genes)
    model = mhn(
        pd.DataFrame(logs[np.ix_(order, order)].T, names, names),
        dict(zip(named.genes, logs[:, -1], strict=True)) if observation else None,
    )
    cost = penalty * float(np.abs(best.point) @ problem.penalised)
    return model.with_info(
        fit={
            "options": {"penalty": penalty, "folds": folds},
            "log_likelihood": best.smooth_value,
            "objective": cost - best.smooth_value / cohort.size,
            "converged": best.converged,
            "iterations": best.iterations,
            **record,
        }
    )


class _Problem:
    """The penalised likelihood of some counts, in coordinates that suit the optimiser.

    In place of a base rate stands the rate at a typical moment of gaining the gene. That is nearly
    independent of the effects, which halves the iterations and leaves the penalty as it is.
    """

    def __init__(
        self, likelihood: Pairwise, genotypes: Bools, counts: Floats, observation: bool
    ) -> None:
        self.likelihood, self.counts, self.size = likelihood, counts, float(counts.sum())
        genes = genotypes.shape[1]
        shape = (genes, genes + observation)
        self.diagonal = slice(None, None, shape[1] + 1)
        together = (genotypes.T * counts) @ genotypes
        carriers = together.diagonal()

        def matrix(effects: Floats | float, base: Floats | float, last: Floats | float) -> Floats:
            filled = np.empty(shape)
            filled[:, -1] = last
            filled[:, :genes] = effects
            filled.ravel()[self.diagonal] = base
            return filled

        odds = np.log((carriers + 0.5) / (self.size - carriers + 0.5))
        self.independence = matrix(0.0, np.where(carriers > 0, odds, _NEVER), 0.0).ravel()
        self.penalised = matrix(1.0, 0.0, 1.0).ravel()
        self.curvature = matrix(together / 2, carriers, carriers).ravel() + 1
        self.typical = matrix(together / (2 * carriers + 1e-9), 0.0, 0.0)

    def logs(self, point: Floats) -> Floats:
        """The log parameters: a row for the acting gene, a column for the affected one."""
        logs = point.reshape(self.typical.shape).copy()
        logs.ravel()[self.diagonal] -= np.vecdot(self.typical, logs, axis=0)[: len(logs)]
        return logs

    def solve(self, penalty: float, start: Floats, tolerance: float) -> Maximum:
        weights = penalty * self.size * self.penalised
        variance = 1 / (self.curvature + weights)
        return maximise(self._evaluate, start, weights, variance, tolerance * self.size)

    def _evaluate(self, point: Floats) -> tuple[float, Floats]:
        value, gradient = self.likelihood(self.logs(point), self.counts)
        genes = len(self.typical)
        gradient.reshape(genes, -1)[:, :genes] -= self.typical[:, :genes] * gradient[self.diagonal]
        return value, gradient


def _held_out_scores(
    cohort: Cohort, size: int, observation: bool, folds: int, seed: int
) -> dict[float, float]:
    """The held-out log-likelihood of halving penalties, until it has fallen twice running."""
    genotypes, counts = cohort.genotypes, cohort.counts
    if size > _FOLD_GENOTYPES:
        mutations = genotypes.sum(axis=1)
        usual = np.searchsorted(np.cumsum(cohort.step_weights), 1 - _MOST_LEFT_OUT)
        light = mutations <= max(int(usual), most_mutations(mutations, _FOLD_GENOTYPES))
        genotypes, counts = genotypes[light], counts[light]
    likelihood = Pairwise(DownSets.of(genotypes, "MHN"), sampled=True)
    held_out = _split(genotypes, counts, folds, np.random.default_rng(seed))
    problems = [_Problem(likelihood, genotypes, counts - held, observation) for held in held_out]
    points = [problem.independence for problem in problems]
    # Chance alone gives slopes of about 1 / √samples, so the first penalty lets little through.
    strongest, weakest = 2 / math.sqrt(cohort.size), 0.05 / cohort.size
    penalties = strongest / 2 ** np.arange(math.ceil(math.log2(strongest / weakest)))
    scores: dict[float, float] = {}
    for penalty in progress(penalties.tolist(), "Choosing the penalty"):
        score = 0.0
        for fold, (problem, held) in enumerate(zip(problems, held_out, strict=True)):
            points[fold] = problem.solve(penalty, points[fold], _FOLD_TOLERANCE).point
            score += likelihood(problem.logs(points[fold]), held)[0]
        scores[penalty] = round(score, 6)  # Rounding error must not choose among equal models.
        if len(scores) > 2 and max(list(scores.values())[-2:]) < max(scores.values()) - 1:
            break
    return scores


def _split(genotypes: Bools, counts: Floats, folds: int, rng: np.random.Generator) -> list[Floats]:
    """The counts that each fold holds out.

    A sample stays in if it shows a gene in a state that the others never do: its likelihood would
    be 0 under every penalty.
    """
    samples = rng.permutation(np.repeat(np.arange(len(counts)), counts.astype(int)))
    held_out = []
    for fold in range(folds):
        held = np.bincount(samples[fold::folds], minlength=len(counts)).astype(float)
        rest = genotypes[counts > held]
        held[np.where(genotypes, ~rest.any(axis=0), rest.all(axis=0)).any(axis=1)] = 0
        if held.any():
            held_out.append(held)
    return held_out
