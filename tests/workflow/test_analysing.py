import pytest

import scm_evam as se
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.question import Question
from scm_evam.engine.machine import Cancelled
from scm_evam.fitting import uncertainty
from scm_evam.model.interventions import Scheduled
from scm_evam.workflow import modelling
from scm_evam.workflow.analysing import analyse
from scm_evam.workflow.modelling import Fitting

APART = se.cbn({"A": [], "B": [], "C": []}, {"A": 1, "B": 3, "C": 0.25})
COHORT = se.sample(se.example("figure1"), 300)


@pytest.fixture
def fits(monkeypatch):
    """The method and the options of each fit."""
    seen, fit_cohort = [], modelling.fit_cohort

    def recorded(cohort, method, seed, options):
        seen.append((method, options))
        return fit_cohort(cohort, "ot", seed, {})

    monkeypatch.setattr(modelling, "fit_cohort", recorded)
    monkeypatch.setattr(uncertainty, "fit_cohort", recorded)
    return seen


def test_a_file_is_read_treated_and_ranked(tmp_path):
    se.write(APART, tmp_path / "m.json")
    treatment = [se.Scale("A", 4), Scheduled(se.Kill("C"))]
    table = analyse(tmp_path / "m.json", treatment=treatment).ranking.table
    expected = {"A": -4 / 5, "B": -3 / 4, "C": 0, "(none)": 0}
    assert table["effect"].to_dict() == pytest.approx({t: expected[t] for t in table.index})


def test_the_family_and_the_mode_are_apart(tmp_path):
    COHORT.to_csv(tmp_path / "tumours.csv", index=False)
    analysis = analyse(
        tmp_path / "tumours.csv",
        reading={"top": 3},
        fitting=Fitting("ot"),
        computation=Computation("simulate", 2000),
    )
    assert (analysis.model.family, analysis.model.genes) == ("ot", ("A", "B", "C"))
    assert analysis.ranking.draws == 2000
    assert "tumours.csv" in analysis.model.info["source"]


def test_options_with_no_method_are_those_of_mhn(fits, monkeypatch):
    monkeypatch.setattr(modelling, "DEFAULT_METHOD", "cbn")
    analyse(COHORT)
    analyse(COHORT, fitting=Fitting(options={"penalty": 0.1}, workers=2))
    assert fits == [("cbn", {}), ("mhn", {"penalty": 0.1})]


def test_a_method_that_has_members_and_workers_gets_them(fits):
    analyse(COHORT, fitting=Fitting(workers=2))
    analyse(COHORT, fitting=Fitting(bootstrap=7, workers=2))
    shared = {"members": 7, "workers": 2, "scheduler": None}
    assert fits == [("auto", {"workers": 2}), ("auto", shared)]


def test_any_other_method_is_refitted_and_then_treated():
    fitting = Fitting("ot", bootstrap=5, workers=1)
    analysis = analyse(COHORT, fitting=fitting, treatment=[se.Kill("A")])
    assert (analysis.ranking.replicates, analysis.ranking.contenders) == (5, ("B",))


@pytest.mark.parametrize(
    "options",
    [
        {"question": Question(targets="A, a")},
        {"question": Question(start="a")},
        {"treatment": [se.Chance(se.Kill("a"), 0.5)]},
    ],
)
def test_a_misspelt_gene_is_refused_before_the_fit(fits, options):
    with pytest.raises(se.InputError, match="did you mean 'A'"):
        analyse(COHORT, **options)
    assert fits == []


def test_progress_is_told_and_can_cancel():
    steps = []

    def watch(what, done, total):
        steps.append((what, done, total))
        if (what, done) == ("Refitting", 2):
            raise Cancelled

    analyse(APART, progress=watch)
    assert steps[:3] == [("Reading", 0, 3), ("Modelling", 1, 3), ("Ranking", 2, 3)]
    with pytest.raises(Cancelled):
        analyse(COHORT, fitting=Fitting("ot", bootstrap=50, workers=1), progress=watch)
    assert steps[-1] == ("Refitting", 2, 50)


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        (APART, {"fitting": Fitting("ot")}, "needs a cohort"),
        (COHORT, {"reading": {"top": 2}}, "only to a file"),
        (APART, {"question": "wild_type"}, "expected a Question"),
        ([[0, 1]], {}, "not list"),
    ],
)
def test_what_has_no_meaning_is_refused(source, options, reason):
    with pytest.raises(se.InputError, match=reason):
        analyse(source, **options)
