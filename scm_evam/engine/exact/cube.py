"""Matrix-free storage: every genotype of the free genes, with rates as two small tables."""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from scm_evam.engine.exact import cube_kernels, fixation_sweep
from scm_evam.engine.exact.sweeps import Array, aligned_zeros
from scm_evam.engine.fixations import Fixations, falls_of
from scm_evam.engine.machine import cores, in_threads
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.mechanisms import Mechanism

# A block and its tables then stay in the fastest caches.
LOW_BITS = 9
# From this many genotypes on a sweep uses all cores, and goes in pieces that Ctrl-C can stop.
THREADED = 1 << 22
_TILE_BITS = 8
# Up to this many genes NumPy is about as quick as a kernel, and numba need not be loaded.
_PLAIN_BITS = 8


class Cube:
    """The genotype with number x has free gene i where bit i of x is set."""

    def __init__(self, scope: Scope, more_low_bits: int = 0) -> None:
        self.scope, self.bits = scope, len(scope.free)
        self.size = 1 << self.bits
        self.low_bits = min(self.bits, LOW_BITS + more_low_bits)
        self.is_plain = self.bits <= min(_PLAIN_BITS, LOW_BITS)

    def blocks(self, p: Array) -> Array:
        return p.reshape(-1, 1 << self.low_bits)

    def find(self, present: Bools) -> Ints:
        return present @ (1 << np.arange(self.bits))

    def rows(self, positions: Ints) -> Bools:
        octets = positions.astype("<u8").view(np.uint8).reshape(-1, 8)
        return np.unpackbits(octets, axis=1, count=self.bits, bitorder="little").view(bool)

    def sizes(self) -> Array:
        """The number of free genes in each genotype."""
        return np.bitwise_count(np.arange(self.size, dtype=np.min_scalar_type(self.size)))

    def weigh(self, p: Floats, mechanism: Mechanism, name: str) -> None:
        """Multiply `p` in place by the mechanism's value at each genotype."""
        rates = Rates(self.scope, [(name, mechanism)], of_genes=False)
        self.generator(rates).weigh_by_leaving(p, 0)

    def margins(self, p: Floats) -> tuple[float, Floats]:
        """The total of `p`, and its total over the carriers of each free gene."""
        if self.is_plain:
            return float(p.sum()), _carried(self.bits) @ p
        blocks = self.blocks(p)
        of_blocks, of_positions = np.empty(len(blocks)), np.zeros(blocks.shape[1])
        cube_kernels.add_margins(blocks, of_blocks, of_positions)
        carriers = [
            sums.reshape(-1, 2, 1 << bit)[:, 1].sum()
            for sums in (of_positions, of_blocks)
            for bit in range(len(sums).bit_length() - 1)
        ]
        return float(of_blocks.sum()), np.array(carriers)

    def total(self, p: Floats, states: Mapping[str, int]) -> float:
        """The total of `p` where the free genes have these states."""
        where = tuple(states.get(gene, slice(None)) for gene in reversed(self.scope.free))
        return float(p.reshape((2,) * self.bits)[where].sum())

    def move(self, p: Floats, moves: Mapping[str, int]) -> Floats:
        for gene in moves.keys() & self.scope.column:
            halves = p.reshape(-1, 2, 1 << self.scope.column[gene])
            halves[:, moves[gene]] += halves[:, 1 - moves[gene]]
            halves[:, 1 - moves[gene]] = 0
        return p

    def successors(self, source: Ints, gene: Ints) -> Ints:
        return source | 1 << gene

    def generator(self, rates: Rates) -> "Tables":
        return Tables(self, rates)

    @property
    def bits_of_a_tile(self) -> int:
        """Blocks whose numbers differ only in so many low bits are swept by one thread."""
        return self.bits - self.low_bits - (0 if self.size < THREADED else _TILE_BITS)

    @cached_property
    def waves(self) -> list[list[Ints]]:
        """Groups of blocks, such that those of one wave can be swept at the same time."""
        blocks = np.arange(self.size >> self.low_bits)
        if self.size < THREADED:
            return [[blocks]]
        tiles = blocks.reshape(1 << _TILE_BITS, -1)
        level = np.bitwise_count(np.arange(len(tiles)))
        waves = []
        for count in range(_TILE_BITS + 1):
            wave = tiles[level == count]
            rounds = -(-(wave.size << self.low_bits) // (THREADED * cores()))
            waves.append([part.ravel() for part in np.array_split(wave, rounds * cores())])
        return waves


class Tables:
    """The generator of one phase, in the layout of `cube_kernels`.

    An opaque term gets a row of `low` for each state of its parents among the high bits.
    """

    def __init__(self, space: Cube, rates: Rates) -> None:
        self.space, split = space, space.low_bits
        count = len(rates.base)
        low = _products(np.ones(count), rates.effects[:split]).T
        self.high = _products(rates.base, rates.effects[split:])
        self.row = np.tile(np.arange(count, dtype=np.uint32), (len(self.high), 1))
        added = [low]
        for k, parents in rates.opaque_parents.items():
            below = [bit for bit in parents if bit < split]
            above = [bit - split for bit in parents if bit >= split]
            table = rates.table(k).reshape(1 << len(below), -1).T
            of_block = _gathered(above, len(self.high))
            self.row[:, k] = sum(map(len, added)) + of_block
            added.append(table[:, _gathered(below, low.shape[1])] * low[k])
        room = aligned_zeros(sum(part.size for part in added))
        self.low = np.concatenate(added, out=room.reshape(-1, low.shape[1]))
        self._landscape = None
        if rates.fixations and len(self.high) == 1:
            self.low[self.row[0]] *= rates.fixations.chances(space.rows(np.arange(space.size))).T
        elif rates.fixations:
            self._landscape = _Landscape.of(space, rates.fixations)

    def solve(self, p: Array, shift: complex) -> None:
        """The sweep, in place. At a shift of 0, a genotype that nothing leaves keeps its inflow."""
        if self.space.is_plain and p.dtype.kind == "f":
            self._solve_plainly(p, shift.real)
            return
        blocks = self.space.blocks(p)
        shift = complex(shift) if p.dtype.kind == "c" else float(shift.real)

        tables = self.high, self.row, self.low

        def sweep(part: Ints) -> None:
            if self._landscape:
                own_bits = self.space.bits_of_a_tile
                fixation_sweep.sweep_blocks(part, *tables, self._landscape, own_bits, shift, blocks)
            else:
                cube_kernels.sweep_blocks(part, *tables, shift, blocks)

        for wave in self.space.waves:
            list(in_threads(sweep, wave))

    def _solve_plainly(self, p: Floats, shift: float) -> None:
        """All genotypes with one number of genes at once."""
        rates = self._rates
        divisor = rates.sum(axis=0) + shift
        if not shift:
            divisor[divisor == 0] = 1
        p /= divisor
        for genotypes, sources, steps in _levels(self.space.bits):
            p[genotypes] += np.vecdot(rates.take(steps), p[sources]) / divisor[genotypes]

    @property
    def _rates(self) -> Floats:
        """For a cube of one block: a row for each term and a column for each genotype."""
        return self.high.T * self.low[self.row[0]]

    def weigh_by_leaving(self, p: Floats, nothing: float) -> None:
        if self.space.is_plain:
            leaving = self._rates.sum(axis=0)
            p *= np.where(leaving > 0, leaving, nothing)
            return
        tables, blocks = (self.high, self.row, self.low), self.space.blocks(p)
        if self._landscape:
            fixation_sweep.weigh_blocks(*tables, self._landscape, float(nothing), blocks)
        else:
            cube_kernels.weigh_blocks(*tables, float(nothing), blocks)


class _Landscape(NamedTuple):
    """`Fixations` in the layout of a cube.

    `z_low` is the part of z that a position adds, `fall_low` is exp(−z_low), and `span` bounds it.
    The residuals of block b are `first[b & mask]` up to the next: their `places` and `heights`.
    Gaining variable k adds `steps[k]` to a genotype's number; each exit has a cube of its own.
    """

    gains: Floats
    z_low: Floats
    fall_low: Floats
    span: Floats
    steps: Ints
    mask: int
    first: Ints
    places: Ints
    heights: Floats

    @classmethod
    def of(cls, space: Cube, fixations: Fixations) -> "_Landscape":
        split, gains = space.low_bits, fixations.gains
        z_low = gains[:split].T @ _carried(split)
        return cls(
            gains, z_low, falls_of(z_low), abs(z_low).max(axis=1), *_residuals(space, fixations)
        )


def _residuals(space: Cube, fixations: Fixations) -> tuple[Ints, int, Ints, Ints, Floats]:
    """The last five fields of a `_Landscape`."""
    split, held, (rows, heights) = space.low_bits, fixations.held, fixations.residuals()
    exits = fixations.of_variables[space.bits :][: len(space.scope.exits)]
    # What each gene of the fitness adds to a genotype's number. The last entry is for all others.
    adds = np.zeros(len(held), np.intp)
    adds[fixations.of_free] = 1 << np.arange(space.bits)
    adds[exits] = np.arange(1, len(exits) + 1) * space.size
    adds[-1] = 0
    is_fixed, is_exit = adds[:-1] == 0, adds[:-1] >= space.size
    kept = (rows[:, is_fixed] == held[:-1][is_fixed]).all(axis=1) & (
        rows[:, is_exit].sum(axis=1) <= 1
    )
    numbers, heights = rows[kept] @ adds[:-1], heights[kept]
    mask = int(adds[fixations.of_free].sum())
    for bit in range(split):
        if not mask >> bit & 1:  # A residual holds with and without a gene that is not in it.
            numbers, heights = np.append(numbers, numbers | 1 << bit), np.tile(heights, 2)
    order, blocks = np.argsort(numbers), (len(exits) + 1) * space.size >> split
    first = np.append(0, np.bincount(numbers >> split, minlength=blocks).cumsum())
    places = numbers[order] % (1 << split)
    return adds[fixations.of_variables], mask >> split, first, places, heights[order]


@cache
def _carried(bits: int) -> Floats:
    """1 where the genotype (column) has the gene (row)."""
    return (np.arange(1 << bits) >> np.arange(bits)[:, None] & 1).astype(float)


@cache
def _levels(bits: int) -> list[tuple[Ints, Ints, Ints]]:
    """By number of genes: the genotypes, those that lead to each, and where those rates are."""
    carried, levels = _carried(bits).T, []
    for count in range(1, bits + 1):
        genotypes = np.flatnonzero(carried.sum(axis=1) == count)
        genes = np.nonzero(carried[genotypes])[1].reshape(-1, count)
        sources = genotypes[:, None] - (1 << genes)
        levels.append((genotypes, sources, (genes << bits) + sources))
    return levels


def _products(base: Floats, effects: Floats) -> Floats:
    """Row x: `base` times the rows of `effects` whose bits are set in x."""
    products = np.empty((1 << len(effects), len(base)))
    products[0] = base
    for bit, effect in enumerate(effects):
        np.multiply(products[: 1 << bit], effect, out=products[1 << bit : 2 << bit])
    return products


def _gathered(bits: list[int], size: int) -> Ints:
    """For each number below `size`, the number that those of its bits make, the first highest."""
    numbers, gathered = np.arange(size), np.zeros(size, dtype=np.intp)
    for bit in bits:
        gathered = gathered << 1 | numbers >> bit & 1
    return gathered
