"""The likelihood of log-linear rates, for MHN, oMHN and HyperTraPS.

A likelihood is called with flat parameters and a count for each sample. It returns the logarithm
and its gradient. Parameters have a row for what acts and a column for the gene affected.
"""

import numpy as np

from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.fitting.likelihoods.joint import Joint, Ordered
from scm_evam.fitting.likelihoods.kernels import (
    exponentiate,
    pairwise_gradient,
    pairwise_rates,
)
from scm_evam.fitting.likelihoods.passes import UNCUT, Passes
from scm_evam.model.genotypes import Floats, as_numbers
from scm_evam.model.walks import EVERY_EDGE, acting_sets


class Pairwise(Joint):
    """Rates that are products of pairwise effects, with the log base rates on the diagonal.

    With `sampled` they compete with observation, as in an MHN; one more column of parameters then
    makes an oMHN. Without it, the likelihood is that of a HyperTraPS walk visiting the samples.
    """

    def __init__(
        self, sets: DownSets, sampled: bool, cut: int = UNCUT, ordered: Ordered | None = None
    ) -> None:
        super().__init__(sets, cut, ordered)
        width = (sets.genes + 4) // 4 * 4  # Whole vectors, with a column for the observation.
        self.factors = np.ones((sets.genes, width))
        self.rates = np.zeros((int(sets.depth.max()) + 1, width))
        self.rates[0, sets.genes] = sampled

    def __call__(self, parameters: Floats, counts: Floats) -> tuple[float, Floats]:
        genes = self.sets.genes
        logs = parameters.reshape(genes, -1)
        gradient = np.zeros(logs.shape)
        value = self._of_samples(logs, counts, gradient) if self.has_samples else 0.0
        for kind in self.ordered.kinds:
            # Without times, an oMHN is the MHN whose rates are divided by that of observation.
            is_divided = logs.shape[1] > genes and not kind.is_timed
            effects = logs[:, :genes] - logs[:, genes:] if is_divided else logs[:, :genes]
            rates = np.exp(kind.present @ effects + logs.diagonal())
            part, by_log_rate = self.observe(kind, rates, counts)
            by_log_rate *= rates
            by_effect = kind.present.T @ by_log_rate
            if is_divided:
                gradient[:, genes] -= by_effect.sum(axis=1)
            by_effect.flat[:: genes + 1] = by_log_rate.sum(axis=0)
            gradient[:, :genes] += by_effect
            value += part
        return value, gradient.ravel()

    def _of_samples(self, logs: Floats, counts: Floats, gradient: Floats) -> float:
        sets, factors, rates = self.sets, self.factors, self.rates
        depth, last, first, gene = sets.depth, sets.last, sets.first, sets.gene
        exponentiate(logs, factors, rates)
        shared = gene, self.cut, factors, rates
        pairwise_rates(depth, last, first, *shared, self.rate, self.leaving, self.seen)
        value = self.run(counts)
        passes = self.leaving, self.found, self.p, self.v
        pairwise_gradient(depth, last, first, sets.target, *shared, *passes, gradient)
        return value


class AnyOrder(Passes):
    """A HyperTraPS walk of any order, from a matrix of the log rates at every genotype."""

    sets: DownSets

    def __init__(self, sets: DownSets, order: int) -> None:
        super().__init__(sets)
        present = sets.genotypes()
        self.order = order
        self.absent = ~present
        self.complete = present.all(axis=1)
        self.source = sets.source
        self.cells = self.source * sets.genes + sets.gene
        if order == EVERY_EDGE:
            self.rows = as_numbers(present)
        else:
            self.acting = acting_sets(present, order).astype(float)

    def __call__(self, parameters: Floats, counts: Floats) -> tuple[float, Floats]:
        matrix = parameters.reshape(-1, self.sets.genes)
        rates = np.exp(self._log_rates(matrix)) * self.absent
        self.rate[:] = rates.ravel()[self.cells]
        self.leaving[:] = self.seen[:] = rates.sum(axis=1) + self.complete
        value = self.run(counts)
        (p,), (v,) = self.p, self.v
        slopes = rates * (self.found / self.leaving - p * v)[:, None]
        slopes.ravel()[self.cells] += p[self.source] * self.rate * v[self.sets.target]
        return value, self._by_parameter(slopes, matrix).ravel()

    def _log_rates(self, matrix: Floats) -> Floats:
        if self.order == EVERY_EDGE:
            return matrix[self.rows]
        return matrix.sum(axis=0) if self.order < 2 else self.acting @ matrix + matrix.diagonal()

    def _by_parameter(self, slopes: Floats, matrix: Floats) -> Floats:
        gradient = np.zeros(matrix.shape)
        if self.order == EVERY_EDGE:
            gradient[self.rows] = slopes
        elif self.order < 2:
            gradient += slopes.sum(axis=0)
        else:
            gradient = self.acting.T @ slopes
            np.fill_diagonal(gradient, slopes.sum(axis=0))
        return gradient
