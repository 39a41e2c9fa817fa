import numpy as np
import pytest

import scm_evam as se
from scm_evam.model.errors import TooLargeError
from scm_evam.study import tasks
from scm_evam.study.clonal import ClonalTruth
from scm_evam.study.intervals import Intervals
from scm_evam.study.outcomes import Outcomes, Plan
from scm_evam.study.scoring import compared
from scm_evam.study.settings import Settings
from scm_evam.study.tasks import Task, truth_of

SMALL = {"genes": 3, "replicates": 1, "samples": 50, "workers": 1}


def scored(true, predicted, error, low=None, high=None):
    plan = Plan.of_single_genes(("A", "B", "C"), np.zeros((0, 3), dtype=bool))

    def outcomes(values, **more):
        sampled = {"mutations": np.array(values), "wild_type": np.zeros(4)}
        return Outcomes(plan, sampled, np.zeros((4, 0)), **more)

    errors = {"mutations": error * (1 - np.eye(4))}
    intervals = {} if low is None else {"mutations": Intervals(np.array(low), np.array(high), "B")}
    return compared(outcomes(true, errors=errors), outcomes(predicted, intervals=intervals)).iloc[0]


def test_targets_within_the_noise_of_the_truth_tie():
    true, swapped = [3, 1.0, 1.1, 2], [3, 1.1, 1.0, 2]
    assert scored(true, swapped, 0.1)[["tau", "regret", "best"]].tolist() == [1, 0, "A; B"]
    assert scored(true, swapped, 0.01)[["tau", "regret"]].tolist() == pytest.approx([4 / 6, 0.1])
    # Five pairs are resolved, and C is wrongly put before both A and B.
    assert scored(true, [3, 1.1, 1.0, 0], 0.1)["tau"] == pytest.approx(1 / 5)


def test_the_noise_of_the_truth_is_not_counted_against_the_model():
    row = scored([3, 1.0, 1.1, 2], [3, 1.5, 1.6, 2.5], 0.1, [0, -1.9, -1.7, -1], [0, -1.7, -1.7, 0])
    assert row["effect_error"] == pytest.approx((0.25 - 0.01) ** 0.5)
    assert row[["coverage", "sole_right"]].tolist() == pytest.approx([2 / 3, 1])


def test_a_clonal_truth_has_the_mutations_of_its_sweeps_and_obeys_its_restrictions():
    model = se.to_landscape(se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 3, "B": 2, "C": 1}), 0.05)
    truth = ClonalTruth.like_sweeps(model, se.Population(size=10_000, step=1), None, 0)
    true = truth.outcomes([2], 400, 1)
    mutations = true.sampled["mutations"]
    assert mutations[0] == pytest.approx(se.predict(model).carriers().sum(), rel=0.12)
    assert mutations.argmin() == 1 and 0.02 < true.errors["mutations"][0, 1] < 0.1
    hitting = dict(zip(map(tuple, true.plan.focal * 1), true.hitting.T, strict=True))
    assert set(hitting) == {(1, 1, 0), (1, 0, 1)}
    # Without C, a tumour has only one way to go.
    assert hitting[1, 1, 0][1:].tolist() == [0, 0, pytest.approx(1, abs=0.03)]


def test_clonal_is_the_epistatic_truth_with_competing_clones():
    settings = Settings.of(truths=["Clonal", "epistatic"], genes=3)
    (clonal, own), (plain, _) = (truth_of(settings, Task(name, 1, 9)) for name in settings.truths)
    assert clonal == plain and own.clonal and list(settings.truths) == ["clonal", "epistatic"]
    table = se.evaluate(truths="clonal", methods="ot", tumours=60, mutation_rate=1e-4, **SMALL)
    assert table.query("objective == 'mutations'")["tau"].notna().all()


@pytest.mark.parametrize(("data", "kind"), [("trees", se.Trees), ("pairs", se.Pairs)])
def test_the_methods_get_trees_or_pairs(monkeypatch, data, kind):
    given = []
    monkeypatch.setattr(tasks.Cohort, "of", given.append)
    table = se.evaluate(truths="mhn", data=data, **SMALL)
    assert list(table["method"].unique())[:-2] == ["auto", "landscape", "mhn", "omhn"]
    assert {(type(one), len(one)) for one in given} == {(kind, 50)}


def test_trees_that_are_too_large_fail_their_task_alone(monkeypatch):
    def refuse(*_, **__):
        raise TooLargeError("too many subclones")

    monkeypatch.setattr(tasks, "sample_trees", refuse)
    table = se.evaluate(truths=["nk+trees", "nk"], methods="ot", **SMALL)
    errors = table.groupby("truth")["error"].agg(set).to_dict()
    assert errors == {"nk+trees": {"too many subclones"}, "nk": {""}}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"truths": "mhn+clonal"}, "has no fitness"),
        ({"truths": "clonal+fast"}, "cannot be made fast"),
        ({"truths": "clonal", "data": "trees"}, "no trees or pairs"),
        ({"truths": "nk+errors+pairs"}, "can be misread"),
        ({"data": "pairs", "sampling": "fixed"}, "exponential times"),
        ({"clonal": "yes"}, "true or false"),
        ({"tumours": 3}, "20 or more"),
        ({"truths": se.reversible(se.cbn({"A": []}, {"A": 1}), losses={"A": 1})}, "reversible"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(settings, reason):
    with pytest.raises(se.InputError, match=reason):
        Settings.of(**settings)


def test_a_reversible_model_is_scored_without_hitting():
    plain = se.cbn({"A": [], "B": [], "C": ["A"]}, {"A": 2, "B": 1, "C": 1})
    losing = se.reversible(plain, losses={"A": 0.01})
    for truth, model in [(plain, losing), (losing, plain)]:
        taus = se.score(truth, model, sizes=[1, 2])
        assert np.isnan(taus["genotype"]) and taus["mutations"] == 1
