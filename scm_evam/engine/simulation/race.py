"""The timed structural equations: each gene uses up its threshold at its rate."""

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.fixation_kernels import Landscape, chance, slot_of, to_chances
from scm_evam.engine.jit import kernel
from scm_evam.model.mechanisms.epistasis import STEEPEST_FALL

OUT_OF_TIME, SAMPLED = -1, -2
# A threshold is never quite used up, so that rate / threshold is a number.
LEAST = 1e-200


@kernel
def _gain(gains: Array, falls: Array, z: Array, fall: Array) -> None:
    for event in range(len(z)):
        z[event] += gains[event]
        fall[event] *= falls[event]


@kernel
def race(
    rows: Array,
    rates: Array,
    left: Array,
    present: Array,
    time: Array,
    deadline: Array,
    effects: Array,
    landscape: Landscape | None,
    pauses: Array,
    toward: Array,
    distance: Array,
    ending: Array,
) -> None:
    """Advance each row until it is sampled, its `time` reaches its `deadline`, or it gains a gene
    that `pauses`. `ending` gets SAMPLED, OUT_OF_TIME or that gene.

    `rates` and `left`, the thresholds that are left, have one more column, for the observation.
    Gaining a gene adds its `toward` to the `distance` from a watched genotype, until that is 0.
    With a `landscape`, `rates` lack φ, which is worked out after each gain.
    """
    events = rates.shape[1]
    speed = np.empty(events)
    if landscape is not None:
        gains, falls, spans, words, follows, slots, heads, links, heights = landscape
        # The first two are without residuals, so that a gain only adds and multiplies.
        z, fall, whole_z, whole_fall = (
            np.empty(events),
            np.empty(events),
            np.empty(events),
            np.empty(events),
        )
    # Positive floats sort as their bits do. With the event's number in the lowest bits, finding
    # the winner is an integer maximum, which becomes vector instructions.
    bits = speed.view(np.int64)
    mask = (1 << int(np.log2(events) + 1)) - 1
    for row in rows:
        product, threshold = rates[row], left[row]
        rate = product
        if landscape is not None:
            rate, key, span = whole_z, words[-1], spans[-1]
            for event in range(events):
                z[event], fall[event] = gains[-1, event], falls[-1, event]
            for gene in range(events - 1):
                if present[row, gene]:
                    key, span = key + words[gene], span + spans[gene]
                    _gain(gains[gene], falls[gene], z, fall)
        while True:
            if landscape is not None:
                slot = slot_of(slots, key)
                own, entry = heads[slot, 0], heads[slot, 1]
                here, highness = heights[own, 0], 1 / heights[own, 1]
                for event in range(events):
                    rate[event] = z[event] - (here if follows[event] else 0.0)
                    whole_fall[event] = fall[event] * (highness if follows[event] else 1.0)
                while entry:
                    rate[links[entry, 0]] += heights[entry, 0]
                    whole_fall[links[entry, 0]] *= heights[entry, 1]
                    entry = links[entry, 1]
                if span < STEEPEST_FALL:
                    for event in range(events):
                        rate[event] = product[event] * chance(rate[event], whole_fall[event])
                else:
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
                key, span = key + words[winner], span + spans[winner]
                _gain(gains[winner], falls[winner], z, fall)
            if pauses[winner]:
                ending[row] = winner
                break
