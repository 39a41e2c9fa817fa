import html
import re
from pathlib import Path

import pytest

import scm_evam as se
from scm_evam.analysis.results import Ranking
from scm_evam.report.verdict import verdict
from scm_evam.workflow import analysing, loading, modelling
from tests.support.verdicts import DOUBT, apart, disagreeing, doubted

MEMBERS, BEST = "all 2 members", "best model (CBN)"


@pytest.fixture
def given(monkeypatch):
    return lambda model: monkeypatch.setattr(
        loading, "read_model_or_cohort", lambda *_, **__: model
    )


@pytest.mark.parametrize(
    ("command", "source"),
    [
        ("rank --plot a.svg", MEMBERS),
        ("rank --kill B --json", MEMBERS),
        ("predict --kill B --at 1 --plot a.svg", MEMBERS),
        ("predict --hitting -o a.csv", MEMBERS),
        ("predict --observed A,B --kill A", MEMBERS),
        ("compare A --scale B=2 --plot a.svg", MEMBERS),
        ("rank --adaptive --plot a.svg", BEST),
        ("show --kill B --plot a.svg", BEST),
        ("export --kill B", BEST),
        ("export --to xmlbif", BEST),
    ],
)
def test_every_command_says_what_of_an_ensemble_it_used(run, given, command, source):
    given(disagreeing())
    name, *options = command.split()
    result = run(name, "m.json", *options)
    assert result.status == 0, result.err
    assert source in result.out + result.err
    if "--plot" in options:
        assert source in html.unescape(Path("a.svg").read_text("utf-8"))


def test_numbers_are_means_over_the_members(run, given):
    given(se.Ensemble([apart(A=1, B=1), apart(A=3, B=1)], [3, 1]))
    genes = run("predict", "m.json", "--by-gene", "--json").records("gene")
    assert genes["A"]["frequency"] == pytest.approx(3 / 4 * 1 / 2 + 1 / 4 * 3 / 4)
    hits = run("predict", "m.json", "--hitting", "--json").records("genotype")
    assert hits["B"]["hitting probability"] == pytest.approx(3 / 4 * 1 / 2 + 1 / 4 * 1 / 4)


@pytest.mark.parametrize("model", [disagreeing(), doubted(apart(A=3, B=1))])
@pytest.mark.usefixtures("no_pictures")
def test_the_terminal_the_plot_and_the_report_give_one_verdict(run, given, model):
    def plain(text):
        return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", text)).split())

    given(model)
    sentences = verdict(Ranking.from_frame(se.rank(model)))
    expected = " ".join(sentences)
    assert expected in plain(run("rank", "m.json", "--plot", "a.svg").out)
    assert expected in plain(Path("a.svg").read_text("utf-8"))
    assert run("report", "m.json").status == 0
    top = plain(Path("report.html").read_text("utf-8").partition("<nav>")[0])
    assert all(sentence in top for sentence in sentences)


@pytest.mark.parametrize("command", ["rank", "predict"])
def test_a_doubt_is_told_beside_records(run, given, command):
    given(doubted(apart(A=3, B=1)))
    assert DOUBT in run(command, "m.json", "--json").err


@pytest.mark.usefixtures("no_pictures")
def test_a_report_fits_once_and_ranks_once_by_mutations(run, monkeypatch):
    from scm_evam.report import findings

    calls = []

    def count(module, name, label):
        function = getattr(module, name)

        def counted(*arguments, **options):
            calls.append(label(*arguments))
            return function(*arguments, **options)

        monkeypatch.setattr(module, name, counted)

    count(modelling, "_fitted", lambda *_: "fit")
    for module in (analysing, findings):
        count(module, "rank_targets", lambda model, question, _: question.objective)
    result = run("report", "--example", "figure1", "-m", "ot", "--bootstrap", 3, "--workers", 1)
    assert result.status == 0, result.err
    assert calls == ["fit", "mutations", "wild_type", "carries"]


def test_fit_shows_the_candidates_and_whose_equations_these_are(run):
    se.sample(se.example("figure1"), 100).to_csv("c.csv", index=False)
    fit = "fit", "c.csv", "-m", "auto", "--option", "members=4"
    first = run(*fit, "--json").records("method")["auto"]["candidates"][0]
    out = run(*fit).out
    assert re.search(rf"{first['name']} +{first['weight']:.4f} +{first['held_out']:.4f}", out)
    assert "come from the ensemble's best model" in out
