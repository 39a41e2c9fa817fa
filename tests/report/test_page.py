import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import scm_evam as se
from scm_evam.report.page import write_page
from scm_evam.report.plots.saving import rendered
from tests.support.models import FAMILIES, random_mhn, random_model

ODD = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "$a$ &amp; b",
    "\"'[x]{{7*7}}",
    'a id="b',
]

UNFOLD = "document.querySelectorAll('details').forEach(part => part.open = true)"
CUT_OFF = """[...document.querySelectorAll('html, div, figure, p')]
    .filter(part => part.scrollWidth > part.clientWidth + 1
        || (part.tagName != 'HTML' && part.scrollHeight > part.clientHeight + 9))
    .map(part => part.textContent.trim().slice(-80))"""
TEXT_IN_PICTURES = """[...document.querySelectorAll('svg text')]
    .filter(text => text.checkVisibility())
    .map(text => {
        const scale = text.getScreenCTM();
        return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b);
    })"""
DEAD_LINKS = """[...document.links].map(link => link.hash)
    .filter(hash => document.querySelectorAll(hash).length != 1)"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        options = {
            "executable_path": shutil.which("chromium"),
            "args": ["--disable-background-networking", "--disable-gpu"],
        }
        yield driver.chromium.launch(**options)


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    odd = random_mhn(ODD, np.random.default_rng(0)).with_info(source="<i>file</i>")
    se.write_report(odd, folder / "odd.html")
    se.write_report(se.example().best, folder / "example.html")
    se.write_report(stratified(), folder / "strata.html", by="stage", start="CDKN2A(D)")
    return folder


def stratified():
    """Ten genes with XOR, in seven kinds of patient."""
    genes = se.example().genes[:10]
    parents = {gene: genes[max(n - 2, 0) : n] * (n % 2) for n, gene in enumerate(genes)}
    dag = se.hesbcn(parents, dict.fromkeys(genes, 1), dict.fromkeys(genes[3::2], "XOR"))
    stages = tuple(f"stage {number}" for number in range(7))
    effects = {genes[2]: tuple(np.linspace(-2, 2, 7))}
    strata = tuple((stage,) for stage in stages)
    covariates = se.Covariates((se.Covariate("stage", stages),), strata, (1 / 7,) * 7, effects)
    return se.SCM(dag.mechanisms, covariates=covariates)


def text_of(model, tmp_path, **options):
    se.write_report(model, tmp_path / "page.html", **options)
    return re.sub(r"\s+", " ", re.sub(r"<[^>]+>", " ", (tmp_path / "page.html").read_text("utf-8")))


@pytest.mark.parametrize("name", ["example", "odd", "strata"])
def test_the_page_is_whole_and_legible_and_loads_nothing(browser, reports, name):
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", complaints.append)
    page.goto((reports / f"{name}.html").as_uri())
    page.evaluate(UNFOLD)
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.locator("#answer").bounding_box()["y"] < 250, width
        assert page.evaluate(CUT_OFF) == [], width
        sizes = page.evaluate(TEXT_IN_PICTURES)
        assert len(sizes) > 40 and min(sizes) >= 9, width
    assert (requests, complaints) == ([page.url], [])
    assert page.evaluate(DEAD_LINKS) == []


@pytest.mark.parametrize("name", ["example", "strata"])
def test_printed_as_opened_the_page_has_every_table_and_equation(browser, reports, name):
    page = browser.new_page(viewport={"width": 680, "height": 1000})  # A4, within its margins.
    page.goto((reports / f"{name}.html").as_uri())
    page.emulate_media(media="print")
    parts = page.locator("tr, .equations p, dd")
    assert parts.evaluate_all("parts => parts.every(part => part.checkVisibility())")
    assert page.evaluate(CUT_OFF) == []
    as_opened = len(re.findall(rb"/Type /Page\b", page.pdf()))
    page.evaluate(UNFOLD)
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == as_opened > 3


def test_a_name_in_the_ranking_opens_its_view(browser, reports):
    page = browser.new_page()
    page.goto((reports / "example.html").as_uri())
    link = page.locator("table.ranking").first.locator("a").last
    view = page.locator("details.target").last
    assert link.inner_text() == view.locator("summary strong").inner_text()
    assert not view.locator("table").is_visible()
    link.click()
    view.locator("table").wait_for(timeout=5000)
    assert 0 < view.bounding_box()["y"] < 300


def test_names_stay_text(browser, reports):
    page = browser.new_page()
    page.goto((reports / "odd.html").as_uri())
    assert page.locator("script, img, dd i").count() == 0
    assert sorted(page.locator(".target summary strong").all_text_contents()) == sorted(ODD)
    assert set(page.locator(".graph .on-desktop text").all_text_contents()) >= set(ODD)


def test_figure_1_in_words(tmp_path):
    text = text_of(se.example("figure1"), tmp_path, seed=7)
    parts = [
        "Best target: A. Killing it lowers the mean number of mutations from 1.25 to 0.3",
        "A comes first too",
        "not clinical advice",
        "A +0.350 0.700",
        "fewer tumours with A + C",
        # Given no C, A has 0.15 / 0.65 and D a fifth of that; B keeps 0.3.
        "C 0.900 0.577",
        "X_C = 1[X_A]",
        "Hardest to justify",
        f"Seed 7 Versions scm-evam {se.__version__}",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize("family", [f for f in FAMILIES if f not in ("mhn", "ot", "hypertraps")])
def test_every_family_has_a_report(family, tmp_path):
    model = random_model(family, 4, 0)
    assert re.search(
        rf"tumours\. (Best target: )?{se.rank(model).index[0]}\b", text_of(model, tmp_path)
    )


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        (se.cbn({"A": []}, {"A": 1}), {}, "Killing A lowers"),
        (se.cbn({"A": []}, {"A": 0}), {}, "No target does better"),
        (se.cbn({"A": []}, {"A": 1}).do({"A": 1}), {}, "No target does better"),
        (se.ot({"A": [], "B": []}, {"A": 1, "B": 0.5}), {"focal": "B"}, "fewer tumours with B"),
        (random_model("mhn", 3, 0), {"start": "A"}, "Killing A eliminates this tumour"),
        (random_model("cbn", 3, 0).intervene(se.Kill("A"), at=1), {}, "kill A at 1"),
        (se.cbn({"A": []}, {"A": 1}), {"time": 1}, "from 0.6321 to 0"),
        (se.reversible(random_model("mhn", 3, 0), {"A": 1}), {"time": "stationary"}, "long run"),
        (se.landscape({"WT": 1, "A": 1.3, "B": 1.02, "A, B": 1.33}, 9), {}, "with A ahead"),
        (random_model("ot", 60, 0), {}, "24 of the 60 targets"),
    ],
)
def test_unusual_models(model, options, expected, tmp_path):
    assert expected in text_of(model, tmp_path, **options)


def test_another_models_ranking_is_refused(tmp_path):
    model = se.example("figure1")
    alike = se.ot({gene: [] for gene in model.genes}, dict.fromkeys(model.genes, 0.5))
    treated = model.intervene(se.Scale("A", 0.5))
    for other in (se.rank(alike), se.rank(treated), se.rank(model, "wild_type")):
        with pytest.raises(se.InputError, match="must be this model's"):
            se.write_report(model, tmp_path / "page.html", ranking=other)


def test_a_bootstrap_stands_in_for_the_ranking_of_its_fit(tmp_path):
    cohort = se.sample(se.example("figure1"), 200)
    ranking = se.bootstrap(cohort, "ot", n=5, workers=1)
    assert "all 5 resamples" in text_of(se.fit(cohort, "ot"), tmp_path, ranking=ranking)
    with pytest.raises(se.InputError, match="must be this model's"):
        text_of(se.fit(cohort[:100], "ot"), tmp_path, ranking=ranking)


def test_threads_leave_matplotlibs_settings_as_they_were(monkeypatch):
    first_is_saving, before = threading.Event(), dict.copy(matplotlib.rcParams)

    def slowly(figure, *arguments, **options):
        # Unhindered, the second thread would begin during the first, and end after it.
        seconds = 0.6 if first_is_saving.is_set() else 0.3
        first_is_saving.set()
        time.sleep(seconds)

    monkeypatch.setattr(Figure, "savefig", slowly)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(rendered, Figure().subplots, "svg")
        assert first_is_saving.wait(30)
        second = pool.submit(rendered, Figure().subplots, "svg")
    assert (first.result(), second.result()) == (b"", b"")
    assert dict.copy(matplotlib.rcParams) == before


def test_the_same_input_gives_the_same_file(reports, tmp_path):
    se.write_report(se.example().best, tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == (reports / "example.html").read_bytes()


def test_a_fit_to_trees_counts_its_patients_and_is_set_beside_them(tmp_path):
    trees = se.sample_trees(random_model("mhn", 3, 0), 60)
    write_page(se.analyse(trees, fitting=se.Fitting("mhn")), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert (
        f"trees of {sum(bool(tree.drivers) for tree in trees)} patients" in page
        and "one lineage" in page
    )
    assert "A → B" in page
