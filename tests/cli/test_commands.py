import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import scm_evam as se
from tests.support.models import random_model


@pytest.fixture
def line(tmp_path):
    """A at rate 1 and then B at rate 2; C on its own at rate 3."""
    se.write(se.cbn({"A": [], "B": ["A"], "C": []}, {"A": 1, "B": 2, "C": 3}), tmp_path / "m.json")
    return "m.json"


FIGURE_1 = ("--example", "figure1")


def test_with_no_file_an_example_is_ranked_and_named(run):
    result = run("rank")
    assert "built-in example, an ensemble fitted to 261 glioblastomas" in result.err
    assert "TP53(M)" in result.out
    answer = "Best target: A. Killing it lowers the mean number of mutations from 1.25 to 0.3"
    assert answer in run("rank", *FIGURE_1).out


def test_json_is_a_list_of_records_and_nothing_else(run):
    records = run("rank", *FIGURE_1, "--json", "--objective", "wild-type").records("target")
    assert list(records) == ["A", "B", "(none)", "C", "D"]
    assert records["A"] == pytest.approx(
        {
            "target": "A",
            "value": 0.7,
            "effect": 0.35,
            "rank": 1,
            "standard_error": 0,
            "worse": False,
            "contender": True,
        }
    )


def test_the_table_is_written_to_a_file(run):
    assert run("rank", *FIGURE_1, "--size", 2, "-o", "pairs.csv").out == ""
    assert pd.read_csv("pairs.csv").iloc[0][["target", "value"]].tolist() == ["A, B", 0]


def test_for_one_patient_the_answer_names_what_eliminates_the_tumour(run, line):
    result = run("rank", line, "--start", "A")
    assert "Killing A eliminates this tumour by definition" in result.out
    assert "Best gene to block: C." in result.out
    assert run("rank", line, "--start", "A", "--json").records("target")["A"]["extinct"] == 1


def test_a_target_that_does_worse_is_marked(run, line):
    out = run("rank", line, "--focal", "A").out
    assert "No target does better than none" in out
    assert "Worse than no intervention: C." in out


def test_the_adaptive_policy(run, line):
    assert run("rank", line, "--adaptive", "--json").records("genotype")["C"]["block"] == "A"
    assert "The best fixed target, A, gives 0.75" in run("rank", line, "--adaptive").out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--kill", "A, C"], [0, 0, 0]),
        (["--activate", "A", "--inactivate", "C"], [1, 2 / 3, 0]),
        (["--scale", "A=3"], [3 / 4, 1 / 2, 3 / 4]),
        (["--scale", "A by 0 when C = 1"], [1 / 5, 2 / 15, 3 / 4]),
        (["--kill", "A when C"], [1 / 5, 2 / 15, 3 / 5]),
        (["--kill", "A with chance 0.4"], [0.3, 0.2, 3 / 4]),
        (["--start", "A, B", "--inactivate", "A"], [0, 1, 3 / 4]),
        (["--kill", "B,C", "--inactivate", "A at 1 until 2", "--time", 3], [1 - 1 / math.e, 0, 0]),
        (["--inactivate", "A,B,C", "--until", 2, "--time", "1, 2"], [0, 0, 0]),
        (["--time", "expon(0, 0.5)"], [1 / 3, 1 / 6, 3 / 5]),
        (["--observed", "A, B, C", "--kill", "A"], [0, 0, 1]),
    ],
    ids=str,
)
def test_treatments_by_closed_form(run, line, options, expected):
    records = run("predict", line, "--by-gene", "--json", *options).records("gene")
    assert [record["frequency"] for record in records.values()] == pytest.approx(expected)


def test_hitting_and_extinction(run, line):
    assert run("predict", line, "--hitting", "--json").records("genotype")["A"] == {
        "genotype": "A",
        "hitting probability": 0.25,
    }
    late = run("predict", line, "--kill", "A", "--at", 1, "--json").records("genotype")
    assert late["(extinct)"]["frequency"] == pytest.approx((1 - 1 / math.e) / math.e)


def test_compare_gives_figure_1(run):
    se.write(se.example("figure1"), "tree.json")
    for arguments in (FIGURE_1, ["tree.json", "C"], ["tree.json", "--gene", "C"]):
        record = run("compare", *arguments, "--json").records("genotype")["B"]
        assert (record["do"], record["conditioned"]) == pytest.approx((0.15, 0.15 / 0.65))


def test_show_has_equations_graph_interventions_and_verdict(run, line):
    out = run("show", line, "--kill", "B", "--scale", "C=2 at 1").out
    for part in (
        "CBN",
        "X_B = 0",
        "scale C by 2 at 1",
        "B <- nothing; cut from A",
        "Best supported",
    ):
        assert part in out
    assert run("show", line, "--json").records("gene")["B"]["parents"] == "A"


def test_export_by_suffix_and_by_name(run, line):
    run("export", line, "-o", "graph.graphml")
    assert list(nx.read_graphml("graph.graphml").edges) == [("A", "B")]
    dagitty = run("export", line, "--format", "dagitty").out
    assert dagitty.startswith("dag {")
    assert dagitty == run("export", line, "--to", "dagitty", "--view", "structural").out
    run("export", line, "--kill", "A at 1", "-o", "treated.json")
    assert se.read("treated.json") == se.read(line).intervene(se.Kill("A"), at=1)


def test_from_a_cohort_to_targets(run):
    # From a few hundred tumours, an MHN cannot tell "A brings C" from "C brings A".
    se.sample(se.example("figure1"), 5000).to_csv("cohort.csv", index=False)
    assert next(iter(run("rank", "cohort.csv", "-m", "mhn", "--json").records("target"))) == "A"
    assert "from 500 simulated" in run("rank", "cohort.csv", "-m", "simulate,ot", "-n", 500).out
    assert "Fitted MHN" in run("rank", "cohort.csv", "-m", "auto", "--penalty", 0.01).err
    assert run("fit", "cohort.csv", "--penalty", 0.01, "-o", "fit.json").status == 0
    assert se.read("fit.json").info["fit"]["options"]["penalty"] == 0.01
    assert "Kendall's tau" in run("rank", "cohort.csv", "-m", "ot", "-m", "cbn").out
    both = run("rank", "cohort.csv", "-m", "ot,cbn", "--json").records("method")
    assert both["ot"]["tau_ot"] == 1
    best = run("rank", "cohort.csv", "-m", "ot", "--bootstrap", 10, "--workers", 1, "--json")
    assert best.records("target")["A"]["p_best"] > 0.8
    assert "from all 10 " in run("rank", "cohort.csv", "--bootstrap", 10, "--workers", 1).out


@pytest.mark.parametrize(
    "arguments",
    [
        "rank",
        "rank m.json --adaptive",
        "rank --example figure1 -m ot,mhn",
        "predict m.json --kill A",
        "predict m.json --kill A --at 1",
        "predict m.json --scale A=2 --until 1",
        "compare",
        "show m.json --view individual",
        "show --view effects",
        "fit --example figure1 -m ot",
    ],
)
def test_every_command_draws(run, line, arguments):
    assert run(*arguments.split(), "--plot", "picture.png").status == 0
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")


def test_options_for_a_picture_or_for_rows_are_not_ignored(run):
    example = "--example", "figure1"
    assert "give --plot" in run("show", *example, "--view", "structural").err
    commonest = run("predict", *example, "--by-gene", "--rows", 1, "--json")
    assert list(commonest.records("gene")) == ["A"]


def test_names_stay_text_on_the_terminal(run):
    genes = ["[red]A[/red]", "\x1b[2JB", ":smile:", "x at 1"]
    se.write(se.cbn({gene: [] for gene in genes}, dict.fromkeys(genes, 1)), "odd.json")
    for command in (["rank"], ["predict", "--kill", "x at 1"], ["compare", ":smile:"], ["show"]):
        out = run(command[0], "odd.json", *command[1:]).out
        assert "[red]A[/red]" in out
        assert ":smile:" in out
        assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["rank", "absent.csv"], "absent.csv"),
        (["rank", "m.json", "--targets", "a"], "did you mean 'A'"),
        (["rank", "--objective", "genotype"], "as --focal"),
        (["rank", "--sise", "2"], "--size"),
        (["rank", "--size", "two"], "--size"),
        (["rank", "m.json", "--bootstrap", "5"], "needs a cohort"),
        (["rank", "m.json", "--adaptive", "--size", "2"], "takes no --size"),
        (["rank", "-o", "absent/out.csv"], "there is no folder absent"),
        (["predict", *FIGURE_1, "--time", "1"], "untimed"),
        (["rank", "m.json", *FIGURE_1], "not both"),
        (["rank", "--plot", "a.gif"], "end the name with .png, .svg or .pdf"),
        (["report", "-o", "m.json"], "end the name with .html"),
        (
            ["show", "m.json", "--view", "effects", "--plot", "a.png", "-o", "a.csv"],
            "no multiplicative",
        ),
        (["predict", "m.json", "--time", "soon"], "--time needs a number"),
        (["predict", "m.json", "--time", "test(1)"], "no distribution 'test'"),
        (["predict", "m.json", "--time", "gamma()"], "arguments of gamma are a, loc, scale"),
        (["predict", "m.json", "--scale", "A"], "a gene and a factor"),
        (["predict", "m.json", "--activate", "A when B"], "takes no 'when'"),
        (["predict", "m.json", "--at", "1"], "need a treatment"),
        (["compare", "m.json"], "name the gene"),
        (["export", "-o", "graph.txt"], "names no format"),
        (["cure"], "No such command"),
        (["rank", "m.json", "--kill", "A", "--at", "1"], "as in 'A at 0'"),
        (["rank", "m.json", "--start", "A B"], "separate genes with commas"),
        (["predict", "m.json", "--method", "cbn"], "fit it first"),
        (["predict", "m.json", "--observed", "A", "--plot", "a.png"], "has no picture"),
        (["compare", "m.json", "-8p"], "as --gene=-8p"),
        (["compare", "KRAS"], "compare FILE --gene GENE"),
    ],
    ids=str,
)
def test_bad_input_gets_one_line_and_status_2(run, line, arguments, reason):
    result = run(*arguments)
    errors = [text for text in result.err.splitlines() if not text.startswith(("Read ", "No file"))]
    assert (result.status, result.out, len(errors)) == (2, "", 1)
    assert reason in errors[0]


@pytest.mark.parametrize(
    "command", [["rank"], ["export"], ["evaluate", "--truth"], ["show", "--cohort"]]
)
def test_no_command_writes_over_its_input(run, line, command):
    before = Path(line).read_bytes()
    assert "this is an input" in run(*command, line, "-o", Path(line).absolute()).err
    assert Path(line).read_bytes() == before


def test_a_small_effect_is_told_with_enough_digits(run):
    se.write(se.cbn({"A": [], "B": []}, {"A": 1, "B": 1e-6}), "m.json")
    assert "from 0.500001 to 0.5." in run("rank", "m.json", "--targets", "B").out


def modules_after(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()


def test_help_and_small_models_load_little(tmp_path):
    program = "from scm_evam.cli.app import main; assert main({!r}) == 0"
    assert "numpy" not in modules_after(program.format(["--help"]))
    se.write(random_model("omhn", 12, 0), tmp_path / "m.json")
    loaded = modules_after(program.format(["rank", str(tmp_path / "m.json")]))
    assert not {"matplotlib", "networkx", "scipy.stats", "pgmpy", "dowhy"} & set(loaded)


def test_it_runs_where_no_cache_can_be_written_and_says_that_it_compiles(tmp_path):
    # Files in place of the folders stop root too, which permissions would not.
    package = Path(se.__file__).parent
    shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path.parent for path in tmp_path.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    se.write(random_model("mhn", 16, 0), tmp_path / "m.json")
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    command = [sys.executable, "-m", "scm_evam", "rank", "m.json"]
    result = subprocess.run(
        command, cwd=tmp_path, env=os.environ | homes, capture_output=True, text=True
    )
    assert "Best target" in result.stdout, result.stderr
    assert "Compiling for this machine" in result.stderr


def test_evaluate_keeps_its_table_even_with_no_output_named(run):
    study = ["evaluate", "--truth", "nk", "--genes", 4, "-m", "ot", "--workers", 1]
    result = run(*study, "--plot", "scores.svg")
    (table,) = Path().glob("evaluation-*.csv")
    assert len(pd.read_csv(table)) == 5 * 3 * 3
    assert "conditioning" in result.out
    again = run(*study, "--json")
    assert "5 of 5 tasks" in again.err
    assert again.records("method").keys() == {"ot", "frequency", "conditioning"}
    assert list(again.records("method")["ot"]) == list(pd.read_csv(table))


@pytest.mark.usefixtures("no_pictures")
def test_a_report_from_a_cohort_names_its_source_and_its_intervals(run):
    se.sample(se.example("figure1"), 300).to_csv("tumours.csv", index=False)
    assert run("report", "tumours.csv", "-m", "ot", "--bootstrap", 10, "--workers", 1).status == 0
    page = Path("report.html").read_text("utf-8")
    assert "tumours.csv" in page
    assert f"there have {pd.read_csv('tumours.csv').sum(axis=1).mean():.3g} mutations" in page
    assert "A: best in every member" in page
    assert "all 10 resamples" in page
