"""exp(Q · length) on each of many branches, with its gradient by the rates.

A length is cut into whole leaps, whose matrices come by squaring, and a short rest, which is
uniformised. So the cost grows only with the logarithm of the fastest rate. No term is negative, so
a short branch with many changes keeps its tiny probability.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Floats, Ints

# The mean number of uniformised steps in a leap. The terms serve that, and a change of each gene.
_LEAP, _FEWEST_TERMS, _SPARE_TERMS = 0.25, 11, 5
_MOST_STEPS = 1e15


class Transitions:
    """`rates` has a row for each genotype, in binary order, and the rate of flipping each gene.

    `up` takes rows of chances of the data below some branches to the tops of those branches. `down`
    takes slopes by those results back, and after it `gradient` gives the slope by the rates.
    """

    def __init__(self, rates: Floats, lengths: Floats) -> None:
        size, genes = rates.shape
        self._own = np.arange(size)[:, None]
        self._flipped = self._own ^ 1 << np.arange(genes)[::-1]
        leaving = rates.sum(axis=1)
        self._fastest = float(leaving.max()) or 1.0
        if self._fastest * lengths.max() > _MOST_STEPS:
            raise TooLargeError(
                f"a rate of {self._fastest:g} is too fast for times as long as these"
            )
        self._step = np.diag(1 - leaving / self._fastest)  # To (row) and from (column).
        self._step[self._flipped, self._own] = rates / self._fastest

        counts, rests = np.divmod(self._fastest * lengths, _LEAP)
        terms = np.arange(max(_FEWEST_TERMS, genes + _SPARE_TERMS))
        means = np.append(rests, _LEAP)[:, None]
        chances = np.exp(xlogy(terms, means) - means - gammaln(terms + 1))
        self._chances, self._of_leap = chances[:-1], chances[-1]
        self._powers = np.empty((size, len(terms), size))
        self._powers[:, 0] = np.eye(size)
        for term in terms[1:]:
            self._powers[:, term] = self._powers[:, term - 1] @ self._step

        doublings = np.arange(int(counts.max()).bit_length())
        self._takes = (counts.astype(np.int64)[:, None] >> doublings & 1).astype(bool)
        self._leaps = [self._of_leap @ self._powers]
        for _ in doublings[1:]:
            square = self._leaps[-1] @ self._leaps[-1]
            self._leaps.append(square / square.sum(axis=0))  # Or rounding would double each time.
        self._taken: list[tuple[Ints, Any, list[tuple[int, Ints, Floats]]]] = []
        self._of_leaps: dict[int, list[tuple[Floats, Floats]]] = defaultdict(list)
        self._of_powers: list[tuple[Floats, Floats]] = []
        self._by_powers = np.zeros((size, len(terms) * size))

    def up(self, branches: Ints, below: Any) -> Floats:
        """`below` may be sparse."""
        size, takes, leaps = len(self._step), self._takes[branches], []
        stepped = (below @ self._powers.reshape(size, -1)).reshape(len(branches), -1, size)
        above = (self._chances[branches, None] @ stepped)[:, 0]
        for doubling in np.flatnonzero(takes.any(axis=0)).tolist():
            rows = takes[:, doubling].nonzero()[0]
            leaps.append((doubling, rows, before := above[rows]))
            above[rows] = before @ self._leaps[doubling]
        self._taken.append((branches, below, leaps))
        return above

    def down(self, slope: Floats) -> Floats:
        """For the last call of `up` that has not been gone back over. A sparse `below` has none."""
        branches, below, leaps = self._taken.pop()
        for doubling, rows, before in reversed(leaps):
            self._of_leaps[doubling].append((before, after := slope[rows]))
            slope[rows] = after @ self._leaps[doubling].T
        spread = (self._chances[branches, :, None] * slope[:, None]).reshape(len(slope), -1)
        if not isinstance(below, np.ndarray):
            self._by_powers += below.T @ spread
            return np.empty(0)
        self._of_powers.append((below, spread))
        return spread @ self._powers.reshape(len(self._step), -1).T

    def gradient(self) -> tuple[Floats, Floats]:
        """By each rate, and the expected time that is spent in each genotype."""
        by_leap = np.zeros(self._step.shape)
        for doubling, leap in reversed(list(enumerate(self._leaps))):
            by_leap = by_leap @ leap.T + leap.T @ by_leap + _products(self._of_leaps[doubling])
        by_powers = (self._by_powers + _products(self._of_powers)).reshape(self._powers.shape)
        by_powers += self._of_leap[:, None] * by_leap[:, None]
        by_power, by_step = by_powers[:, -1], np.zeros(self._step.shape)
        for term in reversed(range(by_powers.shape[1] - 1)):
            by_step += self._powers[:, term].T @ by_power
            by_power = by_powers[:, term] + by_power @ self._step.T
        spent = by_step.diagonal() / self._fastest
        return by_step[self._flipped, self._own] / self._fastest - spent[:, None], spent


def _products(pairs: list[tuple[Floats, Floats]]) -> Floats | float:
    """The sum of left.T @ right, in one product, since most pairs have only a row or two."""
    if not pairs:
        return 0.0
    left, right = map(np.concatenate, zip(*pairs, strict=True))
    return left.T @ right
