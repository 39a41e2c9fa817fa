"""The number of cells after a span of time in which the rates of birth and death stay the same.

Cells are counted in floats. A lineage that survives the span has 1 + a geometric number of cells,
whose mean is called its `brood` (Kendall 1948).

Each draw is a function of a `key`, and changes little if its law does. Keys name the tumour, the
moment and the clone, so a treatment leaves alone the luck of the clones that it does not touch.
"""

import math

import numpy as np

from scm_evam.engine.jit import kernel

Key = np.uint64
# Constants are passed as np.int64, or numba would compile a kernel anew for each of them.
Index = int | np.int64
# With a variance above this, a count is drawn from the normal law.
_MANY = 40.0
# More lineages of mutants than this are drawn together.
_FEW_LINEAGES = 2.0


@kernel
def subkey(key: Key, number: Index) -> Key:
    """The output of SplitMix64 (Steele, Lea and Flood 2014) after so many turns."""
    bits = key + np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@kernel
def uniform(key: Key) -> float:
    """Strictly between 0 and 1."""
    return (np.int64(key >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def normal(key: Key) -> float:
    angle = 2 * math.pi * uniform(key << np.uint64(32))
    return math.sqrt(-2 * math.log(uniform(key))) * math.cos(angle)


@kernel
def poisson(key: Key, mean: float) -> float:
    if mean > _MANY:
        z = normal(key)
        return max(np.rint(mean + math.sqrt(mean) * z + (z * z - 1) / 6), 0.0)
    count, left = 0.0, uniform(key)
    if left < 1 - mean:
        return count
    chance = math.exp(-mean)
    while left > chance > 0:
        left, count = left - chance, count + 1
        chance *= mean / count
    return count


@kernel
def _binomial(key: Key, trials: float, p: float) -> float:
    if trials * p * (1 - p) > _MANY:
        z = normal(key)
        drawn = trials * p + math.sqrt(trials * p * (1 - p)) * z + (1 - 2 * p) * (z * z - 1) / 6
        return max(np.rint(drawn), 0.0)
    rarer, left = (p, uniform(key)) if p < 0.5 else (1 - p, 1 - uniform(key))
    count, chance, odds = 0.0, math.exp(trials * math.log1p(-rarer)), rarer / (1 - rarer)
    while left > chance > 0:
        left, count = left - chance, count + 1
        chance *= (trials - count + 1) / count * odds
    return count if p < 0.5 else trials - count


@kernel
def _gamma(key: Key, shape: float) -> float:
    """By Marsaglia and Tsang (2000)."""
    factor = 1.0 if shape >= 1 else math.exp(math.log(uniform(key)) / shape)
    mode = shape - 1 / 3 + (shape < 1)
    while True:
        key = subkey(key, np.int64(0))
        z, u = normal(key), uniform(subkey(key, np.int64(1)))
        root = 1 + z / math.sqrt(9 * mode)
        cube, square = root * root * root, z * z
        if root > 0 and (
            u < 1 - 0.0331 * square * square
            or math.log(u) < square / 2 + mode * (1 - cube + math.log(cube))
        ):
            return factor * mode * cube


@kernel
def _negative_binomial(key: Key, shape: float, brood: float) -> float:
    return poisson(subkey(key, np.int64(2)), _gamma(key, shape) * brood)


@kernel
def mean_exp(z: float) -> float:
    """The mean of exp over the span from 0 to z."""
    return math.expm1(z) / z if abs(z) > 1e-9 else 1.0


@kernel
def descendants(key: Key, cells: float, growth: float, brood: float) -> float:
    """What becomes of some cells, each of which leaves `growth` cells on average."""
    lineages = _binomial(key, cells, min(growth / (1 + brood), 1.0))
    if not lineages:
        return 0.0
    return lineages + _negative_binomial(subkey(key, np.int64(0)), lineages, brood)


@kernel
def left_of_one(key: Key, births: float, log_brood: float) -> float:
    """The cells that are left of a mutant that arose at any moment of the span.

    `births` is its rate of birth times the span, and `log_brood` is log(1 + brood). If any cells
    are left, they have the logarithmic law, which is a mixture of geometric ones.
    """
    log_mean = uniform(key) * births
    if log_mean >= log_brood:
        return 0.0
    log_ratio = math.log1p(-math.exp(-log_mean))
    return 1 + np.floor(math.log(uniform(subkey(key, np.int64(0)))) / log_ratio)


@kernel
def left_of_many(key: Key, mutants: float, births: float, brood: float) -> float:
    """As `left_of_one`, for a Poisson number of mutants with the mean `mutants`."""
    log_brood, cells = math.log1p(brood), 0.0
    lineages = mutants * log_brood / births
    if lineages > _FEW_LINEAGES:
        return _negative_binomial(key, mutants / births, brood)
    for lineage in range(int(poisson(key, lineages))):
        cells += left_of_one(subkey(key, lineage), log_brood, log_brood)
    return cells
