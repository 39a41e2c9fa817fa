import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.fitting.likelihoods.pairwise import AnyOrder, Pairwise
from scm_evam.fitting.optimiser import maximise
from scm_evam.model.genotypes import as_labels
from scm_evam.model.walks import ORDERS, hypertraps_from_parameters, parameter_count
from tests.support.models import names

sizes, seeds = st.integers(1, 6), st.integers(0, 10_000)


def random_cohort(genes, rng, density=None):
    present = rng.random((12, genes)) < (density or rng.uniform(0.1, 0.9))
    return Cohort.from_frame(pd.DataFrame(present, columns=names(genes)))


def check_gradient(likelihood, parameters, counts):
    def value(point):
        return likelihood(point, counts)[0]

    steps = 1e-5 * np.eye(len(parameters))
    expected = [(value(parameters + step) - value(parameters - step)) / 2e-5 for step in steps]
    assert likelihood(parameters, counts)[1] == pytest.approx(expected, abs=1e-6)


@given(st.sampled_from([1, 2, 5, 70, 130]), seeds)
def test_down_sets_hold_every_subset_and_every_step_once(genes, seed):
    cohort = random_cohort(genes, np.random.default_rng(seed), min(0.5, 3 / genes))
    sets = DownSets.of(cohort.genotypes, "MHN")
    listed = [frozenset(np.flatnonzero(row)) for row in sets.genotypes()]
    samples = [frozenset(np.flatnonzero(row)) for row in cohort.genotypes]
    subsets = {
        frozenset(subset)
        for sample in samples
        for size in range(len(sample) + 1)
        for subset in itertools.combinations(sample, size)
    }
    assert len(listed) == len(subsets) and set(listed) == subsets
    assert [listed[place] for place in sets.observed] == samples
    steps = list(zip(sets.source, sets.gene, sets.target, strict=True))
    assert len(set(steps)) == len(steps) == sum(map(len, subsets))
    assert all(x < y and listed[x] | {gene} == listed[y] for x, gene, y in steps)


@given(sizes, seeds, st.booleans())
def test_hazards_match_the_chain_and_finite_differences(genes, seed, observation):
    rng = np.random.default_rng(seed)
    cohort = random_cohort(genes, rng)
    logs = rng.normal(size=(genes, genes + observation))
    model = se.mhn(
        pd.DataFrame(logs[:, :genes].T, cohort.genes, cohort.genes),
        pd.Series(logs[:, -1], cohort.genes) if observation else None,
    )
    frequencies = se.compile(model).frequencies()
    chances = [frequencies[label] for label in as_labels(cohort.genotypes, cohort.genes)]
    likelihood = Pairwise(DownSets.of(cohort.genotypes, "MHN"), sampled=True)
    assert likelihood(logs.ravel(), cohort.counts)[0] == pytest.approx(
        cohort.counts @ np.log(chances), rel=1e-10
    )
    check_gradient(likelihood, logs.ravel(), cohort.counts)


@pytest.mark.parametrize("order", [*ORDERS, "pairwise"])
@pytest.mark.parametrize("genes", [1, 2, 4, 5])
def test_walks_match_the_chain_and_finite_differences(genes, order):
    rng = np.random.default_rng(genes)
    cohort = random_cohort(genes, rng, 0.6)
    sets = DownSets.of(cohort.genotypes, "HyperTraPS")
    if order == "pairwise":
        order, likelihood = 2, Pairwise(sets, sampled=False)
    else:
        likelihood = AnyOrder(sets, order)
    parameters = rng.normal(size=parameter_count(genes, order))
    hits = se.compile(hypertraps_from_parameters(cohort.genes, parameters, order, None)).hitting()
    visits = [hits[label] for label in as_labels(cohort.genotypes, cohort.genes)]
    assert likelihood(parameters, cohort.counts)[0] == pytest.approx(cohort.counts @ np.log(visits))
    check_gradient(likelihood, parameters, cohort.counts)


@given(seeds)
def test_the_optimiser_meets_the_conditions_of_a_lasso(seed):
    rng = np.random.default_rng(seed)
    design, response = rng.normal(size=(30, 12)) + rng.normal(size=(30, 1)), rng.normal(size=30)
    penalty = rng.uniform(0, 6, 12) * (np.arange(12) > 1)

    def fit(x):
        residual = response - design @ x
        return -residual @ residual / 2, design.T @ residual

    best = maximise(fit, np.zeros(12), penalty, np.full(12, 1 / 60), 1e-12)
    slope, zero = fit(best.point)[1], best.point == 0
    assert best.converged
    assert slope[~zero] == pytest.approx((penalty * np.sign(best.point))[~zero], abs=1e-4)
    assert (np.abs(slope[zero]) <= penalty[zero] + 1e-4).all()


def test_the_optimiser_owns_up_when_it_cannot_climb():
    def misleading(x):
        return -float(x @ x), np.ones(2)

    assert not maximise(misleading, np.zeros(2), np.zeros(2), np.ones(2), 1e-9).converged
