"""Random models of every family."""

import itertools

import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam.model.walks import hypertraps_from_parameters

TIMED = ["cbn", "hesbcn", "mhn", "omhn", "landscape", "mhn in classes", "hesbcn in stages"]
LAWS = {
    "classes": se.SamplingLaw([0.85, 0.15], [0.4, 4.4]),
    "stages": se.SamplingLaw([0.3, 0.7], [2.0, 0.5], 3),
}
STEPPED = ["hyperhmm", "hypertraps"]
UNTIMED = ["ot", "oncobn"]
KINDS = TIMED + STEPPED + UNTIMED
FAMILIES = [kind for kind in KINDS if " in " not in kind]


def names(count):
    return list("ABCDEFGHIJKL"[:count]) if count <= 12 else [f"G{i}" for i in range(count)]


def subsets(genes):
    return [
        subset for size in range(len(genes) + 1) for subset in itertools.combinations(genes, size)
    ]


def random_dag(genes, rng, most_parents):
    """Parents for each gene. The order of the genes is not a causal order."""
    order = [genes[i] for i in rng.permutation(len(genes))]
    parents = {}
    for position, gene in enumerate(order):
        count = rng.integers(min(position, most_parents) + 1)
        parents[gene] = [order[i] for i in rng.choice(position, count, replace=False)]
    return {gene: parents[gene] for gene in genes}


def random_mhn(genes, rng, observed=False, density=1.0):
    size = len(genes)
    kept = (rng.random((size, size)) < density) | np.eye(size, dtype=bool)
    log_theta = pd.DataFrame(rng.normal(size=(size, size)) * kept, index=genes, columns=genes)
    effects = rng.normal(size=size) * 0.5 * (rng.random(size) < density)
    return se.mhn(log_theta, pd.Series(effects, index=genes) if observed else None)


def sampled_by(model, law):
    return se.SCM(model.natural, se.Timed(sampling_law=law), model.family)


def random_model(family, count, seed):
    family, _, law = family.partition(" in ")
    if law:
        return sampled_by(random_model(family, count, seed), LAWS[law])
    rng = np.random.default_rng(seed)
    genes = names(count)
    if family in ("mhn", "omhn"):
        return random_mhn(genes, rng, observed=family == "omhn")
    if family == "landscape":
        fitness = {x: 1 + 0.1 * len(x) + rng.uniform(0, 0.2) for x in subsets(genes)}
        return se.landscape(fitness, scale=10.0, genes=genes)
    if family == "hypertraps":  # With the mechanisms that a fit has.
        weights = rng.dirichlet(np.ones(count + 1))
        return hypertraps_from_parameters(genes, rng.normal(size=count**2), 2, weights)
    if family == "hyperhmm":
        transitions = []
        for x in subsets(genes)[:-1]:
            absent = [gene for gene in genes if gene not in x]
            weights = rng.dirichlet(np.ones(len(absent)))
            transitions += [(x, (*x, g), w) for g, w in zip(absent, weights, strict=True)]
        return se.hyperhmm(transitions, rng.dirichlet(np.ones(count + 1)), genes)
    parents = random_dag(genes, rng, 1 if family == "ot" else 3)
    low, high = (0.1, 0.9) if family in UNTIMED else (1 / 3, 3)
    values = {gene: rng.uniform(low, high) for gene in genes}
    if family in ("ot", "cbn"):
        return getattr(se, family)(parents, values)
    choices = ["AND", "OR"] if family == "oncobn" else ["AND", "OR", "XOR"]
    relations = {gene: str(rng.choice(choices)) for gene in genes if len(parents[gene]) > 1}
    return getattr(se, family)(parents, values, relations)
