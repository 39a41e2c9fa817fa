"""The timed structural equations: each gene uses up its threshold at its rate."""

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.fixation_kernels import slot_of, to_chances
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
    landscape: tuple[Array, ...] | None,
    pauses: Array,
    toward: Array,
    distance: Array,
    ending: Array,
) -> None:
    """Advance each row until it is sampled, its `time` reaches its `deadline`, or it gains a gene
    that `pauses`. `ending` gets SAMPLED, OUT_OF_TIME or that gene.

    `rates` and `left`, the thresholds that are left, have one more column, for the observation.
    Gaining a gene adds its `toward` to the `distance` from a watched genotype, until that is 0.
    With the `landscape` of `Fixations`, `rates` lack φ, which is worked out after each gain.
    """
    events = rates.shape[1]
    speed = np.empty(events)
    if landscape is not None:
        gains, words, steps, weights, slots, heights = landscape
        # Whole vectors, since a loop over the rest would take as long as all of those.
        z, fixing = np.empty(events), np.zeros(-(-events // 4) * 4)
    # Positive floats sort as their bits do. With the event's number in the lowest bits, finding
    # the winner is an integer maximum, which becomes vector instructions.
    bits = speed.view(np.int64)
    mask = (1 << int(np.log2(events) + 1)) - 1
    for row in rows:
        product, threshold = rates[row], left[row]
        rate = product
        if landscape is not None:
            rate, key = fixing, words[-1]
            for event in range(events):
                z[event] = gains[-1, event]
            for gene in range(events - 1):
                if present[row, gene]:
                    key += words[gene]
                    for event in range(events):
                        z[event] += gains[gene, event]
        while True:
            if landscape is not None:
                for event in range(events):
                    rate[event] = z[event]
                if len(slots):
                    here = heights[slot_of(slots, key)]
                    for event in range(events):
                        there = heights[slot_of(slots, key + steps[event])]
                        rate[event] += weights[event] * (there - here)
                to_chances(rate)
                for event in range(events):
                    rate[event] *= product[event]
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
                product[event] *= effects[winner, event]
            if landscape is not None:
                key += words[winner]
                for event in range(events):
                    z[event] += gains[winner, event]
            if pauses[winner]:
                ending[row] = winner
                break
