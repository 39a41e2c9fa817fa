import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

import scm_evam as se
from scm_evam.model.genotypes import all_genotypes
from tests.support.schedules import seeds

LANDSCAPES = ["cbn", "hesbcn", "rmf", "nk", "epistatic"]


def selection_coefficients(truth):
    """Of every step between two viable genotypes."""
    table = truth.natural["fitness"]
    for column in range(len(truth.genes)):
        before = table.genotypes[~table.genotypes[:, column]]
        after = before | (np.arange(len(truth.genes)) == column)
        ratios = table.propensity(after) / table.propensity(before)
        yield ratios[ratios > 0] - 1


@pytest.mark.parametrize("kind", LANDSCAPES)
@settings(max_examples=6)
@given(seed=seeds)
def test_selection_is_weak_and_cohorts_are_neither_wild_type_nor_saturated(kind, seed):
    truth = se.random_truth(kind, 9, seed)
    assert np.abs(np.concatenate([*selection_coefficients(truth)])).max() < 0.06
    mutations = se.sample(truth, 4000).sum(axis=1)
    assert (mutations == 0).mean() < 0.45
    assert (mutations == 9).mean() < 0.35
    assert truth == se.random_truth(kind, 9, seed)


@pytest.mark.parametrize("kind", LANDSCAPES)
@pytest.mark.parametrize("time", [None, 1, stats.uniform(0, 2)])
def test_samples_are_halfway_through_their_walk(kind, time):
    truth = se.random_truth(kind, 6, 3, time)
    sampled, ended = (se.sample(truth, 20_000, time=t).sum(axis=1).mean() for t in (time, 1e9))
    assert sampled == pytest.approx(ended / 2, rel=0.03)
    assert ended > 1.9


@pytest.mark.parametrize("kind", ["cbn", "hesbcn"])
def test_each_gene_of_a_restricted_truth_has_one_rate_from_a_third_to_3(kind):
    for steps in filter(len, selection_coefficients(se.random_truth(kind, 9, 0))):
        assert np.ptp(steps) < 1e-12
        assert 1 / 3 <= steps[0] / 0.006 <= 3


def test_in_an_nk_truth_the_wild_type_is_the_least_fit():
    assert se.random_truth("nk", 7, 0).natural["fitness"].values.argmin() == 0


@pytest.mark.parametrize("kind", ["mhn", "dense_mhn", "omhn"])
def test_networks_have_the_stated_effects_and_usable_cohorts(kind):
    truths = [se.random_truth(kind, 9, seed) for seed in range(10)]
    graphs = [truth.natural.values() for truth in truths]
    share = np.mean([len(rule.parents) / 8 for rules in graphs for rule in rules])
    assert share == pytest.approx(1 if kind == "dense_mhn" else 0.2, abs=0.05)
    assert all((truth.clock.observation is not None) == (kind == "omhn") for truth in truths)
    assert all(1.4 < se.sample(truth, 2000).sum(axis=1).mean() < 4.7 for truth in truths)


def test_an_epistatic_truth_has_effects_of_pairs_and_of_no_triples():
    table = se.random_truth("epistatic", 3, 0).natural["fitness"]
    cube = np.log(table.propensity(all_genotypes(3))).reshape(2, 2, 2)
    pair = np.diff(np.diff(cube, axis=0), axis=1).ravel()
    assert pair[0] == pytest.approx(pair[1])
    assert abs(pair[0]) > 1e-5


def test_too_many_genes_are_refused():
    with pytest.raises(se.TooLargeError, match="up to 16 genes"):
        se.random_truth("rmf", 40)
