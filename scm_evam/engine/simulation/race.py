"""The timed structural equations: each gene uses up its threshold at its rate."""

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel

OUT_OF_TIME, SAMPLED = -1, -2
# A threshold is never quite used up, so that rate / threshold is a number.
LEAST = 1e-200


@kernel
def race(
    rows: Array,
    rates: Array,
    left: Array,
    present: Array,
    time: Array,
    deadline: Array,
    effects: Array,
    pauses: Array,
    toward: Array,
    distance: Array,
    ending: Array,
) -> None:
    """Advance each row until it is sampled, its `time` reaches its `deadline`, or it gains a gene
    that `pauses`. `ending` gets SAMPLED, OUT_OF_TIME or that gene.

    `rates` and `left`, the thresholds that are left, have one more column, for the observation.
    Gaining a gene adds its `toward` to the `distance` from a watched genotype, until that is 0.
    """
    events = rates.shape[1]
    speed = np.empty(events)
    # Positive floats sort as their bits do. With the event's number in the lowest bits, finding
    # the winner is an integer maximum, which becomes vector instructions.
    bits = speed.view(np.int64)
    mask = (1 << int(np.log2(events) + 1)) - 1
    for row in rows:
        rate, threshold = rates[row], left[row]
        while True:
            for event in range(events):
                speed[event] = rate[event] / threshold[event]
            best = 0
            for event in range(events):
                best = max(best, bits[event] & ~mask | event)
            winner = best & mask
            wait = 1 / speed[winner] if speed[winner] > 0 else np.inf
            in_time = wait < deadline[row] - time[row]
            wait = min(wait, deadline[row] - time[row])
            if wait < np.inf:
                time[row] += wait
                for event in range(events):
                    threshold[event] = max(threshold[event] - rate[event] * wait, LEAST)
            if not in_time or winner == events - 1:
                ending[row] = SAMPLED if in_time else OUT_OF_TIME
                break
            present[row, winner] = True
            if distance[row]:
                distance[row] += toward[winner]
            for event in range(events):
                rate[event] *= effects[winner, event]
            if pauses[winner]:
                ending[row] = winner
                break
