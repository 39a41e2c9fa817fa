"""Odd cohorts, for all four fitters of restrictions."""

import json

import pandas as pd
import pytest

import scm_evam as se
from tests.support.dag_cohorts import parents_of, rules_of, simulated, values_of
from tests.support.models import random_model

pytestmark = pytest.mark.parametrize("method", ["ot", "oncobn", "cbn", "hesbcn"])
TABLE = simulated(random_model("cbn", 4, 1), 200, 0)


def marginals(table, method):
    """Each gene's predicted frequency, from a fit that has every gene and a plain record."""
    fitted = se.fit(table, method)
    assert fitted.genes == tuple(table)
    assert json.loads(json.dumps(fitted.info["fit"], allow_nan=False)) == fitted.info["fit"]
    assert fitted.info["fit"]["converged"]
    return dict(se.compile(fitted).frequencies().marginals())


def test_genes_that_are_never_or_always_mutated(method):
    predicted = marginals(TABLE.assign(never=0, always=1), method)
    assert predicted["never"] == 0
    assert predicted["always"] == pytest.approx(1, abs=1e-4)


def test_a_gene_seen_once(method):
    assert marginals(TABLE.assign(once=[1] + [0] * 199), method)["once"] < 0.02


def test_identical_columns_are_both_kept_and_one_needs_the_other(method):
    table = TABLE.assign(twin=TABLE["A"])
    predicted = marginals(table, method)
    assert predicted["twin"] == pytest.approx(predicted["A"], abs=1e-4)
    parents = parents_of(se.fit(table, method))
    assert parents["twin"] == {"A"} or parents["A"] == {"twin"}


@pytest.mark.parametrize("samples", [1, 50])
@pytest.mark.parametrize("row", [(0, 0, 0), (1, 0, 1), (1, 1, 1)])
def test_identical_rows(method, row, samples):
    table = pd.DataFrame([row] * samples, columns=list("ABC"))
    assert marginals(table, method) == pytest.approx(dict(zip("ABC", row, strict=True)), abs=1e-3)


@pytest.mark.parametrize("mutated", [0, 3, 5, 10])
def test_one_gene(method, mutated):
    table = pd.DataFrame({"A": [1] * mutated + [0] * (10 - mutated)})
    assert marginals(table, method) == pytest.approx({"A": mutated / 10}, abs=1e-3)


def test_odd_names(method):
    names = ["+8q", "TP53 (M)", "CDKN2A/B", "Root"]
    plain = marginals(TABLE, method)
    odd = marginals(TABLE.set_axis(names, axis=1), method)
    assert list(odd.values()) == pytest.approx(list(plain.values()))


def test_the_order_of_the_columns_has_no_effect(method):
    table = simulated(random_model("mhn", 5, 0), 60, 0).assign(twin=lambda table: table["B"])
    fitted, shuffled = (se.fit(one, method, seed=3) for one in (table, table.iloc[:, ::-1]))
    assert rules_of(fitted) == rules_of(shuffled)
    assert values_of(fitted) == values_of(shuffled)
