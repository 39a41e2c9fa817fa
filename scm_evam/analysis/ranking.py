"""Which gene should we target?"""

import itertools
import math
from statistics import NormalDist

import numpy as np
import pandas as pd

from scm_evam.analysis.ancestry import deciding_extinction
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.effects import (
    Trial,
    Values,
    exact_extinction,
    exact_values,
    simulated_values,
)
from scm_evam.analysis.objectives import Objective
from scm_evam.analysis.question import Question
from scm_evam.analysis.results import Ranking, sole_winner
from scm_evam.analysis.ties import ranks
from scm_evam.engine.exact.chain import Chain, require_model
from scm_evam.engine.moves import can_go_extinct, start_row
from scm_evam.engine.sampling import AtRate, Sampling, Time, sampling_of
from scm_evam.engine.simulation.noise import Seed, generator_of
from scm_evam.model.clocks import Stepped, Untimed
from scm_evam.model.errors import (
    InputError,
    TooLargeError,
    checked_choice,
    checked_count,
    checked_number,
)
from scm_evam.model.genotypes import NO_TARGET, Bools, Floats, Genotype, Ints, as_labels
from scm_evam.model.interventions import Inactivate, Kill, Scheduled
from scm_evam.model.refusals import contradiction
from scm_evam.model.scm import SCM

KINDS = {"kill": Kill, "inactivate": Inactivate}
MOST_TARGETS = 10_000


def rank(
    model: SCM,
    objective: str = "mutations",
    *,
    focal: Genotype | None = None,
    targets: Genotype | None = None,
    size: int = 1,
    kind: str = "kill",
    direction: str | None = None,
    at: float | None = None,
    time: Time = None,
    start: Genotype | None = None,
    method: str = "auto",
    n: int | None = None,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Targets from best to worst, with the row "(none)" for no intervention.

    The objective is "mutations" (their mean number), "wild_type" (its frequency), or "genotype"
    (the probability of hitting `focal`). A target is `size` genes out of `targets`, which are
    killed or inactivated at the time `at`.

    Columns: `value`; `effect`, the value less that of "(none)"; `rank`; `standard_error` of the
    effect, 0 when exact; and `worse`, for a target that does worse than nothing. "mutations" splits
    the effect into the target's `own` count and the `rest`. `extinct` appears where that can occur
    or a start is given. `attrs["exact"]` is False if `n` tumours were simulated: then targets that
    the noise cannot separate share a rank, and `value_error` is the standard error of the value.

    >>> import scm_evam as se
    >>> rank(se.example("figure1"))["value"].round(2).to_dict()
    {'A': 0.3, 'C': 0.9, 'B': 0.95, 'D': 1.15, '(none)': 1.25}
    """
    question = Question(objective, focal, targets, size, kind, direction, at, time, start)
    return rank_targets(model, question, Computation(method, n, seed)).to_frame()


def rank_targets(model: SCM, question: Question, computation: Computation) -> Ranking:
    require_model(model)
    objective, focal, targets, size, kind, direction, at, time, start = vars(question).values()
    method, n, seed = computation, computation.n, computation.seed
    goal = Objective.of(model, objective, focal, direction)
    kind, at = checked_choice(kind, "kind", tuple(KINDS)), checked_number(at or 0, "at")
    trial = _trial(
        model, goal, targets, checked_count(size, "size"), kind, at, start_row(model, start)
    )
    n, rng = n if n is None else checked_count(n, "n", 2), generator_of(seed)
    # Hitting needs no sampling, which a stepped model may lack.
    unsampled = goal.name == "genotype" and time is None and model.clock == Stepped(None)
    sampling = AtRate() if unsampled else sampling_of(model.clock, time)
    values = method.run(
        lambda budget: exact_values(trial, goal, sampling, budget),
        lambda: simulated_values(trial, goal, sampling, n, rng),
    )
    columns = _columns(trial, goal, values)
    if start is not None or any(can_go_extinct(one, trial.start) for one in trial.models):
        columns["extinct"] = _extinct(trial, values, sampling, method, n, rng)
    labels = [", ".join(sorted(target, key=model.genes.index)) for target in trial.targets[1:]]
    table = pd.DataFrame(columns, pd.Index([NO_TARGET, *labels], name="target"))
    # Among equals, the more thorough first, and no intervention before a useless one.
    closer = goal.sign * values.value * (values.draws is not None)
    table = table.iloc[np.lexsort((-columns.get("extinct", 0 * closer), closer, columns["rank"]))]
    costs = goal.sign * table["effect"]
    table["contender"] = (costs <= 0.98 * costs.min()) | (table["rank"] == 1)
    contenders = tuple(table.index[table["contender"]])
    return Ranking(
        table,
        contenders=contenders,
        best_target=sole_winner(contenders, len(labels)),
        fit=model.fit,
        objective=goal.name,
        description=goal.description,
        direction=goal.direction,
        focal=goal.focal_label,
        kind=kind,
        treated=bool(model.interventions),
        at=at,
        start=None if start is None else as_labels(trial.start, model.genes)[0],
        exact=values.draws is None,
        draws=None if values.draws is None else values.draws.shape[1],
        heuristic=goal.name == "genotype" and isinstance(model.clock, Untimed),
    )


def _trial(
    model: SCM,
    goal: Objective,
    chosen: Genotype | None,
    size: int,
    kind: str,
    at: float,
    start: Bools,
) -> Trial:
    operator, genes = KINDS[kind], goal.targets(chosen)
    if chosen is None and model.interventions:  # Leave out what the treatment has taken.
        schedule = model.interventions
        genes = [g for g in genes if not contradiction([*schedule, Scheduled(operator(g), at)])]
    if size > max(len(genes), 1):
        raise InputError(f"size is {size}, but only {len(genes)} genes can be targeted")
    if (count := math.comb(len(genes), size)) > MOST_TARGETS:
        raise TooLargeError(
            f"{len(genes)} genes make {count:,} combinations of {size}, and the limit is "
            f"{MOST_TARGETS:,}; narrow them down with targets="
        )
    combinations = list(itertools.combinations(genes, size))
    treated = [model.intervene(*map(operator, target), at=at) for target in combinations]
    return Trial([model, *treated], [frozenset(), *map(frozenset, combinations)], start, at)


def _columns(trial: Trial, goal: Objective, values: Values) -> dict[str, np.ndarray]:
    value, effect = values.value, values.value - values.value[0]
    if values.draws is None:
        ranked, error = ranks(goal.sign * value), np.zeros(len(value))
        effect[ranked == ranked[0]] = 0
        worse = ranked > ranked[0]
    else:
        ranked, error, worse = _noisy_ranks(goal.sign * value, values.draws)
    columns = {"value": value, "effect": effect, "rank": ranked, "standard_error": error}
    if values.draws is not None:
        columns["value_error"] = values.draws.std(axis=1) / math.sqrt(values.draws.shape[1])
    if goal.name == "mutations" and values.carriers is not None:
        change, column = values.carriers - values.carriers[0], goal.genes.index
        own = [change[row, sorted(map(column, t))].sum() for row, t in enumerate(trial.targets)]
        rest = effect - own
        columns |= {"own": np.array(own), "rest": np.where(abs(rest) < 1e-13, 0, rest)}
    return columns | {"worse": worse}


def _noisy_ranks(costs: Floats, draws: np.ndarray) -> tuple[Ints, Floats, Bools]:
    """A rank is 1 plus the number of targets that are better beyond doubt.

    The threshold holds the chance of any false separation, over all pairs, to 5%.
    """
    count, n = draws.shape
    covariance = np.atleast_2d(np.cov(draws - draws[0]))
    variance = np.diag(covariance)
    # As if one more tumour differed by 1: seeing no difference does not prove that there is none.
    errors = np.sqrt((variance[:, None] + variance - 2 * covariance).clip(0) / n + 1 / n**2)
    np.fill_diagonal(errors, 0)
    threshold = -NormalDist().inv_cdf(0.025 / max(math.comb(count, 2), 1))
    beaten = np.subtract.outer(costs, costs) > threshold * errors
    ranked, order = 1 + beaten.sum(axis=1), np.argsort(costs, kind="stable")
    # A target never ranks below one whose estimate is worse.
    ranked[order[::-1]] = np.minimum.accumulate(ranked[order[::-1]])
    return ranked, errors[0], beaten[:, 0]


def _extinct(
    trial: Trial,
    values: Values,
    sampling: Sampling,
    method: Computation,
    n: int | None,
    rng: np.random.Generator,
) -> Floats:
    """The share that goes extinct before sampling, which may cost far more than the objective."""
    if values.extinct is not None:
        return values.extinct
    if not any(map(deciding_extinction, trial.models)):
        return np.array([Chain(model, trial.start).extinct_at_once for model in trial.models])
    if isinstance(trial.models[0].clock, Stepped) and isinstance(sampling, AtRate):
        return np.full(len(trial.models), math.nan)  # Unknown without step weights.
    counted = Objective.of(trial.models[0], "mutations", None, None)
    return method.run(
        lambda budget: exact_extinction(trial, sampling, budget),
        lambda: np.asarray(simulated_values(trial, counted, sampling, n, rng).extinct),
    )
