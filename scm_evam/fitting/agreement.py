"""The rankings of several methods side by side, and how far they agree."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from scm_evam.analysis.ranking import rank
from scm_evam.analysis.ties import kendall_tau
from scm_evam.data.cohort import Cohort
from scm_evam.engine.machine import progress
from scm_evam.fitting.methods import (
    METHODS,
    checked_method,
    checked_options,
    fit_cohort,
    options_of,
    rank_options_in,
)
from scm_evam.model.errors import InputError


class Agreement(NamedTuple):
    """`ranks` and `effects` have a column for each method, and targets in order of mean rank.

    `tau` is Kendall's τ-b between each two methods, over all the rows: NaN for a method that ties
    them all. `rankings` holds each method's whole table, with the record of its fit in `attrs`.
    """

    ranks: pd.DataFrame
    effects: pd.DataFrame
    tau: pd.DataFrame
    rankings: dict[str, pd.DataFrame]

    def __repr__(self) -> str:
        return f"Ranks\n{self.ranks}\n\nKendall's τ-b\n{self.tau.round(2)}"


def rank_methods(
    cohort: pd.DataFrame,
    methods: str | Iterable[str] = METHODS,
    objective: str = "mutations",
    seed: int = 0,
    fit_options: Mapping[str, Any] | None = None,
    **rank_options: Any,
) -> Agreement:
    """Fit each method and rank the targets. Each of `fit_options` goes to the methods that take it.

    >>> import scm_evam as se
    >>> cohort = se.sample(se.example("figure1"), 500)
    >>> rank_methods(cohort, ["ot", "hyperhmm"]).ranks.iloc[0].to_dict()
    {'ot': 1, 'hyperhmm': 1}
    """
    samples = Cohort.from_frame(cohort)
    listed = (
        methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    )
    names = list(dict.fromkeys(map(checked_method, listed)))
    if not names:
        raise InputError(f"name at least one method out of {', '.join(METHODS)}")
    options, rank_options = checked_options(fit_options), rank_options_in(rank_options)
    for option in options:
        if not any(option in options_of(method) for method in names):
            raise InputError(f"none of the methods {', '.join(names)} has the option {option!r}")
    rankings = {}
    for method in progress(names, "Fitting"):
        own = {option: value for option, value in options.items() if option in options_of(method)}
        try:
            model = fit_cohort(samples, method, seed, own, draws=False)
            rankings[method] = rank(
                model, objective, seed=model.info["fit"]["seed"], **rank_options
            )
        except InputError as error:
            raise type(error)(f"{method}: {error}") from None
        rankings[method].attrs["fit"] = model.info["fit"]
    return _side_by_side(rankings)


def _side_by_side(rankings: dict[str, pd.DataFrame]) -> Agreement:
    targets = next(iter(rankings.values())).index
    ranks, effects = (
        pd.DataFrame({method: table[column] for method, table in rankings.items()}, targets)
        for column in ("rank", "effect")
    )
    order = ranks.mean(axis=1).sort_values(kind="stable").index
    tau = [[kendall_tau(ranks[a], ranks[b]) for b in rankings] for a in rankings]
    return Agreement(
        ranks.loc[order],
        effects.loc[order],
        pd.DataFrame(tau, ranks.columns, ranks.columns),
        rankings,
    )
