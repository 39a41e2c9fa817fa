"""Order, where values that differ by rounding alone are tied."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.refusals import ROUNDING


def ranks(values: ArrayLike) -> Ints:
    """1 for the lowest value. Tied values share the lowest of their ranks.

    >>> ranks([0.3, 0.1 + 0.2, 0.1, 0.5]).tolist()
    [2, 2, 1, 4]
    """
    numbers = np.asarray(values, dtype=float)
    order = np.argsort(numbers)
    rising = numbers[order]
    apart = np.diff(rising) > ROUNDING * np.maximum(np.abs(rising[1:]), np.abs(rising[:-1]))
    ranked = np.empty(len(order), dtype=np.intp)
    ranked[order] = np.maximum.accumulate(np.append(True, apart) * np.arange(1, len(order) + 1))
    return ranked


def kendall_tau(a: ArrayLike, b: ArrayLike, counted: Bools | bool = True) -> float:
    """Kendall's τ-b over the pairs that are `counted`. It is NaN where a side is all one tie."""
    first, second = (np.sign(np.subtract.outer(r, r)) * counted for r in (ranks(a), ranks(b)))
    untied = math.sqrt(int(np.count_nonzero(first)) * int(np.count_nonzero(second)))
    return float((first * second).sum() / untied) if untied else math.nan


def tied_throughout(values: Floats) -> list[list[int]]:
    """The groups of two or more columns that tie in every row."""
    groups = defaultdict(list)
    for column, ranked in enumerate(np.transpose([ranks(row) for row in values])):
        groups[ranked.tobytes()].append(column)
    return [group for group in groups.values() if len(group) > 1]
