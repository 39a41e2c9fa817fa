"""What a request's files hold, and so what can be asked of them."""

import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import pandas as pd

from scm_evam.data.clinical import Clinical
from scm_evam.files.cohorts.clinical import join_clinical
from scm_evam.files.cohorts.survival import survival
from scm_evam.model.errors import InputError
from scm_evam.model.scm import SCM
from scm_evam.workflow.loading import Content, cohort_among, cohort_in, genes_of, loaded
from scm_evam.workflow.request import Request

_ENDPOINTS = ("OS", "DSS", "PFS", "DFS")
_TIME, _STATUS = "(?i)time|days|months|years", "(?i)status|event"
_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Contents:
    """`covariates` can make strata, and `survivals` can be ranked by."""

    content: Content
    clinical_summary: str | None = None
    covariates: tuple[str, ...] = ()
    survivals: tuple[str, ...] = ()

    @property
    def genes(self) -> tuple[str, ...]:
        return genes_of(self.content)

    @property
    def is_model(self) -> bool:
        return isinstance(self.content, SCM)


def contents_of(request: Request) -> Contents:
    content = loaded(request.opened, request.reading)
    contents = Contents(content)
    data = cohort_in(request.reading) if contents.is_model else content
    table = _clinical_table(request, cohort_among(data))
    if table is not None:
        survivals = _accepted(_ENDPOINTS, lambda name: survival(table, name))
        times, statuses = table.filter(regex=_TIME), table.filter(regex=_STATUS)
        pairs = map(",".join, itertools.product(times, statuses))
        survivals = survivals or _accepted(pairs, lambda name: survival(table, name))
        few = table.loc[:, (table.nunique() <= _MOST_LEVELS) | (table.dtypes == "float64")]
        # An outcome is no cause of a tumour's mutations.
        outcomes = "|".join(re.escape(name) for pair in survivals for name in pair.split(","))
        names = (
            name for name in few if not (outcomes and re.match(f"(?i)({outcomes})(_|$)", name))
        )
        covariates = _accepted(names, lambda name: Clinical.from_frame(table[[name]]))
        contents = Contents(content, table.attrs["source"], covariates, survivals)
    if isinstance(content, SCM):
        return replace(contents, covariates=content.covariates.names if content.covariates else ())
    return contents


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
