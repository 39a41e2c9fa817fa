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
from scm_evam.report.plots.saving import rendered
from tests.support.models import FAMILIES, random_mhn, random_model

ODD = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "$a$ &amp; b",
    "\"'[x]{{7*7}}",
    'a id="b',
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        options = {
            "executable_path": shutil.which("chromium"),
            "args": ["--disable-background-networking"],
        }
        yield driver.chromium.launch(**options)


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    odd = random_mhn(ODD, np.random.default_rng(0)).with_info(source="<i>file</i>")
    se.write_report(odd, folder / "odd.html")
    se.write_report(se.example().best, folder / "example.html")
    return folder


def text_of(model, tmp_path, **options):
    se.write_report(model, tmp_path / "page.html", **options)
    return re.sub(r"\s+", " ", re.sub(r"<[^>]+>", " ", (tmp_path / "page.html").read_text("utf-8")))


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("name", ["example", "odd"])
def test_the_page_fits_the_screen_and_loads_nothing(browser, reports, name, width):
    page, requests, complaints = browser.new_page(viewport={"width": width, "height": 740}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", complaints.append)
    page.goto((reports / f"{name}.html").as_uri())
    assert page.locator("#answer").bounding_box()["y"] < 250
    for summary in page.locator("details:not([open]) > summary").element_handles():
        summary.evaluate("summary => summary.click()")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert all(svg.bounding_box()["width"] > 250 for svg in page.locator("figure svg").all())
    assert page.locator("figure svg").count() == 8
    assert (requests, complaints) == ([page.url], [])
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


def test_a_target_opens_on_a_click(browser, reports):
    page = browser.new_page()
    page.goto((reports / "example.html").as_uri())
    last = page.locator("details.target").last
    assert not last.locator("table").is_visible()
    last.locator("summary").click()
    assert last.locator("table").is_visible()


def test_names_stay_text(browser, reports):
    page = browser.new_page()
    page.goto((reports / "odd.html").as_uri())
    assert page.locator("script, img, dd i").count() == 0
    assert sorted(page.locator(".target summary strong").all_text_contents()) == sorted(ODD)
    assert set(page.locator("figure").first.locator("text").all_text_contents()) >= set(ODD)


def test_figure_1_in_words(tmp_path):
    text = text_of(se.example("figure1"), tmp_path, seed=7)
    parts = [
        "Best target: A. Killing it lowers the mean number of mutations from 1.25 to 0.3",
        "not clinical advice",
        "raises the frequency of the wild type from 0.35 to 0.7",
        "Fewer tumours with A + C",
        # Given no C, A has 0.15 / 0.65 and D a fifth of that; B keeps 0.3.
        "tumours that lack C have 0.577 mutations on average, but killing it gives 0.9.",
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
        rf"(Best target:|Which.*genes) {se.rank(model).index[0]}\b", text_of(model, tmp_path)
    )


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        (se.cbn({"A": []}, {"A": 1}), {}, "Killing A lowers"),
        (se.cbn({"A": []}, {"A": 0}), {}, "No target does better"),
        (se.cbn({"A": []}, {"A": 1}).do({"A": 1}), {}, "No target does better"),
        (se.ot({"A": [], "B": []}, {"A": 1, "B": 0.5}), {"focal": "B"}, "Fewer tumours with B"),
        (random_model("mhn", 3, 0), {"start": "A"}, "Killing A eliminates this tumour"),
        (random_model("cbn", 3, 0).intervene(se.Kill("A"), at=1), {}, "kill A at 1"),
        (se.cbn({"A": []}, {"A": 1}), {"time": 1}, "from 0.6321 to 0"),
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
