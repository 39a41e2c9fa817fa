"""The kernels of the likelihood, over the arrays of `DownSets`.

In order of key, a genotype's parent is the latest one with a gene fewer. So the rates of a pairwise
model need one row for each depth, which stays in the cache however many genotypes there are.
"""

import numpy as np

from scm_evam.engine.exact.sweeps import Array, sweep, sweep_back
from scm_evam.engine.jit import kernel


@kernel
def both_passes(
    origins: Array,
    first: Array,
    target: Array,
    rate: Array,
    leaving: Array,
    seen: Array,
    shares: Array,
    speeds: Array,
    sample: Array,
    place: Array,
    weight: Array,
    counts: Array,
    chances: Array,
    found: Array,
    p: Array,
    v: Array,
) -> float:
    """Σ count · log(chance) over the samples, whose `chances` are summed from their Readings.

    `found` gets the expected number of samples at each genotype.

    `leaving` includes `seen`, the rate of being sampled. In the class of tumours with `shares[c]`
    that rate is multiplied by `speeds[c]`, and must be passed once for each stage. `p` and `v` have
    a row for each stage of each class.

    Leaves p, the sweep from the `origins`, and v, the derivative by the flow into each genotype.
    So a step from x to y is taken by Σ p(x) · rate · v(y) of the samples, over the rows, and the
    derivative by leaving(x) is -Σ p(x) · v(x).
    """
    stages, size = len(p) // len(shares), len(leaving)
    divisor, sampled, worth = np.empty(p.shape), np.zeros(size), np.zeros(size)
    for row in range(len(p)):
        speed, earlier = speeds[row // stages], (row % stages > 0) * speeds[row // stages]
        for x in range(size):
            divisor[row, x] = leaving[x] + (speed - 1) * seen[x]
            p[row, x] = earlier * seen[x] * p[row - 1, x] if earlier else 0.0
        if not earlier:
            for x in origins:
                p[row, x] = 1.0
        sweep(first, target, rate, divisor[row], p[row])
        if (row + 1) % stages == 0:
            ending = shares[row // stages] * speed
            for x in range(size):
                sampled[x] += ending * seen[x] * p[row, x]
    for k in range(len(sample)):
        chances[sample[k]] += weight[k] * sampled[place[k]]
    for k in range(len(sample)):
        if counts[sample[k]] > 0:
            worth[place[k]] += counts[sample[k]] * weight[k] / chances[sample[k]]
    for x in range(size):
        found[x] = worth[x] * sampled[x]
    for row in range(len(p) - 1, -1, -1):
        speed, share = speeds[row // stages], shares[row // stages]
        is_last = (row + 1) % stages == 0
        for x in range(size):
            v[row, x] = speed * seen[x] * (share * worth[x] if is_last else v[row + 1, x])
        sweep_back(first, target, rate, divisor[row], v[row])
    total = 0.0
    for k in range(len(counts)):
        if counts[k] > 0:
            total += counts[k] * np.log(chances[k])
    return total


@kernel
def slopes(first: Array, target: Array, p: Array, v: Array) -> tuple[Array, Array]:
    """From both passes, the derivatives by the rate of each step and by that of leaving."""
    by_step, by_leaving = np.zeros(len(target)), np.zeros(p.shape[1])
    for row in range(len(p)):
        for x in range(p.shape[1]):
            here = p[row, x]
            by_leaving[x] -= here * v[row, x]
            for step in range(first[x], first[x + 1]):
                by_step[step] += here * v[row, target[step]]
    return by_step, by_leaving


@kernel
def exponentiate(logs: Array, factors: Array, rates: Array) -> None:
    """Put the base rates in `rates[0]`, and in `factors` what each gene multiplies the rates by."""
    for acting in range(logs.shape[0]):
        factors[acting, len(logs)] = 1.0  # The last call may have been an oMHN's.
        for k in range(logs.shape[1]):
            factors[acting, k] = np.exp(logs[acting, k]) if logs[acting, k] else 1.0
        rates[0, acting] = factors[acting, acting]
        factors[acting, acting] = 0.0


@kernel
def pairwise_rates(
    depth: Array,
    last: Array,
    first: Array,
    gene: Array,
    cut: int,
    factors: Array,
    rates: Array,
    rate: Array,
    leaving: Array,
    seen: Array,
) -> None:
    """The rate of each step, and each genotype's total and its rate of being observed."""
    genes, width = factors.shape
    for x in range(len(depth)):
        level, total = depth[x], 0.0
        if x == 0:
            for k in range(width):
                total += rates[0, k]
        else:
            above, gained = np.uint32(level - 1), last[x]
            for k in range(width):
                value = rates[above, k] * factors[gained, k]
                rates[level, k] = value
                total += value
        for step in range(first[x], first[x + 1]):
            rate[step] = rates[level, gene[step]]
        if level == cut:
            total = rates[level, genes]
        leaving[x] = total + (level == genes and total == 0)  # A walk ends with all the genes.
        seen[x] = rates[level, genes] if rates[0, genes] else leaving[x]


@kernel
def pairwise_gradient(
    depth: Array,
    last: Array,
    first: Array,
    target: Array,
    gene: Array,
    cut: int,
    factors: Array,
    rates: Array,
    leaving: Array,
    found: Array,
    p: Array,
    v: Array,
    gradient: Array,
) -> None:
    """The derivative by each log effect, where `found` counts the samples at each genotype."""
    genes, width = factors.shape
    sums, by_gene = np.zeros(rates.shape), np.zeros(factors.shape)
    added = np.zeros(len(rates), dtype=np.uint32)
    is_walk = rates[0, genes] == 0
    for x in range(len(depth)):
        level = depth[x]
        slope = is_walk * found[x] / leaving[x]
        for row in range(len(p)):
            slope -= p[row, x] * v[row, x]
        slope *= level != cut
        if x == 0:
            for k in range(width):
                sums[0, k] = slope * rates[0, k]
        else:
            above, gained = np.uint32(level - 1), last[x]
            added[level] = gained
            for k in range(width):
                value = rates[above, k] * factors[gained, k]
                rates[level, k] = value
                sums[level, k] = slope * value
        sums[level, genes] += found[x] * (level != cut)
        for row in range(len(p)):
            here = p[row, x]
            for step in range(first[x], first[x + 1]):
                sums[level, gene[step]] += here * rates[level, gene[step]] * v[row, target[step]]
        hand_on(level, depth[x + 1] if x + 1 < len(depth) else 1, added, sums, by_gene)
    for acting in range(genes):
        for k in range(gradient.shape[1]):
            gradient[acting, k] = sums[0, k] if k == acting else by_gene[acting, k]


@kernel
def hand_on(level: int, following: int, added: Array, sums: Array, by_gene: Array) -> None:
    """Close the levels that the `following` genotype does not descend from.

    A gene acts on the genotypes that descend from where it was `added`. `sums[level]` gathers their
    derivatives, and goes to that gene and to the level above once the last of them is done.
    """
    for back in range(np.int64(level) - np.int64(following) + 1):
        done, above = np.uint32(level - back), np.uint32(level - back - 1)
        gained = added[done]
        for k in range(sums.shape[1]):
            sums[above, k] += sums[done, k]
            by_gene[gained, k] += sums[done, k]


@kernel
def reweigh(first: Array, target: Array, weight: Array, p: Array, v: Array) -> None:
    """The M step: each weight becomes the share of the samples leaving its row that take it."""
    for x in range(len(p)):
        total = 0.0
        for step in range(first[x], first[x + 1]):
            weight[step] *= v[target[step]]
            total += weight[step]
        scale = 1 / total if total > 0 and p[x] > 0 else 0.0
        for step in range(first[x], first[x + 1]):
            share = weight[step] * scale
            weight[step] = share if share > 1e-25 else 0.0  # Products would be denormal, and slow.
