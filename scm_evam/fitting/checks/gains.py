"""The genes that trees and pairs gain, and in what order: as observed, and as a model predicts."""

from typing import NamedTuple

import numpy as np

from scm_evam.analysis.members import allotted_branches
from scm_evam.data.cohort import Cohort
from scm_evam.data.histories import NO_TIME, Clone
from scm_evam.data.pairs import Pairs
from scm_evam.engine.branching.rates import BranchingRates, require_branching
from scm_evam.engine.branching.simulation import Branching
from scm_evam.engine.moves import Survives, first_genotype, moved, start_row
from scm_evam.engine.scope import Scope
from scm_evam.fitting.checks.ordered_chances import require_rates
from scm_evam.model.genotypes import Bools, Floats, as_rows
from scm_evam.model.sampling_times import AtRate, Sampling
from scm_evam.model.schedule import Branch
from scm_evam.model.scm import SCM

# In a simulated tree, about this many clones over k have children in generation k. A few trees
# would otherwise take nearly all the time, to show again the genes that they have shown already.
_WIDEST = 96


class Gains(NamedTuple):
    """The genes that each tree or pair has `gained`, and its weight.

    `after` is the total weight of those that gain a gene (column) in a lineage that has another
    (row). It is NaN for two genes whose order is hidden within some clone.
    """

    gained: Bools
    weights: Floats
    after: Floats


def in_trees(model: SCM, cohort: Cohort, n: int, rng: np.random.Generator) -> tuple[Gains, Gains]:
    """Those of the cohort's trees, and of the simulated ones, out of `n`, that are not bare."""
    require_rates(model)
    require_branching(model)
    parts = [
        _grown(member, branch, count, rng)
        for member, branch, count in allotted_branches(model, n, rng)
    ]
    gained = np.vstack([part.gained for part in parts])
    after = np.sum([part.after for part in parts], axis=0)
    return _of_trees(cohort), Gains(gained, np.ones(len(gained)), after)


def in_pairs(model: SCM, cohort: Cohort, n: int, rng: np.random.Generator) -> tuple[Gains, Gains]:
    """Those of the cohort's pairs, and of about `n` that have the same first samples and times."""
    require_rates(model)
    assert cohort.histories
    for source in cohort.histories.sources:
        if isinstance(source, Pairs):
            source.require_no_loss(", which this model cannot explain")
    histories = zip(cohort.histories.rows, cohort.counts.tolist(), strict=True)
    listed = ((*pair, count) for history, count in histories for pair in history.pairs)
    firsts, seconds, known, counts = zip(*listed, strict=True)
    before, after = as_rows(firsts, cohort.genes), as_rows(seconds, cohort.genes)
    weights, times = np.array(counts), np.array(known)
    rows = np.searchsorted(weights.cumsum() / weights.sum(), (rng.permutation(n) + 0.5) / n)
    present, is_alive, done = before[rows], np.ones(n, dtype=bool), 0
    for member, branch, count in allotted_branches(model, n, rng):
        own, sampling = np.arange(done, done := done + count), member.clock.default_sampling()
        has_time = times[rows[own]] != NO_TIME
        ends = np.where(has_time, times[rows[own]], sampling.draw(rng, count))
        for some, how in ((has_time, AtRate(observed=False)), (~has_time, sampling)):
            followed = _followed(member, branch, how, present[own[some]], ends[some], rng)
            present[own[some]], is_alive[own[some]] = followed
    return _of_pairs(before, after, weights), _of_pairs(before[rows], present, is_alive * 1.0)


def _of_pairs(before: Bools, after: Bools, weights: Floats) -> Gains:
    gained = after & ~before
    return Gains(gained, weights, (before.T * weights) @ gained)


def _of_trees(cohort: Cohort) -> Gains:
    assert cohort.histories
    column = {gene: place for place, gene in enumerate(cohort.genes)}
    count = len(column)
    weights: list[float] = []
    gains: list[int] = []
    orders: list[int] = []
    hidden: set[int] = set()

    def walk(clone: Clone, lineage: list[int]) -> None:
        own, tree = [column[gene] for gene in clone.drivers], len(weights) * count
        for gene in own:
            gains.append(tree + gene)
            orders.extend([(tree + earlier) * count + gene for earlier in lineage])
        if len(own) > 1:
            hidden.update(one * count + other for one in own for other in own)
        for child in clone.children:
            walk(child, lineage + own)

    for history, patients in zip(cohort.histories.rows, cohort.counts.tolist(), strict=True):
        for weight, root in history.trees:
            walk(root, [])
            weights.append(weight * patients)
    gained = np.zeros((len(weights), count), dtype=bool)
    gained.flat[gains] = True
    after = _totals(np.array(orders, dtype=np.intp), np.array(weights), count)
    after.flat[list(hidden)] = np.nan
    return Gains(gained, np.array(weights), after)


def _totals(orders: np.ndarray, weights: Floats, genes: int) -> Floats:
    """From numbers whose digits are a tree, an earlier gene and a later one, with repeats."""
    orders = np.sort(orders)
    tree, cell = np.divmod(orders[np.diff(orders, prepend=-1) > 0], genes * genes)
    return np.bincount(cell, weights[tree], genes * genes).reshape(genes, genes).astype(float)


def _grown(member: SCM, branch: Branch, n: int, rng: np.random.Generator) -> Gains:
    genes = len(member.genes)
    gained, orders = np.zeros((n, genes), dtype=bool), [np.zeros(0, dtype=np.intp)]
    origin = first_genotype(member, branch.phases[0], start_row(member, None))
    if origin is not None:
        growth = Branching(member.genes, branch, origin, member.clock.default_sampling())
        for depth, clones in enumerate(growth.generations(n, rng), 1):
            row, carried = np.nonzero(clones.present & clones.is_alive[:, None])
            tumour, gene = clones.tumour[row], clones.gene[row]
            gained[tumour, carried] = True
            orders.append(
                ((tumour * genes + carried) * genes + gene)[(gene >= 0) & (gene != carried)]
            )
            sisters = np.bincount(clones.tumour)[clones.tumour]
            clones.dies[rng.random(len(sisters)) * sisters * depth > _WIDEST] = 0
    gained = gained[gained.any(axis=1)]
    return Gains(gained, np.ones(len(gained)), _totals(np.concatenate(orders), np.ones(n), genes))


def _followed(
    member: SCM,
    branch: Branch,
    sampling: Sampling,
    present: Bools,
    ends: Floats,
    rng: np.random.Generator,
) -> tuple[Bools, Bools]:
    """Each lineage, from its own genotype until its own end; and whether it is alive then."""
    genes, is_alive = member.genes, np.ones(len(present), dtype=bool)
    for phase in branch.phases:
        rows = np.flatnonzero(is_alive & (ends >= phase.begins))
        if not len(rows):
            break
        is_alive[rows] = Survives(phase).at(present[rows], genes)
        present[rows] = moved(present[rows], genes, phase.moves)
        rates = BranchingRates(Scope.whole(genes), phase, sampling)
        left = np.minimum(ends[rows], phase.ends) - phase.begins
        while len(rows):
            with np.errstate(divide="ignore", over="ignore"):
                waits = rng.standard_exponential((len(rows), len(genes))) / rates.at(present[rows])
            left = left - waits.min(axis=1)
            gene, rows, left = waits.argmin(axis=1)[left > 0], rows[left > 0], left[left > 0]
            present[rows, gene] = True
    return present, is_alive
