"""Trees of subclones, grown one generation at a time from the genes' thresholds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from scm_evam.engine.branching.rates import BranchingRates
from scm_evam.engine.moves import Survives
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.sampling_times import AtRate, Sampling
from scm_evam.model.schedule import Branch


@dataclass(frozen=True, eq=False)
class Generation:
    """Clones with equally many mutations, a row for each.

    `parent` is a row of the generation before, and `gene` the column that was gained. A clone
    `dies` when a late kill reaches it, or else at infinity.
    """

    tumour: Ints
    parent: Ints
    gene: Ints
    present: Bools
    born: Floats
    dies: Floats
    sampled: Floats

    @property
    def is_alive(self) -> Bools:
        return self.dies > self.sampled


class Branching:
    """The tumours of one branch of a model, which all begin at the row `origin`."""

    def __init__(
        self, genes: tuple[str, ...], branch: Branch, origin: Bools, sampling: Sampling
    ) -> None:
        self.genes, self.phases, self.origin, self.sampling = genes, branch.phases, origin, sampling
        scope = Scope.whole(genes)
        self._rates = [BranchingRates(scope, phase, sampling) for phase in branch.phases]

    def generations(self, n: int, rng: np.random.Generator) -> Iterator[Generation]:
        """All the clones of `n` tumours, the roots first."""
        clones = self._roots(self.sampling.draw(rng, n))
        while len(clones.born):
            yield clones
            exposure = self._exposure(clones)
            thresholds = rng.standard_exponential(exposure.shape)
            parent, gene = np.nonzero(thresholds < exposure)
            clones = self._children(clones, parent, gene, thresholds[parent, gene])

    def weighted_generations(
        self, n: int, rng: np.random.Generator
    ) -> Iterator[tuple[float, Generation]]:
        """`n` clones of each generation, and how many clones of `n` tumours each stands for.

        Rare, huge trees can make up most of the mean, and plain simulation would miss them.
        """
        waits = _Waits(self.sampling, n, rng)
        clones, weight = self._roots(waits.first), 1.0
        while True:
            yield weight, clones
            chances = -np.expm1(-self._exposure(clones)).ravel()
            edges = chances.cumsum()
            if not edges[-1]:
                return
            weight *= edges[-1] / n
            drawn = np.searchsorted(edges, (np.arange(n) + rng.random(n)) * (edges[-1] / n))
            thresholds = -np.log1p(-rng.random(n) * chances[drawn])
            parent, gene = np.divmod(drawn, len(self.genes))
            children = self._children(clones, parent, gene, thresholds)
            clones = waits.renewed(children, clones.born[parent])

    def _roots(self, sampled: Floats) -> Generation:
        count = len(sampled)
        present, born, none = self.origin.repeat(count, axis=0), np.zeros(count), np.full(count, -1)
        dies = self._death(present, born)
        return Generation(np.arange(count), none, none, present, born, dies, sampled)

    def _exposure(self, clones: Generation) -> Floats:
        """Each gene's rate, integrated over each clone's life until sampling."""
        ends, total = np.minimum(clones.dies, clones.sampled), np.zeros(clones.present.shape)
        for phase, rates in zip(self.phases, self._rates, strict=True):
            span = np.minimum(ends, phase.ends) - np.maximum(clones.born, phase.begins)
            total += rates.at(clones.present) * span.clip(0)[:, None]
        return total

    def _children(self, clones: Generation, parent: Ints, gene: Ints, left: Floats) -> Generation:
        """Each is born when its gene's rate has used up what is `left` of the threshold."""
        present, born, rows = clones.present[parent], clones.born[parent], np.arange(len(parent))
        for phase, rates in zip(self.phases, self._rates, strict=True):
            rate = rates.at(present)[rows, gene]
            wait = np.divide(left, rate, out=np.where(left > 0, np.inf, 0), where=rate > 0)
            span = (phase.ends - born).clip(0)
            left = np.where(wait <= span, 0, left - rate * np.minimum(span, clones.sampled[parent]))
            born = np.minimum(born + np.minimum(wait, span), clones.sampled[parent])
        present[rows, gene] = True
        dies, sampled = self._death(present, born), clones.sampled[parent]
        return Generation(clones.tumour[parent], parent, gene, present, born, dies, sampled)

    def _death(self, present: Bools, born: Floats) -> Floats:
        dies = np.full(len(born), np.inf)
        for phase in reversed(self.phases[1:]):
            if phase.viability:
                dies[(born < phase.begins) & ~Survives(phase).at(present, self.genes)] = (
                    phase.begins
                )
        return dies


class _Waits:
    """Times of sampling. Exponential waits have no memory, so each new clone can draw its own.

    Without that, the deep generations would all come from the few tumours that are sampled late.
    """

    def __init__(self, sampling: Sampling, n: int, rng: np.random.Generator) -> None:
        self._rng, self._law = rng, sampling.law if isinstance(sampling, AtRate) else None
        if self._law:
            shares, rates = zip(*self._law.classes, strict=True)
            self._rates, self._stages = rng.choice(rates, n, p=shares), np.full(n, self._law.stages)
            self.first = rng.standard_gamma(self._stages) / self._rates
        else:
            self.first = sampling.draw(rng, n)

    def renewed(self, clones: Generation, since: Floats) -> Generation:
        if not self._law:
            return clones
        stages, passed = (
            self._stages[clones.parent],
            (clones.born - since) / (clones.sampled - since),
        )
        self._stages = stages - self._rng.binomial(stages - 1, passed)
        wait = self._rng.standard_gamma(self._stages) / self._rates[clones.tumour]
        return replace(clones, sampled=clones.born + wait)
