"""Numbers from all of an ensemble's members."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import expon

import scm_evam as se
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.probabilities import hitting
from scm_evam.analysis.question import Question
from scm_evam.analysis.ranking import rank_targets
from scm_evam.analysis.samples import sample
from scm_evam.engine.exact.storage import Budget
from scm_evam.model.fit_record import FitRecord
from tests.support.models import KINDS, TIMED, names, random_mhn, random_model
from tests.support.schedules import seeds

WEIGHTS = [0.5, 0.3, 0.2]
families = st.lists(st.sampled_from(KINDS), min_size=3, max_size=3)
timed = st.lists(st.sampled_from(TIMED), min_size=3, max_size=3)
objectives = st.sampled_from(["mutations", "wild_type", "genotype"])


def mixed(kinds, seed, genes=4):
    return se.Ensemble([random_model(k, genes, seed + i) for i, k in enumerate(kinds)], WEIGHTS)


def mean_of(series):
    return pd.concat(series, axis=1).fillna(0) @ WEIGHTS


def independent(**chances):
    """Killing a gene lowers the mutations by just its chance."""
    return se.ot({gene: [] for gene in chances}, chances)


def doubtful(model):
    record = FitRecord("ot", 0, 3, {}, 0.0, True, doubt="There are too few samples.")
    return model.with_info(fit=record.as_info())


@settings(max_examples=40)
@given(families, objectives, seeds, st.sampled_from([1, 2]))
def test_a_ranking_is_the_weighted_mean_of_the_members(kinds, objective, seed, size):
    model = mixed(kinds, seed)
    options = {"focal": "A" if objective == "genotype" else None, "size": size}
    table = se.rank(model, objective, **options)
    each = [se.rank(member, objective, **options) for member in model.members]
    for column in table.columns.intersection(["value", "effect", "own", "rest"]):
        expected = mean_of([one[column] for one in each])
        assert table[column].to_dict() == pytest.approx(expected.to_dict(), abs=1e-9)
    firsts = mean_of([(one["rank"] == 1) / (one["rank"] == 1).sum() for one in each])
    assert table["p_best"].to_dict() == pytest.approx(firsts.to_dict())
    assert ((table["low"] <= table["effect"]) & (table["effect"] <= table["high"])).all()
    assert table["contender"].iloc[0]


@settings(max_examples=30)
@given(timed, objectives, seeds, st.data())
def test_starts_times_and_treatments_reach_every_member(kinds, objective, seed, data):
    treatments = [(), (se.Scale("B", 0.3),), (se.Activate("D"),), (se.Kill("B", {"C": 1}),)]
    model = mixed(kinds, seed).intervene(*data.draw(st.sampled_from(treatments)))
    options = {
        "start": data.draw(st.sampled_from([None, "A"])),
        "targets": data.draw(st.sampled_from([None, "B, C"])),
        "at": data.draw(st.sampled_from([0, 0, 0.5])),
    }
    if objective == "genotype":
        options["focal"] = "A, D"
    else:
        options["time"] = data.draw(st.sampled_from([None, 0.7, expon(scale=3)]))
    table = se.rank(model, objective, **options)
    each = [se.rank(member, objective, **options) for member in model.members]
    for column in table.columns.intersection(["value", "extinct"]):
        expected = mean_of([one.get(column, 0 * one["value"]) for one in each])
        assert table[column].to_dict() == pytest.approx(expected.to_dict(), abs=1e-9)


def test_large_sparse_members_are_exact_part_by_part():
    rng = np.random.default_rng(0)
    members = [random_mhn(names(24), rng, density=0.03), random_model("hesbcn", 24, 0)]
    model = se.Ensemble([*members, random_model("cbn", 24, 1)], WEIGHTS)
    table = se.rank(model)
    expected = mean_of([se.rank(member)["value"] for member in model.members])
    assert table.attrs["exact"]
    assert table["value"].to_dict() == pytest.approx(expected.to_dict())


def test_an_interval_has_the_plotting_positions_that_hold_a_further_member():
    chances = np.random.default_rng(0).uniform(0.1, 0.9, 60)
    table = se.rank(se.Ensemble(independent(A=p) for p in chances))
    expected = np.quantile(-chances, [0.025, 0.975], method="weibull")
    assert table.loc["A", ["low", "high"]].tolist() == pytest.approx(expected)


def test_an_outlier_of_little_weight_is_left_out_but_the_effect_stays_inside():
    members = [independent(A=0.1), independent(A=0.9)]
    assert se.rank(se.Ensemble(members, [99, 1])).loc["A", "low"] == pytest.approx(-0.108)
    assert se.rank(se.Ensemble(members, [97, 3])).loc["A", "low"] == pytest.approx(-0.9)
    assert se.rank(se.Ensemble(members, [1, 0])).loc["A", "low"] == pytest.approx(-0.1)


@pytest.mark.parametrize(
    ("weights", "contenders"),
    [([90, 6, 4], "A"), ([89, 7, 4], "AB"), ([88, 6, 6], "ABC"), ([50, 30, 20], "ABC")],
)
def test_contenders_have_nine_tenths_of_the_chance(weights, contenders):
    plain = {"A": 0.3, "B": 0.2, "C": 0.1}
    table = se.rank(se.Ensemble([independent(**plain | {gene: 0.6}) for gene in "ABC"], weights))
    assert set(table.index[table["contender"]]) == set(contenders)
    assert table.attrs["best_target"] == ("A" if contenders == "A" else None)


def test_the_best_mean_effect_contends_though_it_is_never_best():
    members = [independent(A=0.6, B=0.1, C=0.5, D=0.1), independent(A=0.1, B=0.6, C=0.5, D=0.1)]
    table = se.rank(se.Ensemble(members))
    assert table.loc["C", "p_best"] == 0
    assert set(table.attrs["contenders"]) == set("ABC")


def test_a_single_model_names_near_ties_together():
    assert se.rank(independent(A=0.5, B=0.491, C=0.489)).attrs["contenders"] == ("A", "B")
    assert se.rank(independent(A=0.5, B=0.489)).attrs["best_target"] == "A"
    assert (
        se.rank(independent(A=0.5, B=0.48), method="simulate", n=200).attrs["best_target"] is None
    )
    assert se.rank(independent(A=0.5, B=0.1), direction="max").attrs["best_target"] is None
    assert se.rank(independent(A=0.5, B=0.1), targets="B").attrs["best_target"] is None


@pytest.mark.parametrize("made", [lambda model: model, lambda model: se.Ensemble([model] * 2)])
def test_a_doubtful_fit_has_no_sole_contender(made):
    table = se.rank(doubtful(made(independent(A=0.9, B=0.1, C=0))))
    assert table.attrs["contenders"] == ("A", "B")
    assert table.attrs["doubt"] == "There are too few samples."
    assert se.rank(doubtful(made(independent(A=0.9, B=0)))).attrs["contenders"] == ("A", "(none)")
    harmful = se.rank(doubtful(made(independent(A=0.9, B=0.1))), direction="max")
    assert harmful.attrs["contenders"] == ("(none)", "B")


def test_well_supported_families_that_differ_in_sign_are_named():
    theta = pd.DataFrame([[3, 0, 0], [-6, 1, 0], [-6, 0, 1]], list("ABC"), list("ABC"))
    members = [se.mhn(theta), independent(A=0.5, B=0.3, C=0.3)]
    harm = se.rank(members[0]).loc["A", "effect"]
    about = se.rank(se.Ensemble(members, [0.6, 0.4])).attrs
    assert about["support"] == pytest.approx({"MHN": 0.6, "OT": 0.4})
    assert about["family_effects"]["MHN"]["A"] == pytest.approx(harm)
    assert about["disagreements"] == [{"target": "A", "helps": ("OT",), "harms": ("MHN",)}]
    assert not se.rank(se.Ensemble(members, [0.91, 0.09])).attrs["disagreements"]


def test_simulated_members_have_right_standard_errors():
    model = mixed(["mhn", "hyperhmm", "ot"], 0)
    exact = se.rank(model).drop("(none)")["effect"]
    tables = [se.rank(model, method="simulate", n=1500, seed=seed) for seed in range(60)]
    scores = [((t["effect"] - exact) / t["standard_error"]).dropna() for t in tables]
    assert tables[0].attrs["draws"] == 1500
    assert np.std(scores) == pytest.approx(1, abs=0.15)


def test_the_noise_of_simulation_does_not_widen_intervals():
    chances = np.random.default_rng(0).normal(0.5, 0.02, 200)
    model = se.Ensemble(independent(A=p, B=0.1) for p in chances)
    # Each member's noise is as large as the spread, so the raw interval would be 1.4 times as wide.
    tables = se.rank(model), se.rank(model, method="simulate", n=200 * 600)
    exact, simulated = (table.loc["A", "high"] - table.loc["A", "low"] for table in tables)
    assert simulated == pytest.approx(exact, rel=0.17)


def test_only_the_members_past_their_share_of_the_budget_are_simulated():
    dense = random_mhn(names(16), np.random.default_rng(0))
    model = se.Ensemble([dense, independent(**dict.fromkeys(names(16), 0.1))])
    enough_for_one = Computation(n=4000, budget=Budget(work=1.2e6))
    assert rank_targets(dense, Question(), enough_for_one).exact
    assert rank_targets(model, Question(), enough_for_one).draws == 2000


@settings(max_examples=25)
@given(families, seeds)
def test_frequencies_and_hits_are_weighted_means(kinds, seed):
    model = mixed(kinds, seed)
    for query in (se.predict, hitting):
        expected = mean_of([query(member).to_series() for member in model.members])
        assert query(model).to_series().to_dict() == pytest.approx(expected.to_dict())


def test_members_in_different_storages_add_up():
    model = se.Ensemble(
        [random_model(k, 14, i) for i, k in enumerate(["mhn", "cbn", "cbn"])], WEIGHTS
    )
    expected = mean_of([se.predict(member).marginals() for member in model.members])
    assert se.predict(model).marginals().to_dict() == pytest.approx(expected.to_dict())


def test_first_hits_after_a_late_inactivation_come_from_all_members():
    model = mixed(["mhn", "cbn", "omhn"], 0).intervene(se.Inactivate("A"), at=0.5)
    expected = [se.compile(member).hitting()["B"] for member in model.members]
    assert hitting(model)["B"] == pytest.approx(np.dot(expected, WEIGHTS))


def test_memory_does_not_grow_with_the_members():
    member = random_mhn(names(16), np.random.default_rng(0))
    se.predict(member)
    tracemalloc.start()
    se.predict(se.Ensemble([member] * 40))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 8 * 2**16


COMMON_A = se.Ensemble(
    [independent(A=0.9, B=0.8), independent(A=0.1, B=0.2), independent(A=0, B=1)]
)


@pytest.mark.parametrize(("method", "slack"), [("exact", 1e-12), ("simulate", 0.01)])
def test_a_condition_reweights_the_members_and_a_do_does_not(method, slack):
    given_a = se.probability(COMMON_A, {"B": 1}, given={"A": 1}, method=method)
    assert given_a == pytest.approx(0.9 * 0.8 + 0.1 * 0.2, abs=slack)
    done = se.probability(COMMON_A, {"B": 1}, do={"A": 1}, method=method)
    assert done == pytest.approx(2 / 3, abs=slack)
    row = se.compare(COMMON_A, "A", method=method).loc["B"]
    expected = [(0.08 + 0.18 + 1) / 3, 2 / 3, (0.08 + 0.18 + 1) / 2]
    assert row.iloc[:3].tolist() == pytest.approx(expected, abs=slack)


def test_a_counterfactual_reweights_by_the_observed_genotype():
    needs_a = se.ot({"A": [], "B": ["A"]}, {"A": 0.5, "B": 0.6})
    model = se.Ensemble([needs_a, independent(A=0.5, B=0.2), independent(A=0, B=1)], [1, 2, 5])
    result = se.counterfactual(model, "A, B", se.Kill("A"), n=20_000)
    assert result["B"] == pytest.approx(0.2 / (0.3 + 0.2), abs=4 * result.standard_error("B"))
    with pytest.raises(se.InputError, match="probability 0"):
        se.counterfactual(se.Ensemble([needs_a] * 2), "B", se.Kill("A"))


def test_any_part_of_a_sample_comes_from_all_the_members():
    model = se.Ensemble([independent(A=1, B=0), independent(A=0, B=1)], [3, 1])
    cohort = sample(model, 10_000)
    assert (cohort.sum(axis=1) == 1).all()
    assert cohort.head(2000)["A"].mean() == pytest.approx(0.75, abs=0.04)


def test_a_score_is_of_the_mean_prediction():
    members = [independent(A=0.6, B=0.1, C=0.5), independent(A=0.1, B=0.5, C=0.4)]
    truth = independent(A=0.35, B=0.3, C=0.45)
    assert se.score(truth, se.Ensemble(members))["mutations"] == 1
    assert se.score(truth, members[0])["mutations"] < 1


def test_a_policy_is_that_of_the_best_member():
    model = mixed(["mhn", "cbn", "omhn"], 0)
    ours, best = se.best_policy(model), se.best_policy(model.best)
    assert (ours.value, ours.fixed_value) == (best.value, best.fixed_value)


def test_a_target_that_the_start_has_is_more_than_a_block():
    model = mixed(["mhn", "cbn", "omhn"], 0)
    assert se.rank(model, start="A").loc["A", ["value", "extinct"]].tolist() == [0, 1]


def test_a_target_with_a_contenders_effect_contends():
    # B has A's mean effect, 0.57, though it is best in only one member of the 20.
    members = [*[independent(A=0.6, B=0.55)] * 19, independent(A=0.0, B=0.95 - 1e-10)]
    assert set(se.rank(se.Ensemble(members)).attrs["contenders"]) == {"A", "B"}


def test_a_slight_or_unsure_sign_is_no_disagreement():
    theta = pd.DataFrame([[3, 0, 0], [-6, 1, 0], [-6, 0, 1]], list("ABC"), list("ABC"))
    harms, helps = se.mhn(theta), se.mhn(theta.clip(lower=0))
    slight = se.Ensemble([harms, independent(A=0.001, B=0.3, C=0.3)])
    assert not se.rank(slight).attrs["disagreements"]
    unsure = se.rank(se.Ensemble([*[harms] * 7, helps, independent(A=0.5, B=0.3, C=0.3)]))
    assert unsure.attrs["family_effects"]["MHN"]["A"] > 0.1
    assert not unsure.attrs["disagreements"]
