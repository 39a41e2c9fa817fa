"""The mechanism of the DAG families: OT, OncoBN, CBN and H-ESBCN."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scm_evam.model.errors import checked_choice, checked_number
from scm_evam.model.genotypes import (
    Bools,
    Floats,
    names_in,
)
from scm_evam.model.mechanisms.base import Formula, columns_of
from scm_evam.model.notation import Notation
from scm_evam.model.relations import RELATIONS, relation_holds


@dataclass(frozen=True)
class Restriction(Formula):
    """The mechanism of a gene that can be gained only once its parents allow it.

    Parameters
    ----------
    value : float
        The rate or probability once the relation holds. Before that it is 0.
    needs : tuple of str, optional
        The genes that this one needs.
    relation : {"AND", "OR", "XOR"}, default "AND"
        Whether all of them, any, or exactly one must be present.
    vetoes : tuple of (str, tuple of str), optional
        Each is an XOR child with its other parents. The gene cannot be gained while that
        child and one of those parents are present.

    Raises
    ------
    InputError
        If the value is not a number of 0 or more, or the relation is unknown.

    Examples
    --------
    >>> import scm_evam as se
    >>> se.Restriction(2.0, ("A", "B"), "OR").equation("C")
    'q_C(x) = 2 · 1[x_A or x_B]'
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
