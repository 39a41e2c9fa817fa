import shutil
import subprocess
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy.readwrite import XMLBIFReader

import scm_evam as se
from scm_evam_adapters import export, from_networkx
from tests.adapters.support import AWKWARD, ask, awkward_model, exact, nodes_of
from tests.support.models import KINDS, random_model
from tests.support.schedules import seeds

DRUG = {"drug": se.Kill("+8q")}


@settings(max_examples=30)
@given(st.sampled_from(["ot", "oncobn", "cbn", "hesbcn", "mhn", "omhn"]), seeds)
def test_a_model_comes_back_from_its_graph_and_from_graphml(family, seed):
    model = random_model(family, 5, seed)
    assert from_networkx(model.graph()) == model
    assert from_networkx(nx.parse_graphml(export(model, "graphml"))) == model


@pytest.mark.parametrize("family", ["hesbcn", "oncobn", "mhn"])
def test_a_killed_gene_stays_killed(family):
    treated = random_model(family, 5, 1).intervene(se.Kill("B"))
    assert exact(from_networkx(treated.graph()))[0] == pytest.approx(exact(treated)[0])


def test_a_graph_typed_by_hand_and_one_that_is_edited():
    graph = nx.DiGraph([("A", "C"), ("B", "C")])
    nx.set_node_attributes(graph, 0.5, "probability")
    graph.nodes["C"]["relation"] = "OR"
    model = from_networkx(graph)
    assert se.probability(model, {"C": 1}) == pytest.approx(0.75 * 0.5)
    edited = model.graph()
    edited.remove_edge("A", "C")
    assert se.probability(from_networkx(edited), {"C": 1}) == pytest.approx(0.25)


def with_rates(edges, **rates):
    graph = nx.DiGraph(edges)
    nx.set_node_attributes(graph, rates, "rate")
    return graph


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (with_rates([("A", "B")], A=1), "node 'B' has no rate"),
        (with_rates([("A", "B"), ("B", "A")], A=1, B=1), "cycle"),
        (nx.Graph(), "expected a networkx.DiGraph"),
        (se.example().graph("structural"), "only the graph of the view 'genes'"),
        (random_model("hyperhmm", 3, 0).graph(), "does not hold the mechanisms"),
        (random_model("cbn", 3, 0).intervene(se.Scale("A", 2)).graph(), "scale A by 2"),
    ],
)
def test_a_graph_that_is_no_model_says_why(graph, reason):
    with pytest.raises(se.InputError, match=reason):
        from_networkx(graph)


@pytest.mark.parametrize("view", ["genes", "structural", "individual"])
def test_graphml_keeps_names_edges_and_attributes(view):
    model = awkward_model().intervene(se.Kill("TP53 (M)"))
    read, graph = nx.parse_graphml(export(model, "graphml", view)), model.graph(view)
    assert set(read.edges) == set(graph.edges)
    for node, attributes in graph.nodes(data=True):
        assert read.nodes[node].items() >= {k: v for k, v in attributes.items() if v != ""}.items()


def test_graphviz_draws_the_names_as_they_are():
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    text = export(awkward_model(), "dot", treatments=DRUG)
    svg = subprocess.run(
        ["dot", "-Tsvg"], input=text.encode(), capture_output=True, check=True
    ).stdout
    labels = [
        node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    ]
    assert sorted(labels) == sorted([*AWKWARD, "drug"])


def test_dagitty_marks_what_is_latent_and_the_exposure():
    lines = export(awkward_model(), "dagitty", "structural", DRUG).splitlines()
    expected = [
        '"drug" [exposure]',
        '"sampling time" [latent]',
        '"drug" -> "time(+8q)"',
        r'"observed(say \"<b>\"&amp;)"',
    ]
    assert set(lines) >= set(expected)


@pytest.mark.parametrize("family", KINDS)
def test_pgmpy_reads_the_xmlbif_and_gives_the_engines_answer(family):
    model = random_model(family, 3, 0)
    network = XMLBIFReader(
        string=export(model, "xmlbif", treatments={"drug": se.Kill("A")})
    ).get_model()
    assert network.check_model()
    answer = ask(network, nodes_of(model), {"drug": "1"})
    assert np.allclose(answer, exact(model.intervene(se.Kill("A")))[0], rtol=0, atol=1e-9)


@pytest.mark.parametrize("clock", ["timed", "untimed"])
def test_xmlbif_keeps_awkward_names(clock):
    model = awkward_model(clock)
    network = XMLBIFReader(string=export(model, "xmlbif")).get_model()
    assert np.allclose(ask(network, nodes_of(model)), exact(model)[0], rtol=0, atol=1e-9)


def test_dagitty_is_given_the_structural_graph_and_the_others_the_genes():
    model = random_model("mhn", 3, 0)
    assert export(model, "dagitty") == export(model, "dagitty", "structural")
    assert '"sampling time" -> "observed(A)"' in export(model, "dagitty")
    assert set(nx.parse_graphml(export(model, "graphml"))) == {"A", "B", "C"}
    assert export(model, "dot") == export(model, "dot", "genes")


@pytest.mark.parametrize("name", ["graph", "node", "a\\"])
def test_a_name_that_dagitty_cannot_read_is_refused(name):
    with pytest.raises(se.InputError, match="DAGitty"):
        export(awkward_model(), "dagitty", treatments={name: se.Kill("+8q")})


def test_a_cycle_is_never_called_a_dag():
    mutual = se.mhn(pd.DataFrame([[0, 1], [1, 0]], ["A", "B"], ["A", "B"]))
    with pytest.raises(se.InputError, match=r"cycle A -> B -> A.*structural"):
        export(mutual, "dagitty", "genes")


@pytest.mark.parametrize("format", ["graphml", "xmlbif"])
def test_xml_keeps_its_names_in_whichever_encoding_it_is_printed(format):
    root = ElementTree.fromstring(export(awkward_model("untimed"), format).encode("cp1252"))
    assert {element.text for element in root.iter()} >= set(AWKWARD)


@pytest.mark.parametrize("name", ["a\x07b", "a\udce9", "a\uffff"])
def test_a_name_that_no_file_can_hold_is_refused(name):
    with pytest.raises(se.InputError, match="cannot hold"):
        export(awkward_model(), "graphml", treatments={name: se.Kill("+8q")})


@pytest.mark.parametrize(("view", "target"), [("genes", "B"), ("structural", "time(B)")])
def test_a_treatment_points_at_what_it_changes(view, target):
    model = se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2})
    graph = nx.parse_graphml(export(model, "graphml", view, {"drug": se.Kill("B")}))
    assert graph.nodes["drug"]["kind"] == "treatment"
    assert list(graph.succ["drug"]) == [target]


def test_an_export_of_steps_says_how_to_give_their_weights():
    model = se.SCM({"A": se.Restriction(0.5)}, se.Stepped(None))
    with pytest.raises(se.InputError, match="step weights"):
        export(model, "xmlbif")


def test_dot_marks_inhibition_and_the_gene_that_was_replaced():
    effects = pd.DataFrame([[0, 0, 0], [-1, 0, 0], [1, 0, 0]], list("ABC"), list("ABC"))
    lines = export(se.mhn(effects).intervene(se.Kill("A")), "dot").splitlines()
    assert [line.split(" [")[0].strip() for line in lines if '"tee"' in line] == ['"A" -> "B"']
    assert [line.split(" [")[0].strip() for line in lines if '"filled"' in line] == ['"A"']


def test_a_treatment_brings_its_condition_and_its_coin():
    model = se.cbn({"A": [], "B": []}, {"A": 1, "B": 2})
    drug = {"drug": se.Chance(se.Scale("B", 2, when={"A": 1}), 0.3)}
    genes = nx.parse_graphml(export(model, "graphml", "genes", drug))
    assert set(genes.edges) == {("A", "B"), ("drug", "B")}
    structural = nx.parse_graphml(export(model, "graphml", "structural", drug))
    assert set(structural.succ["coin(drug)"]) == set(structural.succ["drug"]) == {"time(B)"}


def test_in_the_individual_view_a_kill_acts_on_fitness():
    model = se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2})
    graph = nx.parse_graphml(export(model, "graphml", "individual", {"drug": se.Kill("B")}))
    assert {graph.nodes[node]["kind"] for node in graph.succ["drug"]} == {"fitness"}
