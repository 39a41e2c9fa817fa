import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from tests.support.dag_cohorts import (
    chain_log_likelihood,
    parents_of,
    simulated,
    sparse_table,
    values_of,
)
from tests.support.models import random_model

TREE = se.ot(
    {"A": [], "B": [], "C": ["A"], "D": ["A"], "E": ["C"], "F": ["B"]},
    {"A": 0.7, "B": 0.5, "C": 0.7, "D": 0.4, "E": 0.6, "F": 0.8},
)


@pytest.mark.parametrize(("positive", "negative"), [(0, 0), (0.02, 0.1), (0.08, 0.03)])
def test_recovers_the_tree_and_both_error_rates(positive, negative):
    fitted = se.fit(simulated(TREE, 200_000, 0, positive, negative), "ot")
    assert parents_of(fitted) == parents_of(TREE)
    assert values_of(fitted) == pytest.approx(values_of(TREE), abs=0.015)
    assert fitted.info["fit"]["false_positive"] == pytest.approx(positive, abs=0.01)
    assert fitted.info["fit"]["false_negative"] == pytest.approx(negative, abs=0.01)


@given(st.integers(1, 6), st.integers(0, 1000))
def test_likelihood_is_that_of_the_compiled_chain(genes, seed):
    table = simulated(random_model("mhn", genes, seed), 100, seed)
    fitted = se.fit(table, "ot")
    record = fitted.info["fit"]
    errors = max(record["false_positive"], 1e-12), max(record["false_negative"], 1e-12)
    assert record["log_likelihood"] == pytest.approx(chain_log_likelihood(fitted, table, *errors))


@pytest.mark.parametrize("seed", range(5))
def test_no_branching_from_commoner_genes_is_heavier(seed):
    table = simulated(random_model("mhn", 5, seed), 2001, seed)
    fitted = se.fit(table, "ot", errors="free")
    genes, table = list(table), table.assign(root=1)
    p = table.T @ table / len(table)

    def weight(parents):
        return math.prod(
            p[i][j] / ((p[i][i] + p[j][j]) * p[j][j]) for i, j in zip(parents, genes, strict=True)
        )

    commoner = [[i for i in table if p[i][i] > p[j][j]] for j in genes]
    chosen = [(*fitted.natural[gene].needs, "root")[0] for gene in genes]
    assert weight(chosen) == pytest.approx(max(map(weight, itertools.product(*commoner))))


def test_without_errors_the_weights_are_conditional_frequencies():
    table = pd.DataFrame({"A": [1, 1, 1, 1, 0], "B": [1, 1, 1, 0, 0]})
    fitted = se.fit(table, "ot", false_positive=0, false_negative=0)
    assert parents_of(fitted) == {"A": set(), "B": {"A"}}
    assert values_of(fitted) == pytest.approx({"A": 0.8, "B": 0.75})


def test_a_gene_taken_for_errors_is_named():
    table = pd.DataFrame({"A": [1] * 10 + [0] * 10, "B": [0] * 19 + [1]})
    fitted = se.fit(table, "ot", false_positive=0.1)
    assert values_of(fitted)["B"] == 0
    assert fitted.info["fit"]["only_errors"] == ["B"]


@pytest.mark.parametrize(
    ("name", "positive", "negative"),
    [("ovarian_cgh", 0.2084556249, 0.0267695954), ("breast_cgh", 0.0743770032, 0.2910821567)],
)
def test_agrees_with_oncotree(shared, name, positive, negative):
    table = pd.read_csv(shared / f"data/cohorts/{name}.csv")
    theirs = pd.read_csv(shared / f"data/models/oncotree/{name}.edges.csv", index_col=0)[1:]
    fitted = se.fit(table, "ot", errors="free")
    assert parents_of(fitted) == {gene: {one} - {"Root"} for gene, one in theirs["parent"].items()}
    assert values_of(fitted) == pytest.approx(dict(theirs["est.weight"]), abs=0.02)
    same_errors = se.fit(table, "ot", false_positive=positive, false_negative=negative)
    assert values_of(same_errors) == pytest.approx(dict(theirs["est.weight"]))


def test_hundreds_of_genes():
    fitted = se.fit(sparse_table(500, 600, 0), "ot")
    assert len(fitted.genes) == 600
    assert np.isfinite(fitted.info["fit"]["log_likelihood"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"false_positive": -0.1}, "false_positive must be"),
        ({"false_negative": "0.1"}, "false_negative must be a number"),
        ({"false_positive": 0.5, "false_negative": 0.5}, "sum to less than 1"),
    ],
)
def test_bad_error_rates_are_refused(options, message):
    with pytest.raises(se.InputError, match=message):
        se.fit(sparse_table(20, 3, 0), "ot", **options)
