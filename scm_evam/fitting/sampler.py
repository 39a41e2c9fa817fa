"""Hamiltonian Monte Carlo, in coordinates where the posterior is nearly a standard normal."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scm_evam.engine.machine import progress
from scm_evam.fitting.optimiser import Smooth
from scm_evam.model.genotypes import Floats

CHAINS = 4
MIXED = 1.1
_WARM_UP, _LEAST_MOVES, _MOST_DOUBLINGS = 40, 100, 3
_ACCEPTANCE, _MOST_LEAPS = 0.75, 50
_MOST_DENSE = 1_000


class Posterior(NamedTuple):
    """The draws, chain after chain; the split R̂ of the log density, and the worst parameter's."""

    draws: Floats
    r_hat: float
    worst_r_hat: float


def draw_posterior(
    log_density: Smooth, modes: list[Floats], prior_sd: float, draws: int, rng: np.random.Generator
) -> Posterior:
    """Draws from chains that begin at the local modes, and run longer if they disagree."""
    starts = itertools.islice(itertools.cycle(modes), CHAINS)
    chains = [
        _Chain(log_density, mode, _spread(log_density, mode, prior_sd), rng)
        for mode in progress(starts, "Warming up", CHAINS)
    ]
    length = max(_LEAST_MOVES, math.ceil(2 * draws / CHAINS))
    paths = np.empty((0, CHAINS, len(modes[0]) + 1))
    for doublings in range(_MOST_DOUBLINGS + 1):
        moves = progress(range(len(paths) or length), "Drawing the posterior")
        paths = np.concatenate([paths, [[chain.move() for chain in chains] for _ in moves]])
        r_hats = split_r_hat(paths)
        # A parameter that differs between two modes does not settle in any run of a useful length.
        if (r_hats[0] if doublings else r_hats.max()) < MIXED:
            break
    pooled = paths[:, :, 1:].swapaxes(0, 1).reshape(-1, len(modes[0]))
    kept = pooled[np.arange(draws) * len(pooled) // draws]
    return Posterior(kept, float(r_hats[0]), float(r_hats.max()))


def split_r_hat(paths: Floats) -> Floats:
    """How far the halves of the chains disagree on each quantity: 1 where they do not.

    The axes of `paths` are the move, the chain and the quantity.
    """
    half = len(paths) // 2
    halves = np.concatenate([paths[:half], paths[-half:]], axis=1)
    within = halves.var(axis=0, ddof=1).mean(axis=0) + 1e-300
    between = halves.mean(axis=0).var(axis=0, ddof=1)
    return np.sqrt((half - 1) / half + between / within)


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
        """Follow one trajectory, and accept its end or stay. Returns the log density and the point.

        It is longer than a normal would need, since the posterior has long curved valleys.
        """
        rng, times = self.rng, self.times
        leaps = math.ceil(min(rng.uniform(1, 8) / self.step, _MOST_LEAPS))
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
            gain = float(energy - (momentum @ momentum / 2 - value))
        self.acceptance = math.exp(min(gain, 0)) if math.isfinite(gain) else 0.0
        if rng.random() < self.acceptance:
            self.point, self.value, self.gradient = point, value, gradient
        return np.append(self.value, self.point)
