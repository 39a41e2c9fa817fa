import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from tests.files.test_studies import STUDY, write


def cells(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


def test_a_study_joins_its_samples_to_their_patients(tmp_path):
    clinical = se.read_clinical(write(tmp_path, STUDY))
    assert cells(clinical[["SAMPLE_TYPE", "AGE"]]) == {
        "SAMPLE_TYPE": ["Primary", "Primary", None, "Metastasis"],
        "AGE": [89, None, 50, 61],
    }
    assert "2 further samples" in clinical.attrs["source"]
    assert len(se.read_clinical(tmp_path, all_samples=True)) == 6
    assert list(se.read_clinical(tmp_path / "data_clinical_sample.txt").index) == [
        "a2",
        "b1",
        "c1",
        "d2",
    ]


@pytest.mark.parametrize("gap", ["", "n/a", "NOT AVAILABLE", "[Not Applicable]", "Unknown", "'--"])
def test_numbers_are_numbers_and_names_are_text(saved, gap):
    clinical = se.read_clinical(saved(f"dose;sample;drug\n1,5;01;None\n{gap};02;{gap}\n2;03;X\n"))
    assert list(clinical.index) == ["01", "02", "03"]
    assert cells(clinical) == {"dose": [1.5, None, 2], "drug": ["None", None, "X"]}


@pytest.mark.parametrize("days", ["2.557", "2,557"])
def test_a_mark_for_thousands_is_not_taken_for_a_decimal_point(saved, days):
    with pytest.raises(se.InputError, match=r"line 3.*thousands"):
        se.read_clinical(saved(f"sample\tdays\na\t365\nb\t{days}\n"))


def test_rows_that_disagree_are_refused(saved):
    assert len(se.read_clinical(saved("sample,age\na,61\na,61\n"))) == 1
    with pytest.raises(se.InputError, match="line 3, column 'sample': 'a' is listed again"):
        se.read_clinical(saved("sample,age\na,61\na,62\n"))


@pytest.mark.parametrize(
    ("samples", "text", "patients"),
    [
        (
            ["TCGA-QQ-0002-01A", "TCGA-QQ-0001-01", "TCGA-QQ-0001-06"],
            "sample,n\nTCGA-QQ-0001,1\nTCGA.QQ.0002,2",
            None,
        ),
        (["P10-T1", "P1-T1", "P1-T2"], "PATIENT_ID,n\nP1,1\nP10,2", None),
        (["x", "y", "z"], "id,n\nP1,1\nP10,2", {"x": "P10", "y": "P1", "z": "P1"}),
    ],
)
def test_a_table_is_joined_by_sample_or_by_patient(saved, samples, text, patients):
    joined = se.join_clinical(
        pd.DataFrame(index=[*samples, "P2-T1"]), saved(text), "N", patients=patients
    )
    assert cells(joined) == {"n": [2, 1, 1, None]}
    assert "3 of the cohort's 4 samples; 1 with none, such as 'P2-T1'" in joined.attrs["source"]


def test_a_table_of_other_samples_or_a_misspelt_column_is_refused(saved):
    path = saved("sample,SMOKER\na,yes\nP1,no\n")
    with pytest.raises(se.InputError, match="only 1 of the cohort's 3 samples: it lacks 'P1-T1'"):
        se.join_clinical(pd.DataFrame(index=["a", "P1-T1", "c"]), path)
    with pytest.raises(se.InputError, match="no column 'smokr'; did you mean 'SMOKER'"):
        se.join_clinical(pd.DataFrame(index=["a"]), path, "smokr")


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        ({"DFS_MONTHS": [3, 9], "DFS_STATUS": ["1:Recurred/Progressed", "0:DiseaseFree"]}, "dfs"),
        ({"OS.time": [3, 9], "OS": [1.0, 0.0]}, "OS"),
        ({"days_to_last_followup": [3, 9], "Overall_Survival_Status": [1, 0]}, "OS"),
        (
            {
                "days_to_last_follow_up": [None, 9],
                "days_to_death": [3, None],
                "vital_status": ["Dead", "Alive"],
            },
            "OS",
        ),
        ({"t": [3, 9], "died": [True, False]}, "t, died"),
    ],
)
def test_survival_by_name(columns, name):
    assert cells(se.survival(pd.DataFrame(columns), name)) == {"time": [3, 9], "event": [1, 0]}


def test_impossible_times_are_left_out_and_counted():
    table = pd.DataFrame({"t": [0, 5, 7, -np.inf, -1, np.inf, None, 4], "e": [1] * 7 + [None]})
    found = se.survival(table, "t", "e")
    assert cells(found) == {"time": [0, 5, 7] + [None] * 5, "event": [1] * 3 + [None] * 5}
    assert "3 with a negative or infinite time (-inf in '3')" in found.attrs["source"]
    assert "2 with no time or no status" in found.attrs["source"]


@pytest.mark.parametrize(
    ("times", "statuses", "name", "cause"),
    [
        ([1, 2], [1, 0], "PFS", "no survival 'PFS'.*choose OS"),
        ([1, 2], [1, 0], "OS_MONTH,OS_STATUS", "did you mean 'OS_MONTHS'"),
        ([1, 2], [1, 2], "OS", "'2' in sample '1' is no status"),
        ([1, "long"], [1, 0], "OS", "'long' in sample '1' is not a time"),
        ([-1, -2], [1, 0], "OS", "most times in OS_MONTHS are negative"),
        ([1, 2], [0, 0], "OS", "no sample"),
    ],
)
def test_faults_of_survival(times, statuses, name, cause):
    with pytest.raises(se.InputError, match=cause):
        se.survival(pd.DataFrame({"OS_MONTHS": times, "OS_STATUS": statuses}), name)
