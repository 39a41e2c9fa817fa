"""The search for a CBN's or H-ESBCN's structure: climb, change it at random, and climb again."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.machine import progress
from scm_evam.fitting import dags
from scm_evam.fitting.cbn.lattice import Lattice
from scm_evam.fitting.cbn.moves import all_moves, neighbours
from scm_evam.fitting.cbn.rates import RateFit, first_guess, fit_rates
from scm_evam.fitting.cbn.rough import RoughLikelihood

# The least gain in log-likelihood that the search heeds.
TOLERANCE = 0.01
RANDOM_MOVES = 3
EVERY_CHANGE = 1 << 20
# After this many climbs that found nothing better, the search begins again far away.
PATIENCE = 25
# The best peak is climbed once more, with a shortlist so many times as long.
LAST_LOOK = 8
# Best first is quickest, but always leads the same way. So some steps go in the order of chance.
SHUFFLED_STEPS = 0.5


class Scored(NamedTuple):
    score: float
    fit: RateFit


class Plan(NamedTuple):
    """A step of a climb tries the `shortlist` of the most promising changes. The search stops where
    it is after so many `tries`. A fit that oversteps the bound on errors pays `bound_price` for
    each mutation by which it does.
    """

    climbs: int
    shortlist: int = EVERY_CHANGE
    random_moves: int = RANDOM_MOVES
    tries: float = math.inf
    bound_price: float = 0.0


class Search:
    """Maximises the log-likelihood less `edge_cost` for each edge, with the first `relations`."""

    def __init__(
        self, lattice: Lattice, relations: int, edge_cost: float, seed: int, plan: Plan
    ) -> None:
        self.lattice, self.edge_cost, self.plan = lattice, edge_cost, plan
        self.moves = all_moves(lattice.genes, relations)
        self.rng = np.random.default_rng(seed)
        self.scores: dict[bytes, float] = {}
        self.peaks: set[tuple[bytes, int]] = set()

    def best(self, start: Array, most_odds: float) -> RateFit:
        edges = int(np.bitwise_count(start[0]).sum())
        first = self._scored(start, edges, first_guess(self.lattice, most_odds))
        best = base = self._climb(first, self.plan.shortlist)
        idle = 0
        for _ in progress(range(self.plan.climbs - 1), "searching for restrictions"):
            afresh = idle == PATIENCE
            moves = 2 * self.lattice.genes if afresh else self.plan.random_moves
            peak = self._climb(self._perturbed(base, moves), self.plan.shortlist)
            idle += 1
            if afresh or peak.score > base.score + TOLERANCE:
                base, idle = peak, 0
            if peak.score > best.score + TOLERANCE:
                best = peak
        return self._climb(best, LAST_LOOK * self.plan.shortlist).fit

    def _climb(self, current: Scored, shortlist: int) -> Scored:
        while (key := (current.fit.structure.tobytes(), shortlist)) not in self.peaks:
            better = self._first_better(current, shortlist)
            if better is None:
                self.peaks.add(key)
            else:
                current = better
        return current

    def _first_better(self, current: Scored, shortlist: int) -> Scored | None:
        needed = current.score + TOLERANCE
        structures, edges = self._neighbours(current.fit.structure, len(self.moves))
        keys = np.frombuffer(structures, f"V{current.fit.structure.nbytes}").tolist()
        places: Iterable[int] = range(len(keys))
        if len(keys) > shortlist:
            order = self._by_promise(current.fit.structure, structures, edges)
            best = list({keys[place]: place for place in order}.values())[:shortlist]
            places = sorted(best) if self.rng.random() < SHUFFLED_STEPS else best
        for place in places:
            key = keys[place]
            if len(self.scores) >= self.plan.tries:
                break
            if self.scores.get(key, math.inf) > needed:
                score, fit = self._scored(structures[place], int(edges[place]), current.fit, needed)
                # A fit that was given up could have gone on to anything below what it needed.
                self.scores[key] = score if fit.converged else (score + needed) / 2
                if score > needed:
                    return Scored(score, fit)
        return None

    def _by_promise(self, old: Array, structures: Array, edges: Array) -> list[int]:
        """Shuffled a little, or else every climb would overlook the same changes."""
        blur = self.rng.normal(0, math.sqrt(self.lattice.counts.sum()) / 2, len(edges))
        promise = self._rough.gains(old, structures) - self.edge_cost * edges + blur
        return np.argsort(-promise).tolist()

    @cached_property
    def _rough(self) -> RoughLikelihood:
        return RoughLikelihood(self.lattice)

    def _perturbed(self, start: Scored, moves: int) -> Scored:
        structure = start.fit.structure
        for _ in range(moves):
            structures, edges = self._neighbours(structure, 1)
            if not len(edges):  # A single gene.
                return start
            structure = structures[0]
        return self._scored(structure, int(edges[0]), start.fit)

    def _neighbours(self, structure: Array, most: int) -> tuple[Array, Array]:
        return neighbours(structure, self.moves, self.rng.permutation(len(self.moves)), most)

    def _scored(
        self, structure: Array, edges: int, near: RateFit, needed: float = -math.inf
    ) -> Scored:
        cost = edges * self.edge_cost
        fit = fit_rates(self.lattice, structure, near, TOLERANCE, needed + cost)
        if self.plan.bound_price and fit.log_likelihood - cost > needed:
            cost += self.plan.bound_price * self._overreach(fit)
        return Scored(fit.log_likelihood - cost, fit)

    def _overreach(self, fit: RateFit) -> float:
        """In mutations of the whole cohort. The samples' true genotypes stand in for the model."""
        lattice, samples = self.lattice, self.lattice.counts.sum()
        true = fit.expected @ lattice.present(fit.places) / samples
        seen = lattice.counts @ lattice.present(lattice.seen) / samples
        return float(samples * dags.overreach(true, seen))
