"""The kernels of the likelihood, over the arrays of `DownSets`.

In order of key, a genotype's parent is the latest one with a gene fewer. So the rates of a pairwise
model need one row for each depth, which stays in the cache however many genotypes there are.
"""

import numpy as np

from scm_evam.engine.exact.sweeps import Array, sweep, sweep_back
from scm_evam.engine.jit import kernel


@kernel
def both_passes(
    first: Array,
    target: Array,
    rate: Array,
    leaving: Array,
    seen: Array,
    observed: Array,
    counts: Array,
    p: Array,
    v: Array,
) -> float:
    """Σ count · log(p · seen) over the samples, where p is the sweep from the wild type.

    Leaves p, and v, the derivative by the flow into each genotype. So a step from x to y is taken
    by p(x) · rate · v(y) of the samples, and the derivative by leaving(x) is -p(x) · v(x).
    """
    for x in range(len(p)):
        p[x] = v[x] = 0.0
    p[0] = 1.0
    sweep(first, target, rate, leaving, p)
    total = 0.0
    for sample in range(len(observed)):
        if counts[sample] > 0:
            x = observed[sample]
            total += counts[sample] * np.log(p[x] * seen[x])
            v[x] = counts[sample] / p[x]
    sweep_back(first, target, rate, leaving, v)
    return total


@kernel
def exponentiate(logs: Array, factors: Array, rates: Array) -> None:
    """Put the base rates in `rates[0]`, and in `factors` what each gene multiplies the rates by."""
    for acting in range(logs.shape[0]):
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
        leaving[x] = total + (level == genes and total == 0)  # A walk ends with all the genes.
        seen[x] = rates[level, genes] if rates[0, genes] else leaving[x]


@kernel
def pairwise_gradient(
    depth: Array,
    last: Array,
    first: Array,
    target: Array,
    gene: Array,
    factors: Array,
    rates: Array,
    leaving: Array,
    found: Array,
    p: Array,
    v: Array,
    gradient: Array,
) -> None:
    """The derivative by each log effect, where `found` counts the samples at each genotype.

    A gene acts on the genotypes that descend from where it was added. `sums[level]` gathers their
    derivatives by the log rates, and is handed on when the last of them is done.
    """
    genes, width = factors.shape
    sums, by_gene = np.zeros(rates.shape), np.zeros(factors.shape)
    added = np.zeros(len(rates), dtype=np.uint32)
    is_walk = rates[0, genes] == 0
    for x in range(len(depth)):
        level = depth[x]
        slope = is_walk * found[x] / leaving[x] - p[x] * v[x]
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
        sums[level, genes] += found[x]
        for step in range(first[x], first[x + 1]):
            sums[level, gene[step]] += p[x] * rates[level, gene[step]] * v[target[step]]
        following = depth[x + 1] if x + 1 < len(depth) else 1
        for back in range(np.int64(level) - np.int64(following) + 1):
            done, above = np.uint32(level - back), np.uint32(level - back - 1)
            gained = added[done]
            for k in range(width):
                sums[above, k] += sums[done, k]
                by_gene[gained, k] += sums[done, k]
    for acting in range(genes):
        for k in range(gradient.shape[1]):
            gradient[acting, k] = sums[0, k] if k == acting else by_gene[acting, k]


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
