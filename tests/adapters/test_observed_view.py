"""The observed view against the engine."""

import itertools
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from dowhy import gcm
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy.inference import CausalInference
from pgmpy.readwrite import XMLBIFReader
from typer.testing import CliRunner

import scm_evam as se
import scm_evam_adapters as adapters
from scm_evam.cli.app import app
from scm_evam.model.reversible import reversible
from scm_evam_adapters import add_variable, patient_table, scale_rate, to_dowhy, to_pgmpy
from tests.adapters.support import (
    SPECIAL,
    arms,
    ask,
    assert_sampled_from,
    awkward_model,
    exact,
    observed_nodes,
    setting,
    special,
    studies,
)
from tests.support.models import KINDS, random_model
from tests.support.strata import adjusted, mixed, patient

CHAIN = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
DRUG = se.Scale("A", 0.3)


def under(study, do, n=8000):
    return gcm.interventional_samples(study, setting(do), num_samples_to_draw=n)


def assert_is_exact(network, do, model):
    frequencies, extinct = exact(model)
    joint = ask(network, observed_nodes(model), do)
    assert joint[(slice(2),) * joint.ndim] == pytest.approx(frequencies, abs=1e-12)
    assert joint.sum() - frequencies.sum() == pytest.approx(extinct, abs=1e-12)


def assert_agrees(model, treatments):
    network, study = (export(model, treatments, "observed") for export in (to_pgmpy, to_dowhy))
    assert set(network.edges) == set(study.graph.edges) and not network.latents
    samples = gcm.draw_samples(study, 8000)
    for do, arm in arms(model, treatments):
        assert_is_exact(network, do, arm)
        assert_sampled_from(samples[(samples[list(do)] == list(do.values())).all(axis=1)], arm)


@pytest.mark.parametrize("family", KINDS)
@settings(max_examples=3)
@given(data=st.data())
def test_both_libraries_agree_with_the_engine(family, data):
    gcm.util.general.set_random_seed(0)
    assert_agrees(*data.draw(studies(family)))


@pytest.mark.parametrize("case", SPECIAL)
def test_unusual_treatments(case):
    assert_agrees(*special(case))


def test_awkward_names():
    assert_agrees(awkward_model(), {"anti <+8q>": se.Kill("-8q")})


@pytest.mark.parametrize("family", ["cbn", "omhn", "hyperhmm", "ot"])
def test_the_counterfactuals_are_the_engines(family):
    model = random_model(family, 4, 11)
    genotype = se.compile(model).frequencies().to_series().index[-2]
    drug = se.Chance(se.Kill(genotype.split(", ")[0]), 0.7)
    study = to_dowhy(model, {"drug": drug}, "observed")
    cohort = pd.DataFrame({gene: int(gene in genotype) for gene in model.genes}, range(4000))
    table = patient_table(study, cohort.assign(drug=0))
    assert gcm.counterfactual_samples(study, {}, table[:50]).equals(table[:50])
    had = gcm.counterfactual_samples(study, setting({"drug": 1}), table)
    expected = se.counterfactual(model, genotype, drug, n=20_000).marginals()
    assert had[observed_nodes(model)].mean().tolist() == pytest.approx(expected.tolist(), abs=0.03)


def test_the_noise_gives_the_same_tumours_as_the_frequencies_extinct_ones_too():
    model = random_model("mhn", 3, 0).intervene(se.Kill("B"), at=0.5)
    study = pickle.loads(pickle.dumps(to_dowhy(model, {"drug": DRUG}, "observed")))
    noise = pd.DataFrame(0, range(8000), list(study.graph)).assign(
        drug=1, genotype=study.causal_mechanism("genotype").draw_noise_samples(8000).ravel()
    )
    samples = gcm.counterfactual_samples(study, {}, noise_data=noise)
    assert_sampled_from(samples, model.intervene(DRUG))
    assert (samples["genotype"] == "(extinct)").equals(samples["extinct"] == 1)


def test_covariates_go_together_as_in_the_cohort_and_take_any_value():
    model = adjusted(random_model("mhn", 3, 1), 3)
    network, study = (export(model, {"drug": DRUG}, "observed") for export in (to_pgmpy, to_dowhy))
    assert set(study.graph.pred["genotype"]) == {"drug", "smoker", "age at onset"}
    assert ask(network, ["age at onset", "smoker"]).ravel() == pytest.approx([0.4, 0.1, 0.2, 0.3])
    everyone = se.predict(mixed(model).intervene(DRUG)).marginals()
    smokers = se.predict(se.Ensemble([patient(model, "yes", 50), patient(model, "yes", 70)]))
    for do, truth in [({"drug": 1}, everyone), ({"drug": 0, "smoker": "yes"}, smokers.marginals())]:
        assert ask(network, ["observed(A)"], do)[1] == pytest.approx(truth["A"])
        assert under(study, do)["observed(A)"].mean() == pytest.approx(truth["A"], abs=0.02)
    old = under(study, {"drug": 0, "smoker": "yes", "age at onset": 83})
    assert_sampled_from(old, patient(model, "yes", 83))


def test_in_pgmpy_a_do_on_any_covariate_leaves_the_others_alone():
    model = adjusted(CHAIN, 3)
    network, full = (to_pgmpy(model, view=view) for view in ("observed", "full"))
    age, asked = {"age at onset": 70}, ["smoker", "observed(A)"]
    assert ask(network, ["smoker"], age) == pytest.approx([0.6, 0.4])
    assert ask(network, asked, age) == pytest.approx(ask(full, asked, age))
    both = {"smoker": "yes"} | age
    assert ask(network, asked[1:], both) == pytest.approx(ask(full, asked[1:], both))
    assert set(network.simulate(5, do=age, show_progress=False)) == set(network)
    with pytest.raises(se.InputError, match="cut the edges first"):
        CausalInference(network).query(["observed(A)"], age)
    add_variable(network, "smoker", list(age), mechanism=network.get_cpds("smoker"))
    assert ask(network, ["smoker"], age) == pytest.approx([0.4, 0.6])


def test_a_rate_that_differs_for_every_patient():
    study = to_dowhy(se.cbn({"A": []}, {"A": 1}), view="observed")
    add_variable(study, "dose", mean=5, sd=1)
    scale_rate(study, "A", ["dose"], lambda row: np.where(row["dose"] > 5, 3, 1))
    samples = gcm.draw_samples(study, 10_000)
    shares = samples.groupby(samples["dose"] > 5)["observed(A)"].mean()
    assert shares.tolist() == pytest.approx([1 / 2, 3 / 4], abs=0.025)
    assert under(study, {"dose": 6})["observed(A)"].mean() == pytest.approx(3 / 4, abs=0.02)
    seen = pd.DataFrame({"dose": 6, "genotype": "A", "observed(A)": 1}, range(8000))
    had = gcm.counterfactual_samples(study, setting({"dose": 1}), seen)
    assert had["observed(A)"].mean() == pytest.approx((1 / 2) / (3 / 4), abs=0.02)


def test_many_genes_are_simulated_and_read_back():
    model = random_model("cbn", 30, 0)
    samples = gcm.draw_samples(to_dowhy(model, view="observed"), 4000)
    present = samples[observed_nodes(model)].to_numpy()
    labels = [", ".join(itertools.compress(model.genes, row)) or "WT" for row in present]
    assert samples["genotype"].tolist() == labels
    shares = [se.probability(model, {gene: 1}) for gene in model.genes]
    assert present.mean(axis=0) == pytest.approx(shares, abs=0.03)


def test_pgmpy_holds_what_the_full_view_cannot():
    model = random_model("mhn", 13, 0)
    treatments = {f"anti {gene}": se.Kill(gene) for gene in model.genes[:6]}
    do = {name: place % 2 for place, name in enumerate(treatments)}
    arm = model.intervene(*itertools.compress(treatments.values(), do.values()))
    share = ask(to_pgmpy(model, treatments, "observed"), observed_nodes(model)[:1], do)[1]
    assert share == pytest.approx(se.probability(arm, {model.genes[0]: 1}))
    large = random_model("cbn", 17, 0)
    with pytest.raises(se.TooLargeError, match="kinds of patient"):
        to_pgmpy(large, {f"anti {gene}": se.Kill(gene) for gene in large.genes}, "observed")


def test_a_reversible_model_has_the_observed_view_alone():
    model = reversible(CHAIN, {"A": 2.0})
    assert_agrees(model, {"drug": DRUG})
    study = to_dowhy(model, {"drug": DRUG}, "observed")
    for refused in (
        lambda: to_dowhy(model),
        lambda: to_pgmpy(model),
        lambda: gcm.counterfactual_samples(study, {}, gcm.draw_samples(study, 5)),
    ):
        with pytest.raises(se.InputError, match="gained and lost"):
            refused()
    with pytest.raises(se.InputError, match="losses"):
        adapters.from_networkx(model.graph())


@pytest.mark.parametrize("view", ["observed", "full"])
def test_causal_inference_is_right_or_refuses(view):
    model = se.ot({"A": [], "B": ["A"]}, {"A": 0.6, "B": 0.5})
    network = to_pgmpy(model, {"drug": DRUG, "diet": se.Scale("B", 0.5)}, view)
    add_variable(network, "drug", ["diet"], probability=lambda row: 0.2 + 0.5 * row["diet"])
    add_variable(network, "dies", ["B", "diet"], probability=lambda row: row.sum(axis=1) / 3 + 0.1)
    a, b = network.graph["genes"].values()
    for count in (1, 2):
        for nodes in itertools.combinations(["diet", "drug", a, b], count):
            for seen in ({}, *({node: 1} for node in ("diet", a) if node not in nodes)):
                do = dict.fromkeys(nodes, 1)
                truth = pytest.approx(ask(network, ["dies"], do, seen))
                query = {"variables": ["dies"], "do": do, "evidence": seen, "show_progress": False}
                try:
                    assert CausalInference(network).query(**query).values == truth
                except se.InputError as error:
                    assert count > 1 or (seen and nodes != ("diet",))
                    assert f"network.do({list(do)})" in str(error)
                    assert CausalInference(network.do(nodes)).query(**query).values == truth


def test_the_files_and_the_command_line():
    text = adapters.export(CHAIN, "xmlbif", "observed", {"drug": DRUG})
    network = XMLBIFReader(string=text).get_model()
    assert ask(network, ["observed(B)"], {"drug": "1"})[1] == pytest.approx(0.3 / 1.3 * 0.75)
    graph = nx.parse_graphml(adapters.export(CHAIN, "graphml", "observed", {"drug": DRUG}))
    assert set(graph.edges) == set(network.edges)
    for format in ("dot", "dagitty", "xmlbif"):
        run = CliRunner().invoke(app, f"export --example figure1 --to {format} --view observed")
        assert "genotype" in run.stdout and "latent" not in run.stdout


def test_what_has_no_meaning_is_refused():
    study = to_dowhy(CHAIN, {"drug": DRUG}, "observed")
    impossible = patient_table(study, pd.DataFrame({"A": [0], "B": [1], "drug": [0]}))
    for reason, refused in {
        "full or observed": lambda: to_pgmpy(CHAIN, view="genes"),
        "already names": lambda: to_dowhy(CHAIN, {"genotype": DRUG}, "observed"),
        "belongs to the model": lambda: add_variable(study, "genotype", probability=0.5),
        "no genotype of this model": lambda: under(study, {"genotype": "A, Z"}),
        "must be 0 or 1": lambda: under(study, {"drug": 2}),
        "the genotype 'B', drug = 0": lambda: gcm.counterfactual_samples(study, {}, impossible),
        "as observed_data": lambda: adapters.noise_data(study, "A"),
    }.items():
        with pytest.raises(se.InputError, match=reason):
            refused()
