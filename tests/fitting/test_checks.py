import math

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.checks import chances, misreading, shares
from scm_evam.fitting.held_out import held_out_table
from scm_evam.fitting.methods import fit_cohort
from scm_evam.model.genotypes import all_genotypes
from tests.support.models import FAMILIES, TIMED, names, random_model

CHAIN = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})


def independent(rates):
    return se.cbn({gene: [] for gene in rates}, rates)


def misread(cohort, rate):
    return cohort ^ (np.random.default_rng(0).random(cohort.shape) < rate)


def treatments(model, family):
    yield model
    yield model.do({"A": 0, "B": 1}) if family != "hyperhmm" else model.do({"A": 0})
    yield model.intervene(se.Chance(se.Kill("C"), 0.3))
    if family in TIMED:
        yield model.intervene(se.Kill("A"), at=0.5).do({"B": 0}, at=0.7, until=1)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("shared", "cells"), [(2, 1 << 20), (3, 50)])
def test_the_down_sets_give_what_the_whole_chain_does(family, shared, cells, monkeypatch):
    monkeypatch.setattr(chances, "_MOST_SHARED", shared)
    monkeypatch.setattr(chances, "_CELLS_AT_ONCE", cells)
    every = all_genotypes(6)
    rows = np.vstack([every[every.sum(axis=1) <= 2][::-2], every[[7, 56]]])
    for model in treatments(random_model(family, 6, 1), family):
        cohort = pd.DataFrame(rows.astype(int), columns=model.genes).iloc[:, ::-1]
        expected = se.compile(model).frequencies().at(rows)
        assert np.exp(se.log_likelihood(model, cohort)).tolist() == pytest.approx(expected, 1e-8)


def test_an_ensemble_of_a_hundred_genes_has_the_closed_form():
    genes = names(100)
    rates = (0.01, 0.03)
    model = se.Ensemble([independent(dict.fromkeys(genes, rate)) for rate in rates], [3, 1])
    sizes = [3, 0, 14, 3]
    cohort = pd.DataFrame([[1] * k + [0] * (100 - k) for k in sizes], list("wxyz"), genes)

    def chance(k, rate):
        return math.factorial(k) * rate**k / math.prod(1 + rate * (100 - j) for j in range(k + 1))

    found = se.log_likelihood(model, cohort)
    assert list(found.index) == list("wxyz")
    expected = [math.log(0.75 * chance(k, 0.01) + 0.25 * chance(k, 0.03)) for k in sizes]
    assert found.tolist() == pytest.approx(expected)
    with pytest.raises(se.TooLargeError, match=r"limit is 22 mutations.*has 100"):
        se.log_likelihood(model, cohort * 0 + 1)


@pytest.mark.parametrize("function", [se.log_likelihood, se.check])
def test_the_genes_must_be_the_models(function):
    with pytest.raises(se.InputError, match="no column for the model's gene 'B'"):
        function(CHAIN, pd.DataFrame({"A": [1]}))
    with pytest.raises(se.InputError, match="no gene 'C'"):
        function(CHAIN, pd.DataFrame({"A": [1], "B": [0], "C": [0]}))


@pytest.mark.parametrize(
    "method", ["ot", "oncobn", "cbn", "hesbcn", "mhn", "omhn", "landscape", "hyperhmm"]
)
def test_the_sum_is_the_log_likelihood_of_the_fit(method):
    cohort = misread(se.sample(se.example("figure1"), 300), 0.03)
    model = se.fit(cohort, method)
    assert se.log_likelihood(model, cohort).sum() == pytest.approx(model.fit.log_likelihood)
    if method in ("ot", "oncobn", "cbn", "hesbcn"):
        assert se.log_likelihood(model, cohort, errors=False).min() == -math.inf


def test_errors_are_summed_over_a_list_as_over_the_cube(monkeypatch):
    cohort = misread(se.sample(random_model("cbn", 4, 0), 200), 0.05)
    model = se.fit(cohort, "cbn")
    monkeypatch.setattr(misreading, "MOST_FOR_RATES", 1)
    assert se.log_likelihood(model, cohort).sum() == pytest.approx(model.fit.log_likelihood)


def test_a_check_has_the_closed_forms():
    cohort = pd.DataFrame({"B": [0] * 100, "A": [1] * 50 + [0] * 50})
    table = se.check(CHAIN, cohort)
    assert list(table.index.get_level_values("item")) == [*"AB", "A, B", *"012", "mutations"]
    assert table["observed"].tolist() == pytest.approx([0.5, 0, 0, 0.5, 0.5, 0, 0.5])
    assert table["predicted"].tolist() == pytest.approx(np.array([4, 3, 3, 4, 1, 3, 7]) / 8)
    assert table["z"]["gene", "B"] == pytest.approx(-0.375 / math.sqrt(0.375 * 0.625 / 100))
    assert table["standard_error"].iloc[-1] == pytest.approx(math.sqrt(13 / 8 - 49 / 64) / 10)
    assert table["gross"].tolist() == [False, True, True, False, True, False, False]
    assert not se.check(CHAIN, cohort.iloc[45:55])["gross"].any()


def test_a_simulated_check_agrees_with_the_exact_one_in_any_order_of_genes(monkeypatch):
    rates = {"C": 0.2, "A": 3.0, "B": 1.0}
    cohort = se.sample(independent(rates), 50)
    exact = se.check(independent(rates), cohort)
    monkeypatch.setattr(shares, "THOROUGH", shares.Effort(1, 20_000, None, 3))
    drawn = se.check(independent(rates), cohort)
    assert (exact.attrs["exact"], drawn.attrs["exact"]) == (True, False)
    assert drawn["predicted"].tolist() == pytest.approx(exact["predicted"].tolist(), abs=0.03)
    other = se.check(independent(dict(sorted(rates.items()))), cohort)
    assert other.loc["gene", "z"].to_dict() == pytest.approx(drawn.loc["gene", "z"].to_dict())


@pytest.mark.parametrize(
    ("columns", "doubt"),
    [
        ({"A": [1], "B": [0]}, "only 1 sample,"),
        ({"A": [1, 0] * 14 + [1], "B": [0] * 28 + [1]}, "only 29 samples"),
        ({"A": [1, 0] * 20}, "Only one gene"),
        ({"A": [1] * 40, "B": [0] * 40}, "No gene"),
        ({"A": [1, 0] * 200, "B": [0, 1] * 200}, "that 25.0% of tumours have A and B, and 0.0%"),
    ],
)
def test_a_doubtful_fit_says_why_and_names_no_best_target(columns, doubt):
    cohort = pd.DataFrame(columns)
    for table in (cohort, cohort.iloc[::-1, ::-1]):
        assert doubt in se.fit(table, "ot").fit.doubt
    assert se.analyse(cohort, fitting=se.Fitting("ot")).ranking.best_target is None
    assert fit_cohort(Cohort.from_frame(cohort), "ot", 0, {}, checked=False).fit.doubt is None


@pytest.mark.parametrize(
    ("family", "genes"), [("ot", 14), ("oncobn", 6), ("cbn", 5), ("mhn", 5), ("hyperhmm", 4)]
)
@pytest.mark.parametrize("size", [30, 2000])
def test_a_fit_of_the_truths_family_is_not_doubted(family, genes, size):
    assert se.fit(se.sample(random_model(family, genes, 2), size), family).fit.doubt is None


def test_held_out_samples_favour_the_family_that_can_fit():
    cohort = pd.DataFrame({"A": [1, 0] * 150, "B": [0, 1] * 150})
    table = held_out_table(Cohort.from_frame(cohort), ["ot", "hyperhmm"])
    assert list(table.index) == ["hyperhmm", "ot"]
    assert table["held_out"].tolist() == pytest.approx(300 * np.log([1 / 2, 1 / 4]), rel=0.03)
    assert table["difference"]["ot"] < -10 * table["standard_error"]["ot"] < 0
    assert table["misfit"].notna().tolist() == [False, True]
    other = held_out_table(Cohort.from_frame(cohort.iloc[::-1, ::-1]), ["ot", "hyperhmm"])
    pd.testing.assert_frame_equal(table, other)


def test_the_quick_check_takes_members_by_weight():
    slow, fast = independent({"A": 0.1, "B": 0.1}), independent({"A": 9.0, "B": 9.0})
    model = se.Ensemble([slow] * 30 + [fast], [1] * 30 + [30])
    cohort = Cohort.from_frame(se.sample(model, 50))
    assert shares.shares_of(model, cohort, shares.QUICK).predicted[0] == pytest.approx(
        (1 / 11 + 9 / 10) / 2
    )
