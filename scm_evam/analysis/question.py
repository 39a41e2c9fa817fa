"""What a ranking asks."""

from dataclasses import dataclass

from scm_evam.engine.sampling import Time
from scm_evam.model.genotypes import Genotype


@dataclass(frozen=True)
class Question:
    """The fields are the arguments of `rank`. They are checked when a model is asked."""

    objective: str = "mutations"
    focal: Genotype | None = None
    targets: Genotype | None = None
    size: int = 1
    kind: str = "kill"
    direction: str | None = None
    at: float | None = None
    time: Time = None
    start: Genotype | None = None
