"""When tumours are sampled: the meanings of `time`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_evam.model.clocks import Clock, Stepped
from scm_evam.model.errors import InputError, TooLargeError, checked_number
from scm_evam.model.genotypes import Floats
from scm_evam.model.refusals import require_time

# None, a number, a list of numbers, or a frozen scipy.stats distribution.
Time = Any

MOST_STEPS = 10_000
_TAIL = 1e-14


@dataclass(frozen=True)
class AtRate:
    """An exponential time. With no `rate`, the model's own observation, or else Exp(1)."""

    rate: float | None = None

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.standard_exponential(n) / (self.rate or 1)


@dataclass(frozen=True)
class AtTimes:
    """A mixture of fixed times, or of numbers of steps."""

    times: Floats
    weights: Floats

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.choice(self.times, n, p=self.weights)

    def as_mixture(self, moments: Sequence[float]) -> "AtTimes":
        return self


@dataclass(frozen=True)
class Continuous:
    """A continuous scipy.stats distribution."""

    distribution: Any

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return np.asarray(self.distribution.rvs(n, random_state=rng), dtype=float)

    def as_mixture(self, moments: Sequence[float]) -> AtTimes:
        """Gauss-Legendre points, in panels that narrow at the tails and after each moment.

        Fast rates change the frequencies just after a phase begins, on any scale of time.
        """
        law = self.distribution
        last = float(law.isf(_TAIL))
        after = [t + (last - t) * 2.0 ** -np.arange(0, 60, 0.25) for t in moments if t < last]
        tails = _TAIL ** np.linspace(0.1, 1, 60)
        shares = [
            law.cdf(np.concatenate([moments, *after])),
            np.linspace(0, 1, 257),
            tails,
            1 - tails,
        ]
        edges = np.unique(np.concatenate(shares))
        nodes, weights = np.polynomial.legendre.leggauss(8)
        widths = np.diff(edges)[:, None]
        times = law.ppf(np.minimum(edges[:-1, None] + widths * (nodes + 1) / 2, 1 - _TAIL))
        return AtTimes(times.ravel(), (widths * weights / 2).ravel())


Sampling = AtRate | AtTimes | Continuous


def sampling_of(clock: Clock, time: Time) -> Sampling:
    """What `time` means under this clock."""
    if time is not None:
        require_time(clock, "a sampling time")
        sampling = _from_distribution(time) if hasattr(time, "ppf") else _from_numbers(time)
        return _in_steps(sampling) if isinstance(clock, Stepped) else sampling
    if not isinstance(clock, Stepped):
        return AtRate()
    if clock.step_weights is None:
        raise InputError(
            "frequencies need the step weights P(V=v), which this model lacks: read it with "
            "cohort= or step_weights=, or give a number of steps as time="
        )
    return AtTimes(np.arange(len(clock.used_weights), dtype=float), np.array(clock.used_weights))


def _from_numbers(time: Time) -> AtTimes:
    given = time.tolist() if isinstance(time, np.ndarray) else time
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not listed:
        raise InputError("the list of sampling times is empty")
    times = np.array([checked_number(one, "a sampling time") for one in listed])
    return AtTimes(times, np.full(len(times), 1 / len(times)))


def _from_distribution(law: Any) -> Sampling:
    try:
        lowest, highest = map(float, law.support())
    except TypeError:
        raise InputError("freeze the distribution of time, as in scipy.stats.gamma(2)") from None
    if not lowest >= 0:
        raise InputError(f"the distribution of time must lie on times from 0 on, not from {lowest}")
    if not hasattr(law, "pmf"):
        exponential = getattr(law, "dist", law).name == "expon" and lowest == 0
        return AtRate(1 / float(law.mean())) if exponential else Continuous(law)
    last = min(highest, float(law.ppf(1 - _TAIL)))
    if not last - lowest <= 1e6:
        raise TooLargeError("a discrete distribution of time may span a million values at most")
    times = np.arange(lowest, last + 1)
    weights = law.pmf(times)
    if abs(weights.sum() - 1) > 1e-9:
        raise InputError("a discrete distribution of time must be on whole numbers; give a list")
    return AtTimes(times[weights > 0], weights[weights > 0] / weights.sum())


def _in_steps(sampling: Sampling) -> AtTimes:
    if not isinstance(sampling, AtTimes) or (sampling.times % 1).any():
        raise InputError(
            "a stepped model counts time in steps: give whole numbers or a discrete distribution"
        )
    require_few_steps(sampling.times.max())
    return sampling


def require_few_steps(steps: float) -> None:
    if steps > MOST_STEPS:
        raise TooLargeError(f"{steps:,.0f} steps is past the limit of {MOST_STEPS:,}")
