"""Branching tumours: the objective, drawn trees and pairs, and next mutations."""

import itertools
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import expm

import scm_evam as se
from tests.support.models import TIMED, random_model

CHAIN = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
FORK = se.cbn({"A": [], "B": []}, {"A": 1.0, "B": 3.0})


def rate(model, variable, genotype):
    mechanism = model.mechanisms.get(variable) or model.clock.observation
    return mechanism.propensity(np.array([[p in genotype for p in mechanism.parents]], bool))[0]


def slow_subclones(model, time=None):
    """Each lineage in turn, as a chain of waits that must end before sampling."""
    total, law = 0.0, model.clock.sampling_law or se.SamplingLaw()
    for size in range(1, len(model.genes) + 1):
        for path in itertools.permutations(model.genes, size):
            rates = np.array([rate(model, gene, path[:i]) for i, gene in enumerate(path)])
            if model.clock.observation and time is None:
                rates /= [rate(model, "observation", path[:i]) for i in range(size)]
            q = np.diag(np.append(-rates, 0)) + np.diag(rates, 1)
            if time is not None:
                total += expm(q * time)[0, -1]
                continue
            for share, pace in law.classes:
                stage = np.linalg.inv(np.eye(size + 1) - q / pace)
                total += share * np.linalg.matrix_power(stage, law.stages)[0, -1]
    return total


def test_subclones_by_hand():
    # A, B, A > B and B > A exist with the chances 1/2, 3/4, 3/8 and 3/8.
    values = se.rank(FORK, "subclones")["value"].to_dict()
    assert values == pytest.approx({"B": 0.5, "A": 0.75, "(none)": 2.0})


@settings(max_examples=20)
@given(st.sampled_from(TIMED), st.integers(0, 999), st.sampled_from([None, 0.3, 4.0]))
def test_subclones_equal_a_sum_over_lineages(family, seed, time):
    model = random_model(family, 4, seed)
    ranking = se.rank(model, "subclones", time=time)
    assert ranking.attrs["exact"]
    for target, value in ranking["value"].items():
        treated = model if target == "(none)" else model.intervene(se.Kill(target))
        assert value == pytest.approx(slow_subclones(treated, time), rel=1e-8, abs=1e-11)


@pytest.mark.parametrize("family", ["omhn", "hesbcn in stages", "mhn in classes", "landscape"])
def test_simulated_subclones_agree_with_the_exact(family):
    model = random_model(family, 6, 3).intervene(se.Chance(se.Scale("A", 0.2), 0.5))
    exact = se.rank(model, "subclones")["value"]
    simulated = se.rank(model, "subclones", method="simulate", n=4000)
    assert (abs(simulated["value"] - exact) <= 4 * simulated["value_error"] + 1e-12).all()
    assert simulated.loc["(none)", "value_error"] < 0.1 * exact["(none)"]


def test_rare_huge_trees_count_in_a_simulation():
    genes = [f"G{i}" for i in range(30)]
    model = se.cbn({gene: [] for gene in genes}, dict.fromkeys(genes, 0.2))
    expected = sum(math.perm(30, size) / 6**size for size in range(1, 31))
    ranking = se.rank(model, "subclones", n=2000, targets="G0")
    assert not ranking.attrs["exact"]
    assert ranking.loc["(none)", "value"] == pytest.approx(expected, rel=0.3)


def test_a_late_kill_removes_the_carriers_and_the_rest_goes_on():
    # At time 1, A is there with 1 − 1/e. A kill of B before then leaves just that.
    ranking = se.rank(CHAIN, "subclones", at=0.5, time=1, n=20_000)
    assert ranking.loc["B", "value"] == pytest.approx(1 - math.exp(-1), abs=1e-9)
    assert ranking.loc["A", "value"] == 0
    # Only tumours that are sampled before the kill have A: the integral of e^−t (1 − e^−t).
    early = 1 - math.exp(-0.5) - (1 - math.exp(-1)) / 2
    treated = se.cbn({"A": []}, {"A": 1.0}).intervene(se.Kill("A"), at=0.5)
    row = se.rank(treated, "subclones", n=20_000).loc["(none)"]
    assert row["value"] == pytest.approx(early, abs=4 * row["value_error"])
    assert np.mean([len(tree.parents) for tree in se.sample_trees(treated, 5000)]) == pytest.approx(
        early, abs=0.015
    )


def test_a_tumour_that_has_the_target_dies_or_goes_on_without_it():
    killed = se.rank(FORK, "subclones", start="A")
    inactivated = se.rank(FORK, "subclones", start="A", kind="inactivate")
    assert killed.loc["A", ["value", "extinct"]].tolist() == [0, 1]
    assert inactivated.loc["A", ["value", "extinct"]].tolist() == [0.75, 0]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: se.rank(se.example("figure1"), "subclones"), "timed model"),
        (lambda: se.rank(FORK, "subclones", kind="inactivate", at=1), "late inactivation"),
        (lambda: se.rank(FORK, "subclones", at=1, method="exact"), "simulate"),
        (lambda: se.best_policy(FORK, "subclones"), "whole tree"),
        (lambda: se.sample_pairs(random_model("hyperhmm", 3, 0), 5), "timed model"),
        (lambda: se.sample_trees(FORK.do({"A": 0, "B": 0}), 1, bare=False), "have a mutation"),
        (lambda: se.next_mutations(FORK.do({"A": 0}, at=1), "B"), "at once"),
        (lambda: se.next_mutations(FORK, pd.DataFrame({"A": [1], "B": [None]})), "0 or 1"),
    ],
)
def test_what_has_no_meaning_is_refused(call, cause):
    with pytest.raises(se.InputError, match=cause):
        call()


def test_drawn_trees_have_the_shapes_that_the_rates_give():
    # With one wait of rate 1 for sampling: nothing 1/5; A alone 1/5 · 1/7; B alone 3/5 · 1/3.
    shapes = Counter(tree.lineages for tree in se.sample_trees(FORK, 10_000))
    shares = [shapes[shape] / 10_000 for shape in [(), (("A",),), (("B",),)]]
    assert shares == pytest.approx([1 / 5, 1 / 35, 1 / 5], abs=0.012)


def test_drawn_trees_follow_a_schedule():
    treated = CHAIN.intervene(se.Scale("A", 0.1), until=1).intervene(se.Scale("B", 0), until=1.5)
    sizes = [len(tree.parents) for tree in se.sample_trees(treated, 5000, time=2)]
    # In a chain the tree is one lineage, whose last genotype the sweep gives.
    assert np.mean(sizes) == pytest.approx(se.predict(treated, time=2).marginals().sum(), abs=0.04)


def test_an_activated_gene_is_the_trunk():
    trees = se.sample_trees(CHAIN.do({"A": 1}), 50)
    assert {tree.lineages for tree in trees} == {(("A",),), (("A",), ("A", "B"))}


@pytest.mark.parametrize("time", [None, 0.7])
@pytest.mark.parametrize("family", ["mhn", "omhn"])
def test_the_second_sample_goes_on_from_the_first(family, time):
    model = random_model(family, 3, 1)
    pairs = se.sample_pairs(model, 20_000, time=time).to_frame()
    assert ("time" in pairs) == (time is not None)
    expected = {
        (first, second): 20_000 * share * chance
        for first, share in se.predict(model).items()
        for second, chance in se.predict(model, start=first, time=time).items()
    }
    seen = Counter(zip(pairs["from"], pairs["to"], strict=True))
    assert stats.chisquare([seen[pair] for pair in expected], list(expected.values())).pvalue > 1e-3


def test_next_mutations_of_a_tree_leave_out_the_children_that_are_there():
    trees = se.Trees(("A", "B"), [se.Tree("P", "P", (-1,), (("A",),))])
    table = se.next_mutations(FORK, trees)
    assert table.to_numpy().tolist() == [["P", "WT", "B", 0.5], ["P", "A", "B", 0.5]]


def test_next_mutations_of_an_ensemble_have_its_spread():
    other = se.cbn({"A": [], "B": []}, {"A": 3.0, "B": 1.0})
    cohort = pd.DataFrame({"B": [0, 1, 1], "A": [0, 0, 1]}, ["x", "y", "z"])
    table = se.next_mutations(se.Ensemble([FORK, other], [0.75, 0.25]), cohort)
    assert table.to_numpy().tolist() == [
        ["x", "WT", "B", 0.625, 0.25, 0.75],
        ["x", "WT", "A", 0.375, 0.25, 0.75],
        ["y", "B", "A", 1, 1, 1],
    ]


def test_a_killed_gene_never_comes_next():
    treated = FORK.intervene(se.Kill("B"))
    assert se.next_mutations(treated, "WT")["gene"].tolist() == ["A"]
    assert se.next_mutations(treated, "B").empty


def test_next_mutations_equal_those_of_treemhn(shared):
    folder = shared / "data/order"
    trees = se.read_trees(folder / "trees/aml_trees.csv")
    model = se.mhn(pd.read_csv(folder / "treemhn/aml_published_theta.csv", index_col=0))
    ours = se.next_mutations(model, trees)
    paths = (ours["clone"] + " > " + ours["gene"]).str.removeprefix("WT > ").str.replace(" ", "")
    patient_of = {tree.name: tree.patient for tree in trees}
    theirs = pd.read_csv(folder / "treemhn/aml_published_next.csv", dtype={"Tree_ID": str})
    wanted = list(zip(theirs["Tree_ID"].map(patient_of), theirs["Path"], strict=True))
    found = ours.set_index(["tumour", paths])["probability"].loc[wanted]
    assert found.to_numpy() == pytest.approx(theirs["Probability"].to_numpy(), rel=1e-9)


def test_a_member_with_huge_trees_does_not_decide_for_all():
    genes = list("ABCDEFGH")

    def independent(rates):
        return se.cbn({gene: [] for gene in genes}, dict(zip(genes, rates, strict=True)))

    usual, huge = independent([0.3] + [0.02] * 7), independent([5, 50] + [5] * 6)
    ranking = se.rank(se.Ensemble([usual] * 9 + [huge]), "subclones")
    shares = [se.rank(one, "subclones")["value"] for one in (usual, huge)]
    shares = [values / values["(none)"] for values in shares]
    assert ranking.index[0] == "A"
    assert "typical member" in ranking.attrs["description"]
    assert ranking.loc["A", "value"] / ranking.loc["(none)", "value"] == pytest.approx(
        0.9 * shares[0]["A"] + 0.1 * shares[1]["A"]
    )
    alike = se.rank(se.Ensemble([FORK, CHAIN]), "subclones")
    assert alike.loc["(none)", "value"] == pytest.approx((2 + 7 / 8) / 2)
