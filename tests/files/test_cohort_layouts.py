"""Tables whose layout the headings do not state."""

import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se

AB = {"A": [1, 0, 1], "B": [0, 0, 1]}


@pytest.mark.parametrize("corner", ["", "sample", None])
@pytest.mark.parametrize(
    ("genes", "samples"),
    [
        (["SPOP", "FOXA1"], ["TCGA.QQ.0007.01", "TCGA.QQ.0008.01", "TCGA.QQ.0009.01"]),
        (["SPOP", "PTEN"], ["HeLa", "A549", "Jurkat"]),
        (["S100A4", "KIAA1549"], ["P1", "P2", "P3"]),
        (["G1", "G2"], ["CRC_01", "CRC_02", "CRC_03"]),
        (["+8q", "-3p"], ["x", "y", "z"]),
        (["INH", "RIF"], ["0", "1", "2"]),
    ],
)
def test_the_names_tell_which_way_round_a_table_is(saved, corner, genes, samples):
    frame = pd.DataFrame([[1, 0], [0, 0], [1, 1]], samples, genes)
    for table in (frame, frame.T):
        text = table.to_csv(sep="\t", index_label=False if corner is None else corner)
        assert se.read_cohort(saved(text)).to_dict() == frame.to_dict()


@pytest.mark.parametrize(
    "text",
    [
        ",S1,S2,S3\nKRAS,1,0,1\nT,0,0,1\nMYC,0,0,0\n",
        ",sample,S1,S2,S3\n1,KRAS,1,0,1\n2,TBXT,0,0,1\n3,MYC,0,0,0\n",
        "S1,S2,S3,\n1,0,1,KRAS\n0,0,1,TBXT\n0,0,0,MYC\n",
        'Gene\tS1\tS2\tS3\n"KRAS\n(mut)"\t1\t0\t1\nTBXT\t0\t0\t1\nMYC\t0\t0\t0\n',
    ],
)
def test_the_genes_of_the_rows_are_found_in_any_column(saved, text):
    assert se.read_cohort(saved(text)).sum(axis=1).to_dict() == {"S1": 1, "S2": 0, "S3": 2}


def test_a_wild_type_may_be_the_first_row_of_ones_and_blanks(saved):
    cohort = se.read_cohort(saved("id,A,B\nx,,\ny,1,\nz,,1\n"), missing="zero")
    assert cohort.to_dict("list") == {"A": [0, 1, 0], "B": [0, 0, 1]}


def test_where_the_names_do_not_tell_the_user_must(saved, refusal):
    text = ",ash,elm,oak\nred,1,0,1\nblue,0,0,1\n"
    assert "cannot tell whether 'oak' on line 1 is a gene or a sample" in refusal(text)
    for options in ({"format": "gene_rows"}, {"genes": "red,blue"}):
        assert se.read_cohort(saved(text), **options).sum().to_dict() == {"red": 2, "blue": 1}
    for options in ({"format": "binary"}, {"genes": "ash,elm,oak"}):
        assert se.read_cohort(saved(text), **options).shape == (2, 3)


def test_a_heading_that_the_names_belie_is_not_trusted(refusal):
    assert "cannot tell" in refusal("Patient,ash,elm\nKRAS,1,0\nMYC,1,1\n")


def test_empty_rows_are_no_samples_where_wild_types_are_written(saved):
    assert se.read_cohort(saved("A,B\n1,0\n,\n0,0\n1,1\n,\n")).to_dict("list") == AB


def test_barcodes_are_never_genes(refusal):
    assert "cannot tell" in refusal(",TCGA-QQ-0007,TCGA-QQ-0008\n7157,1,0\n3845,1,1\n")
    assert "cannot tell" in refusal("TCGA-QQ-0007,TCGA-QQ-0008\n1,0\n1,1\n")


@pytest.mark.parametrize(
    "text",
    [
        "t1\tt2\tt3\nA\tSplice_Site\t\tMulti_Hit\nB\t\t\tAmp\n",
        '"";"t1";"t2";"t3"\n"A";"MUT;AMP;";" ";"HOMDEL;"\n"B";"HETLOSS;";"";"MUT;"\n',
        "id,A,B\nt1,MUT,WT\nt2,WT,WT\nt3,Missense,MUT\n",
        "Study ID\tSample ID\tPatient ID\tAltered\tA\tB\tA: MUT\tA: AMP\n"
        "x\tt1\tp\t1\tAMP (driver)\tno alteration\tno alteration\tAMP (driver)\n"
        "x\tt2\tq\t0\tno alteration\tno alteration\tno alteration\tnot profiled\n"
        "x\tt3\tr\t1\tG12D (driver), AMP\tB-ALK fusion\tG12D (driver)\tAMP\n",
    ],
)
def test_words_for_alterations(saved, text):
    cohort = se.read_cohort(saved(text))
    assert cohort.to_dict("list") == AB and list(cohort.index) == ["t1", "t2", "t3"]


def test_a_sparse_oncoprint_keeps_its_wild_types(saved):
    cohort = se.read_cohort(saved("a\tb\tc\td\nA\tMUT\t\t\t\nB\t\tMUT\t\t\nC\tMUT\t\t\t\n"))
    assert cohort.sum(axis=1).to_dict() == {"a": 2, "b": 1, "c": 0, "d": 0}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",t1,t2\nA,MUT,MUT\nB,AMP,odd\n", "line 3, column 't2': 'odd' is no alteration"),
        ("0 1 2 1\n1 0 0 3\n", "line 1 is data, not a header, and its '2' is not 0 or 1"),
        ("3,0,1\n1,0,0\n", "line 1 is data, not a header, and its '3' is not 0 or 1"),
        ("c1,-1,1\nc2,0,0\n", "line 1 is data"),
        ("1,NA,0\n1,0,0\n", "line 1 is a sample"),
        ("TRUE,FALSE,TRUE\nTRUE,TRUE,TRUE\nTRUE,TRUE,TRUE\nTRUE,TRUE,TRUE\n", "line 1 is a sample"),
        ("A,B\n1,\n,1\n,\n", "line 4 is empty, and may be a sample"),
        ("A,B\n1,\n#REF!,\n,1\n1,1\n", "line 3, column 'A': '#REF!' is not 0 or 1"),
        ("101\n110\n", "3 digits; name as many genes"),
    ],
)
def test_what_cannot_be_told_is_refused(refusal, text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize("header", ["0,1,2", "1,2,3", "7157,3845,1956", "T,N,M"])
def test_genes_may_be_numbered(saved, header):
    assert list(se.read_cohort(saved(f"{header}\n1,0,1\n0,0,1\n"))) == header.split(",")


@pytest.mark.parametrize(
    "text",
    ["10\n00\n11\n", "Genotype\n10\n0\n11", "id,bits\na,10\nb,00\nc,11\n", "a 10\nb 00\nc 11"],
)
def test_strings_of_bits(saved, text):
    assert se.read_cohort(saved(text), genes="A,B").to_dict("list") == AB


@pytest.mark.parametrize("separator", ",\t;")
def test_a_heading_may_be_wrapped(saved, refusal, separator):
    text = 'id|"A\r\n(mut)"|"B\n\nloss"\r\ns1|1|0\r\ns2|0|1\r\n'.replace("|", separator)
    assert se.read_cohort(saved(text)).to_dict("list") == {"A (mut)": [1, 0], "B loss": [0, 1]}
    assert "line 7" in refusal(text + "s3|2|1\n".replace("|", separator))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.booleans(), min_size=3, max_size=3), min_size=1).filter(
        lambda rows: any(rows[-1])
    ),
    st.sampled_from(",\t;"),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_a_table_of_ones_and_blanks_keeps_its_wild_types(rows, separator, ending):
    cells = [list("ABC"), *(["1" if cell else "" for cell in row] for row in rows)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ones.csv")
        path.write_bytes("".join(separator.join(row) + ending for row in cells).encode())
        assert se.read_cohort(path, missing="zero").to_numpy().tolist() == rows


def test_units_and_footers_are_neither_samples_nor_genes(saved, refusal):
    oncoprint = ",t1,t2\nA,MUT,\nB,AMP,MUT\n"
    assert "line 4" in refusal(oncoprint + "Source: our own calls,,\n")
    assert list(se.read_cohort(saved(oncoprint + "C,,\n"))) == ["A", "B", "C"]
    assert "line 2 has only dashes" in refusal("A,B\n-,-\n1,\n,1\n", missing="zero")
    assert len(se.read_cohort(saved("A,B\n-,-\n1,-\n-,1\n"), missing="zero")) == 3
    assert "line 4" in refusal("id,A,B\na,1,0\nb,0,1\nTotal,1,1\n")


def test_a_series_of_names_under_an_open_corner_is_not_taken_for_genes(refusal):
    assert "cannot tell" in refusal("ID,PD12a,PD13a,PD14a\nASXL1,1,0,0\nSRSF2,0,1,1\n")


@pytest.mark.parametrize(
    "text",
    [
        "id,A,B\nt1,MUT,WT\nt2,,WT\n",
        "Study ID,Sample ID,Altered,A,A: MUT\nx,t1,1,AMP,not profiled\n"
        "x,t2,0,no alteration,not profiled\n",
    ],
)
def test_gaps_among_words(saved, text):
    assert se.read_cohort(saved(text)).to_dict("list")["A"] == [1, None]
