"""Fits to trees and pairs, alone and with a cohort, and the checks of such fits."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.ensemble import catalogue
from scm_evam.fitting.ensemble.candidates import Smooth
from scm_evam.fitting.ensemble.prepared import Prepared
from scm_evam.fitting.held_out import held_out_table
from tests.support.order import tree_chance, trees_of

GENES = tuple("ABC")
# A brings B, and B keeps C away.
LOGS = pd.DataFrame([[-0.3, 0, 0], [1.5, -1.5, 0], [0, -1.2, -0.8]], GENES, GENES)
TRUTH = se.mhn(LOGS)
COHORT = se.sample(TRUTH, 150, seed=1)
TREES = se.sample_trees(TRUTH, 150, seed=2, bare=False)
PAIRS = se.sample_pairs(TRUTH, 150, seed=3)
TIMED = se.sample_pairs(TRUTH, 150, seed=4, time=[0.3, 0.8])
DAYS = replace(TIMED, times=365 * TIMED.times)
# One patient with two alternatives, of which one has a clone of two drivers.
EITHER = se.Trees(
    GENES,
    [
        se.Tree("P", "1", (-1, 0), (("A", "B"), ("C",)), 3),
        se.Tree("P", "2", (-1, -1), (("A",), ("C",)), 1),
    ],
)


def logs_of(model):
    rows = {
        g: m.spread(GENES) + m.log_rate * (np.array(GENES) == g) for g, m in model.natural.items()
    }
    return np.array([rows[gene] for gene in GENES])


@pytest.mark.parametrize("timing", [catalogue.EXPONENTIAL, *catalogue.OTHER_TIMINGS[:2]], ids=str)
def test_every_candidate_has_the_likelihood_of_its_model_and_its_gradient(timing):
    twice = replace(DAYS, patients=[str(k // 2) for k in range(150)])
    gappy = COHORT.mask(np.eye(150, 3, dtype=bool))
    data = Prepared.of(Cohort.of([gappy, TREES, EITHER, PAIRS, twice]), 0)
    counts, rng = data.cohort.counts, np.random.default_rng(0)
    shapes = catalogue.landscapes(data)[2:5] + catalogue.networks(data, catalogue.NETWORKS[4:6])
    for shape in shapes[: None if timing == catalogue.EXPONENTIAL else -1]:
        likelihood = Smooth(data, shape, timing).likelihood
        point = likelihood.prior.centre + rng.normal(0, 0.2, len(likelihood.prior.sd))
        value, gradient = likelihood(point, counts)
        steps = 1e-6 * rng.normal(size=(3, len(point)))
        gaps = [likelihood(point + s, counts)[0] - likelihood(point - s, counts)[0] for s in steps]
        assert steps @ gradient == pytest.approx(np.array(gaps) / 2, abs=1e-9), shape.name
        model = likelihood.model(point, counts, GENES, 0.0)
        logs = se.log_likelihood(model, [gappy, TREES, PAIRS, twice, EITHER, trees_of(GENES, [])])
        *plain, first, second, bare = logs
        mixture = math.log(0.75 * math.exp(first) + 0.25 * math.exp(second))
        expected = sum(plain) + mixture - 151 * math.log1p(-math.exp(bare))
        assert value == pytest.approx(expected, abs=1e-8), shape.name
        assert np.log(likelihood.chances(point)[0]) @ counts == pytest.approx(expected, abs=1e-8)


def test_the_objective_is_conditioned_and_penalised_for_each_patient():
    bare = se.Tree("Q", "3", (), ())
    model = se.fit(se.Trees(GENES, [*TREES.trees[:40], *EITHER, bare]), "mhn", penalty=0.01)
    chances = [tree_chance(model, tree) for tree in TREES.trees[:40]]
    chances.append(0.75 * tree_chance(model, EITHER[0]) + 0.25 * tree_chance(model, EITHER[1]))
    expected = np.log(np.array(chances) / (1 - tree_chance(model, bare))).sum()
    effects = np.abs(logs_of(model))[~np.eye(3, dtype=bool)].sum()
    assert model.fit.log_likelihood == pytest.approx(expected)
    assert model.fit.details["objective"] == pytest.approx(0.01 * effects - expected / 41)
    assert model.fit.details["data"] == "the mutation trees of 41 patients"


@pytest.mark.parametrize("time", [None, 0.7])
def test_pairs_give_back_the_truth(time):
    model = se.fit(se.sample_pairs(TRUTH, 6000, time=time), "mhn", penalty=1e-4)
    assert logs_of(model) == pytest.approx(LOGS.to_numpy(), abs=0.3)


@pytest.mark.parametrize("is_cut", [False, True])
def test_trees_give_back_the_truth_even_if_the_large_ones_are_cut(is_cut, monkeypatch):
    if is_cut:
        monkeypatch.setattr("scm_evam.fitting.mhn.fit._STATES", 0)
        monkeypatch.setattr("scm_evam.fitting.likelihoods.forests.FEWEST_STATES", 8)
    model = se.fit(se.sample_trees(TRUTH, 3000), "mhn", penalty=1e-4)
    assert logs_of(model) == pytest.approx(LOGS.to_numpy(), abs=0.25)
    assert model.fit.details.get("states_followed") == (8 if is_cut else None)


def test_a_clone_of_many_drivers_and_a_pair_of_many_gains_are_followed_in_part(monkeypatch):
    monkeypatch.setattr("scm_evam.fitting.mhn.fit._STATES", 3000)
    genes = tuple("ABCDEFGHIJKLMNOPQRST")
    trees = trees_of(genes, [(-1, genes[:7])], *([(-1, gene)] for gene in genes * 3))
    model = se.fit(trees, "mhn", penalty=1)
    bare = math.exp(se.log_likelihood(model, trees_of(genes, [])).iloc[0])
    exact = se.log_likelihood(model, trees).sum() - 61 * math.log1p(-bare)
    assert 1e-9 < abs(model.fit.log_likelihood - exact) < 0.05
    after = np.vstack([np.eye(20), np.ones(20)])
    pairs = se.Pairs(genes, 0 * after, after, np.ones(21), tuple(map(str, range(21))))
    assert se.fit(pairs, "mhn", penalty=1).fit.details["states_followed"] == 1024


def test_a_long_chain_is_cut_before_its_chance_underflows_and_longer_ones_are_refused():
    genes = tuple(f"G{k}" for k in range(201))

    def chain(length):
        return trees_of(genes[:length], [(k - 1, [genes[k]]) for k in range(length)])

    record = se.fit(chain(120), "mhn", penalty=1).fit
    assert record.converged and -400 < record.log_likelihood < 0
    with pytest.raises(se.TooLargeError, match="patient '0': a lineage has over 200"):
        se.fit(chain(201))
    with pytest.raises(se.TooLargeError, match="a clone has 26 drivers"):
        se.fit(trees_of(genes, [(-1, genes[:26])]))


@pytest.mark.parametrize("others", [[], [COHORT]], ids=["alone", "with a cohort"])
def test_the_unit_of_time_scales_the_rates_and_changes_no_ranking(others):
    years, days = (se.fit([*others, pairs], "mhn", penalty=0.01) for pairs in (TIMED, DAYS))
    assert logs_of(years) - logs_of(days) == pytest.approx(math.log(365) * np.eye(3), abs=1e-6)
    assert se.rank(days)["effect"].to_dict() == pytest.approx(se.rank(years)["effect"].to_dict())
    assert 250 < days.clock.sampling_law.mean < 530
    assert days.fit.log_likelihood == pytest.approx(se.log_likelihood(days, [*others, DAYS]).sum())


def test_the_ensemble_finds_the_direction_and_ignores_the_order_of_genes_and_trees():
    model = se.fit(TREES, members=20)
    ranking, true = se.rank(model), se.rank(TRUTH)["effect"]
    assert ranking.attrs["best_target"] == "A" and model.fit.doubt is None
    assert true.between(ranking["low"][true.index], ranking["high"][true.index]).all()
    turned = se.Trees(GENES[::-1], TREES.trees[::-1])
    assert se.fit(turned, members=20).fit.log_likelihood == model.fit.log_likelihood


def test_the_ensemble_of_timed_pairs_has_one_law_of_sampling():
    model = se.fit(DAYS, members=10)
    assert len({member.clock for member in model.members}) == 1
    assert model.fit.log_likelihood == pytest.approx(se.log_likelihood(model.best, DAYS).sum())


def test_a_patient_counts_once_however_many_trees_or_pairs_they_have():
    copies = se.Trees(GENES, [replace(t, name=f"{t.name}.{k}") for t in TREES for k in range(2)])
    once, twice = (
        se.bootstrap(d, n=6, workers=1, fit_options={"penalty": 0.01}) for d in (TREES, copies)
    )
    pd.testing.assert_frame_equal(once, twice, atol=1e-3)
    grouped = Cohort.of(replace(PAIRS, patients=[str(k % 10) for k in range(150)]))
    folds = grouped.folds(2, np.random.default_rng(0))
    assert grouped.size == 10 and set(folds.ravel()) == {0, 1}


def test_covariates_and_weights_go_by_patient():
    slow = se.sample_trees(TRUTH.intervene(se.Scale("C", 0.1)), 150, bare=False)
    trees = se.Trees(
        GENES, [*TREES, *(replace(t, patient=str(150 + int(t.patient))) for t in slow)]
    )
    arm = pd.Series(["usual"] * 150 + ["slow"] * 150, range(1, 301), name="arm")
    model = se.fit(trees, "mhn", penalty=0.002, covariates=arm)
    usual, slowed = (
        model.given(arm=value).covariates.factors[0]["C"] for value in ("usual", "slow")
    )
    assert 0.05 < slowed / usual < 0.25
    assert se.log_likelihood(model, trees, arm).sum() > se.log_likelihood(model, trees).sum() + 10
    weighted = se.fit(trees, "mhn", penalty=0.01, weights=(arm == "usual") * 1.0)
    assert logs_of(weighted) == pytest.approx(logs_of(se.fit(TREES, "mhn", penalty=0.01)))


def test_the_check_passes_the_truth_and_catches_the_wrong_direction(monkeypatch):
    monkeypatch.setattr("scm_evam.fitting.checks.shares._MOST_TREES", 2000)
    table = se.check(TRUTH, [COHORT, TREES, PAIRS, TIMED])
    assert table["z"].abs().max() < 3.5
    seen = np.mean([any(one[0] == "B" and "A" in one for one in tree.lineages) for tree in TREES])
    b_first = trees_of(GENES, *[[(-1, "B"), (0, "A")]] * 50)
    wrong = se.check(se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 1, "B": 99, "C": 0}), b_first)
    assert table.loc[("order", "B → A (trees)"), "observed"] >= seen > 0
    assert list(wrong.index[wrong["gross"]]) == [("order", "A → B"), ("order", "B → A")]
    late = TRUTH.intervene(se.Scale("C", 9), at=0.2)
    wild = se.Pairs(GENES, [[0, 0, 0]], [[0, 0, 1]], [0.5], ("P",))
    predicted = se.check(late, wild).loc[("gene", "C"), "predicted"]
    assert predicted == pytest.approx(se.probability(late, {"C": 1}, time=0.5), abs=0.035)


def test_doubts_speak_of_trees_and_pairs():
    assert "only 1 patient," in se.fit(EITHER, "mhn").fit.doubt
    early = replace(PAIRS, before=PAIRS.before | [1, 0, 0] * PAIRS.after)
    assert "have A, but no pair gains it" in se.fit(early, "mhn", penalty=0.01).fit.doubt
    apart = trees_of(GENES, *[[(-1, "A"), (0, "B")], [(-1, "C")]] * 200)
    assert "does not match the trees" in se.fit(apart, "mhn", penalty=10).fit.doubt


def test_methods_are_compared_on_held_out_patients():
    cohort = Cohort.of([COHORT.head(40), se.Trees(GENES, TREES.trees[:60])])
    sparse, dense = (
        held_out_table(cohort, ["mhn", "ot"], 2, 0, {"penalty": p}) for p in (10, 0.01)
    )
    assert dense.loc["mhn", "held_out"] > sparse.loc["mhn", "held_out"] + 5
    assert "takes no trees or pairs" in dense.loc["ot", "not_fitted"]


@pytest.mark.parametrize(
    ("data", "method", "words"),
    [
        (TREES, "hyperhmm", "takes no trees or pairs: its models have steps"),
        (TIMED, "omhn", "say nothing of what brings a tumour to be sampled"),
        ([COHORT[["A", "B"]], TREES], "auto", "some lack 'C'"),
        (trees_of(GENES, []), "mhn", "no tree has a mutation"),
        (replace(PAIRS, after=PAIRS.before), "auto", "no gene is gained"),
        (
            se.Pairs(("A",), [[1]], [[0]], [1], ("P",)),
            "auto",
            "'P': the pair loses 'A'.*reversible",
        ),
        ([TREES, "cohort.csv"], "mhn", "not str"),
    ],
)
def test_refusals_give_the_reason(data, method, words):
    with pytest.raises(se.InputError, match=words):
        se.fit(data, method)
