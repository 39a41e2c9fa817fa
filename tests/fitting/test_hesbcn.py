import math

import pandas as pd
import pytest

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.cbn.fit import quick_hesbcn
from tests.support.dag_cohorts import (
    chain_log_likelihood,
    parents_of,
    rules_of,
    simulated,
    values_of,
)
from tests.support.models import random_model

MIXED = se.hesbcn(
    {"A": [], "B": [], "C": [], "D": ["A", "B"], "E": ["B", "C"], "F": ["A", "C"], "G": ["E"]},
    {"A": 1.5, "B": 1.0, "C": 2.0, "D": 2.0, "E": 1.0, "F": 3.0, "G": 1.5},
    {"D": "XOR", "E": "OR", "F": "AND"},
)


def edges(model):
    return sum(map(len, parents_of(model).values()))


@pytest.mark.parametrize("error", [0, 0.05])
def test_recovers_all_three_relations_the_rates_and_the_error_rate(error):
    fitted = se.fit(simulated(MIXED, 50_000, 0, error, error), "hesbcn")
    assert rules_of(fitted) == rules_of(MIXED)
    assert values_of(fitted) == pytest.approx(values_of(MIXED), rel=0.07)
    assert fitted.info["fit"]["error_rate"] == pytest.approx(error, abs=0.003)


@pytest.mark.parametrize("seed", range(100, 110))
def test_the_bic_is_that_of_the_compiled_chain_and_no_worse_than_the_truth(seed):
    truth = random_model("hesbcn", 6, seed)
    table = simulated(truth, 3000, seed, 0.03, 0.03)

    def bic(model, error):
        fit = chain_log_likelihood(model, table, error, error)
        return (edges(model) + 7) * math.log(3000) - 2 * fit

    fitted = se.fit(table, "hesbcn")
    record = fitted.info["fit"]
    assert record["bic"] == pytest.approx(bic(fitted, record["error_rate"]), abs=0.01)
    assert record["bic"] <= bic(truth, 0.03)


def test_a_quick_fit_climbs_from_the_structure_that_it_is_given():
    cohort = Cohort.from_frame(simulated(MIXED, 20_000, 0, 0.02, 0.02))
    rules = rules_of(MIXED) | {"G": (set(), "AND")}
    start = se.hesbcn(
        {gene: sorted(needs) for gene, (needs, _) in rules.items()},
        dict.fromkeys(rules, 1.0),
        {gene: relation for gene, (_, relation) in rules.items()},
    )
    assert rules_of(quick_hesbcn(cohort, 0, start, tries=0).model) == rules
    climbed = quick_hesbcn(cohort, 0, start).model
    assert rules_of(climbed) == rules_of(MIXED)
    assert values_of(climbed) == pytest.approx(values_of(MIXED), rel=0.15)


def test_each_criterion_is_best_by_its_own_measure():
    table = simulated(random_model("mhn", 7, 1), 1000, 0)
    bic, aic = (se.fit(table, "hesbcn", criterion=one).info["fit"] for one in ("BIC", "AIC"))
    assert bic["bic"] < aic["bic"]
    assert aic["aic"] < bic["aic"]
    with pytest.raises(se.InputError, match="criterion must be one of bic, aic"):
        se.fit(table, "hesbcn", criterion="dic")


@pytest.mark.parametrize(
    ("name", "their_fit", "their_edges"),
    [("ovarian_cgh", -382.8667, 5), ("tb_isolates", -1699.8342, 10)],
)
def test_the_bic_is_as_good_as_the_original(shared, name, their_fit, their_edges):
    table = pd.read_csv(shared / f"data/cohorts/{name}.csv")
    theirs = (their_edges + table.shape[1] + 1) * math.log(len(table)) - 2 * their_fit
    assert se.fit(table, "hesbcn", climbs=5, errors="free").info["fit"]["bic"] <= theirs
