"""A new objective is one small class, which every engine then serves."""

import numpy as np
import pytest

import scm_evam as se
from scm_evam.analysis.objectives import OBJECTIVES, Objective

RATES = {"A": 1.0, "B": 3.0, "C": 1.0}
MODEL = se.cbn({"A": [], "B": ["A"], "C": []}, RATES)


class CarriesB(Objective):
    name, wording = "carries_b", "share of tumours with B"

    def scores(self, present):
        return present[:, 1].astype(float)


class Weighted(Objective):
    name, wording = "weighted", "weighted count"
    gene_scores = np.array([0, 2, -0.5])

    def scores(self, present):
        return present @ self.gene_scores


@pytest.fixture(autouse=True)
def added(monkeypatch):
    for objective in (CarriesB, Weighted):
        monkeypatch.setitem(OBJECTIVES, objective.name, objective)


@pytest.mark.parametrize("model", [MODEL, se.Ensemble([MODEL] * 2)])
@pytest.mark.parametrize(("method", "slack"), [("exact", 1e-12), ("simulate", 0.015)])
def test_a_new_objective_is_ranked(model, method, slack):
    """B is seen in 1/2 · 3/4 of the tumours, and C in 1/2."""
    carries = se.rank(model, "carries_b", method=method)["value"].to_dict()
    assert carries == pytest.approx({"A": 0, "B": 0, "C": 0.375, "(none)": 0.375}, abs=slack)
    weighted = se.rank(model, "weighted", method=method)["value"].to_dict()
    assert weighted == pytest.approx({"A": -0.25, "B": -0.25, "C": 0.75, "(none)": 0.5}, abs=slack)


def test_a_new_objective_has_a_best_policy_and_a_score():
    assert se.best_policy(MODEL, "weighted").value == pytest.approx(-0.25)
    assert se.best_policy(MODEL, "carries_b", targets="C").value == pytest.approx(0.375)
    rows = se.score(MODEL, MODEL, details=True).set_index("objective")
    assert rows.loc["carries_b", "best"] == "A; B"


def test_hitting_takes_no_sampling_time():
    with pytest.raises(se.InputError, match="whenever tumours are sampled"):
        se.rank(MODEL, "genotype", focal="A", time=2)
