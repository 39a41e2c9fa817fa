"""The files of HyperHMM and HyperTraPS."""

import math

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
    assert len(best.info["posterior"]["draws"]) == len(posterior.info["posterior"]["draws"]) == 3


def test_the_model_type_is_never_guessed_from_the_columns(saved, refusal):
    text = "0.5 " * 64
    assert "order=" in refusal(text, "x-best.txt")
    assert len(se.read(saved(text, "x-best.txt"), order=2).genes) == 8
    assert len(se.read(saved(text, "x-best.txt"), order=1).genes) == 64
    assert "x-trans.csv" in refusal(text, "x-best.txt", genes=[*ABC, "D"])
    saved("Step,L,model,nparam\n1,4,3,128\n", "x-lik.csv")
    assert "x-trans.csv" in refusal(text, "x-best.txt")
    saved("Step,L,model,nparam\n1,8,2,128\n", "x-lik.csv")
    assert len(se.read(saved(text, "x-best.txt")).genes) == 8


def test_a_truncated_posterior_is_refused(refusal):
    assert "line 2" in refusal(BEST + BEST[:12], "x-posterior.txt", genes=ABC)
