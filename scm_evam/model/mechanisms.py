"""Mechanisms: how readily a gene is gained, given its parents."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from scm_evam.model.errors import InputError, checked_choice, checked_number
from scm_evam.model.genotypes import (
    FITNESS,
    Bools,
    Condition,
    Floats,
    all_genotypes,
    as_keys,
    as_labels,
    as_numbers,
    find,
    names_in,
)
from scm_evam.model.notation import TEXT, Notation
from scm_evam.model.relations import RELATIONS as RELATIONS
from scm_evam.model.relations import relation_holds

# Stands for an effect of -inf, which must not meet an absent parent as 0 · inf.
LOG_ZERO = -1e300
# exp of more than this leaves no room to add rates and divide by them.
LARGEST_LOG_RATE = 600.0


@runtime_checkable
class Mechanism(Protocol):
    """What the model needs to know of a variable. Any object with these three members will do."""

    @property
    def parents(self) -> tuple[str, ...]:
        """The genes that the propensity depends on."""

    def propensity(self, present: Bools) -> Floats:
        """A value for each row of `present`, which has a column for each parent."""

    def equation(self, gene: str) -> str:
        """The equation, as text."""


def propensities(mechanism: Mechanism, present: Bools, variable: str) -> Floats:
    """A mechanism's propensities, checked, since it may be a user's own."""
    values = np.asarray(mechanism.propensity(present), dtype=float)
    if values.shape != (len(present),):
        raise InputError(
            f"the mechanism of {variable!r} must give one propensity for each of the "
            f"{len(present)} genotypes, not an array of shape {values.shape}"
        )
    if len(values) and not 0 <= values.min() <= values.max() < math.inf:
        row = np.argmin(np.isfinite(values) & (values >= 0))
        raise InputError(
            f"the mechanism of {variable!r} gives {values[row]:g} where its parents are "
            f"{as_labels(present[[row]], mechanism.parents)[0]}; it must be finite and 0 or more"
        )
    return values


def columns_of(present: Bools, names: Sequence[str], wanted: Sequence[str]) -> Bools:
    """The columns `wanted` of an array whose columns are `names`."""
    return present if names == wanted else present[:, [names.index(name) for name in wanted]]


class Formula(ABC):
    """A built-in mechanism, which never changes and can also be written in LaTeX."""

    @cached_property
    def tabulated(self) -> Floats:
        """The propensity, with an axis for each parent. Kept, as each treated model asks again."""
        mechanism = cast(Mechanism, self)
        count = len(mechanism.parents)
        return propensities(mechanism, all_genotypes(count), "a gene").reshape((2,) * count)

    @abstractmethod
    def formula(self, notation: Notation) -> str:
        """The right-hand side of the equation."""

    def equation(self, gene: str) -> str:
        return f"{left_side(gene, TEXT)} = {self.formula(TEXT)}"


def left_side(variable: str, notation: Notation) -> str:
    return f"{'W' if variable == FITNESS else notation.of('q', variable)}(x)"


@dataclass(frozen=True)
class Constant(Formula):
    """A gene held at 0 or 1, as by do."""

    state: int
    parents = ()

    def __post_init__(self) -> None:
        if self.state not in (0, 1):
            raise InputError(f"a gene is held at 0 or 1, not {self.state!r}")

    def propensity(self, present: Bools) -> Floats:
        return np.full(len(present), float(self.state))

    def formula(self, notation: Notation) -> str:
        return str(self.state)

    def equation(self, gene: str) -> str:
        return f"X_{gene} = {self.state}"


@dataclass(frozen=True)
class Restriction(Formula):
    """`value` once the genes it `needs` meet the `relation`, and 0 before: the DAG families.

    Each veto is an XOR child with its other parents. The gene cannot be gained while that child
    and one of those are present.
    """

    value: float
    needs: tuple[str, ...] = ()
    relation: str = "AND"
    vetoes: tuple[tuple[str, tuple[str, ...]], ...] = ()

    def __post_init__(self) -> None:
        vars(self).update(
            value=checked_number(self.value, "the value of a Restriction"),
            needs=names_in(self.needs),
            relation=checked_choice(self.relation, "a relation", RELATIONS),
        )

    @cached_property
    def parents(self) -> tuple[str, ...]:
        vetoing = (gene for child, rivals in self.vetoes for gene in (child, *rivals))
        return tuple(dict.fromkeys((*self.needs, *vetoing)))

    @property
    def is_monotone(self) -> bool:
        """Whether the gene, once it can be gained, stays so."""
        return self.relation != "XOR" and not self.vetoes

    def is_met(self, needed: Bools) -> Bools:
        """Whether the relation holds, from a column for each gene that this one needs."""
        return relation_holds(RELATIONS.index(self.relation), needed.sum(axis=1), len(self.needs))

    def propensity(self, present: Bools) -> Floats:
        allowed = self.is_met(present[:, : len(self.needs)])
        for child, rivals in self.vetoes:
            rival = columns_of(present, self.parents, rivals).any(axis=1)
            allowed &= ~(present[:, self.parents.index(child)] & rival)
        return np.where(allowed, self.value, 0.0)

    def indicators(self, notation: Notation, symbol: str) -> list[str]:
        """The factors that are 1 where the gene may be gained."""

        def joined(genes: Sequence[str], word: str) -> str:
            return notation.words(word).join(notation.of(symbol, gene) for gene in genes)

        rules = [
            f"{notation.words('not ')}({notation.of(symbol, child)}"
            f"{notation.words(' and ')}({joined(rivals, ' or ')}))"
            for child, rivals in self.vetoes
        ]
        if self.relation == "XOR" and len(self.needs) > 1:
            rules.insert(0, f"{joined(self.needs, ' + ')} = 1")
        elif self.needs:
            rules.insert(0, joined(self.needs, f" {self.relation.lower()} "))
        return [notation.indicator.format(rule) for rule in rules]

    def formula(self, notation: Notation) -> str:
        return notation.times.join([notation.number(self.value), *self.indicators(notation, "x")])


@dataclass(frozen=True)
class Hazards(Formula):
    """A base rate times one factor for each parent that is present, all as logarithms (§3.4)."""

    log_rate: float
    parents: tuple[str, ...] = ()
    log_effects: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        vars(self).update(parents=names_in(self.parents), log_effects=tuple(self.log_effects))
        if len(self.parents) != len(self.log_effects):
            raise InputError("Hazards needs one log effect for each parent")
        # NaN passes through the sum, and fails the comparison.
        if not np.maximum([self.log_rate, *self.log_effects], 0).sum() <= LARGEST_LOG_RATE:
            raise InputError(
                f"a rate must be a number below exp({LARGEST_LOG_RATE:g}); give logarithms"
            )

    @cached_property
    def _spreads(self) -> dict[tuple[str, ...], Floats]:
        return {}

    def spread(self, genes: tuple[str, ...]) -> Floats:
        """The log effect of each of `genes`. Kept, since every treated model asks again."""
        if genes not in self._spreads:
            effects = dict(zip(self.parents, self.log_effects, strict=True))
            self._spreads[genes] = np.maximum([effects.get(g, 0.0) for g in genes], LOG_ZERO)
        return self._spreads[genes]

    def propensity(self, present: Bools) -> Floats:
        return np.exp(self.log_rate + present @ self.spread(self.parents))

    def formula(self, notation: Notation) -> str:
        factors = (
            notation.power.format(notation.number(math.exp(effect)), notation.of("x", parent))
            for parent, effect in zip(self.parents, self.log_effects, strict=True)
        )
        return notation.times.join([notation.number(math.exp(self.log_rate)), *factors])


class Table(Formula):
    """A value for each listed genotype of the parents, and `default` for the rest."""

    def __init__(
        self, parents: Sequence[str], genotypes: Bools, values: Floats, default: float = 0.0
    ) -> None:
        keys = as_keys(genotypes)
        order = np.argsort(keys, kind="stable")
        self.parents = tuple(parents)
        self.keys = keys[order]
        self.genotypes = genotypes[order]
        self.values = np.asarray(values, dtype=float)[order]
        self.default = default
        self._wider_keys: dict[int, NDArray[Any]] = {}
        self.genotypes.flags.writeable = self.values.flags.writeable = False
        repeated = self.genotypes[1:][self.keys[1:] == self.keys[:-1]]
        if len(repeated):
            label = as_labels(repeated[:1], self.parents)[0]
            raise InputError(f"genotype {label!r} is listed more than once")

    def propensity(self, present: Bools) -> Floats:
        if self.is_sparse:
            return self._or_default[find(self.keys, present)]
        return self._by_number[as_numbers(present)]

    @property
    def is_sparse(self) -> bool:
        return 1 << len(self.parents) > 16 * len(self.values)

    def keys_beside(self, column: int) -> NDArray[Any]:
        """The rows' keys, with one more gene that is absent. Kept, as each treated model asks."""
        if column not in self._wider_keys:
            self._wider_keys[column] = as_keys(np.insert(self.genotypes, column, False, axis=1))
        return self._wider_keys[column]

    @cached_property
    def _or_default(self) -> Floats:
        return np.append(self.values, self.default)

    @cached_property
    def _by_number(self) -> Floats:
        """A table that lists much of its cube needs no search."""
        values = np.full(1 << len(self.parents), float(self.default))
        values[as_numbers(self.genotypes)] = self.values
        return values

    def formula(self, notation: Notation) -> str:
        if not 0 < len(self.values) <= 8:
            return notation.words(f"a table of {len(self.values):,} genotypes")
        entries = (
            f"{notation.number(value)}{notation.words(f' at {{{label}}}')}"
            for label, value in zip(
                as_labels(self.genotypes, self.parents), self.values, strict=True
            )
        )
        return f"({'; '.join(entries)}; {notation.words('else ')}{notation.number(self.default)})"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Table)
            and (self.parents, self.default) == (other.parents, other.default)
            and np.array_equal(self.keys, other.keys)
            and np.array_equal(self.values, other.values)
        )

    def __hash__(self) -> int:
        return hash((self.parents, len(self.values)))

    def __repr__(self) -> str:
        return f"Table({len(self.values)} genotypes of {len(self.parents)} genes)"


@dataclass(frozen=True)
class _ThroughFitness(Formula):
    gene: str
    fitness: Mechanism

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return tuple(parent for parent in self.fitness.parents if parent != self.gene)

    def _fitness(self, present: Bools, state: bool) -> Floats:
        if self.gene in self.fitness.parents:
            present = np.insert(present, self.fitness.parents.index(self.gene), state, axis=1)
        return propensities(self.fitness, present, FITNESS)


@dataclass(frozen=True)
class Selection(_ThroughFitness):
    """The rate of fixation under strong selection and weak mutation (App. A.2)."""

    scale: float = 1.0

    def propensity(self, present: Bools) -> Floats:
        before = self._fitness(present, False)
        gain = self._fitness(present, True) - before
        # A tie blurred by rounding is no step uphill: hitting would make a certainty of it.
        uphill = (before > 0) & (gain > 1e-15 * before)
        return self.scale * np.divide(gain, before, out=np.zeros(len(gain)), where=uphill)

    def formula(self, notation: Notation) -> str:
        gain = f"(W(x + {notation.words(self.gene)}) - W(x)) / W(x)"
        return f"{notation.number(self.scale)}{notation.times}{notation.call('max', ['0', gain])}"


@dataclass(frozen=True)
class Survival(_ThroughFitness):
    """1 where gaining the gene leads to a viable genotype."""

    def propensity(self, present: Bools) -> Floats:
        return (self._fitness(present, True) > 0).astype(float)

    def formula(self, notation: Notation) -> str:
        return notation.indicator.format(f"W(x + {notation.words(self.gene)}) > 0")


@dataclass(frozen=True)
class Factor(Formula):
    """`factor` while the condition holds, and 1 otherwise."""

    factor: float
    when: Condition = ()

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return tuple(gene for gene, _ in self.when)

    def propensity(self, present: Bools) -> Floats:
        holds = (present == [bool(state) for _, state in self.when]).all(axis=1)
        return np.where(holds, self.factor, 1.0)

    def formula(self, notation: Notation) -> str:
        if not self.when:
            return notation.number(self.factor)
        if self.factor:
            holds = notation.indicator.format(notation.holds(self.when))
            return notation.power.format(notation.number(self.factor), holds)
        escapes = (notation.holds(((gene, 1 - state),)) for gene, state in self.when)
        return notation.indicator.format(notation.words(" or ").join(escapes))


@dataclass(frozen=True)
class Scaled:
    """A mechanism times the factors that interventions put on it."""

    mechanism: Mechanism
    factors: tuple[Factor | Table | Survival, ...]

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(parent for term in terms_of(self) for parent in term.parents))

    def propensity(self, present: Bools) -> Floats:
        product = np.ones(len(present))
        for term in terms_of(self):
            product = product * term.propensity(columns_of(present, self.parents, term.parents))
        return product

    def equation(self, gene: str) -> str:
        return written(self, gene, TEXT)


def terms_of(mechanism: Mechanism) -> tuple[Mechanism, ...]:
    """The mechanisms whose product this one is."""
    if isinstance(mechanism, Scaled):
        return (*terms_of(mechanism.mechanism), *mechanism.factors)
    return (mechanism,)


def written(mechanism: Mechanism, variable: str, notation: Notation) -> str:
    """The equation of any mechanism's propensity."""
    first, *factors = terms_of(mechanism)
    rest = [factor.formula(notation) for factor in factors if isinstance(factor, Formula)]
    if isinstance(first, Formula):
        product = notation.times.join([first.formula(notation), *rest])
        return f"{left_side(variable, notation)} = {product}"
    own = notation.words(first.equation(variable))
    return own + notation.words(", all times ") + notation.times.join(rest) if rest else own
