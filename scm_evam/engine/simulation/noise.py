"""Drawing the exogenous variables of the structural equations from their prior."""

import numpy as np

from scm_evam.engine.machine import require_memory
from scm_evam.engine.processes import process_of
from scm_evam.engine.simulation.variables import Noise as Noise
from scm_evam.engine.simulation.variables import renewed as renewed
from scm_evam.model.errors import checked_count
from scm_evam.model.sampling_times import Sampling, Time
from scm_evam.model.scm import SCM

Seed = int | np.random.Generator | None

# A batch's rates should stay in the cache; the noise of all its steps need only fit in memory.
_RATES_AT_ONCE, _NOISE_AT_ONCE = 1 << 19, 1 << 24


def generator_of(seed: Seed) -> np.random.Generator:
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    checked_count(seed, "the seed", 0)
    return np.random.default_rng(int(seed))


def draw_noise(model: SCM, n: int, seed: Seed = 0, time: Time = None) -> Noise:
    """Draw all that is random in some tumours, from its prior.

    Parameters
    ----------
    model : SCM
        The model, which may be treated.
    n : int
        The number of tumours.
    seed : int, numpy.random.Generator or None, default 0
        The source of random numbers. One seed gives one result.
    time : float, list of float or frozen scipy.stats distribution, optional
        When tumours are sampled. A list is an equal-weight mixture. By default the model's own
        sampling is used.

    Returns
    -------
    Noise
        The noise, for `simulate`.

    Raises
    ------
    InputError
        If the time has no meaning for this model.
    TooLargeError
        If so many tumours do not fit in memory.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> se.draw_noise(model, 5).genes.shape
    (5, 2)
    """
    sampling = model.clock.sampling(time)
    n = checked_count(n, "n")
    require_memory(
        8 * n * noise_width(model, sampling), f"the noise of {n:,} tumours", "draw fewer"
    )
    return prior_noise(model, n, generator_of(seed), sampling)


def prior_noise(model: SCM, n: int, rng: np.random.Generator, sampling: Sampling) -> Noise:
    noise = process_of(model).runner.prior(len(model.genes), sampling.draw(rng, n), sampling, rng)
    return noise.extended(model, rng)


def batches(model: SCM, n: int, sampling: Sampling) -> list[int]:
    """How many tumours to simulate at a time, so that memory does not grow with `n`."""
    size = (
        min(_RATES_AT_ONCE // len(model.genes), _NOISE_AT_ONCE // noise_width(model, sampling)) + 1
    )
    return [min(size, n - first) for first in range(0, n, size)]


def noise_width(model: SCM, sampling: Sampling) -> int:
    """How many numbers one tumour's noise has."""
    return (len(model.genes) + 1) * process_of(model).runner.rounds(sampling)
