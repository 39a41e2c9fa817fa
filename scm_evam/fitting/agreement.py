"""The rankings of several methods side by side, and how far they agree."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from scm_evam.analysis.computation import Computation
from scm_evam.analysis.question import Question
from scm_evam.analysis.ranking import rank_targets
from scm_evam.analysis.ties import kendall_tau
from scm_evam.data.cohort import Cohort, Data
from scm_evam.engine.machine import progress
from scm_evam.fitting.methods import (
    FAMILIES,
    GENERAL_METHODS,
    checked_options,
    fit_cohort,
    options_by_method,
)
from scm_evam.fitting.uncertainty import ranking_records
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
    cohort: Data,
    methods: str | Iterable[str] | None = None,
    objective: str = "mutations",
    seed: int = 0,
    fit_options: Mapping[str, Any] | None = None,
    **rank_options: Any,
) -> Agreement:
    """Fit several families of models to one cohort, and set their rankings side by side.

    Parameters
    ----------
    cohort : pandas.DataFrame, Trees, Pairs, or a list of them
        What to fit, as in `fit`.
    methods : str or iterable of str, optional
        The families to fit, as in `fit`. By default all that can take the data are.
    objective : {"mutations", "wild_type", "genotype"}, default "mutations"
        What the treatment is meant to change, as in `rank`.
    seed : int, default 0
        The seed of the fits and of any simulation.
    fit_options : mapping, optional
        Options of the fits. Each goes to the methods that take it.
    **rank_options
        The options of `rank`. Its `method` and `n` are called `rank_method` and `rank_n` here.

    Returns
    -------
    Agreement
        The `ranks` and `effects` by each method, Kendall's `tau` between each two methods, and
        each method's whole table in `rankings`.

    Raises
    ------
    InputError
        If a method cannot fit the cohort, or an option has no meaning.

    Examples
    --------
    >>> import scm_evam as se
    >>> cohort = se.sample(se.example("figure1"), 500)
    >>> rank_methods(cohort, ["ot", "hyperhmm"]).ranks.iloc[0].to_dict()
    {'ot': 1, 'hyperhmm': 1}
    """
    samples = Cohort.of(cohort)
    question, computation = ranking_records(samples, objective, seed, rank_options)
    if methods is None:
        methods = [m for m in FAMILIES if m in GENERAL_METHODS or not samples.histories]
    return agreement_of(samples, methods, question, computation, seed, checked_options(fit_options))


def agreement_of(
    cohort: Cohort,
    methods: str | Iterable[str],
    question: Question,
    computation: Computation,
    seed: int,
    options: Mapping[str, Any],
) -> Agreement:
    """As `rank_methods`, from records."""
    listed = (
        methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    )
    rankings = {}
    for method, own in progress(options_by_method(listed, options).items(), "Fitting"):
        try:
            model = fit_cohort(cohort, method, seed, own, draws=False)
            rankings[method] = rank_targets(model, question, computation).to_frame()
        except InputError as error:
            raise error.at(method) from None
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
