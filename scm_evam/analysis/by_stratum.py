"""A ranking for each kind of patient."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from scm_evam.analysis.computation import Computation
from scm_evam.analysis.question import Question
from scm_evam.analysis.ranking import ranked_with_members, without_noise
from scm_evam.analysis.verdict import tied
from scm_evam.engine.machine import progress
from scm_evam.engine.simulation.noise import Seed, generator_of
from scm_evam.model.covariates import Covariates, Value, shown
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.genotypes import NO_TARGET
from scm_evam.model.scm import SCM, require_model


@dataclass(frozen=True, eq=False)
class RankingsByStratum:
    """What `rank_by` gives. `plot_ranking` draws it.

    Parameters
    ----------
    covariate : str
        The name of the covariate.
    rankings : mapping of str to DataFrame
        For each of its values, what `rank` gives for those patients.
    shares : mapping of str to float
        The share of the patients that each value stands for.
    p_best_differs : float or None
        The chance that no one target is best in all the strata. It is None for a single model,
        which is taken as true.

    Examples
    --------
    >>> import scm_evam as se
    >>> table = se.rank(se.example("figure1"))
    >>> RankingsByStratum("sex", {"f": table, "m": table}, {"f": 0.5, "m": 0.5}, None).effects.shape
    (4, 2)
    """

    covariate: str
    rankings: Mapping[str, pd.DataFrame]
    shares: Mapping[str, float]
    p_best_differs: float | None

    @property
    def effects(self) -> pd.DataFrame:
        """Each target's effect in each stratum, side by side. Those that lead in any come first."""
        tables = pd.concat(self.rankings, axis=1).drop(NO_TARGET)
        ranks = tables.xs("rank", axis=1, level=1)
        order = np.lexsort((ranks @ pd.Series(self.shares), ranks.min(axis=1)))
        return pd.DataFrame(tables.xs("effect", axis=1, level=1)).iloc[order]

    def to_frame(self) -> pd.DataFrame:
        """A row for each stratum and target, with the columns `share` and `p_best_differs` too."""
        tables = {
            value: table.assign(share=self.shares[value], p_best_differs=self.p_best_differs)
            for value, table in self.rankings.items()
        }
        return pd.concat(tables, names=["stratum"])


def rank_by(
    model: SCM,
    covariate: str,
    objective: str = "mutations",
    *,
    method: str = "auto",
    n: int | None = None,
    seed: Seed = 0,
    **options: Any,
) -> RankingsByStratum:
    """Rank the targets for each value of a covariate, and tell whether the best one differs.

    Each member of an ensemble is asked about every stratum. What the strata share, such as how the
    genes act on each other, therefore does not count as a difference.

    Parameters
    ----------
    model : SCM
        A model with covariates, as ``fit(cohort, covariates=...)`` gives it.
    covariate : str
        The covariate whose values are the strata. `fit` cuts a number into four groups.
    objective : str, default "mutations"
        What the treatment is meant to change, as in `rank`.
    method : {"auto", "exact", "simulate"}, default "auto"
        How to compute, as in `rank`.
    n : int, optional
        The number of tumours to simulate for each stratum.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same simulation.
    **options
        The other options of `rank`.

    Returns
    -------
    RankingsByStratum
        Its `rankings` has a table for each stratum, `effects` sets them side by side, and
        `p_best_differs` is the chance that no one target is best in all of them.

    Raises
    ------
    InputError
        If the model has no such covariate, or as `rank` does.

    Examples
    --------
    >>> import scm_evam as se
    >>> smoker = se.Covariate("smoker", ("no", "yes"))
    >>> covariates = se.Covariates((smoker,), (("no",), ("yes",)), (0.7, 0.3), {"A": (-1, 1)})
    >>> model = se.SCM({"A": se.Restriction(1), "B": se.Restriction(1)}, covariates=covariates)
    >>> rank_by(model, "smoker").effects.idxmin().to_dict()
    {'no': 'B', 'yes': 'A'}
    """
    if unknown := options.keys() - {field.name for field in fields(Question)}:
        raise InputError(f"a ranking has no option {min(unknown)!r}")
    question = Question(objective, **options)
    return ranked_by(model, covariate, question, Computation(method, n, seed))


def ranked_by(
    model: SCM, covariate: str, question: Question, computation: Computation
) -> RankingsByStratum:
    """As `rank_by`, from records."""
    name = covariates_of(model).variable(covariate).name
    shares, sign = _shares(covariates_of(model), name), question.objective_for(model.genes).sign
    if not isinstance(computation.seed, int):  # Strata that are simulated must meet the same noise.
        computation = replace(computation, seed=int(generator_of(computation.seed).integers(2**31)))
    rankings, is_best = {}, []
    for value in progress(list(shares), "strata"):
        ranking, estimates = ranked_with_members(model.given({name: value}), question, computation)
        rankings[shown(value)] = ranking.to_frame()
        costs = sign * without_noise(estimates)[1]
        is_best.append(tied(costs, costs.min(axis=1, keepdims=True)))
    differs = ~np.all(is_best, axis=0).any(axis=1)
    chance = min(float(estimates.weights @ differs), 1.0) if ranking.uncertainty else None
    labelled = {shown(value): share for value, share in shares.items()}
    return RankingsByStratum(name, rankings, labelled, chance)


def covariates_of(model: SCM) -> Covariates:
    require_model(model)
    if model.covariates is None:
        raise InputError("this model has no covariates; fit it with ", Parameter("covariates"))
    return model.covariates


def _shares(covariates: Covariates, name: str) -> dict[Value, float]:
    """The values to rank at, each with the share of the patients that it stands for."""
    column = covariates.names.index(name)
    values = [stratum[column] for stratum in covariates.strata]
    shares = pd.Series(covariates.shares).groupby(values).sum()
    if len(shares) < 2:
        raise InputError(f"all these patients have the same {name}, so there are no strata")
    return dict(shares.items())
