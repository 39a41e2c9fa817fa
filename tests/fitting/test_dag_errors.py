"""The bound on the error rates of OT, OncoBN, CBN and H-ESBCN, and cohorts with weights."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting import dags
from scm_evam.fitting.methods import fit_cohort
from tests.support.dag_cohorts import parents_of, rules_of, simulated, values_of
from tests.support.models import random_model

every_method = pytest.mark.parametrize("method", ["ot", "oncobn", "cbn", "hesbcn"])


def quickly(table, method, **options):
    climbs = {"climbs": 3} if method in ("cbn", "hesbcn") else {}
    return se.fit(table, method, **climbs, **options)


def describes(model, table):
    predicted, seen = se.compile(model).frequencies().marginals(), table.mean()
    keeps_common_genes = (predicted >= 0.33 * seen)[seen >= 0.05].all()
    return keeps_common_genes and 0.8 <= predicted.sum() / seen.sum() <= 1.2


def awkward_table(kind, seed=0):
    """No set of restrictions gives any of these."""
    rng = np.random.default_rng(seed)
    draws, age = rng.random((400, 7)), rng.random((400, 1))
    present = {
        "independent": draws < np.linspace(0.1, 0.6, 7),
        "exclusive": draws.argsort(axis=1) < 2,
        "fast minority": draws < np.where(age < 0.2, 0.6, 0.1),
        "trunk": np.column_stack([draws[:, 0] < 0.98, draws[:, 1:] < 0.7 * age**3]),
    }
    return pd.DataFrame(present[kind].astype(int)).add_prefix("G")


@pytest.mark.parametrize(
    ("method", "kind"),
    [
        ("ot", "fast minority"),
        ("ot", "trunk"),
        ("oncobn", "fast minority"),
        ("cbn", "independent"),
        ("cbn", "exclusive"),
        ("hesbcn", "independent"),
    ],
)
def test_free_errors_explain_a_cohort_away_and_bounded_ones_do_not(method, kind):
    table = awkward_table(kind)
    assert not describes(quickly(table, method, errors="free"), table)
    assert describes(quickly(table, method), table)


@every_method
@settings(max_examples=10)
@given(st.sampled_from(["mhn", "oncobn", "hesbcn"]), st.integers(0, 1000), st.floats(0, 0.2))
def test_the_bound_holds_on_other_families(method, family, seed, error):
    table = simulated(random_model(family, 5, seed), 200, seed, error, error)
    assert describes(quickly(table, method), table)


@every_method
@pytest.mark.parametrize("name", ["luad12", "glioblastoma", "colorectal_cgh", "breast_cgh"])
def test_the_bound_holds_on_real_cohorts(shared, method, name):
    table = pd.read_csv(shared / f"data/cohorts/{name}.csv")
    table = table[table.sum().nlargest(10).index]
    assert describes(quickly(table, method), table)


@pytest.mark.parametrize("method", ["ot", "cbn", "hesbcn"])
def test_a_common_gene_is_kept_even_where_the_mean_would_not_miss_it(method):
    chain = se.cbn({"A": [], "B": ["A"], "C": ["B"]}, {"A": 5, "B": 4, "C": 3})
    table = simulated(chain, 3000, 0, 0.08, 0.08)
    table["D"] = (np.random.default_rng(1).random(3000) < 0.08).astype(int)
    assert not describes(quickly(table, method, errors="free"), table)
    assert describes(quickly(table, method), table)


def test_the_bound_is_checked_by_simulation_when_genes_are_many(monkeypatch):
    monkeypatch.setattr(dags, "MOST_EXACT_GENES", 3)
    table = awkward_table("fast minority")
    assert describes(se.fit(table, "oncobn"), table)


def test_rates_that_are_given_stay_as_given():
    table = awkward_table("fast minority")
    tree = parents_of(se.fit(table, "ot", errors="free"))
    for options in ({"false_positive": 0.3}, {"false_positive": 0.0, "false_negative": 0.6}):
        fitted = se.fit(table, "ot", **options)
        assert fitted.info["fit"].items() >= options.items()
        assert parents_of(fitted) == tree
    assert se.fit(table, "oncobn", epsilon=0.15).info["fit"]["epsilon"] == 0.15


def test_a_poset_that_is_given_stays_as_given():
    table = awkward_table("independent")
    fitted = se.fit(table, "cbn", parents={"G0": ["G6"]})
    assert {gene for gene, needs in parents_of(fitted).items() if needs} == {"G0"}
    assert describes(fitted, table)


@every_method
def test_errors_is_bounded_or_free(method):
    with pytest.raises(se.InputError, match="errors must be one of bounded, free"):
        se.fit(awkward_table("trunk"), method, errors="none")


@every_method
def test_fractional_weights_count_as_samples(method):
    """The same shares in other units, with a genotype of weight 0 and a gene that all have."""
    table = simulated(random_model("cbn", 4, 1), 3000, 0, 0.01, 0.01).assign(always=1)
    whole = Cohort.from_frame(table)
    rows = np.vstack([whole.genotypes, np.zeros(5, bool)])
    weighted = replace(whole, genotypes=rows, counts=np.append(whole.counts * 0.9137, 0))
    expected, fitted = (fit_cohort(one, method, 0, {}) for one in (whole, weighted))
    assert rules_of(fitted) == rules_of(expected)
    chances = [{g: v / (1 + v) for g, v in values_of(m).items()} for m in (fitted, expected)]
    assert chances[0] == pytest.approx(chances[1], abs=2e-3)
    assert fitted.fit.log_likelihood == pytest.approx(0.9137 * expected.fit.log_likelihood, 1e-3)


@pytest.mark.parametrize("method", ["ot", "oncobn"])
@pytest.mark.parametrize("seed", range(6))
def test_rounding_in_the_weights_leaves_a_constant_gene_constant(method, seed):
    cohort = Cohort.from_frame(awkward_table("independent").assign(always=1, twin=lambda t: t.G3))
    weights = np.random.default_rng(seed).gamma(cohort.counts)
    fitted = fit_cohort(replace(cohort, counts=weights), method, 0, {})
    assert values_of(fitted)["always"] == pytest.approx(1)
    assert dags.frequencies(replace(cohort, counts=weights))[-2] == 1
