"""How kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_REORDERING = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use. Sums may be reordered; infinities and NaN keep their meaning."""
    return _compiled(function, _REORDERING)


def finite_kernel(function: Function) -> Function:
    """A kernel that meets only finite numbers, so that real times complex takes two products."""
    return _compiled(function, _REORDERING | {"nnan", "ninf"})


def ordered_kernel(function: Function) -> Function:
    """A kernel whose sums keep their order, since its accuracy depends on that."""
    return _compiled(function, {"nsz", "nnan", "ninf"})


def _compiled(function: Function, fastmath: set[str]) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the installation nor the home folder is writable.
        return cast(Function, numba.njit(**options)(function))


class _FirstRun(event.Listener):
    """Says once why a first run is slow. numba sends no event for a kernel that it has kept."""

    said = False

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith("scm_evam.")
        if ours and not self.said:
            self.said = True
            logging.getLogger(__name__).info("Compiling for this machine; later runs skip this.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _FirstRun())
