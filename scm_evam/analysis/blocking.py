"""All the treatments of a small model in one sweep, where they only block genes.

Building a chain for each target costs a hundred times more than sweeping it, and an ensemble has
thousands of them.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from scm_evam.analysis.treatments import Treatments
from scm_evam.engine.exact.chain import ScopeOf
from scm_evam.engine.exact.sparse import GenotypeList
from scm_evam.engine.jit import kernel
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats, all_genotypes
from scm_evam.model.mechanisms import LOG_ZERO, Constant
from scm_evam.model.refusals import require_probabilities
from scm_evam.model.sampling_law import SamplingLaw
from scm_evam.model.sampling_times import AtRate, Sampling

_MOST_GENES, _MOST_VALUES = 14, 1 << 23


@dataclass(frozen=True, eq=False)
class BlockedChains:
    """Each of the `strata` has a share and rates, with a row for each genotype of the `space`, and
    a column for each gene, each exit and the observation. `is_open` has a row for each gene and
    exit, and a column per treatment. `chances` are an untimed model's probabilities of each gene
    and exit, whether or not it is present.
    """

    space: GenotypeList
    strata: list[tuple[float, Floats]]
    is_open: Bools
    law: SamplingLaw
    chances: Floats | None

    @classmethod
    def of(
        cls, treatments: Treatments, sampling: Sampling, scope_of: ScopeOf = Scope.of
    ) -> "BlockedChains | None":
        """None where this shortcut does not apply."""
        model, origin = treatments.model, treatments.origin
        if origin is None or not treatments.only_block or not isinstance(sampling, AtRate):
            return None
        (phase,) = model.arms[0].phases
        scope = scope_of(model.genes, origin, [phase])
        count = len(scope.free)
        if count > _MOST_GENES or sampling.law.stages * len(treatments) << count > _MOST_VALUES:
            return None
        observation = (phase.observation if sampling.observed else None) or Constant(1)
        space = GenotypeList(scope, all_genotypes(count))
        rates = np.asfortranarray(
            Rates.of(scope, phase, observation).at(space.present, complete=True)
        )
        if not rates[:, -1].all():  # Some tumours may never be sampled.
            return None
        strata = [(1.0, rates)]
        if model.covariates:  # Scaling the rates is quicker than making each branch's anew.
            genes, factors = (*scope.free, *scope.exits), model.covariates.factors
            strata = [
                (share, rates * [*(1 if g in phase.replaced else own.get(g, 1) for g in genes), 1])
                for share, own in zip(model.covariates.shares, factors, strict=True)
            ]
        column = {gene: column for column, gene in enumerate(scope.genes)}
        blocked = treatments.targets[:, [column[gene] for gene in (*scope.free, *scope.exits)]]
        chances = None
        if not model.clock.has_time:
            mechanisms = [(gene, phase.mechanisms[gene]) for gene in (*scope.free, *scope.exits)]
            chances = Rates(scope, mechanisms, of_genes=False).at(space.present, complete=True)
            for (gene, _), own in zip(mechanisms, chances.T, strict=True):
                require_probabilities(gene, own)
        return cls(space, strata, ~blocked.T, sampling.law, chances)

    def frequencies(self) -> Floats:
        """A row for each genotype and a column for each treatment."""
        if self.chances is not None:
            return self._products(self.chances)
        seen = (
            self._swept(rates, weight * share, rate * rates[:, -1], self.law.stages)
            for weight, rates in self.strata
            for share, rate in self.law.classes
        )
        return reduce(np.add, seen)

    def hitting(self) -> Floats:
        """A row for each genotype and a column for each treatment."""
        return reduce(np.add, (self._swept(rates, w, np.zeros(0), 1) for w, rates in self.strata))

    def _products(self, chances: Floats) -> Floats:
        """Without time, a frequency is the product of each gene's chance of its state."""
        present = np.zeros(chances.shape, dtype=bool)
        present[:, : self.space.present.shape[1]] = self.space.present
        with np.errstate(divide="ignore"):
            logs = np.log(np.where(present, chances, 1 - chances).clip(0, 1)).clip(LOG_ZERO)
        return np.exp(logs @ self.is_open) * ~(present @ ~self.is_open)

    def _swept(self, rates: Floats, share: float, sampled: Floats, stages: int) -> Floats:
        treatments = self.is_open.shape[1]
        reached = np.zeros((self.space.size, stages * treatments))
        reached[0, :treatments] = share
        gates = np.ascontiguousarray(np.tile(self.is_open, stages), dtype=float)
        _sweep(rates, gates, len(self.space.scope.free), treatments, sampled, reached)
        return reached[:, :treatments]


@kernel
def _sweep(
    rates: Floats, gates: Floats, genes: int, treatments: int, sampled: Floats, reached: Floats
) -> None:
    """Pass on the chance of reaching each genotype, which has a column for each stage and
    treatment. With `sampled`, the rate at which a stage ends, the first columns keep the chance
    that the last stage ends there.
    """
    width = reached.shape[1]
    wait, onward, stay = np.empty(treatments), np.empty(treatments), np.empty(width)
    for x in range(len(reached)):
        ending = sampled[x] if len(sampled) else 0.0
        wait[:] = ending
        for event in range(len(gates)):
            rate = rates[x, event]
            if rate > 0:
                for t in range(treatments):
                    wait[t] += rate * gates[event, t]
        for t in range(treatments):
            wait[t], onward[t] = 1 / wait[t] if wait[t] > 0 else 0.0, 0.0
        for first in range(0, width, treatments):
            for t in range(treatments):
                column = np.uint64(first + t)
                stay[column] = (reached[x, column] + onward[t]) * wait[t]
                onward[t] = stay[column] * ending
        for gene in range(genes):
            rate = rates[x, gene]
            if rate > 0:
                after = np.uint64(x + (1 << (genes - 1 - gene)))
                for t in range(width):
                    reached[after, t] += stay[t] * (rate * gates[gene, t])
        if len(sampled):
            for t in range(treatments):
                reached[x, t] = onward[t]
