"""The chance of a tree of any size under any schedule, by integrating over its clones' births.

Given the time of sampling, a clone's children come independently of each other. So the work grows
with the number of clones, and not with that of subtrees. All chances are logarithms, as functions
of the time that is left from a clone's birth until sampling.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import expit, exprel, logsumexp
from scipy.stats import gamma

from scm_evam.data.histories import Clone
from scm_evam.engine.branching.rates import BranchingRates
from scm_evam.engine.machine import progress
from scm_evam.engine.moves import Survives
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Floats, Ints, as_rows
from scm_evam.model.sampling_times import AtRate
from scm_evam.model.schedule import Branch

# Grids are even in the logarithm of the distance to an end, which they approach to e^-reach.
_REACH, _STEP, _STEP_IN_A_PHASE, _STEP_OF_SAMPLING = 18, 0.04, 0.15, 0.4
_MOST_KEPT = 1 << 24


def integrated(
    genes: tuple[str, ...],
    branch: Branch,
    sampling: AtRate,
    trunk: frozenset[str],
    roots: Sequence[Clone],
) -> Floats:
    """For trees whose roots carry the `trunk`. Three grids cancel each other's leading errors."""
    size = max(root.mutations for root in roots)
    fine, middle, coarse = (
        _Grid(genes, branch, sampling, coarseness, size).of_trees(trunk, roots)
        for coarseness in (1, 2, 4)
    )
    with np.errstate(invalid="ignore"):
        return np.where(np.isfinite(coarse), (64 * fine - 20 * middle + coarse) / 45, fine)


class _Grid:
    """Each row goes back from one time of sampling, in `spans` that each lie in one `phase`.

    Without a schedule one row serves all the times. `log_weights` give the law of sampling.
    """

    def __init__(
        self, genes: tuple[str, ...], branch: Branch, sampling: AtRate, coarseness: int, size: int
    ) -> None:
        self.genes, self.phases, law = genes, branch.phases, sampling.law
        self._rates = [BranchingRates(Scope.whole(genes), p, sampling) for p in self.phases]
        self.begins = np.array([phase.begins for phase in self.phases])
        last = self.begins[-1] + max(law.means) * (2 * size + 60)
        if branch.is_scheduled:
            shares = expit(np.arange(-_REACH, _REACH, _STEP_OF_SAMPLING))
            lengths = np.diff(self.begins, append=last)[:, None]
            self.sampled = (self.begins[:, None] + lengths * shares).reshape(-1, 1)
            widths = (_STEP_OF_SAMPLING * lengths * shares * (1 - shares)).reshape(-1, 1)
            self.spans, self.phase = self._through_phases(lengths, coarseness * _STEP_IN_A_PHASE)
        else:
            step = coarseness * _STEP
            logs = np.arange(math.log(last), math.log(min(law.means)) - _REACH, -step)
            self.sampled = np.exp(logs[None, ::-1])
            self.spans, widths = np.diff(self.sampled, prepend=0), step * self.sampled
            self.phase = np.zeros(self.spans.shape, np.intp)
        of_classes = [
            math.log(share) + gamma.logpdf(self.sampled, law.stages, scale=1 / rate)
            for share, rate in law.classes
        ]
        self.log_weights = logsumexp(of_classes, axis=0) + np.log(widths)
        self.rates, self.is_seen = cache(self._rates_in), cache(self._is_seen)
        self._kept: dict[tuple[frozenset[str], Clone], Floats] = {}

    def _through_phases(self, lengths: Floats, step: float) -> tuple[Floats, Ints]:
        shares = np.diff(expit(np.arange(-_REACH, _REACH, step)), prepend=0, append=1)
        lived = (self.sampled - self.begins).clip(0, lengths.T)[:, ::-1]
        spans = (lived[:, :, None] * shares).reshape(len(lived), -1)
        phase = np.arange(len(lengths))[::-1].repeat(len(shares))
        return spans, np.broadcast_to(phase, spans.shape)

    def of_trees(self, trunk: frozenset[str], roots: Sequence[Clone]) -> Floats:
        found, width = [], self.log_weights.shape[1]
        with np.errstate(divide="ignore", invalid="ignore"):
            lives = np.log(self.is_seen(trunk)[:, -1:])
            for root in progress(roots, "Large trees"):
                logs = self._of_clone(trunk, root)[:, -width:] + lives
                found.append(logsumexp(logs + self.log_weights))
        return np.array(found)

    def _rates_in(self, genotype: frozenset[str]) -> Floats:
        """A row for each gene and a column for each phase."""
        present = as_rows([genotype], self.genes)
        return np.vstack([rates.at(present) for rates in self._rates]).T

    def _is_seen(self, genotype: frozenset[str]) -> np.ndarray:
        """Whether a clone that is born in each span escapes all the kills until sampling."""
        seen = np.ones(self.spans.shape, dtype=bool)
        for number, phase in enumerate(self.phases[1:], 1):
            if not Survives(phase).at(as_rows([genotype], self.genes), self.genes)[0]:
                seen &= (self.phase >= number) | (self.sampled < phase.begins)
        return seen

    def _of_clone(self, genotype: frozenset[str], clone: Clone) -> Floats:
        """That a new node of this genotype gains the clone's drivers in turn, and its children."""
        if (genotype, clone) in self._kept:
            return self._kept[genotype, clone]
        children = (clone,) if clone.drivers else clone.children
        shared = [gene for child in children for gene in child.drivers]
        # By the first genes that are taken, of those with which several children could begin.
        ways: dict[frozenset[str], Floats] = {frozenset(): self._childless(genotype)}
        for child in children:
            more = defaultdict(list)
            for gene in child.drivers:
                odds = self._odds_of_child(genotype, gene, child)
                for taken, logs in ways.items():
                    if gene not in taken:
                        more[taken | {gene} if shared.count(gene) > 1 else taken].append(
                            logs + odds
                        )
            ways = {taken: np.logaddexp.reduce(logs) for taken, logs in more.items()}
        if len(self._kept) * self.spans.size > _MOST_KEPT:
            self._kept.clear()
        found = self._kept[genotype, clone] = np.logaddexp.reduce(list(ways.values()))
        return found

    def _childless(self, genotype: frozenset[str]) -> Floats:
        """That no child is seen."""
        rates = self.rates(genotype)
        if not any(phase.viability for phase in self.phases[1:]):
            return -_from_sampling(self.spans * rates.sum(axis=0)[self.phase])
        return np.sum([self._slot(genotype, gene)[2] for gene in self.genes], axis=0)

    def _slot(self, genotype: frozenset[str], gene: str) -> tuple[Floats, Floats, Floats]:
        """A gene's hazard of a lasting child by span, its whole hazard, and that none is seen."""
        hazards = self.spans * self.rates(genotype)[self.genes.index(gene)][self.phase]
        total, is_seen = _from_sampling(hazards), self.is_seen(genotype | {gene})
        if is_seen.all():
            return hazards, total, -total
        killed = np.log(-np.expm1(-_from_sampling(hazards * ~is_seen)))
        return hazards * is_seen, total, np.logaddexp(-total, killed)

    def _odds_of_child(self, genotype: frozenset[str], gene: str, child: Clone) -> Floats:
        """That the child begins with this gene, against that the gene gives no child."""
        rest = child._replace(drivers=tuple(other for other in child.drivers if other != gene))
        hazards, total, none = self._slot(genotype, gene)
        logs = self._of_clone(genotype | {gene}, rest) + total
        # Within a span the logarithm is taken to be linear, which is exact for any steep decay.
        fall = np.fmax(-np.abs(np.diff(logs)), -np.inf)
        born = np.maximum(logs[:, 1:], logs[:, :-1]) + np.log(hazards * exprel(fall))
        return _from_sampling(born, np.logaddexp) - total - none


def _from_sampling(values: Floats, add: np.ufunc = np.add) -> Floats:
    """Running totals along each row, from none at all."""
    totals = np.full((len(values), values.shape[1] + 1), add.identity, dtype=float)
    add.accumulate(values, axis=1, out=totals[:, 1:])
    return totals
