"""Growing tumours, in steps that are as long as the differences in fitness allow.

Within a step all cells die at one rate, its predicted mean. Each clone is then a linear process of
birth and death, fed by mutants, and is drawn from that law. Crowding would have damped whatever the
total then has above or below its prediction, so all clones are scaled alike by that damping. This
leaves their shares alone, and lets a step be much longer than crowding takes to act.
"""

# ruff: noqa: NPY002 (a kernel can seed only the legacy generator, of which each thread has its own)
import math
from collections.abc import Callable

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.engine.population.draws import (
    descendants,
    left_of_mutant,
    mean_exp,
    negative_binomial,
)
from scm_evam.engine.population.genotypes import (
    RECORDS,
    ROOT,
    TUMOURS,
    NoRoom,
    carries,
    enter,
    looked_up,
    slot_of,
)
from scm_evam.engine.population.rules import Rules

# A record with no cells says that its genotype has become the largest clone.
RECORD = np.dtype([("tumour", np.intp), ("slot", np.intp), ("cells", np.float64)])
MOST_STEPS = 10_000_000
# The mutants that a clone with this share of the cells could have are allowed for in a step.
_LARGE_SHARE = 0.05
# Drift and mutation count for so many times their rates in the length of a step.
_DRIFT, _MUTATION = 30.0, 3.0
# So many standard deviations from a size, or from extinction, a step cannot reach it.
_OUT_OF_REACH = 6.0
# The log growth of a new lineage is cut off here, by when it is the whole tumour.
_STEEPEST = 25.0


class TooManySteps(Exception):
    """A tumour has taken MOST_STEPS."""


@kernel
def _step_length(
    cells: float,
    birth: float,
    death: float,
    damping: float,
    variance: float,
    pace: float,
    gap: float,
    step: float,
) -> float:
    """`birth` and `variance` are over the cells. `gap` is the log distance to the limit.

    `pace` is the quickest rate at which the clones' shares change, other than by drift.
    """
    growth, turnover = birth - death, max(birth, death)
    if abs(growth) > damping * step / 4:
        pace += abs(growth) * (1 + damping)
    span = step / max(pace, min(_DRIFT / cells, 3.0) * turnover)
    while span * turnover > step:
        rise = (max(growth, 0.0) + variance * span) * span * mean_exp(-damping * span)
        noise = (birth + death) / cells * span * mean_exp(-2 * damping * span)
        if rise + _OUT_OF_REACH * math.sqrt(noise) < gap:
            break
        span /= 2
    return span


@kernel
def _is_at_rest(cells: float, settled: float, birth: float, damping: float, limit: float) -> bool:
    """Whether a lone clone only wavers about its `settled` size, far from 0 and from the limit."""
    sd = math.sqrt(birth * settled / damping)
    return abs(cells - settled) < 3 * sd and (_OUT_OF_REACH + 2) * sd < min(
        settled, limit - settled
    )


@kernel
def _late_weight(z: float) -> float:
    """The weight of a clone's last size, against its first, in its mean size over a step.

    With the log growth z, this is unbiased both for the first cells and for a steady inflow.
    """
    return 1 / z - 1 / math.expm1(z) if abs(z) > 0.1 else 0.5 - z / 12


@kernel
def _record(records: Array, counts: Array, tumour: int, slot: int, cells: float) -> None:
    if counts[RECORDS] == len(records):
        raise NoRoom
    record = records[counts[RECORDS]]
    record.tumour, record.slot, record.cells = tumour, slot, cells
    counts[RECORDS] += 1


@kernel
def grow(
    bounds: Array,
    genotypes: Array,
    sizes: Array,
    seeds: Array,
    times: Array,
    ends: Array,
    detected: Array,
    capacity: float,
    limit: float,
    step: float,
    rules: Rules,
    own_fitness: Callable[[], float],
    present: Array,
    table: Array,
    clones: Array,
    records: Array,
    counts: Array,
) -> None:
    """Take the tumours from counts[TUMOURS] on to their `ends`, or to `limit` cells, or to none.

    A tumour's clones are the rows of `genotypes` and `sizes` from its `bounds`, and end up in
    `records`. `table` starts empty, and `clones` is room for the slots of the living.
    """
    genes, supply, words = len(present), rules.cumulative[-1], rules.words[-1]
    mutation, cumulative, first = rules.mutation, rules.cumulative, rules.first
    # The wild type is entered as its own child, so it takes any gene's word as its key.
    enter(table, np.int64(ROOT), np.int64(ROOT), np.int64(0), rules, own_fitness, present, counts)
    for tumour in range(counts[TUMOURS], len(seeds)):
        np.random.seed(seeds[tumour])
        count = 0
        for row in range(bounds[tumour], bounds[tumour + 1]):
            slot = np.int64(ROOT)
            for gene in range(genes):
                if genotypes[row, gene]:
                    parent, slot = slot, slot_of(table, table[slot].key + words[gene])
                    if not table[slot].key:
                        enter(table, slot, parent, gene, rules, own_fitness, present, counts)
            if table[slot].birth:
                table[slot].cells += sizes[row]
                if not table[slot].is_listed:
                    table[slot].is_listed, clones[count] = True, slot
                    count += 1
        time, end, leader, is_detected = times[tumour], ends[tumour], -1, False
        # Mutations use up this threshold, so that a step without any draws nothing.
        threshold = np.random.standard_exponential()
        for taken in range(MOST_STEPS + 1):
            cells = birth = square = 0.0
            largest = clones[0]
            for place in range(count):
                clone = table[clones[place]]
                cells += clone.cells
                birth += clone.cells * clone.birth
                square += clone.cells * clone.birth**2
                if clone.cells > table[largest].cells:
                    largest = clones[place]
            if count and largest != leader:
                leader = largest
                _record(records, counts, tumour, leader, 0.0)
            is_detected |= cells >= limit
            if not count or is_detected or time >= end:
                break
            if taken == MOST_STEPS:
                raise TooManySteps
            birth /= cells
            variance, best = max(square / cells - birth**2, 0.0), birth
            for place in range(count):
                parent = clones[place]
                clone = table[parent]
                if not clone.best_child and clone.cells >= _LARGE_SHARE * cells:
                    clone.best_child = clone.birth
                    for gene in range(genes):
                        if mutation[gene] and not carries(table, parent, gene):
                            slot = slot_of(table, clone.key + words[gene])
                            if not table[slot].key:
                                enter(
                                    table, slot, parent, gene, rules, own_fitness, present, counts
                                )
                            clone.best_child = max(clone.best_child, table[slot].birth)
                is_large = clone.cells >= _LARGE_SHARE * cells
                best = max(best, clone.best_child if is_large else clone.birth)

            death = math.log1p(cells / capacity) if capacity < math.inf else 1.0
            damping, gap = cells / (cells + capacity), math.log(limit / cells)
            pace = max(best - birth, math.sqrt(variance), _MUTATION * supply * birth)
            span = _step_length(cells, birth, death, damping, variance, pace, gap, step)
            if count == 1 and damping:
                settled = capacity * math.expm1(birth)
                if _is_at_rest(cells, settled, birth, damping, limit):
                    hazard = settled * birth * supply * span
                    idle = np.floor(min(threshold / hazard, (end - time) / span))
                    time, threshold = time + idle * span, max(threshold - idle * hazard, 0.0)
            span, time = min(span, max(end - time, 1e-12)), min(time + span, end)

            # The total relaxes towards the size that suits its mean fitness, which is rising.
            gained = 0.0
            for place in range(count):
                clone = table[clones[place]]
                gained += clone.cells * math.exp((clone.birth - birth) * span)
            gained, kept = math.log(gained / cells), mean_exp(-damping * span)
            change = kept * ((birth - death) * span + 2 * _late_weight(-damping * span) * gained)
            noise = (birth + death) / cells * span
            death = max(birth + (gained - change) / span, 0.0)

            for place in range(count):
                clone = table[clones[place]]
                z = (clone.birth - death) * span
                mean, before = mean_exp(z), clone.cells
                clone.cells = descendants(before, max(1 + z * mean, 0.0), clone.birth * span * mean)
                clone.exposure = span * (before + _late_weight(z) * (clone.cells - before))

            # Mutants mutate too within the step, so passes go on until no exposure is left.
            has_exposure = True
            while has_exposure:
                has_exposure = False
                for place in range(count):
                    parent = clones[place]
                    divisions = table[parent].exposure * table[parent].birth
                    table[parent].exposure, mutants = 0.0, 0
                    by_gene = divisions * supply > genes
                    if not by_gene:
                        threshold -= divisions * supply
                        while threshold < 0:
                            threshold += np.random.standard_exponential()
                            mutants += 1
                    for turn in range(genes if by_gene else mutants):
                        gene = turn
                        if not by_gene:
                            gene, drawn = 0, np.random.random() * supply
                            for column in range(genes - 1):
                                gene += cumulative[column] <= drawn
                        if not mutation[gene] or carries(table, parent, gene):
                            continue
                        slot = slot_of(table, table[parent].key + words[gene])
                        if not table[slot].key:
                            enter(table, slot, parent, gene, rules, own_fitness, present, counts)
                        child, factor = table[slot], 1.0
                        if first[gene] < first[gene + 1]:
                            factor = looked_up(table, parent, rules, gene)
                        if not child.birth or (not by_gene and factor < np.random.random()):
                            continue
                        z = min((child.birth - death) * span, _STEEPEST)
                        births = child.birth * span
                        if by_gene:
                            arrivals = divisions * mutation[gene] * factor
                            left = negative_binomial(arrivals / births, births * mean_exp(z))
                        else:
                            left = left_of_mutant(births, births * mean_exp(z))
                        if left:
                            child.cells += left
                            child.exposure += span * _late_weight(z) * min(left, cells)
                            has_exposure = True
                            if not child.is_listed:
                                child.is_listed, clones[count] = True, slot
                                count += 1

            total, scale = 0.0, 1.0
            for place in range(count):
                total += table[clones[place]].cells
            if total and damping:
                # The Ornstein-Uhlenbeck deviation, given the deviation without crowding.
                unexplained = noise * max(mean_exp(-2 * damping * span) - kept**2, 0.0)
                deviation = math.log(total / cells) - change
                wobble = math.sqrt(unexplained) * np.random.standard_normal()
                scale = math.exp((kept - 1) * deviation + wobble)
            living = 0
            for place in range(count):
                clone = table[clones[place]]
                if damping and clone.cells:
                    clone.cells = np.floor(clone.cells * scale + np.random.random())
                clone.is_listed, clones[living] = clone.cells > 0, clones[place]
                living += clone.is_listed
            count = living
            # A Brownian bridge may have touched the limit within a short step.
            if count and span * birth <= step and gap**2 < 200 * noise:
                last_gap = math.log(limit / (total * scale))
                is_detected = np.random.random() < math.exp(-2 * gap * last_gap / noise)
        for place in range(count):
            clone = table[clones[place]]
            _record(records, counts, tumour, clones[place], clone.cells)
            clone.cells, clone.is_listed = 0.0, False
        times[tumour], detected[tumour] = time, is_detected
        counts[TUMOURS] += 1
