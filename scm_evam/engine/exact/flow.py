"""Fixed times in a timed model, with every entry right to a relative 1e-10, however small.

A time is cut into leaps (see `contour`). The rates tell how many are sure to be enough. Fewer are
tried first, since a genotype that is left quickly is usually kept up by inflow from a slow one,
and each such leap is checked against a bound on its rounding.
"""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from scm_evam.engine.exact.contour import MAGNIFICATION, Contour, contour, leaps_for, window_for
from scm_evam.engine.exact.cube import THREADED
from scm_evam.engine.exact.storage import Generator
from scm_evam.engine.exact.sweeps import Array, add_real_part
from scm_evam.engine.machine import progress
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Floats

Result = TypeVar("Result")

SWEEPS_IN_A_LEAP = 70
# Below this, 1 / time is near the largest float, and only the first gain can have happened.
_INSTANT = 1e-300
_UNDERFLOWED = 1e-305
_NEGLIGIBLE = 1e-11
# e to minus this is 0 to a computer.
_ALL_LOST = 800
_ONE = np.ones(1)


class _Blurred(Exception):
    """A leap was too long: rounding may have swamped an entry."""


class Flow:
    """The course of populations under one generator, while all are lost at the rate `loss`.

    Past `most_sweeps` it raises TooLargeError. Without `relative`, entries that have decayed are
    right only to 1e-12 in absolute terms, which needs no more than one leap.

    With several `stages`, the loss is the end of the first of so many exponential waits, which
    began `age` ago. The time that is spent then counts only for those in the last of them.
    """

    def __init__(
        self,
        generator: Generator,
        loss: float,
        most_sweeps: float,
        relative: bool,
        stages: int = 1,
        age: float = 0.0,
    ) -> None:
        self.generator, self.loss, self.stages, self.age = generator, loss, stages, age
        self.most_sweeps, self.relative = most_sweeps, relative
        self.depth = len(generator.space.scope.free) + stages - 1
        self.leaving = np.ones(generator.space.size)
        generator.weigh_by_leaving(self.leaving, 0)
        self.leaving += loss

    def span(self, p: Floats, duration: float) -> tuple[Floats, Floats]:
        """Where `p` is after `duration`, and the time spent at each genotype until then."""
        if self.loss:
            duration = min(duration, _ALL_LOST / self.loss)
        if self.stages == 1:
            return self._piece(p, duration)
        # The odds of the last stage are a power of the age, so a genotype that is left quickly gets
        # a tiny share of them. Pieces that double the age keep the later odds from swamping it.
        fastest, spent = self.leaving.max(where=p > 0, initial=self.loss), np.zeros(len(p))
        while duration > 0 and p.any():
            length = min(max(self.age, self.stages / fastest), duration)
            p, more = self._piece(p, length)
            spent += more
            self.age, duration = self.age + length, duration - length
        return p, spent

    def _piece(self, p: Floats, duration: float) -> tuple[Floats, Floats]:
        def attempt(leaps: int, floor: Floats | None) -> tuple[Floats, Floats]:
            spent = np.zeros(len(p))
            return self._advance(p, duration, leaps, leaps, floor, spent), spent

        return self._in_fewest_leaps(attempt, p, duration, None)

    def mixture(self, p: Floats, times: Floats, weights: Floats) -> Floats:
        """The sum over the times of weight · p(time)."""
        total = p * weights[times == 0].sum()
        later = (times > 0) & (weights > 0)
        times, weights = _lumped(times[later], weights[later], float(self.leaving.max()))
        for window in _windows(times, window_for(self.depth)):
            if window.start and is_negligible(weights[window.start :].sum(), total):
                break
            share = weights[window].sum()
            floor = total / max(share, _INSTANT) if window.start else None
            total += share * self._window(p, times[window], weights[window] / share, floor)
        return total

    def _window(self, p: Floats, times: Floats, weights: Floats, floor: Floats | None) -> Floats:
        """The mixture of times that lie close together."""
        latest = float(times[-1])

        def attempt(leaps: int, floor: Floats | None) -> Floats:
            length = latest / leaps
            stride = length * (1 - 1 / window_for(self.depth))
            # Times go in groups, each of which is reached by one leap from a common start.
            group = np.zeros(len(times)) if leaps == 1 else (latest - times) // stride
            state, now, total = p, 0.0, np.zeros(len(p))
            for number in np.unique(group)[::-1].tolist():
                begins = max(latest - number * stride - length, 0)
                count = math.ceil((begins - now) / length - 1e-9)
                state, now = self._advance(state, begins - now, count, leaps, floor), begins
                these = group == number
                total += self._leap(state, times[these] - now, weights[these], leaps, floor)
            return total

        return self._in_fewest_leaps(attempt, p, latest, floor)

    def _in_fewest_leaps(
        self,
        attempt: Callable[[int, Floats | None], Result],
        p: Floats,
        duration: float,
        floor: Floats | None,
    ) -> Result:
        """`floor` is what the result will be added to, and rounding that it hides does no harm."""
        if duration < _INSTANT:
            return attempt(1, None)
        leaps = fewest = leaps_for(self.depth, 0)
        if not self.relative:
            return attempt(leaps, None)
        enough = leaps_for(self.depth, float(self.leaving.max(where=p > 0, initial=0)) * duration)
        if floor is None:  # Nothing flows into the first genotype, so its decay is known.
            leaps = leaps_for(self.depth, float(self.leaving[np.argmax(p > 0)]) * duration)
        while True:
            if leaps > fewest and leaps * SWEEPS_IN_A_LEAP > self.most_sweeps:
                raise TooLargeError(
                    f"exact values at so late a time need {leaps} passes over {len(p):,} "
                    "genotypes; use fewer genes, or simulate"
                )
            if leaps >= enough:
                return attempt(leaps, None)
            try:
                return attempt(leaps, np.zeros(1) if floor is None else floor)
            except _Blurred:
                leaps = min(3 * leaps, enough)

    def _advance(
        self,
        p: Floats,
        duration: float,
        count: int,
        leaps: int,
        floor: Floats | None,
        spent: Floats | None = None,
    ) -> Floats:
        """`p` after `duration`, in `count` equal leaps. The time at each genotype joins `spent`."""
        for done in range(count):
            if done and not self.leaving.max(where=p > 0, initial=0):  # All have come to rest.
                if spent is not None:
                    spent += p * (duration / count * (count - done))
                break
            p = self._leap(p, np.array([duration / count]), _ONE, leaps, floor, spent, done)
        return p

    def _leap(
        self,
        p: Floats,
        times: Floats,
        weights: Floats,
        leaps: int,
        floor: Floats | None,
        spent: Floats | None = None,
        done: int = 0,
    ) -> Floats:
        """The sum of weight · p(time). With a `floor` it is checked, and may raise _Blurred."""
        length, weight = float(times[-1]), float(weights.sum())
        in_stages = stage_odds(self.stages, self.loss * (self.age + (done + 1) * length))
        if length < _INSTANT:
            if spent is not None:
                spent += p * length * in_stages[-1]
            first_gains = self._leap(p, np.array([_INSTANT]), _ONE, leaps, None)
            return np.where(p > 0, p * weight, first_gains * (times / _INSTANT @ weights))
        path = contour(self.depth, leaps, 1.0 if times[0] == length else window_for(self.depth))
        # The scale goes where it cannot make a small entry underflow.
        before, after = 1 / min(length, 1), 1 / max(length, 1)
        shares = path.weights * (np.exp(np.outer(path.nodes, times / length)) @ weights) * after
        stays = path.weights * np.exp(path.nodes) / path.nodes / before
        if self.stages > 1:  # The odds of the last stage are a power of time: integrate by parts.
            stays *= np.polyval(in_stages, -self.loss * length / path.nodes)
        end = np.zeros(len(p))
        for node, transform in enumerate(self._transforms(p, before, path, length)):
            add_real_part(end, shares[node], transform)
            if spent is not None:
                add_real_part(spent, stays[node], transform)
        if spent is not None:
            np.maximum(spent, 0, out=spent)
        if floor is not None:
            # The transform on the real axis bounds the terms that cancel on the contour.
            bound = p * before
            self.generator.solve(bound, path.crossing / length + self.loss)
            bound *= after * leaps * MAGNIFICATION * math.exp(path.crossing - MAGNIFICATION)
            if (weight * (bound - floor) > end + _UNDERFLOWED).any():
                raise _Blurred
        return np.maximum(end, 0, out=end)

    def _transforms(self, p: Floats, scale: float, path: Contour, length: float) -> Iterator[Array]:
        transform = np.empty(len(p), dtype=complex)
        shifts = (path.nodes / length + self.loss).tolist()
        start = p * scale if scale != 1 else p
        for shift in progress(shifts, "sweeps") if len(p) >= THREADED else shifts:
            transform[:] = start
            self.generator.solve(transform, shift)
            yield transform


def stage_odds(stages: int, expected: float) -> list[float]:
    """The tumours in each stage for one in the first, once so many stages are expected to end."""
    odds = [1.0]
    for stage in range(1, stages):
        odds.append(odds[-1] * min(expected, _ALL_LOST) / stage)
    return odds


def is_negligible(weight: float, total: Floats) -> bool:
    """Whether more of that weight would change no entry that is above 0."""
    return bool(weight < _NEGLIGIBLE * total.min(where=total > 0, initial=1))


def _windows(times: Floats, ratio: float) -> list[slice]:
    """Runs of the rising times, each within the ratio."""
    windows, end = [], len(times)
    while end:
        start = min(int(np.searchsorted(times, times[end - 1] / ratio, "right")), end - 1)
        windows.append(slice(start, end))
        end = start
    return windows[::-1]


def _lumped(times: Floats, weights: Floats, fastest: float) -> tuple[Floats, Floats]:
    """In rising order, with the earliest times as one, their mean, where that changes no entry.

    Before 1 / `fastest` an entry is nearly a power of time, and the mean errs from the square on.
    """
    order = np.argsort(times)
    times, weights = times[order], weights[order]
    early = times[times <= 1 / max(fastest, _INSTANT)]
    if len(early) < 2:
        return times, weights
    squares = np.cumsum(weights[: len(early)] * (early / early[-1]) ** 2)
    count = max(int(np.count_nonzero(squares < _NEGLIGIBLE * squares[-1])), 1)
    share = weights[:count].sum()
    mean = min(weights[:count] / share @ times[:count], times[count - 1])
    return np.append(mean, times[count:]), np.append(share, weights[count:])
