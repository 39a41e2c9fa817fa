"""Whole cBioPortal folders, and their files of copy number and fusions alone."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.files.tables.input_file import files_read

MAF = "Hugo_Symbol|Tumor_Sample_Barcode\n"
STUDY = {
    "data_mutations.txt": MAF + "APC|a1\nAPC|a2\nRB1|b1\nNF2|c1\n",
    "data_cna.txt": "Hugo_Symbol|Entrez_Gene_Id|a1|a2|b1|c1|d1\nAPC|324|0|0|-1|1|0\n"
    "RB1|5925|0|-2|0|0|0\nMET|4233|2|0|0|0|2\nNF2|4771|0|0|NA|0|0\n",
    "data_sv.txt": "Sample_Id|Site1_Hugo_Symbol|Site2_Hugo_Symbol|SV_Status\n"
    "b1|CAPZA2|MET|SOMATIC\nc1|RB1||GERMLINE\n",
    "data_gene_panel_matrix.txt": "SAMPLE_ID|mutations\na1|all\na2|all\nb1|few\nc1|all\nd1|all\n",
    "data_gene_panel_all.txt": "stable_id: all\ngene_list: APC|RB1|MET|NF2\n",
    "data_gene_panel_few.txt": "stable_id: few\ngene_list: APC|RB1|MET\n",
    "case_lists/cases_sequenced.txt": "case_list_ids: a1|a2|b1|c1|d1\n",
    "meta_cna.txt": "datatype: DISCRETE\nstable_id: cna\ndata_filename: data_cna.txt\n",
    "data_clinical_sample.txt": "#Sample Identifier|Patient|Type\n#STRING|STRING|STRING\n"
    "SAMPLE_ID|PATIENT_ID|SAMPLE_TYPE\na1|A|Metastasis\na2|A|Primary\nb1|B|Primary\nc1|C|\n"
    "d1|D|Metastasis\nd2|D|Primary\n",
    "data_clinical_patient.txt": "PATIENT_ID|AGE|OS_MONTHS|OS_STATUS\nA|>89|3.5|1:DECEASED\n"
    "B|[Not Available]|20|0:LIVING\nC|50|NA|\nD|61|7|1:DECEASED\n",
}
EXPECTED = {"APC": [1, 0, 0, 0], "RB1": [1, 1, 0, 0], "MET": [0, 1, 0, 1], "NF2": [0, None, 1, 0]}
SHARED = Path(__file__).parents[3] / "shared" / "data" / "studies"


def tabs(text):
    return text.replace("|", "\t")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if text is not None:
            (folder / name).write_text(tabs(text))
    return folder


def matrix(calls):
    """Copy numbers from a list for each gene."""
    return (
        pd.DataFrame(calls).rename(index="s{}".format).T.to_csv(sep="|", index_label="Hugo_Symbol")
    )


def test_a_gene_is_one_event_in_one_sample_of_each_patient(tmp_path):
    with files_read() as read:
        cohort = se.read_cohort(write(tmp_path, STUDY))
        assert (
            list(cohort.index) == ["a2", "b1", "c1", "d1"] == list(se.read_clinical(tmp_path).index)
        )
    assert cohort.to_dict("list") == EXPECTED
    assert read == {(tmp_path / name).resolve() for name in STUDY}
    for count in (
        "1 sample with no profile",
        "1 further sample",
        "1 cell in 1",
        "1 fusion partner",
    ):
        assert count in cohort.attrs["source"]
    assert len(se.read_cohort(tmp_path, all_samples=True)) == 5


def test_kinds_are_chosen_or_kept_apart(tmp_path):
    folder = write(tmp_path, STUDY)
    apart = se.read_cohort(folder, by_kind=True, genes="RB1,MET")
    assert list(apart.idxmax().items()) == [
        ("RB1_mut", "b1"), ("RB1_del", "a2"), ("MET_amp", "d1"), ("MET_fusion", "b1"),
    ]  # fmt: skip
    chosen = se.read_cohort(folder, alterations="deletions,fusion")
    assert chosen.to_dict("list") == {"RB1": [1, 0, 0, 0], "MET": [0, 1, 0, 0]}
    assert se.read_cohort(folder, genes="CAPZA2").to_dict("list") == {"CAPZA2": [0, 1, 0, 0]}


def test_meta_files_say_what_the_files_hold(tmp_path):
    files = STUDY | {"data_cna.txt": "Hugo_Symbol|a1\nAPC|0.31\n", "data_sv.txt": None}
    files["meta_log.txt"] = "datatype: LOG2-VALUE\ndata_filename: data_cna.txt\n"
    files["meta_cna.txt"] = "datatype: DISCRETE_LONG\ndata_filename: calls.txt\n"
    files["meta_sv.txt"] = "datatype: SV\ndata_filename: joins.txt\n"
    files["calls.txt"] = "Hugo_Symbol|Sample_Id|Value\nRB1|a2|-2\nMET|d1|2\nAPC|c1|1\n"
    with pytest.raises(se.InputError, match=r"names 'joins\.txt', which is not in the folder"):
        se.read_cohort(write(tmp_path, files))
    (tmp_path / "joins.txt.gz").write_bytes(gzip.compress(tabs(STUDY["data_sv.txt"]).encode()))
    assert se.read_cohort(tmp_path).to_dict("list") == EXPECTED


def test_an_untested_kind_is_a_gap_only_in_the_genes_that_it_alters(tmp_path):
    files = {
        "data_mutations.txt": "#sequenced_samples: a b c\n" + MAF + "APC|a\nRB1|a\n",
        "data_CNA.txt": "Hugo_Symbol|a|b|d\nAPC|0|0|0\nRB1|0|-2|0\nMET|2|0|0\n",
    }
    assert se.read_cohort(write(tmp_path, files)).to_dict("list") == {
        "APC": [1, 0, 0, None],
        "RB1": [1, 1, None, None],
        "MET": [1, 0, None, 0],
    }
    write(tmp_path, {"case_lists/cases_cna.txt": "case_list_ids: a|d"})
    assert se.read_cohort(tmp_path).to_dict("list")["MET"] == [1, None, None, 0]


def test_tcga_barcodes_join_the_files_and_tell_the_primary(tmp_path):
    files = {
        "data_mutations.txt": MAF + "APC|TCGA-QQ-0001-01A-11D\nAPC|TCGA-QQ-0002-02A-11D\n",
        "data_cna.txt": "Hugo_Symbol|TCGA-QQ-0001-01|TCGA-QQ-0002-02|TCGA-QQ-0002-03\nMET|2|2|0\n",
    }
    assert se.read_cohort(write(tmp_path, files)).to_dict("index") == {
        "TCGA-QQ-0001-01": {"APC": 1, "MET": 1},
        "TCGA-QQ-0002-03": {"APC": 0, "MET": 0},
    }


def test_with_no_list_a_sample_outside_a_maf_of_exomes_was_not_sequenced(tmp_path):
    maf = MAF + "".join(f"G{k}|a\n" for k in range(30))
    files = {"data_mutations.txt": maf, "data_clinical_sample.txt": "SAMPLE_ID\na\nb\n"}
    cohort = se.read_cohort(write(tmp_path, files))
    assert list(cohort.index) == ["a"] and "1 sample with no profile" in cohort.attrs["source"]


def test_panels_can_be_given(tmp_path, saved):
    (tmp_path / "study").mkdir()
    files = STUDY | {"data_gene_panel_few.txt": None}
    maf = write(tmp_path / "study", files) / "data_mutations.txt"
    assert not se.read_cohort(maf)["NF2"].hasnans
    assert se.read_cohort(maf.parent).to_dict("list") == EXPECTED  # By the NA in its copy numbers.
    assert se.read_cohort(maf.parent, genes="NF2")["NF2"].hasnans
    portal = saved(tabs(STUDY["data_gene_panel_few.txt"]), "lists/old.txt")
    for panels in ({"few": "APC,RB1"}, [saved("APC\nRB1\n", "few.txt")], portal, portal.parent):
        assert se.read_cohort(maf, panels=panels)["NF2"].isna().tolist() == [0, 0, 1, 0, 0]


def test_a_common_gene_that_an_undescribed_panel_never_shows_is_a_gap(tmp_path):
    panels = "".join(f"s{k}|{'old' if k < 20 else 'new'}\n" for k in range(40))
    maf = MAF + "RB1|s39\n" + "".join(f"APC|s{k}\nNF2|s{k + 20}\n" for k in range(10))
    maf += "APC|s30\n"
    files = {"data_mutations.txt": maf, "data_gene_matrix.txt": "SAMPLE_ID|mutations\n" + panels}
    gaps = se.read_cohort(write(tmp_path, files)).isna().sum()
    assert gaps.to_dict() == {"APC": 0, "NF2": 20, "RB1": 0}


def test_the_commonest_are_those_among_the_samples_profiled(tmp_path, saved):
    calls = {
        f"G{k}": [2 * (row == k % 40 or row == k // 40) for row in range(40)] for k in range(200)
    }
    calls["SELDOM"] = [0] * 9 + [-2] + ["NA"] * 30
    cohort = se.read_cohort(write(tmp_path, {"data_cna.txt": matrix(calls)}))
    assert cohort.shape == (40, 20) and cohort.columns[0] == "SELDOM"
    assert "the commonest of 201 genes" in cohort.attrs["source"]
    table = pd.DataFrame(calls).replace({2: 1, -2: 1})
    assert "SELDOM" in se.read_cohort(saved(table.to_csv(index=False)), top=1)
    for genes, kept in ((100, 100), (101, 20)):
        assert se.read_cohort(saved(table.iloc[:, :genes].to_csv(index=False))).shape[1] == kept


def test_a_gene_of_a_small_panel_can_lead_but_not_by_one_sample(tmp_path):
    panel_of = ["tiny"] + ["small"] * 9 + ["large"] * 30
    many = [f"G{k}" for k in range(15)]
    maf = MAF + "LUCKY|s0\n" + "".join(f"COMMON|s{k}\n" for k in range(1, 6))
    maf += "".join(f"{gene}|s{k}\n" for gene in many for k in range(10, 20))
    rows = "".join(f"s{k}|{panel}\n" for k, panel in enumerate(panel_of))
    files = {"data_mutations.txt": maf, "data_gene_matrix.txt": "SAMPLE_ID|mutations\n" + rows}
    panels = {"tiny": ["LUCKY"], "small": ["COMMON"], "large": many}
    assert list(se.read_cohort(write(tmp_path, files), top=1, panels=panels)) == ["COMMON"]


def test_neighbours_that_are_mostly_mutated_stay_apart(tmp_path):
    maf = MAF + "".join(f"{'PQ'[k % 2]}|s{k}\n" for k in range(5, 25))
    lost = -2 * (np.arange(25) < 5)
    files = {"data_mutations.txt": maf, "data_cna.txt": matrix({"P": lost, "Q": lost})}
    assert se.read_cohort(write(tmp_path, files)).sum().to_dict() == {"P": 15, "Q": 15}


def test_neighbours_are_one_event(tmp_path):
    lost = np.arange(40)
    calls = {
        "P": -2 * (lost < 20),
        "Q": -2 * (lost < 18),
        "R": -2 * (lost < 10),
        "S": 2 * (lost < 20),
    }
    folder = write(tmp_path, {"data_cna.txt": matrix(calls)})
    cohort = se.read_cohort(folder)
    assert cohort.sum().to_dict() == {"P/Q": 20, "R": 10, "S": 20}
    assert cohort.attrs["members"] == {"P/Q": ["P", "Q"]}
    assert list(se.read_cohort(folder, by_kind=True)) == ["P_del/Q_del", "R_del", "S_amp"]
    for options in ({"genes": "P,Q,R,S"}, {"merge_neighbours": False}):
        assert list(se.read_cohort(folder, **options)) == list("PQRS")
    bands = pd.DataFrame(calls).T.assign(Cytoband=["9p21", "10q23", "9p21", "9p21"])
    write(
        tmp_path,
        {
            "data_cna.txt": bands.add_prefix("s")
            .rename(columns={"sCytoband": "Cytoband"})
            .to_csv(index_label="Gene")
        },
    )
    assert list(se.read_cohort(folder)) == list("PQRS")


def test_groups_are_altered_if_any_gene_is_and_wild_if_all_are(saved, refusal):
    text = "A,B,C\n1,NA,0\n0,NA,1\n0,0,0\n0,1,0\n"
    files = [saved("Pathway\tGene\tRole\nAB\tA\tx\nAB\tB\ty\nAB\tZ\ty\nY\tZ\tx\n", "groups.tsv")]
    for groups in ({"AB": ["A", "B", "Z"]}, saved("AB\tabout\tA\tB\n", "groups.gmt"), *files):
        cohort = se.read_cohort(saved(text), groups=groups)
        assert cohort.to_dict("list") == {"AB": [1, None, 0, 1], "C": [0, 1, 0, 0]}
    assert list(se.read_cohort(saved(text), groups=files[0], genes="AB")) == ["AB"]
    assert "none of the genes in groups=" in refusal(text, groups={"X": ["Z"]})


def test_rare_genes_count_in_their_group(saved):
    maf = MAF + "".join(f"G{k}|a\nG{k}|b\n" for k in range(300)) + "X|c\nY|d\n"
    assert se.read_cohort(saved(tabs(maf)), groups={"XY": "X,Y"})["XY"].tolist() == [0, 0, 1, 1]
    maf += "".join(f"G{k}|e\n" for k in range(300))
    assert "XY" in se.read_cohort(saved(tabs(maf)), groups={"XY": "X,Y"})


@pytest.mark.parametrize(
    "listing", ["MET\nZZ\nAPC\n", "Gene,Why\nMET,x\nZZ,y\nAPC,z\n", "MET, ZZ, APC"]
)
def test_genes_come_from_a_file(tmp_path, saved, listing):
    cohort = se.read_cohort(write(tmp_path, STUDY), genes=str(saved(listing, "list.txt")))
    assert list(cohort) == ["MET", "APC"] and "1 of the 3 listed" in cohort.attrs["source"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hugo_Symbol|a|b\nA|-2|0\nB|0|0.4\n", "line 3, column 'b': '0.4' is not a call"),
        ("Hugo_Symbol|a|b\nA|-2|0\nB|0|3\n", "line 3, column 'b': '3' is not a call"),
        ("Hugo_Symbol|a|b\nA|-2|0\nB|0\n", "line 3 has 2 cells"),
        ("Hugo_Symbol|a|a\nA|-2|0\n", "each sample needs one column"),
        ("Hugo_Symbol|a|b\nA|2|0\nB|0|1\n", "'2' is not 0 or 1"),
    ],
)
def test_faults_of_copy_number(refusal, text, cause):
    assert cause in refusal(tabs(text))


def test_files_are_read_alone(saved):
    gains = se.read_cohort(saved(tabs("Hugo_Symbol|a|b\nA|1|0\nB|0|1\nB|2|0\n"), "data_CNA.txt"))
    assert gains.to_dict("list") == {"A": [0, 0], "B": [1, 0]}
    fusions = se.read_cohort(saved(tabs(STUDY["data_sv.txt"])))
    assert fusions.to_dict("list") == {"CAPZA2": [1, 0], "MET": [1, 0]}


CELLS = st.sampled_from(["-2", "-1", "0", "1", "2", "NA", "", "-2.0", " 2"])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=5),
    st.sampled_from("\t,;"),
)
def test_only_deep_changes_count(rows, separator):
    calls = {f"G{k}": row for k, row in enumerate([["2", "0", "0"], *rows])}
    with tempfile.TemporaryDirectory() as name:
        folder = write(Path(name), {"data_cna.txt": matrix(calls).replace("|", separator)})
        assert se.read_cohort(folder).to_dict("list") == {
            gene: [None if cell in ("NA", "") else int("2" in cell) for cell in row]
            for gene, row in calls.items()
        }


@pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data is absent")
def test_the_reference_studies():
    cohort = se.read_cohort(SHARED / "made_up")
    assert cohort.sum().to_dict() == {"TP53": 1, "PTEN": 2, "AR": 1, "ERG": 2, "SPOP": 1}
    leukaemias = se.read_cohort(SHARED / "maftools/tcga_laml.maf.gz")
    clinical = se.join_clinical(leukaemias, SHARED / "maftools/tcga_laml_annot.tsv")
    assert se.survival(clinical)["time"].count() == np.isfinite(clinical.iloc[:, 1]).sum() == 182
