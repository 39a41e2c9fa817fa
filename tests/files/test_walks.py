"""The files of HyperHMM and HyperTraPS."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import scm_evam as se

ABC = ["A", "B", "C"]
# The data show A, then B, then C. The rest is residue, and rows that nothing informed.
HYPERHMM = """From To Probability
0 4 1
0 2 1e-12
0 1 5e-324
1 5 0.5
1 3 0.5
2 6 0.5
2 3 0.5
3 7 1
4 6 1
4 5 1e-121
5 7 1
6 7 1
"""
COHORT = pd.DataFrame([[0, 0, 0], [1, 0, 0], [1, 1, 1], [1, 1, 1]], columns=ABC)
# The first gene triples the third's rate.
BEST = f"0.0 0.0 {math.log(3)} 0.0 0.0 0.0 0.0 0.0 {math.log(2)} \n"


def hitting(model):
    return se.compile(model).hitting()


def test_the_first_gene_is_the_highest_bit_and_the_cohort_gives_the_steps(saved):
    frequencies = se.compile(se.read(saved(HYPERHMM), cohort=COHORT)).frequencies()
    assert [frequencies[x] for x in ("WT", "A", "A, B, C")] == pytest.approx([0.25, 0.25, 0.5])


@pytest.mark.parametrize("options", [{"cohort": COHORT}, {"genes": ABC}])
def test_residue_is_no_prediction_after_a_kill(saved, options):
    model = se.read(saved(HYPERHMM), **options)
    assert hitting(model.do({"A": 0}))["B"] == hitting(model.do({"B": 0}))["A, C"] == 0


def test_step_weights_are_never_made_up(saved):
    model = se.read(saved(HYPERHMM), genes=ABC)
    assert hitting(model)["A, B"] == 1
    with pytest.raises(se.InputError, match=r"step.weights"):
        se.compile(model).frequencies()
    weighted = se.read(saved(HYPERHMM), cohort=COHORT, step_weights=[0, 0, 1, 0])
    assert se.compile(weighted).frequencies()["A, B"] == 1


def test_only_bootstrap_0_is_the_fit(saved):
    rows = "1,0,2,.5,1\n1,0,1,.5,1\n0,0,2,.9,1\n0,0,1,.1,1\n0,1,3,1,1\n0,2,3,1,1\n"
    model = se.read(saved("Bootstrap,From,To,Probability,Flux\n" + rows))
    assert model.family == "hyperhmm" and hitting(model)["G1"] == pytest.approx(0.9)


def test_the_garbage_half_of_edges_is_left_out(saved):
    rows = "0,2,.9,1,0\n0,1,.1,1,0\n1,3,1,1,0\n2,3,1,1,0\n0,2,39.9,1,0\n"
    model = se.read(saved("From,To,Probability,Flux,ProbVar\n" + rows))
    assert hitting(model)["G1"] == pytest.approx(0.9)


@pytest.mark.parametrize("rows", ["0,4,.7\n0,1,.3\n4,6,1\n", 'WT,A,.7\nWT,C,.3\nA,"B, A",1\n'])
def test_a_table_may_list_only_some_genotypes(saved, rows):
    model = se.read(
        saved("From,To,Probability\n" + rows), format="hypertraps_transitions", genes=ABC
    )
    assert (hitting(model)["A, B"], hitting(model)["C"]) == pytest.approx((0.7, 0.3))


@pytest.mark.parametrize("lines", range(3, 13))
def test_a_table_cut_at_any_line_is_refused(refusal, lines):
    text = "".join(HYPERHMM.splitlines(keepends=True)[:lines])
    assert "truncated" in refusal(text)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("4 6 1", "4 7 1", "line 10, column 'To': '7' must have one gene more"),
        ("4 5 1e-121", "4 6 0", "line 11, column 'To': '6' is listed more than once"),
        ("4 6 1", "4 6 0.5", "line 10, column 'From': '4' has transitions that sum to 0.5"),
        ("4 6 1", "4 6 -1", "line 10, column 'Probability': '-1' is not a probability"),
    ],
)
def test_a_fault_is_named_with_its_place(refusal, old, new, cause):
    assert cause in refusal(HYPERHMM.replace(old, new))


def test_a_hypertraps_row_is_the_acting_gene(saved):
    visits = hitting(se.read(saved(BEST, "x-best.txt"), genes=ABC))
    assert (visits["A"], visits["A, B"]) == pytest.approx((1 / 4, 1 / 4 / 7 + 1 / 4 / 3))


def test_a_posterior_gives_mean_transitions_and_joins_the_best_vector(saved):
    posterior = se.read(saved(BEST + "0.0 " * 9 + "\n" + BEST, "x-posterior.txt"), genes=ABC)
    assert hitting(posterior)["C"] == pytest.approx((1 / 2 + 1 / 3 + 1 / 2) / 3)
    best = se.read(saved(BEST, "x-best.txt"), genes=ABC)
    assert hitting(best)["C"] == pytest.approx(1 / 2)
    assert best.members == posterior.members
    assert [hitting(member)["C"] for member in best.members] == pytest.approx([1 / 2, 1 / 3, 1 / 2])


def test_a_long_chain_is_thinned_evenly_and_in_order(saved):
    rows = "".join(f"{k / 1000} 0.0\n" for k in range(1498))
    model = se.read(saved(rows, "x-posterior.txt"), order=1)
    odds = [hitting(m)["G1"] / hitting(m)["G2"] for m in model.members[:2] + model.members[-1:]]
    assert len(model.members) == 500 and np.log(odds) == pytest.approx([0, 0.003, 1.497])
    assert "1,498 draws, thinned evenly to 500" in model.info["source"]
    assert hitting(model)["G1"] == pytest.approx(np.mean(1 / (1 + np.exp(-np.arange(1498) / 1e3))))


def test_the_posterior_of_many_genes_is_shown_by_its_mean_parameters(saved):
    model = se.read(
        saved("1.0 " + "0.0 " * 29 + "\n3.0 " + "0.0 " * 29, "x-posterior.txt"), order=1
    )
    assert model.best == se.read(saved("2.0 " + "0.0 " * 29, "y-best.txt"), order=1)


def test_the_model_type_is_never_guessed_from_the_columns(saved, refusal):
    text = "0.5 " * 64
    assert "order=" in refusal(text, "x-best.txt")
    assert "order=" in refusal(text, "x-best.txt", genes=[*ABC, "D"])
    assert "type 2 of 3 genes has 9" in refusal(text, "x-best.txt", genes=ABC)
    for order, count in {1: 64, 2: 8, 3: 4, -1: 4}.items():
        assert len(se.read(saved(text, "x-best.txt"), order=order).genes) == count
    saved("Step,L,model,nparam\n1,4,5,128\n", "x-lik.csv")
    assert "x-trans.csv" in refusal(text, "x-best.txt")
    saved("Step,L,model,nparam\n1,8,2,128\n", "x-lik.csv")
    assert len(se.read(saved(text, "x-best.txt")).genes) == 8


@pytest.mark.parametrize("order", [3, 4])
def test_joint_effects_are_those_of_the_descending_tuples(saved, order):
    cells = np.random.default_rng(order).normal(size=(5,) * order)
    model = se.read(saved(" ".join(map(str, cells.flat)), "x-regularised.txt"), genes=[*"ABCDE"])
    tuples = [t for t in itertools.product([0, 1, 3], repeat=order - 1) if t == (*sorted(t)[::-1],)]
    c, e = (math.exp(cells[(g,) * order] + sum(cells[t][g] for t in tuples)) for g in (2, 4))
    at_abd = np.array([[True, True, True, False]])
    assert model.natural["C"].propensity(at_abd) == pytest.approx([c / (c + e)])


@pytest.mark.parametrize(
    "rows",
    [
        "000,100,.75\n000,001,.25\n100,110,1\n001,101,1\n110,111,1\n101,111,1\n",
        "0,100,.75\n0,1,.25\n100,110,1\n1,101,1\n110,111,1\n101,111,1\n",
    ],
)
def test_strings_of_bits_are_no_decimal_numbers(saved, rows):
    visits = hitting(se.read(saved("From,To,Probability\n" + rows), genes=ABC))
    assert (visits["A, B"], visits["A, C"]) == pytest.approx((0.75, 0.25))


def test_strings_may_have_more_bits_than_a_number(saved):
    wild, one, two = (start.ljust(70, "0") for start in ("", "01", "11"))
    model = se.read(saved(f"From,To,Probability\n{wild},{one},1\n{one},{two},1\n"))
    assert len(model.genes) == 70 and hitting(model)["G2"] == 1


def test_resamples_are_members_and_an_incomplete_one_is_left_out(saved):
    fits = (
        f"{k},0,2,{p}\n{k},0,1,{1 - p}\n{k},1,3,1\n{k},2,3,1\n"
        for k, p in enumerate([0.9, 0.6, 0.8])
    )
    text = "Bootstrap,From,To,Probability\n" + "".join(fits) + "3,0,2,1\n"
    model = se.read(saved(text), step_weights=[0, 1, 0])
    shares = [se.compile(one).frequencies()["G1"] for one in (model.best, *model.members)]
    assert shares == pytest.approx([0.9, 0.6, 0.8])
    assert "1 incomplete resample left out; 2 resamples" in model.info["source"]


def test_a_truncated_posterior_is_refused(refusal):
    assert "line 2" in refusal(BEST + BEST[:12], "x-posterior.txt", genes=ABC)
