"""What the report says, and that its parts agree. No picture is drawn here."""

import html
import re

import numpy as np
import pytest

import scm_evam as se
from scm_evam.cli.app import main
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.modularity import TITLES
from scm_evam.report import findings, glossary, page
from scm_evam.workflow.competition import Competition
from tests.support.models import FAMILIES, random_model
from tests.support.verdicts import apart

CHAIN = se.cbn({"A": [], "B": ["A"], "C": [], "D": ["C"]}, {"A": 1, "B": 3, "C": 1, "D": 2})


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    for name in ("inline", "inline_both"):
        monkeypatch.setattr(page, name, lambda plot: "")


@pytest.fixture
def written(tmp_path):
    def written(model, **options):
        se.write_report(model, tmp_path / "page.html", **options)
        return (tmp_path / "page.html").read_text("utf-8")

    return written


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def top(markup):
    return plain(markup[markup.index("<body>") : markup.index("<nav>")])


def section(markup, name):
    return plain(markup.partition(f'<h2 id="{name}">')[2].partition("<h2")[0])


def fitted(model, converged=True, **details):
    return model.with_info(
        fit=FitRecord("cbn", 0, 123, {}, -1.0, converged, details=details).as_info()
    )


def test_the_title_names_the_cohort_and_the_inputs_have_every_option(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    se.sample(se.example("figure1"), 1200).to_csv("lungs.csv", index=False)
    assert main(["report", str(tmp_path / "lungs.csv"), "--top", "3", "-m", "ot"]) == 0
    markup = (tmp_path / "report.html").read_text("utf-8")
    assert "<title>Which gene should we target? lungs.csv</title>" in markup
    assert "OT of 3 genes, fitted to 1,200 samples. Best target: A." in top(markup)
    assert "scm-evam report lungs.csv --top 3 --method ot" in section(markup, "inputs")
    assert str(tmp_path) not in markup
    assert main(["fit", "lungs.csv", "-m", "ot", "-o", "saved.json"]) == 0
    assert main(["report", "saved.json"]) == 0
    assert "target? lungs.csv" in top((tmp_path / "report.html").read_text("utf-8"))


def test_the_top_says_what_stands_behind_the_model(written):
    assert "No cohort came with it" in top(written(CHAIN))
    assert "checked against 200 samples" in top(written(CHAIN, cohort=se.sample(CHAIN, 200)))
    details = {"data": "a phylogeny of 9 samples", "lineage": True, "inferred_ancestors": True}
    text = top(written(fitted(CHAIN, converged=False, **details)))
    for words in ("a phylogeny of 9 samples", "were inferred", "one lineage", "did not converge"):
        assert words in text


def test_draws_that_have_not_converged_are_a_warning_at_the_top(written):
    rates = np.random.default_rng(0).uniform(1, 2, 40)
    draws = [apart(A=rate, B=1, C=1 if n < 20 else 9) for n, rate in enumerate(rates)]
    posterior = se.Ensemble(draws, info={"uncertainty": "posterior"})
    assert "have not converged" in top(written(posterior))
    # By the focal gene A, the targets change nothing in any draw, so only other aims show it.
    assert "have not converged" in top(written(posterior, objective="carries", focal="A"))


def test_a_model_that_is_sampled_before_anything_happens_says_so(written):
    assert "before any mutation" in top(written(apart(A=0.01, B=0.02)))
    assert "before any mutation" not in top(written(apart(A=0.01, B=0.02), time=100))


def test_two_aims_with_two_winners_are_reconciled(written):
    # A is the quicker first step, but B opens the way to three more.
    parents = {"A": [], "B": []} | {gene: ["B"] for gene in "CDE"}
    markup = written(se.cbn(parents, {"A": 2, "B": 1} | dict.fromkeys("CDE", 5)))
    assert plain(markup).count("Best target") == 1
    assert "Best target: B." in top(markup)
    assert "with no mutation, A comes first. So the choice depends on the aim." in top(markup)


def test_the_page_leads_with_the_objective_that_was_asked_for(written):
    markup = written(CHAIN, objective="carries", focal="B")
    assert "Best target: A. Killing it lowers the share of tumours with B" in top(markup)
    assert "If the aim is fewer mutations" in top(markup)
    assert "mean number of subclones" in top(written(CHAIN, objective="subclones"))


@pytest.mark.parametrize(("family", "genes"), [("mhn", 4), ("cbn", 17), ("mhn", 30)])
def test_the_rows_of_a_view_add_up_to_its_heading_which_is_the_rankings(tmp_path, family, genes):
    model = random_model(family, genes, 0)
    analysis = se.analyse(model, computation=se.Computation(n=2000))
    page.write_page(analysis, path := tmp_path / "page.html")
    views = re.findall(r'<details class="target".*?</details>', path.read_text("utf-8"), re.DOTALL)
    assert len(views) == min(genes, 24)
    for view in views:
        name, heading = re.search(r"<strong>(\w+)</strong>.*; (\S+) mutations", view).groups()
        *rows, total = map(float, re.findall(r'<td class="change">(.*?)</td>', view))
        assert float(heading) == total == pytest.approx(sum(rows), abs=0.0005 * len(rows))
        assert total == pytest.approx(analysis.ranking.table["effect"][name], abs=0.00051)
        assert len(rows) == genes or f"the other {genes - len(rows) + 1} genes" in view


def test_conditioning_is_about_the_best_target_and_names_its_own_mistake(written):
    # Tumours that lack the quick B are the youngest, though B leads to nothing.
    model = se.cbn({"A": [], "B": [], "C": ["A"]}, {"A": 1, "B": 5, "C": 9})
    text = section(written(model), "conditioning")
    # Given no A, sampling comes at the rate 2, so B has 5/7; after a kill it has 5/6.
    assert "tumours that lack A have 0.714 mutations on average, and killing it gives 0.833" in text
    assert "would wrongly put B first" in text


def test_for_one_patient_the_page_tells_what_comes_next_and_what_to_block(written):
    markup = written(se.Ensemble([CHAIN] * 3), start="A")
    text = top(markup)
    assert text.index("B (75%) and C (25%)") < text.index("Best gene to block: C.")
    assert text.index("Best gene to block") < text.index("eliminates this tumour by definition")
    assert "tumours with no mutation" not in plain(markup)
    assert re.findall(r"<summary><strong>(\w+)", markup) == ["C", "B", "D"]
    assert "tumours that lack C" in plain(markup)
    assert "cannot produce" not in text


@pytest.mark.parametrize("rates", [{"B": 3, "C": 1}, {"B": 1, "C": 1}])
def test_neither_a_patients_own_genes_nor_a_tie_make_conditioning_disagree(written, rates):
    # Of independent genes, the quickest is both the best to kill and the most telling to lack.
    text = section(written(apart(A=1, **rates), start="A"), "conditioning")
    assert "happens to agree with the ranking" in text


@pytest.mark.parametrize(
    ("model", "remark"),
    [
        (CHAIN, "The model cannot produce a tumour with just B."),
        (se.Ensemble([CHAIN, apart(A=1, B=1, C=1, D=1)], [3, 1]), "75% of the ensemble cannot"),
    ],
)
def test_a_start_that_cannot_occur_gets_a_remark(model, remark, written, tmp_path, capsys):
    assert remark in top(written(model, start="B"))
    se.write(model, tmp_path / "m.json")
    for options in ([], ["--json"]):
        assert main(["rank", str(tmp_path / "m.json"), "--start", "B", *options]) == 0
        assert remark in "".join(capsys.readouterr())


def test_a_patient_with_every_gene_has_nothing_to_block(written):
    text = top(written(CHAIN, start="A, B, C, D"))
    assert "can gain no further mutation" in text and "no gene left to block" in text


def test_a_reversible_model_shows_its_losses_and_says_what_is_left_out(written):
    text = plain(written(se.reversible(CHAIN, {"A": 0.3})))
    assert "r_A(x) = 0.3" in text and "The rate at which the alteration of A reverts" in text
    assert "No paths are drawn, since alterations that revert" in text


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_and_every_symbol_is_explained(family):
    assert TITLES[family] in glossary.TERMS
    equations = random_model(family, 4, 0).equations()
    explained = " ".join(glossary.symbols_in(equations))
    used = set(re.findall(r"\b([A-Za-z])_", equations))
    assert {letter for letter in used if not re.search(rf"\b{letter}(_|\b)", explained)} == set()


def test_the_words_are_those_that_the_page_uses(written):
    parents = {"del": [], "B": [], "C": ["del", "B"]}
    markup = written(se.hesbcn(parents, dict.fromkeys(parents, 1), {"C": "XOR"}))
    text = section(markup, "words")
    assert "H-ESBCN Hidden" in text and "exactly one" in text and "Mutual hazard" not in text
    assert "it is the cells with the deletion that die" in text and "its loss" not in plain(markup)


def test_for_one_patient_a_reversible_model_says_why_nothing_comes_next(written):
    text = plain(written(se.reversible(CHAIN, {"A": 0.3}), start="A"))
    assert "What comes next is left out" in text and "Best gene to block" in text


def test_a_treatment_that_ends_the_tumour_leaves_nothing_to_choose(written):
    text = top(written(CHAIN.intervene(se.Kill("A")), start="A"))
    assert "The given treatment alone eliminates this tumour." in text


@pytest.mark.parametrize(
    ("leaders", "overtaking", "words", "is_a_warning"),
    [
        (("A",), (), "still among the contenders, with A ahead", False),
        (("B", "A"), (), "cannot tell B and A apart", False),
        (("B",), ("B",), "the answer changes: B would beat A.", True),
    ],
)
def test_the_page_says_whether_the_contenders_stay_when_clones_compete(
    written, monkeypatch, leaders, overtaking, words, is_a_warning
):
    found = Competition(se.Population(), 100, 1.2, 3000, ("A",), ("A", "B"), leaders, overtaking)
    monkeypatch.setattr(findings, "under_competition", lambda *_: found)
    markup = written(se.to_landscape(apart(A=3, B=1)))
    assert words in section(markup, "modularity")
    assert (words in top(markup)) == is_a_warning
