"""Likelihoods and fits with losses, against dense exponentials and HyperMk's own values."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.linalg import expm

import scm_evam as se
from scm_evam.fitting.reversible.forest import Forest, Pruning
from scm_evam.fitting.reversible.posterior import Posterior
from scm_evam.model.reversible import from_rate_matrix
from tests.support.losses import LosingReference, with_random_losses
from tests.support.models import random_model
from tests.support.schedules import seeds

PARENTS, TIPS = [-1, 0, 0, 1, 1, 1, 2, 2], [3, 4, 5, 6, 7]
TRUTH = se.reversible(
    se.SCM({"A": se.Hazards(0.0), "B": se.Hazards(-1.5, ("A",), (2.0,))}), {"A": 0.5, "B": 1.0}
)


def random_case(seed):
    """A model, the dense twin's matrix and its row of a genotype, and a tree with a polytomy."""
    rng = np.random.default_rng(seed)
    model = with_random_losses(random_model("mhn", 3, seed), rng)
    twin, genes = LosingReference(model), model.genes[::-1]
    lengths = 10 ** rng.uniform(-2, 2, 8) * (np.arange(8) != 3)
    tree = se.Phylogeny(genes, PARENTS, lengths, list("01234567"), TIPS, rng.random((5, 3)) < 0.5)

    def row(present):
        return twin.index[frozenset(itertools.compress(genes, present))]

    return model, twin.matrices([])[1], row, tree


@settings(max_examples=8)
@given(seeds)
def test_pruning_equals_the_sum_over_all_ancestors(seed):
    model, q, row, tree = random_case(seed)
    steps, total = [expm(q * length) for length in tree.lengths], 0
    for ancestors in itertools.product(range(8), repeat=2):
        states = [row([0, 0, 0]), *ancestors, *map(row, tree.states)]
        total += np.prod([steps[n][states[PARENTS[n]], states[n]] for n in range(1, 8)])
    assert np.exp(se.log_likelihood(model, tree).item()) == pytest.approx(
        total, rel=1e-7, abs=1e-25
    )


@pytest.mark.parametrize("last", [0.5, np.nan])
def test_a_pair_has_its_entry_of_the_exponential_or_of_the_resolvent(last):
    model, q, row, tree = random_case(1)
    before, after, times = tree.states, tree.states[::-1], [0.5, 2, 30, 0.5, last]
    pairs = se.Pairs(tree.genes, before, after, times, list("abcde"))
    steps = [np.linalg.inv(np.eye(9) - q) if np.isnan(t) else expm(q * t) for t in times]
    expected = [step[row(x), row(y)] for step, x, y in zip(steps, before, after, strict=True)]
    assert np.exp(se.log_likelihood(model, pairs).to_numpy()) == pytest.approx(expected)


def test_the_gradient_matches_differences():
    forest, rng = Forest.of_phylogeny(random_case(0)[3]), np.random.default_rng(0)
    rates = np.exp(rng.normal(size=(8, 3)))
    nudge = 1e-5 * rates * rng.normal(size=rates.shape)
    above, below = (Pruning(forest, rates + sign * nudge).log_likelihood for sign in (1, -1))
    gradient, spent = Pruning(forest, rates).gradient()
    assert (gradient * nudge).sum() == pytest.approx((above - below) / 2, rel=1e-5)
    assert spent.sum() == pytest.approx(forest.lengths.sum())


def test_hypermks_five_likelihoods(shared):
    folder = shared / "data" / "order"
    cohort = se.read_cohort(shared / "data" / "cohorts" / "ovarian_cgh.csv")
    tree = folder / "phylogeny" / "tb_pruned.nwk", folder / "phylogeny" / "tb_tips.csv"
    drugs = se.read_phylogeny(*tree, time_scale=1000)
    results = json.loads((folder / "baselines.json").read_text())["hypermk"]["results"]
    assert len(results) == 5
    for result in results:
        genes = result["genes"]
        rates = np.loadtxt(folder / "hypermk" / f"{result['name']}.Q.csv", delimiter=",")
        if "constant" in result:  # Each sample of a cohort is the wild type after a time of 1.
            after = cohort[genes].to_numpy(bool)
            data = se.Pairs(
                genes, after & False, after, np.ones(len(after)), map(str, cohort.index)
            )
        else:
            data = drugs.of_genes(genes).phylogeny
        found = se.log_likelihood(from_rate_matrix(genes, rates), data).sum()
        assert found + result.get("constant", 0) == pytest.approx(result["tool_loglik"], abs=1e-4)


def test_draws_have_the_moments_of_a_skewed_posterior():
    """Two events in a time of 1, under a flat prior: a Gamma(2) rate, of mean and variance 2."""
    posterior = Posterior(
        lambda x: ((2 * x - np.exp(x)).sum(), 2 - np.exp(x)), np.zeros(8), np.full(8, 100.0)
    )
    mode = posterior.mode(np.zeros(8), np.eye(8), 1e-8).point
    rates = np.exp(posterior.draws(mode, 600, np.random.default_rng(0)))
    assert np.exp(mode) == pytest.approx(2, abs=0.01)
    assert rates.mean() == pytest.approx(2, abs=0.1) and rates.var() == pytest.approx(2, abs=0.35)


def test_timed_pairs_give_back_the_rates_and_an_interval_around_the_effect():
    fitted = se.fit(se.sample_pairs(TRUTH, 3000, time=0.5), "reversible", members=20)
    assert fitted.losses["A"].log_rate == pytest.approx(np.log(0.5), abs=0.3)
    assert fitted.natural["B"].log_effects == pytest.approx((2,), abs=0.5)
    assert fitted.clock.sampling_law.mean == pytest.approx(1, abs=0.2)
    effect, row = se.rank(TRUTH, time=1)["effect"]["A"], se.rank(fitted, time=1).loc["A"]
    assert row["low"] < effect < row["high"] < row["low"] + 0.25


def test_a_ranking_does_not_depend_on_the_unit_of_time():
    tree = random_case(2)[3]
    tree = replace(tree, lengths=tree.lengths.clip(0.1, 2))
    trees = tree, replace(tree, lengths=365 * tree.lengths)
    fits = (se.fit(se.Pairs.from_phylogeny(one), "reversible", members=0) for one in trees)
    years, days = map(se.rank, fits)
    assert years["value"].to_dict() == pytest.approx(days["value"].to_dict(), rel=1e-4)
    assert years.attrs["best_target"] is None


def test_data_that_cannot_tell_the_rates_are_refused():
    with pytest.raises(se.InputError, match="one phylogeny"):
        se.fit(se.sample(TRUTH, 50), "reversible")
    with pytest.raises(se.InputError, match="the time between each pair"):
        se.fit(se.sample_pairs(TRUTH, 50), "reversible")
    many = se.sample_pairs(se.reversible(random_model("mhn", 11, 0), {"A": 1}), 20, time=1)
    with pytest.raises(se.TooLargeError, match="the limit is 10 genes"):
        se.fit(many, "reversible")
