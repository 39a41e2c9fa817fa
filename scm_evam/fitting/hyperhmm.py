"""HyperHMM: a free weight for every step of the hypercube, by expectation maximisation."""

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.machine import require_memory
from scm_evam.fitting.fitted import Fitted
from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.fitting.likelihoods.kernels import reweigh
from scm_evam.fitting.likelihoods.passes import Passes
from scm_evam.model.families import stepped_table
from scm_evam.model.genotypes import Floats
from scm_evam.model.walks import without_residue

# The model is a table with a row for each of these.
MOST_GENOTYPES = 300_000
_MOST_ROUNDS, _ITERATIONS_A_ROUND = 400, 25
_LEAPS, _LONGEST_LEAP = 4.0 ** np.arange(2, 10), 2.0
# The gain in log-likelihood of one round at which EM has converged.
_TOLERANCE = 1e-6
# A step is on its way to 0 if its weight, and the samples that take it, are both under these.
_FAINT_WEIGHT, _FAINT_SAMPLES = 5e-3, 0.02


def fit_hyperhmm(cohort: Cohort, seed: int) -> Fitted:
    """Maximise the probability that the walk visits each sample, from uniform weights."""
    walk = _Walk(cohort)
    converged = walk.climb()
    walk.prune()
    sets = walk.sets
    weights = np.zeros((len(sets), sets.genes))
    weights[walk.source, sets.gene] = walk.weight
    genotypes, weights = without_residue(sets.genotypes(), weights, cohort.genotypes, residue=0)
    step_weights = cohort.step_weights
    # A walk stays at a genotype with no row, where it can be sampled after any later step too.
    is_end = np.bincount(walk.source, walk.weight, len(sets))[sets.observed] == 0
    steps = sets.depth[sets.observed]
    sampled = np.where(is_end, np.cumsum(step_weights[::-1])[::-1][steps], step_weights[steps])
    visits = walk.expect()
    model = stepped_table("hyperhmm", cohort.genes, genotypes, weights, step_weights)
    details = {"log_likelihood_given_steps": visits, "iterations": walk.iterations}
    return Fitted(model, {}, visits + float(cohort.counts @ np.log(sampled)), converged, details)


class _Walk:
    """The weights of the steps that lead to some sample. All others are 0 after one iteration."""

    def __init__(self, cohort: Cohort) -> None:
        self.sets = sets = DownSets.of(cohort.genotypes, "HyperHMM", MOST_GENOTYPES)
        require_memory(50 * len(sets) * sets.genes, "the table of a HyperHMM", "use fewer genes")
        self.counts = cohort.counts
        self.source = sets.source
        self.weight = 1 / (sets.genes - sets.depth[self.source].astype(float))
        self.passes = Passes(sets)
        (self.p,), (self.v,) = self.passes.p, self.passes.v
        self.iterations = 0

    def expect(self) -> float:
        """The E step, which also gives the log-likelihood."""
        return self._expect(self.sets.first, self.sets.target, self.weight)

    def _expect(self, first: Array, target: Array, weight: Floats) -> float:
        return self.passes.run_on(first, target, weight, self.counts)

    def climb(self) -> bool:
        """Iterate, and say whether that converged. Each round lists only the steps still alive."""
        value = -np.inf
        for _ in range(_MOST_ROUNDS):
            alive = np.flatnonzero(self.weight)
            first = np.searchsorted(alive, self.sets.first).astype(np.uint32)
            target, weight = self.sets.target[alive], self.weight[alive]
            for _ in range(_ITERATIONS_A_ROUND):
                self._expect(first, target, weight)
                earlier = weight.copy()
                reweigh(first, target, weight, self.p, self.v)
            self.iterations += _ITERATIONS_A_ROUND
            before = value
            value, self.weight[alive] = self._leap(first, target, weight, earlier)
            if value - before < _TOLERANCE:
                return True
        return False

    def _leap(
        self, first: Array, target: Array, weight: Floats, earlier: Floats
    ) -> tuple[float, Floats]:
        """Repeat the last iteration's factors many times over, as far as the likelihood rises.

        If one sample in thousands tells two routes apart, EM alone takes thousands of iterations.
        """
        drift = np.log(np.divide(weight, earlier, out=np.ones(len(weight)), where=weight > 0))
        source = np.repeat(np.arange(len(self.sets)), np.diff(first))
        best = self._expect(first, target, weight), weight
        for length in _LEAPS:
            moved = weight * np.exp((length * drift).clip(-_LONGEST_LEAP, _LONGEST_LEAP))
            np.divide(moved, np.bincount(source, moved)[source], out=moved, where=moved > 0)
            if not (value := self._expect(first, target, moved)) > best[0]:
                break
            best = value, moved
        return best

    def prune(self) -> None:
        """Set to 0 the weights that EM would take for ever to bring there, and converge again."""
        samples_limit = _FAINT_SAMPLES
        while True:
            before, kept = self.expect(), self.weight.copy()
            taken = self.p[self.source] * kept * self.v[self.sets.target]
            faint = (kept > 0) & (kept < _FAINT_WEIGHT) & (taken < samples_limit)
            if not faint.any():
                return
            self.weight[faint] = 0
            if np.isfinite(self.expect()):
                self.climb()
            if not self.expect() > before - 1e-3:
                # Some sample's many routes were all faint, so ask for less.
                self.weight, samples_limit = kept, samples_limit / 10
