"""The files of mhn, h-cbn, H-ESBCN, Oncotree and OncoBN, and evamtools' edge tables."""

import random
import subprocess
import sys

import pandas as pd
import pytest

import scm_evam as se
from tests.files.tables import TABLES, as_text

AB = ["A", "B"]
THETA = pd.DataFrame([[-1, 2], [0, 0.5]], AB, AB)
HESBCN = """best poset:\x20
0,0,1
0,0,1
0,0,0

 accepted: 76069, ratio 0.456775
best theta types =\x20
-1,-1,2
=== Warning ===
NaN or inf values detected.
Best Lambdas:
2 3 28612.3 1\x20

Best epsilon = 0.115789
"""
JOIN = {"A": [], "B": [], "C": ["A", "B"]}


def test_an_mhn_row_is_the_affected_gene(saved):
    model = se.read(saved(",A,B\nB,-0.0,0.5\nA,-1,2\n"))
    assert model.natural["A"] == se.Hazards(-1.0, ("B",), (2.0,))
    assert model == se.mhn(THETA) == se.read(saved("A,B,\n-1,2,A\n0,0.5,B\n"))


@pytest.mark.parametrize(
    ("text", "genes"),
    [
        (",A,B\nA,-1,2\nB,0,0.5\nObservation,0.25,0\n", None),
        ("event,A,B\nobservation,0.25,0\nA,-1,2\nB,0,0.5\n", None),
        (",0,1\n0,-1,2\n1,0,0.5\n2,0.25,0\n", AB),
    ],
)
def test_one_more_row_is_the_observation(saved, text, genes):
    assert se.read(saved(text), genes=genes) == se.mhn(THETA, {"A": 0.25})


def test_an_mhn_of_one_gene(saved):
    assert se.read(saved(",A\nA,-1.5\n")).natural["A"] == se.Hazards(-1.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",A,B\nA,-1\nB,0,0.5\n", "line 2, column 'B'"),
        (",A,B\nA,-1,nan\nB,0,0.5\n", "line 2, column 'B': 'nan' is not a number"),
        (",A,B\nA,-1,2\n", "'B' has a column but no row"),
        (",A,B\nA,-1,2\nb,0,0.5\n", "line 3: unknown gene 'b'"),
        (",A,B\nA,-1,2\nA,0,0.5\nB,0,0\n", "line 3: the row 'A' is listed more than once"),
        (",A,A\nA,-1,2\nA,0,0.5\n", "line 1: gene 'A' is listed more than once"),
        (",A,B,C\nA,0.3,1,1\nB,1,0.2,4\nC,1,1,0.5\n", "theta itself"),
        (",A,B\nA,0,1\nB,0,0\n", "an adjacency matrix"),
        (",a,b\nA,0.5,1\nB,0,0\n", "did you mean 'a'?"),
        ("From,To,lambda\nRoot,A,1\nA,B,-2\n", "line 3, column 'lambda': '-2' is not a rate"),
        ("From,To,lambda\nB,A,1\nA,B,2\n", "cycle"),
        ("From,To,lambda\nRoot,A,1\nC,B,2\n", "line 3, column 'From': 'C' is a parent with no row"),
        ("From,To,lambda\nRoot,A,1\nRoot,A,1\n", "line 3"),
        ("From,To,lambda\nRoot,A,1\nRoot,B,1\nA,C,2\nB,C,3\n", "line 5, column 'lambda'"),
        ("From,To,theta\nWT,A,1\nWT,B,1\nA,C,0.5\nB,C,0.5\n", "need one Relation"),
        ("From,To,final_lambda\nRoot,A,1\n", "rerun_lambda"),
        (HESBCN.replace("-1,-1,2", "-1,-1,-1"), "line 8"),
        (HESBCN.replace("0,0,0", "0,0,2"), "line 4"),
        (HESBCN[: HESBCN.index(" 1 \n")], "line 12: 3 genes need 4 rates"),
        (HESBCN[:40], "truncated"),
        (HESBCN * 2, "line 15: a second"),
    ],
    ids=range(21),
)
def test_a_fault_is_named_with_its_place(refusal, text, cause):
    assert cause in refusal(text)


def test_reading_an_mhn_imports_no_slow_library(saved):
    script = "import sys, scm_evam; scm_evam.read(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, saved(as_text(TABLES["mhn"][0]))]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"rdata", "scipy", "networkx", "openpyxl", "numba"} & set(imported)


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_edges_keep_their_names_and_an_implied_edge(saved, seed):
    (header, *rows), _, expected = TABLES["edge_table"]
    rng = random.Random(seed)
    order = rng.sample(range(4), 4)
    shuffled = [[row[i] for i in order] for row in (header, *rng.sample(rows, 4))]
    model = se.read(saved(as_text(shuffled)))
    for gene, rule in expected.natural.items():
        found = model.natural[gene]
        assert (found.value, {*found.needs}, found.relation) == (
            rule.value,
            {*rule.needs},
            rule.relation,
        )


def test_oncotree_gives_its_corrected_weights(saved):
    text = (
        'child,parent,parent.num,obs.weight,est.weight\nRoot,"",0,1,1\nB,A,3,.2,.3\nA,Root,1,.6,.5'
    )
    assert se.read(saved(text)) == se.ot({"B": ["A"], "A": []}, {"A": 0.5, "B": 0.3})


@pytest.mark.parametrize(("word", "relation"), [("CBN", "AND"), ("DBN", "OR")])
def test_oncobn_has_one_relation(saved, word, relation):
    rows = "WT,A,.5,m,.1\nWT,B,.4,m,.1\nA,C,.3,m,.1\nB,C,.3,m,.1\n".replace("m", word)
    expected = se.oncobn(JOIN, {"A": 0.5, "B": 0.4, "C": 0.3}, {"C": relation})
    assert se.read(saved("From,To,theta,model,epsilon\n" + rows)) == expected


def test_the_root_always_meets_an_or(saved):
    text = "From,To,Lambdas,Relation\nRoot,A,1,Single\nRoot,B,2,OR\nA,B,2,OR\n"
    assert se.read(saved(text)).natural["B"] == se.Restriction(2.0)


@pytest.mark.parametrize("ending", ["\n", "\r\n\r\n"])
def test_hesbcn(saved, ending):
    model = se.read(saved(HESBCN.replace("\n", ending), "out.txt"), genes="A, B, C")
    assert model == se.hesbcn(JOIN, {"A": 2, "B": 3, "C": 28612.3}, {"C": "XOR"})


def test_names_come_from_a_cohort_or_are_numbered(saved, refusal):
    path = saved(HESBCN, "out.txt")
    assert se.read(path, cohort=saved("X,Y,Z\n0,1,1\n")).genes == ("X", "Y", "Z")
    assert se.read(path).genes == ("G1", "G2", "G3") and "genes=" in se.read(path).info["source"]
    assert "3 genes, but genes= has 2" in refusal(HESBCN, genes=AB)


def test_hcbn_from_either_file(saved):
    paths = saved("3\n1 3\n2 3\n0\n", "x.poset"), saved("2.0\n4.0\n6.0\n1.0\n", "x.lambda")
    saved("dummy\nA\nB\nC\n", "x.prf")
    for path in paths:
        assert se.read(path) == se.cbn(JOIN, {"A": 2, "B": 3, "C": 0.5})


def test_a_comma_in_another_tools_name_becomes_a_slash(saved):
    saved("2\n1 2\n0\n", "x.poset"), saved("1\n2\n3\n", "x.lambda")
    expected = se.cbn({"69 D/N": [], "B": ["69 D/N"]}, {"69 D/N": 2, "B": 3})
    model = se.read(saved("wild type\n69 D,N\nB\n", "x.prf"))
    assert model == expected and "'69 D,N' is called '69 D/N'" in model.info["source"]
    assert se.read(saved('From,To,lambda\nRoot,"69 D,N",2\n"69 D,N",B,3\n')) == expected
    assert se.read(saved(',"69 D,N",B\n"69 D,N",0.5,0\nB,1.5,0\n')).genes == expected.genes


def test_hcbn_faults(saved, refusal):
    assert "x.lambda is missing" in refusal("2\n0\n", "x.poset")
    saved("1\n2\n3\n", "x.lambda")
    assert refusal("2\n1 2\n", "x.poset").startswith("line 2: a poset ends with a line 0")
    assert refusal("2\n1 3\n0\n", "x.poset").startswith("line 2: a relation is two genes")
    assert "3 genes need 4 rates" in refusal("3\n0\n", "x.poset")
    saved("2\n1 2\n0\n", "x/00000.poset")
    assert "a structure search started from" in refusal("2\n0\n", "x.poset")


def test_a_cohorts_file_orders_the_genes_of_a_table_of_edges(saved):
    edges = saved("From,To,lambda\nRoot,A,2\nA,B,3\n")
    assert se.read(edges, cohort=saved("B,A\n0,1\n1,1\n", "cohort.csv")).genes == ("B", "A")
