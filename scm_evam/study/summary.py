"""A study's table, averaged over its truths."""

from collections.abc import Sequence

import pandas as pd
from scipy.special import stdtrit

from scm_evam.model.errors import InputError
from scm_evam.study.scoring import MEASURES

_TRUTH = ("truth", "replicate")


def summarise(
    table: pd.DataFrame, by: str | Sequence[str] = ("objective", "samples")
) -> pd.DataFrame:
    """Each method's mean `tau` with its 95% interval (`low`, `high`), and its mean regrets.

    `table` is what `evaluate` gives. `truths` counts the replicates with something to rank, over
    which Student's interval is taken. `failed` counts the fits that failed; they have no score.
    """
    groups = list(dict.fromkeys([*([by] if isinstance(by, str) else by), "method"]))
    for name in (*groups, *_TRUTH, *MEASURES, "samples", "error"):
        if name not in getattr(table, "columns", ()):
            raise InputError(f"give the whole table that evaluate returns; this lacks {name!r}")
    if table.empty:
        raise InputError("the table has no rows")
    # Cohorts of one truth are not independent, so each truth counts once.
    each = table.groupby(list(dict.fromkeys([*groups, *_TRUTH])), sort=False)[list(MEASURES)].mean()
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
