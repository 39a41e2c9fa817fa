"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_REORDERING = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use. Sums may be reordered; infinities and NaN keep their meaning."""
    return _compiled(function, _REORDERING)


def finite_kernel(function: Function) -> Function:
    """A kernel that meets only finite numbers, so that real times complex takes two products."""
    return _compiled(function, _REORDERING | {"nnan", "ninf"})


def _compiled(function: Function, fastmath: set[str]) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the installation nor the home folder is writable.
        return cast(Function, numba.njit(**options)(function))
