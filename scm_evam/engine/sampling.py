"""When tumours are sampled, as the engine is told it."""

from scm_evam.model.clocks import Clock
from scm_evam.model.sampling_times import AtRate, AtTimes, Sampling, Time

__all__ = ["AtRate", "AtTimes", "Sampling", "Time", "sampling_of"]


def sampling_of(clock: Clock, time: Time) -> Sampling:
    return clock.sampling(time)
