"""How well a model ranks the targets (App. B)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from scm_evam.analysis.objectives import Hitting, Objective
from scm_evam.analysis.ties import kendall_tau, ranks
from scm_evam.analysis.verdict import beaten_beyond_noise, effects_of
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, Parameter, checked_count
from scm_evam.model.genotypes import Bools, Floats, as_labels
from scm_evam.model.refusals import ROUNDING
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM, require_model
from scm_evam.study.outcomes import Outcomes, predicted_outcomes, sampled_objectives, true_outcomes
from scm_evam.study.truth_table import tabulated_outcomes

OBJECTIVES = tuple(sorted([Hitting.name, *(one.name for one in sampled_objectives(()))]))
OF_ORDER = ("tau", "regret", "relative_regret")
OF_INTERVALS = ("coverage", "width", "sole", "sole_right")
MEASURES = (*OF_ORDER, "effect_error", *OF_INTERVALS)
SIZES = (3, 4, 5)
Sizes = int | Iterable[int]
_ERRORS_IN_HALF_AN_INTERVAL = 1.96


def score(
    truth: SCM | pd.DataFrame,
    model: SCM,
    *,
    sizes: Sizes = SIZES,
    time: Time = None,
    details: bool = False,
) -> pd.Series | pd.DataFrame:
    """Score how well a model orders the kills of single genes, against a known truth (App. B).

    Where the truth ties all the targets there is nothing to rank, and that case is skipped. Where
    only the model does, τ is 0. A gene that the model lacks is never gained, and killing it does
    nothing.

    Parameters
    ----------
    truth : SCM or pandas.DataFrame
        The true model, or a table of observations with the columns `target` ("(none)" for no
        intervention), `genotype`, and `frequency` or `hitting` or both.
    model : SCM
        The model to score. An ensemble predicts the weighted mean over its members.
    sizes : int or iterable of int, default (3, 4, 5)
        The focal genotypes are those that the truth can reach with so many mutations.
    time : float, list of float or frozen scipy.stats distribution, optional
        When the truth's tumours are sampled. The model keeps its own sampling.
    details : bool, default False
        Give a row for each objective and focal genotype, instead of the means.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        Kendall's τ-b for each objective, or NaN if there was nothing to rank. "genotype" is the
        mean over the focal genotypes. Its ``attrs`` have these measures, each by objective:

        - `regret`: how much worse the model's first choice truly is than the best target.
        - `relative_regret`: that as a share of the span from the best target to the worst.
        - `effect_error`: the root mean square error of the targets' effects.
        - `coverage` and `width`, for an ensemble: the share of the true effects that lie in their
          95% intervals, and the mean width of these.
        - `sole` and `sole_right`, for an ensemble: 1 if it names a sole contender, and then 1 if
          that is truly best or tied for it.

        The objective "genotype" has only the regrets. With `details`, a table has all the measures
        beside the model's `choice` and the `best` target.

    Raises
    ------
    InputError
        If the table is malformed, a gene seems misspelt, or no gene is in both truth and model.

    Examples
    --------
    >>> import scm_evam as se
    >>> truth = se.cbn({"A": [], "B": [], "C": ["A"]}, {"A": 2, "B": 1, "C": 1})
    >>> score(truth, truth, sizes=[1, 2]).to_dict()
    {'genotype': 1.0, 'mutations': 1.0, 'wild_type': 1.0}
    """
    require_model(model)
    if isinstance(truth, SCM):
        true = true_outcomes(truth, checked_sizes(sizes), time)
    elif not isinstance(truth, pd.DataFrame):
        raise InputError(f"the truth must be a model or a DataFrame, not {type(truth).__name__}")
    elif time is not None:
        raise InputError(
            Parameter("time"), " is for a truth that is a model: a table is sampled already"
        )
    else:
        true = tabulated_outcomes(truth, checked_sizes(sizes), model.genes)
    rows = compared(true, predicted_outcomes(model, true.plan))
    unknown = [] if isinstance(model, Ensemble) else list(OF_INTERVALS)
    if details:
        return rows.drop(columns=unknown)
    means = averaged(rows).drop(columns=unknown)
    taus = means["tau"].copy()
    taus.attrs.update(means.drop(columns="tau").to_dict())
    return taus


def checked_sizes(sizes: Sizes) -> tuple[int, ...]:
    listed = sizes if isinstance(sizes, Iterable) else [sizes]
    return tuple(sorted({checked_count(size, "each of sizes", 0) for size in listed}))


def compared(true: Outcomes, predicted: Outcomes) -> pd.DataFrame:
    """A row for each focal genotype and for each other objective, if it has an order."""
    plan, labels = true.plan, np.array(true.plan.target_labels, dtype=object)
    # Genes of the focal genotype are no targets (App. B.1).
    allowed = ~(plan.focal @ plan.targets.T)
    rows = []
    for z, (focal, kept) in enumerate(zip(as_labels(plan.focal, plan.genes), allowed, strict=True)):
        own = None if true.hitting_errors is None else true.hitting_errors[kept, z]
        errors = None if own is None else np.hypot.outer(own, own)
        costs = true.hitting[kept, z], predicted.hitting[kept, z]
        if order := _of_order(labels[kept], *costs, errors):
            rows.append({"objective": Hitting.name, "focal": focal} | order)
    for one in sampled_objectives(plan.genes):
        costs = one.sign * true.sampled[one.name], one.sign * predicted.sampled[one.name]
        if order := _of_order(labels, *costs, true.errors.get(one.name)):
            sizes = {} if predicted.only_order else _of_effects(one, true, predicted)
            rows.append({"objective": one.name, "focal": ""} | order | sizes)
    table = pd.DataFrame(rows, columns=["objective", "focal", *MEASURES, "choice", "best"])
    return table.astype(dict.fromkeys(MEASURES, float))


def averaged(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean of each measure for each objective."""
    return rows.groupby("objective")[list(MEASURES)].mean().reindex(list(OBJECTIVES))


def _beaten(costs: Floats, errors: Floats | None = None) -> Bools:
    """Whether a target (row) does worse than another (column), beyond rounding or noise."""
    if errors is None:
        return np.greater.outer(ranks(costs), ranks(costs))
    return beaten_beyond_noise(costs, errors)


def _of_order(
    targets: np.ndarray, true: Floats, predicted: Floats, errors: Floats | None
) -> dict[str, Any]:
    """Lower is better. Tied first choices share the regret, as if one were drawn by lot."""
    beaten = _beaten(true, errors)
    best, chosen = ~beaten.any(axis=1), ranks(predicted) == 1
    if best.all() or np.isnan([true, predicted]).any():
        return {}
    # The truth may yet order a pair that its noise ties, so such a pair does not count.
    tau = kendall_tau(true, predicted, errors is None or beaten | beaten.T)
    regret = np.where(best, 0, true - true.min())[chosen].mean()
    return {
        "tau": 0.0 if np.isnan(tau) else tau,
        "regret": regret,
        "relative_regret": regret / np.ptp(true),
        "choice": "; ".join(targets[chosen]),
        "best": "; ".join(targets[best]),
    }


def _of_effects(objective: Objective, true: Outcomes, predicted: Outcomes) -> dict[str, Any]:
    """No intervention has the effect 0 by definition, so it earns no credit."""
    values, noise = true.sampled[objective.name], true.errors.get(objective.name)
    effects = effects_of(values)[1:]
    errors = effects_of(predicted.sampled[objective.name])[1:] - effects
    own_noise = np.zeros(len(effects)) if noise is None else noise[0, 1:]
    measures = {"effect_error": np.sqrt(np.mean(errors**2 - own_noise**2).clip(0))}
    if intervals := predicted.intervals.get(objective.name):
        low, high, slack = intervals.low[1:], intervals.high[1:], ROUNDING * np.abs(values).max()
        # A simulated effect is off by its own noise too, which adds to the doubt in squares.
        reach = np.hypot((high - low) / 2, _ERRORS_IN_HALF_AN_INTERVAL * own_noise) + slack
        measures["coverage"] = np.mean(np.abs(effects - (low + high) / 2) <= reach)
        measures["width"] = np.mean(high - low)
        measures["sole"] = intervals.winner is not None
        if intervals.winner is not None:
            row = true.plan.target_labels.index(intervals.winner)
            measures["sole_right"] = not _beaten(objective.sign * values, noise)[row].any()
    return measures
