"""How far a cohort supports each candidate, by how well it predicts samples that were held out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from scm_evam.data.cohort import Cohort
from scm_evam.engine.machine import progress
from scm_evam.fitting.ensemble.candidates import Candidate
from scm_evam.model.genotypes import Floats

FOLDS = 3
_BOOTSTRAPS = 200
# Weights fall by e for so much held-out log-likelihood.
_SCALE, _HEDGED_SCALE = 2.0, 8.0
# In a large cohort a clear lead may only show which prior suits it. So up to this share of the
# weight, and half of it at so many samples, is spread more evenly. That widens the intervals, and
# hardly moves the mean.
_MOST_HEDGED, _HALF_HEDGED_SAMPLES = 0.25, 1000
# A candidate is dropped once it is this far behind, and by so many standard errors more.
_BEHIND, _ERRORS = 12.0, 2.0


@dataclass(frozen=True, eq=False)
class Weighed:
    candidate: Candidate
    weight: float
    held_out: float


class Contest:
    """Candidates predict one fold after another, and those that fall far behind go no further."""

    def __init__(self, cohort: Cohort, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._folds = cohort.folds(FOLDS, self._rng)
        self._counts = self._folds[self._folds > 0]
        self._logs: dict[Candidate, Floats] = {}

    def enter(self, candidates: Sequence[Candidate]) -> None:
        running = dict.fromkeys(candidates, np.zeros(0))
        for held in self._folds:
            for candidate in progress(list(running), "Trying candidates"):
                running[candidate] = np.append(
                    running[candidate], candidate.held_out(held)[held > 0]
                )
            running = self._without_stragglers(running)
        self._logs |= running

    def standing(self) -> list[Candidate]:
        """Those that finished, best first."""
        return sorted(self._logs, key=lambda candidate: -self.score(candidate))

    def score(self, candidate: Candidate) -> float:
        return float(self._logs[candidate] @ self._counts) + _SCALE * candidate.log_prior

    def weighed(self) -> list[Weighed]:
        """Weights fall exponentially with the score, and are averaged over resampled cohorts.

        A lead that a few samples make then counts for less than one that all of them share.
        """
        candidates = self.standing()
        logs = np.array([self._logs[candidate] for candidate in candidates])
        counts = self._rng.gamma(self._counts, size=(_BOOTSTRAPS, len(self._counts)))
        scores, priors = counts @ logs.T, [candidate.log_prior for candidate in candidates]
        sharp, hedged = scores / _SCALE + priors, scores / _HEDGED_SCALE
        share = _MOST_HEDGED / (1 + _HALF_HEDGED_SAMPLES / self._counts.sum())
        weights = [1 - share, share] @ softmax([sharp, hedged], axis=2).mean(axis=1)
        return list(map(Weighed, candidates, weights.tolist(), (logs @ self._counts).tolist()))

    def _without_stragglers(self, running: dict[Candidate, Floats]) -> dict[Candidate, Floats]:
        if not running:
            return running
        counts = self._counts[: len(next(iter(running.values())))]
        rivals = [logs[: len(counts)] for logs in (*running.values(), *self._logs.values())]
        leader = max(rivals, key=lambda logs: logs @ counts)

        def keeps_up(logs: Floats) -> bool:
            gaps = leader - logs
            return bool(gaps @ counts <= _BEHIND + _ERRORS * error_of_sum(gaps, counts))

        return {candidate: logs for candidate, logs in running.items() if keeps_up(logs)}


def error_of_sum(values: Floats, counts: Floats) -> float:
    """The standard error of a sum over samples, of which `counts` have each value."""
    deviations = values - values @ counts / max(counts.sum(), 1)
    return float(np.sqrt(deviations**2 @ counts))
