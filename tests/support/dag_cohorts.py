"""Cohorts for the fitters of the DAG families, and slow likelihoods to check them by."""

import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam.model.genotypes import all_genotypes


def misreadings(seen, hidden, positive, negative):
    """P(each row of `seen` | each row of `hidden`)."""
    chances = np.array([[1 - positive, positive], [negative, 1 - negative]])
    return chances[hidden[None].astype(int), seen[:, None].astype(int)].prod(axis=2)


def read_frequencies(model, seen, positive, negative):
    """The chance of reading each row, from the compiled chain."""
    hidden = all_genotypes(len(model.genes))
    frequencies = se.compile(model).frequencies().at(hidden)
    return misreadings(seen, hidden, positive, negative) @ frequencies


def chain_log_likelihood(model, table, positive, negative):
    seen, counts = np.unique(table[list(model.genes)].to_numpy(), axis=0, return_counts=True)
    return counts @ np.log(read_frequencies(model, seen, positive, negative))


def simulated(model, samples, seed, positive=0.0, negative=0.0):
    rng = np.random.default_rng(seed)
    rows = all_genotypes(len(model.genes))
    chosen = rng.choice(len(rows), samples, p=read_frequencies(model, rows, positive, negative))
    return pd.DataFrame(rows[chosen].astype(int), columns=list(model.genes))


def sparse_table(samples, genes, seed, most=0.2):
    """Genes that are correlated through the age of the tumour alone."""
    rng = np.random.default_rng(seed)
    chances = rng.random((samples, 1)) * rng.uniform(most / 4, most, genes)
    return pd.DataFrame(rng.random((samples, genes)) < chances).add_prefix("G").astype(int)


def parents_of(model):
    return {gene: set(mechanism.needs) for gene, mechanism in model.natural.items()}


def values_of(model):
    return {gene: mechanism.value for gene, mechanism in model.natural.items()}


def rules_of(model):
    return {gene: (set(one.needs), one.relation) for gene, one in model.natural.items()}
