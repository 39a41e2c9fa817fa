"""L-BFGS for a smooth function less an L1 penalty, with exact zeros in the result.

SciPy's would need the penalty smoothed or the parameters doubled, and one of its iterations costs
several times a whole likelihood of a small cohort.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.model.genotypes import Floats

Smooth = Callable[[Floats], tuple[float, Floats]]

MOST_ITERATIONS = 5_000
_MEMORY = 12
_LONGEST_STEP = 2.0


class Maximum(NamedTuple):
    point: Floats
    smooth_value: float
    objective: float
    iterations: int
    converged: bool


def maximise(
    function: Smooth, start: Floats, penalty: Floats, variance: Floats, tolerance: float
) -> Maximum:
    """A local maximum of function(x) - Σ penalty · |x|. `function` gives a value and a gradient.

    `variance` is a guess at the inverse of each parameter's curvature. The search ends when
    Σ variance · slope² is under `tolerance`: about twice what single parameters could still gain.
    """
    point, direction = start, np.empty(len(start))
    slope = np.empty(len(start))
    moves, turns = np.zeros((2, _MEMORY, len(start)))
    value, gradient = function(point)
    objective = value - float(penalty @ np.abs(point))
    pairs = 0
    for iteration in range(MOST_ITERATIONS):
        if _steepest(point, gradient, penalty, variance, slope) < tolerance:
            return Maximum(point, value, objective, iteration, True)
        length = _direction(point, slope, penalty, variance, moves, turns, pairs, direction)
        for _ in range(30):
            trial = np.empty(len(point))
            promised, cost = _advance(point, direction, length, slope, penalty, trial)
            new_value, new_gradient = function(trial)
            if promised > 0 and objective + 1e-4 * promised <= new_value - cost < np.inf:
                break
            length *= 0.4
        else:
            if not pairs:
                break
            pairs = 0  # The remembered curvature has misled: start again from the slope.
            continue
        np.subtract(trial, point, moves[pairs % _MEMORY])
        np.subtract(gradient, new_gradient, turns[pairs % _MEMORY])
        point, value, gradient, objective = trial, new_value, new_gradient, new_value - cost
        pairs += 1
    return Maximum(point, value, objective, iteration, False)


@kernel
def _steepest(
    point: Array, gradient: Array, penalty: Array, variance: Array, slope: Array
) -> float:
    """The slope with the penalty, which is 0 where that holds a parameter at 0; and its size."""
    size = 0.0
    for i in range(len(point)):
        held = min(max(gradient[i], -penalty[i]), penalty[i])
        slope[i] = gradient[i] - (held if point[i] == 0 else np.copysign(penalty[i], point[i]))
        size += variance[i] * slope[i] * slope[i]
    return size


@kernel
def _direction(
    point: Array,
    slope: Array,
    penalty: Array,
    variance: Array,
    moves: Array,
    turns: Array,
    pairs: int,
    direction: Array,
) -> float:
    """The two-loop recursion, over the parameters that are free to move. Returns a step length."""
    size, memory = len(point), len(moves)
    free = np.empty(size)
    for i in range(size):
        free[i] = point[i] != 0 or slope[i] != 0
        direction[i] = slope[i]
    weights, inverses = np.empty(memory), np.empty(memory)
    scale = 0.0
    for age in range(min(pairs, memory)):
        row = (pairs - 1 - age) % memory
        curvature = along = turned = 0.0
        for i in range(size):
            turn = free[i] * turns[row, i]
            curvature += moves[row, i] * turn
            along += moves[row, i] * direction[i]
            turned += variance[i] * turn * turn
        inverses[row] = 1 / curvature if curvature > 1e-8 * turned else 0.0
        weights[row] = weight = along * inverses[row]
        if scale == 0 and inverses[row] > 0:
            scale = curvature / turned
        for i in range(size):
            direction[i] -= weight * free[i] * turns[row, i]
    for i in range(size):
        direction[i] *= variance[i] * (scale if scale > 0 else 0.3)
    for age in range(min(pairs, memory) - 1, -1, -1):
        row = (pairs - 1 - age) % memory
        along = 0.0
        for i in range(size):
            along += turns[row, i] * direction[i]
        weight = weights[row] - along * inverses[row]
        for i in range(size):
            direction[i] += weight * free[i] * moves[row, i]
    longest = _LONGEST_STEP
    for i in range(size):
        if point[i] == 0 and penalty[i] > 0 and direction[i] * slope[i] < 0:
            direction[i] = 0.0
        longest = max(longest, abs(direction[i]))
    return _LONGEST_STEP / longest


@kernel
def _advance(
    point: Array, direction: Array, length: float, slope: Array, penalty: Array, trial: Array
) -> tuple[float, float]:
    """Step, with penalised parameters stopping at 0. Returns the gain promised and the penalty."""
    promised = cost = 0.0
    for i in range(len(point)):
        moved = point[i] + length * direction[i]
        trial[i] = 0.0 if penalty[i] > 0 and moved * point[i] < 0 else moved
        promised += slope[i] * (trial[i] - point[i])
        cost += penalty[i] * abs(trial[i])
    return promised, cost
