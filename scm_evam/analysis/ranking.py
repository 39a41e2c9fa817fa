"""Which gene should we target?"""

import itertools
import logging
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd

from scm_evam.analysis import verdict
from scm_evam.analysis.competing_clones import able_to_grow, note_crowding
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.estimates import Estimates, estimated
from scm_evam.analysis.members import member_count
from scm_evam.analysis.question import Question
from scm_evam.analysis.results import Ranking, sole_winner
from scm_evam.analysis.survival_model import SurvivalModel
from scm_evam.analysis.ties import ranks, tied_throughout
from scm_evam.engine.population.settings import Population
from scm_evam.engine.simulation.noise import Seed
from scm_evam.engine.workers import one_blas_thread
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.genotypes import NO_TARGET, Bools, Floats, Genotype, as_labels, as_rows
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM, require_model

Columns = dict[str, np.ndarray]

# What the engines can tell from 0 at a fixed time.
_LEAST_VALUE, _LEAST_VALUE_WITH_LOSSES = 1e-300, 1e-9
# The draws of a Cox model that a ranking by survival rests on; an ensemble may have half as many.
_SURVIVAL_DRAWS = 100


def rank(
    model: SCM,
    objective: str = "mutations",
    *,
    focal: Genotype | None = None,
    weights: Mapping[str, float] | None = None,
    survival: SurvivalModel | None = None,
    targets: Genotype | None = None,
    size: int = 1,
    kind: str = "kill",
    direction: str | None = None,
    at: float | None = None,
    time: Time = None,
    start: Genotype | None = None,
    population: Population | None = None,
    method: str = "auto",
    n: int | None = None,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Rank the genes to target, from best to worst.

    Parameters
    ----------
    model : SCM
        The model, treated or not. A single model is taken as true. For an ensemble, values are
        weighted means over the members, and their spread says how sure the ranking is.
    objective : {"mutations", "wild_type", "genotype", "carries", "score", "survival", "subclones"}
        What the treatment is meant to change: the mean number of mutations (the default), the
        frequency of the wild type, the probability of ever reaching the genotype `focal`, the share
        of tumours that have all the genes of `focal` when sampled, the mean sum of the `weights` of
        a tumour's genes, or the mean relative hazard by the Cox model `survival`. Those are about
        one lineage. "subclones" is the mean number of subclones of a branching tumour.
    focal : str or collection of str, optional
        The genes of the objective "genotype" or "carries". They are no targets, since hitting one
        wins trivially; but for "carries" they are if `targets` names them.
    weights : mapping, optional
        What each gene adds to the objective "score", which may be negative. Other genes add 0.
    survival : SurvivalModel, optional
        What `fit_survival` gives. Each member of an ensemble gets its own draw of the coefficients,
        and a single model gets `low`, `high` and `p_best` from them alone. This takes the genes'
        association with survival as causal.
    targets : str or collection of str, optional
        The genes to consider. By default all are.
    size : int, default 1
        The number of genes that are hit together.
    kind : {"kill", "inactivate"}, default "kill"
        Whether carriers of the target die, or go on without it.
    direction : {"min", "max"}, optional
        Whether lower or higher is better. By default lower is, except for "wild_type".
    at : float, optional
        When the target is hit. By default it is hit from the start.
    time : float, list of float, frozen scipy.stats distribution or "stationary", optional
        When tumours are sampled; "stationary" is the long run. By default the model's own sampling
        applies.
    start : str or collection of str, optional
        The genotype in which every tumour begins. By default it is the wild type.
    population : Population, optional
        Grow each tumour as a population of cells in which clones compete. That is simulated, needs
        a fitness variable, and counts time in generations. An ensemble uses its landscapes.
    method : {"auto", "exact", "simulate"}, default "auto"
        How to compute. "auto" is exact within a budget of time and memory, and simulates past it.
    n : int, optional
        The number of tumours to simulate, which the members of an ensemble share. By default it
        is as many as a budget of time allows, or 1,000 populations.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same simulation.

    Returns
    -------
    pandas.DataFrame
        A row for each target, and the row "(none)" for no intervention. The columns are:

        - `value`, the objective, and `effect`, the value less that of "(none)".
        - `rank`. Targets that tie, or that a simulation cannot separate, share one.
        - `standard_error` of the effect, which is 0 when it is exact. If tumours were simulated,
          ``attrs["exact"]`` is False and `value_error` is the standard error of the value.
        - `own` and `rest`, for "mutations": the effect on the target's own count and on the others.
        - `worse`, for a target that does worse than no intervention.
        - `extinct`, the share of tumours that die out, where that can occur or a start is given.
        - `low` and `high`, for an ensemble: the central 95% of the members' effects.
        - `p_best`, for an ensemble: the chance of being best. Tied targets share a member.
        - `contender`. In an ensemble these are the fewest targets that together have 90% of the
          chance of being best. For a single model they are those within 2% of the best effect.

        ``attrs["best_target"]`` names a winner only if it is the one contender among several
        targets. For an ensemble, ``attrs["support"]`` has the weight of each family,
        ``attrs["family_effects"]`` its mean effects, and ``attrs["disagreements"]`` the leading
        targets that help by one well-supported family and harm by another. ``attrs["foregone"]``
        lists the kills of a gene in `start`, which end the tumour by definition.

    Raises
    ------
    InputError
        If a gene is unknown or an option has no meaning, such as `time` for the objective
        "genotype", which does not depend on when tumours are sampled. Also if at the given
        `time` every value is below 1e-300, or 1e-9 in a model with losses.
    TooLargeError
        If there are over 10,000 targets, or the answer would not fit in memory.

    Examples
    --------
    >>> import scm_evam as se
    >>> rank(se.example("figure1"))["value"].round(2).to_dict()
    {'A': 0.3, 'C': 0.9, 'B': 0.95, 'D': 1.15, '(none)': 1.25}
    """
    question = Question(
        objective,
        focal,
        targets,
        size,
        kind,
        direction,
        at,
        time,
        start,
        weights,
        survival,
        population,
    )
    return rank_targets(model, question, Computation(method, n, seed)).to_frame()


def rank_targets(model: SCM, question: Question, computation: Computation) -> Ranking:
    """As `rank`, from records to a record."""
    return ranked_with_members(model, question, computation)[0]


def ranked_with_members(
    model: SCM, question: Question, computation: Computation
) -> tuple[Ranking, Estimates]:
    """The ranking, and the members' values for the targets that are not foregone."""
    require_model(model)
    asked = model = able_to_grow(model, question.population)
    note_crowding(model, question.population)
    computation = computation.for_tumours(question.population)
    objective, genes = question.objective_for(model.genes), model.genes
    is_uncertain = question.survival is not None and question.survival.covariance.any()
    if is_uncertain and (copies := _copies_for_survival(model)):
        model = Ensemble([model] * copies, best=model.best, info=model.info)
    targets = as_rows([(), *question.combinations(objective, model.interventions)], genes)
    labels = [NO_TARGET, *as_labels(targets[1:], genes)]
    # Waking threads for each member's small products would take longer than the products do.
    with one_blas_thread if len(model.members) > 1 else nullcontext():
        estimates = estimated(model, objective, targets, question, computation)
    # A value that is 0 for want of a way to it is also 0 under the model's own sampling.
    least = _LEAST_VALUE if model.clock.accumulates else _LEAST_VALUE_WITH_LOSSES
    if model.clock.has_rates and _is_late(question.time) and _are_all_below(estimates, least):
        usual = estimated(model, objective, targets, replace(question, time=None), computation)
        if not _are_all_below(usual, least):
            raise InputError(
                f"the {objective.description} is below {least:g} under every target, too "
                "small to rank them by; give another ",
                Parameter("time"),
            )
    start, description = question.start, objective.description
    if objective.counts_subclones:
        estimates, description = _without_explosions(estimates, description)
    about = Ranking(
        pd.DataFrame(),
        objective=objective.name,
        description=description,
        direction=objective.direction,
        focal=objective.focal_label,
        kind=question.kind,
        treated=bool(model.interventions),
        at=question.moment,
        start=None if start is None else as_labels(as_rows([start], genes), genes)[0],
        exact=estimates.draws is None,
        draws=estimates.draws,
        heuristic=objective.counts_hits
        and any(member.clock.hitting_is_heuristic for member in model.members),
        fit=model.fit,
        population=None if question.population is None else str(question.population),
        patients=str(model.covariates) if model.covariates else None,
    )
    if is_uncertain and not isinstance(asked, Ensemble):
        about = replace(about, uncertainty="survival", replicates=len(model.members))

    def among(kept: Bools) -> Ranking:
        own, names = estimates.of_treatments(kept), list(itertools.compress(labels, kept))
        ranking = _with_table(about, model, own, names, objective.sign)
        if isinstance(asked, Ensemble):
            return _with_families(ranking, asked, own, names, objective.sign)
        return ranking

    ranking, foregone = among(np.ones(len(labels), dtype=bool)), question.foregone(targets, genes)
    if foregone.any():
        named = tuple(itertools.compress(labels, foregone))
        ranking = replace(ranking, foregone=named, of_the_rest=among(~foregone))
    return ranking, estimates.of_treatments(~foregone)


def _without_explosions(estimates: Estimates, description: str) -> tuple[Estimates, str]:
    """Trees can grow faster than exponentially, so members' counts may differ a billionfold."""
    if estimates.is_swamped:
        estimates, description = estimates.on_one_scale(), f"{description} in a typical member"
        logging.getLogger(__name__).warning(
            "A few members predict rare, huge trees that would swamp the mean, so each member's "
            "effects are taken in proportion. Trust their order, and not the number of subclones."
        )
    # The noise is nearly all in a few members, so taking it from the spread of all would be wrong.
    return replace(estimates, noise=np.zeros_like(estimates.noise)), description


def _with_table(
    ranking: Ranking, model: SCM, estimates: Estimates, labels: list[str], sign: int
) -> Ranking:
    columns = columns_of(estimates, sign, ranking.fit, with_spread=isinstance(model, Ensemble))
    table = _best_first(columns, labels, sign)
    named, carriers = tuple(table.index[table["contender"].to_numpy()]), None
    if estimates.carriers is not None:
        carriers = pd.DataFrame(estimates.carriers, labels, list(model.genes)).loc[table.index]
    winner = sole_winner(named, len(labels) - 1)
    ties = tuple(tuple(labels[row] for row in group) for group in tied_throughout(estimates.values))
    return replace(
        ranking, table=table, carriers=carriers, contenders=named, best_target=winner, ties=ties
    )


def _copies_for_survival(model: SCM) -> int:
    """Each member meets one draw of the coefficients, so too few members are repeated."""
    count = member_count(model)
    return _SURVIVAL_DRAWS // count if 2 * count < _SURVIVAL_DRAWS else 0


def columns_of(
    estimates: Estimates, sign: int, fit: FitRecord | None, with_spread: bool
) -> Columns:
    """The columns of a ranking, with the targets in the order of the estimates."""
    columns = _columns(estimates, sign)
    if with_spread:
        columns |= _spread(estimates, columns, sign)
    return columns | {"contender": _contenders(estimates, columns, sign, fit)}


def _is_late(time: Time) -> bool:
    """In the long run, a value of 0 is the true limit."""
    return not isinstance(time, str) and bool(np.any(time))


def _are_all_below(estimates: Estimates, least: float) -> bool:
    return estimates.draws is None and bool(np.abs(estimates.mean).max() < least)


def _with_families(
    ranking: Ranking, model: SCM, estimates: Estimates, labels: list[str], sign: int
) -> Ranking:
    """The ranking, with what only an ensemble can tell."""
    effects = verdict.effects_of(estimates.values)
    means = verdict.family_means(effects, estimates.noise, estimates.weights, estimates.families)
    disputed = verdict.disagreements(means, sign, np.isin(labels, ranking.contenders), labels)
    uncertainty = str(model.info.get("uncertainty", "ensemble"))
    # The refits of a HyperTraPS model stand for its posterior, and are checked as its draws are.
    are_draws = uncertainty == "posterior" or (
        uncertainty == "bootstrap" and model.family == "hypertraps"
    )
    place = ranking.table.index.get_loc
    return replace(
        ranking,
        uncertainty=uncertainty,
        replicates=member_count(model),
        r_hat=verdict.largest_r_hat(effects[: member_count(model)]) if are_draws else None,
        support={family: weight for family, (weight, _, _) in means.items()},
        family_effects={
            family: dict(zip(labels, mean.tolist(), strict=True))
            for family, (_, mean, _) in means.items()
        },
        disagreements=tuple(sorted(disputed, key=lambda one: place(one.target))),
    )


def _columns(estimates: Estimates, sign: int) -> Columns:
    """The columns that describe the mean over the members."""
    value = estimates.mean
    effect = value - value[0]
    if estimates.errors is None:
        ranked = ranks(sign * value)
        effect[ranked == ranked[0]] = 0
        errors, worse = {"standard_error": np.zeros(len(value))}, ranked > ranked[0]
    else:
        beaten = verdict.beaten_beyond_noise(sign * value, estimates.errors)
        ranked, worse = verdict.noisy_ranks(sign * value, beaten), beaten[:, 0]
        errors = {"standard_error": estimates.errors[0], "value_error": estimates.value_errors}
    columns = {"value": value, "effect": effect, "rank": ranked, **errors}
    if estimates.own is not None:
        rest = effect - estimates.own
        columns |= {"own": estimates.own, "rest": np.where(abs(rest) < 1e-13, 0, rest)}
    columns["worse"] = worse
    if estimates.extinct is not None:
        columns["extinct"] = estimates.extinct
    return columns


def _spread(estimates: Estimates, columns: Columns, sign: int) -> Columns:
    """The columns that describe how the members differ."""
    (effects, values), weights = without_noise(estimates), estimates.weights
    low, high = verdict.interval(effects, weights)
    margin = 1.96 * columns["standard_error"]
    return {
        "low": np.minimum(low, columns["effect"] - margin),
        "high": np.maximum(high, columns["effect"] + margin),
        "p_best": verdict.chances_of_being_best(sign * values, weights),
    }


def without_noise(estimates: Estimates) -> tuple[Floats, Floats]:
    """The members' effects and values, without the spread that simulation adds."""
    values = estimates.values
    effects = verdict.denoised(verdict.effects_of(values), estimates.noise, estimates.weights)
    simulated = estimates.noise.any(axis=1, keepdims=True)
    return effects, np.where(simulated, values[:, :1] + effects, values)


def _contenders(estimates: Estimates, columns: Columns, sign: int, fit: FitRecord | None) -> Bools:
    costs = sign * columns["effect"]
    best = costs == costs.min()
    if "p_best" in columns:
        contenders = _with_ties(best | verdict.likeliest_best(columns["p_best"]), estimates, sign)
    else:
        contenders = _with_ties(best, estimates, sign) | verdict.near_best(costs)
    return verdict.in_doubt(contenders, costs) if fit and fit.doubt else contenders


def _with_ties(chosen: Bools, estimates: Estimates, sign: int) -> Bools:
    """The chosen targets, and those whose effect cannot be told from one of theirs."""
    costs = sign * estimates.mean
    if estimates.errors is None:
        ranked = ranks(costs)
        return np.isin(ranked, ranked[chosen])
    beaten = verdict.beaten_beyond_noise(costs, estimates.errors)
    return chosen @ ~(beaten | beaten.T)


def _best_first(columns: Columns, labels: list[str], sign: int) -> pd.DataFrame:
    """Among equals, the more thorough comes first, and no intervention before a useless one."""
    alike = np.zeros(len(labels))
    estimate = sign * columns["effect"] if "value_error" in columns else alike
    order = np.lexsort((-columns.get("extinct", alike), estimate, columns["rank"]))
    index = pd.Index([labels[row] for row in order], name="target")
    return pd.DataFrame({name: column[order] for name, column in columns.items()}, index)
