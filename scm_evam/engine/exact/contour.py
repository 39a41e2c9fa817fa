"""One leap in continuous time, by inverting the Laplace transform on a contour.

p(t) = ∮ e^(zt) · sweep(z) dz / 2πi, so the cost does not depend on how stiff the rates are. The
contour is the parabola z = c + iy − y²/b, in units of the leap. A path of k gains can multiply the
integrand by (|z| / Im z)^k, so the parabola widens with the longest path.

Each entry of the result is a sum over paths of positive terms. Rounding blurs a path's term by
about 1e-16 · e^(c + λt) of itself, where λ is the slowest rate of leaving on that path. So a leap
is right in every entry, however small, as long as little decays during it.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scm_evam.engine.exact.sweeps import Array

# Over all its leaps, rounding may be multiplied by e to this, which leaves a relative 1e-10.
MAGNIFICATION = 16.0
_MOST_GAINS = 24
_NEGLIGIBLE = 1e-16
# e to minus this is past the smallest float.
_UNDERFLOW = 750


@dataclass(frozen=True, eq=False)
class Contour:
    """The nodes in the upper half plane, their weights, and where it crosses the real axis."""

    nodes: Array
    weights: Array
    crossing: float


@lru_cache
def contour(depth: int, leaps: int, ratio: float = 1.0) -> Contour:
    """For one of so many leaps, over paths of `depth` gains, and times from 1 / `ratio` to 1."""
    gains = _gains(depth, leaps)
    crossing, width = _crossing(gains), max(12, 8 + 0.8 * gains, 0.7 * depth) * ratio
    y = np.arange(int(ratio * (depth + 60))) + 0.5
    z = crossing + 1j * y - y**2 / width
    log_bound = z.real / ratio + depth * np.log(np.hypot(np.minimum(z.real, 0), y) / y)
    count = np.flatnonzero(log_bound > np.log(_NEGLIGIBLE))[-1] + 1
    return Contour(z[:count], (1 + 2j * y[:count] / width) / np.pi, crossing)


def leaps_for(depth: int, decay: float) -> int:
    """Into how many leaps to cut a time in which the entries fall by e^-`decay` at most."""
    decay, leaps = min(decay, _UNDERFLOW + 4 * depth), 1
    while True:
        gains = _gains(depth, leaps)
        magnified = decay / leaps + _crossing(gains) + math.log(min(leaps, 200))
        if gains <= _MOST_GAINS and magnified <= MAGNIFICATION:
            return leaps
        leaps += 1


def window_for(depth: int) -> float:
    """Times within this ratio can share a contour."""
    return 2.0 if depth <= 14 else 1.4


def _gains(depth: int, leaps: int) -> float:
    """The gains of a path spread over the leaps, so one leap need serve only so many."""
    return min(depth, 4 * depth / leaps)


def _crossing(gains: float) -> float:
    """The term t^k / k! of k slow gains has its saddle point at z = k."""
    return 5 + gains / 5
