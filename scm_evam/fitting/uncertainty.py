"""How sure a ranking is: over resampled cohorts, or over the draws of a posterior."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from scm_evam.analysis.computation import Computation
from scm_evam.analysis.methods import DRAWS
from scm_evam.analysis.question import Question
from scm_evam.analysis.ranking import rank, rank_targets
from scm_evam.analysis.ties import ranks
from scm_evam.data.cohort import Cohort
from scm_evam.engine.exact.chain import require_model
from scm_evam.engine.exact.storage import Budget
from scm_evam.engine.machine import progress
from scm_evam.engine.simulation.noise import generator_of
from scm_evam.engine.workers import in_order
from scm_evam.fitting.methods import DEFAULT_METHOD, checked_options, fit_cohort, rank_options_in
from scm_evam.fitting.sampler import split_r_hat
from scm_evam.model.clocks import Stepped
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, TooLargeError, checked_count
from scm_evam.model.genotypes import NO_TARGET, Floats
from scm_evam.model.scm import SCM
from scm_evam.model.walks import hypertraps_from_parameters

MOST_RESAMPLES = 100_000
_PARTS_OF_A_CHAIN = 4
# Each of hundreds of replicates gets about a fifth of a second to be exact.
_REPLICATE = Budget(work=3e7, memory=2**30)
# Ten times the cohort in simulated tumours widens an interval by a twentieth.
_TUMOURS_FOR_A_SAMPLE, _USUAL_SAMPLES = 10, 500


def bootstrap(
    cohort: pd.DataFrame,
    method: str = DEFAULT_METHOD,
    objective: str = "mutations",
    n: int = 100,
    seed: int = 0,
    workers: int | None = None,
    fit_options: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    **rank_options: Any,
) -> pd.DataFrame:
    """The ranking of the fitted model, with what `n` refits to resampled cohorts make of it.

    The new columns are `low` and `high`, the central 95% of each target's effects, and `p_best`,
    the share of the refits in which it is best; tied targets share a refit. A penalty is
    cross-validated once, on the whole cohort. One seed gives one result, on any number of
    `workers` and on the Dask cluster at `scheduler`.

    >>> import scm_evam as se
    >>> table = bootstrap(se.sample(se.example("figure1"), 500), "ot", n=10, workers=1)
    >>> table.index[0], float(table["p_best"].iloc[0])
    ('A', 1.0)
    """
    samples, n = Cohort.from_frame(cohort), checked_count(n, "the number of resamples", 2)
    if n > MOST_RESAMPLES:
        raise TooLargeError(f"{n:,} resamples are past the limit of {MOST_RESAMPLES:,}")
    options, rank_options = checked_options(fit_options), rank_options_in(rank_options)
    model = fit_cohort(samples, method, seed, options, draws=False)
    record = model.info["fit"]
    table = rank(model, objective, seed=record["seed"], **rank_options)
    if "cross_validation" in record:
        # Copies of one sample on both sides of a fold would favour too weak a penalty.
        options["penalty"] = record["options"]["penalty"]
    refit = partial(_refit, samples, record["method"], options, objective, rank_options)
    streams = np.random.SeedSequence(record["seed"]).spawn(n)
    table = _with_spread(table, in_order(refit, streams, "Resampling", workers, scheduler))
    table.attrs.update(uncertainty="bootstrap", replicates=n, fit=record)
    return table


def _refit(
    cohort: Cohort,
    method: str,
    options: Mapping[str, Any],
    objective: str,
    rank_options: Mapping[str, Any],
    stream: np.random.SeedSequence,
) -> pd.Series:
    rng = np.random.default_rng(stream)
    seed = int(rng.integers(2**31))
    model = fit_cohort(cohort.resampled(rng), method, seed, options, draws=False)
    return _replicate(model, objective, {**rank_options, "seed": seed}, cohort.size)


def _replicate(model: SCM, objective: str, options: Mapping[str, Any], samples: int) -> pd.Series:
    tumours = min(max(_TUMOURS_FOR_A_SAMPLE * samples, 1000), DRAWS)
    options = {"n": tumours, "method": "auto", **options}
    computation = Computation(
        options.pop("method"), options.pop("n"), options.pop("seed"), _REPLICATE
    )
    return rank_targets(model, Question(objective, **options), computation).table["value"]


def refitted(
    cohort: Cohort,
    method: str,
    n: int,
    seed: int,
    options: Mapping[str, Any],
    workers: int | None = None,
    scheduler: str | None = None,
) -> Ensemble:
    """`n` fits to resampled cohorts. Its `best` is the fit to the whole cohort."""
    n = checked_count(n, "the number of resamples", 2)
    if n > MOST_RESAMPLES:
        raise TooLargeError(f"{n:,} resamples are past the limit of {MOST_RESAMPLES:,}")
    best = fit_cohort(cohort, method, seed, options, draws=False)
    record = best.fit
    assert record is not None
    if "cross_validation" in record.details:
        # Copies of one sample on both sides of a fold would favour too weak a penalty.
        options = {**options, "penalty": record.options["penalty"]}
    refit = partial(_refit_once, cohort, record.method, options)
    streams = np.random.SeedSequence(record.seed).spawn(n)
    members = in_order(refit, streams, "Resampling", workers, scheduler)
    return Ensemble(members, best=best, info={**best.info, "uncertainty": "bootstrap"})


def _refit_once(
    cohort: Cohort, method: str, options: Mapping[str, Any], stream: np.random.SeedSequence
) -> SCM:
    rng = np.random.default_rng(stream)
    seed = int(rng.integers(2**31))
    return fit_cohort(cohort.resampled(rng), method, seed, options, draws=False)


def rank_posterior(model: SCM, objective: str = "mutations", **rank_options: Any) -> pd.DataFrame:
    """The ranking of a HyperTraPS model, with `low`, `high` and `p_best` over its posterior draws.

    The columns are those of `bootstrap`. `attrs["r_hat"]` is the largest split R̂ of any target's
    effect: above 1.1 the chains disagree, and the intervals are rough.
    """
    require_model(model)
    posterior = model.info.get("posterior")
    if not (
        isinstance(model.clock, Stepped)
        and isinstance(posterior, dict)
        and {"order", "draws"} <= posterior.keys()
        and posterior["draws"]
    ):
        raise InputError(
            "this model has no posterior draws: fit hypertraps with draws=200, read a HyperTraPS "
            "posterior file, or bootstrap the cohort"
        )
    table = rank(model, objective, **rank_options)
    values, rng = [], generator_of(rank_options.get("seed", 0))
    samples = model.info.get("fit", {}).get("samples", _USUAL_SAMPLES)
    for draw in progress(posterior["draws"], "Ranking the draws"):
        drawn = hypertraps_from_parameters(
            model.genes, draw, posterior["order"], model.clock.step_weights
        )
        for entry in model.interventions:
            drawn = drawn.intervene(entry.intervention, at=entry.at, until=entry.until)
        values.append(_replicate(drawn, objective, rank_options | {"seed": rng}, samples))
    table = _with_spread(table, values)
    effects = _effects(table, values).round(9)  # Rounding error is no disagreement.
    length = len(effects) // _PARTS_OF_A_CHAIN
    parts = effects[: length * _PARTS_OF_A_CHAIN].reshape(_PARTS_OF_A_CHAIN, length, len(table))
    r_hat = float(split_r_hat(parts.swapaxes(0, 1)).max()) if length >= 4 else None
    table.attrs.update(uncertainty="posterior", replicates=len(values), r_hat=r_hat)
    return table


def _effects(table: pd.DataFrame, values: Sequence[pd.Series]) -> Floats:
    """A row for each replicate and a column for each target of the table."""
    return np.array([value[table.index] - value[NO_TARGET] for value in values])


def _with_spread(table: pd.DataFrame, values: Sequence[pd.Series]) -> pd.DataFrame:
    sign = 1 if table.attrs["direction"] == "min" else -1
    ranked = np.array([ranks(sign * value[table.index]) for value in values])
    useless = ranked == ranked[:, [table.index.get_loc(NO_TARGET)]]
    low, high = np.quantile(np.where(useless, 0, _effects(table, values)), [0.025, 0.975], axis=0)
    best = ranked == 1
    shares = best / best.sum(axis=1, keepdims=True)
    return table.assign(low=low, high=high, p_best=shares.mean(axis=0))
