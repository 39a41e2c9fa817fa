"""The search for the MHN of one penalty."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.engine.machine import progress
from scm_evam.fitting.likelihoods.pairwise import Pairwise
from scm_evam.fitting.optimiser import Maximum, maximise
from scm_evam.model.genotypes import Bools, Floats

FEW_STARTS = 3
# Tolerances, for each of up to 1,000 samples. A quick search compares rough optima.
_ROUGH, _FINE = 3e-5, 1e-8
_NEVER = -40.0


class Problem:
    """The penalised likelihood of some counts, in coordinates that suit the optimiser.

    In place of a base rate stands the rate at a typical moment of gaining the gene. That is nearly
    independent of the effects, which halves the iterations and leaves the penalty as it is.
    """

    def __init__(
        self, likelihood: Pairwise, genotypes: Bools | Floats, counts: Floats, observation: bool
    ) -> None:
        self.likelihood, self.counts, self.size = likelihood, counts, float(counts.sum())
        self.shape = (genotypes.shape[1], genotypes.shape[1] + observation)
        samples = counts * likelihood.ordered.is_sample
        gains, waits, after = likelihood.ordered.tally(counts, genotypes.shape[1])
        together = (genotypes.T * samples) @ genotypes + 2 * after
        carriers, lacking = together.diagonal() + gains, samples.sum() - together.diagonal() + waits
        odds = np.log((carriers + 0.5) / (lacking + 0.5))
        self.is_never_gained = carriers == 0
        self.independence = self.laid_out(0.0, np.where(carriers > 0, odds, _NEVER), 0.0)
        self.penalised = self.laid_out(1.0, 0.0, 1.0)
        self.curvature = self.laid_out(together / 2, carriers, carriers) + 1
        self.typical = self.laid_out(together / (2 * carriers + 1e-9), 0.0, 0.0).reshape(self.shape)

    def laid_out(
        self, effects: Floats | float, base: Floats | float, observation: Floats | float
    ) -> Floats:
        """A value for each parameter, from those for each kind."""
        filled = np.empty(self.shape)
        filled[:, -1] = observation
        filled[:, : len(filled)] = effects
        np.fill_diagonal(filled, base)
        return filled.ravel()

    def logs(self, point: Floats) -> Floats:
        """The log parameters: a row for the acting gene, a column for the affected one."""
        logs = point.copy()
        _to_base_rates(self.typical, logs)
        return logs.reshape(self.typical.shape)

    def solve(self, penalty: float, start: Floats, tolerance: float) -> Maximum:
        """The local optimum near `start`."""
        weights = penalty * self.size * self.penalised
        variance = 1 / (self.curvature + weights)
        smooth = partial(self.evaluate, counts=self.counts)
        return maximise(smooth, start, weights, variance, tolerance * min(self.size, 1000))

    def search(self, penalty: float, starts: int, seed: int) -> Maximum:
        """The best of several local optima: "A helps B" and "B helps A" often fit about as well."""
        origins = progress(itertools.islice(self._starts(penalty, seed), starts), "Fitting", starts)
        tolerance = _ROUGH if 1 < starts <= FEW_STARTS else _FINE
        found = (self.solve(penalty, start, tolerance) for start in origins)
        best = max(found, key=lambda optimum: round(optimum.objective, 3))
        last = self.solve(penalty, best.point, _FINE)
        return last._replace(iterations=best.iterations + last.iterations)

    def _starts(self, penalty: float, seed: int) -> Iterator[Floats]:
        """Independence, the fits of a stronger and of a weaker penalty, then random effects."""
        yield self.independence
        for factor in (6, 1 / 8):
            yield self.solve(factor * penalty, self.independence, _ROUGH).point
        rng = np.random.default_rng(seed)
        while True:
            yield self.independence + self.penalised * rng.normal(0, 0.5, len(self.penalised))

    def evaluate(self, point: Floats, counts: Floats) -> tuple[float, Floats]:
        value, gradient = self.likelihood(self.logs(point), counts)
        _at_typical_rates(self.typical, gradient)
        return value, gradient


@kernel
def _to_base_rates(typical: Array, point: Array) -> None:
    genes, width = typical.shape
    for acting in range(genes):
        for gene in range(genes):
            point[gene * width + gene] -= typical[acting, gene] * point[acting * width + gene]


@kernel
def _at_typical_rates(typical: Array, gradient: Array) -> None:
    """The chain rule for `_to_base_rates`."""
    genes, width = typical.shape
    for acting in range(genes):
        for gene in range(genes):
            gradient[acting * width + gene] -= typical[acting, gene] * gradient[gene * width + gene]
