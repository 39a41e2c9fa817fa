"""A penalised Cox model of survival, from the genes and the covariates."""

import numpy as np
import pandas as pd

from scm_evam.analysis.survival_model import SurvivalModel
from scm_evam.data.cohort import Cohort
from scm_evam.data.hypermutation import rows_left_out
from scm_evam.engine.workers import one_blas_thread
from scm_evam.model.errors import InputError, checked_number
from scm_evam.model.genotypes import Floats

_FEWEST_EVENTS, _MOST_LEVELS = 5, 50
# Covariates are hardly penalised, since what is taken from a confounder goes to the genes.
_COVARIATES_SD = 3.0


def fit_survival(
    cohort: pd.DataFrame,
    survival: pd.DataFrame,
    covariates: pd.DataFrame | None = None,
    *,
    prior_sd: float = 0.5,
    hypermutated: str | None = None,
) -> SurvivalModel:
    """Fit a penalised Cox model, by which `rank` can rank the targets.

    Such a ranking takes the genes' association with survival as causal.

    Parameters
    ----------
    cohort : pandas.DataFrame
        A row for each sample and a 0/1 column for each gene. A sample with gaps is kept: a gap
        counts as its expected value, given the sample's other genes and covariates.
    survival : pandas.DataFrame
        The columns `time` and `event` (1 or 0), indexed by sample, as `survival` gives them.
        Samples that lack either are left out, and are counted in the model's `summary`.
    covariates : pandas.DataFrame, optional
        Numbers or categories to adjust for, indexed by sample. They may have gaps too.
    prior_sd : float, default 0.5
        The ridge penalty, as the standard deviation of a normal prior on each gene's log hazard
        ratio. The default expects 95% of the ratios to lie between 0.38 and 2.7.
    hypermutated : {"leave_out", "keep"}, optional
        As in `fit`: by default a few samples with far more mutations than the rest are left out.

    Returns
    -------
    SurvivalModel
        The genes' hazard ratios, with their uncertainty.

    Raises
    ------
    InputError
        If a time is negative or infinite, an event is not 0 or 1, or there are under 5 events.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.example("figure1")
    >>> cohort = se.sample(model, 1000)
    >>> time = np.random.default_rng(0).exponential(1 / (1 + 3 * cohort["B"]))
    >>> cox = fit_survival(cohort, pd.DataFrame({"time": time, "event": 1}))
    >>> se.rank(model, "survival", survival=cox).index[0]
    'B'
    """
    genes = Cohort.from_frame(cohort).genes
    if not checked_number(prior_sd, "prior_sd"):
        raise InputError("prior_sd must be above 0")
    time, event = _outcomes(survival, cohort)
    columns = [cohort.to_numpy(dtype=float, na_value=np.nan)]
    if covariates is not None:
        covariates = _rows_of(covariates, cohort, "covariates")
        columns += [_terms(covariates[name]) for name in covariates]
    design, is_followed, count = np.hstack(columns), ~np.isnan(time + event), len(genes)
    each = Cohort(genes, columns[0] == 1, np.ones(len(cohort)), np.isnan(columns[0]))
    apart = rows_left_out(each, hypermutated or "leave_out") & is_followed
    known = is_followed & ~apart
    if (events := event[known].sum()) < _FEWEST_EVENTS:
        raise InputError(f"a Cox model needs {_FEWEST_EVENTS} events or more, not {events:g}")
    spreads = np.where(np.arange(design.shape[1]) < count, prior_sd, _COVARIATES_SD)
    with one_blas_thread:
        estimate, covariance = _cox(time[known], event[known], _filled(design[known]), spreads)
    summary = f"a Cox model of {known.sum():,} samples with {events:,.0f} events"
    if covariates is not None and covariates.shape[1]:
        summary += f", adjusted for {', '.join(map(str, covariates))}"
    if with_gaps := np.isnan(design[known]).any(axis=1).sum():
        summary += f"; {with_gaps:,} of them with gaps, which count as their expected values"
    for reason, rows in {"without survival": ~is_followed, "hypermutated": apart}.items():
        if rows.any():
            summary += f"; {rows.sum():,} {reason} left out of it"
    return SurvivalModel(genes, estimate[:count], covariance[:count, :count], summary)


def _rows_of(table: pd.DataFrame, cohort: pd.DataFrame, what: str) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"the {what} must be a DataFrame, not {type(table).__name__}")
    if table.index.equals(cohort.index):
        return table
    if table.index.has_duplicates or 2 * cohort.index.isin(table.index).sum() < len(cohort):
        raise InputError(f"the {what} must have one row for most samples; see join_clinical")
    return table.reindex(cohort.index)


def _outcomes(survival: pd.DataFrame, cohort: pd.DataFrame) -> tuple[Floats, Floats]:
    table = _rows_of(survival, cohort, "survival")
    try:
        time, event = table[["time", "event"]].to_numpy(dtype=float, na_value=np.nan).T
    except (KeyError, TypeError, ValueError):
        raise InputError("the survival needs numbers in the columns time and event") from None
    bad = (time < 0) | np.isinf(time) | ~(np.isin(event, (0, 1)) | np.isnan(event))
    if bad.any():
        row = bad.argmax()
        raise InputError(
            f"sample {str(table.index[row])!r} has the time {time[row]:g} and the event "
            f"{event[row]:g}; a time is finite and 0 or more, and an event is 0 or 1"
        )
    return time, event


def _terms(column: pd.Series) -> Floats:
    """A number in standard deviations, or a column for each level. A gap is NaN."""
    if pd.api.types.is_numeric_dtype(column):
        values = column.astype(float)
        if np.isinf(values).any():
            raise InputError(f"the covariate {column.name!r} has an infinite value")
        return ((values - values.mean()) / (values.std() or 1)).to_numpy()[:, None]
    if column.nunique() > _MOST_LEVELS:
        raise InputError(f"the covariate {column.name!r} has over {_MOST_LEVELS} different values")
    return np.where(column.isna().to_numpy()[:, None], np.nan, pd.get_dummies(column, dtype=float))


def _filled(design: Floats) -> Floats:
    """Centred, with each gap predicted from the other columns (regression calibration).

    A predicted value varies less than a real one, so it also adds less certainty.
    """
    gaps = np.isnan(design)
    centred = np.nan_to_num(design - pd.DataFrame(design).mean().to_numpy())
    filled = centred.copy()
    for column in np.flatnonzero(gaps.any(axis=0)):
        others, seen = np.delete(centred, column, axis=1), ~gaps[:, column]
        gram = others[seen].T @ others[seen] + 5 * np.eye(others.shape[1])
        slopes = np.linalg.solve(gram, others[seen].T @ centred[seen, column])
        filled[~seen, column] = others[~seen] @ slopes
    return filled


def _cox(time: Floats, event: Floats, design: Floats, spreads: Floats) -> tuple[Floats, Floats]:
    """The estimate and its covariance. statsmodels' own penalised fit gives no covariance."""
    from scipy.optimize import minimize
    from statsmodels.duration.hazard_regression import PHReg  # It is slow to import.

    cox, precision = PHReg(time, design, event, ties="efron"), np.diag(spreads**-2.0)
    found = minimize(
        lambda beta: beta @ precision @ beta / 2 - cox.loglike(beta),
        np.zeros(len(spreads)),
        jac=lambda beta: precision @ beta - cox.score(beta),
        hess=lambda beta: precision - cox.hessian(beta),
        method="trust-exact",
    )
    return found.x, np.linalg.inv(found.hess)
