"""The one way to an interval: many refits, each to samples with random weights."""

from collections.abc import Callable, Sequence

import numpy as np

from scm_evam.engine.workers import in_order
from scm_evam.model.errors import TooLargeError, checked_count
from scm_evam.model.scm import SCM

Refit = Callable[[np.random.Generator], list[SCM]]

MOST_REFITS = 100_000


def checked_refits(count: object, what: str, least: int = 2) -> int:
    number = checked_count(count, what, least)
    if number > MOST_REFITS:
        raise TooLargeError(f"{what} is {number:,}, and the limit is {MOST_REFITS:,}")
    return number


def members_from(
    refits: Sequence[Refit], seed: int, workers: int | None = 1, scheduler: str | None = None
) -> list[SCM]:
    """Each refit has a random stream of its own, so the workers do not change the result."""
    jobs = list(zip(refits, np.random.SeedSequence(seed).spawn(len(refits)), strict=True))
    found = in_order(_run, jobs, "Refitting", workers, scheduler)
    return [member for members in found for member in members]


def _run(job: tuple[Refit, np.random.SeedSequence]) -> list[SCM]:
    refit, stream = job
    return refit(np.random.default_rng(stream))
