"""The gains in fitness behind the rates of fixation, as arrays over a scope's free genes."""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np

from scm_evam.engine import fixation_kernels
from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.fixation_kernels import Landscape
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.mechanisms import Fixation
from scm_evam.model.mechanisms.epistasis import STEEPEST_FALL


class Fixations:
    """z_k(x) = gains[-1, k] + Σ_g gains[g, k] x_g + (residual(x + k) − residual(x)) / drift.

    z is in units of the drift. It is 0, so that φ is 1, for a variable that is not among `terms`.
    The terms share one fitness and one drift.
    """

    def __init__(self, scope: Scope, terms: Mapping[int, Fixation], variables: int) -> None:
        shared = next(iter(terms.values()))
        fitness, self.drift = shared.epistasis, shared.drift
        assert fitness is not None
        self.scope, self.residual = scope, fitness.residual
        # The genes that have no bearing on fitness share one more position, whose effects are 0.
        position, outside = fitness.positions, len(fitness.parents)
        self.of_free = np.array([position.get(gene, outside) for gene in scope.free], np.intp)
        self.held = np.array([gene in scope.held_genes for gene in fitness.parents] + [False])
        self.of_variables = np.full(variables, outside)
        boosts = np.zeros(variables)
        for k, term in terms.items():
            self.of_variables[k] = position.get(term.gene, outside)
            boosts[k] = term.boost
        pairwise = np.zeros((outside + 1, outside + 1))
        pairwise[:-1, :-1] = fitness.pairwise
        pairwise = pairwise.take(self.of_variables, axis=1)
        first = np.append(fitness.additive, 0)[self.of_variables] + boosts + self.held @ pairwise
        self.gains = np.vstack([pairwise[self.of_free], first]) / self.drift

    def chances(self, present: Bools, complete: bool = False) -> Floats:
        """φ(z) for each genotype (row) and variable (column). See `Rates.at` for `complete`."""
        if complete and not self.scope.exits:
            z = self._everywhere(present).T
        else:
            z = np.empty((len(present), len(self.of_variables)))
            fixation_kernels.fill_gains(np.array(present, order="C"), self.landscape, z)
        fixation_kernels.to_chances(z.ravel("K"))
        return z

    def _everywhere(self, present: Bools) -> Floats:
        """z with a row for each variable. In a whole cube, neighbours need no looking up."""
        z = self.gains[:-1].T @ present.T.astype(float) + self.gains[-1, :, None]
        if table := self.residual:
            heights = table.propensity(self.scope.columns(present, table.parents)) / self.drift
            for k in np.flatnonzero(self.of_variables < len(table.parents)).tolist():
                halves = heights.reshape(1 << k, 2, -1)
                z[k].reshape(halves.shape)[:, 0] += halves[:, 1] - halves[:, 0]
        return z

    def residuals(self) -> tuple[Bools, Floats]:
        """The genotypes that have one, over the genes of the fitness, and their part of z."""
        if not (table := self.residual):
            return np.zeros((0, len(self.held) - 1), dtype=bool), np.zeros(0)
        return table.genotypes, (table.values - table.default) / self.drift

    @cached_property
    def landscape(self) -> Landscape:
        """The arrays from which kernels find z for any one genotype."""
        words, (genotypes, values) = random_words(len(self.held)), self.residuals()
        entries = 1 + len(values) + int(np.count_nonzero(genotypes))
        size = 1 << min(entries.bit_length() + 1, len(words))
        slots, heads = np.zeros(size, np.uint64), np.zeros((size, 2), np.uint32)
        links, heights = np.zeros((entries, 2), np.uint32), np.empty((entries, 2))
        heights[0] = 0, 1
        spans = abs(self.gains).max(axis=1)
        spans[-1] += 2 * abs(values).max(initial=0)
        free = np.append(words[:-1], np.uint64(0))[self.of_free]
        free = np.append(free, np.append(words[self.held], words[-1]).sum())
        follows, variables = self.of_variables < len(words) - 1, np.full(len(words), -1)
        variables[self.of_variables] = np.arange(len(follows))
        table = slots, heads, links, heights
        landscape = Landscape(self.gains, falls_of(self.gains), spans, free, follows, *table)
        fixation_kernels.enter_residuals(genotypes.copy(), values, words, variables, landscape)
        return landscape


def falls_of(gains: Floats) -> Floats:
    """exp(−gains). Kernels use it only where it needed no clipping."""
    return np.exp(-gains.clip(-STEEPEST_FALL, STEEPEST_FALL))


@cache
def random_words(count: int) -> Array:
    return np.random.default_rng(0).integers(1, 1 << 64, count, dtype=np.uint64)
