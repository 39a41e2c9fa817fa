"""Pairs from a table, from two matrices and from a phylogeny."""

import numpy as np
import pytest

import scm_evam as se
from tests.files.order_samples import NEWICK, PAIRS, TIPS

NAN = pytest.approx(np.nan, nan_ok=True)


def rows(pairs):
    return pairs.to_frame().to_numpy().tolist()


def test_labels_times_and_patients_are_read_and_written_back(saved):
    pairs = se.read_pairs(saved(PAIRS))
    expected = [["P1", "WT", "B", 1.5], ["P1", "B", "A, B", NAN], ["P2", "A", "A", 0.25]]
    assert (pairs.genes, rows(pairs)) == (("A", "B"), expected)
    assert rows(se.read_pairs(saved(pairs.to_frame().to_csv()))) == expected
    assert "3 pairs (2 timed) and 2 genes" in pairs.source


@pytest.mark.parametrize("text", ["000,010\n010,011", "0,10\n10,11"], ids=["text", "numbers"])
def test_strings_of_bits_even_if_a_spreadsheet_dropped_the_zeros(saved, text):
    pairs = se.read_pairs(saved(f"Before,After\n{text}\n"), genes="X,Y,Z")
    assert rows(pairs) == [["line 2", "WT", "Y"], ["line 3", "Y", "Y, Z"]]


def test_a_loss_is_refused_unless_it_is_allowed_or_in_a_gene_left_out(saved):
    path = saved(PAIRS + 'P3,"A, C",A,1\n')
    with pytest.raises(se.InputError, match=r"patient 'P3': the pair loses 'C'.* losses=True"):
        se.read_pairs(path)
    assert rows(se.read_pairs(path, losses=True))[-1] == ["P3", "A, C", "A", 1]
    assert se.read_pairs(path, top=2).genes == ("A", "B")
    assert rows(se.read_pairs(path, genes=["B", "A"]))[1][2] == "B, A"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("P3,A,A,-1", "patient 'P3': the time is negative"),
        ("P3,WT,A,0", "patient 'P3': the genotype changes in a time of 0"),
        ("P3,WT,A,soon", "line 5, column 'time': 'soon' is not a number"),
        ("P3,NA,A,1", "line 5, column 'from or to': 'NA' is no genotype"),
        (",WT,A,1", "line 5, column 'patient': an empty cell is no name"),
    ],
)
def test_a_bad_pair_is_named(refusal, row, cause):
    assert cause in refusal(f"{PAIRS}{row}\n")


def test_an_empty_cell_is_the_wild_type_only_where_that_has_no_other_name(saved, refusal):
    assert rows(se.read_pairs(saved("from,to\n,A\nA,A\n")))[0] == ["line 2", "WT", "A"]
    assert "an empty cell is no genotype" in refusal("from,to\n,A\nWT,A\n")


def test_counted_pairs_are_of_different_patients_and_a_time_may_have_a_unit(saved):
    pairs = se.read_pairs(saved("from,to,Time (days),Count\nWT,A,3,2\nWT,B,1,0\nA,A,4,1\n"))
    assert [row[1:] for row in rows(pairs)] == [["WT", "A", 3], ["WT", "A", 3], ["A", "A", 4]]
    assert len(set(pairs.patients)) == 3


def test_a_window_of_time_is_not_ignored(refusal):
    assert "a pair has one time" in refusal("from,to,start,end\nWT,A,0.5,1.2\n")


def test_two_matrices_and_a_file_of_times(saved):
    before, times = saved("0 0\n1 0\n", "before.txt"), saved("2\n0.5\n", "times.txt")
    after = saved("1 0\n1 1\n", "after.txt")
    pairs = se.read_pairs(after, "A,B", before=before, times=times, time_scale=2)
    assert rows(pairs) == [["row 1", "WT", "A", 4], ["row 2", "A", "A, B", 1]]
    with pytest.raises(se.InputError, match=r"before\.txt: it has 1 row, but there are 2"):
        se.read_pairs(after, "A,B", before=saved("0 0\n", "before.txt"))


def test_named_rows_and_columns_of_two_matrices_are_matched(saved):
    before = saved("sample,B,A\nQ,1,0\nP,0,1\n", "before.csv")
    pairs = se.read_pairs(saved("sample,A,B\nP,1,1\nQ,0,1\n"), before=before)
    assert rows(pairs) == [["P", "A", "A, B"], ["Q", "B", "B"]]
    with pytest.raises(se.InputError, match="only some of the later states' names"):
        se.read_pairs(saved("sample,A,B\nP,1,1\nR,0,1\n"), before=before)


@pytest.fixture
def phylogeny(saved):
    def read(newick=NEWICK, tips=TIPS, drop_tips=True, **options):
        files = saved(newick, "tree.nwk"), saved(tips, "tips.csv")
        return se.read_phylogeny(*files, drop_tips=drop_tips, **options)

    return read


BRANCHES = [
    ["node 1", "WT", "B", 0.5],
    ["x", "B", "A, B", 1],
    ["y_2", "B", "B", 2],
    ["z", "WT", "A", 7],
]


def test_an_ancestor_has_what_all_its_children_have(phylogeny):
    pairs = phylogeny()
    assert rows(pairs) == BRANCHES
    for remark in ("as in HyperTraPS-CT", "1 tip with no row dropped", "1 row with no tip"):
        assert remark in pairs.source
    tree = pairs.of_genes(["B"]).phylogeny
    assert (tree.parents.tolist(), tree.tips.tolist()) == ([-1, 0, 1, 1, 0], [2, 3, 4])
    assert tree.states.tolist() == [[True], [True], [False]]


def test_nexus_may_number_the_tips(phylogeny):
    nexus = (
        "#NEXUS\nbegin trees;\ntranslate 1 x, 2 y_2, 3 z;\n"
        "tree t = [&R] ((1:1,2[&rate=1,a=2]:2):0.5,3:7);\nend;\n"
    )
    assert rows(phylogeny(nexus)) == BRANCHES


def test_lengths_may_be_scaled_raised_or_absent(phylogeny):
    assert phylogeny(time_scale=10).phylogeny.lengths[1:].tolist() == [5, 10, 20, 70]
    assert phylogeny("((x:0,y_2:2):1,z:1);", min_time=0.5).times.tolist() == [1, 0.5, 2, 1]
    assert np.isnan(phylogeny("((x,y_2),z);").times).all()
    assert "may be unrooted" in phylogeny("(x,y_2,z);").source


def test_a_ladder_is_not_too_deep(phylogeny):
    newick = "(" * 1200 + "t0:1" + "".join(f",t{k}:1):1" for k in range(1, 1201)) + ";"
    tips = "sample,A\n" + "".join(f"t{k},{int(k < 9)}\n" for k in range(1201))
    assert (phylogeny(newick, tips).after[:, 0]).sum() == 9 + 8


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"drop_tips": False}, "tip 'gone' has no row.* drop_tips=True"),
        ({"tips": TIPS + "x,0,0\n"}, "tips.csv: tip 'x' has two rows"),
        ({"tips": TIPS.replace("z,1", "z,NA")}, "'A' is not known in 'z'"),
        ({"tips": "A,B\n0,1\n1,1\n"}, "first column must name the tips"),
        ({"newick": "((x,z),x);"}, "two tips are called 'x'"),
        ({"newick": NEWICK[:20]}, "line 1: the tree is damaged"),
        ({"newick": NEWICK * 2}, "it holds 2 trees"),
        ({"newick": "(x:-1,z:1);"}, "node 'x' has a negative"),
        ({"newick": "(x:0,z:1);"}, "the branch to 'x': the genotype changes in a time of 0"),
    ],
)
def test_a_bad_phylogeny_is_named(phylogeny, changes, cause):
    with pytest.raises(se.InputError, match=cause):
        phylogeny(**changes)


@pytest.mark.parametrize("name", ["tb_full.nwk", "tb_pruned.nwk"])
def test_the_transitions_that_hypertraps_infers(shared, name):
    folder = shared / "data" / "order" / "phylogeny"
    ours = se.read_phylogeny(folder / name, folder / "tb_tips.csv", drop_tips=True)
    theirs = se.read_pairs(folder / "tb_transitions.csv", genes=ours.genes)
    found, expected = (sorted(row[1:] for row in rows(pairs)) for pairs in (ours, theirs))
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    assert [row[2] for row in found] == pytest.approx([row[2] for row in expected], rel=1e-9)
