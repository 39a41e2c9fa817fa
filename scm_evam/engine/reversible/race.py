"""The structural equations with losses: each change of a gene uses up a threshold of its own."""

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.engine.simulation.race import LEAST, OUT_OF_TIME, SAMPLED

TOO_MANY_CHANGES = -3
MOST_CHANGES = 20_000


@kernel
def race(
    rows: Array,
    rates: Array,
    left: Array,
    present: Array,
    ever: Array,
    time: Array,
    deadline: Array,
    changes: Array,
    thresholds: Array,
    effects: Array,
    pauses: Array,
    ending: Array,
) -> None:
    """Advance each row until it is sampled, its `time` reaches its `deadline`, or it changes a gene
    that `pauses`. `ending` gets SAMPLED, OUT_OF_TIME or that gene. TOO_MANY_CHANGES ends all.

    `rates` has the gains, the observation and the losses. `effects` has what losing and what
    gaining each gene multiplies them by. A gene's `thresholds` are its present one and then those
    of `Noise.later`. Past those, each is scrambled out of the one before.
    """
    genes = present.shape[1]
    rate, bits = np.empty(genes + 1), thresholds.view(np.uint64)
    for row in rows:
        while True:
            winner, speed = genes, 0.0
            for event in range(genes + 1):
                is_loss = event < genes and present[row, event]
                rate[event] = rates[row, event + is_loss * (genes + 1)]
                if rate[event] > speed * left[row, event]:
                    winner, speed = event, rate[event] / left[row, event]
            wait = 1 / speed if speed > 0 else np.inf
            in_time = wait < deadline[row] - time[row]
            wait = min(wait, deadline[row] - time[row])
            if wait < np.inf:
                time[row] += wait
                for event in range(genes + 1):
                    left[row, event] = max(left[row, event] - rate[event] * wait, LEAST)
            if not in_time or winner == genes:
                ending[row] = SAMPLED if in_time else OUT_OF_TIME
                break
            changes[row] += 1
            if changes[row] > MOST_CHANGES:
                ending[row] = TOO_MANY_CHANGES
                return
            present[row, winner] = state = not present[row, winner]
            ever[row, winner] = True
            # SplitMix64.
            word = bits[row, winner, 0] + np.uint64(0x9E3779B97F4A7C15)
            word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            threshold = -np.log(((word ^ word >> np.uint64(31)) + 0.5) / 2.0**64)
            for place in range(thresholds.shape[2] - 1, 0, -1):
                if thresholds[row, winner, place] > 0:
                    threshold, thresholds[row, winner, place] = thresholds[row, winner, place], 0.0
                    break
            thresholds[row, winner, 0] = left[row, winner] = max(threshold, LEAST)
            if pauses[winner]:
                ending[row] = winner
                break
            for column in range(rates.shape[1]):
                rates[row, column] *= effects[int(state), winner, column]
