import numpy as np
import pytest
from hypothesis import given

import scm_evam as se
from tests.support.models import names, random_mhn, random_model
from tests.support.reference import DEAD, Reference
from tests.support.schedules import treated_models


def total(frequencies, **states):
    return sum(
        p
        for label, p in frequencies.items()
        if label != DEAD and all((g in label.split(", ")) == s for g, s in states.items())
    )


def test_figure_1_do_beside_conditioning():
    table = se.compare(se.example("figure1"), "C")
    assert list(table) == ["baseline", "do", "conditioned"]
    assert np.allclose(table.loc["A"], [0.084, 0.28, 0.084 / 0.65])
    assert np.allclose(table.loc["B"], [0.15, 0.15, 0.15 / 0.65])
    assert np.allclose(table.loc["A, C"], [0.196, 0, 0])
    assert np.allclose(table.sum(), 1)
    assert table.attrs["marginals"]["conditioned"]["A"] == pytest.approx(0.15 / 0.65)


def test_the_shared_sampling_time_ties_unrelated_genes():
    model = se.cbn({"A": [], "B": []}, {"A": 1, "B": 1})
    assert se.probability(model, {"A": 1}, given={"B": 0}) == pytest.approx(1 / 3)
    assert se.probability(model, {"A": 1}, do={"B": 0}) == pytest.approx(1 / 2)
    assert se.probability(model, {"A": 1}, given={"A": 0}) == 0


@given(treated_models(genes=(3, 4)))
def test_events_match_the_dense_twin(model):
    expected = Reference(model).frequencies()
    assert se.probability(model, {"A": 1, "C": 0}) == pytest.approx(
        total(expected, A=1, C=0), abs=1e-12
    )
    only_b = {gene: int(gene == "B") for gene in model.genes}
    assert se.probability(model, only_b) == pytest.approx(expected["B"], abs=1e-12)
    if (condition := total(expected, B=0)) > 1e-6:
        found = se.probability(model, {"A": 1}, given={"B": 0})
        assert found == pytest.approx(total(expected, A=1, B=0) / condition, abs=1e-9)


def test_several_genes_are_compared_at_once():
    model = random_model("omhn", 7, seed=0)
    table, expected = se.compare(model, ["A", "C"]), Reference(model).frequencies()
    assert table.loc["B", "conditioned"] == pytest.approx(expected["B"] / total(expected, A=0, C=0))
    assert table.loc["B", "do"] == pytest.approx(
        Reference(model.do({"A": 0, "C": 0})).frequencies()["B"]
    )
    top = se.compare(model, ["A", "C"], top=5)
    assert list(top.index) == list(table.max(axis=1).nlargest(5).index)


def test_extinction_has_a_row_and_meets_no_condition():
    table = se.compare(random_model("mhn", 3, 0).intervene(se.Kill("A"), at=1), "B")
    assert table.loc[DEAD, "baseline"] > 0
    assert table.loc[DEAD, "conditioned"] == 0
    assert np.allclose(table.sum(), 1)


def test_a_simulated_answer_says_so_and_has_its_error():
    model = random_model("mhn", 5, seed=0)
    query = {"event": {"A": 1}, "do": {"B": 1}, "given": {"C": 0}}
    exact, found = se.probability(model, **query), se.probability(model, **query, method="simulate")
    assert (exact.exact, exact.standard_error, found.exact) == (True, 0, False)
    assert 0 < abs(found - exact) < 4 * found.standard_error < 0.03
    table, simulated = se.compare(model, "B"), se.compare(model, "B", method="simulate")
    for name in table:
        error = simulated[f"{name}_standard_error"] + 1e-5
        assert ((simulated[name] - table[name].loc[simulated.index]).abs() < 5 * error).all()


def test_past_the_budget_auto_simulates():
    model = random_mhn(names(70), np.random.default_rng(0))
    assert not se.probability(model, {"G69": 1}, n=500).exact
    assert not se.compare(model, "G69", n=500).attrs["exact"]


def test_a_condition_of_probability_0_is_refused():
    with pytest.raises(se.InputError, match="cannot condition on C = 1: it has probability 0"):
        se.probability(se.example("figure1"), {"B": 1}, do={"A": 0}, given={"C": 1})
    with pytest.raises(se.InputError, match="probability 0"):
        se.compare(se.ot({"A": []}, {"A": 1.0}), "A")


def test_a_simulated_probability_shows_that_it_is():
    chance = se.probability(se.example("figure1"), {"A": 1}, method="simulate", n=10_000)
    assert repr(chance).endswith("± 0.005 (simulated)")
    assert float(str(chance)) == chance
