"""What every mechanism is, and the constant that do puts in."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, cast, runtime_checkable

import numpy as np

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    FITNESS,
    Bools,
    Floats,
    all_genotypes,
    as_labels,
)
from scm_evam.model.notation import TEXT, Notation


@runtime_checkable
class Mechanism(Protocol):
    """How readily a gene is gained, given its parents.

    Any object with the members `parents`, `propensity` and `equation` is a mechanism.

    Examples
    --------
    >>> import scm_evam as se
    >>> isinstance(se.Restriction(2.0), se.Mechanism)
    True
    """

    @property
    def parents(self) -> tuple[str, ...]:
        """The genes that the propensity depends on."""

    def propensity(self, present: Bools) -> Floats:
        """Give the propensity in each of some genotypes.

        Parameters
        ----------
        present : numpy.ndarray of bool
            A row for each genotype and a column for each parent.

        Returns
        -------
        numpy.ndarray
            A value of 0 or more for each row.
        """

    def equation(self, gene: str) -> str:
        """Give the mechanism's equation.

        Parameters
        ----------
        gene : str
            The gene's name.

        Returns
        -------
        str
            One line of text.
        """


def propensities(mechanism: Mechanism, present: Bools, variable: str) -> Floats:
    """Call a mechanism and check its result, since it may be a user's own.

    Parameters
    ----------
    mechanism : Mechanism
        The mechanism to call.
    present : numpy.ndarray of bool
        A row for each genotype and a column for each parent.
    variable : str
        The name that an error gives for the variable.

    Returns
    -------
    numpy.ndarray
        A value of 0 or more for each row.

    Raises
    ------
    InputError
        If the result has the wrong shape, or a value is negative or not finite.

    Examples
    --------
    >>> import scm_evam as se
    >>> import numpy as np
    >>> se.propensities(se.Restriction(2.0, ("A",)), np.array([[False], [True]]), "B").tolist()
    [0.0, 2.0]
    """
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
    """The mechanism of a gene that is held at 0 or 1, as by do.

    Parameters
    ----------
    state : int
        The state, 0 or 1.

    Raises
    ------
    InputError
        If the state is anything else.

    Examples
    --------
    >>> import scm_evam as se
    >>> se.Constant(0).equation("A")
    'X_A = 0'
    """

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
