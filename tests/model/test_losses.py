"""Building, showing and saving models with losses."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import scm_evam as se
from scm_evam.model.reversible import from_rate_matrix
from tests.support.losses import treated_reversible_models

CBN = se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 1.0, "B": 3.0, "C": 2.0})
MODEL = se.reversible(CBN, {"A": 0.5, "B": se.Hazards(0.0, ("C",), (np.log(2),))})


def test_losses_are_added_to_what_the_model_has():
    treated = CBN.intervene(se.Kill("B"), at=1)
    twice = se.reversible(se.reversible(treated, {"A": 0.1, "C": 2}), {"A": 0.5})
    assert twice.losses == {"A": se.Restriction(0.5), "C": se.Restriction(2)}
    assert twice.interventions == treated.interventions and twice != treated
    assert not CBN.losses and se.reversible(CBN, {}) is CBN
    ensemble = se.reversible(se.Ensemble([CBN, MODEL], [3, 1]), {"C": 1})
    assert [sorted(member.losses) for member in ensemble.members] == [["C"], ["A", "B", "C"]]
    assert ensemble.weights.tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    ("model", "losses", "reason"),
    [
        (se.example("figure1"), {"A": 1}, "this OT is untimed"),
        (CBN, {"Z": 1}, "unknown gene 'Z' in the losses"),
        (CBN, {"A": -1}, "the rate of losing 'A'"),
        (CBN, {"A": "fast"}, "the rate of losing 'A'"),
        (CBN, {"A": se.Restriction(1, ("A",))}, "its own parent"),
        (CBN, 0.3, "must map genes to rates"),
    ],
)
def test_bad_losses_are_refused(model, losses, reason):
    with pytest.raises(se.InputError, match=reason):
        se.reversible(model, losses)


def test_the_equations_have_rates_of_loss_and_no_waiting_times():
    lines = MODEL.equations().splitlines()
    assert "q_B(x) = 3 · 1[x_A]" in lines and "loss of B:  r_B(x) = 1 · 2^x_C" in lines
    assert "loss of A" not in MODEL.do({"A": 1}).equations()
    late = MODEL.intervene(se.Kill("B", when={"A": 0}), at=1).equations().splitlines()
    assert "    loss of A:  r_A(x) = 0.5 · 1[x_B = 0]" in late


def test_the_graphs_have_the_parents_of_a_loss():
    genes = MODEL.graph()
    assert genes.edges["C", "B"]["kind"] == "loss" and genes.nodes["A"]["loss_rate"] == 0.5
    assert "threshold(C)" in MODEL.graph("structural").pred["observed(B)"]
    held = MODEL.do({"B": 1})
    assert not held.graph().edges and held.graph().nodes["B"]["cut_parents"] == "A, C"
    assert "threshold(C)" not in held.graph("structural").pred["observed(B)"]


@settings(max_examples=15)
@given(model=treated_reversible_models())
def test_any_model_is_shown_and_comes_back_from_a_file(tmp_path_factory, model):
    path = tmp_path_factory.getbasetemp() / "losses.json"
    se.write(model, path)
    assert se.read(path) == model and se.read(path).equations() == model.equations()
    assert nx.is_directed_acyclic_graph(model.graph("structural"))
    assert set(model.graph()) == set(model.genes)


def test_a_rate_matrix_gives_its_own_chain():
    rates = np.array([[0, 1, 2, 0], [3, 0, 0, 4], [5, 0, 0, 6], [0, 7, 8, 0]], dtype=float)
    chain = se.compile(from_rate_matrix(["A", "B"], rates))
    order = [chain.genotypes.index(label) for label in ("WT", "B", "A", "A, B")]
    assert (chain.matrix().toarray()[np.ix_(order, order)].clip(0) == rates).all()
    rates[0, 3] = 1
    with pytest.raises(se.InputError, match="from 'WT' to 'A, B' is 1, but only one gene"):
        from_rate_matrix(["A", "B"], rates)
