"""The chance of going from one genotype to another in a known time, and its gradient.

It is a sum of sweeps along a contour, as in `engine/exact/contour.py`. A row holds the real parts
for all the contour's nodes and then the imaginary ones, so that the loops become vector
instructions.
"""

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel

# A result that is under this share of its terms is mostly rounding error.
_BLURRED = 1e-13


@kernel
def at_fixed_times(
    origins: Array,
    observed: Array,
    first: Array,
    target: Array,
    rate: Array,
    leaving: Array,
    times: Array,
    counts: Array,
    nodes: Array,
    weights: Array,
    logs: Array,
    clarity: Array,
    by_step: Array,
    by_leaving: Array,
) -> None:
    """The `logs` of the pairs' chances, and the derivatives of their sum, weighted by `counts`.

    The slowest decay is taken out first. `clarity` is the share of the terms that does not cancel.
    """
    width, longest = len(nodes), 1
    half = width // 2
    for pair in range(len(times)):
        longest = max(longest, observed[pair] - origins[pair] + 1)
    p, v, inverse = (
        np.empty((longest, width)),
        np.empty((longest, width)),
        np.empty((longest, width)),
    )
    for pair in range(len(times)):
        origin, time, size = origins[pair], times[pair], observed[pair] - origins[pair] + 1
        slowest = leaving[origin]
        for x in range(size):
            slowest = min(slowest, leaving[origin + x])
        if size == 1:
            logs[pair], clarity[pair] = -slowest * time, 1.0
            by_leaving[origin] = -counts[pair] * time
            continue
        for x in range(size):
            shift = (leaving[origin + x] - slowest) * time
            for k in range(half):
                real, imaginary = nodes[k] + shift, nodes[half + k]
                scale = 1 / (real * real + imaginary * imaginary)
                inverse[x, k], inverse[x, half + k] = real * scale, -imaginary * scale
                p[x, k], p[x, half + k] = x == 0, 0.0
        for x in range(size):
            _multiply(p, inverse, x, 1.0)
            for step in range(first[origin + x], first[origin + x + 1]):
                flow, y = rate[step] * time, np.uint64(target[step] - origin)
                for k in range(width):
                    p[y, k] += flow * p[x, k]
        chance = terms = 0.0
        for k in range(width):
            chance += weights[k] * p[size - 1, k]
            terms += abs(weights[k] * p[size - 1, k])
        clarity[pair], chance = chance / terms, max(chance, _BLURRED * terms)
        logs[pair] = np.log(chance) - slowest * time
        if not counts[pair]:
            continue
        # v is conjugated, like the weights, so that the real part of p · v is a plain product.
        worth = counts[pair] * time / chance
        for x in range(size - 1, -1, -1):
            for k in range(width):
                v[x, k] = weights[k] * (x == size - 1)
            for step in range(first[origin + x], first[origin + x + 1]):
                flow, y, total = rate[step] * time, np.uint64(target[step] - origin), 0.0
                for k in range(width):
                    v[x, k] += flow * v[y, k]
                    total += p[x, k] * v[y, k]
                by_step[step] = worth * total
            _multiply(v, inverse, x, -1.0)
            total = 0.0
            for k in range(width):
                total += p[x, k] * v[x, k]
            by_leaving[origin + x] = -worth * total


@kernel
def _multiply(values: Array, factors: Array, row: int, sign: float) -> None:
    """One row by its factors, or with the `sign` -1 by their conjugates."""
    half = np.uint64(values.shape[1] // 2)
    for k in range(half):
        a, b = values[row, k], values[row, half + k]
        c, d = factors[row, k], sign * factors[row, half + k]
        values[row, k], values[row, half + k] = a * c - b * d, a * d + b * c
