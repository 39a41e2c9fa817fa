"""Covariates, against closed forms and against mixtures of plain models."""

import json
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.analysis.paths import likeliest_paths
from tests.support.models import TIMED, random_model
from tests.support.strata import SHARES, STRATA, VARIABLES, adjusted, mixed, patient

SMOKER = se.Covariates(VARIABLES[:1], (("no",), ("yes",)), (0.75, 0.25), {"A": (0.0, math.log(4))})
CHAIN = se.SCM(se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 3}).natural, covariates=SMOKER)
OPERATORS = [
    se.Kill("A"),
    se.Kill("B", when={"A": 1}),
    se.Inactivate("C"),
    se.Scale("B", 0.3, when={"C": 1}),
    se.Chance(se.Activate("D"), 0.4),
    se.Policy.blocking({"WT": "B"}, list("ABCD")),
]


def assert_alike(found, expected, within=1e-10):
    difference = found.to_series().sub(expected.to_series(), fill_value=0)
    assert difference.abs().max() < within


def test_closed_forms():
    assert se.probability(CHAIN, {"A": 1}) == pytest.approx(0.75 * 0.5 + 0.25 * 0.8)
    assert se.probability(CHAIN.given(SMOKER="YES"), {"A": 1}) == pytest.approx(0.8)
    assert se.rank(CHAIN).loc["B", "effect"] == pytest.approx(-0.575 * 0.75)
    assert [q[0, 1] for q in se.compile(CHAIN).matrix()] == pytest.approx([1, 4])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from(TIMED), st.sampled_from(OPERATORS), st.sampled_from([0, 0.5]), st.integers(0, 9)
)
def test_treated_strata_are_a_mixture(kind, operator, at, seed):
    model = adjusted(random_model(kind, 4, seed), seed)
    treated, by_hand = (one.intervene(operator, at=at) for one in (model, mixed(model)))
    assert_alike(se.predict(treated), se.predict(by_hand))
    assert_alike(se.hitting(treated), se.hitting(by_hand))
    assert_alike(se.predict(treated, method="simulate", n=20_000), se.predict(by_hand), 0.015)
    old = patient(model, "yes", 63).intervene(operator, at=at)
    assert_alike(se.predict(treated.given({"age at onset": 63}, smoker="yes")), se.predict(old))


@pytest.mark.parametrize("options", [{}, {"at": 0.5}, {"objective": "genotype", "focal": "B, C"}])
def test_an_interval_is_over_members_each_averaged_first(options):
    members = [adjusted(random_model(kind, 4, 1), 2) for kind in ("omhn", "mhn in classes")]
    members[1] = adjusted(members[1], 3, SHARES[::-1])
    table = se.rank(se.Ensemble(members), **options).sort_index()
    effects = [se.rank(mixed(one), **options)["effect"].sort_index() for one in members]
    assert np.allclose(table["effect"], np.mean(effects, axis=0))
    assert (table["low"] >= np.min(effects, axis=0) - 1e-9).all()
    assert (table["high"] <= np.max(effects, axis=0) + 1e-9).all()
    simulated = se.rank(se.Ensemble(members), method="simulate", n=40_000, **options).sort_index()
    assert np.allclose(simulated["effect"], table["effect"], atol=0.02)


def test_a_new_mechanism_cuts_the_covariates_off():
    model, new = adjusted(random_model("mhn", 3, 0)), se.Replace("A", se.Restriction(2.0))
    assert_alike(se.predict(model.intervene(new)), se.predict(mixed(model).intervene(new)))
    swept, by_hand = (se.rank(m.intervene(new)) for m in (se.Ensemble([model] * 2), mixed(model)))
    assert swept["value"].to_dict() == pytest.approx(by_hand["value"].to_dict())
    assert list(model.intervene(new).graph().succ["smoker"]) == ["B"]


def test_observations_reweight_the_strata():
    model = adjusted(random_model("mhn", 3, 4), 3)
    found, expected = (se.probability(m, {"A": 1}, given={"B": 1}) for m in (model, mixed(model)))
    assert found == pytest.approx(expected)
    found, expected = (se.counterfactual(m, "B, C", se.Kill("C")) for m in (model, mixed(model)))
    assert_alike(found, expected, 0.008)
    smokers = se.simulate(CHAIN, se.posterior_noise(CHAIN, "WT", 20_000)).stratum.mean()
    assert smokers == pytest.approx(0.25 * 0.2 / 0.425, abs=0.01)


def test_given_some_keeps_the_others_as_they_are_among_those_patients():
    model = se.Ensemble([adjusted(random_model("mhn", 3, seed)) for seed in (0, 1)])
    narrowed = model.given({"Age at onset": 66})
    assert narrowed.members[1].covariates.strata == (("no", 66), ("yes", 66))
    assert narrowed.covariates.shares == pytest.approx((0.4, 0.6))
    assert repr(narrowed).endswith("; given age at onset = 66, averaged over smoker>")
    assert narrowed != model and narrowed.best != model.best


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"smokes": "yes"}, "unknown covariate 'smokes'; the model has smoker, age"),
        ({"smoker": "often"}, "one of no, yes, not 'often'"),
        ({"age at onset": math.nan}, "finite number"),
        ({"age at onset": 1e9}, "check their units"),
        ({"smoker": "yes", "Smoker": "no"}, "twice"),
    ],
)
def test_bad_values_are_refused(values, message):
    with pytest.raises(se.InputError, match=message):
        adjusted(random_model("mhn", 3, 0)).given(values)


def test_what_needs_one_stratum_or_rates_says_so():
    with pytest.raises(se.InputError, match=r"model\.given"):
        se.best_policy(CHAIN)
    assert se.best_policy(CHAIN.given(smoker="yes"), targets="B").value == pytest.approx(0.8)
    with pytest.raises(se.InputError, match="untimed models have none"):
        adjusted(random_model("ot", 3, 0))
    with pytest.raises(se.InputError, match="same covariates"):
        se.Ensemble([CHAIN, se.SCM(CHAIN.natural)])


def test_a_sample_shows_covariates_on_request():
    model = se.Ensemble([CHAIN, CHAIN.given(smoker="yes")])
    assert list(se.sample(model, 5)) == ["A", "B"]
    groups = se.sample(model, 20_000, covariates=True).groupby("smoker")["A"]
    assert groups.mean().to_dict() == pytest.approx({"no": 0.5, "yes": 0.8}, abs=0.02)
    assert groups.size()["no"] / 20_000 == pytest.approx(0.375, abs=0.02)


def test_paths_are_averaged_over_the_strata():
    model = se.SCM({"A": se.Restriction(1.0), "B": se.Restriction(1.0)}, covariates=SMOKER)
    assert likeliest_paths(model, model.arms[0], None, 1, 1)[0].chances == pytest.approx([0.575])


def test_equations_and_graphs():
    lines = CHAIN.equations().splitlines()
    assert "q_A(x) = 1 · 4^1[Z_smoker = yes]" in lines and "P(Z_smoker = yes) = 0.25" in lines
    assert "4^" not in CHAIN.do({"A": 0}).equations()
    assert CHAIN.graph().edges["smoker", "A"]["log_effect"] == pytest.approx(math.log(4))
    assert CHAIN.graph("individual").has_edge("smoker", "offspring(A)")
    effects = {"A": (0.0, 1.0, 0.0), "B": (0.0, 0.0, 0.1)}
    covariates = se.Covariates(VARIABLES, STRATA, SHARES, effects)
    model = se.SCM(dict.fromkeys("AB", se.Restriction(1.0)), covariates=covariates)
    for graph in (m.graph("structural") for m in (model, model.intervene(se.Scale("A", 2), at=1))):
        assert not nx.is_d_separator(graph, "observed(A)", "observed(B)", {"sampling time"})
        assert nx.is_d_separator(graph, "observed(A)", "observed(B)", {"sampling time", "smoker"})


def test_a_fitted_landscape_has_its_factors_on_the_rate():
    cohort = se.sample(random_model("mhn", 3, 0), 100)
    model = adjusted(se.fit(cohort, "landscape").best)
    assert np.allclose(*(se.rank(one)["effect"].sort_index() for one in (model, mixed(model))))
    assert "(Z_age at onset - 60)),  s = log(W(x + A) / W(x))\n" in model.equations()


def test_saving(tmp_path):
    members = [adjusted(random_model(kind, 3, 0), seed) for seed, kind in enumerate(TIMED)]
    for model in (se.Ensemble(members).do({"A": 0}), members[0].given({"age at onset": 63})):
        se.write(model, tmp_path / "model.json")
        assert se.read(tmp_path / "model.json") == model


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shares": [0.5, 0.1]}, "sum to 1"),
        ({"strata": [["no"], ["often"]]}, "one of no, yes"),
        ({"strata": [["no"], []]}, "a value for each"),
        ({"log_effects": {"Z": [0, 1]}}, "unknown gene 'Z'"),
        ({"log_effects": {"A": [1]}}, "needs 2 log effects"),
        ({"variables": [{"name": "A"}]}, "both a gene and a covariate"),
        ({"variables": [{"name": "smoker", "level": []}]}, "did you mean 'levels'"),
    ],
)
def test_saved_covariates_are_checked(tmp_path, change, message):
    se.write(CHAIN, path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    document["covariates"] |= change
    path.write_text(json.dumps(document))
    with pytest.raises(se.InputError, match=f"covariates: .*{message}"):
        se.read(path)
