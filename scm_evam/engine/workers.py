"""Independent jobs on this machine's cores or on a Dask cluster, with one result either way."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from typing import Any, TypeVar

from scm_evam.engine.machine import cores, progress
from scm_evam.model.errors import InputError, Parameter, checked_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# In seconds: for a scheduler to be found, for a cluster to have a worker, and between two looks.
CONNECT_WAIT, WORKER_WAIT, _LOOK_EVERY = 10, 60, 0.5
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
    `scheduler` is at "tcp://host:port". The first error ends the run and is raised here. The
    work stops with the run, and no process outlives this one, however it ends.
    """
    if workers is not None and scheduler is not None:
        raise InputError(
            "give ",
            Parameter("workers"),
            " or ",
            Parameter("scheduler"),
            ", not both: a cluster has its own workers",
        )
    count = cores() if workers is None else checked_count(workers, "workers")
    job, numbered = partial(_run, work), list(enumerate(items))
    if scheduler is not None:
        results = _on_cluster(job, numbered, scheduler)
    elif min(count, len(items)) <= 1:
        results = (job(item) for item in numbered)
    else:
        results = _in_processes(job, numbered, min(count, len(items)))
    with closing(results):
        yield from progress(results, what, len(items))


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
) -> Generator[Result, None, None]:
    import joblib

    pool = joblib.Parallel(
        count,
        return_as="generator_unordered",
        max_nbytes=None,  # A large array would be shared read-only, and jobs write to theirs.
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    results = pool(map(joblib.delayed(job), items))
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it)
            yield result
    except BrokenExecutor:
        raise InputError(_LOST) from None
    finally:
        # An error stops the workers as closing does, but with no warning of wasted work.
        with suppress(CancelledError):
            results.throw(CancelledError())


def _end_with(parent: int) -> None:
    """Run in each worker. A parent that is killed outright cannot stop its workers itself."""
    import psutil

    def watch() -> None:
        while (current := psutil.Process().parent()) and current.pid == parent:
            time.sleep(_LOOK_EVERY)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(
    job: Callable[[Item], Result], items: Sequence[Item], scheduler: str
) -> Generator[Result, None, None]:
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'scm-evam[dask]'") from None
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_WAIT, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {scheduler!r} ({error}); give its address as "
            "tcp://host:port"
        ) from None
    finished: queue.SimpleQueue[distributed.Future] = queue.SimpleQueue()
    with _quiet_client(), client:
        try:
            # Sealed in a partial, or Dask would read the tuples and lists of an item as tasks.
            futures = [client.submit(partial(job, item), pure=False) for item in items]
            for future in futures:
                future.add_done_callback(finished.put)
            for _ in futures:
                yield _next_finished(finished, client, scheduler).result()
        except distributed.KilledWorker:
            raise InputError(_LOST) from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise _lost_scheduler(scheduler) from None


@contextmanager
def _quiet_client() -> Iterator[None]:
    """Dask logs a traceback for a lost scheduler, which is told here in one line."""

    def is_mild(record: logging.LogRecord) -> bool:
        return record.levelno < logging.ERROR

    log = logging.getLogger("distributed.client")
    log.addFilter(is_mild)
    try:
        yield
    finally:
        log.removeFilter(is_mild)


def _next_finished(finished: queue.SimpleQueue[Any], client: Any, scheduler: str) -> Any:
    """Wait for as long as the cluster has a worker, and a little longer."""
    deadline = None
    while True:
        with suppress(queue.Empty):
            return finished.get(timeout=_LOOK_EVERY)
        if _has_workers(client, scheduler):
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + WORKER_WAIT
            logging.getLogger(__name__).warning(
                "The Dask cluster at %s has no worker; waiting up to %g seconds for one.",
                scheduler,
                WORKER_WAIT,
            )
        elif time.monotonic() > deadline:
            raise InputError(
                f"the Dask cluster at {scheduler} has had no worker for {WORKER_WAIT:g} seconds; "
                f"start some with 'dask worker {scheduler}', and run this again"
            )


def _has_workers(client: Any, scheduler: str) -> bool:
    connection = client.scheduler
    if client.status != "running" or connection is None:
        raise _lost_scheduler(scheduler)
    try:
        # Client.nthreads would wait for ever on a scheduler whose machine has gone silent.
        return bool(client.sync(connection.ncores, callback_timeout=WORKER_WAIT))
    except (OSError, RuntimeError):
        raise _lost_scheduler(scheduler) from None


def _lost_scheduler(scheduler: str) -> InputError:
    return InputError(
        f"the Dask scheduler at {scheduler} was lost; start it again, and then run this again"
    )
