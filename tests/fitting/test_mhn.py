import json

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from tests.support.models import names, random_mhn


def log_theta(model):
    table = pd.DataFrame(0.0, model.genes, model.genes)
    for gene, hazards in model.natural.items():
        table.loc[gene, [gene, *hazards.parents]] = [hazards.log_rate, *hazards.log_effects]
    return table


def distance(a, b):
    a, b = (se.compile(model).frequencies().to_series() for model in (a, b))
    return a.sub(b, fill_value=0).abs().sum() / 2


def test_a_large_cohort_gives_back_the_parameters():
    logs = np.diag([0, -1, 0.3, -0.5, 0.5, -1])
    logs[1, 0], logs[2, 1], logs[3, 2], logs[0, 3], logs[5, 4] = 1.5, -1.5, 1, -1, 2
    truth = pd.DataFrame(logs, names(6), names(6))
    fitted = se.fit(se.sample(se.mhn(truth), 300_000), "mhn")
    assert log_theta(fitted).to_numpy() == pytest.approx(truth.to_numpy(), abs=0.15)


def test_a_large_cohort_gives_back_an_effect_on_observation():
    genes = names(5)
    truth = se.mhn(pd.DataFrame(np.diag([0, -0.5, 0.2, -1, 0.0]), genes, genes), {"B": 1.5})
    fitted = se.fit(se.sample(truth, 200_000), "omhn")
    sampler = fitted.clock.observation
    assert sampler.spread(tuple(genes)) == pytest.approx([0, 1.5, 0, 0, 0], abs=0.2)
    assert log_theta(fitted).to_numpy() == pytest.approx(log_theta(truth).to_numpy(), abs=0.2)


def test_one_gene_has_the_rate_of_its_odds():
    model = se.fit(pd.DataFrame({"A": [1] * 30 + [0] * 10}), "mhn")
    assert model.natural["A"].log_rate == pytest.approx(np.log(3), abs=1e-3)


def test_a_strong_penalty_leaves_effects_of_exactly_0():
    cohort = se.sample(random_mhn(names(5), np.random.default_rng(0)), 500)
    model = se.fit(cohort, "omhn", penalty=1)
    assert not any(
        hazards.parents for hazards in (*model.natural.values(), model.clock.observation)
    )


def test_the_objective_is_the_mean_with_the_penalty_off_the_diagonal():
    model = se.fit(se.sample(se.example("figure1"), 400), "mhn", penalty=0.004)
    logs, record = log_theta(model).abs().to_numpy(), model.info["fit"]
    expected = 0.004 * (logs.sum() - logs.trace()) - record["log_likelihood"] / 400
    assert record["objective"] == pytest.approx(expected)


def test_cross_validation_predicts_better_than_either_extreme():
    truth = random_mhn(names(7), np.random.default_rng(1), density=0.4)
    cohort = se.sample(truth, 400)
    chosen = se.fit(cohort, "mhn")
    for penalty in (0, 1):
        assert distance(chosen, truth) < distance(se.fit(cohort, "mhn", penalty=penalty), truth)
    assert se.fit(cohort, "mhn", **chosen.info["fit"]["options"]) == chosen


def test_cross_validation_stays_above_the_slope_of_chance():
    # On this landscape a weaker penalty predicts held-out samples better, and ranks far worse.
    truth = se.random_truth("rmf", 8, 0)
    cohort = se.sample(truth, 3000)
    chosen, weak = se.fit(cohort, "mhn"), se.fit(cohort, "mhn", penalty=5e-5)
    floor = cohort.to_numpy().mean() / 2 / 3000**0.5
    assert chosen.info["fit"]["options"]["penalty"] == pytest.approx(floor)
    assert se.score(truth, chosen).mean() > se.score(truth, weak).mean() + 0.1


def test_more_starts_escape_local_optima():
    cohorts = [se.sample(se.random_truth("nk", 7, seed), 2000) for seed in range(6)]
    one, many = (
        np.array(
            [se.fit(c, "omhn", penalty=0.002, starts=k).info["fit"]["objective"] for c in cohorts]
        )
        for k in (1, 12)
    )
    assert (many < one + 1e-4).all() and (many < one - 1e-3).any()


def test_a_gene_seen_once_does_not_decide_the_penalty():
    cohort = se.sample(se.example("figure1"), 600)
    rare = cohort.assign(once=[1] + [0] * 599, all_but_once=[1] * 599 + [0])
    usual, record = (se.fit(table, "mhn").info["fit"] for table in (cohort, rare))
    assert np.isfinite(record["cross_validation"]["held_out"]).all()
    assert 1 / 5 < record["options"]["penalty"] / usual["options"]["penalty"] < 5


def test_a_gene_that_was_never_seen_is_never_hit():
    model = se.fit(pd.DataFrame({"A": [0, 1, 1], "B": [0, 0, 0]}), "mhn")
    assert se.compile(model.intervene(se.Kill("A"))).hitting()["B"] == 0


def test_a_hundred_sparse_genes_with_a_heavily_mutated_sample(monkeypatch):
    monkeypatch.setattr("scm_evam.fitting.mhn.fit._FOLD_GENOTYPES", 2_000)
    rng = np.random.default_rng(0)
    cohort = pd.DataFrame(rng.random((400, 100)) < 0.015, columns=names(100))
    cohort["G0"] = rng.random(400) < 0.3
    cohort["G99"] = cohort["G0"] & (rng.random(400) < 0.8)
    cohort.iloc[0] = np.arange(100) % 9 == 0
    model = se.fit(cohort, "mhn")
    effects = log_theta(model).mask(np.eye(100, dtype=bool), 0).stack()
    assert model.info["fit"]["converged"]
    assert set(effects.idxmax()) == {"G0", "G99"}


def test_the_objective_is_as_good_as_the_mhn_packages(shared):
    recorded = json.loads((shared / "data/baselines.json").read_text())["mhn"]["fitting"]
    for peer in recorded["results"]:
        method = {"cMHN": "mhn", "oMHN": "omhn"}[peer["model"]]
        model = se.fit(pd.read_csv(shared / "data" / peer["data"]), method, penalty=peer["lambda"])
        assert -0.02 < model.info["fit"]["objective"] - peer["objective_exact_l1"] <= 0
