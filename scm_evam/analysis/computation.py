"""How numbers are computed: exactly where that is within a budget, and by simulation past it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from scm_evam.engine.exact.storage import NO_BUDGET, Budget
from scm_evam.engine.simulation.noise import Seed
from scm_evam.model.errors import TooLargeError, checked_choice, checked_count

Result = TypeVar("Result")

MODES = ("auto", "exact", "simulate")
DRAWS = 100_000
# About half a minute of one core: the kills of a dense MHN of 28 genes, and not of 29.
AUTO = Budget(work=4.5e9, memory=4 * 2**30)


@dataclass(frozen=True)
class Computation:
    """The mode "auto" is exact within the `budget`, and simulates `n` tumours past it.

    The budget and the tumours are for the whole model, and an ensemble's members share them.
    With no `n`, each query chooses a number that it can afford.
    """

    mode: str = "auto"
    n: int | None = None
    seed: Seed = 0
    budget: Budget = AUTO

    def __post_init__(self) -> None:
        object.__setattr__(self, "mode", checked_choice(self.mode, "method", MODES))
        if self.n is not None:
            object.__setattr__(self, "n", checked_count(self.n, "n"))

    @property
    def draws(self) -> int:
        """The number of tumours for a query that simulates each of them once."""
        return self.n or DRAWS

    def run(self, exactly: Callable[[Budget], Result], simulated: Callable[[], Result]) -> Result:
        if self.mode == "exact":
            return exactly(NO_BUDGET)
        if self.mode == "auto":
            try:
                return exactly(self.budget)
            except TooLargeError:
                pass
        return simulated()
