"""Inputs that must not be lost, and outputs that cannot be written."""

import io
import json
import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import psutil
import pytest

import scm_evam as se
from scm_evam.analysis import comparison
from scm_evam.cli import predict, rankings
from scm_evam.model.errors import Message, Parameter
from scm_evam.workflow import modelling
from tests.support.models import random_model
from tests.support.verdicts import apart

PROGRAM = f"{sys.executable} -m scm_evam"
GENES = ["TGFβ", "é", "基因"]


def shell(command, **environment):
    return subprocess.run(
        command, shell=True, capture_output=True, env=os.environ | environment, timeout=120
    )


def test_a_truth_named_in_the_settings_is_kept_and_no_work_begins(run):
    Path("truth.csv").write_text('genotype,fitness\nWT,1\nA,1.1\nB,1.2\n"A, B",1.3\n')
    Path("study.toml").write_text('truths = ["truth.csv"]\nreplicates = 1\nmethods = ["ot"]\n')
    before = Path("truth.csv").read_bytes()
    assert "this is an input" in run("evaluate", "study.toml", "-o", "truth.csv").err
    assert Path("truth.csv").read_bytes() == before
    assert not Path("truth.csv.tasks").exists()


@pytest.mark.parametrize(
    "command",
    ["rank -o link.csv", "predict --plot link.png", "report -o link.html", "fit -o link.json"],
)
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_under_another_name_is_refused_before_the_fit(run, monkeypatch, command, link):
    se.sample(se.example("figure1"), 50).to_csv("cohort.csv", index=False)
    link("cohort.csv", command.split()[-1])
    monkeypatch.setattr(modelling, "fit_cohort", None)
    result = run(*command.split(), "cohort.csv")
    assert (result.status, "this is an input" in result.err) == (2, True)


def test_a_file_read_from_beside_another_is_kept(run):
    Path("m.poset").write_text("2\n1 2\n0\n")
    Path("m.lambda").write_text("1\n2\n3\n")
    Path("out.csv").symlink_to("m.lambda")
    assert "this is an input" in run("rank", "m.poset", "-o", "out.csv").err
    assert Path("m.lambda").read_text() == "1\n2\n3\n"


@pytest.mark.parametrize(
    "command",
    ["rank {}.csv", "rank -o {}.csv", "report -o {}.html", "compare {}", "evaluate --truth {}"],
)
def test_an_over_long_name_gets_one_line(run, command):
    result = run(*command.format("x" * 300).split())
    assert (result.status, result.err.count("\n")) == (2, 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize(
    "command",
    [
        "rank --example figure1 > /dev/full",
        "export --example figure1 > /dev/full",
        "--help > /dev/full",
        "rank --example figure1 --json >&-",
        "predict --json | head -c 1",
    ],
)
def test_an_output_that_cannot_be_written_gets_one_line(command):
    lines = shell(f"{PROGRAM} {command}").stderr.decode().splitlines()
    (line,) = (line for line in lines if not line.startswith(("No file given", "Compiling")))
    assert line.startswith("error: ")


def test_notes_never_stray_into_the_result():
    for redirection in ("2>&-", "2> /dev/full"):
        result = shell(f"{PROGRAM} rank --example figure1 --json {redirection}")
        assert (result.returncode, json.loads(result.stdout)[0]["target"]) == (0, "A")


def test_any_encoding_gives_readable_text_and_valid_documents(run):
    se.write(apart(**dict.fromkeys(GENES, 1)), "m.json")

    def printed(command, encoding):
        with redirect_stdout(io.TextIOWrapper(written := io.BytesIO(), encoding)):
            assert run(*command.split()).status == 0
            return written.getvalue()

    assert "integral_0^t q_g(X_s) ds >= E_g" in printed("show m.json", "ascii").decode("ascii")
    table = printed("rank m.json", "cp1252").decode("cp1252")
    assert "TGFbeta" in table and "é" in table and r"\u57fa\u56e0" in table
    assert b"--objective" in shell(f"{PROGRAM} rank --help", PYTHONIOENCODING="ascii").stdout
    records = json.loads(printed("rank m.json --json", "cp1252").decode("cp1252"))
    assert [record["target"] for record in records[:3]] == GENES
    graph = ElementTree.fromstring(printed("export m.json --to graphml", "cp1252"))
    assert [node.get("id") for node in graph.findall(".//{*}node")] == GENES
    assert printed("export m.json --to json", "cp1252").isascii()


@pytest.mark.parametrize("command", ["predict", "rank --adaptive"])
def test_a_table_of_too_many_genotypes_is_cut_and_says_so(run, monkeypatch, command):
    se.write(random_model("mhn", 6, 0), "m.json")
    run(*command.split(), "m.json", "-o", "all.csv")
    whole = pd.read_csv("all.csv")
    monkeypatch.setattr(comparison, "MOST_ROWS", 20)
    for module in (predict, rankings):
        monkeypatch.setattr(module, "ROWS_KEPT", 5)
    result = run(*command.split(), "m.json", "--json")
    assert "too many genotypes" in result.err
    assert list(result.records("genotype")) == list(
        whole.nlargest(5, whole.columns[-1])["genotype"]
    )


def test_parameters_are_spelt_as_flags_and_users_text_is_left_alone(run, capsys):
    assert "'top=3'" in run("rank", "--targets", "top=3").err
    advice = Message(Parameter("step_weights"), " or ", Parameter("errors", "free"))
    logging.getLogger("scm_evam.any").info(Message("100%: ", advice))
    logging.getLogger("scm_evam.any").info("%s; %s", Parameter("scale", 2), "seed=1")
    assert capsys.readouterr().err.splitlines() == [
        "100%: --step-weights or --option errors=free",
        "--rate-scale 2; seed=1",
    ]


def test_sigterm_stops_the_workers_without_a_word(tmp_path):
    study = (
        "evaluate --truth cbn --genes 3 --samples 20 -m ot --replicates 9000 --workers 2 -o out.csv"
    )
    command = [*PROGRAM.split(), *study.split()]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while len(list(tmp_path.glob("out.csv.tasks/*.json"))) < 3:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        children = psutil.Process(process.pid).children()
        process.terminate()
        # The workers share this pipe, so it closes only when they have ended.
        errors = process.communicate(timeout=30)[1]
    assert len(children) >= 2
    assert (process.returncode, errors) == (128 + signal.SIGTERM, "")
