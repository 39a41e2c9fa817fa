from pathlib import Path

import pytest

import scm_evam as se

EXAMPLES = Path(__file__).parents[2] / "examples" / "data"
AB = {"A": [1, 0, 1], "B": [0, 0, 1]}


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("A,B\n1,0\n0,0\n1,1\n", [0, 1, 2]),
        ("A,B\nTRUE,FALSE\nfalse,False\nT,yes\n", [0, 1, 2]),
        ("A;B\n1,0;0,0\n0;0\n1.0;1\n", [0, 1, 2]),
        ('"","A","B"\n"1",1,0\n"2",0,0\n"3",1,1\n', ["1", "2", "3"]),
        ('"A" "B"\n"1" 1 0\n"2" 0 0\n"3" 1 1\n', ["1", "2", "3"]),
        ("Patient ID,A,B\n0,1,0\n1,0,0\n2,1,1\n", ["0", "1", "2"]),
        ("code,A,B\n1001,1,0\n1002,0,0\n1003,1,1\n", ["1001", "1002", "1003"]),
        ("A,who,B\n1,007x,0\n0,b,0\n1,c,1\n", ["007x", "b", "c"]),
        (",sample,A,B\n0,a,1,0\n1,b,0,0\n2,c,1,1\n", ["a", "b", "c"]),
        ("STUDY_ID,SAMPLE_ID,A,B\nx,a,1,0\nx,b,0,0\nx,c,1,1\n", ["a", "b", "c"]),
        ("A,B,Remarks,id\n1,0,checked,a\n0,0,,b\n1,1,checked,c\n", ["a", "b", "c"]),
        ("a,b,Gene,c\n1,0,A,1\n0,0,B,1\n", ["a", "b", "c"]),
        ("Altered,A,B\n1,1,0\n0,0,0\n1,1,1\n", [0, 1, 2]),
        (
            "studyID:sampleId\tAltered\tA\tB\nx:a:1\t1\t1\t0\nx:b\t0\t0\t0\nx:c\t1\t1\t1",
            ["a:1", "b", "c"],
        ),
        (
            "STUDY_ID\tx\tx\tx\nSAMPLE_ID\ta\tb\tc\nA\tG12C\tWT\tG12D\nB\tWT\tWT\tR1*\n",
            ["a", "b", "c"],
        ),
        ('Genotype,Freq\nA,1\nwt,1\n"B,A",1\n', [0, 1, 2]),
        ("A,B,Count\n1,0,1\n0,1,0\n0,0,1\n1,1,1\n", [0, 1, 2]),
    ],
)
def test_layouts(saved, text, index):
    cohort = se.read_cohort(saved(text))
    assert cohort.to_dict("list") == AB
    assert list(cohort.index) == index


def test_the_source_names_the_file_and_not_its_folder(saved):
    cohort = se.read_cohort(saved("A\n1\n0\n"))
    assert cohort.attrs["source"] == "file.csv: 2 samples and 1 gene, from a 0/1 table"


def test_counts_repeat_rows_and_add_up(saved):
    cohort = se.read_cohort(saved('Genotype,Counts\n"A, B",2\nWT,3\n"B, A",1\n'))
    assert cohort.value_counts().to_dict() == {(1, 1): 3, (0, 0): 3}


def test_genes_name_a_table_with_no_header(saved, refusal):
    assert "line 1 is a sample" in refusal("1,0\n0,0\n1,1\n")
    assert se.read_cohort(saved("1,0\n0,0\n1,1\n"), genes="A, B").to_dict("list") == AB


def test_genes_are_chosen_by_name_or_by_frequency(saved):
    path = saved("C,stage,B,A\n0,II,0,1\n0,II,0,0\n0,II,1,1\n")
    assert list(se.read_cohort(path, genes=["A", "B"]).to_dict("list").items()) == list(AB.items())
    assert list(se.read_cohort(path, genes="C, B, A", top=2)) == ["B", "A"]


@pytest.mark.parametrize("gap", ["NA", "", "NP", "nan", "?"])
def test_the_user_chooses_what_a_gap_means(saved, gap):
    text = f"A,B\n1,0\n0,{gap}\n1,1\n"
    path = saved(text)
    kept = se.read_cohort(path)
    assert kept.to_dict("list") == {"A": AB["A"], "B": [0, None, 1]}
    assert list(map(str, kept.dtypes)) == ["int64", "Int64"]
    assert se.read_cohort(path, missing="zero").to_dict("list") == AB
    assert se.read_cohort(path, missing="drop-samples").to_dict("list") == {
        "A": [1, 1],
        "B": [0, 1],
    }
    assert "1 sample with gaps" in se.read_cohort(path, missing="drop_samples").attrs["source"]
    for options in ({"missing": "drop_genes"}, {"genes": ["A"]}, {"top": 1}):
        assert se.read_cohort(path, **options).to_dict("list") == {"A": AB["A"]}


def test_a_sample_with_no_gene_profiled_is_a_gap_where_it_has_a_name(saved):
    assert se.read_cohort(saved("id,A,B\na,1,0\nb,,\nc,1,1\n")).loc["b"].isna().all()


@pytest.mark.parametrize("gap", ["NS", "NP", "NA"])
def test_an_unsequenced_gene_is_no_mutation(saved, gap):
    text = f"STUDY_ID\tSAMPLE_ID\tA\tB\nx\ta\tWT\tG12C\nx\tb\t{gap}\tWT\n"
    assert se.read_cohort(saved(text)).to_dict("list") == {"A": [0, None], "B": [1, 0]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A,B\n0,1\n1,2\n", "line 3, column 'B': '2' is not 0 or 1"),
        ("A,B\n0,1\n1,0\n2,0\n", "line 4, column 'A': '2' is not 0 or 1"),
        ("A,B\n0,1\nx,0\n1,0\n", "line 3, column 'A': 'x' is not 0 or 1"),
        ("id,A,age\na,1,61\nb,0,47\nc,0,58\n", "line 2, column 'age'"),
        ("A,B,A\n0,1,1\n", "line 1: gene 'A' is listed more than once"),
        ("A,B\n0,mut\n1,wt\n", "line 2, column 'B'"),
        ("A,B\n1,\n,1\n", "line 2, column 'B': an empty cell is in a table with no wild type"),
        ("A,B\n1,0\n1\n0,1\n", "line 3, column 'B': an empty cell is in a row that stops early"),
        ("A,WT\n0,1\n", "reserved"),
        ("A,,B\n0,1,1\n1,0,0\n1,1,1\n", "under no gene's name"),
        ("Gene,a,b\nA,0,1\nA,1,1\n", "line 3, column 'Gene': 'A' is listed more than once"),
        ("STUDY_ID,SAMPLE_ID,A,B\nx,a,-2,2\nx,b,NP,-1\n", "line 2, column 'A'"),
        ("Genotype,Freq\nWT,0.5\nA,0.5\n", "line 2, column 'Freq': '0.5' is not a whole number"),
        ("Genotype;Counts\nWT;1.000\nA;5\n", "line 2"),
        ("Genotype,Counts\nWT,1\nA,2\nTotal,3\n", "line 4"),
        ("Genotype,Counts\nA,1\nB,2\nA B,3\n", "line 4, column 'Genotype': 'A B' seems to be"),
        ("Genotype,Counts\nWT,1e15\nA,1\n", "memory"),
    ],
)
def test_a_fault_is_named_with_its_place(refusal, text, cause):
    assert cause in refusal(text)


def test_an_unknown_gene_gets_the_nearest_name(refusal):
    assert "did you mean 'KRAS'?" in refusal("KRAS,B\n0,1\n", genes=["kras"])


def test_the_examples_agree():
    cohort = se.read_cohort(EXAMPLES / "cohort.csv")
    assert cohort.equals(se.read_cohort(EXAMPLES / "sample_matrix.txt").reset_index(drop=True))
    assert tuple(cohort) == se.read(EXAMPLES / "lung_mhn.csv").genes


def test_a_sample_that_was_not_profiled_at_all_does_not_cost_every_gene(tmp_path):
    (tmp_path / "gaps.csv").write_text("sample,A,B\nS1,1,NA\nS2,NA,NA\nS3,0,1\n")
    cohort = se.read_cohort(tmp_path / "gaps.csv", missing="drop_genes")
    assert cohort.to_dict() == {"A": {"S1": 1, "S3": 0}}
    assert "1 sample with only gaps dropped" in cohort.attrs["source"]
