"""The rates of birth and of mutation in one phase, as arrays for the kernels."""

import ctypes
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.fixations import random_words
from scm_evam.engine.population.settings import Population
from scm_evam.model.errors import InputError, Message, Parameter
from scm_evam.model.genotypes import FITNESS, Bools, Floats, require_known
from scm_evam.model.mechanisms import (
    Constant,
    Factor,
    Mechanism,
    Selection,
    Table,
    columns_of,
    propensities,
    terms_of,
)
from scm_evam.model.mechanisms.epistasis import Epistasis
from scm_evam.model.schedule import Phase
from scm_evam.model.scm import SCM


class Rules(NamedTuple):
    """A cell's rate of birth is exp(Σ effects[g, h] over its pairs of genes) times some tables.

    A division gives a mutant of a gene with the chance `mutation` times other tables, which are at
    most 1. The tables of gene g run from first[g] to first[g + 1], and those of birth come last.
    A table's entries run from its `bounds`, and a genotype's key is the sum of its genes' `words`.
    """

    effects: Array
    mutation: Array
    cumulative: Array
    first: Array
    words: Array
    bounds: Array
    keys: Array
    values: Array
    defaults: Array
    has_own_fitness: bool


class _Table(NamedTuple):
    parents: tuple[str, ...]
    genotypes: Bools
    values: Floats
    default: float

    @classmethod
    def of(cls, term: Factor | Table) -> "_Table":
        if isinstance(term, Table):
            return cls(term.parents, term.genotypes, term.values, term.default)
        states = np.array([[state for _, state in term.when]], dtype=bool)
        return cls(term.parents, states, np.array([term.factor]), 1.0)


class OwnFitness:
    """The terms of a fitness that only Python can work out, for the kernels to call back.

    They set `present`, and get NaN after an error, which is kept in `error`.
    """

    def __init__(self, genes: tuple[str, ...], phase: Phase) -> None:
        self.genes, self.present = genes, np.zeros(len(genes), dtype=bool)
        self.terms = [term for term in terms_of(phase.mechanisms[FITNESS]) if _is_own(term)]
        self.error: BaseException | None = None
        self._of = lru_cache(1 << 16)(self._product)
        self.callback = ctypes.CFUNCTYPE(ctypes.c_double)(self._called)

    def _called(self) -> float:
        try:
            return self._of(self.present.tobytes())
        except BaseException as error:  # It cannot pass through compiled code.
            self.error = error
            return math.nan

    def _product(self, genotype: bytes) -> float:
        row = np.frombuffer(genotype, dtype=bool)[None]
        return math.prod(_value(term, row, self.genes) for term in self.terms)


def rules_of(model: SCM, phase: Phase, population: Population, start: Bools) -> Rules:
    genes, natural = model.genes, model.natural[FITNESS]
    unit = _value(natural, np.zeros_like(start), genes) or _value(natural, start, genes)
    mutation = _mutation_rates(model, phase, population)
    tables: list[list[_Table]] = [[] for _ in genes]
    for column, gene in enumerate(genes):
        for factor in terms_of(phase.mechanisms[gene])[1:]:
            if isinstance(factor, Factor | Table):
                table = _Table.of(factor)
                highest = table.values.max(initial=table.default * bool(table.parents))
                mutation[column] *= highest
                if table.parents and highest:
                    values, default = table.values / highest, table.default / highest
                    tables[column].append(_Table(table.parents, table.genotypes, values, default))
    if mutation.max() > 1:
        raise InputError(
            f"a division would give a mutant of {genes[mutation.argmax()]!r} with the chance "
            f"{mutation.max():.3g}, which is above 1; lower its factor, or ",
            Parameter("mutation_rate"),
        )
    terms = terms_of(phase.mechanisms[FITNESS])
    effects, of_birth = np.zeros((len(genes), len(genes))), [_Table.of(Factor(1 / unit))]
    for term in terms:
        if isinstance(term, Factor | Table):
            of_birth.append(_Table.of(term))
        elif isinstance(term, Epistasis):
            columns = [genes.index(gene) for gene in term.parents]
            effects[np.ix_(columns, columns)] += term.pairwise + np.diag(term.additive)
            if logs := term.residual:
                values, default = np.exp(logs.values), math.exp(logs.default)
                of_birth.append(_Table(logs.parents, logs.genotypes, values, default))
    first = np.cumsum([0, *map(len, tables), len(of_birth)])
    arrays = _arrays([table for some in (*tables, of_birth) for table in some], genes)
    return Rules(effects, mutation, mutation.cumsum(), first, *arrays, any(map(_is_own, terms)))


def mean_scale(model: SCM) -> float:
    """Selection's scale is a gene's supply of mutants, in the model's unit of time."""
    natural = (terms_of(model.natural[gene])[0] for gene in model.genes)
    scales = [rule.scale for rule in natural if isinstance(rule, Selection)]
    return float(np.mean(scales)) if any(scales) else 1.0


def _mutation_rates(model: SCM, phase: Phase, population: Population) -> Floats:
    """Before any factors. A gene with a mechanism of its own counts as having the mean scale."""
    genes, rate = model.genes, population.mutation_rate
    natural = [terms_of(model.natural[gene])[0] for gene in genes]
    mean = mean_scale(model)
    if isinstance(rate, Mapping):
        require_known(rate, genes, Message(Parameter("mutation_rate")))
        if lacking := [gene for gene in genes if gene not in rate]:
            raise InputError(Parameter("mutation_rate"), f" has no rate for {lacking[0]!r}")
    rates = np.zeros(len(genes))
    for column, (gene, before) in enumerate(zip(genes, natural, strict=True)):
        rule = terms_of(phase.mechanisms[gene])[0]
        if isinstance(rule, Constant):
            continue
        if gene in phase.replaced and not isinstance(rule, Selection):
            raise InputError(
                f"cannot replace the mechanism of {gene!r} in a population: it gives the rate of a "
                "whole sweep, which cells do not have; use Scale, or replace the fitness"
            )
        own, scale = (one.scale if isinstance(one, Selection) else mean for one in (before, rule))
        rates[column] = (
            rate[gene] * scale / (own or mean) if isinstance(rate, Mapping) else rate * scale / mean
        )
    return rates


def _is_own(term: Mechanism) -> bool:
    return not isinstance(term, Factor | Table | Epistasis)


def _value(fitness: Mechanism, row: Bools, genes: Sequence[str]) -> float:
    return float(propensities(fitness, columns_of(row, genes, fitness.parents), FITNESS)[0])


def _arrays(
    tables: Sequence[_Table], genes: tuple[str, ...]
) -> tuple[Array, Array, Array, Array, Array]:
    """The last row of words is over all the genes, and gives the keys of the clones."""
    every = random_words(len(genes))
    words = np.zeros((len(tables) + 1, len(genes)), np.uint64)
    words[-1] = every
    keys, values = [], []
    for row, table in enumerate(tables):
        columns = [genes.index(gene) for gene in table.parents]
        words[row, columns] = every[columns]
        own = np.einsum("xg,g->x", table.genotypes, every[columns])
        order = np.argsort(own)
        keys.append(own[order])
        values.append(table.values[order])
    bounds = np.cumsum([0, *map(len, keys)])
    defaults = np.array([table.default for table in tables], dtype=float)
    return words, bounds, np.concatenate(keys), np.concatenate(values), defaults
