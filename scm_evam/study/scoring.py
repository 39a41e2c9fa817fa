"""How well a model ranks the targets (App. B)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from scm_evam.analysis.ties import kendall_tau, ranks
from scm_evam.engine.exact.chain import require_model
from scm_evam.engine.sampling import Time
from scm_evam.model.errors import InputError, checked_count
from scm_evam.model.genotypes import Floats, as_labels
from scm_evam.model.scm import SCM
from scm_evam.study.outcomes import Outcomes, predicted_outcomes, true_outcomes
from scm_evam.study.truth_table import tabulated_outcomes

OBJECTIVES = ("genotype", "mutations", "wild_type")
MEASURES = ("tau", "regret", "relative_regret")
SIZES = (3, 4, 5)
Sizes = int | Iterable[int]


def score(
    truth: SCM | pd.DataFrame,
    model: SCM,
    *,
    sizes: Sizes = SIZES,
    time: Time = None,
    details: bool = False,
) -> pd.Series | pd.DataFrame:
    """Kendall's τ-b between the true and the predicted order of the kills, for each objective.

    "genotype" is the mean over the focal genotypes: those that the truth can reach, with one of
    the `sizes`. Where the truth ties all targets there is nothing to rank, and NaN if nothing is
    left; where only the model does, τ is 0. `time` is the truth's. `attrs["regret"]` says how much
    worse the model's first choice truly is than the best, and `attrs["relative_regret"]` the same
    as a share of the span from best to worst.

    With `details`, the result has all three for each objective and focal genotype, beside the
    model's `choice` and the `best` target.

    The truth may be a table with the columns `target` ("(none)" for no intervention), `genotype`,
    and `frequency` or `hitting` or both.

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
        raise InputError("time= is for a truth that is a model: a table is sampled already")
    else:
        true = tabulated_outcomes(truth, checked_sizes(sizes), model.genes)
    rows = compared(true, predicted_outcomes(model, true.plan))
    if details:
        return rows
    means = averaged(rows)
    taus = means["tau"].copy()
    taus.attrs.update(means.drop(columns="tau").to_dict())
    return taus


def checked_sizes(sizes: Sizes) -> tuple[int, ...]:
    listed = sizes if isinstance(sizes, Iterable) else [sizes]
    return tuple(sorted({checked_count(size, "each of sizes", 0) for size in listed}))


def compared(true: Outcomes, predicted: Outcomes) -> pd.DataFrame:
    """A row for each focal genotype and for the two other objectives, if it has an order."""
    plan, labels = true.plan, np.array(true.plan.target_labels, dtype=object)
    # Genes of the focal genotype are no targets (App. B.1).
    allowed = ~(plan.focal @ plan.targets.T)
    cases = [
        ("genotype", label, labels[rows], true.hitting[rows, z], predicted.hitting[rows, z])
        for z, (label, rows) in enumerate(
            zip(as_labels(plan.focal, plan.genes), allowed, strict=True)
        )
    ]
    cases.append(("mutations", "", labels, true.mutations, predicted.mutations))
    cases.append(("wild_type", "", labels, -true.wild_type, -predicted.wild_type))
    rows = [(name, focal, *row) for name, focal, *rest in cases if (row := _judged(*rest))]
    table = pd.DataFrame(rows, columns=["objective", "focal", *MEASURES, "choice", "best"])
    return table.astype(dict.fromkeys(MEASURES, float))


def averaged(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean of each measure for each objective."""
    return rows.groupby("objective")[list(MEASURES)].mean().reindex(list(OBJECTIVES))


def _judged(targets: np.ndarray, true: Floats, predicted: Floats) -> tuple[Any, ...]:
    """Lower is better. Tied first choices share the regret, as if one were drawn by lot."""
    best, chosen = ranks(true) == 1, ranks(predicted) == 1
    if best.all() or np.isnan(true).any():
        return ()
    tau = 0.0 if chosen.all() else kendall_tau(true, predicted)
    regret = np.where(best, 0, true - true.min())[chosen].mean()
    return tau, regret, regret / np.ptp(true), "; ".join(targets[chosen]), "; ".join(targets[best])
