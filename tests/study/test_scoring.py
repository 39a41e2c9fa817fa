import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.study.outcomes import Plan
from scm_evam.study.rivals import by_conditioning, by_frequency
from tests.support.models import FAMILIES, random_model, subsets
from tests.support.schedules import seeds


def independent(**rates):
    return se.cbn({gene: [] for gene in rates}, rates)


def as_table(model, time=None):
    parts = {}
    for target in ("(none)", *model.genes):
        chain = se.compile(model if target == "(none)" else model.intervene(se.Kill(target)))
        columns = {
            "frequency": chain.frequencies(time).to_series(),
            "hitting": chain.hitting().to_series(),
        }
        parts[target] = pd.DataFrame(columns)
    return pd.concat(parts, names=["target", "genotype"]).reset_index()


@pytest.mark.parametrize("family", ["mhn", "omhn", "landscape", "hyperhmm"])
def test_a_truth_scored_against_itself_gives_1_and_no_regret(family):
    truth = random_model(family, 6, 1)
    scores = se.score(truth, truth)
    assert scores.to_dict() == {"genotype": 1, "mutations": 1, "wild_type": 1}
    assert set(scores.attrs["regret"].values()) == {0}


def test_one_swapped_pair_by_hand():
    # A kill takes rate / (rate + 1) from the mean. Of the six pairs of four rows, one is swapped.
    scores = se.score(independent(A=3, B=2, C=1), independent(A=2, B=3, C=1), sizes=1)
    assert scores[["mutations", "wild_type"]].tolist() == pytest.approx([4 / 6, 4 / 6])
    assert scores.attrs["regret"]["mutations"] == pytest.approx(3 / 4 - 2 / 3)
    assert scores.attrs["relative_regret"]["mutations"] == pytest.approx((3 / 4 - 2 / 3) / (3 / 4))
    assert scores.attrs["regret"]["wild_type"] == pytest.approx(1 / 4 - 1 / 5)
    # Only for the focal genotype C are both A and B targets: one of three pairs is swapped.
    assert scores["genotype"] == pytest.approx((1 + 1 + 1 / 3) / 3)


def test_effects_and_intervals_by_hand():
    # Killing a lone gene of rate r has the effect -r / (1 + r).
    members = [independent(A=1, B=3, C=0.25), independent(A=3, B=9, C=1)]
    truth = independent(A=1, B=4, C=9)
    found = {
        name: of["mutations"] for name, of in se.score(truth, se.Ensemble(members)).attrs.items()
    }
    assert found["effect_error"] == pytest.approx(((0.125**2 + 0.025**2 + 0.55**2) / 3) ** 0.5)
    assert found["coverage"] == pytest.approx(2 / 3)
    assert found["width"] == pytest.approx((0.25 + 0.15 + 0.3) / 3)
    assert (found["sole"], found["sole_right"]) == (1, 0)
    tied = independent(A=1, B=9, C=9)
    assert se.score(tied, se.Ensemble(members)).attrs["sole_right"]["mutations"] == 1
    assert "coverage" not in se.score(truth, truth).attrs


@pytest.mark.parametrize("objective", ["mutations", "wild_type"])
def test_intervals_are_those_of_rank(objective):
    truth, *members = (se.random_truth("dense_mhn", 4, seed) for seed in range(12))
    model = se.Ensemble(members)
    ranking, true = (se.rank(one, objective).drop("(none)") for one in (model, truth))
    found = se.score(truth, model, details=True).set_index("objective").loc[objective]
    inside = true["effect"].reindex(ranking.index).between(ranking["low"], ranking["high"])
    assert found["coverage"] == inside.mean()
    assert found["width"] == pytest.approx((ranking["high"] - ranking["low"]).mean())
    assert found["sole"] == (ranking.attrs["best_target"] is not None)


def test_details_have_each_focal_genotype_and_the_choices():
    rows = se.score(independent(A=3, B=2, C=1), independent(A=2, B=3, C=1), sizes=1, details=True)
    assert rows["focal"].tolist() == ["A", "B", "C", "", ""]
    assert rows.iloc[3][["objective", "choice", "best"]].tolist() == ["mutations", "B", "A"]


def test_a_gene_that_the_model_lacks_is_never_gained_and_its_kill_does_nothing():
    rows = se.score(independent(A=1, B=2), independent(A=1), sizes=1, details=True)
    # For A only the prediction is flat, and B is never hit: 0 for both, and neither is skipped.
    assert rows["tau"].tolist()[:2] == [0, 0]
    # True order: B, A, none. Predicted: A, then B tied with none.
    assert rows["tau"].tolist()[2] == pytest.approx(0)
    assert rows["regret"].tolist()[0] == pytest.approx((1 - 1 / 3) / 2)


def test_a_gene_that_is_held_at_0_scores_as_one_that_the_model_lacks():
    truth, lacking = independent(A=1, B=2, C=3, D=4), independent(A=1, B=2, D=4)
    held = se.SCM({**lacking.natural, "C": se.Constant(0)}, se.Timed())
    scores = (se.score(truth, model, sizes=[1, 2], details=True) for model in (held, lacking))
    pd.testing.assert_frame_equal(*scores)


def test_where_the_truth_ties_all_targets_nothing_is_left():
    line = se.cbn({"A": [], "B": ["A"], "C": ["B"]}, {"A": 1, "B": 1, "C": 1})
    scores = se.score(line, independent(A=3, B=2, C=1), sizes=[1, 2])
    assert math.isnan(scores["genotype"])
    assert scores["mutations"] == 1


def test_time_is_the_truths():
    # Early on the quick B counts most. Late, the slow A does, since it brings C.
    truth = se.cbn({"A": [], "B": [], "C": ["A"]}, {"A": 1, "B": 9, "C": 1})
    best = [se.score(truth, truth, time=t, details=True).set_index("objective") for t in (0.1, 50)]
    assert [rows.loc["mutations", "best"] for rows in best] == ["B", "A"]
    assert [rows.loc["mutations", "choice"] for rows in best] == ["B", "B"]


@settings(max_examples=15)
@given(st.sampled_from(FAMILIES), seeds)
def test_scores_equal_scipys_tau_of_the_rankings(family, seed):
    truth, model = random_model("landscape", 4, seed), random_model(family, 4, seed + 1)

    def tau(objective, **options):
        a, b = (se.rank(one, objective, **options)["rank"].sort_index() for one in (truth, model))
        return np.nan if a.nunique() == 1 else np.nan_to_num(stats.kendalltau(a, b).statistic)

    hits = se.compile(truth).hitting()
    focal = [x for x in subsets(truth.genes) if len(x) == 2 and hits[x] > 0]
    taus = pd.Series([tau("genotype", focal=x) for x in focal], dtype=float)
    expected = [taus.mean(), tau("mutations"), tau("wild_type")]
    assert se.score(truth, model, sizes=2).tolist() == pytest.approx(expected, nan_ok=True)


@settings(max_examples=10)
@given(seeds)
def test_a_table_scores_as_the_model_that_it_came_from(seed):
    truth, model = random_model("landscape", 4, seed), random_model("mhn", 4, seed)
    table = as_table(truth, 0.7).sample(frac=1, random_state=seed)
    expected = se.score(truth, model, sizes=[1, 2], time=0.7).tolist()
    assert se.score(table, model, sizes=[1, 2]).tolist() == pytest.approx(expected, nan_ok=True)


TYPED = pd.DataFrame(
    [
        (None, "WT", 0.2),
        (None, "B, A", 0.8),
        ("A", "WT", 0.1),
        ("A", "(extinct)", 0.9),
        ("B", "WT", 0.5),
        ("B", "A", 0.5),
    ],
    columns=["Target", "Genotype", "Frequency"],
)


def test_a_typed_table_with_extinction_and_no_hitting():
    scores = se.score(TYPED, independent(A=2, B=1))
    # By mutations A, B, none; by wild type B, none, A, since the extinct are no wild type.
    assert scores.tolist() == pytest.approx([math.nan, 1, -1 / 3], nan_ok=True)


@pytest.mark.parametrize(
    ("truth", "reason"),
    [
        (TYPED.drop(columns="Frequency"), "needs the columns"),
        (TYPED[2:], "no rows for no intervention"),
        (TYPED[:-1], "under the target 'B' sum to 0.5"),
        (pd.concat([TYPED, TYPED[1:2].assign(Genotype="A, B")]), "row 7 of the table repeats"),
        (
            TYPED.assign(Frequency=[20, 80, 10, 90, 50, 50]),
            "row 1 of the table has the frequency 20",
        ),
        (TYPED.replace({"Target": {"A": "a"}}), "did you mean 'A'"),
        (TYPED.replace("WT", "wt"), "did you mean 'WT'"),
        (TYPED.replace("B, A", "A+B"), "separate genes with commas"),
        (independent(a=1, B=2), "did you mean 'A'"),
        (independent(X=1), "no gene in common"),
        ("truth.csv", "a model or a DataFrame"),
    ],
)
def test_a_bad_truth_is_refused(truth, reason):
    with pytest.raises(se.InputError, match=reason):
        se.score(truth, independent(A=2, B=1))


def test_the_rivals_by_hand():
    rows = [[0, 0, 1], [0, 0, 1], [1, 0, 1], [1, 1, 1], [1, 1, 1]]
    cohort = Cohort.from_frame(pd.DataFrame(rows, columns=list("ABC")))
    focal = np.array([[0, 0, 1], [0, 1, 0]], dtype=bool)
    plan = Plan(cohort.genes, np.eye(4, 3, -1, dtype=bool), focal)
    assert by_frequency(cohort, plan).sampled["mutations"].tolist() == [0, -3, -2, -5]
    seen = by_conditioning(cohort, plan)
    assert seen.sampled["mutations"] == pytest.approx([2, 1, 4 / 3, 2])
    assert seen.hitting == pytest.approx(np.array([[0.4, 0], [1, 0], [2 / 3, 0], [0.4, 0]]))
