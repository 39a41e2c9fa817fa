"""Covariates in the exports, against mixtures of plain models."""

import networkx as nx
import numpy as np
import pytest

import scm_evam as se
import scm_evam_adapters as adapters
from tests.adapters.support import assert_sampled_from, setting
from tests.support.models import random_model
from tests.support.strata import adjusted, mixed, patient

gcm = pytest.importorskip("dowhy.gcm")
inference = pytest.importorskip("pgmpy.inference")

DRUG = se.Scale("A", 0.3)
NODES = ["observed(A)", "observed(B)", "observed(C)"]
CASES = pytest.mark.parametrize(
    ("kind", "at"), [("cbn", 0), ("omhn", 0), ("mhn in classes", 0.5), ("landscape", 0)]
)


def treated(model, at):
    return model.intervene(se.Inactivate("B"), at=at, until=2 * at) if at else model


def expected(model, at):
    return se.predict(treated(model, at).intervene(DRUG)).marginals().to_numpy()


@CASES
def test_pgmpy_is_exact(kind, at):
    model = adjusted(random_model(kind, 3, 1), 3)
    network = adapters.to_pgmpy(treated(model, at), {"drug": DRUG})

    def shares(network, seen):
        query = inference.VariableElimination(network).query
        return [query([node], {"drug": 1} | seen, show_progress=False).values[1] for node in NODES]

    assert shares(network, {}) == pytest.approx(expected(mixed(model), at))
    # A do on smoking leaves the ages as they are in the whole cohort: half and half.
    smokers = se.Ensemble([patient(model, "yes", 50), patient(model, "yes", 70)])
    assert shares(network.do("smoker"), {"smoker": "yes"}) == pytest.approx(expected(smokers, at))


@CASES
def test_dowhy_follows_any_value(kind, at):
    model = adjusted(random_model(kind, 3, 1), 3)
    study = adapters.to_dowhy(treated(model, at), {"drug": DRUG})
    gcm.util.general.set_random_seed(0)
    one = {"smoker": lambda _: "yes", "age at onset": lambda _: 83}
    for done, plain in (({}, mixed(model)), (one, patient(model, "yes", 83))):
        rows = gcm.interventional_samples(
            study, {"drug": lambda _: 1} | done, num_samples_to_draw=20_000
        )
        assert np.allclose(rows[NODES].mean(), expected(plain, at), atol=0.015)


def test_a_patients_noise_has_the_stratum():
    model = adjusted(random_model("mhn", 3, 1), 3)
    study = adapters.to_dowhy(model, {"drug": DRUG})
    for seen in ({}, {"smoker": "yes"}):
        noise = adapters.noise_data(study, "A, B", n=20_000, given=seen)
        rows = gcm.counterfactual_samples(study, {"drug": lambda _: 1}, noise_data=noise)
        engine = se.counterfactual(model.given(seen), "A, B", DRUG).marginals()
        assert np.allclose(rows[NODES].mean(), engine, atol=0.015)


def test_in_pgmpy_a_replaced_mechanism_escapes_the_covariates():
    model, new = adjusted(random_model("mhn", 3, 1), 3), se.Replace("A", se.Restriction(3.0))
    query = inference.VariableElimination(adapters.to_pgmpy(model.intervene(new))).query
    assert query(NODES[:1], show_progress=False).values[1] == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("kind", "span"), [("cbn", {}), ("mhn", {}), ("cbn", {"at": 0.3, "until": 1})]
)
def test_in_dowhy_a_replaced_mechanism_escapes_the_covariates(kind, span):
    model, new = adjusted(random_model(kind, 3, 1), 3), se.Replace("A", se.Restriction(0.4))
    study = adapters.to_dowhy(model.intervene(se.Chance(new, 0.7), **span))
    truth = model.given({"smoker": "yes", "age at onset": 90}).intervene(
        se.Chance(new, 0.7), **span
    )
    do = setting({"smoker": "yes", "age at onset": 90})
    assert_sampled_from(gcm.interventional_samples(study, do, num_samples_to_draw=20_000), truth)


def test_files_have_the_covariates():
    model = adjusted(random_model("cbn", 3, 1))
    assert nx.parse_graphml(adapters.export(model, "graphml")).has_edge("smoker", "A")
    assert '"smoker" -> "time(A)"' in adapters.export(model, "dagitty", treatments={"drug": DRUG})
    assert "<GIVEN>smoker</GIVEN>" in adapters.export(model, "xmlbif")
    with pytest.raises(se.InputError, match="strata"):
        adapters.from_networkx(model.graph())
