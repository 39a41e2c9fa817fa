"""All the treatments of a small model in one sweep, where they only block genes.

Building a chain for each target costs a hundred times more than sweeping it, and an ensemble has
thousands of them.
"""

from dataclasses import dataclass

import numpy as np

from scm_evam.analysis.treatments import Treatments
from scm_evam.engine.exact.chain import ScopeOf
from scm_evam.engine.exact.sparse import GenotypeList
from scm_evam.engine.jit import kernel
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats, all_genotypes
from scm_evam.model.mechanisms import Constant
from scm_evam.model.sampling_times import AtRate, Sampling

_MOST_GENES, _MOST_VALUES = 14, 1 << 22


@dataclass(frozen=True, eq=False)
class BlockedChains:
    """`rates` has a row for each genotype of the `space`, and a column for each gene, each leak
    and the observation. `is_open` has a row for each of those and a column for each treatment.
    """

    space: GenotypeList
    rates: Floats
    is_open: Bools

    @classmethod
    def of(
        cls, treatments: Treatments, sampling: Sampling, scope_of: ScopeOf = Scope.of
    ) -> "BlockedChains | None":
        """None where this shortcut does not apply."""
        model, origin = treatments.model, treatments.origin
        if origin is None or not treatments.only_block or not isinstance(sampling, AtRate):
            return None
        (phase,) = model.branches[0].phases
        scope = scope_of(model.genes, origin, [phase])
        count = len(scope.free)
        if count > _MOST_GENES or len(treatments) << count > _MOST_VALUES:
            return None
        observation = Constant(1) if sampling.rate else phase.observation or Constant(1)
        space = GenotypeList(scope, all_genotypes(count))
        rates = Rates.of(scope, phase, observation).at(space.present, complete=True)
        rates[:, -1] *= sampling.rate or 1
        if not rates[:, -1].all():  # Some tumours may never be sampled.
            return None
        column = {gene: column for column, gene in enumerate(scope.genes)}
        blocked = treatments.targets[:, [column[gene] for gene in (*scope.free, *scope.exits)]]
        return cls(space, rates, np.vstack([~blocked.T, np.ones(len(blocked), dtype=bool)]))

    def frequencies(self) -> Floats:
        """A row for each genotype and a column for each treatment."""
        return self._swept(self.rates, self.is_open, self.rates[:, -1].copy())

    def hitting(self) -> Floats:
        """A row for each genotype and a column for each treatment."""
        return self._swept(self.rates[:, :-1], self.is_open[:-1], np.zeros(0))

    def _swept(self, rates: Floats, is_open: Bools, sampled: Floats) -> Floats:
        reached = np.zeros((self.space.size, is_open.shape[1]))
        reached[0] = 1
        gates = np.ascontiguousarray(is_open, dtype=float)
        _sweep(np.asfortranarray(rates), gates, len(self.space.scope.free), sampled, reached)
        return reached


@kernel
def _sweep(rates: Floats, gates: Floats, genes: int, sampled: Floats, reached: Floats) -> None:
    """Pass on the chance of reaching each genotype. With `sampled`, keep that of ending there."""
    treatments = reached.shape[1]
    leaving, stay = np.empty(treatments), np.empty(treatments)
    for x in range(len(reached)):
        leaving[:] = 0
        for event in range(rates.shape[1]):
            rate = rates[x, event]
            if rate > 0:
                for t in range(treatments):
                    leaving[t] += rate * gates[event, t]
        for t in range(treatments):
            stay[t] = reached[x, t] / leaving[t] if leaving[t] > 0 else 0.0
        for gene in range(genes):
            rate = rates[x, gene]
            if rate > 0:
                after = np.uint64(x + (1 << (genes - 1 - gene)))
                for t in range(treatments):
                    reached[after, t] += stay[t] * (rate * gates[gene, t])
        if len(sampled):
            for t in range(treatments):
                reached[x, t] = stay[t] * sampled[x]
