"""Fits to cohorts with gaps, covariates, weights and hypermutated samples."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.ensemble import completions, prepared
from tests.support.models import names, random_model

# No gene acts on another, so a gene's effect is minus its frequency, rate / (1 + rate).
RATES = {"smoker": np.array([1.6, 0.03, 0.45]), "never": np.array([0.05, 1.3, 0.45])}
TRUE_EFFECTS = -np.mean([rates / (1 + rates) for rates in RATES.values()], axis=0)
SMALL = se.sample(random_model("mhn", 4, 2), 120)


def independent(rates, rng):
    """A sample for each row of rates."""
    gained = rng.exponential(1 / rates) < rng.exponential(size=(len(rates), 1))
    return pd.DataFrame(gained.astype(int), columns=names(rates.shape[1]))


def two_subtypes(size=3000):
    kinds = pd.Series(["smoker", "never"] * (size // 2), name="kind")
    return independent(np.array([RATES[kind] for kind in kinds]), np.random.default_rng(1)), kinds


def effects(model):
    return se.rank(model)["effect"][list(model.genes)].to_numpy()


def on_panels(cohort, seed=0):
    rng, genes = np.random.default_rng(seed), cohort.shape[1]
    lacking = [rng.permutation(genes) < share * genes - 0.5 for share in (0, 0.45, 0.45)]
    return cohort.mask(rng.choice(lacking, len(cohort)))


def test_adjusting_for_subtypes_removes_the_exclusion_that_they_feign():
    cohort, kinds = two_subtypes()
    assert np.abs(effects(se.fit(cohort, members=20)) - TRUE_EFFECTS).max() > 0.1
    model = se.fit(cohort, covariates=kinds, members=60)
    assert effects(model) == pytest.approx(TRUE_EFFECTS, abs=0.04)
    smokers = -RATES["smoker"] / (1 + RATES["smoker"])
    assert effects(model.given(kind="smoker")) == pytest.approx(smokers, abs=0.06)


def test_an_unknown_subtype_is_summed_over_and_is_no_third_kind():
    cohort, kinds = two_subtypes()
    model = se.fit(cohort, "mhn", covariates=kinds.mask(np.arange(len(kinds)) % 5 < 2))
    assert model.covariates.strata == (("never",), ("smoker",))
    assert effects(model) == pytest.approx(TRUE_EFFECTS, abs=0.04)


def test_a_number_acts_by_its_own_unit():
    rng = np.random.default_rng(0)
    age = pd.Series(rng.normal(60, 10, 6000), name="age")
    rates = np.column_stack([0.5 * np.exp(0.05 * (age - 60)), np.full((len(age), 2), 0.4)])
    model = se.fit(independent(rates, rng), "mhn", covariates=age)
    for years in (45, 75):
        rate = 0.5 * np.exp(0.05 * (years - 60))
        found = se.probability(model.given(age=years), {"A": 1})
        assert found == pytest.approx(rate / (1 + rate), abs=0.03)


def test_the_reference_subtypes_are_adjusted_for(shared):
    folder = shared / "faults/23-two-subtypes"
    clinical = se.read_clinical(folder / "clinical.csv")
    model = se.fit(se.read_cohort(folder / "cohort.csv"), covariates=clinical)
    assert effects(model) == pytest.approx(TRUE_EFFECTS, abs=0.03)
    assert "A" in se.rank(model).attrs["contenders"]


@pytest.mark.parametrize("listing", ["all", "drawn", "drawn and cut"])
def test_gaps_leave_the_frequencies_and_the_effects_unbiased(listing, monkeypatch):
    if listing != "all":
        monkeypatch.setattr(prepared, "_MOST_COMPLETIONS", 0)
    if listing == "drawn and cut":
        monkeypatch.setattr(prepared, "FEW_SUBSETS", 200)
        monkeypatch.setattr(prepared, "USUAL_SUBSETS", 200)
    rates = np.linspace(0.1, 0.6, 8)
    cohort = independent(np.tile(rates, (4000, 1)), np.random.default_rng(0))
    model = se.fit(on_panels(cohort), "mhn")
    assert ("mutations_followed" in model.info["fit"]) == (listing == "drawn and cut")
    assert se.predict(model).marginals().to_numpy() == pytest.approx(rates / (1 + rates), abs=0.03)
    assert effects(model).mean() == pytest.approx(-(rates / (1 + rates)).mean(), abs=0.02)


def test_drawn_completions_sum_to_all_completions_on_average():
    cohort = Cohort.from_frame(pd.DataFrame([[1, *[np.nan] * 6], [0] * 7, [1] * 7]))
    guide, rng = completions.Guide(cohort), np.random.default_rng(0)
    drawn = [guide.some_completions(rng) for _ in range(300)]
    assert np.mean([some.weight.sum() for some in drawn]) == pytest.approx(2**6 + 2, rel=0.05)


@pytest.mark.parametrize("method", ["ot", "oncobn", "cbn", "hesbcn", "hyperhmm", "hypertraps"])
def test_a_method_that_cannot_take_gaps_or_covariates_says_so(method):
    with pytest.raises(se.InputError, match=f"{method} cannot sum over missing cells.*fit auto"):
        se.fit(on_panels(SMALL), method)
    with pytest.raises(se.InputError, match=f"{method} takes no covariates"):
        se.fit(SMALL, method, covariates=pd.Series(["a", "b"] * 60, name="kind"))


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (["a"] * 120, "'kind' is 'a' for every sample"),
        ([3.0] * 120, "'kind' is 3.0 for every sample"),
        ([f"p{k}" for k in range(120)], "'kind' is different for every sample"),
        ([None] * 120, "'kind' has no value"),
        ([np.inf, *range(119)], "'kind' has an infinite value"),
        ([f"p{k % 40}" for k in range(120)], "40 kinds of patient"),
        (["a", "b"] * 10, "match only 20 of the cohort's 120"),
    ],
)
def test_a_covariate_that_cannot_be_used_is_named(column, cause):
    with pytest.raises(se.InputError, match=cause):
        se.fit(SMALL, covariates=pd.DataFrame({"kind": column}))


def test_gaps_and_covariates_give_one_answer_whatever_the_order():
    cohort, kinds = on_panels(SMALL), pd.Series(["a", "b", None] * 40, name="kind")
    shuffled = cohort.sample(frac=1, random_state=0)[list("CADB")]
    first, second = (se.rank(se.fit(c, covariates=kinds, members=6)) for c in (cohort, shuffled))
    pd.testing.assert_frame_equal(first, second, rtol=1e-9)


@pytest.mark.parametrize("method", ["landscape", "mhn", "ot"])
def test_a_whole_weight_is_so_many_copies_of_the_sample(method):
    weights = pd.Series(np.arange(len(SMALL)) % 4)
    copies = SMALL.loc[SMALL.index.repeat(weights)]
    assert se.fit(SMALL, method, weights=weights) == se.fit(copies, method)


@given(st.lists(st.floats(0.01, 5), min_size=8, max_size=30), st.integers(2, 5))
def test_folds_share_out_any_weights(weights, count):
    genotypes = np.eye(len(weights), dtype=bool)
    cohort = Cohort(tuple(names(len(weights))), genotypes, np.array(weights))
    folds = cohort.folds(count, np.random.default_rng(0))
    assert folds.sum(axis=0) == pytest.approx(weights) and folds.any(axis=1).all()


def test_weights_under_1_are_cross_validated():
    distinct = SMALL.drop_duplicates()
    record = se.fit(distinct, "mhn", weights=np.full(len(distinct), 0.8)).info["fit"]
    assert len(set(record["cross_validation"]["held_out"])) > 1


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, "heavy"])
def test_a_bad_weight_names_its_sample(weight):
    with pytest.raises(se.InputError, match="the weight of sample '1'"):
        se.fit(SMALL, weights=pd.Series([1, weight, *[1] * 118]))


@pytest.mark.parametrize("method", ["landscape", "mhn", "hyperhmm"])
def test_hypermutated_samples_are_left_out_and_counted(method):
    rng = np.random.default_rng(0)
    usual = pd.DataFrame(rng.random((200, 30)) < 0.04, columns=names(30)).astype(int)
    heavy = pd.DataFrame(rng.random((4, 30)) < 0.85, columns=names(30)).astype(int)
    model = se.fit(pd.concat([usual, heavy]), method)
    assert model == se.fit(usual, method)
    assert (model.info["fit"]["hypermutated"], model.info["fit"]["samples"]) == (4, 200)


def test_a_long_tail_is_not_taken_for_hypermutation_and_all_can_be_kept():
    cohort = independent(np.full((2000, 14), 0.2), np.random.default_rng(0))
    assert cohort.sum(axis=1).max() >= 10
    assert "hypermutated" not in se.fit(cohort, "ot").info["fit"]
    lone = pd.concat([cohort[cohort.sum(axis=1) < 4], cohort[:1] | 1])
    assert se.fit(lone, "ot").info["fit"]["hypermutated"] == 1
    assert se.fit(lone, "ot", hypermutated="keep").info["fit"]["samples"] == len(lone)
