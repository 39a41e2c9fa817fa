"""Growing tumours, in steps that are as long as the differences in fitness allow.

Within a step all cells die at one rate, its predicted mean. Each clone is then a linear process of
birth and death, fed by mutants, and is drawn from that law. Crowding would have damped whatever the
total then has above or below its prediction, so all clones are scaled alike by that damping. This
leaves their shares alone, and lets a step be much longer than crowding takes to act.
"""

import math

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.engine.population.draws import (
    Index,
    Key,
    descendants,
    left_of_many,
    left_of_one,
    mean_exp,
    normal,
    poisson,
    subkey,
    uniform,
)
from scm_evam.engine.population.genotypes import (
    RECORDS,
    ROOT,
    TUMOURS,
    NoRoom,
    Store,
    carries,
    enter,
    looked_up,
    slot_of,
)

# A record with no cells says that its genotype has become the largest clone.
RECORD = np.dtype([("tumour", np.intp), ("slot", np.intp), ("cells", np.float64)])
MOST_STEPS = 10_000_000
# The mutants that a clone with this share of the cells could have are allowed for in a step.
_LARGE_SHARE = 0.05
# Drift and mutation count for so many times their rates in the length of a step.
_DRIFT, _MUTATION = 30.0, 3.0
# Scaling so few cells would add noise by rounding, so they take very short steps instead.
_FEW_CELLS = 20.0
# So many standard deviations from a size, or from extinction, a step cannot reach it.
_OUT_OF_REACH = 6.0
# A mutant is taken to arise late enough for its log growth to stay below this.
_STEEPEST = 25.0
# The numbers of a clone's keys in a step. Those of the passes of mutation come next.
_DIVIDING, _ROUNDING = 0, 1


class TooManySteps(Exception):
    """A tumour has taken MOST_STEPS, or its steps are too short to move its time."""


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
    store: Store,
    room: Array,
    records: Array,
) -> None:
    """Take the tumours from counts[TUMOURS] on to their `ends`, or to `limit` cells, or to none.

    A tumour's clones are the rows of `genotypes` and `sizes` from its `bounds`, and end up in
    `records`. The store starts empty. The slots of the living clones come first in `room`.
    """
    table, counts, supply = store.table, store.counts, store.rules.cumulative[-1]
    # The wild type is entered as its own child, so it takes any gene's word as its key.
    enter(store, np.int64(ROOT), np.int64(ROOT), np.int64(0))
    for tumour in range(counts[TUMOURS], len(seeds)):
        seed = seeds[tumour]
        count = _found(store, room, genotypes, sizes, bounds[tumour], bounds[tumour + 1])
        time, end, leader, is_detected = times[tumour], ends[tumour], -1, False
        for taken in range(MOST_STEPS + 1):
            cells, birth, variance, largest = _census(table, room, count)
            if count and largest != leader:
                leader = largest
                _record(records, counts, tumour, leader, 0.0)
            is_detected |= cells >= limit
            if not count or is_detected or time >= end:
                break
            death = math.log1p(cells / capacity) if capacity < math.inf else 1.0
            damping, gap = cells / (cells + capacity), math.log(limit / cells)
            advantage = _fittest(store, room, count, cells) - birth
            pace = max(advantage, math.sqrt(variance), _MUTATION * supply * birth)
            span = _step_length(cells, birth, death, damping, variance, pace, gap, step)
            first = -1.0
            if count == 1 and damping and cells * birth * supply * span < 1:
                due = time + _idle_time(_key(seed, -time), cells, birth, supply, capacity, limit)
                if due >= end:
                    time = end
                    continue
                if due > time:
                    time = max(np.floor(due / span) * span, time)
                    first = due - time
            following = min((np.floor(time / span) + 1) * span, end)
            span, time, key = following - time, following, _key(seed, following)
            if taken == MOST_STEPS or not span > 0:
                raise TooManySteps
            noise = (birth + death) / cells * span
            death, expected = _divide(key, table, room, count, cells, birth, death, damping, span)
            count = _mutate(key, store, room, count, cells, death, first / span)
            crowding = damping * span if cells > _FEW_CELLS else 0.0
            count, total = _crowd(key, table, room, count, expected, crowding, noise)
            # A Brownian bridge may have touched the limit within a short step.
            if count and span * birth <= step and gap < _OUT_OF_REACH * math.sqrt(noise):
                touched = math.exp(-2 * gap * math.log(limit / total) / noise)
                is_detected = uniform(key) < touched
        for place in range(count):
            clone = table[room[place]]
            _record(records, counts, tumour, room[place], clone.cells)
            clone.cells, clone.is_listed = 0.0, False
        times[tumour], detected[tumour] = time, is_detected
        counts[TUMOURS] += 1


@kernel
def _key(seed: Key, moment: float) -> Key:
    return subkey(seed, np.float64(moment).view(np.int64))


@kernel
def _found(store: Store, room: Array, genotypes: Array, sizes: Array, first: int, end: int) -> int:
    """Put in the clones that are viable, and give their number."""
    table, count = store.table, 0
    for row in range(first, end):
        slot: Index = np.int64(ROOT)
        for gene in range(genotypes.shape[1]):
            if genotypes[row, gene]:
                parent, slot = slot, slot_of(table, table[slot].key + store.rules.words[-1, gene])
                if not table[slot].key:
                    enter(store, slot, parent, gene)
        if table[slot].birth:
            table[slot].cells += sizes[row]
            if not table[slot].is_listed:
                table[slot].is_listed, room[count] = True, slot
                count += 1
    return count


@kernel
def _record(records: Array, counts: Array, tumour: int, slot: int, cells: float) -> None:
    if counts[RECORDS] == len(records):
        raise NoRoom
    record = records[counts[RECORDS]]
    record.tumour, record.slot, record.cells = tumour, slot, cells
    counts[RECORDS] += 1


@kernel
def _census(table: Array, room: Array, count: int) -> tuple[float, float, float, int]:
    """The cells, the mean and the variance of their rates of birth, and the largest clone."""
    cells = births = squares = 0.0
    largest = room[0]
    for place in range(count):
        clone = table[room[place]]
        cells += clone.cells
        births += clone.cells * clone.birth
        squares += clone.cells * clone.birth * clone.birth
        if clone.cells > table[largest].cells:
            largest = room[place]
    birth = births / cells
    return cells, birth, max(squares / cells - birth * birth, 0.0), largest


@kernel
def _fittest(store: Store, room: Array, count: int, cells: float) -> float:
    """The highest rate of birth among the clones, and the mutants that the large ones may have."""
    table, best = store.table, 0.0
    for place in range(count):
        parent = room[place]
        clone, is_large = table[parent], table[parent].cells >= _LARGE_SHARE * cells
        if is_large and not clone.best_child:
            for gene in range(len(store.present)):
                if store.rules.mutation[gene] and not carries(table, parent, gene):
                    slot = slot_of(table, clone.key + store.rules.words[-1, gene])
                    if not table[slot].key:
                        enter(store, slot, parent, gene)
                    clone.best_child = max(clone.best_child, table[slot].birth)
            clone.best_child = max(clone.best_child, clone.birth)
        best = max(best, clone.best_child if is_large else clone.birth)
    return best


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
    """`pace` is the quickest rate at which the clones' shares change, other than by drift.

    `damping` is the rate at which crowding undoes a change in the total, and `gap` is the log
    distance to the limit.
    """
    growth, turnover = birth - death, max(birth, death)
    if abs(growth) > damping * step / 4:
        pace += abs(growth) * (1 + damping)
    drift = _FEW_CELLS if damping and cells <= _FEW_CELLS else min(_DRIFT / cells, 1.0)
    # With powers of 2, steps end at the same moments under every treatment, and so share keys.
    span = math.exp2(np.floor(math.log2(step / max(pace, drift * turnover))))
    while span * turnover > step:
        rise = (max(growth, 0.0) + variance * span) * span * mean_exp(-damping * span)
        noise = (birth + death) / cells * span * mean_exp(-2 * damping * span)
        if rise + _OUT_OF_REACH * math.sqrt(noise) < gap:
            break
        span /= 2
    return span


@kernel
def _idle_time(
    key: Key, cells: float, birth: float, supply: float, capacity: float, limit: float
) -> float:
    """The wait for a lone clone's next mutant; 0 unless its size is settled, and out of danger."""
    settled = capacity * math.expm1(birth)
    sd = math.sqrt(birth * (settled + capacity))
    if abs(cells - settled) > 4 * sd or (_OUT_OF_REACH + 1) * sd > min(settled, limit - settled):
        return 0.0
    return -math.log(uniform(key)) / (settled * birth * supply)


@kernel
def _late_weight(z: float) -> float:
    """The weight of a clone's last size, against its first, in its mean size over a step.

    With the log growth z, this is unbiased both for the first cells and for a steady inflow. It is
    also the share of the step that is still to come, on average over the first cells' divisions.
    """
    return 1 / z - 1 / math.expm1(z) if abs(z) > 0.5 else 0.5 - z / 12


@kernel
def _divide(
    key: Key,
    table: Array,
    room: Array,
    count: int,
    cells: float,
    birth: float,
    death: float,
    damping: float,
    span: float,
) -> tuple[float, float]:
    """Let the cells divide and die. Give the step's rate of death, and the expected total."""
    selected = 0.0
    for place in range(count):
        clone = table[room[place]]
        selected += clone.cells * math.exp((clone.birth - birth) * span)
    # The log of the total relaxes towards what suits the mean fitness, which selection is raising.
    gain, crowding = math.log(selected / cells), damping * span
    change = mean_exp(-crowding) * ((birth - death) * span + 2 * _late_weight(-crowding) * gain)
    death = max(birth + (gain - change) / span, 0.0)
    for place in range(count):
        clone = table[room[place]]
        z, before = (clone.birth - death) * span, clone.cells
        mean, own = mean_exp(z), subkey(key + clone.key, np.int64(_DIVIDING))
        clone.cells = descendants(own, before, max(1 + z * mean, 0.0), clone.birth * span * mean)
        weight = _late_weight(z)
        clone.exposure = span * (before + weight * (clone.cells - before))
        clone.head_start = clone.exposure * span * weight
    return death, cells * math.exp(change)


@kernel
def _mutate(
    key: Key,
    store: Store,
    room: Array,
    count: int,
    cells: float,
    death: float,
    first: float,
) -> int:
    """Add what is left of the step's mutants, and give the number of clones.

    A few mutants are drawn one by one, and many are drawn gene by gene. Mutants mutate too, so the
    passes go on until no exposure is left. A lone clone may be known to have its `first` mutant at
    some share of the step; otherwise that is below 0.
    """
    table, rules, passes = store.table, store.rules, 0
    genes, supply, has_exposure = len(rules.mutation), rules.cumulative[-1], True
    while has_exposure:
        has_exposure, passes = False, passes + 1
        for place in range(count):
            parent = room[place]
            if not table[parent].exposure:
                continue
            divisions = table[parent].exposure * table[parent].birth
            # Mutants are taken to arise evenly over a span that gives them the right mean age.
            ages = 2 * table[parent].head_start / table[parent].exposure
            own = subkey(key + table[parent].key, _ROUNDING + passes)
            table[parent].exposure = table[parent].head_start = 0.0
            by_gene = first < 0 and divisions * supply > genes
            if by_gene:
                turns = genes
            else:
                turns = (first >= 0) + int(poisson(own, divisions * supply * min(1 - first, 1.0)))
            first = -1.0
            for turn in range(turns):
                gene = turn if by_gene else _drawn_gene(subkey(~own, turn), rules.cumulative)
                if not rules.mutation[gene] or carries(table, parent, gene):
                    continue
                slot = slot_of(table, table[parent].key + rules.words[-1, gene])
                if not table[slot].key:
                    enter(store, slot, parent, gene)
                child, factor = table[slot], 1.0
                if rules.first[gene] < rules.first[gene + 1]:
                    factor = looked_up(table, parent, rules, gene)
                if not child.birth:
                    continue
                longest = min(ages, _STEEPEST / max(child.birth - death, 0.0))
                z, births = (child.birth - death) * longest, child.birth * longest
                brood, fate = births * mean_exp(z), subkey(own, turn)
                if by_gene:
                    arrivals = divisions * rules.mutation[gene] * factor
                    left = left_of_many(fate, arrivals, births, brood)
                else:
                    left = left_of_one(fate, births / factor, math.log1p(brood))
                if left:
                    child.cells += left
                    weight = _late_weight(z)
                    exposure = longest * weight * min(left, cells)
                    child.exposure += exposure
                    child.head_start += exposure * longest * min(2 / 3 * weight, 0.5)
                    has_exposure = True
                    if not child.is_listed:
                        child.is_listed, room[count] = True, slot
                        count += 1
    return count


@kernel
def _drawn_gene(key: Key, cumulative: Array) -> int:
    gene, drawn = 0, uniform(key) * cumulative[-1]
    for column in range(len(cumulative) - 1):
        gene += cumulative[column] <= drawn
    return gene


@kernel
def _crowd(
    key: Key, table: Array, room: Array, count: int, expected: float, crowding: float, noise: float
) -> tuple[int, float]:
    """Damp the total's deviation, and drop the dead. Give the numbers of clones and of cells.

    The log deviation is an Ornstein-Uhlenbeck process. It is drawn given the Brownian motion that
    drives it, which has the variance `noise` and is the deviation without crowding.
    """
    total, scale, living = 0.0, 1.0, 0
    for place in range(count):
        total += table[room[place]].cells
    if total and crowding:
        kept = mean_exp(-crowding)
        sd = math.sqrt(noise * max(mean_exp(-2 * crowding) - kept * kept, 0.0))
        scale = math.exp(
            (kept - 1) * math.log(total / expected) + sd * normal(subkey(key, np.int64(0)))
        )
    for place in range(count):
        clone = table[room[place]]
        if crowding and clone.cells:
            rounding = uniform(subkey(key + clone.key, np.int64(_ROUNDING)))
            clone.cells = np.floor(clone.cells * scale + rounding)
        clone.is_listed, room[living] = clone.cells > 0, room[place]
        living += clone.is_listed
    return living, total * scale
