"""The mode of a posterior under a normal prior, and draws from it by Hamiltonian Monte Carlo.

A gain and its loss can both be fast with little cost in likelihood. Such ridges are curved, so
draws from a normal approximation leave them. The curvature only sets the units of the search.
"""

import math
from dataclasses import dataclass

import numpy as np

from scm_evam.engine.machine import progress
from scm_evam.fitting.optimiser import Maximum, Smooth, maximise
from scm_evam.model.genotypes import Floats

_NUDGE = 1e-5
_WARM_UP, _ACCEPTED = 10, 0.75
# A quarter of a swing in a normal posterior, which leads to an independent draw.
_TRAJECTORY, _MOST_LEAPS = math.pi / 2, 20


@dataclass(frozen=True, eq=False)
class Posterior:
    log_likelihood: Smooth
    centre: Floats
    sd: Floats

    def mode(self, start: Floats, information: Floats, tolerance: float) -> Maximum:
        """`information` is a guess at the curvature of the likelihood."""
        axes, zeros = self._axes(information), np.zeros(len(start))
        found = maximise(self._along(start, axes), zeros, zeros, zeros + 1, tolerance)
        return found._replace(point=start + axes @ found.point)

    def draws(self, mode: Floats, count: int, rng: np.random.Generator) -> list[Floats]:
        slope, nudges = self.log_likelihood(mode)[1], _NUDGE * np.eye(len(mode))
        turns = [
            slope - self.log_likelihood(mode + one)[1] for one in progress(nudges, "curvature")
        ]
        axes = self._axes(np.array(turns) / _NUDGE)
        density, here, leap, found = self._along(mode, axes), np.zeros(len(mode)), 0.3, []
        value, slope = density(here)
        for number in progress(range(_WARM_UP + count), "drawing"):
            momentum, length = rng.normal(size=len(mode)), leap * rng.uniform(0.8, 1.2)
            energy, trial, new_slope = momentum @ momentum / 2 - value, here, slope
            for _ in range(min(math.ceil(_TRAJECTORY / leap), _MOST_LEAPS)):
                momentum = momentum + length / 2 * new_slope
                trial = trial + length * momentum
                new_value, new_slope = density(trial)
                momentum = momentum + length / 2 * new_slope
            chance = math.exp(min(float(energy + new_value - momentum @ momentum / 2), 0))
            if rng.random() < chance:
                here, value, slope = trial, new_value, new_slope
            leap *= math.exp((chance - _ACCEPTED) / math.sqrt(number + 2))
            found.append(mode + axes @ here)
        return found[_WARM_UP:]

    def _axes(self, information: Floats) -> Floats:
        """Columns along which the posterior is roughly independent standard normals."""
        scaled = self.sd * (information + information.T) / 2 * self.sd[:, None]
        curvatures, directions = np.linalg.eigh(scaled)
        return self.sd[:, None] * directions / np.sqrt(1 + curvatures.clip(0))

    def _along(self, origin: Floats, axes: Floats) -> Smooth:
        def log_density(offset: Floats) -> tuple[float, Floats]:
            point = origin + axes @ offset
            value, slope = self.log_likelihood(point)
            pull = (point - self.centre) / self.sd**2
            return value - float(pull @ (point - self.centre)) / 2, (slope - pull) @ axes

        return log_density
