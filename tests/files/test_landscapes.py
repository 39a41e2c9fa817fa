import json

import pytest

import scm_evam as se

AB = ["A", "B"]
EXPECTED = se.landscape({"WT": 1, "A": 2, "A, B": 4}, genes=AB)
MAP = {
    "title": "t",
    "wildtype": "MG",
    "data": {"genotypes": ["LG", "MG", "LS"], "phenotypes": [2, 1, 4]},
}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('Genotype,Birth\nA,2\n"B, A",4\n', {}),
        ('Genotype,Fitness\n,1\n"B, A",4\nA,2\n', {"genes": AB}),
        ("Fitness,sd,A,B\n1,.2,0,0\n2,.1,1,0\n4,.3,1,1\n", {}),
        ("A,B,Birth,Death\n1,0,2,1\n1,1,4,1\n", {}),
        ("sequences,pos1,pos2,fitness\n00,0,0,1\n10,1,0,2\n11,1,1,4\n", {"genes": AB}),
        ("sequences,fitness\n0,1\n10,2\n11,4\n", {"genes": AB}),
        ("sequences,fitness\nLG,2\nMG,1\nLS,4\n", {"genes": AB, "wild_type": "MG"}),
        ("genotype,fitness\n00,0\n10,1\n11,2\n", {"genes": AB, "log_base": 2}),
        ("A,B,growth\n0,0,1\n1,0,2\n1,1,4\n", {"format": "landscape"}),
        ("# made by hand\n2 2\n1 0 9\n0 0 1.0 0.1\n1 1 4\n1 0 2\n", {"genes": AB}),
        (json.dumps(MAP), {"genes": AB}),
    ],
)
def test_layouts(saved, text, options):
    assert se.read(saved(text), **options) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Genotype,Fitness\nWT,1\nA,-0.5\n", "line 3, column 'Fitness': '-0.5' is negative"),
        ("Genotype,Fitness\nWT,0\nA,0.5\n", "ratio scale"),
        ("2 2\n0 0 1\n\n1 0 -1\n", "line 4, column 'fitness'"),
        ('Genotype,Fitness\n"A, B",1\n"B, A",2\n', "line 3"),
        ("Genotype,Fitness\nWT,1\nA,2\nB,2\nAB,3\n", "put commas between them"),
        ("Genotype,Fitness\nWT,1\nA,f_1 * 2\n", "is not a number"),
        ("Genotype,Fitness\nMG,1\nLG,2\nLS,3\n", "wild_type="),
        ("Genotype,Fitness\n01,1\n10,2\n", "the wild type is not listed"),
        ("Genotype,Fitness\n000,1\n010,2\n01,2\n", "line 4"),
        ("Genotype,Fitness\n00,1\n01,2\n02,2\n", "line 4"),
        ("A,B,Fitness\n0,0,1\n1,0,2\n2,1,2\n", "line 4, column 'A'"),
        ("A,Birth,Death\n0,1,1\n1,2,3\n", "Death differs"),
        ("Genotype,Fitness\nWT,1\nA,2\nTotal,3\n", "line 4"),
        ("Genotype,Fitness\nWT,1\nA,1,25\n", "line 3"),
        ("2 2\n0 0 1\n1 0\n", "line 3"),
        (json.dumps(MAP).replace(", 4]", "]"), "one length"),
    ],
)
def test_a_fault_is_named_with_its_place(refusal, text, cause):
    assert cause in refusal(text)


def test_a_third_allele_is_refused(refusal):
    assert "2 alleles" in refusal("2 3\n0 0 1\n", "x.fl")
    assert "third allele" in refusal("sequence,fitness\nMG,1\nLG,2\nVG,2\n", wild_type="MG")
