"""The log-likelihood of each sample under any model."""

import numpy as np
import pandas as pd

from scm_evam.analysis.members import weighted
from scm_evam.data.cohort import Cohort
from scm_evam.engine.exact.chain import require_model
from scm_evam.fitting.checks.chances import chances_of
from scm_evam.fitting.checks.misreading import with_errors
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, as_keys, find
from scm_evam.model.scm import SCM


def log_likelihood(model: SCM, cohort: pd.DataFrame, *, errors: bool = True) -> pd.Series:
    """Give the log of the model's exact probability of each sample.

    Parameters
    ----------
    model : SCM
        The model, treated or not. An ensemble gives the log of the weighted mean over its members.
    cohort : pandas.DataFrame
        A row for each sample and a 0/1 column for each of the model's genes, in any order.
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
        If the cohort's genes are not the model's, or a cell is not 0 or 1.
    TooLargeError
        At once, if a sample has more than 22 mutations and the model is timed or stepped.

    Examples
    --------
    >>> import pandas as pd
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> log_likelihood(model, pd.DataFrame({"B": [0, 1], "A": [0, 0]})).round(3).tolist()
    [-0.693, -inf]
    """
    samples = cohort_for(model, cohort)
    present = cohort.rename(columns=str)[list(model.genes)].to_numpy(dtype=bool)
    logs = log_chances(model, samples.genotypes, errors)
    which = find(as_keys(samples.genotypes), present)
    return pd.Series(logs[which], cohort.index, name="log_likelihood")


def cohort_for(model: SCM, table: pd.DataFrame, may_have_more: bool = False) -> Cohort:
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
    return Cohort.from_frame(table.rename(columns=str)[list(model.genes)])


def log_chances(model: SCM, genotypes: Bools, errors: bool = True) -> Floats:
    """As `log_likelihood`, for rows over the model's genes."""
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
