"""How kernels are compiled. numba is loaded only once one is called."""

import logging
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_REORDERING = {"reassoc", "contract", "nsz"}
_FINITE = {"nnan", "ninf"}


def kernel(function: Function) -> Function:
    """Compile on first use. Sums may be reordered; infinities and NaN keep their meaning."""
    return cast(Function, _Kernel(function, _REORDERING))


def finite_kernel(function: Function) -> Function:
    """A kernel that meets only finite numbers, so that real times complex takes two products."""
    return cast(Function, _Kernel(function, _REORDERING | _FINITE))


def ordered_kernel(function: Function) -> Function:
    """A kernel whose sums keep their order, since its accuracy depends on that."""
    return cast(Function, _Kernel(function, {"nsz"} | _FINITE))


class _Kernel:
    def __init__(self, function: Callable[..., Any], fastmath: set[str]) -> None:
        update_wrapper(self, function)
        self._function, self._fastmath = function, fastmath

    @cached_property
    def _compiled(self) -> Any:
        options = {"nogil": True, "error_model": "numpy", "fastmath": self._fastmath}
        try:
            return _numba().njit(cache=True, **options)(self._function)
        except RuntimeError:  # Neither the installation nor the home folder is writable.
            return _numba().njit(**options)(self._function)

    @property
    def _numba_type_(self) -> Any:
        """How numba sees this object when another kernel calls it."""
        return self._compiled._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)


@cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class FirstRun(event.Listener):
        """Says once why a first run is slow. numba sends no event for a kernel that it has kept."""

        said = False

        def on_start(self, compilation: Any) -> None:
            ours = compilation.data["dispatcher"].py_func.__module__.startswith("scm_evam.")
            if ours and not self.said:
                self.said = True
                logging.getLogger(__name__).info(
                    "Compiling for this machine; later runs skip this."
                )

        def on_end(self, compilation: Any) -> None:
            pass

    event.register("numba:compile", FirstRun())
    return numba


class Interpreter:
    """Loading numba takes longer than a few small sweeps do in plain Python.

    A program that asks one question and ends may grant `allowance` steps to be run that way. The
    library never does, so that its last digits do not depend on what was asked before.
    """

    allowance = 0

    @classmethod
    def takes(cls, steps: int) -> bool:
        cls.allowance = max(cls.allowance - steps, 0)
        return cls.allowance > 0
