import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.model.genotypes import all_genotypes, as_labels, as_rows
from scm_evam.model.walks import ORDERS, hypertraps_from_parameters, without_residue
from tests.support.models import names, random_model, subsets


def cohort_of(counts, genes):
    rows = np.repeat(as_rows(counts, genes), list(counts.values()), axis=0)
    return pd.DataFrame(rows.astype(int), columns=list(genes))


def weight(model, genotype, gene):
    mechanism = model.natural[gene]
    return mechanism.propensity(as_rows([genotype], mechanism.parents))[0]


def distance(a, b):
    a, b = (se.compile(model).frequencies().to_series() for model in (a, b))
    return a.sub(b, fill_value=0).abs().sum() / 2


@pytest.mark.parametrize("genes", [4, 22])
def test_in_pairwise_parameters_the_row_acts_on_the_column(genes):
    w = np.random.default_rng(0).normal(size=(genes, genes))
    labels = names(genes)
    model = hypertraps_from_parameters(labels, w.ravel(), 2, None)
    rates = np.exp(w.diagonal() + w[0] + w[2])
    rates[[0, 2]] = 0
    for g in (1, 3):
        assert weight(model, [labels[0], labels[2]], labels[g]) == pytest.approx(
            rates[g] / rates.sum()
        )


def test_a_pair_acts_only_when_both_its_genes_are_present():
    matrix = np.zeros((10, 4))
    matrix[4, 3] = np.log(3)  # The first pair, A with B, on D.
    model = hypertraps_from_parameters(names(4), matrix, 3, None)
    assert [weight(model, x, "D") for x in ("A, B", "A, C", "A")] == pytest.approx(
        [3 / 4, 1 / 2, 1 / 3]
    )


@pytest.mark.parametrize(
    ("parameters", "order", "message"),
    [([0] * 5, 2, "has 4 parameters, not 5"), ([0, np.nan], 1, "logarithms"), ([], 5, "order")],
)
def test_bad_parameters_are_refused(parameters, order, message):
    with pytest.raises(se.InputError, match=message):
        hypertraps_from_parameters(["A", "B"], parameters, order, None)


def cleaned(rows, samples=None):
    genotypes = all_genotypes(4)
    weights = ~genotypes / np.maximum((~genotypes).sum(axis=1, keepdims=True), 1)
    for label, row in rows.items():
        weights[as_labels(genotypes, "ABCD").index(label)] = row
    genotypes, weights = without_residue(genotypes, weights, samples and as_rows(samples, "ABCD"))
    return dict(zip(as_labels(genotypes, "ABCD"), weights.tolist(), strict=True))


def test_residue_goes_with_the_rows_that_only_it_reaches():
    rows = {"WT": [0.999999, 1e-12, 0, 0], "A": [0, 0, 1, 5e-324], "B": [0.2, 0, 0.8, 0]}
    assert cleaned(rows) == {"WT": [1, 0, 0, 0], "A": [0, 0, 1, 0]}


def test_a_uniform_row_stays_where_a_sample_has_gone_past_it():
    rows = {"WT": [1, 0, 0, 0], "A": [0, 1, 0, 0]}
    assert "A, B" not in cleaned(rows, ["A, B"])
    assert cleaned(rows, ["A, B, C", "A, B, D"])["A, B"] == [0, 0, 0.5, 0.5]


def test_hyperhmm_has_the_closed_form_of_a_tree_of_paths():
    counts = {"WT": 5, "A": 30, "B": 10, "A, C": 15, "B, D": 5}
    model = se.fit(cohort_of(counts, "ABCD"), "hyperhmm")
    assert weight(model, "WT", "A") == pytest.approx(45 / 60, abs=1e-4)
    assert model.clock.step_weights == pytest.approx(np.array([5, 40, 20, 0, 0]) / 65)
    assert [weight(model, "WT", gene) for gene in "CD"] == [0, 0]


@pytest.mark.parametrize(("early", "late"), [(1, 50), (20_000, 10**6), (1, 2000), (1, 50_000)])
def test_hyperhmm_turns_neither_residue_nor_unsupported_rows_into_predictions(early, late):
    # EM shrinks the step to B by 2% or less an iteration, and no sample goes past A, B.
    model = se.fit(cohort_of({"A": early, "A, B": late}, "ABC"), "hyperhmm")
    assert se.compile(model.intervene(se.Kill("A"))).hitting()["B"] == 0
    assert se.compile(model).hitting()["A, B, C"] == 0


def test_hyperhmm_keeps_a_rare_sample_with_many_routes():
    genes = names(10)
    cohort = cohort_of({"A": 200_000, ", ".join(genes[1:]): 1}, genes)
    hits = se.compile(se.fit(cohort, "hyperhmm")).hitting()
    assert hits[genes[1:]] == pytest.approx(1 / 200_001, rel=1e-3)


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_no_path_could_raise_the_likelihood_of_hyperhmm(seed):
    """The likelihood is concave in the mixture of paths, so this bounds the gap to its maximum."""
    genes = names(5)
    cohort = se.sample(random_model("mhn", 5, seed), 80, seed=seed)
    hits = se.compile(se.fit(cohort, "hyperhmm")).hitting()
    counts = pd.Series(as_labels(cohort.to_numpy() > 0, genes)).value_counts()
    best = {}
    for x in subsets(genes):
        label = ", ".join(x) or "WT"
        before = (best[tuple(g for g in x if g != last)] for last in x)
        best[x] = max(before, default=0) + (counts[label] / hits[label] if label in counts else 0)
    assert best[tuple(genes)] - len(cohort) < 0.1


def test_hyperhmm_gives_back_a_large_cohorts_frequencies():
    truth = random_model("hyperhmm", 5, 0)
    assert distance(se.fit(se.sample(truth, 200_000), "hyperhmm"), truth) < 0.01


def test_hypertraps_gives_back_a_large_cohorts_weights():
    genes = names(6)
    w = np.diag([1, 0.5, 0, 0, -0.5, -1.0])
    w[0, 3], w[1, 2], w[2, 5] = 1.5, -1.5, 1
    truth = hypertraps_from_parameters(genes, w, 2, [1 / 7] * 7)
    fitted = se.fit(se.sample(truth, 400_000), "hypertraps", draws=0)
    assert distance(fitted, truth) < 0.01
    for x, gene in (("WT", "A"), ("A", "D"), ("B", "C"), ("A, C", "F")):
        assert weight(fitted, x, gene) == pytest.approx(weight(truth, x, gene), abs=0.04)


def test_every_order_fits_whatever_the_columns_and_higher_ones_fit_better():
    cohort = se.sample(random_model("hyperhmm", 5, 3), 2000)
    likelihoods = []
    for order in ORDERS:
        model, shuffled = (
            se.fit(table, "hypertraps", order=order, draws=0)
            for table in (cohort, cohort[list("CAEBD")])
        )
        for x, gene in (("WT", "A"), ("A, D", "B"), ("B, C, E", "D")):
            assert weight(shuffled, x, gene) == pytest.approx(weight(model, x, gene))
        likelihoods.append(model.info["fit"]["log_likelihood"])
    assert likelihoods[:4] == sorted(likelihoods[:4])
    assert min(likelihoods[4:]) > likelihoods[2]


def test_the_refits_of_two_genes_are_near_the_posterior_by_quadrature():
    cohort = cohort_of({"A": 50, "B": 10}, "AB")
    model = se.fit(cohort, "hypertraps", order=1, draws=400, prior_sd=2)
    log_odds = np.log([weight(m, "WT", "A") / weight(m, "WT", "B") for m in model.members])
    grid = np.linspace(-15, 15, 3001)
    density = np.exp(50 * grid - 60 * np.logaddexp(0, grid) - grid**2 / 16)
    mean = np.average(grid, weights=density)
    spread = np.average((grid - mean) ** 2, weights=density) ** 0.5
    assert (log_odds.mean(), log_odds.std()) == pytest.approx((mean, spread), abs=0.05)
    assert model.info["fit"]["converged"]


def test_where_the_data_are_silent_the_refits_follow_the_prior():
    model = se.fit(cohort_of({"WT": 20}, "AB"), "hypertraps", order=1, draws=400, prior_sd=2)
    log_odds = np.log([weight(m, "WT", "A") / weight(m, "WT", "B") for m in model.members])
    assert (log_odds.mean(), log_odds.std()) == pytest.approx((0, 2 * 2**0.5), abs=0.35)


def test_likelihoods_are_as_good_as_the_original_tools(shared):
    fits = json.loads((shared / "data/baselines.json").read_text())["fits"]
    peers = [peer for peer in fits if "loglik_given_event_count" in peer]
    assert len(peers) == 4
    for peer in peers:
        cohort = pd.read_csv(shared / "data" / peer["data"])
        options = {"draws": 0} if peer["tool"] == "hypertraps" else {}
        record = se.fit(cohort, peer["tool"], **options).info["fit"]
        assert record["converged"]
        assert record["log_likelihood_given_steps"] >= peer["loglik_given_event_count"]
