"""Differences between patients that act on the rates: outside variables of the SCM."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np

from scm_evam.model.errors import InputError, checked_number
from scm_evam.model.genotypes import Floats, require_known

Value = str | float

# Leaves room for a mechanism's own rate, which may reach exp(600).
_LARGEST_LOG_FACTOR = 100.0


@dataclass(frozen=True)
class Covariate:
    """A variable with `levels`, or else a number, whose effects count from `centre`.

    It has a term for each level, or one term for the number.

    Parameters
    ----------
    name : str
        The variable's name, which no gene may have.
    levels : tuple of str, optional
        The values that it can take. Without them it is a number.
    centre : float, default 0
        The number at which it has no effect.

    Examples
    --------
    >>> Covariate("age", centre=60.0).terms(63)
    [3.0]
    """

    name: str
    levels: tuple[str, ...] = ()
    centre: float = 0.0

    def terms(self, value: Value) -> list[float]:
        if self.levels:
            return [float(value == level) for level in self.levels]
        return [float(value) - self.centre]

    def checked(self, value: object) -> Value:
        """`value` as a finite number, or as one of the levels, in any letter case."""
        number = float(value) if isinstance(value, Real) else math.nan
        if not self.levels:
            if not math.isfinite(number):
                raise InputError(f"{self.name!r} must be a finite number, not {value!r}")
            return number
        # A column of 0 and 1 has the levels "0" and "1", whichever type holds them.
        spellings = {str(value).casefold(), f"{number:.15g}" if math.isfinite(number) else None}
        alike = [level for level in self.levels if level.casefold() in spellings]
        if str(value) not in alike and len(alike) != 1:
            raise InputError(
                f"{self.name!r} must be one of {', '.join(self.levels)}, not {value!r}"
            )
        return alike[0] if len(alike) == 1 else str(value)

    def distance(self, one: Value, other: Value) -> float:
        return float(one != other) if self.levels else abs(float(one) - float(other))


@dataclass(frozen=True)
class Covariates:
    """The rate of gene g is multiplied by exp(terms · log_effects[g]).

    The patients fall into `strata`, each with a value for every variable, in these `shares`.

    Parameters
    ----------
    variables : tuple of Covariate
        The variables.
    strata : tuple of tuple
        The kinds of patient, each as a value for every variable.
    shares : tuple of float
        The share of the patients in each stratum. They sum to 1.
    log_effects : mapping of str to tuple of float
        For each gene that is affected, a log effect for each level and each number, in the order
        of the variables.

    Examples
    --------
    >>> smoker = Covariate("smoker", ("no", "yes"))
    >>> print(Covariates((smoker,), (("no",), ("yes",)), (0.7, 0.3), {"KRAS": (0.0, 1.1)}))
    averaged over smoker
    """

    variables: tuple[Covariate, ...]
    strata: tuple[tuple[Value, ...], ...]
    shares: tuple[float, ...]
    log_effects: Mapping[str, tuple[float, ...]]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def varying(self) -> list[str]:
        """The names of the variables in which the strata differ."""
        columns = zip(self.names, zip(*self.strata, strict=True), strict=True)
        return [name for name, values in columns if len(set(values)) > 1]

    @property
    def design(self) -> Floats:
        """A row for each stratum and a column for each term."""
        pairs = (zip(self.variables, stratum, strict=True) for stratum in self.strata)
        return np.array([[t for one, value in row for t in one.terms(value)] for row in pairs])

    @cached_property
    def factors(self) -> list[dict[str, float]]:
        """For each stratum, what the genes' rates are multiplied by, where that is not 1."""
        return [
            {gene: math.exp(log) for gene, log in zip(self.log_effects, row, strict=True) if log}
            for row in self._log_factors.tolist()
        ]

    @property
    def _log_factors(self) -> Floats:
        design = self.design
        return design @ np.reshape(list(self.log_effects.values()), (-1, design.shape[1])).T

    @property
    def edges(self) -> Floats:
        """Stratum s takes the uniform numbers from edges[s] up to edges[s + 1]."""
        sums = np.cumsum([0.0, *self.shares])
        return sums / sums[-1]

    def effects_on(self, gene: str) -> dict[Covariate, tuple[float, ...]]:
        """The log effects of the terms of each variable that acts on a gene."""
        effects, acting = tuple(map(float, self.log_effects.get(gene, ()))), {}
        for variable in self.variables:
            count = len(variable.levels) or 1
            if any(effects[:count]):
                acting[variable] = effects[:count]
            effects = effects[count:]
        return acting

    def variable(self, name: object) -> Covariate:
        """The variable of this name, in any letter case."""
        alike = [one for one in self.variables if one.name.casefold() == str(name).casefold()]
        exact = [one for one in alike if one.name == name]
        if not alike:
            raise InputError(f"unknown covariate {name!r}; the model has {', '.join(self.names)}")
        return (exact or alike)[0]

    def given(self, values: Mapping[str, object]) -> "Covariates":
        """The patients with these values. The other variables are as in the nearest strata."""
        wanted = {self.variable(name): value for name, value in values.items()}
        if len(wanted) < len(values):
            raise InputError(f"a covariate is given twice among {', '.join(values)}")
        rows = [
            (list(s), share) for s, share in zip(self.strata, self.shares, strict=True) if share
        ]
        # Levels first, since a number always has a nearest stratum among those that are left.
        for column, variable in sorted(enumerate(self.variables), key=lambda p: not p[1].levels):
            if variable in wanted:
                value = variable.checked(wanted[variable])
                distances = [variable.distance(stratum[column], value) for stratum, _ in rows]
                rows = [row for row, d in zip(rows, distances, strict=True) if d == min(distances)]
                for stratum, _ in rows:
                    stratum[column] = value
        merged: dict[tuple[Value, ...], float] = defaultdict(float)
        for stratum, share in rows:
            merged[tuple(stratum)] += share
        total = sum(merged.values())
        narrowed = replace(self, strata=(*merged,), shares=(*(s / total for s in merged.values()),))
        narrowed._require_moderate()
        return narrowed

    def check(self, genes: Collection[str]) -> None:
        """Refuse covariates that have no meaning for a model of these genes."""
        names = self.names
        if not names or len(set(names)) < len(names) or not all(names):
            raise InputError("there must be one covariate or more, each with a name of its own")
        for variable in self.variables:
            if variable.name in genes:
                raise InputError(f"{variable.name!r} is both a gene and a covariate; rename one")
            if len(set(variable.levels)) < len(variable.levels):
                raise InputError(f"the covariate {variable.name!r} has a level twice")
        total = sum(checked_number(share, "the share of a stratum") for share in self.shares)
        if len(self.shares) != len(self.strata) or abs(total - 1) > 1e-9:
            raise InputError("each stratum needs a share, and the shares must sum to 1")
        for stratum in self.strata:
            if len(stratum) != len(names):
                raise InputError(f"each stratum needs a value for each of {', '.join(names)}")
            for variable, value in zip(self.variables, stratum, strict=True):
                if variable.checked(value) != value:
                    raise InputError(f"{value!r} is not a level of {variable.name!r}")
        require_known(self.log_effects, genes, "the effects of the covariates")
        terms = sum(len(variable.levels) or 1 for variable in self.variables)
        for gene, effects in self.log_effects.items():
            if len(effects) != terms:
                raise InputError(
                    f"{gene!r} needs {terms} log effects, one for each level or number, "
                    f"not {len(effects)}"
                )
        self._require_moderate()

    def _require_moderate(self) -> None:
        if not (abs(self._log_factors) <= _LARGEST_LOG_FACTOR).all():
            raise InputError(
                f"these values of {', '.join(self.names)} would change a rate by a factor of over "
                f"exp({_LARGEST_LOG_FACTOR:g}); check their units"
            )

    def __str__(self) -> str:
        """Which patients these are, as in "given smoker = yes, averaged over age"."""
        first = zip(self.names, self.strata[0], strict=True)
        fixed = [f"{name} = {shown(value)}" for name, value in first if name not in self.varying]
        parts = {"given": fixed, "averaged over": self.varying}
        return ", ".join(f"{words} {' and '.join(part)}" for words, part in parts.items() if part)


def shown(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:g}"
