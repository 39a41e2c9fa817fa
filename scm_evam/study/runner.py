"""The protocol of §4.1 and §4.2: truth, sample, fit, intervene, score."""

import logging
from functools import partial
from typing import Any

import pandas as pd

from scm_evam.engine.workers import as_finished
from scm_evam.files.tables.input_file import FilePath
from scm_evam.study.scoring import MEASURES
from scm_evam.study.settings import Settings, settings_from
from scm_evam.study.store import Store
from scm_evam.study.tasks import run_task, tasks_of


def evaluate(
    file: FilePath | None = None,
    *,
    store: FilePath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Score methods on cohorts from known truths: a row for each task, method and objective.

    The settings come from a TOML `file` and from keywords, which take precedence:

    truths: any of "cbn", "hesbcn", "rmf" and "nk" (the default is all), models, or their files.
        A mapping gives them names of your own.
    genes: in a random truth (9).
    replicates: of each truth (5). A random truth is drawn anew for each.
    samples: the size of a cohort (500), or several.
    methods: those of `fit` (all). The rivals "frequency" and "conditioning" are always added.
    sampling: "exponential" (the default), "fixed" or "uniform".
    false_positive, false_negative: the chance that a gene is misread (0).
    sizes: of the focal genotypes (3, 4, 5).
    seed: with the settings, it decides the table, on any `workers` or Dask `scheduler`.

    Each task is kept in the folder `store` as it ends, and the same call goes on from there. A fit
    that fails has its reason in the column `error`.

    >>> table = evaluate(truths="cbn", genes=4, replicates=1, methods="ot")
    >>> list(table["method"].unique())
    ['ot', 'frequency', 'conditioning']
    """
    return run_study(settings_from(file, settings), store, workers, scheduler)


def run_study(
    settings: Settings, folder: FilePath | None, workers: int | None, scheduler: str | None
) -> pd.DataFrame:
    store = None if folder is None else Store(folder, settings)
    finished = {task: store and store.load(task) for task in tasks_of(settings)}
    waiting = [task for task, rows in finished.items() if not rows]
    if kept := len(finished) - len(waiting):
        logging.getLogger(__name__).info(
            "%s of %s tasks are in %s already.", f"{kept:,}", f"{len(finished):,}", folder
        )
    for place, rows in as_finished(
        partial(run_task, settings), waiting, "Tasks", workers, scheduler
    ):
        finished[waiting[place]] = rows
        if store:
            store.save(waiting[place], rows)
    records = [task._asdict() | row for task, rows in finished.items() for row in rows or ()]
    return pd.DataFrame(records).astype(dict.fromkeys(MEASURES, float))
