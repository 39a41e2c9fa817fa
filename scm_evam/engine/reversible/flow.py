"""Where a population is after a fixed time, when genes are also lost.

Uniformisation keeps small entries accurate, but takes a product for each step of the fastest rate.
Where those are too many, the exponential is taken in the Krylov space of (s - Q)⁻¹, whose size does
not depend on how stiff the rates are. Entries are then right to about 1e-10.
"""

import math

import numpy as np

from scm_evam.engine.reversible.balance import TOLERANCE, Network
from scm_evam.engine.reversible.flips import Flips
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Floats

MOST_KRYLOV_VECTORS = 100
_MOST_UNIFORM_STEPS = 2000
_TIMES_AT_ONCE = 256
# Times within this ratio share a Krylov space.
_WINDOW = 16
_SETTLED, _ROUGHEST, _NEGLIGIBLE = 1e-11, 1e-4, 1e-16
# Padé's approximant of exp, of degrees 3 and 4, which goes to 0 for fast rates as exp does.
_ZEROS = np.roots([1 / 210, 1 / 14, 3 / 7, 1])
_POLES = np.roots([1 / 840, -2 / 105, 1 / 7, -4 / 7, 1])
_PADE_STEPS = 256


def mixture(flips: Flips, p: Floats, times: Floats, weights: Floats) -> Floats:
    """The sum of weight · p(time)."""
    fastest = float(flips.leaving.max())
    if not (fastest and p.any() and len(times)):
        return p * weights.sum()
    # The far tail of a distribution of times would otherwise take nearly all the steps.
    matters = weights > _NEGLIGIBLE / len(weights)
    times, weights = times[matters], weights[matters]
    is_early = times <= _MOST_UNIFORM_STEPS / fastest
    total = _uniformised(flips, fastest, p, times[is_early], weights[is_early])
    times, weights = times[~is_early], weights[~is_early]
    windows = np.log(times) // math.log(_WINDOW)
    for window in np.unique(windows):
        own = windows == window
        total += _in_krylov_space(flips, p, times[own], weights[own])
    return total


def _uniformised(flips: Flips, fastest: float, p: Floats, times: Floats, weights: Floats) -> Floats:
    total = np.zeros(len(p))
    if len(times):
        staying = fastest - flips.leaving
        for chance in _chances_of_steps(fastest * times, weights, len(flips.space.scope.free)):
            total += chance * p
            p = (flips.inflow @ p + staying * p) / fastest
    return total


def _chances_of_steps(means: Floats, weights: Floats, genes: int) -> Floats:
    """A mixture of Poisson laws, far enough for rare genotypes that need a step for each gene."""
    from scipy.special import gammaln, xlogy

    steps = np.arange(int(means.max() + 9 * math.sqrt(means.max())) + 12 + genes)
    chances = np.zeros(len(steps))
    for first in range(0, len(means), _TIMES_AT_ONCE):
        some = slice(first, first + _TIMES_AT_ONCE)
        logs = xlogy(steps, means[some, None]) - means[some, None] - gammaln(steps + 1)
        chances += weights[some] @ np.exp(logs)
    return chances


def _in_krylov_space(flips: Flips, p: Floats, times: Floats, weights: Floats) -> Floats:
    """Arnoldi's method on s (s - Q)⁻¹, until the first and the last time no longer change."""
    from scipy.linalg import norm  # Which does not underflow.

    ends = np.unique([times.min(), times.max()])
    shift = 10 / math.exp(np.log(ends).mean())
    network = Network(flips.inflow, flips.leak + shift)
    basis = np.empty((MOST_KRYLOV_VECTORS + 1, len(p)))
    projected = np.zeros((MOST_KRYLOV_VECTORS + 1, MOST_KRYLOV_VECTORS))
    length, before = float(norm(p)), np.zeros((len(ends), MOST_KRYLOV_VECTORS))
    change = 1.0
    basis[0] = p / length
    for size in range(1, MOST_KRYLOV_VECTORS + 1):
        # A vector that adds little may be rough. The network takes no negative source.
        rough = min(TOLERANCE / min(change, 1), _ROUGHEST)
        above, below = (network.spent((sign * basis[size - 1]).clip(0), rough) for sign in (1, -1))
        vector = shift * (above - below)
        for _ in range(2):
            overlaps = basis[:size] @ vector
            projected[:size, size - 1] += overlaps
            vector -= overlaps @ basis[:size]
        projected[size, size - 1] = rest = float(norm(vector))
        is_done = rest < _SETTLED / 100
        if size % 2 == 0 and not is_done:
            after = _first_columns(projected[:size, :size], shift * ends)
            change = float(np.nan_to_num(abs(after - before[:, :size]).max(), nan=1))
            is_done, before[:, :size] = change < _SETTLED, after
        if is_done:
            parts = (slice(i, i + _TIMES_AT_ONCE) for i in range(0, len(times), _TIMES_AT_ONCE))
            small = projected[:size, :size]
            mixed = sum(
                weights[some] @ _first_columns(small, shift * times[some]) for some in parts
            )
            return np.maximum(length * mixed @ basis[:size], 0)
        basis[size] = vector / rest
    raise TooLargeError(f"the frequencies at time {ends[-1]:g} did not settle; use fewer genes")


def _first_columns(projected: Floats, spans: Floats) -> Floats:
    """Of exp(span · (1 - H⁻¹)), for each span. Stiff rates make H all but singular, so it is not
    inverted: each factor of the approximant is multiplied by H above and below.
    """
    step = spans[:, None, None] / _PADE_STEPS * (projected - np.eye(len(projected)))
    with np.errstate(all="ignore"):  # Early spaces may have eigenvalues that grow.
        ratio = np.linalg.solve(projected - step / _POLES[-1], projected)
        for zero, pole in zip(_ZEROS, _POLES[:-1], strict=True):
            ratio = ratio @ np.linalg.solve(projected - step / pole, projected - step / zero)
        return np.linalg.matrix_power(ratio.real, _PADE_STEPS)[:, :, 0]
