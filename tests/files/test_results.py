import csv
import json
import math

import openpyxl
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.files.results import write_table

NAMES = ["=1+1", "+8q", "-3p", "@x", "Bé", 'a "b" c', "TP53 (M)", "x;y", "NA", "1e5"]
RANKING = pd.DataFrame(
    {"value": [-0.1, 1 / 3], "error": [math.nan, 2.0], "worse": [True, False]},
    pd.Index(["=1+1", "A, B"], name="target"),
)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".json", ".XLSX"])
@pytest.mark.parametrize("index", [None, pd.Index(["=a", "007", "c"], name="sample")])
def test_a_cohort_comes_back(tmp_path, suffix, index):
    cohort = pd.DataFrame({name: [i % 2, 1, 0] for i, name in enumerate(NAMES)}, index)
    write_table(cohort, tmp_path / f"x{suffix}")
    pd.testing.assert_frame_equal(se.read_cohort(tmp_path / f"x{suffix}"), cohort)


def test_csv_guards_text_and_leaves_numbers_alone(tmp_path):
    write_table(RANKING, tmp_path / "x.csv")
    assert list(csv.reader((tmp_path / "x.csv").read_text().splitlines())) == [
        ["target", "value", "error", "worse"],
        ["'=1+1", "-0.1", "", "True"],
        ["A, B", repr(1 / 3), "2.0", "False"],
    ]


def test_a_workbook_holds_text_and_no_formula(tmp_path):
    write_table(RANKING, tmp_path / "x.xlsx")
    name, value, error, _ = openpyxl.load_workbook(tmp_path / "x.xlsx").active[2]
    assert (name.value, name.data_type, value.value, error.value) == ("=1+1", "s", -0.1, None)


def test_json_is_a_list_of_records(tmp_path):
    write_table(RANKING, tmp_path / "x.json")
    first, second = json.loads((tmp_path / "x.json").read_text())
    assert first == {"target": "=1+1", "value": -0.1, "error": None, "worse": True}
    assert second["value"] == 1 / 3


def test_a_failure_leaves_nothing(tmp_path):
    for path in (tmp_path / "x.pdf", tmp_path / "absent" / "x.csv"):
        with pytest.raises(se.InputError, match=path.name):
            write_table(RANKING, path)
    assert not list(tmp_path.iterdir())
