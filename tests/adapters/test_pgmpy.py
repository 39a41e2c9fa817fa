import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import CausalInference
from pgmpy.models import DiscreteBayesianNetwork

import scm_evam as se
from scm_evam_adapters import add_variable, from_pgmpy, to_pgmpy
from tests.adapters.support import (
    OWN_KINDS,
    SPECIAL,
    arms,
    ask,
    assert_sampled_from,
    awkward_model,
    exact,
    nodes_of,
    own_model,
    special,
    studies,
)
from tests.support.models import KINDS, UNTIMED, random_model

CHAIN = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})


def assert_exact(model, treatments):
    network, nodes = to_pgmpy(model, treatments), nodes_of(model)
    assert isinstance(network, DiscreteBayesianNetwork) and network.check_model()
    living, mixture = (slice(2),) * len(nodes), 0
    for do, arm in arms(model, treatments):
        frequencies, extinct = exact(arm)
        mixture += frequencies / 2 ** len(treatments)
        assert ask(network, nodes, do)[living] == pytest.approx(frequencies, abs=1e-9)
        if extinct or "extinct" in network:
            assert ask(network, ["extinct"], do)[1] == pytest.approx(extinct, abs=1e-9)
        state = int(frequencies[1].sum() > frequencies[0].sum())
        if frequencies[state].sum() > 1e-3:
            expected = se.probability(arm, {arm.genes[-1]: 1}, given={arm.genes[0]: state})
            answer = ask(network, nodes[-1:], do, {nodes[0]: state})
            assert answer[1] == pytest.approx(expected, abs=1e-9)
    assert ask(network, nodes)[living] == pytest.approx(mixture, abs=1e-9)


@pytest.mark.parametrize("family", KINDS)
@settings(max_examples=12)
@given(data=st.data())
def test_inference_equals_the_engine(family, data):
    assert_exact(*data.draw(studies(family)))


@pytest.mark.parametrize("kind", OWN_KINDS)
def test_a_users_own_mechanism(kind):
    assert_exact(own_model(kind), {"drug": se.Kill("B"), "diet": se.Scale("A", 0.5)})


@pytest.mark.parametrize("case", SPECIAL)
def test_unusual_treatments(case):
    assert_exact(*special(case))


@pytest.mark.parametrize("family", UNTIMED)
def test_pgmpys_own_do_is_right_on_an_untimed_gene(family):
    model = random_model(family, 5, 3)
    network = to_pgmpy(model)
    assert set(network) == set(model.genes)
    for column, gene in enumerate(model.genes):
        others = [other for other in model.genes if other != gene]
        for state in (0, 1):
            expected = exact(model.do({gene: state}))[0].take(state, column)
            assert ask(network, others, {gene: state}) == pytest.approx(expected, abs=1e-9)


def test_the_sampling_time_ties_unrelated_genes_together():
    network = to_pgmpy(se.cbn({"A": [], "B": []}, {"A": 1, "B": 1}))
    joint = ask(network, ["observed(A)", "observed(B)"])
    assert joint.ravel() == pytest.approx([1 / 3, 1 / 6, 1 / 6, 1 / 3])


def test_a_late_kill_has_its_closed_form_and_is_never_read_as_wild_type():
    network = to_pgmpy(se.cbn({"A": []}, {"A": 1}).intervene(se.Kill("A"), at=1))
    unsampled, free = np.exp(-1), np.exp(-2)
    wild_type, extinct = (1 - free) / 2 + free, unsampled - free
    assert network.states["observed(A)"] == [0, 1, "extinct"]
    assert ask(network, ["observed(A)"]) == pytest.approx(
        [wild_type, 1 - wild_type - extinct, extinct]
    )


@pytest.mark.parametrize("starts", [0, 0.5])
@pytest.mark.parametrize("length", [1e-9, 15, 60])
def test_rare_events_in_a_timed_phase_can_be_conditioned_on(starts, length):
    """The genes are independent at a fixed time, however unlikely the state of one of them is."""
    model = se.cbn({"A": [], "B": []}, {"A": 0.05, "B": 3})
    time = starts + length
    network = to_pgmpy(model.intervene(se.Scale("A", 1), at=starts, until=time))
    a, b, status = (
        f"{node}up to time {time:.15g})" for node in ("state(A, ", "state(B, ", "status(")
    )
    unsampled = ask(network, [status, a, b])[0]
    states = [[np.exp(-rate * time), -np.expm1(-rate * time)] for rate in (0.05, 3)]
    assert unsampled == pytest.approx(np.exp(-time) * np.outer(*states), rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("family", "kills"), [("mhn", 1), ("mhn", 8), ("hyperhmm", 2), ("hyperhmm", 8)]
)
def test_pgmpys_elimination_needs_little_more_than_the_tables(family, kills):
    model = random_model(family, 8, 0)
    network = to_pgmpy(model, {f"kill {gene}": se.Kill(gene) for gene in model.genes[:kills]})
    add_variable(network, "old", probability=0.3)
    add_variable(network, "kill A", ["old"], probability=lambda row: 0.2 + 0.5 * row["old"])
    add_variable(network, "dies", ["old", "B"], probability=lambda row: 0.4 * row.sum(axis=1))
    tracemalloc.start()
    for query in (["observed(H)"], ["dies"], ["kill A", "observed(C)"]):
        ask(network, query)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * sum(cpd.values.nbytes for cpd in network.cpds) + 3e6


def test_a_do_on_a_timed_gene_fails_instead_of_answering_wrongly():
    network = to_pgmpy(CHAIN)
    assert not set(network) & set(CHAIN.genes)
    with pytest.raises(ValueError, match="treatments="):
        network.do(["A"])
    with pytest.raises(se.InputError, match="already names a gene"):
        to_pgmpy(CHAIN, {"A": se.Kill("A")})


@pytest.mark.parametrize("family", ["omhn", "hypertraps", "oncobn"])
def test_simulate(family):
    model = random_model(family, 3, 1)
    network = to_pgmpy(model, {"drug": se.Kill("B")})
    samples = network.simulate(3000, do={"drug": 1}, seed=0, show_progress=False)
    assert set(samples) - {"sampling time"} == {"drug", *nodes_of(model)}
    assert_sampled_from(samples, model.intervene(se.Kill("B")))


def test_simulate_with_extinction():
    model = CHAIN.intervene(se.Kill("B"), at=0.7)
    samples = to_pgmpy(model).simulate(3000, seed=0, show_progress=False).astype(object)
    assert_sampled_from(samples.replace("extinct", 0), model)


def test_simulate_can_set_a_state_of_probability_0():
    network = to_pgmpy(se.example("figure1").do({"A": 0}))
    assert ask(network.do("A"), ["A"]).min() > 0  # Or the next line would never end.
    samples = network.simulate(2000, do={"A": 1}, seed=0, show_progress=False)
    assert_sampled_from(samples, se.example("figure1").do({"A": 1}))


def test_why_the_manual_does_not_use_causal_inference_query():
    network = to_pgmpy(se.example("figure1"))
    expected = se.probability(se.example("figure1"), {"D": 1}, do={"C": 0}, given={"A": 1})
    assert ask(network, ["D"], {"C": 0}, {"A": 1})[1] == pytest.approx(expected)
    answer = CausalInference(network).query(["D"], do={"C": 0}, show_progress=False)
    assert answer.values[1] == pytest.approx(0.1)


def test_copy_and_do_keep_roles_and_leave_the_original():
    network = to_pgmpy(CHAIN, {"drug": se.Kill("A")})
    network.with_role("exposures", "drug", inplace=True)
    network.get_cpds("drug").values[:] = 0.9, 0.1
    cut = network.do("drug")
    assert cut.latents == network.latents != set() and cut.get_role("exposures") == ["drug"]
    assert network.get_cpds("drug").values.tolist() == [0.9, 0.1]


def test_a_kill_for_every_gene():
    model = random_model("oncobn", 40, 0)
    network = to_pgmpy(model, {f"kill {gene}": se.Kill(gene) for gene in model.genes})
    root = next(gene for gene in model.genes if not model.natural[gene].parents)
    assert ask(network, [root])[1] == pytest.approx(model.natural[root].value / 2)
    timed = random_model("mhn", 5, 0)
    network = to_pgmpy(timed, {f"kill {gene}": se.Kill(gene) for gene in timed.genes})
    assert network.get_cpds("event(jump 1)").values.size == 6 * 2 * 3**5


@pytest.mark.parametrize("genes", [30, 1200])
def test_a_network_too_large_is_refused_with_its_size(genes):
    names = [f"G{number}" for number in range(genes)]
    with pytest.raises(se.TooLargeError, match=r"needs .* GiB.*to_dowhy"):
        to_pgmpy(se.cbn(dict.fromkeys(names, ()), dict.fromkeys(names, 1)))


@pytest.mark.parametrize(
    ("model", "treatments", "reason"),
    [
        (CHAIN, [se.Kill("A")], "must name each"),
        (CHAIN, {"drug": "A"}, "treatment 'drug'.*not an intervention"),
        (CHAIN, {"drug": se.Kill("a")}, "treatment 'drug'.*did you mean 'A'"),
        (CHAIN, {"observed(A)": se.Kill("A")}, "already names"),
        (CHAIN, {"on": se.Activate("A"), "off": se.Kill("A")}, "cannot both"),
        (se.example("figure1"), {"drug": se.Scale("A", 3)}, "past 1"),
        (se.hyperhmm([("WT", "A", 1.0)], None), None, "step weights"),
        (
            se.hyperhmm([("WT", "A", 1.0), ("A", "A, B", 1.0)], [0.2, 0.3, 0.5]),
            {"drug": se.Activate("B")},
            "no row",
        ),
        (se.SCM(CHAIN.natural, se.Timed(se.Restriction(0.0))), None, "never sampled"),
        (se.SCM({"A": se.Restriction(2.0)}, se.Stepped([0.5, 0.5])), None, "past 1"),
        ("model.json", None, "expected a model"),
    ],
)
def test_what_has_no_exact_network_is_refused(model, treatments, reason):
    with pytest.raises(se.InputError, match=reason):
        to_pgmpy(model, treatments)


@pytest.mark.parametrize("clock", ["timed", "untimed"])
def test_awkward_names(clock):
    assert_exact(awkward_model(clock), {"anti <+8q>": se.Kill("-8q")})


@pytest.mark.parametrize("family", UNTIMED)
@pytest.mark.parametrize("seed", range(4))
def test_from_pgmpy_gives_the_model_back(family, seed):
    model = random_model(family, 6, seed)
    back = from_pgmpy(to_pgmpy(model))
    assert dict(back.natural) == dict(model.natural)
    assert back.family in ("ot", family)


def fitted(data, edges):
    return DiscreteBayesianNetwork(edges).fit(data)


@pytest.mark.parametrize("kind", [int, bool, str])
def test_from_a_network_fitted_by_pgmpy(kind):
    data = se.sample(se.example("figure1"), 2000)[["A", "C", "D"]]
    model = from_pgmpy(fitted(data.astype(kind), [("A", "C"), ("A", "D")]))
    assert model.family == "ot"
    assert model.natural["C"].value == pytest.approx(data.C[data.A == 1].mean())


def test_a_table_that_is_no_restriction_is_kept_and_explained():
    network = DiscreteBayesianNetwork([("A", "B")])
    flipped = {"A": [1, 0], "B": [1, 0]}
    network.add_cpds(
        TabularCPD("A", 2, [[0.3], [0.7]], state_names={"A": [1, 0]}),
        TabularCPD("B", 2, [[0.8, 0.1], [0.2, 0.9]], ["A"], [2], flipped),
    )
    model = from_pgmpy(network)
    assert model.family == "custom" and "0.1 where no parent" in model.info["not_restrictions"]["B"]
    assert se.probability(model, {"B": 1}) == pytest.approx(0.3 * 0.8 + 0.7 * 0.1)
    assert se.probability(model, {"B": 1}, do={"A": 0}) == pytest.approx(0.1)


def test_from_pgmpy_says_why_not():
    graded = fitted(pd.DataFrame({"A": [0, 1, 2], "B": [0, 1, 1]}), [("A", "B")])
    for network, reason in [
        (graded, r"'A' has the states \[0, 1, 2\]"),
        (DiscreteBayesianNetwork([("A", "B")]), "'A' has no table"),
        (to_pgmpy(CHAIN), "latent"),
        (CHAIN.graph(), "expected a DiscreteBayesianNetwork"),
    ]:
        with pytest.raises(se.InputError, match=reason):
            from_pgmpy(network)
