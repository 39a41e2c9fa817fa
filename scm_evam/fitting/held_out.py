"""Methods side by side, by how well each predicts samples that it was not fitted to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from scm_evam.data.cohort import Cohort
from scm_evam.data.histories import require_few_drivers
from scm_evam.data.trees import Trees
from scm_evam.engine.machine import progress
from scm_evam.fitting.checks.doubt import misfit
from scm_evam.fitting.checks.likelihood import (
    MOST_DRIVERS,
    Patient,
    as_patients,
    log_chances_of_samples,
)
from scm_evam.fitting.checks.ordered_chances import log_chances_of_histories
from scm_evam.fitting.checks.shares import QUICK, shares_of
from scm_evam.fitting.ensemble.weighing import FOLDS, error_of_sum
from scm_evam.fitting.methods import (
    GENERAL_METHODS,
    METHODS,
    REVERSIBLE,
    fit_cohort,
    options_by_method,
)
from scm_evam.model.errors import InputError, Message, Parameter, checked_count
from scm_evam.model.genotypes import Floats

# Past so many genes, a method takes minutes, and is tried only if it is named.
_SLOW_PAST = {"cbn": 10, "hesbcn": 10, "oncobn": 50, "hypertraps": 50}
_COLUMNS = ["held_out", "difference", "standard_error", "impossible", "misfit", "not_fitted"]


def held_out_table(
    cohort: Cohort,
    methods: Sequence[str] = (),
    folds: int = FOLDS,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """A row for each method, best first. By default all that are quick enough are tried.

    `held_out` is the total log-likelihood, `difference` is from the best, with its
    `standard_error`, and `impossible` counts the samples that a method ruled out. `misfit` is a
    sentence on its fit to the whole cohort, and `not_fitted` a Message on why it has no numbers.
    """
    cohort, rng = cohort.by_name(), np.random.default_rng(checked_count(seed, "seed", 0))
    count = min(checked_count(folds, "folds", 2), cohort.size)
    parts = cohort.predictable_folds(count, rng)
    for source in cohort.histories.sources if cohort.histories else ():
        if isinstance(source, Trees):
            require_few_drivers(source, MOST_DRIVERS, "a likelihood")
    if not parts:
        raise InputError("the cohort has too few samples to predict some of them from the rest")
    rows: dict[str, dict[str, object]] = {}
    logs: dict[str, Floats] = {}
    counts = np.concatenate([held[held > 0] for held in parts])
    chosen = options_by_method(
        methods or (GENERAL_METHODS if cohort.histories else METHODS), options or {}
    )
    for method in progress(list(chosen), "Methods"):
        try:
            if method == REVERSIBLE:
                raise InputError("it sums over a phylogeny's ancestors, so no part can be held out")
            if not methods and len(cohort.genes) > _SLOW_PAST.get(method, math.inf):
                slow = f"it is slow past {_SLOW_PAST[method]} genes; ask for it with "
                raise InputError(slow, Parameter("method", method))
            own = [_held_out(cohort, held, method, seed, chosen[method]) for held in parts]
            whole = fit_cohort(cohort, method, seed, chosen[method], draws=False, checked=False)
        except InputError as error:
            rows[method] = {"not_fitted": Message(error.message)}
            continue
        logs[method], plain = np.concatenate(own, axis=1)
        rows[method] = {
            "held_out": logs[method] @ counts,
            "impossible": round(np.isinf(plain) @ counts),
            "misfit": misfit(shares_of(whole, cohort, QUICK)),
        }
    for method in logs:
        gaps = logs[method] - max(logs.values(), key=lambda own: own @ counts)
        rows[method] |= {"difference": gaps @ counts, "standard_error": error_of_sum(gaps, counts)}
    table = pd.DataFrame(list(rows.values()), pd.Index(rows, name="method"), _COLUMNS)
    table.attrs.update(samples=round(counts.sum()), folds=count)
    return table.sort_values("held_out", ascending=False, kind="stable")


def _patients(cohort: Cohort) -> list[Patient]:
    """For each row, the values on which all its possible strata agree."""
    if not (clinical := cohort.clinical):
        return [()] * len(cohort.counts)
    names = [variable.name for variable in clinical.variables]
    strata = [set(zip(names, stratum, strict=True)) for stratum in clinical.strata]
    return [tuple(sorted(set.intersection(*compress(strata, row)))) for row in clinical.possible]


def _held_out(
    cohort: Cohort, held: Floats, method: str, seed: int, options: Mapping[str, Any]
) -> Floats:
    """The log chances of the held genotypes: a row that is guarded against 0, and a plain one.

    The guard gives one sample's worth of weight to independent genes, so that a single sample
    which a model rules out does not decide the comparison.
    """
    left, scored = cohort.counts - held, cohort.of_rows(held > 0)
    rest = replace(cohort, counts=left).of_rows(left > 1e-9 * cohort.counts).merged()
    model = fit_cohort(rest, method, seed, options, draws=False, checked=False)
    patients, is_sample = _patients(scored), scored.is_sample
    shares = (rest.counts @ rest.genotypes + 0.5) / (rest.counts @ rest.profiled + 1)
    of_cells = np.log(np.where(scored.genotypes, shares, 1 - shares))
    plain, independent = np.zeros(len(patients)), of_cells.sum(axis=1, where=scored.profiled)
    if is_sample.any():
        cells = scored.genotypes[is_sample], ~scored.profiled[is_sample]
        plain[is_sample] = log_chances_of_samples(model, *cells, [*compress(patients, is_sample)])
    if scored.histories:
        plain += as_patients(model, log_chances_of_histories, scored.histories.rows, patients)
        # No method that takes trees and pairs rules out a gain that it has seen.
        independent[~is_sample] = plain[~is_sample]
    guard = 1 / (rest.size + 1)
    return np.array([np.logaddexp(plain + np.log1p(-guard), independent + np.log(guard)), plain])
