"""The likelihood that CBN and H-ESBCN share."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.cbn.kernels import chain_of, evaluate
from scm_evam.fitting.cbn.lattice import Lattice, widened
from scm_evam.fitting.cbn.rates import values_of
from scm_evam.fitting.likelihoods.downsets import subset_masks
from scm_evam.model.relations import RELATIONS
from tests.support.dag_cohorts import misreadings, sparse_table
from tests.support.models import random_model

CASES = st.integers(1, 7), st.integers(0, 1000), st.sampled_from([1, 30, 128])


def case(genes, seed, room):
    """A model, a cohort, its lattice of about `room` genotypes, and the likelihood on that."""
    model = random_model("hesbcn", genes, seed)
    cohort = Cohort.from_frame(sparse_table(30, genes, seed, 0.5))
    lattice = Lattice.of(cohort, widened(subset_masks(cohort.genotypes, 128), genes, room))
    rules = model.natural.values()
    parents = [sum(1 << model.genes.index(gene) for gene in rule.needs) for rule in rules]
    structure = np.array([parents, [RELATIONS.index(rule.relation) for rule in rules]])
    chain = chain_of(structure, lattice.genotypes, lattice.gaining)

    def likelihood(values):
        gradient = np.empty(genes + 1)
        return evaluate(tuple(lattice), chain, values, gradient, np.empty(len(chain[0]))), gradient

    return model, cohort, lattice, likelihood


@given(*CASES, st.floats(0.001, 0.45))
def test_likelihood_is_that_of_the_compiled_chain_on_the_lattice(genes, seed, room, error):
    model, cohort, lattice, likelihood = case(genes, seed, room)
    hidden = (lattice.genotypes[:, None] >> np.arange(genes) & 1).astype(bool)
    frequencies = se.compile(model).frequencies().at(hidden)
    chances = misreadings(cohort.genotypes, hidden, error, error) @ frequencies
    values = np.array([*(rule.value for rule in model.natural.values()), error / (1 - error)])
    assert likelihood(values)[0] == pytest.approx(cohort.counts @ np.log(chances), rel=1e-11)


@given(st.integers(1, 8), st.integers(0, 1000))
def test_the_down_sets_are_every_subset_of_every_sample(genes, seed):
    samples = sparse_table(5, genes, seed, 0.9).to_numpy(bool)
    masks = samples @ (1 << np.arange(genes))
    below = [mask for mask in range(1 << genes) if (masks & mask == mask).any()]
    assert subset_masks(samples, len(below)).tolist() == below
    assert subset_masks(samples, len(below) - 1) is None


@given(*CASES)
def test_gradient_matches_finite_differences(genes, seed, room):
    *_, likelihood = case(genes, seed, room)
    angles = np.random.default_rng(seed).uniform(0.1, 1.3, genes + 1)
    values, slopes = values_of(angles, 0.7)
    differences = [
        (
            likelihood(values_of(angles + step, 0.7)[0])[0]
            - likelihood(values_of(angles - step, 0.7)[0])[0]
        )
        / 2e-6
        for step in 1e-6 * np.eye(genes + 1)
    ]
    assert likelihood(values)[1] * slopes == pytest.approx(differences, rel=1e-5, abs=1e-5)
