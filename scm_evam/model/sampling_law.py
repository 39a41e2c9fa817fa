"""Times of sampling that vary more, or less, than Exp(1) does."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scm_evam.model.errors import InputError, checked_count, checked_number
from scm_evam.model.genotypes import Floats
from scm_evam.model.notation import Notation

MOST_STAGES = 100


@dataclass(frozen=True, init=False)
class SamplingLaw:
    """When the tumours of a timed model are sampled: a mixture of Erlang distributions.

    A class with a longer mean stands for tumours that evolve faster, or for longer, than the rest.

    Parameters
    ----------
    shares : iterable of float
        The share of the tumours in each class. They sum to 1.
    means : iterable of float
        Each class's mean time of sampling.
    stages : int
        A time is the sum of so many exponential waits. The more there are, the less it varies.

    Raises
    ------
    InputError
        If the shares do not sum to 1, or a class lacks a mean above 0.

    Examples
    --------
    >>> SamplingLaw([0.9, 0.1], [0.5, 5.5]).mean
    1.0
    """

    shares: tuple[float, ...]
    means: tuple[float, ...]
    stages: int

    def __init__(
        self, shares: Iterable[float] = (1.0,), means: Iterable[float] = (1.0,), stages: int = 1
    ) -> None:
        shares = tuple(checked_number(share, "a share of the tumours", 1) for share in shares)
        means = tuple(checked_number(mean, "a mean time of sampling") for mean in means)
        if len(shares) != len(means) or not all(means):
            raise InputError("each share of the tumours needs a mean time of sampling above 0")
        if abs(math.fsum(shares) - 1) > 1e-9:
            raise InputError(f"the shares of the tumours must sum to 1, not {math.fsum(shares):g}")
        stages = checked_count(checked_number(stages, "stages", MOST_STAGES), "stages")
        if stages / min(means) == math.inf:
            raise InputError(f"a mean time of sampling of {min(means):g} is too short to work with")
        vars(self).update(shares=shares, means=means, stages=stages)

    @property
    def mean(self) -> float:
        """The mean time of sampling, over all classes."""
        return math.fsum(share * mean for share, mean in zip(self.shares, self.means, strict=True))

    @property
    def classes(self) -> list[tuple[float, float]]:
        """For each class that has tumours: its share, and the rate at which a stage ends."""
        pairs = zip(self.shares, self.means, strict=True)
        return [(share, self.stages / mean) for share, mean in pairs if share]

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        """The times of sampling of `n` tumours."""
        shares, rates = zip(*self.classes, strict=True)
        rate = rng.choice(rates, n, p=shares) if len(rates) > 1 else rates[0]
        return rng.standard_gamma(self.stages, n) / rate

    def formula(self, notation: Notation) -> str:
        """The law, in terms of Exp(rate) or Erlang(stages, rate)."""
        name, stages = ("Erlang", [str(self.stages)]) if self.stages > 1 else ("Exp", [])
        terms = []
        for share, rate in self.classes:
            weight = f"{notation.number(share)}{notation.times}" if share < 1 else ""
            terms.append(weight + notation.call(name, [*stages, notation.number(rate)]))
        return " + ".join(terms)


EXPONENTIAL = SamplingLaw()
