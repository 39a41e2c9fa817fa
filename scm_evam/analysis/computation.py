"""How numbers are computed: exactly where that is within a budget, and by simulation past it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from scm_evam.engine.exact.storage import NO_BUDGET, Budget
from scm_evam.engine.population.settings import Population
from scm_evam.engine.simulation.noise import Seed
from scm_evam.model.errors import (
    InputError,
    Parameter,
    TooLargeError,
    checked_choice,
    checked_count,
)

Result = TypeVar("Result")

MODES = ("auto", "exact", "simulate")
DRAWS, POPULATIONS = 100_000, 1000
# About half a minute of one core: the kills of a dense MHN of 28 genes, and not of 29.
AUTO = Budget(work=4.5e9, memory=4 * 2**30)


@dataclass(frozen=True)
class Computation:
    """How an answer is computed: exactly, or from simulated tumours.

    Parameters
    ----------
    mode : {"auto", "exact", "simulate"}, default "auto"
        "auto" is exact within the `budget`, and simulates past it.
    n : int, optional
        The number of tumours to simulate. By default each query chooses what it can afford.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same simulation.
    budget : Budget, optional
        The work and memory that an exact answer may take: by default about 30 s and 4 GiB. The
        members of an ensemble share it, and share the `n` tumours.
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

    def for_tumours(self, population: Population | None) -> "Computation":
        """Populations of cells are always simulated, and each takes far longer than a lineage."""
        if population is None:
            return self
        if self.mode == "exact":
            raise InputError("there is no exact answer for a ", Parameter("population"))
        return replace(self, mode="simulate", n=self.n or POPULATIONS)

    def run(self, exactly: Callable[[Budget], Result], simulated: Callable[[], Result]) -> Result:
        if self.mode == "exact":
            return exactly(NO_BUDGET)
        if self.mode == "auto":
            try:
                return exactly(self.budget)
            except TooLargeError:
                pass
        return simulated()
