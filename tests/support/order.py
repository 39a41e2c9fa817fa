"""Slow, plain twins of the likelihoods of trees and pairs, written from their definitions."""

import itertools
from functools import cache

import numpy as np
from scipy.linalg import expm

import scm_evam as se


def rate(model, genotype, gene):
    mechanism = model.mechanisms[gene]
    present = np.array([[parent in genotype for parent in mechanism.parents]], dtype=bool)
    return float(mechanism.propensity(present)[0])


def tree_chance(model, tree):
    """Under Exp(1). A tree of single mutations is the set of the paths to its nodes."""

    @cache
    def spent(paths):
        leaving = sum(
            rate(model, path, gene)
            for path in paths | {()}
            for gene in model.genes
            if gene not in path and (*path, gene) not in paths
        )
        leaves = paths - {path[:-1] for path in paths}
        inflow = sum(spent(paths - {leaf}) * rate(model, leaf[:-1], leaf[-1]) for leaf in leaves)
        return (inflow if paths else 1) / (1 + leaving)

    total = 0.0
    for drivers in itertools.product(*map(itertools.permutations, tree.drivers)):
        lineages = []
        for parent, own in zip(tree.parents, drivers, strict=True):
            lineages.append((*(lineages[parent] if parent >= 0 else ()), *own))
        paths = frozenset(path[: k + 1] for path in lineages for k in range(len(path)))
        if len(paths) == sum(map(len, drivers)):
            total += spent(paths)
    return total


def pair_chances(model, pairs):
    """From the whole generator: exp(Qt), or (I − Q)⁻¹ without a time."""
    count = len(model.genes)
    generator = np.zeros((1 << count, 1 << count))
    for x, (bit, gene) in itertools.product(range(1 << count), enumerate(model.genes)):
        if not x >> bit & 1:
            genotype = [name for k, name in enumerate(model.genes) if x >> k & 1]
            generator[x, x | 1 << bit] = rate(model, genotype, gene)
    generator -= np.diag(generator.sum(axis=1))
    untimed, bits = np.linalg.inv(np.eye(1 << count) - generator), 1 << np.arange(count)
    listed = zip(pairs.before @ bits, pairs.after @ bits, pairs.times, strict=True)
    return np.array([(untimed if np.isnan(t) else expm(generator * t))[a, b] for a, b, t in listed])


def trees_of(genes, *shapes):
    """A patient for each shape, which lists the parent and the drivers of each clone."""
    trees = [
        se.Tree(str(k), str(k), tuple(p for p, _ in shape), tuple(tuple(d) for _, d in shape))
        for k, shape in enumerate(shapes)
    ]
    return se.Trees(tuple(genes), trees)
