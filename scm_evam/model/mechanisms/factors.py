"""The factors that interventions put on mechanisms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scm_evam.model.genotypes import (
    Bools,
    Condition,
    Floats,
)
from scm_evam.model.mechanisms.base import Formula, Mechanism, columns_of, left_side
from scm_evam.model.mechanisms.fitness import Survival
from scm_evam.model.mechanisms.tables import Table
from scm_evam.model.notation import TEXT, Notation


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
        # A formula may end by defining a symbol, and the factors belong before that.
        value, comma, definition = first.formula(notation).partition("," + notation.words("  "))
        product = notation.times.join([value, *rest])
        return f"{left_side(variable, notation)} = {product}{comma}{definition}"
    own = notation.words(first.equation(variable))
    return own + notation.words(", all times ") + notation.times.join(rest) if rest else own
