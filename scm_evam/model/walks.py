"""Stepped models from what their fits give: HyperTraPS parameters, HyperHMM weight tables."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from scm_evam.model.clocks import Clock
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError
from scm_evam.model.families import stepped_clock, stepped_table
from scm_evam.model.genotypes import (
    Bools,
    Floats,
    all_genotypes,
    as_keys,
    as_numbers,
    checked_names,
    find,
)
from scm_evam.model.mechanisms import LOG_ZERO, Formula
from scm_evam.model.notation import Notation
from scm_evam.model.scm import SCM

# The model structures of §3.6. HyperTraPS calls the one with a rate for every edge -1.
EVERY_EDGE = -1
ORDERS = (0, 1, 2, 3, 4, EVERY_EDGE)
# HyperHMM's files keep six digits, so a smaller weight cannot be told from 0.
RESIDUE = 1e-6
_MOST_TABULATED = 20


def parameter_count(genes: int, order: int) -> int:
    """How many parameters a HyperTraPS model has.

    They fill a matrix, row by row, with a column for each affected gene. Order 1 has one row, of
    log base rates. Order 2 has a row for each acting gene, and the base rates on the diagonal.
    Order 3 adds a row for each pair of genes, and order 4 one for each triple. Order -1 has a row
    for each genotype, the first gene being the highest bit.
    """
    if isinstance(order, bool) or order not in ORDERS:
        raise InputError(f"order must be 0, 1, 2, 3, 4 or -1 (every edge), not {order!r}")
    if order == EVERY_EDGE:
        return genes * 2**genes
    return genes * (order if order < 2 else sum(math.comb(genes, k) for k in range(1, order)))


def acting_sets(present: Bools, order: int) -> Bools:
    """For each genotype, whether it holds each gene, pair and triple that acts at this order."""
    genes = range(present.shape[1])
    columns = [present if order > 1 else present[:, :0]]
    for size in range(2, order):
        members = np.array(list(itertools.combinations(genes, size)), dtype=int).reshape(-1, size)
        columns.append(np.logical_and.reduce(present[:, members], axis=2))
    return np.hstack(columns)


@dataclass(frozen=True)
class Share(Formula):
    """A gene's share of the HyperTraPS rates of all the absent genes: its attempt weight."""

    gene: str
    genes: tuple[str, ...]
    order: int
    parameters: tuple[float, ...]
    is_monotone = True

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return tuple(gene for gene in self.genes if gene != self.gene)

    def propensity(self, present: Bools) -> Floats:
        genes, own = len(self.genes), self.genes.index(self.gene)
        rows = np.insert(present, own, False, axis=1)
        if genes > _MOST_TABULATED or len(present) < 2**genes // 256:
            return _shares(rows, self.order, self.parameters)[own]
        return _all_shares(genes, self.order, self.parameters)[own][as_numbers(rows)]

    def of_all(self, present: Bools) -> Floats:
        """Every gene's share (row) at whole genotypes (column), for the price of one."""
        return _shares(present, self.order, self.parameters)

    def formula(self, notation: Notation) -> str:
        base, effects = _base_and_effects(len(self.genes), self.order, self.parameters)
        own = self.genes.index(self.gene)
        factors = [notation.number(math.exp(base[own]))] + [
            notation.power.format(notation.number(math.exp(effect)), notation.of("x", gene))
            for gene, effect in zip(self.genes, effects[:, own], strict=False)
            if effect and gene != self.gene
        ]
        if self.order > 2:
            factors.append(notation.words("(joint effects)"))
        total = notation.words("(the sum of such rates over the absent genes)")
        return f"{notation.times.join(factors)} / {total}"


def _base_and_effects(genes: int, order: int, parameters: ArrayLike) -> tuple[Floats, Floats]:
    matrix = np.reshape(parameters, (-1, genes))
    return (matrix.sum(axis=0), matrix[:0]) if order < 2 else (matrix.diagonal(), matrix)


def _shares(present: Bools, order: int, parameters: ArrayLike) -> Floats:
    """A row for each gene and a column for each genotype."""
    if order == EVERY_EDGE:
        rows = np.reshape(parameters, (-1, present.shape[1]))[as_numbers(present)]
        return _normalised(rows.T, present.T)
    base, effects = _base_and_effects(present.shape[1], order, parameters)
    shares = np.empty(present.shape[::-1])
    block = max(1, 2**15 // (len(effects) + 1))  # Small enough to stay in the cache.
    for begin in range(0, len(present), block):
        rows = present[begin : begin + block]
        logs = effects.T @ acting_sets(rows, order).T.astype(float) + base[:, None]
        shares[:, begin : begin + block] = _normalised(logs, rows.T)
    return shares


def _normalised(logs: Floats, present: Bools) -> Floats:
    """The share of each absent gene (row) in the rates at a genotype (column)."""
    logs = np.where(present, LOG_ZERO, logs)
    # The floor keeps every share above 0, as it is in exact arithmetic.
    rates = np.exp(np.maximum(logs - logs.max(axis=0), -700))
    return rates / rates.sum(axis=0)


@lru_cache(maxsize=1)
def _all_shares(genes: int, order: int, parameters: tuple[float, ...]) -> Floats:
    """Kept, since every gene of every treated model asks for its row."""
    return _shares(all_genotypes(genes), order, parameters)


def mean_shares(genes: int, order: int, draws: Floats) -> Floats:
    """Each gene's share (row) at every genotype (column), averaged over rows of parameters."""
    genotypes, total = all_genotypes(genes), np.zeros((genes, 2**genes))
    rows = _checked_rows(draws, genes, order)
    for row, repeats in zip(*np.unique(rows, axis=0, return_counts=True), strict=True):
        total += repeats * _shares(genotypes, order, row)
    return total / len(rows)


def hypertraps_from_parameters(
    genes: Sequence[str],
    parameters: ArrayLike,
    order: int,
    step_weights: Iterable[float] | None,
    posterior: ArrayLike | None = None,
) -> SCM:
    """A HyperTraPS model from log rates, laid out as `parameter_count` says.

    With `posterior`, which has a row of such parameters for each draw, it is an Ensemble of the
    draws, and `parameters` gives its `best`.

    >>> hypertraps_from_parameters(["A", "B"], [1.0, 0.5, 0.0, -1.0], 2, [0.2, 0.5, 0.3])
    <HyperTraPS of 2 genes: A, B>
    """
    genes = checked_names(genes)
    (values,) = _checked_rows([parameters], len(genes), order)
    model = _of_parameters(genes, values, order, stepped_clock(genes, step_weights))
    return model if posterior is None else with_draws(model, posterior, order)


def with_draws(best: SCM, draws: ArrayLike, order: int) -> Ensemble:
    """A member for each row of HyperTraPS parameters, with the genes and the clock of `best`."""
    rows = _checked_rows(draws, len(best.genes), order)
    members = [_of_parameters(best.genes, row, order, best.clock) for row in rows]
    return Ensemble(members, best=best, info={**best.info, "uncertainty": "posterior"})


def _of_parameters(genes: tuple[str, ...], values: Floats, order: int, clock: Clock) -> SCM:
    if order == EVERY_EDGE:
        genotypes = all_genotypes(len(genes))
        weights = _shares(genotypes, order, values).T
        return stepped_table("hypertraps", genes, genotypes, weights, clock.step_weights)
    shared = tuple(values.tolist())
    return SCM(
        {gene: Share(gene, genes, int(order), shared) for gene in genes}, clock, "hypertraps"
    )


def _checked_rows(rows: ArrayLike | list[ArrayLike], genes: int, order: int) -> Floats:
    count = parameter_count(genes, order)
    wanted = f"a HyperTraPS model of {genes} genes and order {order} has {count:,} parameters"
    try:
        values = np.array(rows, dtype=float)
        values = values.reshape(len(values), math.prod(values.shape[1:]))
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{wanted}, all numbers") from None
    if values.shape[1] != count or not len(values):
        raise InputError(f"{wanted}, not {values.shape[1] * bool(len(values)):,}")
    if not (np.abs(values) <= 600).all():
        raise InputError("HyperTraPS parameters are logarithms, and must lie from -600 to 600")
    return values


def without_residue(
    genotypes: Bools, weights: Floats, samples: Bools | None = None, residue: float = RESIDUE
) -> tuple[Bools, Floats]:
    """A HyperHMM table without what no sample supports, which a kill would make certain.

    Weights under `residue` become 0, and the rest of their row makes up for them. Rows that the
    walk then never reaches are dropped, and so are placeholders: uniform rows of genotypes that no
    sample has gone past. A walk that reaches a genotype with no row stays there.

    Without `samples`, uniform rows count as estimates only where the fit has learnt something
    about its last steps, as it does from a sample with all the genes.
    """
    order = np.argsort(as_keys(genotypes))
    genotypes, weights = genotypes[order], np.where(genotypes, 0.0, weights)[order]
    absent = (~genotypes).sum(axis=1)
    spread = weights.max(axis=1) - np.where(genotypes, 1.0, weights).min(axis=1)
    placeholder = (spread < RESIDUE) & genotypes.any(axis=1)
    if samples is not None:
        placeholder[placeholder] = ~_passed(genotypes[placeholder], samples)
    elif genotypes.shape[1] < 3 or not placeholder[absent == 2].all():
        placeholder[:] = False
    kept = np.where((weights < residue) | placeholder[:, None], 0.0, weights)
    rows = _reached(genotypes, kept) & kept.any(axis=1)
    scale = weights[rows].sum(axis=1) / kept[rows].sum(axis=1)
    # A total that misses 1 by rounding alone would leave a residue of its own, at the genotype.
    whole = np.abs(weights[rows].sum(axis=1) - 1) < 1e-4
    scale[whole] = 1 / kept[rows][whole].sum(axis=1)
    return genotypes[rows], kept[rows] * scale[:, None]


def _passed(genotypes: Bools, samples: Bools) -> Bools:
    """Whether some sample has all the genes of each genotype, and more."""
    passed = np.zeros(len(genotypes), dtype=bool)
    waiting = np.arange(len(genotypes))
    for sample in samples[np.argsort(-samples.sum(axis=1))]:
        rows = genotypes[waiting]
        below = ~rows[:, ~sample].any(axis=1) & ~rows[:, sample].all(axis=1)
        passed[waiting[below]] = True
        waiting = waiting[~below]
    return passed


def _reached(genotypes: Bools, weights: Floats) -> Bools:
    """Which of the genotypes, in order of key, a walk from the wild type can visit."""
    keys = as_keys(genotypes)
    reached = np.zeros(len(genotypes), dtype=bool)
    frontier = np.flatnonzero(~genotypes.any(axis=1))
    while len(frontier):
        reached[frontier] = True
        rows, gained = np.nonzero(weights[frontier])
        targets = genotypes[frontier[rows]]
        targets[np.arange(len(rows)), gained] = True
        found = find(keys, targets)
        frontier = np.unique(found[found >= 0])
    return reached
