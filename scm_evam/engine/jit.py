"""How kernels are compiled. numba is loaded only once one is called."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from operator import attrgetter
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
        from scm_evam.engine.kernel_cache import compiled

        return compiled(self._function, self._fastmath)

    @property
    def _numba_type_(self) -> Any:
        """How numba sees this object when another kernel calls it."""
        return self._compiled._numba_type_

    # Straight to the compiled code: a fit of a small cohort makes thousands of short calls.
    __call__ = property(attrgetter("_compiled"))
