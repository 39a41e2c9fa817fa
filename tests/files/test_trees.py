"""Trees from every source, and what is wrong with a bad one."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from tests.files.order_samples import CLONES, CONIPHER, LINEAGES, MUTATIONS, SCITE, TREEMHN

HEADER = "patient,clone,parent,genes\n"


def lineages(trees):
    return [set(tree.lineages) for tree in trees]


def test_empty_clones_are_dropped_and_the_root_may_be_left_out(saved):
    trees = se.read_trees(saved(CLONES))
    assert lineages(trees) == LINEAGES
    assert (trees.patients, trees.genes) == (("P1", "P2"), ("ATM", "KRAS", "NF1", "TP53"))
    assert trees.source == "file.csv: 2 trees of 2 patients and 4 genes, from a table of clones"


def test_a_clone_may_have_a_row_for_each_mutation_and_parents_as_pandas_writes_them(saved):
    rows = "Sample;Cluster;Parent;Gene\nP;1;;A\nP;1;;B\nP;1;;A\nP;2;1.0;C\nP;3;2.0;NA\n"
    assert lineages(se.read_trees(saved(rows))) == [{("A", "B"), ("A", "B", "C")}]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,,A b,c,B c,b,C d,c,D", "there is a cycle: '[bc]' descends from itself"),
        ("a,b,A b,a,B", "there is a cycle"),
        ("a,,A b,,B", "two roots, 'a' and 'b'"),
        ("a,,A b,root,B", "two roots"),
        ("a,,A b,x,B", "the parent of 'b' is 'x', which is not listed"),
        ("a,,A b,a,B c,a,C c,b,C", "'c' has two parents, 'a' and 'b'"),
        ("a,,A b,a,B c,b,A", "'A' is gained twice in one lineage.*merge_repeats=True"),
        ("a,,A;A", "'A' is gained twice in one lineage"),
        ("a,,A b,a,B c,a,B", "two sibling clones both begin with 'B'"),
        ("a,,A b,a,B c,a, d,c,B", "two sibling clones both begin with 'B'"),
        ("r,, a,r,A b,r,B c,r,A;B", "two sibling clones both begin with"),
    ],
)
def test_a_bad_tree_is_refused_with_its_patient_and_the_cause(saved, rows, cause):
    text = HEADER + "P1,a,,A\n" + "".join(f"P2,{row}\n" for row in rows.split())
    with pytest.raises(se.InputError, match=f"file.csv: .*patient 'P2': .*{cause}"):
        se.read_trees(saved(text))


def test_repeats_are_merged_only_on_request_and_are_counted(saved):
    path = saved(HEADER + "P,a,,A\nP,b,a,B\nP,c,a,B\nP,d,c,A\nP,e,d,C\n")
    trees = se.read_trees(path, merge_repeats=True)
    assert lineages(trees) == [{("A",), ("A", "B"), ("A", "B", "C")}]
    assert "2 repeats in a lineage or among siblings merged" in trees.source


def test_choosing_genes_joins_what_is_left_and_ignores_faults_in_the_rest(saved):
    trees = se.read_trees(saved(CLONES + "P2,d,c,TTN\nP2,e,d,TTN\n"), "KRAS,RB1")
    assert (trees.genes, lineages(trees)) == (("KRAS", "RB1"), [{("KRAS",)}] * 2)
    assert "never seen: RB1; 1 repeat" in trees.source
    assert se.read_trees(saved(CLONES), top=2).genes == ("KRAS", "TP53")
    assert "1 tree with none of the genes" in se.read_trees(saved(CLONES), "ATM").source
    with pytest.raises(se.InputError, match="did you mean 'KRAS'"):
        se.read_trees(saved(CLONES), "TP53,Kras")


def test_genes_that_are_run_together_are_not_taken_for_one(refusal):
    assert "several genes" in refusal(HEADER + "P,a,,A1\nP,b,a,B1\nQ,a,,A1+B1\n")


@pytest.mark.parametrize("spelling", ["kras", "KRAS."])
def test_two_spellings_of_a_gene_are_not_two_genes(refusal, spelling):
    assert "seem to be one gene" in refusal(f"{CLONES}P3,a,,{spelling}\n")


def test_a_huge_tree_is_refused(saved):
    rows = "".join(f"P,{k + 1},{k},G{k}\n" for k in range(3300))
    with pytest.raises(se.TooLargeError, match="patient 'P': its clones carry over 5,000,000"):
        se.read_trees(saved(HEADER + "Q,1,,A\n" + rows))


TREEMHN_LINEAGES = [{("C",), ("C", "A")}, {("A",), ("A", "C")}, {("B",)}]


def test_treemhn_numbers_its_mutations(saved):
    trees = se.read_trees(saved(TREEMHN), genes="A,B,C,D")
    assert (trees.genes, lineages(trees)) == (tuple("ABCD"), TREEMHN_LINEAGES)
    assert [(t.patient, t.name, t.weight) for t in trees] == [
        ("1", "1", 0.5),
        ("1", "2", 0.5),
        ("2", "3", 1),
    ]
    assert se.read_trees(saved(TREEMHN)).genes == ("G1", "G2", "G3")
    with pytest.raises(se.InputError, match="numbered up to 3"):
        se.read_trees(saved(TREEMHN), genes="A,B")


def test_treemhn_with_names_and_with_trees_numbered_within_patients(saved, refusal):
    table = pd.read_csv(io.StringIO(TREEMHN)).replace({"Tree_ID": {3: 1}})
    table["Gene"] = table["Mutation_ID"].map({0: "Root", 1: "Z", 2: "Y", 3: "X"})
    trees = se.read_trees(saved(table.to_csv()))
    assert (trees.genes, [tree.name for tree in trees]) == (tuple("ZYX"), ["1/1", "1/2", "2/1"])
    table.loc[7, "Gene"] = "Z"
    assert "line 9, column 'Gene': 'Z' and its Mutation_ID disagree" in refusal(table.to_csv())
    assert "patient '2', tree '3': there are two roots" in refusal(TREEMHN + "2,3,3,0,1\n")


def test_treemhn_weights_come_from_the_index_or_from_a_file(saved):
    saved("Tree_ID,Patient_ID,Weight\n3,2,1\n2,1,0.25\n1,1,0.75\n", "a_index.csv")
    path = saved(TREEMHN, "a_trees.csv")
    assert [tree.weight for tree in se.read_trees(path)] == [0.75, 0.25, 1]
    vector = saved('"","x"\n"1",1\n"2",4\n"3",2\n', "weights.csv")
    assert [tree.weight for tree in se.read_trees(path, tree_weights=vector)] == [0.2, 0.8, 1]
    saved("Tree_ID,Weight\n1,1\n2,1\n", "a_index.csv")
    with pytest.raises(se.InputError, match="patient '2', tree '3' has no weight"):
        se.read_trees(path)


def test_treemhn_saved_object(tmp_path):
    saved = {
        "n": 4.0,
        "mutations": np.array(["A", "B", "C", "D,1"]),
        "tree_labels": np.array(["x", "y", "z"]),
        "patients": np.array(["P", "Q"]),
        "tree_df": pd.read_csv(io.StringIO(TREEMHN)).astype(float),
        "weights": np.array([0.1, 0.9, 1]),
    }
    rdata.write_rds(tmp_path / "trees.rds", saved)
    trees = se.read_trees(tmp_path / "trees.rds")
    assert (trees.genes, lineages(trees)) == (("A", "B", "C", "D/1"), TREEMHN_LINEAGES)
    assert trees.patients == ("P", "Q")
    assert [(tree.name, tree.weight) for tree in trees] == [("x", 0.1), ("y", 0.9), ("z", 1)]


def test_scite_folder_has_equally_good_trees_and_attached_cells(saved, tmp_path):
    saved(SCITE, "runs/P1_ml0.gv")
    saved(SCITE.replace("TP53 -> KRAS", "HLA-A -> KRAS"), "runs/P1_ml1.gv")
    saved('digraph G {\n"Root" -> "TP53";\n}', "runs/P2_map0.gv")
    trunk = {("TP53",), ("TP53", "HLA-A")}
    expected = [
        trunk | {("TP53", "KRAS_p.G12D")},
        trunk | {("TP53", "HLA-A", "KRAS_p.G12D")},
        {("TP53",)},
    ]
    for path in (tmp_path / "runs", shutil.make_archive(tmp_path / "a", "zip", tmp_path / "runs")):
        trees = se.read_trees(path)
        assert lineages(trees) == expected
        assert [(t.patient, t.weight) for t in trees] == [("P1", 0.5), ("P1", 0.5), ("P2", 1)]


def test_scite_numbers_the_root_last(saved, refusal):
    graph = "digraph G {\n3 -> 2;\n2 -> 1;\n}\n"
    path = saved(graph, "runs/P1_ml0.gv")
    assert lineages(se.read_trees(path, "A,B")) == [{("B",), ("B", "A")}]
    saved(graph, "runs/P2_ml0.gv")
    with pytest.raises(se.InputError, match="if a number is the same gene in every patient"):
        se.read_trees(path.parent)
    assert "truncated" in refusal(graph[:-3], "P_ml0.gv")
    assert "patient 'P': there are two roots" in refusal(
        SCITE.replace("TP53 -> H", "B -> H"), "P.gv"
    )
    assert "patient 'P': 'A' is gained twice" in refusal("digraph G {Root -> A; A -> A}", "P.gv")


def test_conipher_is_joined_to_a_table_of_mutations(saved, tmp_path, refusal):
    mutations = saved(MUTATIONS, "mutations.csv")
    for patient, text in {"P1": CONIPHER, "P2": "### 1 trees\n# tree 1\n1\t1\n"}.items():
        (tmp_path / "out" / patient).mkdir(parents=True)
        saved(text, f"out/{patient}/Trees/allTrees.txt")
    trees = se.read_trees(tmp_path / "out", mutations=mutations)
    trunk = {("TP53",), ("TP53", "KRAS")}
    expected = [trunk | {("TP53", "KRAS", "NF1")}, trunk | {("TP53", "NF1")}, {("NF1",)}]
    assert (lineages(trees), trees.patients) == (expected, ("P1", "P2"))
    assert "1 mutation in no clone of the tree left out, such as ATM" in trees.source
    assert "mutations=" in refusal(CONIPHER, "allTrees.txt")
    assert "no driver of any" in refusal(CONIPHER, "P9_allTrees.txt", mutations=mutations)
    for cut in (CONIPHER[:-4], CONIPHER[:-17]):
        assert "truncated" in refusal(cut, "P1_allTrees.txt", mutations=mutations)


def test_other_content_is_named(saved):
    with pytest.raises(se.InputError, match=r"is a cohort .* patient, clone, parent and genes"):
        se.read_trees(saved("A,B\n0,1\n1,1\n"))
    with pytest.raises(se.InputError, match=r"is a set of trees .* not a cohort"):
        se.read_cohort(saved(CLONES))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.data())
def test_any_tree_is_read_back_from_its_rows_in_any_order(tmp_path_factory, data):
    parents, drivers, genes = [], [], iter("ABCDEFGHIJKLMN")
    for clone in range(data.draw(st.integers(1, 6))):
        parents.append(data.draw(st.integers(-1, clone - 1)))
        drivers.append(tuple(next(genes) for _ in range(data.draw(st.integers(1, 2)))))
    tree, bare = se.Tree("=P", "t", tuple(parents), tuple(drivers)), se.Tree("Q", "u", (), ())
    rows = se.Trees(tuple("ABCDEFGHIJKLMN"), (tree, bare)).to_frame()
    path = tmp_path_factory.mktemp("trees") / "trees.csv"
    rows.iloc[data.draw(st.permutations(range(len(rows))))].to_csv(path)
    found = {(one.patient, one.name): set(one.lineages) for one in se.read_trees(path)}
    assert found == {("=P", "t"): set(tree.lineages), ("Q", "u"): set()}


def test_the_published_trees(shared):
    folder = shared / "data" / "order" / "trees"
    aml = se.read_trees(folder / "aml_trees.csv")
    samples = pd.read_csv(folder / "aml_index.csv", dtype=str).set_index("Tree_ID")["Sample"]
    clones = {t.patient: set(t.lineages) for t in se.read_trees(folder / "aml_clone_sizes.csv")}
    assert {samples[tree.name]: set(tree.lineages) for tree in aml} == clones
    assert aml.genes == se.read(folder.parent / "treemhn" / "aml_published_theta.csv").genes
    lung = se.read_trees(folder / "nsclc_trees.csv")
    assert lung.extent == "2,704 trees of 99 patients and 79 genes"
    assert lung.weights == pytest.approx(pd.read_csv(folder / "nsclc_index.csv")["Weight"])
