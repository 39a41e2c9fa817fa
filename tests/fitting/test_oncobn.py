import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.fitting.oncobn import fit as oncobn
from tests.support.dag_cohorts import (
    chain_log_likelihood,
    parents_of,
    rules_of,
    simulated,
    sparse_table,
    values_of,
)
from tests.support.models import random_model


def gene_log_likelihood(table, gene, parents, relation, epsilon):
    """At the best probability; -inf if the parents would make the gene rarer than epsilon does."""
    seen, needed = table[gene].to_numpy(), table[list(parents)].to_numpy()
    met = needed.all(axis=1) if relation == "AND" or not parents else needed.any(axis=1)
    if parents and seen[met].sum() <= epsilon * met.sum():
        return -np.inf
    chances = np.where(met, seen[met].mean(), epsilon)
    return np.log(np.where(seen, chances, 1 - chances)).sum()


@pytest.mark.parametrize("relation", ["AND", "OR"])
def test_recovers_the_network_and_its_relation(relation):
    truth = se.oncobn(
        {"A": [], "B": [], "C": [], "D": ["A", "B", "C"], "E": ["A", "B"], "F": ["E"]},
        {"A": 0.7, "B": 0.6, "C": 0.5, "D": 0.8, "E": 0.7, "F": 0.5},
        {"D": relation, "E": relation},
    )
    fitted = se.fit(simulated(truth, 50_000, 0), "oncobn")
    assert rules_of(fitted) == rules_of(truth)
    assert values_of(fitted) == pytest.approx(values_of(truth), abs=0.015)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from(["AND", "OR"]), st.integers(1, 3))
def test_the_search_is_exact(seed, relation, most):
    table = simulated(random_model("mhn", 5, seed), 150, seed)
    fitted = se.fit(table, "oncobn", relation=relation, max_parents=most, errors="free")
    epsilon = table.mean()[table.any()].min() / 2
    sets = [one for size in range(most + 1) for one in itertools.combinations(table, size)]
    scores = {
        gene: {one: gene_log_likelihood(table, gene, one, relation, epsilon) for one in sets}
        for gene in table
    }
    best = max(
        sum(
            max(score for one, score in scores[gene].items() if set(one) <= set(order[:place]))
            for place, gene in enumerate(order)
        )
        for order in itertools.permutations(table)
    )
    assert fitted.info["fit"]["log_likelihood"] == pytest.approx(best)
    assert sum(scores[g][fitted.natural[g].needs] for g in table) == pytest.approx(best)


@settings(max_examples=15)
@given(st.integers(1, 6), st.integers(0, 1000))
def test_as_epsilon_vanishes_the_likelihood_is_that_of_the_compiled_chain(genes, seed):
    table = simulated(random_model("oncobn", genes, seed), 200, seed)
    fitted = se.fit(table, "oncobn", epsilon=1e-200)
    expected = chain_log_likelihood(fitted, table, 0, 0)
    assert fitted.info["fit"]["log_likelihood"] == pytest.approx(expected)


def test_exclusive_genes_can_both_occur():
    table = pd.DataFrame({"A": [1] * 80 + [0] * 20, "B": [0] * 80 + [1] * 20})
    assert values_of(se.fit(table, "oncobn")) == pytest.approx({"A": 0.8, "B": 0.2})


def test_windows_come_close_to_the_exact_search(monkeypatch):
    table = se.sample(random_model("oncobn", 18, 3), 1000, seed=0)
    exact = se.fit(table, "oncobn").info["fit"]
    monkeypatch.setattr(oncobn, "MOST_EXACT", 15)
    windowed = se.fit(table, "oncobn").info["fit"]
    assert (exact["exact_search"], windowed["exact_search"]) == (True, False)
    assert -1e-6 <= exact["log_likelihood"] - windowed["log_likelihood"] < 2


def test_recovers_a_tree_of_forty_genes():
    parents = {f"G{k}": [f"G{k // 3 - 1}"] if k > 2 else [] for k in range(40)}
    truth = se.ot(parents, dict.fromkeys(parents, 0.7))
    fitted = se.fit(se.sample(truth, 2000, seed=0), "oncobn", relation="AND")
    assert parents_of(fitted) == parents_of(truth)


@pytest.mark.parametrize("name", ["ovarian_cgh", "breast_cgh"])
@pytest.mark.parametrize(("model", "relation"), [("cbn", "AND"), ("dbn", "OR")])
def test_agrees_with_the_original(shared, name, model, relation):
    theirs = pd.read_csv(shared / f"data/models/oncobn/{name}_{model}.edges.csv").groupby("To")
    fitted = se.fit(
        pd.read_csv(shared / f"data/cohorts/{name}.csv"), "oncobn", relation=relation, errors="free"
    )
    assert parents_of(fitted) == {gene: set(edges["From"]) - {"WT"} for gene, edges in theirs}
    assert values_of(fitted) == pytest.approx(dict(theirs["theta"].first()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"relation": "XOR"}, "relation must be one of"),
        ({"max_parents": 4}, "1, 2 or 3"),
        ({"epsilon": 0}, "above 0 and below 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(se.InputError, match=message):
        se.fit(sparse_table(20, 3, 0), "oncobn", **options)


def test_fewer_parents_allow_more_genes():
    table = sparse_table(50, 101, 0)
    with pytest.raises(se.TooLargeError, match=r"up to 100 genes.*lower max_parents"):
        se.fit(table, "oncobn")
    assert len(se.fit(table, "oncobn", max_parents=1).genes) == 101
