import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from dowhy import gcm

import scm_evam as se
from scm_evam_adapters import add_variable, noise_data, scale_rate, to_dowhy, to_pgmpy
from tests.adapters.support import ask, assert_sampled_from, exact, nodes_of, setting
from tests.support.models import random_model

MODEL = se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 3})
both = pytest.mark.parametrize("export", [to_pgmpy, to_dowhy])


def chance_of(study, node, do=None):
    if isinstance(study, nx.DiGraph):
        return pytest.approx(ask(study, [node], do)[1], abs=1e-9)
    samples = gcm.interventional_samples(study, setting(do or {}), num_samples_to_draw=40_000)
    assert set(samples[node]) <= {0, 1}
    return pytest.approx(samples[node].mean(), abs=0.012)


@both
def test_a_cause_of_the_treatment_and_an_outcome(export):
    study = export(MODEL, {"drug": se.Kill("B")})
    add_variable(study, "old", probability=0.2)
    add_variable(study, "drug", ["old"], probability=lambda row: 0.9 - 0.5 * row["old"])
    # The names sort otherwise than they are given, which would shift DoWhy's unlabelled columns.
    add_variable(
        study, "dies", ["old", "B", "A"], probability=lambda row: 0.1 * row["old"] + 0.8 * row["B"]
    )
    assert chance_of(study, "drug") == 0.8
    assert chance_of(study, "dies", {"drug": 0}) == 0.02 + 0.8 * 3 / 8
    assert chance_of(study, "dies") == 0.02 + 0.2 * 0.8 * 3 / 8


def patients(n=4000):
    """Their genes are nothing like the model's, so a fit that overwrote it would show."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((n, 3)) < [0.9, 0.9, 0.3], columns=["A", "B", "drug"]).astype(
        int
    )
    return frame.assign(dies=(rng.random(n) < 0.1 + 0.6 * frame["B"]).astype(int))


@both
def test_fitting_an_added_variable_leaves_the_model_alone(export):
    study, data = export(MODEL, {"drug": se.Kill("B")}), patients()
    add_variable(study, "dies", ["B"], data=data)
    shares = data.groupby("B")["dies"].mean()
    assert chance_of(study, "dies", {"drug": 0}) == shares[0] * 5 / 8 + shares[1] * 3 / 8
    assert chance_of(study, "observed(A)") == 0.5


def test_pgmpys_own_fit_changes_only_what_was_added():
    network, data = to_pgmpy(MODEL, {"drug": se.Kill("B")}), patients()
    add_variable(network, "dies", ["B"], probability=0.5)
    network.fit(data.rename(columns={"A": "observed(A)", "B": "observed(B)"}))
    assert chance_of(network, "drug") == data["drug"].mean()
    assert ask(network, nodes_of(MODEL), {"drug": 0}) == pytest.approx(exact(MODEL)[0])


@pytest.mark.parametrize("family", ["cbn", "mhn", "ot"])
def test_dowhys_own_fit_changes_only_what_was_added(family):
    model = random_model(family, 3, 0)
    study = to_dowhy(model, {"drug": se.Kill("B")})
    add_variable(study, "dies", ["A"], probability=0.5)
    data = gcm.draw_samples(study, 500).assign(
        **dict.fromkeys([*nodes_of(model), "drug", "dies"], 1)
    )
    gcm.fit(study, data)
    assert chance_of(study, "dies") == 1
    assert_sampled_from(
        gcm.interventional_samples(study, setting({"drug": 0}), num_samples_to_draw=20_000), model
    )
    with pytest.raises(se.InputError, match="belongs to the model"):
        study.set_causal_mechanism(nodes_of(model)[0], gcm.EmpiricalDistribution())


@pytest.mark.parametrize("family", ["cbn", "omhn"])
def test_a_covariate_scales_a_rate(family):
    model = random_model(family, 3, 0)
    study = to_dowhy(model)
    add_variable(study, "age", mean=60, sd=10)
    scale_rate(study, "A", ["age"], lambda row: np.exp((row["age"] - 60) / 20))
    samples = gcm.interventional_samples(study, setting({"age": 80}), num_samples_to_draw=20_000)
    assert_sampled_from(samples, model.intervene(se.Scale("A", np.e)))


def test_a_counterfactual_keeps_the_patients_own_noise_in_the_outcome():
    study = to_dowhy(MODEL, {"drug": se.Kill("B")})
    add_variable(study, "months", ["B"], mean=lambda row: 30 - 12 * row["B"], sd=5)
    noise = noise_data(study, "A, B", 50, given={"months": 21})
    had = gcm.counterfactual_samples(study, setting({"drug": 1}), noise_data=noise)
    assert had["months"].to_numpy() == pytest.approx(33)


@both
@pytest.mark.parametrize(
    ("arguments", "options", "reason"),
    [
        (["A"], {"probability": 0.5}, "belongs to the model"),
        (["observed(A)"], {"probability": 0.5}, "belongs to the model"),
        (["drug", ["B"]], {"probability": 0.5}, "cannot be a parent"),
        (["dies", ["age"]], {"probability": 0.5}, "unknown parent 'age'"),
        (["dies"], {}, "one of probability="),
        (["dies"], {"probability": 1.5}, "not 0 to 1"),
        (["weight", ["B"]], {"data": patients(9)}, "no column 'weight'"),
    ],
)
def test_bad_input_changes_nothing(export, arguments, options, reason):
    study = export(MODEL, {"drug": se.Kill("B")})
    graph = study if export is to_pgmpy else study.graph
    before = set(graph.nodes), set(graph.edges)
    with pytest.raises(se.InputError, match=reason):
        add_variable(study, *arguments, **options)
    assert (set(graph.nodes), set(graph.edges)) == before


def test_neither_library_is_needed_until_it_is_used():
    script = """
import sys
import scm_evam as se, scm_evam_adapters as adapters
adapters.export(se.example("figure1"), "xmlbif")
assert not {"pgmpy", "dowhy"} & set(sys.modules)
sys.modules.update(pgmpy=None, dowhy=None)
for export in (adapters.to_pgmpy, adapters.to_dowhy):
    try:
        export(se.example("figure1"))
    except ImportError as error:
        print(error)
"""
    out = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "pip install 'scm-evam[pgmpy]'" in out
    assert "pip install 'scm-evam[dowhy]'" in out


def test_an_outcome_of_a_continuous_cause_is_fitted_as_logistic():
    rng = np.random.default_rng(0)
    age = rng.normal(60, 10, 20_000)
    data = pd.DataFrame({"age": age, "dies": rng.logistic(size=len(age)) < (age - 60) / 10})
    study = to_dowhy(MODEL)
    add_variable(study, "age", mean=60, sd=10)
    add_variable(study, "dies", ["age"], data=data)
    assert chance_of(study, "dies", {"age": 70}) == 1 / (1 + np.exp(-1))


def test_a_counterfactual_knows_that_the_patients_rate_was_scaled():
    study = to_dowhy(se.cbn({"A": []}, {"A": 1}))
    add_variable(study, "dose", mean=1, sd=1)
    scale_rate(study, "A", ["dose"], lambda row: row["dose"])
    noise = noise_data(study, "A", 40_000, given={"dose": 4})
    had = gcm.counterfactual_samples(study, setting({"dose": 1}), noise_data=noise)
    assert had["observed(A)"].mean() == pytest.approx((1 / 2) / (4 / 5), abs=0.012)


def test_pgmpy_fits_extinct_tumours_apart_from_wild_types():
    network = to_pgmpy(MODEL.intervene(se.Kill("A"), at=1))
    rows = [(0, 0, 1), (0, 0, 0), (1, 0, 1), (0, 1, 0)]
    add_variable(network, "dies", ["A"], data=pd.DataFrame(rows, columns=["A", "extinct", "dies"]))
    assert network.get_cpds("dies").values[1].tolist() == [0.5, 1, 0]
