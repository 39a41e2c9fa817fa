"""What a request's files hold, and so what can be asked of them."""

import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd
from pandas.api.types import is_numeric_dtype

from scm_evam.data.clinical import Clinical
from scm_evam.data.trees import Trees
from scm_evam.files.cohorts.clinical import join_clinical
from scm_evam.files.cohorts.survival import survival
from scm_evam.fitting.methods import FAMILIES, GENERAL_METHODS
from scm_evam.model.errors import InputError
from scm_evam.model.modularity import TITLES
from scm_evam.model.scm import SCM
from scm_evam.workflow.loading import Content, cohort_among, cohort_in, genes_of, loaded, parts_in
from scm_evam.workflow.request import Request

_ENDPOINTS = ("OS", "DSS", "PFS", "DFS")
# Not every status is a survival's: a tumour's ER_STATUS is a covariate.
_TIME = "(?i)time|days|months"
_STATUS = "(?i)^status$|event|dead|death|(vital|survival).?status"
_OUTCOME = f"(?i)^({'|'.join(_ENDPOINTS)})_|^(time|status|event)$|survival|vital|death|follow"
_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Contents:
    """`covariates` can make strata, and `survivals` can be ranked by."""

    content: Content
    has_trees: bool = False
    clinical_summary: str | None = None
    covariates: tuple[str, ...] = ()
    survivals: tuple[str, ...] = ()

    @property
    def genes(self) -> tuple[str, ...]:
        return genes_of(self.content)

    @property
    def is_model(self) -> bool:
        return isinstance(self.content, SCM)

    @property
    def families(self) -> dict[str, str]:
        """The methods that can fit these data without losses, with their titles."""
        is_cohort = isinstance(self.content, pd.DataFrame)
        return {one: TITLES[one] for one in FAMILIES if is_cohort or one in GENERAL_METHODS}


def contents_of(request: Request) -> Contents:
    content = loaded(request.opened, request.reading)
    data = cohort_in(request.reading) if isinstance(content, SCM) else content
    table = _clinical_table(request, cohort_among(data))
    clinical = (
        () if table is None else (table.attrs["source"], _covariates(table), _survivals(table))
    )
    contents = Contents(content, bool(parts_in(data, Trees)), *clinical)
    if isinstance(content, SCM):
        return replace(contents, covariates=content.covariates.names if content.covariates else ())
    return contents


def _covariates(table: pd.DataFrame) -> tuple[str, ...]:
    is_usable = (table.nunique() <= _MOST_LEVELS) | table.dtypes.map(is_numeric_dtype)
    names = (name for name in table.columns[is_usable] if not re.search(_OUTCOME, name))
    return _accepted(names, lambda name: Clinical.from_frame(table[[name]]))


def _survivals(table: pd.DataFrame) -> tuple[str, ...]:
    """The usual kinds, or else the pairs of columns that could be a time and a status."""
    times, statuses = table.filter(regex=_TIME), table.filter(regex=_STATUS)
    pairs = map(",".join, itertools.product(times, statuses))
    check = partial(survival, table)
    return _accepted(_ENDPOINTS, check) or _accepted(pairs, check)


def _clinical_table(request: Request, cohort: pd.DataFrame | None) -> pd.DataFrame | None:
    if cohort is not None and request.clinical is not None:
        return join_clinical(cohort, request.clinical)
    study = replace(request, survival="OS").clinical_options.table
    try:
        return None if cohort is None or study is None else join_clinical(cohort, study)
    except InputError:  # A study need not have one.
        return None


def _accepted(names: Iterable[str], check: Callable[[str], object]) -> tuple[str, ...]:
    accepted = []
    for name in names:
        try:
            check(name)
        except InputError:
            continue
        accepted.append(name)
    return tuple(accepted)
