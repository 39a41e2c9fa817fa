"""Fixed times in a timed model, by inverting the Laplace transform on a contour.

p(t) = ∮ e^(zt) · sweep(z) dz / 2πi, so the cost does not depend on how stiff the rates are. The
contour is the parabola z = c + iy − y²/b, in units of the latest time. A path of k steps can
multiply the integrand by (|z| / Im z)^k, so the parabola widens with the longest path.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from scm_evam.engine.exact.cube import THREADED
from scm_evam.engine.exact.storage import Generator
from scm_evam.engine.exact.sweeps import Array, add_real_part
from scm_evam.engine.machine import progress
from scm_evam.model.genotypes import Floats

_CROSSING = 4.0  # Rounding errors grow as e to this.
_SPACING = 0.8
_NEGLIGIBLE = 1e-15
_WINDOW = 2.0  # Times within this ratio share a contour.


@lru_cache
def contour(depth: int, ratio: float = 1.0) -> tuple[Array, Array]:
    """The nodes in the upper half plane, and weights, for times from 1 / `ratio` to 1."""
    width = max(0.7 * depth, 12) * ratio
    y = _SPACING * (np.arange(int(ratio * (depth + 60))) + 0.5)
    z = _CROSSING + 1j * y - y**2 / width
    log_bound = z.real / ratio + depth * np.log(np.hypot(np.minimum(z.real, 0), y) / y)
    count = np.flatnonzero(log_bound > np.log(_NEGLIGIBLE))[-1] + 1
    return z[:count], _SPACING / np.pi * (1 + 2j * y[:count] / width)


def _transforms(generator: Generator, p: Floats, shifts: Array) -> Iterator[Array]:
    transform = np.empty(len(p), dtype=complex)
    listed = shifts.tolist()
    for shift in progress(listed, "sweeps") if len(p) >= THREADED else listed:
        transform[:] = p
        generator.solve(transform, shift)
        yield transform


def span(generator: Generator, p: Floats, shift: float, duration: float) -> tuple[Floats, Floats]:
    """Where `p` is after `duration`, and the time spent at each genotype until then.

    All of it is meanwhile lost at the rate `shift`.
    """
    nodes, weights = contour(len(generator.space.scope.free))
    weights = weights * np.exp(nodes)
    end, spent = np.zeros(len(p)), np.zeros(len(p))
    transforms = _transforms(generator, p, nodes / duration + shift)
    for transform, node, weight in zip(transforms, nodes, weights, strict=True):
        add_real_part(end, weight / duration, transform)
        add_real_part(spent, weight / node, transform)
    return np.maximum(end, 0, out=end), np.maximum(spent, 0, out=spent)


def mixture(generator: Generator, p: Floats, times: Floats, weights: Floats) -> Floats:
    """The sum over the times of weight · p(time)."""
    times, weights = _lumped(times, weights, generator.fastest)
    total = p * weights[times == 0].sum()
    while len(times) and (latest := times.max()) > 0:
        now = times > latest / _WINDOW
        ratio = 1.0 if times[now].min() == latest else _WINDOW
        nodes, shares = contour(len(generator.space.scope.free), ratio)
        shares = shares * (np.exp(np.outer(nodes, times[now] / latest)) @ weights[now]) / latest
        for transform, share in zip(_transforms(generator, p, nodes / latest), shares, strict=True):
            add_real_part(total, share, transform)
        times, weights = times[~now], weights[~now]
    return np.maximum(total, 0, out=total)


def _lumped(times: Floats, weights: Floats, fastest: float) -> tuple[Floats, Floats]:
    """The earliest times as one, their mean, where that makes no difference."""
    order = np.argsort(times)
    times, weights = times[order], weights[order]
    error = np.cumsum(weights) * np.minimum(times * fastest, 1) ** 2
    early = (error < 1e-13) & (times > 0)
    if not weights[early].any():
        return times, weights
    mean = np.average(times[early], weights=weights[early])
    return np.append(times[~early], mean), np.append(weights[~early], weights[early].sum())
