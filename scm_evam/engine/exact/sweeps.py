"""The sweep over listed genotypes.

Genotypes are in an order in which every step goes forward. The steps out of genotype x are
`first[x]` up to `first[x + 1]`; step e leads to `target[e]` at `rate[e]`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scm_evam.engine.jit import kernel

Array = NDArray[Any]


def aligned_zeros(size: int) -> Array:
    """Zeros that begin at a cache line, so that no vector instruction has to read two."""
    room = np.zeros(size + 7)
    return room[-room.ctypes.data % 64 // 8 :][:size]


@kernel
def sweep(first: Array, target: Array, rate: Array, divisor: Array, p: Array) -> None:
    """Turn the start `p` into p(x) = (start(x) + Σ q(y, x) · p(y)) / divisor(x), in place."""
    for x in range(len(p)):
        here = p[x] / divisor[x]
        p[x] = here
        if here != 0:
            for step in range(first[x], first[x + 1]):
                p[target[step]] += rate[step] * here


@kernel
def sweep_back(first: Array, target: Array, rate: Array, divisor: Array, v: Array) -> None:
    """Turn the reward `v` into v(x) = (reward(x) + Σ q(x, y) · v(y)) / divisor(x), in place."""
    for x in range(len(v) - 1, -1, -1):
        total = v[x]
        for step in range(first[x], first[x + 1]):
            total += rate[step] * v[target[step]]
        v[x] = total / divisor[x]


@kernel
def add_inflow(first: Array, target: Array, rate: Array, p: Array, total: Array) -> None:
    """total(x) += Σ q(y, x) · p(y): one step, where the sweep takes them all."""
    for x in range(len(p)):
        if p[x] != 0:
            for step in range(first[x], first[x + 1]):
                total[target[step]] += rate[step] * p[x]


@kernel
def add_real_part(total: Array, weight: complex, values: Array) -> None:
    """total += Re(weight · values), with no temporary arrays."""
    for x in range(len(total)):
        total[x] += weight.real * values[x].real - weight.imag * values[x].imag
