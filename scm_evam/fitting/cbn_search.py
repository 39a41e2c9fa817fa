"""The search for the structure of a CBN or H-ESBCN: simulated annealing, run several times."""

import math
from typing import NamedTuple

import numpy as np

from scm_evam.engine.machine import progress
from scm_evam.fitting.cbn_lattice import Lattice
from scm_evam.fitting.cbn_moves import all_moves, apply, tidy
from scm_evam.fitting.cbn_rates import Fit, first_guess, fit_rates

# In units of log-likelihood.
TOLERANCE = 0.01
# The first temperature of each run, over the square root of the number of samples.
HEATS = (0.0, 0.3, 0.1, 1.0)
COOLING = np.geomspace(1, 0.1, 4)


class Scored(NamedTuple):
    score: float
    fit: Fit


class Search:
    """Maximises the log-likelihood less `edge_cost` for each edge, with the first `relations`."""

    def __init__(self, lattice: Lattice, relations: int, edge_cost: float, seed: int) -> None:
        self.lattice, self.edge_cost = lattice, edge_cost
        self.moves = all_moves(lattice.genes, relations)
        self.rng = np.random.default_rng(seed)
        self.known: dict[bytes, float] = {}

    def best(self, runs: int) -> Fit:
        no_edges = np.zeros((2, self.lattice.genes), np.int64)
        fit = fit_rates(self.lattice, no_edges, first_guess(self.lattice, 0.05), TOLERANCE)
        best = start = Scored(fit.log_likelihood, fit)
        for run in progress(range(runs), "searching for restrictions"):
            heat = HEATS[run % len(HEATS)] * math.sqrt(self.lattice.counts.sum())
            found = self.anneal(start, heat)
            if found.score > best.score + TOLERANCE:
                best = found
        return best.fit

    def anneal(self, current: Scored, heat: float) -> Scored:
        for temperature in heat * COOLING:
            current = self.cycle(current, temperature)
        while (after := self.cycle(current, 0.0)) is not current:
            current = after
        return current

    def cycle(self, current: Scored, temperature: float) -> Scored:
        """Try every move once, in random order."""
        order = self.rng.permutation(len(self.moves)).tolist()
        losses = temperature * self.rng.exponential(size=len(order)) - TOLERANCE
        here = current.fit.structure.tobytes()
        for move, loss in zip(order, losses.tolist(), strict=True):
            structure = apply(current.fit.structure, *self.moves[move])
            edges = tidy(structure)
            key, needed = structure.tobytes(), current.score - loss
            if edges < 0 or key == here or self.known.get(key, math.inf) < needed:
                continue
            cost = edges * self.edge_cost
            fit = fit_rates(self.lattice, structure, current.fit, TOLERANCE, needed + cost)
            score = fit.log_likelihood - cost
            # A fit that was given up could have gone on to anything below what it needed.
            self.known[key] = score if fit.converged else (score + needed) / 2
            if score > needed:
                current, here = Scored(score, fit), key
        return current
