import json
import math
import shlex
import shutil
import socket
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scm_evam as se
from scm_evam.app.reading_options import FIELDS, ROLES, as_options, spelt
from scm_evam.cli.app import main
from scm_evam.cli.program import with_flags
from scm_evam.files.options import Options
from scm_evam.model.errors import Message, Parameter
from scm_evam.workflow.bundles import Bundle, checked_upload
from scm_evam.workflow.contents import contents_of
from scm_evam.workflow.drawing import Drawing
from scm_evam.workflow.request import Request
from scm_evam.workflow.trials import Trial, Trials

STUDY = Path(__file__).parents[2] / "examples/data/study"
TEXTS = {
    "cohort": "id,A,B\n" + "".join(f"s{k},{k % 2},{int(k % 4 == 1)}\n" for k in range(40)),
    "clinical": "id,old,stage,time,status\n"
    + "".join(f"s{k},{k % 2},{'ab'[k % 3 > 0]},{k + 1},{int(k % 5 > 0)}\n" for k in range(40)),
    "newick": "((s1:1,s2:1):1,(s3:1,s5:2):1);",
    "trees": "patient,clone,parent,genes\np,1,,A\np,2,1,B\nq,1,,A\n",
    "model": "From,To,lambda\nRoot,A,2\nA,B,0.5\n",
    "scite": "digraph G {\nRoot -> A;\nA -> B;\n}\n",
}


def bundle_of(folder, files):
    for name, (text, _) in files.items():
        (folder / name).write_text(TEXTS[text])
    return Bundle(folder).guessed()


def assert_repeats(request, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    assert main([*shlex.split(request.command())[1:], "--json"]) == 0, capsys.readouterr().err
    analysis = request.analysed()
    table = analysis.by_stratum.to_frame() if request.by else analysis.ranking.table
    repeated = [row["value"] for row in json.loads(capsys.readouterr().out)]
    assert repeated == pytest.approx(list(table["value"]))


@pytest.mark.parametrize(
    "files",
    [
        {"-a b.csv": ("cohort", "main"), "patients.csv": ("clinical", "clinical")},
        {"t.txt": ("newick", "main"), "s.csv": ("cohort", "tips")},
        {"m.csv": ("model", "main"), "s.csv": ("cohort", "cohort")},
        {"t.csv": ("trees", "main"), "s.csv": ("cohort", "others")},
        {"p.gv": ("scite", "folder"), "q.gv": ("scite", "folder")},
        {"later.csv": ("cohort", "main"), "ancestor.csv": ("cohort", "before")},
    ],
)
def test_files_get_their_roles_and_the_command_repeats_them(files, tmp_path, monkeypatch, capsys):
    bundle = bundle_of(tmp_path, files)
    assert bundle.roles == {name: role for name, (_, role) in files.items()}
    request = bundle.request({})
    assert contents_of(request).genes == ("A", "B")
    if "before" not in request.reading:  # Nothing is gained between those pairs.
        method = None if "m.csv" in files else "mhn"
        assert_repeats(replace(request, method=method), tmp_path, monkeypatch, capsys)


def test_a_file_that_comes_later_can_be_the_main_one(tmp_path):
    alone = bundle_of(tmp_path, {"s.csv": ("cohort", "main")})
    (tmp_path / "t.nwk").write_text(TEXTS["newick"])
    both = alone.guessed()
    assert both.roles == {"s.csv": "tips", "t.nwk": "main"}
    with pytest.raises(se.InputError, match="cannot play the same part"):
        both.with_role("s.csv", "main").request({})


def test_a_clinical_table_offers_its_strata_and_its_survival(tmp_path):
    files = {"a.csv": ("cohort", "main"), "patients.csv": ("clinical", "clinical")}
    contents = contents_of(bundle_of(tmp_path, files).request({}))
    assert (contents.covariates, contents.survivals) == (("old", "stage"), ("time,status",))


def test_the_command_repeats_a_zipped_study_by_stratum(tmp_path, monkeypatch, capsys):
    archive = Path(shutil.make_archive(tmp_path / "my lung", "gztar", STUDY))
    request = Request(archive, as_options({"genes": "KRAS, TP53,", "all_samples": True}))
    contents = contents_of(request)
    assert contents.survivals == ("OS",)
    asked = replace(request, by=contents.covariates[0], survival="OS", method="mhn")
    assert_repeats(asked, tmp_path, monkeypatch, capsys)


def test_the_command_repeats_an_example(tmp_path, monkeypatch, capsys):
    request = Request("figure1", objective="carries", focal=("C", "D"), size=2)
    assert_repeats(request, tmp_path, monkeypatch, capsys)


@given(st.text("a '\"$`\\;*~#!\n()-é", min_size=1))
def test_a_shell_takes_any_name_as_it_is(name):
    command = (
        Request(Path(f"{name}.csv"), by=name).command().replace("scm-evam", "printf '%s\\0'", 1)
    )
    _, file, *option, _ = subprocess.check_output(["sh", "-c", command], text=True).split("\0")
    assert not file.startswith(("-", "~")) and Path(file) == Path(f"{name}.csv")
    assert option == ([f"--by={name}"] if name.startswith("-") else ["--by", name])


def test_every_field_and_file_has_an_option_and_a_flag():
    files = ROLES.keys() - {"main", "folder", "beside", "others", "clinical"}
    assert {*FIELDS, *files} <= {field.name for field in fields(Options)}
    for name in (*FIELDS, *files, "others"):
        assert not with_flags(Parameter(name)).startswith("--option")


def test_a_message_names_the_field_of_the_form():
    message = Message("keep fewer with ", Parameter("top", 12))
    assert spelt(message) == "keep fewer with “Only the most frequent genes: 12”"
    assert with_flags(Parameter("drop_tips", True)) == "--drop-tips"
    with pytest.raises(se.InputError, match="needs a whole number, not 'ten'"):
        as_options({"top": "ten"})


def test_an_uploads_name_has_no_folder():
    assert {checked_upload(name, 1) for name in ("../../a", "/a", "..\\a", "C:a")} == {"a"}
    for name in ("..", "a/", "a\0", "a" * 300):
        with pytest.raises(se.InputError, match="rename it"):
            checked_upload(name, 1)


def test_a_drawing_is_the_model_that_it_shows():
    drawing = Drawing({"A": 1, "B": 0.5}).toggled(("A", "B"))
    # B comes first, or A does and B follows at 3 times its rate.
    assert se.probability(drawing.model(), {"B": 1}) == pytest.approx(0.2 + 0.4 * 0.6)
    either = replace(drawing.with_gene("C").toggled(("C", "B")), needs=True, relations={"B": "OR"})
    assert se.probability(either.model(), {"B": 1}) == pytest.approx(2 / 3 * 1 / 3)
    assert either.without_gene("A").arrows.keys() == {("C", "B")}
    assert not drawing.toggled(("A", "B")).arrows
    with pytest.raises(se.InputError, match="cycle"):
        either.toggled(("B", "A")).model()
    with pytest.raises(se.InputError, match="the rate of 'A' must be"):
        Drawing({"A": -1}).model()


@pytest.mark.parametrize(
    ("trial", "share", "extinct"),
    [
        (Trial("A", "slow", 0.75), 0.2, 0),
        (Trial("A", "inactivate", 0.5), 0.25, 0),
        (Trial("A", "kill", 1, 1), (1 - math.exp(-1)) ** 2 / 2, math.exp(-1) - math.exp(-2)),
    ],
)
def test_trials_have_their_closed_forms(trial, share, extinct):
    trials = Trials(se.cbn({"A": [], "B": []}, {"A": 1, "B": 1}))
    for method, slack in (("simulate", 0.015), ("auto", 1e-9)):
        outcome = trials.outcome(trial, method)
        assert (outcome.draws is None) == (method == "auto")
        assert outcome.shares["treated"]["A"] == pytest.approx(share, abs=slack)
        assert outcome.shares["conditioned"]["B"] == pytest.approx(1 / 3, abs=slack)
        assert outcome.extinct == pytest.approx(extinct, abs=slack)


def test_only_a_slow_trial_gets_a_first_look():
    trials = Trials(se.example())
    assert trials.methods(Trial("PTEN(M)")) == ("auto",)
    assert trials.methods(Trial("PTEN(M)", at=0.5)) == ("simulate", "auto")


def test_a_port_in_use_and_a_missing_extra_get_one_line(capsys, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["app", "--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert capsys.readouterr().err.endswith("in use; choose another with --port\n")
    monkeypatch.setitem(sys.modules, "shiny", None)
    assert main(["app"]) == 2
    assert capsys.readouterr().err == "error: the app needs Shiny: pip install 'scm-evam[app]'\n"


def test_a_new_question_takes_the_earlier_fit_and_gives_the_commands_answer(tmp_path, monkeypatch):
    files = {"a.csv": ("cohort", "main"), "patients.csv": ("clinical", "clinical")}
    first = replace(bundle_of(tmp_path, files).request({}), method="mhn", adjust=("stage",))
    later = replace(first, adjust=(), by="stage", survival="time,status")
    assert later.fit == first.fit
    for change in ({"by": "old"}, {"method": "omhn"}, {"reading": {"top": 1}}):
        assert replace(later, **change).fit != first.fit
    earlier, fresh = first.analysed(), later.analysed()
    monkeypatch.setattr("scm_evam.workflow.modelling.fit_cohort", None)
    again = later.analysed(earlier)
    assert again.by_stratum.to_frame().equals(fresh.by_stratum.to_frame())
    assert again.ranking.objective == "survival" and again.summary == fresh.summary
