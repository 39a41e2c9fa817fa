from pathlib import Path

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
ALL = ["00", *SAMPLES]
HEADER = "Hugo_Symbol|Variant_Classification|Tumor_Sample_Barcode"


def maf(*rows, header=HEADER):
    return "".join(f"{line}\n" for line in (header, *rows)).replace("|", "\t")


def carriers(cohort):
    return {gene: list(cohort.index[cohort[gene] == 1]) for gene in cohort}


def gaps(cohort):
    return {
        gene: list(cohort.index[cohort[gene].isna()]) for gene in cohort if cohort[gene].hasnans
    }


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


@pytest.mark.parametrize(
    "line", ["#sequenced_samples: " + " ".join(ALL), "#Sequenced_Samples:\t" + "\t".join(ALL)]
)
def test_the_files_own_list_brings_samples_with_no_variant(saved, line):
    cohort = se.read_cohort(saved("#version 2.4\n" * 100 + f"{line}\n{MAF}"))
    assert list(cohort.index) == ["00", *SAMPLES] and not cohort.loc["00"].any()


@pytest.mark.parametrize(
    "listing",
    [
        "\n".join(ALL),
        "# sequenced in May\n" + ", ".join(ALL),
        "stable_id: x\ncase_list_ids: " + "\t".join(ALL),
        "PATIENT,SAMPLE_ID\n" + "".join(f"p,{name}\n" for name in ALL),
        '"","x"\n' + "".join(f'"1{name}","{name}"\n' for name in ALL),
        "#Patient ID\tSample ID\n#Who\tWhat\n#STRING\tSTRING\n#1\t1\nPATIENT_ID\tSAMPLE_ID\n"
        + "".join(f"p\t{name}\n" for name in ALL),
        "#Sample ID\n#A sample\n#STRING\n#1\nSAMPLE_ID\n" + "\n".join(ALL),
    ],
)
def test_samples_come_from_a_file(saved, listing):
    cohort = se.read_cohort(saved(MAF), samples=saved(listing, "samples.txt"))
    assert list(cohort.index) == ["00", *SAMPLES]


def test_a_list_of_other_samples_is_refused(refusal):
    assert "none of the MAF's samples" in refusal(MAF, samples=["P1", "P2"])


def test_a_study_gives_its_case_list_and_its_panels(saved):
    saved("case_list_ids: " + "\t".join(ALL), "case_lists/cases_sequenced.txt")
    saved("stable_id: small\ngene_list: TP53\tKRAS\n", "data_gene_panel_small.txt")
    saved(
        "SAMPLE_ID\tmutations\n00\tNA\n01\tsmall\n02\tWXS\n03\tbig\n", "data_gene_panel_matrix.txt"
    )
    assert gaps(se.read_cohort(saved(MAF, "data_mutations.txt"))) == {
        "TP53": ["00"],
        "TERT": ["00", "01"],
    }
    cohort = se.read_cohort(saved(MAF, "data_mutations.txt"), missing="drop_samples")
    assert list(cohort.index) == SAMPLES[1:]
    assert "the genes of 'big'" in cohort.attrs["source"]


def test_a_row_with_no_sample_is_refused(refusal):
    assert "line 4, column 'Tumor_Sample_Barcode'" in refusal(MAF.replace("\t02\t", "\t\t"))


@pytest.mark.parametrize("more", ["\tComment", "\tComment\tMutation_Status"])
def test_rows_may_lack_their_empty_last_cells(saved, more):
    text = f"Hugo_Symbol\tTumor_Sample_Barcode{more}\nTP53\ta\nKRAS\tb\n"
    assert se.read_cohort(saved(text)).to_dict("list") == {"KRAS": [0, 1], "TP53": [1, 0]}


@pytest.mark.parametrize(
    ("listing", "cause"),
    [
        ("\n".join(ALL[:-1]), "lacks '05'"),
        ("Sequenced\n" + "\n".join(ALL), "'Sequenced' may be a heading"),
        ("who,age\n" + "".join(f"{name},61\n" for name in ALL), "which column"),
    ],
)
def test_a_list_that_would_invent_or_lose_samples_is_refused(saved, refusal, listing, cause):
    assert cause in refusal(MAF, samples=saved(listing, "samples.txt"))


ALIQUOTS = maf("APC|Splice_Site|TCGA-QQ-0007-01A-21D-A111-10", "ATM|Splice_Site|TCGA-QQ-0008-06")


@pytest.mark.parametrize(
    "names",
    [
        ["TCGA-QQ-0007-01", "TCGA-QQ-0008-06", "TCGA-QQ-0008-01"],
        ["TCGA-QQ-0007", "TCGA-QQ-0008", "TCGA-QQ-0009"],
        ["TCGA.QQ.0007.01A", "TCGA.QQ.0008.06A", "TCGA.QQ.0009.01A"],
    ],
)
def test_tcga_barcodes_match_at_any_length(saved, names):
    cohort = se.read_cohort(saved(ALIQUOTS), samples=names)
    assert list(cohort.index) == names
    assert carriers(cohort) == {"APC": names[:1], "ATM": names[1:2]}


def test_two_tumours_of_a_patient_are_not_merged(refusal):
    text = ALIQUOTS + "APC\tSplice_Site\tTCGA-QQ-0008-01\n"
    assert "is a patient with the samples" in refusal(
        text, samples=["TCGA-QQ-0007", "TCGA-QQ-0008"]
    )
    patient = maf("APC|Splice_Site|TCGA-QQ-0008")
    assert "list only one" in refusal(patient, samples=["TCGA-QQ-0008-01", "TCGA-QQ-0008-06"])


def test_other_names_are_not_shortened(refusal):
    assert "lacks 'P1-T1'" in refusal(maf("APC|Splice_Site|P1-T1"), samples=["P1"])


@pytest.mark.parametrize(
    ("column", "counting", "other"),
    [
        ("Variant_Classification", "Splice_Region", "RNA"),
        ("Variant_Classification", "ITD", "lincRNA"),
        ("Variant_Classification", "frameshift_variant&splice_region_variant", "intron_variant"),
        ("Variant_Classification", "stop_lost", "splice_region_variant,synonymous_variant"),
        ("Variant_Classification", "nonsynonymous SNV", "synonymous SNV"),
        ("Variant_Classification", "nonframeshift deletion", "upstream;downstream"),
        ("Consequence", "missense_variant,NMD_transcript_variant", "5_prime_UTR_variant"),
        ("Mutation_Status", "UNKNOWN", "UNCALLED"),
        ("Mutation_Status", "", "Likely germline"),
        ("Validation_Status", "Untested", "Redacted"),
        ("Validation_Status", "Valid", "Wildtype"),
        ("FILTER", "native_wga_mix,nonpreferredpair", "oxog,wga"),
        ("FILTER", ".", "weak_evidence;strand_bias"),
    ],
)
def test_which_rows_count(saved, column, counting, other):
    header = f"Hugo_Symbol|{column}|Tumor_Sample_Barcode"
    cohort = se.read_cohort(saved(maf(f"APC|{counting}|a", f"APC|{other}|b", header=header)))
    assert cohort.to_dict() == {"APC": {"a": 1, "b": 0}}
    assert f"1 left out by {column}" in cohort.attrs["source"]


@pytest.mark.parametrize("unknown", ["exonic", "", "intron_variant,novel"])
def test_an_unknown_class_is_refused_where_it_matters(saved, refusal, unknown):
    text = maf("APC|stopgain|a", f"ATM|{unknown}|b", "TERT|upstream_gene_variant|b")
    assert "line 3, column 'Variant_Classification'" in refusal(text)
    assert carriers(se.read_cohort(saved(text), genes="APC,TERT")) == {"APC": ["a"], "TERT": ["b"]}
    assert carriers(se.read_cohort(saved(text), classes="stopgain,Silent")) == {"APC": ["a"]}
    assert "must be one of" in refusal(text, classes="stopgian")


def test_an_unknown_class_does_not_matter_in_a_row_that_is_left_out(saved):
    text = MAF.replace("BRCA1\t\tMissense_Mutation", "BRCA1\t\texonic")
    assert list(se.read_cohort(saved(text))) == ["TP53", "TERT"]


def test_an_unknown_status_is_refused(refusal):
    assert "no status" in refusal(MAF.replace("Germline", "2"))


@pytest.mark.parametrize("name", ["__UNKNOWN__", "TUMOR", "NA", "."])
def test_a_placeholder_is_no_sample(refusal, name):
    assert "line 3" in refusal(maf("APC|Splice_Site|a", f"ATM|Splice_Site|{name}"))


def test_joined_mafs_with_their_own_comments(saved):
    first = "#sequenced_samples: a b\n" + maf("APC|Splice_Site|a")
    second = "\ufeff#version 2.4\n#sequenced_samples:\tc\td\n" + maf("ATM|Splice_Site|d")
    cohort = se.read_cohort(saved(first + second))
    assert list(cohort.index) == list("abcd") and carriers(cohort) == {"APC": ["a"], "ATM": ["d"]}


def test_joined_mafs_with_other_columns_are_refused(refusal):
    other = maf("b|Silent|ATM", header="Tumor_Sample_Barcode|Variant_Classification|Hugo_Symbol")
    message = refusal(maf("APC|Splice_Site|a") + other)
    assert "line 3" in message and "other columns" in message


@pytest.mark.parametrize("above", [1, 30_000])
@pytest.mark.parametrize("last", ["", "seen"])
def test_a_shifted_row_is_refused(refusal, above, last):
    header = "Hugo_Symbol|Variant_Classification|Note|Tumor_Sample_Barcode|Other"
    rows = ["APC|Splice_Site||a|"] * above + [f"ATM|Splice_Site|two|words|b|{last}", "A|Silent||c"]
    assert f"line {above + 2} has 6 cells" in refusal(maf(*rows, header=header))


def test_only_the_columns_in_use_must_be_utf8(saved, refusal):
    text = maf("APC|Splice_Site|a|Ménétrier", header=HEADER + "|Détail")
    assert carriers(se.read_cohort(saved(text.encode("latin-1")))) == {"APC": ["a"]}
    assert "not UTF-8" in refusal(text.replace("\ta\t", "\tè\t").encode("latin-1"))


@pytest.mark.parametrize("column", ["Hugo_Symbol", "Tumor_Sample_Barcode"])
def test_a_missing_column_is_named(refusal, column):
    assert f"needs the column {column}" in refusal(MAF.replace(column, "Other"))


PANELLED = maf("APC|Splice_Site|a", "ATM|Splice_Site|b")


@pytest.mark.parametrize("matrix", ["data_gene_matrix.txt", "panels.tsv"])
def test_the_matrix_gives_the_panels_and_the_samples(saved, matrix):
    saved("datatype: GENE_PANEL_MATRIX\ndata_filename: panels.tsv\n", "meta_panels.txt")
    saved("stable_id: few\ngene_list: APC\tNF2\n", "data_gene_panel_few.txt")
    saved("SAMPLE_ID\tcna\tmutations\na\tWXS\tfew\nb\tNA\tWXS\nc\tNA\tWGS\nd\tWXS\tNA\n", matrix)
    assert gaps(se.read_cohort(saved(PANELLED, "data_mutations.txt"))) == {"ATM": ["a"]}
    cohort = se.read_cohort(saved(PANELLED, "data_mutations.txt"), genes="APC,NF2")
    assert list(cohort.index) == list("abc") and carriers(cohort) == {"APC": ["a"], "NF2": []}


def test_a_meta_file_gives_one_panel_to_all(saved):
    saved("gene_panel: few\ndata_filename: calls.maf\n", "meta_calls.txt")
    saved("stable_id: few\ngene_list: APC\n", "data_gene_panel_few.txt")
    assert gaps(se.read_cohort(saved(PANELLED, "calls.maf"))) == {"ATM": ["a"]}
    assert se.read_cohort(saved(PANELLED, "unrelated.maf")).shape == (2, 2)


REAL = Path(__file__).parents[3] / "shared" / "data" / "studies" / "maftools"


@pytest.mark.skipif(not REAL.is_dir(), reason="the reference data is absent")
def test_real_mafs():
    assert se.read_cohort(REAL / "brca.maf.gz").shape == (1, 39)
    assert len(se.read_cohort(REAL / "APL_primary.maf.gz")) == 124
    leukaemias = se.read_cohort(REAL / "tcga_laml.maf.gz", top=3)
    assert len(leukaemias) == 193
    assert leukaemias.sum().to_dict() == {"FLT3": 52, "DNMT3A": 48, "NPM1": 33}


def test_a_row_that_lost_a_cell_is_refused(refusal):
    header = "Hugo_Symbol|Note|Tumor_Sample_Barcode|Normal|Other"
    rows = ["APC||a|blood|", "ATM|b|blood|", "NF1||c|blood|"]
    assert "line 3 has 4 cells" in refusal(maf(*rows, header=header))


def test_mafs_joined_without_a_line_break_are_refused(refusal):
    assert "runs into" in refusal(maf("APC|Splice_Site|a#version 2.4") + maf("ATM|Splice_Site|b"))
