"""Where the flow into each state equals the flow out: x · leaving = inflow @ x + source.

A direct solver fills a hypercube in, and plain iteration stalls where rates differ widely. So each
state is lumped with the one that it most often steps to, and the lumps again, until few enough are
left to eliminate. Gauss-Seidel then settles the shares within lumps. Nothing is ever subtracted, so
small entries are as accurate as large ones, however stiff the rates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from scm_evam.engine.jit import kernel
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_ELIMINATED = 256
TOLERANCE = 1e-12
_ROUNDS, _STEPS_IN_A_ROUND, _MEMORY = 12, 30, 8
# Entries below this count as this, which keeps logarithms and shares finite.
_FLOOR = 1e-280


@dataclass(frozen=True, eq=False)
class Network:
    """`inflow` has the rates into (row) each state from (column) each other. `leak` leaves all."""

    inflow: "csr_array"
    leak: Floats

    @cached_property
    def leaving(self) -> Floats:
        return self.inflow.T @ np.ones(len(self.leak)) + self.leak

    @property
    def is_small(self) -> bool:
        return len(self.leak) <= _MOST_ELIMINATED or not self.inflow.nnz

    def spent(self, source: Floats, tolerance: float = TOLERANCE) -> Floats:
        """The time that `source` spends in each state. Every state must lead to a leak."""
        x = np.zeros(len(source))
        if not source.any():
            return x
        if self.is_small:
            return self.improved(x, source, [])
        x, change = _iterated(lambda x: self.smoothed(x, source), x, tolerance)
        # What is out of balance bounds what is missing, so most networks need no lumps.
        if change * max(x @ self.leaving / source.sum() / 100, 1) <= tolerance:
            return x
        return self._settled(lambda x, lumpings: self.improved(x, source, lumpings), x, tolerance)

    def stationary(self, classes: Ints) -> Floats:
        """Each state's share of its class. Nothing leaves a class, and all its states connect."""
        source = np.zeros(len(classes))

        def improved(x: Floats, lumpings: list["_Lumping"]) -> Floats:
            x = self.improved(x, source, lumpings)
            return x / sums_by(classes, x)[classes]

        x = np.ones(len(classes))
        return improved(x, []) if self.is_small else self._settled(improved, x, TOLERANCE)

    def _settled(
        self, improved: Callable[[Floats, list["_Lumping"]], Floats], x: Floats, tolerance: float
    ) -> Floats:
        for _ in range(_ROUNDS):
            lumpings: list[_Lumping] = []  # Better shares may call for other lumps.
            x, change = _iterated(lambda x: improved(x, lumpings), x, tolerance)  # noqa: B023
            if change <= tolerance:
                return x
        raise TooLargeError(
            f"the flows between these {len(x):,} genotypes did not settle; use fewer genes"
        )

    def smoothed(self, x: Floats, source: Floats) -> Floats:
        x, rates = x.copy(), self.inflow
        _gauss_seidel(rates.indptr, rates.indices, rates.data, self.leaving, source, x)
        return x

    def improved(
        self, x: Floats, source: Floats, lumpings: list["_Lumping"], level: int = 0
    ) -> Floats:
        """One cycle through all the levels. `lumpings` keeps their lumps for the next."""
        if not self.inflow.nnz:
            return self.smoothed(x, source)
        if self.is_small:
            x = x.copy()
            _eliminate(self.inflow.T.toarray("C"), self.leak.copy(), source.copy(), x)
            return x
        x = self.smoothed(x, source)
        if level == len(lumpings):
            lumpings.append(_Lumping(self))
        lumps = lumpings[level].lumps
        totals = sums_by(lumps, x + _FLOOR)
        lumped = lumpings[level].of(self, (x + _FLOOR) / totals[lumps])
        better = lumped.improved(totals, sums_by(lumps, source), lumpings, level + 1)
        return self.smoothed(x / totals[lumps] * better[lumps], source)


class _Lumping:
    """The lump of each state, and the step between lumps that each step between states joins."""

    def __init__(self, network: Network) -> None:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        steps, size = network.inflow.tocoo(), len(network.leak)
        into, out_of = steps.coords
        fastest, likeliest = np.zeros(size), np.arange(size)
        np.maximum.at(fastest, out_of, steps.data)
        is_fastest = steps.data == fastest[out_of]
        likeliest[out_of[is_fastest]] = into[is_fastest]
        links = csr_array((np.ones(size), likeliest, np.arange(size + 1)), (size, size))
        count, lumps = connected_components(links, directed=False)
        self.lumps = lumps.astype(np.intp)
        self._crossing = np.flatnonzero(lumps[into] != lumps[out_of])
        self._out_of = out_of[self._crossing].astype(np.intp)
        cells = self.lumps[into[self._crossing]] * count + self.lumps[self._out_of]
        cells, self._cell = np.unique(cells, return_inverse=True)
        self._layout = cells % count, np.searchsorted(cells, np.arange(count + 1) * count)

    def of(self, network: Network, shares: Floats) -> Network:
        """The network of the lumps, where each state has this share of its lump."""
        from scipy.sparse import csr_array

        flows = network.inflow.data[self._crossing] * shares[self._out_of]
        leak = sums_by(self.lumps, network.leak * shares)
        rates = sums_by(self._cell, flows)
        return Network(csr_array((rates, *self._layout), (len(leak),) * 2), leak)


def sums_by(groups: Ints, values: Floats) -> Floats:
    return np.bincount(groups, values).astype(float, copy=False)


def _iterated(
    step: Callable[[Floats], Floats], x: Floats, tolerance: float
) -> tuple[Floats, float]:
    """Toward a fixed point of `step`, by Anderson's acceleration of the logarithms.

    The second result is the largest relative change of the last step.
    """
    logs, changes = np.empty((2, _MEMORY, len(x)))
    overlaps, change = np.empty((_MEMORY, _MEMORY)), np.inf
    guess = step(step(x))
    for number in range(_STEPS_IN_A_ROUND):
        row, kept = number % _MEMORY, min(number + 1, _MEMORY)
        x = step(guess)
        logs[row] = np.log(x + _FLOOR)
        changes[row] = logs[row] - np.log(guess + _FLOOR)
        if (change := float(abs(changes[row]).max())) <= tolerance:
            break
        overlaps[row, :kept] = overlaps[:kept, row] = changes[:kept] @ changes[row]
        scale = overlaps.diagonal()[:kept] ** -0.5
        cosines = overlaps[:kept, :kept] * scale * scale[:, None] + 1e-12 * np.eye(kept)
        mix = np.linalg.solve(cosines, scale) * scale
        guess = x * np.exp((mix / mix.sum() @ logs[:kept] - logs[row]).clip(-2, 2))
    return x, change


@kernel
def _gauss_seidel(
    first: Ints, origin: Ints, rate: Floats, leaving: Floats, source: Floats, x: Floats
) -> None:
    """Up the states, which follows all the gains, and down them, which follows all the losses."""
    size = len(x)
    for turn in range(2 * size):
        state = turn if turn < size else 2 * size - 1 - turn
        arriving = source[state]
        for step in range(np.uint64(first[state]), np.uint64(first[state + 1])):
            arriving += rate[step] * x[np.uint64(origin[step])]
        if leaving[state] > 0:
            x[state] = arriving / leaving[state]


@kernel
def _eliminate(rates: Floats, leak: Floats, source: Floats, x: Floats) -> None:
    """Grassmann, Taksar and Heyman's elimination, on rates from (row) each state to each other.

    The last state of a class that nothing leaves keeps its `x`, which sets the scale of the others.
    """
    size = len(x)
    leaving = np.empty(size)
    for state in range(size):
        onward = rates[state, state + 1 :]
        leaving[state] = leak[state]
        for later in range(len(onward)):
            leaving[state] += onward[later]
        if leaving[state] == 0:
            continue
        for other in range(state + 1, size):
            source[other] += source[state] * (rates[state, other] / leaving[state])
            through, row = rates[other, state] / leaving[state], rates[other, state + 1 :]
            if through > 0:
                leak[other] += through * leak[state]
                for later in range(len(onward)):
                    row[later] += through * onward[later]
    for state in range(size - 1, -1, -1):
        arriving = source[state]
        for other in range(state + 1, size):
            arriving += x[other] * rates[other, state]
        if leaving[state] > 0:
            x[state] = arriving / leaving[state]
