"""The search for a CBN's or H-ESBCN's structure: climb, change it at random, and climb again."""

import math
from typing import NamedTuple

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.machine import progress
from scm_evam.fitting.cbn.lattice import Lattice
from scm_evam.fitting.cbn.moves import all_moves, neighbours
from scm_evam.fitting.cbn.rates import RateFit, first_guess, fit_rates

# The least gain in log-likelihood that the search heeds.
TOLERANCE = 0.01
RANDOM_MOVES = 3
# After this many climbs that found nothing better, the search begins again far away.
PATIENCE = 25


class Scored(NamedTuple):
    score: float
    fit: RateFit


class Search:
    """Maximises the log-likelihood less `edge_cost` for each edge, with the first `relations`.

    It stops where it is once it has tried `most_tries` structures.
    """

    def __init__(
        self, lattice: Lattice, relations: int, edge_cost: float, seed: int, most_tries: float
    ) -> None:
        self.lattice, self.edge_cost, self.most_tries = lattice, edge_cost, most_tries
        self.moves = all_moves(lattice.genes, relations)
        self.rng = np.random.default_rng(seed)
        self.scores: dict[bytes, float] = {}
        self.peaks: set[bytes] = set()

    def best(self, start: Array, most_odds: float, climbs: int) -> RateFit:
        edges = int(np.bitwise_count(start[0]).sum())
        best = base = self._climb(self._scored(start, edges, first_guess(self.lattice, most_odds)))
        idle = 0
        for _ in progress(range(climbs - 1), "searching for restrictions"):
            afresh = idle == PATIENCE
            moves = 2 * self.lattice.genes if afresh else RANDOM_MOVES
            peak = self._climb(self._perturbed(base, moves))
            idle += 1
            if afresh or peak.score > base.score + TOLERANCE:
                base, idle = peak, 0
            if peak.score > best.score + TOLERANCE:
                best = peak
        return best.fit

    def _climb(self, current: Scored) -> Scored:
        while (key := current.fit.structure.tobytes()) not in self.peaks:
            better = self._first_better(current)
            if better is None:
                self.peaks.add(key)
            else:
                current = better
        return current

    def _first_better(self, current: Scored) -> Scored | None:
        needed = current.score + TOLERANCE
        structures, edges = self._neighbours(current.fit.structure, len(self.moves))
        keys = np.frombuffer(structures, f"V{current.fit.structure.nbytes}").tolist()
        for place, key in enumerate(keys):
            if len(self.scores) >= self.most_tries:
                break
            if self.scores.get(key, math.inf) > needed:
                score, fit = self._scored(structures[place], int(edges[place]), current.fit, needed)
                # A fit that was given up could have gone on to anything below what it needed.
                self.scores[key] = score if fit.converged else (score + needed) / 2
                if score > needed:
                    return Scored(score, fit)
        return None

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
        return Scored(fit.log_likelihood - cost, fit)
