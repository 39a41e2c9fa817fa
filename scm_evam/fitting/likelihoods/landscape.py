"""The likelihood of a fitness landscape, on which a step has the rate μ_g · φ(z).

φ(z) = z / (1 − exp(−z)) is Kimura's, and z is the gain in log fitness, in units of the drift.
"""

from typing import NamedTuple, Self

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.fitting.likelihoods.joint import Joint, Ordered
from scm_evam.fitting.likelihoods.kernels import hand_on, slopes
from scm_evam.fitting.likelihoods.ordered import Observations
from scm_evam.fitting.likelihoods.passes import UNCUT
from scm_evam.model.genotypes import Floats, Ints, as_keys, find

_AT_ONCE = 16


class Places(NamedTuple):
    """Where some `genotypes` are in the down-sets, and the `cells` and `ends` of their steps."""

    genotypes: Ints
    cells: Ints
    ends: Ints

    @classmethod
    def of(cls, kind: Observations, sets: DownSets) -> Self | None:
        """None unless the down-sets hold all the genotypes of these trees or pairs."""
        places = find(as_keys(sets.genotypes()), kind.states.genotypes)
        if (places < 0).any():
            return None
        row = np.full(len(sets), -1)
        row[places] = np.arange(len(places))
        steps = row[sets.source] >= 0
        cells = row[sets.source] * sets.genes + sets.gene
        return cls(places, cells[steps], sets.target[steps].astype(np.intp))


class LandscapeLikelihood(Joint):
    """Call it once `additive`, `pairwise`, `residual` and `mutation` (μ) have been filled in.

    `residual` has a term for each genotype of the down-sets. The derivatives are left in the arrays
    `by_additive`, `by_pairwise`, `by_residual` and `by_log_mutation`; an entry of `by_pairwise`
    counts only the effect of its row on its column.
    """

    def __init__(self, sets: DownSets, cut: int = UNCUT, ordered: Ordered | None = None) -> None:
        super().__init__(sets, cut, ordered)
        self.places = [Places.of(kind, sets) for kind in self.ordered.kinds]
        width = (sets.genes + 3) // 4 * 4  # Whole vectors.
        self.additive, self.mutation, self.by_additive, self.by_log_mutation = np.zeros((4, width))
        self.pairwise, self.by_pairwise = np.zeros((2, sets.genes, width))
        self.residual, self.by_residual = np.zeros((2, len(sets)))
        self._rates = np.empty((0, 0))

    def __call__(self, counts: Floats) -> float:
        by_parameter = self.by_additive, self.by_pairwise, self.by_residual, self.by_log_mutation
        for slope in by_parameter:
            slope.fill(0)
        value = self._of_samples(counts, by_parameter) if self.has_samples else 0.0
        for kind, places in zip(self.ordered.kinds, self.places, strict=True):
            value += self._in_order(kind, places, counts)
        return value

    def _in_order(self, kind: Observations, places: Places | None, counts: Floats) -> float:
        genes, residual = self.sets.genes, self.residual
        z = kind.present @ self.pairwise[:, :genes] + self.additive[:genes]
        if places:
            z -= residual[places.genotypes, None]
            z.ravel()[places.cells] += residual[places.ends]
        rates, by_gain = np.empty((2, *z.shape))
        scale, exp_minus_z = np.tile(self.mutation[:genes], len(z)), np.exp(np.minimum(-z, 400))
        _fixation(z.ravel(), exp_minus_z.ravel(), scale, rates.ravel(), by_gain.ravel())
        value, by_rate = self.observe(kind, rates, counts)
        by_gain *= by_rate
        self.by_additive[:genes] += by_gain.sum(axis=0)
        self.by_pairwise[:, :genes] += kind.present.T @ by_gain
        self.by_log_mutation[:genes] += np.einsum("xg,xg->g", by_rate, rates)
        if places:
            self.by_residual[places.genotypes] -= by_gain.sum(axis=1)
            self.by_residual += np.bincount(places.ends, by_gain.take(places.cells), len(residual))
        return value

    def _of_samples(self, counts: Floats, by_parameter: tuple[Floats, ...]) -> float:
        sets = self.sets
        if not self._rates.size:
            self._rates = np.empty((2, len(sets), len(self.additive)))
        steps = sets.depth, sets.last, sets.first, sets.target, sets.gene, self._rates
        fitness = self.additive, self.pairwise, self.residual
        _rates(*steps, self.cut, *fitness, self.mutation, self.rate, self.leaving)
        value = self.run(counts)
        _gradient(*steps, self.p, self.v, *by_parameter)
        return value

    def __getstate__(self) -> dict[str, object]:
        """A worker is not sent the largest working array."""
        return vars(self) | {"_rates": np.empty((0, 0))}


@kernel
def _rates(
    depth: Array,
    last: Array,
    first: Array,
    target: Array,
    gene: Array,
    rates: Array,
    cut: int,
    additive: Array,
    pairwise: Array,
    residual: Array,
    mutation: Array,
    rate: Array,
    leaving: Array,
) -> None:
    """Fill `rates[0]` with each gene's rate in each genotype, and `rates[1]` with its slope by z.

    exp(−z) is a product over the genes present, so no step takes an exponential.
    """
    genes, width = pairwise.shape
    gain, fall, open_ = np.empty((3, genes + 1, width))
    # In loops, since numba takes seconds to compile the assignment of a whole row.
    factors, lowness = np.empty((genes, width)), np.empty(len(residual))
    for k in range(width):
        gain[0, k], fall[0, k], open_[0, k] = additive[k], np.exp(-additive[k]), mutation[k]
        for acting in range(genes):
            factors[acting, k] = np.exp(-pairwise[acting, k])
    for x in range(len(residual)):
        lowness[x] = np.exp(-residual[x]) if residual[x] else 1.0
    # The divisions of many genotypes are done in one loop, which becomes vector instructions.
    z, exp_minus_z, scale = np.empty((3, _AT_ONCE, width))
    for begin in range(0, len(depth), _AT_ONCE):
        end = min(begin + _AT_ONCE, len(depth))
        for x in range(np.uint64(begin), np.uint64(end)):
            level, row = depth[x], x - np.uint64(begin)
            if x > 0:
                above, gained = np.uint32(level - 1), last[x]
                for k in range(width):
                    gain[level, k] = gain[above, k] + pairwise[gained, k]
                    fall[level, k] = fall[above, k] * factors[gained, k]
                    open_[level, k] = open_[above, k]
                open_[level, gained] = 0
            height, highness, followed = residual[x], 1 / lowness[x], level != cut
            for k in range(width):
                z[row, k], exp_minus_z[row, k] = gain[level, k] - height, fall[level, k] * highness
                scale[row, k] = open_[level, k] * followed
            for step in range(first[x], first[x + 1]):
                z[row, gene[step]] += residual[target[step]]
                exp_minus_z[row, gene[step]] *= lowness[target[step]]
        found = rates[0, begin:end].ravel(), rates[1, begin:end].ravel()
        _fixation(z.ravel(), exp_minus_z.ravel(), scale.ravel(), *found)
        for x in range(np.uint64(begin), np.uint64(end)):
            total = 1.0
            for k in range(width):
                total += rates[0, x, k]
            leaving[x] = total
            for step in range(first[x], first[x + 1]):
                rate[step] = rates[0, x, gene[step]]


@kernel
def _fixation(z: Array, exp_minus_z: Array, scale: Array, rate: Array, slope: Array) -> None:
    """scale · φ(z), and its derivative."""
    for k in range(len(rate)):
        bounded = exp_minus_z[k] if exp_minus_z[k] < 1e150 else 1e150
        inverse, is_neutral = 1 / (1 - bounded), abs(z[k]) < 1e-4
        chance = z[k] * inverse
        rate[k] = scale[k] * (1 + z[k] / 2 if is_neutral else chance)
        slope[k] = scale[k] * (0.5 if is_neutral else (1 - chance * bounded) * inverse)


@kernel
def _gradient(
    depth: Array,
    last: Array,
    first: Array,
    target: Array,
    gene: Array,
    rates: Array,
    p: Array,
    v: Array,
    by_additive: Array,
    by_pairwise: Array,
    by_residual: Array,
    by_log_mutation: Array,
) -> None:
    genes, width = by_pairwise.shape
    sums, added = np.zeros((genes + 1, width)), np.zeros(genes + 1, np.uint32)
    by_rate, by_leaving = slopes(first, target, p, v)
    for x in range(len(depth)):
        level, by_any, total = depth[x], by_leaving[x], 0.0
        added[level] = last[x]
        for k in range(width):
            sums[level, k] = by_any * rates[1, x, k]
            total += by_any * rates[1, x, k]
            by_log_mutation[k] += by_any * rates[0, x, k]
        for step in range(first[x], first[x + 1]):
            k = gene[step]
            by_gain = by_rate[step] * rates[1, x, k]
            sums[level, k] += by_gain
            total += by_gain
            by_log_mutation[k] += by_rate[step] * rates[0, x, k]
            by_residual[target[step]] += sums[level, k]
        by_residual[x] -= total
        hand_on(level, depth[x + 1] if x + 1 < len(depth) else 1, added, sums, by_pairwise)
    for k in range(width):
        by_additive[k] = sums[0, k]
