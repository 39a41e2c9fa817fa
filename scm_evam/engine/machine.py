"""What this machine can hold, and how long work is shared out and shown."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from scm_evam.model.errors import TooLargeError

Item = TypeVar("Item")
Result = TypeVar("Result")

_ALWAYS_FITS = 1 << 27


def size_text(size: float) -> str:
    """A number of bytes, for people."""
    return f"{size / 2**30:,.3g} GiB" if size >= 2**30 else f"{size / 2**20:,.0f} MiB"


def free_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def require_memory(size: float, what: str, advice: str) -> None:
    """Refuse a job of `size` bytes before it starts, if it cannot fit."""
    if size > _ALWAYS_FITS and size > (free := free_memory()):
        raise TooLargeError(
            f"{what} needs {size_text(size)} of memory, and {size_text(free)} is free; {advice}"
        )


def progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    """The items, with a bar on a terminal or in a notebook once they take over a second."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return items
    from tqdm import tqdm

    return tqdm(items, what, total, delay=1, leave=False)


def cores() -> int:
    """The cores that this process may use; NUMBA_NUM_THREADS sets fewer."""
    import numba

    return int(vars(numba.config)["NUMBA_NUM_THREADS"])


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], memory: float = 0
) -> Iterator[Result]:
    """The results in order, from all the cores that have room for `memory` bytes each.

    Ctrl-C waits only for the items that have begun.
    """
    threads = min(len(items), cores()) if len(items) > 1 else 1
    if threads > 1 and memory:
        threads = min(threads, int(free_memory() / 2 / memory))
    if threads < 2:
        yield from map(work, items)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, items)
