import pytest

import scm_evam as se

MAF = """\
Hugo_Symbol|Note|Variant_Classification|Tumor_Sample_Barcode|Mutation_Status
TP53|"5 #1|Missense_Mutation|01|Somatic
TP53||Nonsense_Mutation|01|
KRAS||Silent|02|Somatic
TERT||5'Flank|03|Somatic
KRAS||5'Flank|03|Somatic
TP53||Frame_Shift_Del|03|Somatic
BRCA1||Missense_Mutation|04|Germline
Unknown||Targeted_Region|05|Somatic
""".replace("|", "\t")
SAMPLES = ["01", "02", "03", "04", "05"]


def test_samples_stay_when_their_variants_do_not_count(saved):
    cohort = se.read_cohort(saved(MAF, "study.maf"))
    assert list(cohort.index) == SAMPLES
    assert list(cohort.to_dict("list").items()) == [
        ("TP53", [1, 0, 1, 0, 0]),
        ("TERT", [0, 0, 1, 0, 0]),
    ]
    assert "samples=" in cohort.attrs["source"]


def test_choosing_genes_and_classes_keeps_every_sample(saved):
    path = saved(MAF, "study.maf")
    assert se.read_cohort(path, top=1).to_dict("list") == {"TP53": [1, 0, 1, 0, 0]}
    assert se.read_cohort(path, genes=["KRAS"]).to_dict("list") == {"KRAS": [0] * 5}
    assert se.read_cohort(path, classes="silent").to_dict("list") == {"KRAS": [0, 1, 0, 0, 0]}


@pytest.mark.parametrize("line", ["#sequenced_samples: 00 01", "#Sequenced_Samples:\t00\t01"])
def test_the_files_own_list_brings_samples_with_no_variant(saved, line):
    cohort = se.read_cohort(saved("#version 2.4\n" * 100 + f"{line}\n{MAF}"))
    assert list(cohort.index) == ["00", *SAMPLES] and not cohort.loc["00"].any()


@pytest.mark.parametrize(
    "listing",
    ["00\n01\n", "stable_id: x\ncase_list_ids: 00\t01\n", "PATIENT,SAMPLE_ID\np,00\nq,01\n"],
)
def test_samples_come_from_a_file(saved, listing):
    cohort = se.read_cohort(saved(MAF), samples=saved(listing, "samples.txt"))
    assert list(cohort.index) == ["00", *SAMPLES]


def test_a_list_of_other_samples_is_refused(refusal):
    assert "none of the MAF's samples" in refusal(MAF, samples=["P1", "P2"])


def test_a_study_gives_its_case_list_and_its_panels(saved, refusal):
    saved("case_list_ids: 00\t01\n", "case_lists/cases_sequenced.txt")
    saved("stable_id: small\ngene_list: TP53\tKRAS\n", "data_gene_panel_small.txt")
    saved(
        "SAMPLE_ID\tmutations\n00\tNA\n01\tsmall\n02\tWXS\n03\tbig\n", "data_gene_panel_matrix.txt"
    )
    assert "'TP53' was not profiled in '00' (3 cells" in refusal(MAF, "data_mutations.txt")
    cohort = se.read_cohort(saved(MAF, "data_mutations.txt"), missing="drop_samples")
    assert list(cohort.index) == SAMPLES[1:]
    assert "the genes of 'big'" in cohort.attrs["source"]


def test_a_row_with_no_sample_is_refused(refusal):
    assert "line 4, column 'Tumor_Sample_Barcode'" in refusal(MAF.replace("\t02\t", "\t\t"))


@pytest.mark.parametrize("more", ["\tComment", "\tComment\tMutation_Status"])
def test_rows_may_lack_their_empty_last_cells(saved, more):
    text = f"Hugo_Symbol\tTumor_Sample_Barcode{more}\nTP53\ta\nKRAS\tb\n"
    assert se.read_cohort(saved(text)).to_dict("list") == {"KRAS": [0, 1], "TP53": [1, 0]}
