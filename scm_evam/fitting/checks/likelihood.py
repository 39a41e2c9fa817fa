"""The log-likelihood of each sample under any model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from scm_evam.analysis.members import weighted
from scm_evam.data.cohort import Cohort, by_sample
from scm_evam.engine.exact.chain import require_model
from scm_evam.fitting.checks.chances import chances_of
from scm_evam.fitting.checks.misreading import with_errors
from scm_evam.model.covariates import Value
from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints, distinct
from scm_evam.model.scm import SCM

# The covariates that are known of a sample, each with its value.
Patient = tuple[tuple[str, Value], ...]

_MOST_COMPLETIONS = 1 << 22


def log_likelihood(
    model: SCM,
    cohort: pd.DataFrame,
    covariates: pd.DataFrame | pd.Series | None = None,
    *,
    errors: bool = True,
) -> pd.Series:
    """Give the log of the model's exact probability of each sample.

    Parameters
    ----------
    model : SCM
        The model, treated or not. An ensemble gives the log of the weighted mean over its members.
    cohort : pandas.DataFrame
        A row for each sample and a 0/1 column for each of the model's genes, in any order.
        Missing cells are summed over.
    covariates : pandas.DataFrame, optional
        The model's covariates, indexed by sample. The probability is then that among patients with
        the sample's values. Where they are missing or not given, it is averaged over the strata.
    errors : bool, default True
        Whether to allow for the error rates in the record of an OT, OncoBN, CBN or H-ESBCN fit,
        as the fit did. Other models, and treated ones, have none.

    Returns
    -------
    pandas.Series
        A value for each sample, indexed as the cohort. It is -inf for an impossible sample.

    Raises
    ------
    InputError
        If the cohort's genes are not the model's, a cell is not 0, 1 or missing, or a covariate is
        not the model's.
    TooLargeError
        At once, if a sample has more than 22 mutations and the model is timed or stepped. Its
        gaps count as mutations. Also if all the gaps can be filled in over 4 million ways.

    Examples
    --------
    >>> import pandas as pd
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> log_likelihood(model, pd.DataFrame({"B": [0, 1], "A": [0, 0]})).round(3).tolist()
    [-0.693, -inf]
    """
    cohort_for(model, cohort)
    cells = cohort.rename(columns=str)[list(model.genes)]
    gaps, present = cells.isna().to_numpy(), cells.to_numpy(dtype=float, na_value=np.nan) == 1
    patients: list[Patient] = [()] * len(cohort)
    if covariates is not None:
        table = by_sample(covariates, cohort.index, "the covariates")
        patients = [
            tuple((str(name), value) for name, value in row if not pd.isna(value))
            for row in (zip(table, values, strict=True) for values in table.to_numpy(dtype=object))
        ]
    logs = log_chances_of_samples(model, present, gaps, patients, errors)
    return pd.Series(logs, cohort.index, name="log_likelihood")


def log_chances_of_samples(
    model: SCM, present: Bools, gaps: Bools, patients: Sequence[Patient], errors: bool = True
) -> Floats:
    """As `log_likelihood`, for rows over the model's genes."""
    groups: dict[Patient, list[int]] = {}
    for row, patient in enumerate(patients):
        groups.setdefault(patient, []).append(row)
    logs = np.empty(len(present))
    for patient, rows in groups.items():
        cells, which = distinct(np.hstack([present[rows], gaps[rows]]))
        completions, sample = _completions(*np.hsplit(cells, 2))
        genotypes, place = distinct(completions)
        found = log_chances(model.given(dict(patient)), genotypes, errors)[place]
        logs[rows] = np.logaddexp.reduceat(found, np.searchsorted(sample, range(len(cells))))[which]
    return logs


def _completions(present: Bools, gaps: Bools) -> tuple[Bools, Ints]:
    """Every way to fill the gaps, and the row that each comes from, in rising order."""
    counts = gaps.sum(axis=1)
    if counts.any() and np.exp2(counts.clip(max=64)).sum() > _MOST_COMPLETIONS:
        raise TooLargeError(
            f"an exact likelihood fills the gaps in every way, and the limit is "
            f"{_MOST_COMPLETIONS:,} ways, but samples here have up to {counts.max()} gaps; keep "
            "fewer of the genes that were not profiled everywhere"
        )
    sample = np.repeat(np.arange(len(present)), 1 << counts)
    filled, numbers = present[sample], np.arange(len(sample)) - np.searchsorted(sample, sample)
    for column in np.flatnonzero(gaps.any(axis=0)):
        rows = np.flatnonzero(gaps[sample, column])
        numbers[rows], filled[rows, column] = np.divmod(numbers[rows], 2)
    return filled, sample


def cohort_for(
    model: SCM, table: pd.DataFrame, may_have_more: bool = False, weights: pd.Series | None = None
) -> Cohort:
    """The samples, with their genes in the model's order."""
    require_model(model)
    cohort = Cohort.from_frame(table)
    if missing := [gene for gene in model.genes if gene not in cohort.genes]:
        raise InputError(f"the cohort has no column for the model's gene {missing[0]!r}")
    extra = [gene for gene in cohort.genes if gene not in model.genes]
    if extra and not may_have_more:
        raise InputError(
            f"the model has no gene {extra[0]!r}; keep only its genes, with "
            "cohort[list(model.genes)]"
        )
    return Cohort.from_frame(table.rename(columns=str)[list(model.genes)], weights=weights)


def log_chances(model: SCM, genotypes: Bools, errors: bool = True) -> Floats:
    """For whole genotypes, averaged over the strata."""
    shared = with_errors(model.fit)
    has_errors = shared or any(with_errors(member.fit) for member in model.members)
    with np.errstate(divide="ignore"):
        if not errors or model.interventions or not has_errors:
            return np.log(chances_of(model, genotypes))
        logs = [
            np.log(weight) + (with_errors(member.fit) or shared or log_chances)(member, genotypes)
            for weight, member in weighted(model)
        ]
    return np.logaddexp.reduce(logs)
