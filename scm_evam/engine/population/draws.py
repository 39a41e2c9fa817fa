"""The number of cells after a span of time in which the rates of birth and death stay the same.

Cells are counted in floats. A lineage that survives the span has 1 + a geometric number of cells,
whose mean is called its `brood` (Kendall 1948).
"""

# ruff: noqa: NPY002 (a kernel can seed only the legacy generator, of which each thread has its own)
import math

import numpy as np

from scm_evam.engine.jit import kernel

# With a binomial variance above this, a gamma law with the right mean and variance takes over.
_MANY = 25.0


@kernel
def mean_exp(z: float) -> float:
    """The mean of exp over the span from 0 to z."""
    return math.expm1(z) / z if abs(z) > 1e-9 else 1.0


@kernel
def descendants(cells: float, growth: float, brood: float) -> float:
    """What becomes of some cells, each of which leaves `growth` cells on average."""
    survival = min(growth / (1 + brood), 1.0)
    if cells * survival * (1 - survival) > _MANY:
        scale = 1 + 2 * brood - growth
        return np.rint(np.random.standard_gamma(cells * growth / scale) * scale)
    rarer = min(survival, 1 - survival)
    count, chance, left = 0.0, math.exp(cells * math.log1p(-rarer)), np.random.random()
    while left > chance > 0:
        left -= chance
        count += 1
        chance *= (cells - count + 1) / count * rarer / (1 - rarer)
    lineages = count if survival < 0.5 else cells - count
    return lineages + negative_binomial(lineages, brood)


@kernel
def negative_binomial(shape: float, brood: float) -> float:
    """Also the cells that are left of mutants that arrive at `shape` times their rate of birth."""
    return float(np.random.poisson(np.random.standard_gamma(shape) * brood)) if shape else 0.0


@kernel
def left_of_mutant(divisions: float, brood: float) -> float:
    """The cells that are left of one mutant, which arose at any moment of the span.

    `divisions` is its rate of birth times the span. If any are left, their law is logarithmic.
    """
    log_mean = np.random.random() * divisions
    if log_mean >= math.log1p(brood):
        return 0.0
    return 1 + np.floor(np.random.standard_exponential() / -math.log(-math.expm1(-log_mean)))
