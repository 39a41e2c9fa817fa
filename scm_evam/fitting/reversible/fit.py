"""Rates of gain and of loss, each a base rate times a factor for each gene that is present."""

import logging
import math

import numpy as np

from scm_evam.data.pairs import Pairs
from scm_evam.engine.workers import one_blas_thread
from scm_evam.fitting.refits import checked_refits
from scm_evam.fitting.reversible.forest import Forest, Pruning
from scm_evam.fitting.reversible.posterior import Posterior
from scm_evam.model.clocks import Reversible
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, TooLargeError, checked_number, counted
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.genotypes import Floats, all_genotypes, as_numbers
from scm_evam.model.mechanisms import Hazards
from scm_evam.model.sampling_law import SamplingLaw
from scm_evam.model.scm import SCM

# The prior's spread of a log base rate, about the data's own mean rate of change.
_BASE_SD, _MOST_EFFECT_SD = 2.0, 10.0
_ROUGH, _FINE = 1.0, 1e-4
# First samples that seem to be in the long run count as so many times between samples old.
_OLDEST = 100
_MOST_QUICK_GENES = 8


def fit_reversible(
    pairs: Pairs, seed: int = 0, *, effect_sd: float = 1.0, members: int = 50
) -> SCM:
    """An ensemble of draws from the posterior, whose `best` is its mode. With no members, the mode.

    `effect_sd` is the prior's spread of the log effects. At 0, each gene has just its two rates.
    """
    effect_sd = checked_number(effect_sd, "effect_sd", _MOST_EFFECT_SD)
    members = checked_refits(members, "members", 0)
    problem = _Problem(_checked(pairs), effect_sd)
    if len(pairs.genes) > _MOST_QUICK_GENES:
        logging.getLogger(__name__).warning(
            f"Fitting the losses of {len(pairs.genes)} genes can take an hour. Six take seconds."
        )
    posterior = Posterior(problem.log_likelihood, problem.centre, problem.sd)
    with one_blas_thread:
        point = problem.centre
        for tolerance in _ROUGH, _FINE:
            found = posterior.mode(point, problem.information(point), tolerance)
            point = found.point
        draws = posterior.draws(point, members, np.random.default_rng(seed)) if members else []
        fitted = problem.log_likelihood(point)[0]
    tree, options = pairs.phylogeny, {"effect_sd": effect_sd, "members": members}
    samples = len(tree.tips) if tree else len(pairs)
    data = (
        f"a phylogeny of {counted(samples, 'sample')}" if tree else counted(samples, "timed pair")
    )
    details = {"data": data, "lineage": tree is not None}
    doubt = None if members else "The fit has no posterior draws, so its uncertainty is unknown."
    record = FitRecord(
        "reversible", seed, samples, options, fitted, found.converged, None, doubt, details
    )
    law = SamplingLaw(means=[_mean_age(pairs, np.exp(problem.design @ point))])
    best = problem.model(point, law).with_info(fit=record.as_info())
    if not members:
        return best
    return Ensemble(
        [problem.model(draw, law) for draw in draws],
        None,
        best,
        {**best.info, "uncertainty": "posterior"},
    )


def _checked(pairs: Pairs) -> Pairs:
    if (untimed := np.isnan(pairs.times)).any():
        what = "a length for every branch" if pairs.phylogeny else "the time between each pair"
        raise InputError(
            f"rates of loss need {what}, and {pairs.patients[untimed.argmax()]!r} has none"
        )
    if not (pairs.before != pairs.after).any():
        raise InputError("no genotype in these data ever changes, so there are no rates to fit")
    return pairs


class _Problem:
    """The parameters are a matrix of logarithms for the gains and one for the losses, laid out as
    an MHN's. `design` gives from them the log rate of flipping each gene in each genotype.
    """

    def __init__(self, pairs: Pairs, effect_sd: float) -> None:
        self.genes, count = pairs.genes, len(pairs.genes)
        if pairs.phylogeny:
            self.forest, self.weights = Forest.of_phylogeny(pairs.phylogeny), None
        else:
            self.forest, nodes = Forest.of_pairs(pairs)
            self.weights = np.bincount(nodes).astype(float)
        present = all_genotypes(count)
        design = np.zeros((len(present), count, 2, count, count))
        for gene, is_loss in enumerate(present.T.astype(int)):
            acting = present | (np.arange(count) == gene)
            design[np.arange(len(present)), gene, is_loss, gene] = acting
        is_base = np.stack([np.eye(count, dtype=bool)] * 2)
        self.is_free = is_base | (effect_sd > 0)
        self.design = design[:, :, self.is_free]
        usual = (pairs.before != pairs.after).sum() / (count * pairs.times.sum())
        self.centre = np.where(is_base, math.log(usual), 0)[self.is_free]
        self.sd = np.where(is_base, _BASE_SD, effect_sd)[self.is_free]

    def log_likelihood(self, point: Floats) -> tuple[float, Floats]:
        rates = np.exp((self.design @ point).clip(-600, 600))
        try:
            pruning = Pruning(self.forest, rates, self.weights)
        except TooLargeError:  # A step too far.
            return -math.inf, np.zeros(len(point))
        return pruning.log_likelihood, np.tensordot(pruning.gradient()[0] * rates, self.design)

    def information(self, point: Floats) -> Floats:
        """The curvature that the likelihood would have if every change had been seen."""
        rates = np.exp(self.design @ point)
        pruning = Pruning(self.forest, rates, self.weights)
        if pruning.log_likelihood == -math.inf:
            raise InputError(
                "these tips cannot arise from a wild-type root, since branches of length 0 allow "
                "no change; give those a small length"
            )
        changes = rates * pruning.gradient()[1][:, None]
        return np.tensordot(self.design * changes[:, :, None], self.design, ((0, 1), (0, 1)))

    def model(self, point: Floats, law: SamplingLaw) -> SCM:
        logs = np.zeros(self.is_free.shape)
        logs[self.is_free] = point
        gains, losses = (
            {gene: self._hazards(own, matrix[own]) for own, gene in enumerate(self.genes)}
            for matrix in logs
        )
        return SCM(gains, Reversible(None, law, losses), "mhn")

    def _hazards(self, own: int, row: Floats) -> Hazards:
        others = [other for other in np.flatnonzero(row).tolist() if other != own]
        parents = tuple(self.genes[other] for other in others)
        return Hazards(float(row[own]), parents, tuple(row[others].tolist()))


def _mean_age(pairs: Pairs, rates: Floats) -> float:
    """The mean time of sampling in the data's unit: the tips' depth, or the first samples' age.

    At an exponential age, the mean number of mutations is the mean age times their net gain rate.
    """
    if not (tree := pairs.phylogeny):
        net = (rates[as_numbers(pairs.before)] * np.where(pairs.before, -1, 1)).sum()
        age, between = pairs.before.sum() / net if net > 0 else math.inf, pairs.times.mean()
        return float(np.clip(age, between, _OLDEST * between))
    depths = np.zeros(len(tree.parents))
    for node in range(1, len(depths)):
        depths[node] = depths[tree.parents[node]] + tree.lengths[node]
    return float(depths[tree.tips].mean())
