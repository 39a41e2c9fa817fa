"""How sure a ranking is: over the refits of one family, or over the draws of a posterior."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from scm_evam.analysis.computation import Computation
from scm_evam.analysis.question import Question
from scm_evam.analysis.ranking import rank, rank_targets
from scm_evam.data.cohort import Cohort, Data
from scm_evam.engine.workers import one_blas_thread
from scm_evam.fitting.ensemble.fit import refits_of_family
from scm_evam.fitting.hypertraps import Walks
from scm_evam.fitting.methods import (
    checked_method,
    checked_options,
    checked_seed,
    fit_cohort,
    options_of,
    recorded,
    run_fitter,
    without_hypermutated,
)
from scm_evam.fitting.refits import Refit, checked_refits, members_from
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.scm import SCM, require_model


def bootstrap(
    cohort: Data,
    method: str = "mhn",
    objective: str = "mutations",
    n: int = 100,
    seed: int = 0,
    workers: int | None = None,
    fit_options: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    **rank_options: Any,
) -> pd.DataFrame:
    """Rank the targets over many refits of one family of models, to see how sure the ranking is.

    Parameters
    ----------
    cohort : pandas.DataFrame, Trees, Pairs, or a list of them
        What to fit, as in `fit`. A patient's trees or pairs are resampled together.
    method : str, default "mhn"
        The family to fit, as in `fit`.
    objective : {"mutations", "wild_type", "genotype"}, default "mutations"
        What the treatment is meant to change, as in `rank`.
    n : int, default 100
        The number of refits.
    seed : int, default 0
        One seed gives one result, on any number of workers and on a cluster.
    workers : int, optional
        The number of processes. By default there is one for each core.
    fit_options : mapping, optional
        The options of the fit, such as ``{"penalty": 0.01}``.
    scheduler : str, optional
        The address of a Dask scheduler to run on, as "tcp://host:port".
    **rank_options
        The options of `rank`. Its `method` is called `rank_method` here, and `rank_n` is the
        number of tumours to simulate for each refit.

    Returns
    -------
    pandas.DataFrame
        What `rank` gives for the ensemble of the refits, with `low`, `high`, `p_best` and
        `contender`. ``attrs["fit"]`` is the record of the fit to the whole cohort.

    Raises
    ------
    InputError
        If the cohort cannot be fitted, or an option has no meaning.
    TooLargeError
        If `n` is over 100,000, or the cohort is too large for the method.

    Examples
    --------
    >>> import scm_evam as se
    >>> table = bootstrap(se.sample(se.example("figure1"), 500), "ot", n=10, workers=1)
    >>> table.index[0], round(float(table["p_best"].iloc[0]), 2)
    ('A', 1.0)
    """
    samples = Cohort.of(cohort)
    question, computation = ranking_records(samples, objective, seed, rank_options)
    model = refitted(samples, method, n, seed, checked_options(fit_options), workers, scheduler)
    if computation.n is not None:
        computation = replace(computation, n=computation.n * len(model.members))
    return rank_targets(model, question, computation).to_frame()


def ranking_records(
    cohort: Cohort, objective: str, seed: int, options: Mapping[str, Any]
) -> tuple[Question, Computation]:
    """From the keywords of a function that fits and ranks. A slip is refused before the fit."""
    asked = dict(options)
    computation = Computation(asked.pop("rank_method", "auto"), asked.pop("rank_n", None), seed)
    known = [field.name for field in fields(Question) if field.name != "objective"]
    if unknown := [name for name in asked if name not in known]:
        raise InputError(
            f"a ranking has no option {unknown[0]!r}, only {', '.join(known)}, rank_method, "
            "rank_n; options of the fit go in fit_options"
        )
    question = Question(objective, **asked)
    question.combinations(question.objective_for(cohort.genes))
    return question, computation


def refitted(
    cohort: Cohort,
    method: str,
    n: int,
    seed: int,
    options: Mapping[str, Any],
    workers: int | None = None,
    scheduler: str | None = None,
) -> Ensemble:
    """`n` refits of one method. Its `best` is the fit to the whole cohort."""
    n, method = checked_refits(n, "the number of refits"), checked_method(method)
    if "members" in options_of(method):
        offered = {"members": n, "workers": workers, "scheduler": scheduler}
        shared = {name: value for name, value in offered.items() if name in options_of(method)}
        return cast(Ensemble, fit_cohort(cohort, method, seed, {**options, **shared}))
    seed, (usual, own) = checked_seed(seed), without_hypermutated(cohort, options)
    fitted = run_fitter(usual, method, seed, own, draws=False)
    best = recorded(fitted, cohort, usual, method, seed)
    assert best.fit is not None
    with one_blas_thread:
        refits = fitted.refits(n) if fitted.refits else _refits(usual, own, best.fit, n)
    members = members_from(refits, seed, workers, scheduler)
    return Ensemble(members, best=best, info={**best.info, "uncertainty": "bootstrap"})


def _refits(cohort: Cohort, options: Mapping[str, Any], record: FitRecord, n: int) -> list[Refit]:
    """A family with a prior has it centred anew in each refit. The others only get new weights."""
    if record.method in ("mhn", "omhn"):
        return refits_of_family(cohort, record.method, n, record.seed, options.get("penalty"))
    if record.method == "hypertraps":
        return [Walks(cohort, record.options["order"], record.options["prior_sd"]).refit] * n
    return [partial(_reweighted_fit, cohort, record.method, options)] * n


def _reweighted_fit(
    cohort: Cohort, method: str, options: Mapping[str, Any], rng: np.random.Generator
) -> list[SCM]:
    # In order of name, so that the order of the columns does not decide the weights.
    seed, weighted = int(rng.integers(2**31)), cohort.by_name().reweighted(rng)
    return [run_fitter(weighted, method, seed, options, draws=False).model]


def rank_posterior(model: SCM, objective: str = "mutations", **rank_options: Any) -> pd.DataFrame:
    """Rank the targets over the draws of a posterior, and check that its chains agree.

    Parameters
    ----------
    model : Ensemble
        The draws as members, in the order of their chains, as a HyperTraPS posterior is read.
    objective : {"mutations", "wild_type", "genotype"}, default "mutations"
        What the treatment is meant to change, as in `rank`.
    **rank_options
        The options of `rank`.

    Returns
    -------
    pandas.DataFrame
        What `rank` gives for an ensemble. ``attrs["replicates"]`` is the number of draws, and
        ``attrs["r_hat"]`` the largest split R̂ of any target's effect, or None with under 16
        draws. Above 1.1 the chains disagree, and the intervals are rough.

    Raises
    ------
    InputError
        If the model is not an ensemble, or as `rank` does.

    Examples
    --------
    >>> import scm_evam as se
    >>> draws = [se.cbn({"A": [], "B": []}, {"A": rate, "B": 1}) for rate in (0.5, 2, 3, 4)]
    >>> rank_posterior(se.Ensemble(draws))["p_best"].to_dict()
    {'A': 0.75, 'B': 0.25, '(none)': 0.0}
    """
    require_model(model)
    if not isinstance(model, Ensemble):
        raise InputError(
            "this model has no posterior draws: fit hypertraps with ",
            Parameter("draws", 200),
            ", read a HyperTraPS posterior file, or bootstrap the cohort",
        )
    # Refits are no chain, so an ensemble that says what it is keeps its name.
    uncertainty = model.info.get("uncertainty", "posterior")
    return rank(model.with_info(uncertainty=uncertainty), objective, **rank_options)
