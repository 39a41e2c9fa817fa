"""Hamiltonian Monte Carlo, in coordinates where the posterior is nearly a standard normal."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scm_evam.engine.machine import progress
from scm_evam.fitting.optimiser import Smooth
from scm_evam.model.genotypes import Floats

MIXED = 1.1
_CHAINS, _WARM_UP, _LEAST_LENGTH, _MOST_DOUBLINGS = 2, 50, 100, 2
_ACCEPTANCE, _MOST_LEAPS = 0.75, 48
_MOST_DENSE = 1_000


class Posterior(NamedTuple):
    """`r_hat` is the largest split R̂ of any parameter, and `mixed` says if it is under `MIXED`."""

    draws: Floats
    r_hat: float
    mixed: bool


def draw_posterior(
    log_density: Smooth, mode: Floats, prior_sd: float, draws: int, rng: np.random.Generator
) -> Posterior:
    """Draws from chains that begin around the mode, and run longer if they disagree."""
    kick = _spread(log_density, mode, prior_sd)
    chains = [_Chain(log_density, mode, kick, rng) for _ in range(_CHAINS)]
    length = max(_LEAST_LENGTH, math.ceil(draws / _CHAINS))
    paths = np.empty((0, _CHAINS, len(mode)))
    for _ in range(_MOST_DOUBLINGS + 1):
        moves = progress(range(len(paths) or length), "Drawing the posterior")
        paths = np.concatenate([paths, [[chain.move() for chain in chains] for _ in moves]])
        if (r_hat := split_r_hat(paths)) < MIXED:
            break
    pooled = paths.swapaxes(0, 1).reshape(-1, len(mode))
    return Posterior(pooled[np.arange(draws) * len(pooled) // draws], r_hat, r_hat < MIXED)


def split_r_hat(paths: Floats) -> float:
    """How far the halves of the chains disagree, from an array by move, chain and parameter."""
    half = len(paths) // 2
    halves = np.concatenate([paths[:half], paths[-half:]], axis=1)
    within = halves.var(axis=0, ddof=1).mean(axis=0) + 1e-300
    between = halves.mean(axis=0).var(axis=0, ddof=1)
    return math.sqrt((half - 1) / half + (between / within).max())


def _spread(log_density: Smooth, mode: Floats, prior_sd: float) -> Floats:
    """A square root of the covariance at the mode: a matrix, or its diagonal if that is large."""
    nudge, gradient = 1e-5, log_density(mode)[1]
    dense = len(mode) <= _MOST_DENSE
    rows = []
    for index in range(len(mode)):
        moved = mode.copy()
        moved[index] += nudge
        row = (gradient - log_density(moved)[1]) / nudge
        rows.append(row if dense else row[index])
    curvature, axes = np.linalg.eigh(rows) if dense else (np.array(rows), 1.0)
    return axes / np.sqrt(np.maximum(curvature, prior_sd**-2))


class _Chain:
    def __init__(
        self, log_density: Smooth, mode: Floats, spread: Floats, rng: np.random.Generator
    ) -> None:
        self.log_density, self.spread, self.rng = log_density, spread, rng
        self.times: Callable[..., Floats] = np.matmul if spread.ndim == 2 else np.multiply
        self.point = mode
        self.value, self.gradient = log_density(mode)
        self.step, self.acceptance = 0.1, 1.0
        for move in range(_WARM_UP):
            self.move()
            self.step *= math.exp((self.acceptance - _ACCEPTANCE) * 2 / math.sqrt(move + 4))

    def move(self) -> Floats:
        """Follow one trajectory, of a random length near a quarter turn, and accept it or stay."""
        rng, times = self.rng, self.times
        leaps = math.ceil(min(rng.uniform(1, 2.5) / self.step, _MOST_LEAPS))
        stride = self.spread * self.step * rng.uniform(0.6, 1.2)
        point, gradient = self.point, self.gradient
        momentum = rng.standard_normal(len(point))
        energy = momentum @ momentum / 2 - self.value
        with np.errstate(all="ignore"):  # A trajectory that overflows is rejected.
            momentum += times(gradient, stride) / 2
            for _ in range(leaps):
                point = point + times(stride, momentum)
                value, gradient = self.log_density(point)
                push = times(gradient, stride)
                momentum += push
            momentum -= push / 2
            gain = energy - (momentum @ momentum / 2 - value)
        self.acceptance = math.exp(min(gain, 0)) if math.isfinite(gain) else 0.0
        if rng.random() < self.acceptance:
            self.point, self.value, self.gradient = point, value, gradient
        return self.point
