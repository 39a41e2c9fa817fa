import itertools

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.fitting.cbn import lattice as cbn_lattice
from tests.support.dag_cohorts import (
    chain_log_likelihood,
    parents_of,
    simulated,
    sparse_table,
    values_of,
)
from tests.support.models import random_model

DIAMOND = se.cbn(
    {"A": [], "B": ["A"], "C": ["A"], "D": ["B", "C"], "E": [], "F": ["E"]},
    {"A": 2.0, "B": 1.5, "C": 3.0, "D": 1.0, "E": 0.7, "F": 2.0},
)


@pytest.mark.parametrize("error", [0, 0.03, 0.12])
def test_recovers_the_poset_the_rates_and_the_error_rate(error):
    fitted = se.fit(simulated(DIAMOND, 100_000, 0, error, error), "cbn")
    assert parents_of(fitted) == parents_of(DIAMOND)
    assert values_of(fitted) == pytest.approx(values_of(DIAMOND), rel=0.06)
    assert fitted.info["fit"]["error_rate"] == pytest.approx(error, abs=0.003)
    assert fitted.info["fit"]["converged"]


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_best_of_all_posets(seed):
    table = simulated(random_model("mhn", 4, seed), 300, seed)
    dags = {
        frozenset(itertools.compress(itertools.combinations(order, 2), kept))
        for order in itertools.permutations(table)
        for kept in itertools.product((0, 1), repeat=6)
    }
    posets = [dag for dag in dags if all((a, d) in dag for a, b in dag for c, d in dag if b == c)]
    assert len(posets) == 219

    def fit(parents):
        return se.fit(table, "cbn", parents=parents, errors="free").info["fit"]["log_likelihood"]

    fits = (fit({gene: [a for a, b in poset if b == gene] for gene in table}) for poset in posets)
    assert fit(None) == pytest.approx(max(fits), abs=0.05)


def test_no_other_rates_are_likelier():
    from scipy.optimize import minimize

    table = simulated(DIAMOND, 500, 1, 0.05, 0.05)
    parents = parents_of(DIAMOND)

    def cost(logs):
        *rates, error = np.exp(logs)
        model = se.cbn(parents, dict(zip(parents, rates, strict=True)))
        return -chain_log_likelihood(model, table, error, error)

    best = minimize(cost, np.log([*values_of(DIAMOND).values(), 0.05]), method="L-BFGS-B")
    fitted = se.fit(table, "cbn", parents=parents)
    assert fitted.info["fit"]["log_likelihood"] == pytest.approx(-best.fun, abs=1e-4)


@pytest.mark.parametrize(("name", "theirs"), [("ovarian", -372.5296), ("breast", -4677.5978)])
def test_is_as_likely_as_the_original(shared, name, theirs):
    table = pd.read_csv(shared / f"data/cohorts/{name}_cgh.csv")
    assert se.fit(table, "cbn", errors="free").info["fit"]["log_likelihood"] >= theirs


def test_a_gene_taken_for_errors_has_no_rate_at_all_and_is_named():
    table = simulated(DIAMOND, 1000, 0, 0.05, 0.05).assign(rare=[1] + [0] * 999)
    fitted = se.fit(table, "cbn")
    assert values_of(fitted)["rare"] == 0
    assert fitted.info["fit"]["only_errors"] == ["rare"]


def test_a_partial_lattice_finds_the_same_poset(monkeypatch):
    truth = random_model("cbn", 10, 2)
    slow = se.cbn(parents_of(truth), {gene: rate / 3 for gene, rate in values_of(truth).items()})
    table = simulated(slow, 1000, 0, 0.01, 0.01)
    table.iloc[0] = 1
    # The partial search leaves that sample out, and only its final rates take it in.
    poset = parents_of(se.fit(table[1:], "cbn", errors="free"))
    full = se.fit(table, "cbn", parents=poset, errors="free")
    monkeypatch.setattr(cbn_lattice, "SEARCHED", 400)
    monkeypatch.setattr(cbn_lattice, "MOST_SEARCHED", 900)
    partial = se.fit(table, "cbn", errors="free")
    assert parents_of(partial) == parents_of(full)
    assert values_of(partial) == pytest.approx(values_of(full), rel=0.01)


def test_past_twenty_genes_the_likelihood_is_marked_as_a_bound(monkeypatch):
    monkeypatch.setattr(cbn_lattice, "MOST_FOR_RATES", 1 << 14)
    table = sparse_table(300, 30, 0, 0.05)
    fitted = se.fit(table, "cbn", parents={})
    assert not fitted.info["fit"]["exact_likelihood"]
    assert fitted.info["fit"]["converged"]


@pytest.mark.parametrize("method", ["cbn", "hesbcn"])
@pytest.mark.parametrize(
    ("genes", "most", "message"),
    [
        (33, 0.1, r"up to 32 genes.*fit ot, oncobn or mhn"),
        (24, 3, r"any 16 will fit.*ot or oncobn"),
    ],
)
def test_too_large_a_cohort_is_refused_with_advice(method, genes, most, message):
    with pytest.raises(se.TooLargeError, match=message):
        se.fit(sparse_table(100, genes, 0, most), method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"climbs": 0}, "climbs must be a whole number"),
        ({"parents": ["G0"]}, "in a mapping"),
        ({"parents": {"G9": []}}, "unknown gene 'G9'"),
        ({"parents": {"G0": ["G9"]}}, "unknown gene 'G9' in the parents of 'G0'"),
        ({"parents": {"G0": ["G1"], "G1": ["G0"]}}, "cycle"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(se.InputError, match=message):
        se.fit(sparse_table(20, 3, 0), "cbn", **options)
