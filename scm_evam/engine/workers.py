"""Independent jobs on this machine's cores or on a Dask cluster, with one result either way."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from functools import cache, partial
from typing import Any, TypeVar

from scm_evam.engine.machine import cores, progress
from scm_evam.model.errors import InputError, checked_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_LOST = "a worker was lost, perhaps for lack of memory; run this again, with fewer workers if so"


def as_finished(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    what: str,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[int, Result]]:
    """(position, work(item)) for each item, as it finishes, under a progress bar named `what`.

    `workers` processes do the work, by default one for each core; or the Dask cluster whose
    `scheduler` is at "tcp://host:port". The first error ends the run and is raised here.
    """
    if workers is not None and scheduler is not None:
        raise InputError("give workers or a scheduler, not both: a cluster has its own workers")
    count = cores() if workers is None else checked_count(workers, "workers")
    job, numbered = partial(_run, work), list(enumerate(items))
    results: Iterator[tuple[int, Result]]
    if scheduler is not None:
        results = _on_cluster(job, numbered, scheduler)
    elif min(count, len(items)) <= 1:
        results = map(job, numbered)
    else:
        results = _in_processes(job, numbered, min(count, len(items)))
    return iter(progress(results, what, len(items)))


def in_order(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    what: str,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Result]:
    """The results of `as_finished`, in the order of the items."""
    finished = dict(as_finished(work, items, what, workers, scheduler))
    return [finished[position] for position in range(len(items))]


class _OneBlasThread:
    """The number of threads changes the order of sums, and so the last digits of a result.

    The limit is the whole process's, so of several threads only the last to leave lifts it.
    """

    def __init__(self) -> None:
        self.lock, self.inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.inside:
                self.limit = _thread_pools().limit(limits=1, user_api="blas")
            self.inside += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.inside -= 1
            if not self.inside:
                self.limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _run(work: Callable[[Item], Result], numbered: tuple[int, Item]) -> tuple[int, Result]:
    with one_blas_thread:
        return numbered[0], work(numbered[1])


def _in_processes(
    job: Callable[[Item], Result], items: Sequence[Item], count: int
) -> Iterator[Result]:
    import joblib

    try:
        pool = joblib.Parallel(count, return_as="generator_unordered")
        yield from pool(map(joblib.delayed(job), items))
    except BrokenExecutor:
        raise InputError(_LOST) from None


def _on_cluster(
    job: Callable[[Item], Result], items: Sequence[Item], scheduler: str
) -> Iterator[Result]:
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'scm-evam[dask]'") from None
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {scheduler!r} ({error}); give its address as "
            "tcp://host:port"
        ) from None
    with client:
        # Sealed in a partial, or Dask would read the tuples and lists of an item as tasks.
        futures = [client.submit(partial(job, item), pure=False) for item in items]
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                yield future.result()
        except (distributed.KilledWorker, CancelledError):
            raise InputError(_LOST) from None
