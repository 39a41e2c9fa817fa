"""The mechanism of mutual hazard networks."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    Bools,
    Floats,
    names_in,
)
from scm_evam.model.mechanisms.base import Formula
from scm_evam.model.notation import Notation

# Stands for an effect of -inf, which must not meet an absent parent as 0 · inf.
LOG_ZERO = -1e300
# exp of more than this leaves no room to add rates and divide by them.
LARGEST_LOG_RATE = 600.0


@dataclass(frozen=True)
class Hazards(Formula):
    """A base rate times one factor for each parent that is present (§3.4).

    Parameters
    ----------
    log_rate : float
        The logarithm of the base rate.
    parents : tuple of str, optional
        The genes that act on this one.
    log_effects : tuple of float, optional
        The logarithm of the factor of each parent.

    Raises
    ------
    InputError
        If the parents and effects differ in number, or a rate could pass exp(600).

    Examples
    --------
    >>> import scm_evam as se
    >>> se.Hazards(0.0, ("A",), (1.0,)).equation("B")
    'q_B(x) = 1 · 2.718^x_A'
    """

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
