"""Sparse storage: a list of the genotypes that can occur, and the steps between them."""

from collections.abc import Callable, Mapping
from functools import cached_property
from inspect import unwrap

import numpy as np

from scm_evam.engine.exact.sweeps import Array, add_inflow, sweep
from scm_evam.engine.moves import moved
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, Ints, as_keys, as_labels, find, find_keys
from scm_evam.model.mechanisms import Mechanism, propensities
from scm_evam.model.refusals import ROUNDING

_STEPS_AT_ONCE = 1 << 18
# Up to this many genotypes and steps, plain Python costs less than the work around a sweep.
_PLAIN_STEPS = 400


class GenotypeList:
    """Genotypes over a scope's free genes, distinct and in order of key."""

    def __init__(self, scope: Scope, present: Bools) -> None:
        self.scope, self.present, self.size = scope, present, len(present)
        self.complete = self.size == 1 << len(scope.free)

    @cached_property
    def keys(self) -> Array:
        return as_keys(self.present)

    def find(self, present: Bools) -> Ints:
        """The position of each row over the free genes, or -1."""
        return find(self.keys, present)

    def rows(self, positions: Ints) -> Bools:
        return self.present[positions]

    def sizes(self) -> Array:
        """The number of free genes in each genotype."""
        return self.present.sum(axis=1)

    def weigh(self, p: Floats, mechanism: Mechanism, name: str) -> None:
        """Multiply `p` in place by the mechanism's value at each genotype."""
        p *= propensities(mechanism, self.scope.columns(self.present, mechanism.parents), name)

    def margins(self, p: Floats) -> tuple[float, Floats]:
        """The total of `p`, and its total over the carriers of each free gene."""
        return float(p.sum()), np.einsum("x,xg->g", p, self.present)

    def total(self, p: Floats, states: Mapping[str, int]) -> float:
        """The total of `p` where the free genes have these states."""
        wanted = np.array(list(states.values()), dtype=bool)
        return float(
            p[(self.scope.columns(self.present, list(states)) == wanted).all(axis=1)].sum()
        )

    def destinations(self, moves: Mapping[str, int]) -> Ints:
        return self.find(moved(self.present, self.scope.free, moves))

    def move(self, p: Floats, moves: Mapping[str, int]) -> Floats:
        occupied = np.flatnonzero(p)
        return np.bincount(self.destinations(moves)[occupied], p[occupied], self.size).astype(float)

    def generator(self, rates: Rates) -> "Steps":
        return Steps(self, rates.at(self.present, self.complete))

    def successors(self, source: Ints, gene: Ints) -> Ints:
        if self.complete:
            return source + (1 << (len(self.scope.free) - 1 - gene))
        target = np.empty(len(source), dtype=np.intp)
        for first in range(0, len(source), _STEPS_AT_ONCE):
            part = slice(first, first + _STEPS_AT_ONCE)
            keys = keys_with(self.keys, self.present, source[part], gene[part])
            target[part] = find_keys(self.keys, keys)
        return target


class Steps:
    """The generator of one phase, from a rate for each genotype (row) and variable (column)."""

    def __init__(self, space: GenotypeList, values: Floats) -> None:
        self.space = space
        self.leaving = values @ np.ones(values.shape[1])
        width = len(space.scope.free)
        source, gene = np.divmod(np.flatnonzero(np.ascontiguousarray(values[:, :width] > 0)), width)
        target = space.successors(source, gene)
        if len(target) and target.min() < 0:  # From genotypes that do not occur in this phase.
            source, gene, target = (array[target >= 0] for array in (source, gene, target))
        self.source, self.gene, self.target = source, gene, target
        self.rate = values[source, gene]
        self.first = np.append(0, np.bincount(source, minlength=space.size).cumsum())
        # Under a stepped clock, weight that stays in place and may be too small to show in 1 - sum.
        self.blocked: Floats | float = 0.0

    def solve(self, p: Array, shift: complex) -> None:
        """The sweep, in place. At a shift of 0, a genotype that nothing leaves keeps its inflow."""
        divisor = self.leaving + shift if shift else self.leaving + (self.leaving == 0)
        _run(sweep, self.first, self.target, self.rate, divisor, p)

    def weigh_by_leaving(self, p: Floats, nothing: float) -> None:
        p *= np.where(self.leaving > 0, self.leaving, nothing)

    def staying(self, p: Floats) -> Floats:
        """Under a stepped clock, the part of `p` that one step leaves in place."""
        overfull = (self.leaving > 1 + ROUNDING) & (p > 0)
        if overfull.any():
            scope = self.space.scope
            label = as_labels(scope.widened(self.space.present[overfull][:1]), scope.genes)[0]
            total = self.leaving[overfull][0]
            raise InputError(f"the weights of a step from {label!r} sum to {total:g}, past 1")
        # Rounding in a row that sums to 1 must not look like a chance of staying.
        rest = 1 - self.leaving - self.blocked
        return p * np.maximum(np.where(abs(rest) > 1e-14, rest, 0) + self.blocked, 0)

    def step(self, p: Floats) -> Floats:
        after = self.staying(p)
        _run(add_inflow, self.first, self.target, self.rate, p, after)
        return after


def _run(kernel: Callable[..., None], first: Array, *arrays: Array) -> None:
    """A kernel that writes to its last array. A small one spares its caller from loading numba.

    Complex sweeps come by the dozen, so they are always compiled.
    """
    if len(first) + first[-1] <= _PLAIN_STEPS and arrays[-1].dtype.kind == "f":
        lists = [array.tolist() for array in (first, *arrays)]
        unwrap(kernel)(*lists)
        arrays[-1][:] = lists[-1]
    else:
        kernel(first, *arrays)


def with_gene(present: Bools, source: Ints, gene: Ints) -> Bools:
    gained = present[source]
    gained[np.arange(len(gene)), gene] = True
    return gained


def keys_with(keys: Array, present: Bools, source: Ints, gene: Ints) -> Array:
    """The keys of what `with_gene` gives, from the `keys` of `present`."""
    if keys.dtype.kind == "u":
        return keys[source] | as_keys(np.eye(present.shape[1], dtype=bool))[gene]
    return as_keys(with_gene(present, source, gene))
