import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

import scm_evam as se
from scm_evam.model.genotypes import as_keys, as_labels, as_rows
from tests.support.models import FAMILIES, names, random_model
from tests.support.schedules import treated_models

DIAMOND = {"A": [], "B": [], "C": ["A", "B"]}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_is_an_immutable_value(family):
    model = random_model(family, 3, seed=0)
    treated = model.do({"A": 0})
    assert model == random_model(family, 3, seed=0) == treated.untreated == copy.deepcopy(model)
    assert len({model, treated, random_model(family, 3, seed=1), model.do({"A": 0})}) == 3
    assert (model.family, "§" in model.modularity) == (family, True)
    with pytest.raises(AttributeError):
        model.genes = ()
    with pytest.raises(TypeError):
        model.mechanisms["A"] = se.Constant(0)


def test_do_rewrites_one_mechanism_and_a_landscapes_kill_rewrites_fitness():
    model = se.cbn(DIAMOND, dict.fromkeys("ABC", 1.0))
    assert dict(model.do({"C": 0}).mechanisms) == dict(model.natural) | {"C": se.Constant(0)}
    killed = se.to_landscape(model).intervene(se.Kill("C"))
    assert killed.mechanisms["C"].parents == ("A", "B")
    assert killed.mechanisms["fitness"].propensity(np.ones((1, 3), dtype=bool)) == 0


def test_an_mhn_is_read_by_name_and_not_by_position():
    log_theta = pd.DataFrame([[0.0, 1.0], [0.0, -1.0]], ["A", "B"], ["A", "B"])
    assert se.mhn(log_theta.iloc[::-1]) == se.mhn(log_theta)
    assert se.mhn(log_theta).natural["A"] == se.Hazards(0.0, ("B",), (1.0,))


@pytest.mark.parametrize(
    ("model", "line"),
    [
        (se.cbn(DIAMOND, {"A": 1, "B": 1, "C": 2}), "T_C = max(T_A, T_B) + U_C,  U_C ~ Exp(2)"),
        (se.hesbcn(DIAMOND, dict.fromkeys("ABC", 1), {"C": "OR"}), "T_C = min(T_A, T_B) + U_C"),
        (se.hesbcn(DIAMOND, dict.fromkeys("ABC", 1), {"C": "XOR"}), "1[x_A + x_B = 1]"),
        (se.example("figure1"), "X_C = 1[X_A] · 1[U_C < 0.7]"),
        (se.example("figure1").do({"C": 0}), "X_C = 0"),
        (
            se.mhn(pd.DataFrame(np.log([[2, 3], [1, 1]]), ["A", "B"], ["A", "B"])),
            "q_A(x) = 2 · 3^x_B",
        ),
        (se.landscape({"WT": 1, "A": 2}).intervene(se.Kill("A")), "else 0) · 1[x_A = 0]"),
        (random_model("cbn", 2, 0).intervene(se.Kill("A"), at=1, until=2), "kill A at 1 until 2:"),
    ],
)
def test_equations(model, line):
    assert line in model.equations()


@settings(max_examples=15)
@given(treated_models())
def test_equations_name_every_intervention_and_are_valid_latex(model):
    equations = model.equations()
    assert all(str(entry) in equations for entry in model.interventions)
    for line in equations.latex:
        MathTextParser("path").parse(f"${line}$")


def test_a_large_model_shows_itself_briefly():
    model = random_model("mhn", 200, seed=0)
    assert len(repr(model)) < 100
    assert "MHN" in model._repr_latex_()
    assert len(model._repr_latex_()) < 10_000


def test_names_stay_text_in_latex():
    name = r"$\input{x}_<b>"
    latex = se.cbn({name: []}, {name: 1}).equations()._repr_latex_()
    assert r"\input" not in latex
    assert "<b>" not in latex
    assert latex.count("$") - latex.count(r"\$") == 4


@given(st.integers(1, 140), st.integers(0, 99))
def test_labels_rows_and_keys_agree_at_any_width(width, seed):
    genes, present = names(width), np.random.default_rng(seed).random((9, width)) < 0.3
    assert np.array_equal(as_rows(as_labels(present, genes), genes), present)
    by_key = present[np.argsort(as_keys(present))].tolist()
    assert by_key == sorted(present.tolist())


@pytest.mark.parametrize(
    "derive", [lambda m: m.do({"A": 0}), lambda m: m.with_info(note=1), lambda m: m.untreated]
)
def test_editing_the_info_of_one_model_leaves_the_others_alone(derive):
    model = se.example("figure1").with_info(fit={"options": {"seed": 0}}).do({"B": 0})
    assert model.info["fit"]["options"] == {"seed": 0}
    derive(model).info["fit"]["options"]["seed"] = 1
    assert model.info["fit"]["options"] == derive(model).info["fit"]["options"] == {"seed": 0}
