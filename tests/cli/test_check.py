import math
from pathlib import Path

import pandas as pd
import pytest

import scm_evam as se
from scm_evam.fitting import held_out

MODEL = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})


@pytest.fixture(autouse=True)
def files(run):
    se.write(MODEL, "m.json")
    se.sample(MODEL, 400).assign(Z=1).to_csv("own.csv", index=False)
    pd.DataFrame({"A": [1, 0] * 200, "B": [0, 1] * 200}).to_csv("other.csv", index=False)


def test_a_model_that_misfits_its_cohort_names_no_best_target(run):
    assert "Best target: A" in run("rank", "m.json", "--cohort", "own.csv").out
    assert "There is no gross misfit" in run("check", "m.json", "--cohort", "own.csv").out
    for command in (["rank"], ["rank", "--adaptive"], ["check", "--plot", "a.svg"]):
        out = run(*command, "m.json", "--cohort", "other.csv").out
        assert "does not match the cohort" in out
        assert "Best target" not in out
    assert "gross misfit" in Path("a.svg").read_text("utf-8")
    assert run("report", "m.json", "--cohort", "other.csv").status == 0
    page = Path("report.html").read_text("utf-8")
    assert "does not match the cohort" in page
    assert "The cohort beside the model" in page
    assert se.analyse("m.json", reading={"cohort": "other.csv"}).ranking.best_target is None


def test_methods_stand_side_by_side_and_those_left_out_say_why(run, monkeypatch):
    monkeypatch.setattr(held_out, "METHODS", ("ot", "oncobn", "hyperhmm"))
    monkeypatch.setattr(held_out, "_SLOW_PAST", {"oncobn": 1})
    out = run("check", "other.csv", "--plot", "a.svg").out
    assert "hyperhmm predicts best" in out
    assert "ot: The model does not match" in out
    assert "oncobn was not fitted: it is slow past 1 genes; ask for it with --method oncobn" in out
    records = run("check", "other.csv", "--json").records("method")
    assert records["hyperhmm"]["held_out"] == pytest.approx(400 * math.log(0.5), rel=0.02)
    assert records["oncobn"]["held_out"] is None
    asked = run("check", "other.csv", "-m", "oncobn", "--json").records("method")
    assert asked["oncobn"]["held_out"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("m.json", "give its cohort too"),
        ("own.csv --cohort other.csv", "goes with a model"),
        ("m.json --cohort own.csv -m ot", "go with a cohort alone"),
        ("own.csv -m nothing", "'nothing'"),
        ("--example figure1 --cohort own.csv", "no column for the model's gene 'C'"),
        ("m.json --cohort own.csv -o own.csv", "own.csv"),
    ],
)
def test_a_check_without_meaning_is_refused(run, arguments, cause):
    result = run("check", *arguments.split())
    assert result.status == 2
    assert cause in result.err.splitlines()[-1]
