"""The protocol of §4.1 and §4.2: truth, sample, fit, intervene, score."""

import logging
from functools import partial
from typing import Any

import pandas as pd

from scm_evam.engine.workers import as_finished
from scm_evam.files.tables.input_file import FilePath
from scm_evam.study.scoring import MEASURES
from scm_evam.study.settings import Settings, readings_of
from scm_evam.study.store import Store, resumed
from scm_evam.study.tasks import run_task, tasks_of


def evaluate(
    file: FilePath | None = None,
    *,
    store: FilePath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Score the methods of fitting on cohorts that are simulated from known truths.

    Parameters
    ----------
    file : str or path, optional
        The settings as TOML. Keywords take precedence over it.
    store : str or path, optional
        A folder in which each task is kept as it ends. The same call goes on from there.
    workers : int, optional
        The number of processes, by default one for each core. It does not change the table.
    scheduler : str, optional
        The address of a Dask scheduler to run on, as "tcp://host:port".
    **settings
        Any of these, each with its default:

        - `truths` ("cbn", "hesbcn", "rmf", "nk"): kinds of `random_truth`, models or their files.
          A mapping gives them names of your own. A kind may carry the modifiers "+uneven", "+fast",
          "+errors", "+fixed", "+uniform", "+clonal", "+trees" and "+pairs", as in
          "nk+fast", which vary that truth alone. "clonal" is short for "epistatic+clonal".
        - `genes` (9) in a random truth, which is drawn anew for each of the `replicates` (5).
        - `samples` (500): the size of a cohort, or several sizes.
        - `data` ("cohort") that the methods get, or "trees" or "pairs".
        - `methods` (all of `fit` that take the data). The rivals "frequency" and "conditioning"
          are always added.
        - `bootstrap` (0): the number of refits that give each single family its intervals.
        - `sampling` ("exponential"), or "fixed" or "uniform".
        - `false_positive` and `false_negative` (0): the chances that a gene is misread.
        - `uneven` (0): the standard deviation of a random log factor on each gene's rate.
        - `fast_share` (0) of the tumours evolve `fast_factor` (10) times as fast as the rest.
        - `clonal` (False): whether every truth is grown as a `Population` of `cells` (10,000) with
          a `mutation_rate` (1e-5). Its effects come from `tumours` (2,000) for each target.
        - `sizes` (3, 4, 5): the numbers of mutations in the focal genotypes.
        - `seed` (0).

    Returns
    -------
    pandas.DataFrame
        A row for each `truth`, `replicate`, `samples`, `method` and `objective`, with `tau` and the
        other measures of `score`. A fit that fails has its reason in the column `error`.

    Raises
    ------
    InputError
        If a setting has no meaning, or the store was made with other settings.

    Examples
    --------
    >>> table = evaluate(truths="cbn", genes=4, replicates=1, methods="ot")
    >>> list(table["method"].unique())
    ['ot', 'frequency', 'conditioning']
    """
    readings = readings_of(file, settings)
    chosen = readings[0] if store is None else resumed(readings, lambda _: store)
    return run_study(chosen, store, workers, scheduler)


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
