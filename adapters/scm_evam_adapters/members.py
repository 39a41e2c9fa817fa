"""One analysis over the members of an ensemble, so that its uncertainty reaches the result."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

import scm_evam as se


def over_members(
    model: se.SCM,
    analysis: Callable[[se.SCM], float | Mapping[Any, float] | pd.Series],
    n: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Run an analysis on each member of an ensemble, and sum up the results.

    Parameters
    ----------
    model : SCM
        An ensemble. A single model is its own only member.
    analysis : callable
        A function that takes one model, and returns a number or some named numbers.
    n : int, optional
        For a slow analysis: run it on so many members at most, drawn by their weights.
    seed : int, default 0
        The same seed draws the same members.

    Returns
    -------
    DataFrame
        A row for each number. `value` is its weighted mean, and `low` and `high` are the ends of
        the interval that holds 95% of the weight. They are NaN if there is only one member.

    Raises
    ------
    InputError
        If the analysis does not return the same numbers, all finite, for every member.

    Examples
    --------
    >>> ensemble = se.Ensemble([se.cbn({"A": []}, {"A": rate}) for rate in (1, 3)])
    >>> over_members(ensemble, lambda member: se.predict(member).marginals())
       value  low  high
    A  0.625  0.5  0.75
    """
    if not isinstance(model, se.SCM):
        raise se.InputError(f"expected a model, not {type(model).__name__}; see scm_evam.read")
    if n is not None and not (isinstance(n, Integral) and n > 0):
        raise se.InputError(f"n must be a whole number of 1 or more, not {n!r}")
    weights = model.weights
    if n is not None and n < np.count_nonzero(weights):
        # Evenly spaced, so that each family gets its share of the draws.
        points = (np.arange(n) + np.random.default_rng(seed).random()) / n
        weights = np.bincount(np.searchsorted(weights.cumsum()[:-1], points, side="right")) / n
    chosen = np.flatnonzero(weights)
    results = pd.DataFrame([_numbers(analysis(model.members[place])) for place in chosen])
    if not (finite := np.isfinite(results).all()).all():
        raise se.InputError(f"the analysis gave no finite {finite.idxmin()!r} for some member")
    low, high = np.quantile(
        results, [0.025, 0.975], axis=0, weights=weights[chosen], method="inverted_cdf"
    )
    interval = {"low": low, "high": high} if len(chosen) > 1 else {"low": np.nan, "high": np.nan}
    return pd.DataFrame({"value": weights[chosen] @ results, **interval})


def _numbers(result: Any) -> pd.Series:
    try:
        is_named = isinstance(result, Mapping | pd.Series)
        return pd.Series(dict(result) if is_named else {"result": float(result)}, dtype=float)
    except (TypeError, ValueError):
        raise se.InputError(
            f"the analysis must return a number or named numbers, not {type(result).__name__}"
        ) from None
