import pickle

import numpy as np
import pytest
from dowhy import gcm
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from scm_evam_adapters import noise_data, to_dowhy
from tests.adapters.support import (
    OWN_KINDS,
    SPECIAL,
    arms,
    assert_sampled_from,
    awkward_model,
    nodes_of,
    own_model,
    setting,
    special,
    studies,
)
from tests.support.models import KINDS, TIMED, UNTIMED, random_model

CHAIN = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
N = 8000


def under(study, do, n=N):
    return gcm.interventional_samples(study, setting(do), num_samples_to_draw=n)


def assert_agrees(model, treatments):
    study = to_dowhy(model, treatments)
    assert isinstance(study, gcm.StructuralCausalModel)
    observed = gcm.draw_samples(study, N)
    for do, arm in arms(model, treatments):
        assert_sampled_from(observed[(observed[list(do)] == list(do.values())).all(axis=1)], arm)
        if do:
            assert_sampled_from(gcm.interventional_samples(study, setting(do), observed), arm)


@pytest.mark.parametrize("family", KINDS)
@settings(max_examples=10)
@given(data=st.data())
def test_samples_agree_with_the_engine(family, data):
    gcm.util.general.set_random_seed(0)
    assert_agrees(*data.draw(studies(family)))


@pytest.mark.parametrize("kind", OWN_KINDS)
def test_a_users_own_mechanism(kind):
    assert_agrees(own_model(kind), {"drug": se.Kill("B"), "diet": se.Scale("A", 0.5)})


@pytest.mark.parametrize("case", SPECIAL)
def test_unusual_treatments(case):
    assert_agrees(*special(case))


@pytest.mark.parametrize("clock", ["timed", "untimed"])
def test_awkward_names(clock):
    assert_agrees(awkward_model(clock), {"anti <+8q>": se.Kill("-8q")})


@pytest.mark.parametrize("family", KINDS)
def test_do_and_then_given(family):
    model = random_model(family, 4, 7)
    first, _, _, last = nodes_of(model)
    samples = under(to_dowhy(model, {"drug": se.Inactivate("B")}), {"drug": 1}, 20_000)
    seen = samples[samples[first] == 0][last]
    p = se.probability(model, {"D": 1}, do={"B": 0}, given={"A": 0})
    assert seen.mean() == pytest.approx(p, abs=5 * np.sqrt(p * (1 - p) / len(seen)))


@pytest.mark.parametrize("family", TIMED)
def test_an_infinite_threshold_is_do_0_and_sampling_can_be_set(family):
    model = random_model(family, 4, 2)
    study = to_dowhy(model)
    assert not set(study.graph) & set(model.genes)
    assert_sampled_from(under(study, {"threshold(B)": np.inf}), model.do({"B": 0}))
    assert_sampled_from(under(study, {"sampling time": 0.7}), model, time=0.7)


def test_only_an_acyclic_model_has_times_and_a_do_on_one_reaches_the_other_genes():
    study = to_dowhy(CHAIN)
    assert_sampled_from(under(study, {"time(A)": np.inf}), CHAIN.do({"A": 0}))
    assert_sampled_from(under(study, {"time(A)": 0.0}), CHAIN.do({"A": 1}))
    xor = se.hesbcn({"A": [], "B": [], "C": ["A", "B"]}, dict.fromkeys("ABC", 1), {"C": "XOR"})
    assert not [node for node in to_dowhy(xor).graph if node.startswith("time")]


@pytest.mark.parametrize("family", UNTIMED)
def test_a_do_on_an_untimed_gene(family):
    model = random_model(family, 4, 3)
    for gene in model.genes:
        assert_sampled_from(under(to_dowhy(model), {gene: 1}), model.do({gene: 1}))


@pytest.mark.parametrize("family", TIMED)
@pytest.mark.parametrize("seed", range(3))
def test_the_graph_is_the_structural_view(family, seed):
    model = random_model(family, 5, seed)
    assert set(to_dowhy(model).graph.edges) == set(model.graph("structural").edges)


@pytest.mark.parametrize("family", ["cbn", "omhn", "hyperhmm", "ot"])
def test_average_causal_effect(family):
    model = random_model(family, 3, 4)
    study = to_dowhy(model, {"drug": se.Scale("A", 0.2)})
    effect = gcm.average_causal_effect(
        study, nodes_of(model)[0], setting({"drug": 1}), setting({"drug": 0}), None, 20_000
    )
    treated = model.intervene(se.Scale("A", 0.2))
    expected = se.probability(treated, {"A": 1}) - se.probability(model, {"A": 1})
    assert effect == pytest.approx(expected, abs=0.02) and expected < -0.05


@pytest.mark.parametrize("family", KINDS)
@settings(max_examples=5)
@given(data=st.data())
def test_the_posterior_noise_gives_the_observed_genotype_back(family, data):
    model, treatments = data.draw(studies(family))
    study = to_dowhy(model, treatments)
    do, arm = list(arms(model, treatments))[-1]
    frequencies = se.compile(arm).frequencies().to_series().drop("(extinct)", errors="ignore")
    if frequencies.sum() > 0:
        genotype = frequencies[frequencies >= frequencies.max() / 20].index[-1]
        noise = noise_data(study, genotype, 300, given=do)
        again = gcm.counterfactual_samples(study, {}, noise_data=noise)
        expected = [gene in genotype.split(", ") for gene in model.genes]
        assert (again[nodes_of(model)] == expected).all(axis=None)
        assert (again[list(do)] == list(do.values())).all(axis=None)


@pytest.mark.parametrize("family", KINDS)
def test_counterfactuals_agree_with_the_engine(family):
    model = random_model(family, 4, 11)
    genotype = se.compile(model).frequencies().to_series().index[-2]
    target = genotype.split(", ")[0]
    study = to_dowhy(model, {"drug": se.Chance(se.Kill(target), 0.7)})
    noise = noise_data(study, genotype, N, seed=1)
    samples = gcm.counterfactual_samples(study, setting({"drug": 1}), noise_data=noise)
    expected = se.counterfactual(model, genotype, se.Chance(se.Kill(target), 0.7), n=N)
    assert samples[nodes_of(model)].mean().tolist() == pytest.approx(
        expected.marginals().tolist(), abs=0.04
    )


def test_the_noise_is_a_threshold_for_each_gene():
    """With noise drawn for each jump instead, killing A would change whether B was seen."""
    study = to_dowhy(se.cbn({"A": [], "B": []}, {"A": 1, "B": 1}), {"drug": se.Kill("A")})
    noise = noise_data(study, "A, B", 500)
    samples = gcm.counterfactual_samples(study, setting({"drug": 1}), noise_data=noise)
    assert samples["observed(B)"].all() and not samples["observed(A)"].any()


def test_gcms_seed_holds_and_noise_data_leaves_it_alone():
    study = to_dowhy(random_model("mhn", 3, 0), {"drug": se.Chance(se.Kill("A"), 0.5)})
    first = gcm.draw_samples(study, 50)
    gcm.util.general.set_random_seed(0)
    noise = noise_data(study, "A", 50)
    assert gcm.draw_samples(study, 50).equals(first)
    assert noise_data(study, "A", 50).equals(noise)


@pytest.mark.parametrize("family", ["cbn", "mhn", "hyperhmm", "ot"])
def test_a_clone_and_a_pickle_sample_alike(family):
    model = random_model(family, 3, 0)
    study = to_dowhy(model)
    assert len(gcm.draw_samples(study, 1)) == 1
    for copy in (study.clone(), pickle.loads(pickle.dumps(study))):
        assert_sampled_from(gcm.draw_samples(copy, N), model)


def test_a_kill_for_every_gene_of_a_large_model():
    model = random_model("cbn", 60, 0)
    study = to_dowhy(model, {f"kill {gene}": se.Kill(gene) for gene in model.genes})
    samples = gcm.draw_samples(study, 2000)
    assert not any(samples[f"observed({g})"][samples[f"kill {g}"] == 1].any() for g in model.genes)
    assert samples[nodes_of(model)].any(axis=None)


def test_values_with_no_meaning_are_refused():
    with pytest.raises(se.InputError, match="'drug' must be 0 or 1"):
        under(to_dowhy(CHAIN, {"drug": se.Kill("A")}), {"drug": 0.5})
    with pytest.raises(se.InputError, match="0 to 3 steps"):
        under(to_dowhy(random_model("hyperhmm", 3, 0)), {"sampling time": 4})
    with pytest.raises(se.InputError, match="probability 0"):
        noise_data(to_dowhy(CHAIN), "B")
    with pytest.raises(se.InputError, match="never sampled"):
        gcm.draw_samples(to_dowhy(se.SCM(CHAIN.natural, se.Timed(se.Restriction(0.0)))), 5)


def test_steps_that_no_tumour_takes_have_no_nodes():
    model = se.SCM(random_model("hyperhmm", 3, 0).natural, se.Stepped([0.5, 0.5, 0, 0]))
    study = to_dowhy(model.intervene(se.Kill("A"), at=2))
    assert not any("step 2" in node for node in study.graph)
    assert_sampled_from(gcm.draw_samples(study, 5000), model)
    again = gcm.counterfactual_samples(study, {}, noise_data=noise_data(study, "B", 9))
    assert again["observed(B)"].all()
