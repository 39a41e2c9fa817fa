"""Keeping compiled kernels on disk. This module loads numba."""

import contextlib
import hashlib
import inspect
import logging
import pickle
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, event


def compiled(function: Callable[..., Any], fastmath: set[str]) -> Any:
    """numba's dispatcher for the function, with a cache where one can be had."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(fastmath=fastmath, **options)(function)
    # numba raises this if neither the installation nor the home folder is writable.
    with contextlib.suppress(RuntimeError, OSError):
        dispatcher._cache = _Cache(function, fingerprint(function, sorted(fastmath)))
    return dispatcher


def fingerprint(function: Callable[..., Any], *options: object) -> str:
    """A digest of all that is compiled into the function. numba looks only at its own file."""
    parts = (repr(options).encode(), *_ingredients(function, (), set()))
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def _ingredients(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[bytes]:
    """What the compiler takes from a global value, where the code that reads it uses `names`."""
    if isinstance(value, ModuleType):
        if value not in (np, numba) and (value, names) not in seen:
            seen.add((value, names))
            for name in names:
                if name in vars(value):
                    yield from _ingredients(vars(value)[name], names, seen)
    elif isinstance(value, int | float | complex | str | tuple | np.ndarray | np.generic):
        yield pickle.dumps(value)
    elif isinstance(value, type):
        yield repr(getattr(value, "_fields", ())).encode()
    elif inspect.isfunction(function := inspect.unwrap(value)) and function not in seen:
        seen.add(function)
        yield _source(function.__code__.co_filename)
        used = tuple(_names(function.__code__))
        for name in used:
            yield from _ingredients(function.__globals__.get(name), used, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _source(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


class _Cache(caching.FunctionCache):
    """A cache only saves time, so no fault in it may stop the work."""

    def __init__(self, function: Callable[..., Any], fingerprint: str) -> None:
        super().__init__(function)
        self._fingerprint = fingerprint

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return *super()._index_key(sig, codegen), self._fingerprint

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # A damaged file can raise anything. An empty index lets it be replaced.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


class _FirstRun(event.Listener):
    """Says once why a first run is slow. numba sends no event for a kernel that it has kept."""

    said = False

    def on_start(self, compilation: Any) -> None:
        ours = str(compilation.data["dispatcher"].py_func.__module__).startswith("scm_evam.")
        if ours and not self.said:
            self.said = True
            logger = logging.getLogger("scm_evam.engine.jit")
            logger.info("Compiling for this machine; later runs skip this.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _FirstRun())
