"""A study's table, averaged over its truths."""

from collections.abc import Sequence

import pandas as pd
from scipy.special import stdtrit

from scm_evam.model.errors import InputError
from scm_evam.study.scoring import MEASURES, OF_ORDER

_TRUTH = ("truth", "replicate")


def summarise(
    table: pd.DataFrame, by: str | Sequence[str] = ("objective", "samples")
) -> pd.DataFrame:
    """Average the table of a study over its truths.

    Parameters
    ----------
    table : pandas.DataFrame
        What `evaluate` gives.
    by : str or sequence of str, default ("objective", "samples")
        The columns to keep apart, beside `method`. Add "truth" for a row for each kind of truth.

    Returns
    -------
    pandas.DataFrame
        The mean of each measure, and Student's 95% interval of the mean `tau` as `low` and `high`.
        `sole_right` is a share of the cases with a sole contender. `truths` counts the replicates
        with something to rank, and `failed` the fits that failed, which have no score.

    Raises
    ------
    InputError
        If the table is empty or lacks a column.

    Examples
    --------
    >>> import scm_evam as se
    >>> table = se.evaluate(truths="cbn", genes=4, replicates=2, methods="ot", workers=1)
    >>> summarise(table, "truth")["truths"].tolist()
    [2, 2, 2]
    """
    groups = list(dict.fromkeys([*([by] if isinstance(by, str) else by), "method"]))
    for name in (*groups, *_TRUTH, *OF_ORDER, "samples", "error"):
        if name not in getattr(table, "columns", ()):
            raise InputError(f"give the whole table that evaluate returns; this lacks {name!r}")
    if table.empty:
        raise InputError("the table has no rows")
    measures = [name for name in MEASURES if name in table]
    # Cohorts of one truth are not independent, so each truth counts once.
    each = table.groupby(list(dict.fromkeys([*groups, *_TRUTH])), sort=False)[measures].mean()
    grouped = each.groupby(groups, sort=False)
    means, count = grouped.mean(), grouped["tau"].count()
    margin = grouped["tau"].sem() * stdtrit(count - 1, 0.975)
    fits = table.drop_duplicates(list({*groups, *_TRUTH, "samples"}))
    failed = (fits["error"].fillna("") != "").groupby([fits[name] for name in groups]).sum()
    means.insert(1, "low", (means["tau"] - margin).clip(-1, 1))
    means.insert(2, "high", (means["tau"] + margin).clip(-1, 1))
    summary = means.assign(truths=count, failed=failed)
    # Group by group, each in the order of the table.
    appearance = {name: {v: k for k, v in enumerate(table[name].unique())} for name in groups}
    return summary.sort_index(key=lambda level: level.map(appearance[level.name]))
