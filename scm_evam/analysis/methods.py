"""Exact where that is within budget, and by simulation past it."""

from collections.abc import Callable
from typing import TypeVar

from scm_evam.engine.exact.storage import NO_BUDGET, Budget
from scm_evam.model.errors import TooLargeError, checked_choice

Result = TypeVar("Result")

METHODS = ("auto", "exact", "simulate")
DRAWS = 100_000
# About half a minute of one core: the kills of a dense MHN of 28 genes, and not of 29.
AUTO = Budget(work=4.5e9, memory=4 * 2**30)


def by_method(
    method: str | Budget, exactly: Callable[[Budget], Result], by_simulation: Callable[[], Result]
) -> Result:
    """A budget in place of the method is "auto" within that budget."""
    if not isinstance(method, Budget):
        method = checked_choice(method, "method", METHODS)
    if method == "exact":
        return exactly(NO_BUDGET)
    if method != "simulate":
        try:
            return exactly(method if isinstance(method, Budget) else AUTO)
        except TooLargeError:
            pass
    return by_simulation()
