"""What is known of the patients, as strata: the kinds of patient that a fit tells apart."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from scm_evam.model.covariates import Covariate, Value
from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

MOST_STRATA = 24
# A number is cut into so many equal groups, each at its mean. A fit costs a sweep for each stratum.
GROUPS_OF_A_NUMBER = 4
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Clinical:
    """Each stratum has a value for every variable.

    `possible` has a row for each row of the cohort, and marks the strata that it may be in: one,
    unless a covariate has a gap there.
    """

    variables: tuple[Covariate, ...]
    strata: tuple[tuple[Value, ...], ...]
    possible: Bools

    @classmethod
    def from_frame(cls, table: "pd.DataFrame") -> Self:
        """From a column for each covariate. Text has levels, and numbers have a slope."""
        names = [str(name) for name in table.columns]
        if len(set(names)) < len(names):
            raise InputError(f"a covariate is given twice: {', '.join(names)}")
        coded = [_coded(name, table.iloc[:, k]) for k, name in enumerate(names)]
        variables, values, columns = zip(*coded, strict=True)
        codes = np.column_stack(columns)
        strata = np.unique(codes[(codes != UNKNOWN).all(axis=1)], axis=0)
        if not len(strata):
            raise InputError(f"no sample has a value for each of {', '.join(names)}")
        if len(strata) > MOST_STRATA:
            raise TooLargeError(
                f"{', '.join(names)} would make {len(strata):,} kinds of patient, and the limit is "
                f"{MOST_STRATA}; use fewer covariates, or merge rare values"
            )
        agreements = (codes[:, None] == strata).sum(axis=2)
        labelled = (tuple(v[k] for v, k in zip(values, row, strict=True)) for row in strata)
        return cls(variables, tuple(labelled), agreements == agreements.max(axis=1, keepdims=True))

    def of_rows(self, rows: Ints | Bools) -> Self:
        return replace(self, possible=self.possible[rows])

    def memberships(self, counts: Floats) -> Floats:
        """Each row's chance of being in each stratum, from its covariates alone."""
        is_known = self.possible.sum(axis=1) == 1
        odds = self.possible * (counts[is_known] @ self.possible[is_known] + 0.5)
        return odds / odds.sum(axis=1, keepdims=True)


def _coded(name: str, column: "pd.Series") -> tuple[Covariate, list[Value], Ints]:
    """The variable, its distinct values, and which of them each sample has."""
    is_known = column.notna().to_numpy()
    known, codes = column[is_known].infer_objects(), np.full(len(column), UNKNOWN)
    if known.dtype.kind in "iuf":
        values, codes[is_known] = _grouped(name, known.to_numpy(dtype=float))
        variable = Covariate(name, centre=float(known.mean()))
    else:
        levels, codes[is_known] = np.unique(known.to_numpy().astype(str), return_inverse=True)
        values = levels.tolist()
        variable = Covariate(name, tuple(levels.tolist()))
        if len(values) == len(known) > 2:
            raise InputError(
                f"the covariate {name!r} is different for every sample, so nothing can be learnt "
                "of its effects; choose a column such as a subtype"
            )
    if len(values) < 2:
        what = f"is {values[0]!r} for every sample" if values else "has no value for any sample"
        raise InputError(f"the covariate {name!r} {what}, so it cannot explain any difference")
    return variable, values, codes


def _grouped(name: str, numbers: Floats) -> tuple[list[Value], Ints]:
    if not np.isfinite(numbers).all():
        raise InputError(f"the covariate {name!r} has an infinite value; leave that cell empty")
    values, group, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    if len(values) > GROUPS_OF_A_NUMBER:
        below = (np.cumsum(counts) - counts / 2) / len(numbers)
        group = np.unique((below * GROUPS_OF_A_NUMBER).astype(int), return_inverse=True)[1][group]
        values = np.bincount(group, numbers) / np.bincount(group)
    return values.tolist(), group
