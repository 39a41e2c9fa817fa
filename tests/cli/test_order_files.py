"""The commands take trees, pairs and phylogenies, alone or with a cohort."""

import json
from pathlib import Path

import pytest

import scm_evam as se
from tests.files.order_samples import NEWICK, PAIRS, RATES, THETA, TIPS, TREEMHN

DATA = Path(__file__).parents[2] / "examples" / "data"
QUICK = ("--penalty", 0.01)


def test_a_ranking_from_trees_is_the_librarys(run):
    found = run("rank", DATA / "trees.csv", "--top", 3, *QUICK, "--json").records("target")
    model = se.fit(se.read_trees(DATA / "trees.csv", top=3), "mhn", penalty=0.01)
    expected = se.rank(model)["effect"].to_dict()
    assert {gene: row["effect"] for gene, row in found.items()} == pytest.approx(expected)


def test_several_files_are_fitted_on_the_genes_that_all_name(run):
    Path("pairs.csv").write_text('from,to\nKRAS,"KRAS, TP53"\nWT,MYC\nWT,TP53\n')
    done = run("fit", DATA / "cohort.csv", "--with", "pairs.csv", *QUICK, "-o", "m.json")
    assert done.err.count("2 genes kept of those that all files name") == 2
    data = [se.read_cohort(DATA / "cohort.csv", genes="TP53,KRAS")]
    data += [se.read_pairs("pairs.csv", "TP53,KRAS")]
    assert se.read("m.json") == se.fit(data, "mhn", penalty=0.01)
    assert "pairs.csv" in se.read("m.json").info["original_source"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--with", DATA / "lung_mhn.csv"], "only data can be read together"),
        (["--with", DATA / "trees.csv", "--tips", "x"], "--tips does not apply to these files"),
        (["--with", "pairs.csv"], "no gene is in all the files"),
        (["--with", "kras.csv", "-o", "kras.csv"], "this is an input"),
    ],
)
def test_files_that_do_not_go_together(run, arguments, cause):
    Path("pairs.csv").write_text(PAIRS)
    Path("kras.csv").write_text("from,to\nWT,KRAS\n")
    done = run("rank", DATA / "cohort.csv", *arguments)
    assert done.status == 2 and cause in done.err


def test_a_loss_needs_the_reversible_method(run):
    Path("pairs.csv").write_text(PAIRS + "P3,A,WT,1\n")
    advices = {"rank": "--method reversible", "show": "fit -m reversible", "check": "no held-out"}
    for command, advice in advices.items():
        done = run(command, "pairs.csv")
        assert done.status == 2 and "patient 'P3'" in done.err and advice in done.err


def test_a_phylogeny_needs_its_tips(run):
    Path("tree.nwk").write_text(NEWICK)
    Path("tips.csv").write_text(TIPS)
    assert "give --tips" in run("fit", "tree.nwk").err
    assert run("fit", "tree.nwk", "--tips", "tips.csv").err.endswith("with --drop-tips\n")
    done = run("fit", "tree.nwk", "--tips", "tips.csv", "--drop-tips", *QUICK)
    assert done.status == 0 and "inferred as in HyperTraPS-CT" in done.err


def test_a_model_is_checked_against_trees_and_one_list_names_both(run):
    Path("theta.csv").write_text(THETA)
    Path("trees.csv").write_text(TREEMHN.replace(",3,1\n", ",2,1\n").replace(",3,3,2", ",3,2,2"))
    done = run("check", "theta.csv", "--cohort", "trees.csv", "--genes", "A,B", "--json")
    genes = {row["item"]: row for row in json.loads(done.out) if row["kind"] == "gene"}
    assert (genes["A"]["observed"], genes["B"]["observed"]) == (0.5, 1)
    ranked = run("rank", "theta.csv", "--cohort", "trees.csv", "--genes", "A,B")
    assert "one lineage of cells" in ranked.out
    assert "name them alike" in run("check", DATA / "lung_mhn.csv", "--cohort", "trees.csv").err


def test_pairs_name_the_genes_of_a_model_that_they_cannot_check(run):
    Path("Q.csv").write_text(RATES)
    Path("pairs.csv").write_text(PAIRS)
    done = run("rank", "Q.csv", "--cohort", "pairs.csv", "--json")
    assert set(done.records("target")) == {"A", "B", "(none)"} and "not checked" in done.err


def test_covariates_go_with_the_patients_of_pairs(run):
    rows = "".join(f"{k},{'fm'[k % 2]}\n" for k in range(1, 301))
    Path("clinical.csv").write_text("patient,sex\n" + rows)
    options = "--top", 2, "--clinical", "clinical.csv", "--adjust", "sex", "-o", "m.json"
    assert run("fit", DATA / "pairs.csv", *QUICK, *options).status == 0
    assert se.read("m.json").covariates.names == ("sex",)


@pytest.mark.usefixtures("no_pictures")
def test_a_report_claims_no_check_that_was_not_made(run):
    Path("Q.csv").write_text(RATES)
    Path("pairs.csv").write_text(PAIRS)
    assert run("report", "Q.csv", "--cohort", "pairs.csv").status == 0
    page = Path("report.html").read_text("utf-8")
    assert "It is not checked against its data" in page and ", checked against" not in page


def test_a_model_in_days_says_so_and_is_drawn_in_days(run):
    clock = se.Timed(sampling_law=se.SamplingLaw(means=[400]))
    se.write(model := se.SCM({"A": se.Restriction(0.002)}, clock), "days.json")
    assert "sampled at random times of mean 400" in run("predict", "days.json").out
    assert se.plot_course(model, "A").get_xlim() == (0, 1200)
    assert run("report", "days.json").status == 0
    page = Path("report.html").read_text("utf-8")
    assert "random times of mean 400" in page and "kill A at 400" in page


def test_a_reversible_model_is_drawn_over_time(run):
    Path("Q.csv").write_text(RATES)
    assert run("predict", "Q.csv", "--plot", "a.svg").status == 0
    assert "Outcome over time" in Path("a.svg").read_text("utf-8")
