"""When tumours are sampled: the meanings of `time`."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_evam.model.errors import InputError, TooLargeError, checked_number
from scm_evam.model.genotypes import Floats
from scm_evam.model.sampling_law import EXPONENTIAL, SamplingLaw

# None, a number, a list of numbers, a frozen scipy.stats distribution, or "stationary".
Time = Any

STATIONARY = "stationary"
MOST_STEPS = 10_000
_MOST_VALUES = 1_000_000
# Draws ignore a tail of the first size. A small probability may come wholly from the others.
_TAIL, *_FAR_TAILS = 1e-14, 1e-30, 1e-100, 1e-300


@dataclass(frozen=True)
class AtRate:
    """A time made of exponential waits. If `observed`, a model's observation replaces the law."""

    law: SamplingLaw = EXPONENTIAL
    observed: bool = True

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return self.law.draw(rng, n)


@dataclass(frozen=True)
class AtTimes:
    """A mixture of fixed times, or of numbers of steps. `law` is a discrete one that it is from."""

    times: Floats
    weights: Floats
    law: Any = None

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.choice(self.times, n, p=self.weights)

    def as_mixture(self, moments: Sequence[float]) -> "AtTimes":
        """With the far tail of the law."""
        if self.law is None:
            return self
        last, count = self.times[-1], 64
        while count < MOST_STEPS and self.law.pmf(last + count) > _FAR_TAILS[-1]:
            count *= 2
        times = last + np.arange(1, count + 1)
        weights = self.law.pmf(times)
        kept = weights > 0
        return AtTimes(np.append(self.times, times[kept]), np.append(self.weights, weights[kept]))


@dataclass(frozen=True)
class Continuous:
    """A continuous scipy.stats distribution, and the least share of each tail that it can find."""

    distribution: Any
    earliest: float
    latest: float

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return np.asarray(self.distribution.rvs(n, random_state=rng), dtype=float)

    def as_mixture(self, moments: Sequence[float]) -> AtTimes:
        """Gauss-Legendre points, in panels that narrow at the tails and after each moment.

        Fast rates change the frequencies just after a phase begins, on any scale of time.
        """
        law = self.distribution
        last = float(law.isf(_TAIL))
        after = [t + max(last - t, t) * 2.0 ** -np.arange(0, 60, 0.25) for t in moments]
        breaks = np.concatenate([moments, *after])
        with np.errstate(all="ignore"):
            halves = (
                _half(law.ppf, law.cdf(breaks), self.earliest),
                _half(law.isf, law.sf(breaks), self.latest),
            )
        return AtTimes(*(np.concatenate(parts) for parts in zip(*halves, strict=True)))


@dataclass(frozen=True)
class LongRun:
    """The limit of the frequencies as the time of sampling grows."""

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        return np.full(n, math.inf)


def _least_share(tail: Callable[[Any], Any], quantile: Callable[[Any], Any]) -> float:
    """How far into a tail the law can be inverted. Past that, scipy warns, raises or errs."""
    least = _TAIL
    with (
        warnings.catch_warnings(record=True) as warned,
        suppress(ArithmeticError, RuntimeError, ValueError),
    ):
        warnings.simplefilter("always")
        for share in _FAR_TAILS:
            if not math.isclose(tail(quantile(share)), share, rel_tol=1e-6) or warned:
                break
            least = share
    return least


def _half(quantile: Callable[[Any], Any], breaks: Floats, least: float) -> tuple[Floats, Floats]:
    """Points and weights from the median out to the share `least`, with an edge at each break."""
    logs = np.append(np.arange(1, 32, 0.5), np.geomspace(32, 700, 300))
    shares = np.concatenate([np.linspace(0, 0.5, 129), np.exp(-logs), breaks, [least]])
    edges = np.log(np.unique(shares[(least <= shares) & (shares <= 0.5)]))
    nodes, weights = np.polynomial.legendre.leggauss(8)
    widths = np.diff(edges)[:, None]
    points = np.exp(edges[:-1, None] + widths * (nodes + 1) / 2)
    times = quantile(np.append(points, least))
    kept = np.isfinite(times)
    return times[kept].clip(0), np.append(points * widths * weights / 2, least)[kept]


Sampling = AtRate | AtTimes | Continuous | LongRun


def as_sampling(time: Time) -> Sampling:
    """A user's `time`, checked."""
    if isinstance(time, str):
        if time.strip().casefold() != STATIONARY:
            raise InputError(f"a sampling time must be a number or {STATIONARY!r}, not {time!r}")
        return LongRun()
    return _from_distribution(time) if hasattr(time, "ppf") else _from_numbers(time)


def _from_numbers(time: Time) -> AtTimes:
    given = time.tolist() if isinstance(time, np.ndarray) else time
    values = list(given) if isinstance(given, Iterable) else [given]
    if not values:
        raise InputError("the list of sampling times is empty")
    times = np.array([checked_number(one, "a sampling time") for one in values])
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
        rate = 1 / float(law.mean()) if exponential else math.nan
        if 0 < rate < math.inf:
            return AtRate(SamplingLaw(means=[float(law.mean())]), observed=False)
        return Continuous(law, _least_share(law.cdf, law.ppf), _least_share(law.sf, law.isf))
    last = min(highest, float(law.ppf(1 - _TAIL)))
    if not last - lowest <= _MOST_VALUES:
        raise TooLargeError("a discrete distribution of time may span a million values at most")
    times = np.arange(lowest, last + 1)
    weights = law.pmf(times)
    if abs(weights.sum() - 1) > 1e-9:
        raise InputError("a discrete distribution of time must be on whole numbers; give a list")
    return AtTimes(times[weights > 0], weights[weights > 0] / weights.sum(), law)


def in_steps(sampling: Sampling) -> AtTimes:
    if not isinstance(sampling, AtTimes) or (sampling.times % 1).any():
        raise InputError(
            "a stepped model counts time in steps: give whole numbers or a discrete distribution"
        )
    require_few_steps(sampling.times.max())
    return sampling


def require_few_steps(steps: float) -> None:
    if steps > MOST_STEPS:
        raise TooLargeError(f"{steps:,.0f} steps is past the limit of {MOST_STEPS:,}")
