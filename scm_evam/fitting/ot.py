"""Oncogenetic trees: Desper's branching, with Szabo and Boucher's two error rates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.fitting import dags
from scm_evam.fitting.fitted import Fitted
from scm_evam.model import families
from scm_evam.model.errors import InputError, Parameter, checked_number
from scm_evam.model.genotypes import Bools, Floats, Ints

MOST_GENES = 5000
ROOT = -1
# An error rate of exactly 0 can make a sample impossible, and -inf cannot be stored.
LEAST_ERROR = 1e-12
# Where several pairs of error rates fit the marginals equally well, this picks the smallest.
ERROR_COST = 1e-10
# Any step outside the bound on errors costs more than it can gain in misfit.
OVERREACH_COST = 1e6
# A smaller probability is what the grid leaves of 0.
RESIDUE = 1e-6
# Genes that are this nearly as far off as the worst one move to the root with it.
NEARLY = 0.8
Z = 1.96  # For a 95% interval.


def fit_ot(
    cohort: Cohort,
    seed: int,
    *,
    false_positive: float | None = None,
    false_negative: float | None = None,
    errors: str = "bounded",
) -> Fitted:
    """An oncogenetic tree. An error rate that is not given is estimated. Nothing is random."""
    dags.require_genes(cohort, MOST_GENES, "OT")
    bounded = dags.are_bounded(errors)
    rates = {"false_positive": false_positive, "false_negative": false_negative}
    given = [rate if rate is None else checked_number(rate, name) for name, rate in rates.items()]
    if sum(rate or 0 for rate in given) >= 1:
        positive_rate, negative_rate = map(Parameter, rates, given)
        raise InputError(positive_rate, " and ", negative_rate, " must sum to less than 1")
    ordered = dags.commonest_first(cohort)
    tree, most = Tree.of(ordered), _most_errors(ordered)
    if bounded and given == [None, None]:
        tree, (positive, negative) = dags.first_within_bound(_ever_flatter(tree, most))
    else:
        positive, negative = tree.error_rates(most, given, bounded)
    weights = tree.weights(np.array([positive]), np.array([negative]))[:, 0]
    weights[weights < RESIDUE] = 0
    parents = {
        gene: [] if parent == ROOT else [ordered.genes[parent]]
        for gene, parent in zip(ordered.genes, tree.parent.tolist(), strict=True)
    }
    probabilities = dict(zip(ordered.genes, weights.tolist(), strict=True))
    return Fitted(
        families.ot(dags.in_order_of(cohort, parents), probabilities),
        dict(zip(rates, given, strict=True), errors=errors),
        log_likelihood(ordered, tree.parent, weights, positive, negative),
        details={
            "false_positive": positive,
            "false_negative": negative,
            "only_errors": dags.only_errors(ordered, weights),
        },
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
        frequency = np.append(1, dags.frequencies(cohort))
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

    def error_free(self, positive: Floats, negative: Floats) -> Floats:
        """The true frequencies of the genes, with a row for each pair of error rates."""
        marginals = self.weights(positive, negative)
        for gene in np.flatnonzero(self.parent != ROOT):
            marginals[gene] *= marginals[self.parent[gene]]
        return marginals.T

    def misfit(self, positive: Floats, negative: Floats, bounded: bool) -> Floats:
        """The squared distance between the fitted and the observed frequencies of the genes."""
        true = self.error_free(positive, negative)
        gaps = positive[:, None] + (1 - positive - negative)[:, None] * true - self.frequency
        distance = (gaps[:, _varies(self.frequency)] ** 2).sum(axis=1)
        if bounded:
            distance += OVERREACH_COST * dags.overreach(true, self.frequency)
        return distance

    def error_rates(
        self, bounds: Floats, given: list[float | None], bounded: bool
    ) -> tuple[float, float]:
        """The rates of least misfit. It has kinks and flats, so a grid closes in on them."""
        least = np.array([rate or 0.0 for rate in given])
        most = np.where([rate is None for rate in given], bounds, least)
        offsets = np.mgrid[-1:1:17j, -1:1:17j].reshape(2, -1).T
        best, reach = (least + most) / 2, (most - least) / 2
        while reach.max() > 1e-8:
            grid = (best + offsets * reach).clip(least, most)
            total = grid.sum(axis=1)
            misfit = self.misfit(grid[:, 0], grid[:, 1], bounded)
            cost = np.where(total < 1, misfit + ERROR_COST * total, np.inf)
            best, reach = grid[cost.argmin()], reach / 2
        return float(best[0]), float(best[1])


def _ever_flatter(
    tree: Tree, bounds: Floats
) -> Iterator[tuple[tuple[Tree, tuple[float, float]], float]]:
    """The tree with its error rates and overreach; then the same with fewer and fewer edges.

    A gene that is mostly seen without its parent can be lost at any error rates. It is then moved
    to the root, where it keeps its frequency.
    """
    while True:
        positive, negative = tree.error_rates(bounds, [None, None], bounded=True)
        (true,) = tree.error_free(np.array([positive]), np.array([negative]))
        yield (tree, (positive, negative)), float(dags.overreach(true, tree.frequency))
        has_parent = tree.parent != ROOT
        if not has_parent.any():
            return
        moved = has_parent & (dags.lost_frequency(true, tree.frequency) > 0)
        if not moved.any():
            gaps = np.abs(true - tree.frequency) * has_parent
            moved = has_parent & (gaps >= NEARLY * gaps.max())
        tree = Tree(
            np.where(moved, ROOT, tree.parent),
            tree.frequency,
            np.where(moved, tree.frequency, tree.with_parent),
        )


def _varies(frequency: Floats) -> Bools:
    return (frequency > 0) & (frequency < 1)


def _most_errors(cohort: Cohort) -> Floats:
    """The largest false positive and false negative rates that the cohort does not contradict."""
    frequency = dags.frequencies(cohort)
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
