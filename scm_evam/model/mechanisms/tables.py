"""A mechanism that lists its values."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    Bools,
    Floats,
    as_keys,
    as_labels,
    as_numbers,
    find,
)
from scm_evam.model.mechanisms.base import Formula
from scm_evam.model.notation import Notation


class Table(Formula):
    """A mechanism with a value for each listed genotype of the parents.

    Parameters
    ----------
    parents : sequence of str
        The genes that the value depends on.
    genotypes : numpy.ndarray of bool
        A row for each listed genotype and a column for each parent.
    values : numpy.ndarray
        The value in each of those genotypes.
    default : float, default 0
        The value in all other genotypes.

    Raises
    ------
    InputError
        If a genotype is listed twice.

    Examples
    --------
    >>> import scm_evam as se
    >>> import numpy as np
    >>> table = se.Table(["A"], np.array([[True]]), np.array([2.0]), default=0.5)
    >>> table.propensity(np.array([[False], [True]])).tolist()
    [0.5, 2.0]
    """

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
