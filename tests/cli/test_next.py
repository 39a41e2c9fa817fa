import json

import pytest

import scm_evam as se


@pytest.fixture
def model(tmp_path):
    chain = se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 1.0, "B": 3.0, "C": 1.0})
    se.write(chain, tmp_path / "model.json")
    return "model.json"


def test_one_tumour_with_and_without_treatment(run, model):
    def chances(*options):
        records = run("next", model, "--start", "A", "--json", *options).records("gene")
        return {gene: record["probability"] for gene, record in records.items()}

    assert chances() == {"B": 0.75, "C": 0.25}
    assert chances("--kill", "B") == {"C": 1}
    assert "No further mutation" in run("next", model, "--start", "A, B, C").out


def test_the_likeliest_of_each_sample(run, model, tmp_path):
    (tmp_path / "cohort.csv").write_text("sample,A,B,C\nx,1,0,0\ny,1,1,0\n")
    result = run("next", model, "--cohort", "cohort.csv", "--rows", 1, "--json")
    assert [(row["tumour"], row["gene"]) for row in json.loads(result.out)] == [
        ("x", "B"),
        ("y", "C"),
    ]
