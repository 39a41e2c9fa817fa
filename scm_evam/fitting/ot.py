"""Oncogenetic trees: Desper's branching, with Szabo and Boucher's two error rates."""

import math
from dataclasses import dataclass

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.fitting.dags import commonest_first, in_order_of, only_errors, require_genes
from scm_evam.model import families
from scm_evam.model.errors import InputError, checked_number
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.scm import SCM

MOST_GENES = 5000
ROOT = -1
# An error rate of exactly 0 can make a sample impossible, and -inf cannot be stored.
LEAST_ERROR = 1e-12
# Where several pairs of error rates fit the marginals equally well, this picks the smallest.
ERROR_COST = 1e-10
RESIDUE = 1e-6
Z = 1.96  # For a 95% interval.


def fit_ot(
    cohort: Cohort,
    seed: int,
    *,
    false_positive: float | None = None,
    false_negative: float | None = None,
) -> SCM:
    """An oncogenetic tree. An error rate that is not given is estimated. Nothing is random."""
    require_genes(cohort, MOST_GENES, "OT", "")
    options = {"false_positive": false_positive, "false_negative": false_negative}
    given = [rate if rate is None else checked_number(rate, name) for name, rate in options.items()]
    if sum(rate or 0 for rate in given) >= 1:
        raise InputError("false_positive and false_negative must sum to less than 1")
    ordered = commonest_first(cohort)
    tree = Tree.of(ordered)
    positive, negative = tree.error_rates(_most_errors(ordered), given)
    weights = tree.weights(np.array([positive]), np.array([negative]))[:, 0]
    weights[weights < RESIDUE] = 0
    parents = {
        gene: [] if parent == ROOT else [ordered.genes[parent]]
        for gene, parent in zip(ordered.genes, tree.parent.tolist(), strict=True)
    }
    probabilities = dict(zip(ordered.genes, weights.tolist(), strict=True))
    return families.ot(in_order_of(cohort, parents), probabilities).with_info(
        fit={
            "options": dict(zip(options, given, strict=True)),
            "log_likelihood": log_likelihood(ordered, tree.parent, weights, positive, negative),
            "converged": True,
            "false_positive": positive,
            "false_negative": negative,
            "only_errors": only_errors(ordered, weights),
        }
    )


@dataclass(frozen=True)
class Tree:
    """Each gene's parent, which comes before it; its frequency; and that of the two together."""

    parent: Ints
    frequency: Floats
    with_parent: Floats

    @classmethod
    def of(cls, cohort: Cohort) -> "Tree":
        """The heaviest branching in which no gene is commoner than its parent."""
        present = np.insert(cohort.genotypes, 0, True, axis=1).astype(float)
        joint = (present.T * cohort.counts) @ present / cohort.counts.sum()
        frequency = joint.diagonal()
        # Desper's weight is p_ij / ((p_i + p_j) · p_j), and p_j is the same for all parents of j.
        weight = np.divide(
            joint, frequency + frequency[:, None], out=np.zeros_like(joint), where=joint > 0
        )
        parent = np.tril(weight, -1).argmax(axis=1)
        with_parent = joint[np.arange(len(joint)), parent]
        return cls(parent[1:] - 1, frequency[1:], with_parent[1:])

    def weights(self, positive: Floats, negative: Floats) -> Floats:
        """P(gene | parent) corrected for errors, with a column for each pair of error rates."""
        own, both = self.frequency[:, None], self.with_parent[:, None]
        parents = own[self.parent]
        is_root = (self.parent == ROOT)[:, None]
        gained = np.where(is_root, own - positive, both - (own + parents - positive) * positive)
        able = np.where(is_root, 1, parents - positive) * (1 - positive - negative)
        return np.divide(gained, able, out=np.zeros_like(gained), where=able > 0).clip(0, 1)

    def misfit(self, positive: Floats, negative: Floats) -> Floats:
        """The squared distance between the fitted and the observed frequencies of the genes."""
        marginals = self.weights(positive, negative)
        for gene in np.flatnonzero(self.parent != ROOT):
            marginals[gene] *= marginals[self.parent[gene]]
        gaps = positive + (1 - positive - negative) * marginals - self.frequency[:, None]
        return (gaps[_varies(self.frequency)] ** 2).sum(axis=0)

    def error_rates(self, bounds: Floats, given: list[float | None]) -> tuple[float, float]:
        """The rates of least misfit. It has kinks and flats, so a grid closes in on them."""
        least = np.array([rate or 0.0 for rate in given])
        most = np.where([rate is None for rate in given], bounds, least)
        offsets = np.mgrid[-1:1:17j, -1:1:17j].reshape(2, -1).T
        best, reach = (least + most) / 2, (most - least) / 2
        while reach.max() > 1e-8:
            grid = (best + offsets * reach).clip(least, most)
            total = grid.sum(axis=1)
            cost = np.where(total < 1, self.misfit(*grid.T) + ERROR_COST * total, np.inf)
            best, reach = grid[cost.argmin()], reach / 2
        return float(best[0]), float(best[1])


def _varies(frequency: Floats) -> Bools:
    return (frequency > 0) & (frequency < 1)


def _most_errors(cohort: Cohort) -> Floats:
    """The largest false positive and false negative rates that the cohort does not contradict."""
    frequency = cohort.counts @ cohort.genotypes / cohort.counts.sum()
    varies = _varies(frequency)
    if not varies.any():
        return np.zeros(2)
    present = cohort.genotypes[:, varies]
    mutations = present.sum(axis=1)
    # False positives show each gene at least at their rate, even where no other gene is seen.
    alone = ((cohort.counts * (mutations == 1)) @ present).min()
    clean = cohort.counts[mutations == 0].sum()
    spread = Z * np.sqrt(alone * clean / max(alone + clean, 1) + Z**2 / 4)
    wilson_bound = (alone + Z**2 / 2 + spread) / (alone + clean + Z**2)
    return np.array([min(wilson_bound, frequency[varies].min()), 1 - frequency[varies].max()])


def log_likelihood(
    cohort: Cohort, parent: Ints, weights: Floats, positive: float, negative: float
) -> float:
    """The total with errors, summed over hidden genotypes from the leaves to the root."""
    positive, negative = max(positive, LEAST_ERROR), max(negative, LEAST_ERROR)
    seen = cohort.genotypes.T
    # The log probability of what is seen in a gene's subtree, with the gene and without it.
    if_present = np.where(seen, math.log1p(-negative), math.log(negative))
    if_absent = np.where(seen, math.log(positive), math.log1p(-positive))
    with np.errstate(divide="ignore"):
        gained, missed = np.log(weights), np.log1p(-weights)
    total = np.zeros(len(cohort.counts))
    for gene, above in reversed(list(enumerate(parent.tolist()))):
        if_able = np.logaddexp(gained[gene] + if_present[gene], missed[gene] + if_absent[gene])
        if above == ROOT:
            total += if_able
        else:
            if_present[above] += if_able
            if_absent[above] += if_absent[gene]
    return float(cohort.counts @ total)
