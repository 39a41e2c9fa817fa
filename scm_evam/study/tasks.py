"""One task of a study: a truth, a cohort sampled from it, and every method's score."""

import hashlib
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from scm_evam.analysis.ordered_samples import sample_pairs, sample_trees
from scm_evam.analysis.samples import sample
from scm_evam.data.cohort import Cohort
from scm_evam.data.pairs import Pairs
from scm_evam.data.trees import Trees
from scm_evam.engine.population.settings import Population
from scm_evam.fitting.methods import fit_cohort, options_of
from scm_evam.fitting.uncertainty import refitted
from scm_evam.model.errors import InputError, TooLargeError
from scm_evam.model.genotypes import Bools
from scm_evam.model.scm import SCM
from scm_evam.study.clonal import ClonalTruth
from scm_evam.study.outcomes import Outcomes, predicted_outcomes, true_outcomes
from scm_evam.study.rivals import RIVALS
from scm_evam.study.scoring import MEASURES, OBJECTIVES, averaged, compared
from scm_evam.study.settings import Settings, name_of, time_of
from scm_evam.study.truths import random_truth, with_fast_minority, with_uneven_rates

Row = dict[str, Any]

# For each method that takes them. Errors are estimated as the original tools do, and it is the
# tasks that run side by side.
_OPTIONS = {"errors": "free", "workers": 1}


class Task(NamedTuple):
    truth: str
    replicate: int
    samples: int


def tasks_of(settings: Settings) -> list[Task]:
    return [
        Task(truth, replicate, samples)
        for truth in settings.truths
        for replicate in range(1, settings.replicates + 1)
        for samples in settings.samples
    ]


def run_task(settings: Settings, task: Task) -> list[Row]:
    """A row for each method and objective. It depends on nothing but the task and the settings."""
    truth, settings = truth_of(settings, task)
    rng = np.random.default_rng(_seed(settings.seed, *task))
    try:
        true, ordered, present = _observed(truth, settings, task, rng)
    except TooLargeError as error:  # A few random truths have trees that are too large to draw.
        return [row for name in (*settings.methods, *RIVALS) for row in _failed(name, error)]
    chances = np.where(present, settings.false_negative, settings.false_positive)
    misread = rng.random(present.shape) < chances
    cohort = Cohort.from_frame(pd.DataFrame(present ^ misread, columns=list(truth.genes)))
    seed, rows = int(rng.integers(2**31)), []
    for method in settings.methods:
        try:
            model = _fitted(
                Cohort.of(ordered) if ordered else cohort, method, seed, settings.bootstrap
            )
            predicted = predicted_outcomes(model, true.plan)
            rows += _rows(method, true, predicted, bool(model.fit and model.fit.converged))
        except MemoryError:  # A matter of the machine, which must not be stored as a result.
            raise
        except Exception as error:
            rows += _failed(method, error)
    for name, rival in RIVALS.items():
        rows += _rows(name, true, rival(cohort, true.plan), converged=True)
    return rows


def truth_of(settings: Settings, task: Task) -> tuple[SCM, Settings]:
    """The task's truth, and the settings as its modifiers leave them."""
    truth, name = settings.truths[task.truth], task.truth
    if isinstance(truth, str):
        kind, *modifiers = truth.split("+")
        # The variants of a kind start from the same draw, so that they can be compared in pairs.
        settings = settings.modified(modifiers)
        name = kind if name == name_of(truth) else name.removesuffix(truth.removeprefix(kind))
        seed = _seed(settings.seed, name, task.replicate)
        truth = random_truth(kind, settings.genes, seed, time_of(settings.sampling))
    if settings.uneven:
        seed = _seed(settings.seed, name, task.replicate, "uneven")
        truth = with_uneven_rates(truth, settings.uneven, seed, time_of(settings.sampling))
    if settings.fast_share:
        truth = with_fast_minority(truth, settings.fast_share, settings.fast_factor)
    return truth, settings


def _fitted(cohort: Cohort, method: str, seed: int, refits: int) -> SCM:
    options = {name: value for name, value in _OPTIONS.items() if name in options_of(method)}
    if refits and "members" not in options_of(method):
        return refitted(cohort, method, refits, seed, options, workers=1)
    return fit_cohort(cohort, method, seed, options, draws=False, checked=False)


def _seed(*parts: object) -> int:
    """From names and not from positions, so that a task is the same in a larger study."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6])


def _observed(
    truth: SCM, settings: Settings, task: Task, rng: np.random.Generator
) -> tuple[Outcomes, Trees | Pairs | None, Bools]:
    """The true outcomes, any trees or pairs, and each tumour's genes as the rivals see them."""
    time, n = time_of(settings.sampling), task.samples
    if settings.clonal:
        population = Population(size=settings.cells, mutation_rate=settings.mutation_rate)
        seed = _seed(settings.seed, task.truth, task.replicate, "clonal")
        clonal, true = _clonal(
            truth, population, settings.sampling, settings.sizes, settings.tumours, seed
        )
        tumours = clonal.sample(n, rng)
        return true, None, tumours.present[~tumours.extinct]
    true = true_outcomes(truth, settings.sizes, time)
    if settings.data == "trees":
        trees = sample_trees(truth, n, rng, time, bare=False)
        return true, trees, trees.present
    if settings.data == "pairs":
        pairs = sample_pairs(truth, n, rng)
        return true, pairs, pairs.before
    frame = sample(truth, n, seed=rng, time=time)
    living = frame[frame["extinct"] == 0] if "extinct" in frame else frame
    return true, None, living[list(truth.genes)].to_numpy(dtype=bool)


@lru_cache(4)
def _clonal(
    truth: SCM, population: Population, sampling: str, sizes: tuple[int, ...], n: int, seed: int
) -> tuple[ClonalTruth, Outcomes]:
    """Kept for the truth's cohorts of other sizes, since it takes longer than their fits."""
    clonal = ClonalTruth.like_sweeps(truth, population, time_of(sampling), seed)
    return clonal, clonal.outcomes(sizes, n, seed)


def _failed(method: str, error: Exception) -> list[Row]:
    reason = str(error) if isinstance(error, InputError) else repr(error)
    unknown = {**dict.fromkeys(MEASURES), "converged": False, "error": reason}
    return [{"method": method, "objective": name} | unknown for name in OBJECTIVES]


def _rows(method: str, true: Outcomes, predicted: Outcomes, converged: bool) -> list[Row]:
    means = averaged(compared(true, predicted)).reset_index()
    status = {"converged": converged, "error": ""}
    return [{"method": method} | row | status for row in means.to_dict("records")]
