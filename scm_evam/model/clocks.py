"""Clocks: what a propensity is, and when a tumour is sampled."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from scm_evam.model.errors import InputError, checked_number
from scm_evam.model.mechanisms import Mechanism


class _Traits:
    """What code outside the engine may ask of any clock."""

    name: ClassVar[str]
    # Whether events have an order, so that `time`, `at` and `start` have a meaning.
    has_time: ClassVar[bool] = True
    # Whether propensities are rates in continuous time.
    has_rates: ClassVar[bool] = False
    # Whether times are whole numbers of steps.
    counts_steps: ClassVar[bool] = False
    # Whether a gene's course depends on its ancestors alone. Steps are shared by all genes.
    genes_evolve_apart: ClassVar[bool] = True
    hitting_is_heuristic: ClassVar[bool] = False
    observation: Mechanism | None = None
    step_weights: tuple[float, ...] | None = None

    @property
    def has_default_sampling(self) -> bool:
        """Whether there are frequencies without a `time`."""
        return True


@dataclass(frozen=True)
class Timed(_Traits):
    """Propensities are rates. Sampling has the rate 1, or that of an `observation` mechanism."""

    observation: Mechanism | None = None

    name = "timed"
    has_rates = True


@dataclass(frozen=True, init=False)
class Stepped(_Traits):
    """Propensities are the chances of being attempted in a step.

    `step_weights` is P(V=0), P(V=1), ... for the number of steps before sampling. Without them a
    model has hitting probabilities, and frequencies only after a stated number of steps.
    """

    step_weights: tuple[float, ...] | None

    name = "stepped"
    counts_steps = True
    genes_evolve_apart = False

    def __init__(self, step_weights: Iterable[float] | None = None) -> None:
        weights = None
        if step_weights is not None:
            if isinstance(step_weights, str | dict) or not isinstance(step_weights, Iterable):
                raise InputError("step weights must be a list: P(V=0), P(V=1), ...")
            weights = tuple(checked_number(weight, "a step weight") for weight in step_weights)
            total = math.fsum(weights)
            if abs(total - 1) > 0.01:
                raise InputError(f"step weights must sum to 1, not {total:g}")
            if abs(total - 1) > 1e-14:  # Typed with a few digits.
                weights = tuple(weight / total for weight in weights)
        object.__setattr__(self, "step_weights", weights)

    @property
    def has_default_sampling(self) -> bool:
        return self.step_weights is not None

    @property
    def used_weights(self) -> tuple[float, ...]:
        """Without the last steps, which no tumour takes: a sparse cohort has dozens of those."""
        weights = self.step_weights or ()
        return weights[: max([2, *(steps + 1 for steps, weight in enumerate(weights) if weight)])]


@dataclass(frozen=True)
class Untimed(_Traits):
    """Propensities are the probabilities of being present in a sample."""

    name = "untimed"
    has_time = False
    hitting_is_heuristic = True


Clock = Timed | Stepped | Untimed
