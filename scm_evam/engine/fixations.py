"""The gains in fitness behind the rates of fixation, as arrays over a scope's free genes."""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np

from scm_evam.engine import fixation_kernels
from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.mechanisms import Epistasis, Fixation


class Fixations:
    """z_k(x) = gains[-1, k] + Σ_g gains[g, k] x_g + weights[k] · (residual(x + k) − residual(x)).

    z is in units of the drift. It is 0, so that φ is 1, for a variable that is not among `terms`.
    """

    def __init__(
        self, scope: Scope, fitness: Epistasis, terms: Mapping[int, Fixation], variables: int
    ) -> None:
        self.scope, self.residual = scope, fitness.residual
        # The genes that have no bearing on fitness share one more position, whose effects are 0.
        position, outside = fitness.positions, len(fitness.parents)
        self.of_free = np.array([position.get(gene, outside) for gene in scope.free], np.intp)
        self.held = np.array([gene in scope.held_genes for gene in fitness.parents] + [False])
        self.of_variables = np.full(variables, outside)
        boosts, self.weights = np.zeros((2, variables))
        for k, term in terms.items():
            self.of_variables[k] = position.get(term.gene, outside)
            boosts[k], self.weights[k] = term.boost, 1 / term.drift
        pairwise = np.zeros((outside + 1, outside + 1))
        pairwise[:-1, :-1] = fitness.pairwise
        pairwise = pairwise.take(self.of_variables, axis=1)
        first = np.append(fitness.additive, 0)[self.of_variables] + boosts + self.held @ pairwise
        self.gains = np.vstack([pairwise[self.of_free], first]) * self.weights

    def chances(self, present: Bools) -> Floats:
        """φ(z) for each genotype (row) and variable (column)."""
        z = np.empty((len(present), len(self.weights)))
        fixation_kernels.fill_gains(np.array(present, order="C"), self.landscape, z)
        fixation_kernels.to_chances(z.reshape(-1))
        return z

    @cached_property
    def landscape(self) -> tuple[Array, ...]:
        """For kernels: `gains`, the word of each free gene and last the key of what is held, the
        word of each variable, `weights`, and the hash table of residuals.
        """
        words, table = _random_words(len(self.held)), self.residual
        size = 0 if table is None else 4 << len(table.values).bit_length()
        slots, heights = np.zeros(size, np.uint64), np.zeros(size)
        if table is not None:
            values = table.values - table.default
            fixation_kernels.fill_slots(table.genotypes, values, words, slots, heights)
        key = np.append(words[self.held], words[-1]).sum()
        words = np.append(words[:-1], np.uint64(0))
        free, steps = np.append(words[self.of_free], key), words[self.of_variables]
        return self.gains, free, steps, self.weights, slots, heights


@cache
def _random_words(count: int) -> Array:
    return np.random.default_rng(0).integers(1, 1 << 64, count, dtype=np.uint64)
