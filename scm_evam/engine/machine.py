"""What this machine can hold, and how long work is shared out and shown."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

from scm_evam.engine.limits import cores as cores
from scm_evam.engine.limits import free_memory as free_memory
from scm_evam.model.errors import TooLargeError

Item = TypeVar("Item")
Result = TypeVar("Result")

Watcher = Callable[[str, int, int | None], None]

ALWAYS_FITS = 1 << 24
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Cancelled(Exception):
    """Raised by a watcher to stop the work."""


def size_text(size: float) -> str:
    """A number of bytes, for people."""
    return f"{size / 2**30:,.3g} GiB" if size >= 2**30 else f"{size / 2**20:,.0f} MiB"


def require_memory(size: float, what: str, advice: str) -> None:
    """Refuse a job before it starts, if it cannot fit in the memory that is free.

    The limits of a container, a SLURM job and `ulimit` count, as well as the machine's.

    Parameters
    ----------
    size : float
        The bytes that the job needs.
    what : str
        The job, as the subject of a sentence.
    advice : str
        What the user can do about it.

    Raises
    ------
    TooLargeError
        If there is not enough memory.

    Examples
    --------
    >>> require_memory(8 * 1000, "a table of 1,000 numbers", "use fewer")
    """
    if size > ALWAYS_FITS and size > (free := free_memory()):
        raise TooLargeError(
            what, f" needs {size_text(size)} of memory, and {size_text(free)} is free; ", advice
        )


@contextmanager
def watched(callback: Watcher) -> Iterator[None]:
    """Long work within this calls `callback(what, done, total)`, and draws no bar.

    The callback may raise Cancelled. It may be called from several threads, and for work within
    work; `total` is None where it is not known.
    """
    token = _watcher.set(callback)
    try:
        yield
    finally:
        _watcher.reset(token)


def _reported(
    items: Iterable[Item], what: str, total: int | None, callback: Watcher
) -> Iterator[Item]:
    if total is None and isinstance(items, Sized):
        total = len(items)
    try:
        callback(what, 0, total)
        for done, item in enumerate(items, 1):
            yield item
            callback(what, done, total)
    finally:
        if isinstance(items, Generator):  # It may have threads that would go on working.
            items.close()


def progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    """The items, with a bar on a terminal or in a notebook once they take over a second."""
    if (callback := _watcher.get()) is not None:
        return _reported(items, what, total, callback)
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return items
    from tqdm import tqdm

    return tqdm(items, what, total, delay=1, leave=False)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], memory: float = 0
) -> Iterator[Result]:
    """The results in order, from all the cores that have room for `memory` bytes each.

    Ctrl-C and Cancelled wait only for the items that have begun.
    """
    threads = min(len(items), cores()) if len(items) > 1 else 1
    if threads > 1 and memory:
        threads = min(threads, int(free_memory() / 2 / memory))
    if threads < 2:
        yield from map(work, items)
    else:
        context = copy_context()
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(lambda item: context.copy().run(work, item), items)
