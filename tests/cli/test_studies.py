"""Covariates, strata, survival and weights on the command line."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import scm_evam as se

RATES = {"yes": {"A": 1.6, "B": 0.05, "C": 0.45}, "no": {"A": 0.05, "B": 1.3, "C": 0.45}}
SHARES = {kind: {g: r / (1 + r) for g, r in rates.items()} for kind, rates in RATES.items()}
STUDY = ("cohort.csv", "--clinical", "clinical.csv")
FOLDER = Path(__file__).parents[2] / "examples/data/study"
QUICK = ("--penalty", 0.003)


@pytest.fixture(autouse=True)
def study(run):
    """No gene acts on another, and C alone shortens survival."""
    parts = [
        se.sample(se.cbn({gene: [] for gene in rates}, rates), 600, seed).assign(smoker=kind)
        for seed, (kind, rates) in enumerate(RATES.items())
    ]
    table = pd.concat(parts, ignore_index=True).rename("S{}".format).rename_axis("sample")
    table[[*"ABC"]].to_csv("cohort.csv")
    months = np.random.default_rng(0).exponential(30 / (1 + 2 * table["C"]))
    months[:7] = -np.inf
    clinical = table[["smoker"]].assign(OS_MONTHS=months, OS_STATUS=1, site="lung")
    clinical = clinical.assign(code="X" + table.index, weight=(table["smoker"] == "yes") * 0.5)
    clinical.to_csv("clinical.csv")
    clinical[:30].to_csv("few.csv")
    clinical[3:].to_csv("most.csv")


def effects(run, *arguments):
    rows = run("rank", *arguments, "--json").records("target")
    return {gene: -rows[gene]["effect"] for gene in "ABC"}


def test_adjusting_given_and_weights_find_the_true_effects(run):
    mean = {gene: (SHARES["yes"][gene] + SHARES["no"][gene]) / 2 for gene in "ABC"}
    assert run("fit", *STUDY, *QUICK, "--adjust", "Smoker", "-o", "m.json").status == 0
    assert effects(run, "m.json") == pytest.approx(mean, abs=0.05)
    given = effects(run, "m.json", "--given", "smoker=no")
    assert given == pytest.approx(SHARES["no"], abs=0.07)
    weighted = run("rank", *STUDY, *QUICK, "--sample-weights", "weight", "--json")
    assert weighted.records("target")["B"]["effect"] > -0.15
    assert "600 of weight 0" in weighted.err
    rows = run("predict", "m.json", "--given", "smoker=yes", "--by-gene", "--json").records("gene")
    assert rows["A"]["frequency"] == pytest.approx(SHARES["yes"]["A"], abs=0.05)
    for command in (["compare", "-g", "A"], ["show"], ["rank", "--adaptive"]):
        assert "given smoker = no" in run(*command, "m.json", "--given", "smoker=no").out
    assert "smoker" in run("export", "m.json").out
    survival = effects(run, "m.json", "--cohort", *STUDY, "--survival", "OS")
    assert max(survival, key=survival.get) == "C"


def test_each_stratum_has_its_own_best_target(run):
    asked = ("rank", *STUDY, *QUICK, "--by", "SMOKER", "--bootstrap", 8, "--workers", 1)
    shown = run(*asked, "--plot", "by.svg").out
    assert "smoker = yes: the best target is A" in shown
    assert "smoker = no: the best target is B" in shown
    assert "by smoker" in Path("by.svg").read_text("utf-8")
    rows = json.loads(run(*asked, "--json").out)
    assert {(r["stratum"], r["target"]) for r in rows if r["rank"] == 1} == {
        ("yes", "A"),
        ("no", "B"),
    }
    assert rows[0]["p_best_differs"] == pytest.approx(1)


@pytest.mark.usefixtures("no_pictures")
def test_a_report_by_stratum_and_survival_counts_every_sample(run):
    asked = ("--clinical", "most.csv", "--by", "smoker", "--survival", "OS")
    done = run("report", "cohort.csv", *QUICK, *asked)
    page = Path("report.html").read_text("utf-8")
    for text in (done.err, page):
        assert "3 with none" in text and "4 with a negative or infinite time" in text
        assert "1,193 samples" in text
    assert "By survival. Best target: C." in page and "survival as causal" in page
    assert '<h2 id="strata">By smoker' in page and "fewer tumours with" in page


def test_a_folder_brings_its_clinical_table(run):
    done = run("rank", FOLDER, *QUICK, "--top", 4, "--all-samples", "--adjust", "SAMPLE_TYPE")
    assert "420 samples and 4 genes" in done.err and "averaged over SAMPLE_TYPE" in done.out


def test_panels_that_a_folder_lacks_can_be_given(run):
    shutil.copytree(FOLDER, "study")
    Path("study/data_gene_panel_old.txt").rename("old.txt")
    asked = (*QUICK, "--top", 10, "--json")
    assert "no file lists the genes of 'OLD'" in run("rank", "study", *asked).err
    assert (
        run("rank", "study", "--panels", "old.txt", *asked).out == run("rank", FOLDER, *asked).out
    )


def test_a_pathway_is_one_target(run):
    Path("pathways.csv").write_text("Pathway,Gene\nRAS,KRAS\nRAS,EGFR\n")
    targets = run("rank", FOLDER, *QUICK, "--groups", "pathways.csv", "--json").records("target")
    assert "RAS" in targets and not {"KRAS", "EGFR"} & set(targets)


def test_hypermutated_samples_are_counted_or_kept(run):
    rng = np.random.default_rng(0)
    cells = np.vstack([rng.random((200, 12)) < 0.1, np.ones((3, 12))]).astype(int)
    pd.DataFrame(cells).add_prefix("G").to_csv("hyper.csv", index=False)
    assert "3 hypermutated samples" in run("fit", "hyper.csv", "-m", "ot").err
    assert "samples: 203" in run("fit", "hyper.csv", "-m", "ot", "--hypermutated", "keep").out


def test_the_objectives_take_their_flags(run):
    se.write(se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 1, "B": 3, "C": 1}), "m.json")
    score = effects(run, "m.json", "--weights", "B=2, C=-1")
    assert score == pytest.approx({"A": 0.75, "B": 0.75, "C": -0.5})
    rows = run("rank", "m.json", "--objective", "carries", "--focal", "B", "--json")
    assert rows.records("target")["A"]["effect"] == pytest.approx(-3 / 8)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("--adjust", "smokr"), "did you mean 'smoker'"),
        (("--by", "site"), "'lung' for every sample"),
        (("--adjust", "code"), "different for every sample"),
        (("--adjust", "smoker", "--clinical", "few.csv"), "only 30 of"),
        (("--given", "smoker=maybe"), "one of no, yes"),
        (("--given", "smoker"), "SMOKER=yes"),
        (("--given", "smoker=no", "--by", "smoker"), "both given"),
        (("--survival", "PFS"), "choose OS"),
        (("--survival", "OS", "--objective", "wild_type"), "an objective itself"),
        (("--sample-weights", "smoker"), "a weight is"),
        (("--adjust", "smoker", "--weights", "D=1"), "'D'"),
        (("--adjust", "smoker", "--adaptive"), "choose one with --given"),
        ((), "--adjust"),
    ],
)
def test_a_slip_gets_one_line_before_the_fit(run, monkeypatch, arguments, complaint):
    monkeypatch.setattr("scm_evam.workflow.modelling.fit_cohort", None)
    done = run("rank", *STUDY, *arguments)
    assert done.status == 2
    assert complaint in done.err.splitlines()[-1]
