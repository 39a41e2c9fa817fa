"""Trees, pairs and their models, in the layouts that people and other programs give them."""

import bz2
import io
import lzma
import tarfile

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from tests.files.order_samples import CLONES, LINEAGES, PAIRS, RATES, SCITE
from tests.files.test_trees import HEADER, lineages

TWO_PATIENTS = "\nP1,1,0,TP53\nP1,2,1,KRAS\nP2,1,0,NF1\nP2,3,1,ATM\n"
CHAINS = [{("TP53",), ("TP53", "KRAS")}, {("NF1",), ("NF1", "ATM")}]
Q = np.loadtxt(io.StringIO(RATES), delimiter=",")
BITS = ["00", "01", "10", "11"]


@pytest.mark.parametrize(
    "content",
    [
        "PID,Clone ID,Parent ID,Driver genes" + TWO_PATIENTS,
        "tumor_name,child,ancestor,Gene(s)" + TWO_PATIENTS,
        "patient,parent,child\nP1,Root,TP53\nP1,TP53,KRAS\nP2,NF1,ATM\nP2,Root,NF1\n",
        "patient,clone,parent,gene,is.driver\nP1,1,0,TP53,T\nP1,2,1,KRAS,T\nP1,2,1,TTN,F\n"
        "P2,1,0,NF1,T\nP2,3,1,ATM,T\n",
    ],
)
def test_other_tables_of_clones(saved, content):
    assert lineages(se.read_trees(saved(content))) == CHAINS


def test_patients_under_an_unknown_heading_are_not_made_one_tumour(refusal):
    assert "if 'code' names the patients" in refusal("code,clone,parent,genes" + TWO_PATIENTS)


def test_a_column_that_is_passed_over_is_named(saved):
    content = "patient,tree,clone,parent,genes,probability,CCF\nP,1,1,0,A,0.9,1\nP,2,1,0,B,0.1,1\n"
    trees = se.read_trees(saved(content))
    assert trees.weights == pytest.approx([0.9, 0.1])
    assert trees.source.endswith("not used: 'CCF'")


def test_clonevols_absent_clones_are_left_out(saved):
    trees = se.read_trees(saved("lab,parent,genes\n1,-1,TP53\n2,1,KRAS\n3,NA,NF1\n"))
    assert lineages(trees) == CHAINS[:1]
    assert "1 clone with no parent taken as absent" in trees.source


@pytest.mark.parametrize(
    ("none", "both"),
    [("[]", "['A', 'B']"), ("character(0)", 'c(""A"", ""B"")'), ("0", "A;B"), ("Normal", "A|B")],
)
def test_trees_and_pairs_list_genes_in_the_same_ways(saved, none, both):
    trees = se.read_trees(saved(f'{HEADER}P,a,,{none}\nP,b,a,"{both}"\n'))
    assert lineages(trees) == [{("A", "B")}]
    pairs = se.read_pairs(saved(f'from,to\n{none},"{both}"\n'))
    assert pairs.to_frame()[["from", "to"]].to_numpy().tolist() == [["WT", "A, B"]]


@pytest.mark.parametrize(
    ("cell", "cause"), [("TP53 APC", "seems to be several genes"), ("120", "a number for a gene")]
)
def test_an_odd_gene_is_refused_unless_it_is_asked_for(saved, refusal, cell, cause):
    content = f"{HEADER}P,a,,{cell}\n"
    assert cause in refusal(content)
    assert cause in refusal(f"from,to\nWT,{cell}\n")
    assert se.read_trees(saved(content), genes=[cell])[0].drivers == ((cell,),)


@pytest.mark.parametrize("rows", ["1.0,11.0", "0 0 1,0 1 1", '"0,0,1","[0, 1, 1]"', "'001,'011"])
def test_other_ways_to_write_bits(saved, rows):
    pairs = se.read_pairs(saved(f"from,to\n{rows}\n"), genes="A,B,C")
    assert (pairs.before.tolist(), pairs.after.tolist()) == ([[0, 0, 1]], [[0, 1, 1]])


@pytest.mark.parametrize("times", ['"","x"\n"1",1\n"2",5\n', "id,time\nq,5\np,1\n", "1\n5\n"])
def test_times_go_with_their_rows_and_a_cohort_starts_at_the_wild_type(saved, times):
    pairs = se.read_pairs(saved("id,A,B\np,1,0\nq,1,1\n"), times=saved(times, "times.csv"))
    assert pairs.to_frame().to_numpy().tolist() == [["p", "WT", "A", 1], ["q", "WT", "A, B", 5]]


def test_the_end_of_a_window_does_not_pass_for_a_time(saved, refusal):
    windows = saved("1 2\n2 3\n", "times.txt")
    assert "not a start and an end" in refusal("A,B\n1,0\n1,1\n", times=windows)
    assert "a start and an end" in refusal("from,to,time_end\nWT,A,1\n")


@pytest.mark.parametrize("labels", [range(4), range(1, 5), BITS])
def test_labelled_rates_between_genotypes_are_no_mhn(saved, labels):
    assert se.read(saved(pd.DataFrame(Q, labels, labels).to_csv())) == se.read(saved(RATES))


def test_rates_in_another_order_are_refused(refusal):
    assert "transposed" in refusal(pd.DataFrame(Q.T).to_csv(index=False, header=False))
    assert "rates between genotypes" in refusal(pd.DataFrame(Q, BITS[::-1], BITS[::-1]).to_csv())


@pytest.mark.parametrize("rows", [1, 2])
def test_hypertraps_is_never_taken_as_untimed_in_silence(saved, rows):
    path = saved("0.0 1.5 0.0 -1.0\n" * rows, "a-posterior.txt")
    model = se.read(path, order=2)
    assert "taken as untimed" in model.info["source"]
    with pytest.raises(se.InputError, match="timed=True"):
        se.compile(model).frequencies()
    with pytest.raises(se.InputError, match="the pairs have times"):
        se.read(path, order=2, cohort=saved(PAIRS))
    assert "untimed" not in se.read(path, cohort=saved(PAIRS), timed=False).info["source"]


def test_other_kinds_of_packing(saved):
    assert lineages(se.read_trees(saved(bz2.compress(CLONES.encode(), 1), "a.bz2"))) == LINEAGES
    assert se.read_trees(saved(lzma.compress(SCITE.encode()), "P_ml0.gv.xz")).patients == ("P",)
    clones = saved(CLONES)
    with tarfile.open(archive := clones.with_name("a.tar.xz"), "w:xz", preset=0) as tar:
        tar.add(clones, "a/clones.csv")
        tar.add(clones, "a/README.md")
    assert lineages(se.read_trees(archive)) == LINEAGES


def test_a_landscape_may_call_its_fitness_value(saved):
    table = "L1,L2,{}\n0,0,1\n1,0,1.5\n0,1,0.5\n1,1,2\n"
    assert se.read(saved(table.format("value"))) == se.read(saved(table.format("Fitness")))


@pytest.mark.parametrize("rows", [["A,-1,1", "B,1,-1"], ["A,-1,1,0", "B,1,-1,0", "C,0,2,-2"]])
def test_a_typed_mhn_whose_rows_sum_to_0_is_still_an_mhn(rows, tmp_path):
    genes = [row[0] for row in rows]
    (tmp_path / "typed.csv").write_text("\n".join([",".join(["", *genes]), *rows]))
    assert se.read(tmp_path / "typed.csv").natural["B"].log_rate == -1
