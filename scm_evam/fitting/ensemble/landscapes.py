"""Fitness landscapes as candidates: their parameters, their priors, and the model that they make.

    F(x) = Σ a_g x_g + Σ b_gh x_g x_h + e(x),   q_g(x) = μ_g · r · w · φ((F(x + g) − F(x)) / w)

A point lists a, log μ, log r, b, and the terms that make e. F is in units of a typical advantage.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact.sweeps import Array, sweep, sweep_back
from scm_evam.engine.jit import kernel
from scm_evam.fitting.ensemble.prepared import Prepared
from scm_evam.fitting.likelihoods.landscape import LandscapeLikelihood
from scm_evam.fitting.priors import Prior
from scm_evam.model.clocks import Timed
from scm_evam.model.genotypes import FITNESS, Floats
from scm_evam.model.mechanisms import Mechanism, Table
from scm_evam.model.mechanisms.epistasis import Epistasis, Fixation
from scm_evam.model.sampling_law import SamplingLaw

# The mean size of a selection coefficient, as in App. A.3. A cohort cannot tell it.
SELECTION = 0.01
_WIDE = 3.0


@dataclass(frozen=True)
class Terrain:
    """A prior on landscapes: the sd of b, of log μ and of e, and the drift w.

    With `sparse_pairs` or `sparse_triples`, most such terms are 0, and e is a sum over triples.
    """

    name: str
    pairs: float = _WIDE
    mutation: float = 0.5
    roughness: float = 0.0
    drift: float = 0.2
    sparse_pairs: float = 0.0
    sparse_triples: float = 0.0

    @property
    def has_residual(self) -> bool:
        return bool(self.roughness or self.sparse_triples)


class Landscapes:
    """The landscapes of one terrain, for one cohort."""

    family = "landscape"
    log_prior = 0.0
    # A refit stops at the edge of what the data rule out, so plain draws give too narrow a spread.
    spread = 1.5
    tolerance = 0.15
    has_many_optima = False

    def __init__(self, data: Prepared, likelihood: LandscapeLikelihood, terrain: Terrain) -> None:
        self.data, self.likelihood, self.terrain, self.name = (
            data,
            likelihood,
            terrain,
            terrain.name,
        )
        sets, size, (gains, waits, _) = data.sets, data.cohort.size, data.tally
        carriers = data.cohort.counts @ data.expected + gains
        trials = size - data.cohort.counts @ ~data.cohort.is_sample + gains + waits
        genes, self._pairs = sets.genes, np.tril_indices(sets.genes, -1)
        frequencies = (carriers + 0.5) / (trials + 1)
        # An advantage is measured at a typical moment of gaining the gene, and not in the wild
        # type. It then hardly depends on b, which suits both the prior and the optimiser.
        self._typical = frequencies / 2
        self._terms = np.flatnonzero(
            sets.depth == 3 if terrain.sparse_triples else np.full(len(sets), terrain.has_residual)
        )
        # A triple of x lies in |x| − 3 of the genotypes just below it, so a sweep sums the triples.
        self._summing = np.ones(len(sets.target)), np.maximum(sets.depth - 3.0, 1)
        self.log_rates = np.arange(genes, 2 * genes)
        speed = np.log(frequencies.sum() / (1 - frequencies).sum())
        self.prior = Prior.of(
            (np.ones(genes), 1.2, 0),
            (np.zeros(genes), terrain.mutation, 0),
            (np.array([speed]), 0.4, 0),
            (np.zeros(len(self._pairs[0])), terrain.pairs, terrain.sparse_pairs),
            (np.zeros(len(self._terms)), terrain.roughness or _WIDE, terrain.sparse_triples),
        )
        visits = self._visits(data.cohort.counts)
        self._is_passed = visits > 0
        self.curvature = np.concatenate(
            [
                carriers + size / 20,
                carriers,
                [carriers.sum() / 3],
                data.together[self._pairs] / 2 + carriers.mean() / 40,
                1.5 * visits[self._terms],
            ]
        )

    def learn_from(self, counts: Floats) -> None:
        """Give e only to the genotypes below these samples.

        A term below a held-out sample would tell the fit which genotypes are going to be seen.
        """
        if self.terrain.has_residual:
            self._is_passed = self._visits(counts) > 0

    def __call__(self, point: Floats, counts: Floats) -> tuple[float, Floats]:
        likelihood, sets, drift = self.likelihood, self.data.sets, self.terrain.drift
        self._fill(point)
        value = likelihood(counts)
        by_residual = likelihood.by_residual * self._is_passed
        if self.terrain.sparse_triples:
            sweep_back(sets.first, sets.target, *self._summing, by_residual)
        slopes = likelihood.by_additive, likelihood.by_log_mutation, likelihood.by_pairwise
        return value, _gradient(self._typical, drift, self._terms, *slopes, by_residual)

    def mechanisms(
        self, point: Floats, genes: tuple[str, ...], unseen: Mapping[str, float]
    ) -> dict[str, Mechanism]:
        """`unseen` are the rates of further genes, which have no bearing on fitness."""
        self._fill(point)
        likelihood, count = self.likelihood, len(genes)
        additive, pairwise = likelihood.additive[:count], likelihood.pairwise[:, :count]
        residual = likelihood.residual
        drift = SELECTION / self._mean_gain(additive, pairwise, residual)
        table = None
        if residual.any():
            listed = residual != 0
            table = Table(genes, self.data.subsets[listed], drift * residual[listed])
        fitness = Epistasis(genes, drift * additive, drift * pairwise, table)
        rates = dict(zip(genes, likelihood.mutation.tolist(), strict=False)) | dict(unseen)
        fixations = {g: Fixation(g, fitness, rate / drift, drift) for g, rate in rates.items()}
        return {**fixations, FITNESS: fitness}

    def clock(self, point: Floats, genes: tuple[str, ...], law: SamplingLaw | None) -> Timed:
        return Timed(sampling_law=law)

    def _fill(self, point: Floats) -> None:
        likelihood, sets = self.likelihood, self.data.sets
        arrays = likelihood.additive, likelihood.mutation, likelihood.pairwise, likelihood.residual
        _unpack(point, self._typical, self.terrain.drift, self._terms, *arrays)
        if self.terrain.sparse_triples:
            sweep(sets.first, sets.target, *self._summing, likelihood.residual)
        likelihood.residual *= self._is_passed

    def _mean_gain(self, additive: Floats, pairwise: Floats, residual: Floats) -> float:
        """The mean size of a step's gain, over the genotypes that tumours can have passed."""
        sets, subsets = self.data.sets, self.data.subsets
        gains = additive + subsets @ pairwise - residual[:, None]
        gains[sets.source, sets.gene] += residual[sets.target]
        return float(np.abs(gains[~subsets]).mean())

    def _visits(self, counts: Floats) -> Floats:
        """How many samples pass each genotype, or have each triple, if all orders are alike."""
        sets = self.data.sets
        sample, place, _ = self.data.readings
        visits = np.zeros(len(sets))
        np.add.at(visits, place, (counts / np.bincount(sample))[sample])
        for kind, places in zip(self.data.ordered.kinds, self.likelihood.places, strict=True):
            if places:
                np.add.at(visits, places.genotypes[kind.states.newest], kind.visits(counts))
        shares = 1 / np.maximum(
            sets.depth[sets.target] - 3.0 * bool(self.terrain.sparse_triples), 1
        )
        sweep_back(sets.first, sets.target, shares, np.ones(len(sets)), visits)
        return visits


@kernel
def _unpack(
    point: Array,
    typical: Array,
    drift: float,
    terms: Array,
    additive: Array,
    mutation: Array,
    pairwise: Array,
    residual: Array,
) -> None:
    """From a point to the likelihood's arrays, which are in units of the drift."""
    genes = len(typical)
    place = 2 * genes + 1
    for g in range(genes):
        additive[g] = point[g] / drift
        mutation[g] = drift * np.exp(point[genes + g] + point[2 * genes])
        for h in range(g):
            pairwise[g, h] = pairwise[h, g] = point[place] / drift
            additive[g] -= typical[h] * pairwise[g, h]
            additive[h] -= typical[g] * pairwise[g, h]
            place += 1
    residual[:] = 0
    for k in range(len(terms)):
        residual[terms[k]] = point[place + k] / drift


@kernel
def _gradient(
    typical: Array,
    drift: float,
    terms: Array,
    by_additive: Array,
    by_log_mutation: Array,
    by_pairwise: Array,
    by_residual: Array,
) -> Array:
    """The chain rule for `_unpack`."""
    genes = len(typical)
    place = 2 * genes + 1
    gradient = np.zeros(place + genes * (genes - 1) // 2 + len(terms))
    for g in range(genes):
        gradient[g], gradient[genes + g] = by_additive[g] / drift, by_log_mutation[g]
        gradient[2 * genes] += by_log_mutation[g]
        for h in range(g):
            shifted = typical[h] * by_additive[g] + typical[g] * by_additive[h]
            gradient[place] = (by_pairwise[g, h] + by_pairwise[h, g] - shifted) / drift
            place += 1
    for k in range(len(terms)):
        gradient[place + k] = by_residual[terms[k]] / drift
    return gradient
